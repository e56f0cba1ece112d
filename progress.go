package konglet

import (
	"fmt"
	"strings"
)

// progress is how far the pipeline has come, for others to read.
type progress struct {
	// These only ever turn true.
	synced, accepted, ready bool

	proxy ProxyState
	// trouble is why the newest config is not applied, and unread why the
	// contents of a Secret or ConfigMap are not at hand.
	trouble, unread error
}

// configured reports whether the proxy holds a config that came from the cluster.
func (s progress) configured() bool { return s.accepted && s.proxy.Err == nil }

func (p *pipeline) progress() progress {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.state
}

func (p *pipeline) update(change func(*progress)) {
	p.mu.Lock()
	was := p.state.configured()
	change(&p.state)
	flipped := was != p.state.configured()
	p.mu.Unlock()
	if flipped {
		p.controller.changed.raise()
	}
}

// awaited returns the loops that must settle before anything is ready.
func (p *pipeline) awaited() []*loop {
	c := p.controller
	if !c.config.HostLoopsOnly {
		return p.kinds
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.loops
}

// waitingFor describes the kinds that hold back the first config. Kinds with
// the same trouble share a line.
func (p *pipeline) waitingFor() (lines []string) {
	var troubles []string
	kinds := map[string][]string{}
	for _, l := range p.awaited() {
		if l.settled() {
			continue
		}
		state := l.state()
		trouble := strings.TrimSuffix(string(state.Phase)+": "+state.Detail, ": ")
		if kinds[trouble] == nil {
			troubles = append(troubles, trouble)
		}
		kinds[trouble] = append(kinds[trouble], l.name)
	}
	for _, trouble := range troubles {
		lines = append(lines, fmt.Sprintf("waiting for %s (%s)", strings.Join(kinds[trouble], ", "), trouble))
	}
	return lines
}

func (s progress) describe(waitingFor []string) (ready bool, detail string) {
	var lines []string
	if s.proxy.Stored && !s.accepted {
		lines = append(lines, "serving stored config")
	}
	if !s.synced {
		lines = append(lines, waitingFor...)
	}
	if s.unread != nil {
		lines = append(lines, s.unread.Error())
	}
	if s.proxy.Err != nil {
		lines = append(lines, "waiting for the data plane: "+s.proxy.Err.Error())
	}
	if s.trouble != nil && (s.proxy.Err == nil || s.trouble.Error() != s.proxy.Err.Error()) {
		lines = append(lines, "the newest config is not applied: "+s.trouble.Error())
	}
	if !s.ready && len(lines) == 0 {
		lines = append(lines, "waiting for the data plane to accept a config")
	}
	return s.ready, strings.Join(lines, "\n")
}
