package edge

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

// This file signals the nginx processes of a Kong. They are found by their descent from the
// process that this program started. Kong's own PID file will not do, since its number is
// one of Kong's PID namespace, and outside that would be a stranger's.

// KillWorker ends one of Kong's workers as a crash would, and returns once nginx has started
// another. They are numbered from zero, in no order that lasts.
func (k *Kong) KillWorker(ctx context.Context, n int) error {
	workers := k.nginxProcesses("worker")
	if n >= len(workers) {
		return fmt.Errorf("there is no worker %d among %d", n, len(workers))
	}
	if err := signal(workers[n], syscall.SIGKILL); err != nil {
		return err
	}
	return k.awaitSuccessors(ctx, workers[n])
}

// Reload sends the signal by which kong reload has nginx replace all its workers. It returns
// once the old ones take no more connections. Kong keeps its config.
func (k *Kong) Reload(ctx context.Context) error {
	masters, workers := k.nginxProcesses("master"), k.nginxProcesses("worker")
	if len(masters) != 1 {
		return fmt.Errorf("there are %d master processes", len(masters))
	}
	if err := signal(masters[0], syscall.SIGHUP); err != nil {
		return err
	}
	return k.awaitSuccessors(ctx, workers...)
}

// awaitSuccessors waits until Kong has its number of workers, and none of them is an old one.
func (k *Kong) awaitSuccessors(ctx context.Context, old ...int) error {
	return k.await(ctx, "nginx has replaced its workers", func() error {
		workers := k.nginxProcesses("worker")
		someAreOld := slices.ContainsFunc(workers, func(pid int) bool { return slices.Contains(old, pid) })
		if someAreOld || len(workers) != max(k.options.Workers, 1) {
			return fmt.Errorf("they are %v, and were to replace %v", workers, old)
		}
		return nil
	})
}

func signal(pid int, s syscall.Signal) error {
	process, err := os.FindProcess(pid)
	if err != nil {
		return err
	}
	return errors.Join(process.Signal(s), process.Release())
}

// nginxProcesses returns Kong's processes that have a role, "master" or "worker", in their
// titles. It leaves out workers that are shutting down.
func (k *Kong) nginxProcesses(role string) (pids []int) {
	for _, pid := range descendants(k.process.PID()) {
		// A process that has ended has no title.
		title, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
		if strings.HasPrefix(string(title), "nginx: "+role+" process") && !strings.Contains(string(title), "shutting down") {
			pids = append(pids, pid)
		}
	}
	return pids
}

func descendants(root int) []int {
	children := map[int][]int{}
	files, _ := filepath.Glob("/proc/[0-9]*/stat") // Only a bad pattern is an error.
	for _, file := range files {
		stat, _ := os.ReadFile(file) // The process may have ended.
		// The state and the parent follow the name, which is in brackets and may hold anything.
		fields := strings.Fields(string(stat[strings.LastIndex(string(stat), ")")+1:]))
		if len(fields) < 2 {
			continue
		}
		pid, pidErr := strconv.Atoi(filepath.Base(filepath.Dir(file)))
		parent, parentErr := strconv.Atoi(fields[1])
		if pidErr == nil && parentErr == nil {
			children[parent] = append(children[parent], pid)
		}
	}
	found := children[root]
	for i := 0; i < len(found); i++ {
		found = append(found, children[found[i]]...)
	}
	return found
}
