package kong

import (
	"cmp"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"

	"github.com/konglet/konglet"
	"k8s.io/utils/ptr"
)

// postFunctionPriority is the lowest of Kong's bundled plugins.
const postFunctionPriority = -1000

// canSeparatePools reports whether lua/trust.lua is safe on this Kong. It leans on
// the internals of open-source Kong 3.4 to 3.9, and must be the last code to run
// before a request is proxied. A Kong whose plugins are unknown, as when the file
// is the only output, may meet neither condition, or be unable to run it at all.
func (p profile) canSeparatePools() bool {
	return p.plugins != nil && p.runsLua(postFunction) && !p.enterprise && !p.since(10) && !p.latePlugins
}

// separatePools keeps a service that verifies its backend from using connections that
// were checked against other authorities, or not at all.
//
// Kong checks a certificate only when it connects, and up to 3.9 it pools
// connections by address, server name and client certificate alone.
func (f *filterPlan) separatePools(s *servicePlan) {
	if s.verifies() && f.profile.canSeparatePools() {
		f.add(postFunction, "access", luaCode(trustLua, "trust="+luaString(fmt.Sprintf("trust-%016x", s.trust()))))
	}
}

func (s *servicePlan) verifies() bool { return s.Protocol == "https" && ptr.Deref(s.TLSVerify, false) }

// trust is equal for the services that accept the same certificates, and zero for one that accepts any.
func (s *servicePlan) trust() uint64 {
	if !s.verifies() {
		return 0
	}
	var trust []string
	for _, ca := range s.tls.CACertificates {
		trust = append(trust, fmt.Sprint(caDigest(ca)))
	}
	slices.Sort(trust)
	if depth := s.TLSVerifyDepth; depth != nil {
		trust = append(trust, fmt.Sprint("depth ", *depth))
	}
	return digest(trust...)
}

// A trust is what one rule accepts from the backends that it reaches by HTTPS.
type trust struct {
	route   konglet.ObjectRef
	digest  uint64
	service *servicePlan
}

func (b partBuilder) noteTrust(r *konglet.Route, s *servicePlan) {
	if s != nil && s.Protocol == "https" && !b.profile.canSeparatePools() {
		b.part.note().trusts = append(b.part.note().trusts, trust{r.Source.ObjectRef, s.trust(), s})
	}
}

// warnOfSharedPools tells the routes that verify a backend and could be given a connection
// that was checked in another way. That takes one pod and one server name. Either will do
// here, since pods come and go, and a client's Host header can choose the name.
func (e *encoder) warnOfSharedPools() {
	if !slices.ContainsFunc(e.trusts, func(t trust) bool { return t.digest != e.trusts[0].digest }) {
		return
	}
	// mixed has, for each name, Service and address, one digest that is used there and whether there are more.
	type digests struct {
		one     uint64
		several bool
	}
	mixed := map[string]digests{}
	note := func(place string, d digests) {
		had, known := mixed[place]
		mixed[place] = digests{d.one, d.several || had.several || (known && had.one != d.one)}
	}
	addresses := map[konglet.ServicePort][]string{}
	for _, t := range e.trusts {
		if name := t.serverName(); name != "" {
			note(name, digests{one: t.digest})
		}
		for _, share := range t.service.shares {
			note(fmt.Sprint(share.Service), digests{one: t.digest})
			addresses[share.Service] = nil
		}
	}
	for service := range addresses {
		for _, target := range ptr.Deref(e.endpoints.byService()[service], konglet.Endpoints{}).Targets {
			address := net.JoinHostPort(target.Host, strconv.Itoa(int(target.Port)))
			note(address, mixed[fmt.Sprint(service)])
			addresses[service] = append(addresses[service], address)
		}
	}
	shared := map[konglet.ServicePort]bool{}
	for service, pods := range addresses {
		shared[service] = slices.ContainsFunc(pods, func(address string) bool { return mixed[address].several })
	}
	for _, t := range e.trusts {
		sharesPod := slices.ContainsFunc(t.service.shares, func(b *konglet.Backend) bool { return shared[b.Service] })
		if t.digest != 0 && (sharesPod || mixed[t.serverName()].several) {
			keepFirst(e.document.warnings, objectFault{t.route, "Its backend shares a pod or a server name with one that is verified differently, " +
				"and this Kong may reuse that one's connections unchecked; set upstream_keepalive_pool_size to 0"})
		}
	}
}

func (t trust) serverName() string { return cmp.Or(t.service.serverName, t.service.options.HostHeader) }

// A portUse says by which version of HTTP a route reaches a port that is marked h2c.
type portUse struct {
	route   konglet.ObjectRef
	service konglet.ServicePort
	http2   bool
}

func (b partBuilder) notePortUses(r *konglet.Route, s *servicePlan) {
	for _, share := range s.shares {
		if share.Options != nil && strings.EqualFold(share.Options.AppProtocol, h2c) && subset([]string{s.Protocol}, "", "grpc") {
			b.part.note().portUses = append(b.part.note().portUses, portUse{r.Source.ObjectRef, share.Service, s.Protocol == "grpc"})
		}
	}
}

// warnOfMixedVersions is for a fault that no snippet can mend: Kong has one pool for both.
func (e *encoder) warnOfMixedVersions() {
	spoken := map[portUse]bool{}
	for _, d := range e.portUses {
		spoken[portUse{service: d.service, http2: d.http2}] = true
	}
	for _, d := range e.portUses {
		if spoken[portUse{service: d.service, http2: !d.http2}] {
			keepFirst(e.document.warnings, objectFault{d.route, fmt.Sprintf("Service %s/%s is reached by both HTTP/1.1 and HTTP/2 on one port, and Kong mixes up "+
				"those connections; use two ports, or set upstream_keepalive_pool_size to 0", d.service.Namespace, d.service.Name)})
		}
	}
}
