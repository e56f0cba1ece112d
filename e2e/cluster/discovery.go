package cluster

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"time"

	discoveryv2 "k8s.io/api/apidiscovery/v2"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// A resource is one served version of a kind.
type resource struct {
	schema.GroupVersionResource
	kind       string
	namespaced bool
}

// find returns the kind at apiVersion or, if that is empty, at the version that
// the server prefers.
func (c *Cluster) find(ctx context.Context, apiVersion, kind string) (resource, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	wanted := func(r resource) bool {
		return r.kind == kind && (apiVersion == "" || r.GroupVersion().String() == apiVersion)
	}
	if !slices.ContainsFunc(c.resources, wanted) {
		var err error
		if c.resources, err = c.discover(ctx); err != nil {
			return resource{}, err
		}
	}
	i := slices.IndexFunc(c.resources, wanted)
	if i < 0 {
		return resource{}, fmt.Errorf("the server has no kind %s %s", kind, apiVersion)
	}
	return c.resources[i], nil
}

func (c *Cluster) forgetDiscovery() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.resources = nil
}

// discover lists the core group first, and each group's best version first.
func (c *Cluster) discover(ctx context.Context) ([]resource, error) {
	var resources []resource
	for _, path := range []string{"/api", "/apis"} {
		body, err := fetch(ctx, c.http, c.Config.Host+path, "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList")
		if err != nil {
			return nil, err
		}
		var groups discoveryv2.APIGroupDiscoveryList
		if err := json.Unmarshal([]byte(body), &groups); err != nil {
			return nil, err
		}
		for _, group := range groups.Items {
			for _, version := range group.Versions {
				for _, r := range version.Resources {
					resources = append(resources, resource{
						GroupVersionResource: schema.GroupVersionResource{Group: group.Name, Version: version.Version, Resource: r.Resource},
						kind:                 r.ResponseKind.Kind,
						namespaced:           r.Scope == discoveryv2.ScopeNamespace,
					})
				}
			}
		}
	}
	return resources, nil
}

// fetch returns the body at url, and an error as well unless the status is 200.
func fetch(ctx context.Context, client *http.Client, url, accept string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return "", err
	}
	if accept != "" {
		request.Header.Set("Accept", accept)
	}
	response, err := client.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: %s: %s", url, response.Status, body)
	}
	return string(body), err
}
