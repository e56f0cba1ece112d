package konglet

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"path"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/types"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/transport"
)

// requestTimeout bounds every request that is not a list or a watch.
const requestTimeout = 10 * time.Second

// An api is the connection to the API server. It speaks JSON to paths, since
// the typed clientset, and everything that imports it, would add 12 MB.
type api struct {
	rest     rest.Interface
	metadata metadata.Interface
	link     *link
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
	link := newLink(config.Dial)
	config.Dial = link.dialer.DialContext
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
	return &api{rest: raw, metadata: meta, link: link}, nil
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
