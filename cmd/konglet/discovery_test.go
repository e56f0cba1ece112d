package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/konglet/konglet"
	"github.com/konglet/konglet/kong/kongtest"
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

// A real API server refuses loopback addresses in an EndpointSlice, so this one
// is a fake that serves that kind and nothing else.
func TestDiscoveredKongsAreConfigured(t *testing.T) {
	first, second := kongtest.New(t, kongtest.Options{TLS: true}), kongtest.New(t, kongtest.Options{TLS: true})
	sliceOf := func(name string, k *kongtest.Server) string {
		return fmt.Sprintf(`{"apiVersion":"discovery.k8s.io/v1","kind":"EndpointSlice","addressType":"IPv4",
			"metadata":{"namespace":"kong","name":%q,"resourceVersion":"1","labels":{"kubernetes.io/service-name":"admin"}},
			"ports":[{"name":"admin-tls","port":%s}],"endpoints":[{"addresses":["127.0.0.1"],"targetRef":{"kind":"Pod","name":%[1]q}}]}`,
			name, k.URL[strings.LastIndex(k.URL, ":")+1:])
	}
	events := make(chan string, 2)
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		const group = "/apis/discovery.k8s.io"
		switch query := r.URL.Query(); {
		case r.URL.Path == group:
			fmt.Fprint(w, `{"versions":[{"version":"v1"}]}`)
		case r.URL.Path == group+"/v1":
			fmt.Fprint(w, `{"resources":[{"name":"endpointslices","namespaced":true}]}`)
		case r.URL.Path != group+"/v1/namespaces/kong/endpointslices" || query.Has("sendInitialEvents"):
			w.WriteHeader(http.StatusBadRequest)
		case !query.Has("watch"):
			fmt.Fprintf(w, `{"metadata":{"resourceVersion":"1"},"items":[%s]}`, sliceOf("first", first))
		default:
			for http.NewResponseController(w).Flush() == nil {
				select {
				case event := <-events:
					fmt.Fprintln(w, event)
				case <-r.Context().Done():
					return
				}
			}
		}
	}))
	t.Cleanup(api.Close)

	s, _, _ := startWith(t, "--kubeconfig", kubeconfigFor(t, api.URL), "--kong-admin-svc=kong/admin", "--kong-admin-tls-skip-verify")
	eventually(t, "the listed Kong is configured", func() bool { return string(first.Config()) == storedConfig })
	events <- `{"type":"ADDED","object":` + sliceOf("second", second) + `}`
	eventually(t, "the new Kong is configured", func() bool { return string(second.Config()) == storedConfig })
	counted := func(k *kongtest.Server) bool {
		_, page := get(t, s.metrics.handler(s.controller.Kinds), "/metrics")
		return strings.Contains(page, `"`+k.URL+`"`)
	}
	eventually(t, "both have metrics", func() bool { return counted(first) && counted(second) })
	events <- `{"type":"DELETED","object":` + sliceOf("first", first) + `}`
	eventually(t, "the first is forgotten", func() bool { return !counted(first) && counted(second) })
}
