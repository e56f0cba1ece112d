// Package model says what Kong would do with a request, given a declarative config: Konglet's,
// KIC's or that of a running Kong. It follows Kong 3.9, and a property test holds it to that.
package model

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/konglet/konglet"
)

// A Config is one of Kong's, with every reference followed.
type Config struct {
	Routes []*Route

	plugins   []*Plugin
	consumers []*consumer
	// certificates has the PEM text for each server name, and vaults the entity for each prefix.
	certificates map[string]owned[string]
	vaults       map[string]owned[fields]
}

// fields are those of an entity whose schema is not known here.
type fields = map[string]any

type owned[T any] struct {
	owner konglet.ObjectRef
	value T
}

// An entity has what all of Kong's have.
type entity struct {
	ID, Name string
	Tags     []string
}

// Owner returns the object that the entity's tags name, or else one made of its own name.
func (e *entity) Owner() konglet.ObjectRef {
	ref := konglet.ObjectRef{Kind: e.tag("k8s-kind"), Namespace: e.tag("k8s-namespace"), Name: e.tag("k8s-name")}
	if ref.Name == "" {
		return konglet.ObjectRef{Kind: "Entity", Name: cmp.Or(e.Name, e.ID)}
	}
	return ref
}

// IsRouteKind reports a kind of route or of Ingress.
func IsRouteKind(kind string) bool {
	return strings.HasSuffix(kind, "Route") || strings.HasSuffix(kind, "Ingress")
}

// Tagged returns the values of the tags with a key.
func (e *entity) Tagged(key string) (values []string) {
	for _, tag := range e.Tags {
		if value, ok := strings.CutPrefix(tag, key+":"); ok {
			values = append(values, value)
		}
	}
	return values
}

func (e *entity) tag(key string) string { return cmp.Or(e.Tagged(key)...) }

// A reference is an ID or a name, which a config may also write as an object.
type reference string

func (r *reference) UnmarshalJSON(text []byte) error {
	var object struct{ ID, Name string }
	if json.Unmarshal(text, &object) == nil {
		*r = reference(cmp.Or(object.ID, object.Name))
		return nil
	}
	return json.Unmarshal(text, (*string)(r))
}

// A Route is one of Kong's.
type Route struct {
	entity
	Protocols, Hosts, Paths, Methods, SNIs []string
	Headers                                map[string][]string
	Destinations                           []struct{ Port int64 }
	Expression                             string
	Priority                               int64
	RegexPriority                          int32   `json:"regex_priority"`
	CreatedAt                              float64 `json:"created_at"`
	StripPath                              *bool   `json:"strip_path"`
	PreserveHost                           bool    `json:"preserve_host"`
	PathHandling                           string  `json:"path_handling"`
	RedirectCode                           int     `json:"https_redirect_status_code"`
	RequestBuffering                       *bool   `json:"request_buffering"`
	ResponseBuffering                      *bool   `json:"response_buffering"`
	Service                                reference
	Plugins                                []*Plugin

	service *service
}

type service struct {
	entity
	Protocol, Host, Path string
	// URL is another way to give those and the port.
	URL               string
	Port              int
	Retries           *int
	ConnectTimeout    int       `json:"connect_timeout"`
	ReadTimeout       int       `json:"read_timeout"`
	WriteTimeout      int       `json:"write_timeout"`
	TLSVerify         bool      `json:"tls_verify"`
	TLSVerifyDepth    *int      `json:"tls_verify_depth"`
	ClientCertificate reference `json:"client_certificate"`
	Routes            []*Route
	Plugins           []*Plugin

	upstream *upstream
}

type upstream struct {
	entity
	HostHeader string `json:"host_header"`
	Targets    []*target

	settings fields
}

func (u *upstream) UnmarshalJSON(text []byte) error {
	type plain upstream
	return errors.Join(json.Unmarshal(text, (*plain)(u)), json.Unmarshal(text, &u.settings))
}

type target struct {
	Target   string
	Weight   *int
	Upstream reference
}

