package kong

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/konglet/konglet"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// A route's part depends on its Services' pods and on its Gateways' TLS settings, which change
// while the route does not. Each step changes one thing, so that no other change has the part built again.
func TestDocumentsDoNotDependOnEarlierPodsOrGateways(t *testing.T) {
	// Each Kong has the text that some document must have, to show that the steps reach what it can do.
	withLua := []string{"fails=500", "fails=503", "konglet_share == 2", "konglet_copies", "seconds=", `"protocol":"grpc"`}
	for i, c := range []struct {
		kong    string
		reaches []string
	}{
		{"expressions deploy", append(slices.Clone(withLua), "@konglet_503", `"certificate":[`)},
		{"expressions", withLua},
		{"expressions deploy nolua", nil},
		{"traditional_compatible deploy", append(slices.Clone(withLua), "@konglet_503")},
		{"traditional", withLua},
		{"traditional nolua", nil},
	} {
		t.Run(c.kong, func(t *testing.T) {
			p, options := profileOf(c.kong), encodeOptions{combinedServices: i%2 == 1, noTags: i >= 3}
			warm, m := newEncoder(p), newMarket(rand.New(rand.NewPCG(1, uint64(i))))
			warm.options, warm.spanLength = options, 1+i
			unseen := append(slices.Clone(c.reaches), deadTarget, "hash_on_cookie", "client_certificate", `"name":"key-auth"`)
			for step := range 250 {
				change, s := m.change(), m.snapshot()
				got, _ := warm.encode(s, nil)
				cold := newEncoder(p)
				cold.options = options
				want, err := cold.encode(s, nil)
				if err != nil {
					t.Fatal(err)
				}
				text := got.text()
				if !bytes.Equal(text, want.text()) || !maps.Equal(got.refused, want.refused) || !maps.Equal(got.warnings, want.warnings) {
					var gotLines, wantLines strings.Builder
					describeDocument(&gotLines, got, false)
					describeDocument(&wantLines, want, false)
					t.Fatalf("step %d, in which %s:\ngot\n%s\nwant\n%s", step, change, &gotLines, &wantLines)
				}
				unseen = slices.DeleteFunc(unseen, func(part string) bool { return bytes.Contains(text, []byte(part)) })
				if step%30 == 0 {
					requireKongTakes(t, p, got)
				}
			}
			if len(unseen) > 0 {
				t.Errorf("no document has %q", unseen)
			}
		})
	}
}

// A market is a few routes that share a few Services and two Gateways. Its items keep their
// pointers until they change, as a controller's do.
type market struct {
	*rand.Rand
	gateways  [2]*konglet.Gateway
	routes    [8]*konglet.Route
	endpoints [4]*konglet.Endpoints
	consumers []*konglet.Consumer
	globals   []*konglet.Plugin
}

func oneOf[T any](m *market, choices ...T) T { return choices[m.IntN(len(choices))] }

// sometimes returns its value once in four times, and otherwise the zero value.
func sometimes[T any](m *market, value T) T {
	var zero T
	return oneOf(m, value, zero, zero, zero)
}

func newMarket(random *rand.Rand) *market {
	m := &market{Rand: random}
	for i := range m.gateways {
		m.setGateway(i)
	}
	for i := range m.endpoints {
		m.setPods(i)
	}
	for i := range m.routes {
		m.setRoute(i)
	}
	return m
}

func (m *market) change() string {
	switch m.IntN(11) {
	case 0, 1, 2, 3:
		m.setPods(m.IntN(len(m.endpoints)))
		return "a Service gets other pods"
	case 4, 7:
		m.setGateway(m.IntN(len(m.gateways)))
		return "a Gateway gets other TLS settings"
	case 5:
		m.consumers = oneOf(m, nil, []*konglet.Consumer{consumerWithKey("ann", m.plugin())})
		return "the consumer changes"
	case 6:
		m.globals = sometimes(m, []*konglet.Plugin{m.plugin()})
		return "the global plugin changes"
	}
	m.setRoute(m.IntN(len(m.routes)))
	return "a route changes"
}

func (m *market) snapshot() *konglet.Snapshot {
	s := &konglet.Snapshot{
		Gateways: slices.Clone(m.gateways[:]), Routes: slices.Clone(m.routes[:]), Endpoints: slices.Clone(m.endpoints[:]),
		Consumers: m.consumers, Plugins: m.globals,
	}
	for _, g := range m.gateways {
		for i := range g.Listeners {
			s.Listeners = append(s.Listeners, &g.Listeners[i].Listener)
		}
	}
	return s
}

func marketService(i int) konglet.ServicePort {
	return konglet.ServicePort{Namespace: "storefront", Name: fmt.Sprint("service-", i), Port: 80}
}

func (m *market) setPods(i int) {
	m.endpoints[i] = &konglet.Endpoints{Service: marketService(i), Targets: times(oneOf(m, 0, 0, 1, 2), func(pod int) konglet.Target {
		return konglet.Target{Host: fmt.Sprintf("192.0.2.%d", 10*(i+1)+pod), Port: 8080}
	})}
}

