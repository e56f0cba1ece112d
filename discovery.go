package konglet

import (
	"context"
	"fmt"
	"net/http"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// served is how the API server offers a resource at one version.
type served struct {
	version           string
	namespaced        bool
	statusSubresource bool
}

// A groupListing maps each resource of an API group to its served versions.
type groupListing map[string][]served

// discover lists a group. One that the server does not know is empty.
func (a *api) discover(ctx context.Context, group string) (groupListing, error) {
	get := func(path string, into any) error {
		return a.link.expectAnswer(ctx, func(ctx context.Context) error {
			return a.call(ctx, http.MethodGet, path, nil, into)
		})
	}
	index := metav1.APIGroup{Versions: []metav1.GroupVersionForDiscovery{{Version: "v1"}}}
	if group != "" {
		if err := get("/apis/"+group, &index); apierrors.IsNotFound(err) {
			return nil, nil
		} else if err != nil {
			return nil, fmt.Errorf("discovering %s: %w", group, err)
		}
	}
	listing := groupListing{}
	for _, v := range index.Versions {
		var list metav1.APIResourceList
		// Even a 404 is an error here: a kind must not move to a worse version
		// because one answer about the better one went astray.
		if err := get(versionPath(group, v.Version), &list); err != nil {
			return nil, fmt.Errorf("discovering %s: %w", versionPath(group, v.Version), err)
		}
		for _, resource := range list.APIResources {
			hasStatus := slices.ContainsFunc(list.APIResources, func(sub metav1.APIResource) bool {
				return sub.Name == resource.Name+"/status"
			})
			listing[resource.Name] = append(listing[resource.Name], served{v.Version, resource.Namespaced, hasStatus})
		}
	}
	return listing, nil
}

// bestVersion returns the first of the acceptable versions that is on offer.
func bestVersion(acceptable []string, offers []served) (served, bool) {
	for _, version := range acceptable {
		if i := slices.IndexFunc(offers, func(s served) bool { return s.version == version }); i >= 0 {
			return offers[i], true
		}
	}
	return served{}, false
}

// isGone asks for a list at every acceptable version, and reports whether each
// answer was a 404.
func (a *api) isGone(ctx context.Context, kind Kind, namespace string) (bool, error) {
	for _, version := range kind.Versions {
		from := collection{api: a, resource: kind.groupResource().WithVersion(version), namespace: namespace}
		err := from.request(metav1.ListOptions{Limit: 1}).Timeout(requestTimeout).Do(ctx).Error()
		if apierrors.IsForbidden(err) {
			return false, forbidden("list", kind, namespace, err)
		}
		if !apierrors.IsNotFound(err) {
			return false, err
		}
	}
	return true, nil
}
