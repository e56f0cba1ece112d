package konglet

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"k8s.io/utils/ptr"
)

type guardCase struct {
	Name string
	// Objects are added to those of testdata/resolve/base.yaml, and may have $CERT_x and the like.
	Objects []map[string]any
	// Hidden are the kinds that cannot be listed, and Without those of which the base has none.
	Hidden, Without []string
	Ports           []ProxyPort
	// The proxy cannot match queries. With Narrow it cannot widen a match either.
	Narrow, NoConsumerGroups bool
	// Want is the whole of what is served, as outline writes it.
	Want []string
	// Told has words that must be among an object's faults, or in its status.
	Told map[string]string
}

func TestGuardIsKeptWhenSomethingCannotBeServed(t *testing.T) {
	for _, document := range readDocuments(t, "testdata/guards.yaml", func(_, _ string) {}) {
		var file struct{ Cases []guardCase }
		if err := json.Unmarshal(toJSON(document.Object), &file); err != nil || len(file.Cases) == 0 {
			t.Fatalf("no cases: %v", err)
		}
		for _, test := range file.Cases {
			t.Run(test.Name, test.run)
		}
	}
}

func (test guardCase) run(t *testing.T) {
	s := loadScenario(t, "testdata/resolve/base.yaml")
	s.objects = slices.DeleteFunc(s.objects, func(m *manifest) bool { return slices.Contains(test.Without, m.ref.Kind) })
	for _, object := range test.Objects {
		s.add(t, object["kind"].(string), toJSON(object))
	}
	r := s.resolve(t, s.objects)
	r.setCapabilities(&Capabilities{
		Ports: test.Ports, WidensMatches: !test.Narrow, NoConsumerGroups: test.NoConsumerGroups,
		CheckMatch: func(_ *Route, m *Match) error {
			if len(m.Query) > 0 {
				return errors.New("this proxy cannot match queries")
			}
			return nil
		},
	})
	for _, kind := range test.Hidden {
		r.setAvailability(kind, unlisted)
	}
	fetchFromScenario(t, r, s.objects)
	if got := outline(r); !slices.Equal(got, test.Want) {
		t.Errorf("got:\n%s\nwant:\n%s", strings.Join(got, "\n"), strings.Join(test.Want, "\n"))
	}
	for name, words := range test.Told {
		i := slices.IndexFunc(s.objects, func(m *manifest) bool { return m.ref.String() == name })
		_, said, _ := strings.Cut(s.render(t, r, s.objects[i:i+1]), "Verdicts:")
		if !strings.Contains(strings.Join(strings.Fields(said), " "), words) {
			t.Errorf("%s is not told %q:%s", name, words, said)
		}
	}
}

// outline has a line for each named listener, match, server name, consumer, global plugin and hold.
func outline(r *resolver) (lines []string) {
	add := func(words ...any) { lines = append(lines, strings.Join(strings.Fields(fmt.Sprintln(words...)), " ")) }
	snapshot := r.snapshot()
	for _, l := range snapshot.Listeners {
		if l.Hostname != "" {
			add("listener", l.Protocol, l.Hostname)
		}
	}
	for _, route := range snapshot.Routes {
		var places []string
		for _, b := range route.Bindings {
			places = append(append(places, string(b.Protocol)), b.Hostnames...)
		}
		o := ptr.Deref(route.Options, RouteOptions{})
		places = slices.Concat(places, o.HostAliases, o.SNIs, o.Methods)
		for name, values := range o.Headers {
			places = append(places, name+"="+values[0])
		}
		for _, rule := range route.Rules {
			for _, m := range orOneEmpty(rule.Matches) {
				add(route.Source.Name, strings.Join(places, " "), outlineMatch(m), outlineAction(rule))
			}
		}
	}
	for _, name := range snapshot.ServerNames {
		add("certificate", name.Name, name.Certificate.Source.Name)
	}
	for _, c := range snapshot.Consumers {
		add("consumer", c.Source.Name)
	}
	for _, p := range snapshot.Plugins {
		add("global", p.Source.Name)
	}
	if len(r.holds) > 0 {
		add("held")
	}
	return lines
}

func outlineMatch(m Match) string {
	text := string(m.PathType) + " " + m.Path
	for _, test := range slices.Concat(m.Headers, m.Query) {
		text += " " + test.Name + "=" + test.Value
	}
	if m.GRPCMethod != nil {
		text += " " + string(*m.GRPCMethod.Type)
	}
	return text
}

func outlineAction(rule Rule) string {
	switch {
	case rule.Fault != "":
		return "closed"
	case rule.Backends[0].Service == ServicePort{}:
		return "fails"
	case rule.Backends[0].Options == nil || rule.Backends[0].Options.TLS == nil:
		return "served"
	}
	tls := rule.Backends[0].Options.TLS
	return fmt.Sprintf("verifies %s to depth %d", tls.Hostname, ptr.Deref(tls.VerifyDepth, 0))
}

func TestServerNameMustBeADNSName(t *testing.T) {
	for name, want := range map[string]bool{
		"a.test": true, "A_b-c.test": true, "1.2.3.x": true, "localhost": true,
		"1.2.3.999": false, "1.2.3.4": false, "7": false, "::1": false, "a.test:443": false,
		"a..test": false, "a.test.": false, "a-.test": false, "a.*": false, strings.Repeat("a", 64) + ".test": false,
	} {
		if isDNSName(name) != want {
			t.Errorf("isDNSName(%q) is not %t", name, want)
		}
	}
}
