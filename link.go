package konglet

import (
	"context"
	"net"
	"sync/atomic"
	"time"

	"k8s.io/client-go/util/connrotation"
)

const (
	dialTimeout = 5 * time.Second
	// silenceLimit is how long the server may send nothing at all, on any
	// connection, while a small request waits for its answer.
	silenceLimit = 3 * time.Second
)

// A link is the set of connections to the API server. It exists to notice when
// they drop packets silently: a watch on such a connection looks merely quiet,
// and HTTP/2's own pings take 45 s to tell.
type link struct {
	dialer *connrotation.Dialer
	reads  atomic.Uint64
}

func newLink(dial connrotation.DialFunc) *link {
	if dial == nil {
		dial = (&net.Dialer{Timeout: dialTimeout}).DialContext
	}
	l := &link{}
	l.dialer = connrotation.NewDialer(func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return countedConn{conn, &l.reads}, nil
	})
	return l
}

// expectAnswer runs request, and hangs up if the link stays silent meanwhile. A
// slow link is left alone, since any byte on any connection counts as an answer.
func (l *link) expectAnswer(ctx context.Context, request func(context.Context) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	before := l.reads.Load()
	timer := time.AfterFunc(silenceLimit, func() {
		if l.reads.Load() == before {
			l.hangUp()
			cancel()
		}
	})
	defer timer.Stop()
	return request(ctx)
}

func (l *link) hangUp() { l.dialer.CloseAll() }

type countedConn struct {
	net.Conn
	reads *atomic.Uint64
}

func (c countedConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if n > 0 {
		c.reads.Add(1)
	}
	return n, err
}
