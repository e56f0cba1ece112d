package main

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	goyaml "go.yaml.in/yaml/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
	kjson "sigs.k8s.io/json"
)

// maxAliased bounds the text that YAML aliases add to all the files of one run.
const maxAliased = 16 << 20

// A place is a line of a file.
type place struct {
	file string
	line int
}

func (p place) String() string { return p.file + ":" + strconv.Itoa(p.line) }

// wrap says in which document an error is. Any line that a parser names counts from there.
func (p place) wrap(err error) error {
	return fmt.Errorf("%s: in the document that starts here: %w", p, err)
}

// after returns the place that follows text.
func (p place) after(text []byte) place {
	return place{p.file, p.line + bytes.Count(text, []byte("\n"))}
}

// manifests are objects, each with the place where its document starts.
type manifests struct {
	objects []*unstructured.Unstructured
	places  []place
	// aliased is how much YAML aliases have added to the text.
	aliased int
}

func readManifests(paths []string, stdin io.Reader) (*manifests, error) {
	files, err := readFiles(paths, stdin)
	if err != nil {
		return nil, err
	}
	m := new(manifests)
	for _, f := range files {
		if err := m.addFile(f); err != nil {
			return nil, err
		}
	}
	return m, nil
}

func (m *manifests) addFile(f file) error {
	// These are the encodings that kubectl reads.
	text, _, err := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), f.data)
	if err != nil {
		return fmt.Errorf("%s: %w", f.name, err)
	}
	// YAML also ends a line at a lone CR, but the reader would miss a --- after one.
	text = bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	// The reader loses a last line that has no end and just fills its buffer.
	documents := yaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(append(text, '\n'))))
	for at := (place{f.name, 1}); ; at.line++ { // The reader drops each separator.
		document, err := documents.Read()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return at.wrap(err)
		}
		content := fromFirstContent(document)
		start := at.after(document[:len(document)-len(content)])
		if err := m.addDocument(content, start); err != nil {
			return start.wrap(err)
		}
		at = at.after(document)
	}
}

// fromFirstContent skips the blank lines, comments and --- at the top of a document.
func fromFirstContent(document []byte) []byte {
	for line := range bytes.Lines(document) {
		text := bytes.TrimSpace(bytes.TrimPrefix(line, []byte("---")))
		if len(text) > 0 && text[0] != '#' {
			break
		}
		document = document[len(line):]
	}
	return document
}

func (m *manifests) addDocument(document []byte, start place) error {
	values, err := m.decode(document)
	if err != nil {
		return err
	}
	for _, value := range values {
		if err := m.add(value, start); err != nil {
			return err
		}
	}
	return nil
}

// decode reads a stream of JSON objects, or else one YAML value.
func (m *manifests) decode(document []byte) ([]any, error) {
	var jsonErr error
	if yaml.IsJSONBuffer(document) {
		values, err := decodeJSON(document)
		if err == nil {
			return values, nil
		}
		jsonErr = err // YAML in flow style starts with a brace too.
	}
	value, err := m.decodeYAML(document)
	if err != nil && jsonErr != nil {
		err = fmt.Errorf("it is not JSON (%w), nor YAML (%w)", jsonErr, err)
	}
	return []any{value}, err
}

func decodeJSON(document []byte) (values []any, _ error) {
	for decoder := kjson.NewDecoderCaseSensitivePreserveInts(bytes.NewReader(document)); ; {
		var value any
		if err := decoder.Decode(&value); errors.Is(err, io.EOF) {
			return values, nil
		} else if isSyntax, offset := kjson.SyntaxErrorOffset(err); isSyntax {
			return nil, fmt.Errorf("at about byte %d: %w", offset, err)
		} else if err != nil {
			return nil, err
		}
		values = append(values, value)
	}
}

