package kongtest

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
)

func (v validator) checkRoute(route, faults Entity) {
	has := func(names ...string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return !isEmpty(route[name]) })
	}
	refuse := func(message string) { faults[entityKey] = append(items(faults[entityKey]), message) }
	protocol := "http"
	if protocols := items(route["protocols"]); len(protocols) > 0 {
		protocol = text(protocols[0])
	}

	var forbidden, needed []string
	switch protocol {
	case "tcp", "tls", "udp":
		forbidden, needed = []string{"methods", "hosts", "paths", "headers"}, []string{"sources", "destinations", "snis"}
	case "tls_passthrough":
		forbidden, needed = []string{"methods", "hosts", "paths", "headers"}, []string{"snis"}
	case "grpc", "grpcs":
		forbidden, needed = []string{"methods", "sources", "destinations"}, []string{"hosts", "headers", "paths", "snis"}
		if route["strip_path"] == true {
			forbidden = append(forbidden, "strip_path")
		}
	default:
		forbidden, needed = []string{"sources", "destinations"}, []string{"methods", "hosts", "headers", "paths", "snis"}
	}
	for _, name := range forbidden {
		if has(name) {
			faults[name] = "cannot set '" + name + "' when 'protocols' is '" + protocol + "'"
		}
	}

	switch expression := text(route["expression"]); {
	case expression == "" && v.Flavor == "expressions" && !v.since("3.7"):
		faults["expression"] = required
	case expression == "" && !has(needed...):
		refuse("must set one of '" + strings.Join(needed, "', '") + "' when 'protocols' is '" + protocol + "'")
	case expression == "":
	case v.Flavor != "expressions":
		faults["expression"] = "unknown field"
	case has(needed...):
		refuse("Router Expression failed validation: cannot set 'expression' with other matchers simultaneously")
	default:
		if fault := v.checkExpression(expression); fault != "" {
			refuse("Router Expression failed validation: " + fault)
		}
	}

	checkStrings(route, faults, "paths", v.checkPath)
	checkStrings(route, faults, "hosts", wildcard(checkHostPort))
	if v.Flavor == "traditional" {
		checkStrings(route, faults, "snis", checkHostname)
	} else {
		checkStrings(route, faults, "snis", wildcard(checkHostname))
	}
	headers, _ := route["headers"].(Entity)
	for name := range headers {
		if !headerPattern.MatchString(name) || strings.EqualFold(name, "host") {
			faults["headers"] = "bad header name '" + name + "'"
		}
	}
}

var (
	escapePattern = regexp.MustCompile(`%[[:xdigit:]]{2}`)
	dotSegment    = regexp.MustCompile(`/\.\.?(/|$)`)
	// pcreOnly matches look-around and atomic groups, which only the traditional router has.
	pcreOnly = regexp.MustCompile(`\(\?(<?[=!]|>)`)
)

func checkPercent(path string) string {
	if _, err := url.PathUnescape(path); err != nil {
		return "invalid url-encoded value: '" + path + "'"
	}
	return ""
}

// checkPath lets Go's regular expressions stand in for both PCRE and Rust's.
func (v validator) checkPath(path string) string {
	switch {
	case !strings.HasPrefix(path, "/") && !strings.HasPrefix(path, "~/"):
		return "should start with: / (fixed path) or ~/ (regex path)"
	case strings.Contains(path, "//"):
		return "must not have empty segments"
	case path[0] == '~':
		re := path[1:]
		if v.Flavor == "traditional" {
			re = pcreOnly.ReplaceAllString(re, "(?:")
		}
		if _, err := regexp.Compile(re); err != nil {
			return "invalid regex: '" + path[1:] + "' (PCRE returned: " + err.Error() + ")"
		}
		return ""
	}
	normal := escapePattern.ReplaceAllStringFunc(path, func(escape string) string {
		if c, _ := url.PathUnescape(escape); !strings.Contains("!*'();:@&=+$,/?%#[]", c) {
			return c
		}
		return strings.ToUpper(escape)
	})
	if normal != path || dotSegment.MatchString(path) {
		return "non-normalized path, consider use '" + normal + "' instead"
	}
	return checkPercent(path)
}

var (
	// predicate captures the operator and the literal of one comparison.
	predicate = regexp.MustCompile(`(?s)(?:` + fieldName + `|(?:(?:lower|any)\()+` + fieldName + `\)+?)\s*` +
		`(==|!=|\^=|=\^|~|<=|>=|<|>|not in|in|contains)\s*(r#".*?"#|"(?:[^"\\]|\\["\\nrt])*"|[\d:][[:xdigit:]:./]*)`)
	compound = regexp.MustCompile(`!?\s*\(\s*\x00\s*\)|\x00\s*(&&|\|\|)\s*\x00`)
)

const fieldName = `(?:net\.(?:protocol|(?:src|dst)\.(?:ip|port))|tls\.sni|` +
	`http\.(?:method|host|path(?:\.segments\.(?:len|\d+(?:_\d+)?))?|(?:headers|queries)\.[\w.]+))`

// checkExpression checks an expression's grammar, fields and regular
// expressions, but not its types. It reduces each valid part to a NUL.
func (v validator) checkExpression(expression string) (fault string) {
	rest := predicate.ReplaceAllStringFunc(expression, func(comparison string) string {
		if parts := predicate.FindStringSubmatch(comparison); parts[1] == "~" {
			re, raw := strings.CutPrefix(parts[2], `r#"`)
			if re = strings.TrimSuffix(re, `"#`); !raw {
				re = strings.NewReplacer(`\\`, `\`, `\"`, `"`).Replace(strings.TrimSuffix(parts[2][1:], `"`))
			}
			if _, err := regexp.Compile(re); err != nil {
				fault = err.Error()
			}
		}
		return "\x00"
	})
	if strings.Contains(rest, "!") && !v.since("3.6") {
		return "expected term"
	}
	for compound.MatchString(rest) {
		rest = compound.ReplaceAllString(rest, "\x00")
	}
	if strings.TrimSpace(rest) != "\x00" {
		return "cannot parse " + expression
	}
	return fault
}
