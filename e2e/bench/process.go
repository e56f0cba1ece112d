package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"k8s.io/client-go/rest"

	"github.com/konglet/konglet/e2e/cluster"
)

// A program is one of the three that are compared.
type program struct {
	name, binary string
	flags        []string
}

func (p program) with(flags ...string) program {
	p.flags = append(flags, p.flags...)
	return p
}

// A process is a running program that has pushed its first config.
type process struct {
	pid  int
	stop func()
	// What it took to get that far.
	peakMiB, cpuSeconds, wallSeconds float64
	config                           []byte
}

// start runs a program against an empty proxy, by LIST or by WatchList.
func (b *bench) start(p program, config *rest.Config, watchList bool) *process {
	var output bytes.Buffer
	cmd := exec.Command(p.binary, p.flags...)
	cmd.Env = []string{"KUBECONFIG=" + cluster.Kubeconfig(b.t, config), "KUBE_FEATURE_WatchListClient=" + strconv.FormatBool(watchList)}
	cmd.Stdout, cmd.Stderr = &output, &output
	b.sink.empty()
	began := time.Now()
	b.must(cmd.Start())
	running := &process{pid: cmd.Process.Pid, stop: sync.OnceFunc(func() {
		_ = cmd.Process.Kill() // It may have exited.
		_ = cmd.Wait()
	})}
	b.t.Cleanup(func() {
		if running.stop(); b.t.Failed() {
			b.t.Logf("%s printed:\n%s", p.name, &output)
		}
	})
	first := b.sink.next(b.t)
	running.peakMiB, running.cpuSeconds = b.memory(running, "VmHWM"), b.cpu(running)
	running.wallSeconds, running.config = first.at.Sub(began).Seconds(), bytes.Clone(first.body)
	return running
}

// memory reads a line of /proc/PID/status, in MiB.
func (b *bench) memory(p *process, field string) float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.pid))
	b.must(err)
	_, line, _ := strings.Cut(string(status), field+":")
	var kib float64
	_, err = fmt.Sscan(line, &kib)
	b.must(err)
	return kib / 1024
}

// cpu adds up the time that the process's threads have run, in seconds.
func (b *bench) cpu(p *process) (seconds float64) {
	threads, err := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", p.pid))
	b.must(err)
	for _, thread := range threads {
		line, err := os.ReadFile(thread)
		b.must(err)
		var nanoseconds float64
		_, err = fmt.Sscan(string(line), &nanoseconds)
		b.must(err)
		seconds += nanoseconds / 1e9
	}
	if seconds == 0 {
		b.t.Fatalf("this kernel does not account for CPU time in schedstat")
	}
	return seconds
}
