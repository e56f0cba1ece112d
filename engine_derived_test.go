package konglet

import (
	"fmt"
	"slices"
	"testing"
)

func TestRoutesShareWhatIsDerivedUntilItChanges(t *testing.T) {
	c := cluster{loadScenario(t, "testdata/resolve/base.yaml"), t}
	c.keyPair("cert", "")
	c.put(kindService, "web", `"konghq.com/client-cert": "cert",`, `"spec": {"ports": [{"port": 80}]}`)
	c.plugin(`"configFrom": `+fromSecret, `{"a": 0}`)
	secret := c.objects[len(c.objects)-1]
	c.route("second", namesPlugin)
	r := c.resolve(t, c.objects)
	for i := range 3 {
		want := fmt.Sprintf(`{"a":%d}`, i)
		secret.object = secret.store.decode(fmt.Appendf(nil, `{"metadata": {"namespace": "default", "name": "s", "resourceVersion": "v%d"}}`, i), "v1")
		secret.contents = &contents{data: map[string][]byte{"a": []byte(want)}}
		r.set(secret.ref, secret.object)
		fetchFromScenario(t, r, c.objects)
		routes := r.snapshot().Routes
		first, second := routes[0].Rules[0], routes[1].Rules[0]
		if first.Plugins[0] != second.Plugins[0] || first.Backends[0].Options.TLS != second.Backends[0].Options.TLS {
			t.Errorf("step %d: each route has a copy of its own", i)
		}
		if got := string(second.Plugins[0].Config); got != want {
			t.Errorf("step %d: got %s", i, got)
		}
	}

	for _, m := range slices.DeleteFunc(slices.Clone(c.objects), func(m *manifest) bool { return m.ref.Kind != kindHTTPRoute }) {
		r.set(m.ref, nil)
	}
	r.recompute()
	for ref, first := range r.cells {
		for c := first; c != nil; c = c.sibling {
			if _, held := c.object.(*contents); held || (c.table == tableDerived && !c.isProjection()) {
				t.Errorf("%s outlives its last reader", ref)
			}
		}
	}
}

func TestRuleIsRunOnceForAllTheSecretsThatItWaitsFor(t *testing.T) {
	c := cluster{newScenario(), t}
	c.put(kindIngress, "a", "", `"spec": {"tls": [%s]}`, list(10, `{"secretName": "s#", "hosts": ["h#.test"]}`))
	for i := range 10 {
		c.keyPair(fmt.Sprint("s", i), "")
	}
	r := c.newResolver()
	for _, m := range c.objects {
		r.set(m.ref, m.object)
	}
	r.recompute()
	runs := r.runs
	for i, m := range c.objects[1:] {
		if r.runs != runs {
			t.Fatalf("a rule ran after %d of the Secrets", i)
		}
		r.deliver(fetched{ref: m.ref, version: m.object.GetResourceVersion(), contents: m.contents})
		r.recompute()
	}
	if got := len(r.snapshot().ServerNames); got != 10 {
		t.Errorf("got %d server names", got)
	}
}

func TestPanicInAProjectionCostsOnlyItsReaders(t *testing.T) {
	input, subject := ObjectRef{Kind: "a fact"}, ObjectRef{Kind: kindKongPlugin, Name: "p"}
	row := rowNamed(t, kindKongPlugin)
	row.rules = rules{stageDrafts: {resolve: func(v *view, _ ObjectRef) *result {
		return &result{details: project(v, input, func(v *view) int { return 6 / factOf[int](v, input) })}
	}}}
	r := newResolver(&settings{}, &kindSet{enabled: []*kindRow{row}}, silentLogger())
	r.set(subject, &kongPlugin{})
	for _, step := range []struct{ divisor, want, faulty, runs int }{{4, 1, 0, 1}, {5, 1, 0, 1}, {0, 0, 1, 2}, {2, 3, 0, 3}} {
		setFact(r, input, step.divisor)
		r.recompute()
		if got := detailsOf[int](r.resultsOf(subject)[0]); got != step.want || len(r.faulty) != step.faulty || r.runs != step.runs {
			t.Errorf("dividing by %d gives %d, with %d faults, after %d runs", step.divisor, got, len(r.faulty), r.runs)
		}
	}
}
