package main

import (
	"strings"
	"testing"
)

func runTranslate(t *testing.T, stdin string, args ...string) (code int, stdout, stderr string) {
	var out, errs strings.Builder
	noVariables := func(string) string { return "" }
	code = run(t.Context(), process{append([]string{"translate"}, args...), noVariables, strings.NewReader(stdin), &out, &errs})
	return code, out.String(), errs.String()
}
