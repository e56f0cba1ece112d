package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/konglet/konglet"
	"github.com/konglet/konglet/cmd/konglet/internal/model"
	"github.com/konglet/konglet/kong"
	"github.com/spf13/pflag"
	"golang.org/x/net/http/httpguts"
)

const explainUsage = `Usage: konglet explain [-f FILE|DIR|-] [-X METHOD] [-H 'NAME: VALUE'] URL [flags]

Says what Kong does with a request, and why. It sends nothing. Without -f it reads the
cluster. The URL may also be tcp://HOST:PORT, tls://HOST:PORT or udp://HOST:PORT.
`

func explain(ctx context.Context, p process) error {
	var method string
	var headers []string
	var format outputFormat
	in, err := parseInput(p, explainUsage, 1, func(f *pflag.FlagSet) {
		f.StringVarP(&method, "request", "X", http.MethodGet, "The request's method.")
		f.StringArrayVarP(&headers, "header", "H", nil, "One of its headers. It can be repeated.")
		format.define(f)
	})
	if err != nil {
		return err
	}
	request, err := parseRequest(in.flags.Arg(0), method, headers)
	if err != nil {
		return usageError{err}
	}
	m, err := in.read(ctx)
	if err != nil {
		return usageError{err}
	}
	r, err := in.resolve(ctx, m, nameRules)
	if err != nil {
		return usageError{err}
	}
	router, err := r.router(in.options.kong.flavor)
	if err != nil {
		return usageError{err}
	}
	return format.write(p, explainer{r, router}.explain(request))
}

func (r *result) router(flavor string) (*model.Router, error) {
	config, err := model.Load(r.config)
	if err != nil {
		return nil, err
	}
	return model.NewRouter(config, cmp.Or(kong.RouterFlavor(flavor), kong.TraditionalCompatible)), nil
}

// parseRequest reads its arguments as curl does. Its errors quote none, since they may hold credentials.
func parseRequest(address, method string, headers []string) (model.Request, error) {
	if address != "" && !strings.Contains(address, "://") {
		address = "http://" + address
	}
	u, err := url.Parse(address)
	if err != nil || u.Hostname() == "" {
		return model.Request{}, errors.New("explain needs a URL, such as https://shop.example/cart")
	}
	r := model.Request{Scheme: u.Scheme, Host: u.Host, Method: method, Path: cmp.Or(u.EscapedPath(), "/"), Query: u.Query(), Header: http.Header{}}
	port, _ := strconv.ParseUint(u.Port(), 10, 16)
	r.Port = cmp.Or(int64(port), map[string]int64{"http": 80, "https": 443}[r.Scheme])
	switch {
	case !slices.Contains([]string{"http", "https", "tcp", "tls", "udp"}, r.Scheme):
		return r, errors.New("the URL's scheme must be http, https, tcp, tls or udp")
	case r.Port == 0 || (port == 0 && u.Port() != ""):
		return r, errors.New("the URL needs a port from 1 to 65535")
	case !httpguts.ValidHeaderFieldName(method):
		return r, errors.New("-X needs a method, such as POST")
	}
	if _, err := netip.ParseAddr(u.Hostname()); err != nil && (r.Scheme == "https" || r.Scheme == "tls") {
		r.ServerName = u.Hostname()
	}
	for i, line := range headers {
		name, value, ok := strings.Cut(line, ":")
		if !ok || !httpguts.ValidHeaderFieldName(name) {
			return r, fmt.Errorf("-H: header %d is not NAME: VALUE", i+1)
		}
		r.Header.Add(name, strings.TrimSpace(value))
	}
	r.Host = cmp.Or(r.Header.Get("Host"), r.Host)
	r.Header.Del("Host")
	return r, nil
}

