package kong

import (
	"net/http"
	"slices"

	"github.com/konglet/konglet"
)

// unmatchedGRPC adds a route below all others, so that a call which no GRPCRoute
// takes fails with UNIMPLEMENTED, as Gateway API asks, and not with Kong's
// NOT_FOUND. The traditional routers cannot rank such a route last.
func (b partBuilder) unmatchedGRPC(routes []*konglet.Route) {
	const termination, transform = "request-termination", "response-transformer"
	if b.profile.flavor != Expressions || !b.profile.hasPlugin(termination) ||
		!slices.ContainsFunc(routes, func(r *konglet.Route) bool { return r.Source.Kind == "GRPCRoute" }) {
		return
	}
	nobody := &konglet.Route{}
	route := routeEntity{
		Name:       b.uniqueName(routeList, "grpc-unimplemented"),
		Expression: predicate("http.headers.content_type", "^=", "application/grpc"),
	}
	// This answer has no content type, so some clients go by its HTTP status, of
	// which only 404 means UNIMPLEMENTED. Others go by grpc-status.
	plugins := []attachment{b.generated(nobody, termination, map[string]int{"status_code": http.StatusNotFound})}
	if b.profile.hasPlugin(transform) && effective(transform, b.setting.globals) == nil {
		plugins = append(plugins, b.generated(nobody, transform, transformer{Replace: transformStep{Headers: []string{"grpc-status:12"}}}))
	}
	b.add(routeList, &nobody.Source, route)
	b.attach(plugins, "", route.Name)
}
