package konglet

import (
	"fmt"
	"strings"
	"testing"
)

func TestSecretContentsAreHeldOnlyWhileReferredTo(t *testing.T) {
	s := loadScenario(t, "testdata/resolve/listener-certificates.in.yaml")
	r := s.resolve(t, s.objects)
	held := func(name string) bool {
		return r.lookUp(tableObjects, contentsRef(ObjectRef{kindSecret, "default", name})) != nil
	}
	if !held("a") || held("unused") {
		t.Fatalf("holds the used Secret: %t, the unused one: %t", held("a"), held("unused"))
	}
	r.set(ObjectRef{Kind: kindGatewayClass, Name: "kong"}, nil)
	r.recompute()
	if held("a") {
		t.Error("a Secret's contents outlive the last reference to it")
	}
}

func TestRuleThatNeedsManySecretsIsRunAgainOnlyAfterTheLast(t *testing.T) {
	s := newScenario()
	var entries []string
	for i := range 50 {
		s.add(t, kindSecret, fmt.Appendf(nil, `{"metadata": {"name": "s%d", "resourceVersion": "1"}}`, i))
		entries = append(entries, fmt.Sprintf(`{"secretName": "s%d", "hosts": ["h%[1]d.example.com"]}`, i))
	}
	s.add(t, kindIngress, fmt.Appendf(nil, `{"metadata": {"name": "many"}, "spec": {"ingressClassName": "kong", "tls": [%s]}}`, strings.Join(entries, ",")))
	r := s.newResolver()
	for _, o := range s.objects {
		r.set(o.ref, o.object)
	}
	r.recompute()
	runs, fetches := r.runs, len(r.unfetched)
	for ref := range r.unfetched {
		r.deliver(fetched{ref: ref, version: "1", contents: &contents{}})
		r.recompute()
	}
	if fetches != 50 || r.runs-runs > 2 || len(r.stalled) > 0 {
		t.Errorf("%d fetches ran %d rules, and left %d stalled", fetches, r.runs-runs, len(r.stalled))
	}
}
