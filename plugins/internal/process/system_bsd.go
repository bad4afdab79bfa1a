//go:build unix && !linux

package process

import (
	"os/exec"
	"syscall"
)

func attributes(leadsGroup bool) *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: leadsGroup}
}

func start(cmd *exec.Cmd) error { return cmd.Start() }
