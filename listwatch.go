package konglet

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metainternalversion "k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
)

const (
	// pageSize bounds the memory of a list: each page is stripped before the next
	// is fetched. Metadata is small, but for a last-applied annotation.
	pageSize         = 250
	metadataPageSize = 100
	pageTimeout      = 2 * time.Minute
)

// An item is one object, decoded for each of an informer's stores. It is a
// runtime.Object so that a Reflector can carry types that are not.
type item struct {
	Object
	each []Object
}

func (*item) GetObjectKind() schema.ObjectKind { return schema.EmptyObjectKind }
func (i *item) DeepCopyObject() runtime.Object { return i } // It is never changed.

// A collection is one resource in one namespace, or in all of them.
type collection struct {
	api       *api
	resource  schema.GroupVersionResource
	namespace string
	stores    []*store
}

// listAll ignores the Reflector's resourceVersion, since a server that may
// answer from its cache also ignores the page size.
func (c collection) listAll(ctx context.Context) (runtime.Object, error) {
	page := c.objectPage
	if c.stores[0].metadataOnly() {
		page = c.metadataPage
	}
	list := &metainternalversion.List{}
	for {
		pageCtx, cancel := context.WithTimeout(ctx, pageTimeout)
		err := page(pageCtx, list)
		cancel()
		if err != nil || list.Continue == "" {
			return list, err
		}
	}
}

func (c collection) objectPage(ctx context.Context, list *metainternalversion.List) error {
	body, err := c.request(metav1.ListOptions{Limit: pageSize, Continue: list.Continue}).Stream(ctx)
	if err != nil {
		return err
	}
	defer body.Close() //nolint:errcheck // Only read.
	var page struct {
		Metadata metav1.ListMeta
		Items    []json.RawMessage
	}
	if err := json.NewDecoder(body).Decode(&page); err != nil {
		return err
	}
	if page.Metadata.ResourceVersion == "" {
		return errors.New("the reply is not a list") // It must not pass for an empty one.
	}
	list.ListMeta = page.Metadata
	for _, data := range page.Items {
		list.Items = append(list.Items, c.decode(data))
	}
	return nil
}

func (c collection) metadataPage(ctx context.Context, list *metainternalversion.List) error {
	page, err := c.api.metadata.Resource(c.resource).Namespace(c.namespace).
		List(ctx, metav1.ListOptions{Limit: metadataPageSize, Continue: list.Continue})
	if err != nil {
		return err
	}
	list.ListMeta = page.ListMeta
	for _, obj := range page.Items {
		list.Items = append(list.Items, c.share(&obj))
	}
	return nil
}

func (c collection) watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	var source watch.Decoder
	if c.stores[0].metadataOnly() {
		w, err := c.api.metadata.Resource(c.resource).Namespace(c.namespace).Watch(ctx, options)
		if err != nil {
			return nil, err
		}
		source = metadataEvents{c, w}
	} else {
		options.Watch = true
		body, err := c.request(options).Stream(ctx)
		if err != nil {
			return nil, err
		}
		source = objectEvents{c, body, json.NewDecoder(body)}
	}
	reporter := apierrors.NewClientErrorReporter(500, "GET", "ClientWatchDecoding")
	return watch.NewStreamWatcherWithLogger(klog.FromContext(ctx), source, reporter), nil
}

func (c collection) request(options metav1.ListOptions) *rest.Request {
	return c.api.rest.Get().AbsPath(resourcePath(c.resource, Key{Namespace: c.namespace})).
		SpecificallyVersionedParams(&options, metav1.ParameterCodec, metav1.SchemeGroupVersion)
}

// decode decodes once for each Go type among the stores.
func (c collection) decode(data []byte) *item {
	each := make([]Object, len(c.stores))
	for i, s := range c.stores {
		for j, earlier := range c.stores[:i] {
			if earlier.goType == s.goType {
				each[i] = each[j]
			}
		}
		if each[i] == nil {
			each[i] = s.decode(data, c.resource.Version)
		}
	}
	return &item{each[0], each}
}

func (c collection) share(obj *metav1.PartialObjectMetadata) *item {
	strip(obj)
	each := make([]Object, len(c.stores))
	for i := range each {
		each[i] = obj
	}
	return &item{obj, each}
}

type objectEvents struct {
	collection
	body    io.Closer
	decoder *json.Decoder
}

func (e objectEvents) Decode() (watch.EventType, runtime.Object, error) {
	var event struct {
		Type   watch.EventType
		Object json.RawMessage
	}
	if e.decoder.Decode(&event) != nil {
		// A lost connection is an ordinary end: the next watch resumes from here.
		return "", nil, io.EOF
	}
	if event.Type == watch.Error {
		status := &metav1.Status{}
		return event.Type, status, json.Unmarshal(event.Object, status)
	}
	return event.Type, e.decode(event.Object), nil
}

func (e objectEvents) Close() { _ = e.body.Close() }

type metadataEvents struct {
	collection
	watch watch.Interface
}

func (e metadataEvents) Decode() (watch.EventType, runtime.Object, error) {
	event, open := <-e.watch.ResultChan()
	if !open {
		return "", nil, io.EOF
	}
	if obj, ok := event.Object.(*metav1.PartialObjectMetadata); ok {
		return event.Type, e.share(obj), nil
	}
	return event.Type, event.Object, nil
}

func (e metadataEvents) Close() { e.watch.Stop() }
