package e2e

import (
	"fmt"
	"testing"

	"github.com/konglet/konglet/e2e/cluster"
	"github.com/konglet/konglet/kong/kongtest"
)

// Some objects of kongkinds.yaml.
const (
	guardedIngress = "Ingress default/shop"
	patchedPlugin  = "KongPlugin default/auth"
	cartFacade     = "KongServiceFacade default/cart"
	hashPolicy     = "KongUpstreamPolicy default/by-user"
	goldMember     = "KongConsumer default/alice"
	goldGroup      = "KongConsumerGroup default/gold"
)

const facadeGate = "--feature-gates=KongServiceFacade=true"

func newKongKindsSite(t *testing.T) *site {
	s := newExampleSite(t)
	s.apply("kongkinds.yaml")
	return s
}

func (p *pod) servesGuardedIngress() check {
	return all(p.kong.sends(guardedIngress, "192.0.2.11:8080", "192.0.2.12:8080"), p.kong.has("plugins", patchedPlugin))
}

func (s *site) programmed(refs ...string) check {
	var checks []check
	for _, ref := range refs {
		checks = append(checks, s.status(ref, "Programmed=True"))
	}
	return all(checks...)
}

func TestEachOfKongsKindsIsServedOrSaysWhyNot(t *testing.T) {
	s := newKongKindsSite(t)
	p := s.readyPod(facadeGate)
	s.await("all is served", p.servesGuardedIngress(), s.addressed(guardedIngress, publishAddress),
		s.programmed(patchedPlugin, cartFacade, hashPolicy, goldMember, "KongClusterPlugin ids", "KongVault env"),
		p.kong.has("vaults", "KongVault env"), p.kong.has("plugins", "KongClusterPlugin ids"), p.kong.has("keyauth_credentials", "Secret default/alice"),
		p.kong.mentions("first-token"), p.kong.mentions(`"slots":123`), p.kong.mentions(`"http_failures":2`))
	s.await("what is not served says so", s.status(goldGroup, "Programmed=False/Invalid"), s.explains(goldGroup, "Enterprise"),
		s.warned("KongLicense licence", "needs Kong Enterprise"), s.status("KongCustomEntity default/entity", "Programmed=False/Invalid"))
	s.atRest(p)

	s.patch("Secret default/auth", `stringData: {names: '["second-token"]'}`)
	s.await("a plugin follows its Secret", p.kong.mentions("second-token"))
	s.remove("Secret default/auth")
	s.await("and fails its routes without it", p.kong.fails(guardedIngress), s.status(patchedPlugin, "Programmed=False/Invalid"),
		s.warned(guardedIngress, "KongConfigurationTranslationFailed", "Secret default/auth"), p.servesExample())
	s.apply("kongkinds.yaml")
	s.await("until it is back", p.servesGuardedIngress(), s.programmed(patchedPlugin))

	s.patch(cartFacade, "metadata: {annotations: {konghq.com/upstream-policy: null}}")
	s.await("a policy loses the ancestor that left it", s.inspect(hashPolicy, func(o *object) error {
		return equal("the ancestors", []int{len(o.Status.Ancestors)}, []int{0})
	}))
}

func TestKongEnterpriseGetsConsumerGroups(t *testing.T) {
	s := newKongKindsSite(t)
	p := s.newPod(facadeGate)
	p.kong = newStandIn(t, kongtest.Options{Enterprise: true})
	p.start()
	s.await("the group is served", s.programmed(goldGroup, goldMember), p.kong.has("consumer_groups", goldGroup),
		p.kong.mentions("consumer_group_consumers"))
}

func TestStreamIngressesAreServedOnKongsPorts(t *testing.T) {
	const tcp, udp = "TCPIngress default/dns", "UDPIngress default/dns"
	s := newSite(t)
	s.apply("streamingresses.yaml")
	p := s.newPod("--publish-status-address="+publishAddress, "--publish-status-address-udp=192.0.2.53")
	p.kong = newStandIn(t, kongtest.Options{StreamListen: []string{"0.0.0.0:9000", "0.0.0.0:9053 udp"}})
	p.start()
	s.await("both are served", p.kong.sends(tcp, "dns.default.svc:53"), p.kong.sends(udp, "dns.default.svc:53"),
		s.addressed(tcp, publishAddress), s.addressed(udp, "192.0.2.53"), s.warned(tcp, "not on 9999"))
}

