package kong

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/konglet/konglet"
	"k8s.io/apimachinery/pkg/util/version"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// A profile is all that the encoding depends on in one Kong: its router, version,
// plugins and ports.
type profile struct {
	flavor              RouterFlavor
	major, minor, patch int
	enterprise          bool
	// plugins are the installed ones, sorted. Nil means unknown: any name passes.
	plugins []string
	// latePlugins reports an installed plugin that may run after post-function.
	latePlugins bool
	// noLua is untrusted_lua=off, under which snippets and templates fail.
	noLua bool
	// allowsSSL says that snippets may require ngx.ssl, and hasLocations that nginx has plugin/locations.conf.
	allowsSSL, hasLocations bool
	// noHTTP2 says that no client can use HTTP/2. From 3.6 on, one listener with http2 turns it on for all.
	noHTTP2 bool
	// vaults are the backends that are installed, sorted. Nil means those of its edition.
	vaults []string
	// hiddenHeaders are those of Kong's own response headers that its headers setting leaves out, in lower case.
	hiddenHeaders []string
	// ports are those that Kong listens on. Nil means unknown: any port passes.
	ports []konglet.ProxyPort
	// portMaps is the port_maps setting, from Kong's own port to the public one.
	portMaps map[int32]int32
}

// offlineProfile is the Kong that a Config describes, with any plugins and ports.
func (c Config) offlineProfile() (profile, error) {
	p := profile{flavor: cmp.Or(c.RouterFlavor, TraditionalCompatible), enterprise: c.Enterprise}
	v, err := version.ParseGeneric(cmp.Or(c.Version, "3.9"))
	if err != nil || v.LessThan(version.MajorMinor(3, 4)) {
		return p, fmt.Errorf("%q is not a version of Kong from 3.4 on", c.Version)
	}
	p.major, p.minor, p.patch = int(v.Major()), int(v.Minor()), int(v.Patch())
	p.allowsSSL, p.hasLocations = c.DeploySettings, c.DeploySettings && p.since(9) && !p.since(10) && !p.enterprise
	return p, checkFlavor(p.flavor)
}

// An identity is all that decides what a Kong accepts. Kongs with equal identities
// share their encoded configs.
type identity struct {
	profile        profile
	version        string
	pluginVersions map[string]string
}

// since reports Kong 3.minor or later. An unknown version is the newest.
func (p profile) since(minor int) bool { return p.major != 3 || p.minor >= minor }

func (p profile) hasPlugin(name string) bool {
	_, found := slices.BinarySearch(p.plugins, name)
	return found || p.plugins == nil
}

// since341 reports Kong 3.4.1 or later. That patch taught the expressions router some things.
func (p profile) since341() bool { return p.since(5) || p.patch >= 1 }

func (p profile) matchesQueries() bool { return p.flavor == Expressions && p.since341() }

func (p profile) matchesHTTPPorts() bool { return p.flavor == Expressions && p.since(6) }

func (p profile) matchesHeaderCase() bool { return p.flavor == Expressions && p.since(6) }

func (p profile) matchesHostHeader() bool { return p.flavor == Expressions && p.since(6) }

func (p profile) passesTLSThrough() bool { return p.flavor != Expressions || p.since341() }

func (p profile) matchesWildcardSNI() bool {
	return p.flavor == Expressions || (p.flavor == TraditionalCompatible && p.since(7))
}

func (p profile) hasStickySessions() bool { return p.enterprise && p.since(11) }

func (p profile) serves(protocol gatewayv1.ProtocolType) bool {
	return p.ports == nil || slices.ContainsFunc(p.ports, func(port konglet.ProxyPort) bool { return port.Protocol == protocol })
}

func (p profile) runsLua(plugin string) bool { return !p.noLua && p.hasPlugin(plugin) }

// mapped returns the port that Kong's router sees for one that Kong listens on.
func (p profile) mapped(port int32) int32 { return cmp.Or(p.portMaps[port], port) }

// listensFor returns Kong's own ports behind one that may be a port_maps alias.
func (p profile) listensFor(port int32) []int32 {
	ports := []int32{port}
	for own, public := range p.portMaps {
		if public == port {
			ports = append(ports, own)
		}
	}
	slices.Sort(ports)
	return ports
}
