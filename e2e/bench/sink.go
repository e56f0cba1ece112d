package main

import (
	"bytes"
	"crypto/md5"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync"
	"time"

	"github.com/konglet/konglet/e2e/cluster"
)

// A sink is an Admin API that does nothing but note when a config's last byte
// arrives. It is for the measures of Konglet alone.
type sink struct {
	url    string
	pushes chan push

	mu    sync.Mutex
	body  bytes.Buffer
	hash  [md5.Size]byte
	count int
}

type push struct {
	at    time.Time
	bytes int
}

func startSink(t cluster.T) *sink {
	s := &sink{pushes: make(chan push, 1)}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprint(w, `{"version":"3.9.3","configuration":{"database":"off","router_flavor":"expressions",
			"proxy_listeners":[{"port":8000}]},"plugins":{"available_on_server":{"request-termination":{}}}}`)
	})
	mux.HandleFunc("GET /status", func(w http.ResponseWriter, _ *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		_, _ = fmt.Fprintf(w, `{"configuration_hash":"%x"}`, s.hash)
	})
	mux.HandleFunc("POST /config", s.receive)
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	s.url = server.URL
	return s
}

func (s *sink) receive(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.body.Reset()
	if _, err := s.body.ReadFrom(r.Body); err != nil {
		return // The sender was stopped.
	}
	select {
	case s.pushes <- push{time.Now(), s.body.Len()}:
	default:
	}
	s.hash = md5.Sum(s.body.Bytes())
	s.count++
	w.WriteHeader(http.StatusCreated)
}

// empty makes the sink look like a Kong that has just started.
func (s *sink) empty() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.hash, s.count = [md5.Size]byte{}, 0
	select {
	case <-s.pushes:
	default:
	}
}

func (s *sink) received() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.count
}

func (s *sink) next(t cluster.T) (p push) {
	select {
	case p = <-s.pushes:
	case <-t.Context().Done():
		t.Fatalf("interrupted")
	case <-time.After(3 * time.Minute):
		t.Fatalf("no config arrived")
	}
	return p
}
