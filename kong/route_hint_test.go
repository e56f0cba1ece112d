package kong

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/konglet/konglet"
)

// Every route of a crowd has the same path.
func TestOnlyTheOldestRoutesOfAPathHaveHints(t *testing.T) {
	random, p := rand.New(rand.NewPCG(1, 0)), profileOf("expressions")
	s, warm := crowd(2*crowdSize), newEncoder(p)
	all := s.Routes
	s.Routes = slices.Clone(all[:crowdSize])
	for step := range 200 {
		s.Routes = toggleSome(random, s.Routes, all, 1+step%4, func(r *konglet.Route) any { return r })
		got, _ := warm.encode(s, nil)
		if want, _ := newEncoder(p).encode(s, nil); !bytes.Equal(got.text(), want.text()) {
			t.Fatalf("step %d:\n got %s\nwant %s", step, got.text(), want.text())
		}
		for i, e := range got.of(routeList) {
			expression := decoded[routeEntity](e).Expression
			if hasHint := withoutHint(expression) != expression; hasHint != (i < crowdSize) {
				t.Fatalf("step %d: route %d has %s", step, i, expression)
			}
		}
	}
}

// Otherwise deleting one's own route could make a stranger's answer 503 for a push.
func TestAHintThatComesNeedsNoBridge(t *testing.T) {
	s, e := crowd(crowdSize+1), newEncoder(profileOf("expressions"))
	s.Routes[crowdSize].Rules[0].Plugins = []*konglet.Plugin{namedPlugin("auth", "key-auth", `{}`)}
	before, _ := e.encode(s, nil)
	s.Routes = s.Routes[1:]
	after, _ := e.encode(s, nil)
	if _, put := differing(before, after, routeList); len(put) != 1 {
		t.Fatalf("%d routes have changed, want the one that gets a hint", len(put))
	}
	if bridges := bridgesBetween(before, after, Expressions); len(bridges) > 0 {
		t.Errorf("the change takes the bridge %s", bridges[0].text())
	}
}

func TestWithoutHintTakesOnlyAHint(t *testing.T) {
	const rest = `(lower(http.host) == "a" && http.path == "/x")`
	for _, c := range []struct{ expression, want string }{
		{`((http.path ^= "/x") && ` + rest + `)`, rest},
		{`((http.path ^= "/\") && (\\") && ` + rest + `)`, rest},
		{rest, rest},
		{`(http.path ^= "/x" && ` + rest + `)`, `(http.path ^= "/x" && ` + rest + `)`},
		{`((http.path ^= "/x" || http.path ^= "/y") && ` + rest + `)`, `((http.path ^= "/x" || http.path ^= "/y") && ` + rest + `)`},
	} {
		if got := withoutHint(c.expression); got != c.want {
			t.Errorf("%s: got %s", c.expression, got)
		}
	}
}
