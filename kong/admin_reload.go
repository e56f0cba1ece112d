package kong

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"
)

// Kong answers a push as soon as it has stored the config. Its workers then reload, each
// at its own pace, and the Admin API does not say when they have finished.
//
// But a worker is a single event loop. Its reload runs on that loop, and pauses for one
// turn after each thousand steps; and every answer from the Admin API takes a turn too.
// So a worker that has answered enough requests in a row has finished, however slow or
// busy the machine is. GET /timers is the request, since it says which worker answered.

const (
	// eventPause is the one real wait on the way. After each hundred events, a worker
	// holds the next back for 50 ms, and that may be the news of a config.
	eventPause = 55 * time.Millisecond
	// leastTurns take the news to every worker, and cover the pause that the traditional
	// router makes for each of up to 32 kinds of route.
	leastTurns = 48
	// bytesPerTurn is several times less than what a worker reloads between two pauses.
	bytesPerTurn = 32 << 10
	// dialsPerWorker bounds the search for a connection to each worker. Without
	// reuseport, nginx gives another worker a chance after each 16 connections.
	dialsPerWorker = 64
)

// workers has, by their IDs, a client for each of a Kong's workers that has been
// reached. A client has one connection, and so stays with its worker.
type workers map[int]*admin

type workerInfo struct{ ID, Count int }

func (w *workers) close() {
	for _, a := range *w {
		a.client.CloseIdleConnections()
	}
	*w = nil
}

// awaitReload returns once every worker serves the config that Kong has just taken.
func (w *workers) awaitReload(ctx context.Context, a *admin, push PushStats, timeout time.Duration) error {
	if push.Status == http.StatusNotModified {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	pause := time.After(eventPause)
	complete, err := w.connect(ctx, a, timeout)
	if _, refused := errors.AsType[*replyError](err); refused || (err == nil && !complete) {
		// Something in front of Kong hides workers. A reload takes about a third as long as its push.
		pause, err = time.After(push.Duration), nil
	}
	select {
	case <-pause:
	case <-ctx.Done():
	}
	for turns := leastTurns + push.Bytes/bytesPerTurn; turns > 0 && err == nil; turns-- {
		err = w.turn(ctx, timeout)
		if errors.Is(err, errOtherWorker) && complete {
			complete, err = w.connect(ctx, a, timeout)
		} else if errors.Is(err, errOtherWorker) {
			err = nil
		}
	}
	if err != nil {
		return fmt.Errorf("waiting for its workers to reload: %w", err)
	}
	return nil
}

var errOtherWorker = errors.New("a connection was closed, and its successor is another worker's")

// turn has each worker answer once. They keep in step, because the news of a config
// reaches one worker through others.
func (w *workers) turn(ctx context.Context, timeout time.Duration) error {
	var round errgroup.Group
	for id, client := range *w {
		round.Go(func() error {
			worker, err := client.worker(ctx, timeout)
			if err == nil && worker.ID != id {
				return errOtherWorker
			}
			return err
		})
	}
	return round.Wait()
}

// connect looks for a connection to each worker, and reports whether it has them all.
func (w *workers) connect(ctx context.Context, a *admin, timeout time.Duration) (complete bool, _ error) {
	// An idle connection may have been closed, and its successor be another worker's.
	old := *w
	*w = workers{}
	defer old.close()
	for dials, count := 0, 1; len(*w) < count; dials++ {
		if dials == count*dialsPerWorker {
			return false, nil
		}
		client := old[dials]
		delete(old, dials)
		if client == nil {
			client = a.apart()
		}
		worker, err := client.worker(ctx, timeout)
		if err != nil || (*w)[worker.ID] != nil {
			client.client.CloseIdleConnections()
		} else {
			(*w)[worker.ID], count = client, worker.Count
		}
		if err != nil {
			return false, err
		}
	}
	return true, nil
}

// apart returns a client with connections of its own.
func (a *admin) apart() *admin {
	client := *a.client
	client.Transport = a.client.Transport.(*http.Transport).Clone()
	return &admin{a.base, a.headers, &client}
}

func (a *admin) worker(ctx context.Context, timeout time.Duration) (workerInfo, error) {
	var reply struct{ Worker workerInfo }
	_, err := a.do(ctx, call{path: "/timers", timeout: timeout, result: &reply})
	return reply.Worker, err
}
