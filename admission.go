package konglet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// admissionTimeout is well within the ten seconds that the API server waits by default.
const admissionTimeout = 4 * time.Second

// AdmissionWebhooks returns validating webhooks for Kong's plugins and consumers,
// and for their Secrets. They deny a change that makes a plugin which checkPlugin
// has a refusal for, or that makes a username, custom ID or credential a duplicate.
// A refusal is shown to the user, so it must hold no secret.
//
// They need the Controller to be running. Whatever cannot be decided is allowed,
// with a warning: a plugin whose Secret is yet to come, or an error from checkPlugin.
func (c *Controller) AdmissionWebhooks(checkPlugin func(context.Context, *Plugin) (refusal string, err error)) (webhooks []Webhook) {
	for _, row := range enabledKinds(&c.config) {
		switch row.Name {
		case kindKongPlugin, kindKongClusterPlugin:
			webhooks = append(webhooks, admissionWebhook[*kongPlugin](c, row, checkPlugin))
		case kindKongConsumer:
			webhooks = append(webhooks, admissionWebhook[*kongConsumer](c, row, checkPlugin))
		case kindSecret:
			webhooks = append(webhooks, admissionWebhook[*corev1.Secret](c, row, checkPlugin))
		}
	}
	return webhooks
}

// A review compares the cluster with and without one change, and holds only what
// is new against it. So an object that is already wrong can be mended or removed.
type review struct {
	controller    *Controller
	checkPlugin   func(context.Context, *Plugin) (string, error)
	before, after *trial

	denials  []error
	warnings []string
}

func admissionWebhook[T Object](c *Controller, row kindRow, checkPlugin func(context.Context, *Plugin) (string, error)) Webhook {
	return ValidatingWebhook(row.Kind, func(ctx context.Context, change Admission[T]) ([]string, error) {
		old, changed := orNil(change.Old), orNil(change.Object)
		if changed == nil || change.Subresource != "" || !row.clusterScoped && !c.config.watches(changed.GetNamespace()) {
			return nil, nil
		}
		ctx, cancel := context.WithTimeout(ctx, admissionTimeout)
		defer cancel()
		ref := refOf(row.Name, changed)
		r := &review{controller: c, checkPlugin: checkPlugin, before: newTrial(c, ref, old), after: newTrial(c, ref, changed)}
		plugins, consumers := c.dependants(ref)
		errs := []error{r.consumers(ctx, consumers)}
		for _, plugin := range plugins {
			errs = append(errs, r.plugin(ctx, plugin))
		}
		if err := cmp.Or(errs...); err != nil {
			r.warnings = append(r.warnings, fmt.Sprintf("Konglet could not check %s: %v", ref, err))
		}
		return r.warnings, errors.Join(r.denials...)
	})
}

// orNil turns a nil pointer into a nil Object.
func orNil(obj Object) Object {
	if reflect.ValueOf(obj).IsNil() {
		return nil
	}
	return obj
}

// dependants returns the plugins and consumers that a change to an object bears on.
func (c *Controller) dependants(ref ObjectRef) (plugins, consumers []ObjectRef) {
	switch ref.Kind {
	case kindKongConsumer:
		return nil, []ObjectRef{ref}
	case kindKongPlugin, kindKongClusterPlugin:
		return []ObjectRef{ref}, nil
	}
	for _, kind := range []string{kindKongPlugin, kindKongClusterPlugin} {
		plugins = append(plugins, cachedWhere(c, kind, func(plugin *kongPlugin) bool {
			return slices.ContainsFunc(plugin.secretValues(), func(from secretValue) bool { return from.secretOf(plugin) == ref })
		})...)
	}
	return plugins, cachedWhere(c, kindKongConsumer, func(consumer *kongConsumer) bool {
		return consumer.Namespace == ref.Namespace && slices.Contains(consumer.Credentials, ref.Name)
	})
}

func (p *kongPlugin) secretValues() (values []secretValue) {
	if p.ConfigFrom != nil {
		values = append(values, *p.ConfigFrom)
	}
	for _, patch := range p.ConfigPatches {
		values = append(values, patch.ValueFrom)
	}
	return values
}

