package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

const (
	serviceA = "apiVersion: v1\nkind: Service\nmetadata:\n  name: a\n  annotations:\n    note: |\n      café\n      two\n"
	serviceB = "apiVersion: v1\nkind: Service\nmetadata: {name: b}\nspec: {ports: [{port: 80}]}\n"
	jsonA    = `{"apiVersion": "v1", "kind": "Service", "metadata": {"name": "a", "annotations": {"note": "café\ntwo\n"}}}`
	jsonB    = `{"apiVersion": "v1", "kind": "Service", "metadata": {"name": "b"}, "spec": {"ports": [{"port": 80}]}}`
	services = serviceA + "---\n" + serviceB
)

func readText(text string) (*manifests, error) {
	return readManifests([]string{"-"}, strings.NewReader(text))
}

func TestOrdinaryFilesReadAsCleanOnes(t *testing.T) {
	want, err := readText(services)
	if err != nil || len(want.objects) != 2 {
		t.Fatalf("the clean file gives %v, %v", want, err)
	}
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(services)
	untyped := strings.NewReplacer(`"apiVersion": "v1", "kind": "Service", `, "")
	tests := []struct{ name, text, lines string }{
		{"plain", services, "[1 10]"},
		{"CRLF", strings.ReplaceAll(services, "\n", "\r\n"), "[1 10]"},
		{"CR", strings.ReplaceAll(services, "\n", "\r"), "[1 10]"},
		{"a byte-order mark", "\uFEFF" + services, "[1 10]"},
		{"UTF-16, as PowerShell redirects", utf16, "[1 10]"},
		{"no final newline", strings.TrimSpace(services), "[1 10]"},
		{"Helm's empty documents", "---\n# Source: a\n---\n\n---\n# Source: b\n" + serviceA + "--- # next\n---\n" + serviceB + "---\n", "[7 17]"},
		{"document ends", serviceA + "...\n---\n" + serviceB + "...\n", "[1 11]"},
		{"a stream of JSON", jsonA + "\n" + jsonB, "[1 1]"},
		{"a stream of JSON after a comment", "# Services\n" + jsonA + "\n" + jsonB, "[2 2]"},
		{"JSON with a comment after it", jsonA + " # a\n---\n" + jsonB, "[1 3]"},
		{"JSON with a byte-order mark", "\uFEFF" + jsonA + "\r\n---\r\n" + jsonB, "[1 3]"},
		{"a last line of 4096 bytes", jsonA + "\n---\n" + fmt.Sprintf("%4096s", jsonB), "[1 3]"},
		{"a JSON array", "[" + jsonA + "," + jsonB + "]", "[1 1]"},
		{"a List", "apiVersion: v1\nkind: List\nitems:\n- " + jsonA + "\n- " + jsonB, "[1 1]"},
		{"an empty List", services + "---\napiVersion: v1\nkind: List\nitems:\n", "[1 10]"},
		{"a ServiceList", `{"apiVersion": "v1", "kind": "ServiceList", "items": [` + untyped.Replace(jsonA+","+jsonB) + "]}", "[1 1]"},
		{"flow style", serviceA + "---\n{apiVersion: v1, kind: Service, metadata: {name: b}, spec: {ports: [{port: 80}]}}", "[1 10]"},
		{"aliases", "apiVersion: &v v1\nkind: List\nitems:\n- " + jsonA + "\n- {<<: " + jsonB + ", apiVersion: *v}", "[1 1]"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			got, err := readText(test.text)
			if err != nil {
				t.Fatal(err)
			}
			if !reflect.DeepEqual(got.objects, want.objects) {
				t.Fatalf("got %v, want %v", got.objects, want.objects)
			}
			if lines := fmt.Sprint([]int{got.places[0].line, got.places[1].line}); lines != test.lines {
				t.Errorf("the objects are on lines %s, want %s", lines, test.lines)
			}
		})
	}
}

