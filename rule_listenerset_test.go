package konglet

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// TestListenerSetsSettleAsIfTakenInOrderOfAge changes a Gateway and its ListenerSets at random.
// Their listeners have few ports and hostnames to choose from, so most of them conflict.
func TestListenerSetsSettleAsIfTakenInOrderOfAge(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	c := cluster{loadScenario(t, "testdata/resolve/base.yaml"), t}
	c.Features = []gatewayv1.FeatureName{"HTTPRoute"} // The output then shows the Gateways.
	r, present := c.resolve(t, c.objects), map[ObjectRef]*manifest{}
	for _, m := range c.objects {
		present[m.ref] = m
	}
	for step := range 400 {
		var listeners []string
		for i := range random.IntN(4) {
			listeners = append(listeners, fmt.Sprintf(`{"name": "l%d", "port": %s, "hostname": %q, "protocol": %q}`,
				i, pick("80", "81"), pick("a.test", "b.test"), pick("HTTP", "HTTP", "HTTP", "HTTPS", "UDP", "odd")))
		}
		kind, name, spec := kindListenerSet, pick("a", "b", "c", "d", "e"), fmt.Sprintf(`"parentRef": {"name": %q}`, pick("edge", "edge", "edge", "other"))
		if random.IntN(5) == 0 {
			kind, name = kindGateway, pick("edge", "other")
			spec = fmt.Sprintf(`"gatewayClassName": "kong", "allowedListeners": {"namespaces": {"from": %q}}`, pick("All", "All", "All", "None"))
		}
		c.put(kind, name, "", `"spec": {%s, "listeners": [%s]}`, spec, strings.Join(listeners, ","))
		m := c.objects[len(c.objects)-1]
		m.object.SetResourceVersion("")
		m.object.SetCreationTimestamp(metav1.Unix(random.Int64N(4), 0))
		if random.IntN(8) == 0 {
			delete(present, m.ref)
			r.set(m.ref, nil)
		} else {
			present[m.ref] = m
			r.set(m.ref, m.object)
		}
		r.recompute()

		objects := slices.Collect(maps.Values(present))
		if got, want := c.render(t, r, objects), c.render(t, c.resolve(t, objects), objects); got != want {
			t.Fatalf("step %d differs from a fresh resolve at %s", step, firstDifference(got, want))
		}
		for _, gateway := range []string{"edge", "other"} {
			checkInOrderOfAge(t, r, ObjectRef{kindGateway, "default", gateway})
		}
	}
}

// checkInOrderOfAge goes through the owners one by one, as Gateway API describes it.
func checkInOrderOfAge(t *testing.T, r *resolver, gateway ObjectRef) {
	v, owners := r.newView(), []ObjectRef{gateway}
	for _, set := range indexed[Object](v, ObjectRef{groupListenerSets, gateway.Namespace, gateway.Name}) {
		owners = append(owners, refOf(kindListenerSet, set))
	}
	var accepted []*listener
	var kept []Listener
	rivalIn := func(l *listener, others []*listener) bool {
		return slices.ContainsFunc(others, func(other *listener) bool { return other != l && conflictBetween(l.Listener, other.Listener) != "" })
	}
	for _, owner := range owners {
		_, listeners := listenersOf(v, owner)
		rest := slices.DeleteFunc(slices.Clone(listeners), func(l *listener) bool { return rivalIn(l, accepted) })
		for _, l := range listeners {
			displaced := !slices.Contains(rest, l)
			conflicted := displaced || rivalIn(l, rest)
			if l.displaced != displaced || isTrue(l.conflicted) != conflicted {
				t.Fatalf("listener %s of %s is displaced: %t and conflicted: %s; want %t and %t", l.Name, owner, l.displaced, l.conflicted.Status, displaced, conflicted)
			}
			if !conflicted && isKnownProtocol(l.Protocol) {
				accepted, kept = append(accepted, l), append(kept, l.Listener)
			} else if !displaced && l.place != nil {
				kept = append(kept, *l.place)
			}
		}
	}
	var got []Listener
	for _, item := range r.snapshot().Gateways {
		for _, l := range item.Listeners {
			if item.Source.ObjectRef == gateway {
				got = append(got, l.Listener)
			}
		}
	}
	if !slices.Equal(got, kept) {
		t.Fatalf("%s has the listeners %v, want %v", gateway, got, kept)
	}
}

func TestListenerSetWhoseNewSecretCannotBeRead(t *testing.T) {
	tests := []struct {
		name, hostname string
		// inFlightGuards says that new routes wait for the fetch. places and names are the
		// hostnames that have a listener, and a certificate, once it has failed.
		inFlightGuards bool
		places, names  string
	}{
		{"it keeps its certificate", "old.test", false, "old.test young.test", "old.test young.test"},
		{"it holds a place that it takes from a younger one", "young.test", true, "young.test", ""},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			c := cluster{loadScenario(t, "testdata/resolve/base.yaml"), t}
			putSet := func(name, hostname, secret string) *manifest {
				c.put(kindListenerSet, name, "", `"spec": {"parentRef": {"name": "edge"}, "listeners": [
					{"name": "a", "protocol": "HTTPS", "port": 443, "hostname": %q, "tls": {"certificateRefs": [{"name": %q}]}}]}`, hostname, secret)
				return c.objects[len(c.objects)-1]
			}
			c.put(kindGateway, "edge", `"edited": "yes",`, `"spec": {"gatewayClassName": "kong", "allowedListeners": {"namespaces": {"from": "All"}}}`)
			c.keyPair("readable", "")
			c.keyPair("unreadable", "")
			secret, old := c.objects[len(c.objects)-1], putSet("old", "old.test", "readable")
			putSet("young", "young.test", "readable")
			secret.object.SetResourceVersion("1")
			r := c.resolve(t, c.objects)

			edited := putSet("old", test.hostname, "unreadable")
			edited.object.SetGeneration(2)
			edited.object.SetCreationTimestamp(old.object.GetCreationTimestamp())
			r.set(edited.ref, edited.object)
			r.recompute()
			_, guards := r.fetching()
			r.deliver(fetched{ref: secret.ref, err: errors.New("forbidden")})
			r.recompute()

			var places, names []string
			for _, l := range r.snapshot().Listeners {
				places = append(places, l.Hostname)
			}
			for _, name := range r.snapshot().ServerNames {
				names = append(names, name.Name)
			}
			if guards != test.inFlightGuards || strings.Join(places, " ") != test.places || strings.Join(names, " ") != test.names {
				t.Errorf("new routes waited: %t; %q have listeners, and %q certificates", guards, places, names)
			}
		})
	}
}