// decodeYAML uses the parser that is under Kubernetes' decoder, because that decoder
// loses input in silence: whatever follows the first value, and the first of two
// objects that lack a --- between them.
func (m *manifests) decodeYAML(document []byte) (any, error) {
	var top yamlValue
	decoder := goyaml.NewDecoder(bytes.NewReader(document))
	err := decoder.Decode(&top)
	if err == nil {
		err = cmp.Or(decoder.Decode(new(yamlValue)), errors.New("it has a second value; put --- between objects"))
	}
	if !errors.Is(err, io.EOF) {
		return nil, err
	}
	if top.kinds > 1 {
		return nil, errors.New("it has a second kind; put --- between objects")
	}
	// The parser limits the number of nodes that aliases add, but not the length of their text.
	var size int
	value, err := asJSON(top.value, &size)
	m.aliased += max(size-len(document), 0)
	if m.aliased > maxAliased {
		return nil, fmt.Errorf("YAML aliases add more than the limit of %d MiB", maxAliased>>20)
	}
	return value, err
}

// A yamlValue is a document's value, with the number of times that it has the key kind.
type yamlValue struct {
	value any
	kinds int
}

func (y *yamlValue) UnmarshalYAML(decode func(any) error) error {
	if err := decode(&y.value); err != nil {
		return err
	}
	if _, isMap := y.value.(map[any]any); !isMap {
		return nil
	}
	var fields goyaml.MapSlice // Unlike a map, it keeps a key that is repeated.
	err := decode(&fields)
	y.kinds = len(slices.DeleteFunc(fields, func(field goyaml.MapItem) bool { return field.Key != "kind" }))
	return err
}

// asJSON gives a YAML value the Go types that an Unstructured holds, and adds roughly
// the length of its text to size. It refuses what JSON cannot say.
func asJSON(value any, size *int) (_ any, err error) {
	*size++
	switch value := value.(type) {
	case string:
		*size += len(value)
	case int:
		return int64(value), nil
	case uint64:
		return float64(value), nil
	case float64:
		if math.IsInf(value, 0) || math.IsNaN(value) {
			return nil, fmt.Errorf("%v is not a number that JSON has", value)
		}
	case []any:
		for i := 0; i < len(value) && err == nil; i++ {
			value[i], err = asJSON(value[i], size)
		}
	case map[any]any:
		fields := make(map[string]any, len(value))
		for key, item := range value {
			name, isText := key.(string) // Copying an aliased text would defeat the limit.
			if key == nil {
				return nil, errors.New("a key is null; put it in quotes")
			} else if !isText {
				name = fmt.Sprint(key)
			}
			*size += len(name)
			fields[name], err = asJSON(item, size)
			if err != nil {
				return nil, err
			}
		}
		return fields, nil
	}
	return value, err
}

// add takes an object, a list of objects, or an empty document.
func (m *manifests) add(value any, at place) error {
	if value == nil {
		return nil
	}
	items, isArray := value.([]any)
	fields, _ := value.(map[string]any)
	object := &unstructured.Unstructured{Object: fields}
	itemKind, isList := strings.CutSuffix(object.GetKind(), "List")
	switch {
	case isArray:
	case object.GetKind() == "" || object.GetAPIVersion() == "":
		return errors.New("this is not a Kubernetes object: it needs an apiVersion and a kind")
	case isList && (object.IsList() || itemKind == ""):
		items, isArray = fields["items"].([]any)
		if !isArray && fields["items"] != nil {
			return errors.New("the items of a List must be a sequence")
		}
	default:
		m.objects, m.places = append(m.objects, object), append(m.places, at)
		return nil
	}
	for i, item := range items {
		// The API leaves these out of the items of, say, a ServiceList.
		if fields, ok := item.(map[string]any); ok && itemKind != "" && fields["kind"] == nil {
			fields["apiVersion"], fields["kind"] = object.GetAPIVersion(), itemKind
		}
		if err := m.add(item, at); err != nil {
			return fmt.Errorf("item %d: %w", i+1, err)
		}
	}
	return nil
}
