// Package devserver runs Temporal's own development server for a test.
package devserver

import (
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
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	s.Address = listener.Addr().String()
	listener.Close()
	t.Cleanup(s.Kill)
	s.Restart()
	return s
}

// Kill gives the server no time to tidy up.
func (s *Server) Kill() {
	if s.process != nil {
		_ = s.process.Process.Kill()
		_ = s.process.Wait()
		s.CPU += s.process.ProcessState.UserTime() + s.process.ProcessState.SystemTime()
		s.process = nil
	}
}

// Restart returns once the server is ready.
func (s *Server) Restart() {
	s.Kill()
	temporal := testenv.Program(s.t, "temporal")
	ip, port, _ := net.SplitHostPort(s.Address)
	process := exec.Command(temporal, "server", "start-dev", "--headless", "--ip", ip, "--port", port,
		"--db-filename", filepath.Join(s.folder, "temporal.db"))
	if err := process.Start(); err != nil {
		s.t.Fatal(err)
	}
	s.process = process
	for began := time.Now(); ; time.Sleep(200 * time.Millisecond) {
		out, err := exec.Command(temporal, "workflow", "count", "--address", s.Address).CombinedOutput()
		if err == nil {
			return
		} else if time.Since(began) > 2*time.Minute {
			s.t.Fatalf("the server does not start: %s", out)
		}
	}
}
