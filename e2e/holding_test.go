package e2e

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/konglet/konglet/e2e/cluster"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// moreRoute is what routeTo("more", ...) makes. The plugins are those of cart-guards.yaml.
const (
	moreRoute     = "HTTPRoute default/more"
	servicePlugin = "KongPlugin default/cart-auth"
	globalPlugin  = "KongClusterPlugin wall"
)

// holdsBack wants the gauge at 1, and the words in the body of /readyz.
func (p *pod) holdsBack(words ...string) check {
	return all(p.metricIsPositive("konglet_config_held"), func() error {
		body, err := p.Probe("/readyz")
		return errors.Join(err, mentions("/readyz", body, words...))
	})
}

func (p *pod) holdsNothing() error {
	body, err := p.Probe("/readyz")
	held, metricErr := p.metric("konglet_config_held")
	if held != 0 || strings.Contains(body, "held back") {
		return fmt.Errorf("konglet_config_held is %v, and /readyz says %s", held, body)
	}
	return errors.Join(err, metricErr)
}

// guardCart gives the example's Service a plugin and a TLS policy, and adds a global plugin.
func (s *site) guardCart() {
	s.t.Helper()
	s.apply("cart-guards.yaml")
	s.patch("Service default/cart", "metadata: {annotations: {konghq.com/plugins: cart-auth}}")
}

// neverServedBare fails if any config so far serves the route, and lacks one of guardCart's guards.
func (k *kong) neverServedBare(route string) check {
	return func() error {
		for _, document := range k.history() {
			c, err := parseConfig(document)
			if err != nil {
				return err
			}
			guarded := len(c.from("plugins", servicePlugin)) > 0 && len(c.from("plugins", globalPlugin)) > 0 && strings.Contains(string(document), "cart.example.com")
			// A route that waits may be closed, and then leads to no service.
			served := slices.ContainsFunc(c.from("routes", route), func(r entity) bool { return r.Service != "" })
			if served && !guarded {
				return fmt.Errorf("%s went out ahead of a guard: %s", route, document)
			}
		}
		return nil
	}
}

// slowGuards makes the kinds of guardCart's objects the last to be listed.
func slowGuards(ctx context.Context, r cluster.Request) *apierrors.StatusError {
	if r.IsRead() && slices.Contains([]string{"services", "kongplugins", "kongclusterplugins", "backendtlspolicies"}, r.Resource) {
		select {
		case <-time.After(2 * time.Second):
		case <-ctx.Done():
		}
	}
	return nil
}

func TestAfterAnOutageNoPushHasARouteWithoutItsGuards(t *testing.T) {
	s, p := settledExample(t)
	p.link.SetFault(tooManyRequests)
	p.link.EndWatches()
	s.await("the outage is noticed", p.kindIs("HTTPRoute", "unreachable"), p.kindIs("Service", "unreachable"))
	s.guardCart()
	s.Apply(t, routeTo("more", "edge"))
	p.link.SetFault(slowGuards)
	s.await("the route is served", p.kong.has("routes", moreRoute), s.status(moreRoute, "Programmed=True"), p.holdsNothing)
	s.expect("it always had its guards", p.kong.neverServedBare(moreRoute))
}

func TestWhenCRDsAndObjectsComeTogetherNoPushHasARouteWithoutItsGuards(t *testing.T) {
	s := newBareSite(t)
	p := s.readyPod()
	p.link.SetFault(slowGuards)
	s.InstallCRDs(t, slices.Concat(
		gatewayCRDs(t, "GatewayClass", "Gateway", "HTTPRoute", "BackendTLSPolicy"), kongCRDs(t, "KongPlugin", "KongClusterPlugin"))...)
	s.ApplyFile(t, "testdata/class.yaml", "testdata/cart-guards.yaml")
	s.Apply(t, `
apiVersion: v1
kind: Service
metadata: {name: cart, annotations: {konghq.com/plugins: cart-auth}}
spec: {ports: [{name: http, port: 80}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec: {gatewayClassName: kong, listeners: [{name: http, protocol: HTTP, port: 80}]}
`+routeTo("more", "edge"))
	s.await("the route is served", p.kong.has("routes", moreRoute), s.status(moreRoute, "Programmed=True"), p.holdsNothing)
	s.expect("it always had its guards", p.kong.neverServedBare(moreRoute))
}

func TestRoutesGrantedLateWaitForTheirPolicies(t *testing.T) {
	s := newExampleSite(t)
	s.guardCart()
	p := s.newPod()
	grantAll := p.forbid("backendtlspolicies")
	grantRoutes := p.forbid("gatewayclasses")
	p.start().WaitReady()

	grantRoutes()
	s.await("the route says what it waits for", s.explains(cartRoute, "backendtlspolicies"), p.holdsBack("BackendTLSPolicy"))
	grantAll()
	s.await("the route is served", p.kong.has("routes", cartRoute), s.status(cartRoute, "Programmed=True"), p.holdsNothing)
	s.expect("it always had its guards", p.kong.neverServedBare(cartRoute))
}

