package konglet

import (
	"slices"
	"testing"
)

// The objects here have no config of their own: it is in that of their users.
func TestMendedObjectIsNotProgrammedBeforeTheAnswer(t *testing.T) {
	tests := []struct {
		name, late string
		subject    ObjectRef
	}{
		{"a ListenerSet whose certificate comes late", "certificate", ObjectRef{kindListenerSet, "default", "extra"}},
		{"a plugin whose config comes late", "settings", ObjectRef{kindKongPlugin, "default", "auth"}},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			s := loadScenario(t, "testdata/late-secrets.yaml")
			i := slices.IndexFunc(s.objects, func(o scenarioObject) bool { return o.ref.Name == test.late })
			r := s.resolve(t, slices.Concat(s.objects[:i], s.objects[i+1:]))
			l, board := newLedger(), &statusBoard{notices: map[ObjectRef]*notice{}}
			l.answer(l.version, Report{}, true)
			accepted := func() bool {
				l.publish(false, true, r, board)
				_, v := board.read(test.subject)
				return v.accepted
			}

			r.onChange = l.note
			r.set(s.objects[i].ref, s.objects[i].object)
			settleWith(t, r, s.objects)
			l.closeBatch()
			if accepted() {
				t.Error("it is accepted before the data plane has seen it")
			}
			if l.answer(l.version, Report{}, true); !accepted() {
				t.Error("it is not accepted after the answer")
			}
		})
	}
}
