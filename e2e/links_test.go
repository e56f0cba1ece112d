package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"

	"github.com/konglet/konglet/e2e/cluster"
)

// changeMuch edits, adds and deletes, each in a different kind, and returns what
// holds of a Kong that has caught up. The site must hold ingress.yaml.
func (s *site) changeMuch(k *kong) check {
	s.t.Helper()
	s.remove(shopIngress)
	s.Apply(s.t, routeTo("more", "edge"))
	return all(k.lacks(shopIngress), k.sends("HTTPRoute default/more", s.moveCart("192.0.2.21")))
}

// A linkLoss is one way to lose the API server.
type linkLoss struct {
	name string
	lose func(*site, *pod) (restore func())
	// serverDown means that changes can only be made afterwards.
	serverDown bool
}

func linkLosses() []linkLoss {
	return []linkLoss{
		{name: "API server down", serverDown: true, lose: func(s *site, _ *pod) func() {
			s.StopAPIServer()
			return func() { s.StartAPIServer(s.t) }
		}},
		{name: "packets dropped", lose: func(_ *site, p *pod) func() { return p.link.DropPackets() }},
		{name: "429s", lose: func(_ *site, p *pod) func() {
			p.link.SetFault(tooManyRequests)
			p.link.EndWatches()
			return func() { p.link.SetFault(nil) }
		}},
		{name: "500s", lose: func(_ *site, p *pod) func() {
			p.link.SetFault(internalError)
			p.link.EndWatches()
			return func() { p.link.SetFault(nil) }
		}},
		{name: "token revoked and then rotated", lose: revokeToken},
	}
}

// rideOut keeps the link down for at least the outage, and until the sidecar's
// term as leader has lapsed. It returns how long Kong then took to catch up.
func (l linkLoss) rideOut(t testing.TB, outage time.Duration) time.Duration {
	s := newExampleSite(t)
	s.apply("ingress.yaml")
	p := s.newPod()
	if l.serverDown {
		p.user.Host = s.Config.Host // The proxy would hide refused connections.
	}
	p.user.BearerTokenFile = filepath.Join(t.TempDir(), "token")
	must(t, os.WriteFile(p.user.BearerTokenFile, []byte(p.user.BearerToken), 0o600))
	p.user.BearerToken = ""
	p.start()
	s.await("all is served", p.Ready, p.leads(), p.servesExample(), p.kong.has("routes", shopIngress))

	unpushed, logged := p.kong.noMorePushes(), len(p.logLines())
	restore := l.lose(s, p)
	lost := time.Now()
	var caughtUp check
	if !l.serverDown {
		caughtUp = s.changeMuch(p.kong)
	}
	s.hold(outage, "the sidecar is ready and pushes nothing", p.Ready, unpushed)
	s.await("the outage is told, and the term has lapsed", p.logs("Kind is unreachable"), p.logs("No longer leading"))
	s.expect("the sidecar is still ready and has pushed nothing", p.Ready, unpushed)
	// Each kind has a line. One for each of its retries would be far over the limit.
	if lines, limit := len(p.logLines())-logged, min(100, 40+2*int(time.Since(lost).Seconds())); lines > limit {
		t.Errorf("the outage took %d lines of the log, want at most %d", lines, limit)
	}

	restore()
	restored := time.Now()
	if l.serverDown {
		caughtUp = s.changeMuch(p.kong)
	}
	s.await("Kong has caught up", caughtUp)
	took := time.Since(restored)
	s.await("status is written again", s.status("HTTPRoute default/more", "Accepted=True"), s.attached(2))
	s.expect("no config lacked the route", p.kong.alwaysSent(cartRoute))
	return took
}

func TestSidecarRidesOutALostLink(t *testing.T) {
	t.Parallel()
	for _, l := range linkLosses() {
		// This outlasts the sidecar's 10 s limit on a request.
		t.Run(l.name, func(t *testing.T) { l.rideOut(t, 12*time.Second) })
	}
}

func internalError(context.Context, cluster.Request) *apierrors.StatusError {
	return apierrors.NewInternalError(errors.New("etcd is away"))
}

func TestFailingServerGetsOneRequestASecond(t *testing.T) {
	s, p := settledExample(t)
	p.link.SetFault(internalError)
	p.link.EndWatches()
	count := func() int { return len(p.link.Requests(func(cluster.Request) bool { return true })) }
	s.await("the outage is told, and the term has lapsed", p.logs("Kind is unreachable"), p.logs("No longer leading"))
	since, before := time.Now(), count()
	s.hold(2*quietPeriod, "the requests are few", func() error {
		if sent := count() - before; sent > 2+int(time.Since(since).Seconds()) {
			return fmt.Errorf("%d requests in %v", sent, time.Since(since))
		}
		return nil
	})
	s.await("but they go on", twoMore("requests", count))
}

