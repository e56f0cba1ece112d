package konglet

import (
	"cmp"
	"slices"

	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// Gateway API does not let an HTTPRoute and a GRPCRoute share a hostname on one listener: only
// the older is accepted there. This file finds the losers. A route that names no hostname has
// none to share. Nothing here reads an HTTPRoute until some GRPCRoute names a hostname.

const (
	kindHTTPRoute = "HTTPRoute"
	kindGRPCRoute = "GRPCRoute"

	// groupNamingHosts has the name of a kind, and its routes that name hostnames.
	groupNamingHosts = "the routes that name hostnames"

	// reasonHostnameConflict is for a route's Accepted.
	reasonHostnameConflict = "HostnameConflict"
)

// hostClaimOf returns nothing for an object that is neither an HTTPRoute nor a GRPCRoute.
func hostClaimOf(obj Object) (kind string, parents []gatewayv1.ParentReference, hostnames []gatewayv1.Hostname) {
	written, _ := partOf[Object](obj) // What does not decode still keeps its hostnames closed.
	switch route := written.(type) {
	case *gatewayv1.HTTPRoute:
		return kindHTTPRoute, route.Spec.ParentRefs, route.Spec.Hostnames
	case *gatewayv1.GRPCRoute:
		return kindGRPCRoute, route.Spec.ParentRefs, route.Spec.Hostnames
	}
	return "", nil, nil
}

func indexRouteHosts(obj Object) []ObjectRef {
	kind, _, hostnames := hostClaimOf(obj)
	if len(hostnames) == 0 || slices.Contains(hostnames, "") {
		return nil
	}
	return []ObjectRef{{Kind: groupNamingHosts, Name: kind}}
}

// A hostIndex has hostnames, each with the first route that named it.
type hostIndex struct {
	named map[string]ObjectRef
	// beneath has every wildcard that covers one of them.
	beneath map[string]ObjectRef
}

func newHostIndex() hostIndex { return hostIndex{map[string]ObjectRef{}, map[string]ObjectRef{}} }

// wildcardsOver returns those that cover a hostname, which may be a wildcard itself.
func wildcardsOver(name string) (wildcards []string) {
	for i := range len(name) {
		if name[i] == '.' {
			wildcards = append(wildcards, "*"+name[i:])
		}
	}
	return wildcards
}

func (x hostIndex) add(name string, route ObjectRef) {
	x.named[name] = cmp.Or(x.named[name], route)
	for _, wildcard := range wildcardsOver(name) {
		x.beneath[wildcard] = cmp.Or(x.beneath[wildcard], route)
	}
}

// holder returns a route that has some host in common with a name, or the zero value.
func (x hostIndex) holder(name string) ObjectRef {
	route := cmp.Or(x.named[name], x.beneath[name])
	for _, wildcard := range wildcardsOver(name) {
		route = cmp.Or(route, x.named[wildcard])
	}
	return route
}

// A hostPlace is a route on a listener, which goes by the name of its group of routes.
type hostPlace struct{ route, listener ObjectRef }

// hostWinner returns the older route of the other kind that keeps one off a listener, or the zero value.
func (v *view) hostWinner(route ObjectRef, l *attachPoint) ObjectRef {
	// A conflict that comes or goes resolves only the routes of its loser's namespace again.
	name := ObjectRef{Kind: "the hostnames lost", Name: route.Namespace}
	return project(v, name, func(v *view) map[hostPlace]ObjectRef {
		return project(v, ObjectRef{Kind: "the hostnames lost in any namespace"}, lostHosts)[route.Namespace]
	})[hostPlace{route, l.routes}]
}

// lostHosts returns, by the namespace of each loser, who has won against it. A route that has
// lost on a listener holds nothing there.
func lostHosts(v *view) map[string]map[hostPlace]ObjectRef {
	type holding struct {
		listener ObjectRef
		kind     string
	}
	held, lost := map[holding]hostIndex{}, map[string]map[hostPlace]ObjectRef{}
	otherKind := map[string]string{kindHTTPRoute: kindGRPCRoute, kindGRPCRoute: kindHTTPRoute}
	for _, obj := range hostContenders(v) {
		kind, parents, hostnames := hostClaimOf(obj)
		route := refOf(kind, obj)
		for _, l := range admittingListeners(v, route, parents) {
			shared, _ := intersectHostnames(l.Hostname, hostnames)
			var winner ObjectRef
			for _, name := range shared {
				winner = cmp.Or(winner, held[holding{l.routes, otherKind[kind]}].holder(name))
			}
			if winner != (ObjectRef{}) {
				if lost[route.Namespace] == nil {
					lost[route.Namespace] = map[hostPlace]ObjectRef{}
				}
				lost[route.Namespace][hostPlace{route, l.routes}] = winner
				continue
			}
			own := holding{l.routes, kind}
			if held[own].named == nil {
				held[own] = newHostIndex()
			}
			for _, name := range shared {
				held[own].add(name, route)
			}
		}
	}
	return lost
}

// hostContenders returns, oldest first, the GRPCRoutes that name hostnames and the HTTPRoutes
// that have some host in common with them. Without any of the latter it returns nothing.
func hostContenders(v *view) []Object {
	grpcRoutes := indexed[Object](v, ObjectRef{Kind: groupNamingHosts, Name: kindGRPCRoute})
	if len(grpcRoutes) == 0 {
		return nil
	}
	grpcHosts := newHostIndex()
	for _, obj := range grpcRoutes {
		_, _, hostnames := hostClaimOf(obj)
		for _, name := range hostnames {
			grpcHosts.add(string(name), refOf(kindGRPCRoute, obj))
		}
	}
	var contenders []Object
	for obj := range eachIndexed[Object](v, ObjectRef{Kind: groupNamingHosts, Name: kindHTTPRoute}) {
		_, _, hostnames := hostClaimOf(obj)
		if slices.ContainsFunc(hostnames, func(name gatewayv1.Hostname) bool { return grpcHosts.holder(string(name)) != ObjectRef{} }) {
			contenders = append(contenders, obj)
		}
	}
	if len(contenders) == 0 {
		return nil
	}
	contenders = append(contenders, grpcRoutes...)
	slices.SortStableFunc(contenders, compareAge)
	return contenders
}

func admittingListeners(v *view, route ObjectRef, parents []gatewayv1.ParentReference) (listeners []*attachPoint) {
	for _, ref := range parents {
		found, _ := findParent(v, route.Namespace, ref)
		if found == nil {
			continue
		}
		for _, l := range found.listeners {
			if l.admits(v, route) == yes {
				listeners = append(listeners, l)
			}
		}
	}
	return listeners
}
