package main

import (
	"bytes"
	"context"
	"io"
	"log"
	"reflect"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
)

const largeRequestBytes, largeResponseBytes = 271828, 314159

var (
	requestSizes  = []int32{27182, 8, 1828, 45904}
	responseSizes = []int32{31415, 9, 2653, 58979}
	background    = context.Background()
	// grpc-go offers to accept gzip only on a call that it compresses itself.
	gzip = grpc.UseCompressor("gzip")

	connection *grpc.ClientConn
	stub       TestServiceClient
)

func expect(got, wanted interface{}) {
	if !reflect.DeepEqual(got, wanted) {
		log.Panicf("got %v, not %v", got, wanted)
	}
}

func expectZeros(payload *Payload, size int32) {
	expect(bytes.Equal(payload.GetBody(), zeros(size).Body), true)
}

func connect() {
	security := grpc.WithInsecure()
	if *useTLS {
		trust, err := credentials.NewClientTLSFromFile(*authorityFile, "")
		must(err)
		security = grpc.WithTransportCredentials(trust)
	}
	var err error
	connection, err = grpc.Dial("127.0.0.1:"+*serverPort, security,
		grpc.WithStatsHandler(compressionSpy{}))
	must(err)
	stub = NewTestServiceClient(connection)
}

func callLarge(ctx context.Context, request *SimpleRequest, options ...grpc.CallOption) error {
	request.Payload, request.ResponseSize = zeros(largeRequestBytes), largeResponseBytes
	response, err := stub.UnaryCall(ctx, request, options...)
	if err == nil {
		expectZeros(response.Payload, largeResponseBytes)
	}
	return err
}

func largeUnary() {
	must(callLarge(background, &SimpleRequest{}))
}

func duplex(ctx context.Context) TestService_FullDuplexCallClient {
	stream, err := stub.FullDuplexCall(ctx)
	must(err)
	return stream
}

func expectResponse(stream grpc.ClientStream, size int32) {
	var response StreamingOutputCallResponse
	must(stream.RecvMsg(&response))
	expectZeros(response.Payload, size)
}

func end(stream grpc.ClientStream) error {
	must(stream.CloseSend())
	return stream.RecvMsg(&StreamingOutputCallResponse{})
}

func ping(stream TestService_FullDuplexCallClient, size, responseSize int32) {
	must(stream.Send(&StreamingOutputCallRequest{Payload: zeros(size),
		ResponseParameters: []*ResponseParameters{{Size: responseSize}}}))
	expectResponse(stream, responseSize)
}

func download(wanted []*ResponseParameters, options ...grpc.CallOption) {
	ctx := spyOn(background)
	stream, err := stub.StreamingOutputCall(ctx,
		&StreamingOutputCallRequest{ResponseParameters: wanted}, options...)
	must(err)
	for _, each := range wanted {
		expectResponse(stream, each.Size)
		expect(*lastCompressed(ctx), each.Compressed.GetValue())
	}
	expect(end(stream), io.EOF)
}

func expectStatus(err error, wanted *EchoStatus) {
	expect(status.Code(err), codes.Code(wanted.Code))
	expect(status.Convert(err).Message(), wanted.Message)
}

func echoUnaryStatus(message string) *EchoStatus {
	wanted := &EchoStatus{Code: int32(codes.Unknown), Message: message}
	_, err := stub.UnaryCall(background, &SimpleRequest{ResponseStatus: wanted})
	expectStatus(err, wanted)
	return wanted
}

func repeat(between func()) {
	for i := 0; i < *iterations; i++ {
		if i > 0 {
			between()
		}
		largeUnary()
	}
}

