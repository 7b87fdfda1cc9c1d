// The load program for grpc-go; see ../load.py. A call on a channel of its own has an odd id.
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"math/rand"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/resolver"
	"google.golang.org/grpc/resolver/manual"
	"google.golang.org/grpc/status"
)

const (
	callers        = 6
	maxPause       = 100 * time.Millisecond
	maxWorkMs      = 20
	freshShare     = 0.1
	messages       = 3
	deadline       = 60 * time.Second
	followPeriodMs = 50
	followResults  = 30
)

// A kind of call: it sends the job `jobs` times, and expects results numbered up to `last`.
type kind struct {
	method string
	jobs   int
	job    Job
	last   uint32
}

var (
	unary    = kind{"Unary", 1, Job{}, 1}
	upload   = kind{"Upload", messages, Job{}, messages}
	download = kind{"Download", 1, Job{Results: messages, ResultBytes: 20000}, messages}
	chat     = kind{"Chat", messages, Job{}, messages}
	follow   = kind{"Download", 1,
		Job{Results: followResults, WorkMs: followPeriodMs, MoveWhenTold: true}, followResults}

	numbers  atomic.Uint64
	stopping atomic.Bool
)

func dial() *grpc.ClientConn {
	authority, addresses := os.Args[2], os.Args[3:]
	target, options := addresses[0], []grpc.DialOption{grpc.WithInsecure()}
	if authority != "" {
		trust, err := credentials.NewClientTLSFromFile(authority, "localhost")
		if err != nil {
			log.Fatal(err)
		}
		options[0] = grpc.WithTransportCredentials(trust)
	}
	if len(addresses) > 1 {
		var state resolver.State
		for _, address := range addresses {
			state.Addresses = append(state.Addresses, resolver.Address{Addr: address})
		}
		list := manual.NewBuilderWithScheme("list")
		list.InitialState(state)
		target = "list:///drain"
		options = append(options, grpc.WithResolvers(list),
			grpc.WithDefaultServiceConfig(`{"loadBalancingConfig": [{"round_robin": {}}]}`))
	}
	channel, err := grpc.Dial(target, options...)
	if err != nil {
		log.Fatal(err)
	}
	return channel
}

// Does what the generated stubs do, for any kind of call.
func (k kind) call(ctx context.Context, channel *grpc.ClientConn) error {
	path := "/drain.v1." + []string{"OnLoop", "OnWorker"}[rand.Intn(2)] + "/" + k.method
	k.job.WorkMs += uint32(rand.Intn(maxWorkMs))
	var result Result
	if k.method == "Unary" {
		return channel.Invoke(ctx, path, &k.job, &result)
	}
	stream, err := channel.NewStream(ctx,
		&grpc.StreamDesc{ClientStreams: k.jobs > 1, ServerStreams: true}, path)
	if err != nil {
		return err
	}
	// A failure shows in RecvMsg. SendMsg cannot be trusted: if a GOAWAY arrives before the headers
	// have left, grpc-go 1.33 gives io.EOF, and yet goes on to retry with what has been sent.
	for i := 0; i < k.jobs; i++ {
		stream.SendMsg(&k.job)
		time.Sleep(time.Duration(rand.Intn(maxWorkMs)) * time.Millisecond)
	}
	stream.CloseSend()
	var last uint32
	for err = stream.RecvMsg(&result); err == nil; err = stream.RecvMsg(&result) {
		last = result.Sequence
	}
	if err != io.EOF {
		return err
	}
	if last != k.last && !k.job.MoveWhenTold {
		return status.Errorf(codes.DataLoss, "%s ended with result %d", path, last)
	}
	return nil
}

func keepCalling(lasting *grpc.ClientConn, kinds ...kind) {
	for !stopping.Load() {
		time.Sleep(time.Duration(rand.Int63n(int64(maxPause))))
		channel, number := lasting, numbers.Add(2)
		if rand.Float64() < freshShare {
			channel, number = dial(), number+1
		}
		id := fmt.Sprintf("%s-%d", os.Args[1], number)
		ctx, cancel := context.WithTimeout(
			metadata.AppendToOutgoingContext(context.Background(), "lull-drill-id", id), deadline)
		outcome := status.Convert(kinds[rand.Intn(len(kinds))].call(ctx, channel))
		cancel()
		fmt.Printf("%s %d %s\n", id, outcome.Code(), outcome.Message())
		if channel != lasting {
			channel.Close()
		}
	}
}

func main() {
	rand.Seed(time.Now().UnixNano())
	lasting := dial()
	var running sync.WaitGroup
	start := func(kinds ...kind) {
		running.Add(1)
		go func() {
			defer running.Done()
			keepCalling(lasting, kinds...)
		}()
	}
	start(follow)
	for i := 0; i < callers; i++ {
		start(unary, unary, upload, download, chat)
	}
	io.Copy(io.Discard, os.Stdin)
	stopping.Store(true)
	running.Wait()
}
