package konglet

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// This file resolves consumers, their groups and their credentials. Each is first
// drafted by itself, and a later rule gives what several drafts claim to the oldest.

// Each of these groups has the objects that claim one value. The oldest has it,
// even while it is not served: an identity does not pass to another object
// because its owner is broken.
const (
	groupUsernames  = "username"
	groupCustomIDs  = "custom_id"
	groupGroupNames = "consumer group name"
)

// A consumerDraft is a consumer or a consumer group, before conflicts with others
// are settled. It is the details of a result at stageDrafts.
type consumerDraft struct {
	// names are its username and custom ID, or its name, as keys to the resolver's record
	// of who claims each. It is served only if it is the oldest claimant of all of them.
	names       []ObjectRef
	plugins     []*Plugin
	credentials []claimedCredential
	groups      []string
	// blockers keep it from being served. Other faults cost only a credential.
	blockers, faults []string
	// doubts are the faults of Secrets that may have been acl groups.
	doubts []string
}

// draftConsumerOrGroup drafts what consumers and groups have in common. It runs
// even for one that does not decode, whose annotations still name plugins: see
// [Snapshot.WithheldPlugins] for why those count.
func draftConsumerOrGroup(v *view, ref ObjectRef) *result {
	obj := get[Object](v, ref)
	d := &consumerDraft{}
	var spec controlPlaneSpec
	// What does decode keeps its names, so that they do not pass to a younger object.
	written, undecoded := partOf[Object](obj)
	switch obj := written.(type) {
	case *kongConsumer:
		spec, d.names = obj.Spec, []ObjectRef{{Kind: groupUsernames, Name: obj.Username}, {Kind: groupCustomIDs, Name: obj.CustomID}}
		d.names = slices.DeleteFunc(d.names, func(name ObjectRef) bool { return name.Name == "" })
		if len(d.names) == 0 {
			d.blockers = []string{"It needs a username or a custom_id"}
		} else if err := obj.checkSize(); err != nil {
			d.blockers = []string{err.Error()}
		}
	case *kongConsumerGroup:
		spec, d.names = obj.Spec, []ObjectRef{{Kind: groupGroupNames, Name: ref.Name}}
	}
	if undecoded != nil {
		d.blockers = []string{undecoded.Error()}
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
		d.blockers = addMessages(d.blockers, err.Error())
	}
	d.plugins = set.found
	// The result uses the object itself. The later rules are whenUsed ones, so they run
	// for our consumers and groups, and not for those of another class.
	res := &result{details: d, uses: slices.Concat(d.names, set.uses, []ObjectRef{ref})}
	res.checkTags(obj)
	return res
}

func (c *kongConsumer) checkSize() error {
	return cmp.Or(checkName("username", c.Username), checkName("custom_id", c.CustomID),
		within(len(c.Credentials), maxConsumerRefs, "credentials"), within(len(c.ConsumerGroups), maxConsumerRefs, "consumerGroups"))
}

// consumerSpec returns as much of a consumer as is to be followed. That is nothing of
// one that is over budget.
func consumerSpec(v *view, ref ObjectRef) *kongConsumer {
	spec, _ := asWritten[*kongConsumer](v, ref) // The draft has the error among its blockers.
	if spec.checkSize() != nil {
		return &kongConsumer{}
	}
	return spec
}

// name returns the draft's name of one sort, or "" if it has none.
func (d *consumerDraft) name(group string) string {
	for _, name := range d.names {
		if name.Kind == group {
			return name.Name
		}
	}
	return ""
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
	res := draftConsumerOrGroup(v, ref)
	if res == nil {
		return nil
	}
	spec, d := consumerSpec(v, ref), detailsOf[*consumerDraft](res)
	d.groups = distinct(spec.ConsumerGroups)
	for _, name := range distinct(spec.Credentials) {
		c, err := v.credential(ObjectRef{kindSecret, ref.Namespace, name})
		if err != nil {
			d.loseCredential(c, err)
			continue
		}
		d.credentials = append(d.credentials, c)
		if c.claim != (ObjectRef{}) {
			res.uses = append(res.uses, c.claim)
		}
	}
	return res
}