// A pluginDraft is what a plugin comes to. It is zero for one that is not ours.
type pluginDraft struct {
	plugin   Plugin
	disabled bool
	// broken says why there is no plugin, and so does waiting, if a Secret is missing.
	broken, waiting string
}

func draftPlugin(v *view, ref ObjectRef) (d pluginDraft) {
	spec := get[*kongPlugin](v, ref)
	if spec == nil || ref.Kind == kindKongClusterPlugin && !v.inClass(spec) {
		return d
	}
	for _, from := range spec.secretValues() {
		if _, _, err := v.secretValue(spec, from); err != nil {
			return pluginDraft{waiting: err.Error()}
		}
	}
	p, err := v.plugin(ref)
	if err != nil {
		return pluginDraft{broken: err.Error(), disabled: spec.Disabled}
	}
	p.Source, p.Disabled = Source{}, false // Neither makes a difference to a check.
	return pluginDraft{plugin: *p, disabled: spec.Disabled}
}

func (r *review) plugin(ctx context.Context, ref ObjectRef) (err error) {
	before, after, err := compareTrials(ctx, r, func(v *view) pluginDraft { return draftPlugin(v, ref) })
	if err != nil {
		return err
	}
	before.disabled = before.disabled || after.disabled // Disabling is a way to mend it.
	refusal := after.broken
	switch {
	case reflect.DeepEqual(before, after):
		return nil
	case after.waiting != "":
		r.warnings = append(r.warnings, fmt.Sprintf("%s has no config yet: %s", ref, after.waiting))
	case after.plugin.Name != "" && r.checkPlugin != nil:
		refusal, err = r.checkPlugin(ctx, &after.plugin)
	}
	if refusal != "" {
		r.denials = append(r.denials, fmt.Errorf("%s: %s", ref, refusal))
	}
	return err
}

// A claimant wants a name or a credential for a consumer.
type claimant struct {
	// claim is a group. Its Name may be a secret's digest, and is never shown.
	claim, consumer ObjectRef
	// holder is the consumer, or the Secret that it has the credential from.
	holder ObjectRef
}

func claimantsOf(v *view, consumers []ObjectRef) (all []claimant) {
	for _, ref := range consumers {
		if get[*kongConsumer](v, ref) == nil {
			continue
		}
		if res := draftConsumer(v, ref); res != nil {
			for _, name := range res.consumer.names {
				all = append(all, claimant{name, ref, ref})
			}
			for _, c := range res.consumer.credentials {
				if c.claim != (ObjectRef{}) {
					all = append(all, claimant{c.claim, ref, c.Source.ObjectRef})
				}
			}
		}
	}
	return all
}

func (r *review) consumers(ctx context.Context, consumers []ObjectRef) error {
	before, after, err := compareTrials(ctx, r, func(v *view) []claimant { return claimantsOf(v, consumers) })
	if err != nil {
		return err
	}
	for _, c := range after {
		same := func(other claimant) bool { return other.claim == c.claim }
		others := slices.DeleteFunc(slices.Clone(after), func(other claimant) bool { return !same(other) || other == c })
		if had := slices.DeleteFunc(slices.Clone(before), func(other claimant) bool { return !same(other) }); len(others) < len(had) {
			continue // It has no more claimants than before.
		}
		rivals, err := r.controller.pipeline.usersOf(ctx, c.claim)
		if err != nil {
			return err
		}
		rivals = slices.DeleteFunc(rivals, func(rival ObjectRef) bool { return slices.Contains(consumers, rival) })
		for _, other := range others {
			rivals = append(rivals, other.consumer)
		}
		if len(rivals) == 0 {
			continue
		}
		whose := c.holder.String()
		if c.holder != c.consumer {
			whose += ", a credential of " + c.consumer.String() + ","
		}
		r.denials = append(r.denials, fmt.Errorf("the %s of %s is already used by %s", c.claim.Kind, whose, rivals[0]))
		return nil
	}
	return nil
}

func compareTrials[T any](ctx context.Context, r *review, decide func(*view) T) (before, after T, err error) {
	if err = r.before.run(ctx, func(v *view) { before = decide(v) }); err == nil {
		err = r.after.run(ctx, func(v *view) { after = decide(v) })
	}
	return before, after, err
}
