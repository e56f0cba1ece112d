// Bench measures the sidecar against two controller-runtime baselines, as
// separate processes on one real API server, and prints the figures beside their
// targets. It reads /proc, so it runs on Linux. docs/performance.md has the method.
package main

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/konglet/konglet/e2e/cluster"
)

const (
	loadRoutes  = 5000
	loadSecrets = 2000
)

// A bench is the cluster, the programs, and what stands in for Kong.
type bench struct {
	t       cluster.T
	cluster *cluster.Cluster
	sink    *sink
	runs    int

	konglet, stock, tuned program
}

func main() {
	runs := flag.Int("runs", 5, "the number of starts to take the median of")
	scale := flag.Int("scale", 50000, "the number of routes to grow to at the end, or 0")
	flag.Parse()
	cluster.Main(func(t cluster.T) {
		b := &bench{t: t, sink: startSink(t), runs: *runs}
		sidecar, baseline := b.build(".", "./cmd/konglet"), b.build("e2e", "./bench/baseline")
		b.konglet = program{"Konglet", sidecar, []string{
			"--kong-admin-url=" + b.sink.url, "--health-probe-bind-address=127.0.0.1:0", "--metrics-bind-address=" + cluster.ReserveAddress(t),
		}}
		b.stock = program{"default baseline", baseline, []string{"-admin=" + b.sink.url}}
		b.tuned = program{"tuned baseline", baseline, []string{"-admin=" + b.sink.url, "-tuned"}}
		b.cluster = cluster.Start(t, cluster.Options{WatchList: true})
		b.cluster.InstallCRDs(t, cluster.GatewayCRDs(t, cluster.GatewayRelease, cluster.Standard)...)
		fmt.Printf("%s, %d cores\n", runtime.Version(), runtime.NumCPU())

		heading("Stripped binary")
		figure(b.stock.name, b.fileSize(baseline), "MB")
		target(b.konglet.name, b.fileSize(sidecar), "MB", 22)

		b.createGateway()
		b.createRoutes(0, 1)
		b.idle()
		b.createRoutes(1, loadRoutes)
		b.createSecrets(loadSecrets)
		b.writeStatuses()
		b.coldStarts()
		b.latency()
		b.churn()
		b.burst()
		if *scale > 0 {
			b.scale(*scale)
		}
	})
}

func (b *bench) build(module, pkg string) string {
	binary := filepath.Join(b.t.TempDir(), filepath.Base(pkg))
	cmd := exec.CommandContext(b.t.Context(), "go", "build", "-trimpath", "-ldflags=-s -w", "-o", binary, pkg)
	cmd.Dir, cmd.Env, cmd.Stderr = filepath.Join(cluster.Root(b.t), module), append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
	b.must(cmd.Run())
	return binary
}

func (b *bench) fileSize(path string) float64 {
	info, err := os.Stat(path)
	b.must(err)
	return float64(info.Size()) / 1e6
}

func (b *bench) must(err error) {
	if err != nil {
		b.t.Fatalf("%v", err)
	}
}

func heading(text string) { fmt.Printf("\n%s\n", text) }

func figure(name string, value float64, unit string) {
	fmt.Printf("  %-44s %9.2f %s\n", name, value, unit)
}

func target(name string, value float64, unit string, most float64) {
	verdict := "met"
	if value > most {
		verdict = "MISSED"
	}
	fmt.Printf("  %-44s %9.2f %-5s at most %g: %s\n", name, value, unit, most, verdict)
}

func median(values []float64) float64 {
	return slices.Sorted(slices.Values(values))[len(values)/2]
}
