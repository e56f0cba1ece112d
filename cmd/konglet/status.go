package main

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/konglet/konglet"
	"github.com/spf13/pflag"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

const statusUsage = `Usage: konglet status [-f FILE|DIR|-] [flags]

Lists each kind's state, the objects that are not served as written, and the routes
that others shadow. Without -f it reads the cluster. Exits 0 unless it cannot read them.
`

type statusReport struct {
	Kinds []kindReading `json:"kinds"`
	// Held says why nothing would be pushed, if that is so.
	Held      string    `json:"held,omitempty"`
	NotServed []problem `json:"notServed"`
	Warnings  []problem `json:"warnings"`
	Shadowed  []shadow  `json:"shadowed"`
	Doubts    []string  `json:"doubts,omitempty"`
}

type shadow struct {
	Object  object `json:"object"`
	By      object `json:"by"`
	Example string `json:"example"`
}

func status(ctx context.Context, p process) error {
	var format outputFormat
	in, err := parseInput(p, statusUsage, 0, func(f *pflag.FlagSet) { format.define(f) })
	if err != nil {
		return err
	}
	m, err := in.read(ctx)
	if err != nil {
		return usageError{err}
	}
	s := &statusReport{Kinds: m.readings(), NotServed: []problem{}, Warnings: []problem{}, Shadowed: []shadow{}, Doubts: m.doubts()}
	r, err := in.resolve(ctx, m, nil)
	if err != nil && (r == nil || r.Err == nil) {
		return usageError{err}
	}
	s.addProblems(r, in.controller.ControllerName)
	if r.Err != nil {
		s.Held = r.Err.Error()
		return format.write(p, s)
	}
	router, err := r.router(in.options.kong.flavor)
	if err != nil {
		return usageError{err}
	}
	for _, found := range router.Shadows() {
		next := shadow{object(found.Route.Owner()), object(found.By.Owner()), r.asSent(found.Example).String()}
		if next.Object.Kind != "Entity" && !slices.ContainsFunc(s.Shadowed, func(has shadow) bool { return has.Object == next.Object && has.By == next.By }) {
			s.Shadowed = append(s.Shadowed, next)
		}
	}
	s.Doubts = append(s.Doubts, router.Doubts...)
	return format.write(p, s)
}

// readings counts the objects of files by kind.
func (m *manifests) readings() []kindReading {
	if m.kinds != nil {
		return m.kinds
	}
	counts, readings := map[string]int{}, []kindReading{}
	for _, object := range m.objects {
		counts[object.GetKind()]++
	}
	for _, kind := range slices.Sorted(maps.Keys(counts)) {
		readings = append(readings, kindReading{Resource: kind, State: "read", Objects: counts[kind]})
	}
	return readings
}

// addProblems also takes in what a sidecar has written of the objects that it serves, since only
// Kong itself can find some faults.
func (s *statusReport) addProblems(r *result, controllerName string) {
	refused := map[konglet.ObjectRef]bool{}
	for _, f := range r.Findings {
		if refused[f.Object] = f.Refused; f.Refused {
			s.NotServed = append(s.NotServed, r.problem(f))
		} else {
			s.Warnings = append(s.Warnings, r.problem(f))
		}
	}
	ours := map[konglet.ObjectRef]bool{}
	for _, o := range r.Statuses {
		ours[konglet.ObjectRef{Kind: o.GetKind(), Namespace: o.GetNamespace(), Name: o.GetName()}] = true
	}
	for i, o := range r.objects {
		ref := konglet.ObjectRef{Kind: o.GetKind(), Namespace: o.GetNamespace(), Name: o.GetName()}
		if !ours[ref] {
			ref.Namespace = "" // Its kind may have none.
		}
		if !ours[ref] || refused[ref] {
			continue
		}
		if reason := unprogrammed(o, controllerName); reason != "" {
			s.NotServed = append(s.NotServed, r.problem(konglet.Finding{Object: ref, Index: i, Message: "its status says: " + reason}))
		}
	}
}

// unprogrammed returns the message of a false Programmed condition about the present generation, or "".
func unprogrammed(object *unstructured.Unstructured, controllerName string) string {
	var status struct {
		Conditions []metav1.Condition
		Parents    []struct {
			ControllerName string
			Conditions     []metav1.Condition
		}
	}
	text, _ := json.Marshal(object.Object["status"]) // It was decoded from JSON or YAML.
	_ = json.Unmarshal(text, &status)                // What does not decode says nothing.
	for _, parent := range status.Parents {
		if parent.ControllerName == controllerName {
			status.Conditions = append(status.Conditions, parent.Conditions...)
		}
	}
	for _, c := range status.Conditions {
		if c.Type == "Programmed" && c.Status == metav1.ConditionFalse && c.ObservedGeneration == object.GetGeneration() {
			return fmt.Sprintf("%s: %s", c.Reason, c.Message)
		}
	}
	return ""
}

func (s *statusReport) print(p *printer) {
	p.heading("Kinds", len(s.Kinds))
	width := 0
	for _, k := range s.Kinds {
		width = max(width, len(k.Resource))
	}
	for _, k := range s.Kinds {
		where := ""
		if k.Namespace != "" {
			where = " in " + k.Namespace
		}
		switch k.State {
		case konglet.PhaseAbsent:
			p.line(faint, "  %-*s  not installed", width, k.Resource)
		case konglet.PhaseForbidden:
			p.line(yellow, "  %-*s  forbidden to you%s", width, k.Resource, where)
		default:
			p.line(plain, "  %-*s  %d%s", width, k.Resource, k.Objects, where)
		}
	}
	if s.Held != "" && p.heading("New routes are held back", 1) {
		p.line(red, "  %s", s.Held)
	}
	p.problems("Not served as written", red, s.NotServed)
	p.problems("Warnings", yellow, s.Warnings)
	p.heading("Shadowed", len(s.Shadowed))
	for _, one := range s.Shadowed {
		p.line(yellow, "  %s has a match whose requests all go to %s", one.Object, one.By)
		p.line(faint, "    for example: %s", one.Example)
	}
	if s.Held == "" && len(s.NotServed)+len(s.Shadowed) == 0 {
		p.heading("Every object is served as written.", 1)
	}
	p.doubts(s.Doubts)
}
