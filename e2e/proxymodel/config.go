package proxymodel

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
)

// The types below list every field that the model follows or that cannot change
// an answer. Decoding is strict, so any other field is an error.

type document struct {
	Version        string           `json:"_format_version"`
	Services       []*service       `json:"services"`
	Routes         []*route         `json:"routes"`
	Upstreams      []*upstream      `json:"upstreams"`
	Targets        []*target        `json:"targets"`
	Plugins        []*plugin        `json:"plugins"`
	Certificates   []*certificate   `json:"certificates"`
	CACertificates []*caCertificate `json:"ca_certificates"`
	SNIs           []*sni           `json:"snis"`
}

type entity struct {
	ID   string   `json:"id"`
	Name string   `json:"name"`
	Tags []string `json:"tags"`
}

func (e *entity) is(reference string) bool {
	return reference == e.ID || reference == e.Name
}

type service struct {
	entity
	Protocol          string   `json:"protocol"`
	Host              string   `json:"host"`
	Port              int      `json:"port"`
	Path              string   `json:"path"`
	Retries           *int     `json:"retries"`
	ConnectTimeout    int      `json:"connect_timeout"`
	ReadTimeout       int      `json:"read_timeout"`
	WriteTimeout      int      `json:"write_timeout"`
	TLSVerify         bool     `json:"tls_verify"`
	TLSVerifyDepth    *int     `json:"tls_verify_depth"`
	CACertificates    []string `json:"ca_certificates"`
	ClientCertificate string   `json:"client_certificate"`

	upstream *upstream // nil if Host names none
	trusted  []*caCertificate
	client   *certificate
}

type route struct {
	entity
	Service           string   `json:"service"`
	Protocols         []string `json:"protocols"`
	Expression        string   `json:"expression"`
	Priority          int64    `json:"priority"`
	StripPath         *bool    `json:"strip_path"`
	PreserveHost      bool     `json:"preserve_host"`
	RedirectStatus    int      `json:"https_redirect_status_code"`
	RequestBuffering  bool     `json:"request_buffering"`
	ResponseBuffering bool     `json:"response_buffering"`

	expressionID int
	service      *service  // nil if it has none
	plugins      []*plugin // in the order that they run
}

func (r *route) takes(protocol string) bool { return slices.Contains(r.Protocols, protocol) }

func (r *route) isGRPC() bool { return r.takes("grpc") || r.takes("grpcs") }

func (r *route) strips() bool {
	if r.StripPath == nil {
		return !r.isGRPC()
	}
	return *r.StripPath
}

// behavesAs reports whether it makes no difference which of two routes wins.
func (r *route) behavesAs(other *route) bool {
	return r.service == other.service && r.PreserveHost == other.PreserveHost && !r.strips() && !other.strips() &&
		slices.Equal(r.Protocols, other.Protocols) &&
		slices.EqualFunc(r.plugins, other.plugins, func(a, b *plugin) bool {
			return a.Name == b.Name && bytes.Equal(a.Config, b.Config)
		})
}

type upstream struct {
	entity
	Algorithm  string `json:"algorithm"`
	HostHeader string `json:"host_header"`

	targets []*target
	turn    atomic.Uint64
}

type target struct {
	entity
	Upstream string `json:"upstream"`
	Target   string `json:"target"`
	Weight   *int   `json:"weight"`
}

type plugin struct {
	entity
	InstanceName string          `json:"instance_name"`
	Route        string          `json:"route"`
	Service      string          `json:"service"`
	Enabled      *bool           `json:"enabled"`
	Protocols    []string        `json:"protocols"`
	Config       json.RawMessage `json:"config"`

	handler
}

type certificate struct {
	entity
	Cert string `json:"cert"`
	Key  string `json:"key"`

	pair tls.Certificate
}

type caCertificate struct {
	entity
	Cert string `json:"cert"`
}

type sni struct {
	entity
	Certificate string `json:"certificate"`
}

// A Config is a pushed document, ready to serve.
type Config struct {
	engine  *Engine
	routes  []*route // highest priority first
	fields  []string // those that some expression reads
	globals []*plugin
	snis    map[string]*certificate
	// upstreams are for snippets that choose one.
	upstreams []*upstream
}

// Load reads a declarative config whose entities are all at the top level.
// Stream routes are parsed, and never served.
func (e *Engine) Load(pushed []byte) (*Config, error) {
	var doc document
	if err := decodeStrictly(pushed, &doc); err != nil {
		return nil, err
	}
	if doc.Version != "3.0" {
		return nil, notModelled("format %q", doc.Version)
	}
	if err := doc.link(); err != nil {
		return nil, err
	}
	c := &Config{engine: e, snis: map[string]*certificate{}, upstreams: doc.Upstreams}
	for _, s := range doc.SNIs {
		var err error
		if c.snis[s.Name], err = find(doc.Certificates, s.Certificate); err != nil {
			return nil, fmt.Errorf("SNI %s: %w", s.Name, err)
		}
	}
	for _, r := range doc.Routes {
		if err := c.addRoute(&doc, r); err != nil {
			return nil, fmt.Errorf("route %s: %w", r.Name, err)
		}
	}
	slices.SortStableFunc(c.routes, func(a, b *route) int { return cmp.Compare(b.Priority, a.Priority) })
	var err error
	c.globals, err = pluginsOf(new(route), doc.Plugins)
	return c, err
}

