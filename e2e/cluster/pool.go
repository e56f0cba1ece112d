package cluster

import "sync"

// A Pool is [Shared] for tests that run in parallel. It starts another cluster
// whenever all are lent, so go test's -parallel flag bounds its size. TestMain
// must call Stop after the tests.
type Pool struct {
	Options Options
	// Setup, if set, runs once on each new cluster.
	Setup func(T, *Cluster)

	mu   sync.Mutex // guards idle
	idle []*Shared
}

// starting lets pools start one cluster at a time. The first may have to install
// the control plane, and each start keeps two cores busy.
var starting sync.Mutex

// Get returns an empty cluster, which is the caller's until the test ends.
func (p *Pool) Get(t T) *Cluster {
	t.Helper()
	shared := p.takeIdle()
	if shared == nil {
		starting.Lock()
		defer starting.Unlock()
		shared = p.takeIdle() // One may have come back during the wait.
	}
	if shared == nil {
		shared = &Shared{Options: p.Options, Setup: p.Setup}
	}
	t.Cleanup(func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.idle = append(p.idle, shared)
	})
	return shared.Get(t)
}

func (p *Pool) takeIdle() *Shared {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.idle) == 0 {
		return nil
	}
	shared := p.idle[0]
	p.idle = p.idle[1:]
	return shared
}

// Stop ends every cluster.
func (p *Pool) Stop() {
	for shared := p.takeIdle(); shared != nil; shared = p.takeIdle() {
		shared.Stop()
	}
}
