package konglet

import (
	"cmp"
	"errors"
	"math/rand/v2"
	"sync"
	"time"
)

const (
	defaultBackoffBase = 50 * time.Millisecond
	defaultBackoffCap  = time.Minute
)

// An Attempt is one finished reconcile, as [LoopOptions.Delay] sees it.
type Attempt struct {
	Key    Key
	Result Result
	Err    error
	// Failures counts the key's errors in a row, this one included.
	Failures int
	// Gone reports that the loop's Cache has no object with this key.
	Gone bool
}

// Backoff is the default policy for when to reconcile a key again.
type Backoff struct {
	// Base is the wait after a first error, 50 ms by default. It doubles with each
	// further one up to Cap, a minute by default.
	Base, Cap time.Duration
	// Resync, if positive, is the wait after a success that asks for none.
	Resync time.Duration
}

// Delay returns the wait after an attempt, where zero means not until something
// changes, as after a [Permanent] error. Waits other than a requested one are
// shortened by up to a fifth at random, so that keys drift apart.
func (b Backoff) Delay(a Attempt) time.Duration {
	switch {
	case IsPermanent(a.Err):
		return 0
	case a.Err != nil:
		return b.after(a.Failures)
	case a.Result.RequeueAfter > 0:
		return a.Result.RequeueAfter
	case a.Gone:
		return 0
	default:
		return jitter(max(b.Resync, 0))
	}
}

func (b Backoff) after(failures int) time.Duration {
	wait, limit := cmp.Or(max(b.Base, 0), defaultBackoffBase), cmp.Or(max(b.Cap, 0), defaultBackoffCap)
	for n := 1; n < failures && wait < limit; n++ {
		wait += min(wait, limit-wait)
	}
	return jitter(min(wait, limit))
}

func jitter(d time.Duration) time.Duration {
	return d - time.Duration(rand.Float64()*float64(d)/5)
}

// failureCounts holds only the keys whose last attempt may be retried.
type failureCounts struct {
	mu     sync.Mutex
	counts map[Key]int
}

func (f *failureCounts) count(key Key, err error) int {
	f.mu.Lock()
	defer f.mu.Unlock()
	n := f.counts[key] + 1
	switch {
	case err == nil:
		delete(f.counts, key)
		return 0
	case IsPermanent(err):
		delete(f.counts, key)
	case f.counts == nil:
		f.counts = map[Key]int{key: n}
	default:
		f.counts[key] = n
	}
	return n
}

// Permanent marks an error that trying again cannot mend. It returns nil for nil.
func Permanent(err error) error {
	if err == nil {
		return nil
	}
	return permanentError{err}
}

// IsPermanent reports whether err, or an error that it wraps, is [Permanent].
func IsPermanent(err error) bool {
	return errors.As(err, new(permanentError))
}

type permanentError struct{ error }

func (e permanentError) Unwrap() error { return e.error }
