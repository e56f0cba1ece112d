package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
	kjson "sigs.k8s.io/json"
)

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
	yaml    yamlReader
	// kinds is set if the objects are a cluster's. They then have no places.
	kinds []kindReading
}

func readManifests(paths []string, stdin io.Reader) (*manifests, error) {
	files, err := readFiles(paths, stdin)
	if err != nil {
		return nil, err
	}
	return parseManifests(files)
}

func parseManifests(files []file) (*manifests, error) {
	m := new(manifests)
	for _, f := range files {
		if err := m.addFile(f); err != nil {
			return nil, err
		}
	}
	return m, nil
}

// text returns a file in UTF-8, with one kind of line end.
func (f file) text() ([]byte, error) {
	// These are the encodings that kubectl reads.
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), f.data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.name, err)
	}
	// YAML also ends a line at a lone CR, but the reader would miss a --- after one.
	text = bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	if at, found := findNonUTF8(text, place{f.name, 1}); found {
		return nil, fmt.Errorf("%s: this line is not UTF-8; save the file as UTF-8", at)
	}
	return text, nil
}

func (m *manifests) addFile(f file) error {
	text, err := f.text()
	if err != nil {
		return err
	}
	// The reader loses a last line that has no end and just fills its buffer.
	documents := yaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(append(text, '\n'))))
	for at := (place{f.name, 1}); ; at.line++ { // The reader drops each separator.
		document, err := documents.Read()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			// It has no other error when it reads from memory, and this one quotes the text.
			return at.wrap(errors.New("text follows a --- on its line; move it to the next"))
		}
		content := fromFirstContent(document)
		start := at.after(document[:len(document)-len(content)])
		if err := m.addDocument(content, start); err != nil {
			return start.wrap(err)
		}
		at = at.after(document)
	}
}

// findNonUTF8 returns the first line that a decoder would change in silence, as with Latin-1.
func findNonUTF8(text []byte, at place) (_ place, found bool) {
	for line := range bytes.Lines(text) {
		if !utf8.Valid(line) {
			return at, true
		}
		at.line++
	}
	return at, false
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

// decode reads a stream of JSON objects and arrays, or else one YAML value.
func (m *manifests) decode(document []byte) ([]any, error) {
	var jsonErr error
	if yaml.IsJSONBuffer(document) || bytes.HasPrefix(bytes.TrimSpace(document), []byte("[")) {
		values, err := decodeJSON(document)
		if err == nil {
			return values, nil
		}
		jsonErr = err // YAML in flow style starts in the same way.
	}
	value, err := m.yaml.read(document)
	if err != nil && jsonErr != nil {
		err = fmt.Errorf("it is not JSON (%w), nor YAML (%w)", jsonErr, err)
	}
	return []any{value}, err
}

// decodeJSON words its own errors, since the decoder's quote the input.
func decodeJSON(document []byte) (values []any, _ error) {
	for decoder := kjson.NewDecoderCaseSensitivePreserveInts(bytes.NewReader(document)); ; {
		var value any
		if err := decoder.Decode(&value); errors.Is(err, io.EOF) {
			return values, nil
		} else if isSyntax, offset := kjson.SyntaxErrorOffset(err); isSyntax {
			return nil, fmt.Errorf("at about byte %d: invalid character, or nesting that is too deep", offset)
		} else if errors.Is(err, io.ErrUnexpectedEOF) {
			return nil, err
		} else if err != nil {
			return nil, errors.New("a number is too large")
		}
		values = append(values, value)
	}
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
