package konglet

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// TestIncrementalResultEqualsResolveFromScratch adds and removes a scenario's
// objects at random. Half the time it takes their namesakes from other
// scenarios, so objects also change in place.
func TestIncrementalResultEqualsResolveFromScratch(t *testing.T) {
	var scenarios []*scenario
	namesakes := map[ObjectRef][]*manifest{}
	paths := scenarioFiles(t)
	for _, path := range paths {
		s := loadScenario(t, path)
		scenarios = append(scenarios, s)
		for _, o := range s.objects {
			// Versions of one name must differ as they would in a cluster.
			o.object.SetGeneration(int64(len(namesakes[o.ref]) + 1))
			o.object.SetResourceVersion(strconv.Itoa(len(namesakes[o.ref]) + 1))
			namesakes[o.ref] = append(namesakes[o.ref], o)
		}
	}
	for i, s := range scenarios {
		t.Run(filepath.Base(paths[i]), func(t *testing.T) {
			random := rand.New(rand.NewPCG(1, uint64(i)))
			r := s.newResolver()
			cluster := map[ObjectRef]*manifest{}
			set := func(ref ObjectRef, obj Object) { setObject(r, ref, obj) }
			for step := range 30 {
				for range 1 + random.IntN(len(s.objects)) {
					o := s.objects[random.IntN(len(s.objects))]
					switch dice := random.IntN(8); {
					case dice == 0:
						delete(cluster, o.ref)
						set(o.ref, nil)
						continue
					case dice < 4:
						o = namesakes[o.ref][random.IntN(len(namesakes[o.ref]))]
					}
					cluster[o.ref] = o
					set(o.ref, o.object)
				}
				objects := slices.Collect(maps.Values(cluster))
				fetchFromScenario(t, r, objects)
				if got, want := s.render(t, r, objects), s.render(t, s.resolve(t, objects), objects); got != want {
					t.Fatalf("step %d differs from a fresh resolve at %s", step, firstDifference(got, want))
				}
			}
			for ref := range cluster {
				set(ref, nil)
			}
			r.set(ObjectRef{Kind: factCapabilities}, nil)
			r.set(ObjectRef{Kind: factInput, Name: "Service (input)"}, nil)
			r.recompute()
			if !r.snapshot().isEmpty() || len(r.cells)+len(r.holds)+len(r.faulty) > 0 {
				t.Errorf("an empty cluster leaves %v", slices.Collect(maps.Keys(r.cells)))
			}
		})
	}
}

func TestChangeRunsOnlyTheRulesThatItTouches(t *testing.T) {
	unrelated := metav1.ObjectMeta{Namespace: "default", Name: "unrelated", ResourceVersion: "9"}
	withStatus := loadRoute(7, "/7")
	withStatus.ResourceVersion, withStatus.Status.Parents = "9", []gatewayv1.RouteParentStatus{{}}
	foreignSlice := loadSlice(7, "10.9.9.9")
	foreignSlice.Name, foreignSlice.Labels = "unrelated", map[string]string{discoveryv1.LabelServiceName: "unrelated"}
	edited := loadRoute(7, "/edited")
	edited.Generation++
	tests := []struct {
		name, kind        string
		object            Object
		runs, newPointers int
	}{
		{"an unrelated Secret", kindSecret, &metav1.PartialObjectMetadata{ObjectMeta: unrelated}, 0, 0},
		{"an unrelated Service", kindService, &corev1.Service{ObjectMeta: unrelated}, 0, 0},
		{"an unrelated EndpointSlice", kindEndpointSlice, foreignSlice, 0, 0},
		{"a route's status", kindHTTPRoute, withStatus, 0, 0},
		{"endpoints wake their Service and no route", kindEndpointSlice, loadSlice(7, "10.9.9.9"), 1, 1},
		{"a route wakes its Gateway's status", kindHTTPRoute, edited, 2, 1},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			r := loadedResolver(t, 100)
			before, runs := r.snapshot(), r.runs
			r.set(refOf(test.kind, test.object), test.object)
			r.recompute()
			after := r.snapshot()
			changed := len(without(after.Routes, before.Routes)) + len(without(after.Endpoints, before.Endpoints))
			if r.runs-runs != test.runs || changed != test.newPointers {
				t.Errorf("ran %d rules and changed %d items, want %d and %d", r.runs-runs, changed, test.runs, test.newPointers)
			}
		})
	}
}