func decodeStrictly(data []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(into); err != nil {
		return notModelled("%v", err)
	}
	return nil
}

// find resolves a reference by name or ID. An empty one gives nil.
func find[E interface{ is(string) bool }](list []E, reference string) (found E, err error) {
	if reference == "" {
		return found, nil
	}
	i := slices.IndexFunc(list, func(e E) bool { return e.is(reference) })
	if i < 0 {
		return found, fmt.Errorf("no %T is called %q", found, reference)
	}
	return list[i], nil
}

// link resolves the references of everything but routes and SNIs.
func (doc *document) link() error {
	var errs []error
	check := func(err error) bool {
		errs = append(errs, err)
		return err == nil
	}
	for _, c := range doc.Certificates {
		var err error
		c.pair, err = tls.X509KeyPair([]byte(c.Cert), []byte(c.Key))
		check(err)
	}
	for _, u := range doc.Upstreams {
		if cmp.Or(u.Algorithm, "round-robin") != "round-robin" {
			check(notModelled("upstream %s: algorithm %s", u.Name, u.Algorithm))
		}
	}
	for _, t := range doc.Targets {
		if u, err := find(doc.Upstreams, cmp.Or(t.Upstream, "(none)")); check(err) {
			u.targets = append(u.targets, t)
		}
	}
	for _, s := range doc.Services {
		var err error
		s.client, err = find(doc.Certificates, s.ClientCertificate)
		check(err)
		for _, id := range s.CACertificates {
			if ca, err := find(doc.CACertificates, id); check(err) {
				s.trusted = append(s.trusted, ca)
			}
		}
		s.upstream, _ = find(doc.Upstreams, s.Host) // Any other host is a DNS name or an address.
	}
	for _, p := range doc.Plugins {
		_, routeErr := find(doc.Routes, p.Route)
		_, serviceErr := find(doc.Services, p.Service)
		if check(errors.Join(routeErr, serviceErr)) && p.runs() {
			var err error
			if p.handler, err = handlerFor(p.Name, p.Config); err != nil {
				check(fmt.Errorf("plugin %s: %w", p.Name, err))
			}
		}
	}
	return errors.Join(errs...)
}

// runs reports whether a plugin takes part in HTTP traffic. Kong looks at its
// protocols only to tell HTTP from streams.
func (p *plugin) runs() bool {
	return (p.Enabled == nil || *p.Enabled) && (p.Protocols == nil || isHTTP(p.Protocols))
}

func (c *Config) addRoute(doc *document, r *route) (err error) {
	if r.Protocols == nil {
		r.Protocols = []string{"http", "https"}
	}
	if r.service, err = find(doc.Services, r.Service); err != nil {
		return err
	}
	parsed, err := c.engine.parse(r.Expression, r.Protocols)
	if err != nil || !isHTTP(r.Protocols) {
		return err
	}
	for _, field := range parsed.Fields {
		if !knownField(field) {
			return notModelled("the field %s", field)
		}
		if !slices.Contains(c.fields, field) {
			c.fields = append(c.fields, field)
		}
	}
	r.expressionID = parsed.ID
	c.routes = append(c.routes, r)
	r.plugins, err = pluginsOf(r, doc.Plugins)
	return err
}

// pluginsOf picks, for each name, the one instance with the narrowest scope.
func pluginsOf(r *route, all []*plugin) ([]*plugin, error) {
	narrowness := func(p *plugin) int { return 2*min(len(p.Route), 1) + min(len(p.Service), 1) }
	chosen := map[string]*plugin{}
	for _, p := range all {
		onRoute := p.Route == "" || r.is(p.Route)
		onService := p.Service == "" || r.service != nil && r.service.is(p.Service)
		if !onRoute || !onService || !p.runs() {
			continue
		}
		switch rival := chosen[p.Name]; {
		case rival == nil || narrowness(p) > narrowness(rival):
			chosen[p.Name] = p
		case narrowness(p) == narrowness(rival):
			return nil, notModelled("two %s plugins in one scope", p.Name)
		}
	}
	return slices.SortedFunc(maps.Values(chosen), func(a, b *plugin) int { return cmp.Compare(b.priority, a.priority) }), nil
}

var (
	firstLabel = regexp.MustCompile(`^[^.]+(\.[^.]+\.\S+)`)
	lastLabel  = regexp.MustCompile(`([^.]+\.)[^.]+$`)
)

// GetCertificate picks a certificate by server name. A wildcard stands for one
// label here, unlike in a route. It fails where Kong would present its own
// self-signed default, which no client trusts.
func (c *Config) GetCertificate(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
	name := hello.ServerName
	if name != "" && !strings.Contains(name, "*") {
		for _, key := range []string{name, firstLabel.ReplaceAllString(name, "*$1"), lastLabel.ReplaceAllString(name, "$1*"), "*"} {
			if found := c.snis[key]; found != nil {
				return &found.pair, nil
			}
		}
	}
	return nil, fmt.Errorf("only Kong's default certificate serves %q", name)
}
