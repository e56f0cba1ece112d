package main

import (
	"fmt"
	"net"
	"net/http"

	"github.com/konglet/konglet/e2e/edge"
)

// podHeader has the address of the pod that gave an answer.
const podHeader = "X-Pod"

// startPods has one server play every pod. It listens on all addresses, which is safe
// because AddPodRange fails outside the network namespace.
func (b *bench) startPods() {
	b.must(edge.AddPodRange())
	listener, err := net.Listen("tcp4", fmt.Sprint(":", podPort))
	b.must(err)
	server := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set(podHeader, r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr).IP.String())
	})}
	go func() { _ = server.Serve(listener) }() // A failure shows as failed requests.
	b.t.Cleanup(func() { server.Close() })
}