func TestUnreadableInputIsNamedByLine(t *testing.T) {
	laughs := "a0: &a0 [ha, ha]\n"
	for i := 1; i < 30; i++ {
		laughs += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d, *a%[2]d]\n", i, i-1)
	}
	const first = serviceA + "---\n" // Nine lines.
	tests := []struct {
		name, text string
		line       int
		cause      string
	}{
		{"a tab", first + "kind: Service\nmetadata:\n\tname: b\n", 10, "line 3: found character that cannot start any token"},
		{"an unquoted colon", first + "# b\nkind: Service\nnote: a: b\n", 11, "line 2: mapping values are not allowed"},
		{"bad indentation", first + "metadata:\n    name: b\n  labels: {}\n", 10, "did not find expected key"},
		{"a missing separator", serviceA + serviceB, 1, "it has a second kind; put --- between objects"},
		{"a missing separator, with a quoted key", serviceA + strings.Replace(serviceB, "kind", `"kind"`, 1), 1, "it has a second kind"},
		{"text after a separator", first + serviceB + "--- kind: Service\n", 10, "text follows a --- on its line"},
		{"an object after an indented one", "  apiVersion: v1\n  kind: Pod\n" + serviceB, 1, "did not find expected <document start>"},
		{"an object after the end of a document", serviceA + "...\n" + serviceB, 1, "did not find expected <document start>"},
		{"an object after one in flow style", "{apiVersion: v1, kind: Pod}\n" + serviceB, 1, "did not find expected <document start>"},
		{"a number that JSON lacks", first + serviceB + "config: {a: [.inf, 1]}", 10, "not numbers that JSON has"},
		{"a null key", first + serviceB + "config: {~: a}", 10, "a key is null"},
		{"no kind", first + "\nreplicas: 2\n", 11, "this is not a Kubernetes object"},
		{"prose", "hello\n", 1, "this is not a Kubernetes object"},
		{"a bad item", "apiVersion: v1\nkind: List\nitems: [" + jsonA + ", 7]", 1, "item 2: this is not a Kubernetes object"},
		{"items that are no list", "apiVersion: v1\nkind: List\nitems: {a: b}", 1, "the items of a List"},
		{"a missing comma in JSON", first + "{\n\"a\": \"b\"\n\"c\": 2\n}", 10, "at about byte 12: invalid character"},
		{"JSON cut short", "{\n\"a\": 1,\n\"b\": [", 1, "unexpected EOF"},
		{"JSON cut short in a stream", jsonA + "\n" + jsonB + "\n{\n\"a\": ", 1, "unexpected EOF"},
		{"an unknown alias", first + "kind: *what\n", 10, "unknown anchor"},
		{"a binary file", "\x7fELF\x02\x01\x00", 1, "control characters are not allowed"},
		{"aliases of aliases", laughs, 1, "YAML aliases add more than the limit of 250000 values"},
		{"Latin-1", first + serviceB + "note: caf\xe9\n", 14, "not UTF-8"},
		{"Latin-1 in JSON, after a byte-order mark", "\uFEFF{\n\"note\": \"caf\xe9\"}", 2, "not UTF-8"},
		{"binary that is no text", serviceB + "note: !!binary /w==", 1, "not UTF-8"},
		{"an anchor inside itself", "a: &a [*a]", 1, "an anchor contains itself"},
		{"an anchor merged into itself", "a: &a {<<: *a}", 1, "an anchor contains itself"},
		{"aliases of a long text", "a: &a " + strings.Repeat("x", 1<<20) + "\nb: [" + strings.Repeat("*a,", 20000) + "]", 1, "YAML aliases add more than the limit of 16 MiB"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			_, err := readText(test.text)
			if got := fmt.Sprint(err); !strings.HasPrefix(got, fmt.Sprintf("<stdin>:%d: ", test.line)) || !strings.Contains(got, test.cause) {
				t.Errorf("got %v, want line %d and %s", err, test.line, test.cause)
			}
		})
	}
}

func TestAliasesCostLittleBeforeTheyAreRefused(t *testing.T) {
	long, aliases := strings.Repeat("eHh4", 1<<16), strings.Repeat("*a,", 2000)
	for _, test := range []struct{ name, text, cause string }{
		{"as a key", "a: &a " + long + "\n? [" + aliases + "]\n: b", "a key is a list or a map"},
		{"as many keys", "a: &a !!binary " + long + "\nb: {" + aliases + "}", "a key is longer than the limit of 4 KiB"},
		{"of binary", "a: &a !!binary " + long + "\nb: [" + aliases + "]", "limit of 16 MiB"},
		{"under a key that is repeated", "a: &a !!binary " + long + "\nb: [" + aliases + "]\nb: c", "not a Kubernetes object"},
		{"of a map that repeats one key", "a: &a {" + strings.Repeat("k,", 5000) + "}\nb: [" + aliases + "]", "limit of 250000 values"},
		{"of a wide list, inside it", "a: &a [" + aliases + "]", "limit of 250000 values"},
		{"spread over documents", strings.Repeat(serviceB+"a: &a ["+strings.Repeat("x,", 100)+"]\nb: ["+strings.Repeat("*a,", 100)+"]\n---\n", 100), "limit of 250000 values"},
	} {
		t.Run(test.name, func(t *testing.T) {
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			_, err := readText(test.text)
			runtime.ReadMemStats(&after)
			if got := fmt.Sprint(err); !strings.Contains(got, test.cause) {
				t.Errorf("got %.200s, want %s", got, test.cause)
			}
			// Expanding the aliases would take 400 MiB or more.
			if allocated := (after.TotalAlloc - before.TotalAlloc) >> 20; allocated > 250 {
				t.Errorf("it allocated %d MiB", allocated)
			}
		})
	}
}