func TestClasslessIngressIsServedOnlyWhileOurClassIsTheDefault(t *testing.T) {
	const classless = "Ingress default/classless"
	s := newExampleSite(t)
	s.Apply(t, `
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: classless}
spec: {defaultBackend: {service: {name: cart, port: {name: http}}}}`)
	p := s.readyPod()
	s.expect("it is not ours", p.kong.lacks(classless), s.addressed(classless))
	s.Apply(t, `
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata: {name: kong, annotations: {ingressclass.kubernetes.io/is-default-class: "true"}}
spec: {controller: ingress-controllers.konghq.com/kong}`)
	s.await("it is ours", p.kong.has("routes", classless), s.addressed(classless, publishAddress))

	blind := s.readyPod("--enable-controller-ingress-class-networkingv1=false")
	s.expect("without the lookup there is no default", blind.kong.lacks(classless))
	s.remove("IngressClass kong")
	s.await("it is no longer ours", p.kong.lacks(classless))
}

func TestInstanceOfAnotherClassWritesNothingOnWhatItDoesNotUse(t *testing.T) {
	s := newKongKindsSite(t)
	ours := s.readyPod(facadeGate)
	s.await("all is programmed", s.programmed(patchedPlugin, cartFacade, hashPolicy, goldMember))
	s.atRest(ours)
	other := s.readyPod("--ingress-class=other", "--gateway-api-controller-name=example.com/other", "--election-id=other")
	s.await("the other instance leads", func() error {
		_, err := cluster.Get[object](t, s.Cluster, "Lease", "konglet/other")
		return err
	})
	s.hold(quietPeriod, "it writes no status", func() error {
		for _, write := range other.link.Writes() {
			if write.Resource != "events" && write.Resource != "konglicenses" { // A KongLicense has no class.
				return fmt.Errorf("it asked to %s", write)
			}
		}
		return nil
	})
}

func TestStartingReplicaLeavesAddressAndProgrammedAlone(t *testing.T) {
	s := newKongKindsSite(t)
	first := s.readyPod(facadeGate)
	s.await("all is programmed", s.addressed(guardedIngress, publishAddress), s.programmed(patchedPlugin, hashPolicy, goldMember))
	s.atRest(first)
	first.terminate()
	untouched := all(s.untouched(guardedIngress), s.untouched(patchedPlugin), s.untouched(hashPolicy), s.untouched(goldMember))

	second := s.newPod(facadeGate)
	second.kong.stop()
	second.start()
	s.await("it has synced", second.unready("data plane"), second.idle)
	s.hold(quietPeriod, "nothing is downgraded", untouched)
	second.kong.resume()
	s.await("it takes over", second.Ready, second.leads())
	s.hold(quietPeriod, "nothing is rewritten", untouched)
}

func TestClusterPluginDoesNotStandInForAForbiddenKongPlugin(t *testing.T) {
	s := newKongKindsSite(t)
	s.Apply(t, `
apiVersion: configuration.konghq.com/v1
kind: KongClusterPlugin
metadata: {name: auth, annotations: {kubernetes.io/ingress.class: kong}}
plugin: cors`)
	p := s.newPod(facadeGate)
	grant := p.forbid("kongplugins")
	p.start()
	s.await("only what names a plugin fails", p.Ready, p.kong.fails(guardedIngress), s.warned(guardedIngress, "cannot be listed"), p.servesExample())
	grant()
	s.await("the KongPlugin is applied", p.servesGuardedIngress())
	for i, document := range p.kong.history() {
		c, err := parseConfig(document)
		must(t, err)
		if len(c.from("plugins", "KongClusterPlugin auth")) > 0 {
			t.Errorf("config %d has the KongClusterPlugin", i+1)
		}
	}
}
