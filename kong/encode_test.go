package kong

import (
	"bytes"
	"cmp"
	"crypto/ed25519"
	"crypto/sha256"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/json"
	"encoding/pem"
	"flag"
	"fmt"
	"io"
	"maps"
	"math/big"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/konglet/konglet"
	"github.com/konglet/konglet/kong/kongtest"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/yaml"
)

var updateEncodings = flag.Bool("update", false, "rewrite the golden files")

// An encodeCase is a Snapshot, in which fillIn supplies what is left out.
type encodeCase struct {
	Name string
	// Kongs are as profileOf reads them. The default is expressions.
	Kongs    []string
	Aside    []konglet.ObjectRef
	ShowTags bool
	// CombinedServices and NoTags are as in a Config.
	CombinedServices, NoTags bool
	konglet.Snapshot
}

// profileOf reads a flavor and then any of: a version, "enterprise", "nolua",
// "-plugin" for one that is not installed, "public:own" for port_maps, and "@port"
// for one that Kong listens for HTTP on.
func profileOf(description string) profile {
	words := strings.Fields(description)
	p := profile{flavor: RouterFlavor(words[0]), major: 3, minor: 9, portMaps: map[int32]int32{}, plugins: strings.Fields(
		`acl basic-auth correlation-id hmac-auth jwt key-auth oauth2 post-function pre-function
		rate-limiting redirect request-termination request-transformer response-transformer`)}
	for _, word := range words[1:] {
		var public, own int32
		if word == "enterprise" {
			p.enterprise, p.plugins = true, nil
		} else if n, _ := fmt.Sscanf(word, "%d:%d", &public, &own); n == 2 {
			p.portMaps[own] = public
		} else if n, _ := fmt.Sscanf(word, "@%d", &own); n == 1 {
			p.ports = append(p.ports, konglet.ProxyPort{Protocol: "HTTP", Port: own})
		} else if word[0] == '3' {
			_, _ = fmt.Sscanf(word, "3.%d.%d", &p.minor, &p.patch)
		}
		p.noLua, p.noHTTP2 = p.noLua || word == "nolua", p.noHTTP2 || word == "nohttp2"
		p.allowsSSL, p.hasLocations = p.allowsSSL || word == "deploy", p.hasLocations || word == "deploy"
		p.plugins = slices.DeleteFunc(p.plugins, func(name string) bool { return "-"+name == word })
	}
	return p
}

// pemFor returns a self-signed authority and its key, the same for the same name.
func pemFor(name string) (cert, key string) {
	seed := sha256.Sum256([]byte(name))
	private := ed25519.NewKeyFromSeed(seed[:])
	template := &x509.Certificate{
		SerialNumber: big.NewInt(1), Subject: pkix.Name{CommonName: name}, SubjectKeyId: []byte{1},
		NotAfter: time.Date(2200, 1, 1, 0, 0, 0, 0, time.UTC), IsCA: true, BasicConstraintsValid: true,
	}
	der, err := x509.CreateCertificate(nil, template, template, private.Public(), private)
	if err != nil {
		panic(err)
	}
	keyDER, _ := x509.MarshalPKCS8PrivateKey(private)
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})),
		string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER}))
}

func fillSource(s *konglet.Source, kind, name string) {
	s.Kind, s.Namespace, s.Name = cmp.Or(s.Kind, kind), cmp.Or(s.Namespace, "ns"), cmp.Or(s.Name, name)
}

func fillPlugins(plugins []*konglet.Plugin) {
	for _, p := range plugins {
		if p.Source.Kind != "KongClusterPlugin" {
			fillSource(&p.Source, "KongPlugin", p.Name)
		}
	}
}

func fillCertificates(c *konglet.Certificate, cas []*konglet.CACertificate) {
	if c != nil {
		if fillSource(&c.Source, "Secret", "cert"); c.Chain == "" {
			c.Chain, c.Key = pemFor(c.Source.Name)
		}
	}
	for _, ca := range cas {
		fillSource(&ca.Source, "Secret", ca.PEM)
		ca.PEM, _ = pemFor(ca.PEM)
	}
}

