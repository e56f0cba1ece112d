//go:build !linux

package cluster

import "os/exec"

// tieToParent leaves the child in our process group, where a terminal's
// interrupt reaches it. Only Linux can tie a child's life to its parent's.
func tieToParent(*exec.Cmd) {}
