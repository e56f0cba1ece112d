package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/konglet/konglet"
	"github.com/konglet/konglet/cmd/konglet/internal/model"
	"github.com/konglet/konglet/kong"
	"github.com/spf13/pflag"
)

const diffUsage = `Usage: konglet diff [-f FILE|DIR|-] --against OTHER [flags]

Says what would change if Kong went from OTHER to these objects. OTHER is manifests, a
Kong config, or the Admin URL of a running Kong, which is only read. Without -f it reads
the cluster. Exits 0 if nothing would change, 1 if something would, and 2 for an error.
`

func diff(ctx context.Context, p process) error {
	var against []string
	var format outputFormat
	in, err := parseInput(p, diffUsage, 0, func(f *pflag.FlagSet) {
		f.StringArrayVar(&against, "against", nil, "What is served now. For manifests it can be repeated.")
		format.define(f)
	})
	if err != nil {
		return err
	}
	d, err := in.diff(ctx, against)
	if err == nil {
		err = format.write(p, d)
	}
	switch {
	case err != nil:
		return usageError{err}
	case len(d.Objects) > 0:
		return errReported
	case !d.Same:
		return usageError{errors.New("no difference was found, but not everything could be compared")}
	}
	return nil
}

func (in *input) diff(ctx context.Context, against []string) (*diffReport, error) {
	if len(against) == 0 {
		return nil, errors.New("diff needs --against: manifests, a Kong config or an Admin URL")
	}
	if slices.Contains(against, "-") && slices.Contains(in.paths, "-") {
		return nil, errors.New("only one of -f and --against can read standard input")
	}
	before, other, err := in.readOther(ctx, against)
	if err != nil {
		return nil, fmt.Errorf("--against: %w", err)
	}
	m, err := in.read(ctx)
	if err != nil {
		return nil, err
	}
	edit := addPlaceholders
	if len(in.paths) == 0 {
		edit = nil // In a cluster, a Service with no EndpointSlices has no pods.
	}
	r, err := in.resolve(ctx, m, edit)
	if err != nil {
		return nil, err
	}
	after, err := r.router(in.options.kong.flavor)
	if err != nil {
		return nil, err
	}
	c := model.Compare(before, after)
	if other != nil {
		c.Unknown = append(c.Unknown, changedAndUnserved(other, r)...)
	} else if r.madeUpSecrets {
		c.Differences = slices.DeleteFunc(c.Differences, func(d model.Difference) bool { return d.OfSecret })
		c.Unknown = append(c.Unknown, "some Secrets are made up, so credentials and certificates are not compared, and settings from them seem to change")
	}
	return newDiffReport(c, r, slices.Concat(m.doubts(), before.Doubts, after.Doubts)), nil
}

// changedAndUnserved names the routes whose change no request shows, as when their Gateway is in another repository.
func changedAndUnserved(before, after *result) (doubts []string) {
	for _, now := range after.Findings {
		then := before.finding(now.Object)
		if !model.IsRouteKind(now.Object.Kind) || !then.Refused || !now.Refused {
			continue
		}
		was, is := before.objects[then.Index], after.objects[now.Index]
		if !reflect.DeepEqual(was.Object["spec"], is.Object["spec"]) || !maps.Equal(was.GetAnnotations(), is.GetAnnotations()) {
			doubts = append(doubts, fmt.Sprintf("%s changes, and neither side serves it as written: %s", now.Object, now.Message))
		}
	}
	return doubts
}

// readOther has a result only for manifests. It also makes the flags describe a running Kong,
// but for those that were given.
func (in *input) readOther(ctx context.Context, against []string) (router *model.Router, r *result, err error) {
	if first := against[0]; len(against) == 1 && (strings.HasPrefix(first, "http://") || strings.HasPrefix(first, "https://")) {
		router, err = in.readKong(ctx, first)
		return router, nil, err
	}
	files, err := readFiles(against, in.process.stdin)
	if err != nil && strings.Contains(against[0], ":") {
		return nil, nil, fmt.Errorf("%w; an Admin URL starts with http:// or https://", err)
	} else if err != nil {
		return nil, nil, err
	}
	m, err := parseManifests(files)
	if err != nil && len(files) == 1 && bytes.Contains(bytes.ReplaceAll(files[0].data, []byte{0}, nil), []byte("_format_version")) {
		router, err = in.readConfig(files[0])
		return router, nil, err
	}
	if err == nil {
		r, err = in.resolve(ctx, m, addPlaceholders)
	}
	if err == nil {
		router, err = r.router(in.options.kong.flavor)
	}
	return router, r, err
}

