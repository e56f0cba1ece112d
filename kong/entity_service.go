package kong

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/konglet/konglet"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

type serviceEntity struct {
	ID                string   `json:"id,omitempty"`
	Name              string   `json:"name"`
	Host              string   `json:"host"`
	Protocol          string   `json:"protocol,omitempty"`
	Path              string   `json:"path,omitempty"`
	ConnectTimeout    int64    `json:"connect_timeout,omitempty"`
	ReadTimeout       int64    `json:"read_timeout,omitempty"`
	WriteTimeout      int64    `json:"write_timeout,omitempty"`
	Retries           *int32   `json:"retries,omitempty"`
	TLSVerify         *bool    `json:"tls_verify,omitempty"`
	TLSVerifyDepth    *int32   `json:"tls_verify_depth,omitempty"`
	CACertificates    []string `json:"ca_certificates,omitempty"`
	ClientCertificate string   `json:"client_certificate,omitempty"`
	Tags              []string `json:"tags,omitempty"`
}

// A servicePlan is a rule's service, still without names and references.
type servicePlan struct {
	serviceEntity
	// options are those of all the resolved backends.
	options konglet.BackendOptions
	tls     konglet.BackendTLS
	// serverName is the one that a BackendTLSPolicy has Kong send and verify.
	serverName string
	// keepsHost says that the Host header stays apart from that name: see filter_location.go.
	keepsHost bool
	// h2c says that an HTTPRoute's backends take HTTP/2 without TLS, which Kong sends only to a grpc service.
	h2c     bool
	session session
	dead    deadShares
	// shares are the backends with some weight, or none if none of them resolved.
	shares []*konglet.Backend
	// warnings are about what protects nothing, and is served without.
	warnings []string
}

func (s *servicePlan) warn(message string) { s.warnings = appendNew(s.warnings, message) }

// serviceNames lets a route's rules share equal services, under the first's name.
type serviceNames map[uint64]string

// maxTimeout is the longest that Kong takes, almost 25 days.
const maxTimeout = (1<<31 - 2) * time.Millisecond

func resolved(b *konglet.Backend) bool { return b.Service != konglet.ServicePort{} }

func isFacade(b *konglet.Backend) bool { return b.Source.Kind == "KongServiceFacade" }

func firstBackend(rule *konglet.Rule) *konglet.Backend {
	if len(rule.Backends) == 0 {
		return &konglet.Backend{}
	}
	return &rule.Backends[0]
}

func ingressServiceName(r *konglet.Route, b *konglet.Backend) string {
	if isFacade(b) {
		return dotted(r.Source.Namespace, b.Source.Name, "svc.facade")
	}
	return dotted(r.Source.Namespace, b.Source.Name, b.Port)
}

// planService returns nil for a redirect.
func (p profile) planService(r *konglet.Route, rule *konglet.Rule) (*servicePlan, error) {
	if rule.Redirect != nil {
		return nil, nil
	}
	s := &servicePlan{dead: p.deadSharesOf(r)}
	if err := p.shareOut(s, r, rule); err != nil {
		return nil, err
	}
	o := &s.options
	s.Protocol = o.Protocol
	if s.Protocol == "http" {
		s.Protocol = ""
	}
	if err := s.setTLS(r); err != nil {
		return nil, err
	}
	s.setTimeouts(rule)
	if o.Path != "/" && s.takesPath() {
		var err error
		s.Path, err = escapePath(o.Path)
		if err != nil {
			return nil, fmt.Errorf("konghq.com/path: %w", err)
		}
	}
	if o.HostHeader != "" && !isHostPort(o.HostHeader) {
		return nil, fmt.Errorf("konghq.com/host-header: %q is not a host name", o.HostHeader)
	}
	// Kong would refuse the upstream, which may be that of a policy that other Services share.
	if s.serverName != "" && !isHostPort(s.serverName) {
		return nil, fmt.Errorf("the BackendTLSPolicy's hostname %q is not a host name", s.serverName)
	}
	s.Retries = retriesOf(rule, o.Retries)
	s.keepsHost = s.serverName != "" && !isStream(r) && p.canMove(r, s)
	s.setSession(rule.SessionPersistence)
	return s, nil
}

