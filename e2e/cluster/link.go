package cluster

import (
	"net"
	"sync"
	"sync/atomic"
)

// A link is a listener whose connections can be made to lose every byte.
type link struct {
	net.Listener
	// down is held while packets are dropped, which holds up new connections.
	down sync.Mutex

	mu          sync.Mutex // guards the rest
	connections []*connection
	restore     func()
}

func newLink(listener net.Listener) *link {
	return &link{Listener: listener, restore: func() {}}
}

func (l *link) Accept() (net.Conn, error) {
	accepted, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	l.down.Lock()
	defer l.down.Unlock()
	l.mu.Lock()
	defer l.mu.Unlock()
	c := &connection{Conn: accepted}
	l.connections = append(l.connections, c)
	return c, nil
}

func (l *link) drop() (restore func()) {
	l.down.Lock()
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, c := range l.connections {
		c.silent.Store(true)
	}
	l.restore = sync.OnceFunc(l.down.Unlock)
	return l.restore
}

func (l *link) closeConnections() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.restore()
	for _, c := range l.connections {
		_ = c.Conn.Close() // Most are closed already.
	}
}

type connection struct {
	net.Conn
	silent atomic.Bool
}

func (c *connection) Read(p []byte) (int, error) {
	for {
		n, err := c.Conn.Read(p)
		if err != nil || !c.silent.Load() {
			return n, err
		}
	}
}

func (c *connection) Write(p []byte) (int, error) {
	if c.silent.Load() {
		return len(p), nil
	}
	return c.Conn.Write(p)
}

// Close leaves a silent connection open, or the client would hear of it.
func (c *connection) Close() error {
	if c.silent.Load() {
		return nil
	}
	return c.Conn.Close()
}
