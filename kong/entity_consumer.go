package kong

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/konglet/konglet"
)

type consumerEntity struct {
	ID       string   `json:"id"`
	Username string   `json:"username,omitempty"`
	CustomID string   `json:"custom_id,omitempty"`
	Tags     []string `json:"tags,omitempty"`
}

type groupEntity struct {
	ID   string   `json:"id"`
	Name string   `json:"name"`
	Tags []string `json:"tags,omitempty"`
}

type memberEntity struct {
	Group    string `json:"consumer_group"`
	Consumer string `json:"consumer"`
}

// refOfConsumer gives a consumer an ID that lasts, since Kong keys rate limits
// by it and would draw a new one at each push for want of a username.
func refOfConsumer(c *konglet.Consumer) consumerRef {
	if c.Username == "" {
		return consumerRef{id: entityID("custom_ids", c.CustomID), name: c.CustomID}
	}
	return consumerRef{id: entityID(consumerList.String(), c.Username), name: c.Username}
}

func refOfGroup(g *konglet.ConsumerGroup) consumerRef {
	return consumerRef{id: entityID(groupList.String(), g.Name), name: g.Name, group: true}
}

// setAsideImpostors finds the consumers whose username is another's ID. Kong looks
// a reference up by username first, and would give them that one's credentials.
func (e *encoder) setAsideImpostors(consumers []*konglet.Consumer) {
	suspects := map[string]konglet.ObjectRef{}
	for _, c := range consumers {
		if len(c.Username) == 36 && c.Username[14] == '5' { // as in every derived ID
			suspects[c.Username] = c.Source.ObjectRef
		}
	}
	if len(suspects) == 0 {
		return
	}
	for _, c := range consumers {
		if impostor, ok := suspects[refOfConsumer(c).id]; ok {
			e.shared.aside[impostor] = "its username is the ID of another consumer in Kong; choose a different one"
		}
	}
}

// consumerAttachments returns the plugins that a consumer or a group has on every
// route, or says why it must be left out.
func (b partBuilder) consumerAttachments(source *konglet.Source, h consumerRef, plugins []*konglet.Plugin, pairs pairing) ([]attachment, error) {
	if h.group && !b.profile.enterprise {
		return nil, errors.New("a consumer group needs Kong Enterprise")
	}
	if err := b.setAside(source.ObjectRef); err != nil {
		return nil, err
	}
	if pluginBytes(plugins, everybody) > maxObjectBytes {
		return nil, errors.New(tooMuchConfig)
	}
	for _, p := range plugins {
		if _, paired := pairs[pairKeyOf(p, source.Namespace)]; b.shared.reserved[p.Name] && !paired && !p.Disabled {
			return nil, fmt.Errorf("%s would switch off the filters of routes, which use Kong's %s plugin for want of Lua; "+
				"take it off, or enable Kong's post-function plugin and set untrusted_lua to sandbox", p.Source.ObjectRef, p.Name)
		}
	}
	return b.instances(plugins, h.holder(), func(p *konglet.Plugin) []consumerRef {
		if _, paired := pairs[pairKeyOf(p, source.Namespace)]; paired {
			return nil
		}
		return []consumerRef{h}
	})
}

// groups adds the consumer groups and returns their IDs by name.
func (b partBuilder) groups(groups []*konglet.ConsumerGroup) map[string]string {
	ids := map[string]string{}
	for _, g := range groups {
		h := refOfGroup(g)
		plugins, err := b.consumerAttachments(&g.Source, h, g.Plugins, b.shared.pairing)
		if err == nil && ids[g.Name] != "" {
			err = fmt.Errorf("another consumer group is named %q; rename one", g.Name)
		}
		if err != nil {
			b.refuse(g.Source.ObjectRef, err)
			continue
		}
		ids[g.Name] = h.id
		b.add(groupList, &g.Source, groupEntity{h.id, g.Name, b.tags(&g.Source)})
		b.attach(plugins, scope{})
	}
	return ids
}

