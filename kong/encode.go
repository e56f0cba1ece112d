package kong

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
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
	now     func() time.Time

	setting setting
	pairing pairing
	parts   map[any]*part // by the pointer to the item

	// The rest is scratch space for one call of encode.
	pass      uint64
	started   time.Time
	ledger    ledger
	used      []*part
	endpoints map[konglet.ServicePort]*konglet.Endpoints
	buf       bytes.Buffer
	json      *json.Encoder
}

// A setting is what any part may depend on. It seldom changes, and when it does
// every part is built again.
type setting struct {
	aside     map[konglet.ObjectRef]string
	listeners listeners
	globals   []*konglet.Plugin
	// consumerWide names the plugins that follow a consumer to every route.
	consumerWide map[string]bool
	// groups maps the names of the consumer groups being served to their IDs.
	groups map[string]string
	// authorities maps the digests of labelled CA certificates to their IDs.
	authorities map[uint64]string
}

func newEncoder(p profile) *encoder {
	e := &encoder{
		profile:   p,
		now:       time.Now,
		parts:     map[any]*part{},
		ledger:    ledger{},
		endpoints: map[konglet.ServicePort]*konglet.Endpoints{},
	}
	e.json = json.NewEncoder(&e.buf)
	e.json.SetEscapeHTML(false)
	return e
}

// encode returns the config for a Snapshot, less the objects set aside and what
// needs them. If a global plugin is refused, the error is permanent and the
// document has only its refusals: no route may be served without that plugin.
func (e *encoder) encode(s *konglet.Snapshot, aside map[konglet.ObjectRef]string) (*document, error) {
	e.pass++
	e.started = e.now()
	clear(e.ledger)
	clear(e.used)
	e.used = e.used[:0]

	// These few items decide the setting, so they are built every time.
	common := partBuilder{e, &part{}}
	e.used = append(e.used, common.part)
	previous, previousPairing := e.setting, e.pairing
	e.setting = setting{aside: maps.Clone(aside), listeners: listenersOf(s), globals: s.Plugins}
	err := common.globalPlugins(s.Plugins)
	e.setting.authorities = common.authorities(s.CACertificates)
	e.pairing, e.setting.consumerWide = e.pair(s)
	e.setting.groups = common.groups(s.ConsumerGroups)
	common.unmatchedGRPC(s.Routes)
	if !reflect.DeepEqual(e.setting, previous) {
		clear(e.parts)
	} else if !e.pairing.equal(previousPairing) {
		maps.DeleteFunc(e.parts, func(_ any, p *part) bool { return p.hasPlugins })
	}

	for _, name := range s.ServerNames {
		use(e, name, partBuilder.serverName)
	}
	for _, c := range s.Consumers {
		use(e, c, partBuilder.consumer)
	}
	var last []*konglet.Route
	for _, r := range s.Routes {
		if e.profile.yields(r) {
			last = append(last, r)
		} else {
			use(e, r, partBuilder.route)
		}
	}
	for _, r := range last {
		use(e, r, partBuilder.route)
	}
	if len(e.parts) > len(e.used[1:]) {
		maps.DeleteFunc(e.parts, func(_ any, p *part) bool { return p.pass != e.pass })
	}

	d := &document{refused: e.refusals()}
	if err != nil {
		return d, konglet.Permanent(fmt.Errorf("nothing is pushed until the global plugins are mended: %w", err))
	}
	e.refreshTargets(s.Endpoints)
	d.entities = e.entities()
	return d, nil
}

// use adds an item's part to the document, and builds it first if it must.
func use[T any](e *encoder, item *T, build func(partBuilder, *T)) {
	p := e.parts[item]
	if p == nil || p.expired(e.started) || !e.ledger.replay(p.entries) {
		p = &part{}
		build(partBuilder{e, p}, item)
		e.parts[item] = p
	}
	p.pass = e.pass
	e.used = append(e.used, p)
}

// refusals gives each object the first reason that was found for it.
func (e *encoder) refusals() map[konglet.ObjectRef]string {
	refused := make(map[konglet.ObjectRef]string, len(e.setting.aside))
	maps.Copy(refused, e.setting.aside)
	for _, p := range e.used {
		for _, r := range p.refusals {
			if _, ok := refused[r.object]; !ok {
				refused[r.object] = r.reason
			}
		}
	}
	return refused
}

// entities sorts the parts' entities into their lists.
func (e *encoder) entities() []entity {
	var next [listCount]int
	e.eachElement(func(el *element) { next[el.list]++ })
	total := 0
	var names [listCount]string
	for l, n := range next {
		next[l], names[l] = total, list(l).String()
		total += n
	}
	if total == 0 {
		// Kong does not turn ready on a config without entities.
		return []entity{{list: upstreamList.String(), json: e.marshal(map[string]string{"name": emptyUpstream})}}
	}
	entities := make([]entity, total)
	e.eachElement(func(el *element) {
		entities[next[el.list]] = entity{list: names[el.list], owner: *el.owner, json: el.json}
		next[el.list]++
	})
	return entities
}

func (e *encoder) eachElement(visit func(*element)) {
	for _, p := range e.used {
		for i := range p.elements {
			visit(&p.elements[i])
		}
		for _, pool := range p.pools {
			for i := range pool.targets {
				visit(&pool.targets[i])
			}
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
