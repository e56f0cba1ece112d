package proxymodel

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"strconv"
	"strings"
)

// A Proxy serves one Config on one of Kong's ports.
type Proxy struct {
	*Config
	// Port is the one that the request arrived on.
	Port int
	// Connect opens a connection to a target. The model has no other way out.
	Connect func(ctx context.Context, address string) (net.Conn, error)
	// Fault is told of a request that the model cannot answer, which is then
	// aborted, and of a plugin that crashed, which Kong answers with 500.
	Fault func(error)
}

// An exchange is one request on its way through Kong.
type exchange struct {
	*Proxy
	in           *http.Request
	scheme       string
	rawPath      string
	path, query  string // path is normalized
	matchedRoute *route
	matchedPath  string
	captures     map[string]string

	// Plugins change these.
	header                    http.Header // the request's, with Host
	upstreamURI, upstreamHost string
	forwarded                 map[string]string // nginx's upstream_x_forwarded_ variables, by suffix
	responseHeader            http.Header
	answer                    *answer // set when Kong answers by itself
	preflight                 bool
	chosen                    *upstream // in place of the service's
	shared                    any       // kong.ctx.shared
}

// An answer is a response of Kong's own.
type answer struct {
	status int
	// message is wrapped in JSON, and body is sent as it is.
	message, body string
	header        http.Header
}

func (p *Proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	x := &exchange{Proxy: p, in: r, scheme: "http", header: r.Header.Clone(), responseHeader: http.Header{}}
	if r.TLS != nil {
		x.scheme = "https"
	}
	x.header.Set("Host", r.Host)
	x.rawPath, x.query, _ = strings.Cut(r.RequestURI, "?")
	x.path = normalize(x.rawPath)

	err := x.access()
	if err == nil && x.answer == nil {
		err = x.forward(w)
	}
	if err == nil && x.answer != nil {
		err = x.send(w)
	}
	if err != nil {
		p.Fault(fmt.Errorf("%s %s%s: %w", r.Method, r.Host, r.RequestURI, err))
		panic(http.ErrAbortHandler)
	}
}

// access is Kong's rewrite and access phases: it routes, then runs plugins until one answers.
func (x *exchange) access() error {
	if !strings.HasPrefix(x.rawPath, "/") {
		return notModelled("a request target that is not a path")
	}
	for _, p := range x.globals {
		if p.rewrite == nil {
			continue
		}
		if err := p.rewrite(x); err != nil || x.answer != nil {
			return err
		}
	}
	r, err := x.route()
	if err != nil {
		return err
	}
	if r == nil {
		x.answer = x.kongError(http.StatusNotFound, "no Route matched with those values")
		return nil
	}
	if x.answer = x.checkProtocol(r); x.answer != nil {
		return nil
	}
	x.matchedRoute = r
	base := "/"
	if r.service != nil {
		base = cmp.Or(r.service.Path, base)
	}
	x.upstreamURI = escapePath(upstreamPath(base, x.path, r.strips(), x.matchedPath))
	if r.PreserveHost {
		x.upstreamHost = x.in.Host
	}
	x.forwarded = map[string]string{
		"for": x.extend("X-Forwarded-For", withoutPort(x.in.RemoteAddr)), "proto": x.scheme,
		"host": x.host(), "port": strconv.Itoa(x.Port), "path": x.rawPath, "prefix": "",
	}
	if r.strips() && x.matchedPath != "/" {
		x.forwarded["prefix"] = x.matchedPath
	}
	for _, p := range r.plugins {
		if p.access == nil {
			continue
		}
		if err := p.access(x); errors.Is(err, errCrash) {
			x.Fault(fmt.Errorf("route %s: %s: %w", r.Name, p.Name, err))
			x.answer = &answer{status: http.StatusInternalServerError, message: "An unexpected error occurred"}
		} else if err != nil {
			return fmt.Errorf("%s: %w", p.Name, err)
		}
		if x.answer != nil {
			return nil
		}
	}
	if r.service == nil {
		x.answer = x.kongError(http.StatusServiceUnavailable, "no Service found with those values")
	}
	return nil
}

