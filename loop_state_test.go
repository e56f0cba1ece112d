package konglet_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-logr/logr/testr"
	"github.com/konglet/konglet"
	"github.com/konglet/konglet/konglettest"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// A linkStory is what happens between a Controller and its API server.
type linkStory struct {
	Name string
	// Without names the files in testdata/link that are not applied before the start.
	Without []string
	// Whenever Route is cached and no kind is behind, Guards must be cached too.
	Route  string
	Guards []string
	Steps  []linkStep
}

// A linkStep changes the world, lets time pass, and checks the outcome. The Controller
// starts after the changes of the first step.
type linkStep struct {
	// Install names files in testdata/link.
	Install       []string
	Apply         []json.RawMessage
	Forbid, Allow []string
	Offline       *bool
	// Delay and Fail replace those of earlier steps. They name resources, or "resources"
	// for all of those, or "*" for discovery too. Fail answers 500.
	Delay map[string]metav1.Duration
	Fail  *[]string
	// Watches ends the open ones of some resources: with close, reset or expire. With mute
	// they stay open and deliver nothing.
	Watches map[string]string
	// Wait is half a minute by default.
	Wait *metav1.Duration

	// Behind has a part of each line that is wanted.
	Behind []string
	Ready  *bool
	// Leads says that the Lease has a holder.
	Leads bool
	// These count during the step.
	Lists, MostLists, MostRequests *int
}

func TestKindsCatchUpBeforeNewRoutesGoOut(t *testing.T) {
	runLinkStories(t, "testdata/link/catchup.yaml")
}

func TestLinkSuitsAnEdgeSite(t *testing.T) { runLinkStories(t, "testdata/link/edge.yaml") }

func runLinkStories(t *testing.T, file string) {
	for _, story := range readYAML[[]linkStory](t, file) {
		t.Run(story.Name, func(t *testing.T) { synctest.Test(t, story.run) })
	}
}

func (story linkStory) run(t *testing.T) {
	server := konglettest.NewServer()
	config := server.REST()
	link := &faultyLink{next: config.Transport}
	config.Transport = link
	c, err := konglet.New(konglet.Config{REST: config, Logger: testr.New(t), Lease: konglet.Key{Namespace: "kong", Name: "leader"}})
	if err != nil {
		t.Fatal(err)
	}
	c.OnEveryChange(t.Context(), func() {
		if story.Route == "" || !c.Caches(parseRef(story.Route)) || len(c.Behind()) > 0 {
			return
		}
		for _, guard := range story.Guards {
			if !c.Caches(parseRef(guard)) {
				t.Errorf("%s could go out without %s", story.Route, guard)
			}
		}
	})
	first := slices.DeleteFunc([]string{"gateway-api", "policies", "plugins"}, func(name string) bool { return slices.Contains(story.Without, name) })
	linkStep{Install: first}.change(t, server, link)

	for i, step := range story.Steps {
		step.change(t, server, link)
		if i == 0 {
			done := make(chan error)
			go func() { done <- c.Run(t.Context()) }()
			t.Cleanup(func() { <-done })
		}
		wait := 30 * time.Second
		if step.Wait != nil {
			wait = step.Wait.Duration
		}
		time.Sleep(wait)
		synctest.Wait()
		if err := step.check(c, server, link); err != nil {
			t.Fatalf("after step %d: %v", i+1, err)
		}
	}
	if story.Route != "" && !c.Caches(parseRef(story.Route)) {
		t.Errorf("%s never arrived", story.Route)
	}
}

