package cluster

import (
	"cmp"
	"os/exec"
	"syscall"
)

// tieToParent keeps a terminal's interrupt from the child, so that cleanup runs
// in order, and kills the child if its parent dies without cleaning up.
func tieToParent(cmd *exec.Cmd) {
	cmd.SysProcAttr = cmp.Or(cmd.SysProcAttr, new(syscall.SysProcAttr))
	cmd.SysProcAttr.Setpgid, cmd.SysProcAttr.Pdeathsig = true, syscall.SIGKILL
}
