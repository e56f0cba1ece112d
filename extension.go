package konglet

import (
	"errors"
	"fmt"
	"slices"
)

// An Extension adds one of the host's kinds or functions to what is served. [Filter],
// [Policy], [ClassParameters] and [Amend] make one, for [Config.Extensions]. Mistakes are
// reported by [New].
//
// Each takes a function, and the further Caches that the function reads as its inputs. It
// is called again after any change to those. It must depend on nothing else, and must not
// block: no config is made while it runs. Its errors end up in status and in Events, so
// they must hold no secret. A panic counts as an error.
//
// The Controller fills all these Caches while their CRDs are installed. The first config
// waits until each is listed or known to be absent, and new routes wait while one is
// behind or forbidden. A [Loop] may use the same Caches.
type Extension struct {
	role extensionRole
	// objects is nil for an amendment.
	objects *store
	inputs  []*store

	// The role says which of these is set.
	plugins func(Object) ([]Plugin, error)
	check   func(Object) error
	amend   func(*Snapshot) error
}

// An Input is a [Cache], of any type, that the function of an [Extension] reads.
type Input interface{ inputStore() *store }

func (c *Cache[T]) inputStore() *store {
	if c == nil {
		return nil
	}
	return c.store
}

// Filter lets the ExtensionRef filter of an HTTPRoute or GRPCRoute name an object of the
// host's kind. The rule gets the plugins that the function makes of it, whose Source is
// filled in. If the object is missing or does not decode, or the function fails, the rule
// answers 500.
//
// The function is given the object without its status. Konglet writes the conditions
// Accepted and Programmed to status.conditions, whether T has that field or not.
func Filter[T Object](objects *Cache[T], plugins func(T) ([]Plugin, error), inputs ...Input) Extension {
	return pluginExtension(hostFilter, objects, plugins, inputs)
}

// Policy attaches objects of the host's kind to what their spec.targetRefs name in their
// namespace: a Gateway or ListenerSet, a route or a Service, or by sectionName one listener,
// rule or port. The requests there get the plugins that the function makes of the object,
// whose Source is filled in. If the object does not decode or the function fails, they get 500.
//
// Of several plugins with one name, one that the route or the Service names wins. Among
// policies, the one nearest to the backend wins, and on the same target the oldest.
//
// The function is given the object without its status. Konglet writes Gateway API's
// status.ancestors. T needs neither that field nor the targets.
func Policy[T Object](objects *Cache[T], plugins func(T) ([]Plugin, error), inputs ...Input) Extension {
	return pluginExtension(hostPolicy, objects, plugins, inputs)
}

func pluginExtension[T Object](role extensionRole, objects *Cache[T], plugins func(T) ([]Plugin, error), inputs []Input) Extension {
	e := Extension{role: role, objects: objects.inputStore(), inputs: storesOf(inputs)}
	if plugins != nil {
		e.plugins = func(obj Object) ([]Plugin, error) { return plugins(obj.(T)) }
	}
	return e
}

// ClassParameters lets a GatewayClass's parametersRef name an object of a kind, which may be a
// built-in one such as ConfigMap. The class is accepted if the object exists and check
// returns nil. Otherwise neither it nor its Gateways are, with the reason InvalidParameters.
// A Snapshot says which object each [Gateway] has.
func ClassParameters[T Object](objects *Cache[T], check func(T) error, inputs ...Input) Extension {
	e := Extension{role: hostParameters, objects: objects.inputStore(), inputs: storesOf(inputs)}
	if check != nil {
		e.check = func(obj Object) error { return check(obj.(T)) }
	}
	return e
}

// Amend has a function edit each Snapshot on its way to the data plane, to add static
// routes for example. Several run in their order. The function gets a deep copy, and may
// change anything in it; what it leaves as it was keeps its identity.
//
// The copy has no Endpoints, so that a pod which comes or goes does not wait for the
// function. Those of the Services that its routes lead to are added afterwards, unless the
// function has given Endpoints for the same ServicePort. A Backend needs only its Service
// and Weight, and gets none of that Service's plugins, policies or TLS. A Route or a Plugin needs a Source, with a Kind and a Name of the host's choice.
//
// While it fails, its last result stays in use, with current endpoints and less what has
// been withdrawn since. New routes wait, and so does the first config.
func Amend(edit func(*Snapshot) error, inputs ...Input) Extension {
	return Extension{role: hostAmendment, inputs: storesOf(inputs), amend: edit}
}

func storesOf(inputs []Input) []*store {
	stores := make([]*store, len(inputs))
	for i, input := range inputs {
		if input != nil {
			stores[i] = input.inputStore()
		}
	}
	return stores
}

// stores returns all the Caches that the Extension uses.
func (e Extension) stores() []*store {
	return slices.DeleteFunc(append([]*store{e.objects}, e.inputs...), func(s *store) bool { return s == nil })
}

func (c *Config) validateExtensions() error {
	var errs []error
	if c.HostLoopsOnly && len(c.Extensions) > 0 {
		errs = append(errs, errors.New("with HostLoopsOnly there is nothing to extend"))
	}
	// Objects are told apart by the name of their kind, without its group.
	var kinds, parameters []string
	for _, row := range kindTable() {
		kinds = append(kinds, row.Name)
	}
	for i, e := range c.Extensions {
		taken := &kinds
		if e.role == hostParameters {
			taken = &parameters
		}
		for _, err := range e.mistakes(*taken) {
			errs = append(errs, fmt.Errorf("extension %d: %w", i, err))
		}
		if e.objects != nil {
			*taken = append(*taken, e.objects.kind.Name)
		}
	}
	return errors.Join(errs...)
}

// mistakes returns all that is wrong with an Extension, given the names that its kind cannot have.
func (e Extension) mistakes(taken []string) (errs []error) {
	if e.role == notExtension {
		return []error{errors.New("it is the zero value")}
	}
	check := func(wrong bool, message string) {
		if wrong {
			errs = append(errs, errors.New(message))
		}
	}
	check(e.role != hostAmendment && e.objects == nil, "it has no Cache")
	check(e.plugins == nil && e.check == nil && e.amend == nil, "it has no function")
	check(slices.Contains(e.inputs, nil), "an input is nil")
	if e.objects != nil {
		check(slices.Contains(taken, e.objects.kind.Name), "Konglet or another extension already has a kind named "+e.objects.kind.Name)
		check(e.role == hostFilter && e.objects.clusterScoped, "a filter's kind cannot be cluster-scoped, since a route names it in its own namespace")
	}
	for _, s := range distinct(e.stores()) {
		if err := s.validate(); err != nil {
			errs = append(errs, err)
		}
	}
	return errs
}

// checkCachesUnused is for New and Translate, each of which fills the extensions' Caches.
func (c *Config) checkCachesUnused() error {
	var errs []error
	for i, e := range c.Extensions {
		for _, s := range distinct(e.stores()) {
			if s.informer.Load() != nil {
				errs = append(errs, fmt.Errorf("extension %d: the cache of %s belongs to another Controller", i, s.kind.Name))
			}
		}
	}
	return errors.Join(errs...)
}