// nameRules names each rule after its place in the Snapshot. Kong's routes are tagged with the
// names of their rules, which then lead back to them.
func nameRules(s *konglet.Snapshot) {
	s.Routes = slices.Clone(s.Routes)
	for i, route := range s.Routes {
		s.Routes[i] = new(*route)
		s.Routes[i].Rules = slices.Clone(route.Rules)
		for j := range route.Rules {
			s.Routes[i].Rules[j].Name = fmt.Sprintf("%d.%d", i, j)
		}
	}
}

// An explanation has no value of a header, a query or a plugin's config, since those may be secret.
type explanation struct {
	// Status is Kong's own answer, unless a plugin answers first. It is zero if a backend gets the request.
	Status   int       `json:"status,omitempty"`
	Summary  string    `json:"summary"`
	Mend     []problem `json:"mend,omitempty"`
	Listener string    `json:"listener,omitempty"`
	Rule     *ruleView `json:"rule,omitempty"`
	// Tied are the rules that Kong may pick in its place, by chance.
	Tied     []ruleView    `json:"tied,omitempty"`
	Plugins  []pluginView  `json:"plugins,omitempty"`
	Filters  []string      `json:"filters,omitempty"`
	Path     string        `json:"backendPath,omitempty"`
	Backends []backendView `json:"backends,omitempty"`
	Misses   []missView    `json:"nearMisses,omitempty"`
	Doubts   []string      `json:"doubts,omitempty"`
}

type ruleView struct {
	Object object `json:"object"`
	// Index is the rule's place in its object, from 0.
	Index     int    `json:"index"`
	Name      string `json:"name,omitempty"`
	Match     string `json:"match,omitempty"`
	KongRoute string `json:"kongRoute"`
}

type pluginView struct {
	Name   string `json:"name"`
	Object object `json:"object"`
	// AttachedTo is an object, or "every request".
	AttachedTo string `json:"attachedTo"`
	Consumer   string `json:"consumer,omitempty"`
}

type backendView struct {
	Object  object   `json:"object"`
	Port    string   `json:"port"`
	Percent float64  `json:"percent"`
	Pods    []string `json:"pods"`
	Note    string   `json:"note,omitempty"`
}

type missView struct {
	ruleView
	Why string `json:"why"`
}

func (v ruleView) String() string {
	return strings.TrimSuffix(fmt.Sprintf("%s, rule %s: %s", v.Object, cmp.Or(v.Name, strconv.Itoa(v.Index)), v.Match), ": ")
}

func (e *explanation) print(p *printer) {
	colour := green
	if e.Status >= http.StatusBadRequest {
		colour = red
	}
	p.line(colour, "%s", e.Summary)
	p.problems("To mend", red, e.Mend)
	if e.Listener != "" && p.heading("Listener", 1) {
		p.line(plain, "  %s", e.Listener)
	}
	if e.Rule != nil && p.heading("Rule", 1) {
		p.line(plain, "  %s", e.Rule)
		p.line(faint, "  Kong's route %s", e.Rule.KongRoute)
	}
	for _, tied := range e.Tied {
		p.line(yellow, "  or, by chance, %s", tied)
	}
	p.heading("Plugins, in the order that they run", len(e.Plugins))
	for _, plugin := range e.Plugins {
		p.line(plain, "  %s", strings.TrimSuffix(fmt.Sprintf("%s: %s, on %s, for %s", plugin.Name, plugin.Object, plugin.AttachedTo, plugin.Consumer), ", for "))
	}
	p.heading("Filters", len(e.Filters))
	for _, filter := range e.Filters {
		p.line(plain, "  %s", filter)
	}
	p.heading(strings.TrimSuffix("Backends, asked for "+e.Path, ", asked for "), len(e.Backends))
	for _, b := range e.Backends {
		p.line(plain, "  %.4g%% %s port %s: %s", b.Percent, b.Object, b.Port, cmp.Or(b.Note, strings.Join(b.Pods, ", ")))
	}
	p.heading("Near misses", len(e.Misses))
	for _, miss := range e.Misses {
		p.line(plain, "  %s", miss.ruleView)
		p.line(faint, "    %s", miss.Why)
	}
	p.doubts(e.Doubts)
}