// The server keeps the generation that a Service or Secret is created with, and
// never raises it.
func TestChangeIsSeenInAKindThatDoesNotCountGenerations(t *testing.T) {
	r := loadedResolver(t, 1)
	for _, port := range []int32{81, 80} {
		service := &corev1.Service{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "s0", Generation: 1, ResourceVersion: fmt.Sprint(port)}}
		service.Spec.Ports = []corev1.ServicePort{{Port: port}}
		r.set(refOf(kindService, service), service)
		r.recompute()
	}
	if got := r.snapshot().Routes[0].Rules[0].Backends[0].Service; got.Port != 80 {
		t.Errorf("the route leads to %+v", got)
	}
}

func TestPanicInARuleCostsOnlyItsObject(t *testing.T) {
	r := loadedResolver(t, 2)
	r.log = silentLogger()
	r.setCapabilities(&Capabilities{CheckMatch: func(_ *Route, m *Match) error {
		if m.Path == "/0" {
			panic("a bug")
		}
		return nil
	}})
	r.recompute()
	routes, v := r.snapshot().Routes, r.verdictOn(ObjectRef{kindHTTPRoute, "default", "r0"}, outcome{})
	if len(routes) != 1 || routes[0].Source.Name != "r1" || !slices.Equal(v.faults, []string{faultPanic}) {
		t.Errorf("got %d routes and the faults %q", len(routes), v.faults)
	}
}

func TestPanicHoldsTheConfigOnlyIfTheKindMayBeGlobal(t *testing.T) {
	for kind, holds := range map[string]bool{kindKongClusterPlugin: true, kindKongPlugin: false} {
		row := rowNamed(t, kind)
		row.rules = rules{stageDrafts: {resolve: func(*view, ObjectRef) *result { panic("a bug") }}}
		r := newResolver(&settings{}, &kindSet{enabled: []*kindRow{row}}, silentLogger())
		r.set(ObjectRef{Kind: kind, Name: "p"}, &kongPlugin{})
		r.recompute()
		if err := errBroken(r.brokenGlobals()); (err != nil) != holds || len(r.faulty) != 1 {
			t.Errorf("%s: held for %v, with faults in %v", kind, err, r.faulty)
		}
	}
}

// loadedResolver has one Gateway, and a Service for every five routes.
func loadedResolver(t testing.TB, routes int) *resolver {
	s := loadScenario(t, "testdata/resolve/base.yaml")
	r := s.resolve(t, s.objects)
	for i := range routes {
		route, slice := loadRoute(i, "/"+strconv.Itoa(i)), loadSlice(i/5, "10.0.0.1")
		service := &corev1.Service{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: slice.Name}}
		service.Spec.Ports = []corev1.ServicePort{{Port: 80}}
		r.set(refOf(kindHTTPRoute, route), route)
		r.set(refOf(kindService, service), service)
		r.set(refOf(kindEndpointSlice, slice), slice)
	}
	r.recompute()
	if got := len(r.snapshot().Routes); got != routes {
		t.Fatalf("resolved %d of %d routes", got, routes)
	}
	return r
}

func loadRoute(i int, path string) *gatewayv1.HTTPRoute {
	route := &gatewayv1.HTTPRoute{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "r" + strconv.Itoa(i), Generation: 1, ResourceVersion: "1"}}
	route.Spec.ParentRefs = []gatewayv1.ParentReference{{Name: "edge"}}
	var backend gatewayv1.HTTPBackendRef
	backend.Name, backend.Port = gatewayv1.ObjectName("s"+strconv.Itoa(i/5)), new(int32(80))
	route.Spec.Rules = []gatewayv1.HTTPRouteRule{{
		Matches:     []gatewayv1.HTTPRouteMatch{{Path: &gatewayv1.HTTPPathMatch{Value: &path}}},
		BackendRefs: []gatewayv1.HTTPBackendRef{backend},
	}}
	return route
}

func loadSlice(i int, address string) *discoveryv1.EndpointSlice {
	name := "s" + strconv.Itoa(i)
	return &discoveryv1.EndpointSlice{
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: name, Labels: map[string]string{discoveryv1.LabelServiceName: name}},
		Ports:      []discoveryv1.EndpointPort{{Port: new(int32(8080))}},
		Endpoints:  []discoveryv1.Endpoint{{Addresses: []string{address}}},
	}
}
