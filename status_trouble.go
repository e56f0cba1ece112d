package konglet

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-logr/logr"
)

// This file keeps account of the objects that are not served as written, for the log and the
// metrics. Unlike status and Events, those are every replica's own.

// kicSyncPeriod is how often KIC translates everything, and so how often it counts a lasting fault.
const kicSyncPeriod = 3 * time.Second

// A trouble is why an object is not served as written.
type trouble struct {
	// cause is "invalid" if the rules found it, "refused" if the data plane did, or "held".
	cause, message string
}

// troubleOf returns the zero value if there is none.
func troubleOf(v *verdict) trouble {
	switch {
	case v == nil:
	case len(v.faults) > 0:
		return trouble{"invalid", strings.Join(v.faults, "; ")}
	case v.refusal != "":
		return trouble{"refused", v.refusal}
	case v.waiting != "":
		return trouble{"held", v.waitingMessage()}
	}
	return trouble{}
}

// A troubleLog follows the verdicts.
type troubleLog struct {
	log logr.Logger

	mu      sync.Mutex // Guards what follows.
	current map[ObjectRef]trouble
	// lasted adds up the spells of trouble that have ended, and since is when this one began.
	lasted time.Duration
	since  time.Time
}

func (l *troubleLog) note(ref ObjectRef, v *verdict) {
	now := troubleOf(v)
	l.mu.Lock()
	defer l.mu.Unlock()
	before := l.current[ref]
	switch {
	case now == before:
		return
	case now == trouble{}:
		delete(l.current, ref)
		if len(l.current) == 0 {
			l.lasted += time.Since(l.since)
		}
	case len(l.current) == 0:
		l.current, l.since = map[ObjectRef]trouble{ref: now}, time.Now()
	default:
		l.current[ref] = now
	}
	// A hold has one line of its own, however many objects wait.
	if now.cause != "" && now.cause != "held" {
		l.log.Error(errors.New(now.message), "An object is not served as written", "object", ref.String())
	} else if before.cause != "" && before.cause != "held" {
		l.log.Info("An object is mended or gone", "object", ref.String())
	}
}

// A troubleReading is a troubleLog at one moment.
type troubleReading struct {
	// first has the causes of some of the objects, in the order of their names, and count all.
	first  []ObjectRef
	causes map[ObjectRef]string
	count  int
	// periods is how many times KIC would have found fault so far.
	periods uint64
}

func (l *troubleLog) read(most int) troubleReading {
	l.mu.Lock()
	defer l.mu.Unlock()
	lasted := l.lasted
	if len(l.current) > 0 {
		lasted += time.Since(l.since)
	}
	all := slices.SortedFunc(maps.Keys(l.current), compareRefs)
	r := troubleReading{first: all[:min(len(all), most)], causes: map[ObjectRef]string{}, count: len(all), periods: uint64(lasted / kicSyncPeriod)}
	for _, ref := range r.first {
		r.causes[ref] = l.current[ref].cause
	}
	return r
}
