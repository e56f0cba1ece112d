package konglet_test

// docs/extending.md quotes this file. Its tables are in testdata/extending/.

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/konglet/konglet"
	"github.com/konglet/konglet/konglettest"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestQuotas(t *testing.T) {
	table := konglettest.Table{
		Files: []string{"testdata/extending/crds.yaml", "examples/gateway.yaml"},
		Setup: func(_ *testing.T, config *konglet.Config) []*konglet.Loop {
			config.Extensions = []konglet.Extension{quotaPolicy()}
			return nil
		},
	}
	table.Run(t, konglettest.ReadRows(t, "testdata/extending/quotas.yaml")...)
}

func hostSettings() *konglet.Cache[*corev1.ConfigMap] {
	kind := konglet.Kind{Name: "ConfigMap", Resource: "configmaps", Versions: []string{"v1"}}
	return konglet.NewCache(kind, &konglet.CacheOptions[*corev1.ConfigMap]{Namespaces: []string{"platform"}})
}

type Allowlist struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Network string `json:"network"`
	} `json:"spec"`
}

func allowlistFilter(settings *konglet.Cache[*corev1.ConfigMap]) konglet.Extension {
	kind := konglet.Kind{Group: "example.com", Name: "Allowlist", Resource: "allowlists", Versions: []string{"v1"}}
	return konglet.Filter(konglet.NewCache[*Allowlist](kind, nil), func(list *Allowlist) ([]konglet.Plugin, error) {
		networks, err := settings.Get(konglet.Key{Namespace: "platform", Name: "networks"})
		if err != nil {
			return nil, err
		}
		ranges := strings.Fields(networks.Data[list.Spec.Network])
		if len(ranges) == 0 {
			return nil, fmt.Errorf("there is no network named %q", list.Spec.Network)
		}
		config, err := json.Marshal(map[string][]string{"allow": ranges})
		return []konglet.Plugin{{Name: "ip-restriction", Config: config}}, err
	}, settings)
}

func classSettings(settings *konglet.Cache[*corev1.ConfigMap]) konglet.Extension {
	return konglet.ClassParameters(settings, func(parameters *corev1.ConfigMap) error {
		if parameters.Data["region"] == "" {
			return errors.New("it lacks the key region")
		}
		return nil
	})
}

func statusPage() konglet.Extension {
	sidecar := konglet.ServicePort{Namespace: "host", Name: "status", Port: 9100}
	return konglet.Amend(func(s *konglet.Snapshot) error {
		s.Endpoints = append(s.Endpoints, &konglet.Endpoints{Service: sidecar, Targets: []konglet.Target{{Host: "127.0.0.1", Port: 9100}}})
		s.Routes = append(s.Routes, &konglet.Route{
			Source:   konglet.Source{ObjectRef: konglet.ObjectRef{Kind: "Static", Namespace: "host", Name: "status"}},
			Bindings: []konglet.Binding{{Hostnames: []string{"status.example.com"}}},
			Rules: []konglet.Rule{{
				Matches:  []konglet.Match{{PathType: konglet.PathPrefix, Path: "/"}},
				Backends: []konglet.Backend{{Service: sidecar, Weight: 1}},
			}},
		})
		return nil
	})
}

func TestFilterParametersAndStaticRoute(t *testing.T) {
	table := konglettest.Table{
		Files: []string{"testdata/extending/crds.yaml", "examples/gateway.yaml"},
		Setup: func(_ *testing.T, config *konglet.Config) []*konglet.Loop {
			settings := hostSettings()
			config.Extensions = []konglet.Extension{allowlistFilter(settings), classSettings(settings), statusPage()}
			return nil
		},
	}
	table.Run(t, konglettest.ReadRows(t, "testdata/extending/others.yaml")...)
}
