package model

import (
	"cmp"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/utils/ptr"
)

// An Outcome is what Kong does with a request.
type Outcome struct {
	// Route is nil if none matches. Tied are those that Kong may pick in its place, by chance.
	Route *Route
	Tied  []*Route
	// Status is Kong's own answer, unless a plugin answers first. It is zero if the request goes to a backend.
	Status int
	// Plugins are in the order in which they run.
	Plugins []Attachment
	// Path is the one that the backend is asked for.
	Path string
}

// ShownPath is Path, unless that comes from a plugin's settings, which may be secret.
func (o Outcome) ShownPath() string {
	if o.Status == 0 && slices.ContainsFunc(o.Plugins, func(a Attachment) bool { return a.IsOwn() && a.pathTemplate() != "" }) {
		return "the path that request-transformer sets"
	}
	return o.Path
}

// ChecksClient reports whether the route turns away a client that has no valid certificate.
func (o Outcome) ChecksClient() bool {
	return o.runs(checksClient)
}

// runs reports whether some snippet passes a test.
func (o Outcome) runs(test func(code string) bool) bool {
	return slices.ContainsFunc(o.Plugins, func(a Attachment) bool { return len(a.snippets(test)) > 0 })
}

// pathTemplate returns the path that a plugin gives to everybody's requests, or "".
func (p *Plugin) pathTemplate() string {
	if p.Name != "request-transformer" || p.Consumer != "" || p.Group != "" {
		return ""
	}
	replace, _ := p.Config["replace"].(fields)
	template, _ := replace["uri"].(string)
	return template
}

// An Attachment is a plugin that runs, and where it is.
type Attachment struct {
	*Plugin
	// Scope is "route", "service" or "global".
	Scope string
}

// Consumer returns the consumer or group for which alone it runs, or "".
func (a Attachment) Consumer() string { return a.holder }

// IsOwn reports whether it is a plugin that its author wrote, and not one that stands for a filter.
func (a Attachment) IsOwn() bool {
	return !IsRouteKind(a.Owner().Kind) && (len(a.Tags) > 0 || len(a.snippets(isPlumbing)) == 0)
}

// Route returns what becomes of a request.
func (r *Router) Route(request Request) Outcome {
	v := r.viewOf(request)
	met, rivals := r.matches(request, v)
	if len(met) == 0 {
		return Outcome{Status: http.StatusNotFound}
	}
	winner, route := met[0], met[0].route
	o := Outcome{Route: route}
	for _, e := range rivals {
		if e.route != route && !slices.Contains(o.Tied, e.route) {
			o.Tied = append(o.Tied, e.route)
		}
	}
	o.Status = route.refusal(request)
	if o.Status != 0 {
		return o
	}
	o.Plugins = r.config.pluginsOf(route)
	o.Status = ownAnswer(route, o.Plugins)
	if request.isPreflight() && o.runs(func(code string) bool { return hasAny(code, "kong.response.exit(204)") }) {
		o.Status = http.StatusNoContent
	}
	if o.Status == 0 && !request.IsStream() {
		o.Path = winner.upstreamPath(v.first(fieldPath), o.Plugins)
	}
	return o
}

func (r Request) isPreflight() bool {
	return r.Method == http.MethodOptions && r.Header.Get("Origin") != "" && r.Header.Get("Access-Control-Request-Method") != ""
}

// refusal returns the status for a request of a protocol that the route does not take, or zero.
func (r *Route) refusal(request Request) int {
	has := func(protocol string) bool { return slices.Contains(r.Protocols, protocol) }
	isGRPC := strings.HasPrefix(request.Header.Get("Content-Type"), "application/grpc")
	switch {
	case request.Scheme == "http" && has("https") && !has("http"):
		return cmp.Or(r.RedirectCode, http.StatusUpgradeRequired)
	case (has("grpc") || has("grpcs")) && !isGRPC:
		return http.StatusUnsupportedMediaType
	}
	return 0
}

// pluginsOf returns the most specific plugin of each name, for everybody and for each consumer.
func (c *Config) pluginsOf(route *Route) (running []Attachment) {
	add := func(scope string, plugins []*Plugin) {
		for _, p := range plugins {
			overridden := slices.ContainsFunc(running, func(a Attachment) bool { return a.Name == p.Name && a.holder == p.holder })
			if ptr.Deref(p.Enabled, true) && p.runsOn(route) && !overridden {
				running = append(running, Attachment{p, scope})
			}
		}
	}
	add("route", route.Plugins)
	add("service", ptr.Deref(route.service, service{}).Plugins)
	add("global", c.plugins)
	slices.SortStableFunc(running, func(a, b Attachment) int {
		return cmp.Or(cmp.Compare(priorityOf(b.Name), priorityOf(a.Name)), cmp.Compare(a.Name, b.Name), cmp.Compare(a.holder, b.holder))
	})
	return running
}

