package kong

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/konglet/konglet"
	"k8s.io/apimachinery/pkg/util/version"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// A luaList is a list as Kong writes it, which is {} if it is empty.
type luaList[T any] []T

func (l *luaList[T]) UnmarshalJSON(data []byte) error {
	if strings.HasPrefix(string(data), "{") {
		return nil
	}
	return json.Unmarshal(data, (*[]T)(l))
}

// A description is what Konglet reads of Kong's answer to GET /.
type description struct {
	Version, Edition string
	Plugins          struct {
		// The values are objects with a version, or just true in Kong 2.
		Available map[string]json.RawMessage `json:"available_on_server"`
	}
	Configuration struct {
		Database     string
		RouterFlavor RouterFlavor               `json:"router_flavor"`
		UntrustedLua string                     `json:"untrusted_lua"`
		Requires     luaList[string]            `json:"untrusted_lua_sandbox_requires"`
		Directives   luaList[directive]         `json:"nginx_proxy_directives"`
		ClientSSL    bool                       `json:"client_ssl"`
		PortMaps     luaList[string]            `json:"port_maps"`
		Headers      map[string]bool            `json:"enabled_headers"`
		Vaults       map[string]json.RawMessage `json:"loaded_vaults"`
		Proxy        luaList[listen]            `json:"proxy_listeners"`
		Stream       luaList[listen]            `json:"stream_listeners"`
	}
}

type listen struct {
	Port            int32
	SSL, UDP, HTTP2 bool
}

// A directive is a line that one of Kong's settings adds to nginx.conf. Its value may be a number.
type directive struct {
	Name  string
	Value json.RawMessage
}

func (d directive) includesLocations() bool {
	var path string
	return d.Name == "include" && json.Unmarshal(d.Value, &path) == nil && strings.HasSuffix(path, locationsFile)
}

// identity fails for a Kong that Konglet cannot configure.
func (d *description) identity() (identity, error) {
	settings := &d.Configuration
	v, err := version.ParseGeneric(d.Version)
	switch {
	case err != nil:
		return identity{}, errors.New("this is not Kong's Admin API: GET / names no version")
	case v.LessThan(version.MajorMinor(3, 4)):
		return identity{}, fmt.Errorf("version %s is too old: upgrade Kong to 3.4 or later", v)
	case settings.Database != "off":
		return identity{}, errors.New("it runs with a database, and Konglet configures only DB-less Kong: set database=off (KONG_DATABASE)")
	}

	id := identity{version: v.String(), pluginVersions: map[string]string{}}
	var latePlugins bool
	for name, about := range d.Plugins.Available {
		var plugin struct {
			Version  string
			Priority float64
		}
		_ = json.Unmarshal(about, &plugin) // a custom plugin may have any version, or none
		id.pluginVersions[name] = plugin.Version
		latePlugins = latePlugins || (name != postFunction && plugin.Priority <= postFunctionPriority)
	}
	id.profile = profile{
		flavor: settings.RouterFlavor,
		major:  int(v.Major()),
		minor:  int(v.Minor()),
		patch:  int(v.Patch()),
		// Older releases name no edition, but only Enterprise's version has four parts.
		enterprise:  d.Edition == "enterprise" || len(v.Components()) > 3,
		plugins:     slices.AppendSeq([]string{}, maps.Keys(id.pluginVersions)),
		latePlugins: latePlugins,
		vaults:      slices.Sorted(maps.Keys(settings.Vaults)),
		noLua:       settings.UntrustedLua == "off",
		allowsSSL:   settings.UntrustedLua == "on" || slices.Contains(settings.Requires, "ngx.ssl"),
		// The locations lean on what the plugin does, and lack the certificate of client_ssl.
		hasLocations: slices.ContainsFunc(settings.Directives, directive.includesLocations) && id.takesDeltas() && !settings.ClientSSL,
		noHTTP2:      !slices.ContainsFunc(settings.Proxy, func(l listen) bool { return l.HTTP2 }),
		ports:        proxyPorts(settings.Proxy, settings.Stream),
		portMaps:     map[int32]int32{},
	}
	slices.Sort(id.profile.plugins)
	for _, name := range slices.Sorted(maps.Keys(settings.Headers)) {
		if !settings.Headers[name] {
			id.profile.hiddenHeaders = append(id.profile.hiddenHeaders, strings.ToLower(name))
		}
	}
	for _, pair := range settings.PortMaps {
		var public, own int32
		if _, err := fmt.Sscanf(pair, "%d:%d", &public, &own); err == nil {
			id.profile.portMaps[own] = public
		}
	}
	return id, checkFlavor(settings.RouterFlavor)
}

func proxyPorts(proxy, stream []listen) []konglet.ProxyPort {
	ports := []konglet.ProxyPort{}
	add := func(l listen, plain, secure gatewayv1.ProtocolType) {
		port := konglet.ProxyPort{Protocol: plain, Port: l.Port}
		if l.UDP {
			port.Protocol = gatewayv1.UDPProtocolType
		} else if l.SSL {
			port.Protocol = secure
		}
		if !slices.Contains(ports, port) { // one port is often bound for both IP families
			ports = append(ports, port)
		}
	}
	for _, l := range proxy {
		add(l, gatewayv1.HTTPProtocolType, gatewayv1.HTTPSProtocolType)
	}
	for _, l := range stream {
		add(l, gatewayv1.TCPProtocolType, gatewayv1.TLSProtocolType)
	}
	return ports
}
