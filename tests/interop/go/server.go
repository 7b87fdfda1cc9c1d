package main

import (
	"context"
	"io"
	"log"
	"net"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
)

type server struct{ UnimplementedTestServiceServer }

func echoMetadata(ctx context.Context) {
	sent, _ := metadata.FromIncomingContext(ctx)
	for _, value := range sent[echoInitial] {
		grpc.SetHeader(ctx, metadata.Pairs(echoInitial, value))
	}
	for _, value := range sent[echoTrailing] {
		grpc.SetTrailer(ctx, metadata.Pairs(echoTrailing, value))
	}
}

func echoStatus(wanted *EchoStatus) error {
	return status.Error(codes.Code(wanted.GetCode()), wanted.GetMessage())
}

func checkCompressed(ctx context.Context, expected *BoolValue) error {
	if expected != nil && expected.Value != *lastCompressed(ctx) {
		return status.Error(codes.InvalidArgument, "not the expected compression")
	}
	return nil
}

func respond(request *StreamingOutputCallRequest, stream grpc.ServerStream) error {
	for _, wanted := range request.ResponseParameters {
		response := &StreamingOutputCallResponse{Payload: zeros(wanted.Size)}
		if err := stream.SendMsg(response); err != nil {
			return err
		}
	}
	return echoStatus(request.ResponseStatus)
}

func (server) EmptyCall(context.Context, *Empty) (*Empty, error) {
	return &Empty{}, nil
}

func (server) UnaryCall(ctx context.Context, request *SimpleRequest) (*SimpleResponse, error) {
	echoMetadata(ctx)
	if err := checkCompressed(ctx, request.ExpectCompressed); err != nil {
		return nil, err
	}
	return &SimpleResponse{Payload: zeros(request.ResponseSize)}, echoStatus(request.ResponseStatus)
}

func (server) StreamingOutputCall(request *StreamingOutputCallRequest,
	stream TestService_StreamingOutputCallServer) error {
	return respond(request, stream)
}

func (server) StreamingInputCall(stream TestService_StreamingInputCallServer) error {
	var response StreamingInputCallResponse
	for {
		request, err := stream.Recv()
		if err == io.EOF {
			return stream.SendAndClose(&response)
		}
		if err == nil {
			err = checkCompressed(stream.Context(), request.ExpectCompressed)
		}
		if err != nil {
			return err
		}
		response.AggregatedPayloadSize += int32(len(request.Payload.GetBody()))
	}
}

func (server) FullDuplexCall(stream TestService_FullDuplexCallServer) error {
	echoMetadata(stream.Context())
	for {
		request, err := stream.Recv()
		if err == io.EOF {
			return nil
		}
		if err == nil {
			err = respond(request, stream)
		}
		if err != nil {
			return err
		}
	}
}

func serve() {
	options := []grpc.ServerOption{grpc.StatsHandler(compressionSpy{})}
	if *useTLS {
		identity, err := credentials.NewServerTLSFromFile(*certificateFile, *keyFile)
		must(err)
		options = append(options, grpc.Creds(identity))
	}
	listener, err := net.Listen("tcp", "127.0.0.1:"+*port)
	must(err)
	instance := grpc.NewServer(options...)
	RegisterTestServiceServer(instance, &server{})
	log.Println("listening on", listener.Addr())
	must(instance.Serve(listener))
}
