package cli

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

// A site is a folder with an input and an earlier output, and a temporary folder of its own.
type site struct {
	*testing.T
	folder, temporary string
}

func newSite(t *testing.T) *site {
	temporary, err := os.MkdirTemp("", "s") // short enough for a socket
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(temporary) })
	s := &site{t, t.TempDir(), temporary}
	writeFile(t, filepath.Join(s.folder, "in.ll"), manyKernels(t, 100))
	writeFile(t, filepath.Join(s.folder, "out.s"), []byte("earlier"))
	return s
}

// llc returns a compile that has a subtarget's process, and below that a plugin's.
func (s *site) llc(limits string, args ...string) *exec.Cmd {
	args = append(args, "in.ll", "-mcpu=gfx900", "-load-pass-plugin", program(s, "faulty"), "-passes=at<machine-ssa>(idle)")
	llc := under(s.T, limits, args...)
	llc.Dir, llc.Env = s.folder, append(os.Environ(), "TMPDIR="+s.temporary)
	return llc
}

func (s *site) output() []byte {
	output, err := s.llc(":").Output()
	if err != nil {
		s.Fatal(err)
	}
	return output
}

// checkTidy finds the processes of the site by their working folder, which they have inherited.
func (s *site) checkTidy(wantOutput []byte) {
	s.Helper()
	folder, _ := filepath.EvalSymlinks(s.folder)
	eventually(s.T, "all processes have ended", func() bool {
		links, _ := filepath.Glob("/proc/[0-9]*/cwd")
		return !slices.ContainsFunc(links, func(link string) bool {
			target, _ := os.Readlink(link)
			return target == folder
		})
	})
	files, _ := os.ReadDir(s.folder)
	if left, _ := os.ReadDir(s.temporary); len(left) > 0 || len(files) != 2 {
		s.Errorf("left behind: %v and %v", left, files)
	}
	if got, _ := os.ReadFile(filepath.Join(s.folder, "out.s")); !bytes.Equal(got, wantOutput) {
		s.Errorf("the output is %.50q, want %.50q", got, wantOutput)
	}
}

func TestFullDisk(t *testing.T) {
	s := newSite(t)
	message, err := s.llc("ulimit -f 8", "-o", "out.s").CombinedOutput() // the write fails part of the way through
	if err == nil || string(message) != "llc: error: cannot write out.s: file too large\n" {
		t.Errorf("%v with %q", err, message)
	}
	message, err = s.llc("exec >/dev/full").CombinedOutput()
	if err == nil || string(message) != "llc: error: cannot write standard output: no space left on device\n" {
		t.Errorf("%v with %q", err, message)
	}
	s.checkTidy([]byte("earlier"))
}

// As other filters do, llc ends in silence when its reader has gone.
func TestClosedPipe(t *testing.T) {
	s := newSite(t)
	reader, closed, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	reader.Close()
	defer closed.Close()
	var message strings.Builder
	printing, dumping := s.llc(":"), s.llc(":", "-print-after-all", "-o", "out.s")
	printing.Stdout, printing.Stderr, dumping.Stderr = closed, &message, closed
	for _, llc := range []*exec.Cmd{printing, dumping} {
		if err := llc.Run(); fmt.Sprint(err) != "signal: broken pipe" || message.Len() > 0 {
			t.Errorf("%v with %q", err, &message)
		}
	}
	s.checkTidy([]byte("earlier"))
}

// A built-in subtarget then runs with no child process, and a plugin is refused.
func TestUnusableTemporaryFolder(t *testing.T) {
	s := newSite(t)
	want := s.output()
	long := filepath.Join(t.TempDir(), strings.Repeat("long", 60))
	if err := os.Mkdir(long, 0o777); err != nil {
		t.Fatal(err)
	}
	for _, folder := range []string{long, "/proc", "/dev/null", "absent"} { // not even root can write in /proc
		plain, plugged := under(t, ":", "in.ll", "-mcpu=gfx900", "-o", "out.s"), s.llc(":", "-o", "out.s")
		plugged.Env = append(plugged.Env, "TMPDIR="+folder)
		plain.Dir, plain.Env = plugged.Dir, plugged.Env
		if message, err := plain.CombinedOutput(); err != nil || len(message) > 0 {
			t.Errorf("in %s: %v with %q", folder, err, message)
		}
		if message, err := plugged.CombinedOutput(); err == nil || !bytes.Contains(message, []byte("set TMPDIR")) {
			t.Errorf("in %s, with a plugin: %v with %q", folder, err, message)
		}
		s.checkTidy(want)
	}
	if left, _ := os.ReadDir(long); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

// They share the temporary folder, and even the output file.
func TestTwentyCompilesAtOnce(t *testing.T) {
	s := newSite(t)
	want := s.output()
	var group sync.WaitGroup
	for range 20 {
		llc := s.llc(":", "-o", "out.s")
		group.Go(func() {
			message, err := llc.CombinedOutput()
			if got, _ := os.ReadFile(filepath.Join(s.folder, "out.s")); err != nil || len(message) > 0 || !bytes.Equal(got, want) {
				t.Errorf("%v with %q, and %d of %d bytes", err, message, len(got), len(want))
			}
		})
	}
	group.Wait()
	s.checkTidy(want)
}
