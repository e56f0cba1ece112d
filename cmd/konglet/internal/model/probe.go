package model

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// A probe is a request that is made up from what routes test. Two routes can only differ over a
// request that has something of each, so those of one host are tried in all their combinations.

// anyHost is in no route, and a wildcard's star becomes anyLabel.
const anyHost, anyLabel = "any-host.example", "any"

// Kong's own ports stand for every one that no route names.
const httpPort, httpsPort = 8000, 8443

// ingredients are the values that some routes test.
type ingredients struct {
	hosts, paths []string
	ports        []int64
	// extras are requests that have only a method, headers and a query.
	extras []Request
}

func (e *entry) ingredients() (in ingredients) {
	var methods []string
	values, fieldOrder := map[string][]string{}, []string{}
	for _, t := range e.condition.comparisons() {
		switch aspect, examples := aspectOf(t.field), t.examples(); {
		case aspect == ByHost:
			in.hosts = append(in.hosts, examples...)
		case aspect == ByPath:
			for _, example := range examples {
				in.paths = append(in.paths, "/"+strings.TrimPrefix(example, "/"))
			}
		case aspect == ByMethod:
			methods = append(methods, examples...)
		case aspect != ByListener:
			values[t.field], fieldOrder = append(values[t.field], examples...), append(fieldOrder, t.field)
		case t.operator != ">":
			if port, err := strconv.ParseUint(strings.TrimSpace(strings.TrimPrefix(t.text, "port=")), 10, 16); err == nil {
				in.ports = append(in.ports, int64(port))
			}
		}
	}
	if slices.ContainsFunc(e.route.Protocols, func(p string) bool { return strings.HasPrefix(p, "grpc") }) {
		values[headerField("content-type")], methods = []string{"application/grpc"}, []string{http.MethodPost}
	}
	// Each value comes up once, beside some value of each other field.
	turns := max(len(methods), 1)
	for _, field := range fieldOrder {
		turns = max(turns, len(values[field]))
	}
	for turn := range turns {
		in.extras = append(in.extras, extraOf(methods, values, turn))
	}
	return in
}

func extraOf(methods []string, values map[string][]string, turn int) Request {
	extra := Request{Method: http.MethodGet, Header: http.Header{}, Query: url.Values{}}
	if len(methods) > 0 {
		extra.Method = methods[turn%len(methods)]
	}
	for field, all := range values {
		if name, isQuery := strings.CutPrefix(field, fieldQuery); isQuery {
			extra.Query.Set(name, all[turn%len(all)])
		} else if name := strings.TrimPrefix(field, fieldHeader); name != "host" {
			extra.Header.Set(strings.ReplaceAll(name, "_", "-"), all[turn%len(all)])
		}
	}
	return extra
}

func (in *ingredients) add(more ingredients) {
	in.paths, in.ports, in.extras = append(in.paths, more.paths...), append(in.ports, more.ports...), append(in.extras, more.extras...)
}

func sorted[T cmp.Ordered](values []T) []T {
	return slices.Compact(slices.Sorted(slices.Values(values)))
}

// requests combines the ingredients on one host. Each path is also tried with more after it.
func (in ingredients) requests(host string) iter.Seq[Request] {
	paths := []string{"/"}
	for _, path := range in.paths {
		paths = append(paths, path, strings.TrimSuffix(path, "/")+"/x", path+"x")
	}
	extras := withPairs(append(in.extras, Request{Method: http.MethodGet}))
	paths, order, entrances := sorted(paths), slices.Sorted(maps.Keys(extras)), in.entrances(host)
	return func(yield func(Request) bool) {
		for _, key := range order {
			for _, path := range paths {
				for _, request := range entrances {
					request.Path, request.Method, request.Header, request.Query = path, extras[key].Method, extras[key].Header, extras[key].Query
					if !yield(request) {
						return
					}
				}
			}
		}
	}
}

