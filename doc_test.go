package konglet

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestPagesForHostsQuoteTheExamples(t *testing.T) {
	read := func(patterns ...string) (all string) {
		for _, pattern := range patterns {
			paths, _ := filepath.Glob(pattern)
			for _, path := range paths {
				text, err := os.ReadFile(path)
				if err != nil {
					t.Fatal(err)
				}
				all += strings.ReplaceAll(string(text), "\r\n", "\n")
			}
		}
		return all
	}
	examples := regexp.MustCompile(`func Example\w*\(`).ReplaceAllString(read("example*_test.go", "konglettest/example_test.go"), "func main(")
	for page := range strings.FieldsSeq("embedding loops extending webhooks operations konglettest") {
		blocks := regexp.MustCompile("(?s)```go\n(.*?)```").FindAllStringSubmatch(read("docs/"+page+".md"), -1)
		if len(blocks) == 0 {
			t.Errorf("docs/%s.md has no code", page)
		}
		for _, block := range blocks {
			for declaration := range strings.SplitAfterSeq(block[1], "\n}\n") {
				if !strings.Contains(examples, strings.TrimSpace(declaration)) {
					t.Errorf("docs/%s.md has code that is in no example:\n%s", page, declaration)
				}
			}
		}
	}
}

// docs/embedding.md says why these are avoided.
func TestLibraryImportsStayLight(t *testing.T) {
	list := func(args ...string) []string {
		out, err := exec.CommandContext(t.Context(), "go", append([]string{"list"}, args...)...).Output()
		if err != nil || len(out) == 0 {
			t.Fatalf("go list %v: %v", args, err)
		}
		return strings.Fields(string(out))
	}
	under := func(path string, roots ...string) bool {
		return slices.ContainsFunc(roots, func(root string) bool { return strings.HasPrefix(path+"/", root+"/") })
	}
	const self = "github.com/konglet/konglet"

	for _, path := range list("-f", `{{join .Imports "\n"}}`, ".", "./kong") {
		host, _, _ := strings.Cut(path, "/")
		if strings.Contains(host, ".") && path != self && !under(path,
			"k8s.io/client-go", "k8s.io/apimachinery",
			"sigs.k8s.io/gateway-api/apis", "sigs.k8s.io/gateway-api/pkg/features", "sigs.k8s.io/gateway-api/pkg/consts",
			"github.com/go-logr/stdr", "golang.org/x/sync",
			// Those above link these anyway.
			"k8s.io/api", "k8s.io/klog/v2", "k8s.io/utils", "sigs.k8s.io/json", "sigs.k8s.io/yaml", "go.yaml.in/yaml/v2",
			"github.com/go-logr/logr", "golang.org/x/net", "golang.org/x/time",
		) {
			t.Errorf("the library imports %s, which is not among its dependencies", path)
		}
	}
	for _, path := range list("-deps", ".", "./kong") {
		if under(path, "k8s.io/client-go/kubernetes", "k8s.io/client-go/tools/record", "k8s.io/apiextensions-apiserver", "sigs.k8s.io/controller-runtime") {
			t.Errorf("the library links %s", path)
		}
	}
}
