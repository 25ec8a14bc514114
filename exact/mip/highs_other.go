//go:build !linux

package mip

import "os/exec"

// runChild runs a command. If this process is killed, the child runs on to its own time limit.
func runChild(command *exec.Cmd) error { return command.Run() }
