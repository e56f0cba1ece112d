package property

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/konglet/konglet"
	"github.com/konglet/konglet/e2e/edge"
	"github.com/konglet/konglet/kong"
)

var stepCount = flag.Int("steps", 16, "how many changes each seed of the property of deltas makes")

// After any run of deltas, with Kong or Konglet killed at any point, Kong holds and answers
// what a fresh Kong does that was given the whole config.
func TestDeltasEqualAWholePush(t *testing.T) {
	needKong(t)
	startTownPods(t)
	for _, flavor := range routers {
		t.Run(string(flavor), func(t *testing.T) {
			t.Parallel()
			kongs := newTwins(t, flavor)
			// A seed of this property takes as long as several of the others.
			eachOfSeeds(t, (*seedCount+3)/4, func(t *testing.T, seed uint64, random *rand.Rand) {
				kongs.setLean(isLean(seed))
				c := &deltaCheck{twins: kongs, t: t, random: random, town: newTown(random), requests: townRequests(random)}
				c.run()
			})
		})
	}
}

// twins are two Kongs that are given the same objects, each by a Konglet of its own.
type twins struct {
	// subject has the plugin and two workers. control has neither, and takes whole pushes.
	subject, control *edge.Proxy
	wire             *tripwire

	mu sync.Mutex
	// pushes are those to the subject since they were last taken.
	pushes []kong.PushStats
}

func newTwins(t *testing.T, flavor kong.RouterFlavor) *twins {
	start := func(workers int, plugin bool) *edge.Proxy {
		proxy, err := edge.StartProxy(t.Context(), t, edge.ProxyOptions{
			Address: edge.NewAddress(), Flavor: flavor, Workers: workers, Plugin: plugin,
			Ports: []edge.Port{
				{Protocol: "HTTP", Number: 80}, {Protocol: "HTTP", Number: 8080}, {Protocol: "HTTPS", Number: 443},
				{Protocol: "TCP", Number: 9000}, {Protocol: "UDP", Number: 9053}, {Protocol: "TLS", Number: 9443}, {Protocol: "TLS", Number: 9444},
			},
			Settings: map[string]string{
				// Answers name their route and service, and their worker.
				"allow_debug_header": "on", "nginx_proxy_add_header": workerHeader + " $pid always",
				// A connection or a session with a pod would outlive the certificates that it began with.
				"upstream_keepalive_pool_size": "0", "nginx_proxy_proxy_ssl_session_reuse": "off",
				// UDP sessions would keep the workers of before a reload alive for minutes.
				"nginx_main_worker_shutdown_timeout": "2s",
				// A datagram from a port that an earlier one had would join its session, and so its old route.
				"nginx_sproxy_proxy_responses": "1",
			},
		})
		must(t, err)
		t.Cleanup(proxy.Close)
		return proxy
	}
	k := &twins{subject: start(2, true), control: start(1, false)}
	k.wire = newTripwire(t, k.subject.AdminURL)
	k.subject.AdminURL = k.wire.url
	k.subject.OnPush = func(stats kong.PushStats) {
		k.mu.Lock()
		defer k.mu.Unlock()
		k.pushes = append(k.pushes, stats)
	}
	return k
}

func (k *twins) setLean(lean bool) {
	for _, proxy := range []*edge.Proxy{k.subject, k.control} {
		if proxy.Lean != lean {
			proxy.Lean = lean
			proxy.Forget()
		}
	}
}

func (k *twins) takePushes() (pushes []kong.PushStats) {
	k.mu.Lock()
	defer k.mu.Unlock()
	pushes, k.pushes = k.pushes, nil
	return pushes
}

// A deltaCheck is one seed's run.
type deltaCheck struct {
	*twins
	t        *testing.T
	random   *rand.Rand
	town     *town
	requests []edge.Request

	// objects are the town's at this step, and asked the requests with their paths filled in.
	objects []*unstructured.Unstructured
	asked   []edge.Request
	// want is what the control made of this step, and before what it made of the last.
	want, before expectation
	// deltaTime is how long the last delta took, and deltas counts those that Kong took.
	deltaTime time.Duration
	deltas    int
}

type expectation struct {
	findings []konglet.Finding
	hash     string
	entities edge.Entities
	// lookups are the paths that find changed entities by name or by parent, and found what is there.
	lookups []string
	found   edge.Entities
	answers []string
}

func (e expectation) leavesOutAConsumer() bool {
	served := 0
	for path := range e.entities {
		if strings.HasPrefix(path, "/consumers/") {
			served++
		}
	}
	return served < townConsumers
}

