// Package embedding tests what a host program sees of Konglet, on a real API server.
package embedding

import (
	"fmt"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/konglet/konglet"
	"github.com/konglet/konglet/e2e/cluster"
)

// A widget decodes both Widgets, which are namespaced, and Gadgets, which are not.
type widget struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Size   int    `json:"size,omitempty"`
		Secret string `json:"secret,omitempty"`
	} `json:"spec"`
	Status struct {
		Conditions []metav1.Condition `json:"conditions,omitempty"`
	} `json:"status,omitzero"`
}

func widgetKind() konglet.Kind {
	return konglet.Kind{Group: "example.com", Name: "Widget", Resource: "widgets", Versions: []string{"v1"}}
}

func widgetYAML(name, spec string) string {
	return fmt.Sprintf("apiVersion: example.com/v1\nkind: Widget\nmetadata: {namespace: shop, name: %s}\nspec: {%s}\n", name, spec)
}

func crds(t cluster.T, kinds ...string) []cluster.CRD {
	return cluster.ReadCRDs(t, "testdata", kinds...)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](got, want T) error {
	if got != want {
		return fmt.Errorf("got %v, want %v", got, want)
	}
	return nil
}
