package proxymodel

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"math/bits"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

var errNoPeer = errors.New("failure to get a peer from the ring-balancer")

func valueOr[T any](p *T, fallback T) T {
	if p == nil {
		return fallback
	}
	return *p
}

// pick returns the next target, or nil if none has any weight. Kong walks a
// shuffled wheel; steps of the golden ratio give the same shares, repeatably.
func (u *upstream) pick() *target {
	var total uint64
	for _, t := range u.targets {
		total += uint64(valueOr(t.Weight, 100))
	}
	slot, _ := bits.Mul64(u.turn.Add(0x9E3779B97F4A7C15), total)
	for _, t := range u.targets {
		weight := uint64(valueOr(t.Weight, 100))
		if slot < weight {
			return t
		}
		slot -= weight
	}
	return nil
}

// forward proxies the request, or sets the answer that Kong gives on failure.
func (x *exchange) forward(w http.ResponseWriter) (err error) {
	failed := func(_ http.ResponseWriter, _ *http.Request, cause error) {
		var timeout net.Error
		switch {
		case err != nil:
		case errors.Is(cause, ErrNotModelled):
			err = cause
		case errors.Is(cause, errNoPeer):
			x.answer = x.kongError(http.StatusServiceUnavailable, cause.Error())
		case errors.As(cause, &timeout) && timeout.Timeout():
			x.answer = &answer{status: http.StatusGatewayTimeout, message: "The upstream server is timing out"}
		default:
			x.answer = &answer{status: http.StatusBadGateway, message: "An invalid response was received from the upstream server"}
		}
	}
	proxy := httputil.ReverseProxy{
		Rewrite:      func(r *httputil.ProxyRequest) { r.Out.URL, r.Out.Header = x.upstreamURL(), x.upstreamHeader() },
		Transport:    x,
		ErrorHandler: failed,
		ModifyResponse: func(response *http.Response) error {
			// What plugins set in the access phase goes out beside the backend's own.
			for name, values := range x.responseHeader {
				response.Header[name] = slices.Concat(values, response.Header[name])
			}
			x.responseHeader = response.Header
			err = x.filterHeaders()
			return err
		},
	}
	proxy.ServeHTTP(w, x.in)
	return err
}

func (s *service) isGRPC() bool { return s.Protocol == "grpc" || s.Protocol == "grpcs" }

func (s *service) isTLS() bool { return s.Protocol == "https" || s.Protocol == "grpcs" }

func (x *exchange) upstreamURL() *url.URL {
	s := x.matchedRoute.service
	path := x.upstreamURI
	if s.isGRPC() {
		path = x.rawPath // grpc_pass takes no URI, so a rewrite has no effect.
	}
	u := &url.URL{Scheme: "http", Opaque: path, RawQuery: x.query, ForceQuery: strings.HasSuffix(x.in.RequestURI, "?")}
	if strings.HasPrefix(path, "//") {
		u.Opaque, u.Path, u.RawPath = "", unescape(path, ""), path // As Opaque, it would be read as a host.
	}
	if s.isTLS() {
		u.Scheme = "https"
	}
	return u
}

// upstreamHeader applies nginx's proxy_set_header lines, which come after every plugin.
func (x *exchange) upstreamHeader() http.Header {
	header := x.header.Clone()
	for name := range strings.SplitSeq(x.header.Get("Connection"), ",") {
		header.Del(strings.TrimSpace(name))
	}
	for _, name := range []string{"Host", "Connection", "Upgrade", "Te", "Keep-Alive", "Expect", "Proxy", "Proxy-Connection"} {
		header.Del(name)
	}
	if strings.EqualFold(x.in.Header.Get("Upgrade"), "websocket") {
		header.Set("Connection", "keep-alive, Upgrade")
		header.Set("Upgrade", "websocket")
	}
	if strings.Contains(x.in.Header.Get("Te"), "trailers") {
		header.Set("Te", "trailers")
	}
	header.Set("Via", x.extend("Via", strings.TrimSuffix(x.in.Proto[len("HTTP/"):], ".0")+" kong/3.9.3"))
	header.Set("X-Real-IP", withoutPort(x.in.RemoteAddr))
	for suffix, value := range x.forwarded {
		if header.Del("X-Forwarded-" + suffix); value != "" {
			header.Set("X-Forwarded-"+suffix, value)
		}
	}
	return header
}

