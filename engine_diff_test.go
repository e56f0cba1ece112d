package konglet

import (
	"strings"
	"testing"
)

func TestSharedRunsAreTakenOutOfTwoLists(t *testing.T) {
	tests := []struct{ name, a, b, restOfA, restOfB, onlyInA string }{
		{"the same", "abc", "abc", "", "", ""},
		{"one is replaced", "abc", "axc", "b", "x", "b"},
		{"some are added far apart", "abcd", "xabcyzd", "", "xyz", ""},
		{"the last are gone", "abcd", "ab", "cd", "", "cd"},
		{"one has moved", "abcd", "bcda", "a", "a", ""},
		{"nothing is shared", "ab", "xyz", "ab", "xyz", "ab"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			a, b := unshared([]byte(test.a), []byte(test.b))
			only := strings.Join(without(strings.Split(test.a, ""), strings.Split(test.b, "")), "")
			if string(a) != test.restOfA || string(b) != test.restOfB || only != test.onlyInA {
				t.Errorf("%q and %q are left, and %q is only in the first", a, b, only)
			}
		})
	}
}
