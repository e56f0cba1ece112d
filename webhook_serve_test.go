package konglet

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"net/http"
	"os"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

func loopbackCertificate(t *testing.T) *tls.Certificate {
	t.Helper()
	public, private, _ := ed25519.GenerateKey(nil)
	template := &x509.Certificate{IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, NotAfter: time.Now().Add(time.Hour)}
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	if err != nil {
		t.Fatal(err)
	}
	leaf, _ := x509.ParseCertificate(der)
	return &tls.Certificate{Certificate: [][]byte{der}, PrivateKey: private, Leaf: leaf}
}

func TestServeTLSFollowsTheCertificate(t *testing.T) {
	var current atomic.Pointer[tls.Certificate]
	var log loggedLines
	serve := func(ctx context.Context) (url string, done chan error) {
		listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		done = make(chan error, 1)
		go func() {
			done <- ServeTLS(ctx, log.logger(), listener, http.NotFoundHandler(), func() (tls.Certificate, error) {
				if c := current.Load(); c != nil {
					return *c, nil
				}
				return tls.Certificate{}, os.ErrNotExist
			})
		}()
		return "https://" + listener.Addr().String(), done
	}
	if _, done := serve(t.Context()); !errors.Is(<-done, os.ErrNotExist) {
		t.Error("started without a certificate")
	}

	first, second := loopbackCertificate(t), loopbackCertificate(t)
	current.Store(first)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	url, done := serve(ctx)
	serves := func(c *tls.Certificate) bool {
		roots := x509.NewCertPool()
		roots.AddCert(c.Leaf)
		transport := &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, DisableKeepAlives: true}
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
		response, err := transport.RoundTrip(request)
		return err == nil && response.Body.Close() == nil
	}
	await := func(what string, met func() bool) {
		t.Helper()
		if wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, time.Minute, true, func(context.Context) (bool, error) { return met(), nil }) != nil {
			t.Fatalf("never saw %s", what)
		}
	}
	await("the first certificate", func() bool { return serves(first) })
	current.Store(nil)
	await("it outlast a failed load", func() bool { return serves(first) && log.count("keeping the last good one") == 1 })
	current.Store(second)
	await("the renewed certificate", func() bool { return serves(second) })

	stop()
	if err := <-done; err != nil || serves(second) {
		t.Errorf("after the context ended: error %v, or still serving", err)
	}
}
