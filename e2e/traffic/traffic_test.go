// Package traffic sends requests through Kong, as the tables in testdata/ say.
// docs/testing.md explains how to write a row.
package traffic

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/konglet/konglet/e2e/edge"
	"github.com/konglet/konglet/kong"
)

func TestMain(m *testing.M) {
	edge.Isolate(nil)
	m.Run()
	fmt.Print(summary)
}

// summary says what the tables ran on. It is printed last, where it is seen.
var summary string

func routers() []kong.RouterFlavor {
	return []kong.RouterFlavor{kong.Expressions, kong.TraditionalCompatible, kong.Traditional}
}

func TestTables(t *testing.T) {
	rows := append(readTables(t), randomHeaderValues(), largeObjects())
	var tally tally
	defer func() { summary = tally.String() }()
	for _, flavor := range routers() {
		t.Run(string(flavor), func(t *testing.T) {
			proxyWith := sharedProxies(t, flavor)
			for _, r := range rows {
				if !slices.Contains(r.Routers, flavor) {
					continue
				}
				t.Run(r.Name, func(t *testing.T) {
					if why := r.cannotRun(flavor); why != "" {
						tally.skipped(r.Name)
						t.Skip(why)
					}
					proxy, err := proxyWith(r.Deploy, r.Settings)
					must(t, err)
					tally.ran(r.Name, proxy)
					r.run(t, proxy)
				})
			}
		})
	}
}

func readTables(t *testing.T) (rows []row) {
	paths, err := filepath.Glob("testdata/*.yaml")
	must(t, err)
	names := map[string]bool{}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		must(t, err)
		var table []row
		if err := yaml.UnmarshalStrict(text, &table); err != nil {
			t.Fatalf("%s: %v", path, err)
		}
		for _, r := range table {
			if err := r.validate(); err != nil || names[r.Name] {
				t.Fatalf("%s: row %q is invalid or repeated: %v", path, r.Name, err)
			}
			names[r.Name] = true
		}
		rows = append(rows, table...)
	}
	if len(rows) == 0 {
		t.Fatal("there are no rows")
	}
	return rows
}

// sharedProxies returns a function that starts one Kong for each set of settings,
// which its rows then share. One that does not start is not tried again.
func sharedProxies(t *testing.T, flavor kong.RouterFlavor) func(deploy bool, settings map[string]string) (*edge.Proxy, error) {
	started := map[string]func() (*edge.Proxy, error){}
	return func(deploy bool, settings map[string]string) (*edge.Proxy, error) {
		key := fmt.Sprint(deploy, settings)
		if started[key] == nil {
			started[key] = sync.OnceValues(func() (*edge.Proxy, error) {
				options := edge.ProxyOptions{Address: edge.NewAddress(), Ports: proxyPorts(), Flavor: flavor, Deploy: deploy, Settings: settings}
				proxy, err := edge.StartProxy(t.Context(), t, options)
				if err == nil {
					t.Cleanup(proxy.Close)
				}
				return proxy, err
			})
		}
		return started[key]()
	}
}

// A tally records which rows ran, and on what.
type tally struct {
	kongVersion string
	// outcomes has, for each row, whether it ran on each of its routers.
	outcomes map[string][]bool
}

func (t *tally) note(row string, ran bool) {
	if t.outcomes == nil {
		t.outcomes = map[string][]bool{}
	}
	t.outcomes[row] = append(t.outcomes[row], ran)
}

func (t *tally) skipped(row string) { t.note(row, false) }

func (t *tally) ran(row string, proxy *edge.Proxy) {
	if t.note(row, true); proxy.Kong != nil {
		t.kongVersion = proxy.Kong.Version
	}
}

func (t *tally) String() string {
	var whole, partly, never, runs int
	for outcomes := range maps.Values(t.outcomes) {
		switch runs += len(outcomes); {
		case !slices.Contains(outcomes, false):
			whole++
		case slices.Contains(outcomes, true):
			partly++
		default:
			never++
		}
	}
	if runs == 0 {
		return "Traffic: no row ran.\n"
	}
	if edge.Isolated() {
		return fmt.Sprintf("Traffic: %d rows ran on Kong %s, in %d runs over its routers.\n", whole, t.kongVersion, runs)
	}
	lines := []string{
		fmt.Sprintf("Traffic: no real Kong ran. %d of %d rows ran on the model, with the expressions router.", whole+partly, len(t.outcomes)),
		fmt.Sprintf("%d rows needed a real Kong, and %d more needed one for their other routers.", never, partly),
	}
	if _, err := edge.Engine(); err != nil {
		lines = []string{fmt.Sprintf("Traffic: all %d rows needed a real Kong, since the model cannot run either: %v", never, err)}
	}
	return strings.Join(append(lines, "docs/testing.md says how to install Kong.\n"), "\n")
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
