package main

import (
	"bufio"
	"context"
	"fmt"
	"log"
	"os"
	"strconv"
	"syscall"
	"time"

	"github.com/golang/protobuf/proto"
	"google.golang.org/grpc"
)

func cpuNanoseconds() int64 {
	var usage syscall.Rusage
	check(syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return usage.Utime.Nano() + usage.Stime.Nano()
}

// Go's asynchronous call is a blocking one on a goroutine of its own.
func runAsync(call func(), end time.Time, inFlight int) {
	before, answered := cpuNanoseconds(), 0
	counts := make(chan int)
	for i := 0; i < inFlight; i++ {
		go func() {
			count := 0
			for ; time.Until(end) > 0; count++ {
				call()
			}
			counts <- count
		}()
	}
	for i := 0; i < inFlight; i++ {
		answered += <-counts
	}
	fmt.Println(answered, cpuNanoseconds()-before)
}

func runBlocking(call func(), end time.Time) {
	latencies := make([]time.Duration, 0, 1<<20)
	for at := time.Now(); at.Before(end); {
		before := at
		call()
		at = time.Now()
		latencies = append(latencies, at.Sub(before))
	}
	out := bufio.NewWriter(os.Stdout)
	for _, latency := range latencies {
		fmt.Fprintln(out, latency.Nanoseconds())
	}
	check(out.Flush())
}

func runClient(mode, target, requestFile, seconds, count string) {
	encoded, err := os.ReadFile(requestFile)
	check(err)
	request := new(Parcel)
	check(proto.Unmarshal(encoded, request))
	duration, err := time.ParseDuration(seconds + "s")
	check(err)
	inFlight, err := strconv.Atoi(count)
	check(err)
	channel, err := grpc.Dial(target, grpc.WithInsecure())
	check(err)

	stub := NewEchoClient(channel)
	call := func() {
		reply, err := stub.Say(context.Background(), request)
		check(err)
		if reply.Serial != request.Serial || len(reply.Stops) != len(request.Stops) ||
			len(reply.Blob) != len(request.Blob) {
			log.Fatal("a reply differs from its request")
		}
	}
	call()
	if end := time.Now().Add(duration); mode == "async" {
		runAsync(call, end, inFlight)
	} else {
		runBlocking(call, end)
	}
}
