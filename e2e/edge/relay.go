package edge

import (
	"io"
	"net"
	"time"
)

// relayTCP passes connections on to another address until the listener is closed.
// Either side's hanging up ends both.
func relayTCP(listener net.Listener, network, address string) {
	serve(listener, func(client net.Conn) {
		server, err := net.Dial(network, address)
		if err != nil {
			return
		}
		defer server.Close()
		go func() {
			defer server.Close()
			_, _ = io.Copy(server, client) // An error is one more way to hang up.
		}()
		_, _ = io.Copy(client, server)
	})
}

// relayUDP passes each datagram on to another address, and one answer back, until
// the socket is closed.
func relayUDP(socket net.PacketConn, address string) {
	for {
		datagram := make([]byte, maxDatagram)
		n, client, err := socket.ReadFrom(datagram)
		if err != nil {
			return
		}
		go func() {
			server, err := net.Dial("udp", address)
			if err != nil {
				return
			}
			defer server.Close()
			if answer, err := exchangeDatagrams(server, datagram[:n], time.Minute); err == nil {
				_, _ = socket.WriteTo(answer, client) // UDP promises no delivery.
			}
		}()
	}
}

const maxDatagram = 4096

func exchangeDatagrams(conn net.Conn, datagram []byte, timeout time.Duration) ([]byte, error) {
	if err := conn.SetDeadline(time.Now().Add(timeout)); err != nil {
		return nil, err
	}
	if _, err := conn.Write(datagram); err != nil {
		return nil, err
	}
	answer := make([]byte, maxDatagram)
	n, err := conn.Read(answer)
	return answer[:n], err
}
