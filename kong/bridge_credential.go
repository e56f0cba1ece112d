package kong

import (
	"encoding/json"
	"slices"
	"sync"
)

// Credentials do not wait for a reload. From the moment that Kong has stored a config, it
// reads a key or a consumer's groups from that one, unless it has them cached from the old
// one, and it empties its cache only when it swaps its plugins. So a new key can meet an old
// route, and a revoked one a new route. Bridges leave out the credentials that could.

// A credentialChange is how two configs differ in whom they know.
type credentialChange struct {
	// revoked are what the old config must lose before a request may meet the new one's
	// routes and plugins. granted are what the new config must lack until it is loaded.
	revoked, granted []entity
	// suspends says that both have all the keys of some consumer, because of a group that
	// can count against her: leaving out that group would not be the safe side.
	suspends bool
	// mixes says that some consumer's old key and new groups, or the reverse, could get
	// her further than either config does.
	mixes bool
}

// A consumerChange is what happens to one consumer. Any credential but a group counts as a key.
type consumerChange struct {
	keys, groups, loses, gains bool
	// twoEdged is for an acl group on a deny list, and for a consumer group, whose plugins
	// may be stricter or laxer than those that they override.
	twoEdged bool
}

func isKeyList(l list) bool { return l > memberList && l != aclList }

func changeOfCredentials(from, to *document) (c credentialChange) {
	denied := sync.OnceValue(func() names { return deniedGroups(slices.Concat(from.of(pluginList), to.of(pluginList))) })
	consumers := map[string]consumerChange{}
	note := func(e entity, lost bool) {
		change := consumers[e.text("consumer")]
		switch {
		case e.list == memberList, e.list == aclList && denied()[decoded[struct{ Group string }](e).Group]:
			change.twoEdged = true
		case lost:
			change.loses, c.revoked = true, append(c.revoked, e)
		default:
			change.gains, c.granted = true, append(c.granted, e)
		}
		change.keys, change.groups = change.keys || isKeyList(e.list), change.groups || !isKeyList(e.list)
		consumers[e.text("consumer")] = change
	}
	for l := memberList; l < listCount; l++ {
		gone, added := differing(from, to, l)
		for _, e := range unlikeAny(gone, added) {
			note(e, true)
		}
		for _, e := range unlikeAny(added, gone) {
			note(e, false)
		}
	}
	if len(consumers) == 0 {
		return c
	}
	for _, e := range keysOf(from) {
		change := consumers[e.text("consumer")]
		c.mixes = c.mixes || (change.keys && change.groups && (change.twoEdged || (change.loses && change.gains)))
		if change.twoEdged {
			c.suspends, c.revoked = true, append(c.revoked, e)
		}
	}
	for _, e := range keysOf(to) {
		if consumers[e.text("consumer")].twoEdged {
			c.granted = append(c.granted, e)
		}
	}
	return c
}

func keysOf(d *document) (keys []entity) {
	for l := range listCount {
		if isKeyList(l) {
			keys = append(keys, d.of(l)...)
		}
	}
	return keys
}

// unlikeAny returns the credentials that differ from all of some others in more than their tags.
func unlikeAny(credentials, others []entity) []entity {
	if len(credentials) == 0 || len(others) == 0 {
		return credentials
	}
	untagged := func(e entity) string {
		fields := decoded[map[string]json.RawMessage](e)
		delete(fields, "tags")
		return string(toJSON(fields))
	}
	known := names{}
	for _, e := range others {
		known[untagged(e)] = true
	}
	return slices.DeleteFunc(slices.Clone(credentials), func(e entity) bool { return known[untagged(e)] })
}

// deniedGroups returns those that are on the deny list of some acl plugin.
func deniedGroups(plugins []entity) names {
	type acl struct{ Config struct{ Deny []string } }
	denied := names{}
	for _, e := range (names{"acl": true}).of("name", plugins) {
		for _, group := range decoded[acl](e).Config.Deny {
			denied[group] = true
		}
	}
	return denied
}
