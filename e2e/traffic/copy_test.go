package traffic

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/konglet/konglet/e2e/cluster"
	"github.com/konglet/konglet/e2e/edge"
)

// A copied is a request that a mirror must get, once or so many times. Its status and pod do not count.
type copied struct {
	want
	Times int
}

// awaitCopies can tell that a request was not copied only once a later one has been.
func (s step) awaitCopies(t *testing.T, running pods, since time.Time) {
	for name, copies := range s.Copies {
		var wants []want
		for _, c := range copies {
			c.Pod = name
			wants = append(wants, slices.Repeat([]want{c.want}, max(c.Times, 1))...)
		}
		cluster.Eventually(t, "pod "+name+" has its copies", func() error {
			visits := running.visitsOf(name, since)
			if len(visits) != len(wants) {
				return fmt.Errorf("it has had %d requests, want %d: %.500v", len(visits), len(wants), fmt.Sprint(visits))
			}
			for i, w := range wants {
				if wrong := w.differences(edge.Answer{Status: w.Status.String(), Seen: visits[i].Seen}, nil); len(wrong) > 0 {
					return errors.New(strings.Join(wrong, "\n"))
				}
			}
			return nil
		})
	}
}

func (running pods) visitsOf(name string, since time.Time) (visits []edge.Visit) {
	for _, pod := range running {
		if pod.Name == name {
			visits = append(visits, pod.Visits(since)...)
		}
	}
	slices.SortFunc(visits, func(a, b edge.Visit) int { return strings.Compare(a.Seen.Path, b.Seen.Path) })
	return visits
}
