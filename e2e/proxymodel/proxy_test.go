//go:build conformance

package proxymodel

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"k8s.io/client-go/util/cert"
	"sigs.k8s.io/yaml"
)

// A scenario is a config with what Kong's source says becomes of some requests.
type scenario struct {
	Name string
	// Config gets a service "a" at 192.0.2.1 and "b" at 192.0.2.2, if it has none.
	Config   map[string]json.RawMessage
	Refused  string
	Requests []struct {
		Method, URL string
		Headers     http.Header
		HTTP2       bool
		// Want holds some of the facts that [rig.send] returns. An empty one must be absent.
		Want map[string]string
	}
}

func TestScenarios(t *testing.T) {
	engine := startEngine(t)
	paths, _ := filepath.Glob("testdata/*.yaml")
	if len(paths) == 0 {
		t.Fatal("no scenarios")
	}
	for _, path := range paths {
		var scenarios []scenario
		content, err := os.ReadFile(path)
		must(t, err)
		must(t, yaml.UnmarshalStrict(content, &scenarios))
		for _, s := range scenarios {
			t.Run(s.Name, func(t *testing.T) { s.run(t, engine) })
		}
	}
}

func (s scenario) run(t *testing.T, engine *Engine) {
	doc := map[string]json.RawMessage{
		"_format_version": []byte(`"3.0"`),
		"services":        []byte(`[{"name": "a", "host": "192.0.2.1"}, {"name": "b", "host": "192.0.2.2"}]`),
	}
	maps.Copy(doc, s.Config)
	pushed, err := json.Marshal(doc)
	must(t, err)
	config, err := engine.Load(pushed)
	if s.Refused != "" {
		if err == nil || !strings.Contains(err.Error(), s.Refused) {
			t.Fatalf("got error %v, want %q", err, s.Refused)
		}
		return
	}
	must(t, err)
	for _, r := range s.Requests {
		request := httptest.NewRequest(r.Method, r.URL, nil)
		maps.Copy(request.Header, r.Headers)
		if r.HTTP2 {
			request.Proto, request.ProtoMajor = "HTTP/2.0", 2
		}
		got := (&rig{config: config}).send(t, request)
		for fact, want := range r.Want {
			if got[fact] != want && (fact != "fault" || !strings.Contains(got[fact], want)) {
				t.Errorf("%s %v: %s is %q, want %q", r.URL, r.Headers, fact, got[fact], want)
			}
		}
		if r.Want["fault"] == "" && got["fault"] != "" {
			t.Errorf("%s: %s", r.URL, got["fault"])
		}
	}
}

// A rig puts backends behind a config. Port 1 refuses connections, and the path
// /stall is never answered.
type rig struct {
	config     *Config
	backendTLS *tls.Config
}

// send returns facts about a request: "status", "body", "fault", "tries" and
// "<Name" for response headers; and, if it reached a backend, "target", "uri",
// "host", "proto", "sni", "client" and ">Name" for request headers.
func (g *rig) send(t *testing.T, request *http.Request) map[string]string {
	var mu sync.Mutex
	facts, tries := map[string]string{}, 0
	note := func(fact string, values ...string) {
		mu.Lock()
		defer mu.Unlock()
		facts[fact] = strings.Join(values, "|")
	}
	connect := func(ctx context.Context, address string) (net.Conn, error) {
		tries++
		if strings.HasSuffix(address, ":1") {
			return nil, errors.New("connection refused")
		}
		return Serve(ctx, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/stall" {
				<-r.Context().Done()
				return
			}
			for fact, value := range map[string]string{"target": address, "uri": r.RequestURI, "host": r.Host, "proto": r.Proto} {
				note(fact, value)
			}
			for name, values := range r.Header {
				note(">"+name, values...)
			}
			if r.TLS != nil {
				note("sni", r.TLS.ServerName)
				note("client", strconv.FormatBool(len(r.TLS.PeerCertificates) > 0))
			}
			w.Header().Set("X-Backend", "yes")
		}), g.backendTLS)
	}
	proxy := &Proxy{Config: g.config, Port: 8000, Connect: connect, Fault: func(err error) { note("fault", err.Error()) }}

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	request.RequestURI = strings.TrimPrefix(request.RequestURI, request.URL.Scheme+"://"+request.Host)
	recorder := httptest.NewRecorder()
	func() {
		defer func() {
			if cause := recover(); cause != nil && cause != any(http.ErrAbortHandler) {
				panic(cause)
			}
		}()
		proxy.ServeHTTP(recorder, request.WithContext(ctx))
		note("status", strconv.Itoa(recorder.Code))
	}()
	for name, values := range recorder.Header() {
		note("<"+name, values...)
	}
	note("body", recorder.Body.String())
	note("tries", strconv.Itoa(tries))
	mu.Lock()
	defer mu.Unlock()
	return maps.Clone(facts)
}

func TestTargetsGetTheirShares(t *testing.T) {
	u := &upstream{targets: []*target{{Target: "a", Weight: new(700)}, {Target: "b", Weight: new(0)}, {Target: "c", Weight: new(200)}, {Target: "d"}}}
	got := map[string]int{}
	for range 1000 {
		got[u.pick().Target]++
	}
	for name, want := range map[string]int{"a": 700, "b": 0, "c": 200, "d": 100} {
		if off := got[name] - want; off*100 > 3*want || -off*100 > 3*want {
			t.Errorf("%s got %d of 1000, want %d", name, got[name], want)
		}
	}
}