func TestSidecarWorksOverASlowLink(t *testing.T) {
	s := newExampleSite(t)
	p := s.newPod()
	p.link.SetFault(func(ctx context.Context, _ cluster.Request) *apierrors.StatusError {
		select {
		case <-time.After(3500 * time.Millisecond):
		case <-ctx.Done():
		}
		return nil
	})
	p.start()
	t.Log("ready after", s.timed("the example is served", p.Ready, p.kong.has("routes", cartRoute)))
	s.await("it leads, and writes status", p.servesExample())
	s.await("changes flow", p.kong.sends(cartRoute, s.moveCart("192.0.2.21")))
	s.expect("the link was never taken for dead", not(p.logs("sent nothing")))
}

func TestExpiredContinueTokenIsMadeGoodByOneWholeList(t *testing.T) {
	s := newExampleSite(t)
	var filler strings.Builder
	for i := range 110 {
		fmt.Fprintf(&filler, "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: filler-%d}}\n", i)
	}
	s.Apply(t, filler.String())
	p := s.newPod()
	p.link.SetFault(func(_ context.Context, r cluster.Request) *apierrors.StatusError {
		if query := r.URL.Query(); query.Has("continue") || query.Has("sendInitialEvents") {
			return apierrors.NewResourceExpired("the continue parameter is too old")
		}
		return nil
	})
	p.start()
	s.await("the example is served", p.Ready, p.servesExample())
	var limits []string
	for _, r := range p.lists("configmaps") {
		if r.URL.Query().Has("continue") {
			continue // Its limit depends on how quick the first page was.
		}
		limits = append(limits, fmt.Sprintf("limit=%s metadataOnly=%t", r.URL.Query().Get("limit"), r.MetadataOnly))
	}
	must(t, equal("lists", slices.Compact(limits), []string{"limit=100 metadataOnly=true", "limit= metadataOnly=true"}))
}

func (p *pod) lists(resource string) []cluster.Request {
	return p.link.Requests(func(r cluster.Request) bool { return r.Resource == resource && r.Verb == "list" })
}

// revokeToken returns once the server refuses the pod's token. rotate puts a new
// one in its file, as the kubelet does.
func revokeToken(s *site, p *pod) (rotate func()) {
	direct := rest.CopyConfig(p.user)
	direct.Host = s.Config.Host
	client, err := rest.HTTPClientFor(direct)
	must(s.t, err)
	s.remove("ServiceAccount konglet/" + p.account)
	s.await("the server has forgotten the token", func() error {
		reply, err := client.Get(direct.Host + "/api")
		if err != nil {
			return err
		}
		defer reply.Body.Close()
		return equal("statuses", []int{reply.StatusCode}, []int{http.StatusUnauthorized})
	})
	p.link.EndWatches()
	return func() {
		token := s.ServiceAccount(s.t, "konglet", p.account).BearerToken
		must(s.t, os.WriteFile(p.user.BearerTokenFile, []byte(token), 0o600))
	}
}

func TestOrdinaryRenewalListsNothing(t *testing.T) {
	s, p := settledExample(t)
	s.atRest(p)
	unlisted := nothingNew("lists", func() []cluster.Request { return slices.Concat(p.lists("httproutes"), p.lists("secrets")) })
	p.link.CloseWatches()
	s.Apply(t, routeTo("more", "edge"))
	s.await("a new route is served", p.kong.has("routes", "HTTPRoute default/more"))
	s.expect("the watches were resumed", unlisted)
}

func TestExpiredWatchIsMadeGoodByAList(t *testing.T) { expireWatches(t) }

// expireWatches returns how long after the expiry Kong had caught up.
func expireWatches(t testing.TB) time.Duration {
	s := newExampleSite(t)
	s.apply("ingress.yaml")
	p := s.readyPod()
	s.await("all is served", p.servesExample(), p.kong.has("routes", shopIngress),
		p.watches("ingresses"), p.watches("httproutes"), p.watches("endpointslices"))
	unpushed := p.kong.noMorePushes()
	// client-go resumes a watch only if it has lasted a second, and otherwise lists.
	s.hold(2*time.Second, "nothing is pushed while the watches age", unpushed)

	// Reads wait until the changes are made. Those that resume a watch then expire.
	changed, release := context.WithCancel(t.Context())
	defer release()
	var expiring sync.Map
	p.link.SetFault(func(ctx context.Context, r cluster.Request) *apierrors.StatusError {
		if !r.IsRead() || changed.Err() != nil {
			return nil
		}
		var refusal *apierrors.StatusError
		if r.Verb == "watch" && !r.URL.Query().Has("sendInitialEvents") {
			expiring.Store(r.Resource, true)
			refusal = apierrors.NewResourceExpired("too old resource version")
		}
		select {
		case <-changed.Done():
		case <-ctx.Done():
		}
		return refusal
	})
	p.link.CloseWatches()
	s.await("each kind that is to change tries to resume its watch", func() error {
		for _, resource := range []string{"ingresses", "httproutes", "endpointslices"} {
			if _, ok := expiring.Load(resource); !ok {
				return fmt.Errorf("the reads of %s are %v", resource, p.reads(resource))
			}
		}
		return nil
	})
	caughtUp := s.changeMuch(p.kong)
	s.hold(quietPeriod, "the sidecar is ready and pushes nothing", p.Ready, unpushed)

	release()
	took := s.timed("Kong has caught up", caughtUp)
	s.expect("no config lacked the route", p.kong.alwaysSent(cartRoute))
	return took
}