// fillIn makes every route an HTTPRoute on port 80, every match a prefix, and
// every backend port 80 of Service "web", unless they say otherwise. The backend
// "missing" does not resolve, and a negative weight stands for zero.
func fillIn(s *konglet.Snapshot) {
	for _, r := range s.Routes {
		fillSource(&r.Source, "HTTPRoute", "r")
		if r.Bindings == nil && isIngress(r) {
			r.Bindings = []konglet.Binding{{}}
		} else if r.Bindings == nil {
			r.Bindings = []konglet.Binding{{Listener: konglet.Listener{Protocol: "HTTP", Port: 80}}}
		}
		for i := range r.Bindings {
			l := &r.Bindings[i].Listener
			if l.TargetPort = cmp.Or(l.TargetPort, l.Port); !isIngress(r) {
				s.Listeners = append(s.Listeners, l)
			}
		}
		if r.Rules == nil {
			r.Rules = make([]konglet.Rule, 1)
		}
		for i := range r.Rules {
			fillRule(r, &r.Rules[i], i)
		}
	}
	fillPlugins(s.Plugins)
	fillCertificates(nil, s.CACertificates)
	for _, n := range s.ServerNames {
		fillSource(&n.Source, "Gateway", "gw")
		fillCertificates(n.Certificate, nil)
	}
	for _, g := range s.ConsumerGroups {
		fillSource(&g.Source, "KongConsumerGroup", g.Name)
		fillPlugins(g.Plugins)
	}
	for _, c := range s.Consumers {
		fillSource(&c.Source, "KongConsumer", c.Username+c.CustomID)
		fillPlugins(c.Plugins)
		for i := range c.Credentials {
			fillSource(&c.Credentials[i].Source, "Secret", c.Credentials[i].Type)
		}
	}
}

func fillRule(r *konglet.Route, rule *konglet.Rule, index int) {
	rule.Index = index
	if rule.Matches == nil && !isStream(r) {
		rule.Matches = make([]konglet.Match, 1)
	}
	for i := range rule.Matches {
		m := &rule.Matches[i]
		m.Index, m.PathType, m.Path = i, cmp.Or(m.PathType, konglet.PathPrefix), cmp.Or(m.Path, "/")
	}
	if rule.Backends == nil && rule.Redirect == nil {
		rule.Backends = make([]konglet.Backend, 1)
	}
	fillPlugins(rule.Plugins)
	for i := range rule.Backends {
		b := &rule.Backends[i]
		fillSource(&b.Source, "Service", "web")
		if b.Port, b.Weight = cmp.Or(b.Port, "80"), max(cmp.Or(b.Weight, 1), 0); b.Source.Name != "missing" {
			b.Service = konglet.ServicePort{Namespace: "ns", Name: b.Source.Name, Port: 80}
		}
		o := ptr.Deref(b.Options, konglet.BackendOptions{})
		fillPlugins(o.Plugins)
		fillCertificates(ptr.Deref(o.TLS, konglet.BackendTLS{}).ClientCertificate, ptr.Deref(o.TLS, konglet.BackendTLS{}).CACertificates)
		if o.Upstream != nil {
			fillSource(&o.Upstream.Source, "KongUpstreamPolicy", "policy")
		}
	}
}

func readEncodeCases(t *testing.T) map[string][]*encodeCase {
	paths, _ := filepath.Glob("testdata/encode/*.yaml")
	if len(paths) == 0 {
		t.Fatal("no cases")
	}
	all := map[string][]*encodeCase{}
	for _, path := range paths {
		var cases []*encodeCase
		text, err := os.ReadFile(path)
		if err = cmp.Or(err, yaml.UnmarshalStrict(text, &cases)); err != nil {
			t.Fatalf("%s: %v", path, err)
		}
		for _, c := range cases {
			fillIn(&c.Snapshot)
			if c.Kongs == nil {
				c.Kongs = []string{"expressions"}
			}
		}
		all[strings.TrimSuffix(path, ".yaml")] = cases
	}
	return all
}

