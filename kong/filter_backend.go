package kong

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"

	"github.com/konglet/konglet"
)

// Kong balances over all of a rule's pods as one upstream. That will not do where a backend has
// filters of its own, or where its share of the requests must fail. A snippet then picks the backend.

// backendFilters plans the filters of each share apart.
func (f *filterPlan) backendFilters(s *servicePlan) error {
	for i, share := range s.shares {
		own := share.Filters
		if own == nil {
			continue
		}
		if own.Redirect != nil || own.Rewrite != nil || own.CORS != nil || own.ExternalAuth != nil || len(own.Mirrors)+len(own.Plugins) > 0 {
			return errors.New("a backendRef can have only header filters; move its others to the rule")
		}
		// A bundled plugin would run for every backend.
		plan := &filterPlan{profile: f.profile, inUse: func(string) bool { return true }}
		rule := &konglet.Rule{RequestHeaders: own.RequestHeaders}
		err := cmp.Or(plan.request(&konglet.Route{}, rule, s), plan.holdHeaders(rule))
		if err == nil && own.ResponseHeaders != nil {
			err = plan.response(firstOfEach(*own.ResponseHeaders))
		}
		if err != nil {
			return fmt.Errorf("the filters of %s: %w", share.Source.ObjectRef, err)
		}
		f.warnings = appendNew(f.warnings, plan.warnings...)
		for _, script := range plan.scripts {
			f.perShare = append(f.perShare, shareScript{i, script})
		}
	}
	return nil
}

// A shareScript is for the requests of one of a service's shares, which it has by its index.
type shareScript struct {
	share int
	script
}

// failureOf returns the status that a share's requests must get, or zero if they go to its pods.
func (b partBuilder) failureOf(r *konglet.Route, s *servicePlan, share *konglet.Backend) int {
	if !resolved(share) {
		return b.profile.failureStatus(r)
	}
	// The draw knows of no session, and would fail those that have a pod.
	if s.session == (session{}) && b.isIdle(share.Service) {
		return http.StatusServiceUnavailable
	}
	return 0
}

// addShares has the shares of backends that are unresolved, or have no pod, fail. It also
// adds the filters of the others.
func (b partBuilder) addShares(r *konglet.Route, s *servicePlan, f *filterPlan) {
	failures := make([]int, len(s.shares))
	for i := 0; i < len(s.shares) && len(s.shares) > 1; i++ {
		failures[i] = b.failureOf(r, s, s.shares[i])
		if s.dead.has(s.shares[i], failures[i] != 0) {
			s.Retries = new(int32(0)) // A retry would save the requests that must fail.
		}
	}
	// Where all go to their pods or none has any, Kong's balancer does the right thing.
	alike := !slices.ContainsFunc(failures, func(status int) bool { return status != failures[0] })
	if s.dead != noDeadTarget || (alike && len(f.perShare) == 0) {
		return
	}
	if len(s.shares) > 1 {
		f.add(postFunction, "access", luaCode(shareLua, b.luaShares(r, s, failures, len(f.perShare) > 0)...))
	}
	if len(s.shares) > 1 && len(f.perShare) > 0 && s.session != (session{}) {
		f.warn("a session keeps its pod only within a backend, since backends that have filters are picked anew for each request")
	}
	for _, own := range f.perShare {
		for _, phase := range scriptPhases {
			for _, code := range own.phases[phase] {
				if len(s.shares) > 1 {
					code = onlyForShare(own.share, code)
				}
				f.add(own.plugin, phase, code)
			}
		}
	}
}

// luaShares returns the conf of lua/share.lua. With apart, each backend gets an upstream of its own.
func (b partBuilder) luaShares(r *konglet.Route, s *servicePlan, failures []int, apart bool) (fields []string) {
	var total int64
	for i, share := range s.shares {
		row := []string{"weight=" + strconv.Itoa(int(share.Weight))}
		if failures[i] != 0 {
			row = append(row, "fails="+strconv.Itoa(failures[i]))
		} else if apart {
			alone := *s
			alone.shares = s.shares[i : i+1]
			row = append(row, "upstream="+luaString(b.upstream(b.upstreamOf(&alone, &share.Source, &share.Source), r)))
		}
		fields, total = append(fields, luaTable(row...)), total+int64(share.Weight)
	}
	return append(fields, "total="+strconv.FormatInt(total, 10))
}

// onlyForShare wraps a snippet, so that it runs only if lua/share.lua has picked one share.
func onlyForShare(index int, code string) string {
	return fmt.Sprintf("local run = (function()\n%send)()\nreturn function() if kong.ctx.shared.konglet_share == %d then return run() end end\n", code, index+1)
}
