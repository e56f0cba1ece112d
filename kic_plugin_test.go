package konglet

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestPluginConfigIsFilledInFromSecrets(t *testing.T) {
	type configCase struct {
		Name          string
		Plugin        kongPlugin
		Secret        map[string]string
		Config, Error string
	}
	for _, test := range readCases[configCase](t, "testdata/pluginconfigs.yaml") {
		t.Run(test.Name, func(t *testing.T) {
			s := newScenario()
			test.Plugin.Name, test.Plugin.Plugin = "p", "key-auth"
			s.add(t, kindKongPlugin, toJSON(test.Plugin))
			s.add(t, kindSecret, fmt.Appendf(nil, `{"metadata": {"name": "s"}, "stringData": %s}`, toJSON(test.Secret)))
			s.add(t, kindKongConsumer, []byte(`{"username": "a", "metadata": {"name": "a",
				"annotations": {"kubernetes.io/ingress.class": "kong", "konghq.com/plugins": "p"}}}`))
			r := s.resolve(t, s.objects)

			faults := strings.Join(r.verdictOn(s.objects[0].ref, outcome{}).faults, "; ")
			if (faults == "") != (test.Error == "") || !strings.Contains(faults, test.Error) || strings.Contains(faults, "s3cret") {
				t.Fatalf("got the faults %q, want %q", faults, test.Error)
			}
			switch consumers := r.snapshot().Consumers; {
			case test.Error != "" && len(consumers) > 0:
				t.Error("the consumer is served without its plugin")
			case test.Error == "" && string(consumers[0].Plugins[0].Config) != test.Config:
				t.Errorf("got %s, want %s", consumers[0].Plugins[0].Config, test.Config)
			}
		})
	}
}

func TestClusterPluginDoesNotStandInWhileKongPluginsAreUnlisted(t *testing.T) {
	s := loadScenario(t, "testdata/resolve/plugin-attachment.in.yaml")
	r := s.resolve(t, s.objects)
	for _, state := range []availability{unlisted, notInstalled, listed} {
		r.setAvailability(kindKongPlugin, state)
		r.recompute()
		if fault := r.snapshot().Routes[0].Rules[0].Fault; strings.Contains(fault, "cannot be listed") != (state == unlisted) {
			t.Errorf("in state %d, the fault is %q", state, fault)
		}
	}
}

// FuzzAddAtPointer holds that a patch which succeeds leaves JSON with the value in it.
func FuzzAddAtPointer(f *testing.F) {
	f.Add(`{"a": [1, {"b": null}]}`, "/a/1/b/-/c~1d")
	f.Add(`{"a": "text"}`, "/a/0")
	f.Add(`[]`, "/-1")
	f.Fuzz(func(t *testing.T, document, pointer string) {
		if !json.Valid([]byte(document)) {
			t.Skip()
		}
		tree, err := addAtPointer(decodeTree([]byte(document)), pointer, "added")
		if added := toJSON(tree); err == nil && (!json.Valid(added) || !strings.Contains(string(added), `"added"`)) {
			t.Errorf("got %s", added)
		}
	})
}

func TestOthersObjectsWakeNoRuleOfOurs(t *testing.T) {
	const theirs = `"kubernetes.io/ingress.class": "other"`
	tests := []struct {
		kind, annotations, body string
		// runs are those that it takes to see that the object is not ours.
		runs int
	}{
		{kindIngress, theirs + `, "konghq.com/plugins": "limit"`, `"spec": {"defaultBackend": {}, "tls": [{"secretName": "s", "hosts": ["a"]}]}`, 3},
		{kindTCPIngress, theirs, `"spec": {"tls": [{"secretName": "s", "hosts": ["a"]}]}`, 2},
		{kindKongConsumer, theirs, `"username": "alice", "credentials": ["s"]`, 1},
		{kindKongConsumerGroup, theirs + `, "konghq.com/plugins": "limit"`, `"spec": {}`, 1},
		{kindKongClusterPlugin, theirs, `"plugin": "cors", "configFrom": {"secretKeyRef": {"namespace": "default", "name": "s"}}`, 1},
		{kindKongPlugin, "", `"plugin": "cors", "configFrom": {"secretKeyRef": {"name": "s"}}`, 0},
		{kindService, `"konghq.com/client-cert": "s", "konghq.com/plugins": "limit"`, `"spec": {}`, 0},
		{kindKongIngress, "", `"upstream": {}`, 0},
		{kindSecret, "", `"type": "Opaque"`, 0},
	}
	for _, test := range tests {
		t.Run(test.kind, func(t *testing.T) {
			s := loadScenario(t, "testdata/resolve/plugin-attachment.in.yaml")
			s.add(t, kindSecret, []byte(`{"metadata": {"name": "s", "labels": {"konghq.com/credential": "key-auth"}}}`))
			r := s.resolve(t, s.objects)
			runs := r.runs
			r.onChange = func(ref ObjectRef, _ delta) { t.Errorf("the result for %s changed", ref) }

			s.add(t, test.kind, fmt.Appendf(nil, `{"metadata": {"name": "theirs", "labels": {"global": "true"}, "annotations": {%s}}, %s}`,
				test.annotations, test.body))
			added := s.objects[len(s.objects)-1]
			r.set(added.ref, added.object)
			if r.recompute(); r.runs-runs != test.runs || len(r.unfetched) > 0 {
				t.Errorf("ran %d rules, want %d; asked for the contents of %v", r.runs-runs, test.runs, r.unfetched)
			}
		})
	}
}

func TestNewConsumerWakesOnlyThoseThatItClashesWith(t *testing.T) {
	s := newScenario()
	addConsumer := func(name string, key int) {
		s.add(t, kindSecret, fmt.Appendf(nil, `{"metadata": {"name": %q, "labels": {"konghq.com/credential": "key-auth"}},
			"stringData": {"key": "%d"}}`, name, key))
		s.add(t, kindKongConsumer, fmt.Appendf(nil, `{"username": %[1]q, "credentials": [%[1]q],
			"metadata": {"name": %[1]q, "annotations": {"kubernetes.io/ingress.class": "kong"}}}`, name))
	}
	for i := range 200 {
		addConsumer(fmt.Sprint("c", i), i)
	}
	r := s.resolve(t, s.objects)
	before, runs := r.snapshot().Consumers, r.runs

	addConsumer("late", 7)
	for _, o := range s.objects[len(s.objects)-2:] {
		r.set(o.ref, o.object)
	}
	fetchFromScenario(t, r, s.objects)
	// Its draft, before and after its Secret is fetched, and its own and its rival's second rule.
	after := r.snapshot().Consumers
	if r.runs-runs != 4 || !slices.Equal(after[:200], before) || len(after[200].Credentials) > 0 {
		t.Errorf("ran %d rules, and the last consumer is %s", r.runs-runs, toJSON(after[200]))
	}
}
