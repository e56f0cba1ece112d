package konglet

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	goyaml "go.yaml.in/yaml/v2"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/yaml"
)

// This file holds the JSON and YAML that users give to their budgets, before it is decoded.

// A jsonMeter adds up the pieces of JSON that share a budget.
type jsonMeter struct{ bytes, values int }

var errNotJSON = errors.New("it is not JSON")

// add measures a piece of JSON, and refuses what a proxy's parser may not take. Such
// a parser fails on the config as a whole, and names no object. No error quotes the text.
func (m *jsonMeter) add(text []byte) error {
	m.bytes += len(text)
	if err := within(m.bytes, maxJSONBytes, "bytes of JSON"); err != nil {
		return err
	}
	if !utf8.Valid(text) {
		return errors.New("it is not UTF-8")
	}
	// The scan comes first, so that JSON too deep for Go's own parser gets the right error.
	err := m.scan(text)
	if err == nil && !json.Valid(text) {
		err = errNotJSON
	}
	return err
}

// object measures a JSON object, and returns it in compact form, or nil for an empty one.
func (m *jsonMeter) object(what string, text json.RawMessage) (json.RawMessage, error) {
	if len(text) == 0 {
		return nil, nil
	}
	if err := m.add(text); err != nil {
		return nil, fmt.Errorf("%s: %w", what, err)
	}
	var fields jsonFields
	if json.Unmarshal(text, &fields) != nil {
		return nil, fmt.Errorf("%s is not an object", what)
	}
	if len(fields) == 0 {
		return nil, nil
	}
	return toJSON(fields), nil
}

// toJSON is for values that always encode: plain data, and JSON that has been checked.
func toJSON(value any) json.RawMessage {
	data, _ := json.Marshal(value)
	return data
}

// checkName holds one of the names that go into the proxy's config to the same standard.
func checkName(field, name string) error {
	if strings.ContainsRune(name, 0) {
		return fmt.Errorf("it has a NUL character in %s", field)
	}
	return within(len(name), maxNameBytes, "bytes in "+field)
}

// scan visits each byte once. It makes sense only of valid JSON, and is safe on any text.
func (m *jsonMeter) scan(text []byte) (err error) {
	m.values++
	for depth := 0; len(text) > 0 && err == nil; {
		size := 1
		switch c := text[0]; {
		case c == '"':
			size, err = scanString(text)
		case c == '{' || c == '[':
			depth, m.values = depth+1, m.values+1
			err = within(depth, maxJSONDepth, "levels of nesting")
		case c == '}' || c == ']':
			depth--
		case c == ',':
			m.values++
		case c == '-' || ('0' <= c && c <= '9'):
			size = len(text) - len(bytes.TrimLeft(text, "0123456789+-.eE"))
			if _, bad := strconv.ParseFloat(string(text[:size]), 64); errors.Is(bad, strconv.ErrRange) {
				err = errors.New("it has a number too large for 64-bit floating point")
			}
		}
		text = text[size:]
	}
	if err != nil {
		return err
	}
	return within(m.values, maxJSONValues, "values")
}

// scanString returns the length of the string that text starts with, quotes included.
func scanString(text []byte) (size int, err error) {
	// escapeAt returns the code of a \u escape, or a negative number if there is none.
	escapeAt := func(i int) rune {
		if i+6 > len(text) || text[i] != '\\' || text[i+1] != 'u' {
			return -1
		}
		code, err := strconv.ParseUint(string(text[i+2:i+6]), 16, 16)
		if err != nil {
			return -1
		}
		return rune(code)
	}
	for i := 1; i < len(text); i++ {
		if text[i] == '"' {
			return i + 1, nil
		}
		if text[i] != '\\' {
			continue
		}
		switch code := escapeAt(i); {
		case code == 0:
			return i, errors.New("it has a NUL character")
		case !utf16.IsSurrogate(code):
			i++
		case utf16.DecodeRune(code, escapeAt(i+6)) == unicode.ReplacementChar:
			return i, errors.New(`it has a \u escape that is half of a surrogate pair`)
		default:
			i += len(`\ud83d\ude00`) - 1
		}
	}
	return len(text), nil
}

var errNotYAML = errors.New("it is neither JSON nor YAML")

// yamlToJSON converts YAML once it has measured what the aliases in it stand for. The
// parser bounds only their number. Its errors may quote the text, so none is passed on.
func yamlToJSON(text []byte) (json.RawMessage, error) {
	if err := within(len(text), maxYAMLBytes, "bytes of YAML"); err != nil {
		return nil, err
	}
	var top yamlNode
	if goyaml.Unmarshal(text, &top) != nil {
		return nil, errNotYAML
	}
	if err := top.measure(&jsonMeter{}, 0); err != nil {
		return nil, err
	}
	converted, err := yaml.YAMLToJSON(text)
	if err != nil {
		return nil, errNotYAML
	}
	return converted, nil
}

// A yamlNode is a value that has been parsed and not decoded. Calling it decodes one
// level, so a walk can stop as soon as it has seen too much. It is nil for a null.
type yamlNode func(into any) error

func (n *yamlNode) UnmarshalYAML(decode func(any) error) error {
	*n = decode
	return nil
}

// UnmarshalText gets the strings "null" and "~", which the parser keeps from UnmarshalYAML.
func (n *yamlNode) UnmarshalText([]byte) error { return nil }

// A yamlKey is a yamlNode that can be the key of a map, without its text being read.
type yamlKey [1]*yamlNode

func (k *yamlKey) UnmarshalYAML(decode func(any) error) error {
	k[0] = new(yamlNode(decode))
	return nil
}

func (k *yamlKey) UnmarshalText([]byte) error { return nil }

func (n yamlNode) measure(m *jsonMeter, depth int) error {
	m.values++
	var (
		scalar   string
		children []yamlNode
		fields   map[yamlKey]yamlNode
	)
	switch {
	case n == nil, n(&scalar) == nil, n(&children) == nil:
	case n(&fields) == nil:
		children = nil
		m.values -= len(fields) // A field is one value, as in JSON.
		for key, value := range fields {
			children = append(children, value, ptr.Deref(key[0], nil))
		}
	default:
		return errNotYAML
	}
	m.bytes += len(scalar)
	if !utf8.ValidString(scalar) {
		return errors.New("it is not UTF-8")
	}
	if m.bytes > maxJSONBytes || m.values > maxJSONValues || depth > maxJSONDepth {
		// Fields are met in no order, so one message serves for whichever limit comes first.
		return fmt.Errorf("with its aliases written out, it has more than the limit of %d bytes, %d values or %d levels of nesting",
			maxJSONBytes, maxJSONValues, maxJSONDepth)
	}
	for _, child := range children {
		if err := child.measure(m, depth+1); err != nil {
			return err
		}
	}
	return nil
}