func (s linkStep) change(t *testing.T, server *konglettest.Server, link *faultyLink) {
	var errs []error
	for _, kind := range slices.Concat(s.Forbid, s.Allow) {
		errs = append(errs, server.SetForbidden(kind, slices.Contains(s.Forbid, kind)))
	}
	link.set(s)
	synctest.Wait()
	for _, name := range s.Install {
		text, err := os.ReadFile("testdata/link/" + name + ".yaml")
		errs = append(errs, err, server.Apply(string(text)))
	}
	for _, object := range s.Apply {
		errs = append(errs, server.Apply(string(object)))
	}
	if s.Offline != nil {
		server.SetOffline(*s.Offline)
	}
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func (s linkStep) check(c *konglet.Controller, server *konglettest.Server, link *faultyLink) error {
	link.mu.Lock()
	defer link.mu.Unlock()
	ready, detail := c.Ready()
	switch behind := c.Behind(); {
	case !slices.EqualFunc(behind, s.Behind, strings.Contains):
		return fmt.Errorf("behind says %q, want %q", behind, s.Behind)
	case s.Ready != nil && ready != *s.Ready:
		return fmt.Errorf("ready is %t (%s)", ready, detail)
	case s.Leads && len(server.List("Lease")) == 0:
		return errors.New("nobody holds the Lease")
	case s.Lists != nil && link.lists != *s.Lists:
		return fmt.Errorf("%d lists, want %d", link.lists, *s.Lists)
	case s.MostLists != nil && link.lists > *s.MostLists:
		return fmt.Errorf("%d lists, want at most %d", link.lists, *s.MostLists)
	case s.MostRequests != nil && link.requests > *s.MostRequests:
		return fmt.Errorf("%d requests, want at most %d", link.requests, *s.MostRequests)
	}
	return nil
}

// A faultyLink delays, fails and counts requests, and interferes with watches.
type faultyLink struct {
	next http.RoundTripper

	mu              sync.Mutex
	delay           map[string]metav1.Duration
	fail            []string
	watches         []*faultyWatch
	requests, lists int
}

func (l *faultyLink) set(s linkStep) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.requests, l.lists = 0, 0
	if s.Delay != nil {
		l.delay = s.Delay
	}
	if s.Fail != nil {
		l.fail = *s.Fail
	}
	for _, w := range l.watches {
		if name := firstOf(w.names, slices.Collect(maps.Keys(s.Watches))); name != "" {
			w.stop(watchFate(s.Watches[name]))
		}
	}
}

func firstOf(names, among []string) string {
	if i := slices.IndexFunc(names, func(name string) bool { return slices.Contains(among, name) }); i >= 0 {
		return names[i]
	}
	return ""
}

func (l *faultyLink) RoundTrip(r *http.Request) (*http.Response, error) {
	names, query := []string{"*"}, r.URL.Query()
	if depth := strings.Count(strings.Replace(r.URL.Path, "/api/", "/apis/core/", 1), "/"); depth > 3 {
		names = []string{path.Base(r.URL.Path), "resources", "*"}
	}
	l.mu.Lock()
	l.requests++
	if query.Has("limit") && query.Get("limit") != "1" {
		l.lists++
	}
	delay, fails := l.delay[firstOf(names, slices.Collect(maps.Keys(l.delay)))], firstOf(names, l.fail) != ""
	l.mu.Unlock()

	ctx, stop := context.WithCancelCause(r.Context())
	reply, err := &http.Response{StatusCode: http.StatusInternalServerError, Body: http.NoBody}, error(nil)
	if !fails {
		// The answer is made at once and is slow to arrive, so it is stale by then.
		reply, err = l.next.RoundTrip(r.WithContext(ctx))
	}
	select {
	case <-time.After(delay.Duration):
	case <-ctx.Done():
		reply, err = nil, ctx.Err()
	}
	if err != nil || !query.Has("watch") || reply.StatusCode != http.StatusOK {
		stop(nil)
		return reply, err
	}
	w := &faultyWatch{ReadCloser: reply.Body, names: names, request: r.Context(), ctx: ctx, stop: stop}
	reply.Body = w
	l.mu.Lock()
	defer l.mu.Unlock()
	l.watches = append(l.watches, w)
	return reply, nil
}

type watchFate string

func (f watchFate) Error() string { return string(f) }

type faultyWatch struct {
	io.ReadCloser
	names        []string
	request, ctx context.Context
	stop         context.CancelCauseFunc
}

func (w *faultyWatch) Read(p []byte) (int, error) {
	n, err := w.ReadCloser.Read(p)
	if err == nil {
		return n, nil
	}
	fate, _ := errors.AsType[watchFate](context.Cause(w.ctx))
	switch fate {
	case "reset":
		return 0, fate
	case "expire":
		return copy(p, `{"type":"ERROR","object":{"status":"Failure","reason":"Expired","code":410}}`), io.EOF
	case "mute":
		<-w.request.Done()
	}
	return n, err
}
