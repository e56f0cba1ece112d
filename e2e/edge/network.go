package edge

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"sync"

	"google.golang.org/grpc/test/bufconn"
)

// insideVariable is set for the copy of the program that runs in the namespace.
const insideVariable = "KONGLET_TEST_NAMESPACE"

// Isolated reports whether the program runs in the namespace that [Isolate] made,
// and so whether its traffic goes through real Kong.
func Isolated() bool { return os.Getenv(insideVariable) != "" }

// inMemory is the network of a program that is not isolated. It maps each
// address to its *bufconn.Listener.
var inMemory sync.Map

// listen opens a TCP port at any address that the namespace has.
func listen(address string) (net.Listener, error) {
	if Isolated() {
		return net.Listen("tcp", address)
	}
	listener := bufconn.Listen(64 << 10)
	inMemory.Store(address, listener)
	return listener, nil
}

// Dial connects to a pod or a proxy. It cannot reach anything that this program
// did not start, whatever the address.
func Dial(ctx context.Context, network, address string) (net.Conn, error) {
	if Isolated() {
		return new(net.Dialer).DialContext(ctx, network, address)
	}
	if network == "udp" {
		return nil, errors.New("the network in memory has no UDP")
	}
	listener, found := inMemory.Load(address)
	if !found {
		return nil, fmt.Errorf("nothing listens at %s", address)
	}
	return listener.(*bufconn.Listener).DialContext(ctx)
}

// DialTCP is [Dial] in the form that gRPC and the model take.
func DialTCP(ctx context.Context, address string) (net.Conn, error) { return Dial(ctx, "tcp", address) }

// serve hands each connection to a goroutine of its own, until the listener is closed.
func serve(listener net.Listener, handle func(net.Conn)) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			defer conn.Close()
			handle(conn)
		}()
	}
}
