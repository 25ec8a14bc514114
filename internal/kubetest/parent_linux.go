package kubetest

import (
	"os/exec"
	"syscall"
)

// endWithParent kills the command even if the test dies without cleaning up, as on a timeout.
func endWithParent(command *exec.Cmd) {
	command.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
}
