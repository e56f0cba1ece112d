package konglet

import (
	"path/filepath"
	"reflect"
	"testing"
)

// TestHeldSnapshotLetsNothingNewIn takes each scenario for the accepted config, and that
// scenario less each of its objects in turn for the newest, and then the other way round.
// testdata/controller/holding.yaml has the cases that can be read.
func TestHeldSnapshotLetsNothingNewIn(t *testing.T) {
	for _, path := range scenarioFiles(t) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			s := loadScenario(t, path)
			r := s.resolve(t, s.objects)
			whole := r.snapshot()
			for _, o := range s.objects {
				if r.rows[o.ref.Kind] == nil {
					continue
				}
				r.set(o.ref, nil)
				fetchFromScenario(t, r, s.objects)
				less := r.snapshot()
				checkHold(t, "without "+o.ref.String(), whole, less)
				checkHold(t, "with "+o.ref.String(), less, whole)
				r.set(o.ref, o.object)
			}
		})
	}
}

func checkHold(t *testing.T, change string, base, newest *Snapshot) {
	t.Helper()
	held, _ := holdBack(base, newest, true)
	_, before := routesByObject(base.Routes)
	_, after := routesByObject(held.Routes)
	for ref, routes := range after {
		if reachOf(routes).exceeds(reachOf(before[ref])) {
			t.Errorf("%s, %s lets more in", change, ref)
		}
	}
	for ref, routes := range before {
		if len(reachOf(routes)) != len(reachOf(after[ref])) {
			t.Errorf("%s, some requests of %s fall to other routes", change, ref)
		}
	}
	again, _ := holdBack(nextBase(base, held), newest, true)
	if !reflect.DeepEqual(again.Routes, held.Routes) {
		t.Errorf("%s, holding a second time gives other routes", change)
	}
}
