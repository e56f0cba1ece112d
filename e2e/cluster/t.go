package cluster

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"syscall"
	"testing"
	"time"
)

// T is the part of [testing.TB] that the harness uses. [Main] gives one to a
// program that is not a test.
type T interface {
	Cleanup(func())
	Context() context.Context
	Failed() bool
	Fatalf(format string, args ...any)
	Helper()
	Logf(format string, args ...any)
	TempDir() string
}

// Main calls run, cleans up after it and exits, with status 1 if it failed. An
// interrupt ends the T's context.
func Main(run func(T)) {
	// Signals stay caught until the exit, so that a second one cannot cut the cleanup
	// short. A program that runs in a namespace hears each Ctrl-C twice.
	interrupted, _ := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	ctx, cancel := context.WithCancel(interrupted)
	p := &program{ctx: ctx}
	survive(func() { run(p) })
	cancel()
	for _, cleanup := range slices.Backward(p.cleanups) {
		survive(cleanup)
	}
	if p.failed {
		os.Exit(1)
	}
	os.Exit(0)
}

// survive returns even if f calls Fatalf.
func survive(f func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		f()
	}()
	<-done
}

// A program is a T for one goroutine.
type program struct {
	ctx      context.Context
	cleanups []func()
	failed   bool
}

func (p *program) Cleanup(f func())         { p.cleanups = append(p.cleanups, f) }
func (p *program) Context() context.Context { return p.ctx }
func (p *program) Failed() bool             { return p.failed }
func (p *program) Helper()                  {}

func (p *program) Logf(format string, args ...any) {
	fmt.Fprintf(os.Stderr, format+"\n", args...)
}

func (p *program) Fatalf(format string, args ...any) {
	p.Logf(format, args...)
	p.failed = true
	runtime.Goexit()
}

func (p *program) TempDir() string {
	dir, err := os.MkdirTemp("", "konglet-")
	must(p, err)
	p.Cleanup(func() { must(p, os.RemoveAll(dir)) })
	return dir
}

func must(t T, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

const (
	// patience is long enough for a machine that is busy with other work.
	patience     = 90 * time.Second
	pollInterval = 50 * time.Millisecond
)

// Eventually waits until check returns nil, and fails with its last error if
// that takes far too long.
func Eventually(t T, what string, check func() error) {
	t.Helper()
	start := time.Now()
	for {
		err := check()
		if err == nil {
			return
		}
		if time.Since(start) > patience || t.Context().Err() != nil {
			t.Fatalf("gave up waiting until %s: %v", what, err)
		}
		time.Sleep(pollInterval)
	}
}

// Timed is [Eventually] for a delay that Konglet promises, and returns how long
// it waited. Only a benchmark may judge that, since a busy machine stretches it.
func Timed(t T, what string, check func() error) time.Duration {
	t.Helper()
	start := time.Now()
	Eventually(t, what, check)
	return time.Since(start)
}

// HoldToPromise runs a scenario that returns a delay, reports the longest beside
// the promise, and fails the benchmark if the promise is missed.
func HoldToPromise(b *testing.B, promise time.Duration, scenario func(testing.TB) time.Duration) {
	b.Helper()
	var longest time.Duration
	for b.Loop() {
		longest = max(longest, scenario(b))
	}
	b.ReportMetric(0, "ns/op") // Most of a scenario's time goes on setting it up.
	b.ReportMetric(longest.Seconds(), "s-measured")
	b.ReportMetric(promise.Seconds(), "s-promised")
	if longest > promise {
		b.Errorf("it took %v, and the promise is %v", longest.Round(time.Millisecond), promise)
	}
}

// Consistently fails as soon as check returns an error during the period.
func Consistently(t T, period time.Duration, what string, check func() error) {
	t.Helper()
	for start := time.Now(); time.Since(start) < period; time.Sleep(pollInterval) {
		if err := check(); err != nil {
			t.Fatalf("after %v it no longer holds that %s: %v", time.Since(start).Round(time.Millisecond), what, err)
		}
	}
}

// Run runs an embedded controller until stop is called or the test ends. The
// test fails if the controller does.
func Run(t T, controller interface{ Run(context.Context) error }) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	result := make(chan error, 1)
	go func() {
		defer close(result)
		result <- controller.Run(ctx)
	}()
	stop = func() {
		cancel()
		if err := <-result; err != nil {
			t.Fatalf("the controller failed: %v", err)
		}
	}
	t.Cleanup(stop)
	return stop
}
