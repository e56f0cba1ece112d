package konglet

import (
	"fmt"
	"slices"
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

// Kong refuses a whole config in which two consumers share a name or a key.
func TestConsumerThatWaitsForASecretYieldsWhatAnOlderOneTakes(t *testing.T) {
	type consumer struct {
		Username    string
		Credentials []string
	}
	for _, c := range readCases[struct {
		Name           string
		Older, Younger consumer
		Want           []string
	}](t, "testdata/stalls/consumers.yaml") {
		t.Run(c.Name, func(t *testing.T) {
			s := newScenario()
			for _, name := range []string{"blue", "late"} {
				s.add(t, kindSecret, fmt.Appendf(nil, `{"metadata": {"name": %q, "labels": {%q: "key-auth"}}, "stringData": {"key": %[1]q}}`, name, labelCredential))
			}
			add := func(generation int, older, younger consumer) []*manifest {
				for i, spec := range []consumer{older, younger} {
					s.add(t, kindKongConsumer, fmt.Appendf(nil, `{"metadata": {"name": %q, "creationTimestamp": "202%d-01-01T00:00:00Z",
						"annotations": {"kubernetes.io/ingress.class": "kong"}}, "username": %q, "credentials": %s}`,
						[]string{"older", "younger"}[i], i, spec.Username, toJSON(spec.Credentials)))
					s.objects[len(s.objects)-1].object.SetGeneration(int64(generation))
				}
				return s.objects[len(s.objects)-2:]
			}
			add(1, consumer{Username: "alice"}, consumer{"bob", []string{"blue"}})
			r := s.resolve(t, s.objects)
			for _, m := range add(2, c.Older, c.Younger) {
				r.set(m.ref, m.object)
			}
			r.recompute()

			var got []string
			for _, served := range r.snapshot().Consumers {
				var keys []string
				for _, key := range served.Credentials {
					keys = append(keys, key.Source.Name)
				}
				got = append(got, fmt.Sprint(served.Source.Name, " ", served.Username, " ", keys))
			}
			if !slices.Equal(got, c.Want) || len(r.stalled) == 0 {
				t.Errorf("with %d stalled, got %q, want %q", len(r.stalled), got, c.Want)
			}
		})
	}
}
