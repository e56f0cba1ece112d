package konglet

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/util/connrotation"
)

const (
	dialTimeout = 5 * time.Second
	// leastSilence is how long the server may send nothing at all, on any connection,
	// while a small request waits for its answer. A slow link gets longer.
	leastSilence = 3 * time.Second
	// firstLatency is assumed until the server has answered, and no guess exceeds mostLatency.
	firstLatency = 4 * time.Second
	mostLatency  = 15 * time.Second
	// probeInterval is the time between two requests to a server that is failing.
	probeInterval = time.Second
)

// A link is what all requests to the API server share: the connections, how long an
// answer takes, and whether there is an outage. During one, every request waits while
// a single probe asks the server once a second.
type link struct {
	timeline
	// dialer tracks the connections, in order to close them if the network drops packets
	// silently. A watch then merely looks quiet, and HTTP/2's own pings take 45 s to tell.
	dialer *connrotation.Dialer
	// heard grows with every reply, and with every read from a connection.
	heard atomic.Uint64

	mu sync.Mutex // Guards what follows.
	// latency is how long a small request takes. It is a guess unless measured is set.
	latency  time.Duration
	measured bool
	// failure is nil except during an outage.
	failure error
	// lastTurn is when takeTurn last said yes.
	lastTurn time.Time
}

func newLink(dial connrotation.DialFunc) *link {
	if dial == nil {
		dial = (&net.Dialer{Timeout: dialTimeout}).DialContext
	}
	l := &link{timeline: timeline{changed: new(signal)}, latency: firstLatency}
	l.dialer = connrotation.NewDialer(func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return countedConn{conn, &l.heard}, nil
	})
	return l
}

func (l *link) closeAll() { l.dialer.CloseAll() }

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

// probeKey marks the context of a probe.
type probeKey struct{}

// A linkTransport holds back every request but a probe during an outage.
type linkTransport struct {
	link *link
	next http.RoundTripper
}

func (t linkTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	ctx := r.Context()
	if err := t.link.outage(); err != nil && ctx.Value(probeKey{}) == nil && !t.link.awaitRecovery(ctx) {
		if r.Body != nil {
			_ = r.Body.Close() // It was never read.
		}
		return nil, err
	}
	reply, err := t.next.RoundTrip(r)
	if err == nil {
		t.link.heard.Add(1)
	}
	return reply, err
}

// roundTrips returns the time that so many small requests take, one after another.
func (l *link) roundTrips(n int) time.Duration {
	l.mu.Lock()
	defer l.mu.Unlock()
	return time.Duration(n) * l.latency
}

func (l *link) requestTimeout() time.Duration { return requestTimeout + l.roundTrips(4) }

// patience is how long an answer may take before something counts as wrong.
func (l *link) patience() time.Duration { return time.Second + l.roundTrips(2) }

// noteLatency takes a rise at once and a fall slowly, since a link's delay comes and goes.
func (l *link) noteLatency(took time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.measured {
		took = max(took, l.latency*3/4)
	}
	l.latency, l.measured = took, true
}

// expectAnswer runs small requests. If nothing at all arrives meanwhile, it starts an
// outage, closes every connection, and ends their context. A network that is only busy
// is left alone, since any byte on any connection counts as an answer.
func (l *link) expectAnswer(ctx context.Context, ask func(context.Context)) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	before, limit := l.heard.Load(), max(leastSilence, l.patience())
	expired := make(chan struct{})
	timer := time.AfterFunc(limit, func() {
		defer close(expired)
		if l.heard.Load() != before {
			return
		}
		// The link may only have become slower, so the probes get longer.
		l.mu.Lock()
		l.latency, l.measured = min(limit, mostLatency), false
		l.mu.Unlock()
		l.fail(fmt.Errorf("the API server sent nothing for %s", limit.Round(time.Second)))
		l.closeAll()
		cancel()
	})
	ask(ctx)
	if stopped := timer.Stop(); !stopped {
		<-expired
	}
}

// isAnswer reports whether the outcome of a request shows that the server is at work.
func isAnswer(err error) bool {
	return err == nil || apierrors.IsForbidden(err) || apierrors.IsNotFound(err)
}

// outage returns what is wrong, or nil if there is no outage.
func (l *link) outage() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.failure
}

// fail starts an outage, unless there is one. No watch that is open now is trusted after it.
func (l *link) fail(cause error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.failure == nil {
		l.failure = cause
		l.doubtBefore(l.now())
	}
}

// awaitRecovery reports false if ctx ends before the outage does.
func (l *link) awaitRecovery(ctx context.Context) bool {
	return l.changed.await(ctx, func() bool { return l.outage() == nil })
}

// awaitServer sends one of the probes each second, until one is answered or ctx ends.
// The first that fails starts an outage, and it reports whether there was one. Probes
// overlap, so that a slow one gets its time while a lost one delays nothing.
func (l *link) awaitServer(ctx context.Context, probes []func(context.Context) error) (wasOut bool) {
	probing, stop := context.WithCancel(context.WithValue(ctx, probeKey{}, true))
	defer stop()
	send := func(probe func(context.Context) error) {
		l.expectAnswer(probing, func(ctx context.Context) {
			sent := time.Now()
			if err := probe(ctx); isAnswer(err) {
				l.noteLatency(time.Since(sent))
				stop()
			} else if ctx.Err() == nil {
				l.fail(err)
			}
		})
	}
	var running sync.WaitGroup
	for probing.Err() == nil {
		// They differ, since some kind may fail for a reason of its own.
		running.Go(func() { send(probes[rand.N(len(probes))]) })
		sleep(probing, probeInterval)
	}
	running.Wait()

	l.mu.Lock()
	defer l.mu.Unlock()
	if l.failure == nil || ctx.Err() != nil {
		return false
	}
	l.failure = nil
	l.noteNews()
	return true
}

// takeTurn reports whether a list that has failed may be tried again now. The kinds that
// fail share one turn a second, however many they are.
func (l *link) takeTurn() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if time.Since(l.lastTurn) < probeInterval {
		return false
	}
	l.lastTurn = time.Now()
	return true
}
