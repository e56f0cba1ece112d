package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	goyaml "go.yaml.in/yaml/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/yaml"
)

// maxAliased bounds the text that YAML aliases add to all the files of one run.
const maxAliased = 16 << 20

var (
	yamlError     = regexp.MustCompile(`(?s)yaml: (?:line (\d+): )?(.*)`)
	yamlAlias     = regexp.MustCompile(`[\s\[{,:]\*[\w-]`)
	yamlKind      = regexp.MustCompile(`(?m)^kind:`)
	yamlContent   = regexp.MustCompile(`(?m)^(?:[ \t]*[^\s#-]|- )`)
	yamlSeparator = regexp.MustCompile(`(?m)^---[ \t]*[^\s#]`)
	// These errors are the parser's. The scanner, unlike it, counts lines from one.
	yamlCountsFromZero = regexp.MustCompile(`^did not find expected (key|node|<|',' or|'-')`)
)

// A place is a line of a file.
type place struct {
	file string
	line int
}

func (p place) String() string { return p.file + ":" + strconv.Itoa(p.line) }

// after returns the place that follows text.
func (p place) after(text []byte) place {
	return place{p.file, p.line + bytes.Count(text, []byte("\n"))}
}

// manifests are objects, each with the place where its document starts.
type manifests struct {
	objects []*unstructured.Unstructured
	places  []place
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
			if found := yamlSeparator.FindIndex(text); found != nil {
				at = place{f.name, 1}.after(text[:found[0]])
			}
			return fmt.Errorf("%s: only a comment may follow --- on its line", at)
		}
		if err := m.addDocument(document, at); err != nil {
			return err
		}
		at = at.after(document)
	}
}

func (m *manifests) addDocument(document []byte, top place) error {
	start := top
	if found := yamlContent.FindIndex(document); found != nil {
		start = top.after(document[:found[0]])
	}
	// Left to the decoder, the second object would overwrite the first.
	if kinds := yamlKind.FindAllIndex(document, 2); len(kinds) == 2 {
		return fmt.Errorf("%s: this is the document's second kind; put --- between objects", top.after(document[:kinds[1][0]]))
	}
	if m.aliased += aliasedSize(document); m.aliased > maxAliased {
		return fmt.Errorf("%s: YAML aliases add more than the limit of %d MiB", start, maxAliased>>20)
	}
	decoder := yaml.NewYAMLOrJSONDecoder(bytes.NewReader(document), len(document))
	for values := 0; ; values++ {
		var raw json.RawMessage
		err := decoder.Decode(&raw)
		if errors.Is(err, io.EOF) && values == 1 && !json.Valid(document) {
			err = afterFirstValue(document)
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return locate(err, document, top, start)
		}
		var value any
		if len(raw) > 0 {
			err = utiljson.Unmarshal(raw, &value)
		}
		if err == nil {
			err = m.add(value, start)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", start, err)
		}
	}
}

// afterFirstValue returns io.EOF if a YAML document ends with its first value. The
// decoder stops there, and would pass over the rest in silence.
func afterFirstValue(document []byte) (err error) {
	for decoder := goyaml.NewDecoder(bytes.NewReader(document)); err == nil; {
		err = decoder.Decode(new(unread))
	}
	return err
}

type unread struct{}

func (*unread) UnmarshalYAML(func(any) error) error { return nil }

// locate turns a decoder's position in a document into a line of the file.
func locate(err error, document []byte, top, at place) error {
	message := err.Error()
	if syntax, ok := errors.AsType[yaml.JSONSyntaxError](err); ok {
		err = syntax.Err
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		at, message = top.after(document[:min(max(int(syntax.Offset)-1, 0), len(document))]), syntax.Error()
	} else if errors.Is(err, io.ErrUnexpectedEOF) {
		at = top.after(bytes.TrimRight(document, " \t\n"))
	} else if found := yamlError.FindStringSubmatch(message); found != nil {
		if line, err := strconv.Atoi(found[1]); err == nil {
			if at.line = top.line + line; !yamlCountsFromZero.MatchString(found[2]) {
				at.line--
			}
		}
		message = found[2]
	}
	return fmt.Errorf("%s: %s", at, message)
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
		if items, isArray = fields["items"].([]any); !isArray && fields["items"] != nil {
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

// aliasedSize says how much aliases add to a document. The decoder limits the
// number of nodes that they add, but not the length of their text.
func aliasedSize(document []byte) int {
	var value any
	if !bytes.Contains(document, []byte("&")) || !yamlAlias.Match(document) || goyaml.Unmarshal(document, &value) != nil {
		return 0
	}
	return max(textSize(value)-len(document), 0)
}

func textSize(value any) (size int) {
	switch value := value.(type) {
	case string:
		size = len(value)
	case []any:
		for _, item := range value {
			size += textSize(item)
		}
	case map[any]any:
		for key, item := range value {
			size += textSize(key) + textSize(item)
		}
	}
	return size + 1
}
