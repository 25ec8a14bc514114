//go:build !unix

package mip

import "os/exec"

// guard does nothing here. If this process is killed, HiGHS runs on to its own time limit, and the folder stays.
func guard(string) (adopt func(*exec.Cmd), release func()) { return func(*exec.Cmd) {}, func() {} }
