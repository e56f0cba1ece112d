package konglet_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/konglet/konglet"
	"github.com/konglet/konglet/konglettest"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"
)

// A story is what happens to a running Controller, or to several.
type story struct {
	Name string
	// Follower gives the Controller an election, which it wins only when a step says so.
	Follower bool
	// Replicas is the number of Controllers that share a Lease, and Instances of those that
	// do not. The first has a second's start, and is the one that an outcome describes.
	Replicas, Instances int
	Steps               []step

	// extensions, if set, makes those of each Controller.
	extensions func() []konglet.Extension
}

// A step changes the world, lets time pass, and checks the outcome. The Controllers start
// after the changes of the first step.
type step struct {
	Apply []json.RawMessage
	// InTurn lets the Controller act on each of those objects before the next comes.
	InTurn bool
	// Delete names objects, such as "HTTPRoute default/a".
	Delete []string
	// Forbid and Allow name kinds.
	Forbid, Allow []string
	Offline, Lead *bool
	// Reads says how the server answers for a resource, or for the data of a Secret of
	// some name: "500", a delay such as "3s", or "" for at once.
	Reads map[string]string
	// Hanging makes that many consumers in one namespace, whose Secrets are never answered.
	Hanging int
	// Patched makes the KongPlugin "patched", which reads that many Secrets at half a second each.
	Patched int
	// Proxies has a mood for each Controller's proxy. See recordingProxy.
	Proxies []string
	// For is the time that passes, half a minute by default.
	For metav1.Duration
	// Admit is an object to offer to the admission webhook.
	Admit *unstructured.Unstructured
	Want  outcome
}

// An outcome is checked only in the fields that it has, and in Denied.
type outcome struct {
	Ready, Held *bool
	// Detail is a part of what Ready says. It says nothing if Held is wanted false, and this is empty.
	Detail string
	Kinds  map[string]konglet.Phase
	// Routes, GlobalPlugins and ServerNames are the names in the last accepted Snapshot.
	Routes, GlobalPlugins, ServerNames *[]string
	// Served is that Snapshot as describe writes it. Every other that was accepted during
	// the step may have only those lines, and the ones in Meanwhile.
	Served    *[]string
	Meanwhile []string
	// Status has the conditions of some objects, or of a route's first parent, and Says a
	// part of their messages.
	Status, Says map[string]string
	// Events has the kind, name and reason of all Events so far, sorted.
	Events *[]string
	// Applies and Writes are counted during the step.
	Applies, Writes *int
	// Refusals is the most Snapshots that the proxy may refuse during the step, and Handovers
	// the most times that the Lease may be taken.
	Refusals, Handovers *int
	// Denied is the webhook's reason. Without one it must allow the object.
	Denied string
}

// TestRun runs whole Controllers through each story, against an API server in memory
// and on synctest's clock.
func TestRun(t *testing.T) {
	for _, file := range []string{"stories", "holding", "secrets", "replicas"} {
		for _, story := range readYAML[[]story](t, "testdata/controller/"+file+".yaml") {
			t.Run(file+"/"+story.Name, func(t *testing.T) { synctest.Test(t, story.run) })
		}
	}
}

func (story story) run(t *testing.T) {
	w := newWorld(t, story)
	for i, step := range story.Steps {
		before, writes, handovers := w.proxies[0].record(), w.server.Writes(), w.handovers()
		w.change(step)
		if i == 0 {
			w.start()
		}
		time.Sleep(cmp.Or(step.For.Duration, 30*time.Second))
		synctest.Wait()

		got, after := w.observe(step), w.proxies[0].record()
		got.Applies, got.Refusals = new(len(after.accepted)-len(before.accepted)), new(after.refusals-before.refusals)
		got.Writes, got.Handovers = new(w.server.Writes()-writes), new(w.handovers()-handovers)
		for _, snapshot := range after.accepted[len(before.accepted):] {
			got.Meanwhile = append(got.Meanwhile, describe(snapshot)...)
		}
		if differences := step.Want.differences(got); len(differences) > 0 {
			t.Fatalf("after step %d:\n%s", i+1, strings.Join(differences, "\n"))
		}
	}
}

func TestControllerRunsOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, story{})
		w.start()
		synctest.Wait()
		if run, register := w.controller.Run(t.Context()), w.controller.Register(); run == nil || register == nil {
			t.Errorf("a second Run gives %v, and a late Register %v", run, register)
		}
	})
}

func TestNewReportsEveryMistake(t *testing.T) {
	type configCase struct {
		Name   string
		NoREST bool
		Config konglet.Config
		Errors []string
	}
	for _, test := range readYAML[[]configCase](t, "testdata/configs.yaml") {
		t.Run(test.Name, func(t *testing.T) {
			if !test.NoREST {
				test.Config.REST = konglettest.NewServer().REST()
			}
			var got []string
			if _, err := konglet.New(test.Config); err != nil {
				got = strings.Split(err.Error(), "\n")
			}
			if !slices.EqualFunc(got, test.Errors, strings.HasPrefix) {
				t.Errorf("got %q, want %q", got, test.Errors)
			}
		})
	}
}

func TestHostLoopsOnlyRefusesADataPlane(t *testing.T) {
	_, err := konglet.New(konglet.Config{REST: &rest.Config{}, HostLoopsOnly: true, DataPlane: &recordingProxy{}})
	if !strings.Contains(fmt.Sprint(err), "HostLoopsOnly") {
		t.Errorf("got %v", err)
	}
}

func (want outcome) differences(got outcome) (lines []string) {
	check := func(what string, wanted bool, want, got any) {
		if wanted && !reflect.DeepEqual(want, got) {
			g, _ := json.Marshal(got)
			w, _ := json.Marshal(want)
			lines = append(lines, fmt.Sprintf("%s: got %s, want %s", what, g, w))
		}
	}
	check("ready", want.Ready != nil, want.Ready, got.Ready)
	check("detail", !strings.Contains(got.Detail, want.Detail), want.Detail, got.Detail)
	for kind, phase := range want.Kinds {
		check(kind, true, phase, got.Kinds[kind])
	}
	check("held", want.Held != nil, want.Held, got.Held)
	check("detail", want.Held != nil && !*want.Held && want.Detail == "", "", got.Detail)
	check("server names", want.ServerNames != nil, want.ServerNames, got.ServerNames)
	check("served", want.Served != nil, want.Served, got.Served)
	if want.Served != nil {
		allowed := slices.Concat(*want.Served, want.Meanwhile)
		check("served meanwhile", slices.ContainsFunc(got.Meanwhile, func(line string) bool { return !slices.Contains(allowed, line) }), allowed, got.Meanwhile)
	}
	for name, text := range want.Says {
		check("the messages of "+name, !strings.Contains(got.Says[name], text), text, got.Says[name])
	}
	check("refusals", want.Refusals != nil && *got.Refusals > *want.Refusals, want.Refusals, got.Refusals)
	check("handovers", want.Handovers != nil && *got.Handovers > *want.Handovers, want.Handovers, got.Handovers)
	check("routes", want.Routes != nil, want.Routes, got.Routes)
	check("global plugins", want.GlobalPlugins != nil, want.GlobalPlugins, got.GlobalPlugins)
	check("status", want.Status != nil, want.Status, got.Status)
	check("events", want.Events != nil, want.Events, got.Events)
	check("applies", want.Applies != nil, want.Applies, got.Applies)
	check("writes", want.Writes != nil, want.Writes, got.Writes)
	check("denied", true, want.Denied, got.Denied)
	return lines
}
