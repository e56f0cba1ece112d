package kong

import (
	"slices"

	"github.com/konglet/konglet"
)

// A RouterFlavor is a value of Kong's router_flavor setting.
type RouterFlavor string

// Kong's three routers.
const (
	Traditional           RouterFlavor = "traditional"
	TraditionalCompatible RouterFlavor = "traditional_compatible"
	Expressions           RouterFlavor = "expressions"
)

// A profile is all that the encoding depends on in a Kong node.
type profile struct {
	flavor       RouterFlavor
	major, minor int
	enterprise   bool
	// plugins are the installed ones, sorted. Nil means unknown: any name passes.
	plugins []string
	// latePlugins reports an installed plugin that may run after post-function.
	latePlugins bool
	// noLua is untrusted_lua=off, under which snippets and templates fail.
	noLua bool
	// ports are those that Kong listens on. Nil means unknown: any port passes.
	ports []konglet.ProxyPort
	// portMaps is the port_maps setting, from Kong's own port to the public one.
	portMaps map[int32]int32
}

// An entity is one element of one of the top-level lists in Kong's config.
type entity struct {
	list list
	// owner is the object to set aside if Kong refuses the entity.
	owner *konglet.ObjectRef
	json  []byte
}

// A document is one whole declarative config.
type document struct {
	// entities are grouped by list, in a fixed order.
	entities []entity
	// refused maps each object that is not served as written to the reason.
	refused map[konglet.ObjectRef]string
}

// parts returns the config in Kong's format 3.0, in pieces that share the
// entities' bytes, so that it can be sent without ever being copied whole.
func (d *document) parts() [][]byte {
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
func (d *document) text() []byte { return slices.Concat(d.parts()...) }
