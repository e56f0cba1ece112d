package konglet

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	utiljson "k8s.io/apimachinery/pkg/util/json"
)

// ConversionWebhook converts objects of kind from one version to another. out
// arrives with in's metadata, and convert fills in the rest: what it does not
// copy is lost. kind's Versions are not consulted.
//
// Conversions chain, so it is enough to convert each version to and from one
// hub. Every one needs a way back.
func ConversionWebhook[From, To Object](kind Kind, from, to string, convert func(ctx context.Context, in From, out To) error) Webhook {
	step := conversionStep{from, to, func(ctx context.Context, raw []byte) ([]byte, error) {
		var in From
		var out To
		var head objectHead
		if err := errors.Join(utiljson.Unmarshal(raw, &in), utiljson.Unmarshal(raw, &head)); err != nil {
			return nil, err
		}
		head.APIVersion = schema.GroupVersion{Group: kind.Group, Version: to}.String()
		if err := recode(head, &out); err != nil {
			return nil, err
		}
		if err := convert(ctx, in, out); err != nil {
			return nil, err
		}
		// To need not have these two fields, and convert may have overwritten them.
		var fields map[string]any
		if err := recode(out, &fields); err != nil {
			return nil, err
		}
		fields["apiVersion"], fields["kind"] = head.APIVersion, head.Kind
		return json.Marshal(fields)
	}}
	kind.Versions = []string{from, to}
	return Webhook{func(h *webhookHandler) error {
		return errors.Join(
			checkWebhook[From](kind, convert != nil), checkWebhookType[To](kind),
			h.converters.add(schema.GroupKind{Group: kind.Group, Kind: kind.Name}, step),
		)
	}}
}

// An objectHead is the part of an object that every version has.
type objectHead struct {
	metav1.TypeMeta
	Metadata metav1.ObjectMeta `json:"metadata"`
}

type conversionStep struct {
	from, to string
	convert  func(context.Context, []byte) ([]byte, error)
}

type converters map[schema.GroupKind][]conversionStep

func (c converters) add(kind schema.GroupKind, step conversionStep) error {
	if step.from == step.to {
		return fmt.Errorf("%s has a conversion from %s to itself", kind.Kind, step.from)
	}
	if route, _ := c.route(kind, step.from, step.to); len(route) == 1 {
		return fmt.Errorf("%s has two conversions from %s to %s", kind.Kind, step.from, step.to)
	}
	c[kind] = append(c[kind], step)
	return nil
}

// check finds the conversions that would store what could not be read again.
func (c converters) check() error {
	var errs []error
	for kind, steps := range c {
		for _, step := range steps {
			_, err := c.route(kind, step.to, step.from)
			errs = append(errs, err)
		}
	}
	return errors.Join(errs...)
}

// route returns the shortest chain of steps between two versions.
func (c converters) route(kind schema.GroupKind, from, to string) ([]conversionStep, error) {
	routes := map[string][]conversionStep{from: nil}
	for queue := []string{from}; len(queue) > 0; queue = queue[1:] {
		at := queue[0]
		if at == to {
			return routes[at], nil
		}
		for _, step := range c[kind] {
			if _, seen := routes[step.to]; step.from == at && !seen {
				routes[step.to] = append(slices.Clone(routes[at]), step)
				queue = append(queue, step.to)
			}
		}
	}
	return nil, fmt.Errorf("%s has no conversion from %s to %s", kind.Kind, from, to)
}

func (c converters) convert(ctx context.Context, raw []byte, apiVersion string) ([]byte, error) {
	var head objectHead
	if err := utiljson.Unmarshal(raw, &head); err != nil {
		return nil, fmt.Errorf("cannot read an object: %w", err)
	}
	from, to := head.GroupVersionKind(), schema.FromAPIVersionAndKind(apiVersion, head.Kind)
	subject := ObjectRef{Kind: head.Kind, Namespace: head.Metadata.Namespace, Name: head.Metadata.Name}
	if from.Group != to.Group {
		return nil, fmt.Errorf("cannot convert %s from %q to %q", subject, head.APIVersion, apiVersion)
	}
	route, err := c.route(from.GroupKind(), from.Version, to.Version)
	for _, step := range route {
		raw, err = step.convert(ctx, raw)
		if err != nil {
			return nil, fmt.Errorf("converting %s from %s to %s: %w", subject, step.from, step.to, err)
		}
	}
	return raw, err
}

// A conversionReview is a ConversionReview of v1 or v1beta1. Their own package would link all the
// types of a CRD into every host.
type conversionReview struct {
	metav1.TypeMeta
	Request *struct {
		UID               types.UID              `json:"uid"`
		DesiredAPIVersion string                 `json:"desiredAPIVersion"`
		Objects           []runtime.RawExtension `json:"objects"`
	} `json:"request,omitempty"`
	Response *conversionResponse `json:"response,omitempty"`
}

type conversionResponse struct {
	UID              types.UID              `json:"uid"`
	ConvertedObjects []runtime.RawExtension `json:"convertedObjects"`
	Result           metav1.Status          `json:"result"`
}

func (h *webhookHandler) conversion(w http.ResponseWriter, r *http.Request) {
	var review conversionReview
	if !readReview(w, r, maxConversionReview, "apiextensions.k8s.io", "ConversionReview", &review) {
		return
	}
	objects := review.Request.Objects
	err := callWebhook(r.Context(), h.log.WithValues("webhook", "conversion"), func(ctx context.Context) (err error) {
		for i := 0; i < len(objects) && err == nil; i++ {
			objects[i].Raw, err = h.converters.convert(ctx, objects[i].Raw, review.Request.DesiredAPIVersion)
		}
		return err
	})
	response := &conversionResponse{UID: review.Request.UID}
	if err != nil {
		response.Result = *reviewFailure(err)
	} else {
		response.Result.Status, response.ConvertedObjects = metav1.StatusSuccess, objects
	}
	writeReview(w, conversionReview{TypeMeta: review.TypeMeta, Response: response})
}
