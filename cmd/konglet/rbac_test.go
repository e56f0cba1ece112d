package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/konglet/konglet"
	"sigs.k8s.io/yaml"
)

// grantsOf returns a line for each resource of each role, and for each binding.
func grantsOf(t *testing.T, args ...string) (lines []string) {
	t.Helper()
	code, stdout, stderr := runCommand(t, nil, append([]string{"rbac"}, args...)...)
	if code != 0 {
		t.Fatalf("exit %d: %s", code, stderr)
	}
	for document := range strings.SplitSeq(stdout, "---\n") {
		var object rbacObject
		must(t, yaml.UnmarshalStrict([]byte(document), &object))
		where := object.Kind + " " + object.Metadata.Namespace
		for _, s := range object.Subjects {
			lines = append(lines, fmt.Sprintf("%s: %s %s to %s/%s", where, object.RoleRef.Kind, object.RoleRef.Name, s.Namespace, s.Name))
		}
		for _, rule := range object.Rules {
			for _, resource := range rule.Resources {
				lines = append(lines, fmt.Sprint(where, ": ", resource, " ", rule.ResourceNames, rule.Verbs))
			}
		}
	}
	return lines
}

func TestRBACFollowsTheFlags(t *testing.T) {
	for _, c := range []struct {
		args, want, never []string
	}{
		{
			want:  []string{"ClusterRole : secrets [] [list watch]", "ClusterRole : httproutes/status [] [update]"},
			never: []string{"leases", "Binding"},
		},
		{
			args: []string{"--service-account=kong/edge", "--election-id=lease", "--kong-admin-svc=kong/admin"},
			want: []string{
				"Role kong: leases [lease] [get update]", "Role kong: leases [] [create]",
				"RoleBinding kong: Role edge to kong/edge", "ClusterRoleBinding : ClusterRole edge to kong/edge",
			},
			never: []string{"Role kong: endpointslices"},
		},
		{
			args:  []string{"--watch-namespace=shop", "--kong-admin-svc=kong/admin"},
			want:  []string{"Role shop: secrets [] [list watch]", "Role kong: endpointslices [] [list watch]"},
			never: []string{"ClusterRole : secrets", "Role kong: secrets"},
		},
		{
			args:  []string{"--update-status=false", "--emit-kubernetes-events=false", "--enable-controller-gwapi-grpcroute=false"},
			want:  []string{"ClusterRole : httproutes [] [list watch]"},
			never: []string{"/status", "events", "grpcroutes"},
		},
	} {
		lines := grantsOf(t, c.args...)
		for _, want := range c.want {
			if !slices.Contains(lines, want) {
				t.Errorf("%q: no %q among %q", c.args, want, lines)
			}
		}
		for _, never := range c.never {
			if strings.Contains(strings.Join(lines, "\n"), never) {
				t.Errorf("%q: %q is among %q", c.args, never, lines)
			}
		}
	}
}

func TestEveryKindSwitchDropsAPermission(t *testing.T) {
	const gates = "--feature-gates=KongServiceFacade=true"
	all := len(grantsOf(t, gates))
	for _, s := range konglet.KindSwitches() {
		if len(grantsOf(t, gates, "--"+switchFlag(s)+"=false")) >= all {
			t.Errorf("--%s=false changes nothing", switchFlag(s))
		}
	}
}
