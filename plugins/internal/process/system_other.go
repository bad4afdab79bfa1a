//go:build !unix

package process

import "syscall"

// Here go-plugin would listen on TCP, which other users can reach.
const hasSockets = false

func attributes(bool) *syscall.SysProcAttr { return nil }

func killGroup(int) {}

func prepareToStart() {}
