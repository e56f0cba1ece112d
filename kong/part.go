package kong

import (
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"strconv"
	"time"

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

func (l list) String() string {
	return [listCount]string{
		"services", "routes", "plugins", "upstreams", "targets",
		"certificates", "snis", "ca_certificates",
		"consumers", "consumer_groups", "consumer_group_consumers",
		"keyauth_credentials", "basicauth_credentials", "hmacauth_credentials",
		"jwt_secrets", "oauth2_credentials", "acls", "mtls_auth_credentials",
	}[l]
}

// A part is what one item of a Snapshot adds to the document. An entity that
// several items share belongs to the part of the first.
type part struct {
	// item is the pointer in the Snapshot, and place its turn at the ledger.
	item  any
	place int

	entities []entity
	pools    []*pool
	refusals []objectFault

	// These say when the part must be built again.
	keys       []uint64 // those that it asked the ledger about
	suspect    bool     // an earlier part has asked or withdrawn one of them since
	built      bool
	hasPlugins bool
	notAfter   time.Time
}

type objectFault struct {
	object konglet.ObjectRef
	reason string
}

func (p *part) expired(now time.Time) bool {
	return !p.notAfter.IsZero() && now.After(p.notAfter)
}

// digest identifies a sequence of strings, and is never zero. The hash is a
// cryptographic one so that an author cannot pose as somebody else's entity.
func digest(texts ...string) uint64 {
	buf := make([]byte, 0, 512)
	for _, t := range texts {
		buf = append(binary.AppendUvarint(buf, uint64(len(t))), t...)
	}
	sum := sha256.Sum256(buf)
	return max(binary.BigEndian.Uint64(sum[:]), 1)
}

// A partBuilder fills one part.
type partBuilder struct {
	*encoder
	part *part
}

func (b partBuilder) add(l list, owner *konglet.Source, fields any) {
	b.part.entities = append(b.part.entities, entity{l, &owner.ObjectRef, b.marshal(fields)})
}

func (b partBuilder) refuse(object konglet.ObjectRef, reason error) {
	b.part.refusals = append(b.part.refusals, objectFault{object, reason.Error()})
}

// blame refuses an object, and returns the error for whatever needs that object.
func (b partBuilder) blame(object konglet.ObjectRef, reason error) error {
	b.refuse(object, reason)
	return fmt.Errorf("%s is refused: %w", object, reason)
}

// setAside returns the reason why Kong refused an object, if it did.
func (e *encoder) setAside(object konglet.ObjectRef) error {
	if reason, ok := e.setting.aside[object]; ok {
		return errors.New(reason)
	}
	return nil
}

// claim asks for a key on behalf of a holder.
func (b partBuilder) claim(holder uint64, key ...string) int {
	return b.ledger.ask(b.part, digest(key...), holder)
}

// count returns how often a key was counted before.
func (b partBuilder) count(key ...string) int {
	return b.claim(0, key...)
}

// uniqueName returns the name to the first that asks, and then name~1, name~2
// and so on.
func (b partBuilder) uniqueName(l list, name string) string {
	for unique := name; ; {
		n := b.count(l.String(), unique)
		if n == 0 {
			return unique
		}
		unique += "~" + strconv.Itoa(n)
	}
}

// sharedName names an entity that equal ones share. If a different entity has
// the name, the content's digest is appended. The first to ask must add it.
func (b partBuilder) sharedName(l list, name string, content uint64) (shared string, first bool) {
	for {
		if answer := b.claim(content, l.String(), name); answer != claimLost {
			return name, answer == claimWon
		}
		name += fmt.Sprintf(".%08x", content>>32)
	}
}
