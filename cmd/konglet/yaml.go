package main

import (
	"bytes"
	"cmp"
	"encoding"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"
	"unicode/utf8"

	goyaml "go.yaml.in/yaml/v2"
)

const (
	// These bound the text and the values that YAML aliases add to all the files of one run.
	maxAliasedText   = 16 << 20
	maxAliasedValues = 250_000
	// maxDepth is the parser's own limit, which an alias could otherwise pass.
	maxDepth = 10_000
	// maxKey bounds what a map's keys cost, since they are read before they can be counted.
	maxKey = 4 << 10
)

// A yamlReader reads documents, and counts what their aliases add. While it reads one, the
// counts are lowered by the most that a document of that length could hold without aliases.
type yamlReader struct{ text, values int }

// read uses the parser that is under Kubernetes' decoder, because that decoder loses input
// in silence: whatever follows the first value, and the first of two objects that lack a
// --- between them.
func (r *yamlReader) read(document []byte) (_ any, err error) {
	before := *r
	r.text, r.values = r.text-len(document), r.values-len(document)
	defer func() {
		r.text, r.values = max(r.text, before.text), max(r.values, before.values)
		err = withoutValues(err, document)
	}()
	var top yamlNode
	decoder := goyaml.NewDecoder(bytes.NewReader(document))
	err = decoder.Decode(&top)
	if err == nil {
		err = cmp.Or(decoder.Decode(new(yamlNode)), errors.New("it has a second value; put --- between objects"))
	}
	if !errors.Is(err, io.EOF) {
		return nil, err
	}
	value, err := r.expand(top, 0)
	if _, isMap := value.(map[string]any); isMap && err == nil && top.countKinds() > 1 {
		return nil, errors.New("it has a second kind; put --- between objects")
	}
	return value, err
}

// A yamlNode is a value that is parsed and not yet decoded. The parser would expand all
// aliases in one call, with no limit on their text. Decoding one level at a time lets each
// be counted before the next is made.
type yamlNode struct {
	// decode is nil for a null, and for the two texts in literal.
	decode  func(any) error
	literal any
}

// The parser finds these methods by their signatures.
var (
	_ goyaml.Unmarshaler       = (*yamlNode)(nil)
	_ encoding.TextUnmarshaler = (*yamlNode)(nil)
	_ encoding.TextUnmarshaler = (*yamlKey)(nil)
)

func (n *yamlNode) UnmarshalYAML(decode func(any) error) error {
	n.decode = decode
	return nil
}

// UnmarshalText is called in place of UnmarshalYAML for a quoted "null" or "~".
func (n *yamlNode) UnmarshalText(text []byte) error {
	n.literal = string(text)
	return nil
}

// isShape reports false if an error from decode says only that the node has another shape.
func isShape(err error) bool { return !errors.As(err, new(*goyaml.TypeError)) }

// expand gives a node the Go types that an Unstructured holds.
func (r *yamlReader) expand(n yamlNode, depth int) (any, error) {
	switch {
	case r.text > maxAliasedText:
		return nil, fmt.Errorf("YAML aliases add more than the limit of %d MiB", maxAliasedText>>20)
	case r.values > maxAliasedValues:
		return nil, fmt.Errorf("YAML aliases add more than the limit of %d values", maxAliasedValues)
	case depth > maxDepth:
		return nil, fmt.Errorf("it is nested more than %d deep, or an anchor contains itself", maxDepth)
	case n.decode == nil:
		return n.literal, nil
	}
	if value, length, err := n.scalar(); isShape(err) {
		r.text += length
		return value, err
	}
	var nodes map[yamlKey]yamlNode
	if err := n.decode(&nodes); err == nil {
		r.values += len(n.entries())
		return r.expandMap(nodes, depth)
	} else if isShape(err) {
		return nil, err
	}
	var items []yamlNode
	err := n.decode(&items)
	r.values += len(items)
	values := make([]any, len(items))
	for i := 0; i < len(items) && err == nil; i++ {
		values[i], err = r.expand(items[i], depth+1)
	}
	return values, err
}

func (r *yamlReader) expandMap(nodes map[yamlKey]yamlNode, depth int) (_ map[string]any, err error) {
	fields := make(map[string]any, len(nodes))
	for key, node := range nodes {
		if !key.isSet {
			return nil, errors.New("a key is null; put it in quotes")
		}
		r.text += len(key.name)
		fields[key.name], err = r.expand(node, depth+1)
		if err != nil {
			return nil, err
		}
	}
	return fields, nil
}

// scalar returns a single value, and the length of its text. It refuses what JSON cannot say.
func (n yamlNode) scalar() (value any, length int, err error) {
	var text string
	if err := n.decode(&text); err != nil {
		return nil, 0, err
	}
	if !utf8.ValidString(text) {
		return nil, 0, errors.New("a !!binary value is not UTF-8 text; leave the tag out to keep it as base64")
	}
	err = n.decode(&value)
	switch number := value.(type) {
	case int:
		value = int64(number)
	case uint64:
		value = float64(number)
	case float64:
		if math.IsInf(number, 0) || math.IsNaN(number) {
			err = errors.New("it has .inf or .nan, which are not numbers that JSON has")
		}
	}
	return value, len(text), err
}

// A yamlKey is a map's key, as JSON would have it. The zero value is a null.
type yamlKey struct {
	name  string
	isSet bool
}

func (k *yamlKey) UnmarshalYAML(decode func(any) error) error {
	value, length, err := yamlNode{decode: decode}.scalar()
	switch {
	case !isShape(err):
		return errors.New("a key is a list or a map; put it in quotes")
	case length > maxKey:
		return fmt.Errorf("a key is longer than the limit of %d KiB", maxKey>>10)
	}
	*k = yamlKey{fmt.Sprint(value), value != nil}
	return err
}

// UnmarshalText is as for a yamlNode.
func (k *yamlKey) UnmarshalText(text []byte) error {
	*k = yamlKey{string(text), true}
	return nil
}

// entries returns those of a map that has decoded. Unlike the map, it keeps a key that is repeated.
func (n yamlNode) entries() (all map[*yamlKey]yamlNode) {
	_ = n.decode(&all)
	return all
}

func (n yamlNode) countKinds() (count int) {
	for key := range n.entries() {
		if key.name == "kind" {
			count++
		}
	}
	return count
}

// withoutValues rewords the parser's errors that quote the input, which may be a password.
func withoutValues(err error, document []byte) error {
	message := fmt.Sprint(err)
	if name, ok := strings.CutPrefix(message, "yaml: unknown anchor '"); ok {
		before, _, _ := bytes.Cut(document, []byte("*"+strings.TrimSuffix(name, "' referenced")))
		return fmt.Errorf("line %d: a value starts with *, and so is an alias of an unknown anchor; put it in quotes", place{line: 1}.after(before).line)
	}
	switch {
	case strings.HasPrefix(message, "yaml: anchor '"):
		return errors.New("an anchor contains itself")
	case strings.HasPrefix(message, "yaml: cannot decode "), !isShape(err):
		return errors.New("a value does not fit its !! tag")
	}
	return err
}
