//go:build unix && !linux

package process

import (
	"syscall"
)

func attributes(leadsGroup bool) *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: leadsGroup}
}

func prepareToStart() {}
