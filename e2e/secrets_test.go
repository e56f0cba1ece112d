package e2e

import (
	"context"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/konglet/konglet/e2e/cluster"
	"github.com/konglet/konglet/kong/kongtest"
)

// The objects of consumer.yaml and ingress.yaml.
const (
	aliceConsumer = "KongConsumer default/alice"
	aliceKey      = "Secret default/alice-key"
	shopIngress   = "Ingress default/shop"
)

// terminateTLS gives the example's Gateway an HTTPS listener for each Secret,
// named after it.
func (s *site) terminateTLS(secrets ...string) {
	s.t.Helper()
	listeners := []string{"{name: http, protocol: HTTP, port: 80}"}
	for _, name := range secrets {
		listeners = append(listeners, fmt.Sprintf(
			"{name: %[1]s, protocol: HTTPS, port: 443, hostname: %[1]s.example.com, tls: {certificateRefs: [{name: %[1]s}]}}", name))
	}
	s.patch(edgeGateway, "spec: {listeners: ["+strings.Join(listeners, ", ")+"]}")
}

// secretsRead returns the field selector of each request for Secrets' bodies.
func (p *pod) secretsRead() []string {
	var selectors []string
	for _, r := range p.link.Requests(func(r cluster.Request) bool { return r.Resource == "secrets" && !r.MetadataOnly }) {
		selectors = append(selectors, r.URL.Query().Get("fieldSelector"))
	}
	return selectors
}

func TestSecretIsReadOnlyWhileSomethingRefersToIt(t *testing.T) {
	s := newExampleSite(t)
	first, renewed := newKeyPair(t, time.Hour), newKeyPair(t, time.Hour)
	s.Apply(t, first.secret("unrelated"))
	s.terminateTLS("shop")
	p := s.readyPod()
	s.await("the listener waits for its Secret", s.status(edgeGateway+"#shop", "ResolvedRefs=False/InvalidCertificateRef"))

	for _, pair := range []keyPair{first, renewed} {
		s.Apply(t, pair.secret("shop"))
		s.await("the certificate is served", p.kong.presents("shop.example.com", pair), s.status(edgeGateway+"#shop", "Programmed=True"))
	}
	must(t, equal("the Secrets read", slices.Compact(p.secretsRead()), []string{"metadata.name=shop"}))

	s.terminateTLS()
	s.await("the certificate is gone", p.kong.lacks("Secret default/shop"))
	unread := nothingNew("reads of Secrets", p.secretsRead)
	s.Apply(t, first.secret("shop")+renewed.secret("unrelated"))
	s.hold(quietPeriod, "no Secret is read", unread)
}

func TestSecretThatCannotBeReadJustNowIsNotTakenForMissing(t *testing.T) {
	s := newExampleSite(t)
	old, renewed := newKeyPair(t, time.Hour), newKeyPair(t, time.Hour)
	s.Apply(t, old.secret("shop")+renewed.secret("renewed"))
	s.terminateTLS("shop")
	p := s.readyPod()
	p.link.SetFault(func(_ context.Context, r cluster.Request) *apierrors.StatusError {
		if r.Resource == "secrets" && !r.MetadataOnly {
			return apierrors.NewServiceUnavailable("not now")
		}
		return nil
	})
	s.patch(edgeGateway, `spec: {listeners: [{name: http, protocol: HTTP, port: 80},
		{name: shop, protocol: HTTPS, port: 443, hostname: shop.example.com, tls: {certificateRefs: [{name: renewed}]}}]}`)
	s.await("the trouble is logged", p.logs("Secret default/renewed"))
	s.hold(quietPeriod, "the old certificate stays", p.kong.presents("shop.example.com", old))
	p.link.SetFault(nil)
	s.await("the new one follows", p.kong.presents("shop.example.com", renewed))
}

