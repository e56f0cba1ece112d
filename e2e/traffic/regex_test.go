package traffic

import (
	"bytes"
	"encoding/json"
	"io"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"

	"github.com/konglet/konglet"
	"github.com/konglet/konglet/e2e/edge"
	"github.com/konglet/konglet/kong"
)

// randomRegex is made of the pieces over which Go, Rust and PCRE disagree.
func randomRegex(random *rand.Rand) string {
	atoms := strings.Fields(`a B 7 / . - _ , : = < > & ~ # " é ^ $ | } ] { {2} {2,} {,2} {1,3} {02} {id} {90} * + ? *? %2f % \. \/ \- \_ \< \{ \[
		\d \D \w \W \s \S \v \t \x41 \x{e9} \x{100} \x{D800} \pL \p{Lu} \p{Greek} \P{L} \p{^L} \p{Cs} \p{Any} \b \B \A \z \Qa\E \0 \12 (?i) (?) (?ii) (?s-i) (?U)`)
	items := strings.Fields(`a Z 0 a-z A-F - - . : = & ~ ^ [ \] \[ \- \< \d \W \s \v \b \pL \x41 é [:alpha:] [:^digit:]`)
	groups := strings.Fields(`( ( (?: (?i: (?P<n> (?<m> (?P<1>`)
	var re strings.Builder
	for range 1 + random.IntN(4) {
		switch random.IntN(5) {
		case 0:
			re.WriteString([]string{"[", "[^", "[]"}[random.IntN(3)])
			for range 1 + random.IntN(4) {
				re.WriteString(items[random.IntN(len(items))])
			}
			re.WriteString("]")
		case 1:
			re.WriteString(groups[random.IntN(len(groups))] + atoms[random.IntN(len(atoms))] + ")")
		default:
			re.WriteString(atoms[random.IntN(len(atoms))])
		}
	}
	return re.String()
}

// The traditional router is left out, since Konglet lets Kong judge whatever only PCRE knows.
func TestKongTakesEveryRegexThatKongletDoes(t *testing.T) {
	if !edge.Isolated() {
		t.Skip("this needs a real Kong")
	}
	for _, flavor := range []kong.RouterFlavor{kong.Expressions, kong.TraditionalCompatible} {
		t.Run(string(flavor), func(t *testing.T) {
			k, err := edge.StartKong(t.Context(), edge.KongOptions{Flavor: flavor})
			must(t, err)
			t.Cleanup(k.Close)
			// The first few are just within the budget for one regex.
			regexes := []string{`\w{155}`, `\pL{155}`, `(?i)\w{150}`, `\d{1000}`, `\D{495}`, `\W{155}`,
				strings.Repeat(`.{1000}`, 5), strings.Repeat(`[^a]{1000}`, 5), strings.Repeat(`\S{1000}`, 3)}
			fixed, random := len(regexes), rand.New(rand.NewPCG(12, 1))
			for range 1500 {
				regexes = append(regexes, randomRegex(random))
			}
			var taken int
			for i, re := range regexes {
				match := konglet.Match{PathType: konglet.PathRegex, Path: "/" + re}
				if i%3 == 0 {
					match = konglet.Match{Headers: []konglet.ValueMatch{{Name: "a", Value: re, Regex: true}}}
				}
				route, refusal := encodeMatch(t, flavor, match)
				if refusal != "" && i < fixed {
					t.Errorf("%s is refused: %s", re, refusal)
				}
				if refusal == "" {
					taken++
				}
				// What closes a refused match must be valid too.
				if reason := validateRoute(t, k, route); reason != "" {
					t.Errorf("Kong refuses the route for %s: %s", re, reason)
				}
			}
			if taken < len(regexes)/3 || taken > len(regexes)*9/10 {
				t.Errorf("%d of %d regexes were taken, so one side is hardly tested", taken, len(regexes))
			}
		})
	}
}

// encodeMatch returns the route for a match of a guarded rule, and what Konglet holds against it.
func encodeMatch(t *testing.T, flavor kong.RouterFlavor, match konglet.Match) (route json.RawMessage, refusal string) {
	source := konglet.Source{ObjectRef: konglet.ObjectRef{Kind: "HTTPRoute", Namespace: "default", Name: "shop"}}
	rule := konglet.Rule{Matches: []konglet.Match{match}, Plugins: []*konglet.Plugin{{Name: "key-auth"}}}
	snapshot := &konglet.Snapshot{Routes: []*konglet.Route{{Source: source, Bindings: []konglet.Binding{{}}, Rules: []konglet.Rule{rule}}}}
	text, report, err := kong.Encode(snapshot, flavor)
	must(t, err)
	var config struct{ Routes []map[string]json.RawMessage }
	must(t, json.Unmarshal(text, &config))
	delete(config.Routes[0], "service")
	route, err = json.Marshal(config.Routes[0])
	must(t, err)
	return route, report.Refused[source.ObjectRef]
}

func validateRoute(t *testing.T, k *edge.Kong, route []byte) (reason string) {
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, k.AdminURL+"/schemas/routes/validate", bytes.NewReader(route))
	must(t, err)
	request.Header.Set("Content-Type", "application/json")
	reply, err := http.DefaultClient.Do(request)
	must(t, err)
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	must(t, err)
	if reply.StatusCode == http.StatusOK {
		return ""
	}
	return string(body)
}
