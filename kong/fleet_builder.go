package kong

import (
	"maps"
	"sync"

	"github.com/konglet/konglet"
)

// An applyRequest is one call of Apply. They count from 1.
type applyRequest struct {
	seq      uint64
	snapshot *konglet.Snapshot
}

// A builder makes payloads for all the Kongs of one identity, and remembers
// which entities those Kongs refuse.
type builder struct {
	identity identity

	mu      sync.Mutex // guards what follows
	encoder *encoder
	// whole sets nothing aside, and exists only while refused is not empty. One
	// encoder for both jobs would lose its cache at every turn.
	whole *encoder
	// refused has Kong's reason for each entity, by its JSON, that Kong refuses
	// and that the newest Snapshot still calls for.
	refused map[string]string
	// needed has the encoder's refused pieces that the last document called for.
	needed map[uint64]bool

	// The rest is about the request with this seq.
	seq     uint64
	aside   map[konglet.ObjectRef]string
	built   bool
	payload *payload
	report  konglet.Report
	err     error
}

func newBuilder(id identity, options encodeOptions) *builder {
	b := &builder{identity: id, encoder: newEncoder(id.profile), refused: map[string]string{}}
	b.encoder.options, b.encoder.pieces, b.encoder.schemas = options, map[uint64]string{}, map[string]entitySchema{}
	return b
}

// build returns the payload for a request, less what Kong is known to refuse.
func (b *builder) build(r applyRequest) (*payload, konglet.Report, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.seq != r.seq {
		b.seq, b.aside, b.built = r.seq, map[konglet.ObjectRef]string{}, false
		maps.DeleteFunc(b.encoder.pieces, func(piece uint64, _ string) bool { return !b.needed[piece] })
		b.recall(r.snapshot)
	}
	if !b.built {
		b.encode(r.snapshot)
	}
	return b.payload, b.report, b.err
}

func (b *builder) encode(snapshot *konglet.Snapshot) {
	d, err := b.encoder.encode(snapshot, b.aside)
	b.built, b.payload, b.report, b.err = true, nil, konglet.Report{}, err
	if d != nil {
		b.report.Refused, b.report.Warnings, b.needed = d.refused, d.warnings, d.pieces
	}
	if err == nil {
		b.payload = &payload{document: d}
	}
}

// unknownTypes returns those of a Snapshot's custom entities about which Kong has yet to be asked.
func (b *builder) unknownTypes(snapshot *konglet.Snapshot) (types []string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, e := range snapshot.Entities {
		if _, asked := b.encoder.schemas[e.Type]; !asked && isCustom(e) && !isReservedType(e.Type) {
			types = append(types, e.Type)
		}
	}
	return distinct(types)
}

func (b *builder) learnSchema(entityType string, schema entitySchema) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.encoder.schemas[entityType], b.built = schema, false
}

// recall sets aside the owners of the entities that Kong refused before, and
// forgets those that the whole config no longer has. So an object is tried again
// exactly when what is sent for it changes, and a replica that has just started
// comes to the same result as one that has run for long.
func (b *builder) recall(snapshot *konglet.Snapshot) {
	if len(b.refused) == 0 {
		b.whole = nil
		return
	}
	if b.whole == nil {
		b.whole = newEncoder(b.identity.profile)
		b.whole.options, b.whole.schemas = b.encoder.options, b.encoder.schemas
	}
	d, err := b.whole.encode(snapshot, nil)
	if err != nil {
		return // and so will the other encoder
	}
	kept := map[string]string{}
	for _, e := range d.entities {
		if reason, ok := b.refused[string(e.json)]; ok {
			kept[string(e.json)] = reason
			b.setAside(*e.owner, reason)
		}
	}
	b.refused = kept
}

// learn takes note of what Kong refused in a request's payload.
func (b *builder) learn(r applyRequest, faults []fault) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, f := range faults {
		if f.piece != 0 && !f.clash {
			b.encoder.pieces[f.piece], b.built = f.reason, b.built && b.seq != r.seq
			continue
		}
		if !f.clash {
			b.refused[string(f.json)] = f.reason
		}
		if b.seq == r.seq {
			b.setAside(*f.owner, f.reason)
		}
	}
}

// setAside keeps an object's first reason.
func (b *builder) setAside(owner konglet.ObjectRef, reason string) {
	if _, already := b.aside[owner]; !already && owner != (konglet.ObjectRef{}) {
		b.aside[owner], b.built = reason, false
	}
}
