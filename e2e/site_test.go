// Package e2e tests the built sidecar against a real API server.
package e2e

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/client-go/rest"

	"github.com/konglet/konglet/e2e/cluster"
	"github.com/konglet/konglet/kong/kongtest"
)

// Tests share two clusters and never run in parallel, since some are timed.
var (
	// installed has every CRD, and tests must leave them as they are.
	installed = cluster.Shared{Setup: func(t cluster.T, c *cluster.Cluster) {
		c.InstallCRDs(t, slices.Concat(gatewayCRDs(t), kongCRDs(t))...)
	}}
	// bare is for tests that install their own.
	bare cluster.Shared
)

func TestMain(m *testing.M) {
	defer installed.Stop()
	defer bare.Stop()
	m.Run()
}

func gatewayCRDs(t cluster.T, kinds ...string) []cluster.CRD {
	return cluster.GatewayCRDs(t, cluster.GatewayRelease, cluster.Standard, kinds...)
}

// kongCRDs are Kong's own if SHARED_DIR has them, and otherwise minimal ones.
func kongCRDs(t cluster.T, kinds ...string) []cluster.CRD {
	if shared := os.Getenv("SHARED_DIR"); shared != "" {
		return cluster.ReadCRDs(t, filepath.Join(shared, "kong", "crds"), kinds...)
	}
	return cluster.ReadCRDs(t, filepath.Join("testdata", "crds"), kinds...)
}

const (
	publishAddress = "192.0.2.1"
	// quietPeriod outlasts two polls of discovery, of Kong and of the Lease.
	quietPeriod = 2500 * time.Millisecond
)

// The objects of examples/gateway.yaml.
const (
	kongClass   = "GatewayClass kong"
	edgeGateway = "Gateway default/edge"
	cartRoute   = "HTTPRoute default/cart"
)

// A site is one test's cluster.
type site struct {
	*cluster.Cluster
	t *testing.T
	// pods counts those made so far.
	pods int
}

func newSite(t *testing.T) *site {
	return &site{Cluster: installed.Get(t), t: t}
}

// newBareSite has only the given CRDs.
func newBareSite(t *testing.T, crds ...cluster.CRD) *site {
	s := &site{Cluster: bare.Get(t), t: t}
	s.RemoveCRDs(t)
	s.InstallCRDs(t, crds...)
	return s
}

// newExampleSite holds the demo's objects.
func newExampleSite(t *testing.T) *site {
	s := newSite(t)
	s.applyExample()
	return s
}

func (s *site) applyExample() {
	s.t.Helper()
	s.ApplyFile(s.t, "../examples/gateway.yaml", "../examples/endpoints.yaml")
}

// apply applies a file in testdata.
func (s *site) apply(name string) {
	s.t.Helper()
	s.ApplyFile(s.t, filepath.Join("testdata", name))
}

// patch and remove take a reference such as "HTTPRoute default/cart".
func (s *site) patch(ref, patch string, subresource ...string) {
	s.t.Helper()
	kind, key, _ := strings.Cut(ref, " ")
	s.Patch(s.t, kind, key, patch, subresource...)
}

func (s *site) remove(ref string) {
	s.t.Helper()
	kind, key, _ := strings.Cut(ref, " ")
	s.Delete(s.t, kind, key)
}

// moveCart leaves the example's Service with one pod, and returns its target.
func (s *site) moveCart(address string) (target string) {
	s.t.Helper()
	s.patch("EndpointSlice default/cart-1", fmt.Sprintf("endpoints: [{addresses: [%s]}]", address))
	return address + ":8080"
}

// routeTo returns an HTTPRoute from /NAME to the example's Service.
func routeTo(name string, gateways ...string) string {
	return fmt.Sprintf(`---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: %[1]s}
spec:
  parentRefs: [{name: %s}]
  rules:
    - matches: [{path: {value: /%[1]s}}]
      backendRefs: [{name: cart, port: 80}]
`, name, strings.Join(gateways, "}, {name: "))
}

// A check returns nil when it holds.
type check = func() error

func all(checks ...check) check {
	return func() error {
		var errs []error
		for _, c := range checks {
			errs = append(errs, c())
		}
		return errors.Join(errs...)
	}
}

func (s *site) await(what string, checks ...check) {
	s.t.Helper()
	cluster.Eventually(s.t, what, all(checks...))
}

func (s *site) within(limit time.Duration, what string, checks ...check) {
	s.t.Helper()
	cluster.Within(s.t, limit, what, all(checks...))
}

func (s *site) hold(period time.Duration, what string, checks ...check) {
	s.t.Helper()
	cluster.Consistently(s.t, period, what, all(checks...))
}

