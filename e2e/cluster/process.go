package cluster

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"net"
	"os/exec"
	"runtime"
	"strings"
	"sync"
)

// A Process is a child whose output is kept.
type Process struct {
	cmd    *exec.Cmd
	output logBuffer
	exited chan struct{}
}

// Spawn starts a command that does not outlive this program.
func Spawn(cmd *exec.Cmd) (*Process, error) {
	p := &Process{cmd: cmd, exited: make(chan struct{})}
	cmd.Stdout, cmd.Stderr = &p.output, &p.output
	tieToParent(cmd)
	started := make(chan error)
	go func() {
		// The parent whose death kills the child is this thread, not the process.
		runtime.LockOSThread()
		defer close(p.exited)
		err := cmd.Start()
		started <- err
		if err == nil {
			_ = cmd.Wait() // ProcessState has the outcome.
		}
	}()
	if err := <-started; err != nil {
		return nil, err
	}
	return p, nil
}

// Kill ends the process and waits for it. It does nothing to a nil Process.
func (p *Process) Kill() {
	if p != nil {
		_ = p.cmd.Process.Kill() // It may have exited already.
		<-p.exited
	}
}

// PID is the ID of the process.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Alive returns an error, with the last of the output, if the process has exited.
func (p *Process) Alive() error {
	select {
	case <-p.exited:
		return fmt.Errorf("%s ended with %v:\n%s", p.cmd.Path, p.cmd.ProcessState, p.Tail())
	default:
		return nil
	}
}

// Output returns all that the process has printed.
func (p *Process) Output() string { return p.output.String() }

// Tail returns the last lines of the output.
func (p *Process) Tail() string {
	lines := strings.SplitAfter(p.Output(), "\n")
	return strings.Join(lines[max(0, len(lines)-60):], "")
}

type logBuffer struct {
	mu   sync.Mutex
	text strings.Builder
}

func (b *logBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *logBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}

// FreeAddress returns a loopback host:port that nothing listens on. The port is
// below those that the kernel hands out, so no outgoing connection takes it
// while its server restarts.
func FreeAddress(t T) string {
	t.Helper()
	var address string
	Eventually(t, "a port is free", func() error {
		address = fmt.Sprintf("127.0.0.1:%d", 12000+rand.IntN(20000))
		listener, err := net.Listen("tcp", address)
		if err != nil {
			return err
		}
		return listener.Close()
	})
	return address
}

// output runs a command to its end and returns what it printed.
func output(dir, name string, args ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := exec.Command(name, args...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s%s", cmd, err, out, &stderr)
	}
	return strings.TrimSpace(string(out)), nil
}
