package traffic

import (
	"crypto/ed25519"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"math/big"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/konglet/konglet"
	"github.com/konglet/konglet/e2e/cluster"
	"github.com/konglet/konglet/e2e/edge"
	"github.com/konglet/konglet/kong"
)

func TestStoredConfigWithAnExpiredCAServesAllThatDoesNotNeedIt(t *testing.T) {
	if !edge.Isolated() {
		t.Skip("the model does not verify backends")
	}
	proxy, err := edge.StartProxy(t.Context(), t, edge.ProxyOptions{Address: edge.NewAddress(), Ports: proxyPorts()})
	must(t, err)
	defer proxy.Close()
	text, err := os.ReadFile("testdata/base/stored.yaml")
	must(t, err)
	objects, err := cluster.Decode(string(text))
	must(t, err)
	objects = append(objects, baseObjects(t)...)
	pods{}.start(t, objects)

	// The config is stored while all is well, and then one CA's time runs out.
	path := filepath.Join(t.TempDir(), "kong.json")
	writer, err := kong.New(kong.Config{ConfigFile: path})
	must(t, err)
	_, err = konglet.Translate(t.Context(), konglet.Config{DataPlane: writer}, objects)
	must(t, err)
	stored, err := os.ReadFile(path)
	must(t, err)
	aged := strings.Replace(string(stored), fmt.Sprintf("%q", keys().stranger.authority), fmt.Sprintf("%q", expiredCA(t)), 1)
	if aged == string(stored) {
		t.Fatal("the stored config lacks the CA")
	}
	serveStored(t, proxy, []byte(aged))

	for host, want := range map[string]string{"no-ca": "200 a", "two-cas": "200 b", "one-ca": "503"} {
		if got := edge.OutcomeOf(edge.Send(t.Context(), proxy.Address, edge.Request{URL: "http://" + host + ".example/"})); got.String() != want {
			t.Errorf("%s answers %s, want %s", host, got, want)
		}
	}
}

func expiredCA(t *testing.T) string {
	public, private, err := ed25519.GenerateKey(nil)
	must(t, err)
	template := &x509.Certificate{SerialNumber: big.NewInt(1), NotAfter: time.Now().Add(-time.Hour), IsCA: true, BasicConstraintsValid: true}
	der, err := x509.CreateCertificate(nil, template, template, public, private)
	must(t, err)
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}))
}
