package proxymodel

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
)

// headerEdits are entries of the form name:value.
type headerEdits struct {
	Headers []string `json:"headers"`
}

// splitEdit drops every colon that follows the name. An empty value counts as none.
func splitEdit(entry string) (name, value string) {
	name, value, _ = strings.Cut(entry, ":")
	return name, strings.TrimLeft(value, ":")
}

type responseTransformer struct {
	Remove  headerEdits `json:"remove"`
	Replace headerEdits `json:"replace"`
	Add     headerEdits `json:"add"`
	Append  headerEdits `json:"append"`
}

func (c *responseTransformer) headerFilter(x *exchange) error {
	// Whether a header is present is judged before any edit.
	before := tableOf(x.responseHeader)
	for _, entry := range c.Remove.Headers {
		name, _ := splitEdit(entry)
		x.responseHeader.Del(responseKey(name))
	}
	set := func(edits headerEdits, present bool) {
		for _, entry := range edits.Headers {
			if name, value := splitEdit(entry); value != "" && (before.get(name) != nil) == present {
				x.responseHeader.Set(responseKey(name), value)
			}
		}
	}
	set(c.Replace, true)
	set(c.Add, false)
	for _, entry := range c.Append.Headers {
		name, value := splitEdit(entry)
		if value == "" {
			return crash("invalid header value for %q: got nil", name)
		}
		x.responseHeader.Add(responseKey(name), value)
	}
	return nil
}

type requestTransformer struct {
	Remove  headerEdits `json:"remove"`
	Replace struct {
		headerEdits
		URI string `json:"uri"`
	} `json:"replace"`
	Add    headerEdits `json:"add"`
	Append headerEdits `json:"append"`
}

func (c *requestTransformer) access(x *exchange) error {
	if c.Replace.URI != "" {
		path, err := x.render(c.Replace.URI)
		if err == nil {
			err = x.setPath(path)
		}
		if err != nil {
			return err
		}
	}

	headers := tableOf(x.header)
	delete(headers, "host")
	var removed []string
	var failure error
	// An entry without a value gives nil, and a nil in the table is not written.
	each := func(edits headerEdits, apply func(name, lower string, value []string)) {
		for _, entry := range edits.Headers {
			name, template := splitEdit(entry)
			var value []string
			if template != "" {
				text, err := x.render(template)
				value, failure = []string{text}, cmp.Or(failure, err)
			}
			apply(name, strings.ToLower(name), value)
		}
	}
	each(c.Remove, func(_, lower string, _ []string) {
		if headers.get(lower) != nil {
			delete(headers, lower)
			removed = append(removed, lower)
		}
	})
	each(c.Replace.headerEdits, func(_, lower string, value []string) {
		if headers.get(lower) != nil || lower == "host" {
			headers[lower] = value
		}
	})
	each(c.Add, func(name, lower string, value []string) {
		if headers.get(name) == nil && lower != "host" {
			headers[name] = value
		}
	})
	each(c.Append, func(name, lower string, value []string) {
		if lower == "host" {
			failure = notModelled("appending to Host")
		}
		current := headers.get(name)
		delete(headers, lower)
		headers[name] = slices.Concat(current, value)
	})
	if failure != nil {
		return failure
	}

	for _, name := range removed {
		x.header.Del(name)
	}
	written := map[string]bool{}
	for name, values := range headers {
		if values == nil {
			continue
		}
		if written[strings.ToLower(name)] {
			return notModelled("the order in which Lua writes two spellings of %s", name)
		}
		written[strings.ToLower(name)] = true
		x.setRequestHeader(name, values)
	}
	return nil
}

func (x *exchange) setPath(path string) error {
	if !strings.HasPrefix(path, "/") {
		return crash("path must start with /")
	}
	x.upstreamURI = escapePath(path)
	return nil
}

func (x *exchange) setRequestHeader(name string, values []string) {
	if strings.EqualFold(name, "host") {
		x.upstreamHost = values[0]
	}
	x.header[http.CanonicalHeaderKey(name)] = values
}
