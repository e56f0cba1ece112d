package kong

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/konglet/konglet"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// Kong's nginx locations retry no status, and have one name for a backend's Host header and its
// server name. A rule that needs more is moved to one of those in plugin/locations.conf. This file
// has that, and the deadline that a rule's tries share.

const (
	// locationsFile ends the value of nginx_proxy_include on a Kong that has them.
	locationsFile   = "kong/plugins/konglet/locations.conf"
	locationsRemedy = "give Kong the konglet plugin, and set nginx_proxy_include to its locations.conf"
)

func (p profile) usesLocations() bool {
	return p.hasLocations && p.runsLua(preFunction) && p.runsLua(postFunction)
}

// canMove reports whether a rule's requests can go to those locations. Kong moves some to others first.
func (p profile) canMove(r *konglet.Route, s *servicePlan) bool {
	o := optionsOf(r)
	return p.usesLocations() && (s.Protocol == "" || s.Protocol == "https") && ptr.Deref(o.RequestBuffering, true) && ptr.Deref(o.ResponseBuffering, true)
}

// retriesOf returns the retries of a rule's service, or nil for Kong's default.
func retriesOf(rule *konglet.Rule, annotated *int32) *int32 {
	switch {
	case rule.Retry != nil && rule.Retry.Attempts != nil:
		return new(int32(min(max(*rule.Retry.Attempts, 0), math.MaxInt16)))
	case annotated != nil:
		return annotated
	case rule.Retry != nil:
		return new(int32(1))
	case ptr.Deref(rule.BackendTimeout, 0)+ptr.Deref(rule.RequestTimeout, 0) > 0:
		return new(int32(0)) // Kong's five would repeat a slow request, and each would get the whole time.
	}
	return nil
}

// location moves a rule's requests if it needs that.
func (f *filterPlan) location(r *konglet.Route, rule *konglet.Rule, s *servicePlan) {
	retry, whole := ptr.Deref(rule.Retry, gatewayv1.HTTPRouteRetry{}), ptr.Deref(rule.RequestTimeout, 0)
	if backoff, _ := time.ParseDuration(string(ptr.Deref(retry.Backoff, ""))); backoff > 0 {
		f.warn("retry.backoff has no effect, since nginx tries again at once")
	}
	sharesDeadline := whole > 0 && ptr.Deref(s.Retries, 0) > 0
	if !f.profile.canMove(r, s) {
		if sharesDeadline {
			f.warn("each try gets the whole of timeouts.request, since tries share it only with nginx_proxy_include, HTTP/1.1 and buffering")
		}
		if len(retry.Codes) > 0 {
			f.warn("only failed connections and timeouts are retried, since the backend takes HTTP/2 or the route turns buffering off")
		}
		return
	}
	location := "@konglet"
	for _, code := range slices.Compact(slices.Sorted(slices.Values(retry.Codes))) {
		if slices.Contains([]int{500, 502, 503, 504}, int(code)) {
			location += fmt.Sprint("_", code)
		} else {
			f.warn("the status %d is not retried, since only 500, 502, 503 and 504 can be", code)
		}
	}
	if location == "@konglet" && !sharesDeadline && !s.keepsHost {
		return
	}
	fields := []string{"location=" + luaString(location)}
	if sharesDeadline {
		fields = append(fields, luaSeconds(whole))
	}
	f.addFirst(preFunction, luaCode(locationLua, fields...))
}

// deadline bounds a whole exchange, which the service's timeouts do not.
func (f *filterPlan) deadline(rule *konglet.Rule) {
	switch whole := ptr.Deref(rule.RequestTimeout, 0); {
	case whole == 0:
	case f.profile.runsLua(postFunction):
		f.add(postFunction, "header_filter", luaCode(deadlineLua, luaSeconds(whole)))
		f.add(postFunction, "body_filter", luaCode(deadlineLua, luaSeconds(whole)))
	default:
		f.warn("without Lua, timeouts.request bounds each wait for the backend, and not the whole request; " + enableLua)
	}
}

func luaSeconds(d time.Duration) string {
	return "seconds=" + strconv.FormatFloat(d.Seconds(), 'f', -1, 64)
}
