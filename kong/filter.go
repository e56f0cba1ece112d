package kong

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/konglet/konglet"
	"golang.org/x/net/http/httpguts"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// A filterPlan says how Kong applies a rule's filters.
//
// Kong runs only the most specific plugin of each name. So a filter becomes a
// bundled plugin only if that says it exactly and the user has none of that name
// that could reach the same requests. Otherwise it becomes a snippet, which can
// share a plugin with the user's own.
type filterPlan struct {
	profile profile
	inUse   func(name string) bool

	plugins []bundledPlugin
	scripts []script
	// perShare has the filters of single backends, until [partBuilder.addShares] adds them to scripts.
	perShare []shareScript
	// stripsPrefix has Kong swap the matched prefix for the service's path. setsPath says
	// that a plugin sets the whole path instead.
	stripsPrefix, setsPath bool
	// warnings are about what protects nothing, and is served without.
	warnings []string
}

func (f *filterPlan) warn(format string, args ...any) {
	f.warnings = appendNew(f.warnings, fmt.Sprintf(format, args...))
}

const (
	beyondTransformer = " is missing, is in use here or cannot say this, so the filter"
	enableLua         = "enable Kong's post-function plugin and set untrusted_lua to sandbox"
)

type bundledPlugin struct {
	name   string
	config any
}

// A transformer is the config of request-transformer or response-transformer.
type transformer struct {
	Remove  transformStep `json:"remove,omitzero"`
	Replace transformStep `json:"replace,omitzero"`
	Add     transformStep `json:"add,omitzero"`
	Append  transformStep `json:"append,omitzero"`
}

type transformStep struct {
	Headers []string `json:"headers,omitempty"`
	URI     string   `json:"uri,omitempty"`
}

func (p profile) planFilters(r *konglet.Route, rule *konglet.Rule, s *servicePlan, inUse func(string) bool) (*filterPlan, error) {
	f := &filterPlan{profile: p, inUse: inUse}
	var err error
	if rule.Redirect != nil {
		err = f.redirect(r, rule)
	} else {
		err = cmp.Or(f.request(r, rule, s), f.holdHeaders(rule), f.backendFilters(s))
		f.sendH2C(rule, s)
		f.location(r, rule, s)
		f.deadline(rule)
	}
	if err == nil && rule.ResponseHeaders != nil {
		err = f.response(firstOfEach(*rule.ResponseHeaders))
	}
	if err == nil && rule.CORS != nil {
		err = f.cors(rule.CORS)
	}
	return f, err
}

// finish adds the snippets that must see a request as all the others have left it.
func (f *filterPlan) finish(s *servicePlan) {
	if s.keepsHost {
		f.add(postFunction, "access", luaCode(servernameLua, "name="+luaString(s.serverName)))
	}
	f.separatePools(s)
}

// sendH2C moves a service's path into a snippet, since a grpc service can have none.
func (f *filterPlan) sendH2C(rule *konglet.Rule, s *servicePlan) {
	if !s.h2c {
		return
	}
	prefix := s.Path
	if f.setsPath {
		prefix = ""
	}
	s.Path = ""
	unknown := func(p *konglet.Plugin) bool { return !p.Disabled && traitsOf(p.Name) == 0 }
	touched := slices.ContainsFunc([]string{"request-transformer", "oauth2", preFunction, postFunction}, f.inUse) ||
		slices.ContainsFunc(slices.Concat(rule.Plugins, s.options.Plugins), unknown)
	f.add(postFunction, "access", luaCode(h2cLua, "touched="+strconv.FormatBool(touched), "prefix="+luaString(prefix)))
}

// bundled uses a bundled plugin, if that is installed and displaces nothing.
func (f *filterPlan) bundled(name string, config any) bool {
	if !f.profile.hasPlugin(name) || f.inUse(name) {
		return false
	}
	f.plugins = append(f.plugins, bundledPlugin{name, config})
	return true
}

