package konglet

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"io"

	metainternalversion "k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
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

// decodeProtobufPage reads the page into a buffer that the next one uses again.
func (c collection) decodeProtobufPage(body io.Reader, buffer *bytes.Buffer, list *metainternalversion.List) error {
	buffer.Reset()
	if _, err := buffer.ReadFrom(body); err != nil {
		return err
	}
	is, page, err := unwrap(buffer.Bytes())
	if err != nil {
		return err
	}
	if is.Kind != "PartialObjectMetadataList" {
		return fmt.Errorf("the reply is a %q, and not a list", is.Kind)
	}
	list.ListMeta = metav1.ListMeta{}
	err = eachProtoField(page, func(f protoField) error {
		switch f.number {
		case fieldMetadata:
			return list.ListMeta.Unmarshal(f.payload)
		case fieldItems:
			obj, err := decodeMetadata(f.payload)
			if err != nil {
				return err
			}
			list.Items = append(list.Items, c.item(obj, nil, nil))
		}
		return nil
	})
	if err == nil && list.ResourceVersion == "" {
		return errNotAList
	}
	return err
}

func (c collection) protobufEvents(body io.Reader) nextEvent {
	var frame bytes.Buffer
	return func() (watch.EventType, runtime.Object, error) {
		if err := readFrame(body, &frame); err != nil {
			return "", nil, err
		}
		eventType, typeErr := protoPayload(frame.Bytes(), fieldEventType)
		wrapped, objectErr := protoPayload(frame.Bytes(), fieldEventObject, fieldExtensionRaw)
		is, message, err := unwrap(wrapped)
		if err := cmp.Or(typeErr, objectErr, err); err != nil {
			return "", nil, err
		}
		if watch.EventType(eventType) == watch.Error {
			status := &metav1.Status{}
			return watch.Error, status, status.Unmarshal(message)
		}
		if is.Kind != "PartialObjectMetadata" {
			return "", nil, fmt.Errorf("an event holds a %q", is.Kind)
		}
		obj, err := decodeMetadata(message)
		if err != nil {
			return "", nil, err
		}
		obj.APIVersion, obj.Kind = is.APIVersion, is.Kind
		return watch.EventType(eventType), c.item(obj, nil, nil), nil
	}
}
