// Waits in the way that its argument names.
package main

import (
	"fmt"
	"net"
	"os"
	"os/signal"
	"time"
)

func serve() {
	listener, _ := net.Listen("tcp", "127.0.0.1:0")
	listener.Accept()
}

func main() {
	switch os.Args[1] {
	case "server":
		serve()
	case "prompt":
		fmt.Scanln()
	case "deadlock":
		signals := make(chan os.Signal, 1)
		signal.Notify(signals, os.Interrupt)
		<-signals
	case "sleep":
		time.Sleep(18 * time.Second)
	default:
		go serve()
		time.Sleep(18 * time.Second)
	}
}
