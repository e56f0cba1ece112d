package e2e

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os/exec"
	"reflect"
	"slices"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"

	"github.com/konglet/konglet/e2e/cluster"
	"github.com/konglet/konglet/e2e/edge"
)

var (
	soakTime = flag.Duration("soak.time", 0, "how long TestSoak goes on; without it the test is left out")
	soakSeed = flag.Uint64("soak.seed", 1, "the seed of TestSoak")
)

// The soak edits objects of these kinds, and takes away the CRDs of the first few.
var (
	comingAndGoing = []string{"HTTPRoute", "Gateway", "KongPlugin", "KongConsumer"}
	soakedKinds    = append([]string{"GatewayClass", "Ingress", "Service", "EndpointSlice", "Secret"}, comingAndGoing...)
)

type soak struct {
	*site
	random *rand.Rand
	crds   map[string]cluster.CRD
	absent map[string]bool
	pairs  []keyPair
	// steady is never restarted, so that a leak has the whole run to show.
	steady, restarted *pod
	// withPlugin is the Kong of one of them, which takes deltas. It is nil without a real Kong.
	withPlugin *kong
}

func TestSoak(t *testing.T) {
	if *soakTime == 0 {
		t.Skip("make soak runs this")
	}
	t.Logf("seed %d", *soakSeed)
	crds := slices.Concat(gatewayCRDs(t, "GatewayClass", "Gateway", "HTTPRoute"), kongCRDs(t, "KongPlugin", "KongConsumer"))
	s := &soak{
		site: newBareSite(t, crds...), random: rand.New(rand.NewPCG(*soakSeed, 0)),
		crds: map[string]cluster.CRD{}, absent: map[string]bool{},
		pairs: []keyPair{newKeyPair(t, 1000*time.Hour), newKeyPair(t, 1000*time.Hour)},
	}
	for _, crd := range crds {
		s.crds[crd.Spec.Names.Kind] = crd
	}
	s.applyExample()
	// The memory of past Events is bounded, but fills slowly, as a leak would.
	s.steady = s.newPodWith(s.newKong(*soakSeed%2 == 1), "--emit-kubernetes-events=false")
	s.restarted = s.newPodWith(s.newKong(*soakSeed%2 == 0))
	s.steady.env = []string{"GOGC=10"} // Frequent collections keep the figure for the live heap fresh.
	for _, p := range []*pod{s.steady, s.restarted} {
		p.mayBeForbidden = true
		p.start().WaitReady()
	}

	// The level is taken after one round, which warms what is allocated only once.
	s.round()
	s.returnToExample()
	level := s.steady.backToLevel()
	for end := time.Now().Add(*soakTime); time.Now().Before(end); {
		s.round()
	}
	s.returnToExample()
	s.await("goroutines and heap are back to level", level)
	if k := s.withPlugin; k != nil {
		k.locked(func() {
			t.Logf("the Kong with the plugin took %d deltas and %d whole configs", k.deltas, len(k.accepted))
			// Only a restart of Kong or of its sidecar calls for a whole config.
			if k.deltas <= len(k.accepted) {
				t.Error("most changes should go by deltas")
			}
		})
	}
}

func (s *soak) newKong(plugin bool) *kong {
	if !plugin || !edge.HasKong() {
		return newKong(s.t)
	}
	s.withPlugin = newOwnKong(s.t, edge.KongOptions{Flavor: "expressions", Plugin: true})
	return s.withPlugin
}

// round makes edits with every kind of upset among them, then checks the result.
func (s *soak) round() {
	upsets := []func(){
		func() { s.steady.kong.restartEmpty() },
		func() { s.restarted.kong.restartEmpty() },
		func() { s.restarted.Kill(); s.restarted.start() },
		func() { s.restarted.Kill(); s.restarted.kong.restartEmpty(); s.restarted.start() },
		func() { s.StopAPIServer(); s.StartAPIServer(s.t) },
		s.steady.link.EndWatches,
		s.toggleCRD, s.toggleCRD, s.toggleCRD,
	}
	for _, i := range s.random.Perm(len(upsets)) {
		upsets[i]()
		for range 40 {
			s.edit()
			time.Sleep(time.Duration(s.random.IntN(20)) * time.Millisecond)
		}
	}
	s.verify()
}

func (s *soak) toggleCRD() {
	kind := pick(s, comingAndGoing...)
	if len(s.absent) > 0 {
		kind = pick(s, slices.Sorted(maps.Keys(s.absent))...)
	}
	if s.absent[kind] {
		s.InstallCRDs(s.t, s.crds[kind])
		delete(s.absent, kind)
	} else {
		s.RemoveCRDs(s.t, kind)
		s.absent[kind] = true
	}
}

func pick[E any](s *soak, choices ...E) E { return choices[s.random.IntN(len(choices))] }

// name is one of so few that objects often meet, and often miss each other.
func (s *soak) name(prefix string) string { return fmt.Sprint(prefix, "-", s.random.IntN(4)) }

