package e2e

import (
	"fmt"
	"testing"
	"time"
)

func TestBackendTLSPolicyForNoPortIsNotAcceptedAndFailsItsService(t *testing.T) {
	const route, policy = "HTTPRoute default/verified", "BackendTLSPolicy default/verified"
	s, p := settledExample(t)
	s.Apply(t, fmt.Sprintf("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: ca}\ndata: {ca.crt: %q}", newKeyPair(t, time.Hour).cert))
	s.apply("verified-backend.yaml")
	s.patch(policy, "spec: {targetRefs: [{group: core, kind: Service, name: verified, sectionName: htps}]}")
	s.await("the Service fails", p.kong.fails(route), s.status(policy, "Accepted=False/TargetNotFound"), s.warned(route, "htps"), p.servesExample())
	s.patch(policy, "spec: {targetRefs: [{group: core, kind: Service, name: verified, sectionName: https}]}")
	s.await("and is verified once the port is mended",
		p.kong.sends(route, "verified.example.com:443"), p.kong.mentions(`"tls_verify":true`), s.status(policy, "Accepted=True"))
}

func TestListenerServesTheCertificateThatItHasAndClosesItsRoutesWithNone(t *testing.T) {
	const route = "HTTPRoute default/admin"
	s := newExampleSite(t)
	pair := newKeyPair(t, time.Hour)
	s.Apply(t, pair.secret("shop"))
	s.patch(edgeGateway, `spec: {listeners: [{name: http, protocol: HTTP, port: 80},
  {name: shop, protocol: HTTPS, port: 443, hostname: shop.example.com, tls: {certificateRefs: [{name: shop}, {name: gone}]}}]}`)
	s.Apply(t, routeTo("admin", "edge, sectionName: shop"))
	p := s.readyPod()
	s.await("the first is served", p.kong.presents("shop.example.com", pair), s.status(route, "Programmed=True"),
		s.status(edgeGateway+"#shop", "ResolvedRefs=False/InvalidCertificateRef", "Programmed=True"))
	s.remove("Secret default/shop")
	s.await("without it the route is closed", p.kong.fails(route), s.status(route, "Accepted=True", "Programmed=False"),
		s.status(edgeGateway+"#shop", "Programmed=False"))
}
