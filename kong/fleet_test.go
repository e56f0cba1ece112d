package kong_test

import (
	"strings"
	"testing"
	"time"

	"github.com/konglet/konglet/kong"
	"github.com/konglet/konglet/kong/kongtest"
)

func TestSlowOrDeadKongDelaysNoOther(t *testing.T) {
	t.Parallel()
	dead, slow, well := kongtest.New(t, kongtest.Options{Stopped: true}), kongtest.New(t, kongtest.Options{}), kongtest.New(t, kongtest.Options{})
	slow.SetDelay(time.Hour)
	r := newRig(t, kong.Config{Timeout: time.Hour}, dead, slow, well)
	for port := range int32(3) {
		if r.apply(shopAt(port + 1)); !serves(well, port+1)() {
			t.Fatalf("Kong holds %s", well.Config())
		}
	}
	if err := r.state().Err; err != nil {
		t.Errorf("one Kong is well, but the state is %v", err)
	}

	well.Script(always(kongtest.Reply{Status: 413})...)
	_, err := r.try(shopAt(4))
	wantError(t, err, true, "413")

	dead.Start()
	r.await("the Kong that was dead has the newest config", serves(dead, 4))
	wantAttempts(t, dead, 1)
}

func TestKongsComeAndGo(t *testing.T) {
	t.Parallel()
	old, fresh := kongtest.New(t, kongtest.Options{}), kongtest.New(t, kongtest.Options{})
	r := newRig(t, kong.Config{Discover: true})
	wantError(t, r.state().Err, false, "no Kong")
	set := func(urls ...string) {
		if err := r.SetAdminURLs(urls...); err != nil {
			t.Fatal(err)
		}
	}
	set(old.URL, old.URL)
	r.apply(shopAt(1))
	capabilities := r.state().Capabilities

	set(old.URL, fresh.URL)
	r.await("the new Kong is configured with no Apply", serves(fresh, 1))
	wantError(t, r.SetAdminURLs("nonsense"), false, "nonsense")
	set(fresh.URL)
	r.apply(shopAt(2))
	time.Sleep(severalPolls)
	if wantAttempts(t, old, 1); !serves(fresh, 2)() || r.state().Capabilities != capabilities {
		t.Errorf("Kong holds %s, in state %+v", fresh.Config(), r.state())
	}

	set()
	_, err := r.try(shopAt(3))
	wantError(t, err, false, "no Kong")
	wantError(t, r.state().Err, false, "no Kong")
}

func TestUnlikeKongsEachGetTheirOwnConfig(t *testing.T) {
	t.Parallel()
	older := kongtest.New(t, kongtest.Options{Version: "3.4.2", ProxyListen: []string{"0.0.0.0:8000"}})
	newer := kongtest.New(t, kongtest.Options{Flavor: "expressions"})
	r := newRig(t, kong.Config{}, older, newer)
	r.apply(shopAt(1))
	r.await("both are served", func() bool { return serves(older, 1)() && serves(newer, 1)() })
	r.await("the older sets the capabilities", func() bool { return len(r.state().Capabilities.Ports) == 1 })
	if strings.Contains(string(older.Config()), `"expression"`) || !strings.Contains(string(newer.Config()), `"expression"`) {
		t.Errorf("they hold\n%s\n%s", older.Config(), newer.Config())
	}
}
