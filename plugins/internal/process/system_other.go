//go:build !unix

package process

import (
	"io"
	"os"
	"syscall"
)

// Here go-plugin would listen on TCP, which other users can reach.
const hasSockets = false

func attributes(bool) *syscall.SysProcAttr { return nil }

func killGroup(int) {}

func prepareToStart() {}

// AwaitHost returns, in a plugin, when its host has ended.
func AwaitHost() { _, _ = io.Copy(io.Discard, os.Stdin) }
