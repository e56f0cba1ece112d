package model

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"k8s.io/utils/ptr"
)

// This file says what of an outcome counts when two are compared. Names, IDs, tags and the
// way in which a thing is said do not.

// Placeholder ends the host of a target that stands for a Service whose pods are not known.
const Placeholder = ".svc.invalid"

// isGuard reports whether a plugin can turn a request away or secure it. One that is not known can.
func isGuard(name string) bool {
	return !slices.Contains([]string{
		"correlation-id", "datadog", "file-log", "grpc-gateway", "grpc-web", "http-log", "loggly", "opentelemetry", "prometheus",
		"proxy-cache", "statsd", "syslog", "tcp-log", "udp-log", "zipkin",
	}, name)
}

// isPlumbing reports one of Konglet's snippets that does nothing which an object asks for by name.
func isPlumbing(code string) bool {
	marks := []string{
		`"Keep-Alive", "port="`, "conf.trust }", `conf[name:gsub("_", "-")]`, "ngx.var.upstream_uri:match(",
		// What these find out counts only where a route checks its clients.
		"local function lookup(port, name, visit)",
	}
	return hasAny(code, marks...)
}

// checksClient reports kong/lua/client.lua.
func checksClient(code string) bool { return hasAny(code, "conf[kong.ctx.shared.konglet_trust") }

// onlySteers reports one of Konglet's snippets that copies, times or directs a request, and guards nothing.
func onlySteers(code string) bool {
	return hasAny(code, "kong.konglet_copies", "konglet_in_time", "ngx.exec(conf.location)", "conf.total", "conf.prefix", "ngx.ctx.konglet_host")
}

func hasAny(code string, marks ...string) bool {
	return slices.ContainsFunc(marks, func(mark string) bool { return strings.Contains(code, mark) })
}

// guards leaves aside a check of the client's certificate, which is compared by itself.
func (a Attachment) guards() bool {
	mayGuard := func(code string) bool { return !isPlumbing(code) && !onlySteers(code) && !checksClient(code) }
	if !a.IsOwn() && strings.HasSuffix(a.Name, "-function") {
		return len(a.snippets(mayGuard)) > 0
	}
	return isGuard(a.Name)
}

// A fact is one thing about the way to a backend.
type fact struct{ name, value string }

func (o Outcome) facts() []fact {
	r, s := o.Route, o.Route.service
	milliseconds := func(n int) string { return strconv.Itoa(cmp.Or(n, 60_000)) + " ms" }
	host := "the client's"
	if !r.PreserveHost {
		host = cmp.Or(ptr.Deref(s.upstream, upstream{}).HostHeader, "the pod's")
	}
	facts := []fact{
		{"the protocol to the backend", cmp.Or(s.Protocol, "http")},
		{"verifying the backend", strconv.FormatBool(s.TLSVerify)},
		{"the depth of verification", strconv.Itoa(ptr.Deref(s.TLSVerifyDepth, 1))},
		{"showing the backend a certificate", strconv.FormatBool(s.ClientCertificate != "")},
		{"the number of retries", strconv.Itoa(ptr.Deref(s.Retries, 5))},
		{"the connect timeout", milliseconds(s.ConnectTimeout)},
		{"the read timeout", milliseconds(s.ReadTimeout)},
		{"the write timeout", milliseconds(s.WriteTimeout)},
	}
	if r.isStream() {
		return facts
	}
	return append(facts,
		fact{"the Host header", host},
		fact{"buffering of requests", strconv.FormatBool(ptr.Deref(r.RequestBuffering, true))},
		fact{"buffering of responses", strconv.FormatBool(ptr.Deref(r.ResponseBuffering, true))},
	)
}

func (s *service) isSecure() bool {
	return slices.Contains([]string{"https", "grpcs", "wss", "tls"}, s.Protocol)
}

// balancing returns the settings of a service's upstream that are not Kong's defaults.
func (s *service) balancing() fields {
	settings := withoutDefaults(ptr.Deref(s.upstream, upstream{}).settings, schemas()[upstreamSchema].Fields)
	for _, name := range []string{"id", "name", "tags", "targets", "created_at", "updated_at", "host_header", "ws_id"} {
		delete(settings, name)
	}
	return settings
}

// shares returns the percentage of requests that each target gets, and whether any is a placeholder.
func (s *service) shares() (shares map[string]float64, madeUp bool) {
	if s.upstream == nil {
		return map[string]float64{s.Host + ":" + strconv.Itoa(cmp.Or(s.Port, 80)): 100}, false
	}
	shares = map[string]float64{}
	total := 0.0
	for _, t := range s.upstream.Targets {
		if weight := float64(ptr.Deref(t.Weight, 100)); weight > 0 {
			shares[t.Target], total = shares[t.Target]+weight, total+weight
		}
		madeUp = madeUp || strings.Contains(t.Target, Placeholder+":")
	}
	for address, weight := range shares {
		shares[address] = 100 * weight / total
	}
	return shares, madeUp
}

// describe names a backend by its Service, if its tags do, and by its targets.
func (s *service) describe() string {
	const most = 4
	shares, _ := s.shares()
	var words []string
	for _, address := range slices.Sorted(maps.Keys(shares)) {
		words = append(words, fmt.Sprintf("%s %.3g%%", strings.Replace(address, Placeholder, "", 1), shares[address]))
	}
	if len(words) > most {
		words = append(words[:most], fmt.Sprintf("%d more", len(words)-most))
	}
	targets := cmp.Or(strings.Join(words, ", "), "no pods")
	if s.namesBackend() {
		return fmt.Sprintf("%s (%s)", s.Owner(), targets)
	}
	return targets
}

func (s *service) namesBackend() bool {
	return s.Owner().Kind == "Service" || s.Owner().Kind == "KongServiceFacade"
}

// sameBackend goes by the targets, or by the Service where only one side knows the pods. It is
// not sure where such a backend has several Services.
func sameBackend(a, b *service) (same, sure bool) {
	x, madeUpA := a.shares()
	y, madeUpB := b.shares()
	if madeUpA != madeUpB || len(x)+len(y) == 0 {
		same = a.namesBackend() == b.namesBackend() && (!a.namesBackend() || a.Owner() == b.Owner())
		return same, !same || a.namesBackend() || madeUpA == madeUpB
	}
	// KIC rounds each pod's weight down, so a share may be a twentieth off.
	return maps.EqualFunc(x, y, func(p, q float64) bool { return min(p, q) >= 0.95*max(p, q) }), true
}
