package e2e

import (
	"context"
	"errors"
	"net/http"
	"os"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/konglet/konglet/e2e/cluster"
)

// failing refuses one verb on one resource. Watches count as lists, since a
// watch can stand in for one.
func failing(verb, resource string, refusal *apierrors.StatusError) cluster.Fault {
	return func(_ context.Context, r cluster.Request) *apierrors.StatusError {
		if r.Resource == resource && (r.Verb == verb || r.Verb == "watch" && verb == "list") {
			return refusal
		}
		return nil
	}
}

func tooManyRequests(context.Context, cluster.Request) *apierrors.StatusError {
	return apierrors.NewTooManyRequests("the server is busy", 1)
}

// delayReads holds back the replies about a resource until release is called.
func (p *pod) delayReads(resource string) (release func()) {
	held, release := context.WithCancel(p.site.t.Context())
	p.link.SetFault(func(ctx context.Context, r cluster.Request) *apierrors.StatusError {
		if r.Resource == resource {
			select {
			case <-held.Done():
			case <-ctx.Done():
			}
		}
		return nil
	})
	return release
}

func TestFirstPushWaitsForEveryList(t *testing.T) {
	t.Parallel()
	for resource, kind := range map[string]string{
		"ingresses": "Ingress", "endpointslices": "EndpointSlice", "secrets": "Secret",
		"gatewayclasses": "GatewayClass", "kongclusterplugins": "KongClusterPlugin",
	} {
		t.Run(kind, func(t *testing.T) {
			s := newExampleSite(t)
			s.apply("ingress.yaml")
			s.apply("consumer.yaml")
			p := s.newPod()
			unpushed, release := p.kong.noMorePushes(), p.delayReads(resource)
			p.start()
			s.await("the sidecar says what it waits for", p.unready(kind))
			s.hold(quietPeriod, "nothing is pushed", unpushed, p.unready())

			release()
			p.WaitReady()
			s.expect("the first config was whole", p.kong.pushed(1), p.kong.alwaysSent(cartRoute, shopIngress),
				p.kong.has("keyauth_credentials", aliceKey))
		})
	}
}

func TestAPIErrorsAreNeverTakenForAnEmptyCluster(t *testing.T) {
	t.Parallel()
	broken := apierrors.NewInternalError(errors.New("etcd is away"))
	tests := map[string]cluster.Fault{
		"discovery fails":     failing("discover", "", apierrors.NewServiceUnavailable("starting")),
		"a route list fails":  failing("list", "httproutes", broken),
		"a route list is 404": failing("list", "httproutes", notFound),
		"endpoints fail":      failing("list", "endpointslices", broken),
	}
	for name, fault := range tests {
		t.Run(name, func(t *testing.T) {
			s, p := settledExample(t)
			s.atRest(p)
			p.terminate()
			must(t, os.Remove(p.configFile))

			p.link.SetFault(fault)
			unmoved := all(p.kong.noMorePushes(), s.untouched(edgeGateway), s.untouched(cartRoute))
			s.await("the sidecar is back", p.start().healthy)
			s.hold(2*quietPeriod, "Kong and the statuses keep what they have", unmoved, p.unready())

			p.link.SetFault(nil)
			p.WaitReady()
			s.expect("no config lacked the route", p.kong.alwaysSent(cartRoute))
		})
	}
}

func TestReadyOnlyOnceKongHasAccepted(t *testing.T) {
	s := newExampleSite(t)
	p := s.newPod()
	p.kong.answerPushes(http.StatusServiceUnavailable)
	unpushed := p.kong.noMorePushes()
	p.start()
	s.await("a push is tried", not(unpushed))
	s.hold(quietPeriod, "the sidecar waits", p.unready(), not(s.status(edgeGateway, "Programmed=True")))
	if _, err := os.Stat(p.configFile); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("a config that Kong did not accept was stored (%v)", err)
	}
	p.kong.answerPushes(0)
	s.await("it is tried again", p.Ready, p.servesExample())
}

func TestKongThatRestartsEmptyGetsItsConfigBack(t *testing.T) { restartKong(t) }

// restartKong does so at once and then after an outage, and returns the longer
// wait for the config.
func restartKong(t testing.TB) (longest time.Duration) {
	s, p := settledExample(t)
	for _, outage := range []bool{false, true} {
		if outage {
			p.kong.stop()
			s.await("the sidecar has missed Kong", p.kong.isPolled())
			s.hold(2*quietPeriod, "it stays ready", p.Ready)
		}
		p.kong.restartEmpty()
		longest = max(longest, s.timed("Kong has the route again", p.kong.has("routes", cartRoute)))
		s.await("all is as it was", p.Ready, p.servesExample())
	}
	s.atRest(p)
	return longest
}

func TestGatewayWaitsWhileNoKongAnswers(t *testing.T) {
	s := newExampleSite(t)
	p := s.newPod()
	p.kong.stop()
	s.await("the sidecar is up", p.start().healthy)
	s.hold(quietPeriod, "the Gateway is neither Programmed nor refused",
		not(s.status(edgeGateway, "Programmed=True")), not(s.status(edgeGateway+"#http", "Accepted=False")))
	p.kong.resume()
	s.await("it is Programmed", p.servesExample(), s.status(edgeGateway+"#http", "Accepted=True", "Programmed=True"))
}

func TestOthersObjectsCauseNoPushAndNoWrite(t *testing.T) {
	s, p := settledExample(t)
	s.atRest(p)
	unmoved := all(p.kong.noMorePushes(), p.noMoreWrites())
	s.apply("foreign.yaml")
	s.Apply(t, routeTo("theirs", "foreign"))
	s.patch(cartRoute, "metadata: {labels: {team: shop}}")
	s.patch("Service default/cart", "metadata: {annotations: {owner: shop}}")
	s.hold(quietPeriod, "nothing moves", unmoved)
}

// The other tests run on whichever etcd is installed, where lists may not stream.
func TestInitialListsMayBeStreamed(t *testing.T) { restartStreamingServer(t) }

// restartStreamingServer returns how long after the restart a change reached Kong.
func restartStreamingServer(t testing.TB) time.Duration {
	s := borrowSite(t, &streaming)
	s.InstallCRDs(t, gatewayCRDs(t, "GatewayClass", "Gateway", "HTTPRoute")...)
	s.applyExample()
	p := s.readyPod()
	s.await("the example is served", p.servesExample(), p.kong.pushed(1))

	p.mayBeForbidden = true
	s.StopAPIServer()
	s.StartAPIServer(t)
	took := s.timed("Kong has caught up", p.kong.sends(cartRoute, s.moveCart("192.0.2.21")))
	s.expect("no config lacked the route", p.kong.alwaysSent(cartRoute))
	return took
}