func resolveConsumer(v *view, ref ObjectRef) *result {
	d := *detailsOf[*consumerDraft](v.result(stageDrafts, ref))
	consumer := &Consumer{Source: v.source(ref.Kind, get[Object](v, ref)), Username: d.name(groupUsernames), CustomID: d.name(groupCustomIDs), Plugins: d.plugins}
	d.blockers, d.faults = d.obstacles(v, ref), slices.Clone(d.faults) // The draft itself must not change.
	d.weighDoubts(v)

	taken := map[ObjectRef]bool{}
	for _, c := range d.credentials {
		if err := c.conflict(v, ref, taken); err != nil {
			d.faults = addMessages(d.faults, err.Error())
		} else {
			consumer.Credentials = append(consumer.Credentials, c.Credential)
		}
	}
	for _, name := range d.groups {
		group := ObjectRef{kindKongConsumerGroup, ref.Namespace, name}
		if problem := groupProblem(v, group); problem != "" {
			d.loseGroup(v, problem)
		} else {
			consumer.Groups = append(consumer.Groups, name)
		}
	}
	res := &result{}
	if len(d.blockers) == 0 {
		res.config.Consumers = []*Consumer{consumer}
	} else {
		res.config.WithheldPlugins = slices.Clone(d.plugins)
	}
	return withProgrammed[*kongConsumer](res, addMessages(d.blockers, d.faults...))
}

// groupProblem says why a consumer cannot be in a group, or returns "".
func groupProblem(v *view, group ObjectRef) string {
	return project(v, derivedName("the problem", group), func(v *view) string {
		switch resolved := v.result(stageWinners, group); {
		case resolved == nil:
			return fmt.Sprintf("%s was not found in the class %q", group, v.IngressClass)
		case len(resolved.config.ConsumerGroups) == 0:
			return fmt.Sprintf("%s is not served", group)
		default:
			return ""
		}
	})
}

func resolveConsumerGroup(v *view, ref ObjectRef) *result {
	res, d := &result{}, detailsOf[*consumerDraft](v.result(stageDrafts, ref))
	blockers := d.obstacles(v, ref)
	if len(blockers) == 0 {
		res.config.ConsumerGroups = []*ConsumerGroup{{Source: v.source(ref.Kind, get[Object](v, ref)), Name: ref.Name, Plugins: d.plugins}}
	} else {
		res.config.WithheldPlugins = slices.Clone(d.plugins)
	}
	return withProgrammed[*kongConsumerGroup](res, blockers)
}

const (
	labelCredential = "konghq.com/credential"
	credentialACL   = "acl"
)

// A credentialType lists the keys of a Secret that Kong has fields for. Others
// are ignored.
type credentialType struct {
	name               string
	required, optional []string
	// unique says that no two credentials may agree in the first required field.
	unique bool
}

func credentialTypes() []credentialType {
	return []credentialType{
		{"key-auth", []string{"key"}, []string{"ttl"}, true},
		{"basic-auth", []string{"username", "password"}, nil, true},
		{"hmac-auth", []string{"username"}, []string{"secret"}, true},
		{"jwt", []string{"key"}, []string{"algorithm", "secret", "rsa_public_key"}, true},
		{"oauth2", []string{"client_id", "name"}, []string{"client_secret", "client_type", "redirect_uris", "hash_secret"}, true},
		{credentialACL, []string{"group"}, nil, false},
		{"mtls-auth", []string{"subject_name"}, nil, false},
	}
}

func credentialTypeOf(name string) (credentialType, error) {
	var names []string
	for _, t := range credentialTypes() {
		if t.name == name {
			return t, nil
		}
		names = append(names, t.name)
	}
	return credentialType{}, fmt.Errorf("its label %s must be one of %s", labelCredential, strings.Join(names, ", "))
}