// request changes the headers, the host and the path on the way to a backend.
func (f *filterPlan) request(r *konglet.Route, rule *konglet.Rule, s *servicePlan) error {
	headers, err := f.requestHeaders(rule, s)
	if err != nil {
		return err
	}
	path, err := f.newPath(r, rule, s)
	f.setsPath = len(path) > 0
	if err != nil || len(path)+len(headers.Set)+len(headers.Add)+len(headers.Remove) == 0 {
		return err
	}

	config, exact := transformerFor(headers)
	for _, h := range slices.Concat(headers.Set, headers.Add) {
		if strings.Contains(h.Value, "$(") {
			exact = false
			f.warn("the value for the header %s is sent as text; for a template, use a request-transformer KongPlugin", h.Name)
		}
	}
	exact = exact && !slices.ContainsFunc(headerNames(headers), isForwardedHeader)
	// The plugin fails a request whose new path has no leading slash, as a group may not.
	exact = exact && (len(path) == 0 || strings.HasPrefix(path[0].Text, "/"))
	for _, piece := range path {
		config.Replace.URI += piece.Text
		if piece.Group >= 0 {
			config.Replace.URI += fmt.Sprintf("$(uri_captures[%d])", piece.Group)
		}
		exact = exact && !strings.Contains(piece.Text, "$(") && (piece.Group < 0 || !f.profile.noLua)
	}
	// With the plugin, Kong would put the request's query after a second question mark.
	hasQuery := strings.Contains(config.Replace.URI, "?")
	if exact && (!hasQuery || !f.profile.runsLua(postFunction)) && f.bundled("request-transformer", config) {
		if hasQuery {
			f.warn("without Lua, a request's own query follows that of the new path after a second ?; " + enableLua)
		}
		return nil
	}

	data := luaHeaders(headers)
	var pieces []string
	for _, piece := range path {
		pieces = append(pieces, luaString(piece.Text))
		if piece.Group >= 0 {
			pieces = append(pieces, strconv.Itoa(piece.Group))
		}
	}
	data = append(data, "path="+luaTable(pieces...))
	err = f.snippet("request-transformer"+beyondTransformer, postFunction, "access", requestLua, data...)
	if err == nil && hasQuery {
		err = f.snippet("A new query", postFunction, "access", queryLua)
	}
	return err
}

// holdHeaders keeps a client from undoing a header filter: lua/hold.lua says how it could.
func (f *filterPlan) holdHeaders(rule *konglet.Rule) error {
	filter := withoutHeaders(ptr.Deref(rule.RequestHeaders, gatewayv1.HTTPHeaderFilter{}), isKongsRequestHeader)
	// fates has, by each name with hyphens for underscores, the spellings that the filter writes.
	fates := map[string]string{}
	for i, name := range headerNames(filter) {
		name = strings.ToLower(name)
		if i < len(filter.Remove) {
			fates[strings.ReplaceAll(name, "_", "-")] = ""
		} else {
			fates[strings.ReplaceAll(name, "_", "-")] += " " + name + " "
		}
	}
	if len(fates) == 0 {
		return nil
	}
	if !f.profile.runsLua(postFunction) {
		f.warn("without Lua, a client can get round RequestHeaderModifier with 100 other headers, a Connection header, " +
			"or underscores for hyphens; " + enableLua)
		return nil
	}
	return f.snippet("RequestHeaderModifier", postFunction, "access", holdLua, luaEntries(fates)...)
}

// requestHeaders returns a rule's header filter with the new host, if any, in it.
func (f *filterPlan) requestHeaders(rule *konglet.Rule, s *servicePlan) (gatewayv1.HTTPHeaderFilter, error) {
	headers := firstOfEach(ptr.Deref(rule.RequestHeaders, gatewayv1.HTTPHeaderFilter{}))
	if err := checkHeaderFilter(headers); err != nil {
		return headers, fmt.Errorf("RequestHeaderModifier: %w", err)
	}
	host := string(ptr.Deref(ptr.Deref(rule.Rewrite, gatewayv1.HTTPURLRewriteFilter{}).Hostname, ""))
	headers.Set = slices.DeleteFunc(slices.Clone(headers.Set), func(h gatewayv1.HTTPHeader) bool {
		isHost := strings.EqualFold(string(h.Name), "host")
		if isHost && host == "" {
			host = h.Value
		}
		return isHost
	})
	for _, name := range headerNames(headers) {
		if strings.EqualFold(name, "upgrade") { // Its author may mean to keep WebSockets out.
			return headers, fmt.Errorf("RequestHeaderModifier: Kong writes the %s header itself; take it out of the filter", name)
		}
		if isKongsRequestHeader(name) {
			f.warn("RequestHeaderModifier has no effect on the %s header, which Kong writes itself", name)
		}
	}
	headers = withoutHeaders(headers, isKongsRequestHeader)
	if s.serverName != "" && !s.keepsHost {
		if host != "" && host != s.serverName {
			return headers, fmt.Errorf("the new host %q differs from the BackendTLSPolicy's %q, "+
				"and Kong has one name for both; make them the same, or %s", host, s.serverName, locationsRemedy)
		}
		host = s.serverName
	}
	if host != "" {
		headers.Set = append(headers.Set, gatewayv1.HTTPHeader{Name: "Host", Value: host})
	}
	return headers, nil
}

