package konglet

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"k8s.io/apimachinery/pkg/types"
)

// A writeRace is one object, which we and others write while its watch and the answers to
// our writes are late by any amount.
type writeRace struct {
	follower *follower
	// history has every version of the object. The watch has delivered those before next.
	history []objectVersion
	next    int
	// answers are to our writes, and answered is the newest that has come.
	answers  []int
	answered int
}

// An objectVersion has its place in the history for its resource version.
type objectVersion struct {
	uid            int
	gone, selected bool
}

func (v objectVersion) visible() bool { return !v.gone && v.selected }

func (r *writeRace) text(n int) []byte {
	v := r.history[n]
	return fmt.Appendf(nil, `{"metadata": {"name": "a", "uid": "%d", "resourceVersion": "%d", "labels": {"selected": "%t"}}}`, v.uid, n, v.selected)
}

func (r *writeRace) item(n int) *item {
	_, from := r.follower.informer.followerOf("")
	return from.decodeItem(r.text(n))
}

func (r *writeRace) write(random *rand.Rand) {
	v := r.history[len(r.history)-1]
	switch {
	case v.gone:
		v = objectVersion{uid: v.uid + 1, selected: true}
	case random.IntN(3) == 0:
		v.gone = true
	default:
		v.selected = random.IntN(5) > 0
	}
	r.history = append(r.history, v)
}

func (r *writeRace) deliverEvent() {
	if r.next == len(r.history) {
		return
	}
	if was, is := r.history[r.next-1].visible(), r.history[r.next].visible(); was || is {
		r.follower.takeEvent(r.item(r.next), !is)
	}
	r.next++
}

// deliverAnswer reports whether the store is expected to show the write now. One that
// removes an object which the store does not show cannot be remembered.
func (r *writeRace) deliverAnswer() (shows bool) {
	n, in := r.answers[0], r.follower.informer
	r.answers = r.answers[1:]
	v, cached := r.history[n], in.stores[0].get(Key{Name: "a"})
	if v.gone {
		in.takeDeletion(Key{Name: "a"}, types.UID(strconv.Itoa(v.uid)))
	} else {
		in.takeWrite(Key{Name: "a"}, r.text(n))
	}
	if v.gone && slices.Contains(r.history[min(r.next, n):n], objectVersion{uid: v.uid}) {
		return false // The watch is about to say that it left the selector, which takeEvent takes for this.
	}
	return v.visible() || (cached != nil && (!v.gone || string(cached.GetUID()) == strconv.Itoa(v.uid)))
}

func (r *writeRace) list(asked moment, at int) {
	var objects []any
	if r.history[at].visible() {
		objects = append(objects, r.item(at))
	}
	r.follower.takeList(objects, strconv.Itoa(at), asked)
	r.next = at + 1
}

// shows reports whether the store has some version from first on.
func (r *writeRace) shows(first int) bool {
	cached := r.follower.informer.stores[0].get(Key{Name: "a"})
	if cached == nil {
		return slices.ContainsFunc(r.history[first:], func(v objectVersion) bool { return !v.visible() })
	}
	return !isOlder(cached.GetResourceVersion(), strconv.Itoa(first))
}

func TestStoreShowsOurWritesAndEndsUpLevel(t *testing.T) {
	for seed := range uint64(2000) {
		random := rand.New(rand.NewPCG(seed, 0))
		in := &informer{api: &api{link: newLink(nil)}, selector: selector{labels: "selected=true"}, stores: []*store{parcelCache().store}}
		r := &writeRace{follower: &follower{informer: in}, history: []objectVersion{{}, {gone: true}}, answered: 1}
		in.followers = []*follower{r.follower}
		r.list(in.api.link.now(), 1)
		var asked moment
		listedAt := 0 // The version in a list that is on its way. There is no watch meanwhile.
		for step := range 40 {
			switch choice := random.IntN(10); {
			case choice < 3:
				r.write(random)
				if choice > 0 {
					r.answers = append(r.answers, len(r.history)-1)
				}
			case choice < 6 && len(r.answers) > 0:
				if n := r.answers[0]; r.deliverAnswer() {
					r.answered = n
				}
			case choice < 9 && listedAt == 0:
				r.deliverEvent()
			case listedAt == 0:
				asked, listedAt = in.api.link.now(), len(r.history)-1
			default:
				r.list(asked, listedAt)
				listedAt = 0
			}
			if !r.shows(r.answered) {
				t.Fatalf("seed %d, step %d: the store is behind our write %d of %v", seed, step, r.answered, r.history)
			}
		}
		for r.next < len(r.history) {
			r.deliverEvent()
		}
		for len(r.answers) > 0 {
			r.deliverAnswer()
		}
		last := len(r.history) - 1
		// Only the note of a write that was outside the selector may be left, to be swept.
		note, left := r.follower.ahead[Key{Name: "a"}]
		noted, _ := strconv.Atoi(note.version)
		left = left && (note.deleted != "" || r.history[noted].selected)
		if cached := in.stores[0].get(Key{Name: "a"}); !r.shows(last) || (cached != nil) != r.history[last].visible() || left {
			t.Fatalf("seed %d: after %v the store has %v, and is ahead by %v", seed, r.history, cached, r.follower.ahead)
		}
	}
}

func TestSelectorKnowsOnlyWhatTheObjectShows(t *testing.T) {
	const pod = `{"metadata": {"name": "a", "labels": {"app": "web"}}, "spec": {"hostNetwork": true}}`
	for _, test := range []struct {
		selector
		selected, known bool
	}{
		{selector{}, true, true},
		{selector{"app in (web)", "metadata.name=a,spec.hostNetwork=true"}, true, true},
		{selector{labels: "!app"}, false, true},
		{selector{fields: "metadata.name!=a"}, false, true},
		{selector{fields: "spec.nodeName="}, false, false},
	} {
		if selected, known := test.matches([]byte(pod)); selected != test.selected || known != test.known {
			t.Errorf("%v: selected is %t, and known %t", test.selector, selected, known)
		}
	}
}
