package konglet

import (
	"encoding/json"
	"net/http"
	"path"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// An eventServer takes only create and merge patch.
type eventServer struct {
	*recorder
	log loggedLines

	mu       sync.Mutex
	events   map[string]*corev1.Event // By path.
	requests int
	failWith int
}

func startEventServer(t *testing.T) *eventServer {
	s := &eventServer{events: map[string]*corev1.Event{}}
	s.recorder = newRecorder(handlerAPI(t, s.serve), s.log.logger())
	go s.run(t.Context())
	return s
}

func (s *eventServer) serve(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests++
	switch event := s.events[r.URL.Path]; {
	case s.failWith != 0:
		w.WriteHeader(s.failWith)
	case r.Method == http.MethodPost:
		_ = json.NewDecoder(r.Body).Decode(&event)
		s.events[path.Join(r.URL.Path, event.Name)] = event
	case r.Method != http.MethodPatch || r.Header.Get("Content-Type") != "application/merge-patch+json":
		w.WriteHeader(http.StatusMethodNotAllowed)
	case event == nil:
		w.WriteHeader(http.StatusNotFound)
	default:
		_ = json.NewDecoder(r.Body).Decode(event)
	}
}

// say records an Event on a Widget, and waits until the recorder is idle.
func (s *eventServer) say(name, message string) {
	about := corev1.ObjectReference{Kind: "Widget", Name: name, ResourceVersion: strconv.Itoa(s.requests)}
	s.record(about, Event{Reason: "Said", Message: message})
	synctest.Wait()
}

func (s *eventServer) wantCount(t *testing.T, message string, want int32) {
	t.Helper()
	var got []int32
	for _, event := range s.events {
		if event.Message == message {
			got = append(got, event.Count)
		}
	}
	if len(got) != 1 || got[0] != want {
		t.Errorf("Events saying %q have counts %v, want one with %d", message, got, want)
	}
}

func TestEventIsWrittenWhereTheAPITakesIt(t *testing.T) {
	for _, tt := range []struct {
		name, namespace                      string
		event                                Event
		wantNamespace, wantType, wantMessage string
	}{
		{"namespaced", "shop", Event{Message: "fine"}, "shop", "Normal", "fine"},
		{"cluster-scoped", "", Event{Warning: true, Message: "bad"}, "default", "Warning", "bad"},
		{"long", "shop", Event{Message: strings.Repeat("é", 600)}, "shop", "Normal", strings.Repeat("é", 510) + "..."},
		{"not UTF-8", "shop", Event{Message: "a\xffb"}, "shop", "Normal", "a?b"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := startEventServer(t)
				about := corev1.ObjectReference{Kind: "Widget", Namespace: tt.namespace, Name: strings.Repeat("n", 253), UID: "1"}
				s.record(about, tt.event)
				synctest.Wait()
				s.wantCount(t, tt.wantMessage, 1)
				for at, got := range s.events {
					if path.Dir(at) != "/api/v1/namespaces/"+tt.wantNamespace+"/events" || len(got.Name) > 253 ||
						got.Type != tt.wantType || got.InvolvedObject != about || got.Source.Component != "konglet" {
						t.Errorf("at %s: %+v", at, got)
					}
				}
			})
		})
	}
}

func TestEventRepeatsAreCountedEvenAfterExpiry(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := startEventServer(t)
		s.say("a", "again")
		s.say("a", "again")
		s.wantCount(t, "again", 2)
		clear(s.events)
		s.say("a", "again")
		s.wantCount(t, "again", 3)
	})
}

func TestEventsAreRateLimitedPerObject(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := startEventServer(t)
		for range 100 {
			s.say("noisy", "again")
		}
		s.say("noisy", "news")
		s.wantCount(t, "news", 1)
		for i := range 100 {
			s.say("noisy", strconv.Itoa(i))
		}
		if s.requests != eventBurst {
			t.Errorf("%d requests, want %d", s.requests, eventBurst)
		}
		s.say("quiet", "other")
		s.wantCount(t, "other", 1)
		time.Sleep(eventBurst * eventRefill)
		s.say("noisy", "again")
		s.wantCount(t, "again", 101)
	})
}

func TestEventOutlastsAnOutage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := startEventServer(t)
		s.failWith = http.StatusServiceUnavailable
		s.say("a", "late")
		time.Sleep(time.Minute)
		s.mu.Lock()
		s.failWith = 0
		s.mu.Unlock()
		time.Sleep(eventRetry)
		synctest.Wait()
		s.wantCount(t, "late", 1)
	})
}

func TestEventRefusalIsLoggedOnceAndNotRetried(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := startEventServer(t)
		s.failWith = http.StatusForbidden
		s.say("a", "one")
		s.say("b", "two")
		time.Sleep(time.Minute)
		if s.requests != 2 || s.log.count("create and patch on events") != 1 {
			t.Errorf("%d requests; logged %q", s.requests, s.log.lines)
		}
	})
}

func TestRecordingNeverBlocksAndMemoryIsBounded(t *testing.T) {
	r := newRecorder(nil, new(loggedLines).logger())
	for i := range 3 * eventMemory {
		r.record(corev1.ObjectReference{Name: strconv.Itoa(i)}, Event{})
	}
	if held := max(r.series.Len(), r.budgets.Len(), len(r.waiting)); held != eventMemory {
		t.Errorf("holds %d, want %d", held, eventMemory)
	}
}
