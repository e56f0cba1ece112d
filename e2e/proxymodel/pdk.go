package proxymodel

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

// servePDK answers a snippet that gets, sets or calls something in `kong` or `ngx`.
func (x *exchange) servePDK(op, name string, args []any, access bool) (table, error) {
	modules := []string{"kong.ctx", "kong.request", "kong.response", "kong.service", "kong.service.request", "kong.configuration", "ngx.ctx", "ngx.req", "ngx.var"}
	readings := table{
		"kong.request.get_scheme":           x.scheme,
		"kong.request.get_forwarded_scheme": x.scheme, // No client is trusted by default.
		"kong.request.get_host":             x.host(),
		"kong.request.get_forwarded_host":   x.host(),
		"kong.request.get_port":             x.Port,
		"kong.request.get_forwarded_port":   x.Port,
		"kong.request.get_method":           x.in.Method,
		"kong.request.get_path":             x.path,
		"kong.request.get_raw_path":         x.rawPath,
		"kong.request.get_path_with_query":  x.in.RequestURI,
		"kong.request.get_raw_query":        x.query,
	}
	variables := table{
		"ngx.ctx.host_port":                      x.Port,
		"ngx.ctx.router_matches":                 table{"uri_captures": x.uriCaptures()},
		"ngx.var.server_port":                    strconv.Itoa(x.Port),
		"ngx.var.http_host":                      x.in.Host,
		"kong.configuration.lua_max_req_headers": 100,
		"ngx.var.scheme":                         x.scheme,
		"ngx.var.host":                           x.host(),
		"ngx.var.request_uri":                    x.in.RequestURI,
		"ngx.var.upstream_uri":                   x.upstreamURI,
		"ngx.var.upstream_host":                  x.upstreamHost,
	}
	if x.in.TLS != nil && x.in.TLS.ServerName != "" {
		variables["ngx.var.ssl_server_name"] = x.in.TLS.ServerName
	}
	const forwarded = "ngx.var.upstream_x_forwarded_"
	for suffix, value := range x.forwarded {
		variables[forwarded+suffix] = value
	}
	function := x.pdkFunction(name, append(args, nil, nil, nil))
	switch {
	case op == "get" && slices.Contains(modules, name):
		return table{"module": true}, nil
	case op == "get" && (variables[name] != nil || name == "ngx.var.ssl_server_name"):
		return table{"value": variables[name]}, nil
	case op == "get" && (readings[name] != nil || function != nil):
		return table{"callable": true}, nil
	case op == "set" && variables[name] != nil && strings.HasPrefix(name, forwarded):
		x.forwarded[name[len(forwarded):]], _ = args[0].(string)
		return table{}, nil
	case op == "set" && name == "ngx.ctx.cached_request_headers":
		return table{}, nil // The model keeps no copy of them.
	case op != "call":
		return nil, notModelled("%s %s", op, name)
	case function == nil:
		return table{"value": readings[name]}, nil
	case !access && name == "kong.response.exit":
		return nil, notModelled("%s in header_filter", name)
	case !access && strings.HasPrefix(name, "kong.service."), access && strings.HasPrefix(name, "kong.response.get_"):
		return nil, crash("%s cannot be called in this phase", name)
	}
	return function()
}

