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
	"sync/atomic"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"

	"github.com/konglet/konglet/e2e/cluster"
)

const outage = 30 * time.Second

// changeMuch edits, adds and deletes, each in a different kind, and returns what
// holds of a Kong that has caught up. The site must hold ingress.yaml.
func (s *site) changeMuch(k *kong) check {
	s.t.Helper()
	s.remove(shopIngress)
	s.Apply(s.t, routeTo("more", "edge"))
	return all(k.lacks(shopIngress), k.sends("HTTPRoute default/more", s.moveCart("192.0.2.21")))
}

func TestSidecarRidesOutALostLink(t *testing.T) {
	tests := []struct {
		name string
		lose func(*site, *pod) (restore func())
		// serverDown means that changes can only be made afterwards.
		serverDown bool
	}{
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
		{name: "token revoked and then rotated", lose: revokeToken},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			s := newExampleSite(t)
			s.apply("ingress.yaml")
			p := s.newPod()
			if test.serverDown {
				p.user.Host = s.Config.Host // The proxy would hide refused connections.
			}
			p.user.BearerTokenFile = filepath.Join(t.TempDir(), "token")
			must(t, os.WriteFile(p.user.BearerTokenFile, []byte(p.user.BearerToken), 0o600))
			p.user.BearerToken = ""
			p.start()
			s.await("all is served", p.Ready, p.servesExample(), p.kong.has("routes", shopIngress))

			unpushed, logged := p.kong.noMorePushes(), len(p.logLines())
			restore := test.lose(s, p)
			var caughtUp check
			if !test.serverDown {
				caughtUp = s.changeMuch(p.kong)
			}
			s.hold(outage, "the sidecar is ready and pushes nothing", p.Ready, unpushed)
			if lines := len(p.logLines()) - logged; lines == 0 || lines > 100 {
				t.Errorf("the outage took %d lines of the log, want it told and not repeated", lines)
			}

			restore()
			restored := time.Now()
			if test.serverDown {
				caughtUp = s.changeMuch(p.kong)
			}
			s.within(afterOutage-time.Since(restored), "Kong has caught up", caughtUp)
			s.await("status is written again", s.status("HTTPRoute default/more", "Accepted=True"), s.attached(2))
			s.expect("no config lacked the route", p.kong.alwaysSent(cartRoute))
		})
	}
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

func TestExpiredWatchIsMadeGoodByAList(t *testing.T) {
	s := newExampleSite(t)
	s.apply("ingress.yaml")
	p := s.readyPod()
	s.await("all is served", p.servesExample(), p.kong.has("routes", shopIngress))

	// Reads wait until the changes are made. Those that resume a watch then expire.
	changed, release := context.WithCancel(t.Context())
	var expired atomic.Int32
	p.link.SetFault(func(_ context.Context, r cluster.Request) *apierrors.StatusError {
		resumes := r.Verb == "watch" && !r.URL.Query().Has("sendInitialEvents") && changed.Err() == nil
		if r.Verb == "watch" || r.Verb == "list" {
			<-changed.Done()
		}
		if !resumes {
			return nil
		}
		expired.Add(1)
		return apierrors.NewResourceExpired("too old resource version")
	})
	defer release()
	time.Sleep(2 * time.Second) // client-go lists afresh after a watch that ends at once.
	p.link.EndWatches()
	unpushed := p.kong.noMorePushes()
	caughtUp := s.changeMuch(p.kong)
	s.hold(quietPeriod, "the sidecar is ready and pushes nothing", p.Ready, unpushed)

	release()
	s.within(afterOutage, "Kong has caught up", caughtUp)
	if expired.Load() == 0 {
		t.Error("no watch expired")
	}
	s.expect("no config lacked the route", p.kong.alwaysSent(cartRoute))
}

// stoppedPod returns one that has served the example, and so has it stored.
func stoppedPod(t *testing.T) (*site, *pod) {
	t.Helper()
	s, p := settledExample(t)
	s.await("the config is stored", p.fileHoldsWhatKongDoes)
	p.terminate()
	return s, p
}

func TestColdStartServesStoredConfigUntilAFullSync(t *testing.T) {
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
	s.within(afterKong, "the stored config is served", servesStored)
	p.kong.restartEmpty()
	s.within(afterKong, "it is served after Kong restarts too", servesStored)

	release, unwritten := p.delayReads("endpointslices"), p.noMoreWrites()
	s.StartAPIServer(t)
	s.await("other kinds have synced", p.logs("Kind is running", "HTTPRoute"))
	s.hold(quietPeriod, "a partial sync changes nothing", servesStored, unwritten)

	release()
	s.await("live config takes over", p.kong.sends(cartRoute, moved), s.status(cartRoute, "Accepted=True"), p.fileHoldsWhatKongDoes)
	if body, err := p.Probe("/readyz"); err != nil || mentions("", body, "stored") == nil {
		t.Errorf("/readyz says %q (%v)", body, err)
	}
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
