package process

import (
	"os"
	"runtime"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

func attributes(leadsGroup bool) *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: leadsGroup, Pdeathsig: syscall.SIGKILL}
}

// prepareToStart has package os make its one test for pidfds with all signals blocked. The test
// clones a process that shares our memory, handlers and process group. A Ctrl-C that reached it would
// run Go's handler on the state of the thread that cloned it, which dies of "morestack on gsignal".
var prepareToStart = sync.OnceFunc(func() {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var all, before unix.Sigset_t
	for i := range all.Val {
		all.Val[i] = ^all.Val[i]
	}
	_ = unix.PthreadSigmask(unix.SIG_BLOCK, &all, &before) // it fails only for bad arguments
	if self, err := os.FindProcess(os.Getpid()); err == nil {
		_ = self.Release()
	}
	_ = unix.PthreadSigmask(unix.SIG_SETMASK, &before, nil)
})
