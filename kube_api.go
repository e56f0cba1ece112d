package konglet

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"path"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/types"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/transport"
)

// requestTimeout bounds every request that is not a list or a watch. A slow link gets more.
const requestTimeout = 10 * time.Second

// An api is Konglet's client of the API server. It sends JSON to paths that it
// builds itself, since client-go's typed clientset would add 12 MB to every host.
type api struct {
	rest rest.Interface
	// dynamic is for hosts' writes. It shares the connections and the rate limit.
	dynamic dynamic.Interface
	link    *link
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
	config.Timeout = 0 // It would break off every watch. Each request has its own limit.
	link := newLink(config.Dial)
	config.Dial = link.dialer.DialContext
	next, err := rest.TransportFor(config)
	if err != nil {
		return nil, err
	}
	statuses := runtime.NewScheme()
	metav1.AddToGroupVersion(statuses, schema.GroupVersion{Version: "v1"})
	config.NegotiatedSerializer = serializer.NewCodecFactory(statuses).WithoutConversion()
	config.ContentType, config.AcceptContentTypes = runtime.ContentTypeJSON, runtime.ContentTypeJSON
	client := &http.Client{Transport: linkTransport{link, next}}
	raw, err := rest.UnversionedRESTClientForConfigAndClient(config, client)
	if err != nil {
		return nil, err
	}
	config.RateLimiter = raw.GetRateLimiter()
	writer, err := dynamic.NewForConfigAndClient(config, client)
	if err != nil {
		return nil, err
	}
	return &api{rest: raw, dynamic: writer, link: link}, nil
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
	ctx, cancel := context.WithTimeout(ctx, a.link.requestTimeout())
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
	from.selector.fields = fields.OneTermEqualSelector("metadata.name", key.Name).String()
	var list struct {
		Items []json.RawMessage `json:"items"`
	}
	if err := decodeReply(from.request(metav1.ListOptions{}).Timeout(a.link.requestTimeout()).Do(ctx), &list); err != nil || len(list.Items) == 0 {
		return nil, err
	}
	return list.Items[0], nil
}
