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
)

// The names that a zero [Config] answers to, which are those of Kong Ingress
// Controller.
const (
	DefaultControllerName = "konghq.com/kic-gateway-controller"
	DefaultIngressClass   = "kong"
)

const defaultCacheSyncTimeout = 2 * time.Minute

// Publish says where clients reach the proxy.
type Publish struct {
	// Service is the one in front of the proxy. Its ports map listeners to the
	// proxy's ports, and its addresses go into status.
	Service Key
	// Addresses are IP addresses or host names to publish in place of the Service's.
	Addresses []string
}

func (p Publish) isZero() bool { return p.Service == Key{} && len(p.Addresses) == 0 }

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
	if c.Gateway.Namespace != "" && !c.watches(c.Gateway.Namespace) {
		check("Gateway", fmt.Errorf("its namespace %q is not among those watched", c.Gateway.Namespace))
	}
	check("Publish", c.Publish.validate())
	check("PublishUDP", c.PublishUDP.validate())
	check("Lease", validateKey(c.Lease))
	check("Pod", validateKey(c.Pod))
	if c.Lease != (Key{}) && c.Election != nil {
		check("Lease", errors.New("it cannot be set together with Election"))
	}
	if c.HostLoopsOnly && c.DataPlane != nil {
		check("HostLoopsOnly", errors.New("it would leave the DataPlane nothing to serve"))
	}
	if c.CacheSyncTimeout < 0 {
		check("CacheSyncTimeout", errors.New("it is negative"))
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

func validateNamespaces(namespaces []string) error {
	var errs []error
	for _, namespace := range namespaces {
		if len(validation.IsDNS1123Label(namespace)) > 0 {
			errs = append(errs, fmt.Errorf("%q is not the name of a namespace", namespace))
		}
	}
	return errors.Join(errs...)
}

// validateKey accepts the zero Key, which means none.
func validateKey(key Key) error {
	if key != (Key{}) && len(validation.IsDNS1123Label(key.Namespace))+len(validation.IsDNS1123Subdomain(key.Name)) > 0 {
		return fmt.Errorf("%q is not a valid namespace/name", key)
	}
	return nil
}

func (c *Config) watches(namespace string) bool {
	return len(c.Namespaces) == 0 || slices.Contains(c.Namespaces, namespace)
}

// bound reports whether this instance serves a single Gateway.
func (c *Config) bound() bool { return c.Gateway != Key{} }

// mayServe reports whether a Gateway would be this instance's, given our class.
func (c *Config) mayServe(gateway Key) bool {
	return c.watches(gateway.Namespace) && (!c.bound() || c.Gateway == gateway)
}

// leaseKey gives instances that are bound to different Gateways a Lease each.
func (c *Config) leaseKey() Key {
	key := c.Lease
	if c.bound() {
		key.Name += "." + c.Gateway.Namespace + "." + c.Gateway.Name
	}
	return key
}
