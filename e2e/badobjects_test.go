package e2e

import (
	"bytes"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/konglet/konglet/kong/kongtest"
)

const (
	guardedRoute = "HTTPRoute default/guarded"
	guardPlugin  = "KongPlugin default/guard"
)

// guard puts a KongPlugin on a route of its own.
func (s *site) guard(plugin, config string) {
	s.t.Helper()
	s.Apply(s.t, fmt.Sprintf(`
apiVersion: configuration.konghq.com/v1
kind: KongPlugin
metadata: {name: guard}
plugin: %s
config: %s
`, plugin, config))
	s.apply("guarded.yaml")
}

// neverUnguarded fails if any config so far sent the guarded route's traffic on
// without its plugin.
func (k *kong) neverUnguarded() error {
	for _, document := range k.history() {
		c, err := parseConfig(document)
		if err != nil {
			return err
		}
		if got, _ := c.outcomes(guardedRoute); len(got) > 0 && got[0] != "500" && len(c.from("plugins", guardPlugin)) == 0 {
			return fmt.Errorf("the route was served without its plugin: %s", document)
		}
	}
	return nil
}

func sameConfig(pods ...*pod) check {
	return func() error {
		for _, p := range pods[1:] {
			if a, b := pods[0].kong.current(), p.kong.current(); !bytes.Equal(a, b) {
				return fmt.Errorf("two Kongs differ:\n%s\n%s", a, b)
			}
		}
		return pods[0].kong.configured()
	}
}

func TestBrokenPluginFailsOnlyItsRoutesOnEveryReplica(t *testing.T) {
	t.Parallel()
	tests := []struct{ name, plugin, config, reason string }{
		{"unknown field", "key-auth", "{no_such_field: 1}", "no_such_field"},
		{"not installed", "no-such-plugin", "{}", "no-such-plugin"},
		{"Kong answers 500", "request-transformer", `{add: {querystring: [":a"]}}`, ""},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			s, p := settledExample(t)
			p.kong.expectRefusals()
			s.guard("key-auth", "{}")
			s.await("the plugin works at first", p.kong.has("plugins", guardPlugin), s.status(guardPlugin, "Programmed=True"))

			s.remove(guardPlugin)
			s.await("a missing plugin fails closed", p.kong.fails(guardedRoute),
				s.status(guardedRoute, "ResolvedRefs=False"), s.explains(guardedRoute, "guard"), s.warned(guardedRoute, "guard"))
			s.guard(test.plugin, test.config)
			s.await("the plugin is set aside and told why", p.kong.fails(guardedRoute), p.servesExample(), p.Ready,
				s.status(guardPlugin, "Programmed=False"), s.explains(guardPlugin, test.reason), s.warned(guardPlugin, test.reason))
			s.await("endpoints keep flowing", p.kong.sends(cartRoute, s.moveCart("192.0.2.21")))

			fresh := s.newPod()
			fresh.kong.expectRefusals()
			fresh.start().WaitReady()
			p.kong.restartEmpty()
			s.await("new Kongs get the same config", p.kong.fails(guardedRoute), sameConfig(p, fresh))
			s.atRest(p, fresh)

			s.remove(guardPlugin)
			s.guard("key-auth", "{}")
			s.await("the mended plugin is tried", p.kong.has("plugins", guardPlugin), sameConfig(p, fresh),
				p.kong.sends(guardedRoute, "192.0.2.21:8080"), s.status(guardPlugin, "Programmed=True"))
			s.expect("no subset went live", p.kong.alwaysSent(cartRoute), fresh.kong.alwaysSent(cartRoute),
				p.kong.neverUnguarded, fresh.kong.neverUnguarded)
		})
	}
}

func TestRefusedObjectIsTriedAgainWhenKongChanges(t *testing.T) {
	t.Parallel()
	tooNew := func(list string, e kongtest.Entity) string {
		if list == "plugins" && e["name"] == "cors" {
			return "unknown field"
		}
		return ""
	}
	tests := []struct {
		name, plugin string
		before       kongtest.Options
		change       func(*kongtest.Options)
	}{
		{"plugins", "custom", kongtest.Options{}, func(o *kongtest.Options) { o.Plugins = []string{"custom"} }},
		{"version", "cors", kongtest.Options{Version: "3.8.0", Check: tooNew}, func(o *kongtest.Options) { o.Version, o.Check = "3.9.3", nil }},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			s := newExampleSite(t)
			s.guard(test.plugin, "{}")
			p := s.newPod()
			p.kong = newStandIn(t, test.before)
			p.kong.expectRefusals()
			p.start()
			s.await("it is set aside", p.kong.fails(guardedRoute), s.status(guardPlugin, "Programmed=False"))
			p.kong.restartEmpty(test.change)
			s.await("it is served", p.kong.has("plugins", guardPlugin), s.status(guardPlugin, "Programmed=True"))
		})
	}
}

