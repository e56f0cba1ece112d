package konglet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/go-logr/logr"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
)

const (
	// admissionTimeout is when a check is told to stop, and to give what it has found so far.
	admissionTimeout = 3500 * time.Millisecond
	// admissionDeadline is when the webhook answers without a check that has not stopped.
	// It leaves time to reply within 4 s, of the ten that the API server waits by default.
	admissionDeadline = 3800 * time.Millisecond

	// trialFetches is how many Secrets one check fetches at once.
	trialFetches = 8
)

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
		return a.checkInTime(ctx, refOf(row.Name, changed), old, changed)
	})
}

// checkInTime answers by the deadline, even if the check waits for something that is
// deaf to its context, such as a busy pipeline or a host's checkPlugin.
func (a *kongAdmission) checkInTime(ctx context.Context, ref ObjectRef, old, changed Object) (warnings []string, _ error) {
	ctx, cancel := context.WithTimeout(ctx, admissionTimeout)
	defer cancel()
	r := &admissionCheck{kongAdmission: a, before: a.newTrial(ref, old), after: a.newTrial(ref, changed)}
	unchecked := func(err error) string { return fmt.Sprintf("Konglet could not check %s: %v", ref, err) }
	done := make(chan error, 1)
	go func() {
		defer func() {
			if value := recover(); value != nil {
				logPanic(a.log, "admitting "+ref.String(), value)
				done <- errors.New("the check failed; the log has the details")
			}
		}()
		done <- r.check(ctx, ref)
	}()
	select {
	case err := <-done:
		if err != nil {
			r.warnings = append(r.warnings, unchecked(err))
		}
		return r.warnings, errors.Join(r.denials...)
	case <-time.After(admissionDeadline):
		return []string{unchecked(context.DeadlineExceeded)}, nil
	}
}

// check goes on past what cannot be checked, and returns the first such error.
func (r *admissionCheck) check(ctx context.Context, ref ObjectRef) error {
	plugins, consumers := r.dependants(ref)
	err := r.consumers(ctx, consumers)
	if ref.Kind == kindSecret {
		err = cmp.Or(err, r.credential(ctx, ref, consumers))
	}
	for _, plugin := range plugins {
		if len(r.denials) >= maxFaults {
			break
		}
		err = cmp.Or(err, r.plugin(ctx, plugin))
	}
	return err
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
			return slices.Contains(plugin.secrets(), ref)
		})...)
	}
	return plugins, cachedWhere(a.stores[kindKongConsumer], func(consumer *kongConsumer) bool {
		return consumer.Namespace == ref.Namespace && slices.Contains(consumer.Credentials, ref.Name)
	})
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
	p, err := v.plugin(ref)
	if missing, ok := errors.AsType[missingValue](err); ok {
		return pluginDraft{waiting: missing.Error()}
	}
	if err != nil {
		return pluginDraft{broken: err.Error(), disabled: spec.Disabled}
	}
	d = pluginDraft{plugin: *p, disabled: spec.Disabled}
	d.plugin.Source, d.plugin.Disabled = Source{}, false // Neither makes a difference to a check.
	return d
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
		r.warnings = addMessages(r.warnings, fmt.Sprintf("%s has no config yet: %s", ref, after.waiting))
	case after.plugin.Name != "" && r.checkPlugin != nil:
		refusal, err = r.checkPlugin(ctx, &after.plugin)
	}
	if refusal != "" {
		r.denials = append(r.denials, fmt.Errorf("%s: %s", ref, refusal))
	}
	return err
}

// credential denies an edit that breaks a Secret which is a credential of one of our consumers.
func (r *admissionCheck) credential(ctx context.Context, secret ObjectRef, consumers []ObjectRef) error {
	type verdict struct {
		holder ObjectRef
		fault  error
	}
	before, after, err := compareTrials(ctx, r, func(v *view) verdict {
		i := slices.IndexFunc(consumers, func(ref ObjectRef) bool { return get[Object](v, ref) != nil && draftConsumerOrGroup(v, ref) != nil })
		if i < 0 {
			return verdict{}
		}
		_, fault := v.credential(secret)
		return verdict{consumers[i], fault}
	})
	if err == nil && before.fault == nil && after.fault != nil {
		r.denials = append(r.denials, fmt.Errorf("%s would lose a credential: %w", after.holder, after.fault))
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
	had, have, changing := map[ObjectRef]int{}, map[ObjectRef][]claimant{}, map[ObjectRef]bool{}
	for _, c := range before {
		had[c.claim]++
	}
	for _, c := range after {
		have[c.claim] = append(have[c.claim], c)
	}
	for _, consumer := range consumers {
		changing[consumer] = true
	}
	for _, c := range after {
		if len(have[c.claim]) <= had[c.claim] {
			continue // It has no more claimants than before.
		}
		rivals, err := r.usersOf(ctx, c.claim)
		if err != nil {
			return err
		}
		rivals = slices.DeleteFunc(rivals, func(rival ObjectRef) bool { return changing[rival] })
		for _, other := range have[c.claim] {
			if other != c {
				rivals = append(rivals, other.consumer)
			}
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
	c := t.resolver.cell(tableObjects, ref)
	c.object, t.loaded[ref] = obj, true
	t.resolver.markReaders(c) // What has been derived from it is out of date.
}

// run calls decide, loads the objects that it tried to read, and calls it again,
// until it reads nothing new. The last call has seen all that it needs.
func (t *trial) run(ctx context.Context, decide func(*view)) error {
	for known := -1; known != len(t.loaded); {
		if err := ctx.Err(); err != nil {
			return err
		}
		known = len(t.loaded)
		t.resolver.settleProjections()
		v := t.resolver.newView()
		decide(v)
		t.load(v.reads)
		if err := t.fetchContents(ctx, v); err != nil {
			return err
		}
	}
	return nil
}

// load gives the resolver the objects that were read, directly or through what was derived.
func (t *trial) load(reads []*cell) {
	for _, read := range reads {
		if s := t.stores[read.Kind]; s != nil && !t.loaded[read.ObjectRef] {
			t.put(read.ObjectRef, s.get(read.key()))
		}
		t.load(read.reads)
	}
}

func (t *trial) fetchContents(ctx context.Context, v *view) error {
	refs := slices.Collect(maps.Keys(t.resolver.unfetched))
	clear(t.resolver.unfetched)
	held := make([]*contents, len(refs))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(trialFetches)
	for i, ref := range refs {
		group.Go(func() (err error) {
			held[i], err = t.fetch(ctx, ref)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		// The next check that needs one of them must ask again, and not take it for missing.
		for _, ref := range refs {
			t.resolver.markReaders(t.resolver.cell(tableObjects, contentsRef(ref)))
		}
		return err
	}
	for i, ref := range refs {
		held[i].version = get[Object](v, ref).GetResourceVersion()
		t.put(contentsRef(ref), held[i])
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
