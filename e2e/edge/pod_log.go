package edge

import (
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"

	"sigs.k8s.io/gateway-api/conformance/utils/roundtripper"
)

// A Visit is an HTTP request that a Pod has had in full.
type Visit struct {
	At   time.Time
	Seen roundtripper.CapturedRequest
}

// A podLog is what a Pod remembers between requests.
type podLog struct {
	mu     sync.Mutex
	visits []Visit
	// tries counts the requests with each value of the parameter "uuid".
	tries map[string]int
}

// Visits returns a Pod's requests since a time, if it has KeepsVisits.
func (p *Pod) Visits(since time.Time) []Visit {
	p.log.mu.Lock()
	defer p.log.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(p.log.visits), func(v Visit) bool { return v.At.Before(since) })
}

func (p *Pod) noteVisit(seen roundtripper.CapturedRequest) {
	if p.KeepsVisits {
		p.log.mu.Lock()
		defer p.log.mu.Unlock()
		p.log.visits = append(p.log.visits, Visit{time.Now(), seen})
	}
}

// failureFor returns the status in the parameter "responseCode" for as many of the requests
// with one "uuid" as "succeedAfter" says, and otherwise zero.
func (p *Pod) failureFor(r *http.Request) int {
	query := r.URL.Query()
	status, err := strconv.Atoi(query.Get("responseCode"))
	if err != nil {
		return 0
	}
	p.log.mu.Lock()
	defer p.log.mu.Unlock()
	if p.log.tries == nil {
		p.log.tries = map[string]int{}
	}
	p.log.tries[query.Get("uuid")]++
	if failures, _ := strconv.Atoi(query.Get("succeedAfter")); p.log.tries[query.Get("uuid")] > failures {
		return 0
	}
	return status
}
