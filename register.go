package konglet

import (
	"errors"
	"fmt"
	"slices"
)

// Register adds the host's loops, before [Controller.Run]. It reports every
// mistake in one error, and then registers none of them.
func (c *Controller) Register(loops ...*Loop) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.started {
		return errors.New("loops must be registered before Run")
	}
	var errs []error
	names := slices.Clone(c.loopNames)
	for i, l := range loops {
		if l == nil {
			errs = append(errs, fmt.Errorf("loop %d is nil", i))
			continue
		}
		for _, err := range c.mistakesIn(l, names) {
			errs = append(errs, fmt.Errorf("loop %q: %w", l.name, err))
		}
		names = append(names, l.name)
	}
	if len(errs) > 0 {
		return errors.Join(errs...)
	}
	c.loopNames = names
	for _, l := range loops {
		if !l.options.Disabled {
			c.add(l)
		}
	}
	return nil
}

func (c *Controller) mistakesIn(l *Loop, taken []string) (errs []error) {
	check := func(wrong bool, message string) {
		if wrong {
			errs = append(errs, errors.New(message))
		}
	}
	isNil := func(p Predicate) bool { return p == nil }
	check(l.name == "", "it has no name")
	check(l.name != "" && slices.Contains(taken, l.name), "the name is taken")
	check(l.store == nil, "it has no Cache")
	check(l.reconcile == nil, "it has no reconcile function")
	check(l.options.Workers < 0, "Workers is negative")
	check(slices.ContainsFunc(l.options.Predicates, isNil), "a predicate is nil")
	for _, t := range l.options.Triggers {
		errs = append(errs, t.mistake)
		check(t.mistake == nil && t.store == nil && t.listen == nil, "a trigger is the zero value")
		check(t.indexed != nil && t.indexed != l.store, "OnIndexed looks in a Cache that is not the loop's own")
		check(slices.ContainsFunc(t.predicates, isNil), "a trigger's predicate is nil")
	}
	for _, kind := range l.options.Needs {
		errs = append(errs, kind.validate())
	}
	for _, s := range l.stores() {
		errs = append(errs, s.validate())
		in := s.informer.Load()
		check(in != nil && in.api != c.api, "the cache of "+s.kind.Name+" belongs to another Controller")
	}
	return slices.DeleteFunc(errs, func(err error) bool { return err == nil })
}

// stores returns the Caches that the loop uses, its own first.
func (l *Loop) stores() (stores []*store) {
	for _, t := range append([]Trigger{{store: l.store}}, l.options.Triggers...) {
		if t.store != nil && !slices.Contains(stores, t.store) {
			stores = append(stores, t.store)
		}
	}
	return stores
}

func (c *Controller) add(declared *Loop) *loop {
	log := declared.options.Logger
	if log.IsZero() {
		log = c.log
	}
	l := &loop{Loop: declared, controller: c, log: log.WithValues("loop", declared.name), installation: &installation{}}
	for _, s := range declared.stores() {
		in := c.informerFor(s)
		l.informers, l.gates = append(l.informers, in), append(l.gates, in.gate)
	}
	for _, kind := range declared.options.Needs {
		l.gates = append(l.gates, c.gateFor(kind, c.config.Namespaces))
	}
	c.loops = append(c.loops, l)
	return l
}

// informerFor joins a store to the informer that asks the server for the same.
func (c *Controller) informerFor(s *store) *informer {
	if in := s.informer.Load(); in != nil {
		return in
	}
	namespaces := s.namespaces
	if len(namespaces) == 0 {
		namespaces = c.config.Namespaces
	}
	namespaces = slices.Compact(slices.Sorted(slices.Values(namespaces)))
	gate := c.gateFor(s.kind, namespaces)
	i := slices.IndexFunc(c.informers, func(in *informer) bool {
		return in.gate == gate && slices.Equal(in.namespaces, namespaces) && in.stores[0].metadataOnly() == s.metadataOnly()
	})
	if i < 0 {
		i = len(c.informers)
		c.informers = append(c.informers, &informer{
			gate: gate, namespaces: namespaces, api: c.api, changed: &c.changed, log: c.log.WithValues("kind", s.kind.Name),
		})
	}
	in := c.informers[i]
	in.stores = append(in.stores, s)
	s.informer.Store(in)
	return in
}

func (c *Controller) gateFor(kind Kind, namespaces []string) *crdGate {
	for _, g := range c.gates {
		if g.kind.groupResource() == kind.groupResource() && slices.Equal(g.kind.Versions, kind.Versions) {
			return g
		}
	}
	g := &crdGate{kind: kind, optional: true, poll: c.poll}
	if len(namespaces) > 0 {
		g.namespace = namespaces[0]
	}
	c.gates = append(c.gates, g)
	return g
}
