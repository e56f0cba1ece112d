package konglet

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// This file finds what is misspelt or misplaced in a manifest. A cluster takes such a thing in
// silence, and it then has no effect.

// annotationPlace says where one of KIC's annotations counts.
type annotationPlace struct {
	names, where string
	holds        func(row *kindRow) bool
}

func annotationPlaces() []annotationPlace {
	isOneOf := func(kinds ...string) func(*kindRow) bool {
		return func(row *kindRow) bool { return slices.Contains(kinds, row.Name) }
	}
	isRoute := func(row *kindRow) bool { return len(row.protocols) > 0 }
	isBackend, isConsumer := isOneOf(kindService, kindKongServiceFacade), isOneOf(kindKongConsumer, kindKongConsumerGroup)
	return []annotationPlace{
		{"tags", "", func(*kindRow) bool { return true }},
		{"plugins", "a route, an Ingress, a Service or a consumer", func(row *kindRow) bool {
			// A Gateway's own rule warns if its feature gate is off.
			return isRoute(row) || isBackend(row) || isConsumer(row) || row.Name == kindGateway
		}},
		{"protocols methods host-aliases snis headers. headers-separator strip-path preserve-host request-buffering response-buffering " +
			"https-redirect-status-code regex-priority path-handling rewrite", "a route or an Ingress", isRoute},
		{"regex-prefix", "an Ingress", isOneOf(kindIngress)},
		{"protocol path host-header client-cert tls-verify tls-verify-depth ca-certificates-secrets ca-certificates-configmaps " +
			"connect-timeout read-timeout write-timeout retries upstream-policy override", "a Service", isBackend},
		{"gatewayclass-unmanaged", "a GatewayClass", isOneOf(kindGatewayClass, kindGateway)},
		{"publish-service", "a Gateway", isOneOf(kindGateway)},
	}
}

// annotationSlip returns "" for an annotation that is in its place, or is not meant for Kong.
func annotationSlip(key string, row *kindRow) string {
	const domain = "konghq.com"
	prefix, name, _ := strings.Cut(key, "/")
	if strings.HasPrefix(name, "headers.") {
		name = "headers."
	}
	var known []string
	for _, place := range annotationPlaces() {
		names := strings.Fields(place.names)
		known = append(known, names...)
		switch {
		case !slices.Contains(names, name):
		case prefix != domain && strings.Contains(prefix, "kong"):
			return fmt.Sprintf("the annotation %s is unknown; did you mean %s/%s?", key, domain, name)
		case prefix != domain || place.holds(row):
			return ""
		default:
			return fmt.Sprintf("the annotation %s has no effect on this %s; put it on %s", key, row.Name, place.where)
		}
	}
	switch {
	case key == "plugins."+domain:
		return fmt.Sprintf("the annotation %s is unknown; did you mean %s?", key, annotationPlugins)
	case prefix != domain:
		return ""
	case name == "credential" || name == "ca-cert":
		return fmt.Sprintf("%s has no effect as an annotation; make it a label", key)
	}
	return fmt.Sprintf("the annotation %s is unknown%s", key, suggestion(name, known))
}

// suggestion offers the known name that is fewest edits away, if that is one or two.
func suggestion(name string, known []string) string {
	best, fewest := "", 3
	for _, other := range known {
		if edits := editDistance(strings.ToLower(name[:min(len(name), 64)]), strings.ToLower(other)); edits < fewest {
			best, fewest = other, edits
		}
	}
	if best == "" {
		return ""
	}
	return fmt.Sprintf("; did you mean %s?", best)
}

func editDistance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j+1]+1, row[j]+1)
		}
	}
	return row[len(b)]
}

// noteSlips is for an object that has been decoded.
func (m *manifest) noteSlips(u *unstructured.Unstructured) {
	for _, key := range slices.Sorted(maps.Keys(u.GetAnnotations())) {
		if slip := annotationSlip(key, m.row); slip != "" {
			m.notes = addMessages(m.notes, slip)
		}
	}
	if m.row.Group == kongGroup || m.row.Group == kongIncubatorGroup {
		m.notes = addMessages(m.notes, unknownFields(u.Object, m.store.goType, "")...)
	}
}

// unreadFields are in Kong's CRDs, and not in this package's types.
const unreadFields = `apiVersion kind metadata status consumerRef run_on spec.tags spec.name
	spec.controlPlaneRef.konnectID spec.controlPlaneRef.konnectNamespacedRef`

// unknownFields describes those of a JSON value that a Go type has no place for.
func unknownFields(value any, t reflect.Type, path string) (slips []string) {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if t.Kind() == reflect.Slice {
		for _, item := range objectsIn(value) {
			slips = append(slips, unknownFields(item, t.Elem(), path)...)
		}
	}
	object, _ := value.(map[string]any)
	if t.Kind() != reflect.Struct {
		return slips
	}
	known := map[string]reflect.Type{}
	for _, field := range reflect.VisibleFields(t) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && (len(field.Index) == 1 || path != "") {
			known[name] = field.Type
		}
	}
	for _, name := range slices.Sorted(maps.Keys(object)) {
		switch {
		case slices.Contains(strings.Fields(unreadFields), path+name):
		case known[name] != nil:
			slips = append(slips, unknownFields(object[name], known[name], path+name+".")...)
		case path+name == "spec":
			slips = append(slips, `ignoring unknown field "spec"; this kind has its fields at the top level`)
		default:
			slips = append(slips, fmt.Sprintf("ignoring unknown field %.80q%s", path+name, suggestion(name, slices.Sorted(maps.Keys(known)))))
		}
	}
	return slips
}
