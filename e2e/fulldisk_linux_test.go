package e2e

import (
	"bytes"
	"os"
	"testing"

	"golang.org/x/sys/unix"
)

// A limit on file size fails a write half way, as a full disk does, and needs no
// privilege.
func TestFullDiskKeepsTheOldFileAndKongStaysCurrent(t *testing.T) {
	s, p := settledExample(t)
	s.await("the config is stored", p.fileHoldsWhatKongDoes)
	old, err := os.ReadFile(p.configFile)
	must(t, err)
	var roomy unix.Rlimit
	must(t, unix.Prlimit(p.PID(), unix.RLIMIT_FSIZE, nil, &roomy))
	must(t, unix.Prlimit(p.PID(), unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: uint64(len(old) / 2), Max: roomy.Max}, nil))

	s.await("Kong is updated and the failure is logged", p.kong.sends(cartRoute, s.moveCart("192.0.2.21")), p.logs("file too large"), p.Ready)
	if now, err := os.ReadFile(p.configFile); !bytes.Equal(now, old) {
		t.Errorf("the file now holds %s (%v)", now, err)
	}
	must(t, unix.Prlimit(p.PID(), unix.RLIMIT_FSIZE, &roomy, nil))
	s.await("the file catches up once there is room", p.fileHoldsWhatKongDoes)
}
