package property

import (
	"context"
	"errors"
	"time"
)

// This file kills Kong or Konglet in a step of the property of deltas.

// An upset is a way in which one of the two comes to an end, and starts again.
type upset struct {
	name string
	// endKong is nil if the one that ends is Konglet.
	endKong func(*deltaCheck) error
	// halfSent says that Konglet ends with only a part of its request sent.
	halfSent bool
}

func upsets() []upset {
	killWorker := func(n int) func(*deltaCheck) error {
		return func(c *deltaCheck) error { return c.subject.Kong.KillWorker(c.t.Context(), n) }
	}
	return []upset{
		{name: "one worker is killed", endKong: killWorker(0)},
		{name: "the other worker is killed", endKong: killWorker(1)},
		{name: "Kong reloads", endKong: func(c *deltaCheck) error { return c.subject.Kong.Reload(c.t.Context()) }},
		{name: "Kong is killed, and keeps its store", endKong: func(c *deltaCheck) error { return c.subject.Kong.Revive(c.t.Context()) }},
		{name: "Kong is killed, and comes back empty", endKong: func(c *deltaCheck) error { return c.subject.Kong.Restart(c.t.Context()) }},
		{name: "Konglet is killed"},
		{name: "Konglet is killed with a request half sent", halfSent: true},
	}
}

// upsetStep makes a change with an upset just before it, or at some point of its first push.
// The change may then go by a whole push, and may have to be tried again.
func (c *deltaCheck) upsetStep(u upset) {
	midway, delay := c.random.IntN(3) > 0 || u.halfSent, time.Duration(c.random.Float64()*float64(c.deltaTime))
	ctx, killKonglet := context.WithCancel(c.t.Context())
	defer killKonglet()
	done := make(chan error, 1)
	strike := func() {
		if u.endKong != nil {
			done <- u.endKong(c)
			return
		}
		c.wire.cut.Store(true)
		killKonglet()
		done <- nil
	}

	if midway {
		c.t.Logf("%s, %v into a push", u.name, delay)
		trap := func(start []byte) []byte {
			if u.halfSent {
				strike()
				return start[:len(start)-1]
			}
			time.AfterFunc(delay, strike)
			return start
		}
		c.wire.trap.Store(&trap)
		_, err := c.subject.Apply(ctx, c.objects)
		c.t.Log("Apply returned", err)
	} else {
		c.t.Logf("%s, between pushes", u.name)
	}
	// A step may change nothing that Kong holds, and then no push springs the trap.
	if !midway || c.wire.trap.Swap(nil) != nil {
		strike()
	}
	must(c.t, <-done)
	if u.endKong == nil {
		c.subject.Forget()
		c.wire.cut.Store(false)
	}
	c.awaitRecovery()
	c.t.Logf("the pushes were %+v", c.takePushes())
}

// awaitRecovery asks for the step's config until Kong has it. Konglet may take half a second
// to notice what has happened, and until then Apply fails or finds nothing to do.
func (c *deltaCheck) awaitRecovery() {
	ctx := c.t.Context()
	for deadline := time.Now().Add(patience); ; time.Sleep(50 * time.Millisecond) {
		translation, err := c.subject.Apply(ctx, c.objects)
		hash, hashErr := c.subject.Kong.Hash(ctx)
		if err == nil && hashErr == nil && hash == c.want.hash {
			// If Konglet was giving Kong its config back just then, this returns when that is served.
			c.applyAndCompare()
			must(c.t, c.compareFindings(translation))
			return
		}
		if time.Now().After(deadline) {
			c.t.Fatalf("Kong has not recovered: its hash is %s, want %s: %v", hash, c.want.hash, errors.Join(err, hashErr))
		}
	}
}
