package konglet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
)

// admissionTimeout is well within the ten seconds that the API server waits by default.
const admissionTimeout = 4 * time.Second

// A kongAdmission is the admission webhook for Kong's plugins and consumers, and for
// their Secrets. It runs the rules' own functions on the cluster with and without a
// change, and denies only the faults that the change adds. So an object that is already
// wrong can still be mended or removed.
type kongAdmission struct {
	settings *settings
	kinds    *kindSet
	log      logr.Logger
	// stores are the caches of the enabled kinds, by name.
	stores map[string]*store
	fetch  fetchFunc
	// usersOf returns the objects that are in one of the resolver's groups now.
	usersOf func(context.Context, ObjectRef) ([]ObjectRef, error)
	// checkPlugin may be nil.
	checkPlugin func(context.Context, *Plugin) (refusal string, err error)
}

func (a *kongAdmission) webhooks() (webhooks []Webhook) {
	for _, row := range a.kinds.enabled {
		switch row.Name {
		case kindKongPlugin, kindKongClusterPlugin:
			webhooks = append(webhooks, admissionWebhook[*kongPlugin](a, row))
		case kindKongConsumer:
			webhooks = append(webhooks, admissionWebhook[*kongConsumer](a, row))
		case kindSecret:
			webhooks = append(webhooks, admissionWebhook[*corev1.Secret](a, row))
		}
	}
	return webhooks
}

// An admissionCheck is the work on one change.
type admissionCheck struct {
	*kongAdmission
	before, after *trial

	denials  []error
	warnings []string
}

