// grpc-go's server and client in the benchmarks, with default options. See programs.py.
package main

import (
	"log"
	"os"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func main() {
	switch len(os.Args) {
	case 2:
		runServer(os.Args[1])
	case 6:
		runClient(os.Args[1], os.Args[2], os.Args[3], os.Args[4], os.Args[5])
	default:
		log.Fatal("usage: grpc-go loop|pool|thread\n" +
			"       grpc-go async|blocking TARGET REQUEST_FILE SECONDS COUNT")
	}
}