func (in *input) readConfig(f file) (*model.Router, error) {
	config, err := loadConfig(f)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.name, err)
	}
	flavor := &in.options.kong.flavor
	if !in.flags.Changed("kong-router-flavor") && slices.ContainsFunc(config.Routes, func(r *model.Route) bool { return r.Expression != "" }) {
		*flavor = string(kong.Expressions)
	}
	return model.NewRouter(config, cmp.Or(kong.RouterFlavor(*flavor), kong.TraditionalCompatible)), nil
}

// loadConfig takes JSON or YAML, alone or as the page /debug/config/successful has it.
func loadConfig(f file) (*model.Config, error) {
	text, err := f.text()
	if err != nil {
		return nil, err
	}
	if !json.Valid(text) {
		value, err := new(yamlReader).read(text)
		if err != nil {
			return nil, err
		}
		text, _ = json.Marshal(value) // The reader gives only what JSON can say.
	}
	var page struct{ Config json.RawMessage }
	if json.Unmarshal(text, &page) == nil && page.Config != nil {
		text = page.Config
	}
	return model.Load(text)
}

// addPlaceholders gives each backend that has no pods a target of its own name, so that
// shares can be compared where the manifests have no EndpointSlices.
func addPlaceholders(s *konglet.Snapshot) {
	s.Endpoints = slices.Clone(s.Endpoints)
	for i, endpoints := range s.Endpoints {
		if service := endpoints.Service; len(endpoints.Targets) == 0 {
			target := konglet.Target{Host: service.Name + "." + service.Namespace + model.Placeholder, Port: service.Port}
			s.Endpoints[i] = &konglet.Endpoints{Service: service, Targets: []konglet.Target{target}}
		}
	}
}

type diffReport struct {
	Same    bool         `json:"same"`
	Objects []objectDiff `json:"objects"`
	// Tried counts the requests that were made up to compare the two.
	Tried  int      `json:"requestsTried"`
	Doubts []string `json:"doubts,omitempty"`
}

type objectDiff struct {
	Object object `json:"object"`
	// Reason is what Konglet has to say of the object, which may be the cause.
	Reason  string   `json:"reason,omitempty"`
	Changes []change `json:"changes"`
}

type change struct {
	Change         string `json:"change"`
	LosesGuard     bool   `json:"losesGuard"`
	ChangesBackend bool   `json:"changesBackend"`
	// Example has arguments for curl or for konglet explain.
	Example string `json:"example,omitempty"`
}

func newDiffReport(c model.Comparison, r *result, doubts []string) *diffReport {
	doubts = slices.Compact(slices.Sorted(slices.Values(slices.Concat(doubts, c.Unknown))))
	d := &diffReport{Same: len(c.Differences)+len(c.Unknown) == 0, Objects: []objectDiff{}, Tried: c.Probes, Doubts: doubts}
	for _, one := range c.Differences {
		if len(d.Objects) == 0 || d.Objects[len(d.Objects)-1].Object != object(one.Object) {
			d.Objects = append(d.Objects, objectDiff{Object: object(one.Object), Reason: r.finding(one.Object).Message})
		}
		next, last := change{Change: one.Change, LosesGuard: one.LosesGuard, ChangesBackend: one.ChangesBackend}, &d.Objects[len(d.Objects)-1]
		if one.Example != nil {
			next.Example = r.asSent(*one.Example).String()
		}
		last.Changes = append(last.Changes, next)
	}
	return d
}

// asSent gives a request to one of Kong's own ports the port at which a client reaches that.
func (r *result) asSent(request model.Request) model.Request {
	i := slices.IndexFunc(r.snapshot.Listeners, func(l *konglet.Listener) bool { return int64(l.TargetPort) == request.Port })
	if i < 0 {
		return request
	}
	request.Port = int64(r.snapshot.Listeners[i].Port)
	if usual, isHTTP := map[string]int64{"http": 80, "https": 443}[request.Scheme]; isHTTP && request.Port != usual {
		request.Host += fmt.Sprint(":", request.Port)
	}
	return request
}

func (d *diffReport) print(p *printer) {
	var guards, backends int
	for _, o := range d.Objects {
		p.heading(o.Object.String(), 1)
		for _, c := range o.Changes {
			switch {
			case c.LosesGuard:
				guards++
				p.line(red, "  LOSES A GUARD: %s", c.Change)
			case c.ChangesBackend:
				backends++
				p.line(yellow, "  CHANGES BACKEND: %s", c.Change)
			default:
				p.line(plain, "  %s", c.Change)
			}
			if c.Example != "" {
				p.line(faint, "    for example: %s", c.Example)
			}
		}
		if o.Reason != "" {
			p.line(faint, "  Konglet says of it: %s", o.Reason)
		}
	}
	if d.Same {
		p.line(green, "No difference, in %d requests and the consumers, certificates and vaults.", d.Tried)
	} else {
		p.heading(fmt.Sprintf("Objects that differ: %d. Guards lost: %d. Backends changed: %d.", len(d.Objects), guards, backends), 1)
	}
	p.doubts(d.Doubts)
}
