//go:build unix

// Package usage measures what a run of a program costs.
package usage

import (
	"fmt"
	"os/exec"
	"runtime"
	"syscall"
	"time"
)

// Cost has the processor time of a program's children too, and the memory of the largest process.
type Cost struct{ WallSeconds, CPUSeconds, PeakMiB float64 }

// Of runs a command. Keep the calling process small, since a child's peak memory starts at that of its parent.
func Of(program string, args ...string) (c Cost, err error) {
	command, start := exec.Command(program, args...), time.Now()
	if output, err := command.CombinedOutput(); err != nil {
		return c, fmt.Errorf("%s: %w: %.300s", program, err, output)
	}
	state := command.ProcessState
	c.WallSeconds, c.CPUSeconds = time.Since(start).Seconds(), (state.UserTime() + state.SystemTime()).Seconds()
	if c.PeakMiB = float64(state.SysUsage().(*syscall.Rusage).Maxrss) / 1024; runtime.GOOS == "darwin" {
		c.PeakMiB /= 1024
	}
	return c, nil
}
