package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

// A meaning is what a Kong config does, apart from how it is spelt: nested or
// flat, in which order, with defaults or without. Each key is a subject, such as
// one way to match a request, and a fact about it: "host=a path=/b | service.name".
type meaning map[string]string

type kongEntity = map[string]any

// A flatConfig has every entity in its top-level list.
type flatConfig map[string][]kongEntity

func flatten(t *testing.T, text []byte) flatConfig {
	t.Helper()
	var top kongEntity
	if err := yaml.Unmarshal(text, &top); err != nil {
		t.Fatal(err)
	}
	lists := strings.Fields(`services routes plugins upstreams targets consumers
		acls basicauth_credentials hmacauth_credentials jwt_secrets keyauth_credentials`)
	c := flatConfig{}
	var lift func(parent kongEntity, kind string)
	lift = func(parent kongEntity, kind string) {
		for list, value := range parent {
			items, _ := value.([]any)
			if kind != "" && !slices.Contains(lists, list) {
				continue
			}
			delete(parent, list)
			for _, item := range items {
				entity := item.(kongEntity)
				if kind == "consumer" {
					entity[kind] = parent["id"]
				} else if kind != "" {
					entity[kind] = parent["name"]
				}
				lift(entity, strings.TrimSuffix(list, "s"))
				c[list] = append(c[list], entity)
			}
		}
	}
	lift(top, "")
	return c
}

func (c flatConfig) where(list, field string, value any) []kongEntity {
	return slices.DeleteFunc(slices.Clone(c[list]), func(e kongEntity) bool { return value == nil || e[field] != value })
}

// note records an entity's fields, over Kong's defaults, less those that are
// recorded in another way.
func (m meaning) note(prefix string, entity kongEntity, defaults, except string) {
	var fields kongEntity
	_ = yaml.Unmarshal([]byte("{"+defaults+"}"), &fields) // A slip here shows as a difference.
	maps.Copy(fields, entity)
	for name, value := range fields {
		if !slices.Contains(strings.Fields(except), name) {
			text, _ := json.Marshal(value)
			m[prefix+name] = strings.ReplaceAll(string(text), `"`, "")
		}
	}
}

func (m meaning) notePlugins(prefix string, plugins []kongEntity) {
	for _, plugin := range plugins {
		m.note(fmt.Sprint(prefix, "plugin.", plugin["name"], "."), plugin, "", "id route service")
	}
}

// meaningOf leaves out certificates, and the IDs that Kong derives from names.
func meaningOf(t *testing.T, text []byte) meaning {
	c, m := flatten(t, text), meaning{}
	for list, entities := range c {
		for _, e := range entities {
			switch {
			case list == "consumers":
				m.note(fmt.Sprint("consumer ", e["username"], " | "), e, "", "")
			case list == "plugins" && e["route"] == nil && e["service"] == nil:
				m.notePlugins(fmt.Sprint("everywhere for ", e["consumer"], " | "), []kongEntity{e})
			case list == "routes":
				for _, match := range matchesOf(t, e) {
					m.noteRoute(t, c, match, e)
				}
			case !slices.Contains([]string{"plugins", "services", "upstreams", "targets", "certificates", "snis"}, list):
				m.note(fmt.Sprint(list, " of ", e["consumer"], " | "), e, "", "id")
			}
		}
	}
	return m
}

func (m meaning) noteRoute(t *testing.T, c flatConfig, match string, route kongEntity) {
	at := match + " | "
	if m[at+"route.name"] != "" {
		t.Errorf("two routes match %s", match)
	}
	// Konglet's ordinary routes share a made-up time, as KIC's share that of the push.
	defaults := "created_at: 3, protocols: [http, https], preserve_host: false, request_buffering: true, response_buffering: true, " +
		"https_redirect_status_code: 426, path_handling: v0, regex_priority: 0, strip_path: " +
		strconv.FormatBool(!strings.Contains(fmt.Sprint(route["protocols"]), "grpc"))
	m.note(at+"route.", route, defaults, "id service hosts paths snis destinations expression priority")
	m.notePlugins(at+"route.", c.where("plugins", "route", route["name"]))

	// Priorities mean something only between routes that one request can match.
	if path, ok := strings.CutPrefix(match[strings.LastIndex(match, " ")+1:], "path"); ok && route["expression"] != nil {
		for _, other := range c["routes"] {
			for _, broader := range matchesOf(t, other) {
				host, prefix, _ := strings.Cut(broader, "path^=")
				if broader != match && prefix != "" && strings.HasPrefix(match, host) && strings.HasPrefix(strings.TrimLeft(path, "^=~"), prefix) {
					mine, _ := route["priority"].(float64)
					theirs, _ := other["priority"].(float64)
					m[at+"outranks "+broader] = strconv.FormatBool(mine > theirs)
				}
			}
		}
	}

	for _, service := range c.where("services", "name", route["service"]) {
		// The port of a service is not used if its host is an upstream.
		m.note(at+"service.", service, "protocol: http, path: /, retries: 5, connect_timeout: 60000, read_timeout: 60000, write_timeout: 60000", "id host port")
		m.notePlugins(at+"service.", c.where("plugins", "service", service["name"]))
		for _, upstream := range c.where("upstreams", "name", service["host"]) {
			m.note(at+"upstream.", upstream, "algorithm: round-robin", "id")
			m[at+"upstream.name"] = regexp.MustCompile(`-[0-9a-f]{16}\.svc`).ReplaceAllString(m[at+"upstream.name"], "-HASH.svc")
			weights, sum := map[any]float64{}, 0.0
			for _, target := range c.where("targets", "upstream", upstream["name"]) {
				weight, ok := target["weight"].(float64)
				if !ok {
					weight = 100
				}
				weights[target["target"]], sum = weight, sum+weight
			}
			for target, weight := range weights {
				m[fmt.Sprint(at, "share of ", target)] = fmt.Sprint(weight / sum)
			}
		}
	}
}

