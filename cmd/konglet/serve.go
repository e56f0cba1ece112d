package main

import (
	"fmt"
	"net"
	"net/http"
	"time"
)

// serve answers plain HTTP on the address that a flag gave, until stop is called. Only
// the given paths reach the handler, since one port may be exposed and another not.
func serve(flag, address string, handler http.Handler, paths ...string) (stop func(), _ error) {
	if address == "" || address == "0" {
		return func() {}, nil
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("--%s: %w", flag, err)
	}
	mux := http.NewServeMux()
	for _, path := range paths {
		mux.Handle(path, handler)
	}
	server := &http.Server{Handler: mux, ReadTimeout: 10 * time.Second, WriteTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute}
	go func() { _ = server.Serve(listener) }()
	return func() { _ = server.Close() }, nil
}
