package main

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"time"
)

// loadedServices is the most that get traffic, each by one route.
const loadedServices = 500

// A traffic is an open-loop load: requests go at a fixed rate, whether or not earlier ones
// have been answered. So a stall counts against every request that falls into it.
type traffic struct {
	url      string
	client   *http.Client
	services []string
	requests []request
}

// newTraffic returns one for which each worker has its matches cached, and a connection to each pod.
func (b *bench) newTraffic(k *proxy) *traffic {
	t := &traffic{url: "http://" + k.address(), client: &http.Client{
		Timeout: time.Minute, Transport: &http.Transport{MaxIdleConnsPerHost: 256},
	}}
	b.t.Cleanup(t.client.CloseIdleConnections)
	for n := range min(loadedServices, b.site.services()) {
		service := spread(n, b.site.services())
		r := b.site.shape.request(plainRoute(service))
		t.services, t.requests = append(t.services, serviceName(service)), append(t.requests, r)
		for range podsPerService {
			b.awaitSign(k, answers(r, http.StatusOK))
		}
	}
	return t
}

// A spell is what became of the requests of some time, and what Kong used in it.
type spell struct {
	milliseconds []float64
	failures     []error
	usage        usage
}

// sendDuring keeps the traffic up for as long as during runs.
func (b *bench) sendDuring(k *proxy, t *traffic, during func()) (s spell) {
	var mu sync.Mutex // guards s
	read := b.meter(k)
	stop := repeat(b.rate, func(n int) func() {
		return func() {
			began := time.Now()
			err := t.send(b.t.Context(), t.requests[n%len(t.requests)])
			took := milliseconds(time.Since(began))
			mu.Lock()
			defer mu.Unlock()
			s.milliseconds = append(s.milliseconds, took)
			if err != nil {
				s.failures = append(s.failures, err)
			}
		}
	})
	defer stop()
	during()
	s.usage = read()
	stop()
	return s
}

func (t *traffic) send(ctx context.Context, r request) error {
	get, err := http.NewRequestWithContext(ctx, http.MethodGet, t.url+r.path, nil)
	if err != nil {
		return err
	}
	get.Host = r.host
	response, err := t.client.Do(get)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answers %s", r.host, response.Status)
	}
	return nil
}

// repeat calls next so many times a second, and runs each job that it returns in a goroutine
// of its own. It catches up after a delay. stop waits for the jobs.
func repeat(rate int, next func(n int) (job func())) (stop func()) {
	stopped, began := make(chan struct{}), time.Now()
	var jobs sync.WaitGroup
	jobs.Go(func() {
		for n := 0; ; n++ {
			jobs.Go(next(n))
			select {
			case <-stopped:
				return
			case <-time.After(time.Until(began.Add(time.Duration(n+1) * time.Second / time.Duration(rate)))):
			}
		}
	})
	return sync.OnceFunc(func() { close(stopped); jobs.Wait() })
}
