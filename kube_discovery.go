package konglet

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
)

// A servedVersion is one version at which the API server offers a resource.
type servedVersion struct {
	version           string
	namespaced        bool
	statusSubresource bool
}

// A groupListing is what discovery says of an API group. One that the server does not
// know is empty.
type groupListing struct {
	versions []string
	// resources maps each resource to its served versions.
	resources map[string][]servedVersion
	err       error
}

// ask sends a small read once. client-go would repeat it for as long as the server
// says Retry-After, and so hide an outage.
func (a *api) ask(ctx context.Context, request *rest.Request, out any) error {
	ctx, cancel := context.WithTimeout(ctx, a.link.requestTimeout())
	defer cancel()
	return decodeReply(request.MaxRetries(0).Do(ctx), out)
}

// ping asks for something that every server has, and that anyone may read.
func (a *api) ping(ctx context.Context) error { return a.ask(ctx, a.rest.Get().AbsPath("/api"), nil) }

// discoverAll lists some groups at once, given the versions that each is expected to have.
// It also measures the link's latency, and notices if the link is dead.
func (a *api) discoverAll(ctx context.Context, expected map[string][]string) map[string]groupListing {
	listings := map[string]groupListing{}
	a.link.expectAnswer(ctx, func(ctx context.Context) {
		sent := time.Now()
		// The first answer tells the latency. A later one may have been slow to make.
		measure := sync.OnceFunc(func() { a.link.noteLatency(time.Since(sent)) })
		var mu sync.Mutex
		var running sync.WaitGroup
		for group, versions := range expected {
			running.Go(func() {
				listing := a.discover(ctx, group, versions)
				if isAnswer(listing.err) {
					measure()
				}
				mu.Lock()
				defer mu.Unlock()
				listings[group] = listing
			})
		}
		running.Wait()
	})
	return listings
}

// discover lists a group. It asks for the expected versions without waiting to hear which
// there are, so it takes a second round trip only if there is another.
func (a *api) discover(ctx context.Context, group string, expected []string) (listing groupListing) {
	type reply struct {
		list metav1.APIResourceList
		err  error
	}
	replies := map[string]*reply{}
	var running sync.WaitGroup
	askFor := func(version string) {
		if replies[version] == nil {
			r := new(reply)
			replies[version] = r
			running.Go(func() { r.err = a.ask(ctx, a.rest.Get().AbsPath(versionPath(group, version)), &r.list) })
		}
	}
	for _, version := range expected {
		askFor(version)
	}
	listing.versions, listing.err = a.versionsOf(ctx, group)
	for _, version := range listing.versions {
		askFor(version)
	}
	running.Wait()

	listing.resources = map[string][]servedVersion{}
	for _, version := range listing.versions {
		r := replies[version]
		// Even a 404 is an error here: a kind must not move to a worse version
		// because one answer about the better one went astray.
		if r.err != nil {
			return groupListing{err: fmt.Errorf("discovering %s: %w", versionPath(group, version), r.err)}
		}
		for _, resource := range r.list.APIResources {
			hasStatus := slices.ContainsFunc(r.list.APIResources, func(sub metav1.APIResource) bool {
				return sub.Name == resource.Name+"/status"
			})
			listing.resources[resource.Name] = append(listing.resources[resource.Name], servedVersion{version, resource.Namespaced, hasStatus})
		}
	}
	return listing
}

func (a *api) versionsOf(ctx context.Context, group string) (versions []string, _ error) {
	if group == "" {
		return []string{"v1"}, nil
	}
	var index metav1.APIGroup
	if err := a.ask(ctx, a.rest.Get().AbsPath("/apis", group), &index); err != nil && !apierrors.IsNotFound(err) {
		return nil, fmt.Errorf("discovering %s: %w", group, err)
	}
	for _, v := range index.Versions {
		versions = append(versions, v.Version)
	}
	return versions, nil
}

// bestVersion returns the first of the acceptable versions that is on offer.
func bestVersion(acceptable []string, offers []servedVersion) (servedVersion, bool) {
	for _, version := range acceptable {
		if i := slices.IndexFunc(offers, func(s servedVersion) bool { return s.version == version }); i >= 0 {
			return offers[i], true
		}
	}
	return servedVersion{}, false
}

// isGone asks for a list at every acceptable version, and reports whether each
// answer was a 404.
func (a *api) isGone(ctx context.Context, kind Kind, namespace string) (bool, error) {
	errs := make([]error, len(kind.Versions))
	var running sync.WaitGroup
	for i, version := range kind.Versions {
		from := collection{api: a, resource: kind.groupResource().WithVersion(version), namespace: namespace}
		running.Go(func() { errs[i] = from.peek(ctx) })
	}
	running.Wait()
	for _, err := range errs {
		if apierrors.IsForbidden(err) {
			return false, forbidden("list", kind, namespace, err)
		}
		if !apierrors.IsNotFound(err) {
			return false, err
		}
	}
	return true, nil
}
