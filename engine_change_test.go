package konglet

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// A changeTable is a document of testdata/changes.yaml, which says what the fields mean.
type changeTable struct {
	Cluster  string
	Settings scenarioSettings
	Behind   bool
	Amend    bool
	One      []map[string]any
	Many     []map[string]any
	Changes  []changeRow
}

type changeRow struct {
	Name   string
	Put    []map[string]any
	Delete []string
	Rules  int
	Scans  string
}

func changeTables(t testing.TB) (tables []changeTable) {
	for _, document := range readDocuments(t, "testdata/changes.yaml", func(_, _ string) {}) {
		var table changeTable
		if err := json.Unmarshal(toJSON(document.Object), &table); err != nil {
			t.Fatal(err)
		}
		tables = append(tables, table)
	}
	return tables
}

// A changeRig is a pipeline that the test drives, with a data plane that accepts at once.
type changeRig struct {
	*scenario
	t        testing.TB
	pipeline *pipeline
	stores   map[string]*store
	present  map[ObjectRef]*manifest
	behind   []string
	done     chan applied
}

type instantPlane struct{}

func (instantPlane) Watch(context.Context, func(ProxyState)) {}

func (instantPlane) Apply(context.Context, *Snapshot) (Report, error) { return Report{}, nil }

func newChangeRig(t testing.TB, table changeTable, size int) *changeRig {
	g := &changeRig{
		scenario: loadScenario(t, "testdata/resolve/base.yaml"), t: t,
		stores: map[string]*store{}, present: map[ObjectRef]*manifest{}, done: make(chan applied, 1),
	}
	g.Ports, g.Features = table.Settings.Ports, table.Settings.Features
	g.Config.Publish, g.Config.Gateway = table.Settings.Config.Publish, table.Settings.Config.Gateway
	if table.Settings.Extended {
		g.Config.Extensions = testExtensions()
	}
	if table.Amend {
		g.Config.Extensions = []Extension{Amend(func(*Snapshot) error { return nil })}
	}
	r := g.newResolver()
	g.pipeline = newPipeline(pipelineParts{
		resolver: r, guards: guardsOn, dataPlane: instantPlane{}, log: silentLogger(), changed: new(signal),
		kindsKnown: func() bool { return true }, kindsBehind: func() []string { return g.behind },
		availability: func(string) availability { return listed },
		fetch:        func(_ context.Context, ref ObjectRef) (*contents, error) { return g.present[ref].contents, nil },
		post:         newStatusBoard(r.settings, false, false).post, announce: func(Event) {},
	})
	g.pipeline.setProxy(ProxyState{Capabilities: &Capabilities{Ports: g.Ports, Features: g.Features}})
	for _, row := range r.kinds.enabled {
		if row.input == nil {
			g.stores[row.Name] = row.newStore(row.Kind, nil)
			g.pipeline.follow(g.stores[row.Name])
		}
	}
	g.parse(table.One, 0)
	for i := range size {
		g.parse(table.Many, i)
	}
	all := map[ObjectRef]*manifest{}
	for _, m := range g.objects {
		all[m.ref] = m
	}
	g.apply(all)
	if len(r.faulty) > 0 {
		ref := slices.MinFunc(slices.Collect(maps.Keys(r.faulty)), compareRefs)
		t.Fatalf("%s is not sound: %q", ref, r.verdictOn(ref, outcome{}).faults)
	}
	if table.Behind {
		g.behind = []string{"a kind is behind"}
	}
	return g
}

// parse returns new versions of some objects, in which # stands for n and % for a fifth of it.
func (g *changeRig) parse(objects []map[string]any, n int) []*manifest {
	numbered, first := strings.NewReplacer("#", strconv.Itoa(n), "%", strconv.Itoa(n/5)), len(g.objects)
	for _, object := range objects {
		g.add(g.t, object["kind"].(string), []byte(numbered.Replace(string(toJSON(object)))))
		m := g.objects[len(g.objects)-1]
		m.object.SetResourceVersion(strconv.Itoa(len(g.objects)))
		if old := g.present[m.ref]; old != nil {
			m.object.SetCreationTimestamp(old.object.GetCreationTimestamp())
			m.object.SetGeneration(old.object.GetGeneration() + 1)
		}
	}
	return g.objects[first:]
}

