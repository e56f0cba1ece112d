package edge

import (
	"context"
	"fmt"
	"net/netip"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// Outcomes count what became of the copies of one request, by [Outcome].
type Outcomes map[Outcome]int

// An Outcome is the status of an answer, or "closed", and the pod that gave it, if any.
type Outcome struct{ Status, Pod string }

// OutcomeOf takes what [Send] returns.
func OutcomeOf(answer Answer, err error) Outcome {
	if err != nil {
		return Outcome{Status: "closed"}
	}
	return Outcome{answer.Status, answer.Seen.Pod}
}

func (o Outcome) String() string { return strings.TrimSpace(fmt.Sprint(o.Status, " ", o.Pod)) }

var copiesSent atomic.Int64

// Fresh returns the request with each {n} in its URL replaced by a number that is new.
// Kong has no match in its cache for such a path, and so asks its router.
func (r Request) Fresh() Request {
	r.URL = strings.ReplaceAll(r.URL, "{n}", strconv.FormatInt(copiesSent.Add(1), 10))
	return r
}

// Flood sends fresh copies of each request for as long as during runs, and once more after.
// Each request has a connection of its own, and a pause between an answer and the next copy.
// So whenever a busy Kong finds a moment to serve, a copy of each is waiting.
func Flood(ctx context.Context, to netip.Addr, requests []Request, pause time.Duration, during func()) []Outcomes {
	outcomes := make([]Outcomes, len(requests))
	var senders sync.WaitGroup
	var over atomic.Bool
	for i, r := range requests {
		outcomes[i] = Outcomes{}
		senders.Go(func() {
			var c Client
			defer c.Close()
			for last := false; !last; time.Sleep(pause) {
				last = over.Load()
				outcomes[i][OutcomeOf(c.Send(ctx, to, r.Fresh()))]++
			}
		})
	}
	defer senders.Wait()
	defer over.Store(true)
	during()
	return outcomes
}
