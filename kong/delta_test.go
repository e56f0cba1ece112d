package kong

import (
	"cmp"
	"crypto/md5"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/konglet/konglet"
	"sigs.k8s.io/yaml"
)

// configsOnTheWay returns from, the steps between, and to.
func configsOnTheWay(from, to *document) []*document {
	return slices.Concat([]*document{from}, deltaSteps(from, to, deltaBetween(from, to)), []*document{to})
}

func TestDeltasHaveOnlyWhatAChangeNeeds(t *testing.T) {
	var cases []struct {
		Name, Profile string
		Before, After konglet.Snapshot
		Want          []string
	}
	text, err := os.ReadFile("testdata/deltas.yaml")
	if err != nil {
		t.Fatal(err)
	}
	if err := yaml.UnmarshalStrict(text, &cases); err != nil {
		t.Fatal(err)
	}
	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) {
			fillIn(&c.Before)
			fillIn(&c.After)
			profile := cmp.Or(c.Profile, "expressions")
			from, to := mustEncode(t, profile, &c.Before), mustEncode(t, profile, &c.After)
			var got []string
			if deltaBetween(from, to) != nil {
				configs := configsOnTheWay(from, to)
				for i, next := range configs[1:] {
					requireKongTakes(t, profileOf(profile), next)
					got = append(got, describeDelta(deltaBetween(configs[i], next)))
				}
			}
			if !slices.Equal(got, c.Want) {
				t.Errorf("got %q, want %q", got, c.Want)
			}
		})
	}
}

func describeDelta(d *delta) string {
	var words []string
	for l := range listCount {
		words = append(words, slices.Repeat([]string{"+" + l.String()}, len(d.put.of(l)))...)
		words = append(words, slices.Repeat([]string{"-" + l.String()}, len(d.deleted[l]))...)
	}
	return strings.Join(words, " ")
}

func documentOf(entities map[list][]string) *document {
	d := &document{}
	for l := range listCount {
		for _, text := range entities[l] {
			d.entities = append(d.entities, entity{list: l, json: []byte(text)})
		}
	}
	return d
}

