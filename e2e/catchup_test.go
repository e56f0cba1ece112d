package e2e

import (
	"errors"
	"fmt"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

const (
	newRoute        = "HTTPRoute default/more"
	globalGuard     = "KongClusterPlugin everywhere"
	globalGuardYAML = `---
apiVersion: configuration.konghq.com/v1
kind: KongClusterPlugin
metadata: {name: everywhere, labels: {global: "true"}, annotations: {kubernetes.io/ingress.class: kong}}
plugin: key-auth
`
)

// neverWithout wants every config so far that has the route to have the plugin too.
func (k *kong) neverWithout(route, plugin string) check {
	return func() error {
		for i, document := range k.history() {
			c, err := parseConfig(document)
			if err != nil {
				return err
			}
			if len(c.from("routes", route)) > 0 && len(c.from("plugins", plugin)) == 0 {
				return fmt.Errorf("config %d has %s without %s", i+1, route, plugin)
			}
		}
		return nil
	}
}

// letsOnlyEndpointsThrough is for a pod that has been given newRoute, and cannot yet see its guard.
func (s *site) letsOnlyEndpointsThrough(p *pod) {
	s.t.Helper()
	s.await("routes are watched, and endpoints flow", p.watches("httproutes"), p.kong.sends(cartRoute, s.moveCart("192.0.2.21")))
	s.hold(quietPeriod, "the new route waits", p.kong.lacks(newRoute))
}

func TestRouteMadeDuringAnOutageWaitsForItsServicesPlugin(t *testing.T) {
	s, p := settledExample(t)
	p.link.SetFault(internalError)
	p.link.EndWatches()
	s.Apply(t, "{apiVersion: configuration.konghq.com/v1, kind: KongPlugin, metadata: {name: lock}, plugin: key-auth}")
	s.patch("Service default/cart", "metadata: {annotations: {konghq.com/plugins: lock}}")
	s.Apply(t, routeTo("more", "edge"))

	release := p.delayReads("services")
	s.letsOnlyEndpointsThrough(p)
	release()
	s.await("the route is served", p.kong.has("routes", newRoute))
	s.expect("it always had the plugin", p.kong.neverWithout(newRoute, "KongPlugin default/lock"))
}

func TestRouteThatArrivesWithACRDWaitsForItsGlobalPlugin(t *testing.T) {
	s := newBareSite(t, gatewayCRDs(t, "GatewayClass", "Gateway", "HTTPRoute")...)
	s.applyExample()
	p := s.readyPod()
	s.await("the example is served", p.servesExample())

	release := p.delayReads("kongclusterplugins")
	s.InstallCRDs(t, kongCRDs(t, "KongClusterPlugin")...)
	s.Apply(t, globalGuardYAML+routeTo("more", "edge"))
	s.letsOnlyEndpointsThrough(p)
	release()
	s.await("the route is served", p.kong.has("routes", newRoute))
	s.expect("it always had the plugin", p.kong.neverWithout(newRoute, globalGuard))
}

func TestRouteWaitsWhileClusterPluginsAreForbidden(t *testing.T) {
	s, p := settledExample(t)
	grant := p.forbid("kongclusterplugins")
	p.link.CloseWatches()
	s.Apply(t, globalGuardYAML+routeTo("more", "edge"))
	s.letsOnlyEndpointsThrough(p)
	s.await("the wait is told", p.metricIsPositive("konglet_config_held"), func() error {
		body, _ := p.Probe("/readyz")
		return mentions("/readyz", body, "permission", "kongclusterplugins")
	})
	grant()
	s.await("the route is served", p.kong.has("routes", newRoute))
	s.expect("it always had the plugin", p.kong.neverWithout(newRoute, globalGuard))
}

func TestRoutesThatAreGrantedLateWaitForTheirPolicies(t *testing.T) {
	s := newExampleSite(t)
	p := s.newPod("--watch-namespace=default", "--enable-controller-kongclusterplugin=false")
	grantPolicies := p.forbidByProxy("backendtlspolicies")
	p.mayBeForbidden = true
	s.remove("ClusterRoleBinding " + p.account)
	p.awaitForbidden("gateway.networking.k8s.io", "gatewayclasses")
	p.start().WaitReady()

	s.LeastPrivilege(t, p.account, p.flags...)
	s.await("Gateway API is read", p.watches("gatewayclasses"), p.watches("namespaces"), p.watches("httproutes"))
	s.hold(quietPeriod, "the route waits", p.kong.lacks(cartRoute))
	grantPolicies()
	s.await("the route is served", p.servesExample())
}

// forbidByProxy answers 403 for a resource, whatever the roles say, until grant is called.
func (p *pod) forbidByProxy(resource string) (grant func()) {
	p.link.SetFault(failing("list", resource, apierrors.NewForbidden(schema.GroupResource{Resource: resource}, "", errors.New("no role"))))
	return func() { p.link.SetFault(nil) }
}
