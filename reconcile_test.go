package konglet

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-logr/logr"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
)

// A workingLoop runs on synctest's clock, over Caches that the test fills.
type workingLoop struct {
	log loggedLines

	mu    sync.Mutex
	calls []string
}

func startWorkingLoop(t *testing.T, parcels *Cache[*parcel], namespaced bool, reconcile ReconcileFunc, options LoopOptions) *workingLoop {
	w := &workingLoop{}
	declared := NewLoop("parcels", parcels, func(ctx context.Context, key Key) (Result, error) {
		w.mu.Lock()
		w.calls = append(w.calls, key.String())
		w.mu.Unlock()
		return reconcile(ctx, key)
	}, &options)
	l := &runner{Loop: declared, log: w.log.logger(), shutdown: newShutdown(), own: &informer{served: servedVersion{namespaced: namespaced}}}
	var running sync.WaitGroup
	running.Go(func() { l.work(t.Context()) })
	t.Cleanup(running.Wait)
	synctest.Wait()
	return w
}

// wantCalls checks the keys reconciled since it was last called, in sorted order.
func (w *workingLoop) wantCalls(t *testing.T, after time.Duration, want string) {
	t.Helper()
	time.Sleep(after)
	synctest.Wait()
	w.mu.Lock()
	defer w.mu.Unlock()
	slices.Sort(w.calls)
	if got := strings.Join(w.calls, " "); got != want {
		t.Errorf("reconciled %q, want %q", got, want)
	}
	w.calls = nil
}

func reconcileNothing(context.Context, Key) (Result, error) { return Result{}, nil }

func TestLoopGivesAKeyToOneWorkerAtATime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		parcels := parcelCache(notedParcel("shop/a", ""))
		w := startWorkingLoop(t, parcels, true, func(ctx context.Context, _ Key) (Result, error) {
			sleep(ctx, time.Second)
			return Result{}, nil
		}, LoopOptions{Workers: 2})
		parcels.Seed(notedParcel("shop/a", "1"), notedParcel("shop/a", "2"))
		w.wantCalls(t, time.Second/2, "shop/a")
		parcels.Seed(notedParcel("shop/b", ""), notedParcel("shop/c", ""))
		w.wantCalls(t, 0, "shop/b")
		w.wantCalls(t, time.Hour, "shop/a shop/c")
	})
}

func TestLoopRetriesAsItsPolicySays(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		outcomes := []func() (Result, error){
			func() (Result, error) { return Result{}, errors.New("first") },
			func() (Result, error) { panic("second") },
			func() (Result, error) { return Result{RequeueAfter: time.Minute}, nil },
			func() (Result, error) { return Result{}, Permanent(errors.New("last")) },
		}
		var attempts []string
		w := startWorkingLoop(t, parcelCache(notedParcel("shop/a", "")), true, func(context.Context, Key) (Result, error) {
			return outcomes[len(attempts)]()
		}, LoopOptions{Delay: func(a Attempt) time.Duration {
			attempts = append(attempts, fmt.Sprint(a.Key, " ", a.Failures, " ", a.Err))
			return Backoff{Base: 10 * time.Second}.Delay(a)
		}})
		w.wantCalls(t, 7*time.Second, "shop/a")
		w.wantCalls(t, 16*time.Second, "shop/a")
		w.wantCalls(t, 60*time.Second, "shop/a")
		w.wantCalls(t, time.Hour, "shop/a")
		if want := []string{"shop/a 1 first", "shop/a 2 panic: second", "shop/a 0 <nil>", "shop/a 1 last"}; !slices.Equal(attempts, want) {
			t.Errorf("attempts were %q, want %q", attempts, want)
		}
		if w.log.count("TestLoopRetriesAsItsPolicySays") != 1 {
			t.Errorf("the stack is not logged once: %q", w.log.lines)
		}
	})
}

func TestLoopOutlivesPanicsInAnyHostFunction(t *testing.T) {
	for _, tt := range []struct {
		name    string
		options func() LoopOptions
		want    string
	}{
		{"predicate", func() LoopOptions {
			return LoopOptions{Predicates: []Predicate{func(Change) bool { panic("oops") }}}
		}, "shop/a"},
		{"function to keys", func() LoopOptions {
			return LoopOptions{Triggers: []Trigger{On(parcelCache(notedParcel("shop/b", "")), func(*parcel) []Key { panic("oops") })}}
		}, "shop/a"},
		{"Delay", func() LoopOptions {
			return LoopOptions{Delay: func(Attempt) time.Duration { panic("oops") }}
		}, "shop/a shop/a"},
		{"ObjectLogger", func() LoopOptions {
			return LoopOptions{ObjectLogger: func(logr.Logger, Key) logr.Logger { panic("oops") }}
		}, ""},
	} {
		t.Run(tt.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				w := startWorkingLoop(t, parcelCache(notedParcel("shop/a", "")), true, reconcileNothing, tt.options())
				w.wantCalls(t, defaultBackoffCap, tt.want)
				if w.log.count("oops") == 0 {
					t.Error("the panic is not logged")
				}
			})
		})
	}
}

