package konglettest

import (
	"bytes"
	"context"
	"encoding/json"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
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
	inScope func(*unstructured.Unstructured) bool
	outages int
	ctx     context.Context
	stop    context.CancelFunc

	// version is that of the last change taken from the history.
	version int
	unread  bytes.Buffer
	ended   bool
}

func (s *Server) watch(req request, from int, inScope func(*unstructured.Unstructured) bool) *watchStream {
	w := &watchStream{server: s, request: req, inScope: inScope, outages: s.outages, version: from}
	w.ctx, w.stop = context.WithCancel(req.Context())
	if from < req.resource.historyFrom {
		w.send(watch.Error, statusOf(apierrors.NewResourceExpired("too old resource version")))
		w.ended = true
	}
	return w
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
	for _, c := range r.history {
		if c.version > w.version && w.inScope(c.object) {
			w.send(c.eventType, w.request.present(c.object))
		}
	}
	w.version, w.ended = s.version, s.resources[r.Name] != r || !r.serves(w.request.version)
	return s.changed
}

func (w *watchStream) send(eventType watch.EventType, object any) {
	_ = json.NewEncoder(&w.unread).Encode(watchEvent{eventType, object}) // It came from JSON.
}

func (w *watchStream) Close() error {
	w.stop()
	return nil
}
