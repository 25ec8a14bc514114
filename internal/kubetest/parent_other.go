//go:build !linux

package kubetest

import "os/exec"

// endWithParent can do nothing here: the command ends only with the test's context.
func endWithParent(*exec.Cmd) {}
