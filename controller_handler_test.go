package konglet_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-logr/logr/testr"
	"github.com/konglet/konglet"
	"github.com/konglet/konglet/konglettest"
	corev1 "k8s.io/api/core/v1"
)

// An observed Controller runs on synctest's clock, and is seen through its Handler.
type observed struct {
	*konglet.Controller
	t      *testing.T
	server *konglettest.Server
}

func observe(t *testing.T, config konglet.Config, loops ...*konglet.Loop) observed {
	server := konglettest.NewServer()
	config.REST, config.Logger = server.REST(), testr.New(t)
	controller, err := konglet.New(config)
	if err == nil {
		err = controller.Register(loops...)
	}
	if err != nil {
		t.Fatal(err)
	}
	return observed{controller, t, server}
}

func (o observed) start() {
	var running sync.WaitGroup
	running.Go(func() { _ = o.Run(o.t.Context()) })
	o.t.Cleanup(running.Wait)
	time.Sleep(10 * time.Second)
}

// answers checks the status, and that each line of want is in the body.
func (o observed) answers(path string, status int, want string) {
	o.t.Helper()
	synctest.Wait()
	w := httptest.NewRecorder()
	o.Handler().ServeHTTP(w, httptest.NewRequest(http.MethodGet, path, nil))
	for line := range strings.Lines(want) {
		if w.Code != status || !strings.Contains(w.Body.String(), line) {
			o.t.Fatalf("%s lacks %q, or is not %d: %d\n%s", path, line, status, w.Code, w.Body)
		}
	}
}

func TestReconcilesAreCountedAndTimed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		services := konglet.NewCache[*corev1.Service](konglet.Kind{Name: "Service", Resource: "services", Versions: []string{"v1"}}, nil)
		reconcile := func(_ context.Context, key konglet.Key) (konglet.Result, error) {
			switch key.Name {
			case "fails":
				return konglet.Result{}, errors.New("failed")
			case "hopeless":
				return konglet.Result{}, konglet.Permanent(errors.New("failed"))
			case "panics":
				panic("oops")
			}
			takes, err := time.ParseDuration(strings.TrimPrefix(key.Name, "takes-"))
			time.Sleep(takes)
			return konglet.Result{}, err
		}
		never := func(konglet.Attempt) time.Duration { return 0 }
		o := observe(t, konglet.Config{HostLoopsOnly: true}, konglet.NewLoop(`my "loop"`, services, reconcile, &konglet.LoopOptions{Workers: 3, Delay: never}))
		o.start()

		for _, step := range []struct {
			create []string
			wait   time.Duration
			want   string
		}{
			{want: `konglet_reconcile_total{LOOP,result="success"} 0
konglet_oldest_reconcile_seconds{LOOP} 0
`},
			{create: []string{"fails", "hopeless", "panics"}, want: `konglet_reconcile_total{LOOP,result="success"} 0
konglet_reconcile_total{LOOP,result="error"} 2
konglet_reconcile_total{LOOP,result="permanent_error"} 1
konglet_reconcile_duration_seconds_bucket{LOOP,le="0.001"} 3
`},
			{create: []string{"takes-10s"}, wait: 2 * time.Second, want: "konglet_oldest_reconcile_seconds{LOOP} 2\n"},
			// A younger reconcile ends first, and then the oldest does.
			{create: []string{"takes-1s", "takes-90s"}, wait: 3 * time.Second, want: "konglet_oldest_reconcile_seconds{LOOP} 5\n"},
			{wait: 6 * time.Second, want: "konglet_oldest_reconcile_seconds{LOOP} 9\n"},
			{wait: 90 * time.Second, want: `konglet_oldest_reconcile_seconds{LOOP} 0
konglet_reconcile_total{LOOP,result="success"} 3
konglet_reconcile_duration_seconds_bucket{LOOP,le="0.512"} 3
konglet_reconcile_duration_seconds_bucket{LOOP,le="1.024"} 4
konglet_reconcile_duration_seconds_bucket{LOOP,le="65.536"} 5
konglet_reconcile_duration_seconds_bucket{LOOP,le="+Inf"} 6
konglet_reconcile_duration_seconds_sum{LOOP} 101
konglet_reconcile_duration_seconds_count{LOOP} 6
`},
		} {
			for _, name := range step.create {
				if err := o.server.Apply("{apiVersion: v1, kind: Service, metadata: {name: " + name + "}}"); err != nil {
					t.Fatal(err)
				}
			}
			time.Sleep(step.wait)
			o.answers("/metrics", http.StatusOK, strings.ReplaceAll(step.want, "LOOP", `loop="my \"loop\""`))
		}
	})
}

func TestTasksAreCountedButNotTimed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		calls := 0
		o := observe(t, konglet.Config{HostLoopsOnly: true}, konglet.NewTask("poller", func(ctx context.Context) error {
			calls++
			if calls == 1 {
				return errors.New("failed")
			}
			<-ctx.Done()
			return nil
		}, nil))
		o.start()
		o.answers("/metrics", http.StatusOK, `konglet_reconcile_total{loop="poller",result="error"} 1`)
		var page strings.Builder
		if err := o.WriteMetrics(&page); err != nil || regexp.MustCompile(`_seconds\w*\{`).MatchString(page.String()) {
			t.Errorf("got %v and:\n%s", err, &page)
		}
	})
}

// A meteredProxy refuses one object, and has a metric of its own.
type meteredProxy struct{}

func (meteredProxy) Watch(_ context.Context, changed func(konglet.ProxyState)) {
	changed(konglet.ProxyState{Capabilities: &konglet.Capabilities{}})
}

func (meteredProxy) Apply(context.Context, *konglet.Snapshot) (konglet.Report, error) {
	return konglet.Report{Refused: map[konglet.ObjectRef]string{{Kind: "HTTPRoute", Namespace: "shop", Name: "cart"}: "no"}}, nil
}

func (meteredProxy) WriteMetrics(w io.Writer, last konglet.ApplyStats) {
	fmt.Fprintln(w, "proxy_refused", last.Refused)
}

func TestHandlerFollowsTheController(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		terms := make(chan context.Context)
		var applies atomic.Int32
		o := observe(t, konglet.Config{
			DataPlane: meteredProxy{},
			OnApply:   func(konglet.ApplyStats) { applies.Add(1) },
			Election: func(ctx context.Context, lead func(context.Context)) {
				for {
					select {
					case term := <-terms:
						lead(term)
					case <-ctx.Done():
						return
					}
				}
			},
		})
		o.answers("/healthz", http.StatusOK, "ok\n")
		o.answers("/readyz", http.StatusServiceUnavailable, "waiting for")
		o.answers("/metrics", http.StatusOK, "proxy_refused 0\nkonglet_leader 0\n# TYPE go_goroutines gauge\n")
		o.answers("/other", http.StatusNotFound, "not found")

		o.start()
		o.answers("/readyz", http.StatusOK, "ok\n")
		o.answers("/metrics", http.StatusOK, fmt.Sprintf("proxy_refused 1\nkonglet_leader 0\ntranslation_duration_milliseconds_count{success=\"false\"} %d\n", applies.Load()))

		term, end := context.WithCancel(t.Context())
		terms <- term
		o.answers("/metrics", http.StatusOK, "konglet_leader 1\n")
		end()
		o.answers("/metrics", http.StatusOK, "konglet_leader 0\n")
	})
}
