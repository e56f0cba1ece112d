package main

import (
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/konglet/konglet"
	"github.com/spf13/pflag"
)

func parse(t *testing.T, env map[string]string, args ...string) *options {
	t.Helper()
	p, _, _ := newProcess(t, env, args...)
	o, err := parseOptions(p, nil)
	must(t, err)
	return o
}

func TestFlagsAndVariablesReachTheController(t *testing.T) {
	o := parse(t, map[string]string{
		"CONTROLLER_INGRESS_CLASS":                       "from-variable",
		"CONTROLLER_WATCH_NAMESPACE":                     "overridden",
		"CONTROLLER_PUBLISH_SERVICE":                     "kong/proxy",
		"CONTROLLER_ENABLE_CONTROLLER_KONGCLUSTERPLUGIN": "false",
		"CONTROLLER_FEATURE_GATES":                       "GatewayAlpha=true, RewriteURIs=false,KongServiceFacade=true",
		"CONTROLLER_UPDATE_STATUS":                       "",
	}, "--watch-namespace=a,b", "--watch-namespace", "c", "--gateway-to-reconcile=a/edge",
		"--cluster-domain=cluster.example", "--publish-status-address-udp=192.0.2.1", "--emit-kubernetes-events=false")
	want := konglet.Config{
		ControllerName:   konglet.DefaultControllerName,
		IngressClass:     "from-variable",
		Namespaces:       []string{"a", "b", "c", "kong"},
		ClusterDomain:    "cluster.example",
		Gateway:          konglet.Key{Namespace: "a", Name: "edge"},
		Publish:          konglet.Publish{Service: konglet.Key{Namespace: "kong", Name: "proxy"}},
		PublishUDP:       konglet.Publish{Addresses: []string{"192.0.2.1"}},
		Disabled:         []string{"KongClusterPlugin"},
		GatewayAlpha:     true,
		NoEvents:         true,
		CacheSyncTimeout: 2 * time.Minute,

		KongServiceFacade: true,
	}
	if !reflect.DeepEqual(o.controller, want) {
		t.Errorf("got  %+v\nwant %+v", o.controller, want)
	}
}

func TestEncodingFlagsReachTheDataPlane(t *testing.T) {
	for want, env := range map[bool]map[string]string{
		false: nil,
		true:  {"CONTROLLER_COMBINED_SERVICES_FROM_DIFFERENT_HTTPROUTES": "true", "CONTROLLER_KONG_TAGS": "false"},
	} {
		o := parse(t, env)
		config, err := o.kong.config()
		if err != nil || config.CombinedServices != want || config.NoTags != want || len(o.ignored) > 0 {
			t.Errorf("%v gives %+v, ignoring %q, and the error %v", env, config, o.ignored, err)
		}
	}
}

func TestLeaseNeedsANamespace(t *testing.T) {
	for _, c := range []struct {
		args      []string
		namespace string
		want      string
	}{
		{nil, "", "/"},
		{nil, "kong", "kong/5b374a9e.konghq.com"},
		{[]string{"--election-namespace=other", "--election-id=mine"}, "kong", "other/mine"},
		{[]string{"--election-id="}, "kong", "/"},
		{[]string{"--force-leader-election=disabled"}, "kong", "/"},
	} {
		if got := parse(t, nil, c.args...).controllerIn(konglet.Key{Namespace: c.namespace}).Lease.String(); got != c.want {
			t.Errorf("%q in %q: Lease %s, want %s", c.args, c.namespace, got, c.want)
		}
	}
}

func TestKubeconfigFlagBeatsVariable(t *testing.T) {
	env := map[string]string{"KUBECONFIG": "absent" + string(os.PathListSeparator) + kubeconfigFor(t, "https://variable.invalid")}
	for want, args := range map[string][]string{
		"https://variable.invalid": nil,
		"https://flag.invalid":     {"--kubeconfig", kubeconfigFor(t, "https://flag.invalid")},
		"https://host.invalid":     {"--apiserver-host=https://host.invalid"},
	} {
		config, err := parse(t, env, args...).api.config(func(name string) string { return env[name] })
		if must(t, err); config.Host != want {
			t.Errorf("%q: host %s, want %s", args, config.Host, want)
		}
	}
}

func TestEveryFlagIsDocumented(t *testing.T) {
	page, err := os.ReadFile("../../docs/sidecar.md")
	must(t, err)
	words := strings.FieldsFunc(string(page), func(r rune) bool { return strings.ContainsRune("`= ", r) })
	f := pflag.NewFlagSet("", pflag.ContinueOnError)
	new(options).define(f)
	f.VisitAll(func(flag *pflag.Flag) {
		short := strings.TrimPrefix(flag.Name, "enable-controller-")
		if !slices.Contains(words, "--"+flag.Name) && !slices.Contains(words, short) && !strings.HasPrefix(flag.Name, "konnect-") {
			t.Errorf("docs/sidecar.md lacks --%s", flag.Name)
		}
	})
}
