package konglet

import (
	"errors"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
)

func TestGateJudgesPolls(t *testing.T) {
	// A poll is 600 ms after the last. It is the versions on offer, or else:
	// "error", or "-" for a kind that discovery lacks followed by the list's answer.
	tests := []struct {
		name, polls, want string
		essential         bool
	}{
		{name: "the best version wins", polls: "v1beta1+v1", want: "v1"},
		{name: "the version follows the server", polls: "v1 v1beta1", want: "v1beta1"},
		{name: "an error is not absence", polls: "error error error", want: "unknown"},
		{name: "an error changes nothing", polls: "v1 error error error", want: "v1"},
		{name: "misses within a second prove nothing", polls: "-404 -404", want: "unknown"},
		{name: "misses a second apart and a 404 do", polls: "v1 -404 -404 -404", want: "absent"},
		{name: "an error restarts the proof", polls: "v1 -404 error -404", want: "v1"},
		{name: "a kind that can be listed stays", polls: "v1 -200 -200 -200", want: "v1"},
		{name: "it comes back", polls: "-404 -404 -404 v1", want: "v1"},
		{name: "no acceptable version is unknown", polls: "v2 v2 v2", want: "unknown"},
		{name: "no acceptable version keeps a running kind", polls: "v1 v2 v2 v2", want: "v1"},
		{name: "a CRD that serves nothing is unknown", polls: "-crd -crd -crd", want: "unknown"},
		{name: "an ignored version is absence", polls: "v1alpha2 v1alpha2 v1alpha2", want: "absent"},
		{name: "a role need not cover what is not installed", polls: "-403 -403 -403", want: "absent"},
		{name: "an essential kind then needs longer", polls: "-403 -403 -403 -403 -403", want: "unknown", essential: true},
		{name: "and is absent after three seconds", polls: "-403 -403 -403 -403 -403 -403", want: "absent", essential: true},
		{name: "a refusal never empties a running kind", polls: "v1 -403 -403 -403", want: "v1"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			gate := &gatedKind{kind: Kind{Versions: []string{"v1", "v1beta1"}}, ignored: []string{"v1alpha2"}, optional: !test.essential}
			var state gateState
			for i, poll := range strings.Fields(test.polls) {
				saw := pollResult{at: time.Unix(1, 0).Add(time.Duration(i) * 600 * time.Millisecond), crdExists: poll == "-crd"}
				saw.wasListed = state.presence == present
				saw.isGone = func() (bool, error) {
					if poll == "-403" {
						return false, apierrors.NewForbidden(schema.GroupResource{}, "", errors.New("no"))
					}
					return poll != "-200", nil
				}
				if poll == "error" {
					saw.err = errors.New("503")
				} else if poll[0] != '-' {
					for version := range strings.SplitSeq(poll, "+") {
						saw.offers = append(saw.offers, servedVersion{version: version})
					}
				}
				state = gate.judge(state, saw)
			}
			if got := [...]string{unknown: "unknown", absent: "absent", present: state.served.version}[state.presence]; got != test.want {
				t.Errorf("got %s, want %s", got, test.want)
			}
		})
	}
}

func TestPollAsksAFailingServerOnceForEachGroup(t *testing.T) {
	var mu sync.Mutex
	asked := map[string]int{}
	server := func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		asked[r.URL.Path]++
		w.WriteHeader(http.StatusServiceUnavailable)
	}
	c, err := New(Config{REST: &rest.Config{Host: "http://127.0.0.1", Transport: handlerTransport(server)}})
	if err != nil {
		t.Fatal(err)
	}
	c.gate.poll(t.Context())
	if slices.Max(slices.Collect(maps.Values(asked))) != 1 {
		t.Errorf("asked for %v", asked)
	}
	for _, g := range c.gate.kinds {
		if !apierrors.IsServiceUnavailable(g.current().err) {
			t.Errorf("%s has the error %v", g.kind.Name, g.current().err)
		}
	}
}
