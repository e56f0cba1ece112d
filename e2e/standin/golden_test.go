package standin

import (
	"encoding/json"
	"net/http"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/konglet/konglet/kong"
)

var (
	goldenTitle  = regexp.MustCompile(`^.* \((.*)\)$`)
	goldenEntity = regexp.MustCompile(`^(\w+) of \w+: (\{.*\})$`)
	luaSnippet   = regexp.MustCompile(`<(\w+\.lua)>`)
)

func TestKongAcceptsTheGoldenConfigs(t *testing.T) {
	needKong(t)
	paths, err := filepath.Glob("../../kong/testdata/encode/*.golden")
	must(t, err)
	if len(paths) == 0 {
		t.Fatal("there are no golden files")
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			found := false
			for _, section := range strings.Split(readFile(t, path), "\n# ")[1:] {
				lines := strings.Split(strings.TrimSpace(section), "\n")
				title := goldenTitle.FindStringSubmatch(lines[0])
				if title == nil {
					t.Fatalf("the title %q names no Kong", lines[0])
				}
				// The flavor comes first, and then what else sets this Kong apart.
				profile := strings.Fields(title[1])
				heldBack := strings.HasPrefix(lines[len(lines)-1], "error,")
				if heldBack || slices.ContainsFunc(profile, namesAnotherKong) {
					continue
				}
				found = true
				t.Run(lines[0], func(t *testing.T) {
					requireAccepted(t, kong.RouterFlavor(profile[0]), goldenConfig(t, lines[1:]))
				})
			}
			if !found {
				t.Error("no config is meant for open-source Kong 3.9")
			}
		})
	}
}

func TestKongAcceptsTheConfigThatAReleaseStored(t *testing.T) {
	needKong(t)
	paths, err := filepath.Glob("../../kong/testdata/stored/*.json")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no stored configs: %v", err)
	}
	for _, path := range paths {
		for _, flavor := range flavors {
			t.Run(filepath.Base(path)+"/"+string(flavor), func(t *testing.T) { requireAccepted(t, flavor, readFile(t, path)) })
		}
	}
}

func namesAnotherKong(word string) bool {
	return word == "enterprise" || (strings.HasPrefix(word, "3.") && word != "3.9")
}

// goldenConfig puts a config together from the lines of a golden file, and fills
// in the certificates and snippets that these abbreviate.
func goldenConfig(t *testing.T, lines []string) string {
	t.Helper()
	lists := map[string][]json.RawMessage{}
	for _, line := range lines {
		if strings.HasPrefix(line, "refused ") || strings.HasPrefix(line, "warned ") {
			continue
		}
		parts := goldenEntity.FindStringSubmatch(line)
		if parts == nil {
			t.Fatalf("cannot read the line %q", line)
		}
		cert, key := issue(t, true, time.Hour)
		entity := strings.NewReplacer(`"key":"<PEM>`, `"key":"`+key, "<PEM>", cert).Replace(parts[2])
		entity = luaSnippet.ReplaceAllStringFunc(entity, func(name string) string {
			quoted := marshal(t, readFile(t, "../../kong/lua/"+strings.Trim(name, "<>")))
			return quoted[1 : len(quoted)-1]
		})
		lists[parts[1]] = append(lists[parts[1]], json.RawMessage(entity))
	}
	if len(lists) == 0 {
		t.Fatal("the config has no entities")
	}
	return `{"_format_version":"3.0",` + marshal(t, lists)[1:]
}

func requireAccepted(t *testing.T, flavor kong.RouterFlavor, config string) {
	t.Helper()
	// Without these flags Kong never answers 304, and leaves out no fault.
	r := request{Path: "/config", ContentType: "text/yaml", Body: config}
	if got := r.send(t, realKong(t, flavor).AdminURL); got.status != http.StatusCreated {
		t.Errorf("Kong answers %d: %s", got.status, got.body)
	}
}