// setGateway changes either the certificate that it shows or those that it takes, and never its listeners.
func (m *market) setGateway(i int) {
	g := &konglet.Gateway{Source: inStorefront("Gateway", fmt.Sprint("gateway-", i))}
	key := konglet.Key{Namespace: g.Source.Namespace, Name: g.Source.Name}
	for _, l := range []konglet.Listener{{Protocol: "HTTP", Port: 80}, {Protocol: "HTTPS", Port: 443}, {Protocol: "TCP", Port: int32(9000 + i)}} {
		l.Gateway, l.TargetPort = key, l.Port
		if l.Protocol == "HTTPS" {
			l.Hostname = fmt.Sprintf("shop-%d.example", i)
		}
		g.Listeners = append(g.Listeners, konglet.GatewayListener{Listener: l, Source: g.Source})
	}
	if old := m.gateways[i]; old != nil {
		g.ClientCertificate, g.Listeners = old.ClientCertificate, slices.Clone(old.Listeners)
	}
	if m.IntN(2) == 0 {
		// The Secret keeps its name, as it does when it is renewed.
		c := &konglet.Certificate{Source: inStorefront("Secret", fmt.Sprint("client-", i))}
		c.Chain, c.Key = pemFor(oneOf(m, "first", "second"))
		g.ClientCertificate = oneOf(m, nil, c, c)
	} else {
		v := &konglet.ClientValidation{InsecureFallback: sometimes(m, true), CACertificates: times(oneOf(m, 0, 1, 1, 2), func(int) *konglet.CACertificate {
			return &konglet.CACertificate{PEM: oneOf(m, "red", "green", "blue")}
		})}
		fillCertificates(nil, v.CACertificates)
		g.Listeners[1].ClientValidation = oneOf(m, nil, v, v)
	}
	m.gateways[i] = g
}

// plugin has two of some names, which clash where a Gateway requires one of them.
func (m *market) plugin() *konglet.Plugin {
	return oneOf(m,
		namedPlugin("auth", "key-auth", `{}`), namedPlugin("lax", "key-auth", `{"anonymous":"ann"}`),
		namedPlugin("limit", "rate-limiting", `{"minute":60}`), namedPlugin("script", "post-function", `{"access":["return"]}`),
		namedPlugin("mark", "response-transformer", `{"add":{"headers":["a:1"]}}`), namedPlugin("other-mark", "response-transformer", `{"add":{"headers":["a:2"]}}`))
}

func (m *market) setRoute(i int) {
	r := &konglet.Route{Source: inStorefront("HTTPRoute", fmt.Sprint("route-", i))}
	listeners, rules := oneOf(m, []int{0}, []int{0}, []int{1}, []int{0, 1}), 1+m.IntN(2)
	if i < 2 {
		r.Source.Kind, listeners, rules = "TCPRoute", []int{2}, 1
	}
	for _, g := range oneOf(m, m.gateways[:1], m.gateways[1:], m.gateways[:]) {
		for _, at := range listeners {
			binding := konglet.Binding{Listener: g.Listeners[at].Listener}
			if binding.Hostname != "" {
				binding.Hostnames = []string{binding.Hostname}
			}
			r.Bindings = append(r.Bindings, binding)
		}
	}
	required := m.plugin()
	required.Required = true
	inherited := sometimes(m, []*konglet.Plugin{required})
	r.Rules = times(rules, func(index int) konglet.Rule {
		if isStream(r) {
			return konglet.Rule{Backends: m.backends(nil)}
		}
		rule := m.httpRule(fmt.Sprintf("/%d/%d", i, index))
		rule.Index, rule.Plugins = index, slices.Concat(inherited, sometimes(m, []*konglet.Plugin{m.plugin()}))
		return rule
	})
	m.routes[i] = r
}

func (m *market) httpRule(path string) konglet.Rule {
	rule := konglet.Rule{
		Matches:            []konglet.Match{{PathType: konglet.PathPrefix, Path: path}},
		RequestTimeout:     sometimes(m, new(time.Second)),
		Retry:              sometimes(m, &gatewayv1.HTTPRouteRetry{Attempts: new(2), Codes: []gatewayv1.HTTPRouteRetryStatusCode{503}}),
		SessionPersistence: sometimes(m, &gatewayv1.SessionPersistence{Type: oneOf(m, nil, new(gatewayv1.HeaderBasedSessionPersistence))}),
		Mirrors: times(oneOf(m, 0, 0, 0, 1, 2), func(int) konglet.Mirror {
			return konglet.Mirror{Backend: m.backend(nil), Numerator: oneOf[int32](m, 50, 100), Denominator: 100}
		}),
		Backends: m.backends(oneOf(m, nil, nil,
			&konglet.BackendOptions{AppProtocol: h2c}, &konglet.BackendOptions{Protocol: "https"}, &konglet.BackendOptions{Plugins: []*konglet.Plugin{m.plugin()}})),
	}
	if m.IntN(3) == 0 {
		for i := range rule.Backends {
			set := &gatewayv1.HTTPHeaderFilter{Set: []gatewayv1.HTTPHeader{{Name: "x-backend", Value: fmt.Sprint(i)}}}
			rule.Backends[i].Filters = oneOf(m, nil, &konglet.BackendFilters{RequestHeaders: set}, &konglet.BackendFilters{ResponseHeaders: set})
		}
	}
	return rule
}

// backends have the same options, without which Kong cannot serve them as one rule.
func (m *market) backends(options *konglet.BackendOptions) []konglet.Backend {
	return times(1+m.IntN(3), func(int) konglet.Backend {
		if m.IntN(6) == 0 {
			return konglet.Backend{Source: inStorefront("Service", "missing"), Port: "80", Weight: 1}
		}
		return m.backend(options)
	})
}

func (m *market) backend(options *konglet.BackendOptions) konglet.Backend {
	service := marketService(m.IntN(len(m.endpoints)))
	return konglet.Backend{Source: inStorefront("Service", service.Name), Port: "80", Weight: oneOf[int32](m, 0, 1, 1, 1, 3), Service: service, Options: options}
}