var cases = map[string]func(){
	"empty_unary": func() {
		_, err := stub.EmptyCall(background, &Empty{})
		must(err)
	},
	"large_unary": largeUnary,
	"client_compressed_unary": func() {
		request := &SimpleRequest{ExpectCompressed: &BoolValue{Value: true}}
		expect(status.Code(callLarge(background, request)), codes.InvalidArgument)
		must(callLarge(background, request, gzip))
		must(callLarge(background, &SimpleRequest{ExpectCompressed: &BoolValue{}}))
	},
	"server_compressed_unary": func() {
		for _, wanted := range []bool{true, false} {
			ctx := spyOn(background)
			must(callLarge(ctx, &SimpleRequest{ResponseCompressed: &BoolValue{Value: wanted}}, gzip))
			expect(*lastCompressed(ctx), wanted)
		}
	},
	"client_streaming": func() {
		stream, err := stub.StreamingInputCall(background)
		must(err)
		for _, size := range requestSizes {
			must(stream.Send(&StreamingInputCallRequest{Payload: zeros(size)}))
		}
		response, err := stream.CloseAndRecv()
		must(err)
		expect(response.AggregatedPayloadSize, int32(74922))
	},
	"server_streaming": func() {
		var wanted []*ResponseParameters
		for _, size := range responseSizes {
			wanted = append(wanted, &ResponseParameters{Size: size})
		}
		download(wanted)
	},
	"server_compressed_streaming": func() {
		download([]*ResponseParameters{{Size: 31415, Compressed: &BoolValue{Value: true}},
			{Size: 92653, Compressed: &BoolValue{}}}, gzip)
	},
	"ping_pong": func() {
		stream := duplex(background)
		for i, size := range requestSizes {
			ping(stream, size, responseSizes[i])
		}
		expect(end(stream), io.EOF)
	},
	"empty_stream": func() {
		expect(end(duplex(background)), io.EOF)
	},
	"custom_metadata": func() {
		sent := metadata.Pairs(echoInitial, "test_initial_metadata_value",
			echoTrailing, "\xab\xab\xab")
		ctx := metadata.NewOutgoingContext(background, sent)
		var headers, trailers metadata.MD
		check := func() {
			expect(headers[echoInitial], sent[echoInitial])
			expect(trailers[echoTrailing], sent[echoTrailing])
		}
		must(callLarge(ctx, &SimpleRequest{}, grpc.Header(&headers), grpc.Trailer(&trailers)))
		check()

		stream := duplex(ctx)
		ping(stream, largeRequestBytes, largeResponseBytes)
		expect(end(stream), io.EOF)
		headers, _ = stream.Header()
		trailers = stream.Trailer()
		check()
	},
	"status_code_and_message": func() {
		wanted := echoUnaryStatus("test status message")
		stream := duplex(background)
		must(stream.Send(&StreamingOutputCallRequest{ResponseStatus: wanted}))
		expectStatus(end(stream), wanted)
	},
	"special_status_message": func() {
		echoUnaryStatus("\t\ntest with whitespace\r\nand Unicode BMP ☺ and non-BMP 😈\t\n")
	},
	"unimplemented_method": func() {
		_, err := stub.UnimplementedCall(background, &Empty{})
		expect(status.Code(err), codes.Unimplemented)
	},
	"unimplemented_service": func() {
		_, err := NewUnimplementedServiceClient(connection).UnimplementedCall(background, &Empty{})
		expect(status.Code(err), codes.Unimplemented)
	},
	"cancel_after_begin": func() {
		ctx, cancel := context.WithCancel(background)
		stream, err := stub.StreamingInputCall(ctx)
		must(err)
		cancel()
		expect(status.Code(stream.RecvMsg(&StreamingInputCallResponse{})), codes.Canceled)
	},
	"cancel_after_first_response": func() {
		ctx, cancel := context.WithCancel(background)
		stream := duplex(ctx)
		ping(stream, requestSizes[0], responseSizes[0])
		cancel()
		_, err := stream.Recv()
		expect(status.Code(err), codes.Canceled)
	},
	"timeout_on_sleeping_server": func() {
		ctx, cancel := context.WithTimeout(background, time.Millisecond)
		defer cancel()
		stream, err := stub.FullDuplexCall(ctx)
		if err == nil {
			stream.Send(&StreamingOutputCallRequest{Payload: zeros(requestSizes[0])})
			_, err = stream.Recv()
		}
		expect(status.Code(err), codes.DeadlineExceeded)
	},
	"concurrent_large_unary": func() {
		var calls sync.WaitGroup
		calls.Add(*concurrentCalls)
		for i := 0; i < *concurrentCalls; i++ {
			go func() {
				largeUnary()
				calls.Done()
			}()
		}
		calls.Wait()
	},
	"rpc_soak": func() {
		repeat(func() {})
	},
	"channel_soak": func() {
		repeat(func() {
			must(connection.Close())
			connect()
		})
	},
	"long_lived_channel": func() {
		repeat(func() { time.Sleep(time.Duration(*interval) * time.Second) })
	},
}

func runCase() {
	run, known := cases[*testCase]
	if !known {
		log.Fatalln("there is no case", *testCase)
	}
	connect()
	run()
	log.Println(*testCase, "passed")
}
