package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/konglet/konglet"
	"github.com/spf13/pflag"
	"sigs.k8s.io/yaml"
)

const rbacGroup = "rbac.authorization.k8s.io"

// An rbacObject is a Role, a ClusterRole, or the binding of one.
type rbacObject struct {
	APIVersion string       `json:"apiVersion"`
	Kind       string       `json:"kind"`
	Metadata   rbacName     `json:"metadata"`
	Rules      []policyRule `json:"rules,omitempty"`
	RoleRef    *rbacName    `json:"roleRef,omitempty"`
	Subjects   []rbacName   `json:"subjects,omitempty"`
}

type rbacName struct {
	APIGroup  string `json:"apiGroup,omitempty"`
	Kind      string `json:"kind,omitempty"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}

type policyRule struct {
	APIGroups     []string `json:"apiGroups"`
	Resources     []string `json:"resources"`
	ResourceNames []string `json:"resourceNames,omitempty"`
	Verbs         []string `json:"verbs"`
}

func printRBAC(p process) error {
	var account konglet.Key
	o, err := parseOptions(p, func(f *pflag.FlagSet) {
		f.Var((*keyValue)(&account), "service-account", "For rbac: the pod's service account. It gets bindings, and the Lease is in its namespace.")
	})
	if err != nil {
		return err
	}
	name := cmp.Or(account.Name, "konglet")
	permissions, err := o.controllerIn(konglet.Key{Namespace: cmp.Or(account.Namespace, p.getenv("POD_NAMESPACE")), Name: name}).Permissions()
	if err != nil {
		return usageError{err}
	}
	if o.kong.discovers() {
		// Controller.Permissions would also grant Events there, which the discovery loop never writes.
		permissions = append(permissions, konglet.Permission{
			Namespace: o.kong.service.Namespace, Group: "discovery.k8s.io", Resource: "endpointslices", Verbs: []string{"list", "watch"},
		})
	}

	var documents []string
	for _, object := range rbacObjects(permissions, name, account) {
		text, err := yaml.Marshal(object)
		if err != nil {
			return err
		}
		documents = append(documents, string(text))
	}
	_, err = fmt.Fprint(p.stdout, strings.Join(documents, "---\n"))
	return err
}

// rbacObjects returns a ClusterRole if one is needed and a Role for each
// namespace, each bound to the account unless that is zero.
func rbacObjects(permissions []konglet.Permission, name string, account konglet.Key) []rbacObject {
	rules := map[string][]policyRule{}
	for _, p := range permissions {
		if !slices.ContainsFunc(rules[""], func(r policyRule) bool { return r.fits(p) && slices.Contains(r.Resources, p.Resource) }) {
			rules[p.Namespace] = grant(rules[p.Namespace], p)
		}
	}
	var objects []rbacObject
	for _, namespace := range slices.Sorted(maps.Keys(rules)) {
		role := rbacObject{APIVersion: rbacGroup + "/v1", Kind: "Role", Metadata: rbacName{Namespace: namespace, Name: name}}
		if namespace == "" {
			role.Kind = "ClusterRole"
		}
		binding := role
		binding.Kind += "Binding"
		binding.RoleRef = &rbacName{APIGroup: rbacGroup, Kind: role.Kind, Name: name}
		binding.Subjects = []rbacName{{Kind: "ServiceAccount", Namespace: account.Namespace, Name: account.Name}}
		role.Rules = rules[namespace]
		objects = append(objects, role)
		if account.Name != "" {
			objects = append(objects, binding)
		}
	}
	return objects
}

// fits reports whether the rule differs from the permission only in its resources.
func (r policyRule) fits(p konglet.Permission) bool {
	return r.APIGroups[0] == p.Group && slices.Equal(r.Verbs, p.Verbs) && slices.Equal(r.ResourceNames, strings.Fields(p.Name))
}

func grant(rules []policyRule, p konglet.Permission) []policyRule {
	i := slices.IndexFunc(rules, func(r policyRule) bool { return r.fits(p) })
	if i < 0 {
		return append(rules, policyRule{[]string{p.Group}, []string{p.Resource}, strings.Fields(p.Name), p.Verbs})
	}
	if !slices.Contains(rules[i].Resources, p.Resource) {
		rules[i].Resources = append(rules[i].Resources, p.Resource)
	}
	return rules
}
