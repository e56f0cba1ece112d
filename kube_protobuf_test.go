package konglet

import (
	"bytes"
	"reflect"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metainternalversion "k8s.io/apimachinery/pkg/apis/meta/internalversion"
	"k8s.io/apimachinery/pkg/apis/meta/internalversion/scheme"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// protobufPage returns a page as apimachinery encodes it, and its items as a store keeps them.
func protobufPage(t testing.TB) (data []byte, want []metav1.PartialObjectMetadata) {
	full := metav1.ObjectMeta{
		Name: "a", Namespace: "n", UID: "u", ResourceVersion: "7", Generation: 300, CreationTimestamp: metav1.Unix(1000, 0),
		DeletionTimestamp: new(metav1.Unix(2000, 0)), Labels: map[string]string{"a": "b", "c": ""}, Finalizers: []string{"x", "y"},
		Annotations:     map[string]string{"a": "b", corev1.LastAppliedConfigAnnotation: "secret", "z": "b"},
		OwnerReferences: []metav1.OwnerReference{{Name: "o"}, {Name: "p"}}, ManagedFields: []metav1.ManagedFieldsEntry{{Manager: "m"}},
	}
	page := &metav1.PartialObjectMetadataList{
		TypeMeta: metav1.TypeMeta{APIVersion: "meta.k8s.io/v1", Kind: "PartialObjectMetadataList"},
		ListMeta: metav1.ListMeta{ResourceVersion: "9", Continue: "more"},
		Items:    []metav1.PartialObjectMetadata{{ObjectMeta: full}, {ObjectMeta: metav1.ObjectMeta{Name: "b"}}},
	}
	format, _ := runtime.SerializerInfoForMediaType(scheme.Codecs.SupportedMediaTypes(), runtime.ContentTypeProtobuf)
	data, err := runtime.Encode(format.Serializer, page)
	if err != nil {
		t.Fatal(err)
	}
	strip(&page.Items[0])
	return data, page.Items
}

func decodePage(data []byte) (*metainternalversion.List, error) {
	from, list := collection{stores: []*store{storeOf[*metav1.PartialObjectMetadata](Kind{}, nil)}}, &metainternalversion.List{}
	var buffer bytes.Buffer
	err := from.decodeProtobufPage(bytes.NewReader(data), &buffer, list)
	clear(buffer.Bytes()) // The next page would overwrite it.
	return list, err
}

func TestMetadataIsListedAsProtobuf(t *testing.T) {
	data, want := protobufPage(t)
	list, err := decodePage(data)
	if err != nil || list.ResourceVersion != "9" || list.Continue != "more" || len(list.Items) != len(want) {
		t.Fatalf("got %+v and %v", list, err)
	}
	for i := range want {
		if got := list.Items[i].(*item).Object; !reflect.DeepEqual(got, &want[i]) {
			t.Errorf("got %+v, want %+v", got, want[i])
		}
	}
}

func TestDamagedProtobufNeverPassesForAShorterList(t *testing.T) {
	data, want := protobufPage(t)
	for i := range data {
		if list, err := decodePage(data[:i]); err == nil && len(list.Items) != len(want) {
			t.Errorf("the first %d bytes give %d items and no error", i, len(list.Items))
		}
		// A byte of a name may be anything, so there need be no error. There must be no panic.
		damaged := bytes.Clone(data)
		damaged[i] = 0xff
		_, _ = decodePage(damaged)
	}
}
