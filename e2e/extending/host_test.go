package extending

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-logr/logr/testr"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"

	"github.com/konglet/konglet"
	"github.com/konglet/konglet/e2e/cluster"
	"github.com/konglet/konglet/e2e/edge"
	"github.com/konglet/konglet/kong"
)

// A stamp is a Quota or an Allowlist as these tests read it. It gives the plugin that it
// names or, by default, one that adds its own name and the ConfigMap's suffix to the header X-From.
type stamp struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Plugin string          `json:"plugin"`
		Config json.RawMessage `json:"config"`
	} `json:"spec"`
}

func extensions() []konglet.Extension {
	v1 := []string{"v1"}
	settings := konglet.NewCache[*corev1.ConfigMap](konglet.Kind{Name: "ConfigMap", Resource: "configmaps", Versions: v1}, nil)
	plugins := func(s *stamp) ([]konglet.Plugin, error) {
		if s.Spec.Plugin != "" {
			return []konglet.Plugin{{Name: s.Spec.Plugin, Config: s.Spec.Config}}, nil
		}
		found, err := settings.Get(konglet.Key{Namespace: "default", Name: "settings"})
		if err != nil {
			return nil, err
		}
		config := fmt.Appendf(nil, `{"append": {"headers": [%q]}}`, "X-From:"+s.Name+found.Data["suffix"])
		return []konglet.Plugin{{Name: "response-transformer", Config: config}}, nil
	}
	static := func(s *konglet.Snapshot) error {
		pod := konglet.ServicePort{Namespace: "host", Name: "status", Port: 8080}
		s.Endpoints = append(s.Endpoints, &konglet.Endpoints{Service: pod, Targets: []konglet.Target{{Host: "192.0.2.11", Port: 8080}}})
		s.Routes = append(s.Routes, &konglet.Route{
			Source:   konglet.Source{ObjectRef: konglet.ObjectRef{Kind: "Static", Namespace: "host", Name: "status"}},
			Bindings: []konglet.Binding{{Hostnames: []string{"static.example"}}},
			Rules: []konglet.Rule{{
				Matches:  []konglet.Match{{PathType: konglet.PathPrefix, Path: "/"}},
				Backends: []konglet.Backend{{Service: pod, Weight: 1}},
			}},
		})
		return nil
	}
	return []konglet.Extension{
		konglet.Policy(konglet.NewCache[*stamp](konglet.Kind{Group: "example.com", Name: "Quota", Resource: "quotas", Versions: v1}, nil), plugins, settings),
		konglet.Filter(konglet.NewCache[*stamp](konglet.Kind{Group: "example.com", Name: "Allowlist", Resource: "allowlists", Versions: v1}, nil), plugins, settings),
		konglet.ClassParameters(settings, func(*corev1.ConfigMap) error { return nil }),
		konglet.Amend(static),
	}
}

// leastPrivilege returns an account with just what a Config says that it needs.
func leastPrivilege(t *testing.T, c *cluster.Cluster, config konglet.Config) *rest.Config {
	permissions, err := config.Permissions()
	must(t, err)
	// A Config cannot know that this CRD has no status subresource.
	rules := []rbacv1.PolicyRule{{APIGroups: []string{"example.com"}, Resources: []string{"allowlists"}, Verbs: []string{"update"}}}
	for _, p := range permissions {
		rules = append(rules, rbacv1.PolicyRule{APIGroups: []string{p.Group}, Resources: []string{p.Resource}, Verbs: p.Verbs})
	}
	text, err := json.Marshal(rules)
	must(t, err)
	c.ApplyRoles(t, "default", "host", fmt.Sprintf(`
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: host}
rules: %s
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: host}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: host}
subjects: [{kind: ServiceAccount, namespace: default, name: host}]`, text))
	return c.ServiceAccount(t, "default", "host")
}

func TestHostWithEveryKindOfExtension(t *testing.T) {
	c := startCluster(t)
	c.InstallCRDs(t, append(hostCRDs(t), cluster.ReadCRDs(t, filepath.Join("..", "testdata", "crds"), "KongPlugin", "KongConsumer")...)...)
	account := leastPrivilege(t, c, konglet.Config{Extensions: extensions()})
	objects, err := os.ReadFile("testdata/objects.yaml")
	must(t, err)
	for _, flavor := range []kong.RouterFlavor{kong.Expressions, kong.TraditionalCompatible, kong.Traditional} {
		t.Run(string(flavor), func(t *testing.T) {
			c.ApplyFile(t, "testdata/endpoints.yaml")
			c.Apply(t, string(objects))
			h := startHost(t, c, account, flavor)
			h.checkPrecedence(t)
			h.checkListeners(t, flavor)
			h.checkRefusal(t)
			h.checkInput(t)
			if flavor == kong.Expressions {
				h.checkLabels(t)
			}
		})
	}
}

type host struct {
	cluster         *cluster.Cluster
	proxy           *edge.Proxy
	pushes, applies atomic.Int64
}

