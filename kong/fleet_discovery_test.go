package kong

import (
	"cmp"
	"crypto/tls"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/konglet/konglet"
	discoveryv1 "k8s.io/api/discovery/v1"
	"sigs.k8s.io/yaml"
)

func adminDiscovery() discovery {
	return discovery{konglet.Key{Namespace: "kong", Name: "admin"}, []string{"admin-tls", "kong-admin-tls"}}
}

func TestKongsAreFoundInEndpointSlices(t *testing.T) {
	var cases []struct {
		Name   string
		Slices []*discoveryv1.EndpointSlice
		Want   []string
	}
	text, err := os.ReadFile("testdata/discovery.yaml")
	if err := cmp.Or(err, yaml.UnmarshalStrict(text, &cases)); err != nil || len(cases) == 0 {
		t.Fatalf("no cases: %v", err)
	}
	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) {
			cache := adminDiscovery().newCache()
			for i, s := range c.Slices {
				s.Namespace, s.Name = "kong", fmt.Sprint(i)
				if s.Labels == nil {
					s.Labels = map[string]string{discoveryv1.LabelServiceName: "admin"}
				}
				cache.Seed(s)
			}
			got := []string{"never set"}
			_, _, err := adminDiscovery().loop(cache, func(urls []string) error {
				got = urls
				return nil
			}).Try(t.Context(), konglet.Key{Namespace: "kong", Name: "0"})
			if err != nil || !slices.Equal(got, c.Want) {
				t.Errorf("got %q and %v, want %q", got, err, c.Want)
			}
		})
	}
}

func TestDiscoveredKongsAreVerifiedByName(t *testing.T) {
	for _, c := range []struct {
		given *tls.Config
		want  string
	}{
		{nil, "pod.admin.kong.svc"},
		{&tls.Config{}, "pod.admin.kong.svc"},
		{&tls.Config{ServerName: "kong.example"}, "kong.example"},
	} {
		if got := adminDiscovery().tlsConfig(c.given); got.ServerName != c.want || got == c.given {
			t.Errorf("got the name %q, want %q in a copy of the config", got.ServerName, c.want)
		}
	}
}

func TestDiscoveryMistakesAreNamed(t *testing.T) {
	service, ports := adminDiscovery().service, adminDiscovery().portNames
	for _, c := range []struct {
		config  Config
		service konglet.Key
		ports   []string
		want    string
	}{
		{Config{AdminURLs: []string{"http://127.0.0.1:1"}}, service, ports, "needs Config.Discover"},
		{Config{ConfigFile: filepath.Join(t.TempDir(), "kong.json")}, service, ports, "needs Config.Discover"},
		// The empty name would match every EndpointSlice that has no Service.
		{Config{Discover: true}, konglet.Key{Namespace: "kong"}, ports, "is not a valid namespace/name"},
		{Config{Discover: true}, konglet.Key{Name: "admin"}, ports, "is not a valid namespace/name"},
		{Config{Discover: true}, service, nil, `Service "kong/admin" needs the name of a port`},
	} {
		d, err := New(c.config)
		if err != nil {
			t.Fatal(err)
		}
		if _, err := d.DiscoveryLoop(c.service, c.ports...); !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%s %q: got %v, want %q", c.service, c.ports, err, c.want)
		}
	}
}
