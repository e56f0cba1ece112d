package konglet

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"reflect"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/go-logr/logr"
	admissionv1 "k8s.io/api/admission/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/utils/ptr"
)

// The API server takes objects of up to 3 MiB. An admission review holds two,
// and a conversion review may hold a whole list.
const (
	maxAdmissionReview  = 16 << 20
	maxConversionReview = 128 << 20
)

// A Webhook is one function of a host's, ready for [NewWebhookHandler]. Make it
// with [ValidatingWebhook], [DefaultingWebhook] or [ConversionWebhook].
type Webhook struct {
	register func(*webhookHandler) error
}

// An Admission is a change that the API server is about to make.
type Admission[T Object] struct {
	Operation admissionv1.Operation
	// Object is nil for a deletion.
	Object T
	// Old is nil for a creation. It holds as much of the stored object as T can
	// decode, so that a broken object can still be mended or deleted.
	Old T
	// Subresource is, for example, "status". It is empty for the object itself.
	Subresource string
	User        authenticationv1.UserInfo
	// DryRun means that nothing will be stored, so there must be no side effect.
	DryRun bool
}

// An admitter fills in a response, or returns the reason to deny the request.
type admitter func(context.Context, *admissionv1.AdmissionRequest, *admissionv1.AdmissionResponse) error

// ValidatingWebhook checks changes to objects of any of kind's Versions. An
// error denies the change. Its text and the warnings are shown to the user.
//
// If the error is or wraps one of the API's, such as apierrors.NewInvalid returns,
// the user gets its code, reason and details. Any other is a 400.
func ValidatingWebhook[T Object](kind Kind, validate func(context.Context, Admission[T]) (warnings []string, err error)) Webhook {
	admit := func(ctx context.Context, request *admissionv1.AdmissionRequest, response *admissionv1.AdmissionResponse) error {
		change, err := readAdmission[T](request)
		if err == nil {
			response.Warnings, err = validate(ctx, change)
		}
		return err
	}
	return Webhook{func(h *webhookHandler) error {
		return errors.Join(checkWebhook[T](kind, validate != nil), h.validators.add(kind, admit))
	}}
}

// DefaultingWebhook lets setDefaults alter the Admission's Object before it is
// stored. Only what it alters is patched, so fields that T lacks are kept. An
// error denies the change, as in [ValidatingWebhook]. It is not called for a deletion.
func DefaultingWebhook[T Object](kind Kind, setDefaults func(context.Context, Admission[T]) error) Webhook {
	admit := func(ctx context.Context, request *admissionv1.AdmissionRequest, response *admissionv1.AdmissionResponse) error {
		change, err := readAdmission[T](request)
		if err != nil || request.Operation == admissionv1.Delete {
			return err
		}
		patch, err := patchFor(request.Object.Raw, change.Object, func() error { return setDefaults(ctx, change) })
		if patch != nil {
			response.Patch, response.PatchType = patch, new(admissionv1.PatchTypeJSONPatch)
		}
		return err
	}
	return Webhook{func(h *webhookHandler) error {
		return errors.Join(checkWebhook[T](kind, setDefaults != nil), h.defaulters.add(kind, admit))
	}}
}

func checkWebhook[T Object](kind Kind, hasFunc bool) error {
	errs := []error{kind.validate(), checkWebhookType[T](kind)}
	if !hasFunc {
		errs = append(errs, fmt.Errorf("a webhook for %s has no function", kind.Name))
	}
	return errors.Join(errs...)
}

// checkWebhookType lets a type pass whose ObjectMeta lacks its tag, unlike a Cache's. A
// webhook that reads only the spec works with one.
func checkWebhookType[T Object](kind Kind) error {
	if t := reflect.TypeFor[T](); t.Kind() != reflect.Pointer {
		return fmt.Errorf("a webhook for %s needs a pointer to a struct, not %v", kind.Name, t)
	}
	return nil
}

func readAdmission[T Object](request *admissionv1.AdmissionRequest) (Admission[T], error) {
	change := Admission[T]{
		Operation:   request.Operation,
		Subresource: request.SubResource,
		User:        request.UserInfo,
		DryRun:      ptr.Deref(request.DryRun, false),
	}
	_ = utiljson.Unmarshal(request.OldObject.Raw, &change.Old) // See the field's comment.
	if request.Operation == admissionv1.Delete {
		return change, nil
	}
	if err := utiljson.Unmarshal(request.Object.Raw, &change.Object); err != nil {
		return change, fmt.Errorf("cannot read %s: %w", subjectOf(request), err)
	}
	return change, nil
}

func subjectOf(request *admissionv1.AdmissionRequest) ObjectRef {
	return ObjectRef{Kind: request.Kind.Kind, Namespace: request.Namespace, Name: request.Name}
}

// admitters are the webhooks of one role, "validating" or "defaulting".
type admitters struct {
	role   string
	byKind map[schema.GroupVersionKind]admitter
}

func (a admitters) add(kind Kind, admit admitter) error {
	var errs []error
	for _, version := range kind.Versions {
		gvk := schema.GroupVersionKind{Group: kind.Group, Version: version, Kind: kind.Name}
		if a.byKind[gvk] != nil {
			errs = append(errs, fmt.Errorf("%s %s has two %s webhooks", kind.Name, version, a.role))
		}
		a.byKind[gvk] = admit
	}
	return errors.Join(errs...)
}