// stoppedPod returns one that has served the example, and so has it stored.
func stoppedPod(t testing.TB) (*site, *pod) {
	t.Helper()
	s, p := settledExample(t)
	s.await("the config is stored", p.fileHoldsWhatKongDoes)
	p.terminate()
	return s, p
}

func TestColdStartServesStoredConfigUntilAFullSync(t *testing.T) { coldStart(t) }

// coldStart returns the longest that an empty Kong waited for the stored config.
func coldStart(t testing.TB) time.Duration {
	s, p := stoppedPod(t)
	stored := p.kong.current()
	s.patch(cartRoute, "status: {parents: []}", "status")
	moved := s.moveCart("192.0.2.21")
	p.mayBeForbidden = true
	s.StopAPIServer()
	p.kong.restartEmpty()

	servesStored := func() error {
		body, err := p.Probe("/readyz")
		if !bytes.Equal(p.kong.current(), stored) {
			return errors.New("the stored config is not in Kong")
		}
		return errors.Join(err, mentions("/readyz", body, "stored"))
	}
	p.start()
	took := s.timed("the stored config is served", servesStored)
	p.kong.restartEmpty()
	took = max(took, s.timed("it is served after Kong restarts too", servesStored))

	release, unwritten := p.delayReads("endpointslices"), p.noMoreWrites()
	s.StartAPIServer(t)
	s.await("other kinds have synced", p.logs("Kind is running", "HTTPRoute"))
	s.hold(quietPeriod, "a partial sync changes nothing", servesStored, unwritten)

	release()
	s.await("live config takes over", p.kong.sends(cartRoute, moved), s.status(cartRoute, "Accepted=True"), p.fileHoldsWhatKongDoes)
	if body, err := p.Probe("/readyz"); err != nil || mentions("", body, "stored") == nil {
		t.Errorf("/readyz says %q (%v)", body, err)
	}
	return took
}

func TestStoredConfigNeverReplacesOneThatKongHolds(t *testing.T) {
	s, p := settledExample(t)
	s.await("the config is stored", p.fileHoldsWhatKongDoes)
	stale := p.kong.current()
	s.await("Kong has a newer one", p.kong.sends(cartRoute, s.moveCart("192.0.2.21")))
	p.terminate()
	must(t, os.WriteFile(p.configFile, stale, 0o600))

	restore, unpushed := p.link.DropPackets(), p.kong.noMorePushes()
	s.await("the sidecar is back", p.start().healthy)
	s.hold(quietPeriod, "nothing is pushed", unpushed)
	restore()
	s.await("the file catches up", p.Ready, p.fileHoldsWhatKongDoes, p.kong.sends(cartRoute, "192.0.2.21:8080"))
}

func TestDamagedStoredConfigIsReportedAndNotPushed(t *testing.T) {
	s, p := stoppedPod(t)
	whole := p.kong.current()
	p.kong.restartEmpty()
	restore, unpushed := p.link.DropPackets(), p.kong.noMorePushes()
	for _, damaged := range [][]byte{whole[:len(whole)/2], make([]byte, len(whole)), {}, []byte("{}")} {
		must(t, os.WriteFile(p.configFile, damaged, 0o600))
		p.start()
		s.await("the file is named", p.logs(p.configFile), p.unready())
		s.hold(time.Second, "it is not pushed", unpushed, p.unready())
		p.terminate()
	}
	restore()
	p.start()
	s.await("live config mends the file", p.Ready, p.servesExample(), p.fileHoldsWhatKongDoes)
}

func TestStoredConfigIsPrivateAndAlwaysWhole(t *testing.T) {
	s, p := settledExample(t)
	s.await("the config is stored", p.fileHoldsWhatKongDoes)
	whole := func() error {
		stored, err := os.ReadFile(p.configFile)
		if err != nil || !json.Valid(stored) {
			return errors.Join(fmt.Errorf("the file holds %d bytes that are no config", len(stored)), err)
		}
		return nil
	}
	for round := range 8 {
		s.moveCart(fmt.Sprint("192.0.2.", 100+round))
		for deadline := time.Now().Add(time.Duration(round) * time.Millisecond); time.Now().Before(deadline); {
			must(t, whole())
		}
		p.Kill()
		must(t, whole())
		p.start()
		s.await("the sidecar is live again", p.kong.sends(cartRoute, s.moveCart(fmt.Sprint("192.0.2.", 200+round))), p.fileHoldsWhatKongDoes)
	}
	info, err := os.Stat(p.configFile)
	must(t, err)
	if mode := info.Mode().Perm(); mode != 0o600 {
		t.Errorf("the file's mode is %o, want 600", mode)
	}
	if files, err := os.ReadDir(filepath.Dir(p.configFile)); len(files) != 1 {
		t.Errorf("crashes left %v (%v)", files, err)
	}
}
