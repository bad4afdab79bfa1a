// Package devserver runs Temporal's own development server for a test.
package devserver

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/wavepipe/wavepipe/test/testenv"
)

// Server keeps its state in a file, so it can be killed and started again.
type Server struct {
	Address string
	// CPU is the processor time of the processes that have ended.
	CPU time.Duration

	t       testing.TB
	folder  string
	process *exec.Cmd
	ended   chan struct{}
}

// Start returns a server on a free port, and keeps the user's own settings for Temporal out of the test.
func Start(t testing.TB) *Server {
	s := &Server{t: t, folder: t.TempDir()}
	for _, setting := range os.Environ() {
		if name, _, _ := strings.Cut(setting, "="); strings.HasPrefix(name, "TEMPORAL_") {
			t.Setenv(name, "")
			os.Unsetenv(name)
		}
	}
	t.Setenv("TEMPORAL_CONFIG_FILE", filepath.Join(s.folder, "none.toml"))
	s.Address = freeAddress(t)
	t.Cleanup(s.Kill)
	s.Restart()
	return s
}

// freeAddress keeps below the ports that the system hands out, one of which anything may take while the server is down.
func freeAddress(t testing.TB) (address string) {
	const first, count, tries = 20000, 10000, 100
	for try := 1; ; try++ {
		address = fmt.Sprint("127.0.0.1:", first+rand.IntN(count))
		if listener, err := net.Listen("tcp", address); err == nil {
			listener.Close()
			return address
		} else if try == tries {
			t.Fatal(err)
		}
	}
}

// Kill gives the server no time to tidy up.
func (s *Server) Kill() {
	if s.process != nil {
		_ = s.process.Process.Kill()
		<-s.ended
		s.CPU += s.process.ProcessState.UserTime() + s.process.ProcessState.SystemTime()
		s.process = nil
	}
}

// Restart returns once the server is ready. The server picks further ports by itself, and ends if it loses a race for one.
func (s *Server) Restart() {
	const tries = 4
	for try := 1; ; try++ {
		var log bytes.Buffer
		if s.Kill(); s.launch(&log) {
			return
		}
		if s.Kill(); try == tries {
			s.t.Fatalf("the server does not start: %s", &log)
		}
		s.t.Logf("the server is started again, after: %s", &log)
	}
}

// launch reports whether the server has come to answer.
func (s *Server) launch(log io.Writer) bool {
	temporal := testenv.Program(s.t, "temporal")
	ip, port, _ := net.SplitHostPort(s.Address)
	process, ended := exec.Command(temporal, "server", "start-dev", "--headless", "--ip", ip, "--port", port,
		"--db-filename", filepath.Join(s.folder, "temporal.db")), make(chan struct{})
	process.Stdout, process.Stderr = log, log
	if err := process.Start(); err != nil {
		s.t.Fatal(err)
	}
	s.process, s.ended = process, ended
	go func() {
		_ = process.Wait()
		close(ended)
	}()
	for patience := time.After(time.Minute); exec.Command(temporal, "workflow", "count", "--address", s.Address).Run() != nil; {
		select {
		case <-ended:
			return false
		case <-patience:
			return false
		case <-time.After(200 * time.Millisecond):
		}
	}
	return true
}