func TestNewRoutesWaitWhileKongClusterPluginsAreForbidden(t *testing.T) {
	s, p := settledExample(t)
	grant := p.forbid("kongclusterplugins")
	p.link.EndWatches()
	s.await("the kind is forbidden", p.kindIs("KongClusterPlugin", "forbidden"))
	s.guardCart()
	s.Apply(t, routeTo("more", "edge"))
	s.await("the route says what it waits for", s.status(moreRoute, "Programmed=False/Pending"), s.explains(moreRoute, "kongclusterplugins"),
		p.holdsBack("KongClusterPlugin"))
	s.await("endpoints and other guards flow", p.kong.sends(cartRoute, s.moveCart("192.0.2.21")), p.kong.has("plugins", servicePlugin))

	grant()
	s.await("the route is served", p.kong.has("routes", moreRoute), s.status(moreRoute, "Programmed=True"), p.holdsNothing)
	s.expect("it always had its guards", p.kong.neverServedBare(moreRoute))
}

func TestEndpointsFlowWhileAGlobalPluginLacksItsSecret(t *testing.T) {
	const (
		retired = "HTTPRoute default/retired"
		edited  = "HTTPRoute default/edited"
	)
	s, p := settledExample(t)
	s.Apply(t, routeTo("retired", "edge")+routeTo("edited", "edge"))
	s.patch(edited, "spec: {hostnames: [a.example.com, b.example.com]}")
	s.await("all is served", p.kong.has("routes", retired), p.kong.mentions("b.example.com"))
	s.Apply(t, `
apiVersion: configuration.konghq.com/v1
kind: KongClusterPlugin
metadata: {name: wall, labels: {global: "true"}, annotations: {kubernetes.io/ingress.class: kong}}
plugin: key-auth
configFrom: {secretKeyRef: {namespace: default, name: wall, key: config}}`)
	s.await("the plugin says why", s.status(globalPlugin, "Programmed=False"), p.holdsBack("KongClusterPlugin wall"))

	s.Apply(t, routeTo("more", "edge"))
	s.await("a new route waits", s.explains(moreRoute, "KongClusterPlugin wall"), s.warned(moreRoute, "held back"))
	s.remove(retired)
	s.patch(edited, "spec: {hostnames: [a.example.com]}")
	target := s.moveCart("192.0.2.21")
	s.await("endpoints flow, and what is gone answers 500", p.kong.sends(cartRoute, target), p.kong.fails(retired), p.kong.sends(edited, target, "500"))
	s.expect("the new route is not out", p.kong.lacks(moreRoute))

	s.Apply(t, "{apiVersion: v1, kind: Secret, metadata: {name: wall}, stringData: {config: '{}'}}")
	s.await("all is served", p.kong.has("plugins", globalPlugin), p.kong.sends(moreRoute, target), p.kong.lacks(retired), p.kong.sends(edited, target),
		s.status(moreRoute, "Programmed=True"), p.holdsNothing)
}

func TestSecretThatAnswers500CostsOnlyWhatReadsIt(t *testing.T) {
	s, p := settledExample(t)
	p.link.SetFault(func(_ context.Context, r cluster.Request) *apierrors.StatusError {
		if r.URL.Query().Get("fieldSelector") == "metadata.name=guard" {
			return apierrors.NewInternalError(errors.New("it cannot be decrypted"))
		}
		return nil
	})
	s.Apply(t, `
{apiVersion: v1, kind: Secret, metadata: {name: guard}, stringData: {config: '{}'}}
---
apiVersion: configuration.konghq.com/v1
kind: KongPlugin
metadata: {name: guard}
plugin: key-auth
configFrom: {secretKeyRef: {name: guard, key: config}}`)
	s.apply("guarded.yaml")
	s.await("its reader fails, visibly", p.kong.fails(guardedRoute), s.explains(guardedRoute, "Secret default/guard"), p.holdsBack("Secret default/guard"))
	s.Apply(t, routeTo("more", "edge"))
	target := s.moveCart("192.0.2.21")
	s.await("all else flows", p.kong.sends(cartRoute, target), p.kong.sends(moreRoute, target))

	p.link.SetFault(nil)
	s.await("its reader is served", p.kong.sends(guardedRoute, target), s.status(guardedRoute, "Programmed=True"), p.holdsNothing)
	s.expect("never without its plugin", p.kong.neverUnguarded)
}

func TestEndpointsFlowWhileKongFindsTheConfigTooLarge(t *testing.T) {
	s := newExampleSite(t)
	p := s.newPod()
	p.kong.interceptPushes("/more", tooLarge)
	p.start()
	s.await("the example is served", p.servesExample())
	s.Apply(t, routeTo("more", "edge"))
	s.await("the route says why it waits", s.explains(moreRoute, "413"), p.holdsBack("413"))
	s.await("endpoints flow", p.kong.sends(cartRoute, s.moveCart("192.0.2.21")))
	s.remove(moreRoute)
	s.await("the hold ends", p.holdsNothing)
}

func tooLarge(w http.ResponseWriter, _ *http.Request) {
	w.WriteHeader(http.StatusRequestEntityTooLarge)
}
