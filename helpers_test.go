package konglet

import (
	"encoding/base64"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/go-logr/logr"
	"github.com/go-logr/logr/funcr"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"
)

// This kind is named only in the table.
const kindEndpointSlice = "EndpointSlice"

// A handlerTransport answers without a socket, so that tests can run on
// synctest's clock with the real timings.
type handlerTransport http.HandlerFunc

func (h handlerTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	w := httptest.NewRecorder()
	w.Header().Set("Content-Type", "application/json")
	if r.Context().Err() == nil {
		h(w, r)
	}
	if err := r.Context().Err(); err != nil {
		return nil, err
	}
	return w.Result(), nil
}

func handlerAPI(t *testing.T, h http.HandlerFunc) *api {
	t.Helper()
	a, err := newAPI(&rest.Config{Host: "http://127.0.0.1", Transport: handlerTransport(h)})
	if err != nil {
		t.Fatal(err)
	}
	return a
}

// loggedLines collects what a logger writes at its default level.
type loggedLines struct {
	mu    sync.Mutex
	lines []string
}

func (l *loggedLines) logger() logr.Logger {
	return funcr.New(func(prefix, args string) {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.lines = append(l.lines, prefix+" "+args)
	}, funcr.Options{})
}

func (l *loggedLines) count(text string) (n int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, line := range l.lines {
		if strings.Contains(line, text) {
			n++
		}
	}
	return n
}

func silentLogger() logr.Logger { return funcr.New(func(_, _ string) {}, funcr.Options{}) }

func loopNamed(c *Controller, name string) *runner {
	return c.own[slices.IndexFunc(c.own, func(l *runner) bool { return l.name == name })]
}

func readCases[T any](t testing.TB, path string) (cases []T) {
	t.Helper()
	text, err := os.ReadFile(path)
	if err == nil {
		err = yaml.UnmarshalStrict(text, &cases)
	}
	if err != nil || len(cases) == 0 {
		t.Fatalf("no cases in %s: %v", path, err)
	}
	return cases
}

func rowNamed(t testing.TB, kind string) *kindRow {
	table := kindTable()
	i := slices.IndexFunc(table, func(row kindRow) bool { return row.Name == kind })
	if i < 0 {
		t.Fatalf("unknown kind %q", kind)
	}
	return &table[i]
}

// ExpandPEM replaces placeholders such as $CERT_a_base64, for the tests of the external package.
func ExpandPEM(t testing.TB, text string) string {
	return regexp.MustCompile(`\$(CERT|KEY|CA)_\w+_base64`).ReplaceAllStringFunc(text, func(name string) string {
		return base64.StdEncoding.EncodeToString([]byte(testPEM(t, strings.TrimSuffix(name, "_base64"))))
	})
}
