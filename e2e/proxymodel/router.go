package proxymodel

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// routerReply is the union of what router.mjs answers.
type routerReply struct {
	Error   string
	ID      int
	Fields  []string
	Matched []int
	Held    []predicate
}

// A predicate is one comparison in an expression.
type predicate struct {
	Field, Op, Value string
	Transformations  []string
}

func (e *Engine) askRouter(request any) (reply routerReply, err error) {
	line, err := json.Marshal(request)
	if err != nil {
		return reply, err
	}
	e.router.Lock()
	defer e.router.Unlock()
	if line, err = e.router.ask(line); err != nil {
		return reply, err
	}
	if err = json.Unmarshal(line, &reply); err == nil && reply.Error != "" {
		err = errors.New(reply.Error)
	}
	return reply, err
}

// Parse has Kong's router parse and type-check the expression of a route that
// has these protocols. It takes stream routes too.
func (e *Engine) Parse(expression string, protocols []string) error {
	_, err := e.parse(expression, protocols)
	return err
}

func (e *Engine) parse(expression string, protocols []string) (routerReply, error) {
	return e.askRouter(struct {
		Expression string `json:"expression"`
		Stream     bool   `json:"stream"`
	}{amend(expression, protocols), !isHTTP(protocols)})
}

func isHTTP(protocols []string) bool {
	return slices.ContainsFunc(protocols, func(p string) bool {
		return slices.Contains([]string{"http", "https", "grpc", "grpcs"}, p)
	})
}

var deprecatedPort = regexp.MustCompile(`net\.port(\s*[=><!])`)

// amend gives the text that Kong hands to its router. Kong renames a deprecated
// field, even inside a string, and appends a protocol test without bracketing
// what came before.
func amend(expression string, protocols []string) string {
	expression = deprecatedPort.ReplaceAllString(expression, "net.dst.port$1")
	if len(protocols) == 1 && slices.Contains([]string{"https", "tls", "tls_passthrough"}, protocols[0]) {
		return expression
	}
	carriers := map[string]string{"grpc": "http", "grpcs": "https", "tls_passthrough": "tcp"}
	var tests []string
	for _, p := range protocols {
		tests = append(tests, fmt.Sprintf("net.protocol == %q", cmp.Or(carriers[p], p)))
	}
	return expression + " && (" + strings.Join(tests, " || ") + ")"
}

// route finds the request's route, if it has one, and notes what it captured.
func (x *exchange) route() (*route, error) {
	type fieldValue struct {
		Field string `json:"field"`
		Value string `json:"value"`
	}
	var request struct {
		IDs    []int        `json:"ids"`
		Values []fieldValue `json:"values"`
	}
	for _, r := range x.routes {
		request.IDs = append(request.IDs, r.expressionID)
	}
	for _, field := range x.fields {
		for _, value := range x.field(field) {
			if !utf8.ValidString(value) {
				return nil, nil // The router refuses the value, and Kong answers 404.
			}
			request.Values = append(request.Values, fieldValue{field, value})
		}
	}
	reply, err := x.engine.askRouter(request)
	if err != nil || len(reply.Matched) == 0 {
		return nil, err
	}
	best := x.routes[reply.Matched[0]]
	for _, i := range reply.Matched[1:] {
		// Kong would settle a tie by the routes' IDs, which is as good as chance.
		if other := x.routes[i]; other.Priority == best.Priority && !best.behavesAs(other) {
			return nil, notModelled("routes %s and %s both match at priority %d", best.Name, other.Name, best.Priority)
		}
	}
	return best, x.capture(reply.Held)
}

// capture replays the predicates that held. Every regex writes into the same
// captures, whichever field it tests, so a later one overwrites an earlier one.
func (x *exchange) capture(held []predicate) error {
	x.captures = map[string]string{}
	for _, p := range held {
		matched := p.Value
		if p.Op == "Regex" {
			// Go's dialect stands in for Rust's: both descend from RE2.
			re, err := regexp.Compile(p.Value)
			if err != nil {
				return notModelled("captures of the regex %q", p.Value)
			}
			matched = x.captureGroups(re, p)
		}
		if p.Field == "http.path" && slices.Contains([]string{"Equals", "Prefix", "Postfix", "Regex"}, p.Op) {
			x.matchedPath = matched
		}
	}
	if len(x.captures) < 2 {
		clear(x.captures) // Kong drops a whole match that has no groups.
	}
	return nil
}

func (x *exchange) captureGroups(re *regexp.Regexp, p predicate) (whole string) {
	for _, value := range x.field(p.Field) {
		if slices.Contains(p.Transformations, "Lower") {
			value = strings.ToLower(value)
		}
		spans := re.FindStringSubmatchIndex(value)
		for i := 0; i < len(spans); i += 2 {
			if spans[i] < 0 {
				continue
			}
			group := value[spans[i]:spans[i+1]]
			x.captures[strconv.Itoa(i/2)] = group
			if name := re.SubexpNames()[i/2]; name != "" {
				x.captures[name] = group
			}
		}
		if spans != nil && slices.Contains(p.Transformations, "Any") {
			break
		}
	}
	return x.captures["0"]
}

// field returns the values that Kong gives its router for a field.
func (x *exchange) field(name string) []string {
	host, port, hasPort := splitHostPort(x.in.Host)
	if !hasPort {
		port = x.Port
	}
	switch name {
	case "net.protocol":
		return []string{x.scheme}
	case "net.dst.port":
		return []string{strconv.Itoa(port)}
	case "http.method":
		return []string{x.in.Method}
	case "http.host":
		return []string{host}
	case "http.path":
		return []string{x.path}
	case "tls.sni":
		if x.in.TLS == nil || x.in.TLS.ServerName == "" {
			return nil
		}
		return []string{x.in.TLS.ServerName}
	}
	if header, ok := strings.CutPrefix(name, "http.headers."); ok {
		return tableOf(x.header).get(header)
	}
	return parseArgs(x.query)[strings.TrimPrefix(name, "http.queries.")]
}

// knownField reports whether [exchange.field] can supply a field.
func knownField(name string) bool {
	return strings.HasPrefix(name, "http.headers.") || strings.HasPrefix(name, "http.queries.") ||
		slices.Contains([]string{"net.protocol", "net.dst.port", "http.method", "http.host", "http.path", "tls.sni"}, name)
}

// splitHostPort cuts at the first colon, as Kong does, so an IPv6 literal keeps its port.
func splitHostPort(header string) (host string, port int, ok bool) {
	host, digits, _ := strings.Cut(header, ":")
	port, err := strconv.Atoi(digits)
	if err != nil {
		return header, 0, false
	}
	return host, port, true
}

// withoutPort drops a port the way nginx does, which knows IPv6 literals.
func withoutPort(header string) string {
	if _, port, err := net.SplitHostPort(header); err == nil {
		return strings.TrimSuffix(header, ":"+port)
	}
	return header
}
