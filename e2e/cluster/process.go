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

// A process is a child whose output is kept.
type process struct {
	cmd    *exec.Cmd
	output logBuffer
	exited chan struct{}
}

func spawn(cmd *exec.Cmd) (*process, error) {
	p := &process{cmd: cmd, exited: make(chan struct{})}
	cmd.Stdout, cmd.Stderr = &p.output, &p.output
	cmd.SysProcAttr = childAttributes()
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
	return p, <-started
}

func (p *process) kill() {
	if p != nil {
		_ = p.cmd.Process.Kill() // It may have exited already.
		<-p.exited
	}
}

// alive returns an error, with the last of the output, if the process has exited.
func (p *process) alive() error {
	select {
	case <-p.exited:
		return fmt.Errorf("%s ended with %v:\n%s", p.cmd.Path, p.cmd.ProcessState, p.output.tail())
	default:
		return nil
	}
}

type logBuffer struct {
	mu   sync.Mutex
	text bytes.Buffer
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

func (b *logBuffer) tail() string {
	lines := strings.SplitAfter(b.String(), "\n")
	return strings.Join(lines[max(0, len(lines)-60):], "")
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