// Kong stores a reference as an ID, so it would go on pointing at the name's old holder.
func TestEntityIsSentAgainWhenTheNameThatItRefersByPassesOn(t *testing.T) {
	children := map[list][]string{
		routeList:  {`{"id":"r1","name":"one","service":"first"}`, `{"id":"r2","name":"two","service":"other"}`},
		pluginList: {`{"id":"p1","name":"acl","service":"first"}`, `{"id":"p2","name":"acl","route":"two"}`},
	}
	from, to := maps.Clone(children), maps.Clone(children)
	from[serviceList] = []string{`{"id":"s1","name":"first"}`, `{"id":"s3","name":"other"}`}
	to[serviceList] = []string{`{"id":"s2","name":"first"}`, `{"id":"s3","name":"other","retries":1}`}

	var request struct {
		Put    struct{ Services, Routes, Plugins []struct{ ID string } }
		Delete struct{ Services []string }
	}
	if err := json.Unmarshal(deltaBetween(documentOf(from), documentOf(to)).request("a", "b", 0), &request); err != nil {
		t.Fatal(err)
	}
	if got, want := fmt.Sprint(request), "{{[{s2} {s3}] [{r1}] [{p1}]} {[s1]}}"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestHeavyDeltasAreKnown(t *testing.T) {
	numbered := func(l list, n int) *document {
		var texts []string
		for i := range n {
			texts = append(texts, fmt.Sprintf(`{"id":"%d"}`, i))
		}
		return documentOf(map[list][]string{l: texts})
	}
	for name, c := range map[string]struct {
		list     list
		from, to int
		flavor   RouterFlavor
		want     bool
	}{
		"many plugins":                        {pluginList, 0, maxLightEntities, Expressions, false},
		"one more":                            {pluginList, 0, maxLightEntities + 1, Expressions, true},
		"one more to delete":                  {pluginList, maxLightEntities + 1, 0, Expressions, true},
		"a route":                             {routeList, 0, 1, TraditionalCompatible, false},
		"a route, on the traditional router":  {routeList, 0, 1, Traditional, true},
		"a target, on the traditional router": {targetList, 0, 1, Traditional, false},
	} {
		if got := deltaBetween(numbered(c.list, c.from), numbered(c.list, c.to)).isHeavy(c.flavor); got != c.want {
			t.Errorf("%s: heavy is %v", name, got)
		}
	}
}

func TestSomeChangesArePushedWhole(t *testing.T) {
	consumers := func(n, padding int) (texts []string) {
		for i := range n {
			texts = append(texts, fmt.Sprintf(`{"id":"%d","username":%q}`, i, strings.Repeat("x", padding)))
		}
		return texts
	}
	for name, c := range map[string]struct {
		from, to  []string
		wantWhole bool
	}{
		"as many entities as allowed": {to: consumers(maxDeltaEntities, 1)},
		"one more":                    {to: consumers(maxDeltaEntities+1, 1), wantWhole: true},
		"one more to delete":          {from: consumers(maxDeltaEntities+1, 1), wantWhole: true},
		"too many bytes":              {to: consumers(2, maxDeltaBytes/2), wantWhole: true},
		"an old entity has no ID":     {from: []string{`{"username":"ann"}`}, wantWhole: true},
	} {
		d := deltaBetween(documentOf(map[list][]string{consumerList: c.from}), documentOf(map[list][]string{consumerList: c.to}))
		if whole := d == nil; whole != c.wantWhole {
			t.Errorf("%s: whole is %v", name, whole)
		}
	}
}

// A worker switches its routes and plugins at once, but on either side of that moment it may
// have any mix of stored and cached credentials.
func TestNoMomentOfADeltaLosesAGuard(t *testing.T) {
	leaksWithoutSteps := 0
	for seed := range *reloadSeeds {
		random := rand.New(rand.NewPCG(seed, 0))
		a := randomSite(random, nil)
		b := randomSite(random, a)
		from, to := mustEncode(t, "expressions", a.snapshot()), mustEncode(t, "expressions", b.snapshot())
		if firstLeak([]*document{from, to}, deltaAdmissions) != "" {
			leaksWithoutSteps++
		}
		if leak := firstLeak(configsOnTheWay(from, to), deltaAdmissions); leak != "" {
			t.Fatalf("seed %d: %s\nfrom %+v\nto   %+v", seed, leak, a, b)
		}
	}
	if leaksWithoutSteps < 20 {
		t.Errorf("only %d of the changes needed steps", leaksWithoutSteps)
	}
}

func deltaAdmissions(from, to stage, p probe) []admission {
	return []admission{admit(from.matching(p, from.fields), from.outline), admit(to.matching(p, to.fields), to.outline)}
}

func TestHashIsTheSameWhateverWasHashedBefore(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	earlier := &payload{document: &document{}}
	for range 300 {
		entities := slices.Clone(earlier.document.entities)
		if at := random.IntN(len(entities) + 1); random.IntN(3) == 0 {
			entities = slices.Delete(entities, at, min(at+random.IntN(2*entitiesPerPartHash), len(entities)))
		} else {
			added := entity{list: list(random.IntN(3)), json: fmt.Append(nil, random.Uint64())}
			entities = slices.Insert(entities, at, slices.Repeat([]entity{added}, random.IntN(entitiesPerPartHash))...)
			slices.SortStableFunc(entities, func(a, b entity) int { return cmp.Compare(a.list, b.list) })
		}
		p := &payload{document: &document{entities: entities}}
		if got, want := p.hashAfter(earlier), fmt.Sprintf("%x", md5.Sum(p.document.text())); got != want {
			t.Fatalf("with %d entities, got %s, want %s", len(entities), got, want)
		}
		earlier = p
	}
}

func TestPluginSaysTheVersionThatKongletLooksFor(t *testing.T) {
	handler, err := fs.ReadFile(PluginFiles(), "handler.lua")
	if err != nil || !strings.Contains(string(handler), fmt.Sprintf("VERSION = supported and %q", deltaPluginVersion)) {
		t.Errorf("error %v, and the handler is:\n%s", err, handler)
	}
}
