package kong

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/konglet/konglet"
	"k8s.io/utils/ptr"
)

// sendsCopies reports whether lua/mirror.lua can run. It reads Kong's store, which the sandbox of
// later releases and of Enterprise need not allow.
func (p profile) sendsCopies() bool { return p.runsLua(postFunction) && !p.enterprise && !p.since(10) }

// addMirrors leaves out, with a warning, a mirror that cannot be reached as written. No client can tell.
func (b partBuilder) addMirrors(r *konglet.Route, rule *konglet.Rule, s *servicePlan, f *filterPlan) {
	var fields []string
	for _, mirror := range rule.Mirrors {
		to, err := b.planMirror(r, mirror.Backend)
		if err != nil {
			f.warn("%s gets no copies: %v", mirror.Backend.Source.ObjectRef, err)
			continue
		}
		source := &to.shares[0].Source
		row := []string{
			"id=" + luaString(entityID(upstreamList.String(), b.upstream(b.upstreamOf(to, source, source), r))),
			fmt.Sprintf("part=%d/%d", mirror.Numerator, max(mirror.Denominator, 1)),
		}
		if to.Protocol == "https" {
			row = append(row, "tls=true")
		}
		fields = append(fields, luaTable(row...))
	}
	if len(fields) > 0 {
		// To wait for a body that Kong would pass on as it comes would delay the request.
		waits := ptr.Deref(optionsOf(r).RequestBuffering, true) && !isGRPC([]string{s.Protocol})
		f.add(postFunction, "access", luaCode(mirrorLua, append(fields, "bodies="+strconv.FormatBool(waits))...))
	}
}

// planMirror returns the service that a mirror would have as a rule's only backend.
func (b partBuilder) planMirror(r *konglet.Route, backend konglet.Backend) (*servicePlan, error) {
	backend.Weight = 1
	rule := &konglet.Rule{Backends: []konglet.Backend{backend}}
	s, err := b.profile.planService(r, rule)
	switch {
	case err != nil:
		return nil, err
	case !b.profile.sendsCopies():
		return nil, errors.New(mirrorRemedy)
	case len(s.shares) == 0:
		return nil, errors.New("it does not resolve")
	case isGRPC([]string{s.Protocol}):
		return nil, errors.New("they are sent by HTTP/1.1, and it takes HTTP/2")
	case s.verifies() || s.tls.ClientCertificate != nil:
		return nil, errors.New("they cannot be sent with its TLS settings")
	case s.Protocol != "" && s.Protocol != "https":
		return nil, fmt.Errorf("they cannot be sent by %s", s.Protocol)
	case len(guardsOf(rule)) > 0:
		return nil, errors.New("they would pass by its plugins")
	}
	return s, b.checkBackends(s)
}

const mirrorRemedy = "mirrors need open-source Kong up to 3.9, with its post-function plugin and untrusted_lua set to sandbox"
