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
	defer body.Close()
	list.ListMeta = metav1.ListMeta{}
	stream := newJSONStream(body)
	err = stream.eachField(func(name string) error {
		switch name {
		case "metadata":
			return stream.Decode(&list.ListMeta)
		case "items":
			return stream.eachElement(func() error {
				first, into := c.stores[0].blank(c.resource.Version)
				text, err := stream.next(into)
				if len(text) == 0 {
					return err
				}
				list.Items = append(list.Items, c.item(first, err, text))
				return nil
			})
		default:
			return stream.Decode(new(json.RawMessage))
		}
	})
	if err == nil && list.ResourceVersion == "" {
		return errors.New("the reply is not a list") // It must not pass for an empty one.
	}
	return err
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
		source = objectEvents{c, body, newJSONStream(body)}
	}
	reporter := apierrors.NewClientErrorReporter(500, "GET", "ClientWatchDecoding")
	return watch.NewStreamWatcherWithLogger(klog.FromContext(ctx), source, reporter), nil
}

func (c collection) request(options metav1.ListOptions) *rest.Request {
	return c.api.rest.Get().AbsPath(resourcePath(c.resource, Key{Namespace: c.namespace})).
		SpecificallyVersionedParams(&options, metav1.ParameterCodec, metav1.SchemeGroupVersion)
}

// item completes an object that has been decoded for the first store, with err
// as the outcome. Its text is decoded again only if that failed, and once for
// each further Go type.
func (c collection) item(first Object, err error, text []byte) *item {
	each := make([]Object, len(c.stores))
	if err == nil {
		strip(first)
		each[0] = first
	}
	for i, s := range c.stores {
		for j, earlier := range c.stores[:i] {
			if earlier.goType == s.goType {
				each[i] = each[j]
			}
		}
		if each[i] == nil {
			each[i] = s.decode(text, c.resource.Version)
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
	body   io.Closer
	stream *jsonStream
}

func (e objectEvents) Decode() (watch.EventType, runtime.Object, error) {
	var eventType watch.EventType
	var obj runtime.Object
	err := e.stream.eachField(func(name string) error {
		switch {
		case name == "type":
			return e.stream.Decode(&eventType)
		case name != "object":
			return e.stream.Decode(new(json.RawMessage))
		}
		first, into := e.stores[0].blank(e.resource.Version)
		text, err := e.stream.next(into)
		switch {
		case len(text) == 0:
			return err
		case eventType == watch.Error: // The server writes the type first.
			obj = &metav1.Status{}
			return json.Unmarshal(text, obj)
		}
		obj = e.item(first, err, text)
		return nil
	})
	if err != nil || obj == nil {
		// A lost connection is an ordinary end: the next watch resumes from here.
		return "", nil, io.EOF
	}
	return eventType, obj, nil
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
