package konglet

import (
	"errors"
	"fmt"
	"math"
	"testing"
	"time"
)

func TestBackoffDelay(t *testing.T) {
	failure, hourly := errors.New("no"), Backoff{Resync: time.Hour}
	for _, tt := range []struct {
		name     string
		backoff  Backoff
		attempt  Attempt
		want     time.Duration
		jittered bool
	}{
		{"success", Backoff{}, Attempt{}, 0, false},
		{"resync", hourly, Attempt{}, time.Hour, true},
		{"no resync of what is gone", hourly, Attempt{Gone: true}, 0, false},
		{"a requested delay is exact", hourly, Attempt{Result: Result{RequeueAfter: time.Second}}, time.Second, false},
		{"first failure", hourly, Attempt{Err: failure, Failures: 1}, 50 * time.Millisecond, true},
		{"fourth failure", Backoff{Base: time.Second}, Attempt{Err: failure, Failures: 4}, 8 * time.Second, true},
		{"capped", Backoff{}, Attempt{Err: failure, Failures: 1e6}, time.Minute, true},
		{"no overflow", Backoff{Cap: math.MaxInt64}, Attempt{Err: failure, Failures: 100}, math.MaxInt64, true},
		{"negative settings still retry", Backoff{Base: -1, Cap: -1}, Attempt{Err: failure, Failures: 1}, 50 * time.Millisecond, true},
		{"permanent, even wrapped", hourly, Attempt{Err: fmt.Errorf("a: %w", Permanent(failure)), Failures: 1}, 0, false},
	} {
		t.Run(tt.name, func(t *testing.T) {
			seen := map[time.Duration]bool{}
			for range 50 {
				got := tt.backoff.Delay(tt.attempt)
				if seen[got] = true; got > tt.want || got < tt.want-tt.want/5 || !tt.jittered && got != tt.want {
					t.Fatalf("got %v, want %v", got, tt.want)
				}
			}
			if tt.jittered && len(seen) == 1 {
				t.Error("there is no jitter")
			}
		})
	}
}

func TestPermanentKeepsItsCause(t *testing.T) {
	cause := errors.New("no")
	if err := Permanent(cause); !errors.Is(err, cause) || err.Error() != "no" || IsPermanent(cause) || Permanent(nil) != nil {
		t.Errorf("Permanent(%v) is %v, and Permanent(nil) is %v", cause, err, Permanent(nil))
	}
}

func TestFailuresAreCountedForEachCause(t *testing.T) {
	var failures failureCounts
	key, failure := Key{Name: "a"}, errors.New("no")
	for i, step := range []struct {
		err   error
		cause string
		want  int
	}{
		{failure, "down", 1}, {failure, "down", 2}, {failure, "forbidden", 1}, {nil, "", 0},
		{failure, "", 1}, {Permanent(failure), "", 2}, {failure, "", 1},
	} {
		if got := failures.count(key, step.err, step.cause); got != step.want {
			t.Errorf("attempt %d counts as failure %d, want %d", i, got, step.want)
		}
	}
}