func startHost(t *testing.T, c *cluster.Cluster, account *rest.Config, flavor kong.RouterFlavor) *host {
	ports := []edge.Port{{Protocol: "HTTP", Number: 80}, {Protocol: "HTTP", Number: 8080}, {Protocol: "HTTPS", Number: 443}}
	proxy, err := edge.StartProxy(t.Context(), t, edge.ProxyOptions{Address: edge.NewAddress(), Ports: ports, Flavor: flavor})
	must(t, err)
	t.Cleanup(proxy.Close)
	h := &host{cluster: c, proxy: proxy}
	config, publishService := proxy.Config()
	unstructured.RemoveNestedField(publishService.Object, "status")
	must(t, c.ApplyObject(t.Context(), publishService))
	config.DataPlane, err = kong.New(kong.Config{AdminURLs: []string{proxy.AdminURL}, OnPush: func(kong.PushStats) { h.pushes.Add(1) }})
	must(t, err)
	config.REST, config.Logger, config.Extensions, config.KongServiceFacade = account, testr.New(t), extensions(), false
	config.OnApply = func(konglet.ApplyStats) { h.applies.Add(1) }
	controller, err := konglet.New(config)
	must(t, err)
	t.Cleanup(cluster.Run(t, controller))
	cluster.Eventually(t, "Kong has taken the first config", func() error {
		if ready, detail := controller.Ready(); !ready {
			return errors.New(detail)
		}
		return nil
	})
	must(t, h.answers(t, "http://static.example/", "200")())
	return h
}

func (h *host) answers(t *testing.T, url, want string) func() error {
	return answers(t, h.proxy.Address, edge.Request{URL: url}, want)
}

func (h *host) checkPrecedence(t *testing.T) {
	for path, want := range map[string]string{
		"/gateway": "200 gateway", "/rule": "200 rule", "/filter": "200 filter", "/named": "200 named",
		"/service-policy": "200 service", "/service-plugin": "200 named", "/missing": "500",
	} {
		if err := h.answers(t, "http://shop.example"+path, want)(); err != nil {
			t.Error(err)
		}
	}
	// A KongPlugin that is for one consumer leaves the policy in force for the others.
	for key, want := range map[string]string{"alice": "200 personal", "bob": "200 gateway"} {
		must(t, answers(t, h.proxy.Address, edge.Request{URL: "http://shop.example/paired", Headers: map[string]string{"apikey": key}}, want)())
	}
	cluster.Eventually(t, "the policy is programmed", says(t, h.cluster, "Quota", "default/gateway", "Programmed=True"))
	cluster.Eventually(t, "the filter is programmed", says(t, h.cluster, "Allowlist", "default/filter", "Programmed=True"))
}

// checkListeners has a route on three listeners, of which one wants a key. Where the router
// cannot tell the others from that one, they want it too.
func (h *host) checkListeners(t *testing.T, flavor kong.RouterFlavor) {
	others := "401 gateway"
	if flavor == kong.Expressions {
		others = "200 gateway"
	}
	for _, guarded := range []string{"http", "alternate", "https"} {
		h.cluster.Patch(t, "Quota", "default/listener", fmt.Sprintf("spec: {targetRefs: [{kind: Gateway, name: several, sectionName: %s}]}", guarded))
		urls := map[string]string{"http": "http://several.example/", "alternate": "http://several.example:8080/", "https": "https://several.example/"}
		cluster.Eventually(t, "the policy is programmed", says(t, h.cluster, "Quota", "default/listener", "Programmed=True"))
		for listener, url := range urls {
			want := others
			if listener == guarded {
				want = "401 gateway"
			}
			if err := h.answers(t, url, want)(); err != nil {
				t.Errorf("with the policy on %s: %v", guarded, err)
			}
		}
	}
}

func (h *host) checkRefusal(t *testing.T) {
	for kind, key := range map[string]string{"Quota": "default/rule", "Allowlist": "default/filter"} {
		h.cluster.Patch(t, kind, key, "spec: {plugin: rate-limiting, config: {minute: -1}}")
		cluster.Eventually(t, "Kong's refusal is shown", says(t, h.cluster, kind, key, "Programmed=False Invalid: "))
	}
	must(t, h.answers(t, "http://shop.example/rule", "500")())
	must(t, h.answers(t, "http://shop.example/filter", "500")())
	must(t, h.answers(t, "http://shop.example/gateway", "200 gateway")())
	for kind, key := range map[string]string{"Quota": "default/rule", "Allowlist": "default/filter"} {
		h.cluster.Patch(t, kind, key, "spec: {plugin: null, config: null}")
		cluster.Eventually(t, "it is mended", says(t, h.cluster, kind, key, "Programmed=True"))
	}
}

func (h *host) checkInput(t *testing.T) {
	h.cluster.Patch(t, "ConfigMap", "default/settings", `data: {suffix: "-2"}`)
	cluster.Eventually(t, "the input reaches the filter", h.answers(t, "http://shop.example/filter", "200 filter-2"))
	h.cluster.Patch(t, "ConfigMap", "default/settings", `data: {suffix: ""}`)
	cluster.Eventually(t, "it is as before", h.answers(t, "http://shop.example/filter", "200 filter"))
}

// checkLabels also shows that the status of a kind with no subresource comes to rest.
func (h *host) checkLabels(t *testing.T) {
	generation := func() int64 {
		filter, err := cluster.Get[stamp](t, h.cluster, "Allowlist", "default/filter")
		must(t, err)
		return filter.Generation
	}
	time.Sleep(2 * time.Second) // The last push may still be waiting for Kong's workers.
	pushes, applies, before := h.pushes.Load(), h.applies.Load(), generation()
	for kind, name := range map[string]string{"Gateway": "edge", "HTTPRoute": "shop", "Service": "cart", "Quota": "gateway", "KongPlugin": "named"} {
		h.cluster.Patch(t, kind, "default/"+name, "metadata: {labels: {team: shop}, annotations: {note: hello}}")
	}
	cluster.Eventually(t, "the data plane gets the labels", func() error {
		if h.applies.Load() == applies {
			return fmt.Errorf("still %d Applies", applies)
		}
		return nil
	})
	cluster.Consistently(t, 3*time.Second, "Kong and the filter are left alone", func() error {
		if h.pushes.Load() != pushes || generation() != before {
			return fmt.Errorf("%d pushes, and %d writes", h.pushes.Load()-pushes, generation()-before)
		}
		return nil
	})
}
