package konglettest

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
)

func (s *Server) serveCollection(req request) (any, error) {
	inScope, err := req.scope()
	if err != nil {
		return nil, apierrors.NewBadRequest(err.Error())
	}
	if req.URL.Query().Get("watch") == "true" {
		return s.watch(req, inScope)
	}
	items := []map[string]any{}
	for _, obj := range req.resource.sorted() {
		if inScope(obj) {
			items = append(items, req.present(obj))
		}
	}
	apiVersion, kind := req.presentedType()
	return struct {
		metav1.TypeMeta
		Metadata metav1.ListMeta  `json:"metadata"`
		Items    []map[string]any `json:"items"`
	}{metav1.TypeMeta{APIVersion: apiVersion, Kind: kind + "List"}, metav1.ListMeta{ResourceVersion: strconv.Itoa(s.version)}, items}, nil
}

// scope returns the test of a list's or a watch's namespace and selectors.
func (req request) scope() (func(*object) bool, error) {
	query := req.URL.Query()
	byField, fieldErr := fields.ParseSelector(query.Get("fieldSelector"))
	byLabel, labelErr := labels.Parse(query.Get("labelSelector"))
	if err := errors.Join(fieldErr, labelErr); err != nil {
		return nil, err
	}
	selectable := append([]string{"metadata.name", "metadata.namespace"}, req.resource.selectable...)
	for _, requirement := range byField.Requirements() {
		if !slices.Contains(selectable, requirement.Field) {
			return nil, fmt.Errorf("field label not supported: %s", requirement.Field)
		}
	}
	return func(obj *object) bool {
		values := fields.Set{}
		for _, requirement := range byField.Requirements() {
			if value, _, _ := unstructured.NestedFieldNoCopy(obj.Object, strings.Split(requirement.Field, ".")...); value != nil {
				values[requirement.Field] = fmt.Sprint(value)
			}
		}
		inNamespace := req.key.Namespace == "" || req.key.Namespace == obj.GetNamespace()
		return inNamespace && byField.Matches(values) && (byLabel.Empty() || byLabel.Matches(labels.Set(obj.GetLabels())))
	}, nil
}
