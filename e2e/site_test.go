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
)

// Tests run in parallel, each on a cluster that it borrows from one of these.
var (
	// installed has every CRD, and tests must leave them as they are.
	installed = cluster.Pool{Setup: func(t cluster.T, c *cluster.Cluster) {
		c.InstallCRDs(t, slices.Concat(gatewayCRDs(t), kongCRDs(t))...)
	}}
	// bare is for tests that install their own.
	bare cluster.Pool
	// streaming can stream initial lists, which the installed etcd may be too old for.
	streaming = cluster.Pool{Options: cluster.Options{WatchList: true}}
)

func TestMain(m *testing.M) {
	defer installed.Stop()
	defer bare.Stop()
	defer streaming.Stop()
	defer closeIdleKongs()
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
	// restPeriod also outlasts the pauses between a sidecar's tries at a write.
	restPeriod = 3500 * time.Millisecond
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
	t testing.TB
}

// borrowSite also makes the test parallel. A test with subtests calls t.Parallel
// itself, or they would run beside nothing but each other.
func borrowSite(t testing.TB, pool *cluster.Pool) *site {
	if test, ok := t.(*testing.T); ok {
		test.Parallel()
	}
	return &site{Cluster: pool.Get(t), t: t}
}

func newSite(t testing.TB) *site { return borrowSite(t, &installed) }

// newBareSite has only the given CRDs.
func newBareSite(t testing.TB, crds ...cluster.CRD) *site {
	s := borrowSite(t, &bare)
	s.RemoveCRDs(t)
	s.InstallCRDs(t, crds...)
	return s
}

// newExampleSite holds the demo's objects.
func newExampleSite(t testing.TB) *site {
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

// timed is await for a promised delay. It returns the wait, for a benchmark to judge.
func (s *site) timed(what string, checks ...check) time.Duration {
	s.t.Helper()
	return cluster.Timed(s.t, what, all(checks...))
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

func must(t testing.TB, err error) {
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

// newPod prepares one, with exactly the permissions that its flags need.
func (s *site) newPod(flags ...string) *pod {
	s.t.Helper()
	return s.newPodWith(newKong(s.t), flags...)
}

func (s *site) newPodWith(k *kong, flags ...string) *pod {
	s.t.Helper()
	p := &pod{
		site: s, kong: k, link: s.Proxy(s.t),
		account:    "konglet-" + strings.ToLower(rand.Text()),
		configFile: filepath.Join(s.t.TempDir(), "kong.json"),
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
func settledExample(t testing.TB, flags ...string) (*site, *pod) {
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

// logLinesAfter is logLines for what follows the first line that has all of mark.
// It waits for that line.
func (p *pod) logLinesAfter(mark []string, words ...string) []string {
	p.site.t.Helper()
	p.site.await("the log has the line to start from", p.logs(mark...))
	lines := p.logLines()
	first := slices.IndexFunc(lines, func(line string) bool { return mentions("", line, mark...) == nil })
	return slices.DeleteFunc(lines[first+1:], func(line string) bool { return mentions("", line, words...) != nil })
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
	return p.link.Requests(func(r cluster.Request) bool { return r.Resource == resource && r.IsRead() })
}

// handledWrites returns the writes from that index on, without those that the
// sidecar was right to repeat. A write that met a conflict is still among them.
func (p *pod) handledWrites(from int) []cluster.Request {
	return slices.DeleteFunc(p.link.Writes()[from:], func(r cluster.Request) bool { return !r.Handled() })
}

// leads holds once the sidecar has won the Lease, without which it writes nothing.
func (p *pod) leads() check { return p.logs("Leading", "identity") }

// kindIs wants a state such as "running" or "absent".
func (p *pod) kindIs(kind, state string) check {
	return p.metricIsPositive(fmt.Sprintf("konglet_kind_state{kind=%q,state=%q}", kind, state))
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

// twoMore holds once the count has grown by two, when a whole round of whatever
// it counts has passed.
func twoMore(what string, count func() int) check {
	before := count()
	return func() error {
		if since := count() - before; since < 2 {
			return fmt.Errorf("%d %s have begun since, want 2", since, what)
		}
		return nil
	}
}

// pollsDiscovery holds once the sidecar has been through a whole poll of
// discovery. Unlike a sleep, that takes longer when it or the server is slowed.
func (p *pod) pollsDiscovery() check {
	return twoMore("polls of discovery", func() int {
		// Every poll asks for this group.
		return len(p.link.Requests(func(r cluster.Request) bool { return r.URL.Path == "/apis/apiextensions.k8s.io" }))
	})
}

// statusWork returns the requests that go into writing statuses and Events.
func (p *pod) statusWork() []cluster.Request {
	return p.link.Requests(func(r cluster.Request) bool { return r.Resource != "leases" && (r.IsWrite() || r.Verb == "get") })
}

// idle holds while no kind is syncing, and no status is queued or being written.
func (p *pod) idle() error {
	for _, r := range p.statusWork() {
		if !r.Done {
			return fmt.Errorf("%v is in flight", r)
		}
	}
	metrics, err := p.Metrics()
	for line := range strings.Lines(metrics) {
		countsWork := strings.HasPrefix(line, "konglet_queue_depth{") || strings.Contains(line, `state="syncing"`)
		if countsWork && !strings.HasSuffix(line, " 0\n") {
			return fmt.Errorf("the metrics say %s", line)
		}
	}
	return err
}

// atRest waits for a whole restPeriod in which the pods are idle, go on polling,
// and neither write nor push. Late work only starts the period again, and work
// that never ends fails the test. Call it before taking a baseline of writes.
func (s *site) atRest(pods ...*pod) {
	s.t.Helper()
	var unmoved, polled check
	var since time.Time
	begin := func() {
		unmoved, polled, since = all(), all(), time.Now()
		for _, p := range pods {
			unmoved = all(unmoved, p.idle, nothingNew("requests", p.statusWork), p.kong.noMorePushes())
			polled = all(polled, p.pollsDiscovery(), p.kong.isPolled())
		}
	}
	begin()
	var lastWork error
	s.await("nothing is written or pushed", func() error {
		if err := unmoved(); err != nil {
			lastWork = err
			begin()
		}
		if time.Since(since) < restPeriod {
			return errors.Join(errors.New("the rest has only just begun"), lastWork)
		}
		return polled()
	})
}