// withPairs returns the distinct extras and, unless they are very many, each with each other one.
// Their keys sort the simplest first.
func withPairs(all []Request) map[string]Request {
	const mostToPair = 16
	extras := map[string]Request{}
	add := func(extra Request) {
		extras[fmt.Sprint(len(extra.Header)+len(extra.Query), extra.Method != http.MethodGet, extra.Method, extra.Header, extra.Query)] = extra
	}
	for _, extra := range all {
		add(extra)
	}
	if len(extras) > mostToPair {
		return extras
	}
	singles := slices.Collect(maps.Values(extras))
	for _, a := range singles {
		for _, b := range singles {
			both := Request{Method: a.Method, Header: http.Header{}, Query: url.Values{}}
			for _, one := range []Request{a, b} {
				maps.Copy(both.Header, one.Header)
				maps.Copy(both.Query, one.Query)
			}
			add(both)
		}
	}
	return extras
}

func (in ingredients) entrances(host string) []Request {
	all := []Request{{Scheme: "http", Host: host, Port: httpPort}, {Scheme: "https", Host: host, ServerName: host, Port: httpsPort}}
	for _, port := range sorted(in.ports) {
		for _, request := range all[:2] {
			if request.Port != port {
				request.Port = port
				all = append(all, request)
			}
		}
	}
	return all
}

func (in ingredients) streams(host string) (all []Request) {
	for _, port := range sorted(append(in.ports, httpsPort)) {
		all = append(all, Request{Scheme: "tls", Host: host, ServerName: host, Port: port})
		if host == anyHost {
			all = append(all, Request{Scheme: "tcp", Host: host, Port: port}, Request{Scheme: "udp", Host: host, Port: port})
		}
	}
	return all
}

// probes returns the requests on which some routers may differ. First come those that are made of the
// routes which name a host, and then, since they can be very many, those with the routes that name none.
func probes(routers ...*Router) iter.Seq[Request] {
	byHost, streams := map[string]*ingredients{anyHost: {}}, ingredients{hosts: []string{anyHost}}
	var ports []int64
	for _, router := range routers {
		for _, e := range router.entries {
			in := e.ingredients()
			if e.route.isStream() {
				streams.hosts, streams.ports = append(streams.hosts, in.hosts...), append(streams.ports, in.ports...)
				continue
			}
			ports = append(ports, in.ports...)
			if len(in.hosts) == 0 || e.condition.holdsOnAnyHost() {
				in.hosts = append(in.hosts, anyHost)
			}
			for _, host := range sorted(in.hosts) {
				byHost[host] = cmp.Or(byHost[host], &ingredients{})
				byHost[host].add(in)
			}
		}
	}
	return func(yield func(Request) bool) {
		for request := range chain(streams, byHost, sorted(ports)) {
			if !yield(request) {
				return
			}
		}
	}
}

// holdsOnAnyHost is for a term that names hosts, which may be only to leave them out.
func (t *term) holdsOnAnyHost() bool {
	return t.operator == "!" || slices.ContainsFunc(t.parts, (*term).holdsOnAnyHost)
}

func chain(streams ingredients, byHost map[string]*ingredients, ports []int64) iter.Seq[Request] {
	var all []iter.Seq[Request]
	if len(streams.ports)+len(streams.hosts) > 1 {
		for _, host := range sorted(streams.hosts) {
			all = append(all, slices.Values(streams.streams(host)))
		}
	}
	hosts := slices.Sorted(maps.Keys(byHost))
	for _, host := range hosts {
		all = append(all, byHost[host].requests(host))
	}
	for _, host := range hosts {
		all = append(all, func(yield func(Request) bool) {
			if wider := withWiderHosts(host, byHost); len(wider.extras) > len(byHost[host].extras) || len(ports) > 0 {
				wider.ports = ports
				wider.requests(host)(yield)
			}
		})
	}
	return func(yield func(Request) bool) {
		for _, requests := range all {
			for request := range requests {
				if !yield(request) {
					return
				}
			}
		}
	}
}

// withWiderHosts adds to a host's ingredients those of its wildcards, and of the routes for any host.
func withWiderHosts(host string, byHost map[string]*ingredients) (in ingredients) {
	names := []string{host, anyHost}
	for wildcard := nextWildcard(host); wildcard != ""; wildcard = nextWildcard(wildcard) {
		names = append(names, anyLabel+wildcard[len("*"):])
	}
	for _, name := range sorted(names) {
		if more := byHost[name]; more != nil {
			in.add(*more)
		}
	}
	return in
}
