package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/konglet/konglet"
	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/util/validation"
)

// An input is what translate, explain, diff and status have in common: objects, and the
// flags that say how a sidecar would serve them.
type input struct {
	*options
	process process
	flags   *pflag.FlagSet

	paths         []string
	namespace     string
	assumeSecrets bool
	kong          offlineOptions
}

// parseInput reads a command's flags. define adds its own, and arguments is how many it takes besides.
func parseInput(p process, usage string, arguments int, define func(*pflag.FlagSet)) (*input, error) {
	in := &input{process: p}
	var err error
	in.options, err = parseArguments(p, arguments, func(f *pflag.FlagSet) {
		own := pflag.NewFlagSet("", pflag.ContinueOnError)
		own.StringArrayVarP(&in.paths, "filename", "f", nil, `A file or directory of manifests, or "-" for standard input. It can be repeated.`)
		own.StringVarP(&in.namespace, "namespace", "n", "default", "The namespace of objects that name none.")
		own.BoolVar(&in.assumeSecrets, "assume-secrets", false, "Take each Secret that is named and missing to exist, with made-up contents.")
		in.kong.define(own)
		define(own)
		f.AddFlagSet(own)
		for name := range strings.FieldsSeq(`kong-router-flavor kong-deploy-settings kong-tags combined-services-from-different-httproutes feature-gates
			ingress-class gateway-api-controller-name gateway-to-reconcile publish-service publish-status-address`) {
			own.AddFlag(f.Lookup(name))
		}
		f.Usage = func() {
			fmt.Fprint(p.stdout, usage, "\nFlags (the sidecar's others are accepted too):\n", own.FlagUsages())
		}
		in.flags = f
	})
	if err == nil && len(validation.IsDNS1123Label(in.namespace)) > 0 {
		err = usageError{fmt.Errorf("--namespace: %q is not the name of a namespace", in.namespace)}
	}
	return in, err
}

// read returns the objects of the files or, if there are none, of the cluster.
func (in *input) read(ctx context.Context) (*manifests, error) {
	if len(in.paths) > 0 {
		return readManifests(in.paths, in.process.stdin)
	}
	config, err := in.api.config(in.process.getenv)
	if err != nil {
		return nil, fmt.Errorf("there is no -f, so the cluster is read: %w", err)
	}
	return readCluster(ctx, config, in.controller)
}

// A result is what a sidecar would make of some objects.
type result struct {
	konglet.Translation
	*manifests
	// snapshot and config are nil if Err says that nothing would be pushed.
	snapshot *konglet.Snapshot
	config   []byte
	// madeUpSecrets says that some were missing, and are assumed.
	madeUpSecrets bool
}

// translate lets edit, unless it is nil, change a copy of the Snapshot before it is encoded.
func (in *input) translate(ctx context.Context, m *manifests, edit func(*konglet.Snapshot)) (*result, error) {
	plane, err := in.kong.plane(in.options.kong.encoding())
	if err != nil {
		return nil, err
	}
	for _, object := range m.objects {
		if object.GetNamespace() == "" {
			object.SetNamespace(in.namespace) // Translate drops it from a cluster-scoped kind.
		}
	}
	given := len(m.objects)
	if in.assumeSecrets || m.forbids("secrets") {
		plane.unchecked = assumeSecrets(m)
	}
	config := in.controller
	plane.edit, config.DataPlane = edit, plane
	t, err := konglet.Translate(ctx, config, m.objects)
	return &result{t, m, plane.snapshot, plane.config, len(m.objects) > given}, err
}

// resolve reads and translates the objects, for a command that needs a config to go on.
func (in *input) resolve(ctx context.Context, m *manifests, edit func(*konglet.Snapshot)) (*result, error) {
	in.options.kong.tags = true // They lead from an entity to its object.
	r, err := in.translate(ctx, m, edit)
	if err == nil && r.Err != nil {
		err = errors.Join(errors.New("nothing would be pushed to Kong"), r.Err)
	}
	return r, err
}

// finding returns what is said of an object, or the zero value.
func (r *result) finding(object konglet.ObjectRef) konglet.Finding {
	for _, f := range r.Findings {
		if f.Object == object {
			return f
		}
	}
	return konglet.Finding{}
}