// isKongsRequestHeader reports the headers that Kong writes after every plugin has run, and the
// two that frame a body. To change those could have a backend read a body as a further request.
func isKongsRequestHeader(name string) bool {
	return subset([]string{strings.ToLower(name)}, "host", "connection", "te", "via", "x-real-ip", "x-kong-request-id", "content-length", "transfer-encoding")
}

func withoutHeaders(f gatewayv1.HTTPHeaderFilter, drop func(name string) bool) gatewayv1.HTTPHeaderFilter {
	named := func(h gatewayv1.HTTPHeader) bool { return drop(string(h.Name)) }
	return gatewayv1.HTTPHeaderFilter{
		Set:    slices.DeleteFunc(slices.Clone(f.Set), named),
		Add:    slices.DeleteFunc(slices.Clone(f.Add), named),
		Remove: slices.DeleteFunc(slices.Clone(f.Remove), drop),
	}
}

// firstOfEach follows Gateway API: of the entries whose names differ only in case, the first counts.
func firstOfEach(f gatewayv1.HTTPHeaderFilter) gatewayv1.HTTPHeaderFilter {
	first := func(headers []gatewayv1.HTTPHeader) []gatewayv1.HTTPHeader {
		seen := map[string]bool{}
		return slices.DeleteFunc(slices.Clone(headers), func(h gatewayv1.HTTPHeader) bool {
			name := strings.ToLower(string(h.Name))
			repeated := seen[name]
			seen[name] = true
			return repeated
		})
	}
	f.Set, f.Add = first(f.Set), first(f.Add)
	return f
}

// isForwardedHeader reports the headers that Kong sends from variables, which
// request-transformer does not reach.
func isForwardedHeader(name string) bool {
	rest, ok := strings.CutPrefix(strings.ToLower(name), "x-forwarded-")
	return ok && slices.Contains([]string{"for", "proto", "host", "port", "path", "prefix"}, rest)
}

func replacesPrefix(m *gatewayv1.HTTPPathModifier) bool {
	return m != nil && m.Type == gatewayv1.PrefixMatchHTTPPathModifier
}

// replacement returns a modifier's path, escaped. A prefix has no final slash.
func replacement(m *gatewayv1.HTTPPathModifier, rule *konglet.Rule) (string, error) {
	switch {
	case m.Type == gatewayv1.FullPathHTTPPathModifier && ptr.Deref(m.ReplaceFullPath, "") == "":
		return "/", nil
	case m.Type == gatewayv1.FullPathHTTPPathModifier:
		return escapePath(*m.ReplaceFullPath)
	case !replacesPrefix(m):
		return "", fmt.Errorf("there is no path modifier %q; use ReplaceFullPath or ReplacePrefixMatch", m.Type)
	case len(rule.Matches) > 1, len(rule.Matches) == 1 && rule.Matches[0].PathType != konglet.PathPrefix:
		return "", errors.New("ReplacePrefixMatch needs a rule with just one match, of type PathPrefix")
	}
	return escapePath(strings.TrimSuffix(ptr.Deref(m.ReplacePrefixMatch, ""), "/"))
}

// newPath returns the path that a plugin must set. A new prefix needs no plugin:
// it goes into the service's path.
func (f *filterPlan) newPath(r *konglet.Route, rule *konglet.Rule, s *servicePlan) ([]konglet.RewritePart, error) {
	modifier := ptr.Deref(rule.Rewrite, gatewayv1.HTTPURLRewriteFilter{}).Path
	if modifier == nil {
		return annotatedPath(optionsOf(r).Rewrite)
	}
	path, err := replacement(modifier, rule)
	if err != nil {
		return nil, fmt.Errorf("URLRewrite: %w", err)
	}
	path = strings.TrimSuffix(s.Path, "/") + path
	if !replacesPrefix(modifier) {
		// As under KIC, a question mark starts a query, unless an escaped one is in the way.
		if !strings.Contains(strings.ToUpper(ptr.Deref(modifier.ReplaceFullPath, "")+s.Path), "%3F") {
			path = strings.Replace(path, "%3F", "?", 1)
		}
		return []konglet.RewritePart{{Text: path, Group: -1}}, nil
	}
	if protocols, _ := f.profile.httpProtocols(r); !s.takesPath() || isGRPC(protocols) {
		return nil, errors.New("URLRewrite: Kong cannot replace the prefix of a gRPC path; use ReplaceFullPath")
	}
	s.Path, f.stripsPrefix = path, true
	return nil, nil
}

// annotatedPath returns the new path that the konghq.com/rewrite annotation asks for, if any.
func annotatedPath(rewrite string) ([]konglet.RewritePart, error) {
	if rewrite == "" {
		return nil, nil
	}
	if rewrite[0] != '/' && rewrite[0] != '$' {
		return nil, fmt.Errorf("konghq.com/rewrite: %q must start with a slash", rewrite)
	}
	parts, _ := konglet.SplitRewrite(rewrite) // Whatever is not well-formed stays text.
	return parts, nil
}

