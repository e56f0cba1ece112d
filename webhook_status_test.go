package konglet

import (
	"errors"
	"fmt"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilerrors "k8s.io/apimachinery/pkg/util/errors"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

func TestAPIErrorsKeepTheirStatus(t *testing.T) {
	invalid := func(path string) error {
		return apierrors.NewInvalid(schema.GroupKind{Kind: "Parcel"}, "p", field.ErrorList{field.Required(field.NewPath(path), "")})
	}
	// Rows share these, so a row fails if an earlier one has changed the host's error.
	size, note, plain := invalid("size"), invalid("note"), errors.New("too heavy")
	forbidden := apierrors.NewForbidden(schema.GroupResource{Resource: "parcels"}, "p", plain)

	for _, tt := range []struct {
		name string
		err  error
		want string
	}{
		{"plain", plain, "400 BadRequest"},
		{"plain ones joined", errors.Join(plain, plain), "400 BadRequest"},
		{"joined", errors.Join(size, note), "422 Invalid Parcel p [size: Required value] [note: Required value]"},
		{"joined with a plain one, and wrapped", fmt.Errorf("no: %w", errors.Join(plain, size)), "422 Invalid Parcel p [: too heavy] [size: Required value]"},
		{"an aggregate", utilerrors.NewAggregate([]error{size, note}), "422 Invalid Parcel p [size: Required value] [note: Required value]"},
		{"invalid", size, "422 Invalid Parcel p [size: Required value]"},
		{"wrapped", Permanent(fmt.Errorf("no: %w", size)), "422 Invalid Parcel p [size: Required value]"},
		{"forbidden", forbidden, "403 Forbidden parcels p"},
		{"the first of two decides", errors.Join(forbidden, size), "403 Forbidden parcels p"},
		{"no details", apierrors.NewServiceUnavailable("later"), "503 ServiceUnavailable"},
		{"quoted, not wrapped", errors.New(forbidden.Error()), "400 BadRequest"},
		{"an error that claims success", &apierrors.StatusError{ErrStatus: metav1.Status{Status: metav1.StatusSuccess, Code: 200, Reason: "Odd"}}, "400 Odd"},
	} {
		status := reviewFailure(tt.err)
		got := fmt.Sprint(status.Code, " ", status.Reason)
		if details := status.Details; details != nil {
			got += " " + details.Kind + " " + details.Name
			for _, cause := range details.Causes {
				got += fmt.Sprintf(" [%s: %s]", cause.Field, cause.Message)
			}
		}
		if got != tt.want || status.Status != metav1.StatusFailure || status.Message != tt.err.Error() {
			t.Errorf("%s: got %q, %s and %q, want %q", tt.name, got, status.Status, status.Message, tt.want)
		}
	}
}