func TestPathsAreNormalized(t *testing.T) {
	for path, want := range map[string]string{
		"/": "/", "//a//b//": "/a/b/", "/a/./b/../c": "/a/c", "/a/b/..": "/a/", "/a/.": "/a/", "/../..": "/",
		"/%2e%2E/a": "/a", "/%61%20%22": `/a "`, "/%2f%3f%25": "/%2F%3F%25", "/%zz%": "/%zz%", "/a..": "/a..",
	} {
		if got := normalize(path); got != want {
			t.Errorf("normalize(%q) = %q, want %q", path, got, want)
		}
	}
}

func TestServicePathsAreJoined(t *testing.T) {
	for _, c := range []struct{ base, path, stripped, want string }{
		{"/", "/a/b", "", "/a/b"},
		{"/s", "/", "", "/s"},
		{"/s", "/a", "", "/s/a"},
		{"/s/", "/a", "", "/s/a"},
		{"/", "/a", "/a", "/"},
		{"/", "/ab", "/a", "/b"},
		{"/s", "/a/b", "/a", "/s/b"},
		{"/s", "/a/", "/a/", "/s/"},
		{"/s/", "/a", "/a", "/s"},
		{"/s", "/a../b", "/a", "/s/b"},
	} {
		if got := upstreamPath(c.base, c.path, c.stripped != "", c.stripped); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

// A keyPair is made for one name. Its chain ends with its own authority.
type keyPair struct{ chain, key, authority string }

func newKeyPair(t *testing.T, name string) keyPair {
	chain, key, err := cert.GenerateSelfSignedCertKey(name, nil, nil)
	must(t, err)
	return keyPair{string(chain), string(key), string(chain[strings.LastIndex(string(chain), "-----BEGIN"):])}
}

func TestCertificateIsPickedByServerName(t *testing.T) {
	pair := newKeyPair(t, "any.test")
	config, err := startEngine(t).Load(fmt.Appendf(nil, `{"_format_version": "3.0",
		"certificates": [{"id": "exact", "cert": %[1]q, "key": %[2]q}, {"id": "wild", "cert": %[1]q, "key": %[2]q}, {"id": "rest", "cert": %[1]q, "key": %[2]q}],
		"snis": [{"name": "a.shop.test", "certificate": "exact"}, {"name": "*.shop.test", "certificate": "wild"}, {"name": "*", "certificate": "rest"}]}`,
		pair.chain, pair.key))
	must(t, err)
	for name, want := range map[string]string{"a.shop.test": "a.shop.test", "b.shop.test": "*.shop.test", "c.b.shop.test": "*", "shop.test": "*"} {
		if got, err := config.GetCertificate(&tls.ClientHelloInfo{ServerName: name}); got != &config.snis[want].pair {
			t.Errorf("%s did not get the certificate of %s: %v", name, want, err)
		}
	}
	if _, err := config.GetCertificate(&tls.ClientHelloInfo{}); err == nil {
		t.Error("a client that sends no name got a configured certificate")
	}
}

func TestBackendTLS(t *testing.T) {
	engine, own, other := startEngine(t), newKeyPair(t, "backend.test"), newKeyPair(t, "backend.test")
	served, err := tls.X509KeyPair([]byte(own.chain), []byte(own.key))
	must(t, err)
	for _, c := range []struct{ name, settings, host, want string }{
		{"unverified by default", `"retries": 0`, "wrong.test", "200 wrong.test false"},
		{"verified", `"tls_verify": true, "ca_certificates": ["own"]`, "backend.test:443", "200 backend.test false"},
		{"the name comes from Host", `"tls_verify": true, "ca_certificates": ["own"]`, "wrong.test", "502  "},
		{"another authority", `"tls_verify": true, "ca_certificates": ["other"]`, "", "502  "},
		{"no system roots", `"tls_verify": true`, "", "502  "},
		{"client certificate", `"client_certificate": "client"`, "", "200 backend.test true"},
	} {
		config, err := engine.Load(fmt.Appendf(nil, `{"_format_version": "3.0",
			"services": [{"name": "a", "protocol": "https", "host": "192.0.2.1", %s}],
			"routes": [{"name": "r", "service": "a", "preserve_host": true, "expression": "http.path == \"/\""}],
			"certificates": [{"id": "client", "cert": %q, "key": %q}],
			"ca_certificates": [{"id": "own", "cert": %q}, {"id": "other", "cert": %q}]}`,
			c.settings, other.chain, other.key, own.authority, other.authority))
		must(t, err)
		g := rig{config, &tls.Config{Certificates: []tls.Certificate{served}, ClientAuth: tls.RequestClientCert}}
		facts := g.send(t, httptest.NewRequest(http.MethodGet, "http://"+cmp.Or(c.host, "backend.test")+"/", nil))
		if got := facts["status"] + " " + facts["sni"] + " " + facts["client"]; got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func startEngine(t *testing.T) *Engine {
	engine, err := Start()
	must(t, err)
	t.Cleanup(func() { must(t, engine.Close()) })
	return engine
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
