package kong

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/konglet/konglet"
)

// An encoder turns Snapshots into documents. It is for one goroutine at a time.
//
// Each item of a Snapshot becomes a part, which is kept for as long as the item
// has the same pointer and its neighbours leave it the same names and ranks. A
// document is the parts' entities, so it never depends on earlier Snapshots.
type encoder struct {
	profile profile
	// options must be set before the first call of encode.
	options encodeOptions
	now     func() time.Time
	// pieces has Kong's reason against each piece that it has refused.
	pieces map[uint64]string
	// schemas has what Kong has said of the types of custom entities.
	schemas map[string]entitySchema

	shared sharedInputs
	pairer pairer
	claims claimTable
	// common comes before the items' parts, which are kept both in order and by item.
	common  part
	ordered []*part
	parts   map[any]*part
	// spanLength is the number of parts at which a span ends.
	spanLength int
	// overruns are those of this call of encode, and lastOverruns those of the one before.
	overruns, lastOverruns map[attempt]*overrun

	lists entityLists

	// The rest is scratch space for one call of encode.
	started   time.Time
	document  *document
	trusts    []trust
	portUses  []portUse
	splits    splitTally
	copies    copyTally
	endpoints endpointIndex
	// nameBytes has what the server names of each part's object take, and room what the part being built may.
	nameBytes map[uint64]int64
	room      int64
	// mostNameBytes is the highest of nameBytes.
	mostNameBytes int64
	buf           bytes.Buffer
	json          *json.Encoder
}

func newEncoder(p profile) *encoder {
	e := &encoder{
		profile:    p,
		now:        time.Now,
		parts:      map[any]*part{},
		claims:     claimTable{},
		spanLength: 64,
		pairer:     pairer{onRoutes: map[pairKey]int{}},
		common:     part{place: -1},
	}
	e.json = json.NewEncoder(&e.buf)
	e.json.SetEscapeHTML(false)
	return e
}

// encode returns the config for a Snapshot, less the objects set aside and what
// needs them. If a global plugin is refused, the error is permanent and the
// document has only its refusals: no route may be served without that plugin.
func (e *encoder) encode(s *konglet.Snapshot, aside map[konglet.ObjectRef]string) (*document, error) {
	e.reset(s, aside)
	e.arrange(e.itemsOf(s))

	// These few items decide the shared inputs, so they are built every time.
	e.claims.withdraw(&e.common)
	common, previous := partBuilder{e, &e.common}, e.shared
	e.shared = sharedInputs{
		aside: maps.Collect(maps.All(aside)), pieces: maps.Collect(maps.All(e.pieces)),
		listeners: e.profile.indexListeners(s), globals: s.Plugins, markingPlugin: e.profile.markingPlugin(s.Plugins),
		keyedByService: e.options.combinedServices && anyKeysByService(s.Plugins),
		tls:            indexTLS(s.Gateways), idle: e.endpoints.idle,
	}
	e.setAsideImpostors(s.Consumers)
	e.setAsideLarge(s.Consumers)
	e.shared.vaults = common.vaultsAndLicenses(s.Entities)
	err := common.globalPlugins(s)
	e.shared.authorities = common.authorities(s.CACertificates)
	common.pair(s, previous)
	e.shared.groups = common.groups(s.ConsumerGroups)
	common.unmatchedGRPC(s.Routes)
	e.include(common.part)
	e.forgetStale(previous)

	e.includeAll(e.ordered)
	e.warnOfSharedPools()
	e.warnOfMixedVersions()

	d, entities := e.document, e.lists.join()
	if err != nil {
		return d, konglet.Permanent(fmt.Errorf("nothing is pushed until the global plugins are mended: %w", err))
	}
	d.entities = entities
	if custom := e.customEntities(s.Entities, d); len(custom) > 0 {
		at := d.start(customList)
		d.entities = slices.Concat(entities[:at], custom, entities[at:]) // A copy, since the next document is made from the other.
	}
	if len(d.entities) == 0 {
		// Kong does not turn ready on a config without entities.
		upstream := map[string]string{"id": entityID(upstreamList.String(), emptyUpstream), "name": emptyUpstream}
		d.entities = []entity{{list: upstreamList, owner: &konglet.ObjectRef{}, json: e.marshal(upstream)}}
	}
	return d, nil
}

// reset readies the scratch space.
func (e *encoder) reset(s *konglet.Snapshot, aside map[konglet.ObjectRef]string) {
	e.started = e.now()
	e.document = &document{refused: maps.Collect(maps.All(aside)), warnings: map[konglet.ObjectRef]string{}, pieces: map[uint64]bool{}}
	e.trusts, e.portUses, e.splits = nil, nil, splitTally{map[string]int{}, map[[2]string]bool{}}
	e.copies, e.endpoints = copyTally{}, indexEndpoints(s.Endpoints)
	e.nameBytes, e.room = make(map[uint64]int64, len(e.nameBytes)), math.MaxInt64
	e.mostNameBytes = 0
	e.overruns, e.lastOverruns = map[attempt]*overrun{}, e.overruns
}

