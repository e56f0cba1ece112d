package konglet

import (
	"maps"
	"sync"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"
)

// This file lets a store show a write of ours as soon as the server has answered it. The
// watch is still to deliver the versions up to that write, and those must not undo it.

// ownWrites is the part of a follower that puts its watch and our writes in order.
type ownWrites struct {
	// order is held while either of them changes the stores, and guards what follows.
	order sync.Mutex
	// seen is the newest resource version that a list or the watch has brought, or empty.
	seen string
	// ahead has the writes that are in the stores, and that the watch has yet to reach.
	ahead map[Key]ownWrite
}

type ownWrite struct {
	// version is the resource version that came of the write. A deletion has none of its own.
	version string
	deleted types.UID
	at      moment
}

// hides reports whether a version of the object is from before the write.
func (w ownWrite) hides(obj Object) bool {
	return isOlder(obj.GetResourceVersion(), w.version) || (w.deleted != "" && obj.GetUID() == w.deleted)
}

// isOlder is false if the versions cannot be compared, as on some aggregated API servers.
// Their stores follow the watch alone.
func isOlder(a, b string) bool {
	order, err := resourceversion.CompareResourceVersion(a, b)
	return err == nil && order < 0
}

// takeEvent stores what a watch has delivered.
func (f *follower) takeEvent(obj *item, deleted bool) {
	f.order.Lock()
	defer f.order.Unlock()
	key := keyOf(obj)
	if isOlder(f.seen, obj.GetResourceVersion()) {
		f.seen = obj.GetResourceVersion()
	}
	write := f.ahead[key]
	// Leaving the selector looks the same. An object that left it and came back just before
	// we deleted it may so be seen once more, until the watch has caught up.
	confirms := deleted && obj.GetUID() == write.deleted && !isOlder(obj.GetResourceVersion(), write.version)
	if write.hides(obj) && !confirms {
		return
	}
	delete(f.ahead, key)
	if deleted {
		f.remove(key)
	} else {
		f.put(obj)
	}
}

// takeList stores a list that was asked for at some moment, and drops what it lacks.
func (f *follower) takeList(objects []any, version string, asked moment) {
	f.order.Lock()
	defer f.order.Unlock()
	listed := make(map[Key]*item, len(objects))
	for _, obj := range objects {
		listed[keyOf(obj.(*item))] = obj.(*item)
	}
	// A list has every write that came before it was asked for, whatever the versions
	// say. They go backwards when etcd is restored.
	maps.DeleteFunc(f.ahead, func(key Key, write ownWrite) bool {
		listIsBehind := isOlder(version, write.version) || (listed[key] != nil && write.hides(listed[key]))
		return write.at < asked || !listIsBehind
	})
	f.seen = version
	isAhead := func(key Key) bool { return f.ahead[key] != ownWrite{} }
	for _, obj := range objects {
		if !isAhead(keyOf(obj.(*item))) {
			f.put(obj.(*item))
		}
	}
	for _, s := range f.informer.stores {
		s.removeUnless(f.namespace, func(key Key) bool { return listed[key] != nil || isAhead(key) })
	}
}

// takeWrite stores the JSON of an object as the server has just given it. It returns the
// object, or nil if its namespace is not watched.
func (in *informer) takeWrite(key Key, text []byte) Object {
	f, from := in.followerOf(key.Namespace)
	if f == nil {
		return nil
	}
	selected, known := in.selector.matches(text)
	obj := from.decodeItem(text)
	f.order.Lock()
	defer f.order.Unlock()
	isNews := isOlder(f.seen, obj.GetResourceVersion()) && !f.ahead[key].hides(obj)
	switch {
	case !isNews || !known:
		return obj
	case selected:
		f.put(obj)
	case in.stores[0].get(key) != nil:
		f.remove(key)
		// If an earlier write made it leave the selector, no event will confirm this one.
		// So such notes are swept here, once the watch has passed them.
		maps.DeleteFunc(f.ahead, func(_ Key, write ownWrite) bool { return write.deleted == "" && !isOlder(f.seen, write.version) })
	default:
		return obj // The watch will never speak of it.
	}
	f.noteAhead(key, ownWrite{version: obj.GetResourceVersion()})
	return obj
}

// takeDeletion drops an object that the server has just said is gone.
func (in *informer) takeDeletion(key Key, uid types.UID) {
	f, _ := in.followerOf(key.Namespace)
	if f == nil {
		return
	}
	f.order.Lock()
	defer f.order.Unlock()
	if cached := in.stores[0].get(key); cached != nil && cached.GetUID() == uid {
		f.remove(key)
		f.noteAhead(key, ownWrite{version: f.ahead[key].version, deleted: uid})
	}
}

func (f *follower) noteAhead(key Key, write ownWrite) {
	if f.ahead == nil {
		f.ahead = map[Key]ownWrite{}
	}
	write.at = f.informer.api.link.now()
	f.ahead[key] = write
}

// retire keeps any write that is still on its way out of the stores.
func (f *follower) retire() {
	f.order.Lock()
	defer f.order.Unlock()
	f.seen = ""
}
