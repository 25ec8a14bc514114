//go:build unix

package mip

import (
	"os/exec"
	"syscall"
)

// guard starts a shell that outlives this process, however that ends, to remove the folder and kill
// HiGHS. The two have a process group of their own, so that Ctrl-C at a terminal reaches HiGHS only
// through the context.
//
// Call adopt on the command that runs HiGHS, and release once it has ended.
func guard(folder string) (adopt func(*exec.Cmd), release func()) {
	// Nothing is written to the shell, so its read returns when this process is gone.
	shell := exec.Command("/bin/sh", "-c", `read -r line; command -p rm -rf -- "$1"; kill -s KILL 0`, "stowage-guard", folder)
	shell.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if _, err := shell.StdinPipe(); err != nil || shell.Start() != nil {
		// An image with no shell can still run HiGHS.
		return func(*exec.Cmd) {}, func() {}
	}
	kill := func() error { return syscall.Kill(-shell.Process.Pid, syscall.SIGKILL) }
	adopt = func(command *exec.Cmd) {
		command.SysProcAttr, command.Cancel = &syscall.SysProcAttr{Setpgid: true, Pgid: shell.Process.Pid}, kill
	}
	return adopt, func() {
		_ = kill()
		_ = shell.Wait()
	}
}