// checkGroups says why a consumer cannot be served without some of its groups. Open-source
// Kong has none at all, and their members carry on.
func (e *encoder) checkGroups(c *konglet.Consumer, served func(name string) bool) error {
	for _, name := range c.Groups {
		if e.profile.enterprise && !served(name) {
			return fmt.Errorf("it would escape the plugins of its group %q, which is refused", name)
		}
	}
	// An acl group counts in any Kong that has the plugin: without it, a consumer passes a deny list.
	for i := range c.Credentials {
		if credential := &c.Credentials[i]; credential.Type == "acl" && e.profile.hasPlugin("acl") {
			if _, err := e.credentialFields(credential); err != nil {
				return fmt.Errorf("it would lose its acl group, since %s is refused: %w", credential.Source.ObjectRef, err)
			}
		}
	}
	return nil
}

func (b partBuilder) consumer(c *konglet.Consumer) {
	h := refOfConsumer(c)
	plugins, err := b.consumerAttachments(&c.Source, h, c.Plugins, b.shared.pairing)
	err = cmp.Or(err, b.checkGroups(c, func(name string) bool { return b.shared.groups[name] != "" }))
	if err != nil {
		b.refuse(c.Source.ObjectRef, err)
		return
	}
	b.add(consumerList, &c.Source, consumerEntity{h.id, c.Username, c.CustomID, b.tags(&c.Source)})
	b.attach(plugins, scope{})
	for _, name := range distinct(slices.Clone(c.Groups)) {
		if id, ok := b.shared.groups[name]; ok {
			b.add(memberList, &c.Source, memberEntity{id, h.id})
		}
	}
	for i := range c.Credentials {
		if err := b.credential(&c.Credentials[i], h.id); err != nil {
			b.refuse(c.Credentials[i].Source.ObjectRef, err)
		}
	}
}

func (b partBuilder) credential(c *konglet.Credential, consumer string) error {
	l, known := credentialList(c.Type)
	switch {
	case !known:
		return fmt.Errorf("there is no credential type %q", c.Type)
	case l == mtlsAuthList && !b.profile.enterprise:
		return errors.New("an mtls-auth credential needs Kong Enterprise")
	case !b.profile.hasPlugin(c.Type):
		return fmt.Errorf("the credential needs plugin %q, which is not installed in Kong; add it to Kong's plugins setting", c.Type)
	}
	fields, err := b.credentialFields(c)
	if err != nil {
		return err
	}
	// The ID lasts, like the consumer's. Two Secrets may name the same ACL group.
	key := c.Source.String()
	if l == aclList {
		key = string(fields["group"])
	}
	id := entityID(l.String(), consumer+key)
	if b.count(l.String(), id) == 0 {
		fields["consumer"] = b.marshal(consumer)
		b.add(l, &c.Source, b.openEntity(id, fields, b.tags(&c.Source)))
	}
	return nil
}

// longestTTL is the most seconds that a Kong with a database takes. More can only be meant as a time.
const longestTTL = 100_000_000

// credentialFields returns a credential's fields, or why Kong must not be given them.
func (e *encoder) credentialFields(c *konglet.Credential) (map[string]json.RawMessage, error) {
	fields, err := fieldsOf(c.Config)
	err = cmp.Or(e.setAside(c.Source.ObjectRef), err)
	if err != nil {
		return nil, err
	}
	for _, raw := range fields {
		var text string
		if json.Unmarshal(raw, &text) == nil && strings.HasPrefix(text, vaultPrefix) {
			return nil, errVault
		}
	}
	var ttl int64
	switch err := json.Unmarshal(fields["ttl"], &ttl); {
	case err != nil:
	case ttl == 0:
		delete(fields, "ttl") // With a database, that means for ever.
	case ttl <= longestTTL:
		return nil, errors.New("DB-less Kong reads ttl as a Unix time, so the key would be dead at once; give the time at which it is to expire, or remove ttl")
	}
	return fields, nil
}
