package konglet_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-logr/logr/testr"
	"github.com/konglet/konglet"
	"github.com/konglet/konglet/konglettest"
	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/yaml"
)

// A story is what happens to one running Controller.
type story struct {
	Name string
	// Follower gives the Controller an election, which it wins only when a step says so.
	Follower bool
	Steps    []step
}

// A step changes the world, lets half a minute pass, and checks the outcome. The
// Controller starts after the changes of the first step.
type step struct {
	Apply []json.RawMessage
	// Delete names objects, such as "HTTPRoute default/a".
	Delete []string
	// Forbid and Allow name kinds.
	Forbid, Allow []string
	Offline, Lead *bool
	// Admit is an object to offer to the admission webhook.
	Admit *unstructured.Unstructured
	Want  outcome
}

// An outcome is checked only in the fields that it has, and in Denied.
type outcome struct {
	Ready *bool
	// Detail is a part of what Ready says.
	Detail string
	Kinds  map[string]konglet.Phase
	// Routes and GlobalPlugins are the names in the last Snapshot.
	Routes, GlobalPlugins *[]string
	// Status has the conditions of some objects, or of a route's first parent.
	Status map[string]string
	// Events has the kind, name and reason of all Events so far.
	Events *[]string
	// Applies and Writes are counted during the step.
	Applies, Writes *int
	// Denied is the webhook's reason. Without one it must allow the object.
	Denied string
}

// TestRun runs a whole Controller through each story, against an API server in memory
// and on synctest's clock.
func TestRun(t *testing.T) {
	for _, story := range readYAML[[]story](t, "testdata/controller/stories.yaml") {
		t.Run(story.Name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				w := newWorld(t, story.Follower)
				for i, step := range story.Steps {
					applies, writes := len(w.proxy.applied()), w.server.Writes()
					w.change(step)
					if i == 0 {
						w.start()
					}
					time.Sleep(30 * time.Second)
					synctest.Wait()

					got := w.observe(step)
					got.Applies, got.Writes = new(len(w.proxy.applied())-applies), new(w.server.Writes()-writes)
					if differences := step.Want.differences(got); len(differences) > 0 {
						t.Fatalf("after step %d:\n%s", i+1, strings.Join(differences, "\n"))
					}
				}
			})
		})
	}
}

func TestControllerRunsOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, false)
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

// A world is a Controller and all that it talks to.
type world struct {
	t          *testing.T
	server     *konglettest.Server
	proxy      *recordingProxy
	controller *konglet.Controller
	// terms carries each term that the election is to grant, and endTerm ends the last.
	terms   chan context.Context
	endTerm context.CancelFunc
}

func newWorld(t *testing.T, follower bool) *world {
	w := &world{t: t, server: konglettest.NewServer(), proxy: &recordingProxy{}, terms: make(chan context.Context, 1)}
	cluster, err := os.ReadFile("testdata/controller/cluster.yaml")
	w.must(err)
	w.must(w.server.Apply(string(cluster)))
	config := konglet.Config{REST: w.server.REST(), DataPlane: w.proxy, Logger: testr.New(t)}
	if follower {
		config.Election = w.elect
	}
	w.controller, err = konglet.New(config)
	w.must(err)
	return w
}

func (w *world) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) elect(ctx context.Context, lead func(term context.Context)) {
	for {
		select {
		case <-ctx.Done():
			return
		case term := <-w.terms:
			lead(term)
		}
	}
}

// start runs the Controller until the test ends. synctest then fails the test if any
// goroutine is left.
func (w *world) start() {
	done := make(chan error)
	go func() { done <- w.controller.Run(w.t.Context()) }()
	w.t.Cleanup(func() { w.must(<-done) })
}

func (w *world) change(s step) {
	for _, name := range s.Delete {
		w.must(w.server.Delete(parseRef(name)))
	}
	for _, object := range s.Apply {
		w.must(w.server.Apply(string(object)))
	}
	for _, kind := range slices.Concat(s.Forbid, s.Allow) {
		w.must(w.server.SetForbidden(kind, slices.Contains(s.Forbid, kind)))
	}
	if s.Offline != nil {
		w.server.SetOffline(*s.Offline)
	}
	switch {
	case s.Lead == nil:
	case *s.Lead:
		var term context.Context
		term, w.endTerm = context.WithCancel(w.t.Context())
		w.terms <- term
	default:
		w.endTerm()
	}
}