// A Plugin is one instance of one.
type Plugin struct {
	entity
	Enabled                  *bool
	Protocols                []string
	Config                   fields
	Route, Service, Consumer reference
	Group                    reference `json:"consumer_group"`

	// holder is the name of its consumer or group, if it has one.
	holder string
}

type consumer struct {
	entity
	Username string
	CustomID string `json:"custom_id"`
	Plugins  []*Plugin
	credentials
}

func (c *consumer) name() string { return cmp.Or(c.Username, c.CustomID) }

// credentials may be at the top of a config, or under their consumer.
type credentials struct {
	KeyAuth   []credential `json:"keyauth_credentials"`
	BasicAuth []credential `json:"basicauth_credentials"`
	HMACAuth  []credential `json:"hmacauth_credentials"`
	JWT       []credential `json:"jwt_secrets"`
	OAuth2    []credential `json:"oauth2_credentials"`
	ACL       []credential `json:"acls"`
}

func (c *credentials) byType() map[string]*[]credential {
	return map[string]*[]credential{
		"key-auth": &c.KeyAuth, "basic-auth": &c.BasicAuth, "hmac-auth": &c.HMACAuth, "jwt": &c.JWT, "oauth2": &c.OAuth2, "acl": &c.ACL,
	}
}

type credential struct {
	Key, Username, Group        string
	Password, Secret, Algorithm string
	PublicKey                   string `json:"rsa_public_key"`
	ClientSecret                string `json:"client_secret"`
	HashSecret                  bool   `json:"hash_secret"`
	ClientID                    string `json:"client_id"`
	Consumer                    reference
}

// declared is a config as it is written, with entities at the top level or under their parents.
type declared struct {
	Version      string `json:"_format_version"`
	Services     []*service
	Routes       []*Route
	Plugins      []*Plugin
	Upstreams    []*upstream
	Targets      []*target
	Consumers    []*consumer
	Certificates []*certificate
	SNIs         []*serverName
	Vaults       []*struct {
		entity
		Prefix string
		Config fields
	}
	credentials
}

type certificate struct {
	entity
	Cert string
	SNIs []serverNameOrText
}

type serverName struct {
	entity
	Certificate reference
}

type serverNameOrText string

func (s *serverNameOrText) UnmarshalJSON(text []byte) error {
	var object struct{ Name string }
	if json.Unmarshal(text, &object) == nil {
		*s = serverNameOrText(object.Name)
		return nil
	}
	return json.Unmarshal(text, (*string)(s))
}

// Load reads a config in JSON. Its errors quote no value.
func Load(text []byte) (*Config, error) {
	var d declared
	err := json.Unmarshal(text, &d)
	if d.Version == "" {
		return nil, errors.New("it is not a Kong config in JSON or YAML, with a _format_version in quotes")
	}
	// Lua writes an empty list as {} and the reverse, and the decoder passes over those.
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Value != "object" && wrong.Value != "array" {
		return nil, fmt.Errorf("the field %s has the wrong type", wrong.Field)
	}
	if d.hasNull() {
		return nil, errors.New("one of its entities is null")
	}
	c := &Config{certificates: map[string]owned[string]{}, vaults: map[string]owned[fields]{}}
	d.linkRoutes(c)
	d.linkConsumers(c)
	if err := d.linkPlugins(c); err != nil {
		return nil, err
	}
	d.linkCertificates(c)
	for _, vault := range d.Vaults {
		c.vaults[vault.Prefix] = owned[fields]{vault.Owner(), fields{"backend": vault.Name, "config": vault.Config}}
	}
	return c, nil
}

func (d *declared) hasNull() bool {
	nullPlugin := func(plugins []*Plugin) bool { return slices.Contains(plugins, nil) }
	nullRoute := func(r *Route) bool { return r == nil || nullPlugin(r.Plugins) }
	return nullPlugin(d.Plugins) || slices.ContainsFunc(d.Routes, nullRoute) ||
		slices.Contains(d.Targets, nil) || slices.Contains(d.Certificates, nil) || slices.Contains(d.SNIs, nil) || slices.Contains(d.Vaults, nil) ||
		slices.ContainsFunc(d.Services, func(s *service) bool {
			return s == nil || nullPlugin(s.Plugins) || slices.ContainsFunc(s.Routes, nullRoute)
		}) ||
		slices.ContainsFunc(d.Upstreams, func(u *upstream) bool { return u == nil || slices.Contains(u.Targets, nil) }) ||
		slices.ContainsFunc(d.Consumers, func(c *consumer) bool { return c == nil || nullPlugin(c.Plugins) })
}

