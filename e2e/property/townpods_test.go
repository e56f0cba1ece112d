package property

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"math/big"
	"net/netip"
	"sync"
	"testing"
	"time"

	"github.com/konglet/konglet/e2e/edge"
)

// This file has what every town shares: its pods and its keys.

func townPodAddress(service, n int) netip.Addr {
	return netip.AddrFrom4([4]byte{198, 51, 100, byte(10*(service+1) + n)})
}

// startTownPods starts three for each Service. Their TLS ports ask for a client's certificate.
func startTownPods(t *testing.T) {
	pair, err := tls.X509KeyPair([]byte(townKeys().pod.cert), []byte(townKeys().pod.key))
	must(t, err)
	secure := &tls.Config{Certificates: []tls.Certificate{pair}, ClientAuth: tls.RequestClientCert, SessionTicketsDisabled: true}
	for i, service := range townServices {
		for n := range 3 {
			pod := &edge.Pod{Name: fmt.Sprint(service, "-", n), Address: townPodAddress(i, n)}
			t.Cleanup(pod.Close)
			must(t, errors.Join(pod.EchoHTTP(8080, nil), pod.EchoHTTP(8443, secure), pod.EchoUDP(5353)))
		}
	}
}

// A keyPair is in PEM.
type keyPair struct{ cert, key string }

// townKeys has three authorities, of which the first signed the pods' pair, and some pairs
// that differ in name. They are elliptic, since a seed makes thousands of handshakes.
var townKeys = sync.OnceValue(func() (k struct {
	authorities []string
	pod         keyPair
	pairs       []keyPair
}) {
	first := issue("authority-0", nil)
	k.authorities = []string{first.cert, issue("authority-1", nil).cert, issue("authority-2", nil).cert}
	k.pod = issue("pod.example", &first)
	for i := range 5 {
		k.pairs = append(k.pairs, issue(fmt.Sprint("pair-", i, ".example"), &first))
	}
	return k
})

// issue makes an authority if there is no signer.
func issue(name string, signer *keyPair) keyPair {
	check := func(err error) {
		if err != nil {
			panic(err) // Only a system with no randomness fails here.
		}
	}
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	check(err)
	template := &x509.Certificate{
		SerialNumber: big.NewInt(time.Now().UnixNano()), Subject: pkix.Name{CommonName: name}, DNSNames: []string{name},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().AddDate(1, 0, 0), IsCA: signer == nil, BasicConstraintsValid: true,
	}
	parent := tls.Certificate{Leaf: template, PrivateKey: key}
	if signer != nil {
		parent, err = tls.X509KeyPair([]byte(signer.cert), []byte(signer.key))
		check(err)
	}
	certDER, err := x509.CreateCertificate(rand.Reader, template, parent.Leaf, key.Public(), parent.PrivateKey)
	check(err)
	keyDER, err := x509.MarshalPKCS8PrivateKey(key)
	check(err)
	return keyPair{
		cert: string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certDER})),
		key:  string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER})),
	}
}