// itemsOf lists what gets a part, in the order in which the parts compete.
func (e *encoder) itemsOf(s *konglet.Snapshot) []any {
	items := make([]any, 0, len(s.ServerNames)+len(s.Consumers)+len(s.Routes))
	for _, name := range s.ServerNames {
		items = append(items, name)
	}
	for _, c := range s.Consumers {
		items = append(items, c)
	}
	var last []any
	for _, r := range s.Routes {
		if e.profile.yields(r) {
			last = append(last, r)
		} else {
			items = append(items, r)
		}
	}
	return append(items, last...)
}

// arrange gives each item a part and a place. A part is kept only if it keeps its
// order among the others, which is the order that the claim table has them in.
func (e *encoder) arrange(items []any) {
	old, next := e.ordered, 0
	var gone []*part
	e.ordered = make([]*part, len(items))
	for i, item := range items {
		at := next
		if at == len(old) || old[at].item != item {
			at = -1
			if p := e.parts[item]; p != nil {
				at = p.place
			}
		}
		if at < next {
			e.ordered[i] = newPart(item)
			e.countPlugins(item, +1)
			continue
		}
		gone, e.ordered[i], next = append(gone, old[next:at]...), old[at], at+1
	}
	gone = append(gone, old[next:]...)
	e.claims.withdraw(gone...)
	for _, p := range gone {
		delete(e.parts, p.item)
		e.countPlugins(p.item, -1)
	}
	for i, p := range e.ordered {
		p.place = i
	}
}

// sameObject returns how many parts, from the first, are routes of one object. It is at least one.
func sameObject(parts []*part) int {
	_, isRoute := parts[0].item.(*konglet.Route)
	n := 1
	for isRoute && n < len(parts) && parts[n].object == parts[0].object {
		n++
	}
	return n
}

func (e *encoder) build(p *part) {
	switch b := (partBuilder{e, p}); item := p.item.(type) {
	case *konglet.ServerName:
		if p.form.closed == "" {
			b.serverName(item)
		} else {
			b.refuse(item.Source.ObjectRef, errors.New(p.form.closed))
		}
	case *konglet.Consumer:
		b.consumer(item)
	case *konglet.Route:
		if p.form.closed == "" {
			b.route(item)
		} else if closes := p.closes(); closes != nil {
			b.closeObject(closes, p.form)
		}
	}
	p.built, e.parts[p.item] = true, p
}

// include adds a part to the document. It does all that there is to do with the
// part in one visit, because cache misses take most of the time for a large
// config.
func (e *encoder) include(p *part) {
	for i := range p.entities {
		e.lists.addStretch(p.entities[i : i+1])
	}
	for _, set := range p.targetSets {
		e.lists.addStretch(e.targetsOf(set))
	}
	if p.notes != nil {
		e.includeNotes(p.notes)
	}
}

func (e *encoder) includeNotes(notes *partNotes) {
	for _, piece := range notes.pieces {
		e.document.pieces[piece] = true
	}
	e.trusts, e.portUses = append(e.trusts, notes.trusts...), append(e.portUses, notes.portUses...)
	keepFirst(e.document.refused, notes.refusals...)
	keepFirst(e.document.warnings, notes.warnings...)
}

// keepFirst records the first reason for each object.
func keepFirst(reasons map[konglet.ObjectRef]string, faults ...objectFault) {
	for _, f := range faults {
		if _, already := reasons[f.object]; !already {
			reasons[f.object] = f.reason
		}
	}
}

// marshal encodes one of this package's own types, in which any raw JSON has
// been checked, and so cannot fail.
func (e *encoder) marshal(v any) []byte {
	e.buf.Reset()
	if err := e.json.Encode(v); err != nil {
		panic(err)
	}
	return bytes.Clone(bytes.TrimSuffix(e.buf.Bytes(), []byte("\n")))
}

// tags is tagsOf, unless they are switched off. Prices count them either way, so that
// switching them off changes nothing else.
func (e *encoder) tags(s *konglet.Source, ruleNames ...string) []string {
	if e.options.noTags {
		return nil
	}
	return tagsOf(s, ruleNames...)
}

// openEntity returns an entity whose fields are partly a user's, and are at least one. Like every
// other it starts with its ID. The user's own ID and tags are dropped.
func (e *encoder) openEntity(id string, fields map[string]json.RawMessage, tags []string) json.RawMessage {
	delete(fields, "id")
	delete(fields, "tags")
	if len(tags) > 0 {
		fields["tags"] = e.marshal(tags)
	}
	return append([]byte(`{"id":"`+id+`",`), e.marshal(fields)[len("{"):]...)
}

// fieldsOf splits a JSON object, or nothing, into its fields. The error does
// not quote the input, which may be secret.
func fieldsOf(object json.RawMessage) (map[string]json.RawMessage, error) {
	var fields map[string]json.RawMessage
	if len(object) > 0 && json.Unmarshal(object, &fields) != nil {
		return nil, errors.New("its config is not a JSON object")
	}
	if fields == nil {
		fields = map[string]json.RawMessage{}
	}
	return fields, nil
}
