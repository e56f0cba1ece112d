package konglettest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/konglet/konglet"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

type site struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Text string `json:"text"`
	} `json:"spec"`
	Status struct {
		Conditions []metav1.Condition `json:"conditions,omitempty"`
	} `json:"status"`
}

const siteA = "{apiVersion: example.com/v1, kind: Site, metadata: {name: a}, spec: {text: one}}"

// moodySites has a loop that copies a Site's text to its status and to an Event, unless the text asks for trouble.
func moodySites() Table {
	return Table{Files: []string{"testdata/site/crd.yaml"}, Setup: func(*testing.T, *konglet.Config) []*konglet.Loop {
		sites := konglet.NewCache[*site](konglet.Kind{Group: "example.com", Name: "Site", Resource: "sites", Versions: []string{"v1"}}, nil)
		calls := 0
		reconcile := func(ctx context.Context, key konglet.Key) (result konglet.Result, err error) {
			s, err := sites.Get(key)
			if apierrors.IsNotFound(err) {
				return result, nil
			} else if err != nil {
				return result, err
			}
			calls++
			text := s.Spec.Text
			switch {
			case text == "fail", text == "stumble" && calls < 3:
				return result, errors.New("it broke")
			case text == "give up":
				return result, konglet.Permanent(errors.New("it broke for good"))
			case text == "panic":
				panic("oh no")
			case text == "spin":
				text = fmt.Sprint(calls)
			case text == "requeue":
				result.RequeueAfter = time.Minute
			}
			konglet.Emit(ctx, konglet.Event{Reason: "Seen", Message: text})
			return result, sites.UpdateStatus(ctx, key, func(s *site) {
				konglet.SetCondition(&s.Status.Conditions, konglet.ReadyCondition(s, text))
			})
		}
		return []*konglet.Loop{konglet.NewLoop("sites", sites, reconcile, nil)}
	}}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("want an error with %q, got: %v", part, err)
		}
	}
}

func TestRowsThatMustPass(t *testing.T) {
	moodySites().Run(t, ReadRows(t, "testdata/runner/passing.yaml")...)
}

func TestRowsThatMustFail(t *testing.T) {
	table := moodySites()
	start, err := table.startingPoint(t)
	text, readErr := os.ReadFile("testdata/runner/failing.yaml")
	items, yamlErr := readObjects(string(text))
	if err := errors.Join(err, readErr, yamlErr, start.Apply(siteA)); err != nil || len(items) == 0 {
		t.Fatal(len(items), err)
	}
	for _, item := range items {
		parts := item.Object["fails"].([]any)
		delete(item.Object, "fails")
		row, err := decodeRow(item.Object)
		if err != nil {
			t.Fatal(err)
		}
		t.Run(row.Name, func(t *testing.T) {
			err := table.play(t, start, row)
			t.Log(err)
			for _, part := range parts {
				wantError(t, err, part.(string))
			}
		})
	}
}

func TestReadRowsRefusesMistakes(t *testing.T) {
	for _, test := range []struct{ file, want string }{
		{"[{name: a, steps: [{wants: {}}]}]", `rows.yaml: row 1 (a): step 1: unknown field "wants"`},
		{"[{name: a, steps: [{wantevents: []}]}]", `unknown field "wantevents"`},
		{"[{name: a, want: {}}]", `row 1 (a): unknown field "want"`},
		{"[{name: a, steps: [{wantEvents: }]}]", "wantEvents has no value"},
		{"[{name: a, steps: [{want: {}, want: {}}]}]", `key "want" already set`},
		{"[{name: a, steps: [{wait: soon}]}]", `invalid duration "soon"`},
		{"- name: a\n---\n- title: b", `row 2 (<nil>): unknown field "title"`},
		{"# Nothing yet.", "it has no rows"},
	} {
		path := filepath.Join(t.TempDir(), "rows.yaml")
		if err := os.WriteFile(path, []byte(test.file), 0o600); err != nil {
			t.Fatal(err)
		}
		_, err := readRows(path)
		wantError(t, err, test.want)
	}
	_, err := readRows("testdata/none/*.yaml")
	wantError(t, err, "no file matches testdata/none/*.yaml")
}

func TestRowsThatCannotFailAreRefused(t *testing.T) {
	wants := Step{WantEvents: []string{}}
	for want, rows := range map[string][]Row{
		"the table has no rows":                         nil,
		"row 1 (a): its last step must want something":  {{Name: "a"}},
		"row 1 (b): its last step must want something":  {{Name: "b", Steps: []Step{wants, {Apply: siteA}}}},
		"row 2 (a): it needs a name of its own":         {{Name: "a", Steps: []Step{wants}}, {Name: "a", Steps: []Step{wants}}},
		"row 1 (a): a step has a negative wait, or wan": {{Name: "a", Steps: []Step{{WantErrors: []string{""}}}}},
	} {
		wantError(t, checkRows(rows), want)
	}
}

type refusingPlane struct{ recorder }

func (*refusingPlane) Apply(context.Context, *konglet.Snapshot) (konglet.Report, error) {
	return konglet.Report{}, errors.New("no room")
}

