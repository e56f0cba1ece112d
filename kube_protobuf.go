package konglet

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// This file opens the protobuf messages that carry metadata, without copying them.
// apimachinery's decoder would copy a Secret's contents, which are in kubectl's annotation,
// once for each layer of wrapping, only for strip to drop them.

// These are the numbers of fields in apimachinery's generated.proto files.
const (
	fieldEventType, fieldEventObject     = 1, 2   // WatchEvent
	fieldExtensionRaw                    = 1      // RawExtension
	fieldUnknownType, fieldUnknownRaw    = 1, 2   // Unknown
	fieldMetadata, fieldItems            = 1, 2   // PartialObjectMetadata and its list
	fieldAnnotations, fieldManagedFields = 12, 17 // ObjectMeta
	fieldMapKey                          = 1
)

var errMalformedProtobuf = errors.New("the protobuf is malformed")

// A protoField is a part of its message. Only a field that has a length has a payload.
type protoField struct {
	number         uint64
	whole, payload []byte
}

func eachProtoField(message []byte, visit func(protoField) error) error {
	const varint, fixed64, withLength, fixed32 = 0, 1, 2, 5
	for len(message) > 0 {
		tag, start := binary.Uvarint(message)
		if start <= 0 {
			return errMalformedProtobuf
		}
		value, width := binary.Uvarint(message[start:])
		var size uint64
		switch wireType := tag & 7; {
		case wireType == varint && width > 0:
			start += width
		case wireType == withLength && width > 0:
			start, size = start+width, value
		case wireType == fixed64:
			size = 8
		case wireType == fixed32:
			size = 4
		default:
			return errMalformedProtobuf
		}
		if size > uint64(len(message)-start) {
			return errMalformedProtobuf
		}
		end := start + int(size)
		if err := visit(protoField{tag >> 3, message[:end], message[start:end]}); err != nil {
			return err
		}
		message = message[end:]
	}
	return nil
}

// protoPayload follows a path of fields into nested messages. It returns nil if one is missing.
func protoPayload(message []byte, path ...uint64) ([]byte, error) {
	for _, number := range path {
		outer := message
		message = nil
		err := eachProtoField(outer, func(f protoField) error {
			if f.number == number {
				message = f.payload
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return message, nil
}

// unwrap takes an object's message out of the envelope that says what it is.
func unwrap(data []byte) (is runtime.TypeMeta, message []byte, err error) {
	envelope, ok := bytes.CutPrefix(data, []byte("k8s\x00"))
	if !ok {
		return is, nil, errMalformedProtobuf
	}
	err = eachProtoField(envelope, func(f protoField) error {
		switch f.number {
		case fieldUnknownType:
			return is.Unmarshal(f.payload)
		case fieldUnknownRaw:
			message = f.payload
		}
		return nil
	})
	return is, message, err
}

// decodeMetadata passes over what strip would drop. The result shares no memory with the message.
func decodeMetadata(message []byte) (*metav1.PartialObjectMetadata, error) {
	obj := &metav1.PartialObjectMetadata{}
	metadata, err := protoPayload(message, fieldMetadata)
	if err != nil {
		return nil, err
	}
	return obj, eachProtoField(metadata, func(f protoField) error {
		switch f.number {
		case fieldManagedFields:
			return nil
		case fieldAnnotations:
			if key, err := protoPayload(f.payload, fieldMapKey); err != nil || string(key) == corev1.LastAppliedConfigAnnotation {
				return err
			}
		}
		return obj.ObjectMeta.Unmarshal(f.whole) // It adds to what is there.
	})
}

// readFrame reads one event of a watch, in place of the last. It returns io.EOF only between two.
func readFrame(from io.Reader, frame *bytes.Buffer) error {
	var size uint32
	if err := binary.Read(from, binary.BigEndian, &size); err != nil {
		return err
	}
	frame.Reset()
	_, err := io.CopyN(frame, from, int64(size))
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}
