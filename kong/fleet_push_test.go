package kong_test

import (
	"crypto/ed25519"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"math/big"
	"strings"
	"testing"
	"time"

	"github.com/konglet/konglet"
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

func TestRestartedKongletWithholdsOnlyTheCredentialsThatKongLacks(t *testing.T) {
	k := kongtest.New(t, kongtest.Options{Flavor: "traditional"})
	for i, step := range []struct {
		secret string
		pushes int
	}{{"ann", 1}, {"ann", 1}, {"another", 2}} {
		s, before := shopAt(int32(i+1)), k.Pushes()
		s.Consumers[0].Credentials[0].Source.Name = step.secret
		r := newRig(t, kong.Config{}, k)
		r.apply(s)
		r.stop()
		if got := k.Pushes() - before; got != step.pushes {
			t.Errorf("step %d took %d pushes, want %d", i, got, step.pushes)
		}
	}
}

func TestAuthorityThatExpiresWhileServedStopsNoBridge(t *testing.T) {
	t.Parallel()
	k := kongtest.New(t, kongtest.Options{})
	r := newRig(t, kong.Config{}, k)
	r.apply(shopAt(1))

	public, private, _ := ed25519.GenerateKey(nil)
	template := &x509.Certificate{SerialNumber: big.NewInt(1), NotAfter: time.Now().Add(4 * time.Second), IsCA: true, BasicConstraintsValid: true}
	der, err := x509.CreateCertificate(nil, template, template, public, private)
	if err != nil {
		t.Fatal(err)
	}
	ca := &konglet.CACertificate{Source: sourceOf("ConfigMap", "ca"), PEM: string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})), NotAfter: template.NotAfter}
	verified := routeOf("safe")
	verified.Rules[0].Backends[0].Options = &konglet.BackendOptions{TLS: &konglet.BackendTLS{Hostname: "safe.example", CACertificates: []*konglet.CACertificate{ca}}}
	r.apply(shopAt(1, verified))
	if len(k.Entities("ca_certificates")) != 1 {
		t.Fatalf("Kong lacks the CA: %s", k.Config())
	}

	time.Sleep(time.Until(ca.NotAfter))
	// The new guard needs a bridge. The stand-in fails the test if it has to refuse one.
	r.apply(shopAt(2, verified, routeOf("till", pluginOf("auth", "key-auth", keyAuth("key")))))
	if !serves(k, 2)() {
		t.Errorf("Kong holds %s", k.Config())
	}
}

func TestBridgeThatIsRefusedOverTheOldConfigGivesWayToOneWithoutIt(t *testing.T) {
	for name, named := range map[string]bool{"Kong names the entity": true, "Kong names none": false} {
		t.Run(name, func(t *testing.T) {
			k := kongtest.New(t, kongtest.Options{})
			k.ExpectRefusals()
			r := newRig(t, kong.Config{}, k)
			r.apply(shopAt(1, routeOf("old")))

			var faults []kongtest.Entity
			if named {
				faults = append(faults, kongtest.Entity{"entity_type": "route", "entity": k.Entities("routes")[0], "errors": []kongtest.Entity{{"message": "too old"}}})
			}
			body, _ := json.Marshal(kongtest.Entity{"flattened_errors": faults})
			k.Script(kongtest.Reply{Status: 400, Body: string(body)})
			after, pushes := shopAt(2, routeOf("till", pluginOf("auth", "key-auth", keyAuth("key")))), k.Pushes()
			refused := r.apply(after)
			if got := k.Pushes() - pushes; got != 2 || len(refused) > 0 || string(k.Config()) != encoded(t, after, "") {
				t.Errorf("%d pushes refused %v, and left %.300s", got, refused, k.Config())
			}
		})
	}
}
