package e2e

import (
	"bytes"
	"errors"
	"os"
	"testing"
	"time"

	"github.com/konglet/konglet/e2e/cluster"
)

func TestFromNoCRDsToAConfiguredKong(t *testing.T) {
	p, _ := lateKong(t)
	p.crdComesAndGoes(3)
	p.terminate()
}

// lateKong starts a pod with no CRDs and no Kong, and returns how long after
// Kong's arrival it was ready.
func lateKong(t testing.TB) (*pod, time.Duration) {
	s := newBareSite(t)
	p := s.newPod("--log-format=json")
	p.kong.stop()
	p.start()
	s.await("the sidecar says that it waits for Kong", p.unready("kong"))

	p.kong.resume()
	return p, s.timed("a Kong that came late is ready, with no routes", p.Ready, p.kong.configured)
}

// crdComesAndGoes goes on from lateKong. It returns the longest wait from a CRD
// being served to its kind being read.
func (p *pod) crdComesAndGoes(rounds int) (longest time.Duration) {
	s, t := p.site, p.site.t
	s.InstallCRDs(t, gatewayCRDs(t, "GatewayClass", "Gateway", "ReferenceGrant")...)
	s.await("only the route kind is absent", p.kindIs("Gateway", "running"), p.kindIs("HTTPRoute", "absent"))
	leftAlone := func() (unread check) {
		s.await("the poll that found the kind absent has ended", p.pollsDiscovery())
		unread = nothingNew("reads", func() []cluster.Request { return p.reads("httproutes") })
		s.hold(quietPeriod, "the absent kind is left alone", unread, not(p.watches("httproutes")), p.Ready)
		return unread
	}
	unread := leftAlone()
	for range rounds {
		s.InstallCRDs(t, gatewayCRDs(t, "HTTPRoute")...)
		longest = max(longest, s.timed("HTTPRoutes are read", not(unread)))
		s.applyExample()
		s.await("the example is served", p.servesExample(), p.fileHoldsWhatKongDoes,
			s.attached(1), s.addressed(edgeGateway, publishAddress))
		s.atRest(p)

		s.RemoveCRDs(t, "HTTPRoute")
		s.await("the route is gone", p.kong.lacks(cartRoute), s.attached(0), p.kindIs("HTTPRoute", "absent"))
		unread = leftAlone()
	}
	if errs := p.logLinesAfter([]string{"accepted the configuration"}, `"error"`); len(errs) > 0 {
		t.Errorf("CRDs coming and going were logged as errors:\n%s", errs)
	}
	return longest
}

func (p *pod) watches(resource string) check {
	return func() error { return p.link.Watching(resource) }
}

func not(c check) check {
	return func() error {
		if c() == nil {
			return errors.New("it has not happened")
		}
		return nil
	}
}

func (p *pod) fileHoldsWhatKongDoes() error {
	stored, err := os.ReadFile(p.configFile)
	if err == nil && !bytes.Equal(bytes.TrimSpace(stored), bytes.TrimSpace(p.kong.current())) {
		err = errors.New("the file and Kong differ")
	}
	return err
}

// terminate wants a clean exit, and returns how long that took.
func (p *pod) terminate() time.Duration {
	p.site.t.Helper()
	start := time.Now()
	if code := p.Terminate(); code != 0 {
		p.site.t.Fatalf("SIGTERM gave exit code %d, want 0", code)
	}
	return time.Since(start)
}

// A holdup is something that a sidecar may be waiting for when it is told to end.
type holdup struct {
	name    string
	disturb func(*pod)
}

func holdups() []holdup {
	return []holdup{
		{"nothing", func(*pod) {}},
		{"a silent API server", func(p *pod) { p.link.DropPackets() }},
		{"a busy API server", func(p *pod) { p.link.SetFault(tooManyRequests); p.link.EndWatches() }},
		{"a Kong that is away", func(p *pod) { p.kong.stop() }},
	}
}

// terminateDuring returns the longer of two exits: that of a sidecar which met
// the holdup, and that of one which started with it.
func (h holdup) terminateDuring(t testing.TB) time.Duration {
	s, p := settledExample(t)
	h.disturb(p)
	s.moveCart("192.0.2.21")
	s.hold(time.Second, "the sidecar is alive", p.healthy)
	first := p.terminate()

	s.await("a sidecar that starts that way is alive", p.start().healthy)
	return max(first, p.terminate())
}

func TestSIGTERMEndsTheSidecarWhateverItWaitsFor(t *testing.T) {
	t.Parallel()
	for _, h := range holdups() {
		t.Run(h.name, func(t *testing.T) { h.terminateDuring(t) })
	}
}

func (p *pod) healthy() error {
	_, err := p.Probe("/healthz")
	return err
}
