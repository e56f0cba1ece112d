package main

import (
	"os/exec"
	"strconv"
	"time"

	"k8s.io/client-go/rest"

	"github.com/konglet/konglet/e2e/cluster"
)

// A program is one of the three whose footprints are compared. It pushes to a sink.
type program struct {
	name   string
	binary binary
	flags  []string
	sink   *sink
}

func (b *bench) konglet(flags ...string) program {
	s := startSink(b.t)
	return program{"Konglet", sidecar, append(sidecarFlags(s.url, cluster.ReserveAddress(b.t), cluster.ReserveAddress(b.t)), flags...), s}
}

func sidecarFlags(adminURL, health, metrics string) []string {
	return []string{"--kong-admin-url=" + adminURL, "--health-probe-bind-address=" + health, "--metrics-bind-address=" + metrics}
}

func (b *bench) baselines() (stock, tuned program) {
	s := startSink(b.t)
	return program{"default baseline", baseline, []string{"-admin=" + s.url}, s},
		program{"tuned baseline", baseline, []string{"-admin=" + s.url, "-tuned"}, s}
}

type child struct {
	*cluster.Process
	pid int
}

// spawn runs a program against an API server, by LIST or by WatchList.
func (b *bench) spawn(program binary, flags []string, config *rest.Config, watchList bool) child {
	cmd := exec.Command(b.path(program), flags...)
	cmd.Env = []string{"KUBECONFIG=" + cluster.Kubeconfig(b.t, config), "KUBE_FEATURE_WatchListClient=" + strconv.FormatBool(watchList)}
	process, err := cluster.Spawn(cmd)
	b.must(err)
	b.t.Cleanup(func() {
		process.Kill()
		if b.t.Failed() {
			b.t.Logf("The log of %s ends with:\n%s", program.name, process.Tail())
		}
	})
	return child{process, cmd.Process.Pid}
}

// A startCost is what a program took to push its first config.
type startCost struct{ peakMiB, cpuSeconds, wallSeconds, configMB float64 }

// start returns once a program has pushed its first config to an empty sink.
func (b *bench) start(p program, config *rest.Config, watchList bool) (child, startCost) {
	p.sink.empty()
	began := time.Now()
	process := b.spawn(p.binary, p.flags, config, watchList)
	first := p.sink.next(b.t)
	return process, startCost{
		peakMiB: b.memory(peakRSS, process.pid), cpuSeconds: b.cpu(process.pid),
		wallSeconds: first.at.Sub(began).Seconds(), configMB: float64(first.bytes) / 1e6,
	}
}
