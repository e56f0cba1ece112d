// Bench measures the sidecar and real Kong as separate processes on a real API server,
// and prints the figures beside their targets. It reads /proc, so it runs on Linux.
// docs/performance.md has the method.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"runtime"
	"time"

	"github.com/konglet/konglet/e2e/cluster"
	"github.com/konglet/konglet/e2e/edge"
)

type options struct {
	only                           string
	routes, changes, whole, deltas int
	rate, runs                     int
	period                         time.Duration
}

func (o *options) define() {
	flag.StringVar(&o.only, "only", "", "the parts to run, with commas between: "+partNames())
	flag.IntVar(&o.routes, "routes", 5000, "the number of routes, a multiple of 100")
	flag.IntVar(&o.changes, "changes", 200, "the number of changes of each kind, with the plugin")
	flag.IntVar(&o.whole, "whole", 3, "the number of whole pushes to take a median of")
	flag.IntVar(&o.deltas, "deltas", 10000, "the number of deltas to watch Kong's RSS over")
	flag.IntVar(&o.rate, "rate", 500, "the requests a second, under churn")
	flag.DurationVar(&o.period, "period", 20*time.Second, "how long each spell of requests lasts")
	flag.IntVar(&o.runs, "runs", 3, "the number of starts to take a median of")
}

func (o *options) validate() error {
	if o.routes < 100 || o.routes%100 != 0 {
		return errors.New("-routes must be a multiple of 100")
	}
	if min(o.changes, o.whole, o.rate, o.runs) < 1 || o.deltas < rssReadings || o.period < time.Second {
		return fmt.Errorf("-deltas must be at least %d, -period at least 1s, and the other numbers at least 1", rssReadings)
	}
	return nil
}

// A bench is what every part has to hand. What it starts lasts as long as its t.
type bench struct {
	options
	*report
	t cluster.T
	// binaries is the folder that has the programs.
	binaries string
	// site is nil for the parts that need no cluster.
	site *site
}

func main() {
	var o options
	o.define()
	flag.Parse()
	groups, err := chooseParts(o.only)
	if err = errors.Join(err, o.validate()); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(2)
	}
	if !edge.HasKong() {
		var leftOut []string
		if groups, leftOut = withoutKong(groups); len(leftOut) > 0 {
			fmt.Println("There is no real Kong, so these parts are left out:", leftOut)
		}
	}
	edge.Isolate(func(t cluster.T) { prepare(t, groups) })
	cluster.Main(func(t cluster.T) {
		b := &bench{options: o, report: new(report), t: t, binaries: prepare(t, groups)}
		fmt.Printf("%s, %d cores, %d routes, load average %s\n", runtime.Version(), runtime.NumCPU(), o.routes, b.loadAverage())
		if edge.Isolated() {
			b.startPods()
		}
		for _, g := range groups {
			b.within(g.run)
		}
		b.summary()
	})
}

func (b *bench) must(err error) {
	if err != nil {
		b.t.Fatalf("%v", err)
	}
}

// sleep ends the run if it is interrupted.
func (b *bench) sleep(d time.Duration) {
	select {
	case <-time.After(d):
	case <-b.t.Context().Done():
		b.t.Fatalf("interrupted")
	}
}