func (c *deltaCheck) run() {
	defer c.explainFailure(len(c.subject.Kong.Log()))
	// Kong still holds the last seed's town, so this is a change of nearly everything.
	c.expect()
	c.applyAndCompare()
	c.takePushes()

	for step := range *stepCount {
		for _, edit := range c.town.change() {
			c.t.Logf("step %d: %s", step, edit)
		}
		if step == *stepCount-1 {
			// Until now the control has had whole pushes, one over another, which is quicker.
			c.control.Forget()
			must(c.t, c.control.Kong.Restart(c.t.Context()))
		}
		c.expect()
		if step%4 == 2 {
			c.upsetStep(pick(c.random, upsets()...))
		} else {
			c.calmStep()
		}
	}
	if c.deltas == 0 {
		c.t.Error("Kong took no delta")
	}
}

// Kong logs an error for each stream that it turns away, and each token that it cannot issue.
var (
	worthShowing = regexp.MustCompile(`konglet|\[(error|crit|alert|emerg)\]`)
	routine      = regexp.MustCompile(`preread|oauth2_tokens`)
)

func (c *deltaCheck) explainFailure(logStart int) {
	if !c.t.Failed() {
		return
	}
	for _, l := range c.town.lots {
		if !l.vacant {
			c.t.Log("at the end:", l)
		}
	}
	log := c.subject.Kong.Log()
	if logStart < len(log) {
		log = log[logStart:]
	}
	lines := slices.DeleteFunc(strings.Split(log, "\n"), func(line string) bool {
		return !worthShowing.MatchString(line) || routine.MatchString(line)
	})
	c.t.Log("Kong's log ends:\n" + strings.Join(lines[max(0, len(lines)-40):], "\n"))
}

// calmStep wants a change to go by deltas alone. Konglet falls back to a whole push on any
// doubt, and that would hide a plugin that always fails.
func (c *deltaCheck) calmStep() {
	c.applyAndCompare()
	pushes, taken := c.takePushes(), 0
	for _, push := range pushes {
		if push.Err == nil && !push.Delta && !movesACA(c.before.entities, c.want.entities) {
			c.t.Fatalf("Kong was sent a whole config: %+v", pushes)
		}
		if push.Err == nil {
			taken, c.deltaTime = taken+1, push.Duration
		}
	}
	if taken == 0 && c.want.hash != c.before.hash {
		c.t.Fatalf("the config changed with no delta: %+v", pushes)
	}
	c.t.Logf("%d deltas were taken and %d refused; %d entities changed", taken, len(pushes)-taken, len(c.want.entities.Differences(c.before.entities)))
	c.deltas += taken
}

// movesACA reports whether a CA certificate passes from one ID to another. That takes a whole
// push: a CA must outlast the services that trust it, and Kong cannot hold one certificate twice.
func movesACA(before, after edge.Entities) bool {
	holders := map[string]string{}
	for _, entities := range []edge.Entities{before, after} {
		for path, text := range entities {
			var ca struct{ Cert string }
			if !strings.HasPrefix(path, "/ca_certificates/") || json.Unmarshal([]byte(text), &ca) != nil {
				continue
			}
			if cmp.Or(holders[ca.Cert], path) != path {
				return true
			}
			holders[ca.Cert] = path
		}
	}
	return false
}

// applyAndCompare does not wait, since Kong answers a delta only when every worker serves it.
func (c *deltaCheck) applyAndCompare() {
	translation, err := c.subject.Apply(c.t.Context(), c.objects)
	must(c.t, err)
	must(c.t, errors.Join(c.compare(), c.compareFindings(translation)))
}

// expect gives the town to the control, and notes what that holds and answers.
func (c *deltaCheck) expect() {
	ctx, control := c.t.Context(), c.control.Kong
	c.objects, c.asked = decode(c.t, c.town.objects()), nil
	translation, err := c.control.Apply(ctx, c.objects)
	must(c.t, err)
	c.before, c.want = c.want, expectation{findings: translation.Findings}
	c.want.hash, err = control.Hash(ctx)
	must(c.t, err)
	c.want.entities, err = control.Entities(ctx)
	must(c.t, err)
	c.want.lookups = lookups(c.before.entities, c.want.entities)
	c.random.Shuffle(len(c.want.lookups), func(i, j int) { c.want.lookups[i], c.want.lookups[j] = c.want.lookups[j], c.want.lookups[i] })
	c.want.lookups = c.want.lookups[:min(len(c.want.lookups), 12)]
	c.want.found, err = control.Read(ctx, c.want.lookups...)
	must(c.t, err)

	s := c.newSurvey(c.control)
	defer s.close()
	for _, r := range c.requests {
		r.URL = strings.ReplaceAll(r.URL, "{n}", fmt.Sprint(c.random.Uint32()))
		answers, err := s.ask(ctx, r)
		must(c.t, err)
		c.asked, c.want.answers = append(c.asked, r), append(c.want.answers, answers[0])
	}
}

