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
	case "heartbeat":
		go serve()
		for now := range time.Tick(time.Second) {
			fmt.Println("heartbeat", now.Unix())
		}
	case "client":
		listener, _ := net.Listen("tcp", "127.0.0.1:0")
		go func() {
			for {
				connection, _ := listener.Accept()
				connection.Close()
			}
		}()
		for range 90 {
			connection, _ := net.Dial("tcp", listener.Addr().String())
			connection.Close()
			time.Sleep(200 * time.Millisecond)
		}
	case "sleep":
		time.Sleep(18 * time.Second)
	default:
		go serve()
		time.Sleep(18 * time.Second)
	}
}