func (s *soak) edit() {
	objects, err := cluster.Decode(s.manifest())
	must(s.t, err)
	switch o := objects[0]; {
	case s.random.IntN(6) == 0 && !s.absent[o.GetKind()]:
		s.Delete(s.t, o.GetKind(), o.GetName())
	case !s.absent[o.GetKind()]:
		must(s.t, s.ApplyObject(s.t.Context(), o))
	}
}

func (s *soak) manifest() string {
	const gatewayAPI, kongAPI = "gateway.networking.k8s.io/v1", "configuration.konghq.com/v1"
	object := func(apiVersion, kind, name, metadata, body string, args ...any) string {
		return fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata: {name: %s, %s}\n%s", apiVersion, kind, name, metadata, fmt.Sprintf(body, args...))
	}
	plugins := pick(s, "", "", "annotations: {konghq.com/plugins: "+s.name("plugin")+"}")
	host, service := s.name("host")+".example.com", s.name("service")
	switch s.random.IntN(12) {
	case 0:
		return object(gatewayAPI, "Gateway", s.name("gateway"), "", `spec: {gatewayClassName: %s, listeners: [
  {name: http, protocol: HTTP, port: 80, hostname: %q},
  {name: https, protocol: HTTPS, port: 443, hostname: %s, tls: {certificateRefs: [{name: %s}]}}]}`,
			pick(s, "kong", "kong", "kong", "foreign"), pick(s, host, "*.example.com"), host, s.name("tls"))
	case 1, 2, 3:
		return object(gatewayAPI, "HTTPRoute", s.name("route"), plugins, `spec: {parentRefs: [{name: %s}], hostnames: [%s], rules: [
  {matches: [{path: {type: %s, value: /%s}}], backendRefs: [{name: %s, port: 80, weight: %d}, {name: %s, port: 80}]}]}`,
			s.name("gateway"), host, pick(s, "Exact", "PathPrefix"), s.name("path"), service, s.random.IntN(3), s.name("service"))
	case 4:
		return object("networking.k8s.io/v1", "Ingress", s.name("ingress"), plugins, `spec: {ingressClassName: %s,
  tls: [{hosts: [%[2]s], secretName: %s}],
  rules: [{host: %[2]s, http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: %[4]s, port: {number: 80}}}}]}}]}`,
			pick(s, "kong", "kong", "foreign"), host, s.name("tls"), service)
	case 5:
		return object("v1", "Service", service, plugins, "spec: {ports: [{port: %d}]}", pick(s, 80, 80, 80, 81))
	case 6, 7:
		return object("discovery.k8s.io/v1", "EndpointSlice", s.name("slice"), "labels: {kubernetes.io/service-name: "+service+"}",
			"addressType: IPv4\nports: [{port: 8080}]\nendpoints: [{addresses: [192.0.2.%d], conditions: {ready: %t}}]",
			1+s.random.IntN(250), pick(s, true, true, false))
	case 8:
		return keyPair{pick(s, s.pairs...).cert, pick(s, s.pairs...).key}.secret(s.name("tls"))
	case 9:
		return object("v1", "Secret", s.name("key"), "labels: {konghq.com/credential: key-auth}", "stringData: {key: %s}", s.name("value"))
	case 10:
		return object(kongAPI, "KongConsumer", s.name("consumer"), "annotations: {kubernetes.io/ingress.class: kong}",
			"username: %s\ncredentials: [%s]", s.name("user"), s.name("key"))
	default:
		return object(kongAPI, "KongPlugin", s.name("plugin"), "", "plugin: rate-limiting\nconfig: {minute: %d}", 1+s.random.IntN(100))
	}
}

// returnToExample leaves every CRD installed, and only the demo's objects.
func (s *soak) returnToExample() {
	for len(s.absent) > 0 {
		s.toggleCRD()
	}
	// A leader has more goroutines, so the steady pod is always measured as one.
	// Its rival goes first, since Reset deletes the Lease. A leader writes on until its
	// next renewal makes the Lease again, and a rival that started before then would win.
	s.restarted.Kill()
	s.Reset(s.t)
	s.applyExample()
	s.await("the steady pod leads", s.steady.takesOver(), s.steady.holdsLease)
	s.restarted.start()
	s.verify()
	s.atRest(s.steady, s.restarted)
	s.expect("the steady pod still leads", s.steady.holdsLease)
}

func (p *pod) holdsLease() error {
	lease, err := cluster.Get[coordinationv1.Lease](p.site.t, p.site.Cluster, "Lease", "konglet/5b374a9e.konghq.com")
	if err != nil {
		return err
	}
	return p.logs("Leading", "identity="+cmp.Or(ptr.Deref(lease.Spec.HolderIdentity, ""), "nobody"))()
}

