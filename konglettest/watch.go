package konglettest

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/watch"
)

type watchEvent struct {
	Type   watch.EventType `json:"type"`
	Object any             `json:"object"`
}

// A watchStream is the body of a watch. It does its work as it is read, so it needs no
// goroutine of its own.
type watchStream struct {
	server  *Server
	request request
	inScope func(*object) bool
	outages int
	ctx     context.Context
	stop    context.CancelFunc

	// version is that of the last change taken from the history.
	version int
	unread  bytes.Buffer
	ended   bool
}

func (s *Server) watch(req request, inScope func(*object) bool) (any, error) {
	query := req.URL.Query()
	from, err := strconv.Atoi(cmp.Or(query.Get("resourceVersion"), "0"))
	if err != nil || query.Has("sendInitialEvents") {
		return nil, apierrors.NewBadRequest("konglettest has no streamed lists, and its resource versions are numbers")
	}
	w := &watchStream{server: s, request: req, inScope: inScope, outages: s.outages, version: from}
	w.ctx, w.stop = context.WithCancel(req.Context())
	switch {
	case from == 0:
		for _, obj := range req.resource.sorted() {
			w.report(change{eventType: watch.Added, after: obj})
		}
		w.version = s.version
	case from < req.resource.historyFrom:
		w.send(watch.Error, statusOf(apierrors.NewResourceExpired("too old resource version")))
		w.ended = true
	}
	return w, nil
}

func (w *watchStream) Read(p []byte) (int, error) {
	for w.unread.Len() == 0 && !w.ended {
		if changed := w.catchUp(); w.unread.Len() == 0 && !w.ended {
			select {
			case <-changed:
			case <-w.ctx.Done():
				w.ended = true
			}
		}
	}
	return w.unread.Read(p)
}

// catchUp takes the new changes, and returns a channel that is closed when there may be more.
func (w *watchStream) catchUp() <-chan struct{} {
	s, r := w.server, w.request.resource
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.outages != w.outages {
		w.ended = true
		return nil
	}
	next, _ := slices.BinarySearchFunc(r.history, w.version+1, func(c change, version int) int { return c.version - version })
	for _, c := range r.history[next:] {
		w.report(c)
	}
	w.version, w.ended = s.version, !slices.Contains(s.resources, r) || !r.serves(w.request.version)
	return s.changed
}

// report sends a change as this watch sees it. An object that enters the watch's scope is
// added, and one that leaves it is deleted, in the last state in which it matched.
func (w *watchStream) report(c change) {
	was, is := c.before != nil && w.inScope(c.before), w.inScope(c.after)
	switch {
	case was && is:
		w.send(c.eventType, w.request.present(c.after))
	case is:
		w.send(watch.Added, w.request.present(c.after))
	case was:
		last := c.before.DeepCopy()
		last.SetResourceVersion(c.after.GetResourceVersion())
		w.send(watch.Deleted, w.request.present(last))
	}
}

func (w *watchStream) send(eventType watch.EventType, body any) {
	_ = json.NewEncoder(&w.unread).Encode(watchEvent{eventType, body}) // It came from JSON.
}

func (w *watchStream) Close() error {
	w.stop()
	return nil
}
