package konglet

import (
	"cmp"
	"errors"
	"fmt"
	"log"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/go-logr/logr"
	"github.com/go-logr/stdr"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/rest"
)

// Config configures a [Controller]. Only REST is required.
type Config struct {
	// REST says how to reach the API server. Unless it sets QPS, requests are not
	// rate-limited. Its Timeout is ignored, since time limits follow the link's latency.
	REST *rest.Config
	// DataPlane receives what should be served. Without one, statuses are still
	// written, and nothing is ever called Programmed.
	DataPlane DataPlane
	// Logger also gets client-go's output. The zero Logger, which logr.Discard
	// returns too, writes to standard error.
	Logger logr.Logger

	// ControllerName picks our GatewayClasses, and IngressClass our Ingresses and
	// Kong objects. See [DefaultControllerName]. A Controller that has a name of its own
	// and no DataPlane takes that name for its default class, and so leaves the objects of
	// class "kong" to the controller that serves them.
	ControllerName, IngressClass string
	// Namespaces are those to watch. None means all.
	Namespaces []string
	// Gateway binds the instance to one Gateway. Without it, all Gateways of our
	// classes are merged into one Snapshot.
	Gateway Key
	// PublishUDP is for UDP listeners, and defaults to Publish.
	Publish, PublishUDP Publish
	// ClusterDomain, such as "cluster.local", completes the name of a Service that is
	// dialled in place of its pods.
	ClusterDomain string

	// Extensions add the host's own kinds and functions to what is served.
	Extensions []Extension

	// Disabled names the kinds to switch off, such as "KongClusterPlugin". Kinds
	// that need one of them go with it.
	Disabled []string
	// HostLoopsOnly switches off all of Konglet's kinds, for a host that wants
	// only the loops that it registers.
	HostLoopsOnly bool
	// GatewayAlpha allows kinds that the cluster serves only at an alpha version.
	// RewriteURIs allows the konghq.com/rewrite annotation, and KongServiceFacade
	// the kind of that name. An Ingress that needs a gate that is off answers 500.
	GatewayAlpha, RewriteURIs, KongServiceFacade bool
	// GatewayPlugins has the plugins that a Gateway names in konghq.com/plugins apply to all
	// of its routes. Without it that annotation is ignored there, as it is by KIC.
	GatewayPlugins bool

	// Lease names the Lease through which replicas elect the one that writes
	// status and Events. An instance that is bound to a Gateway appends that
	// Gateway's namespace and name. Election is the host's own way to do the same.
	// With neither, this instance always writes.
	Lease    Key
	Election Election
	// NoStatus and NoEvents stop those writes for Konglet's own kinds.
	NoStatus, NoEvents bool
	// Pod is the one that this process runs in. It gets an Event when applying
	// starts to fail or to succeed, and when a hold begins.
	Pod Key

	// CacheSyncTimeout is how long a first list may take before that is reported
	// as an error. It is tried for ever. The default is two minutes.
	CacheSyncTimeout time.Duration
	// GracePeriod is how long [Controller.Run] gives the reconciles in flight to finish, and
	// their Events to be written, once its context has ended. No more start meanwhile, and
	// the Lease is kept. With zero, their contexts end with that of Run.
	GracePeriod time.Duration
	// OnApply is told how each Snapshot fared, for metrics. It must not block.
	OnApply func(ApplyStats)
}

// The names that a zero [Config] answers to, which are those of Kong Ingress
// Controller.
const (
	DefaultControllerName = "konghq.com/kic-gateway-controller"
	DefaultIngressClass   = "kong"
)

const defaultCacheSyncTimeout = 2 * time.Minute

// withOwnClass is for a Config that is to be run. Elsewhere a missing DataPlane means nothing.
func (c Config) withOwnClass() Config {
	if c.IngressClass == "" && c.DataPlane == nil && c.ControllerName != DefaultControllerName {
		c.IngressClass = c.ControllerName
	}
	return c
}

