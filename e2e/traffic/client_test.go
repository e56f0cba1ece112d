package traffic

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"sync"
	"time"

	"k8s.io/client-go/util/cert"
)

// This file has what a row's client brings to a handshake.

// A clientKey is a certificate, and the PEM of an authority that has signed no other.
type clientKey struct {
	certificate *tls.Certificate
	authority   string
}

var clientKeys = sync.OnceValue(func() map[string]clientKey {
	return map[string]clientKey{"friend": newClientKey("friend"), "stranger": newClientKey("stranger")}
})

func newClientKey(name string) clientKey {
	// Only the system's randomness can fail here, and the handshake then does too.
	signer, _ := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	key, _ := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	authority, _ := cert.NewSelfSignedCACert(cert.Config{CommonName: name + "-ca", NotBefore: time.Now().Add(-time.Hour)}, signer)
	leaf, _ := x509.CreateCertificate(rand.Reader, &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, NotBefore: authority.NotBefore, NotAfter: authority.NotAfter,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth},
	}, authority, key.Public(), signer)
	return clientKey{
		&tls.Certificate{Certificate: [][]byte{leaf}, PrivateKey: key},
		string(pem.EncodeToMemory(&pem.Block{Type: cert.CertificateBlockType, Bytes: authority.Raw})),
	}
}

// nameIn returns the first DNS name of a chain in PEM, or "none".
func nameIn(chain []string) string {
	if len(chain) > 0 {
		if parsed, err := cert.ParseCertsPEM([]byte(chain[0])); err == nil && len(parsed[0].DNSNames) > 0 {
			return parsed[0].DNSNames[0]
		}
	}
	return "none"
}

// lastSession offers one server's session to any other, as an honest client would not.
type lastSession struct{ state *tls.ClientSessionState }

func (s *lastSession) Get(string) (*tls.ClientSessionState, bool) { return s.state, s.state != nil }

func (s *lastSession) Put(_ string, state *tls.ClientSessionState) { s.state = state }
