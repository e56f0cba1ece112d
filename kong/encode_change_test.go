package kong

import (
	"bytes"
	"fmt"
	"runtime"
	"slices"
	"testing"

	"github.com/konglet/konglet"
)

// busyCrowd adds to a crowd a plugin on each route, and for every five routes a consumer with a
// key and a limit of its own. Every fiftieth route has a certificate, and a plugin that is paired
// with a consumer.
func busyCrowd(routes int) *konglet.Snapshot {
	s := crowd(routes)
	s.Plugins = []*konglet.Plugin{namedPlugin("everywhere", "correlation-id", `{}`)}
	auth := namedPlugin("auth", "key-auth", `{}`)
	for i, r := range s.Routes {
		r.Rules[0].Plugins = []*konglet.Plugin{auth}
		if i%5 == 0 {
			s.Consumers = append(s.Consumers, consumerWithKey(fmt.Sprint("user-", i), namedPlugin(fmt.Sprint("limit-", i), "rate-limiting", `{"minute":60}`)))
		}
		if i%50 == 0 {
			r.Rules[0].Plugins = append(r.Rules[0].Plugins, s.Consumers[len(s.Consumers)-1].Plugins...)
			s.ServerNames = append(s.ServerNames, serverNameOf(r.Bindings[0].Hostnames[0]))
		}
	}
	return s
}

func inStorefront(kind, name string) konglet.Source {
	return konglet.Source{ObjectRef: konglet.ObjectRef{Kind: kind, Namespace: "storefront", Name: name}, Version: "v1"}
}

func namedPlugin(name, plugin, config string) *konglet.Plugin {
	return &konglet.Plugin{Source: inStorefront("KongPlugin", name), Name: plugin, Config: []byte(config)}
}

func consumerWithKey(name string, plugins ...*konglet.Plugin) *konglet.Consumer {
	return &konglet.Consumer{
		Source: inStorefront("KongConsumer", name), Username: name, Plugins: plugins,
		Credentials: []konglet.Credential{{Source: inStorefront("Secret", name), Type: "key-auth", Config: []byte(`{"key":"of-` + name + `"}`)}},
	}
}

func serverNameOf(host string) *konglet.ServerName {
	return &konglet.ServerName{
		Source: inStorefront("Ingress", host), Name: host,
		Certificate: &konglet.Certificate{Source: inStorefront("Secret", host), Chain: "chain", Key: "key"},
	}
}

// An end is the oldest or the newest item of a list.
type end bool

func (newest end) of(n int) int {
	if newest {
		return n - 1
	}
	return 0
}

// edited replaces the item at one end of a list with a copy, and returns that.
func edited[T any](items []*T, at end) *T {
	i := at.of(len(items))
	items[i] = new(*items[i])
	return items[i]
}

func editedRule(s *konglet.Snapshot, at end) *konglet.Rule {
	r := edited(s.Routes, at)
	r.Rules = slices.Clone(r.Rules)
	return &r.Rules[0]
}

func insertAt[T any](items *[]*T, at end, item *T) {
	*items = slices.Insert(*items, at.of(len(*items)+1), item)
}

func deleteAt[T any](items *[]*T, at end) {
	i := at.of(len(*items))
	*items = slices.Delete(*items, i, i+1)
}

// A smallChange is one to a single object of a busyCrowd.
type smallChange struct {
	name string
	// entities is the most that may come, go or differ.
	entities int
	apply    func(*konglet.Snapshot, end)
}

func smallChanges() []smallChange {
	return []smallChange{
		{"a route comes", 4, func(s *konglet.Snapshot, at end) {
			r := new(*s.Routes[11])
			r.Source.Name, r.Bindings = "new", []konglet.Binding{{Listener: r.Bindings[0].Listener, Hostnames: []string{"new.example.com"}}}
			insertAt(&s.Routes, at, r)
		}},
		// In these two, a younger route with the old path gets the hint that falls free.
		{"a route goes", 6, func(s *konglet.Snapshot, at end) { deleteAt(&s.Routes, at) }},
		{"a route gets another path", 7, func(s *konglet.Snapshot, at end) {
			editedRule(s, at).Matches = []konglet.Match{{PathType: konglet.PathPrefix, Path: "/other"}}
		}},
		{"a route gets another backend", 3, func(s *konglet.Snapshot, at end) { editedRule(s, at).Backends = s.Routes[11].Rules[0].Backends }},
		{"a route gets a plugin", 1, func(s *konglet.Snapshot, at end) {
			rule := editedRule(s, at)
			rule.Plugins = append(slices.Clip(rule.Plugins), namedPlugin("groups", "acl", `{"allow":["a"]}`))
		}},
		{"a route loses its plugins", 3, func(s *konglet.Snapshot, at end) { editedRule(s, at).Plugins = nil }},
		{"a global plugin changes", 1, func(s *konglet.Snapshot, at end) { edited(s.Plugins, at).Config = []byte(`{"echo_downstream":true}`) }},
		{"a global plugin comes", 1, func(s *konglet.Snapshot, at end) {
			insertAt(&s.Plugins, at, namedPlugin("all", "acl", `{"deny":["a"]}`))
		}},
		{"a pod comes", 1, func(s *konglet.Snapshot, at end) {
			e := edited(s.Endpoints, at)
			e.Targets = append([]konglet.Target{{Host: "192.0.2.1", Port: 8080}}, e.Targets...)
		}},
		{"a pod goes", 1, func(s *konglet.Snapshot, at end) {
			e := edited(s.Endpoints, at)
			e.Targets = e.Targets[1:]
		}},
		{"a consumer comes", 2, func(s *konglet.Snapshot, at end) { insertAt(&s.Consumers, at, consumerWithKey("new")) }},
		{"a consumer with a paired plugin comes", 3, func(s *konglet.Snapshot, at end) {
			insertAt(&s.Consumers, at, consumerWithKey("new", s.Consumers[0].Plugins...))
		}},
		{"a consumer with a new kind of plugin comes", 3, func(s *konglet.Snapshot, at end) {
			insertAt(&s.Consumers, at, consumerWithKey("new", namedPlugin("stop", "request-termination", `{}`)))
		}},
		{"a consumer goes", 4, func(s *konglet.Snapshot, at end) { deleteAt(&s.Consumers, at) }},
		{"a key changes", 1, func(s *konglet.Snapshot, at end) {
			c := edited(s.Consumers, at)
			c.Credentials = slices.Clone(c.Credentials)
			c.Credentials[0].Config = []byte(`{"key":"another"}`)
		}},
		{"a certificate comes", 2, func(s *konglet.Snapshot, at end) { insertAt(&s.ServerNames, at, serverNameOf("new.example.com")) }},
		{"a listener comes with its certificate", 2, func(s *konglet.Snapshot, at end) {
			l := *s.Listeners[0]
			l.Hostname = "*.example.org"
			insertAt(&s.Listeners, at, &l)
			insertAt(&s.ServerNames, at, serverNameOf(l.Hostname))
		}},
		{"a certificate is renewed", 1, func(s *konglet.Snapshot, at end) {
			name := edited(s.ServerNames, at)
			name.Certificate = &konglet.Certificate{Source: name.Certificate.Source, Chain: "renewed", Key: "key"}
		}},
		{"a CA certificate comes", 1, func(s *konglet.Snapshot, at end) {
			insertAt(&s.CACertificates, at, &konglet.CACertificate{Source: inStorefront("Secret", "ca"), PEM: "ca"})
		}},
	}
}

