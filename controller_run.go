package konglet

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/go-logr/logr"
)

// connectLoops makes the gate, which runs each loop with its informers while the loop's
// CRDs are installed, and what all loops share.
func (c *Controller) connectLoops(changed *signal) {
	log := c.config.Logger
	c.gate = newCRDGate(c.api, changed, log)
	c.events = newRecorder(c.api, log)
	c.loops = &loopSet{
		gate: c.gate, leadership: new(leadership), events: c.events, shutdown: newShutdown(), log: log,
		namespaces: c.config.Namespaces, syncTimeout: c.config.CacheSyncTimeout,
	}
}

// Register adds the host's loops, before [Controller.Run]. It reports every
// mistake in one error, and then registers none of them.
func (c *Controller) Register(loops ...*Loop) error { return c.loops.register(loops) }

// Run blocks until ctx ends and all that it started has stopped, and then
// returns nil. See [Config.GracePeriod]. It outlasts any outage of the API server or the proxy. A
// Controller runs once.
func (c *Controller) Run(ctx context.Context) error {
	if first := c.loops.close(); !first {
		return errors.New("the Controller has already run")
	}
	c.config.Logger.Info("Starting", "controllerName", c.config.ControllerName, "ingressClass", c.config.IngressClass)
	ctx = logr.NewContext(ctx, c.config.Logger)
	var running sync.WaitGroup
	if c.config.GracePeriod > 0 {
		told := ctx
		var stop context.CancelFunc
		ctx, stop = context.WithCancel(context.WithoutCancel(told))
		running.Go(func() {
			defer stop()
			<-told.Done()
			c.finishWork(ctx)
		})
	}
	for _, part := range []func(context.Context){c.gate.run, c.loops.logStates, c.pipeline.run, c.campaign.run, c.events.run, c.recordPodEvents} {
		running.Go(func() { part(ctx) })
	}
	running.Wait()
	c.api.link.closeAll()
	return nil
}

// finishWork waits for the reconciles in flight and then for their Events, within the
// grace period. The informers and the Lease are still needed for that.
func (c *Controller) finishWork(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, c.config.GracePeriod)
	defer cancel()
	if !c.loops.shutdown.drain(ctx) || !c.events.flush(ctx) {
		c.config.Logger.Info("The grace period is over; stopping what is left", "gracePeriod", c.config.GracePeriod.String())
	}
}

// Leading reports whether this replica's loops may write now. With no election that is for
// as long as it runs. To run something only on the leader, use [NewTask].
func (c *Controller) Leading() bool { return c.loops.leadership.leads() }

// Ready reports whether the proxy has a config to serve or, without a
// DataPlane, whether every kind is synced or absent. Both wait for the Caches of the
// host's loops. Once true it stays true.
// detail says what is being waited for, or what is amiss all the same.
func (c *Controller) Ready() (ready bool, detail string) {
	return c.pipeline.progress().describe(waitingFor(c.awaited()))
}

// Kinds returns the state of every loop that is switched on.
func (c *Controller) Kinds() []KindState {
	loops := c.loops.all()
	states := make([]KindState, len(loops))
	for i, l := range loops {
		states[i] = l.state()
	}
	return states
}

// awaited returns the loops whose kinds must be known before anything is ready.
func (c *Controller) awaited() []*runner {
	if c.config.HostLoopsOnly {
		return c.loops.all()
	}
	return slices.DeleteFunc(slices.Clone(c.loops.all()), func(l *runner) bool { return l.ofHost && l.isHopeless(c.config.CacheSyncTimeout) })
}

// guarding returns the loops whose kinds new routes may have to wait for.
func (c *Controller) guarding() []*runner { return c.own }
