//go:build unix

package process

import "syscall"

const hasSockets = true

func killGroup(leader int) {
	_ = syscall.Kill(-leader, syscall.SIGKILL) // the group may be empty
}
