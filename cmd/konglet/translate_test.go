package main

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

var updateTranslations = flag.Bool("update", false, "rewrite the expected outputs in testdata/translate")

func runTranslate(t *testing.T, stdin string, args ...string) (code int, stdout, stderr string) {
	var out, errs strings.Builder
	noVariables := func(string) string { return "" }
	code = run(t.Context(), process{append([]string{"translate"}, args...), noVariables, strings.NewReader(stdin), &out, &errs})
	return code, out.String(), errs.String()
}

// TestTranslateGoldens runs the command in the first line of each
// testdata/translate/NAME.in.yaml, with and without --status, against NAME.out.
func TestTranslateGoldens(t *testing.T) {
	paths, _ := filepath.Glob("testdata/translate/*.in.yaml")
	if len(paths) == 0 {
		t.Fatal("no goldens")
	}
	anEntityALine := strings.NewReplacer(`":[{"`, "\":[\n{\"", `},{"`, "},\n{\"", `}],"`, "}],\n\"")
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			text, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			command, _, _ := strings.Cut(string(text), "\n")
			args := append(strings.Fields(command)[3:], "-f", "-")
			code, config, said := runTranslate(t, string(text), args...)
			statusCode, statuses, statusSaid := runTranslate(t, string(text), append(args, "--status")...)
			if statusCode != code || statusSaid != said {
				t.Errorf("with --status it exits %d and says %q", statusCode, statusSaid)
			}
			got := fmt.Sprintf("exit %d\n%s\n# config\n%s\n\n# statuses\n%s", code, said, anEntityALine.Replace(config), statuses)
			golden := strings.TrimSuffix(path, ".in.yaml") + ".out"
			if *updateTranslations {
				if err := os.WriteFile(golden, []byte(got), 0o644); err != nil {
					t.Fatal(err)
				}
			}
			if want, err := os.ReadFile(golden); err != nil || got != string(want) {
				t.Errorf("%s differs (%v); got:\n%s", golden, err, got)
			}
		})
	}
}

func TestTranslateExitsTwoWithOneLineAndNoConfig(t *testing.T) {
	tests := []struct{ args, want string }{
		{"", "give -f FILE"},
		{"-f testdata/missing.yaml", "testdata/missing.yaml: no such file"},
		{"-f testdata/translate/gateway.in.yaml -f -", "<stdin>:1: in the document that starts here: yaml: line 2: mapping values are not allowed"},
		{"-f testdata/translate --kong-router-flavor=modern", `router flavor "modern"`},
		{"-f testdata/translate --feature-gates=Magic=true", `"Magic" is none of`},
		{"-f testdata/translate --namespace=Shop/a", `--namespace: "Shop/a"`},
		{"-f testdata/translate --gateway-api-controller-name=x", "ControllerName"},
	}
	for _, test := range tests {
		t.Run(test.args, func(t *testing.T) {
			code, stdout, stderr := runTranslate(t, "kind: Service\na: b: c\n", strings.Fields(test.args)...)
			if code != 2 || stdout != "" || !strings.Contains(stderr, test.want) || strings.Count(stderr, "\n") != 1 {
				t.Errorf("exit %d, with %q and %q", code, stdout, stderr)
			}
		})
	}
}

func TestTranslateWarnsOfEmptyInput(t *testing.T) {
	if code, stdout, stderr := runTranslate(t, "---\n", "-f", "-"); code != 0 || stdout == "" || !strings.Contains(stderr, "no objects") {
		t.Errorf("exit %d, with %q and %q", code, stdout, stderr)
	}
}