type claimedCredential struct {
	Credential
	// claim is the group of the consumers that have its unique field, if it has
	// one. The Kind describes the field, and the Name is a digest of its value.
	claim ObjectRef
	// lacksGroup says that the Secret has been read and has no acl group, whatever its label.
	lacksGroup bool
}

// credential reads a consumer's Secret. Its errors hold nothing from the Secret,
// and come with the Type if that is known.
func (v *view) credential(ref ObjectRef) (claimedCredential, error) {
	// Only an acl Secret can serve many consumers, so only that is worth keeping.
	if secret := get[Object](v, ref); secret == nil || secret.GetLabels()[labelCredential] != credentialACL {
		return readCredential(v, ref)
	}
	return tryDerive(v, derivedName("the credential", ref), func(v *view) (claimedCredential, error) { return readCredential(v, ref) })
}

func readCredential(v *view, ref ObjectRef) (c claimedCredential, err error) {
	secret, err := find[Object](v, ref)
	if err != nil {
		return c, err
	}
	c.Source, c.Type = v.source(kindSecret, secret), secret.GetLabels()[labelCredential]
	t, err := credentialTypeOf(c.Type)
	if err != nil {
		return c, fmt.Errorf("%s: %w", ref, err)
	}
	data, err := v.contents(ref)
	if err != nil {
		return c, err
	}
	c.lacksGroup = len(data["group"]) == 0
	fields := jsonFields{}
	if c.Type == "jwt" {
		fields["algorithm"] = toJSON("HS256")
	}
	for _, name := range slices.Concat(t.required, t.optional) {
		if len(data[name]) > 0 {
			fields[name], err = credentialField(name, data[name])
		} else if slices.Contains(t.required, name) {
			err = errors.New("is missing or empty")
		}
		if err != nil {
			return c, fmt.Errorf("%s: its key %q %w", ref, name, err)
		}
	}
	c.Config = toJSON(fields)
	if t.unique {
		digest := sha256.Sum256(data[t.required[0]])
		c.claim = ObjectRef{Kind: c.Type + " " + t.required[0], Name: string(digest[:])}
	}
	return c, nil
}

func credentialField(name string, value []byte) ([]byte, error) {
	if len(value) > maxCredentialBytes {
		return nil, fmt.Errorf("has more than the limit of %d bytes", maxCredentialBytes)
	}
	switch text := string(value); {
	case strings.ContainsRune(text, 0):
		return nil, errors.New("has a NUL character")
	case !utf8.ValidString(text):
		return nil, errors.New("is not UTF-8") // JSON would turn it into another secret.
	case name == "ttl":
		seconds, err := strconv.ParseUint(strings.TrimSpace(text), 10, 31)
		if err != nil {
			return nil, errors.New("is not a number of seconds")
		}
		return toJSON(seconds), nil
	case name == "hash_secret":
		hash, err := parseBool(strings.TrimSpace(text))
		if err != nil {
			return nil, errors.New("is neither true nor false")
		}
		return toJSON(hash), nil
	case name == "redirect_uris":
		return toJSON(splitList(text, ",")), nil
	default:
		return toJSON(text), nil
	}
}

// conflict says why a consumer cannot have the credential, or returns nil. taken
// has the claims of the consumer's earlier credentials, and gets this one's.
func (c claimedCredential) conflict(v *view, consumer ObjectRef, taken map[ObjectRef]bool) error {
	if c.claim == (ObjectRef{}) {
		return nil
	}
	if winner := v.oldestUser(c.claim); winner != consumer {
		return fmt.Errorf("%s is not used, because the older %s has the same %s", c.Source.ObjectRef, winner, c.claim.Kind)
	}
	if taken[c.claim] {
		return fmt.Errorf("%s is not used, because an earlier credential has the same %s", c.Source.ObjectRef, c.claim.Kind)
	}
	taken[c.claim] = true
	return nil
}
