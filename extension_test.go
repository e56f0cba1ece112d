package konglet_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/konglet/konglet"
	"github.com/konglet/konglet/konglettest"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

// TestExtensionStories is TestRun for a Controller with the extensions of storyExtensions.
func TestExtensionStories(t *testing.T) {
	for _, story := range readYAML[[]story](t, "testdata/extending/stories.yaml") {
		story.extensions = storyExtensions
		t.Run(story.Name, func(t *testing.T) { synctest.Test(t, story.run) })
	}
}

// A knob is an input that tells the function over the Snapshot what to do.
type knob struct {
	Quota
	Spec struct {
		Fail string `json:"fail"`
		// Path is that of a static route. It leads to Address, or else to the Service "spare".
		Path    string `json:"path"`
		Address string `json:"address"`
		// Stamp names a plugin to add to every route.
		Stamp string `json:"stamp"`
	} `json:"spec"`
}

func storyExtensions() []konglet.Extension {
	knobs := konglet.NewCache[*knob](konglet.Kind{Group: "example.com", Name: "Knob", Resource: "knobs", Versions: []string{"v1"}}, nil)
	amend := func(s *konglet.Snapshot) error {
		for _, k := range knobs.List("") {
			for _, route := range s.Routes {
				if k.Spec.Stamp != "" {
					route.Rules[0].Plugins = append(route.Rules[0].Plugins, &konglet.Plugin{Name: k.Spec.Stamp, Source: staticSource(k.Spec.Stamp)})
				}
			}
			if k.Spec.Path != "" {
				addStaticRoute(s, k.Spec.Path, k.Spec.Address)
			}
			switch k.Spec.Fail {
			case "":
			case "panic":
				panic("a bug")
			case "nil":
				s.Routes = append(s.Routes, nil)
			case "no rules":
				s.Routes[0].Rules = nil
			default:
				return errors.New(k.Spec.Fail)
			}
		}
		return nil
	}
	return []konglet.Extension{quotaPolicy(), konglet.Amend(amend, knobs)}
}

func staticSource(name string) konglet.Source {
	return konglet.Source{ObjectRef: konglet.ObjectRef{Kind: "Static", Name: name}}
}

func addStaticRoute(s *konglet.Snapshot, path, address string) {
	service := konglet.ServicePort{Namespace: "default", Name: "spare", Port: 80}
	if address != "" {
		service.Name = "static" + strings.ReplaceAll(path, "/", "-")
		s.Endpoints = append(s.Endpoints, &konglet.Endpoints{Service: service, Targets: []konglet.Target{{Host: address, Port: 80}}})
	}
	s.Routes = append(s.Routes, &konglet.Route{
		Source: staticSource("static"), Bindings: []konglet.Binding{{}},
		Rules: []konglet.Rule{{Matches: []konglet.Match{{PathType: konglet.PathPrefix, Path: path}}, Backends: []konglet.Backend{{Service: service, Weight: 1}}}},
	})
}

func TestAmendedItemsKeepTheirIdentityAndShareNothingWithTheHost(t *testing.T) {
	var retained []*konglet.Snapshot
	var first *konglet.Snapshot
	table := konglettest.Table{
		Files: []string{"examples/gateway.yaml"},
		Setup: func(_ *testing.T, config *konglet.Config) []*konglet.Loop {
			config.Extensions = []konglet.Extension{statusPage(), konglet.Amend(func(s *konglet.Snapshot) error {
				for _, earlier := range retained {
					for _, route := range earlier.Routes {
						route.Rules[0].Matches[0].Path = "/spoilt"
					}
				}
				retained = append(retained, s)
				s.Routes[0].Bindings[0].Hostnames[0] += ".edited"
				return nil
			})}
			return nil
		},
	}
	table.Run(t, konglettest.Row{Name: "a third route comes", Steps: []konglettest.Step{
		{Check: func(_ *testing.T, _ *konglettest.Server, s *konglet.Snapshot) { first = s }},
		{
			Apply: `{apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute, metadata: {name: more}, spec: {parentRefs: [{name: edge}]}}`,
			WantSnapshot: `Routes:
- {Bindings: [{Hostnames: [shop.example.com.edited]}], Rules: [{Matches: [{Path: /cart}]}]}
- {Source: {Name: more}}
- {Source: {Name: status}, Rules: [{Matches: [{Path: /}]}]}`,
			Check: func(t *testing.T, _ *konglettest.Server, s *konglet.Snapshot) {
				if s.Routes[0] != first.Routes[0] || s.Routes[2] != first.Routes[1] || !slices.Equal(s.Endpoints, first.Endpoints) || !slices.Equal(s.Listeners, first.Listeners) {
					t.Error("an item that did not change has a new pointer")
				}
			},
		},
	}})
}

func TestLoopSharesACacheWithAnExtension(t *testing.T) {
	table := konglettest.Table{
		Files: []string{"testdata/extending/crds.yaml"},
		Setup: func(_ *testing.T, config *konglet.Config) []*konglet.Loop {
			type counted struct {
				Quota
				Status struct {
					Seen bool `json:"seen"`
				} `json:"status"`
			}
			quotas := konglet.NewCache[*counted](konglet.Kind{Group: "example.com", Name: "Quota", Resource: "quotas", Versions: []string{"v1"}}, nil)
			config.Extensions = []konglet.Extension{konglet.Filter(quotas, func(*counted) ([]konglet.Plugin, error) { return nil, nil })}
			return []*konglet.Loop{konglet.NewLoop("counter", quotas, func(ctx context.Context, key konglet.Key) (konglet.Result, error) {
				return konglet.Result{}, quotas.UpdateStatus(ctx, key, func(c *counted) { c.Status.Seen = true })
			}, nil)}
		},
	}
	table.Run(t, konglettest.Row{Name: "both write its status", Steps: []konglettest.Step{{
		Apply: `{apiVersion: example.com/v1, kind: Quota, metadata: {name: a}}`,
		Want:  `{kind: Quota, metadata: {name: a}, status: {seen: true, conditions: [{type: Accepted, status: "True"}]}}`,
	}}})
}

