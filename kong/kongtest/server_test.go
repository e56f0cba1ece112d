package kongtest

import (
	"cmp"
	"crypto/ed25519"
	"crypto/md5"
	"crypto/rand"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/yaml"
)

const oneUpstream = `{"_format_version":"3.0","upstreams":[{"name":"u"}]}`

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func send(method, url, contentType, body string) (int, string) {
	request := must(http.NewRequest(method, url, strings.NewReader(body)))
	request.Header.Set("Content-Type", contentType)
	request.Close = true // The Server may be stopped before the next one.
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	return response.StatusCode, string(must(io.ReadAll(response.Body)))
}

func post(s *Server, path, contentType, body string) (int, string) {
	return send(http.MethodPost, s.URL+path, contentType, body)
}

func hashOf(s *Server) string {
	_, body := send(http.MethodGet, s.URL+"/status", "", "")
	var status Entity
	_ = json.Unmarshal([]byte(body), &status)
	return text(status["configuration_hash"])
}

func checkVerdict(t *testing.T, s *Server, config Entity, refused string) {
	t.Helper()
	s.ExpectRefusals()
	config["_format_version"] = "3.0"
	status, body := post(s, "/config", "text/yaml", string(must(json.Marshal(config))))
	if (status == http.StatusCreated) != (refused == "") || !strings.Contains(body, refused) {
		t.Errorf("got %d %s, want refusal %q", status, body, refused)
	}
	if stored := s.Config() != nil; stored != (refused == "") {
		t.Errorf("stored = %v after a %d", stored, status)
	}
}

func TestConfigsAreJudgedByKongsRules(t *testing.T) {
	var cases []struct {
		Name, Refused string
		Schemas       bool
		Options       Options
		Config        Entity
	}
	if err := yaml.UnmarshalStrict(must(os.ReadFile("testdata/configs.yaml")), &cases); err != nil {
		t.Fatal(err)
	}
	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) {
			if c.Schemas && os.Getenv("SHARED_DIR") == "" {
				t.Skip("needs Kong's schemas in SHARED_DIR")
			}
			checkVerdict(t, New(t, c.Options), c.Config, c.Refused)
		})
	}
}

func TestCertificatesAreChecked(t *testing.T) {
	issue := func(ca bool, life time.Duration) (cert, key string) {
		public, private, _ := ed25519.GenerateKey(nil)
		template := &x509.Certificate{NotAfter: time.Now().Add(life), IsCA: ca, BasicConstraintsValid: true}
		der := must(x509.CreateCertificate(rand.Reader, template, template, public, private))
		return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})),
			string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(private))}))
	}
	leaf, leafKey := issue(false, time.Hour)
	ca, caKey := issue(true, time.Hour)
	expired, _ := issue(true, -time.Hour)
	for _, c := range []struct {
		name, list, refused string
		entity              Entity
	}{
		{"matching key", "certificates", "", Entity{"cert": leaf, "key": leafKey}},
		{"another's key", "certificates", "does not match key", Entity{"cert": leaf, "key": caKey}},
		{"key that is not PEM", "certificates", "invalid key: ", Entity{"cert": leaf, "key": "words"}},
		{"authority that is not PEM", "ca_certificates", "invalid certificate: ", Entity{"cert": "words"}},
		{"authority", "ca_certificates", "", Entity{"cert": ca}},
		{"expired authority", "ca_certificates", "expired", Entity{"cert": expired}},
		{"two authorities", "ca_certificates", "only one", Entity{"cert": ca + ca}},
		{"no authority", "ca_certificates", "basic constraint", Entity{"cert": leaf}},
	} {
		t.Run(c.name, func(t *testing.T) {
			checkVerdict(t, New(t, Options{}), Entity{c.list: []Entity{c.entity}}, c.refused)
		})
	}
}

func TestRecordedRequestsAreRefusedAsKongRefusedThem(t *testing.T) {
	dir := os.Getenv("SHARED_DIR")
	if dir == "" {
		t.Skip("needs Kong's recorded replies in SHARED_DIR")
	}
	files := must(filepath.Glob(filepath.Join(dir, "kong", "responses", "*.json")))
	if len(files) == 0 {
		t.Fatal("no recorded replies")
	}
	s := New(t, Options{})
	s.ExpectRefusals()
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			var recorded, got Entity
			if err := json.Unmarshal(must(os.ReadFile(file)), &recorded); err != nil {
				t.Fatal(err)
			}
			at := func(path string) any { return lookup(recorded, path) }
			status, body := post(s, text(at("request.path")), text(at("request.content_type")), string(must(json.Marshal(at("request.body")))))
			if err := json.Unmarshal([]byte(body), &got); err != nil {
				t.Fatal(err)
			}
			want := at("response.body").(Entity)
			for _, item := range slices.Concat(items(got["flattened_errors"]), items(want["flattened_errors"])) {
				slices.SortFunc(items(lookup(item, "errors")), func(a, b any) int { return cmp.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
			}
			if float64(status) != at("response.status") || !reflect.DeepEqual(got, want) {
				t.Errorf("got %d %v\nwant %v %v", status, got, at("response.status"), want)
			}
		})
	}
}

