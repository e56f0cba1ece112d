package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

// TestCommandGoldens runs each command of testdata/commands/runs.yaml in that folder, against runs.out.
func TestCommandGoldens(t *testing.T) {
	t.Chdir("testdata/commands")
	var runs []struct {
		Name string
		Args []string
	}
	text, err := os.ReadFile("runs.yaml")
	must(t, err)
	must(t, yaml.UnmarshalStrict(text, &runs))
	var got strings.Builder
	for _, r := range runs {
		var out strings.Builder
		stdout := &out
		if r.Args[0] == "translate" {
			stdout = new(strings.Builder) // The config has its own goldens, and has the secrets.
		}
		code := run(t.Context(), process{r.Args, func(string) string { return "" }, strings.NewReader(""), stdout, &out})
		fmt.Fprintf(&got, "# %s\n$ konglet %s\n%sexit %d\n\n", r.Name, strings.Join(r.Args, " "), &out, code)
		if strings.Contains(out.String(), "hunter2") {
			t.Errorf("%s: a secret is printed", r.Name)
		}
	}
	if *updateTranslations {
		must(t, os.WriteFile("runs.out", []byte(got.String()), 0o644))
	}
	if want, err := os.ReadFile("runs.out"); err != nil || got.String() != string(want) {
		t.Errorf("runs.out differs (%v); got:\n%s", err, &got)
	}
}

func TestDiffFindsEachChange(t *testing.T) {
	var rows []struct {
		Name, Router, From, To string
		Manifests              []json.RawMessage
		Flags, Want            []string
		Exit                   int
	}
	text, err := os.ReadFile("testdata/commands/diffs.yaml")
	must(t, err)
	must(t, yaml.UnmarshalStrict(text, &rows))
	for _, row := range rows {
		t.Run(row.Name, func(t *testing.T) {
			fileWith := func(text string) string {
				path, all := filepath.Join(t.TempDir(), "all.yaml"), ""
				for _, manifest := range row.Manifests {
					all += strings.ReplaceAll(string(manifest), "@@", text) + "\n---\n"
				}
				must(t, os.WriteFile(path, []byte(all), 0o600))
				return path
			}
			for to, want := range map[string]int{row.From: 0, row.To: cmp.Or(row.Exit, 1)} {
				p, stdout, stderr := newProcess(t, nil, append([]string{
					"diff", "-f", fileWith(to), "--against", fileWith(row.From), "--kong-router-flavor", cmp.Or(row.Router, "traditional_compatible"),
				}, row.Flags...)...)
				code, out := run(t.Context(), p), stdout.String()
				lacksSome := slices.ContainsFunc(row.Want, func(text string) bool { return !strings.Contains(out, text) })
				if code != want || (code != 0 && lacksSome) || strings.Contains(out, "hunter2") {
					t.Errorf("to %q: exit %d, want %d\n%s%s", to, code, want, out, stderr)
				}
			}
		})
	}
}

func TestAStoredConfigIsTheSameAsItsManifests(t *testing.T) {
	for _, flavor := range []string{"traditional", "traditional_compatible", "expressions"} {
		input := []string{"-f", "testdata/commands/shop.yaml", "--kong-router-flavor", flavor}
		_, config, _ := runTranslate(t, "", input...)
		asYAML, err := yaml.JSONToYAML([]byte(config))
		must(t, err)
		for _, text := range []string{config, "\ufeff" + strings.ReplaceAll(string(asYAML), "\n", "\r\n"), `{"hash":"x","config":` + config + "}"} {
			path := filepath.Join(t.TempDir(), "config")
			must(t, os.WriteFile(path, []byte(text), 0o600))
			p, stdout, stderr := newProcess(t, nil, append([]string{"diff", "--against", path}, input...)...)
			if code := run(t.Context(), p); code != 0 {
				t.Errorf("%s, %.30q: exit %d\n%s%s", flavor, text, code, stdout, stderr)
			}
		}
	}
}

func TestColourIsOnlyForTerminalsAndTextCannotSteerOne(t *testing.T) {
	for coloured, want := range map[bool]string{false: "a\\n\\x1b[2J\n", true: "\x1b[31ma\\n\\x1b[2J\x1b[0m\n"} {
		p := printer{coloured: coloured}
		p.line(red, "a%s", "\n\x1b[2J")
		if got := p.text.String(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