// The server keeps the generation that a copied manifest brings, and never raises it.
func TestSecretWithAGenerationIsStillRenewed(t *testing.T) {
	s := newExampleSite(t)
	s.terminateTLS("shop")
	s.Apply(t, strings.Replace(newKeyPair(t, time.Hour).secret("shop"), "metadata: {", "metadata: {generation: 1, ", 1))
	p, renewed := s.readyPod(), newKeyPair(t, time.Hour)
	s.patch("Secret default/shop", fmt.Sprintf("stringData: {tls.crt: %q, tls.key: %q}", renewed.cert, renewed.key))
	must(t, equal("its generation", []int64{s.get("Secret default/shop").Generation}, []int64{1}))
	s.await("the new certificate is served", p.kong.presents("shop.example.com", renewed))
}

func TestCertificateStaysWhileItsListenerIsNotProgrammed(t *testing.T) {
	s := newExampleSite(t)
	pair := newKeyPair(t, time.Hour)
	s.Apply(t, pair.secret("shop"))
	s.terminateTLS("shop")
	s.patch(edgeGateway, `status: {listeners: [{name: shop, attachedRoutes: 0, conditions: [
		{type: Programmed, status: "False", reason: Pending, message: "", lastTransitionTime: "2020-01-01T00:00:00Z"}]}]}`, "status")
	p := s.readyPod("--update-status=false")
	s.expect("the first config has it", p.kong.pushed(1), p.kong.presents("shop.example.com", pair))
}

func TestConsumerMayComeBeforeItsSecret(t *testing.T) {
	s, p := settledExample(t)
	s.apply("consumer.yaml")
	s.remove(aliceKey)
	s.await("the credential is missed", s.warned(aliceConsumer, "alice-key"), p.kong.lacks(aliceKey))
	s.apply("consumer.yaml")
	s.await("it works", p.kong.has("keyauth_credentials", aliceKey), s.status(aliceConsumer, "Programmed=True"))
}

func TestPlantedSecretAppearsOnlyInKongsConfig(t *testing.T) {
	const planted = "xyzzy-planted"
	s := newExampleSite(t)
	good, other := newKeyPair(t, time.Hour), newKeyPair(t, time.Hour)
	s.Apply(t, good.secret("good")+keyPair{good.cert, other.key}.secret("mismatched")+keyPair{planted, planted}.secret("garbled"))
	s.terminateTLS("good", "mismatched", "garbled")
	s.apply("planted.yaml")
	p := s.newPod("--log-level=trace", "--kong-admin-token="+planted+"-token")
	// Some of Kong's validators quote the value that they refuse.
	p.kong = newStandIn(t, kongtest.Options{Check: func(_ string, e kongtest.Entity) string {
		if config := fmt.Sprint(e["config"]); strings.Contains(config, "no header name") {
			return "bad header name in " + config
		}
		return ""
	}})
	p.kong.expectRefusals()
	p.start().WaitReady()
	s.await("each use of a secret has been served or reported",
		p.kong.mentions(planted+"-key"), p.kong.presents("good.example.com", good),
		s.status(edgeGateway+"#mismatched", "ResolvedRefs=False"), s.status(edgeGateway+"#garbled", "ResolvedRefs=False"),
		s.warned("KongConsumer default/same-key"), s.warned("KongConsumer default/bad-field"),
		s.warned("KongPlugin default/unknown-field"), s.warned("KongPlugin default/bad-value"),
		s.warned("KongPlugin default/not-yaml"), s.warned("KongPlugin default/bad-patch"))
	s.atRest(p)

	metrics, err := p.Metrics()
	must(t, err)
	readiness, err := p.Probe("/readyz")
	must(t, err)
	places := map[string]string{"the log": p.Log(), "the metrics": metrics, "/readyz": readiness}
	for _, kind := range []string{"Event", "Gateway", "HTTPRoute", "KongPlugin", "KongConsumer"} {
		objects, err := cluster.List[unstructured.Unstructured](t, s.Cluster, kind)
		must(t, err)
		places["a "+kind] = fmt.Sprint(objects)
	}
	secondLine := func(pem string) string { return strings.Split(pem, "\n")[1] }
	for _, secret := range []string{
		planted, base64.StdEncoding.EncodeToString([]byte(planted[:12])), secondLine(good.key), secondLine(other.key), p.user.BearerToken,
	} {
		for place, text := range places {
			if before, _, found := strings.Cut(text, secret); found {
				t.Errorf("%s has a secret, after: %s", place, before[max(0, len(before)-300):])
			}
		}
	}
}