func TestEncodingsMatchTheGoldensAndKongTakesThem(t *testing.T) {
	for base, cases := range readEncodeCases(t) {
		t.Run(filepath.Base(base), func(t *testing.T) {
			var got bytes.Buffer
			for _, c := range cases {
				aside := map[konglet.ObjectRef]string{}
				for _, ref := range c.Aside {
					ref.Namespace = "ns"
					aside[ref] = "Kong says no"
				}
				for _, description := range c.Kongs {
					p := profileOf(description)
					e := newEncoder(p)
					e.options = encodeOptions{c.CombinedServices, c.NoTags}
					d, err := e.encode(&c.Snapshot, aside)
					fmt.Fprintf(&got, "\n# %s (%s)\n", c.Name, description)
					describeDocument(&got, d, c.ShowTags)
					if err != nil {
						fmt.Fprintf(&got, "error, permanent %t: %q\n", konglet.IsPermanent(err), err)
					} else if !p.enterprise { // whose schemas are not public
						t.Run(c.Name, func(t *testing.T) { requireKongTakes(t, p, d) })
					}
				}
			}
			if *updateEncodings {
				if err := os.WriteFile(base+".golden", got.Bytes(), 0o644); err != nil {
					t.Fatal(err)
				}
			}
			want, _ := os.ReadFile(base + ".golden")
			gotLines, wantLines := strings.Split(got.String()+"(end)", "\n"), strings.Split(string(want)+"(end)", "\n")
			for i := range min(len(gotLines), len(wantLines)) {
				if gotLines[i] != wantLines[i] {
					t.Fatalf("%s.golden:%d differs; -update rewrites it\n got: %s\nwant: %s", base, i+1, gotLines[i], wantLines[i])
				}
			}
		})
	}
}

// describeDocument prints an entity a line, less tags, most IDs, PEM and the snippets' code.
func describeDocument(w io.Writer, d *document, showTags bool) {
	tags := regexp.MustCompile(`,"tags":\[[^\]]*\]`)
	// Nothing refers to these IDs, and TestIDsFollowMeaning is about them. One that ranks a route is kept.
	ids := regexp.MustCompile(`"id":"(?:[1-9a-e]|0{1,2}[1-9a-f]|f{1,3}[0-9a-e])[^"]*",`)
	pems := regexp.MustCompile(`-----BEGIN [^"]*`)
	var snippets []string
	for name, source := range map[string]string{
		"request": requestLua, "response": responseLua, "redirect": redirectLua, "preflight": preflightLua, "cors": corsLua,
		"trust": trustLua, "hold": holdLua, "listener": listenerLua, "share": shareLua, "mirror": mirrorLua, "deadline": deadlineLua,
		"h2c": h2cLua, "location": locationLua, "servername": servernameLua, "lookup": lookupLua, "misdirected": misdirectedLua,
		"follow": followLua, "handshake": handshakeLua, "verdict": verdictLua, "client": clientLua,
	} {
		code := newEncoder(profile{}).marshal(compactLua(source))
		snippets = append(snippets, string(code[1:len(code)-1]), "<"+name+".lua>")
	}
	for _, e := range d.entities {
		text := strings.NewReplacer(snippets...).Replace(pems.ReplaceAllString(string(e.json), "<PEM>"))
		if e.list <= targetList || e.list == sniList {
			text = ids.ReplaceAllString(text, "")
		}
		if !showTags {
			text = tags.ReplaceAllString(text, "")
		}
		fmt.Fprintf(w, "%s of %s: %s\n", e.list, cmp.Or(e.owner.Kind, "nothing"), text)
	}
	for _, ref := range slices.SortedFunc(maps.Keys(d.refused), func(a, b konglet.ObjectRef) int { return cmp.Compare(a.String(), b.String()) }) {
		fmt.Fprintf(w, "refused %s: %s\n", ref, d.refused[ref])
	}
	for _, ref := range slices.SortedFunc(maps.Keys(d.warnings), func(a, b konglet.ObjectRef) int { return cmp.Compare(a.String(), b.String()) }) {
		fmt.Fprintf(w, "warned %s: %s\n", ref, d.warnings[ref])
	}
}

