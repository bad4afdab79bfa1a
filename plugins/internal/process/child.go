package process

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"

	"github.com/wavepipe/wavepipe/internal/leaf/timerslack"
	"github.com/wavepipe/wavepipe/plugins/internal/protocol"
)

// child is a go-plugin runner that keeps the process's output for messages and ties its life to ours.
type child struct {
	cmd          *exec.Cmd
	socketFolder string
	// The child is killed if abandon ends before keep is called.
	abandon context.Context
	keep    func() bool

	stdout, stderr *capture
	exited         chan struct{}
	leadsGroup     bool
	kill           sync.Once
}

func (c *child) Start(context.Context) (err error) {
	if c.stdout, err = newCapture(true); err != nil {
		return err
	}
	if c.stderr, err = newCapture(false); err != nil {
		c.stdout.close()
		return err
	}
	c.cmd.Stdout, c.cmd.Stderr, c.exited = c.stdout.writer, c.stderr.writer, make(chan struct{})
	// A plugin's plugins stay in its group, so that one signal ends them all.
	c.leadsGroup = os.Getenv(protocol.CookieKey) == ""
	c.cmd.SysProcAttr = attributes(c.leadsGroup)
	started := make(chan error)
	go c.supervise(started)
	if err := <-started; err != nil {
		return err
	}
	c.keep = context.AfterFunc(c.abandon, func() { _ = c.Kill(context.Background()) })
	return nil
}

func (c *child) supervise(started chan<- error) {
	runtime.LockOSThread() // Linux kills the child when the thread that started it ends
	defer runtime.UnlockOSThread()
	defer close(c.exited)
	defer c.stdout.close()
	defer c.stderr.close()
	prepareToStart()
	_, err := c.cmd.StdinPipe() // held open and never written, until Wait closes it
	if err == nil {
		err = timerslack.While(func(bool) error { return c.cmd.Start() })
	}
	if started <- err; err == nil {
		_ = c.cmd.Wait() // ProcessState says how it ended
		c.signal()
	}
}

func (c *child) signal() {
	c.kill.Do(func() {
		if c.leadsGroup {
			killGroup(c.cmd.Process.Pid)
		}
		_ = c.cmd.Process.Kill() // it may have ended
	})
}

func (c *child) Kill(ctx context.Context) error {
	c.signal()
	return c.Wait(ctx)
}

func (c *child) Wait(context.Context) error {
	<-c.exited
	return nil
}

func (c *child) Stdout() io.ReadCloser           { return io.NopCloser(c.stdout) }
func (c *child) Stderr() io.ReadCloser           { return io.NopCloser(strings.NewReader("")) }
func (c *child) Name() string                    { return c.cmd.Path }
func (c *child) ID() string                      { return strconv.Itoa(c.cmd.Process.Pid) }
func (c *child) Diagnose(context.Context) string { return "" }

func (c *child) PluginToHost(network, address string) (string, string, error) {
	if network != "unix" || filepath.Dir(address) != filepath.Clean(c.socketFolder) {
		return "", "", errors.New("it must listen on a Unix socket in PLUGIN_UNIX_SOCKET_DIR")
	}
	return network, address, nil
}

func (c *child) HostToPlugin(network, address string) (string, string, error) {
	return network, address, nil
}
