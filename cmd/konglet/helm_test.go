package main

import (
	"os"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/yaml"
)

// chartValues are those of the kong/kong chart. The kong/ingress chart has it twice.
type chartValues struct {
	Env struct {
		Plugins string
		LuaPath string `json:"lua_package_path"`
	}
	Deployment struct {
		InitContainers          []corev1.Container
		UserDefinedVolumeMounts []corev1.VolumeMount
	}
	ExtraObjects        []struct{ Rules []rbacv1.PolicyRule }
	Controller, Gateway *chartValues
}

func TestHelmValuesLoadThePluginAndGrantListenerSets(t *testing.T) {
	read := func(name string) (values *chartValues) {
		text, err := os.ReadFile("../../deploy/helm/" + name)
		must(t, err)
		must(t, yaml.Unmarshal(text, &values))
		return values
	}
	single, split := read("kong.yaml"), read("ingress.yaml")
	for chart, parts := range map[string]struct{ controller, gateway *chartValues }{"kong": {single, single}, "ingress": {split.Controller, split.Gateway}} {
		env, installer := parts.gateway.Env, parts.gateway.Deployment.InitContainers[0]
		written, mounted := installer.VolumeMounts[0], parts.gateway.Deployment.UserDefinedVolumeMounts[0]
		if !slices.Equal(installer.Args, []string{"plugin", written.MountPath}) || written.Name != mounted.Name ||
			env.Plugins != "bundled,konglet" || !strings.Contains(env.LuaPath, mounted.MountPath+"/?.lua;") {
			t.Errorf("%s: Kong would not load the plugin: %+v, %+v", chart, env, parts.gateway.Deployment)
		}
		var granted []string
		for _, rule := range parts.controller.ExtraObjects[0].Rules {
			granted = append(granted, strings.Join(slices.Concat(rule.Resources, rule.Verbs), " "))
		}
		if want := []string{"listenersets list watch", "listenersets/status update"}; !slices.Equal(granted, want) {
			t.Errorf("%s: it grants %q, want %q", chart, granted, want)
		}
	}
}
