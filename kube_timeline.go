package konglet

import (
	"sync/atomic"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// A moment orders what happens on one link. Unlike two times, no two are equal.
type moment uint64

// A timeline is how one kind's fortunes bear on what is known of the others. Each kind has
// a watch of its own, and nothing orders their events, so two rules stand in for that:
//
//   - News outdates every refusal. CRDs, roles and objects are applied together, and a
//     server recovers for all kinds at once. So when a kind arrives or comes back, another
//     that was absent, forbidden or failing must be asked about again.
//   - A lost watch puts all older ones in doubt, since they may be just as dead without
//     having noticed. They are listed again.
type timeline struct {
	// changed is raised on news, on doubt, and when an outage starts or ends.
	changed *signal

	clock, news, doubt atomic.Uint64
}

func (t *timeline) now() moment { return moment(t.clock.Add(1)) }

// noteNews must be called before the objects that came with the news reach a store.
func (t *timeline) noteNews() { t.advance(&t.news, t.now()) }

// isOutdated reports whether there has been news since a request was sent.
func (t *timeline) isOutdated(asked moment) bool { return uint64(asked) < t.news.Load() }

func (t *timeline) doubtBefore(lost moment) { t.advance(&t.doubt, lost) }

// isInDoubt reports whether a watch that follows a list sent at this moment may be dead.
func (t *timeline) isInDoubt(asked moment) bool { return uint64(asked) < t.doubt.Load() }

func (t *timeline) advance(mark *atomic.Uint64, to moment) {
	for {
		if was := mark.Load(); was >= uint64(to) || mark.CompareAndSwap(was, uint64(to)) {
			t.changed.raise()
			return
		}
	}
}

// A lag says how far a cache may be behind the cluster. The zero value is not at all.
type lag struct {
	extent lagExtent
	// cause is nil if nothing has failed.
	cause error
}

type lagExtent int

// Of several lags, the last in this order counts.
const (
	// level means that a watch is open, and has delivered all since a list.
	level lagExtent = iota
	// skipped means that it has never been listed, and is still forbidden.
	skipped
	// lasting means that the server fails or refuses this kind in particular.
	lasting
	// passing means that the answer is on its way, or that there is an outage.
	passing
)

func (l lag) String() string {
	switch {
	case l.cause == nil:
		return "catching up"
	case apierrors.IsForbidden(l.cause):
		return "forbidden: " + l.cause.Error()
	default:
		return "unreachable: " + l.cause.Error()
	}
}
