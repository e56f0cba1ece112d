package konglet

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// TestIncrementalResultEqualsResolveFromScratch adds and removes a scenario's
// objects at random. Half the time it takes their namesakes from other
// scenarios, so objects also change in place.
func TestIncrementalResultEqualsResolveFromScratch(t *testing.T) {
	var scenarios []*scenario
	namesakes := map[ObjectRef][]scenarioObject{}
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
			cluster := map[ObjectRef]scenarioObject{}
			set := func(ref ObjectRef, obj Object) {
				if _, enabled := r.kinds[ref.Kind]; enabled {
					r.set(ref, obj)
				}
			}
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
				settleWith(t, r, objects)
				if got, want := s.render(t, r, objects), s.render(t, s.resolve(t, objects), objects); got != want {
					t.Fatalf("step %d differs from a fresh resolve at %s", step, firstDifference(got, want))
				}
			}
			for ref := range cluster {
				set(ref, nil)
			}
			r.set(ObjectRef{Kind: factCapabilities}, nil)
			r.settle()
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
		{"a route wakes its Service and its Gateway's status", kindHTTPRoute, edited, 3, 1},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			r := loadedResolver(t, 100)
			before, runs := r.snapshot(), r.runs
			r.set(refOf(test.kind, test.object), test.object)
			r.settle()
			after := r.snapshot()
			changed := len(slices.DeleteFunc(after.Routes, func(p *Route) bool { return slices.Contains(before.Routes, p) })) +
				len(slices.DeleteFunc(after.Endpoints, func(p *Endpoints) bool { return slices.Contains(before.Endpoints, p) }))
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
		r.settle()
	}
	if got := r.snapshot().Routes[0].Rules[0].Backends[0].Service; got.Port != 80 {
		t.Errorf("the route leads to %+v", got)
	}
}

func TestSecretContentsAreHeldOnlyWhileReferredTo(t *testing.T) {
	s := loadScenario(t, "testdata/resolve/listener-certificates.in.yaml")
	r := s.resolve(t, s.objects)
	held := func(name string) bool {
		return r.cells[cellID{objects, contentsRef(ObjectRef{kindSecret, "default", name})}] != nil
	}
	if !held("a") || held("unused") {
		t.Fatalf("holds the used Secret: %t, the unused one: %t", held("a"), held("unused"))
	}
	r.set(ObjectRef{Kind: kindGatewayClass, Name: "kong"}, nil)
	r.settle()
	if held("a") {
		t.Error("a Secret's contents outlive the last reference to it")
	}
}

func TestForbiddenSecretCostsNoOther(t *testing.T) {
	s := loadScenario(t, "testdata/late-secrets.yaml")
	r := s.newResolver()
	for _, o := range s.objects {
		r.set(o.ref, o.object)
	}
	synctest.Test(t, func(t *testing.T) {
		err := r.fetchContents(t.Context(), func(ctx context.Context, ref ObjectRef) (*contents, error) {
			if ref.Name == "settings" {
				return nil, apierrors.NewForbidden(schema.GroupResource{}, ref.Name, nil)
			}
			if !sleep(ctx, time.Second) {
				return nil, ctx.Err()
			}
			return s.objects[slices.IndexFunc(s.objects, func(o scenarioObject) bool { return o.ref == ref })].contents, nil
		})
		if names := r.snapshot().ServerNames; !apierrors.IsForbidden(err) || len(names) != 1 || len(r.unfetched) != 1 {
			t.Errorf("got %v, %d certificates, and %v left to fetch", err, len(names), r.unfetched)
		}
	})
}

func TestPanicInARuleCostsOnlyItsObject(t *testing.T) {
	r := loadedResolver(t, 2)
	r.config.Logger = silentLogger()
	setFact(r, factCapabilities, &Capabilities{CheckMatch: func(_ *Route, m *Match) error {
		if m.Path == "/0" {
			panic("a bug")
		}
		return nil
	}})
	r.settle()
	routes, v := r.snapshot().Routes, r.verdictOn(ObjectRef{kindHTTPRoute, "default", "r0"}, outcome{})
	if len(routes) != 1 || routes[0].Source.Name != "r1" || !slices.Equal(v.faults, []string{faultPanic}) {
		t.Errorf("got %d routes and the faults %q", len(routes), v.faults)
	}
}

// BenchmarkOneChange shows that the work for a change does not grow with the cluster.
func BenchmarkOneChange(b *testing.B) {
	for _, routes := range []int{500, 5000, 50000} {
		r := loadedResolver(b, routes)
		b.Run(fmt.Sprintf("route/%d", routes), func(b *testing.B) {
			for i := 0; b.Loop(); i++ {
				route := loadRoute(i%100, "/"+strconv.Itoa(i))
				route.ResourceVersion = ""
				r.set(refOf(kindHTTPRoute, route), route)
				r.settle()
			}
		})
		b.Run(fmt.Sprintf("endpoint/%d", routes), func(b *testing.B) {
			for i := 0; b.Loop(); i++ {
				slice := loadSlice(i%100, "10.1.0."+strconv.Itoa(i%251))
				r.set(refOf(kindEndpointSlice, slice), slice)
				r.settle()
			}
		})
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
	r.settle()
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