func TestRegisterReportsEveryMistakeAndKeepsNothing(t *testing.T) {
	newController := func() *Controller {
		c, err := New(Config{REST: &rest.Config{Host: "http://127.0.0.1:1"}, HostLoopsOnly: true})
		if err != nil {
			t.Fatal(err)
		}
		return c
	}
	c, theirs, parcels := newController(), parcelCache(), parcelCache()
	if err := newController().Register(NewLoop("good", theirs, reconcileNothing, nil)); err != nil {
		t.Fatal(err)
	}
	good := NewLoop("good", parcels, reconcileNothing, &LoopOptions{Predicates: []Predicate{
		FieldsChanged(func(p *parcel) string { return p.Spec.Note }),
		FieldsChanged(Object.GetLabels),
		func(Change) bool { t.Error("Register has called a predicate of the host's"); return true },
	}})
	with := func(options LoopOptions) *Loop { return NewLoop("odd", parcels, reconcileNothing, &options) }
	triggered := func(trigger Trigger) *Loop { return with(LoopOptions{Triggers: []Trigger{trigger}}) }
	withCache := func(options CacheOptions[*parcel]) *Loop {
		return NewLoop("odd", NewCache(parcelKind(), &options), reconcileNothing, nil)
	}
	noIndexFunc := &CacheOptions[*parcel]{Indexes: map[string]func(*parcel) []string{"a": nil}}
	mistakes := map[string]*Loop{
		"is nil":                              nil,
		`loop "good": the name is taken`:      good,
		"it has no name":                      NewLoop("", parcels, reconcileNothing, nil),
		"it has no Cache":                     NewLoop[*parcel]("a", nil, reconcileNothing, nil),
		"it has no reconcile function":        NewLoop("b", parcels, nil, &LoopOptions{Disabled: true}),
		"not a pointer to a struct":           NewLoop("c", NewCache[Object](parcelKind(), nil), reconcileNothing, nil),
		`index "a" of Parcel has no function`: NewLoop("d", NewCache(parcelKind(), noIndexFunc), reconcileNothing, nil),
		"belongs to another Controller":       NewLoop("e", theirs, reconcileNothing, nil),
		"Workers is negative":                 with(LoopOptions{Workers: -1}),
		"a predicate is nil":                  with(LoopOptions{Predicates: []Predicate{nil}}),
		`kind "Letter" needs Versions`:        with(LoopOptions{Needs: []Kind{{Name: "Letter"}}}),
		"a trigger is the zero value":         triggered(Trigger{}),
		"a trigger has a nil Cache":           triggered(On[*parcel](nil, nil)),
		"OnOwned needs the owner's kind":      triggered(OnOwned(parcels, Kind{})),
		`the index "other"`:                   triggered(OnIndexed(parcels, parcels, "other")),
		"not the loop's own":                  triggered(OnIndexed(parcels, parcelCache(), "note")),
		"OnInformer needs":                    triggered(OnInformer[*parcel](nil, nil)),
		"its ObjectMeta needs the tag":        NewLoop("f", NewCache[*struct{ metav1.ObjectMeta }](parcelKind(), nil), reconcileNothing, nil),
		"*struct { *v1.ObjectMeta } does not": NewLoop("g", NewCache[*struct{ *metav1.ObjectMeta }](parcelKind(), nil), reconcileNothing, nil),
		"LabelSelector: ":                     withCache(CacheOptions[*parcel]{LabelSelector: "a b"}),
		"FieldSelector: ":                     withCache(CacheOptions[*parcel]{FieldSelector: "a"}),
		`the verb "apply"`:                    withCache(CacheOptions[*parcel]{Verbs: []string{"apply"}}),
		"Timeout is negative":                 with(LoopOptions{Timeout: -1}),
		"Finalizer has no Cleanup":            with(LoopOptions{Finalizer: Finalizer{Name: "example.com/a"}}),
		`name "a" is not of the form`:         with(LoopOptions{Finalizer: Finalizer{"a", reconcileNothing}}),
		"a task has no keys":                  NewTask("h", nil, &LoopOptions{Triggers: []Trigger{OnOwned(parcels, parcelKind())}}),
		"only a trigger on a Cache can":       triggered(OnChannel(make(chan *parcel), func(*parcel) []Key { return nil }).Optional()),
		"FieldsChanged takes *konglet.trackedParcel, but the objects are *konglet.parcel": with(LoopOptions{
			Predicates: []Predicate{FieldsChanged(func(p *trackedParcel) string { return p.Spec })},
		}),
		"FieldsChanged takes *v1.ObjectMeta": triggered(OnOwned(parcels, parcelKind(), FieldsChanged(func(m *metav1.ObjectMeta) string { return m.Name }))),
		"OnChannel needs":                    triggered(OnChannel[*parcel](nil, nil)),
	}
	loops := []*Loop{good}
	for _, l := range mistakes {
		loops = append(loops, l)
	}
	err := c.Register(loops...)
	for want := range mistakes {
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("missing %q in:\n%v", want, err)
		}
	}

	if err := c.Register(good, with(LoopOptions{Disabled: true})); err != nil || len(c.Kinds()) != 1 {
		t.Errorf("after a failed registration: %v, with the loops %v", err, c.Kinds())
	}
	if ready, detail := c.Ready(); ready || !strings.Contains(detail, "waiting for good") {
		t.Errorf("before the host's loop has synced, Ready gives %t, %q", ready, detail)
	}
}
