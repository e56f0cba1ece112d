package property

import (
	"bytes"
	"io"
	"net"
	"net/netip"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/konglet/konglet/e2e/edge"
)

// A tripwire stands between Konglet and Kong's Admin API, so that a test can act in the
// middle of a push. It relays whole connections, which therefore stay with their workers.
type tripwire struct {
	url string
	// trap is sprung by the next push, of which it gets the first bytes. It returns those to pass on.
	trap atomic.Pointer[func(start []byte) []byte]
	// cut makes each connection end as soon as Konglet sends anything more on it.
	cut atomic.Bool
}

func newTripwire(t *testing.T, adminURL string) *tripwire {
	listener, err := net.Listen("tcp", netip.AddrPortFrom(edge.NewAddress(), 0).String())
	must(t, err)
	t.Cleanup(func() { listener.Close() })
	w := &tripwire{url: "http://" + listener.Addr().String()}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go w.relay(client, strings.TrimPrefix(adminURL, "http://"))
		}
	}()
	return w
}

func (w *tripwire) relay(client net.Conn, address string) {
	defer client.Close()
	server, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	defer server.Close()
	go func() {
		defer client.Close()
		_, _ = io.Copy(client, server) // An error is one more way to hang up.
	}()
	for buffer := make([]byte, 64<<10); ; {
		n, err := client.Read(buffer)
		if err != nil || w.cut.Load() {
			return
		}
		sent := buffer[:n]
		if bytes.HasPrefix(sent, []byte("POST ")) {
			if trap := w.trap.Swap(nil); trap != nil {
				sent = (*trap)(sent)
			}
		}
		if _, err := server.Write(sent); err != nil || len(sent) < n {
			return
		}
	}
}
