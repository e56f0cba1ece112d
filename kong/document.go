package kong

import (
	"bytes"
	"crypto/md5"
	"fmt"
	"hash"
	"net"
	"slices"
	"sync"

	"github.com/konglet/konglet"
)

// A list is one of the top-level lists of Kong's config, in the order written.
type list uint8

const (
	serviceList list = iota
	routeList
	pluginList
	upstreamList
	targetList
	certificateList
	sniList
	caList
	vaultList
	licenseList
	// customList stands for all the lists that plugins bring. See [entity.listName].
	customList
	consumerList
	groupList
	memberList
	keyAuthList
	basicAuthList
	hmacAuthList
	jwtList
	oauth2List
	aclList
	mtlsAuthList
	listCount
)

// A listInfo describes a list.
type listInfo struct {
	name string
	// credential is the type of the credentials in the list, if that is what it holds.
	credential string
}

var listInfos = [listCount]listInfo{
	serviceList:     {name: "services"},
	routeList:       {name: "routes"},
	pluginList:      {name: "plugins"},
	upstreamList:    {name: "upstreams"},
	targetList:      {name: "targets"},
	certificateList: {name: "certificates"},
	sniList:         {name: "snis"},
	caList:          {name: "ca_certificates"},
	vaultList:       {name: "vaults"},
	licenseList:     {name: "licenses"},
	customList:      {name: "custom_entities"},
	consumerList:    {name: "consumers"},
	groupList:       {name: "consumer_groups"},
	memberList:      {name: "consumer_group_consumers"},
	keyAuthList:     {"keyauth_credentials", "key-auth"},
	basicAuthList:   {"basicauth_credentials", "basic-auth"},
	hmacAuthList:    {"hmacauth_credentials", "hmac-auth"},
	jwtList:         {"jwt_secrets", "jwt"},
	oauth2List:      {"oauth2_credentials", "oauth2"},
	aclList:         {"acls", "acl"},
	mtlsAuthList:    {"mtls_auth_credentials", "mtls-auth"},
}

func (l list) String() string { return listInfos[l].name }

// credentialList returns the list for a type of credential, and reports whether there is one.
func credentialList(credentialType string) (list, bool) {
	i := slices.IndexFunc(listInfos[:], func(l listInfo) bool { return l.credential == credentialType })
	return list(i), i >= 0 && credentialType != ""
}

// An entity is one element of one of the top-level lists in Kong's config.
type entity struct {
	list list
	// host is a digest of a route's one exact host. It is zero if the route has none or several.
	host uint32
	// owner is the object to set aside if Kong refuses the entity.
	owner *konglet.ObjectRef
	// piece, unless zero, is set aside in place of the owner: see [partBuilder.refusedPiece].
	piece uint64
	json  []byte
	// plugin is what an entity of pluginList was made from, if that is known. custom is
	// always set in customList.
	plugin *konglet.Plugin
	custom *konglet.Entity
}

func (e *entity) listName() string {
	if e.list == customList {
		return e.custom.Type
	}
	return e.list.String()
}

func (e *entity) sameList(other *entity) bool {
	return e.list == other.list && (e.list != customList || e.custom.Type == other.custom.Type)
}

// A document is one whole declarative config.
type document struct {
	// entities are grouped by list, in a fixed order.
	entities []entity
	// refused maps each object that is not served as written to the reason.
	refused map[konglet.ObjectRef]string
	// warnings are as in a Report, and pieces has the refused ones that the Snapshot still calls for.
	warnings map[konglet.ObjectRef]string
	pieces   map[uint64]bool
}

// of returns the entities of one list.
func (d *document) of(l list) []entity {
	return d.entities[d.start(l):d.start(l+1)]
}

// start returns where a list starts, or would.
func (d *document) start(l list) int {
	i, _ := slices.BinarySearchFunc(d.entities, l, func(e entity, l list) int { return int(e.list) - int(l) })
	return i
}