func (c *deltaCheck) newSurvey(proxy *edge.Proxy) *survey {
	// The UDPRoute is refused while it has two backends that differ in their annotations.
	closed := slices.ContainsFunc(c.want.findings, func(f konglet.Finding) bool { return f.Object.Kind == "UDPRoute" && f.Refused })
	return &survey{proxy: proxy, answersDatagrams: c.town.answersDatagrams() && !closed, clients: map[string][]*edge.Client{}}
}

// lookups returns the paths by which the Admin API finds the entities that changed, as they
// were and as they are. Kong's store has an index for each, which a list does not use.
func lookups(before, after edge.Entities) []string {
	paths := map[string]bool{}
	for _, path := range after.Differences(before) {
		list := strings.Split(path, "/")[1]
		for _, text := range []string{before[path], after[path]} {
			var e struct {
				Name, Username, Key                   string
				Service, Route, Consumer, Certificate struct{ ID string }
			}
			if json.Unmarshal([]byte(text), &e) != nil {
				continue // It is on one side only.
			}
			if name := cmp.Or(e.Username, e.Name); name != "" && list != "plugins" && list != "oauth2" {
				paths["/"+list+"/"+url.PathEscape(name)] = true
			}
			// Under a consumer, the list of a credential has the name of its plugin.
			child := cmp.Or(map[string]string{"key-auths": "key-auth", "basic-auths": "basic-auth", "hmac-auths": "hmac-auth", "jwts": "jwt"}[list], list)
			for parents, id := range map[string]string{"services": e.Service.ID, "routes": e.Route.ID, "consumers": e.Consumer.ID, "certificates": e.Certificate.ID} {
				if id != "" {
					paths["/"+parents+"/"+id+"/"+child] = true
				}
			}
		}
	}
	return slices.Sorted(maps.Keys(paths))
}

// compare says how the subject differs from the control.
func (c *deltaCheck) compare() error {
	ctx, subject := c.t.Context(), c.subject.Kong
	if err := c.compareAnswers(ctx); err != nil {
		return err
	}
	hash, err := subject.Hash(ctx)
	if err != nil || hash != c.want.hash {
		return errors.Join(fmt.Errorf("the hash is %s, want %s", hash, c.want.hash), err)
	}
	entities, err := subject.Entities(ctx)
	if err != nil {
		return err
	}
	found, err := subject.Read(ctx, c.want.lookups...)
	return cmp.Or(err, entities.Compare(c.want.entities), found.Compare(c.want.found))
}

// compareAnswers also warms the subject's caches for the next step. The answers that should
// have changed go first, before a worker that lags has had time to catch up.
func (c *deltaCheck) compareAnswers(ctx context.Context) error {
	var changed, same []int
	for i, want := range c.want.answers {
		if c.before.answers == nil || (want != c.before.answers[i] && !strings.Contains(c.requests[i].URL, "{n}")) {
			changed = append(changed, i)
		} else {
			same = append(same, i)
		}
	}
	s := c.newSurvey(c.subject)
	defer s.close()
	for _, i := range append(changed, same...) {
		answers, err := s.ask(ctx, c.asked[i])
		if err != nil {
			return err
		}
		if slices.ContainsFunc(answers, func(answer string) bool { return answer != c.want.answers[i] }) {
			return fmt.Errorf("%+v\n  gets %s\n  want %s", c.asked[i], strings.Join(answers, "\n  gets "), c.want.answers[i])
		}
	}
	return nil
}

// compareFindings wants each refusal traced to the same object, for the same reason.
func (c *deltaCheck) compareFindings(got konglet.Translation) error {
	var errs []error
	note := func(what string, these, those []konglet.Finding) {
		for _, f := range these {
			// While a consumer is left out, only a Konglet that sent its credentials earlier knows of their faults.
			if !slices.Contains(those, f) && (f.Object.Kind != "Secret" || !c.want.leavesOutAConsumer()) {
				errs = append(errs, fmt.Errorf("%s: %+v", what, f))
			}
		}
	}
	note("a finding too many", got.Findings, c.want.findings)
	note("a finding is missing", c.want.findings, got.Findings)
	return errors.Join(errs...)
}
