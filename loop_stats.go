package konglet

import (
	"slices"
	"sync"
	"time"
)

// loopStats count one loop's reconciles. The zero value is ready for use.
type loopStats struct {
	mu     sync.Mutex // Guards what follows.
	totals reconcileTotals
	// inFlight has the time at which each running reconcile began, the oldest first.
	inFlight []time.Time
}

// reconcileTotals are about the reconciles that have ended.
type reconcileTotals struct {
	succeeded, failed, failedForGood uint64
	durations                        histogram
}

// begin notes that a reconcile has started, and returns what to call when it has ended.
func (s *loopStats) begin() (end func(error)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	start := time.Now()
	s.inFlight = append(s.inFlight, start)
	return func(err error) {
		s.mu.Lock()
		defer s.mu.Unlock()
		i := slices.IndexFunc(s.inFlight, start.Equal)
		s.inFlight = slices.Delete(s.inFlight, i, i+1)
		s.totals.durations.observe(time.Since(start))
		switch {
		case err == nil:
			s.totals.succeeded++
		case IsPermanent(err):
			s.totals.failedForGood++
		default:
			s.totals.failed++
		}
	}
}

// read returns the totals, and the age of the oldest reconcile in flight, or zero.
func (s *loopStats) read() (_ reconcileTotals, oldest time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.inFlight) > 0 {
		oldest = time.Since(s.inFlight[0])
	}
	return s.totals, oldest
}

// A histogram has buckets that double, from 1 ms to about a minute.
type histogram struct {
	// atMost[i] counts the durations up to bucketBound(i).
	atMost [17]uint64
	count  uint64
	// milliseconds is their sum. A busy loop could overflow a Duration.
	milliseconds float64
}

func bucketBound(i int) time.Duration { return time.Millisecond << i }

func (h *histogram) observe(d time.Duration) {
	h.count++
	h.milliseconds += float64(d) / float64(time.Millisecond)
	for i := range h.atMost {
		if d <= bucketBound(i) {
			h.atMost[i]++
		}
	}
}
