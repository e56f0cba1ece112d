package proxymodel

import (
	"context"
	"crypto/tls"
	"io"
	"log"
	"net"
	"net/http"

	"google.golang.org/grpc/test/bufconn"
)

// Serve returns one end of a connection in memory. At the other end, handler
// speaks HTTP/1.1 and HTTP/2, over TLS if there is a config for that, until the
// connection closes.
func Serve(ctx context.Context, handler http.Handler, config *tls.Config) (net.Conn, error) {
	protocols := new(http.Protocols)
	protocols.SetHTTP1(true)
	protocols.SetHTTP2(true)
	protocols.SetUnencryptedHTTP2(true)
	// The client is told of a failed handshake, so the server need not log it.
	server := &http.Server{Handler: handler, Protocols: protocols, TLSConfig: config, ErrorLog: log.New(io.Discard, "", 0)}

	listener := bufconn.Listen(64 << 10)
	defer listener.Close() // That ends Serve, and not the connection.
	go func() {
		if config != nil {
			_ = server.ServeTLS(listener, "", "")
		} else {
			_ = server.Serve(listener)
		}
	}()
	return listener.DialContext(ctx)
}
