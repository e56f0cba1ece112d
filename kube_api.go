package konglet

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"path"
	"slices"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/types"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/transport"
	"k8s.io/client-go/util/connrotation"
)

// requestTimeout bounds every request that is not a list or a watch.
const requestTimeout = 10 * time.Second

// An api is Konglet's client of the API server. It sends JSON to paths that it
// builds itself, since client-go's typed clientset would add 12 MB to every host.
type api struct {
	rest        rest.Interface
	metadata    metadata.Interface
	connections *connections
}

func newAPI(config *rest.Config) (*api, error) {
	config = rest.CopyConfig(config)
	if config.UserAgent == "" {
		config.UserAgent = "konglet" // The server makes this the field manager.
	}
	if config.QPS == 0 {
		// client-go's default allows 5 requests a second. Workers bound our load.
		config.QPS = -1
	}
	if file := config.BearerTokenFile; file != "" {
		// client-go rereads the file once a minute. This also does so on a 401.
		config.BearerToken, config.BearerTokenFile = "", ""
		config.Wrap(transport.ResettableTokenSourceWrapTransport(transport.NewCachedFileTokenSource(file)))
	}
	conns := newConnections(config.Dial)
	config.Dial = conns.dialer.DialContext
	client, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, err
	}
	meta, err := metadata.NewForConfigAndClient(config, client)
	if err != nil {
		return nil, err
	}
	statuses := runtime.NewScheme()
	metav1.AddToGroupVersion(statuses, schema.GroupVersion{Version: "v1"})
	config.NegotiatedSerializer = serializer.NewCodecFactory(statuses).WithoutConversion()
	config.ContentType, config.AcceptContentTypes = runtime.ContentTypeJSON, runtime.ContentTypeJSON
	raw, err := rest.UnversionedRESTClientForConfigAndClient(config, client)
	if err != nil {
		return nil, err
	}
	return &api{rest: raw, metadata: meta, connections: conns}, nil
}

// call sends in, unless it is nil, and decodes the reply into out, unless that
// is nil. A refusal is an error that k8s.io/apimachinery/pkg/api/errors can read.
func (a *api) call(ctx context.Context, method, path string, in, out any) error {
	request := a.rest.Verb(method).AbsPath(path)
	if in != nil {
		body, err := json.Marshal(in)
		if err != nil {
			return fmt.Errorf("encoding %s: %w", path, err)
		}
		contentType := runtime.ContentTypeJSON
		if method == http.MethodPatch {
			contentType = string(types.MergePatchType)
		}
		request.SetHeader("Content-Type", contentType).Body(body)
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	return decodeReply(request.Do(ctx), out)
}

func decodeReply(reply rest.Result, out any) error {
	if err := reply.Error(); err != nil || out == nil {
		return err
	}
	body, _ := reply.Raw() // The error is the one above.
	return utiljson.Unmarshal(body, out)
}

// versionPath is where a version of a group lists its resources.
func versionPath(group, version string) string {
	if group == "" {
		return path.Join("/api", version)
	}
	return path.Join("/apis", group, version)
}

// resourcePath leads to an object, or to its collection if key has no name.
func resourcePath(gvr schema.GroupVersionResource, key Key) string {
	base := versionPath(gvr.Group, gvr.Version)
	if key.Namespace != "" {
		base = path.Join(base, "namespaces", key.Namespace)
	}
	return path.Join(base, gvr.Resource, key.Name)
}

const (
	dialTimeout = 5 * time.Second
	// silenceLimit is how long the server may send nothing at all, on any
	// connection, while a small request waits for its answer.
	silenceLimit = 3 * time.Second
)

// connections are the TCP connections to the API server. They are tracked in order
// to notice a network that drops packets silently: a watch on such a connection
// merely looks quiet, and HTTP/2's own pings take 45 s to tell.
type connections struct {
	dialer *connrotation.Dialer
	reads  atomic.Uint64
}

func newConnections(dial connrotation.DialFunc) *connections {
	if dial == nil {
		dial = (&net.Dialer{Timeout: dialTimeout}).DialContext
	}
	c := &connections{}
	c.dialer = connrotation.NewDialer(func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return countedConn{conn, &c.reads}, nil
	})
	return c
}

// expectAnswer runs a small request, and closes every connection if nothing at all
// arrives meanwhile, so that the watches dial again. A network that is only slow
// is left alone, since any byte on any connection counts as an answer.
func (c *connections) expectAnswer(ctx context.Context, request func(context.Context) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	before := c.reads.Load()
	timer := time.AfterFunc(silenceLimit, func() {
		if c.reads.Load() == before {
			c.closeAll()
			cancel()
		}
	})
	defer timer.Stop()
	return request(ctx)
}

func (c *connections) closeAll() { c.dialer.CloseAll() }

type countedConn struct {
	net.Conn
	reads *atomic.Uint64
}

func (c countedConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if n > 0 {
		c.reads.Add(1)
	}
	return n, err
}

// A servedVersion is one version at which the API server offers a resource.
type servedVersion struct {
	version           string
	namespaced        bool
	statusSubresource bool
}

// A groupListing maps each resource of an API group to its served versions.
type groupListing map[string][]servedVersion

// discover lists a group. One that the server does not know is empty.
func (a *api) discover(ctx context.Context, group string) (groupListing, error) {
	get := func(path string, into any) error {
		return a.connections.expectAnswer(ctx, func(ctx context.Context) error {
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
			listing[resource.Name] = append(listing[resource.Name], servedVersion{v.Version, resource.Namespaced, hasStatus})
		}
	}
	return listing, nil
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

// A forbiddenError names the permission that a refused request needs.
type forbiddenError struct {
	permission string
	cause      error
}

func forbidden(verb string, kind Kind, namespace string, cause error) error {
	where := "cluster-wide"
	if namespace != metav1.NamespaceAll {
		where = "in namespace " + namespace
	}
	return forbiddenError{fmt.Sprintf("%s %s %s", verb, kind.groupResource(), where), cause}
}

func (e forbiddenError) Error() string { return "missing permission to " + e.permission }

func (e forbiddenError) Unwrap() error { return e.cause }

// listByName returns the JSON of one object, or nil if there is none. It lists
// with a field selector, because the Role in Kong's Helm chart grants list and
// watch on Secrets, but not get.
func (a *api) listByName(ctx context.Context, kind Kind, key Key) (json.RawMessage, error) {
	from := collection{api: a, resource: kind.groupResource().WithVersion(kind.Versions[0]), namespace: key.Namespace}
	byName := metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector("metadata.name", key.Name).String()}
	var list struct {
		Items []json.RawMessage `json:"items"`
	}
	if err := decodeReply(from.request(byName).Timeout(requestTimeout).Do(ctx), &list); err != nil || len(list.Items) == 0 {
		return nil, err
	}
	return list.Items[0], nil
}
