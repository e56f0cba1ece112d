package konglet

import (
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/go-logr/logr"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// This file lets a host's function take part in a rule. Such a function reads its Caches
// directly and not through a view, so it is run again after any change to one of them.

// factInput has a fact for each input, under the name of its row. The value counts its changes.
const factInput = "the version of an input"

// A hostInput is a Cache that some of the host's functions read.
type hostInput struct {
	name  string
	store *store
	// stale says that a function may have seen something else than the store holds now.
	stale atomic.Bool
	// version belongs to the pipeline's goroutine.
	version int
}

func (in *hostInput) ref() ObjectRef { return ObjectRef{Kind: factInput, Name: in.name} }

// refresh has the functions that read the input run again if it has changed. They are not
// run while the store may lack objects: their results stand, and new routes wait for the kind.
func (in *hostInput) refresh(r *resolver) {
	if in.stale.Load() && in.store.unknown(metav1.NamespaceAll) == nil {
		in.stale.Store(false)
		in.version++
		setFact(r, in.ref(), in.version)
	}
}

// followInput has every change in an input wake the pipeline.
func (p *pipeline) followInput(in *hostInput) {
	in.store.subscribe(func(Change) {
		in.stale.Store(true)
		p.wake.send()
	})
}

// callHost is runHostFunc for a rule, which is run again when one of the inputs changes.
func (v *view) callHost(what string, inputs []*hostInput, call func() error) error {
	for _, in := range inputs {
		v.read(tableObjects, in.ref())
	}
	return runHostFunc(v.resolver.log, what, inputs, call)
}

// runHostFunc turns a panic into an error. It also fails if an input was incomplete
// before or after the call, since the function may have taken that for an absence.
func runHostFunc(log logr.Logger, what string, inputs []*hostInput, call func() error) error {
	if err := checkInputs(inputs); err != nil {
		return err
	}
	err := recovering(log, what, call)
	if errors.As(err, new(panicError)) {
		// The error goes into status, and the value may hold a secret.
		return fmt.Errorf("%s panicked; the controller's log has the details", what)
	}
	if incomplete := checkInputs(inputs); incomplete != nil {
		return incomplete
	}
	return err
}

func checkInputs(inputs []*hostInput) error {
	for _, in := range inputs {
		if err := in.store.unknown(metav1.NamespaceAll); err != nil {
			in.stale.Store(true)
			return err
		}
	}
	return nil
}