func (c Config) withDefaults() Config {
	c.ControllerName = cmp.Or(c.ControllerName, DefaultControllerName)
	c.IngressClass = cmp.Or(c.IngressClass, DefaultIngressClass)
	c.CacheSyncTimeout = cmp.Or(c.CacheSyncTimeout, defaultCacheSyncTimeout)
	if c.Logger == (logr.Logger{}) {
		c.Logger = stdr.New(log.New(os.Stderr, "", log.LstdFlags))
	}
	if c.PublishUDP.isZero() {
		c.PublishUDP = c.Publish
	}
	return c
}

func (c *Config) settings() *settings {
	return &settings{
		ControllerName: c.ControllerName, IngressClass: c.IngressClass, Namespaces: c.Namespaces, Gateway: c.Gateway,
		Publish: c.Publish, PublishUDP: c.PublishUDP, RewriteURIs: c.RewriteURIs, KongServiceFacade: c.KongServiceFacade,
		ClusterDomain: strings.Trim(c.ClusterDomain, "."), LeaseName: c.Lease.Name, GatewayPlugins: c.GatewayPlugins,
	}
}

// validate checks all but REST, which only a running controller needs.
func (c Config) validate() error {
	var errs []error
	check := func(field string, err error) {
		if err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", field, err))
		}
	}
	// The pattern is that of a GatewayClass's controllerName.
	pattern := regexp.MustCompile(`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?/[A-Za-z0-9/\-._~%!$&'()*+,;=:]+$`)
	if c.ControllerName != "" && !pattern.MatchString(c.ControllerName) {
		check("ControllerName", fmt.Errorf("%q is not of the form example.com/name", c.ControllerName))
	}
	check("Namespaces", validateNamespaces(c.Namespaces))
	check("Gateway", validateKey(c.Gateway))
	if c.Gateway.Namespace != "" && !c.settings().watches(c.Gateway.Namespace) {
		check("Gateway", fmt.Errorf("its namespace %q is not among those watched", c.Gateway.Namespace))
	}
	check("Publish", c.Publish.validate())
	check("PublishUDP", c.PublishUDP.validate())
	if domain := c.settings().ClusterDomain; domain != "" && len(validation.IsDNS1123Subdomain(domain)) > 0 {
		check("ClusterDomain", fmt.Errorf("%q is not a DNS name", c.ClusterDomain))
	}
	check("Lease", validateKey(c.Lease))
	check("Pod", validateKey(c.Pod))
	check("Extensions", c.validateExtensions())
	if c.Lease != (Key{}) && c.Election != nil {
		check("Lease", errors.New("it cannot be set together with Election"))
	}
	if c.HostLoopsOnly && c.DataPlane != nil {
		check("HostLoopsOnly", errors.New("it would leave the DataPlane nothing to serve"))
	}
	if c.CacheSyncTimeout < 0 {
		check("CacheSyncTimeout", errors.New("it is negative"))
	}
	if c.GracePeriod < 0 {
		check("GracePeriod", errors.New("it is negative"))
	}
	var names []string
	for _, row := range kindTable() {
		names = append(names, row.Name)
	}
	for _, name := range c.Disabled {
		if !slices.Contains(names, name) {
			check("Disabled", fmt.Errorf("%q is none of %s", name, strings.Join(names, ", ")))
		}
	}
	return errors.Join(errs...)
}

func (p Publish) validate() error {
	errs := []error{validateKey(p.Service)}
	for _, address := range p.Addresses {
		if !isIP(address) && len(validation.IsDNS1123Subdomain(address)) > 0 {
			errs = append(errs, fmt.Errorf("%q is neither an IP address nor a host name", address))
		}
	}
	return errors.Join(errs...)
}

// leaseKey gives instances that are bound to different Gateways a Lease each.
func (c *Config) leaseKey() Key {
	key := c.Lease
	if c.settings().bound() {
		key.Name += "." + c.Gateway.Namespace + "." + c.Gateway.Name
	}
	return key
}
