package konglet

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"testing"
)

func amenderOf(edit func(*Snapshot) error) *amender {
	kinds := &kindSet{}
	kinds.extend([]Extension{Amend(edit)})
	return newAmender(kinds, guardsOn)
}

func TestStandInLeavesOutConsumersThatHaveChanged(t *testing.T) {
	consumer := func(name, customID string) *Consumer {
		return &Consumer{Source: Source{ObjectRef: ObjectRef{Kind: kindKongConsumer, Name: name}}, Username: name, CustomID: customID}
	}
	before := &Snapshot{Consumers: []*Consumer{consumer("same", ""), consumer("edited", ""), consumer("deleted", "")}}
	a := &amender{before: before, after: &Snapshot{Consumers: append(slices.Clone(before.Consumers), consumer("static", ""))}}
	served, waiting := a.standIn(&Snapshot{Consumers: []*Consumer{consumer("same", ""), consumer("edited", "1"), consumer("new", "")}})
	var names []string
	for _, c := range served.Consumers {
		names = append(names, c.Username)
	}
	if got, want := fmt.Sprint(names, waiting), "[same static] [KongConsumer edited KongConsumer new]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAmendedPluginsAreHeldToTheBudgets(t *testing.T) {
	source := Source{ObjectRef: ObjectRef{Kind: "Static", Name: "a"}}
	for want, plugin := range map[string]*Plugin{
		"Static a: the plugin \"acl\": Config: it is not JSON": {Source: source, Name: "acl", Config: []byte("{")},
		"Static a: it gives a plugin with no Name":             {Source: source},
	} {
		a := amenderOf(func(s *Snapshot) error {
			s.Plugins = append(s.Plugins, plugin)
			return nil
		})
		if a.update(loadedResolver(t, 1)); fmt.Sprint(a.err) != want || a.current != nil {
			t.Errorf("got %v, want %s", a.err, want)
		}
	}
}

func TestFunctionCannotChangeTheResolversSnapshot(t *testing.T) {
	r := loadedResolver(t, 2)
	want := string(toJSON(r.snapshot()))
	amenderOf(func(s *Snapshot) error {
		s.Listeners[0].Port, s.Gateways[0].Listeners[0].Name, s.Routes[0].Rules[0].Backends[0].Weight = 1, "spoilt", 7
		slices.Reverse(s.Routes)
		return errors.New("halfway")
	}).update(r)
	if got := string(toJSON(r.snapshot())); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

// BenchmarkAmend is what a function that does nothing adds to the change of a route.
func BenchmarkAmend(b *testing.B) {
	r, a := loadedResolver(b, 5000), amenderOf(func(*Snapshot) error { return nil })
	a.update(r)
	b.Run("route/5000", func(b *testing.B) {
		for i := 0; b.Loop(); i++ {
			route := loadRoute(i%100, "/edited/"+strconv.Itoa(i))
			route.Generation = int64(i + 2)
			r.set(refOf(kindHTTPRoute, route), route)
			r.recompute()
			a.update(r)
		}
	})
}

func TestWorkOfAFailingFunctionIsNotUndone(t *testing.T) {
	cluster := func(hostname string) *Snapshot {
		open := func() []*Plugin { return []*Plugin{{Name: "ip-restriction", Config: json.RawMessage(`"all"`)}} }
		return &Snapshot{
			Plugins:  open(),
			Gateways: []*Gateway{{Listeners: []GatewayListener{{}}}},
			Routes: []*Route{{
				Bindings: []Binding{{Hostnames: []string{"a.test", hostname}}},
				Rules:    []Rule{{Matches: []Match{{Path: "/"}}, Plugins: open(), Backends: []Backend{{Weight: 1}}}},
			}},
		}
	}
	narrow := json.RawMessage(`"office"`)
	for name, test := range map[string]struct {
		amend func(*Snapshot)
		holds func(*Snapshot) bool
	}{
		"a plugin that it replaced": {
			func(s *Snapshot) { s.Routes[0].Rules[0].Plugins[0].Config = narrow },
			func(s *Snapshot) bool { return bytes.Equal(s.Routes[0].Rules[0].Plugins[0].Config, narrow) },
		},
		"a global one": {
			func(s *Snapshot) { s.Plugins[0].Config = narrow },
			func(s *Snapshot) bool { return len(s.Plugins) == 1 && bytes.Equal(s.Plugins[0].Config, narrow) },
		},
		"a plugin that it took off": {
			func(s *Snapshot) { s.Routes[0].Rules[0].Plugins = nil },
			func(s *Snapshot) bool {
				return len(s.Routes[0].Rules[0].Plugins) == 0 && s.Routes[0].Rules[0].Fault == ""
			},
		},
		"any other change to a route closes it": {
			func(s *Snapshot) { s.Routes[0].Rules[0].Backends[0].Options = &BackendOptions{TLS: &BackendTLS{}} },
			func(s *Snapshot) bool { return s.Routes[0].Rules[0].Fault != "" },
		},
		"a Gateway's check of clients": {
			func(s *Snapshot) { s.Gateways[0].Listeners[0].ClientValidation = &ClientValidation{} },
			func(s *Snapshot) bool { return s.Gateways[0].Listeners[0].ClientValidation != nil },
		},
	} {
		a := &amender{guards: guardsOn, before: cluster("b.test"), after: cluster("b.test")}
		test.amend(a.after)
		a.after.adopt(a.before)
		if standIn, _ := a.standIn(cluster("edited.test")); !test.holds(standIn) {
			t.Errorf("%s: the stand-in has lost it", name)
		}
	}
}