func TestBadRouteIsReportedAndItsNeighbourGetsItsAddress(t *testing.T) {
	const bad = "Ingress default/bad-regex"
	s := newExampleSite(t)
	s.apply("ingress.yaml")
	s.apply("bad-regex.yaml")
	p := s.newPod()
	p.kong.expectRefusals()
	p.start()
	s.await("the rest is served", p.Ready, p.servesExample(), p.kong.has("routes", shopIngress),
		s.addressed(shopIngress, publishAddress), s.warned(bad), p.kong.mentions("/sound"), not(p.kong.mentions("unclosed")))
	s.atRest(p)
}

func TestRefusalThatNobodyCausedLeavesKongAsItIs(t *testing.T) {
	t.Parallel()
	for _, status := range []int{http.StatusBadRequest, http.StatusInternalServerError} {
		t.Run(http.StatusText(status), func(t *testing.T) {
			s, p := settledExample(t, "--log-format=json")
			p.kong.answerPushes(status)
			s.Apply(t, routeTo("more", "edge"))
			s.await("it is reported", p.logs(`"error"`, fmt.Sprint(status)))
			s.hold(quietPeriod, "nothing is set aside", p.servesExample(), p.Ready, not(s.warned(cartRoute)))

			p.kong.answerPushes(0)
			s.await("the next change carries all", p.kong.sends("HTTPRoute default/more", s.moveCart("192.0.2.21")))
			s.expect("no subset went live", p.kong.alwaysSent(cartRoute))
		})
	}
}

func TestGlobalPluginThatKongRefusesHoldsBackNewRoutes(t *testing.T) {
	const global = "KongClusterPlugin global-auth"
	s, p := settledExample(t)
	p.kong.expectRefusals()
	accepted := len(p.kong.history())
	s.apply("broken-global.yaml")
	s.await("it says why", s.status(global, "Programmed=False"), s.explains(global, "no_such_field"), s.warned(global, "no_such_field"),
		p.metricIsPositive("ingress_controller_configuration_push_broken_resource_count"))

	s.Apply(t, routeTo("more", "edge"))
	fresh := s.newPod()
	fresh.kong.expectRefusals()
	s.await("a fresh sidecar says why", fresh.start().unready("global-auth"))
	s.hold(quietPeriod, "both Kongs keep what they have", p.kong.pushed(accepted), p.Ready, fresh.kong.pushed(0), fresh.unready())
	s.await("the new route says what it waits for", s.explains(moreRoute, "global-auth"), p.holdsBack("global-auth"))
	s.await("endpoints flow", p.kong.sends(cartRoute, s.moveCart("192.0.2.21")))
	s.expect("the plugin is still told why", s.explains(global, "no_such_field"), p.kong.lacks(moreRoute))

	s.patch(global, "config: {no_such_field: null}")
	s.await("pushes resume", fresh.Ready, p.kong.has("plugins", global), p.kong.has("routes", "HTTPRoute default/more"),
		sameConfig(p, fresh), s.status(global, "Programmed=True"), p.holdsNothing)
}

// metric returns the sum of a metric's series.
func (p *pod) metric(name string) (sum float64, err error) {
	text, err := p.Metrics()
	if err != nil {
		return 0, err
	}
	err = fmt.Errorf("no metric is called %s", name)
	for line := range strings.Lines(text) {
		if strings.HasPrefix(line, name+" ") || strings.HasPrefix(line, name+"{") {
			var value float64
			_, err = fmt.Sscan(line[strings.LastIndex(line, " "):], &value)
			sum += value
		}
	}
	return sum, err
}

func (p *pod) metricIsPositive(name string) check {
	return func() error {
		value, err := p.metric(name)
		if err == nil && value <= 0 {
			err = fmt.Errorf("%s is %v", name, value)
		}
		return err
	}
}

func TestOlderObjectWinsADuplicateAndTheOtherIsTold(t *testing.T) {
	const (
		sameName = "KongConsumer aaa/same-name"
		sameKey  = "KongConsumer aaa/same-key"
		younger  = "Gateway default/aaa"
	)
	s := newExampleSite(t)
	old, young := newKeyPair(t, time.Hour), newKeyPair(t, time.Hour)
	s.apply("consumer.yaml")
	s.Apply(t, old.secret("shop")+young.secret("young"))
	s.terminateTLS("shop")
	nextSecond()
	s.apply("duplicates.yaml")

	p := s.readyPod()
	s.await("the older objects win", p.servesExample(), p.kong.presents("shop.example.com", old),
		p.kong.has("consumers", aliceConsumer), p.kong.has("keyauth_credentials", aliceKey), s.status(aliceConsumer, "Programmed=True"),
		p.kong.lacks(sameName), s.status(sameName, "Programmed=False"), s.warned(sameName, "alice"),
		p.kong.lacks("Secret aaa/same-key"), s.warned(sameKey), s.warned(younger, "shop.example.com"))
	s.atRest(p)

	s.remove(aliceConsumer)
	s.terminateTLS()
	s.await("the others take over", p.kong.presents("shop.example.com", young),
		p.kong.has("consumers", sameName), p.kong.has("keyauth_credentials", "Secret aaa/same-key"),
		s.status(sameName, "Programmed=True"), s.status(sameKey, "Programmed=True"))
}

