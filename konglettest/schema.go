package konglettest

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/utils/ptr"
	strictjson "sigs.k8s.io/json"
)

// normalize gives an object the form in which a real server would store it, and returns
// a complaint for each field that it dropped. It fails if a value has the wrong type for
// a built-in kind, or in metadata.
func (r *resource) normalize(obj *object) (unknown []error, _ error) {
	if r.goType != nil {
		r.fillIn(obj)
		fields, unknown, err := throughType(obj.Object, r.goType)
		if err == nil {
			obj.Object = fields
		}
		return unknown, err
	}
	metadata, unknown, err := throughType(map[string]any{"metadata": obj.Object["metadata"]}, reflect.TypeFor[metav1.PartialObjectMetadata]())
	if err != nil {
		return nil, err
	}
	obj.Object["metadata"] = metadata["metadata"]
	if schema := r.schemas[obj.GroupVersionKind().Version]; schema != nil {
		unknown = append(unknown, conformFields(obj.Object, schema, "", true)...)
	}
	return unknown, nil
}

// throughType decodes fields into a Go type, and encodes that again.
func throughType(fields map[string]any, goType reflect.Type) (_ map[string]any, unknown []error, _ error) {
	text, err := json.Marshal(fields)
	if err != nil {
		return nil, nil, err
	}
	typed := reflect.New(goType).Interface()
	unknown, err = strictjson.UnmarshalStrict(text, typed, strictjson.DisallowUnknownFields)
	if err != nil {
		return nil, nil, err
	}
	fields, err = runtime.DefaultUnstructuredConverter.ToUnstructured(typed)
	return fields, unknown, err
}

// fillIn sets the few fields of built-in kinds that clients rely on the server for.
func (r *resource) fillIn(obj *object) {
	switch {
	case r.is("", "Namespace"):
		labels := map[string]any{"labels": map[string]any{corev1.LabelMetadataName: obj.GetName()}}
		obj.Object["metadata"] = mergePatch(metadataOf(obj), labels)
	case r.is("", "Secret"):
		encodeStringData(obj)
		if obj.Object["type"] == nil || obj.Object["type"] == "" {
			obj.Object["type"] = string(corev1.SecretTypeOpaque)
		}
	}
}

// encodeStringData moves a Secret's stringData into its data, unless a value is no string.
func encodeStringData(secret *object) {
	plain, _ := secret.Object["stringData"].(map[string]any)
	encoded := map[string]any{}
	for key, value := range plain {
		text, ok := value.(string)
		if !ok {
			return
		}
		encoded[key] = base64.StdEncoding.EncodeToString([]byte(text))
	}
	if plain != nil {
		secret.Object = mergePatch(secret.Object, map[string]any{"data": encoded, "stringData": nil})
	}
}

// conform prunes a value and fills in its defaults, in place, as a CRD's schema says.
func conform(value any, schema *apiextensionsv1.JSONSchemaProps, path string) (unknown []error) {
	switch value := value.(type) {
	case map[string]any:
		return conformFields(value, schema, path+".", schema.XEmbeddedResource)
	case []any:
		if schema.Items != nil && schema.Items.Schema != nil {
			for i, item := range value {
				unknown = append(unknown, conform(item, schema.Items.Schema, fmt.Sprintf("%s[%d]", path, i))...)
			}
		}
	}
	return unknown
}

// conformFields does so for a map. A whole object keeps the fields that every kind has.
func conformFields(fields map[string]any, schema *apiextensionsv1.JSONSchemaProps, prefix string, isObject bool) (unknown []error) {
	for name, property := range schema.Properties {
		value, present := fields[name]
		isUnset := !present || (value == nil && !property.Nullable)
		if isUnset && property.Default != nil {
			_ = utiljson.Unmarshal(property.Default.Raw, &value) // It came from JSON.
			fields[name] = value
		}
	}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		property := propertyOf(schema, name)
		switch {
		case isObject && (name == "apiVersion" || name == "kind" || name == "metadata"):
		case property == nil && ptr.Deref(schema.XPreserveUnknownFields, false):
		case property == nil:
			delete(fields, name)
			unknown = append(unknown, fmt.Errorf("unknown field %q", prefix+name))
		case fields[name] == nil && !property.Nullable:
			delete(fields, name)
		default:
			unknown = append(unknown, conform(fields[name], property, prefix+name)...)
		}
	}
	return unknown
}

// propertyOf returns the schema of a map's field, or nil if it may not have that field.
func propertyOf(schema *apiextensionsv1.JSONSchemaProps, name string) *apiextensionsv1.JSONSchemaProps {
	if property, ok := schema.Properties[name]; ok {
		return &property
	}
	if others := schema.AdditionalProperties; others != nil && others.Allows {
		if others.Schema == nil {
			return &apiextensionsv1.JSONSchemaProps{}
		}
		return others.Schema
	}
	return nil
}
