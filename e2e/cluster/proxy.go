package cluster

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
)

// A Request is what a Proxy knows of one call to the API.
type Request struct {
	// Verb is discover, get, list, watch, create, update, patch or delete.
	Verb string
	// Resource is the plural, such as "httproutes". It is empty for discovery.
	Resource string
	URL      *url.URL
	// MetadataOnly is set if the client asks for no more than objects' metadata.
	MetadataOnly bool
	// Status is that of the reply, or zero if none has come.
	Status int
	// Done is set once the reply has ended, or the request was broken off.
	Done bool
}

func (r Request) String() string { return r.Verb + " " + r.URL.RequestURI() }

// IsWrite reports whether the request asks for a change.
func (r Request) IsWrite() bool {
	return slices.Contains([]string{"create", "update", "patch", "delete"}, r.Verb)
}

// IsRead reports whether the request is a list or a watch.
func (r Request) IsRead() bool { return r.Verb == "list" || r.Verb == "watch" }

// Handled reports whether the server has carried the request out or refused it.
// A client is right to repeat one that was broken off, or that the server was
// too busy for, so a test that counts requests should count only those handled.
func (r Request) Handled() bool {
	return r.Status != 0 && r.Status != http.StatusTooManyRequests && r.Status < http.StatusInternalServerError
}

func describe(r *http.Request) Request {
	// After /api/VERSION or /apis/GROUP/VERSION come [namespaces/NS/]RESOURCE[/NAME...].
	parts := strings.Split(strings.Trim(r.URL.Path, "/"), "/")
	prefix := 3
	if parts[0] == "api" {
		prefix = 2
	}
	if len(parts) <= prefix {
		return Request{Verb: "discover", URL: r.URL}
	}
	if parts = parts[prefix:]; parts[0] == "namespaces" && len(parts) > 2 {
		parts = parts[2:]
	}
	verb := strings.ToLower(r.Method)
	switch {
	case r.Method == http.MethodPost:
		verb = "create"
	case r.Method == http.MethodPut:
		verb = "update"
	case r.URL.Query().Has("watch"):
		verb = "watch"
	case r.Method == http.MethodGet && len(parts) == 1:
		verb = "list"
	}
	metadataOnly := strings.Contains(r.Header.Get("Accept"), "as=PartialObjectMetadata")
	return Request{Verb: verb, Resource: parts[0], URL: r.URL, MetadataOnly: metadataOnly}
}

// A Fault sees a request before the API server does. It returns the error to
// answer with, or nil to let the request through. It may block, but must return
// when ctx ends.
type Fault func(ctx context.Context, r Request) *apierrors.StatusError

// A Proxy stands between one client and the API server, speaking HTTP/2 over
// TLS as the server does. It records requests and injects faults.
type Proxy struct {
	url     string
	forward httputil.ReverseProxy
	link    *link

	mu        sync.Mutex // guards the rest
	requests  []Request
	forbidden []Request
	fault     Fault
	// reads has a function for each open list or watch, by its index in requests,
	// that ends it with a cause and waits until it has ended.
	reads map[int]func(cause error)
}

// Proxy starts one that lasts until the test ends.
func (c *Cluster) Proxy(t T) *Proxy {
	t.Helper()
	target, err := url.Parse(c.Config.Host)
	must(t, err)
	transport, err := rest.TransportFor(rest.AnonymousClientConfig(c.Config))
	must(t, err)
	certificate, err := tls.X509KeyPair(c.certPEM, c.keyPEM)
	must(t, err)
	quiet := log.New(io.Discard, "", 0)

	p := &Proxy{reads: map[int]func(error){}}
	p.forward = httputil.ReverseProxy{
		Rewrite:   func(r *httputil.ProxyRequest) { r.SetURL(target) },
		Transport: transport, FlushInterval: -1, ErrorLog: quiet,
		// A server that is down gives no answer, so a 502 would be unlike it.
		ErrorHandler: func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) },
	}
	server := httptest.NewUnstartedServer(http.HandlerFunc(p.serve))
	p.link = newLink(server.Listener)
	server.Listener, server.EnableHTTP2, server.Config.ErrorLog = p.link, true, quiet
	server.TLS = &tls.Config{Certificates: []tls.Certificate{certificate}}
	server.StartTLS()
	t.Cleanup(func() {
		p.link.closeConnections()
		server.Close()
	})
	p.url = server.URL
	return p
}

