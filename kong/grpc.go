package kong

import (
	"net/http"
	"slices"

	"github.com/konglet/konglet"
)

// unmatchedGRPC adds a route below all others, so that a call which no GRPCRoute
// takes fails with UNIMPLEMENTED, as Gateway API asks, and not with Kong's
// NOT_FOUND.
func (b partBuilder) unmatchedGRPC(routes []*konglet.Route) {
	const termination, transform = "request-termination", "response-transformer"
	if !b.profile.hasPlugin(termination) ||
		!slices.ContainsFunc(routes, func(r *konglet.Route) bool { return r.Source.Kind == "GRPCRoute" }) {
		return
	}
	route := routeEntity{Name: b.uniqueName(routeList, "grpc-unimplemented")}
	// This answer has no content type, so some clients go by its HTTP status, of
	// which only 404 means UNIMPLEMENTED. Others go by grpc-status.
	answer := struct {
		Status  int    `json:"status_code"`
		Message string `json:"message,omitempty"`
	}{Status: http.StatusNotFound}
	if b.profile.flavor == Expressions {
		route.Expression = predicate("http.headers.content_type", "^=", "application/grpc")
	} else {
		// The traditional routers rank a header above a path, and only a method alone
		// below one. So other POSTs come here too, and get Kong's usual answer.
		route.Methods, answer.Message = []string{http.MethodPost}, "no Route matched with those values"
	}
	nobody := &konglet.Route{}
	plugins := []attachment{b.generated(nobody, termination, answer)}
	if b.profile.hasPlugin(transform) && effective(transform, b.setting.globals) == nil {
		plugins = append(plugins, b.generated(nobody, transform, transformer{Replace: transformStep{Headers: []string{"grpc-status:12"}}}))
	}
	b.add(routeList, &nobody.Source, route)
	b.attach(plugins, "", route.Name)
}