func TestNewReportsMistakesInExtensions(t *testing.T) {
	none := func(*Quota) ([]konglet.Plugin, error) { return nil, nil }
	cacheOf := func(name string, options *konglet.CacheOptions[*Quota]) *konglet.Cache[*Quota] {
		return konglet.NewCache(konglet.Kind{Group: "example.com", Name: name, Resource: "things", Versions: []string{"v1"}}, options)
	}
	newController := func(hostLoopsOnly bool, extensions ...konglet.Extension) error {
		_, err := konglet.New(konglet.Config{REST: konglettest.NewServer().REST(), HostLoopsOnly: hostLoopsOnly, Extensions: extensions})
		return err
	}
	used := quotaPolicy()
	if err := newController(false, used); err != nil {
		t.Fatal(err)
	}
	for want, err := range map[string]error{
		"extension 0: it is the zero value":      newController(false, konglet.Extension{}),
		"extension 0: it has no Cache":           newController(false, konglet.Policy(nil, none)),
		"extension 1: it has no function":        newController(false, quotaPolicy(), konglet.Amend(nil)),
		"an input is nil":                        newController(false, konglet.Filter(cacheOf("A", nil), none, (*konglet.Cache[*Quota])(nil))),
		"already has a kind named Service":       newController(false, konglet.Filter(cacheOf("Service", nil), none)),
		"already has a kind named Quota":         newController(false, quotaPolicy(), konglet.Filter(cacheOf("Quota", nil), none)),
		"cannot be cluster-scoped":               newController(false, konglet.Filter(cacheOf("A", &konglet.CacheOptions[*Quota]{ClusterScoped: true}), none)),
		"LabelSelector":                          newController(false, konglet.Filter(cacheOf("A", nil), none, cacheOf("B", &konglet.CacheOptions[*Quota]{LabelSelector: "=="}))),
		"there is nothing to extend":             newController(true, quotaPolicy()),
		"of Quota belongs to another Controller": newController(false, used),
	} {
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestPermissionsCoverExtensions(t *testing.T) {
	config := konglet.Config{Namespaces: []string{"shop"}}
	own, _ := config.Permissions()
	config.Extensions = []konglet.Extension{allowlistFilter(hostSettings())}
	all, err := config.Permissions()
	var added []string
	for _, p := range all {
		if line := fmt.Sprint(p); !slices.ContainsFunc(own, func(had konglet.Permission) bool { return fmt.Sprint(had) == line }) {
			added = append(added, line)
		}
	}
	want := []string{"{platform  configmaps  [list watch]}", "{shop example.com allowlists  [get list watch]}", "{shop example.com allowlists/status  [update]}"}
	if err != nil || !slices.Equal(added, want) {
		t.Errorf("got %q and %v, want %q", added, err, want)
	}
}

func TestTranslateCoversExtensions(t *testing.T) {
	objects := readYAML[[]*unstructured.Unstructured](t, "testdata/extending/manifests.yaml")
	settings, proxy := hostSettings(), &recordingProxy{}
	settings.Seed(&corev1.ConfigMap{})
	spare := konglet.Amend(func(s *konglet.Snapshot) error {
		addStaticRoute(s, "/spare", "")
		return nil
	})
	config := konglet.Config{DataPlane: proxy, Extensions: []konglet.Extension{quotaPolicy(), allowlistFilter(settings), classSettings(settings), spare}}
	translation, err := konglet.Translate(t.Context(), config, objects)
	if err := errors.Join(err, translation.Err); err != nil {
		t.Fatal(err)
	}
	want := []string{`a / office{"allow":["192.0.2.0/24"]} all{"minute":3}`, "static /spare 192.0.2.9"}
	if got := describe(proxy.accepted[0]); !slices.Equal(got, want) {
		t.Errorf("served %q, want %q", got, want)
	}
	if f := translation.Findings; len(f) != 1 || f[0].Object.Name != "unknown" || !f[0].Refused {
		t.Errorf("found %+v, want only the Allowlist of an unknown network", f)
	}
	i := slices.IndexFunc(translation.Statuses, func(u *unstructured.Unstructured) bool { return u.GetKind() == "Quota" })
	if text, _ := yaml.Marshal(translation.Statuses[max(i, 0)]); !strings.Contains(string(text), "ancestorRef") || !strings.Contains(string(text), "reason: Programmed") {
		t.Errorf("the Quota has the status:\n%s", text)
	}
	if left := settings.List(""); len(left) != 1 || left[0].Name != "" {
		t.Errorf("the Cache was left with %v", left)
	}

	config.Extensions = []konglet.Extension{konglet.Amend(func(*konglet.Snapshot) error { return errors.New("no luck") })}
	if translation, _ = konglet.Translate(t.Context(), config, objects); !strings.Contains(fmt.Sprint(translation.Err), "no luck") || len(proxy.accepted) > 1 {
		t.Errorf("a failing function gives %v, after %d Applies", translation.Err, len(proxy.accepted))
	}
}
