package kong

import (
	"bytes"
	"crypto/md5"
	"encoding/hex"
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
	start := func(l list) int {
		i, _ := slices.BinarySearchFunc(d.entities, l, func(e entity, l list) int { return int(e.list) - int(l) })
		return i
	}
	return d.entities[start(l):start(l+1)]
}

// chunks returns the config in Kong's format 3.0, in pieces that share the
// entities' bytes, so that it can be sent without ever being copied whole.
func (d *document) chunks() [][]byte {
	parts := append(make([][]byte, 0, 2*len(d.entities)+2), []byte(`{"_format_version":"3.0"`))
	comma, current, closing := []byte(","), listCount, ""
	for i := range d.entities {
		e, before := &d.entities[i], comma
		if e.list != current {
			before = []byte(closing + `,"` + e.list.String() + `":[`)
			current, closing = e.list, "]"
		}
		parts = append(parts, before, e.json)
	}
	return append(parts, []byte(closing+"}"))
}

// text returns the config in one piece.
func (d *document) text() []byte { return slices.Concat(d.chunks()...) }

// A payload is a config that is ready to send. It never changes.
type payload struct {
	document *document
	// text is set for a config that was read from the file, and is then what is sent.
	text []byte

	hashOnce sync.Once
	hashed   string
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
func (p *payload) hash() string {
	p.hashOnce.Do(func() {
		sum := md5.New()
		r, _ := p.reader()
		_, _ = r.WriteTo(sum)
		p.hashed = hex.EncodeToString(sum.Sum(nil))
	})
	return p.hashed
}

// equal is quick: entities that did not change share their bytes.
func (p *payload) equal(other *payload) bool {
	switch {
	case other == nil || p == other:
		return p == other
	case p.text != nil || other.text != nil:
		return p.hash() == other.hash()
	}
	return slices.EqualFunc(p.document.entities, other.document.entities, func(a, b entity) bool {
		return a.list == b.list && bytes.Equal(a.json, b.json)
	})
}
