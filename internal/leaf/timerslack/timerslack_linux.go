package timerslack

import (
	"os"
	"runtime"
	"time"

	"golang.org/x/sys/unix"
)

const loose = time.Millisecond

// While runs start on a thread whose children inherit loose timers. It tells start whether that changes anything.
func While(start func(loosened bool) error) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	before := slack()
	if before < loose {
		set(loose)
		defer set(before)
	}
	return start(slack() > before)
}

// Restart runs this program again with loose timers, in place. It returns if it has them, or cannot get them.
func Restart() {
	_ = While(func(loosened bool) error {
		self, err := os.Executable()
		if err != nil || !loosened {
			return err
		}
		return unix.Exec(self, os.Args, os.Environ())
	})
}

func slack() time.Duration {
	nanoseconds, _ := unix.PrctlRetInt(unix.PR_GET_TIMERSLACK, 0, 0, 0, 0) // a sandbox may refuse both calls
	return time.Duration(nanoseconds)
}

func set(slack time.Duration) { _ = unix.Prctl(unix.PR_SET_TIMERSLACK, uintptr(slack), 0, 0, 0) }
