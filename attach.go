package konglet

import (
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// An attachment is how one of a route's parentRefs to our Gateways fared.
type attachment struct {
	ref      gatewayv1.ParentReference
	gateway  ObjectRef
	accepted metav1.Condition
	// listeners are those that take the route, and bindings those of them that are served.
	listeners []*listener
	bindings  []Binding
}

// findParent follows a parentRef to a Gateway of ours. If there is none,
// elsewhere reports whether another instance with our name may be serving it.
func findParent(v *view, namespace string, ref gatewayv1.ParentReference) (parent ObjectRef, found *result, elsewhere bool) {
	parent = ObjectRef{orElse(ref.Kind, kindGateway), orElse(ref.Namespace, namespace), string(ref.Name)}
	if orElse(ref.Group, gatewayv1.GroupName) != gatewayv1.GroupName || parent.Kind != kindGateway && parent.Kind != kindListenerSet {
		return parent, nil, false
	}
	gateway := parent
	if parent.Kind == kindListenerSet {
		set := get[*gatewayv1.ListenerSet](v, parent)
		if set == nil {
			return parent, nil, !v.watches(parent.Namespace)
		}
		var ok bool
		if gateway, ok = gatewayOfSet(set); !ok {
			return parent, nil, false
		}
	}
	if !v.mayServe(gateway.key()) {
		return parent, nil, v.servedElsewhere(gateway)
	}
	if found = v.result(parents, gateway); found == nil || found.gateway == nil {
		return parent, nil, false
	}
	return parent, found, false
}

// servedElsewhere is true of a Gateway that is not this instance's to serve,
// unless it is known to be gone.
func (v *view) servedElsewhere(gateway ObjectRef) bool {
	return !v.mayServe(gateway.key()) && (!v.watches(gateway.Namespace) || get[Object](v, gateway) != nil)
}

// attach tries a route on each listener that its parentRef selects. A refusal
// gives the reason of the listener that came nearest to taking it.
func attach(v *view, route ObjectRef, hostnames []gatewayv1.Hostname, ref gatewayv1.ParentReference, parent ObjectRef, found *result) attachment {
	a := attachment{ref: ref, gateway: found.ref}
	selected, allowed := false, false
	for _, l := range found.gateway.listeners {
		if l.owner != parent || ref.SectionName != nil && *ref.SectionName != l.name || ref.Port != nil && *ref.Port != l.Port {
			continue
		}
		selected = true
		if !slices.Contains(l.kinds, route.Kind) || !l.namespaces.allows(v, route.Namespace) {
			continue
		}
		allowed = true
		if shared, ok := intersectHostnames(l.Hostname, hostnames); ok {
			a.listeners = append(a.listeners, l)
			if l.served {
				a.bindings = append(a.bindings, Binding{l.Listener, shared})
			}
		}
	}
	switch {
	case len(a.listeners) > 0:
		a.accepted = yes(conditionAccepted)
	case allowed:
		a.accepted = no(conditionAccepted, gatewayv1.RouteReasonNoMatchingListenerHostname,
			fmt.Sprintf("No listener of %s has a hostname in common with the route", parent))
	case selected:
		a.accepted = no(conditionAccepted, gatewayv1.RouteReasonNotAllowedByListeners,
			fmt.Sprintf("No listener of %s allows a %s from namespace %s", parent, route.Kind, route.Namespace))
	default:
		a.accepted = no(conditionAccepted, gatewayv1.RouteReasonNoMatchingParent,
			fmt.Sprintf("%s has no listener that the parentRef selects", parent))
	}
	return a
}

// intersectHostnames returns the names that both sides accept, where none means
// any, and reports whether there are such names.
func intersectHostnames(listener string, route []gatewayv1.Hostname) (shared []string, ok bool) {
	if len(route) == 0 {
		if listener != "" {
			shared = []string{listener}
		}
		return shared, true
	}
	for _, hostname := range route {
		name := string(hostname)
		if covers(name, listener) {
			name = listener
		} else if listener != "" && !covers(listener, name) {
			continue
		}
		if !slices.Contains(shared, name) {
			shared = append(shared, name)
		}
	}
	return shared, len(shared) > 0
}

// covers reports whether every host that name stands for matches pattern.
func covers(pattern, name string) bool {
	suffix, wildcard := strings.CutPrefix(pattern, "*")
	return pattern == name || wildcard && strings.HasSuffix(name, suffix)
}
