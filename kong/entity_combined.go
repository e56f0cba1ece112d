package kong

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/konglet/konglet"
)

// This file is for [Config.CombinedServices]. It only gives a rule's service a name that other
// HTTPRoutes can ask for too. As ever, they then share it only if all that is on it is equal.

// maxServiceName is the length past which KIC shortens the name of a combined service.
const maxServiceName = 511

// combines reports whether an action's service may be shared with other HTTPRoutes. It may
// not if a plugin keeps something by service, since one route's requests would then use up
// another's limit, or one route's OAuth token open another.
func (b partBuilder) combines(r *konglet.Route, a *action) bool {
	if !b.options.combinedServices || r.Source.Kind != "HTTPRoute" || len(a.service.shares) == 0 || a.ownService != 0 {
		return false
	}
	return !b.shared.keyedByService &&
		!slices.ContainsFunc(a.plugins, func(p attachment) bool { return keysByService(p.plugin, onRoute) }) &&
		!slices.ContainsFunc(a.servicePlugins, func(p attachment) bool { return keysByService(p.plugin, onService) })
}

// keysByService reports whether a plugin, on a kind of holder, may keep counters or tokens for each service.
func keysByService(p *konglet.Plugin, on holder) bool {
	switch {
	case p.Disabled:
		return false
	case p.Name == "oauth2":
		return true
	case on == onService:
		// Limits count for what they hang on, and so may a plugin of which nothing is known.
		return p.Name == "rate-limiting" || p.Name == "response-ratelimiting" || traitsOf(p.Name) == 0
	}
	// This is rate-limiting's limit_by, or the identifier of Enterprise's limits.
	return strings.Contains(p.Name, "rate-limiting") && bytes.Contains(p.Config, []byte(`"service"`))
}

// anyKeysByService is keysByService for the global plugins. A consumer's do not count, or else one
// consumer could rename every service. Combining can only make its own limit stricter.
func anyKeysByService(globals []*konglet.Plugin) bool {
	return slices.ContainsFunc(globals, func(p *konglet.Plugin) bool { return keysByService(p, everything) })
}

// combinedName returns KIC's name for the service of a rule's backends. A rule that gives the
// service a path or timeouts gets a suffix, so that its name does not depend on other routes.
func combinedName(r *konglet.Route, a *action) string {
	backends := make([]string, len(a.rule.Backends))
	for i, b := range a.rule.Backends {
		backends[i] = dotted(b.Source.Namespace, b.Source.Name, b.Port, strconv.Itoa(int(b.Weight)))
	}
	slices.Sort(backends)
	prefix := dotted("httproute", r.Source.Namespace, "svc") + "."
	name := prefix + strings.Join(backends, "_")
	if len(name) > maxServiceName {
		name = fmt.Sprintf("%s%s_combined.%x", prefix, backends[0], sha256.Sum256([]byte(name)))
	}
	if s := a.service; a.stripsPrefix || a.rule.BackendTimeout != nil || a.rule.RequestTimeout != nil {
		name += fmt.Sprintf(".%08x", digest(s.Path, fmt.Sprint(s.ConnectTimeout, s.ReadTimeout, s.WriteTimeout))>>32)
	}
	return name
}
