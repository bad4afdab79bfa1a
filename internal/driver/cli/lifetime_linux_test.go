package cli

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for start := time.Now(); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Since(start) > 20*time.Second {
			t.Fatal("still waiting until", what)
		}
	}
}

func running(pid int) bool {
	stat, err := os.ReadFile(fmt.Sprint("/proc/", pid, "/stat"))
	return err == nil && !bytes.Contains(stat, []byte(") Z "))
}

// A compile is stopped from outside while a pass plugin hangs below the subtarget's process.
func TestNothingIsLeftBehind(t *testing.T) {
	for _, test := range []struct {
		name, flag, message string
		signal              syscall.Signal
		subtarget           bool
	}{
		{"llc killed", "-O2", "", syscall.SIGKILL, false},
		{"llc killed in process", "-in-process", "", syscall.SIGKILL, false},
		{"llc interrupted", "-O2", "llc: error: interrupted\n", syscall.SIGINT, false},
		{"llc terminated in process", "-in-process", "llc: error: interrupted\n", syscall.SIGTERM, false},
		{"subtarget killed", "-O2", "llc: error: the process of subtarget gfx900 died (signal: killed)\n", syscall.SIGKILL, true},
		{"subtarget aborted", "-O2", "llc: error: the process of subtarget gfx900 died (exit status 2, saying \"SIGABRT: abort\")\n", syscall.SIGABRT, true},
	} {
		t.Run(test.name, func(t *testing.T) {
			folder := t.TempDir()
			sockets, err := os.MkdirTemp("", "s") // short enough for a socket
			if err != nil {
				t.Fatal(err)
			}
			defer os.RemoveAll(sockets)
			output, pidFile := filepath.Join(folder, "out.s"), filepath.Join(folder, "pids")
			if err := os.WriteFile(output, []byte("earlier"), 0o666); err != nil {
				t.Fatal(err)
			}
			llc := exec.CommandContext(t.Context(), "llc", test.flag, "-mcpu=gfx900", "-o", output, "-load-pass-plugin", program(t, "faulty"), "-passes=at<machine-ssa>(misbehave<how=hang>)")
			var stderr strings.Builder
			llc.Stdin, llc.Stderr = bytes.NewReader(manyKernels(t, 5)), &stderr
			llc.Env = append(os.Environ(), "TMPDIR="+sockets, "PID_FILE="+pidFile, "GOTRACEBACK=single")
			if err := llc.Start(); err != nil {
				t.Fatal(err)
			}
			var plugin, parent int
			eventually(t, "the pass hangs", func() bool {
				text, _ := os.ReadFile(pidFile)
				n, _ := fmt.Sscan(string(text), &plugin, &parent)
				return n == 2
			})
			if inProcess := parent == llc.Process.Pid; inProcess != (test.flag == "-in-process") {
				t.Errorf("the subtarget runs in llc's process: %v", inProcess)
			}
			victim := llc.Process.Pid
			if test.subtarget {
				victim = parent
			}
			if err := syscall.Kill(victim, test.signal); err != nil {
				t.Fatal(err)
			}
			if llc.Wait() == nil {
				t.Error("llc has succeeded")
			}
			if stderr.String() != test.message || test.message != "" && llc.ProcessState.ExitCode() != 1 {
				t.Errorf("%v with %q, want %q", llc.ProcessState, stderr.String(), test.message)
			}
			eventually(t, "the children have ended", func() bool { return !running(plugin) && !running(parent) })
			if left, _ := os.ReadDir(sockets); len(left) > 0 {
				t.Errorf("left in the temporary folder: %v", left)
			}
			if text, _ := os.ReadFile(output); string(text) != "earlier" {
				t.Errorf("the output has become %q", text)
			}
		})
	}
}

// Ctrl-C goes to the whole process group, and so also to a child that is just being made.
func TestEarlyInterrupts(t *testing.T) {
	input := manyKernels(t, 5)
	for try := range 200 {
		sockets, err := os.MkdirTemp("", "s")
		if err != nil {
			t.Fatal(err)
		}
		defer os.RemoveAll(sockets)
		llc := exec.CommandContext(t.Context(), "llc", "-mcpu=gfx900")
		var stderr strings.Builder
		llc.Stdin, llc.Stderr, llc.Env = bytes.NewReader(input), &stderr, append(os.Environ(), "TMPDIR="+sockets)
		llc.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
		if err := llc.Start(); err != nil {
			t.Fatal(err)
		}
		time.Sleep(time.Duration(try) * 50 * time.Microsecond)
		if err := syscall.Kill(-llc.Process.Pid, syscall.SIGINT); err != nil {
			t.Fatal(err)
		}
		_ = llc.Wait() // it may also have finished, or not yet be listening
		if left, _ := os.ReadDir(sockets); len(left) > 0 || stderr.Len() > 0 && stderr.String() != "llc: error: interrupted\n" {
			t.Fatalf("%v with %.200q, leaving %v", llc.ProcessState, stderr.String(), left)
		}
	}
}
