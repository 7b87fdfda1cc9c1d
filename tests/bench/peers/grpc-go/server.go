package main

import (
	"context"
	"io"
	"net"
	"os"
	"os/signal"
	"syscall"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
)

// A handler has its own goroutine and may block, so this also stands for a worker pool.
type echo struct{}

func (echo) Say(_ context.Context, parcel *Parcel) (*Parcel, error) { return parcel, nil }

type job struct {
	parcel *Parcel
	reply  chan *Parcel
}

// echoElsewhere gets each reply from one other goroutine.
type echoElsewhere chan job

func (jobs echoElsewhere) Say(_ context.Context, parcel *Parcel) (*Parcel, error) {
	reply := make(chan *Parcel, 1)
	jobs <- job{parcel, reply}
	return <-reply, nil
}

func (jobs echoElsewhere) answer() {
	for job := range jobs {
		job.reply <- job.parcel
	}
}

type streams struct{}

func (streams) Upload(stream Streams_UploadServer) error {
	var batch Batch
	for parcel := new(Parcel); ; batch.Count++ {
		if err := stream.RecvMsg(parcel); err == io.EOF {
			return stream.SendAndClose(&batch)
		} else if err != nil {
			return err
		}
	}
}

func (streams) Download(batch *Batch, stream Streams_DownloadServer) (err error) {
	for left := batch.Count; left > 0 && err == nil; left-- {
		err = stream.Send(batch.Parcel)
	}
	return err
}

func (streams) Chat(stream Streams_ChatServer) (err error) {
	for parcel := new(Parcel); err == nil; {
		if err = stream.RecvMsg(parcel); err == io.EOF {
			return nil
		} else if err == nil {
			err = stream.Send(parcel)
		}
	}
	return err
}

func runServer(mode string) {
	var options []grpc.ServerOption
	if certificate := os.Getenv("TLS_CERTIFICATE"); certificate != "" {
		tls, err := credentials.NewServerTLSFromFile(certificate, os.Getenv("TLS_KEY"))
		check(err)
		options = append(options, grpc.Creds(tls))
	}
	server := grpc.NewServer(options...)
	RegisterStreamsServer(server, streams{})
	if mode == "thread" {
		jobs := make(echoElsewhere, 1024)
		go jobs.answer()
		RegisterEchoServer(server, jobs)
	} else {
		RegisterEchoServer(server, echo{})
	}

	stop := make(chan os.Signal, 1)
	signal.Notify(stop, syscall.SIGTERM)
	listener, err := net.Listen("tcp", "127.0.0.1:"+os.Getenv("PORT"))
	check(err)
	go func() { check(server.Serve(listener)) }()
	<-stop
	server.GracefulStop()
}