func requireKongTakes(t *testing.T, p profile, d *document) {
	t.Helper()
	server := kongtest.New(t, kongtest.Options{Flavor: string(p.flavor), Version: fmt.Sprintf("3.%d.%d", p.minor, p.patch)})
	reply, err := http.Post(server.URL+"/config", "application/json", bytes.NewReader(d.text()))
	if err != nil {
		t.Fatal(err)
	}
	defer reply.Body.Close()
	if body, _ := io.ReadAll(reply.Body); reply.StatusCode != http.StatusCreated {
		t.Errorf("%s: Kong answers %d: %s", p.flavor, reply.StatusCode, body)
	}
}

// The cases' items collide in every way when they are mixed, and an encoder
// that has seen other mixes must give what a new one gives.
func TestDocumentsDoNotDependOnEarlierSnapshots(t *testing.T) {
	var all konglet.Snapshot
	var refs []konglet.ObjectRef
	files := readEncodeCases(t)
	for _, base := range slices.Sorted(maps.Keys(files)) {
		for _, c := range files[base] {
			all.Routes, all.Listeners = append(all.Routes, c.Routes...), append(all.Listeners, c.Listeners...)
			all.Endpoints, all.CACertificates = append(all.Endpoints, c.Endpoints...), append(all.CACertificates, c.CACertificates...)
			all.ServerNames, all.Consumers = append(all.ServerNames, c.ServerNames...), append(all.Consumers, c.Consumers...)
			all.Plugins, all.ConsumerGroups = append(all.Plugins, c.Plugins...), append(all.ConsumerGroups, c.ConsumerGroups...)
			for _, ref := range c.Aside {
				refs = append(refs, konglet.ObjectRef{Kind: ref.Kind, Namespace: "ns", Name: ref.Name})
			}
		}
	}
	for i, description := range []string{"expressions", "traditional", "traditional_compatible", "expressions enterprise", "expressions nolua"} {
		t.Run(description, func(t *testing.T) {
			random, p := rand.New(rand.NewPCG(1, uint64(i))), profileOf(description)
			warm, s, aside := newEncoder(p), konglet.Snapshot{}, map[konglet.ObjectRef]string{}
			options := encodeOptions{combinedServices: i%2 == 0, noTags: i >= 2}
			warm.options, warm.spanLength = options, 1+i
			for step := range 150 {
				s.Routes = toggleSome(random, s.Routes, all.Routes, 4, func(r *konglet.Route) any { return r })
				s.Endpoints = toggleSome(random, s.Endpoints, all.Endpoints, 1, func(e *konglet.Endpoints) any { return e.Service })
				s.ServerNames = toggleSome(random, s.ServerNames, all.ServerNames, 1, func(n *konglet.ServerName) any { return n.Name })
				s.Consumers = toggleSome(random, s.Consumers, all.Consumers, 1, func(c *konglet.Consumer) any { return c.Username })
				switch random.IntN(25) {
				case 0:
					s.Listeners = toggleSome(random, s.Listeners, all.Listeners, 20, func(l *konglet.Listener) any { return *l })
				case 1:
					s.CACertificates = toggleSome(random, s.CACertificates, all.CACertificates, 3, func(c *konglet.CACertificate) any { return c })
				case 2:
					s.Plugins = toggleSome(random, nil, all.Plugins, 1, func(p *konglet.Plugin) any { return p })
				case 3:
					s.ConsumerGroups = toggleSome(random, s.ConsumerGroups, all.ConsumerGroups, 2, func(g *konglet.ConsumerGroup) any { return g })
				case 5, 6, 7:
					s.Listeners = toggleSome(random, s.Listeners, all.Listeners, 5, func(l *konglet.Listener) any { return *l })
				case 8, 9, 10:
					s.Plugins = toggleSome(random, s.Plugins[:min(len(s.Plugins), 1)], all.Plugins, 1, func(p *konglet.Plugin) any { return p.Name })
				case 4:
					aside = map[konglet.ObjectRef]string{refs[random.IntN(len(refs))]: "no"}
				}
				got, _ := warm.encode(&s, aside)
				cold := newEncoder(p)
				cold.options = options
				want, err := cold.encode(&s, aside)
				if !bytes.Equal(got.text(), want.text()) || !maps.Equal(got.refused, want.refused) || !maps.Equal(got.warnings, want.warnings) {
					t.Fatalf("step %d:\n got %s %v\nwant %s %v", step, got.text(), got.refused, want.text(), want.refused)
				}
				if live := len(s.Routes) + len(s.ServerNames) + len(s.Consumers); len(warm.parts) != live {
					t.Fatalf("step %d: %d parts are cached for %d items", step, len(warm.parts), live)
				}
				if step%15 == 0 && err == nil && !p.enterprise {
					requireKongTakes(t, p, got)
				}
			}
		})
	}
}

