package kong

import (
	"regexp"
	"slices"

	"github.com/konglet/konglet"
)

// An expression with exact hosts starts with those. But a host costs Kong more to test than a
// path, since it is lowered first, and it rules nothing out where one host has many routes.
// So such an expression gets a hint in front: a test of the path's start, which changes
// nothing about what it matches.
//
// A hint that passes costs more than it saves, so of the routes that share a path only the
// oldest few get one.

// hinted returns a route's expression, with a hint if one is worth its cost.
func (b partBuilder) hinted(expression string, d *draft) string {
	paths := d.paths()
	if len(paths) != 1 || paths[0].kind == konglet.PathRegex || len(paths[0].text) <= len("/") || !hasOnlyExactHosts(d) {
		return expression
	}
	hint := predicate("http.path", "^=", paths[0].text)
	if hasRegex(hint) || b.isCrowded("hint", paths[0].text) {
		return expression
	}
	// No other lone test has brackets of its own, so these mark it as a hint.
	return allOf("("+hint+")", expression)
}

var hintPattern = regexp.MustCompile(`(?s)^\(\(http\.path \^= "(?:[^"\\]|\\.)*"\) && (.*)\)$`)

// withoutHint is for comparing expressions, since a hint can come or go with another object.
func withoutHint(expression string) string {
	if found := hintPattern.FindStringSubmatch(expression); found != nil {
		return found[1]
	}
	return expression
}

func hasOnlyExactHosts(d *draft) bool {
	return !slices.ContainsFunc(d.hosts, func(s virtualHost) bool { return hostRank(s.host) != exactHostRank })
}
