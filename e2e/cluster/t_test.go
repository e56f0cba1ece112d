package cluster

import (
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"
)

// The test runs itself as the program, whose cleanup is what sends the signal.
func TestInterruptDuringCleanupDoesNotCutItShort(t *testing.T) {
	if os.Getenv("BE_THE_PROGRAM") != "" {
		Main(func(program T) {
			program.Cleanup(func() {
				must(program, syscall.Kill(os.Getpid(), syscall.SIGINT))
				time.Sleep(100 * time.Millisecond) // An uncaught signal ends the process meanwhile.
				program.Logf("cleaned up")
			})
		})
	}
	program := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	program.Env = append(os.Environ(), "BE_THE_PROGRAM=1")
	if out, err := program.CombinedOutput(); err != nil || !strings.Contains(string(out), "cleaned up") {
		t.Errorf("got %v:\n%s", err, out)
	}
}