// toggleSome picks n items. Each is inserted anywhere, or removes one with its key.
func toggleSome[T any](random *rand.Rand, have, all []*T, n int, key func(*T) any) []*T {
	have = slices.Clone(have)
	for range n {
		item := all[random.IntN(len(all))]
		if i := slices.IndexFunc(have, func(h *T) bool { return key(h) == key(item) }); i >= 0 {
			have = slices.Delete(have, i, i+1)
		} else {
			have = slices.Insert(have, random.IntN(len(have)+1), item)
		}
	}
	return have
}

func TestAnAuthorityThatExpiresFailsItsUnchangedRoute(t *testing.T) {
	now := time.Now()
	tls := &konglet.BackendTLS{Hostname: "web.example", CACertificates: []*konglet.CACertificate{{PEM: "ca", NotAfter: now.Add(time.Hour)}}}
	s := &konglet.Snapshot{Routes: []*konglet.Route{{Rules: []konglet.Rule{{Backends: []konglet.Backend{{Options: &konglet.BackendOptions{TLS: tls}}}}}}}}
	fillIn(s)
	e := newEncoder(profileOf("expressions"))
	e.now = func() time.Time { return now }
	for _, expired := range []bool{false, true} {
		d, _ := e.encode(s, nil)
		text, reason := string(d.text()), d.refused[s.Routes[0].Source.ObjectRef]
		if strings.Contains(text, "ca_certificates") == expired || strings.Contains(text, "request-termination") != expired ||
			strings.Contains(reason, "expired") != expired {
			t.Errorf("expired is %t, but the route is refused for %q in %s", expired, reason, text)
		}
		now = now.Add(2 * time.Hour)
	}
}

