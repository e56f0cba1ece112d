package main

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"sigs.k8s.io/yaml"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func readCases[C any](t *testing.T, name string) (cases []C) {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("testdata", name))
	must(t, err)
	must(t, yaml.UnmarshalStrict(text, &cases))
	return cases
}

func tempFile(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// An output can be read while it is written.
type output struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(p)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

func kubeconfigFor(t *testing.T, server string) string {
	t.Helper()
	return tempFile(t, `{clusters: [{name: c, cluster: {server: "`+server+`"}}], contexts: [{name: c, context: {cluster: c}}], current-context: c}`)
}

// newProcess has an API server that is always unavailable, and binds no port.
func newProcess(t *testing.T, env map[string]string, args ...string) (p process, stdout, stderr *output) {
	t.Helper()
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) }))
	t.Cleanup(api.Close)
	defaults := map[string]string{
		"KUBECONFIG":                           kubeconfigFor(t, api.URL),
		"CONTROLLER_HEALTH_PROBE_BIND_ADDRESS": "0",
		"CONTROLLER_METRICS_BIND_ADDRESS":      "0",
	}
	getenv := func(name string) string {
		if value, ok := env[name]; ok {
			return value
		}
		return defaults[name]
	}
	stdout, stderr = new(output), new(output)
	return process{args, getenv, strings.NewReader(""), stdout, stderr}, stdout, stderr
}

// runCommand is for a command that ends by itself. Should it start the sidecar
// after all, that stops at once.
func runCommand(t *testing.T, env map[string]string, args ...string) (code int, stdout, stderr string) {
	t.Helper()
	p, out, errOut := newProcess(t, env, args...)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	return run(ctx, p), out.String(), errOut.String()
}

func get(t *testing.T, handler http.Handler, path string) (int, string) {
	t.Helper()
	recorder := httptest.NewRecorder()
	handler.ServeHTTP(recorder, httptest.NewRequest(http.MethodGet, path, nil))
	body, err := io.ReadAll(recorder.Body)
	must(t, err)
	return recorder.Code, string(body)
}

func TestMistakeGivesOneClearLine(t *testing.T) {
	for _, c := range readCases[struct {
		Args []string
		Env  map[string]string
		Says string
	}](t, "mistakes.yaml") {
		code, stdout, stderr := runCommand(t, c.Env, c.Args...)
		if code != 2 || stdout != "" || strings.Count(stderr, "\n") != 1 || !strings.Contains(stderr, c.Says) || strings.Contains(stderr, "hunter2") {
			t.Errorf("%q %v: exit %d with %q, want exit 2 with %q", c.Args, c.Env, code, stdout+stderr, c.Says)
		}
	}
}

func TestHelpAndVersion(t *testing.T) {
	for _, c := range []struct{ arg, want string }{
		{"--help", `(?s)konglet rbac.*--kong-admin-url`},
		{"help", `(?s)konglet rbac.*--kong-admin-url`},
		{"version", `^konglet \S+ \(commit .+, go.+\)\n$`},
	} {
		if code, stdout, _ := runCommand(t, nil, c.arg); code != 0 || !regexp.MustCompile(c.want).MatchString(stdout) {
			t.Errorf("%s: exit %d with %q", c.arg, code, stdout)
		}
	}
}