// batches returns a change and its undoing. A nil manifest is an object that is gone.
func (g *changeRig) batches(row changeRow) (do, undo map[ObjectRef]*manifest) {
	do, undo = map[ObjectRef]*manifest{}, map[ObjectRef]*manifest{}
	for _, m := range g.parse(row.Put, 0) {
		do[m.ref], undo[m.ref] = m, g.present[m.ref]
	}
	for ref, m := range g.present {
		if slices.Contains(row.Delete, ref.String()) {
			do[ref], undo[ref] = nil, m
		}
	}
	if len(do) != len(row.Put)+len(row.Delete) {
		g.t.Fatalf("some of %q are not there to delete", row.Delete)
	}
	return do, undo
}

// apply takes a batch from the stores to the status board.
func (g *changeRig) apply(batch map[ObjectRef]*manifest) {
	for ref, m := range batch {
		if m == nil {
			delete(g.present, ref)
			g.stores[ref.Kind].remove(ref.key())
		} else {
			g.present[ref] = m
			g.stores[ref.Kind].put(m.object)
		}
	}
	for p, ctx := g.pipeline, g.t.Context(); ; {
		p.step(ctx, g.done)
		p.fetcher.workers.Wait()
		if !p.stuckAt.IsZero() {
			p.finish(ctx, <-g.done)
		} else if p.fetcher.running == 0 {
			return
		}
	}
}

func TestCostOfAChangeDoesNotFollowTheCluster(t *testing.T) {
	type cost struct{ rules, reads int }
	for _, table := range changeTables(t) {
		t.Run(table.Cluster, func(t *testing.T) {
			small, large := newChangeRig(t, table, 20), newChangeRig(t, table, 60)
			for _, row := range table.Changes {
				measure := func(g *changeRig) (doing, undoing cost) {
					r := g.pipeline.resolver
					costOf := func(batch map[ObjectRef]*manifest) cost {
						before := cost{r.runs, r.visits}
						g.apply(batch)
						if g == small {
							g.checkAgainstFreshResolve(row.Name)
						}
						// The rig waits for no timer, so this fails if the pipeline has set one.
						if !table.Behind && !sameItems(r.snapshot(), g.pipeline.history.accepted) {
							t.Errorf("%s: it has not reached the data plane", row.Name)
						}
						if row.Scans != "" {
							return cost{rules: r.runs - before.rules}
						}
						return cost{r.runs - before.rules, r.visits - before.reads}
					}
					do, undo := g.batches(row)
					return costOf(do), costOf(undo)
				}
				doing, undoing := measure(small)
				largeDoing, largeUndoing := measure(large)
				if doing.rules != row.Rules || doing != largeDoing || undoing != largeUndoing {
					t.Errorf("%s: it costs %+v and its undoing %+v, and in a larger cluster %+v and %+v; want %d rules",
						row.Name, doing, undoing, largeDoing, largeUndoing, row.Rules)
				}
			}
		})
	}
}

func (g *changeRig) checkAgainstFreshResolve(change string) {
	objects := slices.Collect(maps.Values(g.present))
	if got, want := g.render(g.t, g.pipeline.resolver, objects), g.render(g.t, g.resolve(g.t, objects), objects); got != want {
		g.t.Errorf("%s: the result differs from a fresh resolve at %s", change, firstDifference(got, want))
	}
}

// BenchmarkOneChange times each change and its undoing by turns, from the store to the status board.
func BenchmarkOneChange(b *testing.B) {
	for _, table := range changeTables(b) {
		for _, size := range []int{500, 5000} {
			b.Run(fmt.Sprintf("%s/%d", table.Cluster, size), func(b *testing.B) {
				g := newChangeRig(b, table, size)
				for _, row := range table.Changes {
					do, undo := g.batches(row)
					b.Run(row.Name, func(b *testing.B) {
						defer g.apply(undo)
						b.ReportAllocs()
						for now, next := do, undo; b.Loop(); now, next = next, now {
							g.apply(now)
						}
					})
				}
			})
		}
	}
}
