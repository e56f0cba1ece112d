package kongtest

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// expressionFor words a route's matchers as Kong does for its newer routers,
// whose errors quote the result. Addresses are left out: they hold no regex.
func expressionFor(route Entity) string {
	var terms []string
	add := func(format string, values any, test func(string) string) {
		var tests []string
		for _, value := range texts(values) {
			tests = append(tests, test(value))
		}
		if tests != nil {
			terms = append(terms, fmt.Sprintf(format, strings.Join(tests, " || ")))
		}
	}
	add(`(net.protocol != r#"https"# || (%s))`, route["snis"], func(name string) string { return wildcardTest("tls.sni", name) })
	add("(%s)", route["methods"], func(method string) string { return "http.method == " + literal(method) })
	add("(%s)", route["hosts"], func(host string) string {
		if name, port, _ := strings.Cut(host, ":"); port != "" && !strings.Contains(port, ":") {
			return "(" + wildcardTest("http.host", name) + " && net.dst.port == " + port + ")"
		}
		return wildcardTest("http.host", host)
	})
	add("(%s)", route["paths"], func(path string) string {
		if re, ok := strings.CutPrefix(path, "~"); ok {
			return "http.path ~ " + literal("^"+strings.ReplaceAll(re, "?<", "?P<"))
		}
		return "http.path ^= " + literal(path)
	})
	headers, _ := route["headers"].(Entity)
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		field := "any(lower(http.headers." + strings.ToLower(strings.ReplaceAll(name, "-", "_")) + "))"
		add("(%s)", headers[name], func(value string) string {
			if re, ok := strings.CutPrefix(value, "~*"); ok {
				return field + " ~ " + literal(strings.ToLower(re))
			}
			return field + " == " + literal(strings.ToLower(value))
		})
	}
	return strings.Join(terms, " && ")
}

func wildcardTest(field, name string) string {
	if suffix, ok := strings.CutPrefix(name, "*"); ok {
		return field + " =^ " + literal(suffix)
	}
	if prefix, ok := strings.CutSuffix(name, "*"); ok {
		return field + " ^= " + literal(prefix)
	}
	return field + " == " + literal(name)
}

func literal(s string) string {
	if strings.Contains(s, `"#`) {
		return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(s) + `"`
	}
	return `r#"` + s + `"#`
}

var (
	opening     = regexp.MustCompile(`^\(`)
	negation    = regexp.MustCompile(`^!\s*\(`)
	closing     = regexp.MustCompile(`^\)`)
	function    = regexp.MustCompile(`^(lower|any)\s*\(`)
	identifier  = regexp.MustCompile(`^[A-Za-z][\w.]*`)
	comparison  = regexp.MustCompile(`^(==|!=|\^=|=\^|~|<=|>=|<|>|not\s*in|in|contains)`)
	operand     = regexp.MustCompile(`(?s)^(r#".*?"#|"([^"\\]|\\["\\nrt])*"|-?[\d:][[:xdigit:]:./]*|[[:xdigit:]]+:[[:xdigit:]:/]+)`)
	conjunction = regexp.MustCompile(`^(&&|\|\|)`)

	streamField = regexp.MustCompile(`^(net\.(protocol|(src|dst)\.(ip|port))|tls\.sni)$`)
	httpField   = regexp.MustCompile(`^http\.(method|host|path(\.segments\.(len|\d+(_\d+)?))?|(headers|queries)\.\w+)$`)
)

// checkExpression checks an expression's grammar, then its regular expressions,
// then its fields. It does not check types.
func (v validator) checkExpression(expression string, stream bool) string {
	var badRegex, badField string
	rest := strings.TrimLeft(expression, blanks)
	take := func(token *regexp.Regexp) string {
		found := token.FindString(rest)
		rest = strings.TrimLeft(rest[len(found):], blanks)
		return found
	}
	expected := func(what string) string { return pointAt(expression, rest, "", "expected "+what) }
	for depth := 0; ; {
		for take(opening) != "" || (v.since("3.6") && take(negation) != "") {
			depth++
		}
		calls := 0
		for take(function) != "" {
			calls++
		}
		field := take(identifier)
		if field == "" {
			return expected("term")
		}
		if known := streamField.MatchString(field) || (!stream && httpField.MatchString(field)); !known {
			badField = "Unknown LHS field"
		}
		for calls > 0 && take(closing) != "" {
			calls--
		}
		operator := take(comparison)
		if operator == "" || calls > 0 {
			return expected("binary_operator")
		}
		from := rest
		value := take(operand)
		if value == "" {
			return expected("rhs")
		}
		if operator == "~" && strings.Contains(value, `"`) && badRegex == "" {
			if fault := checkRustRegex(unquote(value)); fault != "" {
				badRegex = pointAt(expression, from, value, fault)
			}
		}
		for depth > 0 && take(closing) != "" {
			depth--
		}
		switch {
		case take(conjunction) != "":
		case depth > 0:
			return expected("and_op or or_op")
		case rest != "":
			return expected("EOI, and_op, or or_op")
		default:
			return cmp.Or(badRegex, badField)
		}
	}
}

const blanks = " \t\r\n"

func unquote(literal string) string {
	if raw, ok := strings.CutPrefix(literal, `r#"`); ok {
		return strings.TrimSuffix(raw, `"#`)
	}
	return strings.NewReplacer(`\\`, `\`, `\"`, `"`).Replace(strings.TrimSuffix(literal[1:], `"`))
}

// pointAt frames a message as pest, the parser of Kong's router, does. It marks
// the place where rest begins, or the token there if one is given.
func pointAt(expression, rest, token, message string) string {
	before := strings.Split(expression[:len(expression)-len(rest)], "\n")
	row, column := len(before), utf8.RuneCountInString(before[len(before)-1])
	mark := "^---"
	if token != "" {
		mark = "^" + strings.Repeat("-", utf8.RuneCountInString(token)-2) + "^"
	}
	margin := strings.Repeat(" ", len(fmt.Sprint(row)))
	return strings.Join([]string{
		fmt.Sprintf("%s--> %d:%d", margin, row, column+1),
		margin + " |",
		fmt.Sprintf("%d | %s", row, strings.Split(expression, "\n")[row-1]),
		margin + " | " + strings.Repeat(" ", column) + mark,
		margin + " |",
		margin + " = " + message,
	}, "\n")
}