// The file holds requests that the Server once answered in other words than Kong.
func TestRecordedDifferencesAreGone(t *testing.T) {
	dir := os.Getenv("SHARED_DIR")
	if dir == "" {
		t.Skip("needs Kong's recorded replies in SHARED_DIR")
	}
	var cases []struct {
		Test, Flavor, Query, Request string
		ContentType                  string `json:"content_type"`
		Kong                         Reply
	}
	data := must(os.ReadFile(filepath.Join(dir, "kong", "standin-differences.json")))
	if err := json.Unmarshal(data, &cases); err != nil || len(cases) == 0 {
		t.Fatalf("read %d cases: %v", len(cases), err)
	}
	for _, c := range cases {
		t.Run(filepath.Base(c.Test), func(t *testing.T) {
			s := New(t, Options{Flavor: c.Flavor})
			s.ExpectRefusals()
			status, body := post(s, "/config?"+c.Query, c.ContentType, c.Request)
			var got, want Entity
			err := cmp.Or(json.Unmarshal([]byte(body), &got), json.Unmarshal([]byte(c.Kong.Body), &want))
			if err != nil || status != c.Kong.Status || !reflect.DeepEqual(got, want) {
				t.Errorf("got %d %s\nwant %d %s", status, body, c.Kong.Status, c.Kong.Body)
			}
		})
	}
}

func TestHashAndStatusFollowTheContentType(t *testing.T) {
	sum := fmt.Sprintf("%x", md5.Sum([]byte(oneUpstream)))
	for _, c := range []struct {
		name, contentType, body string
		first, second           int
		hash                    string // empty for one that cannot be predicted
	}{
		{"text", "text/yaml", oneUpstream, 201, 304, sum},
		{"wrapped", "application/json", fmt.Sprintf(`{"config":%q}`, oneUpstream), 201, 304, sum},
		{"form", "application/x-www-form-urlencoded", "config=" + oneUpstream, 201, 304, sum},
		{"direct", "application/json", oneUpstream, 201, 201, ""},
		{"no entities", "text/yaml", `_format_version: "3.0"`, 201, 201, emptyHash},
		{"unknown type", "application/x-yaml", oneUpstream, 415, 415, emptyHash},
		{"unparsable", "text/yaml", "{", 400, 400, emptyHash},
		{"too large", "text/yaml", oneUpstream + strings.Repeat(" ", 100), 413, 413, emptyHash},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := New(t, Options{BodyLimit: 100})
			s.ExpectRefusals()
			for _, want := range []int{c.first, c.second} {
				if status, body := post(s, "/config?check_hash=1", c.contentType, c.body); status != want {
					t.Errorf("got %d %s, want %d", status, body, want)
				}
			}
			if hash := hashOf(s); c.hash != "" && hash != c.hash || c.hash == "" && (hash == sum || hash == emptyHash) {
				t.Errorf("hash = %s, want %q", hash, c.hash)
			}
		})
	}
}

func TestValidateChecksOneEntityAndStoresNothing(t *testing.T) {
	s := New(t, Options{})
	for _, c := range []struct {
		list, entity string
		want         int
	}{
		{"routes", `{"paths":["/"],"service":{"id":"00000000-0000-4000-8000-000000000001"}}`, 200},
		{"routes", `{"paths":["/"],"service":"by-name"}`, 400},
		{"routes", `{"paths":["a"]}`, 400},
		{"plugins", `{"name":"request-transformer","config":{"add":{"querystring":[":a"]}}}`, 500},
		{"gadgets", `{}`, 404},
	} {
		if status, body := post(s, "/schemas/"+c.list+"/validate", "application/json", c.entity); status != c.want {
			t.Errorf("%s: got %d %s, want %d", c.entity, status, body, c.want)
		}
	}
	if s.Config() != nil {
		t.Errorf("stored %s", s.Config())
	}
}

func TestStopKeepsTheConfigAndRestartLosesIt(t *testing.T) {
	s := New(t, Options{Stopped: true})
	if hashOf(s) != "" {
		t.Fatal("answered before Start")
	}
	s.Start()
	s.Script(Reply{Status: http.StatusTooManyRequests})
	for _, want := range []int{429, 201} {
		if status, _ := post(s, "/config", "text/yaml", oneUpstream); status != want {
			t.Errorf("got %d, want %d", status, want)
		}
	}
	s.Stop()
	s.Start()
	if len(s.Entities("upstreams")) != 1 || s.Pushes() != 1 || s.Attempts() != 2 {
		t.Errorf("holds %s after %d pushes of %d", s.Config(), s.Pushes(), s.Attempts())
	}
	s.Restart()
	if hashOf(s) != emptyHash || s.Config() != nil {
		t.Errorf("holds %s after a restart", s.Config())
	}
}

type spy struct {
	testing.TB
	errors chan string
}

func (s spy) Errorf(format string, args ...any) { s.errors <- fmt.Sprintf(format, args...) }

func TestUnexpectedRefusalFailsTheTest(t *testing.T) {
	tb := spy{t, make(chan string, 1)}
	post(New(tb, Options{Check: func(string, Entity) string { return "not today" }}), "/config", "text/yaml", oneUpstream)
	if len(tb.errors) == 0 || !strings.Contains(<-tb.errors, "not today") {
		t.Error("the refusal was not reported")
	}
}