// kubebuilderPaths returns the path that kubebuilder's markers give to each kind and
// version, escaped for a pattern. The core group leaves two dashes in a row. Two groups
// can share a path, which does no harm, since the review says what its kind is.
func (a admitters) kubebuilderPaths(verb string) []string {
	var paths []string
	for gvk := range a.byKind {
		words := []string{verb, strings.ReplaceAll(gvk.Group, ".", "-"), gvk.Version, strings.ToLower(gvk.Kind)}
		paths = append(paths, "/"+url.PathEscape(strings.Join(words, "-")))
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

type webhookHandler struct {
	log                    logr.Logger
	validators, defaulters admitters
	converters             converters
}

// NewWebhookHandler serves webhooks, and reports all that is wrong with them in
// one error. Each path takes every kind, in reviews of v1 or v1beta1:
//
//	/validate  validating webhooks; a kind or version that has none is denied
//	/          the same, but a kind or version that has none is allowed
//	/default   defaulting webhooks; a kind or version that has none is denied
//	/convert   conversion webhooks
//
// A kind that has a webhook also gets kubebuilder's path for it, such as
// /validate-example-com-v1-database or /mutate--v1-pod.
//
// An admission review may be 16 MiB, and a conversion review 128 MiB. A webhook
// that panics fails its review and is logged. Webhooks find logger in their
// context.
func NewWebhookHandler(logger logr.Logger, webhooks ...Webhook) (http.Handler, error) {
	h := &webhookHandler{
		log:        logger,
		validators: admitters{"validating", map[schema.GroupVersionKind]admitter{}},
		defaulters: admitters{"defaulting", map[schema.GroupVersionKind]admitter{}},
		converters: converters{},
	}
	var errs []error
	for i, webhook := range webhooks {
		if webhook.register == nil {
			errs = append(errs, fmt.Errorf("webhook %d is the zero Webhook", i))
			continue
		}
		errs = append(errs, webhook.register(h))
	}
	if err := errors.Join(append(errs, h.converters.check())...); err != nil {
		return nil, err
	}
	mux := http.NewServeMux()
	mux.Handle("POST /{$}", h.admission(h.validators, true))
	for _, path := range append(h.validators.kubebuilderPaths("validate"), "/validate") {
		mux.Handle("POST "+path, h.admission(h.validators, false))
	}
	for _, path := range append(h.defaulters.kubebuilderPaths("mutate"), "/default") {
		mux.Handle("POST "+path, h.admission(h.defaulters, false))
	}
	mux.HandleFunc("POST /convert", h.conversion)
	return mux, nil
}

func (h *webhookHandler) admission(hooks admitters, allowOthers bool) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var review admissionv1.AdmissionReview // v1beta1 has the same fields.
		if !readReview(w, r, maxAdmissionReview, admissionv1.GroupName, "AdmissionReview", &review) {
			return
		}
		request := review.Request
		gvk := schema.GroupVersionKind(request.Kind)
		response := &admissionv1.AdmissionResponse{UID: request.UID}
		var err error
		if admit := hooks.byKind[gvk]; admit != nil {
			logger := h.log.WithValues("webhook", hooks.role, "object", subjectOf(request).String())
			err = callWebhook(r.Context(), logger, func(ctx context.Context) error { return admit(ctx, request, response) })
		} else if !allowOthers {
			err = fmt.Errorf("no %s webhook is registered for %s %s", hooks.role, gvk.GroupVersion(), gvk.Kind)
		}
		response.Allowed = err == nil
		if err != nil {
			response.Result = reviewFailure(err)
		}
		writeReview(w, admissionv1.AdmissionReview{TypeMeta: review.TypeMeta, Response: response})
	}
}

// readReview decodes a review that has a request, or else refuses it.
func readReview(w http.ResponseWriter, r *http.Request, limit int64, group, kind string, review any) bool {
	body, err := []byte(nil), error(&http.MaxBytesError{Limit: limit})
	if r.ContentLength <= limit {
		body, err = io.ReadAll(http.MaxBytesReader(w, r.Body, limit))
	}
	if errors.As(err, new(*http.MaxBytesError)) {
		http.Error(w, fmt.Sprintf("the %s is over the limit of %d MiB", kind, limit>>20), http.StatusRequestEntityTooLarge)
		return false
	}
	if err == nil {
		err = decodeReview(body, group, kind, review)
	}
	if err != nil {
		http.Error(w, fmt.Sprintf("malformed %s: %v", kind, err), http.StatusBadRequest)
	}
	return err == nil
}

func decodeReview(body []byte, group, kind string, review any) error {
	var head struct {
		metav1.TypeMeta
		Request struct {
			UID string `json:"uid"`
		} `json:"request"`
	}
	err := utiljson.Unmarshal(body, &head)
	knownVersion := head.APIVersion == group+"/v1" || head.APIVersion == group+"/v1beta1"
	switch {
	case err != nil:
		return err
	case head.Kind != kind || !knownVersion:
		return fmt.Errorf("got kind %.100q of %.100q, want %s/v1 or v1beta1", head.Kind, head.APIVersion, group)
	case head.Request.UID == "":
		return errors.New("request.uid is missing")
	}
	return utiljson.Unmarshal(body, review)
}

func writeReview(w http.ResponseWriter, review any) {
	w.Header().Set("Content-Type", runtime.ContentTypeJSON)
	_ = json.NewEncoder(w).Encode(review) // Fails only if the API server has hung up.
}

// errWebhookPanic leaves out the panic's value, which is not for the API's users.
var errWebhookPanic = errors.New("the webhook panicked; its log says where")

func callWebhook(ctx context.Context, logger logr.Logger, call func(context.Context) error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			logger.Error(fmt.Errorf("%v", value), "A webhook panicked", "stack", string(debug.Stack()))
			err = errWebhookPanic
		}
	}()
	return call(logr.NewContext(ctx, logger))
}
