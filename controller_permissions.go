package konglet

import (
	"reflect"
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
// Config, which may lack REST. [Controller.Permissions] adds those of a host's loops.
func (c Config) Permissions() ([]Permission, error) {
	if err := c.validate(); err != nil {
		return nil, err
	}
	c = c.withDefaults()
	var all permissions
	eventNamespaces := slices.Clone(c.Namespaces)
	for _, row := range c.kinds().enabled {
		namespaces := row.namespaces(&c)
		if row.clusterScoped {
			namespaces = nil
		}
		if !row.writesStatus || c.NoStatus {
			all.grant(namespaces, row.Group, row.Resource, "list", "watch")
		} else {
			all.grant(namespaces, row.Group, row.Resource, "get", "list", "watch")
			all.grant(namespaces, row.Group, row.Resource+"/status", "update")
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
		all.grant(slices.Compact(eventNamespaces), "", "events", "create", "patch")
	}
	if c.Lease != (Key{}) {
		// RBAC cannot restrict a create to one name.
		all.grant([]string{c.Lease.Namespace}, "coordination.k8s.io", "leases", "create")
		all.grant([]string{c.Lease.Namespace}, "coordination.k8s.io", "leases", "get", "update")
		all[len(all)-1].Name = c.leaseKey().Name
	}
	return all, nil
}

// Permissions returns what the Controller needs, with the loops that have been registered so
// far. It knows of their writes from [CacheOptions], and takes each to emit Events.
// It does not contact the API server, so the Config's REST may be empty.
func (c *Controller) Permissions() []Permission {
	own, _ := c.config.Permissions() // New has checked the Config.
	all := permissions(own)
	for _, l := range c.loops.all() {
		if !l.ofHost {
			continue
		}
		for _, s := range l.stores() {
			all.grantStore(l.Loop, s, c.loops.namespacesOf(s))
		}
	}
	return all
}

type permissions []Permission

// grant adds a rule for each namespace, or with none a cluster-wide one. It skips repeats.
func (all *permissions) grant(namespaces []string, group, resource string, verbs ...string) {
	if len(namespaces) == 0 {
		namespaces = []string{metav1.NamespaceAll}
	}
	for _, namespace := range namespaces {
		rule := Permission{Namespace: namespace, Group: group, Resource: resource, Verbs: verbs}
		if !slices.ContainsFunc(*all, func(had Permission) bool { return reflect.DeepEqual(had, rule) }) {
			*all = append(*all, rule)
		}
	}
}

// grantStore adds what a host's loop needs for one of its Caches.
func (all *permissions) grantStore(l *Loop, s *store, namespaces []string) {
	eventNamespaces := namespaces
	if s.clusterScoped {
		namespaces, eventNamespaces = nil, []string{metav1.NamespaceDefault}
	}
	verbs := append([]string{"list", "watch"}, s.verbs...)
	if s == l.store && l.options.Finalizer.Name != "" {
		verbs = append(verbs, "patch")
	}
	if s.writesStatus || slices.Contains(verbs, "patch") || slices.Contains(verbs, "delete") {
		verbs = append(verbs, "get")
	}
	slices.Sort(verbs)
	all.grant(namespaces, s.kind.Group, s.kind.Resource, slices.Compact(verbs)...)
	if s.writesStatus {
		all.grant(namespaces, s.kind.Group, s.kind.Resource+"/status", "update")
	}
	if s != l.store {
		return
	}
	all.grant(eventNamespaces, "", "events", "create", "patch")
	// Some clusters ask for this of whoever sets an owner reference that blocks deletion.
	if slices.ContainsFunc(l.options.Triggers, func(t Trigger) bool { return t.owned }) {
		all.grant(namespaces, s.kind.Group, s.kind.Resource+"/finalizers", "update")
	}
}
