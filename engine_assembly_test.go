package konglet

import (
	"fmt"
	"slices"
	"testing"
)

// hostRoutes returns the routes of an Ingress with one host for each number.
func hostRoutes(numbers ...int) (routes []*Route) {
	for _, n := range numbers {
		routes = append(routes, &Route{
			Bindings: []Binding{{Hostnames: []string{fmt.Sprintf("h%d.example.com", n)}}},
			Rules:    []Rule{{Matches: []Match{{PathType: PathPrefix, Path: "/"}}}},
		})
	}
	return routes
}

func TestUnchangedItemsKeepTheirIdentityWhereverTheyMove(t *testing.T) {
	tests := []struct {
		name     string
		old, now []int
		kept     int
		differ   bool
	}{
		{"nothing changes", []int{1, 2, 3}, []int{1, 2, 3}, 3, false},
		{"one is put in front", []int{1, 2, 3}, []int{0, 1, 2, 3}, 3, true},
		{"they change places", []int{1, 2, 3}, []int{3, 2, 1}, 3, true},
		{"two are alike", []int{1, 1, 2}, []int{1, 1}, 2, true},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			old, now := hostRoutes(test.old...), hostRoutes(test.now...)
			differ := adopt(now, old, routeIdentity)
			kept := slices.DeleteFunc(now, func(route *Route) bool { return !slices.Contains(old, route) })
			if differ != test.differ || len(distinct(kept)) != test.kept {
				t.Errorf("they differ: %t, and %d are kept", differ, len(distinct(kept)))
			}
		})
	}
}

// BenchmarkManyHosts shows that the engine's work on one object grows in step with it.
func BenchmarkManyHosts(b *testing.B) {
	for _, hosts := range []int{300, 3000, 30000} {
		numbers := make([]int, hosts+1)
		for i := range numbers {
			numbers[i] = i
		}
		old, grown := hostRoutes(numbers[1:]...), hostRoutes(numbers...)
		for _, routes := range [][]*Route{old, grown} {
			annotations := map[string]string{}
			for i := range hosts {
				annotations[fmt.Sprint(i)] = ""
			}
			for _, route := range routes {
				route.Source.Annotations = annotations
			}
		}
		b.Run(fmt.Sprint("copy/", hosts), func(b *testing.B) {
			for b.Loop() {
				deepCopy(&Snapshot{Routes: old}, nil)
			}
		})
		b.Run(fmt.Sprint("adopt/", hosts), func(b *testing.B) {
			for b.Loop() {
				adopt(slices.Clone(grown), old, routeIdentity)
			}
		})
		b.Run(fmt.Sprint("hold/", hosts), func(b *testing.B) {
			for b.Loop() {
				holdBack(&Snapshot{Routes: old}, &Snapshot{Routes: grown}, false, guardsOn)
			}
		})
	}
}