func TestErrorsQuoteNoValue(t *testing.T) {
	for _, text := range []string{
		"password: *Z9999", "password: !!int Z9999", "password: &Z9999 {<<: *Z9999}", "? [Z9999]\n: a", "? {password: Z9999}\n: a",
		"--- password: Z9999", "password: !!null [Z9999]", `{"password": Z9999 "a": 1}`, `{"password": 1e9999} {}`, `["a" Z9999]`,
	} {
		if _, err := readText(text); err == nil || strings.ContainsAny(err.Error(), "Z9") {
			t.Errorf("%q gives %v", text, err)
		}
	}
}

func TestValuesAreReadAsWritten(t *testing.T) {
	const object = `{"apiVersion": "v1", "kind": "Service", "data": `
	for _, test := range []struct{ name, text, want string }{
		{"an escaped emoji in JSON", object + `"\ud83d\ude00\/"}`, `"😀/"`},
		{"and in a JSON array", " [" + object + `"\ud83d\ude00\/"}]`, `"😀/"`},
		{"a replacement character that is meant", serviceB + "data: \uFFFD", "\"\uFFFD\""},
		{"nulls, and texts that look like them", serviceB + `data: {"null": ["null", '~', null, ~, NULL, ""], '~': }`, `{"null":["null","~",null,null,null,""],"~":null}`},
		{"keys that are not texts", serviceB + "data: {80: a, true: b, 1.5: c}", `{"1.5":"c","80":"a","true":"b"}`},
		{"scalars", serviceB + "data: [0x10, 1.5, yes, '1', 2020-01-02, !!binary aGk=, [], {}]", `[16,1.5,true,"1","2020-01-02","hi",[],{}]`},
		{"merges", serviceB + "a: &a {x: 1, z: 1}\ndata: {<<: *a, z: null}", `{"x":1,"z":null}`},
	} {
		t.Run(test.name, func(t *testing.T) {
			m, err := readText(test.text)
			if err != nil {
				t.Fatal(err)
			}
			if got, err := json.Marshal(m.objects[0].Object["data"]); err != nil || string(got) != test.want {
				t.Errorf("got %s (%v), want %s", got, err, test.want)
			}
		})
	}
}

func TestDirectoriesAreReadInDepthAndInOrder(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"b/deep.JSON": jsonB, "a.yml": serviceA,
		"README.md": "prose", ".github/ci.yaml": "on: push", ".#a.yml": "an editor's lock", "docs/a.txt": "prose",
	} {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	got, err := readManifests([]string{dir}, nil)
	if want := []place{{filepath.Join(dir, "a.yml"), 1}, {filepath.Join(dir, "b", "deep.JSON"), 1}}; err != nil || !reflect.DeepEqual(got.places, want) {
		t.Errorf("got %v, %v, want %v", got, err, want)
	}
	if _, err := readManifests([]string{filepath.Join(dir, "docs")}, nil); err == nil || !strings.Contains(err.Error(), "holds no .yaml") {
		t.Errorf("a directory with no manifests gives %v", err)
	}
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

func TestInputPastTheLimitIsRefusedUnparsed(t *testing.T) {
	sparse := filepath.Join(t.TempDir(), "huge.yaml")
	if err := os.WriteFile(sparse, nil, 0o644); err != nil {
		t.Fatal(err)
	}
	if err := os.Truncate(sparse, maxInput); err != nil {
		t.Fatal(err)
	}
	_, together := readManifests([]string{"-", sparse}, strings.NewReader("not: [yaml"))
	_, unending := readFile("-", endless{}, 1<<20)
	for _, err := range []error{together, unending} {
		if err == nil || !strings.Contains(err.Error(), "over the limit of 128 MiB") {
			t.Errorf("got %v", err)
		}
	}
}
