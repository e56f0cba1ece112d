package e2e

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/keyutil"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/konglet/konglet/e2e/cluster"
)

// An object has the status fields of every kind.
type object struct {
	metav1.ObjectMeta `json:"metadata"`
	Status            struct {
		Conditions   []metav1.Condition
		Parents      []gatewayv1.RouteParentStatus
		Ancestors    []gatewayv1.PolicyAncestorStatus
		Listeners    []gatewayv1.ListenerStatus
		Addresses    []gatewayv1.GatewayStatusAddress
		LoadBalancer corev1.LoadBalancerStatus
	}
}

// inspect checks the object that ref names, such as "HTTPRoute default/cart".
func (s *site) inspect(ref string, holds func(*object) error) check {
	kind, key, _ := strings.Cut(ref, " ")
	return func() error {
		o, err := cluster.Get[object](s.t, s.Cluster, kind, key)
		if err == nil {
			err = holds(o)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", ref, err)
		}
		return nil
	}
}

func (s *site) get(ref string) (found *object) {
	s.t.Helper()
	s.expect("it can be read", s.inspect(ref, func(o *object) error {
		found = o
		return nil
	}))
	return found
}

// conditions returns those of the listener or parent of that name. Without a
// name they are the object's own, or its first parent's or ancestor's.
func (o *object) conditions(part string) []metav1.Condition {
	for _, listener := range o.Status.Listeners {
		if string(listener.Name) == part {
			return listener.Conditions
		}
	}
	for _, parent := range o.Status.Parents {
		if part == "" || string(parent.ParentRef.Name) == part {
			return parent.Conditions
		}
	}
	if part != "" {
		return nil
	}
	if len(o.Status.Ancestors) > 0 {
		return o.Status.Ancestors[0].Conditions
	}
	return o.Status.Conditions
}

// status wants conditions of the current generation, each written as
// Type=Status or Type=Status/Reason. ref may end in #listener or #parent.
func (s *site) status(ref string, wanted ...string) check {
	ref, part, _ := strings.Cut(ref, "#")
	return s.inspect(ref, func(o *object) error {
		for _, want := range wanted {
			name, _, _ := strings.Cut(want, "=")
			c := meta.FindStatusCondition(o.conditions(part), name)
			if c == nil || c.ObservedGeneration != o.Generation ||
				!strings.HasPrefix(fmt.Sprintf("%s=%s/%s/", c.Type, c.Status, c.Reason), want+"/") {
				return fmt.Errorf("%s lacks %s at generation %d: %+v", part, want, o.Generation, o.conditions(part))
			}
		}
		return nil
	})
}

// explains wants the words in the messages of an object's conditions.
func (s *site) explains(ref string, words ...string) check {
	ref, part, _ := strings.Cut(ref, "#")
	return s.inspect(ref, func(o *object) error {
		var messages string
		for _, c := range o.conditions(part) {
			messages += c.Message + "\n"
		}
		return mentions("its status", messages, words...)
	})
}

// warned wants Warning Events on an object that, between them, have the words.
func (s *site) warned(ref string, words ...string) check {
	kind, key, _ := strings.Cut(ref, " ")
	return func() error {
		events, err := s.Events(s.t, kind, key)
		if err != nil {
			return err
		}
		var text string
		for _, event := range events {
			if event.Type == corev1.EventTypeWarning {
				text += event.Reason + ": " + event.Message + "\n"
			}
		}
		if text == "" {
			return fmt.Errorf("%s has no Warning Event", ref)
		}
		return mentions("Events on "+ref, text, words...)
	}
}

// attached wants the attachedRoutes of each listener of the example's Gateway.
func (s *site) attached(want ...int32) check {
	return s.inspect(edgeGateway, func(o *object) error {
		var got []int32
		for _, listener := range o.Status.Listeners {
			got = append(got, listener.AttachedRoutes)
		}
		return equal("attachedRoutes", got, want)
	})
}

// addressed wants the addresses of a Gateway or an Ingress.
func (s *site) addressed(ref string, want ...string) check {
	return s.inspect(ref, func(o *object) error {
		var got []string
		for _, address := range o.Status.Addresses {
			got = append(got, address.Value)
		}
		for _, address := range o.Status.LoadBalancer.Ingress {
			got = append(got, address.IP+address.Hostname)
		}
		return equal("addresses", got, want)
	})
}

// untouched holds until the object is next written.
func (s *site) untouched(ref string) check {
	s.t.Helper()
	version := s.get(ref).ResourceVersion
	return s.inspect(ref, func(o *object) error {
		if o.ResourceVersion != version {
			return fmt.Errorf("it was written: %+v", o.Status)
		}
		return nil
	})
}

func equal[E comparable](what string, got, want []E) error {
	if !slices.Equal(got, want) {
		return fmt.Errorf("%s are %v, want %v", what, got, want)
	}
	return nil
}

// nextSecond makes what follows younger than what went before, as the API's
// timestamps count whole seconds.
func nextSecond() {
	time.Sleep(time.Until(time.Now().Truncate(time.Second).Add(time.Second)))
}

// A keyPair is a self-signed certificate, fit to be a CA, and its key.
type keyPair struct{ cert, key string }

func newKeyPair(t *testing.T, life time.Duration) keyPair {
	t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "shop.example.com"}, DNSNames: []string{"shop.example.com"},
		NotBefore: time.Now().Add(-48 * time.Hour), NotAfter: time.Now().Add(life),
		IsCA: true, BasicConstraintsValid: true,
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	must(t, err)
	keyPEM, err := keyutil.MarshalPrivateKeyToPEM(key)
	must(t, err)
	return keyPair{string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})), string(keyPEM)}
}

// secret returns the manifest of a TLS Secret.
func (k keyPair) secret(name string) string {
	return fmt.Sprintf(`---
apiVersion: v1
kind: Secret
metadata: {name: %s}
type: kubernetes.io/tls
stringData: {tls.crt: %q, tls.key: %q}
`, name, k.cert, k.key)
}
