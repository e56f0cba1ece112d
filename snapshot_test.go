package konglet

import (
	"fmt"
	"testing"
)

func TestSplitRewrite(t *testing.T) {
	for _, test := range []struct {
		rewrite, parts string
		wellFormed     bool
	}{
		{"/a", "[{/a -1}]", true},
		{"/a/$1-$2", "[{/a/ 1} {- 2} { -1}]", true},
		{`/cost\$1`, "[{/cost$1 -1}]", true},
		{"/$10", "[{/ 1} {0 -1}]", false},
		{"/$a", "[{/$a -1}]", false},
		{`/a\`, `[{/a\ -1}]`, false},
	} {
		if parts, wellFormed := SplitRewrite(test.rewrite); fmt.Sprint(parts) != test.parts || wellFormed != test.wellFormed {
			t.Errorf("%s: got %v, %t", test.rewrite, parts, wellFormed)
		}
	}
}
