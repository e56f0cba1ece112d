package e2e

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"slices"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/konglet/konglet/e2e/cluster"
)

// forbid takes a resource out of the pod's ClusterRole until grant is called.
func (p *pod) forbid(resource string) (grant func()) {
	s := p.site
	s.t.Helper()
	p.mayBeForbidden = true
	role, err := cluster.Get[rbacv1.ClusterRole](s.t, s.Cluster, "ClusterRole", p.account)
	must(s.t, err)
	set := func(rules []rbacv1.PolicyRule) {
		patch, err := json.Marshal(map[string][]rbacv1.PolicyRule{"rules": rules})
		must(s.t, err)
		s.patch("ClusterRole "+p.account, string(patch))
	}
	var fewer []rbacv1.PolicyRule
	var group string
	for _, rule := range role.DeepCopy().Rules {
		if slices.Contains(rule.Resources, resource) {
			group = rule.APIGroups[0]
		}
		if rule.Resources = slices.DeleteFunc(rule.Resources, func(r string) bool { return r == resource }); len(rule.Resources) > 0 {
			fewer = append(fewer, rule)
		}
	}
	set(fewer)
	p.awaitForbidden(group, resource)
	return func() { set(role.Rules) }
}

// awaitForbidden waits until the server's cache of roles has lost a permission.
func (p *pod) awaitForbidden(group, resource string) {
	p.site.t.Helper()
	rule := rbacv1.PolicyRule{Verbs: []string{"list"}, APIGroups: []string{group}, Resources: []string{resource}}
	p.site.AwaitAccess(p.site.t, "konglet", p.account, "", rule, false)
}

func TestRolesAloneServeIngressInOneNamespace(t *testing.T) {
	s := newExampleSite(t)
	s.apply("ingress.yaml")
	s.apply("consumer.yaml")
	s.apply("duplicates.yaml") // Its consumers are in another namespace.
	p := s.newPod("--watch-namespace=default", "--enable-controller-kongclusterplugin=false")
	p.mayBeForbidden = true
	s.remove("ClusterRoleBinding " + p.account)
	p.awaitForbidden("gateway.networking.k8s.io", "gatewayclasses")
	p.start()
	s.await("what can be read is served", p.Ready, p.kong.sends(shopIngress, "192.0.2.11:8080", "192.0.2.12:8080"),
		s.addressed(shopIngress, publishAddress), s.status(aliceConsumer, "Programmed=True"),
		p.kong.lacks("KongConsumer aaa/same-key"), p.kong.lacks(cartRoute))
	s.await("Gateway API's needs are named", p.logs("list gatewayclasses", "cluster-wide"), p.logs("list namespaces", "cluster-wide"))
	s.atRest(p)
	s.hold(quietPeriod, "they are not named again", nothingNew("lines", func() []string { return p.logLines() }))

	s.LeastPrivilege(t, p.account, p.flags...)
	s.await("the grant takes effect with no restart", p.servesExample())
}

// A Role cannot cover KongClusterPlugins, so their list is forbidden whether or not they exist.
func TestRolesAloneNeedNoSwitchForAKindThatIsNotInstalled(t *testing.T) {
	s := newBareSite(t, kongCRDs(t, "KongPlugin")...)
	s.ApplyFile(t, "../examples/endpoints.yaml")
	s.Apply(t, "{apiVersion: v1, kind: Service, metadata: {name: cart}, spec: {ports: [{name: http, port: 80}]}}")
	s.apply("ingress.yaml")
	p := s.newPod("--watch-namespace=default")
	p.mayBeForbidden = true
	s.remove("ClusterRoleBinding " + p.account)
	p.awaitForbidden("configuration.konghq.com", "kongclusterplugins")
	p.start()
	s.await("the Ingress is served", p.Ready, p.kong.sends(shopIngress, "192.0.2.11:8080", "192.0.2.12:8080"),
		p.kindIs("KongClusterPlugin", "absent"))

	p.terminate()
	must(t, os.Remove(p.configFile))
	s.InstallCRDs(t, kongCRDs(t, "KongClusterPlugin")...)
	unpushed := p.kong.noMorePushes()
	s.await("once it is installed, its permission is named", p.start().unready("kongclusterplugins"))
	s.hold(2*quietPeriod, "and the first push waits", unpushed, p.unready("kongclusterplugins"))
}

func TestForbiddenKindAtStart(t *testing.T) {
	t.Parallel()
	tests := []struct {
		resource string
		// holdsBack is for kinds without which the config would be wrong, not smaller.
		holdsBack bool
	}{
		{"grpcroutes", false},
		{"ingressclasses", false},
		{"customresourcedefinitions", false},
		{"endpointslices", true},
		{"kongclusterplugins", true},
	}
	for _, test := range tests {
		t.Run(test.resource, func(t *testing.T) {
			s := newExampleSite(t)
			p := s.newPod()
			grant := p.forbid(test.resource)
			p.start()
			s.await("the permission is named", p.logs("permission", test.resource))
			if test.holdsBack {
				s.hold(quietPeriod, "nothing is pushed", p.kong.pushed(0), p.unready(test.resource))
				grant()
			}
			s.await("the example is served", p.Ready, p.servesExample())
		})
	}
}

func TestKindThatTurnsForbiddenKeepsItsCache(t *testing.T) {
	s, p := settledExample(t)
	grant := p.forbid("httproutes")
	p.link.EndWatches()
	s.await("the permission is named", p.logs("permission", "httproutes"))
	s.Apply(t, routeTo("more", "edge"))
	s.await("other kinds still flow", p.kong.sends(cartRoute, s.moveCart("192.0.2.21")), p.Ready)
	grant()
	s.await("the kind catches up", p.kong.has("routes", "HTTPRoute default/more"))
	s.expect("no config lacked the route", p.kong.alwaysSent(cartRoute))
}

// A restarting API server forbids everything until it has read its roles, and so
// does one where the roles are applied just after the pod.
func TestPassing403AtStartLeavesNoKindOut(t *testing.T) {
	t.Parallel()
	for _, resource := range []string{"httproutes", "gatewayclasses"} {
		t.Run(resource, func(t *testing.T) {
			s := newExampleSite(t)
			p := s.newPod()
			p.link.SetFault(func(_ context.Context, r cluster.Request) *apierrors.StatusError {
				if r.Verb == "discover" {
					return nil
				}
				return apierrors.NewForbidden(schema.GroupResource{Resource: r.Resource}, "", errors.New("no roles yet"))
			})
			p.start()
			s.await("the lists are forbidden", p.logs("permission", resource), p.logs("permission", "endpointslices"))

			release := p.delayReads(resource)
			s.hold(2*quietPeriod, "the slowest kind to recover is waited for", p.kong.pushed(0))
			release()
			s.await("the example is served", p.Ready, p.servesExample(), p.kong.alwaysSent(cartRoute))
		})
	}
}