// RoundTrip tries targets as nginx does: again after an error or a timeout,
// unless a request that is not idempotent has reached a backend.
func (x *exchange) RoundTrip(request *http.Request) (response *http.Response, err error) {
	var body []byte
	if request.Body != nil {
		if body, err = io.ReadAll(request.Body); err != nil {
			return nil, err
		}
	}
	s := x.matchedRoute.service
	idempotent := !slices.Contains([]string{"POST", "PATCH", "LOCK"}, request.Method)
	for range 1 + valueOr(s.Retries, 5) {
		out := request.Clone(request.Context())
		if out.URL.Host, out.Host, err = x.peer(); err != nil {
			break
		}
		if out.Body = nil; len(body) > 0 {
			out.Body = io.NopCloser(bytes.NewReader(body))
		}
		conn, refused := x.Connect(out.Context(), out.URL.Host)
		if err = refused; refused != nil {
			continue
		}
		context.AfterFunc(out.Context(), func() { _ = conn.Close() })
		if response, err = s.transport(conn, out.Host).RoundTrip(out); err == nil || !idempotent {
			break
		}
	}
	return response, err
}

// peer returns the address to try next, and the Host header to send there.
func (x *exchange) peer() (address, host string, err error) {
	s := x.matchedRoute.service
	name, port := s.Host, strconv.Itoa(cmp.Or(s.Port, 80))
	u := cmp.Or(x.chosen, s.upstream)
	if u != nil {
		t := u.pick()
		if t == nil {
			return "", "", errNoPeer
		}
		if name, port, err = net.SplitHostPort(t.Target); err != nil {
			name, port = t.Target, "8000"
		}
	}
	if net.ParseIP(name) == nil {
		return "", "", notModelled("resolving %s", name)
	}
	address = net.JoinHostPort(name, port)
	if x.upstreamHost != "" {
		return address, x.upstreamHost, nil
	}
	host = withoutPort(address)
	if u != nil {
		host = cmp.Or(u.HostHeader, host)
	}
	if s.isTLS() && port != "443" || !s.isTLS() && port != "80" {
		host += ":" + port
	}
	return address, host, nil
}

// transport speaks the service's protocol over conn. Of the three timeouts only
// the read timeout can pass in memory, and it bounds the wait for the headers.
func (s *service) transport(conn net.Conn, host string) *http.Transport {
	protocols := new(http.Protocols)
	protocols.SetHTTP1(!s.isGRPC())
	protocols.SetHTTP2(s.isGRPC())
	protocols.SetUnencryptedHTTP2(s.isGRPC())
	return &http.Transport{
		DialContext:           func(context.Context, string, string) (net.Conn, error) { return conn, nil },
		Protocols:             protocols,
		TLSClientConfig:       s.tlsConfig(withoutPort(host)),
		DisableCompression:    true,
		ResponseHeaderTimeout: time.Duration(cmp.Or(s.ReadTimeout, 60000)) * time.Millisecond,
	}
}

// tlsConfig takes the Host header as the server name, since Kong has no setting
// for it. The model has no system roots.
func (s *service) tlsConfig(serverName string) *tls.Config {
	config := &tls.Config{ServerName: serverName, InsecureSkipVerify: !s.TLSVerify, RootCAs: x509.NewCertPool()}
	for _, ca := range s.trusted {
		config.RootCAs.AppendCertsFromPEM([]byte(ca.Cert))
	}
	if s.client != nil {
		config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &s.client.pair, nil }
	}
	config.VerifyConnection = func(state tls.ConnectionState) error {
		// The depth counts neither the leaf nor the root.
		shortEnough := func(chain []*x509.Certificate) bool { return len(chain)-2 <= valueOr(s.TLSVerifyDepth, 1) }
		if s.TLSVerify && !slices.ContainsFunc(state.VerifiedChains, shortEnough) {
			return errors.New("certificate chain too long")
		}
		return nil
	}
	return config
}
