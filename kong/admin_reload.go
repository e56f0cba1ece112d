package kong

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptrace"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

// Kong answers a push as soon as it has stored the config. Its workers then reload, each
// at its own pace, and the Admin API does not say when they have finished.
//
// But a worker is a single event loop. Its reload runs on that loop, and pauses for one
// turn after each thousand steps; and every answer from the Admin API takes a turn too.
// So a worker that has answered enough requests in a row has finished, however slow or
// busy the machine is.

const (
	// eventPause is the one real wait on the way. After each hundred events, a worker
	// holds the next back for 50 ms, and that may be the news of a config.
	eventPause = 55 * time.Millisecond
	// leastTurns take the news to every worker. The traditional router needs more,
	// since it also pauses once for each combination of fields that routes match on.
	leastTurns, traditionalTurns = 16, 20
	// A step is a field of an entity, more or less, and the fields that a config leaves to
	// their defaults count too. These give about five times the turns that Kong 3.9 takes.
	entitiesPerTurn, bytesPerTurn = 25, 32 << 10
	// dialsPerWorker bounds the search for a connection to each worker. Without
	// reuseport, nginx gives another worker a chance after each 16 connections.
	dialsPerWorker = 64
)

// turnsToReload is how many requests a worker answers, at most, while it loads a config.
func turnsToReload(d *document, bytes int64, flavor RouterFlavor) int {
	turns := leastTurns + (len(d.of(routeList))+len(d.of(pluginList)))/entitiesPerTurn + int(bytes/bytesPerTurn)
	if flavor == Traditional {
		turns += traditionalTurns
	}
	return turns
}

// workers has, by their IDs, a client for each of a Kong's workers that has been
// reached. A client has one connection, and so stays with its worker.
type workers map[int]*admin

func (w *workers) close() {
	for _, a := range *w {
		a.client.CloseIdleConnections()
	}
	*w = nil
}

// awaitReload returns once every worker serves the config that Kong has just taken.
// timeout is for each request, since a worker that reloads is slow to answer.
func (w *workers) awaitReload(ctx context.Context, a *admin, push PushStats, turns int, timeout time.Duration) error {
	if push.Status == http.StatusNotModified {
		return nil
	}
	news := time.Now().Add(eventPause)
	var err error
	// nginx closes a connection after so many requests, so that is worth one more try.
	for range 2 {
		err = w.connect(ctx, a, timeout)
		if err == nil {
			sleep(ctx, time.Until(news))
			err = w.takeTurns(ctx, turns, timeout)
		}
		if !errors.Is(err, errRedialled) {
			break
		}
	}
	_, refused := errors.AsType[*replyError](err)
	switch {
	case refused, errors.Is(err, errRedialled), errors.Is(err, errHidden):
		// Something stands in front of Kong. A reload takes about a third as long as its push.
		sleep(ctx, push.Duration)
		return ctx.Err()
	case err != nil:
		return fmt.Errorf("waiting for its workers to reload: %w", err)
	}
	return nil
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}

var (
	errRedialled = errors.New("a connection was closed, and its successor may be another worker's")
	errHidden    = errors.New("some workers cannot be reached")
)

// takeTurns has each worker answer a number of requests. They keep in step, because the
// news of a config reaches one worker through others.
func (w *workers) takeTurns(ctx context.Context, turns int, timeout time.Duration) error {
	var redialled atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{ConnectStart: func(string, string) { redialled.Store(true) }})
	for range turns {
		var round errgroup.Group
		for _, client := range *w {
			round.Go(func() error {
				// nginx answers this by itself. Any other request to the Admin API costs Kong 5 ms.
				_, err := client.do(ctx, call{path: "/robots.txt", timeout: timeout})
				return err
			})
		}
		if err := round.Wait(); err != nil {
			return err
		}
		if redialled.Load() {
			return errRedialled
		}
	}
	return nil
}

// connect looks for a connection to each worker.
func (w *workers) connect(ctx context.Context, a *admin, timeout time.Duration) error {
	// An idle connection may have been closed, and its successor be another worker's.
	old := *w
	*w = workers{}
	defer old.close()
	for dials, count := 0, 1; len(*w) < count; dials++ {
		if dials == count*dialsPerWorker {
			return errHidden
		}
		client := old[dials]
		delete(old, dials)
		if client == nil {
			client = a.apart()
		}
		// This is the one answer that says which worker gave it.
		var timers struct{ Worker struct{ ID, Count int } }
		_, err := client.do(ctx, call{path: "/timers", timeout: timeout, result: &timers})
		if err != nil || (*w)[timers.Worker.ID] != nil {
			client.client.CloseIdleConnections()
		} else {
			(*w)[timers.Worker.ID], count = client, timers.Worker.Count
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// apart returns a client with connections of its own.
func (a *admin) apart() *admin {
	client := *a.client
	client.Transport = a.client.Transport.(*http.Transport).Clone()
	return &admin{a.base, a.headers, &client}
}
