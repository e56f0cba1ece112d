package cluster

import "syscall"

// childAttributes keep a terminal's interrupt from the child, so that cleanup
// runs in order, and kill the child if its parent dies without cleaning up.
func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}
