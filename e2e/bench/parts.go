package main

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// A part is what -only can name.
type part struct {
	name string
	run  func(*bench)
	// needs has the programs that it runs, besides the sidecar.
	needs []binary
	// onRequest leaves it out unless it is named.
	onRequest bool
}

// A group is the parts that share a cluster, or that need none. A cluster only grows,
// so those that need it small come first.
type group struct {
	needsKong bool
	// cluster is nil if there is none.
	cluster *shape
	parts   []part
}

var allGroups = []group{
	{parts: []part{{name: "binary", run: (*bench).binarySize, needs: []binary{baseline}}}},
	{cluster: &shape{}, parts: []part{
		{name: "idle", run: (*bench).idle, needs: []binary{baseline}},
		{name: "start", run: (*bench).coldStarts, needs: []binary{baseline}},
		{name: "foreign", run: (*bench).foreign},
		{name: "burst", run: (*bench).burst},
		{name: "scale", run: (*bench).scale, onRequest: true},
	}},
	{needsKong: true, cluster: &shape{plugins: true}, parts: []part{
		{name: "cpu", run: (*bench).cpuOfChanges},
		{name: "latency", run: (*bench).latency},
		{name: "churn", run: (*bench).churn},
		{name: "leak", run: (*bench).leak},
	}},
	{needsKong: true, parts: []part{
		{name: "path", run: (*bench).newPaths, needs: []binary{firstRelease}},
		{name: "memory", run: (*bench).memoryBySize},
		{name: "push", run: (*bench).pushOptions},
	}},
}

func (g group) run(b *bench) {
	if g.cluster != nil {
		b.site = b.startSite(*g.cluster)
	}
	for _, p := range g.parts {
		began := time.Now()
		b.within(p.run)
		fmt.Printf("  (-only=%s took %v)\n", p.name, time.Since(began).Round(time.Second))
	}
}

func namesOf(groups ...group) (names []string) {
	for _, g := range groups {
		for _, p := range g.parts {
			names = append(names, p.name)
		}
	}
	return names
}

func partNames() string { return strings.Join(namesOf(allGroups...), ", ") }

// chooseParts takes the value of -only.
func chooseParts(only string) (chosen []group, _ error) {
	names := strings.FieldsFunc(only, func(r rune) bool { return r == ',' })
	for _, name := range names {
		if !slices.Contains(namesOf(allGroups...), name) {
			return nil, fmt.Errorf("-only: %q is none of %s", name, partNames())
		}
	}
	for _, g := range allGroups {
		g.parts = slices.DeleteFunc(slices.Clone(g.parts), func(p part) bool {
			if len(names) == 0 {
				return p.onRequest
			}
			return !slices.Contains(names, p.name)
		})
		if len(g.parts) > 0 {
			chosen = append(chosen, g)
		}
	}
	return chosen, nil
}

func withoutKong(groups []group) (kept []group, leftOut []string) {
	for _, g := range groups {
		if g.needsKong {
			leftOut = append(leftOut, namesOf(g)...)
		} else {
			kept = append(kept, g)
		}
	}
	return kept, leftOut
}
