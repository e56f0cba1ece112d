package konglet

import (
	"encoding/json"
	"reflect"
	"testing"
)

func TestStatusWriteChangesOnlyWhatWasEdited(t *testing.T) {
	type withStatus struct {
		Status struct {
			Struct  struct{}  `json:"struct,omitzero"`
			Pointer *struct{} `json:"pointer,omitempty"`
		} `json:"status"`
	}
	type editCase struct {
		Name                string
		Generation          int64
		Stored              json.RawMessage
		Before, After, Want jsonFields
	}
	for _, test := range readCases[editCase](t, "testdata/statusedits.yaml") {
		t.Run(test.Name, func(t *testing.T) {
			raw, _ := json.Marshal(jsonFields{"spec": json.RawMessage("1"), "status": test.Stored})
			got, err := statusEdit{test.Before, test.After, test.Generation, reflect.TypeFor[withStatus]()}.applyTo(raw)
			want, _ := json.Marshal(test.Want)
			if err != nil || string(got["status"]) != string(want) || string(got["spec"]) != "1" {
				t.Errorf("got %s and %v, want the status %s", got, err, want)
			}
		})
	}
}
