package kong_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/konglet/konglet/kong"
	"github.com/konglet/konglet/kong/kongtest"
)

func keyAuth(note string) string { return fmt.Sprintf(`{"key_names":[%q]}`, note) }

func TestRestartedKongletBridgesOnlyTheGuardsThatKongLacks(t *testing.T) {
	k, guarded := kongtest.New(t, kongtest.Options{}), routeOf("till", pluginOf("auth", "key-auth", keyAuth("key")))
	for _, step := range []struct {
		port   int32
		more   string
		pushes int
	}{{port: 1, pushes: 2}, {port: 2, pushes: 1}, {port: 3, more: "safe", pushes: 2}} {
		s, before := shopAt(step.port, guarded), k.Pushes()
		if step.more != "" {
			s.Routes = append(s.Routes, routeOf(step.more, guarded.Rules[0].Plugins...))
		}
		r := newRig(t, kong.Config{}, k)
		r.apply(s)
		r.stop()
		if got := k.Pushes() - before; got != step.pushes || string(k.Config()) != encoded(t, s, "") {
			t.Errorf("%+v took %d pushes, and left %s", step, got, k.Config())
		}
	}
}

func TestKongIsNotLeftOnABridgeThatLeadsNowhere(t *testing.T) {
	t.Parallel()
	old := shopAt(1)
	k := kongtest.New(t, kongtest.Options{BodyLimit: int64(len(encoded(t, old, ""))) + 1000})
	k.ExpectRefusals()
	r := newRig(t, kong.Config{}, k)
	r.apply(old)

	// The bridge to this fits, since it has no use for the long path.
	tooLarge := shopAt(1, routeOf("cart"), routeOf("till", pluginOf("auth", "key-auth", keyAuth("key"))))
	tooLarge.Routes[1].Rules[0].Matches[0].Path += strings.Repeat("l", 2000)
	_, err := r.try(tooLarge)
	wantError(t, err, true, "413")
	r.await("Kong has gone to the bridge and back", func() bool { return k.Pushes() >= 3 && string(k.Config()) == encoded(t, old, "") })
}

func TestBridgeThatIsTooLargeGivesWayToOneThatFits(t *testing.T) {
	plugin := pluginOf("auth", "key-auth", keyAuth(strings.Repeat("k", 5000)))
	before, after := shopAt(1, routeOf("till", plugin)), shopAt(1, routeOf("safe", plugin))
	k := kongtest.New(t, kongtest.Options{BodyLimit: 9000})
	k.ExpectRefusals()
	r := newRig(t, kong.Config{}, k)
	r.apply(before)
	pushes := k.Pushes()
	r.apply(after)
	if got := k.Pushes() - pushes; got != 2 || string(k.Config()) != encoded(t, after, "") {
		t.Errorf("%d pushes left %.300s", got, k.Config())
	}
}
