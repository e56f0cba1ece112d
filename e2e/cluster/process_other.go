//go:build !linux

package cluster

import "syscall"

// childAttributes leave the child in our process group, where a terminal's
// interrupt reaches it. Only Linux can tie a child's life to its parent's.
func childAttributes() *syscall.SysProcAttr { return nil }
