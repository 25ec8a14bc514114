package mip

import (
	"os/exec"
	"runtime"
	"syscall"
)

// runChild runs a command that dies with this process, even if that is killed. The child has its own
// process group, so that Ctrl-C at a terminal reaches it only through the context.
func runChild(command *exec.Cmd) error {
	// The signal is sent when the thread that started the child ends.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	command.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL, Setpgid: true}
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGKILL) }
	return command.Run()
}