// shareOut finds the backends that get traffic, and their options. They all sit
// behind one service, so they must agree on those.
func (p profile) shareOut(s *servicePlan, r *konglet.Route, rule *konglet.Rule) error {
	var first, asksForH2C *konglet.Backend
	allH2C := p.runsLua(postFunction)
	for i := range rule.Backends {
		b := &rule.Backends[i]
		if b.Weight <= 0 {
			continue
		}
		s.shares = append(s.shares, b)
		if !resolved(b) {
			continue
		}
		written := ptr.Deref(b.Options, konglet.BackendOptions{})
		o := p.backendOptions(r, written)
		if r.Source.Kind == "HTTPRoute" && written.Protocol == "" && o.Protocol == "http" && strings.EqualFold(written.AppProtocol, h2c) {
			asksForH2C = b
		} else {
			allH2C = false
		}
		switch {
		case first == nil:
			first, s.options = b, o
		case !reflect.DeepEqual(o, s.options):
			return fmt.Errorf("%s and %s differ in their konghq.com annotations, protocol or policies, "+
				"and Kong has one set for a rule; make them the same", first.Source.ObjectRef, b.Source.ObjectRef)
		}
	}
	switch {
	case first == nil:
		s.shares, s.options = nil, p.backendOptions(r, konglet.BackendOptions{})
	case allH2C:
		s.options.Protocol, s.h2c = "grpc", true
	case asksForH2C != nil:
		s.warn(fmt.Sprintf("%s is reached by HTTP/1.1, since %s needs Lua and must be the appProtocol of all the rule's backends",
			asksForH2C.Source.ObjectRef, h2c))
	}
	return nil
}

const h2c = "kubernetes.io/h2c"

// backendOptions returns the options with the protocol settled: the route says
// which kind it is, and the backend mostly whether it has TLS.
func (p profile) backendOptions(r *konglet.Route, o konglet.BackendOptions) konglet.BackendOptions {
	app := strings.ToLower(o.AppProtocol)
	secure := slices.Contains([]string{"https", "grpcs", "wss", "tls"}, o.Protocol)
	kind := [2]string{"http", "https"}
	switch {
	case r.Source.Kind == "UDPRoute", r.Source.Kind == "UDPIngress":
		kind, secure = [2]string{"udp", "udp"}, false
	case isStream(r):
		kind, secure = [2]string{"tcp", "tls"}, o.Protocol == "tls"
		if passesThrough(r) {
			o.TLS = nil // the client's own session reaches the backend
		}
	case r.Source.Kind == "GRPCRoute" && o.Protocol == "":
		// KIC's rule: the backend has TLS unless a listener does without.
		kind, secure = [2]string{"grpc", "grpcs"}, app != h2c && !boundTo(r, gatewayv1.HTTPProtocolType)
	case r.Source.Kind == "GRPCRoute", strings.HasPrefix(o.Protocol, "grpc"):
		kind = [2]string{"grpc", "grpcs"}
	case strings.HasPrefix(o.Protocol, "ws") && p.enterprise:
		kind = [2]string{"ws", "wss"}
	case o.Protocol == "":
		secure = app == "https" || app == "kubernetes.io/wss"
	}
	o.Protocol, o.AppProtocol = kind[0], ""
	if secure || ptr.Deref(o.TLS, konglet.BackendTLS{}).Hostname != "" {
		o.Protocol = kind[1]
	}
	return o
}

// passesThrough reports whether a stream route leaves TLS alone on every listener.
func passesThrough(r *konglet.Route) bool {
	return !slices.ContainsFunc(r.Bindings, func(b konglet.Binding) bool {
		protocols, _ := streamProtocols(r, b.Listener)
		return protocols[0] != passthrough
	})
}

func (s *servicePlan) takesPath() bool {
	return s.h2c || slices.Contains([]string{"http", "https", "ws", "wss"}, s.options.Protocol)
}

