package kong_test

import (
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/konglet/konglet/kong"
	"github.com/konglet/konglet/kong/kongtest"
)

func TestUnchangedConfigIsNotSent(t *testing.T) {
	t.Parallel()
	k := kongtest.New(t, kongtest.Options{})
	first := newRig(t, kong.Config{}, k)
	first.apply(shopAt(1))
	first.apply(shopAt(1))
	first.stop()

	restarted := newRig(t, kong.Config{}, k)
	restarted.apply(shopAt(1))
	time.Sleep(severalPolls)
	if wantAttempts(t, k, 1); restarted.changes() != 1 {
		t.Errorf("the state moved %d times at rest", restarted.changes()-1)
	}
}

func TestLateKongIsConfigured(t *testing.T) {
	t.Parallel()
	k := kongtest.New(t, kongtest.Options{Stopped: true})
	r := newRig(t, kong.Config{}, k)
	time.Sleep(severalPolls)
	if r.changes() != 1 {
		t.Errorf("one outage was announced %d times", r.changes())
	}
	k.Start()
	r.await("Kong is found", func() bool { return r.state().Err == nil && r.state().Capabilities != nil })
	if r.apply(shopAt(1)); !serves(k, 1)() {
		t.Errorf("Kong holds %s", k.Config())
	}
}

func TestKongThatLosesItsConfigGetsItAgain(t *testing.T) {
	t.Parallel()
	k := kongtest.New(t, kongtest.Options{})
	r := newRig(t, kong.Config{}, k)
	r.apply(shopAt(1))
	capabilities := r.state().Capabilities

	r.restart(k, 1)

	k.Stop()
	r.await("the outage is announced", func() bool { return r.state().Err != nil })
	if r.state().Capabilities != capabilities {
		t.Error("the capabilities changed while Kong was away")
	}
	k.Start()
	r.await("the return is announced", func() bool { return r.state().Err == nil })
	wantAttempts(t, k, 2)

	k.Script(kongtest.Reply{Status: 503}, kongtest.Reply{Status: 503})
	k.Restart()
	r.await("the loss is announced", func() bool { return r.heard("without its config") })
	r.await("it is mended", func() bool { return serves(k, 1)() && r.state().Err == nil })
	if r.state().Capabilities != capabilities {
		t.Error("the capabilities changed though Kong did not")
	}

	k.Restart(func(o *kongtest.Options) { o.Flavor = "expressions" })
	r.await("the new router is served", func() bool {
		return strings.Contains(string(k.Config()), `"expression"`) && r.state().Capabilities != capabilities
	})
}

func TestAnotherClientsConfigIsReplacedButNotFoughtOver(t *testing.T) {
	t.Parallel()
	k := kongtest.New(t, kongtest.Options{})
	r := newRig(t, kong.Config{}, k)
	r.apply(shopAt(1))
	intrude := func() {
		response, err := http.Post(k.URL+"/config", "text/yaml", strings.NewReader(`{"_format_version":"3.0","upstreams":[{"name":"u"}]}`))
		if err != nil {
			t.Fatal(err)
		}
		_ = response.Body.Close()
	}
	intrude()
	r.await("the config is back", serves(k, 1))
	intrude()
	time.Sleep(severalPolls)
	// Two are the other client's. Ours comes back by a bridge, since it has a key that Kong lacks.
	wantAttempts(t, k, 5)
}

func TestPushesKeepTheirDistance(t *testing.T) {
	const gap = 300 * time.Millisecond
	busy := kongtest.Reply{Status: http.StatusTooManyRequests, Header: http.Header{"Retry-After": {"0.3"}}}
	for name, c := range map[string]struct {
		least, delay time.Duration
		script       []kongtest.Reply
	}{
		"as long as the last took": {delay: gap},
		"MinPushGap":               {least: gap},
		"Retry-After":              {script: always(busy)},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			k := kongtest.New(t, kongtest.Options{})
			k.SetDelay(c.delay)
			k.Script(c.script...)
			var mu sync.Mutex
			var lastEnd time.Time
			r := newRig(t, kong.Config{MinPushGap: c.least, OnPush: func(s kong.PushStats) {
				mu.Lock()
				defer mu.Unlock()
				if since := time.Since(lastEnd) - s.Duration; since < gap {
					t.Errorf("a push started %v after the last", since)
				}
				if lastEnd = time.Now(); c.script != nil && s.Err == nil {
					lastEnd = time.Time{} // Kong asked for no pause
				}
			}}, k)
			for port := range int32(3) {
				if _, err := r.try(shopAt(port + 1)); port == 0 && c.script != nil {
					wantError(t, err, false, "429")
				}
				if port == 1 {
					k.Script()
				}
			}
			r.await("Kong has the last", serves(k, 3))
		})
	}
}

func TestFirstChangeDoesNotWaitForTheGap(t *testing.T) {
	t.Parallel()
	k := kongtest.New(t, kongtest.Options{})
	r := newRig(t, kong.Config{MinPushGap: time.Hour}, k)
	r.apply(shopAt(1))
	r.apply(shopAt(1))
	k.Restart()
	r.await("a restart is mended within the gap", serves(k, 1))
}

func TestUnderChurnTheGapIsSpentBeforeTheNextSnapshotIsTaken(t *testing.T) {
	t.Parallel()
	const gap = time.Second
	var pushed atomic.Pointer[time.Time]
	r := newRig(t, kong.Config{MinPushGap: gap, OnPush: func(kong.PushStats) { pushed.Store(new(time.Now())) }}, kongtest.New(t, kongtest.Options{}))
	port := int32(1)
	r.apply(shopAt(port))
	// A push that a slow machine makes late does not count as churn, so changes go on.
	r.await("an Apply returns a whole gap after its push", func() bool {
		port++
		r.apply(shopAt(port))
		return time.Since(*pushed.Load()) >= gap
	})
}

func TestPushThatTimesOutIsNotPermanent(t *testing.T) {
	t.Parallel()
	k := kongtest.New(t, kongtest.Options{})
	k.SetDelay(time.Hour)
	r := newRig(t, kong.Config{Timeout: time.Second}, k)
	_, err := r.try(shopAt(1))
	wantError(t, err, false, "deadline exceeded")
	k.SetDelay(0)
	r.await("it is sent again", serves(k, 1))
}

func TestConfigThatIsTooLargeNamesTheSetting(t *testing.T) {
	for says, reply := range map[string]kongtest.Reply{
		"lmdb_map_size":                       {Status: 413, Body: `{"message":"consider raising the \"lmdb_map_size\" config"}`},
		"nginx_admin_client_body_buffer_size": {Status: 400, Body: `{"message":"expected a declarative configuration"}`},
	} {
		k := kongtest.New(t, kongtest.Options{})
		k.Script(always(reply)...)
		_, err := newRig(t, kong.Config{}, k).try(shopAt(1))
		wantError(t, err, true, says)
	}

	k := kongtest.New(t, kongtest.Options{BodyLimit: 100})
	k.ExpectRefusals()
	r := newRig(t, kong.Config{}, k)
	_, err := r.try(shopAt(1))
	wantError(t, err, true, "413", "nginx_admin_client_max_body_size")
	changes := r.changes()
	k.Restart(func(o *kongtest.Options) { o.BodyLimit = 1 << 20 })
	r.await("the raised limit is used, and the controller told", func() bool { return serves(k, 1)() && r.changes() > changes })
}
