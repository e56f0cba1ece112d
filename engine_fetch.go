package konglet

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/go-logr/logr"
)

// This file fetches the contents that rules ask for, off the pipeline's goroutine.

const (
	// fetchWorkers is how many fetches run at once, and laneWorkers how many in one lane.
	fetchWorkers = 64
	laneWorkers  = 8
)

// A fetchFunc reads an object's contents. An object that is gone is no error: its
// contents say so.
type fetchFunc func(context.Context, ObjectRef) (*contents, error)

// fetchFrom returns the fetchFunc that asks an API server.
func fetchFrom(client *api, rows map[string]*kindRow) fetchFunc {
	return func(ctx context.Context, ref ObjectRef) (*contents, error) {
		row := rows[ref.Kind]
		object, err := client.listByName(ctx, row.Kind, ref.key())
		if err != nil {
			return nil, err
		}
		if object == nil {
			return &contents{err: errNotFound}, nil
		}
		data, err := row.decodeContents(object)
		return &contents{data: data}, err
	}
}

// A lane is a queue of fetches. Each namespace has one for first tries and one for the
// rest, so that fetches which hang keep neither another namespace nor a new Secret waiting.
type lane struct {
	namespace string
	retries   bool
}

// A fetchJob is an object whose fetch is queued, running, or resting after a failure.
type fetchJob struct {
	lane     lane
	failures int
	err      error
	// restsUntil is zero unless it is resting.
	restsUntil time.Time
}

// A fetcher belongs to the pipeline's goroutine. Its workers touch only ended and wake.
type fetcher struct {
	fetch    fetchFunc
	resolver *resolver
	log      logr.Logger
	wake     wakeup
	workers  sync.WaitGroup
	// ended has room for all workers.
	ended chan fetched

	// failing has those of the jobs whose last try failed.
	jobs, failing map[ObjectRef]*fetchJob
	queued        map[lane][]ObjectRef
	busy          map[lane]int
	running       int
	// progressed is when a fetch last succeeded, or work began.
	progressed time.Time
}

func newFetcher(fetch fetchFunc, r *resolver, wake wakeup, log logr.Logger) *fetcher {
	return &fetcher{
		fetch: fetch, resolver: r, log: log, wake: wake, ended: make(chan fetched, fetchWorkers),
		jobs: map[ObjectRef]*fetchJob{}, failing: map[ObjectRef]*fetchJob{}, queued: map[lane][]ObjectRef{}, busy: map[lane]int{},
	}
}

// collect hands the resolver the fetches that have ended.
func (f *fetcher) collect(now time.Time) {
	for range len(f.ended) {
		end := <-f.ended
		job := f.jobs[end.ref]
		f.running--
		f.busy[job.lane]--
		if f.busy[job.lane] == 0 {
			delete(f.busy, job.lane)
		}
		f.resolver.deliver(end)
		if end.err == nil {
			f.progressed = now
			f.forget(end.ref)
			continue
		}
		if job.failures == 0 {
			f.log.Error(end.err, "Cannot read an object that is referred to; still trying", "object", end.ref.String())
		}
		job.failures++
		job.err, f.failing[end.ref] = end.err, job
		// However many fail, the API server gets only a few tries a second.
		longest := max(4*time.Second, time.Duration(len(f.failing))*time.Second/4)
		job.restsUntil = now.Add(Backoff{Base: 250 * time.Millisecond, Cap: longest}.after(job.failures))
	}
}

func (f *fetcher) forget(ref ObjectRef) {
	delete(f.jobs, ref)
	delete(f.failing, ref)
}

// dispatch queues what the rules have asked for and what has rested enough, and starts as
// much as there is room for.
func (f *fetcher) dispatch(ctx context.Context, clock *alarm) {
	if len(f.jobs) == 0 {
		f.progressed = clock.now
	}
	for ref := range f.resolver.unfetched {
		if f.jobs[ref] == nil {
			f.jobs[ref] = &fetchJob{}
			f.enqueue(ref)
		}
	}
	if len(f.resolver.unfetched) > 0 {
		f.resolver.unfetched = map[ObjectRef]struct{}{}
	}
	for ref, job := range f.failing {
		switch _, wanted := f.resolver.wanted(ref); {
		case job.restsUntil.IsZero():
		case !wanted:
			f.forget(ref)
		case clock.passed(job.restsUntil):
			f.enqueue(ref)
		}
	}
	// The lanes take turns.
	for progress := true; progress; {
		progress = false
		for l := range f.queued {
			if f.running == fetchWorkers {
				return
			}
			if f.busy[l] < laneWorkers {
				f.startNext(ctx, l)
				progress = true
			}
		}
	}
}

func (f *fetcher) enqueue(ref ObjectRef) {
	job := f.jobs[ref]
	job.lane, job.restsUntil = lane{ref.Namespace, job.failures > 0}, time.Time{}
	f.queued[job.lane] = append(f.queued[job.lane], ref)
}

func (f *fetcher) startNext(ctx context.Context, l lane) {
	ref := f.queued[l][0]
	f.queued[l] = f.queued[l][1:]
	if len(f.queued[l]) == 0 {
		delete(f.queued, l)
	}
	version, wanted := f.resolver.wanted(ref)
	if !wanted {
		f.forget(ref)
		return
	}
	f.running++
	f.busy[l]++
	f.workers.Go(func() {
		got, err := f.fetch(ctx, ref)
		if ctx.Err() == nil {
			f.ended <- fetched{ref, version, got, err}
			f.wake.send()
		}
	})
}

// trouble names one of the objects that cannot be read, always the same, and counts the rest.
func (f *fetcher) trouble() string {
	var first ObjectRef
	for ref := range f.failing {
		if first == (ObjectRef{}) || compareRefs(ref, first) < 0 {
			first = ref
		}
	}
	switch others := len(f.failing) - 1; {
	case others < 0:
		return ""
	case others == 0:
		return fmt.Sprintf("cannot read %s: %v", first, f.failing[first].err)
	default:
		return fmt.Sprintf("cannot read %s, nor %d more: %v", first, others, f.failing[first].err)
	}
}
