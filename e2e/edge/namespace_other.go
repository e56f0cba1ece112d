//go:build !linux

package edge

import (
	"os/exec"

	"github.com/konglet/konglet/e2e/cluster"
)

const namespaceAdvice = "Real Kong needs Linux."

// HasKong is false, since real Kong is run only in Linux's namespaces.
func HasKong() bool { return false }

// Isolate does nothing.
func Isolate(func(cluster.T)) {}

// Expose returns the addresses, which are within reach already.
func Expose(addresses ...string) ([]string, error) { return addresses, nil }

func confine(*exec.Cmd) {}