func (s *servicePlan) setTLS(r *konglet.Route) error {
	tls := ptr.Deref(s.options.TLS, konglet.BackendTLS{})
	if tls.Hostname != "" {
		tls.Verify = new(true)
	}
	switch {
	case s.Protocol == "https", s.Protocol == "tls", s.Protocol == "wss":
		s.tls, s.serverName, s.TLSVerify, s.TLSVerifyDepth = tls, tls.Hostname, tls.Verify, tls.VerifyDepth
	case !ptr.Deref(tls.Verify, false) && tls.ClientCertificate == nil:
	case s.Protocol == "grpcs":
		return errors.New("over grpcs, Kong cannot verify a backend or show it a certificate; remove the BackendTLSPolicy or the annotations")
	case !ptr.Deref(tls.Verify, false):
		s.warn(fmt.Sprintf("konghq.com/client-cert has no effect, since the backend is reached by %s; set konghq.com/protocol to https or tls", s.options.Protocol))
	default:
		return fmt.Errorf("the backend's TLS settings need TLS, and this %s reaches it by %s; set konghq.com/protocol to https or tls",
			r.Source.Kind, s.options.Protocol)
	}
	return nil
}

func (s *servicePlan) setTimeouts(rule *konglet.Rule) {
	whole := cmp.Or(ptr.Deref(rule.RequestTimeout, 0), maxTimeout)
	millis := func(d time.Duration) int64 {
		if rule.BackendTimeout != nil {
			d = cmp.Or(*rule.BackendTimeout, maxTimeout)
		} else if rule.RequestTimeout != nil {
			d = cmp.Or(d, maxTimeout)
		}
		return (min(d, whole, maxTimeout) + time.Millisecond - 1).Milliseconds()
	}
	o := &s.options
	s.ConnectTimeout, s.ReadTimeout, s.WriteTimeout = millis(o.ConnectTimeout), millis(o.ReadTimeout), millis(o.WriteTimeout)
}

// escapePath escapes what may not stand in a URL's path, and keeps the escapes
// that are there.
func escapePath(path string) (string, error) {
	if _, err := url.PathUnescape(path); err != nil {
		return "", fmt.Errorf("path %q has a stray %%; write it as %%25", path)
	}
	if (path != "" && path[0] != '/') || strings.Contains(path, "//") {
		return "", fmt.Errorf("path %q must start with a slash and have no empty segment", path)
	}
	return percentEncode(path, func(c byte) bool {
		return !isWordChar(rune(c)) && !strings.ContainsRune("-.~/%:@!$&'()*+,;=", rune(c))
	}), nil
}

// checkBackends says why a service cannot be had, if something that it needs
// is refused.
func (b partBuilder) checkBackends(s *servicePlan) error {
	for _, backend := range s.shares {
		if err := b.setAside(backend.Source.ObjectRef); err != nil && resolved(backend) {
			return b.blame(backend.Source.ObjectRef, err)
		}
	}
	if policy := s.options.Upstream; policy != nil {
		_, err := fieldsOf(policy.Config)
		err = cmp.Or(b.setAside(policy.Source.ObjectRef), err)
		if err != nil {
			s.options.Upstream = nil // It only tunes the balancing.
			s.warn(fmt.Sprintf("its backends are balanced in the default way, since %v", b.blame(policy.Source.ObjectRef, err)))
		}
	}
	if c := s.tls.ClientCertificate; c != nil {
		if err := b.checkCertificate(c); err != nil {
			return b.blame(c.Source.ObjectRef, err)
		}
	}
	var err error
	s.tls.CACertificates, err = b.trusted(s.tls.CACertificates)
	return err
}

// checkService returns the piece of a service, or says why Kong refuses it. The route has
// a say in its path and timeouts, so the Service is told only if those are its own.
func (b partBuilder) checkService(rule *konglet.Rule, s *servicePlan, stripsPrefix bool) (uint64, error) {
	i := slices.IndexFunc(s.shares, resolved)
	if i < 0 {
		return 0, nil
	}
	backend := s.shares[i].Source.ObjectRef
	piece := digest("service", backend.String(), string(b.marshal(s.serviceEntity)))
	err := b.refusedPiece(piece)
	if err != nil && !stripsPrefix && rule.BackendTimeout == nil && rule.RequestTimeout == nil {
		err = b.blame(backend, err)
	}
	return piece, err
}

