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
	// noLua is untrusted_lua=off, under which snippets and templates fail.
	noLua bool
	// ports are those that Kong listens on. Nil means unknown: any port passes.
	ports []konglet.ProxyPort
	// portMaps is the port_maps setting, from Kong's own port to the public one.
	portMaps map[int32]int32
}

// An entity is one element of one of the top-level lists in Kong's config.
type entity struct {
	// list is the name of that list, such as "routes".
	list string
	// owner is the object to set aside if Kong refuses the entity.
	owner konglet.ObjectRef
	json  []byte
}

// A document is one whole declarative config.
type document struct {
	// entities are grouped by list, in a fixed order.
	entities []entity
	// refused maps each object that is not served as written to the reason.
	refused map[konglet.ObjectRef]string
}

// appendJSON appends the config in Kong's format 3.0.
func (d *document) appendJSON(buf []byte) []byte {
	const overhead = 1024 // the format's version and the lists' names
	size := overhead
	for i := range d.entities {
		size += len(d.entities[i].json) + 1
	}
	buf = append(slices.Grow(buf, size), `{"_format_version":"3.0"`...)
	list := ""
	for i := range d.entities {
		e := &d.entities[i]
		if e.list == list {
			buf = append(append(buf, ','), e.json...)
			continue
		}
		if list != "" {
			buf = append(buf, ']')
		}
		list = e.list
		buf = append(append(append(append(buf, `,"`...), list...), `":[`...), e.json...)
	}
	if list != "" {
		buf = append(buf, ']')
	}
	return append(buf, '}')
}
