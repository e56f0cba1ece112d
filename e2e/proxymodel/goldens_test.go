//go:build conformance

package proxymodel

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestRouterParsesTheGoldens(t *testing.T) {
	engine, parsed := startEngine(t), 0
	paths, err := filepath.Glob("../../kong/testdata/*/*.golden")
	must(t, err)
	for _, path := range paths {
		content, err := os.ReadFile(path)
		must(t, err)
		// A golden has one entity on each line, after a label.
		for line := range strings.Lines(string(content)) {
			if !strings.Contains(line, `"expression":`) {
				continue
			}
			route := struct {
				Expression string
				Protocols  []string
			}{Protocols: []string{"http", "https"}}
			must(t, json.Unmarshal([]byte(line[strings.Index(line, "{"):]), &route))
			if err := engine.Parse(route.Expression, route.Protocols); err != nil {
				t.Errorf("%s: %s%v", path, line, err)
			}
			parsed++
		}
	}
	if t.Logf("parsed %d expressions", parsed); parsed == 0 {
		t.Error("the goldens hold no expression")
	}
}
