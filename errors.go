package konglet

import (
	"errors"
	"fmt"
	"runtime/debug"
	"strings"

	"github.com/go-logr/logr"
)

// Permanent marks an error that trying again cannot mend. It returns nil for nil.
func Permanent(err error) error {
	if err == nil {
		return nil
	}
	return permanentError{err}
}

// IsPermanent reports whether err, or an error that it wraps, is [Permanent].
func IsPermanent(err error) bool {
	return errors.As(err, new(permanentError))
}

type permanentError struct{ error }

func (e permanentError) Unwrap() error { return e.error }

// logPanic records a recovered panic with its stack. Konglet runs inside other
// people's programs, so a fault in one object or one callback must not end the
// process.
func logPanic(log logr.Logger, what string, value any) {
	log.Error(fmt.Errorf("%v", value), "Recovered from a panic", "in", what, "stack", string(debug.Stack()))
}

// A panicError has the value of a recovered panic.
type panicError struct{ value any }

func (e panicError) Error() string { return fmt.Sprintf("panic: %v", e.value) }

// recovering calls a function of the host's. If that panics, it logs the panic and returns a panicError.
func recovering(log logr.Logger, what string, call func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			logPanic(log, what, value)
			err = panicError{value}
		}
	}()
	return call()
}

// cutText makes a message fit a field of the API. It returns valid UTF-8 of at
// most limit bytes, and marks a cut with "...".
func cutText(text string, limit int) string {
	text = strings.ToValidUTF8(text, "?")
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit-len("...")], "") + "..."
}