// matchesOf lists the alternatives of a route. Each is some tests that must all
// hold, in words that are the same for every router.
func matchesOf(t *testing.T, route kongEntity) (matches []string) {
	alternatives := [][]string{nil}
	if expression, ok := route["expression"].(string); ok {
		p := &expressionParser{t, regexp.MustCompile(`(?:lower\([\w.]+\)|[\w.]+) \S+ (?:"(?:[^"\\]|\\.)*"|\d+)|&&|\|\||\S`).FindAllString(expression, -1)}
		if alternatives = p.all(); len(p.tokens) > 0 {
			t.Fatalf("cannot read %s", expression)
		}
	}
	for field, name := range map[string]string{"hosts": "host=", "snis": "sni=", "destinations": "port=", "paths": "path^="} {
		values, _ := route[field].([]any)
		var tests [][]string
		for _, value := range values {
			if destination, ok := value.(kongEntity); ok {
				value = destination["port"]
			}
			test := fmt.Sprint(name, value)
			if pattern, ok := strings.CutPrefix(test, "path^=~"); ok {
				test = regexTest(pattern)
			}
			tests = append(tests, []string{test})
		}
		if tests != nil {
			alternatives = product(alternatives, tests)
		}
	}
	for _, tests := range alternatives {
		matches = append(matches, strings.Join(withoutImplied(tests), " "))
	}
	return matches
}

// withoutImplied sorts some tests, and drops a prefix that another test of the path starts with.
func withoutImplied(tests []string) []string {
	return slices.DeleteFunc(slices.Sorted(slices.Values(tests)), func(test string) bool {
		prefix, isPrefix := strings.CutPrefix(test, "path^=")
		return isPrefix && slices.ContainsFunc(tests, func(other string) bool {
			return other != test && (strings.HasPrefix(other, test) || strings.HasPrefix(other, "path="+prefix))
		})
	})
}

// regexTest knows a regex that spells one whole path.
func regexTest(pattern string) string {
	if whole, ok := strings.CutSuffix(pattern, "$"); ok {
		if text, literal := regexp.MustCompile(whole).LiteralPrefix(); literal {
			return "path=" + text
		}
	}
	return "path~" + pattern
}

func product(a, b [][]string) (both [][]string) {
	for _, x := range a {
		for _, y := range b {
			both = append(both, slices.Concat(x, y))
		}
	}
	return both
}

// An expressionParser reads as much of Kong's language as the goldens use. In
// it, || binds tighter than &&.
type expressionParser struct {
	t      *testing.T
	tokens []string
}

func (p *expressionParser) take(token string) bool {
	found := len(p.tokens) > 0 && p.tokens[0] == token
	if found {
		p.tokens = p.tokens[1:]
	}
	return found
}

func (p *expressionParser) all() [][]string {
	alternatives := p.term()
	for p.take("||") {
		alternatives = append(alternatives, p.term()...)
	}
	if p.take("&&") {
		return product(alternatives, p.all())
	}
	return alternatives
}

func (p *expressionParser) term() [][]string {
	if p.take("(") {
		defer p.take(")")
		return p.all()
	}
	words := strings.SplitN(p.tokens[0], " ", 3)
	// Host names are compared without case, as the traditional routers do.
	field := map[string]string{
		"http.host": "host", "lower(http.host)": "host", "tls.sni": "sni", "lower(tls.sni)": "sni",
		"http.path": "path", "net.dst.port": "port", "http.headers.content_type": "content-type",
	}[words[0]]
	if field == "" || len(words) != 3 {
		p.t.Fatalf("cannot read %q", p.tokens)
	}
	p.tokens = p.tokens[1:]
	value := words[2]
	if text, err := strconv.Unquote(value); err == nil {
		value = text
	}
	if words[1] == "~" {
		anchored := regexp.MustCompile(`^\^(?:\(\?:(.*)\)|(.*))$`)
		return [][]string{{regexTest(anchored.ReplaceAllString(value, "$1$2"))}}
	}
	return [][]string{{field + strings.Replace(words[1], "==", "=", 1) + value}}
}
