package standin

import (
	"cmp"
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/konglet/konglet/e2e/edge"
	"github.com/konglet/konglet/kong"
)

// kongs are shared, since each takes seconds to start. No test is parallel.
var kongs = map[kong.RouterFlavor]*edge.Kong{}

// TestMain does not call edge.Isolate, so each Kong has an empty network of its
// own, and cannot reach the targets that the configs name.
func TestMain(m *testing.M) {
	m.Run()
	for _, k := range kongs {
		k.Close()
	}
}

func needKong(t *testing.T) {
	t.Helper()
	if !edge.HasKong() {
		t.Skip("needs real Kong: Linux, a kong on PATH, and NO_KONG unset")
	}
}

// settingsFor gives one flavor stream ports and a port map, so that GET / is
// compared both with and without them.
func settingsFor(flavor kong.RouterFlavor) edge.KongOptions {
	options := edge.KongOptions{Flavor: flavor}
	if flavor == "traditional" {
		options.StreamListen = []string{"9000", "9000 udp", "9443 ssl"}
		options.Settings = map[string]string{"port_maps": "80:8000", "untrusted_lua": "on"}
	}
	return options
}

func realKong(t *testing.T, flavor kong.RouterFlavor) *edge.Kong {
	t.Helper()
	flavor = cmp.Or(flavor, kong.TraditionalCompatible)
	if kongs[flavor] == nil {
		k, err := edge.StartKong(context.Background(), settingsFor(flavor))
		must(t, err)
		kongs[flavor] = k
	}
	return kongs[flavor]
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return string(data)
}

func readCases[T any](t *testing.T, path string) []T {
	t.Helper()
	var cases []T
	must(t, yaml.UnmarshalStrict([]byte(readFile(t, path)), &cases))
	if len(cases) == 0 {
		t.Fatalf("%s holds no cases", path)
	}
	return cases
}

// A request is a POST, unless it names another method.
type request struct{ Method, Path, ContentType, Body string }

type reply struct {
	status            int
	contentType, body string
}

// push is a request as Konglet sends it.
func push(config string) request {
	return request{Path: "/config?check_hash=1&flatten_errors=1", ContentType: "text/yaml", Body: config}
}

func (r request) send(t *testing.T, adminURL string) reply {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	out, err := http.NewRequestWithContext(ctx, cmp.Or(r.Method, http.MethodPost), adminURL+r.Path, strings.NewReader(r.Body))
	must(t, err)
	if r.ContentType != "" {
		out.Header.Set("Content-Type", r.ContentType)
	}
	response, err := http.DefaultClient.Do(out)
	must(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	must(t, err)
	return reply{response.StatusCode, response.Header.Get("Content-Type"), string(body)}
}

// issue returns a new self-signed certificate and its key, escaped to stand
// inside a JSON string.
func issue(t *testing.T, ca bool, life time.Duration) (cert, key string) {
	t.Helper()
	public, private, err := ed25519.GenerateKey(nil)
	must(t, err)
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "test"}, NotBefore: time.Now().Add(-24 * time.Hour), NotAfter: time.Now().Add(life),
		IsCA: ca, BasicConstraintsValid: true,
	}
	certDER, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	must(t, err)
	keyDER, err := x509.MarshalPKCS8PrivateKey(private)
	must(t, err)
	escaped := func(label string, der []byte) string {
		return strings.ReplaceAll(string(pem.EncodeToMemory(&pem.Block{Type: label, Bytes: der})), "\n", `\n`)
	}
	return escaped("CERTIFICATE", certDER), escaped("PRIVATE KEY", keyDER)
}
