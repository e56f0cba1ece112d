package kong_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/konglet/konglet"
	"github.com/konglet/konglet/kong"
	"github.com/konglet/konglet/kong/kongtest"
	"sigs.k8s.io/yaml"
)

// A deltaReply is a scripted answer to a delta. e2e/ has the tests of the plugin itself.
type deltaReply struct {
	// Status 0 closes the connection.
	Status int
	Body   string
	// RetryAfter is the header's value.
	RetryAfter string
	// Stored has /status report the delta's hash from then on, and Disowned one of no config.
	Stored, Disowned bool
}

// A deltaFront stands before a stand-in, and makes it look as if it had the plugin.
type deltaFront struct {
	kong    *url.URL
	version string

	mu      sync.Mutex // guards what follows
	replies []deltaReply
	hash    string
	heard   []string
}

func (f *deltaFront) start(t *testing.T, k *kongtest.Server) (adminURL string) {
	f.kong, _ = url.Parse(k.URL)
	server := httptest.NewServer(f)
	t.Cleanup(server.Close)
	return server.URL
}

func (f *deltaFront) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	f.mu.Lock()
	defer f.mu.Unlock()
	switch r.URL.Path {
	case "/konglet/delta":
		f.serveDelta(w, r)
		return
	case "/config":
		f.heard, f.hash = append(f.heard, "whole"), ""
	case "/routes":
		f.heard = append(f.heard, "asks what Kong holds")
	case "/status":
		if f.hash != "" {
			fmt.Fprintf(w, `{"configuration_hash":%q}`, f.hash)
			return
		}
	}
	proxy := httputil.NewSingleHostReverseProxy(f.kong)
	proxy.ModifyResponse = func(reply *http.Response) error {
		body, err := io.ReadAll(reply.Body)
		body = bytes.Replace(body, []byte(`"available_on_server":{`), fmt.Appendf(nil, `"available_on_server":{"konglet":{"version":%q},`, f.version), 1)
		reply.Body = io.NopCloser(bytes.NewReader(body))
		reply.Header.Del("Content-Length")
		return err
	}
	proxy.ServeHTTP(w, r)
}

func (f *deltaFront) serveDelta(w http.ResponseWriter, r *http.Request) {
	var delta struct {
		To  string
		Put struct{ Plugins []json.RawMessage }
	}
	_ = json.NewDecoder(r.Body).Decode(&delta) // What it lacks fails the test further on.
	f.heard = append(f.heard, "delta")
	reply := deltaReply{Status: http.StatusOK, Stored: true}
	if len(f.replies) > 0 {
		reply, f.replies = f.replies[0], f.replies[1:]
	}
	if reply.Stored {
		f.hash = delta.To
	} else if reply.Disowned {
		f.hash = strings.Repeat("f", 32)
	}
	if reply.Status == 0 {
		panic(http.ErrAbortHandler)
	}
	w.Header().Set("Retry-After", reply.RetryAfter)
	w.WriteHeader(reply.Status)
	if len(delta.Put.Plugins) > 0 {
		_, _ = io.WriteString(w, strings.ReplaceAll(reply.Body, "PLUGIN", string(delta.Put.Plugins[0])))
	}
}

func TestDeltaGivesWayToAWholePushOnAnyDoubt(t *testing.T) {
	var cases []struct {
		Name, Version string
		Replies       []deltaReply
		Want          []string
		Refused       string
		Metrics       []string
	}
	text, err := os.ReadFile("testdata/deltareplies.yaml")
	if err != nil {
		t.Fatal(err)
	}
	if err := yaml.UnmarshalStrict(text, &cases); err != nil {
		t.Fatal(err)
	}
	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) {
			t.Parallel()
			front := &deltaFront{version: cmp.Or(c.Version, "1.0.0"), replies: c.Replies}
			r := newRig(t, kong.Config{AdminURLs: []string{front.start(t, kongtest.New(t, kongtest.Options{}))}})
			r.apply(shopAt(1))
			front.mu.Lock()
			front.heard = nil
			front.mu.Unlock()

			guard := pluginOf("auth", "key-auth", keyAuth(secret))
			var refused map[konglet.ObjectRef]string
			r.await("the change is applied", func() bool {
				var err error
				refused, err = r.try(shopAt(1, routeOf("cart", guard)))
				return err == nil
			})
			front.mu.Lock()
			defer front.mu.Unlock()
			if !slices.Equal(front.heard, c.Want) || refused[guard.Source.ObjectRef] != c.Refused {
				t.Errorf("Kong heard %q and refused %q, want %q and %q", front.heard, refused, c.Want, c.Refused)
			}
			var metrics strings.Builder
			r.WriteMetrics(&metrics, konglet.ApplyStats{})
			for _, want := range c.Metrics {
				if !strings.Contains(metrics.String(), want+"\n") {
					t.Errorf("%s is not in\n%s", want, &metrics)
				}
			}
		})
	}
}

func TestWholePushInPlaceOfADeltaWaitsItsTurn(t *testing.T) {
	t.Parallel()
	const took = 300 * time.Millisecond
	k := kongtest.New(t, kongtest.Options{})
	k.SetDelay(took)
	front := &deltaFront{version: "1.0.0", replies: slices.Repeat([]deltaReply{{Status: http.StatusForbidden}}, 3)}
	var lastEnd time.Time // Only the one node's goroutine touches it.
	r := newRig(t, kong.Config{AdminURLs: []string{front.start(t, k)}, OnPush: func(s kong.PushStats) {
		if s.Delta {
			return
		}
		if since := time.Since(lastEnd) - s.Duration; since < took {
			t.Errorf("a push started %v after the last", since)
		}
		lastEnd = time.Now()
	}})
	for port := range int32(3) {
		r.apply(shopAt(port + 1))
	}
	wantAttempts(t, k, 3)
}

func TestDeltaWaitsAsLongAsKongAsks(t *testing.T) {
	t.Parallel()
	front := &deltaFront{version: "1.0.0", replies: []deltaReply{{Status: http.StatusTooManyRequests, RetryAfter: "1"}}}
	var refusedAt time.Time // Only the one node's goroutine touches it.
	r := newRig(t, kong.Config{AdminURLs: []string{front.start(t, kongtest.New(t, kongtest.Options{}))}, OnPush: func(s kong.PushStats) {
		if since := time.Since(refusedAt); since < 900*time.Millisecond {
			t.Errorf("Kong was sent more %v after it asked for a second", since)
		}
		if s.Err != nil {
			refusedAt = time.Now()
		}
	}})
	r.apply(shopAt(1))
	_, err := r.try(shopAt(2))
	wantError(t, err, false)
	r.apply(shopAt(3))
}
