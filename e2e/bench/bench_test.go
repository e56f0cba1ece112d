package main

import (
	"strings"
	"testing"
)

func TestPartsRunInTheirOwnOrder(t *testing.T) {
	for _, test := range []struct{ only, withKong, without, err string }{
		{only: "", withKong: "binary idle start foreign burst cpu latency churn leak path memory push", without: "binary idle start foreign burst"},
		{only: "latency,scale,cpu", withKong: "scale cpu latency", without: "scale"},
		{only: "cpu,speed", err: `"speed" is none of`},
	} {
		groups, err := chooseParts(test.only)
		if (err != nil) != (test.err != "") || (err != nil && !strings.Contains(err.Error(), test.err)) {
			t.Errorf("-only=%s gives the error %v, want %q", test.only, err, test.err)
		}
		kept, _ := withoutKong(groups)
		withKong, without := strings.Join(namesOf(groups...), " "), strings.Join(namesOf(kept...), " ")
		if withKong != test.withKong || without != test.without {
			t.Errorf("-only=%s runs %q, and %q without Kong; want %q and %q", test.only, withKong, without, test.withKong, test.without)
		}
	}
}

func TestQuantilesGoByNearestRank(t *testing.T) {
	for _, test := range []struct{ count, median, p99 float64 }{{1, 1, 1}, {3, 2, 3}, {200, 100, 198}} {
		var values []float64
		for value := test.count; value > 0; value-- {
			values = append(values, value)
		}
		if median(values) != test.median || p99(values) != test.p99 {
			t.Errorf("1 to %g have the median %g and the p99 %g, want %g and %g", test.count, median(values), p99(values), test.median, test.p99)
		}
	}
}
