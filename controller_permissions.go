package konglet

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// A Permission is one RBAC rule that a Controller needs.
type Permission struct {
	// Namespace is empty for a rule that must be granted cluster-wide.
	Namespace       string
	Group, Resource string
	// Name, if set, is the only object concerned.
	Name  string
	Verbs []string
}

// Permissions returns the least that Konglet's own kinds need under this
// Config, which may lack REST. A host's loops add list and watch for each of
// their Caches.
func (c Config) Permissions() ([]Permission, error) {
	if err := c.validate(); err != nil {
		return nil, err
	}
	c = c.withDefaults()
	var all []Permission
	grant := func(namespaces []string, group, resource string, verbs ...string) {
		if len(namespaces) == 0 {
			namespaces = []string{metav1.NamespaceAll}
		}
		for _, namespace := range namespaces {
			all = append(all, Permission{Namespace: namespace, Group: group, Resource: resource, Verbs: verbs})
		}
	}
	eventNamespaces := slices.Clone(c.Namespaces)
	for _, row := range c.kinds().enabled {
		namespaces := row.namespaces(&c)
		if row.clusterScoped {
			namespaces = nil
		}
		if !row.writesStatus || c.NoStatus {
			grant(namespaces, row.Group, row.Resource, "list", "watch")
		} else {
			grant(namespaces, row.Group, row.Resource, "get", "list", "watch")
			grant(namespaces, row.Group, row.Resource+"/status", "update")
		}
		hasRules := slices.ContainsFunc(row.rules[:], func(r rule) bool { return r.resolve != nil })
		// Events about cluster-scoped objects go to the default namespace.
		if row.clusterScoped && hasRules && len(c.Namespaces) > 0 {
			eventNamespaces = append(eventNamespaces, metav1.NamespaceDefault)
		}
	}
	if !c.NoEvents {
		if len(c.Namespaces) > 0 && c.Pod.Namespace != "" {
			eventNamespaces = append(eventNamespaces, c.Pod.Namespace)
		}
		slices.Sort(eventNamespaces)
		grant(slices.Compact(eventNamespaces), "", "events", "create", "patch")
	}
	if c.Lease != (Key{}) {
		// RBAC cannot restrict a create to one name.
		grant([]string{c.Lease.Namespace}, "coordination.k8s.io", "leases", "create")
		grant([]string{c.Lease.Namespace}, "coordination.k8s.io", "leases", "get", "update")
		all[len(all)-1].Name = c.leaseKey().Name
	}
	return all, nil
}
