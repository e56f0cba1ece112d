package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// A gauge is a line of a file in /proc/PID that gives an amount of memory.
type gauge struct{ file, field string }

var (
	rss     = gauge{"status", "VmRSS"}
	peakRSS = gauge{"status", "VmHWM"}
	// pss counts a page that several processes share only once among them.
	pss = gauge{"smaps_rollup", "Pss"}
)

// memory adds up a gauge of some processes, in MiB.
func (b *bench) memory(g gauge, pids ...int) (mib float64) {
	for _, pid := range pids {
		text, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, g.file))
		b.must(err)
		_, line, _ := strings.Cut(string(text), "\n"+g.field+":")
		var kib float64
		_, err = fmt.Sscan(line, &kib)
		b.must(err)
		mib += kib / 1024
	}
	return mib
}

// cpu adds up the time that a process's threads have run, in seconds. Unlike stat,
// schedstat counts nanoseconds and not ticks.
func (b *bench) cpu(pid int) (seconds float64) {
	threads, err := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", pid))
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
		b.t.Fatalf("process %d has ended, or this kernel does not account for CPU time in schedstat", pid)
	}
	return seconds
}

// nginxProcesses returns those of the program's network namespace that have a role, "master"
// or "worker", in their titles. The bench runs one Kong at a time there.
func (b *bench) nginxProcesses(role string) []int {
	ours, err := os.Readlink("/proc/self/ns/net")
	b.must(err)
	entries, err := os.ReadDir("/proc")
	b.must(err)
	var pids []int
	for _, entry := range entries {
		// Most entries are others' processes, or none at all.
		if network, _ := os.Readlink("/proc/" + entry.Name() + "/ns/net"); network != ours {
			continue
		}
		title, _ := os.ReadFile("/proc/" + entry.Name() + "/cmdline")
		if pid, err := strconv.Atoi(entry.Name()); err == nil && strings.HasPrefix(string(title), "nginx: "+role+" process") {
			pids = append(pids, pid)
		}
	}
	return pids
}

func (b *bench) loadAverage() string {
	text, err := os.ReadFile("/proc/loadavg")
	b.must(err)
	lastMinute, _, _ := strings.Cut(string(text), " ")
	return lastMinute
}