// Config returns a copy of config that goes through the proxy.
func (p *Proxy) Config(config *rest.Config) *rest.Config {
	config = rest.CopyConfig(config)
	config.Host = p.url
	return config
}

func (p *Proxy) serve(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithCancelCause(r.Context())
	defer cancel(nil)
	request, ended := describe(r), make(chan struct{})
	p.mu.Lock()
	i, fault := len(p.requests), p.fault
	p.requests = append(p.requests, request)
	if request.IsRead() {
		p.reads[i] = func(cause error) {
			cancel(cause)
			<-ended
		}
	}
	p.mu.Unlock()
	defer func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.requests[i].Done = true
		delete(p.reads, i)
		close(ended)
	}()

	if fault != nil {
		if refusal := fault(ctx, request); refusal != nil {
			p.mu.Lock()
			p.requests[i].Status = int(refusal.ErrStatus.Code)
			p.mu.Unlock()
			refuse(w, request, refusal.ErrStatus)
			return
		}
	}
	forward := p.forward
	forward.ModifyResponse = func(reply *http.Response) error {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.requests[i].Status, reply.Body = reply.StatusCode, closableBody{reply.Body, ctx}
		if reply.StatusCode == http.StatusForbidden {
			p.forbidden = append(p.forbidden, request)
		}
		return nil
	}
	forward.ServeHTTP(w, r.WithContext(ctx))
}

// A closableBody ends in good order if its context is cancelled with io.EOF.
type closableBody struct {
	io.ReadCloser
	ctx context.Context
}

func (b closableBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if err != nil && errors.Is(context.Cause(b.ctx), io.EOF) {
		err = io.EOF
	}
	return n, err
}

// Forbidden returns the requests so far that the server answered with 403.
func (p *Proxy) Forbidden() []Request {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.forbidden)
}

// refuse answers as the API server would.
func refuse(w http.ResponseWriter, request Request, status metav1.Status) {
	status.APIVersion, status.Kind = "v1", "Status"
	w.Header().Set("Content-Type", "application/json")
	if status.Code == http.StatusTooManyRequests {
		w.Header().Set("Retry-After", "1")
	}
	var body any = status
	if request.Verb == "watch" && status.Code == http.StatusGone {
		body = map[string]any{"type": "ERROR", "object": status}
	} else {
		w.WriteHeader(int(status.Code))
	}
	_ = json.NewEncoder(w).Encode(body) // The client may have left.
}

// SetFault applies to later requests. Nil lets all through.
func (p *Proxy) SetFault(fault Fault) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.fault = fault
}

// EndWatches breaks off the open watches and lists, so that their successors meet
// the Fault. It returns once they have ended, so none can carry a later change.
func (p *Proxy) EndWatches() { p.endReads(context.Canceled) }

// CloseWatches ends the open watches in good order, as the server does when their time is up.
func (p *Proxy) CloseWatches() { p.endReads(io.EOF) }

func (p *Proxy) endReads(cause error) {
	p.mu.Lock()
	reads := maps.Clone(p.reads)
	p.mu.Unlock()
	for _, end := range reads {
		end(cause)
	}
}

// DropPackets silences the link, closing nothing, until restore is called.
// Connections that were open stay silent for ever, as when a NAT has forgotten
// them. Those dialled meanwhile then go through.
func (p *Proxy) DropPackets() (restore func()) { return p.link.drop() }

// Requests returns those so far for which match is true.
func (p *Proxy) Requests(match func(Request) bool) []Request {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(p.requests), func(r Request) bool { return !match(r) })
}

// Writes returns the writes so far, whether or not they succeeded, apart from
// those to Leases, which go on for as long as there is an election.
func (p *Proxy) Writes() []Request {
	return p.Requests(func(r Request) bool { return r.IsWrite() && r.Resource != "leases" })
}

// Watching returns nil if the newest read of the resource is a watch that the
// server has taken up and that is still open.
func (p *Proxy) Watching(resource string) error {
	reads := p.Requests(func(r Request) bool { return r.Resource == resource && r.IsRead() })
	if len(reads) > 0 {
		if last := reads[len(reads)-1]; last.Verb == "watch" && last.Status == http.StatusOK && !last.Done {
			return nil
		}
	}
	return fmt.Errorf("no watch of %s is open after %v", resource, reads)
}