func TestBadSetupsFailTheRow(t *testing.T) {
	for _, test := range []struct {
		config konglet.Config
		loops  []*konglet.Loop
		want   string
	}{
		{config: konglet.Config{HostLoopsOnly: true}, want: "returns no loop"},
		{config: konglet.Config{Namespaces: []string{"!"}}, want: "the Config is refused: Namespaces"},
		{loops: []*konglet.Loop{nil}, want: "the loops are refused"},
		{config: konglet.Config{DataPlane: &refusingPlane{}}, want: "no Snapshot has been accepted"},
	} {
		table := Table{Setup: func(_ *testing.T, config *konglet.Config) []*konglet.Loop {
			test.config.REST, test.config.Logger = config.REST, config.Logger
			*config = test.config
			return test.loops
		}}
		wantError(t, table.play(t, NewServer(), Row{Steps: []Step{{WantSnapshot: "Routes: []"}}}), test.want)
	}
	_, err := Table{Files: []string{"testdata/none.yaml"}}.startingPoint(t)
	wantError(t, err, "no file matches")
}

// A kind that is added to Konglet must be added to those that Install knows.
func TestEveryKindOfKongletIsInstalled(t *testing.T) {
	table := Table{Setup: func(_ *testing.T, config *konglet.Config) []*konglet.Loop {
		config.KongServiceFacade = true
		return nil
	}}
	start, err := table.startingPoint(t)
	if err != nil {
		t.Fatal(err)
	}
	fails := Step{WantErrors: []string{"so that the report is made"}}
	if report := table.play(t, start, Row{Steps: []Step{fails}}).Error(); strings.Contains(report, "The loop") {
		t.Error(report)
	}
	fails.Uninstall = []string{"KongVault"}
	wantError(t, table.play(t, start, Row{Steps: []Step{fails}}), `The loop "KongVault" is absent`)
}

func TestGatewayAPIsOwnFilesLoad(t *testing.T) {
	dir, err := exec.CommandContext(t.Context(), "go", "list", "-m", "-f", "{{.Dir}}", "sigs.k8s.io/gateway-api").Output()
	if err != nil {
		t.Fatal(err)
	}
	table := Table{Files: []string{filepath.Join(strings.TrimSpace(string(dir)), "config/crd/standard/*.yaml"), "../examples/gateway.yaml"}}
	table.Run(t, Row{"their defaults are filled in", []Step{{
		Want: `{kind: HTTPRoute, metadata: {name: cart}, spec: {parentRefs: [{kind: Gateway}]},
			status: {parents: [{conditions: [{type: Accepted, status: "True"}]}]}}`,
	}}})
}

// The other tests look at what play returns. This one runs a table in a process of its own,
// to see that failures reach go test, and that the rows after them still run.
func TestFailuresReachGoTest(t *testing.T) {
	if os.Getenv("KONGLETTEST_FAIL") != "" {
		outage := func(_ *testing.T, s *Server) { s.SetOffline(true) }
		moodySites().Run(t,
			Row{"differs", []Step{{Apply: siteA, WantAbsent: []string{"Site"}}}},
			Row{"fatal", []Step{{}, {Do: outage, Check: func(t *testing.T, _ *Server, _ *konglet.Snapshot) { t.Fatal("my own check") }}}},
			Row{"passes", []Step{{WantAbsent: []string{"Site"}}}},
		)
		return
	}
	command := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$")
	command.Env = append(os.Environ(), "KONGLETTEST_FAIL=1")
	output, err := command.CombinedOutput()
	wantError(t, fmt.Errorf("%w\n%s", err, output), "exit status 1",
		"--- FAIL: "+t.Name()+"/differs", "table_test.go", "want no Site",
		"--- FAIL: "+t.Name()+"/fatal", "my own check", `The loop "sites" is unreachable`,
		"--- PASS: "+t.Name()+"/passes")
}

// BenchmarkRow times a row of two steps, from reading the table's files to stopping the controller.
func BenchmarkRow(b *testing.B) {
	ready := "{kind: Site, metadata: {name: a}, status: {conditions: [{type: Ready, message: %s}]}}"
	for _, each := range []struct {
		name      string
		loopsOnly bool
		wait      time.Duration
	}{{"HostLoopsOnly", true, 0}, {"HostLoopsOnlyForAnHour", true, time.Hour}, {"AllKinds", false, 0}} {
		table := moodySites()
		setup := table.Setup
		table.Setup = func(t *testing.T, config *konglet.Config) []*konglet.Loop {
			config.HostLoopsOnly = each.loopsOnly
			return setup(t, config)
		}
		row := Row{"edit", []Step{
			{Apply: siteA, Want: fmt.Sprintf(ready, "one")},
			{Patch: "{kind: Site, metadata: {name: a}, spec: {text: two}}", Wait: each.wait, Want: fmt.Sprintf(ready, "two")},
		}}
		b.Run(each.name, func(b *testing.B) {
			for b.Loop() {
				// synctest needs a testing.T, which a benchmark gets only in this way.
				test := testing.InternalTest{Name: "Row", F: func(t *testing.T) { table.Run(t, row) }}
				if !testing.RunTests(func(string, string) (bool, error) { return true, nil }, []testing.InternalTest{test}) {
					b.Fatal("the row failed")
				}
			}
		})
	}
}
