package konglet

import (
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// layers lists the files of each package in order. A file may use the names that are
// declared in its own layer and in earlier ones. docs/architecture.md says what each is for.
func layers() map[string][]string {
	return map[string][]string{
		".": {
			"object.go snapshot* errors.go signal.go",
			"kube_*",
			"crdgate.go reconcile.go loop_*",
			"webhook*",
			"engine_*",
			"status_*",
			"gatewayclass.go rule_* kic_*",
			"kinds.go translate* extension* controller* doc.go",
		},
		"kong": {
			"config.go profile.go",
			"document*",
			"encode* entity_* route* filter*",
			"capabilities.go",
			"bridge* delta*",
			"admin*",
			"fleet*",
			"dataplane* doc.go",
		},
	}
}

// layerOf returns -1 for a file that is in no layer.
func layerOf(dir, path string) int {
	return slices.IndexFunc(layers()[dir], func(layer string) bool {
		return slices.ContainsFunc(strings.Fields(layer), func(pattern string) bool {
			matches, _ := filepath.Match(pattern, filepath.Base(path))
			return matches
		})
	})
}

func sourceFiles(t *testing.T, dir string) []string {
	paths, err := filepath.Glob(filepath.Join(dir, "*.go"))
	if err != nil || len(paths) == 0 {
		t.Fatalf("no files in %s: %v", dir, err)
	}
	return slices.DeleteFunc(paths, func(path string) bool { return strings.HasSuffix(path, "_test.go") })
}

func TestNoFileUsesANameFromALaterLayer(t *testing.T) {
	// The type checker finds fields and methods too, and needs the compiled imports for that.
	out, err := exec.CommandContext(t.Context(), "go", "list", "-deps", "-export", "-f", "{{.ImportPath}} {{.Export}}", "./kong").Output()
	if err != nil {
		t.Fatal(err)
	}
	compiled := map[string]string{}
	for line := range strings.Lines(string(out)) {
		path, file, _ := strings.Cut(strings.TrimSpace(line), " ")
		compiled[path] = file
	}
	for dir := range layers() {
		positions := token.NewFileSet()
		var files []*ast.File
		for _, path := range sourceFiles(t, dir) {
			file, err := parser.ParseFile(positions, path, nil, 0)
			if err != nil || layerOf(dir, path) < 0 {
				t.Fatalf("%s is in no layer, or does not parse: %v", path, err)
			}
			files = append(files, file)
		}
		info := &types.Info{Uses: map[*ast.Ident]types.Object{}}
		checker := types.Config{Importer: importer.ForCompiler(positions, "gc", func(path string) (io.ReadCloser, error) { return os.Open(compiled[path]) })}
		pkg, err := checker.Check(dir, positions, files, info)
		if err != nil {
			t.Fatal(err)
		}
		for name, object := range info.Uses {
			used, declared := positions.Position(name.Pos()), positions.Position(object.Pos())
			if object.Pkg() == pkg && layerOf(dir, declared.Filename) > layerOf(dir, used.Filename) {
				t.Errorf("%s uses %s, from the later layer of %s", used, name.Name, declared.Filename)
			}
		}
	}
}

func TestArchitecturePageMapsEveryFile(t *testing.T) {
	page, err := os.ReadFile("docs/architecture.md")
	if err != nil {
		t.Fatal(err)
	}
	for dir := range layers() {
		for _, path := range sourceFiles(t, dir) {
			if !strings.Contains(string(page), "`"+filepath.Base(path)+"`") {
				t.Errorf("docs/architecture.md does not say what %s is for", path)
			}
		}
	}
}
