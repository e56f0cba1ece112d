package konglet_test

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-logr/logr/testr"
	"github.com/konglet/konglet"
	"github.com/konglet/konglet/konglettest"
	admissionv1 "k8s.io/api/admission/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/yaml"
)

// A world is some Controllers and all that they talk to.
type world struct {
	t           *testing.T
	server      *konglettest.Server
	proxies     []*recordingProxy
	controllers []*konglet.Controller
	// controller is the first of them, and held what its OnApply was last told.
	controller *konglet.Controller
	held       atomic.Bool
	// reads is as in a step.
	reads sync.Map
	// terms carries each term that the election is to grant, and endTerm ends the last.
	terms   chan context.Context
	endTerm context.CancelFunc
}

func newWorld(t *testing.T, s story) *world {
	w := &world{t: t, server: konglettest.NewServer(), terms: make(chan context.Context, 1)}
	cluster, err := os.ReadFile("testdata/controller/cluster.yaml")
	w.must(err)
	w.must(w.server.Apply(string(cluster)))
	for i := range max(1, s.Replicas, s.Instances) {
		proxy := &recordingProxy{}
		config := konglet.Config{REST: w.server.REST(), DataPlane: proxy, Logger: testr.New(t).WithValues("controller", i)}
		config.REST.Transport = faultyTransport{w, config.REST.Transport}
		if i == 0 {
			config.OnApply = func(stats konglet.ApplyStats) { w.held.Store(stats.Held) }
		}
		if s.extensions != nil {
			config.Extensions = s.extensions()
		}
		if s.Follower {
			config.Election = w.elect
		}
		if s.Replicas > 0 {
			config.Lease, config.Pod = konglet.Key{Namespace: "default", Name: "leader"}, konglet.Key{Namespace: "default", Name: fmt.Sprint("pod-", i)}
		}
		controller, err := konglet.New(config)
		w.must(err)
		w.proxies, w.controllers = append(w.proxies, proxy), append(w.controllers, controller)
	}
	w.controller = w.controllers[0]
	return w
}

// A faultyTransport answers reads as the steps have said.
type faultyTransport struct {
	*world
	server http.RoundTripper
}