// crowd returns one-rule routes that share a fifth as many Services, of three pods each.
func crowd(routes int) *konglet.Snapshot {
	l := konglet.Listener{Protocol: "HTTP", Port: 80, TargetPort: 8000}
	s := &konglet.Snapshot{Listeners: []*konglet.Listener{&l}}
	for i := range routes {
		service := konglet.ServicePort{Namespace: "storefront", Name: fmt.Sprintf("service-%d", i/5), Port: 8080}
		if i%5 == 0 {
			e := &konglet.Endpoints{Service: service}
			for pod := range 3 {
				e.Targets = append(e.Targets, konglet.Target{Host: fmt.Sprintf("2001:db8::%x:%d", i/5, pod), Port: 8080})
			}
			s.Endpoints = append(s.Endpoints, e)
		}
		const uid = "0b5a1d3e-7c1f-4a52-9d0e-3f6b8c2a4e71"
		s.Routes = append(s.Routes, &konglet.Route{
			Source: konglet.Source{
				ObjectRef: konglet.ObjectRef{Kind: "HTTPRoute", Namespace: "storefront", Name: fmt.Sprintf("route-%d", i)},
				Group:     "gateway.networking.k8s.io", Version: "v1", UID: uid,
			},
			Bindings: []konglet.Binding{{Listener: l, Hostnames: []string{fmt.Sprintf("shop-%d.example.com", i)}}},
			Rules: []konglet.Rule{{
				Matches: []konglet.Match{{PathType: konglet.PathPrefix, Path: "/api/items"}},
				Backends: []konglet.Backend{{
					Source: konglet.Source{ObjectRef: konglet.ObjectRef{Kind: "Service", Namespace: "storefront", Name: service.Name}, Version: "v1", UID: uid},
					Port:   "8080", Weight: 1, Service: service,
				}},
			}},
		})
	}
	return s
}

func TestFiveThousandRoutesFitInSixMegabytes(t *testing.T) {
	s := crowd(5000)
	for _, flavor := range []string{"traditional_compatible", "expressions"} {
		d, _ := newEncoder(profileOf(flavor)).encode(s, nil)
		var config struct{ Routes, Targets []json.RawMessage }
		text := d.text()
		if err := json.Unmarshal(text, &config); err != nil || len(text) >= 6e6 || len(config.Routes) != 5000 || len(config.Targets) != 3000 {
			t.Errorf("%s: %d bytes, %d routes, %d targets, error %v", flavor, len(text), len(config.Routes), len(config.Targets), err)
		}
	}
}

func TestAChangeEncodesOnlyWhatItTouches(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*konglet.Snapshot)
		fresh  int
	}{
		"nothing":          {func(*konglet.Snapshot) {}, 0},
		"a route":          {func(s *konglet.Snapshot) { s.Routes[7] = new(*s.Routes[7]) }, 2},
		"a route goes":     {func(s *konglet.Snapshot) { s.Routes = slices.Delete(s.Routes, 21, 22) }, 0},
		"a hint passes on": {func(s *konglet.Snapshot) { s.Routes = slices.Delete(s.Routes, 1, 2) }, 2},
		"some pods":        {func(s *konglet.Snapshot) { s.Endpoints[3] = new(*s.Endpoints[3]) }, 3},
		"a new consumer":   {func(s *konglet.Snapshot) { s.Consumers = []*konglet.Consumer{{Username: "new"}} }, 1},
	} {
		s, e := crowd(50), newEncoder(profileOf("expressions"))
		before, _ := e.encode(s, nil)
		c.change(s)
		after, _ := e.encode(s, nil)
		fresh := slices.DeleteFunc(slices.Clone(after.entities), func(a entity) bool {
			return slices.ContainsFunc(before.entities, func(b entity) bool { return &a.json[0] == &b.json[0] })
		})
		if len(fresh) != c.fresh {
			t.Errorf("%s: %d entities were encoded, want %d", name, len(fresh), c.fresh)
		}
	}
}

func BenchmarkEncode(b *testing.B) {
	for _, flavor := range []string{"traditional_compatible", "expressions"} {
		s, p := crowd(5000), profileOf(flavor)
		e := newEncoder(p)
		for _, c := range []struct {
			name   string
			change func()
		}{
			{"cold", func() { e = newEncoder(p) }},
			{"route", func() { s.Routes[2502] = new(*s.Routes[2502]) }},
			{"endpoints", func() { s.Endpoints[500] = new(*s.Endpoints[500]) }},
		} {
			b.Run(flavor+"/"+c.name, func(b *testing.B) {
				b.ReportAllocs()
				d, _ := e.encode(s, nil)
				for b.Loop() {
					c.change()
					d, _ = e.encode(s, nil)
				}
				b.ReportMetric(float64(len(d.text()))/1e6, "MB/config")
			})
		}
	}
}
