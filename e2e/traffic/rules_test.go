package traffic

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/konglet/konglet/e2e/edge"
)

// This file proves the rules of docs/gateway-api-rules.md that a row cannot express alone.

func needKong(t *testing.T) {
	if !edge.Isolated() {
		t.Skip("this needs a real Kong")
	}
}

// onEachKong runs a row on each router, and then calls after.
func onEachKong(t *testing.T, r row, after func(*testing.T, *edge.Proxy)) {
	for _, flavor := range routers() {
		t.Run(string(flavor), func(t *testing.T) {
			proxy, err := sharedProxies(t, flavor)(false, nil)
			must(t, err)
			r.run(t, proxy)
			after(t, proxy)
		})
	}
}

func TestLongestServerNamePicksTheCertificate(t *testing.T) {
	needKong(t)
	r := readYAML[row](t, "testdata/rules/certificates.yaml")
	for _, name := range []string{"exact", "narrow", "wide"} {
		pair := newKeyPair(name + ".example")
		r.Manifests = append(r.Manifests, map[string]any{
			"apiVersion": "v1", "kind": "Secret", "metadata": map[string]any{"name": name},
			"stringData": map[string]any{"tls.crt": pair.chain, "tls.key": pair.key},
		})
	}
	onEachKong(t, r, func(*testing.T, *edge.Proxy) {})
}

// A dropped datagram shows only as silence, so all are sent at once and share one wait.
func TestDatagramsInAFailingShareAreDropped(t *testing.T) {
	needKong(t)
	const sent = 40
	onEachKong(t, readYAML[row](t, "testdata/rules/datagrams.yaml"), func(t *testing.T, proxy *edge.Proxy) {
		ctx, cancel := context.WithTimeout(t.Context(), 3*time.Second)
		defer cancel()
		answered := map[string]*atomic.Int32{"udp://x.example:9053/ping": {}, "udp://x.example:9054/ping": {}}
		var clients sync.WaitGroup
		for url, count := range answered {
			for range sent {
				clients.Go(func() {
					if _, err := edge.Send(ctx, proxy.Address, edge.Request{URL: url}); err == nil {
						count.Add(1)
					}
				})
			}
		}
		clients.Wait()
		for url, count := range answered {
			if n := count.Load(); n == 0 || n == sent {
				t.Errorf("%s: %d of %d were answered, want about half", url, n, sent)
			}
		}
	})
}

// Pods do not report a call's headers, so these backends fail each call with a message that has them.
func TestCallsGetTheirHeaderFilters(t *testing.T) {
	needKong(t)
	for _, port := range []string{"9101", "9102"} {
		listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:"+port)
		must(t, err)
		server := &http.Server{Protocols: new(http.Protocols), Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", "application/grpc")
			w.Header().Set("Grpc-Status", "10")
			w.Header().Set("Grpc-Message", fmt.Sprintf("%s zone=%v secret=%v own=%v", port, r.Header["X-Zone"], r.Header["X-Secret"], r.Header["X-Own"]))
		})}
		server.Protocols.SetUnencryptedHTTP2(true)
		go func() { _ = server.Serve(listener) }()
		t.Cleanup(func() { _ = server.Close() })
	}
	onEachKong(t, readYAML[row](t, "testdata/rules/calls.yaml"), func(*testing.T, *edge.Proxy) {})
}
