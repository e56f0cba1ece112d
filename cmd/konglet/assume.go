package main

import (
	"cmp"
	"crypto/ed25519"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"maps"
	"math/big"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/konglet/konglet"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// This file makes up the Secrets that are kept out of Git.

// secretUser has the fields with which any kind names a Secret.
type secretUser struct {
	Credentials   []string
	ConfigFrom    secretValue
	ConfigPatches []struct{ ValueFrom secretValue }
	Spec          struct {
		TLS       json.RawMessage
		Listeners []struct {
			TLS struct{ CertificateRefs []secretRef }
		}
		Validation struct{ CACertificateRefs []secretRef }
	}
}

type (
	secretRef   struct{ Kind, Namespace, Name, Key string }
	secretValue struct{ SecretKeyRef secretRef }
)

// assumptions are the Secrets to make up.
type assumptions struct {
	exists  map[konglet.Key]bool
	secrets map[konglet.Key]*assumedSecret
}

type assumedSecret struct {
	labels, data map[string]any
	// namedAt is the place of the first object that names it.
	namedAt place
}

// assumeSecrets adds each Secret that is named and missing. It returns the plugins that read one of those.
func assumeSecrets(m *manifests) (plugins map[konglet.ObjectRef]bool) {
	a := assumptions{map[konglet.Key]bool{}, map[konglet.Key]*assumedSecret{}}
	for _, object := range m.objects {
		if object.GetKind() == "Secret" {
			a.exists[konglet.Key{Namespace: object.GetNamespace(), Name: object.GetName()}] = true
		}
	}
	plugins = map[konglet.ObjectRef]bool{}
	for i, object := range m.objects {
		if a.addFor(object, m.places[i]) {
			ref := konglet.ObjectRef{Kind: object.GetKind(), Name: object.GetName()}
			if ref.Kind == "KongPlugin" {
				ref.Namespace = object.GetNamespace()
			}
			plugins[ref] = true
		}
	}
	for _, key := range slices.SortedFunc(maps.Keys(a.secrets), func(x, y konglet.Key) int { return cmp.Compare(x.String(), y.String()) }) {
		secret := a.secrets[key]
		metadata := map[string]any{"namespace": key.Namespace, "name": key.Name, "labels": secret.labels}
		object := map[string]any{"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": secret.data}
		m.objects, m.places = append(m.objects, &unstructured.Unstructured{Object: object}), append(m.places, secret.namedAt)
	}
	return plugins
}

// addFor reports whether the object is a plugin whose config will be partly made up.
func (a assumptions) addFor(object *unstructured.Unstructured, at place) (madeUp bool) {
	var user secretUser
	text, _ := json.Marshal(object.Object) // It was decoded from JSON or YAML.
	_ = json.Unmarshal(text, &user)        // A field of the wrong type is for Translate to report.
	assume := func(ref secretRef, data map[string]any) *assumedSecret {
		key := konglet.Key{Namespace: cmp.Or(ref.Namespace, object.GetNamespace()), Name: ref.Name}
		if ref.Name == "" || a.exists[key] || cmp.Or(ref.Kind, "Secret") != "Secret" {
			return nil
		}
		a.secrets[key] = cmp.Or(a.secrets[key], &assumedSecret{map[string]any{}, map[string]any{}, at})
		maps.Copy(a.secrets[key].data, data)
		return a.secrets[key]
	}
	for _, name := range user.Credentials {
		if secret := assume(secretRef{Name: name}, map[string]any{"key": "assumed " + object.GetNamespace() + "/" + name}); secret != nil {
			secret.labels["konghq.com/credential"] = "key-auth"
		}
	}
	for _, ref := range user.certificates(object.GetAnnotations()) {
		assume(ref, madeUpCertificate())
	}
	if ref := user.ConfigFrom.SecretKeyRef; assume(ref, map[string]any{ref.Key: "{}"}) != nil {
		madeUp = true
	}
	for _, patch := range user.ConfigPatches {
		if ref := patch.ValueFrom.SecretKeyRef; assume(ref, map[string]any{ref.Key: "{}"}) != nil {
			madeUp = true
		}
	}
	return madeUp
}

func (u *secretUser) certificates(annotations map[string]string) []secretRef {
	refs := u.Spec.Validation.CACertificateRefs
	for _, listener := range u.Spec.Listeners {
		refs = append(refs, listener.TLS.CertificateRefs...)
	}
	var entries []struct{ SecretName string }
	_ = json.Unmarshal(u.Spec.TLS, &entries) // A Gateway's is no list.
	for _, entry := range entries {
		refs = append(refs, secretRef{Name: entry.SecretName})
	}
	for name := range strings.SplitSeq(annotations["konghq.com/client-cert"]+","+annotations["konghq.com/ca-certificates-secrets"], ",") {
		refs = append(refs, secretRef{Name: strings.TrimSpace(name)})
	}
	return refs
}

// madeUpCertificate will do as a key pair and as an authority. It is the same each time, so its key is no secret.
var madeUpCertificate = sync.OnceValue(func() map[string]any {
	key := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	template := &x509.Certificate{
		SerialNumber: big.NewInt(1), NotAfter: time.Date(9999, time.January, 1, 0, 0, 0, 0, time.UTC), IsCA: true, BasicConstraintsValid: true,
	}
	// Neither can fail with these arguments.
	signed, _ := x509.CreateCertificate(nil, template, template, key.Public(), key)
	private, _ := x509.MarshalPKCS8PrivateKey(key)
	certificate := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed}))
	return map[string]any{"tls.crt": certificate, "ca.crt": certificate, "tls.key": string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private}))}
})
