package konglet

import (
	"bufio"
	"fmt"
	"io"

	metainternalversion "k8s.io/apimachinery/pkg/apis/meta/internalversion"
	"k8s.io/apimachinery/pkg/apis/meta/internalversion/scheme"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/streaming"
	"k8s.io/apimachinery/pkg/watch"
	restwatch "k8s.io/client-go/rest/watch"
)

// Metadata is read as protobuf where possible. A Secret's has all its contents in kubectl's
// annotation, which as JSON takes forty times as long to decode. client-go's metadata client
// would do that too, but does not tell a watch that broke from one that was closed.

// metadataPageSize bounds memory, since a page of protobuf is read whole.
const metadataPageSize = 100

func (c collection) metadataOnly() bool { return len(c.stores) > 0 && c.stores[0].metadataOnly() }

// acceptMetadata returns the Accept header for a request. A large page is asked for as
// JSON, which can be stripped item by item.
func acceptMetadata(options metav1.ListOptions) string {
	as := ";as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,"
	if options.Watch {
		as = ";as=PartialObjectMetadata;g=meta.k8s.io;v=v1,"
	}
	accept := runtime.ContentTypeJSON + as + runtime.ContentTypeJSON
	if options.Watch || options.Limit == metadataPageSize {
		accept = runtime.ContentTypeProtobuf + as + accept
	}
	return accept
}

// isProtobuf waits for the first byte of a reply. A list starts with "k8s", and a watch
// with the length of an event, in four bytes.
func isProtobuf(reply *bufio.Reader) (bool, error) {
	first, err := reply.Peek(1)
	return err == nil && (first[0] == 'k' || first[0] == 0), err
}

func (c collection) decodeProtobufPage(body io.Reader, list *metainternalversion.List) error {
	data, err := io.ReadAll(body)
	if err != nil {
		return err
	}
	obj, err := runtime.Decode(scheme.Codecs.UniversalDeserializer(), data)
	if err != nil {
		return err
	}
	page, ok := obj.(*metav1.PartialObjectMetadataList)
	if !ok {
		return fmt.Errorf("the reply is a %T, and not a list", obj)
	}
	list.ListMeta = page.ListMeta
	for _, obj := range page.Items {
		list.Items = append(list.Items, c.share(&obj))
	}
	return nil
}

func (c collection) protobufEvents(body io.Reader) nextEvent {
	format, _ := runtime.SerializerInfoForMediaType(scheme.Codecs.SupportedMediaTypes(), runtime.ContentTypeProtobuf)
	frames := format.StreamSerializer.NewFrameReader(io.NopCloser(body))
	events := restwatch.NewDecoder(streaming.NewDecoder(frames, format.StreamSerializer), format.Serializer)
	return func() (watch.EventType, runtime.Object, error) {
		eventType, obj, err := events.Decode()
		if metadata, ok := obj.(*metav1.PartialObjectMetadata); ok {
			obj = c.share(metadata)
		} else if err == nil && eventType != watch.Error {
			err = fmt.Errorf("an event holds a %T", obj)
		}
		return eventType, obj, err
	}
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
