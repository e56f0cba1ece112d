package konglet

import (
	"cmp"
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

// after returns the wait after that many failures in a row.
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

// repeatedErrors has a loop log only the first of a run of errors with one cause.
// An error with another cause is logged too, and starts the back-off afresh.
type repeatedErrors struct {
	message string
	causeOf func(error) string
}

// cause returns "" for a loop that does not tell causes apart.
func (l *repeatedErrors) cause(err error) string {
	if l == nil || err == nil {
		return ""
	}
	return l.causeOf(err)
}

// failureCounts has the keys whose last attempt failed and will be retried.
type failureCounts struct {
	mu      sync.Mutex
	streaks map[Key]failureStreak
}

type failureStreak struct {
	length int
	cause  string
}

// count records an attempt, and returns how many in a row have now failed for its cause.
func (f *failureCounts) count(key Key, err error, cause string) int {
	f.mu.Lock()
	defer f.mu.Unlock()
	last := f.streaks[key]
	delete(f.streaks, key)
	if err == nil {
		return 0
	}
	streak := failureStreak{1, cause}
	if last.cause == cause {
		streak.length += last.length
	}
	if !IsPermanent(err) {
		if f.streaks == nil {
			f.streaks = map[Key]failureStreak{}
		}
		f.streaks[key] = streak
	}
	return streak.length
}
