package konglet

import (
	"encoding/json"
	"slices"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// A parcel has no TypeMeta, and fields that are written even when zero.
type parcel struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Size  int64        `json:"size"`
		Note  string       `json:"note"`
		Items []parcelItem `json:"items,omitempty"`
	} `json:"spec"`
	Stamp string `json:"a/b,omitempty"`
}

type parcelItem struct {
	Name string `json:"name,omitempty"`
	Unit string `json:"unit,omitempty"`
}

func TestPatchHoldsOnlyWhatWasEdited(t *testing.T) {
	const items = `{"spec":{"items":[{"name":"a","x":1},{"name":"b","x":2}]}}`
	spec := func(value string) string { return `[{"op":"add","path":"/spec","value":` + value + `}]` }
	setUnits := func(p *parcel) {
		for i := range p.Spec.Items {
			p.Spec.Items[i].Unit = "g"
		}
	}
	for _, tt := range []struct {
		name, raw string
		edit      func(*parcel)
		want      string
	}{
		{"nothing", `{"x":1,"spec":{"x":2}}`, func(*parcel) {}, ""},
		{"beside unknown fields", `{"x":1,"spec":{"x":9007199254740993}}`, func(p *parcel) { p.Spec.Size = 3 }, spec(`{"size":3,"x":9007199254740993}`)},
		{"under a missing parent", `{}`, func(p *parcel) { p.Spec.Size = 3 }, spec(`{"size":3}`)},
		{"under a null parent", `{"spec":null}`, func(p *parcel) { p.Spec.Size = 3 }, spec(`{"size":3}`)},
		{"a cleared field", `{"a/b":"s"}`, func(p *parcel) { p.Stamp = "" }, `[{"op":"remove","path":"/a~1b","value":null}]`},
		{"every item", items, setUnits, spec(`{"items":[{"name":"a","unit":"g","x":1},{"name":"b","unit":"g","x":2}]}`)},
		{"items with no known field", `{"spec":{"items":[{"x":1},{"x":2}]}}`, setUnits, spec(`{"items":[{"unit":"g","x":1},{"unit":"g","x":2}]}`)},
		{"one of two like items", `{"spec":{"items":[{"x":1},{"x":2}]}}`, func(p *parcel) { p.Spec.Items[0].Unit = "g" }, spec(`{"items":[{"unit":"g","x":1},{"x":2}]}`)},
		{"a renamed item", items, func(p *parcel) { p.Spec.Items[0].Name = "c" }, spec(`{"items":[{"name":"c","x":1},{"name":"b","x":2}]}`)},
		{"a removed item", items, func(p *parcel) { p.Spec.Items = p.Spec.Items[1:] }, spec(`{"items":[{"name":"b","x":2}]}`)},
		{"items added, moved and edited", items, func(p *parcel) {
			p.Spec.Items = append(p.Spec.Items, parcelItem{Name: "c"})
			slices.Reverse(p.Spec.Items)
			setUnits(p)
		}, spec(`{"items":[{"name":"c","unit":"g"},{"name":"b","unit":"g","x":2},{"name":"a","unit":"g","x":1}]}`)},
	} {
		t.Run(tt.name, func(t *testing.T) {
			var p parcel
			if err := json.Unmarshal([]byte(tt.raw), &p); err != nil {
				t.Fatal(err)
			}
			got, err := patchFor([]byte(tt.raw), &p, func() error { tt.edit(&p); return nil })
			if err != nil || string(got) != tt.want {
				t.Errorf("got  %s, %v\nwant %s", got, err, tt.want)
			}
		})
	}
}
