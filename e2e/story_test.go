package e2e

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"slices"
	"testing"
	"time"

	"github.com/konglet/konglet/e2e/cluster"
)

// How soon Konglet promises to act.
const (
	afterCRD      = 3 * time.Second
	afterKong     = 2 * time.Second
	afterSIGTERM  = 2 * time.Second
	afterOutage   = 6 * time.Second
	afterHandover = 2 * time.Second
	leaseLength   = 15 * time.Second
)

func TestFromNoCRDsToAConfiguredKong(t *testing.T) {
	s := newBareSite(t)
	p := s.newPod("--log-format=json")
	p.kong.stop()
	p.start()
	s.await("the sidecar says that it waits for Kong", p.unready("kong"))

	p.kong.resume()
	s.within(afterKong, "a Kong that came late is ready, with no routes", p.Ready, p.kong.configured)
	logged := len(p.logLines(`"error"`))

	s.InstallCRDs(t, gatewayCRDs(t, "GatewayClass", "Gateway", "ReferenceGrant")...)
	for range 3 {
		unread := nothingNew("reads", func() []cluster.Request { return p.reads("httproutes") })
		s.hold(quietPeriod, "the absent kind is left alone", unread, p.Ready)

		s.InstallCRDs(t, gatewayCRDs(t, "HTTPRoute")...)
		s.within(afterCRD, "HTTPRoutes are read", not(unread))
		s.applyExample()
		s.await("the example is served", p.servesExample(), p.fileHoldsWhatKongDoes,
			s.attached(1), s.addressed(edgeGateway, publishAddress))
		s.atRest(p)

		s.RemoveCRDs(t, "HTTPRoute")
		s.await("the route is gone", p.kong.lacks(cartRoute), s.attached(0))
		s.await("the watch has stopped", func() error {
			unread := nothingNew("reads", func() []cluster.Request { return p.reads("httproutes") })
			time.Sleep(quietPeriod)
			return unread()
		})
	}
	if errs := p.logLines(`"error"`)[logged:]; len(errs) > 0 {
		t.Errorf("CRDs coming and going were logged as errors:\n%s", errs)
	}
	p.terminate()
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

// terminate holds the sidecar to a prompt and clean exit.
func (p *pod) terminate() {
	p.site.t.Helper()
	start := time.Now()
	if code, took := p.Terminate(), time.Since(start); code != 0 || took > afterSIGTERM {
		p.site.t.Fatalf("SIGTERM gave exit code %d after %v, want 0 within %v", code, took, afterSIGTERM)
	}
}

func TestSIGTERMEndsTheSidecarWhateverItWaitsFor(t *testing.T) {
	tests := []struct {
		name    string
		disturb func(*pod)
	}{
		{"nothing", func(*pod) {}},
		{"a silent API server", func(p *pod) { p.link.DropPackets() }},
		{"a busy API server", func(p *pod) { p.link.SetFault(tooManyRequests); p.link.EndWatches() }},
		{"a Kong that is away", func(p *pod) { p.kong.stop() }},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			s, p := settledExample(t)
			test.disturb(p)
			s.moveCart("192.0.2.21")
			s.hold(time.Second, "the sidecar is alive", p.healthy)
			p.terminate()

			s.await("a sidecar that starts that way is alive", p.start().healthy)
			p.terminate()
		})
	}
}

func (p *pod) healthy() error {
	_, err := p.Probe("/healthz")
	return err
}

func TestDemoShowsStatusesAndConfigThenCleansUp(t *testing.T) {
	temp := t.TempDir()
	demo := exec.Command("make", "--silent", "-C", "..", "demo")
	demo.Env = slices.Concat(os.Environ(), []string{"TMPDIR=" + temp})
	out, err := demo.CombinedOutput()
	must(t, errors.Join(err, mentions("the demo", string(out), "Programmed=True", "attachedRoutes=1", `"192.0.2.12:8080"`)))
	if left, err := os.ReadDir(temp); err != nil || len(left) > 0 {
		t.Errorf("the demo left %v behind (%v)", left, err)
	}
}