// runsOn goes by protocols only as far as Kong does, which is to tell HTTP from streams.
func (p *Plugin) runsOn(route *Route) bool {
	protocols := p.Protocols
	if len(protocols) == 0 {
		protocols = schemas()[p.Name].Protocols
	}
	if len(protocols) == 0 {
		return !route.isStream()
	}
	return slices.ContainsFunc(protocols, func(protocol string) bool {
		return (&Route{Protocols: []string{protocol}}).isStream() == route.isStream()
	})
}

var (
	snippetStatus = regexp.MustCompile(`^local conf = \{.*\bstatus=(\d+)`)
	snippetPath   = regexp.MustCompile(`^local conf = \{remove=.*\bpath=\{(.+)\}\}\n`)
	snippetPrefix = regexp.MustCompile(`^local conf = \{touched=\w+,prefix="(.+)"\}\n`)
	snippetPiece  = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|\d+`)
)

// snippets returns the functions of a pre-function or a post-function that pass a test.
func (p *Plugin) snippets(keep func(code string) bool) (kept []string) {
	if !strings.HasSuffix(p.Name, "-function") {
		return nil
	}
	for _, phase := range []string{"rewrite", "access", "header_filter"} {
		kept = append(kept, slices.DeleteFunc(texts(p.Config[phase]), func(code string) bool { return !keep(code) })...)
	}
	return kept
}

// ownAnswer returns the status with which Kong answers in a backend's place, or zero.
func ownAnswer(route *Route, plugins []Attachment) int {
	for _, p := range plugins {
		status, _ := p.Config["status_code"].(float64)
		switch {
		case p.holder != "":
		case p.Name == "request-termination" && p.Config["trigger"] == nil:
			return cmp.Or(int(status), http.StatusServiceUnavailable)
		case p.Name == "redirect":
			return cmp.Or(int(status), http.StatusMovedPermanently)
		}
		for _, code := range p.snippets(snippetStatus.MatchString) {
			status, _ := strconv.Atoi(snippetStatus.FindStringSubmatch(code)[1])
			return status
		}
	}
	if route.service == nil {
		return http.StatusServiceUnavailable
	}
	return 0
}

// upstreamPath follows strip_path, the service's path, and the plugins that set a new one.
func (e *entry) upstreamPath(path string, plugins []Attachment) string {
	matched, captures := e.matchedPart(path)
	result := e.joinPaths(cmp.Or(e.route.service.Path, "/"), path, matched)
	for _, p := range plugins {
		if template := p.pathTemplate(); template != "" {
			result = fillTemplate(template, captures)
		}
		for _, code := range p.snippets(snippetPath.MatchString) {
			result = fillSnippet(snippetPath.FindStringSubmatch(code)[1], captures)
		}
		for _, code := range p.snippets(snippetPrefix.MatchString) {
			result = e.joinPaths(snippetPrefix.FindStringSubmatch(code)[1], path, matched)
		}
	}
	return result
}

// matchedPart returns the start of a path that the route's own test takes, and the groups of its regex.
func (e *entry) matchedPart(path string) (matched string, captures []string) {
	for _, t := range e.condition.comparisons() {
		if t.field != fieldPath || !t.testOne(path) {
			continue
		}
		matched, captures = t.text, nil
		if t.regex != nil {
			captures = t.regex.FindStringSubmatch(path)
			matched = captures[0]
		}
	}
	return matched, captures
}

func (e *entry) joinPaths(base, path, matched string) string {
	rest, strips := path, ptr.Deref(e.route.StripPath, true)
	if strips {
		rest = strings.TrimPrefix(path, matched)
	}
	switch {
	case e.route.PathHandling == "v1" && (!strips || strings.HasSuffix(base, "/")):
		return base + strings.TrimPrefix(rest, "/")
	case e.route.PathHandling == "v1":
		return base + rest
	case rest == "" && strings.HasSuffix(path, "/") && path != "/":
		return strings.TrimSuffix(base, "/") + "/"
	case rest == "", !strips && path == "/":
		return cmp.Or(strings.TrimSuffix(base, "/"), "/")
	}
	return strings.TrimSuffix(base, "/") + "/" + strings.TrimPrefix(rest, "/")
}

// captureTemplate has the uses of a group that KIC and Konglet write: alone, or with a text for when it is empty.
var captureTemplate = regexp.MustCompile(`\$\(uri_captures\[(\d)\](?: == nil and "([^"]*)" or (?:"([^"]*)" \.\. )?uri_captures\[\d\])?\)`)

func fillTemplate(template string, captures []string) string {
	return captureTemplate.ReplaceAllStringFunc(template, func(use string) string {
		found := captureTemplate.FindStringSubmatch(use)
		if group := capture(captures, found[1]); group != "" {
			return found[3] + group
		}
		return found[2]
	})
}

func fillSnippet(pieces string, captures []string) (path string) {
	for _, piece := range snippetPiece.FindAllString(pieces, -1) {
		if text, isText := strings.CutPrefix(piece, `"`); isText {
			path += strings.TrimSuffix(text, `"`)
		} else {
			path += capture(captures, piece)
		}
	}
	return "/" + strings.TrimPrefix(path, "/")
}

func capture(captures []string, number string) string {
	if i, _ := strconv.Atoi(number); i < len(captures) {
		return captures[i]
	}
	return ""
}