func (w *world) observe(s step) outcome {
	ready, detail := w.controller.Ready()
	got := outcome{Ready: &ready, Detail: detail, Kinds: map[string]konglet.Phase{}, Status: map[string]string{}, Events: &[]string{}}
	for _, kind := range w.controller.Kinds() {
		got.Kinds[kind.Name] = kind.Phase
	}
	if applied := w.proxy.applied(); len(applied) > 0 {
		got.Routes, got.GlobalPlugins = &[]string{}, &[]string{}
		for _, route := range applied[len(applied)-1].Routes {
			*got.Routes = append(*got.Routes, route.Source.Name)
		}
		for _, plugin := range applied[len(applied)-1].Plugins {
			*got.GlobalPlugins = append(*got.GlobalPlugins, plugin.Source.Name)
		}
	}
	for name := range s.Want.Status {
		got.Status[name] = w.conditions(parseRef(name))
	}
	for _, obj := range w.server.List("Event") {
		event := convert[corev1.Event](w, obj)
		*got.Events = append(*got.Events, event.InvolvedObject.Kind+" "+event.InvolvedObject.Name+" "+event.Reason)
	}
	if s.Admit != nil {
		got.Denied = w.admit(s.Admit)
	}
	return got
}

func (w *world) conditions(ref konglet.ObjectRef) string {
	objects := w.server.List(ref.Kind)
	i := slices.IndexFunc(objects, func(obj *unstructured.Unstructured) bool {
		return obj.GetNamespace() == ref.Namespace && obj.GetName() == ref.Name
	})
	if i < 0 {
		return "there is no such object"
	}
	type conditioned struct{ Conditions []metav1.Condition }
	status := convert[struct {
		Status struct {
			conditioned
			Parents []conditioned
		}
	}](w, objects[i]).Status
	if len(status.Parents) > 0 {
		status.conditioned = status.Parents[0]
	}
	var words []string
	for _, c := range status.Conditions {
		words = append(words, c.Type+"="+string(c.Status))
	}
	return strings.Join(words, " ")
}

// admit asks the webhook about creating an object, and returns its reason against that.
// The proxy is taken to know every plugin but the one called "unknown".
func (w *world) admit(obj *unstructured.Unstructured) string {
	handler, err := konglet.NewWebhookHandler(testr.New(w.t), w.controller.AdmissionWebhooks(func(_ context.Context, p *konglet.Plugin) (string, error) {
		if p.Name == "unknown" {
			return "no such plugin", nil
		}
		return "", nil
	})...)
	w.must(err)
	review := admissionv1.AdmissionReview{
		TypeMeta: metav1.TypeMeta{APIVersion: "admission.k8s.io/v1", Kind: "AdmissionReview"},
		Request: &admissionv1.AdmissionRequest{
			UID: "1", Operation: admissionv1.Create, Kind: metav1.GroupVersionKind(obj.GroupVersionKind()), Object: runtime.RawExtension{Object: obj},
		},
	}
	body, err := json.Marshal(review)
	w.must(err)
	reply := httptest.NewRecorder()
	handler.ServeHTTP(reply, httptest.NewRequest(http.MethodPost, "/validate", bytes.NewReader(body)))
	w.must(json.Unmarshal(reply.Body.Bytes(), &review))
	if review.Response.Allowed {
		return strings.Join(review.Response.Warnings, "; ") // A warning means that nothing was checked.
	}
	return review.Response.Result.Message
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
	check("routes", want.Routes != nil, want.Routes, got.Routes)
	check("global plugins", want.GlobalPlugins != nil, want.GlobalPlugins, got.GlobalPlugins)
	check("status", want.Status != nil, want.Status, got.Status)
	check("events", want.Events != nil, want.Events, got.Events)
	check("applies", want.Applies != nil, want.Applies, got.Applies)
	check("writes", want.Writes != nil, want.Writes, got.Writes)
	check("denied", true, want.Denied, got.Denied)
	return lines
}

// A recordingProxy is a data plane that accepts every Snapshot.
type recordingProxy struct {
	mu        sync.Mutex
	snapshots []*konglet.Snapshot
}

func (p *recordingProxy) Watch(_ context.Context, changed func(konglet.ProxyState)) {
	changed(konglet.ProxyState{Capabilities: &konglet.Capabilities{}})
}

func (p *recordingProxy) Apply(_ context.Context, snapshot *konglet.Snapshot) (konglet.Report, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.snapshots = append(p.snapshots, snapshot)
	return konglet.Report{}, nil
}

func (p *recordingProxy) applied() []*konglet.Snapshot {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.snapshots
}

// parseRef reads what [konglet.ObjectRef.String] writes.
func parseRef(text string) konglet.ObjectRef {
	kind, key, _ := strings.Cut(text, " ")
	namespace, name, _ := cache.SplitMetaNamespaceKey(key)
	return konglet.ObjectRef{Kind: kind, Namespace: namespace, Name: name}
}

func convert[T any](w *world, obj *unstructured.Unstructured) (typed T) {
	text, err := obj.MarshalJSON()
	w.must(err)
	w.must(json.Unmarshal(text, &typed))
	return typed
}

func readYAML[T any](t *testing.T, path string) (value T) {
	t.Helper()
	text, err := os.ReadFile(path)
	if err == nil {
		err = yaml.UnmarshalStrict(text, &value)
	}
	if err != nil {
		t.Fatal(err)
	}
	return value
}
