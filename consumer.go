package konglet

import (
	"fmt"
	"slices"
)

// Each of these groups has the objects that claim one value. The oldest has it,
// even while it is not served: an identity does not pass to another object
// because its owner is broken.
const (
	groupUsernames  = "username"
	groupCustomIDs  = "custom_id"
	groupGroupNames = "consumer group name"
)

// A consumerDraft is a consumer or a group, before it has met its rivals.
type consumerDraft struct {
	// names are the groups in which it must be the oldest to be served at all.
	names       []ObjectRef
	plugins     []*Plugin
	credentials []claimedCredential
	// blockers keep it from being served. Other faults cost only a credential.
	blockers, faults []string
}

// draftHolder drafts what consumers and groups have in common. One that does not
// decode still has a class and plugins, which must not spread for want of it.
func draftHolder(v *view, ref ObjectRef) *result {
	obj := get[Object](v, ref)
	d := &consumerDraft{}
	var spec controlPlaneSpec
	switch obj := obj.(type) {
	case *kongConsumer:
		spec, d.names = obj.Spec, []ObjectRef{{Kind: groupUsernames, Name: obj.Username}, {Kind: groupCustomIDs, Name: obj.CustomID}}
		if d.names = slices.DeleteFunc(d.names, func(name ObjectRef) bool { return name.Name == "" }); len(d.names) == 0 {
			d.blockers = []string{"It needs a username or a custom_id"}
		}
	case *kongConsumerGroup:
		spec, d.names = obj.Spec, []ObjectRef{{Kind: groupGroupNames, Name: ref.Name}}
	case *undecodable:
		d.blockers = []string{obj.err.Error()}
	}
	if spec.forKonnect() || !v.inClass(obj) {
		return nil
	}
	a := &annotations{values: obj.GetAnnotations()}
	set := a.plugins(v, v.source(ref.Kind, obj))
	for _, err := range a.errs {
		set.errs = append(set.errs, err)
	}
	for _, err := range set.errs {
		d.blockers = append(d.blockers, err.Error())
	}
	d.plugins = set.found
	// As its own user, it has the later rules run for it and not for others' objects.
	return &result{consumer: d, uses: slices.Concat(d.names, set.uses, []ObjectRef{ref})}
}

// obstacles returns all that keeps the draft of an object from being served.
func (d *consumerDraft) obstacles(v *view, self ObjectRef) []string {
	blockers := slices.Clone(d.blockers)
	for _, name := range d.names {
		if winner := v.oldestUser(name); winner != self {
			blockers = append(blockers, fmt.Sprintf("The older %s has the same %s", winner, name.Kind))
		}
	}
	return blockers
}

func draftConsumer(v *view, ref ObjectRef) *result {
	res := draftHolder(v, ref)
	if res == nil {
		return nil
	}
	spec, d := valueOf(get[*kongConsumer](v, ref)), res.consumer
	for _, name := range distinct(spec.Credentials) {
		switch c, err := v.credential(ObjectRef{kindSecret, ref.Namespace, name}); {
		case err != nil && c.Type == "acl":
			// Without its group, the consumer would pass an acl plugin's deny list.
			d.blockers = append(d.blockers, err.Error())
		case err != nil:
			d.faults = append(d.faults, err.Error())
		default:
			if d.credentials = append(d.credentials, c); c.claim != (ObjectRef{}) {
				res.uses = append(res.uses, c.claim)
			}
		}
	}
	return res
}

func resolveConsumer(v *view, ref ObjectRef) *result {
	spec, d := valueOf(get[*kongConsumer](v, ref)), v.result(drafts, ref).consumer
	consumer := &Consumer{Source: v.source(ref.Kind, &spec), Username: spec.Username, CustomID: spec.CustomID, Plugins: d.plugins}
	blockers, faults := d.obstacles(v, ref), slices.Clone(d.faults)

	taken := map[ObjectRef]bool{}
	for _, c := range d.credentials {
		if err := c.conflict(v, ref, taken); err != nil {
			faults = append(faults, err.Error())
		} else {
			consumer.Credentials = append(consumer.Credentials, c.Credential)
		}
	}
	for _, name := range distinct(spec.ConsumerGroups) {
		group := ObjectRef{kindKongConsumerGroup, ref.Namespace, name}
		switch resolved := v.result(winners, group); {
		case resolved != nil && len(resolved.config.ConsumerGroups) > 0:
			consumer.Groups = append(consumer.Groups, name)
		case resolved != nil:
			// The consumer would escape the group's plugins.
			blockers = append(blockers, fmt.Sprintf("%s is not served", group))
		default:
			faults = append(faults, fmt.Sprintf("%s was not found in the class %q", group, v.IngressClass))
		}
	}
	res := &result{}
	if len(blockers) == 0 {
		res.config.Consumers = []*Consumer{consumer}
	} else {
		res.config.WithheldPlugins = slices.Clone(d.plugins)
	}
	return judged(res, append(blockers, faults...))
}

func resolveConsumerGroup(v *view, ref ObjectRef) *result {
	res, d := &result{}, v.result(drafts, ref).consumer
	blockers := d.obstacles(v, ref)
	if len(blockers) == 0 {
		res.config.ConsumerGroups = []*ConsumerGroup{{Source: v.source(ref.Kind, get[Object](v, ref)), Name: ref.Name, Plugins: d.plugins}}
	} else {
		res.config.WithheldPlugins = slices.Clone(d.plugins)
	}
	return judged(res, blockers)
}
