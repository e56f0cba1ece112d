package konglet

import (
	"context"
	"slices"

	"github.com/go-logr/logr"
)

// NewTask declares a function that runs while some CRDs are installed, such as a server or
// a poller. It is registered like any other [Loop], and its name must be unique among them.
//
// run is called once the kinds in the options' Needs are installed and the Caches of their
// Triggers are filled, and only on the leader unless EveryReplica is set. Its context ends
// when any of that stops holding, and it is called again when it holds once more. After an
// error or a panic it is also called again, as the options' Delay says.
//
// A task has no keys, so its triggers are those of [On] with no function. A task that only
// has Caches filled, for a webhook or a data plane to read, may have a nil run.
func NewTask(name string, run func(context.Context) error, options *LoopOptions) *Loop {
	l := NewLoop[Object](name, nil, nil, options)
	l.task = run
	if run == nil {
		l.task = func(context.Context) error { return nil }
	}
	return l
}

// hasOptionsForKeys reports whether any option is set that a task would ignore.
func (o *LoopOptions) hasOptionsForKeys() bool {
	wakes := slices.ContainsFunc(o.Triggers, func(t Trigger) bool { return t.listen != nil })
	return wakes || o.Workers > 1 || len(o.Predicates) > 0 || o.Timeout != 0 || o.EventSource != "" || o.Finalizer.Name != ""
}

// runTask returns when ctx has ended.
func (l *runner) runTask(ctx context.Context) {
	defer func() { <-ctx.Done() }()
	// A task is not expected to finish by itself, so it is told as soon as a shutdown begins.
	running, stop := context.WithCancel(withFieldManager(logr.NewContext(ctx, l.log), l.name))
	defer stop()
	defer context.AfterFunc(l.shutdown.begun, stop)()
	for failures := 1; l.shutdown.admit(); failures++ {
		end := l.stats.begin()
		err := recovering(l.log, "a task", func() error { return l.task(running) })
		if running.Err() != nil {
			err = nil
		}
		end(err)
		l.shutdown.release()
		if err == nil {
			return
		}
		delay := l.delayOf(Attempt{Err: err, Failures: failures})
		l.log.Error(err, "Task failed", "retryIn", delay.String())
		if delay <= 0 || !sleep(running, delay) {
			return
		}
	}
}
