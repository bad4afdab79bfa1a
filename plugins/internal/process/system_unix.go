//go:build unix

package process

import (
	"io"
	"os"
	"syscall"
)

const hasSockets = true

func killGroup(leader int) {
	_ = syscall.Kill(-leader, syscall.SIGKILL) // the group may be empty
}

// AwaitHost returns, in a plugin, when its host has ended.
func AwaitHost() {
	_ = syscall.SetNonblock(syscall.Stdin, true) // spares a thread, if it works
	_, _ = io.Copy(io.Discard, os.NewFile(uintptr(syscall.Stdin), "stdin"))
}
