package konglet

import (
	"errors"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	utiljson "k8s.io/apimachinery/pkg/util/json"
)

// A selector narrows what the API server lists and watches. The zero one takes everything.
type selector struct {
	labels, fields string
}

func (s selector) parse() (labels.Selector, fields.Selector, error) {
	byLabel, labelErr := labels.Parse(s.labels)
	if labelErr != nil {
		labelErr = fmt.Errorf("LabelSelector: %w", labelErr)
	}
	byField, fieldErr := fields.ParseSelector(s.fields)
	if fieldErr != nil {
		fieldErr = fmt.Errorf("FieldSelector: %w", fieldErr)
	}
	return byLabel, byField, errors.Join(labelErr, fieldErr)
}

// matches reports whether the server would select an object. That is not known if the
// object lacks a field of that name, since only the server knows what it stands for then.
func (s selector) matches(text []byte) (selected, known bool) {
	if s == (selector{}) {
		return true, true
	}
	var obj unstructured.Unstructured
	byLabel, byField, err := s.parse()
	if err != nil || utiljson.Unmarshal(text, &obj.Object) != nil {
		return false, false
	}
	values := fields.Set{}
	for _, requirement := range byField.Requirements() {
		value, found, _ := unstructured.NestedFieldNoCopy(obj.Object, strings.Split(requirement.Field, ".")...)
		if !found {
			return false, false
		}
		values[requirement.Field] = fmt.Sprint(value)
	}
	return byLabel.Matches(labels.Set(obj.GetLabels())) && byField.Matches(values), true
}
