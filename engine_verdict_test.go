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
			i := slices.IndexFunc(s.objects, func(o *manifest) bool { return o.ref.Name == test.late })
			r := s.resolve(t, slices.Concat(s.objects[:i], s.objects[i+1:]))
			l, board := newApplyTracker(), newStatusBoard(r.settings, false, false)
			l.answer(l.version, Report{}, true)
			accepted := func() bool {
				l.postVerdicts(false, true, r, board.post)
				_, v := board.read(test.subject)
				return v.accepted
			}

			r.onChange = l.note
			r.set(s.objects[i].ref, s.objects[i].object)
			fetchFromScenario(t, r, s.objects)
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
