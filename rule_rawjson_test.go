package konglet

import (
	"encoding/json"
	"runtime"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestAliasesAreRefusedBeforeTheyAreWrittenOut(t *testing.T) {
	anchor := strings.Repeat("QUJD", 25_000)
	for name, text := range map[string]string{
		"as values": "a: &a " + anchor + "\nb: [" + list(10_000, "*a") + "]",
		"as keys":   "a: &a " + anchor + "\nb: [" + list(10_000, "{*a : 1}") + "]",
		"of binary": "a: &a !!binary " + anchor + "\nb: {" + list(10_000, "*a : 1") + "}",
		"merged":    "a: &a {k: " + anchor + "}\nb: [" + list(10_000, "{<<: *a}") + "]",
	} {
		t.Run(name, func(t *testing.T) {
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			_, err := yamlToJSON([]byte(text))
			runtime.ReadMemStats(&after)
			// Written out, each would be 750 MB or more.
			if used := (after.TotalAlloc - before.TotalAlloc) >> 20; err == nil || used > 64 {
				t.Errorf("got %v, after %d MiB", err, used)
			}
		})
	}
}

// FuzzJSONMeter holds that what passes is JSON that decodes with no character lost.
func FuzzJSONMeter(f *testing.F) {
	for _, text := range []string{`{"a": ["\ud83d\ude00", 1e3]}`, `"\ud800"`, `"\u0000"`, "\"\xff\"", `"\u12`, `"\`, `[1e999]`} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if new(jsonMeter).add([]byte(text)) != nil {
			return
		}
		var value any
		if err := json.Unmarshal([]byte(text), &value); err != nil {
			t.Fatal(err)
		}
		decoded, _ := value.(string)
		hadReplacement := strings.Contains(text, "\uFFFD") || strings.Contains(strings.ToLower(text), `\ufffd`)
		if strings.ContainsRune(decoded, 0) || (strings.ContainsRune(decoded, utf8.RuneError) && !hadReplacement) {
			t.Errorf("%q passes", text)
		}
	})
}