func TestListenersWithNoHostnameHaveAStableDefaultCertificate(t *testing.T) {
	s := newExampleSite(t)
	first, second := newKeyPair(t, time.Hour), newKeyPair(t, time.Hour)
	s.Apply(t, first.secret("first")+second.secret("second"))
	s.apply("second-gateway.yaml")
	const hostless = "spec: {listeners: [{name: https, protocol: HTTPS, port: 443, tls: {certificateRefs: [{name: %s}]}}]}"
	s.patch("Gateway default/inner", fmt.Sprintf(hostless, "second"))
	s.patch(edgeGateway, fmt.Sprintf(hostless, "first"))
	p, replica := s.readyPod(), s.readyPod()
	s.await("the older Gateway wins and the other is told", p.kong.presents("*", first), sameConfig(p, replica), s.warned("Gateway default/inner"))
}

func TestMismatchedKeyPairCostsOnlyItsListener(t *testing.T) {
	s := newExampleSite(t)
	good, other := newKeyPair(t, time.Hour), newKeyPair(t, time.Hour)
	s.Apply(t, good.secret("shop")+keyPair{good.cert, other.key}.secret("mismatched"))
	s.terminateTLS("shop", "mismatched")
	p := s.readyPod()
	s.await("the other listeners are served", p.kong.has("routes", cartRoute), p.kong.presents("shop.example.com", good),
		s.status(edgeGateway+"#shop", "Programmed=True"), p.kong.lacks("Secret default/mismatched"),
		s.status(edgeGateway+"#mismatched", "ResolvedRefs=False/InvalidCertificateRef", "Programmed=False"))
}

func TestExpiredCACostsOnlyWhatTrustsIt(t *testing.T) {
	const route = "HTTPRoute default/verified"
	s, p := settledExample(t)
	p.kong.expectRefusals()
	trust := func(life time.Duration) (served check) {
		ca := newKeyPair(t, life).cert
		s.Apply(t, fmt.Sprintf("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: ca}\ndata: {ca.crt: %q}", ca))
		// This line of the PEM holds the serial number, which tells one CA from another.
		return all(p.kong.sends(route, "verified.example.com:443"), p.kong.mentions(strings.Split(ca, "\n")[1]))
	}
	s.apply("verified-backend.yaml")
	// A slow machine may not serve the CA before it expires, and then gets a longer one.
	life := 2 * time.Second
	s.await("the backend was served while its CA was valid", func() error {
		life *= 2
		served := trust(life)
		expired, err := time.Now().Add(life+time.Second), served()
		for ; err != nil && time.Now().Before(expired); err = served() {
			time.Sleep(50 * time.Millisecond)
		}
		time.Sleep(time.Until(expired))
		return err
	})

	s.await("other changes flow once the CA has expired", p.kong.sends(cartRoute, s.moveCart("192.0.2.21")), p.kong.fails(route))
	s.await("the route is told", s.status(route, "Programmed=False"), s.explains(route, "expired"))
	s.await("a renewed CA is taken", trust(time.Hour))
}

func TestUndecodableObjectCostsOnlyItself(t *testing.T) {
	// A CRD with no schema admits what Gateway API's would not.
	routes := gatewayCRDs(t, "HTTPRoute")[0]
	for i := range routes.Spec.Versions {
		schema := routes.Spec.Versions[i].Schema.OpenAPIV3Schema
		spec := schema.Properties["spec"]
		delete(spec.Properties, "hostnames")
		spec.XPreserveUnknownFields = new(true)
		schema.Properties["spec"] = spec
	}
	s := newBareSite(t, append(gatewayCRDs(t, "GatewayClass", "Gateway"), routes)...)
	s.applyExample()
	garble := func(name string) {
		s.Apply(t, routeTo(name, "edge"))
		s.patch("HTTPRoute default/"+name, "spec: {hostnames: 7}")
	}
	garble("at-start")
	p := s.readyPod()
	s.await("the rest is served", p.servesExample(), p.logs("at-start"), p.kong.fails("HTTPRoute default/at-start"))

	garble("later")
	s.Apply(t, routeTo("more", "edge"))
	s.await("the watch goes on", p.logs("later"), p.kong.has("routes", "HTTPRoute default/more"), p.servesExample())
	s.patch("HTTPRoute default/at-start", "spec: {hostnames: null}")
	s.await("a mended route is served", s.status("HTTPRoute default/at-start", "Programmed=True"))
}

func TestKongWithADatabaseGetsAClearError(t *testing.T) {
	s := newExampleSite(t)
	p := s.newPod()
	p.kong = newStandIn(t, kongtest.Options{Database: "postgres"})
	unpushed := p.kong.noMorePushes()
	p.start()
	s.await("the sidecar says so", p.logs("database"), p.unready("database"))
	s.expect("nothing was pushed", unpushed)
}
