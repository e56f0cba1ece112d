package proxymodel

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// A table is a Lua table with string keys. Lua's other values are nil, bool,
// string, float64 (or int, on the way in) and []any.
type table = map[string]any

// runSnippets runs a function plugin's snippets for the rewrite or access phase, or else
// for header_filter. Each starts afresh, so state kept between requests is lost.
func (x *exchange) runSnippets(snippets []string, access bool) error {
	for _, source := range snippets {
		_, err := x.runLua(table{"kind": "snippet", "source": source}, access)
		if err != nil || access && x.answer != nil {
			return err
		}
	}
	return nil
}

// render evaluates one of request-transformer's templates.
func (x *exchange) render(template string) (string, error) {
	if !strings.Contains(template, "$(") {
		return template, nil
	}
	return x.runLua(table{
		"kind": "template", "source": template, "captures": x.uriCaptures(),
		"headers": multiTable(tableOf(x.header)), "query": multiTable(parseArgs(x.query)),
	}, true)
}

// uriCaptures is nil if there are none. Groups are keyed by number and by name.
func (x *exchange) uriCaptures() any {
	if len(x.captures) == 0 {
		return nil
	}
	captures := map[any]string{}
	for name, text := range x.captures {
		if number, err := strconv.Atoi(name); err == nil {
			captures[number] = text
		} else {
			captures[name] = text
		}
	}
	return captures
}

// runLua hands sandbox.lua a job, and answers its questions until it is done.
func (x *exchange) runLua(job table, access bool) (string, error) {
	lua := x.engine.lua
	lua.Lock()
	defer lua.Unlock()
	job["shared"] = x.shared
	var gap error
	for next := job; ; {
		line, err := lua.ask([]byte(literal(next)))
		if err != nil {
			return "", err
		}
		var message struct {
			Op, Name string
			Args     []any
			Shared   any
		}
		if err := json.Unmarshal(line, &message); err != nil {
			return "", err
		}
		switch message.Op {
		case "done":
			x.shared = fromLua(message.Shared)
			return toBytes(message.Name), gap
		case "crash":
			return "", cmp.Or(gap, crash("%s", toBytes(message.Name)))
		}
		next, err = x.servePDK(message.Op, toBytes(message.Name), fromLua(message.Args).([]any), access)
		if errors.Is(err, errCrash) {
			next = table{"error": err.Error()}
		} else if err != nil {
			next, gap = table{"stop": true}, err
		}
	}
}

// multiTable gives a lone value as a string, and several as a list.
func multiTable(m map[string][]string) table {
	t := table{}
	for name, values := range m {
		list := make([]any, len(values))
		for i, value := range values {
			list[i] = value
		}
		if t[name] = list; len(list) == 1 {
			t[name] = list[0]
		}
	}
	return t
}

func literal(value any) string {
	var b strings.Builder
	switch v := value.(type) {
	case nil:
		return "nil"
	case string:
		for _, c := range []byte(v) {
			fmt.Fprintf(&b, `\%03d`, c)
		}
		return `"` + b.String() + `"`
	case []any:
		for _, item := range v {
			b.WriteString(literal(item) + ",")
		}
	case table:
		for key, item := range v {
			b.WriteString("[" + literal(key) + "]=" + literal(item) + ",")
		}
	case map[any]string:
		for key, item := range v {
			b.WriteString("[" + literal(key) + "]=" + literal(item) + ",")
		}
	default:
		return fmt.Sprint(v)
	}
	return "{" + b.String() + "}"
}

// fromLua turns every code point of a decoded value back into a byte.
func fromLua(value any) any {
	switch v := value.(type) {
	case string:
		return toBytes(v)
	case []any:
		for i := range v {
			v[i] = fromLua(v[i])
		}
	case table:
		t := table{}
		for key, item := range v {
			t[toBytes(key)] = fromLua(item)
		}
		return t
	}
	return value
}

func toBytes(s string) string {
	var b []byte
	for _, r := range s {
		b = append(b, byte(r))
	}
	return string(b)
}