func (f faultyTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	name, _ := strings.CutPrefix(r.URL.Query().Get("fieldSelector"), "metadata.name=")
	if fault, ok := f.reads.Load(cmp.Or(name, path.Base(r.URL.Path))); ok && r.Method == http.MethodGet {
		if fault == "500" {
			reply := httptest.NewRecorder()
			reply.WriteHeader(http.StatusInternalServerError)
			return reply.Result(), nil
		}
		delay, _ := time.ParseDuration(fault.(string))
		select {
		case <-time.After(delay):
		case <-r.Context().Done():
			return nil, r.Context().Err()
		}
	}
	return f.server.RoundTrip(r)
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

// start runs the Controllers until the test ends. synctest then fails the test if any
// goroutine is left.
func (w *world) start() {
	for i, controller := range w.controllers {
		if i > 0 {
			time.Sleep(time.Second)
		}
		done := make(chan error)
		go func() { done <- controller.Run(w.t.Context()) }()
		w.t.Cleanup(func() { w.must(<-done) })
	}
}

func (w *world) handovers() (count int) {
	for _, obj := range w.server.List("Lease") {
		count += int(ptr.Deref(convert[coordinationv1.Lease](w, obj).Spec.LeaseTransitions, 0))
	}
	return count
}

func (w *world) change(s step) {
	for name, fault := range s.Reads {
		w.reads.Store(name, fault)
	}
	for i, mood := range s.Proxies {
		w.proxies[i].setMood(mood)
	}
	for i := range s.Hanging {
		name := fmt.Sprint("hanging-", i)
		w.reads.Store(name, "1h")
		w.must(w.server.Apply(fmt.Sprintf(`
{apiVersion: v1, kind: Secret, metadata: {namespace: noisy, name: %[1]s, labels: {konghq.com/credential: key-auth}}}
---
apiVersion: configuration.konghq.com/v1
kind: KongConsumer
metadata: {namespace: noisy, name: %[1]s, annotations: {kubernetes.io/ingress.class: kong}}
username: %[1]s
credentials: [%[1]s]`, name)))
	}
	if s.Patched > 0 {
		w.addPatchedPlugin(s.Patched)
	}
	for _, name := range s.Delete {
		w.must(w.server.Delete(parseRef(name)))
	}
	for _, object := range s.Apply {
		w.must(w.server.Apply(konglet.ExpandPEM(w.t, string(object))))
		if s.InTurn {
			time.Sleep(time.Millisecond)
		}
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

func (w *world) addPatchedPlugin(secrets int) {
	plugin := "apiVersion: configuration.konghq.com/v1\nkind: KongPlugin\nmetadata: {name: patched}\nplugin: acl\nconfigPatches:\n"
	for i := range secrets {
		name := fmt.Sprint("patch-", i)
		w.reads.Store(name, "500ms")
		w.must(w.server.Apply(fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {name: %s}, data: {value: MQ==}}", name)))
		plugin += fmt.Sprintf("- {path: /p, valueFrom: {secretKeyRef: {name: %s, key: value}}}\n", name)
	}
	w.must(w.server.Apply(plugin))
	time.Sleep(time.Millisecond) // A route that overtook these would rightly answer 500.
}

func (w *world) observe(s step) outcome {
	ready, detail := w.controller.Ready()
	got := outcome{
		Ready: &ready, Held: new(w.held.Load()), Detail: detail, Kinds: map[string]konglet.Phase{},
		Status: map[string]string{}, Says: map[string]string{}, Events: &[]string{},
	}
	for _, kind := range w.controller.Kinds() {
		got.Kinds[kind.Name] = kind.Phase
	}
	if applied := w.proxies[0].record().accepted; len(applied) > 0 {
		got.Routes, got.GlobalPlugins, got.ServerNames, got.Served = &[]string{}, &[]string{}, &[]string{}, new(describe(applied[len(applied)-1]))
		for _, name := range applied[len(applied)-1].ServerNames {
			*got.ServerNames = append(*got.ServerNames, name.Name+" "+name.Certificate.Source.Name)
		}
		for _, route := range applied[len(applied)-1].Routes {
			*got.Routes = append(*got.Routes, route.Source.Name)
		}
		for _, plugin := range applied[len(applied)-1].Plugins {
			*got.GlobalPlugins = append(*got.GlobalPlugins, plugin.Source.Name)
		}
	}
	for name := range s.Want.Status {
		got.Status[name], _ = w.conditions(parseRef(name))
	}
	for name := range s.Want.Says {
		_, got.Says[name] = w.conditions(parseRef(name))
	}
	for _, obj := range w.server.List("Event") {
		event := convert[corev1.Event](w, obj)
		*got.Events = append(*got.Events, event.InvolvedObject.Kind+" "+event.InvolvedObject.Name+" "+event.Reason)
	}
	slices.Sort(*got.Events)
	if s.Admit != nil {
		got.Denied = w.admit(s.Admit)
	}
	return got
}

func (w *world) conditions(ref konglet.ObjectRef) (statuses, messages string) {
	objects := w.server.List(ref.Kind)
	i := slices.IndexFunc(objects, func(obj *unstructured.Unstructured) bool {
		return obj.GetNamespace() == ref.Namespace && obj.GetName() == ref.Name
	})
	if i < 0 {
		return "there is no such object", ""
	}
	type conditioned struct{ Conditions []metav1.Condition }
	status := convert[struct {
		Status struct {
			conditioned
			Parents, Ancestors []conditioned
		}
	}](w, objects[i]).Status
	if entries := slices.Concat(status.Parents, status.Ancestors); len(entries) > 0 {
		status.conditioned = entries[0]
	}
	var words []string
	for _, c := range status.Conditions {
		words = append(words, c.Type+"="+string(c.Status))
		messages += c.Message + "\n"
	}
	return strings.Join(words, " "), messages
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

// A recordingProxy is a data plane that accepts every Snapshot, unless its mood is one of these:
//
//	away          it cannot be reached
//	takes 10s     each Apply takes that long
//	refuses NAME  it fails for good if a route, consumer or global plugin has that name, and sets
//	              aside any other plugin of that name. Of plugins it minds only those with some config.
//	warns NAME    it has a warning for the route of that name
type recordingProxy struct {
	mu      sync.Mutex
	mood    string
	changed func(konglet.ProxyState)
	can     konglet.Capabilities
	proxyRecord
}

type proxyRecord struct {
	accepted []*konglet.Snapshot
	refusals int
}

var errAway = errors.New("it is away")

func (p *recordingProxy) Watch(_ context.Context, changed func(konglet.ProxyState)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.changed = changed
	p.announce()
}

func (p *recordingProxy) announce() {
	if p.mood == "away" {
		p.changed(konglet.ProxyState{Capabilities: &p.can, Err: errAway})
	} else {
		p.changed(konglet.ProxyState{Capabilities: &p.can})
	}
}

func (p *recordingProxy) setMood(mood string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	moved := (mood == "away") != (p.mood == "away")
	p.mood = mood
	if moved && p.changed != nil {
		p.announce()
	}
}

func (p *recordingProxy) Apply(ctx context.Context, snapshot *konglet.Snapshot) (konglet.Report, error) {
	p.mu.Lock()
	verb, name, _ := strings.Cut(p.mood, " ")
	p.mu.Unlock()
	if delay, err := time.ParseDuration(name); err == nil {
		select {
		case <-time.After(delay):
		case <-ctx.Done():
			return konglet.Report{}, ctx.Err()
		}
	}
	if verb == "away" {
		return konglet.Report{}, errAway
	}
	report, err := judge(snapshot, verb, name)
	p.mu.Lock()
	defer p.mu.Unlock()
	if err != nil {
		p.refusals++
	} else {
		p.accepted = append(p.accepted, snapshot)
	}
	return report, err
}

func judge(snapshot *konglet.Snapshot, verb, name string) (report konglet.Report, err error) {
	report = konglet.Report{Refused: map[konglet.ObjectRef]string{}, Warnings: map[konglet.ObjectRef]string{}}
	refuses := func(plugins []*konglet.Plugin) (found bool) {
		for _, plugin := range plugins {
			if verb == "refuses" && plugin.Source.Name == name && len(plugin.Config) > 0 {
				report.Refused[plugin.Source.ObjectRef], found = "the proxy dislikes its config", true
			}
		}
		return found
	}
	if refuses(snapshot.Plugins) {
		return report, konglet.Permanent(errors.New("a global plugin is refused"))
	}
	tooLarge := konglet.Permanent(errors.New("413 Request Entity Too Large"))
	if verb == "refuses" && slices.ContainsFunc(snapshot.Consumers, func(c *konglet.Consumer) bool { return c.Source.Name == name }) {
		return konglet.Report{}, tooLarge
	}
	for _, route := range snapshot.Routes {
		refuses(route.Rules[0].Plugins)
		if route.Source.Name == name && verb == "refuses" {
			return konglet.Report{}, tooLarge
		}
		if route.Source.Name == name && verb == "warns" {
			report.Warnings[route.Source.ObjectRef] = "mind this"
		}
	}
	return report, nil
}

func (p *recordingProxy) record() proxyRecord {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.proxyRecord
}

// describe has a line for each match, each listener with a hostname, and each consumer's
// credential. That of a match has the route's name, its hosts and path, and then "500", or
// its guards and the addresses that it leads to.
func describe(s *konglet.Snapshot) []string {
	lines := []string{}
	for _, l := range s.Listeners {
		if l.Hostname != "" {
			lines = append(lines, "listener "+l.Hostname)
		}
	}
	for _, route := range s.Routes {
		var hosts []string
		for _, binding := range route.Bindings {
			hosts = append(hosts, binding.Hostnames...)
		}
		for _, rule := range route.Rules {
			for _, match := range rule.Matches {
				lines = append(lines, strings.Join(append([]string{route.Source.Name, strings.Join(hosts, ",") + match.Path}, describeAction(s, rule)...), " "))
			}
		}
	}
	for _, consumer := range s.Consumers {
		for _, credential := range consumer.Credentials {
			lines = append(lines, consumer.Username+" "+string(credential.Config))
		}
	}
	return lines
}

func describeAction(s *konglet.Snapshot, rule konglet.Rule) (words []string) {
	if rule.Fault != "" || !slices.ContainsFunc(rule.Backends, func(b konglet.Backend) bool { return b.Service.Name != "" }) {
		return []string{"500"}
	}
	for _, backend := range rule.Backends {
		options := cmp.Or(backend.Options, &konglet.BackendOptions{})
		for _, plugin := range slices.Concat(s.Plugins, rule.Plugins, options.Plugins) {
			words = append(words, plugin.Source.Name+string(plugin.Config))
		}
		if options.TLS != nil {
			words = append(words, "tls")
		}
		i := slices.IndexFunc(s.Endpoints, func(e *konglet.Endpoints) bool { return e.Service == backend.Service })
		if i < 0 {
			return []string{"lacks its Endpoints"}
		}
		for _, target := range s.Endpoints[i].Targets {
			words = append(words, target.Host)
		}
	}
	return words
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
		text, err = yaml.YAMLToJSON(text) // Strict reading takes a key that overrides a merged one for a duplicate.
	}
	if err == nil {
		err = yaml.UnmarshalStrict(text, &value)
	}
	if err != nil {
		t.Fatal(err)
	}
	return value
}
