package konglet

import (
	"context"
	"encoding/json"
	"net/http"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// A leaseServer keeps one Lease, with the API's optimistic locking.
type leaseServer struct {
	mu        sync.Mutex
	lease     *coordinationv1.Lease
	version   int
	forbidden string // A method.
	latency   time.Duration
	leaders   atomic.Int32
}

func (s *leaseServer) serve(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var sent coordinationv1.Lease
	if r.Body != nil {
		_ = json.NewDecoder(r.Body).Decode(&sent)
	}
	switch {
	case r.Method == s.forbidden:
		w.WriteHeader(http.StatusForbidden)
	case s.lease == nil && r.Method != http.MethodPost:
		w.WriteHeader(http.StatusNotFound)
	case r.Method == http.MethodGet:
		_ = json.NewEncoder(w).Encode(s.lease)
	case s.lease != nil && sent.ResourceVersion != s.lease.ResourceVersion:
		w.WriteHeader(http.StatusConflict)
	default:
		s.version++
		sent.ResourceVersion = strconv.Itoa(s.version)
		s.lease = &sent
		_ = json.NewEncoder(w).Encode(s.lease)
	}
}

func (s *leaseServer) put(spec *coordinationv1.LeaseSpec) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.version++
	s.lease = nil
	if spec != nil {
		s.lease = &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{ResourceVersion: strconv.Itoa(s.version)}, Spec: *spec}
	}
}

type leaseReplica struct {
	leading, cutOff atomic.Bool
	stop            context.CancelFunc
	resign, done    chan struct{}
	log             loggedLines
}

// join starts a replica whose lead takes windDown to return. Two leaders at
// once fail the test.
func (s *leaseServer) join(t *testing.T, windDown time.Duration) *leaseReplica {
	ctx, stop := context.WithCancel(t.Context())
	p := &leaseReplica{stop: stop, resign: make(chan struct{}), done: make(chan struct{})}
	a := handlerAPI(t, func(w http.ResponseWriter, r *http.Request) {
		if p.cutOff.Load() {
			<-r.Context().Done()
			return
		}
		if s.latency == 0 || sleep(r.Context(), s.latency) {
			s.serve(w, r)
		}
	})
	go func() {
		defer close(p.done)
		leaseElection(a, Key{Namespace: "kong", Name: "leader"}, p.log.logger())(ctx, func(term context.Context) {
			if s.leaders.Add(1) > 1 {
				t.Error("two leaders at once")
			}
			p.leading.Store(true)
			select {
			case <-term.Done():
			case <-p.resign:
			}
			time.Sleep(windDown)
			p.leading.Store(false)
			s.leaders.Add(-1)
		})
	}()
	t.Cleanup(func() { <-p.done })
	synctest.Wait()
	return p
}

func (p *leaseReplica) wantLeading(t *testing.T, after time.Duration, want bool) {
	t.Helper()
	time.Sleep(after)
	synctest.Wait()
	if got := p.leading.Load(); got != want {
		t.Fatalf("after %v, leading = %v, want %v", after, got, want)
	}
}

func TestLeaseHandover(t *testing.T) {
	for _, tt := range []struct {
		name              string
		windDown          time.Duration
		act               func(*leaseReplica)
		notBefore, within time.Duration
	}{
		{"shutdown", 0, func(p *leaseReplica) { p.stop() }, 0, leasePoll},
		{"shutdown that outlasts the lease", time.Minute, func(p *leaseReplica) { p.stop() }, time.Minute, time.Minute + leasePoll},
		{"resignation", 0, func(p *leaseReplica) { p.resign <- struct{}{} }, 0, leasePoll},
		{"silence just after a renewal", 3 * time.Second, func(p *leaseReplica) { p.cutOff.Store(true) }, leaseLength - leasePoll*3/2, leaseLength - leasePoll/2},
	} {
		t.Run(tt.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var server leaseServer
				first := server.join(t, tt.windDown)
				first.wantLeading(t, 900*time.Millisecond, true)
				second := server.join(t, 0)
				second.wantLeading(t, time.Minute-900*time.Millisecond, false)
				tt.act(first)
				second.wantLeading(t, tt.notBefore, false)
				second.wantLeading(t, tt.within-tt.notBefore, true)
				second.wantLeading(t, time.Minute, true)
			})
		})
	}
}

func TestLeaseExpiryIgnoresTheHoldersClock(t *testing.T) {
	for _, skew := range []time.Duration{-time.Hour, time.Hour} {
		synctest.Test(t, func(t *testing.T) {
			var server leaseServer
			renew := func() {
				server.put(&coordinationv1.LeaseSpec{
					HolderIdentity:       new("rival"),
					LeaseDurationSeconds: new(int32(30)),
					RenewTime:            new(metav1.NewMicroTime(time.Now().Add(skew))),
				})
			}
			renew()
			p := server.join(t, 0)
			p.wantLeading(t, 25*time.Second, false)
			renew()
			p.wantLeading(t, 28*time.Second, false)
			p.wantLeading(t, 2*time.Second, true)

			renew()
			p.wantLeading(t, leaseRenewal, false)
		})
	}
}

func TestLeaseHolderOutlastsDeletionAndShortOutages(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var server leaseServer
		first, second := server.join(t, 0), server.join(t, 0)
		server.put(nil)
		second.wantLeading(t, time.Minute, false)
		first.cutOff.Store(true)
		first.wantLeading(t, 3*time.Second, true)
		first.cutOff.Store(false)
		first.wantLeading(t, time.Minute, true)
		if terms := first.log.count(`"Leading"`); terms != 1 {
			t.Errorf("%d terms, want 1", terms)
		}
	})
}

func TestLeaseIsWonAndKeptOverASlowLink(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := leaseServer{latency: 3500 * time.Millisecond}
		p := server.join(t, 0)
		p.wantLeading(t, 2*server.latency, true)
		p.wantLeading(t, time.Minute, true)
		if terms := p.log.count(`"Leading"`); terms != 1 {
			t.Errorf("%d terms, want 1", terms)
		}
	})
}

func TestLeaseShutdownIsBoundedWithoutAServer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := new(leaseServer).join(t, 0)
		p.cutOff.Store(true)
		p.wantLeading(t, 3*time.Second, true)
		start := time.Now()
		p.stop()
		<-p.done
		if took := time.Since(start); took > leaseRelease {
			t.Errorf("took %v", took)
		}
	})
}

func TestLeaseRefusalNamesThePermissionOnce(t *testing.T) {
	for method, verb := range map[string]string{"GET": "get", "POST": "create", "PUT": "update"} {
		synctest.Test(t, func(t *testing.T) {
			server := leaseServer{forbidden: method}
			if verb == "update" {
				server.put(&coordinationv1.LeaseSpec{})
			}
			p := server.join(t, 0)
			p.wantLeading(t, time.Minute, false)
			if p.log.count("needs "+verb+" on leases.coordination.k8s.io in namespace kong") != 1 || p.log.count("") != 1 {
				t.Errorf("without %s, logged %q", verb, p.log.lines)
			}
		})
	}
}