// pdkFunction binds a function to its arguments, which are padded with nil. It
// returns nil for one that the model lacks.
func (x *exchange) pdkFunction(name string, args []any) func() (table, error) {
	// These wrap the two commonest signatures, with Kong's checks of them.
	ofString := func(f func(string) (any, error)) func() (table, error) {
		return func() (table, error) {
			text, ok := args[0].(string)
			if !ok {
				return nil, crash("%s: the first argument must be a string", name)
			}
			value, err := f(text)
			return table{"value": value}, err
		}
	}
	ofHeader := func(f func(string, []string)) func() (table, error) {
		return ofString(func(header string) (any, error) {
			values, err := headerValues(args[1])
			if err == nil {
				f(header, values)
			}
			return nil, err
		})
	}
	first := func(header http.Header) func() (table, error) {
		return ofString(func(key string) (any, error) {
			if values := tableOf(header).get(key); len(values) > 0 {
				return values[0], nil
			}
			return nil, nil
		})
	}
	all := func(header http.Header) func() (table, error) {
		return func() (table, error) { return table{"value": multiTable(tableOf(header)), "caseless": true}, nil }
	}
	switch name {
	case "kong.request.get_header":
		return first(x.header)
	case "kong.response.get_header":
		return first(x.responseHeader)
	case "kong.request.get_headers", "ngx.req.get_headers":
		return all(x.header)
	case "kong.response.get_headers":
		return all(x.responseHeader)
	case "kong.service.request.set_path":
		return ofString(func(path string) (any, error) { return nil, x.setPath(path) })
	case "kong.service.set_upstream":
		return ofString(func(name string) (any, error) {
			x.chosen, _ = find(x.upstreams, name) // The snippet is told only that there is none.
			return x.chosen != nil, nil
		})
	case "kong.service.request.set_header", "ngx.req.set_header":
		return ofHeader(x.setRequestHeader)
	case "kong.service.request.add_header":
		return ofHeader(func(key string, values []string) {
			x.setRequestHeader(key, slices.Concat(tableOf(x.header).get(key), values))
		})
	case "kong.service.request.clear_header", "ngx.req.clear_header":
		return ofString(func(key string) (any, error) { x.header.Del(key); return nil, nil })
	case "kong.response.set_header":
		return ofHeader(func(key string, values []string) { x.responseHeader[responseKey(key)] = values })
	case "kong.response.add_header":
		return ofHeader(func(key string, values []string) {
			x.responseHeader[responseKey(key)] = slices.Concat(x.responseHeader[responseKey(key)], values)
		})
	case "kong.response.clear_header":
		return ofString(func(key string) (any, error) { delete(x.responseHeader, responseKey(key)); return nil, nil })
	case "kong.response.exit":
		return func() (table, error) { return table{"stop": true}, x.exit(args[0], args[1], args[2]) }
	}
	return nil
}

// responseKey is the name under which Lua writes a response header: by default,
// OpenResty turns its underscores into dashes.
func responseKey(name string) string {
	return http.CanonicalHeaderKey(strings.ReplaceAll(name, "_", "-"))
}

// headerValues turns an empty value into a space, which nginx does not drop.
func headerValues(value any) ([]string, error) {
	switch v := value.(type) {
	case string, float64, bool:
		return []string{cmp.Or(fmt.Sprint(v), " ")}, nil
	case []any:
		var values []string
		for _, item := range v {
			text, ok := item.(string)
			if !ok {
				return nil, crash("invalid header value in array")
			}
			values = append(values, cmp.Or(text, " "))
		}
		return values, nil
	case table:
		return nil, notModelled("a header value that is an empty table, or no list")
	}
	return nil, crash("invalid header value: got nil")
}

func (x *exchange) exit(status, body, headers any) error {
	code, _ := status.(float64)
	if code < 100 || code > 599 {
		return crash("code must be a number between 100 and 599")
	}
	a := &answer{status: int(code), header: http.Header{}}
	switch v := body.(type) {
	case nil:
	case string:
		a.body = v
	case table:
		if a.message, _ = v["message"].(string); a.message == "" || len(v) > 1 {
			return notModelled("a table as a body, with more than a message")
		}
	default:
		return crash("body must be a nil, string or table")
	}
	given, ok := headers.(table)
	if !ok && headers != nil {
		return crash("headers must be a nil or table")
	}
	for name, value := range given {
		var err error
		if a.header[responseKey(name)], err = headerValues(value); err != nil {
			return err
		}
	}
	x.answer = a
	return nil
}
