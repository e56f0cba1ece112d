package main

import (
	"fmt"
	"slices"
	"testing"

	"github.com/konglet/konglet"
	discoveryv1 "k8s.io/api/discovery/v1"
)

func TestKongsAreFoundInEndpointSlices(t *testing.T) {
	for _, c := range readCases[struct {
		Name   string
		Slices []*discoveryv1.EndpointSlice
		Want   []string
	}](t, "discovery.yaml") {
		t.Run(c.Name, func(t *testing.T) {
			k := &parse(t, nil, "--kong-admin-svc=kong/admin").kong
			cache := discoveryCache(k.service)
			for i, s := range c.Slices {
				if s.Namespace, s.Name = "kong", fmt.Sprint(i); s.Labels == nil {
					s.Labels = map[string]string{discoveryv1.LabelServiceName: "admin"}
				}
				cache.Seed(s)
			}
			got := []string{"never set"}
			_, _, err := discoveryLoop(cache, k, func(urls ...string) error {
				got = urls
				return nil
			}).Try(t.Context(), konglet.Key{Namespace: "kong", Name: "0"})
			if must(t, err); !slices.Equal(got, c.Want) {
				t.Errorf("got %q, want %q", got, c.Want)
			}
		})
	}
}