// service adds an action's service, unless an equal one has the name, and
// returns the name that it got. routeMeaning is that of the route which needs it.
func (b partBuilder) service(r *konglet.Route, a *action, name, routeMeaning string, known serviceNames) string {
	s := a.service
	if s == nil || a.serviceName != "" {
		return a.serviceName
	}
	owner, source := &r.Source, &r.Source
	if i := slices.IndexFunc(s.shares, resolved); i >= 0 {
		owner = &s.shares[i].Source
	}
	if len(a.rule.Backends) == 1 && (len(s.shares) == 1 || isIngress(r)) {
		source = &a.rule.Backends[0].Source
	}
	combined := b.combines(r, a)
	if combined {
		name, source = combinedName(r, a), owner
	}
	service := s.serviceEntity
	service.Tags = tagsOf(source) // They tell services apart even if they are not sent.
	if c := s.tls.ClientCertificate; c != nil {
		service.ClientCertificate = b.certificate(c)
	}
	for _, ca := range s.tls.CACertificates {
		service.CACertificates = append(service.CACertificates, b.authority(ca))
	}
	service.CACertificates = distinct(service.CACertificates)

	upstream := b.upstreamOf(s, owner, source)
	identity := []string{string(b.marshal(service)), fmt.Sprint(upstream.content)}
	for _, plugin := range s.options.Plugins {
		identity = append(identity, plugin.Source.String())
		// Whether a paired plugin falls back to everybody depends on the rule: see [partBuilder.attachments].
		if a.ownService == 0 && !slices.ContainsFunc(a.servicePlugins, func(p attachment) bool { return p.plugin == plugin }) {
			identity = append(identity, "for nobody")
		}
	}
	if a.ownService != 0 {
		identity = append(identity, r.Source.String(), fmt.Sprint(a.ownService))
		if isIngress(r) {
			name = dotted(name, r.Source.Name)
		}
	}
	content := digest(identity...)
	// An Ingress's service is named by its backend, and a GRPCRoute's by its rule.
	if shared, ok := known[content]; ok && (r.Source.Kind == "HTTPRoute" || b.part.form.compact) {
		a.serviceName = shared
		return shared
	}
	shared, first := b.sharedName(serviceList, name, content)
	service.Name = shared
	if first {
		meaning := "combined " + shared
		if !combined {
			meaning = serviceMeaning(r, a, name, routeMeaning)
		}
		service.ID, service.Host, service.Tags = b.uniqueID(serviceList, meaning), b.upstream(upstream, r), b.tags(source)
		b.addPiece(serviceList, owner, a.servicePiece, service)
		b.attach(a.servicePlugins, scope{service: handle{service.ID, service.Name}})
	}
	known[content] = service.Name
	if isIngress(r) {
		a.serviceName = service.Name
	}
	return service.Name
}

// serviceMeaning is what a service's ID is made from. It leaves out weights and
// annotations, so that tuning those resets no counter.
func serviceMeaning(r *konglet.Route, a *action, name, routeMeaning string) string {
	s := a.service
	switch {
	case isIngress(r):
		return name + " " + s.Protocol // The name is the backend's, and Ingresses share it.
	case r.Source.Kind == "HTTPRoute":
		meaning := fmt.Sprintf("%s %x %q %d", r.Source.ObjectRef, backendsDigest(s.shares), s.Path, ptr.Deref(a.rule.BackendTimeout, -1))
		if a.ownService != 0 {
			for _, p := range a.rule.Plugins {
				meaning += " " + p.Source.String()
			}
		}
		return meaning
	}
	// The other kinds have a service for each rule, even where rules have the same backends.
	return fmt.Sprintf("%s %x", routeMeaning, backendsDigest(s.shares))
}