func (s *site) expect(what string, checks ...check) {
	s.t.Helper()
	if err := all(checks...)(); err != nil {
		s.t.Fatalf("it does not hold that %s: %v", what, err)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A pod is a sidecar, its Kong, and its link to the API server.
type pod struct {
	*cluster.Sidecar
	site *site
	kong *kong
	link *cluster.Proxy
	// user is the service account's config. It may be changed before start.
	user       *rest.Config
	account    string
	flags, env []string
	configFile string
	// mayBeForbidden is for tests that take permissions away or restart the server,
	// which forbids all until it has read its roles. Otherwise a 403 fails the test.
	mayBeForbidden bool
}

// newPod prepares one, with exactly the permissions that its flags need. A
// site's first pod gets the Kong at KONG_ADMIN_URL, if that is set.
func (s *site) newPod(flags ...string) *pod {
	s.t.Helper()
	s.pods++
	p := &pod{
		site: s, link: s.Proxy(s.t),
		account:    "konglet-" + strings.ToLower(rand.Text()),
		configFile: filepath.Join(s.t.TempDir(), "kong.json"),
	}
	if adminURL := os.Getenv("KONG_ADMIN_URL"); adminURL != "" && s.pods == 1 {
		p.kong = newRealKong(s.t, adminURL)
	} else {
		p.kong = newStandIn(s.t, kongtest.Options{})
	}
	p.flags = slices.Concat([]string{"--election-namespace=konglet", "--kong-config-file=" + p.configFile}, flags)
	if !slices.ContainsFunc(flags, func(flag string) bool { return strings.HasPrefix(flag, "--publish-s") }) {
		p.flags = append(p.flags, "--publish-status-address="+publishAddress)
	}
	p.user = p.link.Config(s.LeastPrivilege(s.t, p.account, p.flags...))
	s.t.Cleanup(func() {
		if forbidden := p.link.Forbidden(); len(forbidden) > 0 && !p.mayBeForbidden {
			s.t.Errorf("konglet rbac does not allow %v", forbidden)
		}
	})
	return p
}

// start runs the sidecar, for the first time or again.
func (p *pod) start() *pod {
	p.site.t.Helper()
	p.Sidecar = cluster.StartSidecarEnv(p.site.t, p.user, p.env, append([]string{"--kong-admin-url=" + p.kong.url}, p.flags...)...)
	return p
}

// readyPod starts a pod and waits until it is ready.
func (s *site) readyPod(flags ...string) *pod {
	s.t.Helper()
	p := s.newPod(flags...).start()
	p.WaitReady()
	return p
}

// settledExample returns a site and a pod that has nothing left to do.
func settledExample(t *testing.T, flags ...string) (*site, *pod) {
	t.Helper()
	s := newExampleSite(t)
	p := s.readyPod(flags...)
	s.await("the example is served", p.servesExample())
	return s, p
}

func (p *pod) servesExample() check {
	return all(
		p.site.status(kongClass, "Accepted=True"),
		p.site.status(edgeGateway, "Accepted=True", "Programmed=True"),
		p.site.status(cartRoute, "Accepted=True", "ResolvedRefs=True"),
		p.kong.sends(cartRoute, "192.0.2.11:8080", "192.0.2.12:8080"))
}

// unready holds while /readyz fails with a body that has the given words.
func (p *pod) unready(words ...string) check {
	return func() error {
		if _, err := p.Probe("/healthz"); err != nil {
			return err
		}
		body, err := p.Probe("/readyz")
		if err == nil {
			return fmt.Errorf("the sidecar is ready: %s", body)
		}
		return mentions("/readyz", body, words...)
	}
}

// mentions ignores case.
func mentions(where, text string, words ...string) error {
	for _, word := range words {
		if !strings.Contains(strings.ToLower(text), strings.ToLower(word)) {
			return fmt.Errorf("%s does not mention %q: %s", where, word, text)
		}
	}
	return nil
}

// logLines returns those that have all the words.
func (p *pod) logLines(words ...string) []string {
	return slices.DeleteFunc(slices.Collect(strings.Lines(p.Log())), func(line string) bool {
		return mentions("", line, words...) != nil
	})
}

func (p *pod) logs(words ...string) check {
	return func() error {
		if len(p.logLines(words...)) == 0 {
			return fmt.Errorf("no line of the log has all of %q", words)
		}
		return nil
	}
}

// reads returns the lists and watches of a resource so far.
func (p *pod) reads(resource string) []cluster.Request {
	return p.link.Requests(func(r cluster.Request) bool {
		return r.Resource == resource && (r.Verb == "list" || r.Verb == "watch")
	})
}

// nothingNew holds until the list grows past its present length.
func nothingNew[E any](what string, list func() []E) check {
	before := len(list())
	return func() error {
		if now := list(); len(now) > before {
			return fmt.Errorf("new %s: %v", what, now[before:])
		}
		return nil
	}
}

func (p *pod) noMoreWrites() check { return nothingNew("writes", p.link.Writes) }

// atRest lets work in flight finish, and then wants no write and no push.
func (s *site) atRest(pods ...*pod) {
	s.t.Helper()
	idle := func() check {
		var checks []check
		for _, p := range pods {
			checks = append(checks, p.noMoreWrites(), p.kong.noMorePushes())
		}
		return all(checks...)
	}
	s.await("work in flight has finished", func() error {
		still := idle()
		time.Sleep(time.Second)
		return still()
	})
	s.hold(quietPeriod, "nothing is written or pushed", idle())
}
