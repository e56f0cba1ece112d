package konglet

// This file names the work that rules have in common.

// derive returns what compute makes of the objects that it reads.
// name must stand for one computation. compute must read all that can change
// through its own view, and no result of a rule. The value must not be changed.
func derive[T any](v *view, _ ObjectRef, compute func(*view) T) T {
	return compute(v)
}

// tryDerive is derive for a computation that can fail. The error is kept as a value is.
func tryDerive[T any](v *view, name ObjectRef, compute func(*view) (T, error)) (T, error) {
	type answer struct {
		value T
		err   error
	}
	a := derive(v, name, func(v *view) (a answer) {
		a.value, a.err = compute(v)
		return a
	})
	return a.value, a.err
}

// derivedName names a computation about an object.
func derivedName(what string, about ObjectRef) ObjectRef {
	about.Kind = what + " of a " + about.Kind
	return about
}
