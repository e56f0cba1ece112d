package contract

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/konglet/konglet/e2e/cluster"
	"github.com/konglet/konglet/konglettest"
)

// A row is a story, told in a namespace of its own.
type row struct {
	Name string
	// Watch is a resource, perhaps with a query, whose events are compared up to the first
	// one about an object called "end".
	Watch string
	// Show, if set, narrows what is compared of each object to these paths.
	Show []string
	// Collects says that the row needs the garbage collector.
	Collects bool
	Steps    []step
}

type step struct {
	// Send is a verb and what follows the namespace in the path. PATCH is a merge patch, and
	// APPLY is server-side apply.
	Send string
	// Body gets the resource's apiVersion and kind if it has none. In it, $uid.NAME is the
	// first UID seen for a name, $first.NAME its first resource version, and $last.NAME its last.
	Body map[string]any
	// Code is the one wanted. The default is 201 for POST, and otherwise 200.
	Code int
	// Until repeats the request until the reply has the code and this text, for a real
	// server's controllers to catch up.
	Until *string
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	must(t, err)
	return string(text)
}

func readYAML[T any](t *testing.T, path string) (items []T) {
	t.Helper()
	must(t, yaml.UnmarshalStrict([]byte(read(t, path)), &items))
	if len(items) == 0 {
		t.Fatalf("%s is empty", path)
	}
	return items
}

func TestServersGiveTheSameAnswers(t *testing.T) {
	c, memory := cluster.Start(t, cluster.Options{}), konglettest.NewServer()
	crds := read(t, "testdata/crds.yaml")
	c.InstallCRDs(t, cluster.DecodeCRDs(t, crds)...)
	must(t, memory.Apply(crds))
	gateway := cluster.GatewayCRDs(t, cluster.GatewayRelease, cluster.Standard, "HTTPRoute")
	c.InstallCRDs(t, gateway...)
	routes, err := yaml.Marshal(gateway[0])
	must(t, err)
	must(t, memory.Apply(string(routes)))
	hasCollector := c.StartGarbageCollector(t)

	actual, fake := connect(t, c.Config), connect(t, memory.REST())
	t.Run("discovery", func(t *testing.T) {
		for name, got := range fake.resources {
			if want := actual.resources[name]; got != want {
				t.Errorf("%s is %+v, and on a real server %+v", name, got, want)
			}
		}
	})

	rows := rowsForKinds(t, fake)
	paths, err := filepath.Glob("testdata/rows/*.yaml")
	must(t, err)
	for _, path := range paths {
		rows = append(rows, readYAML[row](t, path)...)
	}
	for i, r := range rows {
		t.Run(r.Name, func(t *testing.T) {
			if r.Collects && !hasCollector {
				t.Skip("there is no kube-controller-manager beside kube-apiserver")
			}
			namespace := fmt.Sprint("row-", i)
			want, got := actual.play(t, "real", namespace, r), fake.play(t, "in memory", namespace, r)
			if !slices.Equal(got, want) {
				t.Errorf("the servers differ:\n%s", sideBySide(got, want))
			}
		})
	}
}

func sideBySide(got, want []string) string {
	var text strings.Builder
	lineOf := func(lines []string, i int) string {
		return strings.Join(lines[min(i, len(lines)):min(i+1, len(lines))], "")
	}
	for i := range max(len(got), len(want)) {
		if lineOf(got, i) != lineOf(want, i) {
			fmt.Fprintf(&text, "real:      %s\nin memory: %s\n", lineOf(want, i), lineOf(got, i))
		}
	}
	return text.String()
}

// rowsForKinds makes a row for each built-in kind, which shows when its generation moves and
// whether an update needs a resource version.
func rowsForKinds(t *testing.T, fake *server) (rows []row) {
	type sample struct {
		Resource     string
		Object, Edit map[string]any
		// Unconditional is the code for an update with no resource version.
		Unconditional int
	}
	samples := readYAML[sample](t, "testdata/kinds.yaml")
	for name, r := range fake.resources {
		isCustom := strings.Contains(r.apiVersion, "example.com") || strings.HasPrefix(r.apiVersion, "gateway.") || r.kind == "CustomResourceDefinition"
		if !isCustom && !slices.ContainsFunc(samples, func(s sample) bool { return s.Resource == name }) {
			t.Errorf("testdata/kinds.yaml lacks %s", name)
		}
	}
	for _, s := range samples {
		object := map[string]any{"metadata": metav1.ObjectMeta{Name: "sample"}}
		for name, value := range s.Object {
			object[name] = value
		}
		path := s.Resource + "/sample"
		steps := []step{
			{Send: "POST " + s.Resource, Body: object},
			{Send: "PUT " + path, Body: object, Code: s.Unconditional},
			{Send: "PATCH " + path, Body: map[string]any{"metadata": metav1.ObjectMeta{Labels: map[string]string{"a": "b"}}}},
			{Send: "PATCH " + path, Body: map[string]any{"metadata": metav1.ObjectMeta{Annotations: map[string]string{"a": "b"}}}},
		}
		if s.Edit != nil {
			steps = append(steps, step{Send: "PATCH " + path, Body: s.Edit})
		}
		rows = append(rows, row{Name: "the generations of " + s.Resource, Show: []string{"metadata.generation"}, Steps: steps})
	}
	return rows
}
