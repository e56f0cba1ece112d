package commands

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/konglet/konglet/e2e/edge"
)

type explanation struct {
	Status      int
	Rule        struct{ KongRoute string }
	Tied        []struct{ KongRoute string }
	Plugins     []struct{ Name string }
	BackendPath string
	Backends    []struct{ Object struct{ Name string } }
}

// outcome is in the form of [outcomeOf]. No request has a key.
func (e explanation) outcome() string {
	switch {
	case slices.ContainsFunc(e.Plugins, func(p struct{ Name string }) bool { return p.Name == "key-auth" }):
		return e.Rule.KongRoute + " 401  "
	case e.Status != 0:
		return fmt.Sprintf("%s %d  ", e.Rule.KongRoute, e.Status)
	}
	return fmt.Sprintf("%s 200 %s %s", e.Rule.KongRoute, e.Backends[0].Object.Name, e.BackendPath)
}

func outcomeOf(answer edge.Answer) string {
	path, _, _ := strings.Cut(answer.Seen.Path, "?")
	return fmt.Sprintf("%s %s %s %s", answer.Header.Get("Kong-Route-Name"), answer.Status, answer.Seen.Pod, path)
}

func TestExplainAndDiffAgreeWithKong(t *testing.T) {
	for _, flavor := range routers {
		t.Run(string(flavor), func(t *testing.T) {
			proxy, pods := startProxy(t, flavor), startPods(t)
			for seed := *firstSeed; seed < *firstSeed+*seedCount; seed++ {
				t.Run(strconv.FormatUint(seed, 10), func(t *testing.T) {
					m := newMall(seed, pods)
					_, err := proxy.Apply(t.Context(), m.objects(t))
					must(t, err)
					checkExplanations(t, proxy, m)
					checkDiffs(t, proxy, m)
					if t.Failed() {
						t.Logf("%s\nKong's log:\n%s", strings.Join(m.documents, "\n---\n"), proxy.Kong.Log())
					}
				})
			}
		})
	}
}

func checkExplanations(t *testing.T, proxy *edge.Proxy, m *mall) {
	input, proxied := inputFor(t, proxy, m.objects(t)), 0
	for range 50 {
		request := m.request()
		args := append([]string{"explain", request.URL, "-X", request.Method, "--kong-router-flavor", string(proxy.Flavor)}, input...)
		for name, value := range request.Headers {
			args = append(args, "-H", name+": "+value)
		}
		var said explanation
		konglet(t, &said, args...)
		answer, err := edge.Send(t.Context(), proxy.Address, request)
		must(t, err)
		byChance := slices.Contains(said.Tied, struct{ KongRoute string }{answer.Header.Get("Kong-Route-Name")})
		if got := outcomeOf(answer); got != said.outcome() && !byChance {
			t.Errorf("%+v: Kong gives %q, and explain says %q", request, got, said.outcome())
		}
		if answer.Seen.Pod != "" {
			proxied++
		}
	}
	if proxied == 0 {
		t.Error("no request reached a pod")
	}
}

type comparison struct {
	Objects []struct {
		Changes []struct {
			Change, Example string
			LosesGuard      bool
		}
	}
}

// checkDiffs wants no difference from the objects that Kong serves. It then takes their guards
// away, and wants an example if any request is turned away, and Kong to bear out each example.
func checkDiffs(t *testing.T, proxy *edge.Proxy, m *mall) {
	var same, open comparison
	against := []string{"diff", "--against", proxy.AdminURL}
	if code := konglet(t, &same, append(against, inputFor(t, proxy, m.objects(t))...)...); code != 0 {
		t.Errorf("with the same objects, diff exits %d: %+v", code, same)
	}

	status := func(request edge.Request) string {
		answer, err := edge.Send(t.Context(), proxy.Address, request)
		must(t, err)
		return answer.Status
	}
	opened := &mall{documents: []string{strings.ReplaceAll(strings.Join(m.documents, "\n---\n"), "konghq.com/plugins: auth, ", "")}}
	konglet(t, &open, append(against, inputFor(t, proxy, opened.objects(t))...)...)
	var examples, turnedAway []edge.Request
	for _, object := range open.Objects {
		for _, c := range object.Changes {
			if c.LosesGuard {
				examples = append(examples, requestOf(c.Example))
			}
		}
	}
	for _, example := range examples {
		if got := status(example); got == "200" {
			t.Errorf("%+v is said to lose a guard, and gets in already", example)
		}
	}
	for range 100 {
		if request := m.request(); status(request) == "401" {
			turnedAway = append(turnedAway, request)
		}
	}
	_, err := proxy.Apply(t.Context(), opened.objects(t))
	must(t, err)
	if i := slices.IndexFunc(turnedAway, func(r edge.Request) bool { return status(r) == "200" }); i >= 0 && len(examples) == 0 {
		t.Errorf("%+v loses its guard, and diff says only %+v", turnedAway[i], open)
	}
}

// requestOf reads the arguments of an example, in which only a header has a space.
func requestOf(example string) edge.Request {
	words := strings.Fields(strings.ReplaceAll(example, "'", ""))
	r := edge.Request{URL: words[len(words)-1], Headers: map[string]string{}}
	for i, word := range words {
		switch word {
		case "-X":
			r.Method = words[i+1]
		case "-H":
			r.Headers[strings.TrimSuffix(words[i+1], ":")] = words[i+2]
		}
	}
	r.Method = cmp.Or(r.Method, "GET")
	return r
}