func TestOneChangeCostsTheSameAtAnySize(t *testing.T) {
	for _, flavor := range []string{"expressions", "traditional_compatible", "traditional"} {
		for _, options := range []encodeOptions{{}, {combinedServices: true, noTags: true}} {
			for _, c := range smallChanges() {
				t.Run(fmt.Sprintf("%s/%v/%s", flavor, options, c.name), func(t *testing.T) {
					for _, at := range []end{false, true} {
						changed, encoded := costOf(t, flavor, options, 20, c, at)
						changedOfMany, encodedOfMany := costOf(t, flavor, options, 120, c, at)
						if changed == 0 || changed > c.entities || changedOfMany != changed || encodedOfMany != encoded {
							t.Errorf("newest %t: %d entities change and %d are encoded among 20 routes, but %d and %d among 120; want 1 to %d changes",
								at, changed, encoded, changedOfMany, encodedOfMany, c.entities)
						}
					}
				})
			}
		}
	}
}

// costOf counts the entities that come, go or differ with a change, and those that are encoded for it.
func costOf(t *testing.T, flavor string, options encodeOptions, routes int, c smallChange, at end) (changed, encoded int) {
	encode := func(e *encoder, s *konglet.Snapshot) *document {
		e.options = options
		d, err := e.encode(s, nil)
		if err != nil || len(d.refused) > 0 {
			t.Fatal(err, d.refused)
		}
		return d
	}
	s, e := busyCrowd(routes), newEncoder(profileOf(flavor))
	before := map[string][]byte{}
	for _, entity := range encode(e, s).entities {
		before[entity.id()] = entity.json
	}
	c.apply(s, at)
	after := encode(e, s)
	if fresh := encode(newEncoder(profileOf(flavor)), s); !bytes.Equal(after.text(), fresh.text()) {
		t.Fatalf("got %s\nwant %s", after.text(), fresh.text())
	}
	for _, entity := range after.entities {
		if !bytes.HasPrefix(entity.json, []byte(`{"id":"`)) {
			t.Fatalf("this does not start with its ID: %s", entity.json)
		}
		old := before[entity.id()]
		if !bytes.Equal(old, entity.json) {
			changed++
		}
		if old == nil || &old[0] != &entity.json[0] {
			encoded++
		}
		delete(before, entity.id())
	}
	return changed + len(before), encoded
}

// BenchmarkOneChange makes each change and takes it back, by turns.
func BenchmarkOneChange(b *testing.B) {
	before := busyCrowd(5000)
	for _, c := range smallChanges() {
		b.Run(c.name, func(b *testing.B) {
			after := &konglet.Snapshot{
				Listeners: slices.Clone(before.Listeners), Routes: slices.Clone(before.Routes), Endpoints: slices.Clone(before.Endpoints),
				ServerNames: slices.Clone(before.ServerNames), Plugins: slices.Clone(before.Plugins), Consumers: slices.Clone(before.Consumers),
			}
			c.apply(after, false)
			e, snapshots := newEncoder(profileOf("expressions")), [2]*konglet.Snapshot{after, before}
			_, _ = e.encode(before, nil)
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				_, _ = e.encode(snapshots[i%2], nil)
			}
		})
	}
}

// BenchmarkKept reports the heap that an encoder and its last document hold.
func BenchmarkKept(b *testing.B) {
	live := func() float64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc) / (1 << 20)
	}
	s := crowd(5000)
	for b.Loop() {
		start, e := live(), newEncoder(profileOf("expressions"))
		d, _ := e.encode(s, nil)
		b.ReportMetric(live()-start, "MiB")
		runtime.KeepAlive(e)
		runtime.KeepAlive(d)
	}
}
