package konglet

import (
	"errors"
	"strings"
	"time"
)

// This file has what the pipeline tells the rest of the process about itself.

// ApplyStats says how one Snapshot fared.
type ApplyStats struct {
	// Resolving is the time spent on the changes in it.
	Resolving time.Duration
	// Latency runs from the first of those changes reaching the controller to the
	// end of Apply. It is zero if only the data plane asked for the Apply.
	Latency time.Duration
	// Invalid counts the objects that the controller finds fault with, and Refused
	// those in the data plane's Report.
	Invalid, Refused int
	// Held reports that some of the config is kept from the proxy, for more than a
	// moment. [Controller.Ready] says why. There is an Apply whenever this changes.
	Held bool
	Err  error
}

// progress is how far the pipeline has come, for others to read.
type progress struct {
	// Every kind has been read, the data plane has accepted a config, and the
	// Controller is ready. These only ever turn true.
	synced, accepted, ready bool

	proxy ProxyState
	// applyErr is why the newest config is not applied.
	applyErr error
	// refusing says that the proxy serves something else in place of what it has refused,
	// and stuck that an Apply is taking far longer than it should.
	refusing, stuck bool
	// held has a line for each reason for which something waits, or would have to.
	held []string
}

func (s progress) fitness() fitness {
	switch {
	case !s.synced:
		return uninformed
	case s.stuck:
		return proxyStuck
	case s.proxy.Err != nil || (!s.accepted && s.applyErr == nil):
		return proxyAway
	case s.applyErr != nil || s.refusing:
		return proxyRefusing
	default:
		return fit
	}
}

func (p *pipeline) progress() progress {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.state
}

func (p *pipeline) update(change func(*progress)) {
	p.mu.Lock()
	was := p.state.fitness()
	change(&p.state)
	moved := was != p.state.fitness()
	p.mu.Unlock()
	if moved {
		p.changed.raise()
	}
}

// describe is the answer of [Controller.Ready].
func (s progress) describe(waitingFor []string) (ready bool, detail string) {
	var lines []string
	if s.proxy.Stored && !s.accepted {
		lines = append(lines, "serving stored config")
	}
	if !s.synced {
		lines = append(lines, waitingFor...)
	}
	lines = append(lines, s.held...)
	if s.proxy.Err != nil {
		lines = append(lines, "waiting for the data plane: "+s.proxy.Err.Error())
	}
	if s.stuck {
		lines = append(lines, "the data plane is taking too long over the newest config")
	}
	if s.applyErr != nil && (s.proxy.Err == nil || s.applyErr.Error() != s.proxy.Err.Error()) {
		lines = append(lines, "the newest config is not applied: "+s.applyErr.Error())
	}
	if !s.ready && len(lines) == 0 {
		lines = append(lines, "waiting for the data plane to accept a config")
	}
	return s.ready, strings.Join(lines, "\n")
}

// announceApply logs and announces an Apply whose result differs from the previous one.
func (p *pipeline) announceApply(err error) {
	last := p.progress()
	switch {
	case err == nil && (last.applyErr != nil || !last.accepted):
		const message = "The data plane accepted the configuration"
		p.log.Info(message)
		p.announce(Event{Reason: eventSucceeded, Message: message})
	case err != nil && (last.applyErr == nil || last.applyErr.Error() != err.Error()):
		p.log.Error(err, "The configuration was not applied")
		p.announce(Event{Warning: true, Reason: eventApplyFailed, Message: err.Error()})
	}
}

// announceHold logs and announces the start or the end of a hold.
func (p *pipeline) announceHold(held bool, lines []string) {
	if !held {
		p.log.Info("Nothing is held back any more")
		return
	}
	if reasons := strings.Join(lines, "; "); reasons != "" {
		p.log.Info("Some of the configuration is held back", "reasons", reasons)
		p.announce(Event{Warning: true, Reason: eventHeld, Message: reasons})
	}
}

// logOwnerless logs each new refusal of an item that the host has added to the Snapshot,
// since there is no object in the cluster to tell.
func (p *pipeline) logOwnerless(report Report) {
	for ref, reason := range report.Refused {
		if p.resolver.rows[ref.Kind] == nil && p.tracker.refused[ref] != reason {
			p.log.Error(errors.New(reason), "The data plane refuses an item that the host has added", "source", ref.String())
		}
	}
}
