package konglet

import (
	"reflect"
	"testing"

	discoveryv1 "k8s.io/api/discovery/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

func TestSharingMemoryChangesNoObject(t *testing.T) {
	var objects []*manifest
	for _, path := range scenarioFiles(t) {
		objects = append(objects, loadScenario(t, path).objects...)
	}
	previous, compared := map[string]Object{}, 0
	for _, m := range objects {
		if _, broken := m.object.(*undecodable); broken {
			continue
		}
		text := toJSON(m.object)
		obj, want := m.store.decode(text, "v1"), m.store.decode(text, "v1")
		if like := previous[m.ref.Kind]; like != nil {
			before := toJSON(like)
			equal := shareEqual(reflect.ValueOf(obj).Elem(), reflect.ValueOf(like).Elem())
			if !reflect.DeepEqual(obj, want) || string(toJSON(like)) != string(before) || equal != reflect.DeepEqual(want, like) {
				t.Errorf("%s has become %s beside %s; equal: %t", text, toJSON(obj), toJSON(like), equal)
			}
			compared++
		}
		previous[m.ref.Kind] = obj
	}
	if compared < 100 {
		t.Errorf("only %d objects were compared", compared)
	}
}

func TestRoutesShareAStatusThatDiffersOnlyInItsTimes(t *testing.T) {
	row := rowNamed(t, kindHTTPRoute)
	from := collection{stores: []*store{row.newStore(row.Kind, nil)}}
	decode := func(name, time string) *gatewayv1.HTTPRoute {
		return from.decodeItem([]byte(`{"metadata": {"name": "` + name + `"},
			"status": {"parents": [{"conditions": [{"type": "Accepted", "lastTransitionTime": "` + time + `"}]}]}}`)).Object.(*gatewayv1.HTTPRoute)
	}
	a, b := decode("a", "2026-01-01T00:00:00Z"), decode("b", "2026-02-02T00:00:00Z")
	if &a.Status.Parents[0] != &b.Status.Parents[0] || a.Name != "a" || b.Name != "b" {
		t.Errorf("got %+v and %+v", a, b)
	}
}

func TestHostsCacheIsNeverTrimmed(t *testing.T) {
	row := rowNamed(t, kindEndpointSlice)
	own, hosts := row.newStore(row.Kind, nil), NewCache[*discoveryv1.EndpointSlice](row.Kind, nil).store
	tests := []struct {
		name    string
		stores  []*store
		trimmed bool
	}{
		{"Konglet's alone", []*store{own}, true},
		{"the host's alone", []*store{hosts}, false},
		{"Konglet's first", []*store{own, hosts}, false},
		{"the host's first", []*store{hosts, own}, false},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			got := collection{stores: test.stores}.decodeItem([]byte(`{"metadata": {"name": "a"}, "endpoints": [{"nodeName": "n"}]}`))
			for _, obj := range got.each {
				if trimmed := obj.(*discoveryv1.EndpointSlice).Endpoints[0].NodeName == nil; trimmed != test.trimmed {
					t.Errorf("trimmed: %t", trimmed)
				}
			}
		})
	}
}