// checkProtocol turns away a request that matched a route for another protocol.
func (x *exchange) checkProtocol(r *route) *answer {
	switch {
	case r.takes("https") && !r.takes("http") && x.scheme != "https":
		if status := cmp.Or(r.RedirectStatus, http.StatusUpgradeRequired); status != http.StatusUpgradeRequired {
			return &answer{status: status, header: http.Header{"Location": {"https://" + x.host() + x.in.RequestURI}}}
		}
		return x.kongError(http.StatusUpgradeRequired, "Please use HTTPS protocol")
	case !r.isGRPC():
		return nil
	case !hasGRPCType(x.header):
		return x.kongError(http.StatusUnsupportedMediaType, "Non-gRPC request matched gRPC route")
	case x.in.ProtoMajor != 2:
		return x.kongError(http.StatusUpgradeRequired, "Please use HTTP2 protocol")
	}
	return nil
}

// extend adds an item to the list in one of the client's headers.
func (x *exchange) extend(name, item string) string {
	return strings.TrimPrefix(x.in.Header.Get(name)+", "+item, ", ")
}

// host is nginx's $host.
func (x *exchange) host() string {
	return strings.TrimSuffix(strings.ToLower(withoutPort(x.in.Host)), ".")
}

func hasGRPCType(header http.Header) bool {
	return strings.HasPrefix(header.Get("Content-Type"), "application/grpc")
}

func (x *exchange) isGRPC() bool { return hasGRPCType(x.header) && x.in.ProtoMajor == 2 }

func (x *exchange) kongError(status int, message string) *answer {
	if x.isGRPC() {
		return &answer{status: status, header: http.Header{"Content-Type": {"application/grpc"}}}
	}
	return &answer{status: status, message: message}
}

// filterHeaders is Kong's header_filter phase. It runs on Kong's own answers
// too, and for plugins whose access phase never came.
func (x *exchange) filterHeaders() error {
	plugins := x.globals
	if x.matchedRoute != nil {
		plugins = x.matchedRoute.plugins
	}
	for _, p := range plugins {
		if p.headerFilter == nil {
			continue
		}
		if err := p.headerFilter(x); err != nil {
			return fmt.Errorf("%s: %w", p.Name, err)
		}
	}
	return nil
}

// send writes the answer as kong.response.exit does.
func (x *exchange) send(w http.ResponseWriter) error {
	a, header := x.answer, x.responseHeader
	maps.Copy(header, a.header)
	grpcOutput := hasGRPCType(header)
	grpc := grpcOutput || header.Get("Content-Type") == "" && x.isGRPC()
	if grpc && header.Get("Grpc-Status") == "" {
		header.Set("Grpc-Status", strconv.Itoa(grpcStatus(a.status)))
	}
	body := a.body
	if text := cmp.Or(a.message, a.body); grpc && !grpcOutput && text != "" {
		header.Set("Grpc-Message", text)
		body = ""
	} else if a.message != "" {
		encoded, _ := json.Marshal(map[string]string{"message": a.message})
		body = string(encoded)
		header.Set("Content-Type", cmp.Or(a.header.Get("Content-Type"), "application/json; charset=utf-8"))
	}
	header.Set("Content-Length", strconv.Itoa(len(body)))
	if err := x.filterHeaders(); err != nil {
		return err
	}
	w.Header()["Content-Type"] = nil // nginx does not guess one.
	maps.Copy(w.Header(), header)
	w.WriteHeader(a.status)
	_, _ = io.WriteString(w, body) // A client that has left is no fault of the config.
	return nil
}

func grpcStatus(status int) int {
	exact := map[int]int{401: 16, 403: 7, 404: 5, 409: 6, 429: 8, 499: 1, 501: 12, 503: 14, 504: 4}
	if code, ok := exact[status]; ok {
		return code
	}
	return [...]int{1: 2, 2: 0, 3: 2, 4: 3, 5: 13}[status/100]
}
