package konglettest

import (
	"encoding/json"
	"reflect"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/utils/ptr"
	smd "sigs.k8s.io/structured-merge-diff/v6/schema"
	"sigs.k8s.io/structured-merge-diff/v6/typed"
)

// topology says how server-side apply merges a kind: which lists go item by item, and
// which maps are replaced whole. apimachinery's managedfields package would do this from
// OpenAPI, and bring 17 more modules.
func (r *resource) topology(version string) typed.ParseableType {
	root := mapOf(nil, deduced())
	if r.goType != nil {
		root = topologyOfType(r.goType)
	} else if schema := r.schemas[version]; schema != nil {
		root = topologyOfSchema(*schema)
	}
	fields := []smd.StructField{{Name: "metadata", Type: topologyOfType(reflect.TypeFor[metav1.ObjectMeta]())}}
	if root.Inlined.Map != nil {
		for _, field := range root.Inlined.Fields {
			if field.Name != "metadata" {
				fields = append(fields, field)
			}
		}
	}
	return typed.ParseableType{Schema: typed.DeducedParseableType.Schema, TypeRef: mapOf(fields, deduced())}
}

// deduced takes any value. Its maps are merged by key, and its lists are replaced whole.
func deduced() smd.TypeRef { return typed.DeducedParseableType.TypeRef }

// whole takes any value, and replaces all of it.
func whole() smd.TypeRef { return smd.TypeRef{NamedType: new("__untyped_atomic_")} }

func mapOf(fields []smd.StructField, others smd.TypeRef) smd.TypeRef {
	return smd.TypeRef{Inlined: smd.Atom{Map: &smd.Map{Fields: fields, ElementType: others}}}
}

// mergedList is a set if it has no keys.
func mergedList(item smd.TypeRef, keys ...string) smd.TypeRef {
	return smd.TypeRef{Inlined: smd.Atom{List: &smd.List{ElementType: item, ElementRelationship: smd.Associative, Keys: keys}}}
}

func topologyOfSchema(schema apiextensionsv1.JSONSchemaProps) smd.TypeRef {
	listType := ptr.Deref(schema.XListType, "atomic")
	switch {
	case ptr.Deref(schema.XMapType, "") == "atomic":
		return whole()
	case listType != "atomic" && schema.Items != nil && schema.Items.Schema != nil:
		return mergedList(topologyOfSchema(*schema.Items.Schema), schema.XListMapKeys...)
	case schema.AdditionalProperties != nil && schema.AdditionalProperties.Schema != nil:
		return mapOf(nil, topologyOfSchema(*schema.AdditionalProperties.Schema))
	case schema.Type != "object":
		return deduced()
	}
	var fields []smd.StructField
	for name, property := range schema.Properties {
		field := smd.StructField{Name: name, Type: topologyOfSchema(property)}
		if property.Default != nil {
			_ = utiljson.Unmarshal(property.Default.Raw, &field.Default) // It came from JSON.
		}
		fields = append(fields, field)
	}
	return mapOf(fields, deduced())
}

// topologyOfType goes by the tags for strategic merge patch. Those for server-side apply
// are comments, so the commonest cases in which the two differ are listed here.
func topologyOfType(t reflect.Type) smd.TypeRef {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	switch {
	case t == reflect.TypeFor[metav1.LabelSelector](), t == reflect.TypeFor[metav1.OwnerReference]():
		return whole()
	case t.Kind() != reflect.Struct, reflect.PointerTo(t).Implements(reflect.TypeFor[json.Marshaler]()):
		return deduced()
	}
	return mapOf(topologyOfFields(t), deduced())
}

func topologyOfFields(t reflect.Type) (fields []smd.StructField) {
	for field := range t.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		switch {
		case name == "":
			fields = append(fields, topologyOfFields(field.Type)...)
		case field.Type == reflect.TypeFor[corev1.Protocol]():
			fields = append(fields, smd.StructField{Name: name, Type: deduced(), Default: string(corev1.ProtocolTCP)})
		default:
			fields = append(fields, smd.StructField{Name: name, Type: topologyOfField(name, field)})
		}
	}
	return fields
}

func topologyOfField(name string, field reflect.StructField) smd.TypeRef {
	isMerged := strings.Contains(field.Tag.Get("patchStrategy"), "merge")
	switch {
	case field.Type.Kind() == reflect.Map && (name == "selector" || name == "nodeSelector"):
		return whole()
	case field.Type.Kind() == reflect.Map:
		return mapOf(nil, deduced())
	case field.Type.Kind() != reflect.Slice || !isMerged:
		return topologyOfType(field.Type)
	}
	item, keys := topologyOfType(field.Type.Elem()), strings.Fields(field.Tag.Get("patchMergeKey"))
	if name == "ports" {
		keys = append(keys, "protocol")
	}
	if item.Inlined.Map == nil && len(keys) > 0 {
		item = smd.TypeRef{Inlined: smd.Atom{Map: &smd.Map{ElementType: whole(), ElementRelationship: smd.Atomic}}}
	}
	return mergedList(item, keys...)
}