// index finds entities by their IDs and by their names.
func index[T any](all []*T, keys func(*T) []string) map[reference]*T {
	found := map[reference]*T{}
	for _, item := range all {
		for _, key := range keys(item) {
			found[reference(key)] = item
		}
	}
	delete(found, "")
	return found
}

func (e *entity) keys() []string { return []string{e.ID, e.Name} }

func (d *declared) linkRoutes(c *Config) {
	upstreams, services := index(d.Upstreams, (*upstream).keys), index(d.Services, (*service).keys)
	for _, t := range d.Targets {
		if u := upstreams[t.Upstream]; u != nil {
			u.Targets = append(u.Targets, t)
		}
	}
	for _, r := range d.Routes {
		r.service = services[r.Service]
	}
	c.Routes = d.Routes
	for _, s := range d.Services {
		if u, err := url.Parse(s.URL); s.URL != "" && err == nil {
			s.Protocol, s.Host, s.Path = u.Scheme, u.Hostname(), u.Path
			s.Port, _ = strconv.Atoi(cmp.Or(u.Port(), map[string]string{"https": "443"}[u.Scheme]))
		}
		s.upstream = upstreams[reference(s.Host)]
		for _, r := range s.Routes {
			r.service, c.Routes = s, append(c.Routes, r)
		}
	}
}

func consumerKeys(c *consumer) []string { return []string{c.ID, c.Username} }

func (d *declared) linkConsumers(c *Config) {
	c.consumers = d.Consumers
	consumers := index(d.Consumers, consumerKeys)
	for kind, list := range d.byType() {
		for _, item := range *list {
			if owner := consumers[item.Consumer]; owner != nil {
				own := owner.byType()[kind]
				*own = append(*own, item)
			}
		}
	}
}

// linkPlugins puts each plugin on its route, or else on its service, or else on its consumer.
func (d *declared) linkPlugins(c *Config) error {
	routes, services, consumers := index(c.Routes, (*Route).keys), index(d.Services, (*service).keys), index(d.Consumers, consumerKeys)
	nameHolder := func(plugins []*Plugin) {
		for _, p := range plugins {
			p.holder = string(cmp.Or(p.Consumer, p.Group))
			if holder := consumers[p.Consumer]; holder != nil {
				p.holder = holder.name()
			}
		}
	}
	for _, p := range d.Plugins {
		switch route, service, consumer := routes[p.Route], services[p.Service], consumers[p.Consumer]; {
		case route != nil:
			route.Plugins = append(route.Plugins, p)
		case service != nil:
			service.Plugins = append(service.Plugins, p)
		case p.Route != "" || p.Service != "":
			return fmt.Errorf("a %s plugin is on a route or a service that the config lacks", p.Name)
		case consumer != nil:
			consumer.Plugins = append(consumer.Plugins, p)
		default:
			c.plugins = append(c.plugins, p)
		}
	}
	nameHolder(c.plugins)
	for _, r := range c.Routes {
		nameHolder(r.Plugins)
	}
	for _, s := range d.Services {
		nameHolder(s.Plugins)
	}
	return nil
}

func (d *declared) linkCertificates(c *Config) {
	certificates := index(d.Certificates, (*certificate).keys)
	serve := func(name string, cert *certificate) {
		c.certificates[name] = owned[string]{cert.Owner(), strings.TrimSpace(cert.Cert)}
	}
	for _, cert := range d.Certificates {
		for _, name := range cert.SNIs {
			serve(string(name), cert)
		}
	}
	for _, name := range d.SNIs {
		if cert := certificates[name.Certificate]; cert != nil {
			serve(name.Name, cert)
		}
	}
}
