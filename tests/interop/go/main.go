// gRPC's interoperability cases on grpc-go: the client if --test_case is given, or else the server.
package main

import (
	"context"
	"flag"
	"log"
	"os"

	_ "google.golang.org/grpc/encoding/gzip"
	"google.golang.org/grpc/stats"
)

const (
	echoInitial  = "x-grpc-test-echo-initial"
	echoTrailing = "x-grpc-test-echo-trailing-bin"
)

var (
	port            = flag.String("port", os.Getenv("PORT"), "the port to serve on")
	serverPort      = flag.String("server_port", "", "the port to call")
	testCase        = flag.String("test_case", "", "the case to run")
	useTLS          = flag.Bool("use_tls", false, "whether to speak TLS")
	authorityFile   = flag.String("ca_file", "", "the authorities that the client trusts")
	certificateFile = flag.String("tls_cert_file", "", "the server's certificate chain")
	keyFile         = flag.String("tls_key_file", "", "its key")
	iterations      = flag.Int("soak_iterations", 10, "the calls of the soak cases")
	interval        = flag.Int("iteration_interval", 10, "the seconds between long-lived calls")
	concurrentCalls = flag.Int("concurrent_calls", 1000, "the calls of concurrent_large_unary")
)

func must(err error) {
	if err != nil {
		log.Panic(err)
	}
}

func zeros(size int32) *Payload {
	return &Payload{Body: make([]byte, size)}
}

// grpc-go hides a message's compression flag, but tells its size on the wire.
type compressionSpy struct{}

// Where the spy notes whether the call's last message came compressed.
func lastCompressed(ctx context.Context) *bool {
	return ctx.Value(compressionSpy{}).(*bool)
}

func spyOn(ctx context.Context) context.Context {
	if ctx.Value(compressionSpy{}) != nil {
		return ctx
	}
	return context.WithValue(ctx, compressionSpy{}, new(bool))
}

func (compressionSpy) TagRPC(ctx context.Context, _ *stats.RPCTagInfo) context.Context {
	return spyOn(ctx)
}

func (compressionSpy) HandleRPC(ctx context.Context, event stats.RPCStats) {
	if message, ok := event.(*stats.InPayload); ok {
		*lastCompressed(ctx) = message.WireLength < message.Length
	}
}

func (compressionSpy) TagConn(ctx context.Context, _ *stats.ConnTagInfo) context.Context {
	return ctx
}

func (compressionSpy) HandleConn(context.Context, stats.ConnStats) {}

func main() {
	flag.Parse()
	if *testCase == "" {
		serve()
	} else {
		runCase()
	}
}
