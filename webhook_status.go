package konglet

import (
	"errors"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilerrors "k8s.io/apimachinery/pkg/util/errors"
)

// reviewFailure turns a webhook's error into the status that its user gets. The message
// is always the whole error's, with whatever was wrapped around an API error.
func reviewFailure(err error) *metav1.Status {
	status := &metav1.Status{Status: metav1.StatusFailure, Message: err.Error()}
	status.Code, status.Reason = http.StatusBadRequest, metav1.StatusReasonBadRequest
	if errors.Is(err, errWebhookPanic) {
		status.Code, status.Reason = http.StatusInternalServerError, metav1.StatusReasonInternalError
		return status
	}

	parts := joinedErrors(err)
	var causes []metav1.StatusCause
	found := false
	for _, part := range parts {
		own, isAPIError := apiStatusOf(part)
		if isAPIError && !found {
			found = true
			status.Code, status.Reason, status.Details = max(own.Code, http.StatusBadRequest), own.Reason, own.Details.DeepCopy()
		}
		if own.Details != nil && len(own.Details.Causes) > 0 {
			causes = append(causes, own.Details.Causes...)
		} else {
			causes = append(causes, metav1.StatusCause{Message: part.Error()})
		}
	}
	// Of an Invalid status kubectl prints only the causes, so each joined error must be among them.
	if len(parts) > 1 && status.Reason == metav1.StatusReasonInvalid && status.Details != nil {
		status.Details.Causes = causes
	}
	return status
}

func apiStatusOf(err error) (_ metav1.Status, ok bool) {
	var apiError apierrors.APIStatus
	if !errors.As(err, &apiError) {
		return metav1.Status{}, false
	}
	return apiError.Status(), true
}

// joinedErrors returns the errors that were joined to make err, or else err alone.
func joinedErrors(err error) (parts []error) {
	var members []error
	for inner := err; inner != nil && members == nil; inner = errors.Unwrap(inner) {
		switch joined := inner.(type) { //nolint:errorlint // The loop does the unwrapping.
		case interface{ Unwrap() []error }:
			members = joined.Unwrap()
		case utilerrors.Aggregate:
			members = joined.Errors()
		}
	}
	if len(members) == 0 {
		return []error{err}
	}
	for _, member := range members {
		parts = append(parts, joinedErrors(member)...)
	}
	return parts
}
