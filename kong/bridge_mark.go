package kong

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
)

// The snippet that marks requests with their listener travels in a global plugin, but it
// turns nobody away. So a change to it relaxes no guard, and closes no route. What it can
// do is show an old route the requests of a listener that has come or gone.

// splitMarks returns a global plugin's config without that snippet, and the snippet if it has it.
// It also takes out lua/misdirected.lua, which changes with the listeners and only has a client connect again.
func splitMarks(config json.RawMessage) (rest json.RawMessage, snippet string) {
	fields, err := fieldsOf(config)
	if err != nil {
		return config, ""
	}
	var functions []string
	_ = json.Unmarshal(fields["rewrite"], &functions) // Anything but a list has no snippet.
	if last := len(functions) - 1; last >= 0 && strings.HasSuffix(functions[last], compactLua(listenerLua)) {
		snippet, functions = functions[last], functions[:last]
		delete(fields, "rewrite")
	}
	if last := len(functions) - 1; last >= 0 && strings.HasSuffix(functions[last], compactLua(misdirectedLua)) {
		functions = functions[:last]
		delete(fields, "rewrite")
	}
	if len(functions) > 0 {
		fields["rewrite"] = toJSON(functions)
	}
	return toJSON(fields), snippet
}

var (
	markedHostPattern = regexp.MustCompile(`\["([^"]+)"\]="([^"]*)"`)
	siteMarkPattern   = regexp.MustCompile(`[0-9a-f]{16}=`)
)

// markedHosts returns the listeners' hostnames by the mark of their site.
func markedHosts(snippet string) map[string]names {
	hosts := map[string]names{}
	conf, _, _ := strings.Cut(snippet, "\n")
	for _, entry := range markedHostPattern.FindAllStringSubmatch(conf, -1) {
		for _, site := range siteMarkPattern.FindAllString(entry[2], -1) {
			if hosts[site] == nil {
				hosts[site] = names{}
			}
			hosts[site][entry[1]] = true
		}
	}
	return hosts
}

// remarkedHosts returns, by the mark of their site, the hostnames that only one of two
// snippets marks. If the second is empty there are none, since the bridge keeps the first.
func remarkedHosts(before, after string) map[string][]string {
	if before == after || after == "" {
		return nil
	}
	remarked, old, fresh := map[string][]string{}, markedHosts(before), markedHosts(after)
	for _, pair := range [][2]map[string]names{{old, fresh}, {fresh, old}} {
		for site, hosts := range pair[0] {
			for host := range hosts {
				if !pair[1][site][host] {
					remarked[site] = append(remarked[site], host)
				}
			}
		}
	}
	return remarked
}

// remarkedPart returns a match just above an old route, for those of its requests whose
// marks change, or nil if there are none. A route on all of a site's listeners names none of
// them, and so would serve a new one's host until it is itself brought up to date.
func remarkedPart(old *outlineRoute, remarked map[string][]string) *outlineRoute {
	var hosts []string
	for _, site := range distinct(siteMarkPattern.FindAllString(old.Expression, -1)) {
		hosts = append(hosts, remarked[site]...)
	}
	if len(hosts) == 0 {
		return nil
	}
	slices.Sort(hosts)
	part := *old
	part.Expression = allOf(anyValue(slices.Compact(hosts), func(host string) string { return hostTerm(hostField, host) }), old.Expression)
	part.Priority = min(old.Priority+1, 1<<46-1)
	return &part
}