func admissionWebhook[T Object](a *kongAdmission, row *kindRow) Webhook {
	return ValidatingWebhook(row.Kind, func(ctx context.Context, change Admission[T]) ([]string, error) {
		old, changed := orNil(change.Old), orNil(change.Object)
		if changed == nil || change.Subresource != "" {
			return nil, nil
		}
		if !row.clusterScoped && !a.settings.watches(changed.GetNamespace()) {
			return nil, nil
		}
		ctx, cancel := context.WithTimeout(ctx, admissionTimeout)
		defer cancel()
		ref := refOf(row.Name, changed)
		r := &admissionCheck{kongAdmission: a, before: a.newTrial(ref, old), after: a.newTrial(ref, changed)}
		plugins, consumers := a.dependants(ref)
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
func (a *kongAdmission) dependants(ref ObjectRef) (plugins, consumers []ObjectRef) {
	switch ref.Kind {
	case kindKongConsumer:
		return nil, []ObjectRef{ref}
	case kindKongPlugin, kindKongClusterPlugin:
		return []ObjectRef{ref}, nil
	}
	for _, kind := range []string{kindKongPlugin, kindKongClusterPlugin} {
		plugins = append(plugins, cachedWhere(a.stores[kind], func(plugin *kongPlugin) bool {
			return slices.ContainsFunc(plugin.secretValues(), func(from secretValue) bool { return from.secretOf(plugin) == ref })
		})...)
	}
	return plugins, cachedWhere(a.stores[kindKongConsumer], func(consumer *kongConsumer) bool {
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

// A pluginDraft is a resolved plugin, or the reason that there is none. It is zero
// for a plugin that is not ours.
type pluginDraft struct {
	plugin   Plugin
	disabled bool
	// If there is no plugin, one of these says why: waiting if a Secret is missing, and
	// broken for any other cause.
	broken, waiting string
}

func draftPlugin(v *view, ref ObjectRef) (d pluginDraft) {
	spec := get[*kongPlugin](v, ref)
	if spec == nil || (v.row(ref.Kind).usesIngressClass && !v.inClass(spec)) {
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

// plugin denies the change if it leaves a plugin different from before, and broken.
func (r *admissionCheck) plugin(ctx context.Context, ref ObjectRef) (err error) {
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
	// origin is the consumer, or the Secret that it has the credential from.
	origin ObjectRef
}

func claimantsOf(v *view, consumers []ObjectRef) (all []claimant) {
	for _, ref := range consumers {
		if get[*kongConsumer](v, ref) == nil {
			continue
		}
		if res := draftConsumer(v, ref); res != nil {
			draft := detailsOf[*consumerDraft](res)
			for _, name := range draft.names {
				all = append(all, claimant{name, ref, ref})
			}
			for _, c := range draft.credentials {
				if c.claim != (ObjectRef{}) {
					all = append(all, claimant{c.claim, ref, c.Source.ObjectRef})
				}
			}
		}
	}
	return all
}

// consumers denies the change if it has one of these consumers claim a name or a
// credential that is taken.
func (r *admissionCheck) consumers(ctx context.Context, consumers []ObjectRef) error {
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
		rivals, err := r.usersOf(ctx, c.claim)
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
		whose := c.origin.String()
		if c.origin != c.consumer {
			whose += ", a credential of " + c.consumer.String() + ","
		}
		r.denials = append(r.denials, fmt.Errorf("the %s of %s is already used by %s", c.claim.Kind, whose, rivals[0]))
		return nil
	}
	return nil
}

func compareTrials[T any](ctx context.Context, r *admissionCheck, decide func(*view) T) (before, after T, err error) {
	err = r.before.run(ctx, func(v *view) { before = decide(v) })
	if err == nil {
		err = r.after.run(ctx, func(v *view) { after = decide(v) })
	}
	return before, after, err
}

// A trial lets a rule's functions see the cluster as it would be with one object
// changed. It has a resolver of its own, which it fills from the caches as the
// functions read, so it neither disturbs the pipeline nor keeps it waiting.
type trial struct {
	resolver *resolver
	stores   map[string]*store
	fetch    fetchFunc
	// loaded has the objects that the resolver has been given, or told are missing.
	loaded map[ObjectRef]bool
}

// newTrial starts a trial in which ref is obj, or is missing if obj is nil.
func (a *kongAdmission) newTrial(ref ObjectRef, obj Object) *trial {
	t := &trial{resolver: newResolver(a.settings, a.kinds, a.log), stores: a.stores, fetch: a.fetch, loaded: map[ObjectRef]bool{}}
	t.put(ref, obj)
	if secret, ok := obj.(*corev1.Secret); ok {
		t.put(contentsRef(ref), &contents{version: secret.ResourceVersion, data: secret.Data})
	}
	return t
}

// put writes straight into a cell. A trial calls the functions that it needs
// itself, and never has the resolver run a rule.
func (t *trial) put(ref ObjectRef, obj Object) {
	t.resolver.cell(cellID{tableObjects, ref}).object, t.loaded[ref] = obj, true
}

// run calls decide, loads the objects that it tried to read, and calls it again,
// until it reads nothing new. The last call has seen all that it needs.
func (t *trial) run(ctx context.Context, decide func(*view)) error {
	for known := -1; known != len(t.loaded); {
		known = len(t.loaded)
		v := t.resolver.newView()
		decide(v)
		for _, read := range v.reads {
			if s := t.stores[read.Kind]; s != nil && !t.loaded[read.ObjectRef] {
				t.put(read.ObjectRef, s.get(read.key()))
			}
		}
		for ref := range t.resolver.unfetched {
			held, err := t.fetch(ctx, ref)
			if err != nil {
				return err
			}
			held.version = get[Object](v, ref).GetResourceVersion()
			t.put(contentsRef(ref), held)
			delete(t.resolver.unfetched, ref)
		}
	}
	return nil
}

// cachedWhere returns the objects for which match holds, in order. The store is
// nil for a kind that is switched off.
func cachedWhere[T Object](s *store, match func(T) bool) (refs []ObjectRef) {
	if s == nil {
		return nil
	}
	found := slices.DeleteFunc(s.indexer.List(), func(obj any) bool { typed, ok := obj.(T); return !ok || !match(typed) })
	for _, obj := range sorted[T](found) {
		refs = append(refs, refOf(s.kind.Name, obj))
	}
	return refs
}
