package main

import "testing"

func TestLargerHeapIsAllowedASmallerShareOfGarbage(t *testing.T) {
	for live, want := range map[uint64]int{0: 100, 2 << 20: 100, 16 << 20: 50, 32 << 20: 25, 1 << 40: 20} {
		if got := gcPercent(live); got != want {
			t.Errorf("%d live bytes give GOGC=%d, want %d", live, got, want)
		}
	}
}
