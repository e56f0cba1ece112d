package cluster

import (
	"net"
	"net/http"
	"os/exec"
	"syscall"
	"time"

	"k8s.io/client-go/rest"
)

// Binary builds cmd/konglet, once for each run, and returns its path.
func Binary(t T) string {
	t.Helper()
	binary, err := sidecarBinary()
	must(t, err)
	return binary
}

// ReserveAddress returns a loopback host:port that nothing listens on. One
// connection to it stays open until the test ends, so the system gives the port
// to nobody else, while a server that is told the address can still bind it.
func ReserveAddress(t T) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer listener.Close()
	keepOpen := func(c net.Conn, err error) {
		must(t, err)
		t.Cleanup(func() { _ = c.Close() })
	}
	keepOpen(net.Dial("tcp", listener.Addr().String()))
	keepOpen(listener.Accept())
	return listener.Addr().String()
}

// A Sidecar is a running konglet binary.
type Sidecar struct {
	t               T
	process         *Process
	health, metrics string
}

// StartSidecar runs the binary with the given flags, as config's user, until
// the test ends. Its probes and metrics are on loopback. The flags should say
// where Kong is. A failed test prints the end of the log.
func StartSidecar(t T, config *rest.Config, flags ...string) *Sidecar {
	t.Helper()
	return StartSidecarEnv(t, config, nil, flags...)
}

// StartSidecarEnv is [StartSidecar] with variables, each as NAME=value. The
// sidecar inherits no others.
func StartSidecarEnv(t T, config *rest.Config, env []string, flags ...string) *Sidecar {
	t.Helper()
	s := &Sidecar{t: t, health: ReserveAddress(t), metrics: ReserveAddress(t)}
	cmd := exec.Command(Binary(t), flags...)
	cmd.Env = append([]string{
		"KUBECONFIG=" + Kubeconfig(t, config),
		"CONTROLLER_HEALTH_PROBE_BIND_ADDRESS=" + s.health,
		"CONTROLLER_METRICS_BIND_ADDRESS=" + s.metrics,
	}, env...)
	var err error
	s.process, err = Spawn(cmd)
	must(t, err)
	t.Cleanup(func() {
		s.Kill()
		if t.Failed() {
			t.Logf("The log of sidecar %d ends with:\n%s", s.PID(), s.process.Tail())
		}
	})
	return s
}

// PID returns the process's ID.
func (s *Sidecar) PID() int { return s.process.cmd.Process.Pid }

// Log returns what the sidecar has printed. While it runs, the newest lines may
// not have arrived yet.
func (s *Sidecar) Log() string { return s.process.Output() }

// Probe returns the body of a path such as "/readyz", and an error as well
// unless the status is 200. The test fails if the sidecar has exited.
func (s *Sidecar) Probe(path string) (string, error) {
	s.t.Helper()
	return s.get(s.health + path)
}

// Metrics is [Sidecar.Probe] for /metrics.
func (s *Sidecar) Metrics() (string, error) {
	s.t.Helper()
	return s.get(s.metrics + "/metrics")
}

func (s *Sidecar) get(target string) (string, error) {
	s.t.Helper()
	must(s.t, s.process.Alive())
	return fetch(s.t.Context(), http.DefaultClient, "http://"+target, "")
}

// Ready returns nil if /readyz says that the sidecar is ready.
func (s *Sidecar) Ready() error {
	s.t.Helper()
	_, err := s.Probe("/readyz")
	return err
}

// WaitReady waits until [Sidecar.Ready] returns nil.
func (s *Sidecar) WaitReady() {
	s.t.Helper()
	Eventually(s.t, "the sidecar is ready", s.Ready)
}

// Terminate sends SIGTERM and returns the exit code.
func (s *Sidecar) Terminate() int {
	s.t.Helper()
	must(s.t, s.process.cmd.Process.Signal(syscall.SIGTERM))
	return s.Wait()
}

// Wait returns the exit code of a sidecar that is expected to end.
func (s *Sidecar) Wait() int {
	s.t.Helper()
	select {
	case <-s.process.exited:
	case <-time.After(patience):
		s.t.Fatalf("the sidecar is still running after %v", patience)
	}
	return s.process.cmd.ProcessState.ExitCode()
}

// Kill ends the sidecar as a crash would.
func (s *Sidecar) Kill() { s.process.Kill() }
