package main

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/konglet/konglet/e2e/cluster"
	"github.com/konglet/konglet/e2e/edge"
	"github.com/konglet/konglet/kong"
)

const (
	workerCount = 2
	proxyPort   = 8000
	// workerHeader says which worker gave an answer.
	workerHeader = "X-Worker"
)

// A proxy is a real Kong, set up as in deploy/.
type proxy struct {
	*edge.Kong
	// workers and all are the IDs of its processes.
	workers, all []int
	// probes has a connection to each worker.
	probes []*probe
}

func (b *bench) startKong(plugin bool) *proxy {
	k, err := edge.StartKong(b.t.Context(), edge.KongOptions{
		Flavor: kong.Expressions, Workers: workerCount, Plugin: plugin,
		ProxyListen: []string{fmt.Sprint(proxyPort, " reuseport backlog=16384")},
		Settings: map[string]string{
			"log_level":                           "notice",
			"nginx_admin_client_max_body_size":    "64m",
			"nginx_admin_client_body_buffer_size": "64m",
			// With these a probe knows its worker, and stays with it.
			"nginx_proxy_add_header":         workerHeader + " $pid always",
			"nginx_proxy_keepalive_timeout":  "1h",
			"nginx_proxy_keepalive_requests": "100000000",
		},
	})
	b.must(err)
	b.t.Cleanup(func() {
		if b.t.Failed() {
			lines := strings.SplitAfter(k.Log(), "\n")
			b.t.Logf("Kong's log ends with:\n%s", strings.Join(lines[max(0, len(lines)-30):], ""))
		}
		k.Close()
	})
	p := &proxy{Kong: k}
	p.probes = b.connect(p)
	master, workers := b.nginxProcesses("master"), b.nginxProcesses("worker")
	if len(workers) != workerCount {
		b.t.Fatalf("Kong has %d workers, and should have %d", len(workers), workerCount)
	}
	p.workers, p.all = workers, slices.Concat(master, workers)
	return p
}

func (p *proxy) address() string { return netip.AddrPortFrom(p.Address, proxyPort).String() }

// A usage is the seconds that each of Kong's workers has run, and the time that has passed.
type usage struct {
	cpu     []float64
	elapsed time.Duration
}

// meter returns a function that gives Kong's usage since this call.
func (b *bench) meter(p *proxy) func() usage {
	before, began := make([]float64, len(p.workers)), time.Now()
	read := func() usage {
		u := usage{elapsed: time.Since(began)}
		for i, pid := range p.workers {
			u.cpu = append(u.cpu, b.cpu(pid)-before[i])
		}
		return u
	}
	before = read().cpu
	return read
}

// less takes away what the workers would have used anyway, at the rate of another spell.
func (u usage) less(background usage) usage {
	rest := usage{elapsed: u.elapsed}
	for _, seconds := range u.cpu {
		rest.cpu = append(rest.cpu, seconds-background.share()*u.elapsed.Seconds())
	}
	return rest
}

// share is the part of its time that a worker ran, on average.
func (u usage) share() float64 { return sum(u.cpu) / float64(len(u.cpu)) / u.elapsed.Seconds() }

func (b *bench) usageOver(p *proxy, d time.Duration) usage {
	read := b.meter(p)
	b.sleep(d)
	return read()
}

// awaitRest returns once Kong does little. It builds its balancers after it has begun to
// serve a config, for example.
func (b *bench) awaitRest(p *proxy) {
	cluster.Eventually(b.t, "Kong is at rest", func() error {
		if share := b.usageOver(p, 500*time.Millisecond).share(); share > 0.04 {
			return fmt.Errorf("its workers run for %.2f of the time", share)
		}
		return nil
	})
}