// verify compares both Kongs, and the statuses, with konglet translate.
func (s *soak) verify() {
	s.t.Helper()
	s.await("the Kongs and the statuses are as konglet translate has them", s.steady.Ready, s.restarted.Ready, func() error {
		live := s.objects()
		config := s.translate(live)
		if err := s.kongsHold(config); err != nil {
			return err
		}
		wanted, err := cluster.Decode(string(s.translate(live, "--status")))
		if s.absent["Gateway"] {
			// Without that CRD routes are not watched, so one may keep its last status.
			live = slices.DeleteFunc(live, func(o unstructured.Unstructured) bool { return o.GetKind() == "HTTPRoute" })
		}
		return cmp.Or(err, sameStatuses(live, wanted))
	})
}

// kongsHold wants a Kong without the plugin to have been sent the very bytes of a config. One
// with the plugin must report their hash, and have the same entities as the other.
func (s *soak) kongsHold(config []byte) error {
	var plain *kong
	for _, k := range []*kong{s.steady.kong, s.restarted.kong} {
		if k == s.withPlugin {
			continue
		}
		plain = k
		if held := k.current(); !bytes.Equal(bytes.TrimSpace(held), bytes.TrimSpace(config)) {
			return fmt.Errorf("the config is\n%s\nwant\n%s", held, config)
		}
	}
	if s.withPlugin == nil {
		return nil
	}
	if err := s.withPlugin.hasHashOf(config); err != nil {
		return err
	}
	got, err := s.withPlugin.actual.Entities(s.t.Context())
	want, plainErr := plain.actual.Entities(s.t.Context())
	return cmp.Or(err, plainErr, got.Compare(want))
}

func (s *soak) objects() (objects []unstructured.Unstructured) {
	for _, kind := range soakedKinds {
		if !s.absent[kind] {
			list, err := cluster.List[unstructured.Unstructured](s.t, s.Cluster, kind)
			must(s.t, err)
			objects = append(objects, list...)
		}
	}
	return objects
}

// translate is given no status, which would otherwise pass through unjudged.
func (s *soak) translate(objects []unstructured.Unstructured, flags ...string) []byte {
	var manifests, stderr bytes.Buffer
	for _, o := range objects {
		bare := maps.Clone(o.Object)
		delete(bare, "status")
		must(s.t, json.NewEncoder(&manifests).Encode(bare))
	}
	cmd := exec.Command(cluster.Binary(s.t), "translate", "-f", "-", "--kong-router-flavor=expressions", "--publish-status-address="+publishAddress)
	cmd.Args = append(cmd.Args, flags...)
	cmd.Stdin, cmd.Stderr = &manifests, &stderr
	out, err := cmd.Output()
	if err != nil && cmd.ProcessState.ExitCode() != 1 { // 1 says that some objects are refused.
		s.t.Fatalf("konglet translate: %v\n%s", err, &stderr)
	}
	return out
}

// sameStatuses also wants no entry left on a route that should have none.
func sameStatuses(live []unstructured.Unstructured, wanted []*unstructured.Unstructured) error {
	var errs []error
	for _, o := range live {
		got := plainStatus(o.Object["status"])
		var want any
		if i := slices.IndexFunc(wanted, func(w *unstructured.Unstructured) bool {
			return w.GetKind() == o.GetKind() && w.GetName() == o.GetName()
		}); i >= 0 {
			want = plainStatus(wanted[i].Object["status"])
		} else if o.GetKind() != "HTTPRoute" {
			continue
		}
		if !reflect.DeepEqual(got, want) {
			errs = append(errs, fmt.Errorf("%s %s has status\n%v\nwant\n%v", o.GetKind(), o.GetName(), got, want))
		}
	}
	return errors.Join(errs...)
}

// plainStatus keys conditions by type. It drops empty values, and what follows
// from the clock or from the CRDs installed, which translate cannot know.
func plainStatus(value any) any {
	fields := map[string]any{}
	switch value := value.(type) {
	case map[string]any:
		maps.Copy(fields, value)
		delete(fields, "lastTransitionTime")
	case []any:
		for i, item := range value {
			key := fmt.Sprint(i)
			if condition, ok := item.(map[string]any); ok && condition["reason"] != nil {
				key = fmt.Sprint(condition["type"])
			}
			fields[key] = item
		}
	default:
		return value
	}
	for key, field := range fields {
		if fields[key] = plainStatus(field); fields[key] == nil || key == "SupportedVersion" || key == "supportedFeatures" {
			delete(fields, key)
		}
	}
	if len(fields) == 0 {
		return nil
	}
	return fields
}

// backToLevel holds while the sidecar uses little more than it does now. The
// margins allow for idle connections and for buffers.
func (p *pod) backToLevel() check {
	var checks []check
	for name, margin := range map[string]float64{"go_goroutines": 4, "go_gc_heap_live_bytes": 1 << 20} {
		level, err := p.metric(name)
		must(p.site.t, err)
		checks = append(checks, func() error {
			now, err := p.metric(name)
			if err != nil || now > level+margin {
				return errors.Join(fmt.Errorf("%s rose from %.0f to %.0f", name, level, now), err)
			}
			p.site.t.Logf("%s went from %.0f to %.0f", name, level, now)
			return nil
		})
	}
	return all(checks...)
}
