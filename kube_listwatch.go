package konglet

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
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
	kjson "sigs.k8s.io/json"
)

const (
	// pageSize bounds the memory of a list: each page is stripped before the next
	// is fetched. Metadata is small, but for a last-applied annotation.
	pageSize         = 250
	metadataPageSize = 100
	pageTimeout      = 2 * time.Minute
)

// An item is one object on its way through a Reflector, with a decoded copy for
// each of the informer's stores. A Reflector carries only runtime.Objects, and a
// host's type need not be one.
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

// listAll reads a whole collection, page by page. It does not send the
// resourceVersion that the Reflector asks for: that would let the server answer
// from its cache, where it ignores the page size.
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

// item makes the item for an object's text, which the caller has already decoded
// into first, for the first store, with err as the outcome. The text is decoded
// again only if that failed, and once for each further Go type.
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

// share makes the item for an object of a metadata-only informer, whose stores all
// hold the same type.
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

// readSize keeps reads large, since HTTP/2 answers each with a packet of its own.
const readSize = 32 << 10

// A jsonStream decodes objects straight off the wire and keeps the text of the
// last one. Splitting a reply into raw items first would read every byte twice
// as often, and that is most of the cost of starting.
type jsonStream struct {
	kjson.Decoder
	// read has the bytes that the Decoder has read, starting at the offset readFrom.
	read     bytes.Buffer
	readFrom int64
}

func newJSONStream(r io.Reader) *jsonStream {
	s := &jsonStream{}
	s.Decoder = kjson.NewDecoderCaseSensitivePreserveInts(io.TeeReader(bufio.NewReaderSize(r, readSize), &s.read))
	return s
}

// next decodes one value and returns its text, which is valid until the stream is
// used again. If there is text, the stream is intact, and an error means only that
// the value does not fit its Go type.
func (s *jsonStream) next(into any) (text []byte, err error) {
	s.takeRead()
	err = s.Decode(into)
	return bytes.TrimLeft(s.takeRead(), ":, \t\r\n"), err
}

func (s *jsonStream) takeRead() []byte {
	from := s.readFrom
	s.readFrom = s.InputOffset()
	return s.read.Next(int(s.readFrom - from))
}

// eachField reads an object. decode must consume the value of each field.
func (s *jsonStream) eachField(decode func(name string) error) error {
	return s.within('{', func() error {
		token, err := s.Token()
		if err != nil {
			return err
		}
		name, _ := token.(string) // The Decoder allows nothing else here.
		return decode(name)
	})
}

// eachElement reads an array. decode must consume each element.
func (s *jsonStream) eachElement(decode func() error) error {
	return s.within('[', decode)
}

// within calls each for every member of the object or array that starts with open.
// It treats null as an empty one.
func (s *jsonStream) within(open json.Delim, each func() error) error {
	token, err := s.Token()
	if err != nil || token == nil {
		return err
	}
	if token != open {
		return fmt.Errorf("the reply has no %v where one belongs", open)
	}
	for s.More() {
		if err := each(); err != nil {
			return err
		}
	}
	_, err = s.Token()
	return err
}
