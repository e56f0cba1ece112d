package kong

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/konglet/konglet"
	"k8s.io/utils/ptr"
)

type redirectConfig struct {
	Location         string `json:"location"`
	StatusCode       int    `json:"status_code"`
	KeepIncomingPath bool   `json:"keep_incoming_path"`
}

// portSuffix is what follows the host in a URL.
func portSuffix(scheme string, port int32) string {
	if port == 0 || (scheme == "http" && port == 80) || (scheme == "https" && port == 443) {
		return ""
	}
	return ":" + strconv.Itoa(int(port))
}

func (f *filterPlan) redirect(r *konglet.Route, rule *konglet.Rule) error {
	to := rule.Redirect
	scheme, host, port := ptr.Deref(to.Scheme, ""), string(ptr.Deref(to.Hostname, "")), ptr.Deref(to.Port, 0)
	status := cmp.Or(ptr.Deref(to.StatusCode, 0), http.StatusFound)
	switch {
	case !slices.Contains([]int{301, 302, 303, 307, 308}, status):
		return fmt.Errorf("RequestRedirect: %d is not a redirect code; use 301, 302, 303, 307 or 308", status)
	case !subset([]string{scheme}, "", "http", "https"):
		return fmt.Errorf("RequestRedirect: there is no scheme %q; use http or https", scheme)
	case host != "" && !onlyWordChars(host, "-."):
		return fmt.Errorf("RequestRedirect: %q is not a host name", host)
	}

	// Without a scheme, the request's is kept, and so is its listener's port.
	if l, ok := soleListener(r); ok && scheme == "" && f.profile.matchesHTTPPorts() {
		scheme, port = schemeOf(l.Protocol), cmp.Or(port, l.Port)
	}
	// The bundled plugin needs a fixed scheme and host, and drops the query if it
	// changes the path.
	if scheme != "" && host != "" && to.Path == nil && f.profile.since(9) &&
		f.bundled("redirect", redirectConfig{scheme + "://" + host + portSuffix(scheme, port), status, true}) {
		return nil
	}

	data := []string{"status=" + strconv.Itoa(status)}
	if to.Scheme != nil {
		data = append(data, "scheme="+luaString(scheme))
	}
	if host != "" {
		data = append(data, "host="+luaString(host))
	}
	if to.Port != nil {
		data = append(data, "port="+strconv.Itoa(int(port)))
	} else if to.Scheme == nil {
		data = append(data, "listeners="+f.profile.luaListeners(r))
	}
	if to.Path != nil {
		path, err := replacement(to.Path, rule)
		if err != nil {
			return fmt.Errorf("RequestRedirect: %w", err)
		}
		data = append(data, "path="+luaString(path))
	}
	if replacesPrefix(to.Path) && len(rule.Matches) == 1 {
		prefix, _ := normalPath(rule.Matches[0].Path) // a bad one matches nothing
		data = append(data, "strip="+strconv.Itoa(len(strings.TrimSuffix(prefix, "/"))))
	}
	return f.snippet("this RequestRedirect", postFunction, "access", redirectLua, data...)
}

// soleListener reports whether all of a route's listeners have one scheme and port.
func soleListener(r *konglet.Route) (l konglet.Listener, ok bool) {
	for i, b := range r.Bindings {
		if i > 0 && (b.Protocol != l.Protocol || b.Port != l.Port) {
			return l, false
		}
		l = b.Listener
	}
	return l, l.Protocol != ""
}

// luaListeners lists, for each port of Kong's, the scheme and the listener's port.
func (p profile) luaListeners(r *konglet.Route) string {
	var rows []string
	for i := range r.Bindings {
		b := &r.Bindings[i]
		for _, own := range p.listensFor(targetPort(b.Listener)) {
			rows = appendNew(rows, fmt.Sprintf("{scheme=%s,own=%d,port=%d}", luaString(schemeOf(b.Protocol)), own, b.Port))
		}
	}
	return luaTable(rows...)
}
