package konglet

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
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
	// pageSize bounds what the server must hold for one request. Konglet's own memory does
	// not depend on it, since each item is stripped as it comes off the wire.
	pageSize    = 250
	pageTimeout = 2 * time.Minute
	// A page that was awaited for longer than slowPage, and for longer than it took to
	// read, is followed by one that is pageGrowth times as large, up to largestPage.
	slowPage    = 250 * time.Millisecond
	pageGrowth  = 8
	largestPage = 16000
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
	selector  selector
	stores    []*store
}

// listAll reads a whole collection, page by page. It does not send the
// resourceVersion that the Reflector asks for: that would let the server answer
// from its cache, where it ignores the page size.
func (c collection) listAll(ctx context.Context) (runtime.Object, error) {
	list := &metainternalversion.List{}
	var buffer bytes.Buffer
	limit := int64(pageSize)
	if c.metadataOnly() {
		limit = metadataPageSize
	}
	for {
		asked := time.Now()
		answered, err := c.readPage(ctx, limit, &buffer, list)
		switch waited := answered.Sub(asked); {
		case isExpired(err) && list.Continue != "" && limit > 0:
			// The server has compacted what the earlier pages were read from. It may do
			// so every time, and a list without pages cannot expire.
			list, limit = &metainternalversion.List{}, 0
		case err != nil || list.Continue == "":
			return list, err
		case waited > max(slowPage, time.Since(answered)):
			limit = min(limit*pageGrowth, largestPage)
		}
	}
}

func isExpired(err error) bool { return apierrors.IsResourceExpired(err) || apierrors.IsGone(err) }

// readPage adds the next page to a list, and returns when the reply began.
func (c collection) readPage(ctx context.Context, limit int64, buffer *bytes.Buffer, list *metainternalversion.List) (answered time.Time, _ error) {
	ctx, cancel := context.WithTimeout(ctx, pageTimeout)
	defer cancel()
	body, err := c.request(metav1.ListOptions{Limit: limit, Continue: list.Continue}).Stream(ctx)
	answered = time.Now()
	if err != nil {
		return answered, err
	}
	defer body.Close()
	reply := bufio.NewReaderSize(body, readSize)
	if protobuf, err := isProtobuf(reply); err != nil {
		return answered, err
	} else if protobuf {
		return answered, c.decodeProtobufPage(reply, buffer, list)
	}
	return answered, c.decodeJSONPage(reply, list)
}

// errNotAList keeps a reply with no resource version from passing for an empty list.
var errNotAList = errors.New("the reply is not a list")

func (c collection) decodeJSONPage(body io.Reader, list *metainternalversion.List) error {
	list.ListMeta = metav1.ListMeta{}
	stream := newJSONStream(body)
	err := stream.eachField(func(name string) error {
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
		return errNotAList
	}
	return err
}

// watch opens a watch. It calls ended as soon as the stream is over, with nil if the
// server closed it in good order.
func (c collection) watch(ctx context.Context, options metav1.ListOptions, ended func(error)) (watch.Interface, error) {
	options.Watch = true
	body, err := c.request(options).Stream(ctx)
	if err != nil {
		return nil, err
	}
	reporter := apierrors.NewClientErrorReporter(500, "GET", "ClientWatchDecoding")
	return watch.NewStreamWatcherWithLogger(klog.FromContext(ctx), &eventStream{collection: c, body: body, ended: ended}, reporter), nil
}

// request asks only for metadata if that is all that the stores keep.
func (c collection) request(options metav1.ListOptions) *rest.Request {
	options.LabelSelector, options.FieldSelector = c.selector.labels, c.selector.fields
	request := c.api.rest.Get().AbsPath(resourcePath(c.resource, Key{Namespace: c.namespace})).
		SpecificallyVersionedParams(&options, metav1.ParameterCodec, metav1.SchemeGroupVersion)
	if c.metadataOnly() {
		request.SetHeader("Accept", acceptMetadata(options))
	}
	return request
}

// peek asks for one item, only to see how the server answers.
func (c collection) peek(ctx context.Context) error {
	return c.api.ask(ctx, c.request(metav1.ListOptions{Limit: 1}), nil)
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
		s.compact(each[i], !slices.ContainsFunc(c.stores, func(other *store) bool { return other != s && other.goType == s.goType }))
	}
	return &item{each[0], each}
}

func (c collection) decodeItem(text []byte) *item {
	first, err := c.stores[0].decodeWhole(text, c.resource.Version)
	return c.item(first, err, text)
}

// A nextEvent reads one event of a watch. It returns io.EOF only at an end in good order.
type nextEvent func() (watch.EventType, runtime.Object, error)

// An eventStream is the watch.Decoder for the body of a watch.
type eventStream struct {
	collection
	body io.ReadCloser
	// next is nil until the format is known, and ended once it has been called.
	next  nextEvent
	ended func(error)
}

// Decode reports every end of the stream as io.EOF. It is ended that is told the cause.
func (e *eventStream) Decode() (watch.EventType, runtime.Object, error) {
	if e.ended == nil {
		return "", nil, io.EOF
	}
	eventType, obj, err := e.read()
	switch {
	case errors.Is(err, io.EOF):
		e.end(nil)
	case err != nil:
		e.end(fmt.Errorf("the watch broke off: %w", err))
	case eventType == watch.Error:
		e.end(apierrors.FromObject(obj))
	}
	if err != nil {
		return "", nil, io.EOF
	}
	return eventType, obj, nil
}

func (e *eventStream) read() (watch.EventType, runtime.Object, error) {
	if e.next == nil {
		reply := bufio.NewReaderSize(e.body, readSize)
		if protobuf, err := isProtobuf(reply); err != nil {
			return "", nil, err
		} else if protobuf {
			e.next = e.protobufEvents(reply)
		} else {
			e.next = e.jsonEvents(newJSONStream(reply))
		}
	}
	return e.next()
}

func (e *eventStream) end(cause error) {
	e.ended(cause)
	e.ended = nil
}

func (e *eventStream) Close() { _ = e.body.Close() }

func (c collection) jsonEvents(stream *jsonStream) nextEvent {
	return func() (eventType watch.EventType, obj runtime.Object, err error) {
		err = stream.eachField(func(name string) error {
			switch {
			case name == "type":
				return stream.Decode(&eventType)
			case name != "object":
				return stream.Decode(new(json.RawMessage))
			}
			first, into := c.stores[0].blank(c.resource.Version)
			text, err := stream.next(into)
			switch {
			case len(text) == 0:
				return err
			case eventType == watch.Error: // The server writes the type first.
				obj = &metav1.Status{}
				return json.Unmarshal(text, obj)
			}
			obj = c.item(first, err, text)
			return nil
		})
		switch {
		case errors.Is(err, io.EOF) && eventType != "":
			err = io.ErrUnexpectedEOF
		case err == nil && obj == nil:
			err = errors.New("an event has no object")
		}
		return eventType, obj, err
	}
}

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
