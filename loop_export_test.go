package konglet

import "context"

// These are for loop_state_test.go, which is outside the package in order to use konglettest.

func (c *Controller) Behind() []string { return c.loops.behind(c.guarding()) }

func (c *Controller) Caches(ref ObjectRef) bool {
	return loopNamed(c, ref.Kind).store.get(ref.key()) != nil
}

// OnEveryChange calls look whenever a store changes or the changed signal is raised, until ctx ends.
func (c *Controller) OnEveryChange(ctx context.Context, look func()) {
	for _, l := range c.own {
		l.store.subscribe(func(Change) { look() })
	}
	go c.gate.changed.await(ctx, func() bool { look(); return false })
}
