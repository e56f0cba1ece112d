// Package kongtest is a strict stand-in, on loopback, for the Admin API of
// DB-less Kong. It stores configs and refuses bad ones; it proxies nothing.
//
// It always checks names, tags, hosts, paths, expressions, certificates,
// references, duplicates, the names of plugins, and the configs of
// rate-limiting and key-auth. If the environment variable SHARED_DIR names a
// directory with Kong's own schemas in kong/schemas.json, it checks every field
// of every entity and bundled plugin against those as well.
//
// Its replies are in the words of Kong 3.9.3, with the limits that docs/kong.md lists.
package kongtest

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"time"
)

// Options are a Server's settings. The zero value is open-source Kong 3.9.3
// with its defaults.
type Options struct {
	// Version, Flavor, Database and UntrustedLua default to "3.9.3",
	// "traditional_compatible", "off" and "sandbox".
	Version, Flavor, Database, UntrustedLua string
	Enterprise                              bool
	// Plugins are installed beside the bundled ones, and take any config.
	Plugins []string
	// ProxyListen, StreamListen and PortMaps are written as in kong.conf, such as
	// "0.0.0.0:9000 udp". They are only reported: nothing listens there.
	// ProxyListen defaults to port 8000, and 8443 with ssl.
	ProxyListen, StreamListen, PortMaps []string
	// BodyLimit is the size of the largest config, 10 MiB by default.
	BodyLimit int64

	// TLS serves HTTPS. With ClientCAs, clients need a certificate from one of
	// them. Neither can be changed by Restart.
	TLS       bool
	ClientCAs *x509.CertPool
	// Headers must be on every request, or it is answered 401.
	Headers http.Header

	// Stopped leaves the Server stopped until Start.
	Stopped bool
	// NoValidation accepts every config unparsed, for benchmarks.
	NoValidation bool
	// Check, if set, sees each entity that passed the other checks, with the name
	// of its list, and returns a reason to refuse it, or "".
	Check func(list string, entity Entity) string
}

func (o Options) withDefaults() Options {
	o.Version = cmp.Or(o.Version, "3.9.3")
	o.Flavor = cmp.Or(o.Flavor, "traditional_compatible")
	o.Database = cmp.Or(o.Database, "off")
	o.UntrustedLua = cmp.Or(o.UntrustedLua, "sandbox")
	o.BodyLimit = cmp.Or(o.BodyLimit, 10<<20)
	if o.ProxyListen == nil {
		o.ProxyListen = []string{"0.0.0.0:8000", "0.0.0.0:8443 http2 ssl"}
	}
	return o
}

// An Entity is one element of a list in Kong's config, as encoding/json decodes it.
type Entity = map[string]any

// A Reply is a scripted answer to a push.
type Reply struct {
	Status int
	Header http.Header
	Body   string
}

// A Server stands in for one Kong node. Its methods are safe for concurrent use.
type Server struct {
	// URL stays the same while the Server is stopped and started.
	URL string
	// Certificate is what the Server presents with Options.TLS. It is its own
	// authority, and is valid for 127.0.0.1 and example.com.
	Certificate *x509.Certificate

	t       testing.TB
	addr    string
	tls     *tls.Config
	schemas *schemas

	mu              sync.Mutex // guards what follows
	options         Options
	running         *http.Server // nil while stopped
	listener        net.Listener
	delay           time.Duration
	script          []Reply
	refusalsAllowed bool
	config          []byte
	hash            string
	pushes, posts   int
}

// New returns a Server that holds no config and stops when the test ends.
func New(t testing.TB, options Options) *Server {
	t.Helper()
	s := &Server{t: t, options: options.withDefaults(), hash: emptyHash, addr: reservePort(t)}
	s.URL = "http://" + s.addr
	if options.TLS {
		lender := httptest.NewTLSServer(nil)
		lender.Close()
		s.URL, s.Certificate = "https://"+s.addr, lender.Certificate()
		s.tls = &tls.Config{Certificates: lender.TLS.Certificates, ClientCAs: options.ClientCAs}
		if options.ClientCAs != nil {
			s.tls.ClientAuth = tls.RequireAndVerifyClientCert
		}
	}
	var err error
	if s.schemas, err = loadSchemas(); err != nil {
		t.Fatalf("kongtest: %v", err)
	}
	t.Cleanup(func() {
		s.ExpectRefusals() // a request that outlives the test must not report to it
		s.Stop()
	})
	if !options.Stopped {
		s.Start()
	}
	return s
}

// reservePort returns a loopback address where nothing listens. One connection
// to it stays open, so that the system gives the port to nobody else.
func reservePort(t testing.TB) string {
	t.Helper()
	closeLater := func(c io.Closer, err error) {
		if err != nil {
			t.Fatalf("kongtest: %v", err)
		}
		t.Cleanup(func() { _ = c.Close() })
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	closeLater(listener, err)
	closeLater(net.Dial("tcp", listener.Addr().String()))
	closeLater(listener.Accept())
	_ = listener.Close()
	return listener.Addr().String()
}

// Start makes the Server answer, if it does not.
func (s *Server) Start() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.running != nil {
		return
	}
	listener, err := net.Listen("tcp", s.addr)
	if err != nil {
		s.t.Errorf("kongtest: %v", err)
		return
	}
	if s.tls != nil {
		listener = tls.NewListener(listener, s.tls)
	}
	server := &http.Server{Handler: s.handler(), ErrorLog: log.New(io.Discard, "", 0)}
	s.running, s.listener = server, listener
	go func() { _ = server.Serve(listener) }()
}

// Stop breaks every connection and refuses new ones. The config is kept, as if
// only the network had failed.
func (s *Server) Stop() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.running != nil {
		_ = s.running.Close()
		_ = s.listener.Close() // Serve may not have taken it over yet
		s.running = nil
	}
}

// Restart stops the Server, applies the changes to its Options, and starts it
// with no config.
func (s *Server) Restart(changes ...func(*Options)) {
	s.Stop()
	s.mu.Lock()
	for _, change := range changes {
		change(&s.options)
	}
	s.config, s.hash = nil, emptyHash
	s.mu.Unlock()
	s.Start()
}

// SetDelay makes each later push take that much longer.
func (s *Server) SetDelay(d time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.delay = d
}

// Script answers the next pushes with these replies, one each, and stores
// nothing of them. It replaces what is left of an earlier script.
func (s *Server) Script(replies ...Reply) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.script = replies
}

// ExpectRefusals lets the Server refuse pushes. Until it is called, a refusal
// that was not scripted fails the test.
func (s *Server) ExpectRefusals() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.refusalsAllowed = true
}

// Config returns the config that the Server holds, as it was sent, or nil.
func (s *Server) Config() []byte {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.config
}

// Entities returns one top-level list of the config, such as "routes".
func (s *Server) Entities(list string) []Entity {
	var document Entity
	if json.Unmarshal(s.Config(), &document) != nil {
		return nil
	}
	var entities []Entity
	for _, item := range items(document[list]) {
		if entity, ok := item.(Entity); ok {
			entities = append(entities, entity)
		}
	}
	return entities
}

// Pushes counts the configs that the Server has accepted, across restarts.
func (s *Server) Pushes() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.pushes
}

// Attempts counts the configs that the Server was sent, whatever it answered.
func (s *Server) Attempts() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.posts
}
