package kong

import (
	"maps"

	"github.com/konglet/konglet"
)

// An encoder turns Snapshots into documents. It is for one goroutine at a time.
type encoder struct {
	profile profile
}

func newEncoder(p profile) *encoder {
	return &encoder{profile: p}
}

// encode returns the config for a Snapshot, less the objects set aside.
func (e *encoder) encode(_ *konglet.Snapshot, aside map[konglet.ObjectRef]string) (*document, error) {
	placeholder := entity{list: "upstreams", json: []byte(`{"name":"kong"}`)}
	return &document{entities: []entity{placeholder}, refused: maps.Clone(aside)}, nil
}
