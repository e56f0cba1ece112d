package konglettest

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	"github.com/go-logr/logr/funcr"
	"github.com/konglet/konglet"
)

// This file has what stands around a row's controller: its data plane, its log and its link
// to the server.

// A recorder keeps the last Snapshot that next accepted. If next is nil, all are accepted.
type recorder struct {
	next     konglet.DataPlane
	accepted atomic.Pointer[konglet.Snapshot]
}

func (r *recorder) Watch(ctx context.Context, changed func(konglet.ProxyState)) {
	if r.next != nil {
		r.next.Watch(ctx, changed)
		return
	}
	changed(konglet.ProxyState{Capabilities: &konglet.Capabilities{}})
}

func (r *recorder) Apply(ctx context.Context, snapshot *konglet.Snapshot) (report konglet.Report, err error) {
	if r.next != nil {
		report, err = r.next.Apply(ctx, snapshot)
	}
	if err == nil {
		r.accepted.Store(snapshot)
	}
	return report, err
}

const (
	// lastingFailure is longer than a controller takes to notice that a CRD has gone, and short
	// enough for the default backoff to fail again within the default wait.
	lastingFailure = 4 * time.Second
	// logLines is how much of the log a failure shows.
	logLines = 40
)

// A journal is a controller's log.
type journal struct {
	start time.Time

	mu    sync.Mutex
	lines []string
	// failures are those logged during this step.
	failures []failure
	// firstFailed is when each source first failed during this step.
	firstFailed map[string]time.Time
}

type failure struct {
	text string
	// serious is set unless a retry may have put it right.
	serious bool
}

func newJournal() *journal {
	return &journal{start: time.Now(), firstFailed: map[string]time.Time{}}
}

func (j *journal) nextStep() {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.failures = nil
	clear(j.firstFailed)
}

func (j *journal) logger() logr.Logger {
	return logr.New(&journalSink{funcr.NewFormatter(funcr.Options{}), j})
}

func (j *journal) add(prefix, line string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.lines = append(j.lines, fmt.Sprint(time.Since(j.start).Round(time.Millisecond), " ", strings.TrimSpace(prefix+" "+line)))
}

// fail notes an error. source tells apart the loops and keys that it may come from.
func (j *journal) fail(source string, err error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.firstFailed[source].IsZero() {
		j.firstFailed[source] = time.Now()
	}
	lasts := time.Since(j.firstFailed[source]) > lastingFailure
	panicked := strings.Contains(source, "Recovered from a panic")
	j.failures = append(j.failures, failure{fmt.Sprintf("%v (%s)", err, source), lasts || panicked || konglet.IsPermanent(err)})
}

// check holds this step's errors to those that it wants, and those that are excused.
func (j *journal) check(want, excused []string) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	var errs []error
	for _, part := range want {
		if !slices.ContainsFunc(j.failures, func(f failure) bool { return strings.Contains(f.text, part) }) {
			errs = append(errs, fmt.Errorf("no error with %q was logged", part))
		}
	}
	for _, f := range j.failures {
		if f.serious && !slices.ContainsFunc(excused, func(part string) bool { return strings.Contains(f.text, part) }) {
			return errors.Join(append(errs, fmt.Errorf("the controller failed, and wantErrors does not expect it: %s", f.text))...)
		}
	}
	return errors.Join(errs...)
}

func (j *journal) String() string {
	j.mu.Lock()
	defer j.mu.Unlock()
	// Konglet's own kinds would fill the page with this line.
	lines := slices.DeleteFunc(slices.Clone(j.lines), func(line string) bool { return strings.Contains(line, `"Kind is running"`) })
	if len(lines) == 0 {
		return ""
	}
	return "The end of the controller's log:\n" + indent(strings.Join(lines[max(0, len(lines)-logLines):], "\n"))
}

type journalSink struct {
	funcr.Formatter
	journal *journal
}

func (s journalSink) WithName(name string) logr.LogSink {
	s.AddName(name)
	return &s
}

func (s journalSink) WithValues(pairs ...any) logr.LogSink {
	s.AddValues(pairs)
	return &s
}

func (s journalSink) Info(level int, message string, pairs ...any) {
	s.journal.add(s.FormatInfo(level, message, pairs))
}

func (s journalSink) Error(err error, message string, pairs ...any) {
	s.journal.add(s.FormatError(err, message, pairs))
	_, source := s.FormatInfo(0, message, nil)
	s.journal.fail(strings.TrimPrefix(source, `"level"=0 `), err)
}

// maxWritesAtOnce is how often one URL may be written to while no simulated time passes.
const maxWritesAtOnce = 1000

// A brake stops a controller that wakes itself with each write. The simulated clock moves only
// when all goroutines wait, so its test would otherwise never end.
type brake struct {
	mu      sync.Mutex
	instant time.Time
	writes  map[string]int
	pulled  error
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func (b *brake) around(next http.RoundTripper) http.RoundTripper {
	return roundTripper(func(r *http.Request) (*http.Response, error) {
		if r.Method != http.MethodGet {
			if err := b.count(r.Method + " " + r.URL.Path); err != nil {
				return nil, err
			}
		}
		return next.RoundTrip(r)
	})
}

// count fails from the first write that is one too many.
func (b *brake) count(request string) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if now := time.Now(); !now.Equal(b.instant) {
		b.instant, b.writes = now, map[string]int{}
	}
	b.writes[request]++
	if b.pulled == nil && b.writes[request] > maxWritesAtOnce {
		b.pulled = fmt.Errorf("the controller does not come to rest: it sent %s %d times in a row; does each reconcile write something new?", request, maxWritesAtOnce)
	}
	return b.pulled
}

func (b *brake) err() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.pulled
}