func (f *filterPlan) response(headers gatewayv1.HTTPHeaderFilter) error {
	if err := checkHeaderFilter(headers); err != nil {
		return fmt.Errorf("ResponseHeaderModifier: %w", err)
	}
	if len(headerNames(headers)) == 0 {
		return nil
	}
	f.warnOfKongsHeaders(headers)
	if config, exact := transformerFor(headers); exact && f.bundled("response-transformer", config) {
		return nil
	}
	return f.snippet("response-transformer"+beyondTransformer, postFunction, "header_filter", responseLua, luaHeaders(headers)...)
}

// warnOfKongsHeaders names the response headers that Kong writes after every plugin has run.
func (f *filterPlan) warnOfKongsHeaders(headers gatewayv1.HTTPHeaderFilter) {
	var stay []string
	for i, name := range headerNames(headers) {
		lower, removed := strings.ToLower(name), i < len(headers.Remove)
		// Kong names itself as the server only if nothing else has.
		isKongs := (lower == "server" && removed) || subset([]string{lower},
			"via", "x-kong-proxy-latency", "x-kong-upstream-latency", "x-kong-response-latency", "x-kong-request-id")
		if isKongs && !slices.Contains(f.profile.hiddenHeaders, lower) {
			stay = append(stay, name)
		}
	}
	if len(stay) > 0 {
		f.warn("Kong writes %s after ResponseHeaderModifier has run; take that out of Kong's headers setting, or set it to off", commaList(stay))
	}
}

func headerNames(f gatewayv1.HTTPHeaderFilter) []string {
	names := slices.Clone(f.Remove)
	for _, h := range slices.Concat(f.Set, f.Add) {
		names = append(names, string(h.Name))
	}
	return names
}

func checkHeaderFilter(f gatewayv1.HTTPHeaderFilter) error {
	for _, name := range headerNames(f) {
		if !httpguts.ValidHeaderFieldName(name) {
			return fmt.Errorf("%q is not a header name", name)
		}
	}
	for _, h := range slices.Concat(f.Set, f.Add) {
		if !httpguts.ValidHeaderFieldValue(h.Value) {
			return fmt.Errorf("the value for header %s has a line break or another control character; remove it", h.Name)
		}
	}
	return nil
}

// transformerFor also reports whether a transformer would read the config as
// meant: it takes few names, no empty value, and drops a value's leading colons.
func transformerFor(f gatewayv1.HTTPHeaderFilter) (t transformer, exact bool) {
	exact = !slices.ContainsFunc(headerNames(f), func(name string) bool { return !onlyWordChars(name, "-") })
	pairs := func(headers []gatewayv1.HTTPHeader) (pairs []string) {
		for _, h := range headers {
			exact = exact && h.Value != "" && h.Value[0] != ':'
			pairs = append(pairs, string(h.Name)+":"+h.Value)
		}
		return pairs
	}
	t.Remove.Headers, t.Append.Headers = f.Remove, pairs(f.Add)
	// replace acts on a header that is there, and add on one that is not.
	t.Replace.Headers = pairs(f.Set)
	t.Add.Headers = t.Replace.Headers
	return t, exact
}

func (f *filterPlan) cors(c *gatewayv1.HTTPCORSFilter) error {
	var origins []string
	for _, origin := range c.AllowOrigins {
		origins = append(origins, luaString(strings.ToLower(string(origin))))
	}
	maxAge := c.MaxAge
	if maxAge == 0 {
		maxAge = 5
	}
	// The preflight is answered ahead of authentication, which it cannot pass.
	if err := f.snippet("HTTPRouteCORS", preFunction, "access", preflightLua); err != nil {
		return err
	}
	return f.snippet("HTTPRouteCORS", preFunction, "header_filter", corsLua,
		"origins="+luaTable(origins...),
		"methods="+luaString(commaList(c.AllowMethods)),
		"headers="+luaString(commaList(c.AllowHeaders)),
		"expose="+luaString(commaList(c.ExposeHeaders)),
		"credentials="+strconv.FormatBool(ptr.Deref(c.AllowCredentials, false)),
		"max_age="+luaString(strconv.Itoa(int(maxAge))))
}

// commaList joins a header's values. A wildcard among them stands for them all.
func commaList[T ~string](values []T) string {
	if slices.Contains(values, "*") {
		return "*"
	}
	texts := make([]string, len(values))
	for i, v := range values {
		texts[i] = string(v)
	}
	return strings.Join(texts, ", ")
}
