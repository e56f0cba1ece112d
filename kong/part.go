package kong

import (
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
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
	entities []entity
	pools    []*pool
	refusals []objectFault

	// These say when the part must be built again.
	entries    []ledgerEntry
	hasPlugins bool
	notAfter   time.Time
	pass       uint64
}

type objectFault struct {
	object konglet.ObjectRef
	reason string
}

func (p *part) expired(now time.Time) bool {
	return !p.notAfter.IsZero() && now.After(p.notAfter)
}

// A ledger settles what parts compete for: names, ranks and matches. Parts ask
// in the Snapshot's order, so the oldest object wins. Keys are digests.
type ledger map[uint64]uint64

// A ledgerEntry is a question to the ledger, with the answer that it got.
type ledgerEntry struct {
	key uint64
	// holder is who claims the key, or zero to be counted under it.
	holder uint64
	answer int
}

// The answers to a claim.
const (
	claimWon    = iota // nobody held the key
	claimShared        // the same holder has it already
	claimLost          // another holder has it
)

func (l ledger) ask(key, holder uint64) int {
	held := l[key]
	switch {
	case holder == 0:
		l[key]++
		return int(held)
	case held == 0:
		l[key] = holder
		return claimWon
	case held == holder:
		return claimShared
	}
	return claimLost
}

// replay asks a part's questions again and reports whether the answers stand.
// If they do not, the ledger is left as it was.
func (l ledger) replay(entries []ledgerEntry) bool {
	for i, e := range entries {
		answer := l.ask(e.key, e.holder)
		if answer == e.answer {
			continue
		}
		e.answer = answer
		for _, e := range append(slices.Clone(entries[:i]), e) {
			if e.holder == 0 {
				l[e.key]--
			} else if e.answer == claimWon {
				delete(l, e.key)
			}
		}
		return false
	}
	return true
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
	e := ledgerEntry{key: digest(key...), holder: holder}
	e.answer = b.ledger.ask(e.key, holder)
	b.part.entries = append(b.part.entries, e)
	return e.answer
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