// chunks returns the config in Kong's format 3.0, in pieces that share the
// entities' bytes, so that it can be sent without ever being copied whole.
func (d *document) chunks() [][]byte {
	parts := append(make([][]byte, 0, 2*len(d.entities)+2), opening)
	for i := range d.entities {
		parts = append(parts, d.before(i), d.entities[i].json)
	}
	return append(parts, d.closing())
}

var opening, comma = []byte(`{"_format_version":"3.0"`), []byte(",")

// before returns what comes between an entity and the one before it.
func (d *document) before(i int) []byte {
	switch e := &d.entities[i]; {
	case i == 0:
		return []byte(`,"` + e.listName() + `":[`)
	case !e.sameList(&d.entities[i-1]):
		return []byte(`],"` + e.listName() + `":[`)
	}
	return comma
}

func (d *document) closing() []byte {
	if len(d.entities) == 0 {
		return []byte("}")
	}
	return []byte("]}")
}

// text returns the config in one piece.
func (d *document) text() []byte { return slices.Concat(d.chunks()...) }

const entitiesPerPartHash = 128

// A payload is a config that is ready to send. It never changes.
type payload struct {
	document *document
	// text is set for a config that was read from the file, and is then what is sent.
	text []byte

	hashOnce sync.Once
	hashed   string
	// partHashes[i] has hashed the text up to entity i*entitiesPerPartHash.
	partHashes []hash.Cloner
}

// reader returns the config's bytes, for reading once.
func (p *payload) reader() (_ *net.Buffers, size int64) {
	parts := net.Buffers{p.text}
	if p.text == nil {
		parts = p.document.chunks()
	}
	for _, part := range parts {
		size += int64(len(part))
	}
	return &parts, size
}

// hash is what Kong's /status shows while it holds the payload. It is worked out
// on first use, which is after the push unless that push may be needless.
func (p *payload) hash() string { return p.hashAfter(nil) }

// hashAfter is quicker than hash, by the entities that both payloads start with. A delta has
// to wait for it, and MD5 takes longer over a large config than Kong takes over the delta.
func (p *payload) hashAfter(earlier *payload) string {
	p.hashOnce.Do(func() {
		if p.text != nil {
			p.hashed = fmt.Sprintf("%x", md5.Sum(p.text))
			return
		}
		d, sum, start := p.document, md5.New().(hash.Cloner), 0
		sum.Write(opening)
		if done := earlier.hashedParts(); len(done) > 0 {
			part := min(leadingEqual(d.entities, earlier.document.entities)/entitiesPerPartHash, len(done)-1)
			sum, start, p.partHashes = cloned(done[part]), part*entitiesPerPartHash, slices.Clone(done[:part])
		}
		for i := start; i < len(d.entities); i++ {
			if i%entitiesPerPartHash == 0 {
				p.partHashes = append(p.partHashes, cloned(sum))
			}
			sum.Write(d.before(i))
			sum.Write(d.entities[i].json)
		}
		sum.Write(d.closing())
		p.hashed = fmt.Sprintf("%x", sum.Sum(nil))
	})
	return p.hashed
}

func (p *payload) hashedParts() []hash.Cloner {
	if p == nil {
		return nil
	}
	p.hash()
	return p.partHashes
}

func cloned(sum hash.Cloner) hash.Cloner {
	clone, _ := sum.Clone() // MD5's cannot fail.
	return clone
}

// leadingEqual counts the entities that two lists start with. It is quick, because entities
// that did not change share their bytes.
func leadingEqual(a, b []entity) (n int) {
	for n < min(len(a), len(b)) && a[n].sameList(&b[n]) && bytes.Equal(a[n].json, b[n].json) {
		n++
	}
	return n
}

func (p *payload) equal(other *payload) bool {
	switch {
	case other == nil || p == other:
		return p == other
	case p.text != nil || other.text != nil:
		return p.hash() == other.hash()
	}
	a, b := p.document.entities, other.document.entities
	return len(a) == len(b) && leadingEqual(a, b) == len(a)
}
