// Package process launches plugins, and sees to it that they leave nothing behind.
//
// A plugin's socket lies in a private folder, which is removed as soon as the host has connected.
// A plugin cannot outlive its host: on Linux the kernel kills it, and everywhere its standard input ends.
package process

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
	"github.com/hashicorp/go-plugin/runner"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/wavepipe/wavepipe/pipeline"
	"github.com/wavepipe/wavepipe/plugins/internal/protocol"
)

// ErrNoSockets says that the temporary folder cannot hold a plugin's socket.
var ErrNoSockets = errors.New("needs a Unix socket: set TMPDIR to a writable folder with a path of at most 65 bytes")

// Process is a running plugin. Its errors are phrases that follow the plugin's name.
type Process struct {
	protocol.Client
	client *plugin.Client
	child  *child
}

// Launch starts an executable and connects to it. A limit of zero is none.
// The command's environment has defaults, which the host's own overrules.
func Launch(ctx context.Context, limit time.Duration, cmd *exec.Cmd) (*Process, error) {
	const longestFolder = 65 // a socket's whole path may have 103 bytes, and go-plugin adds up to 38
	if !hasSockets || len(os.TempDir()) > longestFolder || strings.ContainsAny(os.TempDir(), "|\n") {
		return nil, ErrNoSockets
	}
	const forever = 1000 * time.Hour
	ctx, cancel := WithLimit(ctx, limit)
	defer cancel()
	p := &Process{}
	p.client = plugin.NewClient(&plugin.ClientConfig{
		HandshakeConfig:     protocol.Handshake(),
		Plugins:             protocol.Plugins(nil),
		AllowedProtocols:    []plugin.Protocol{plugin.ProtocolGRPC},
		Logger:              hclog.NewNullLogger(),
		StartTimeout:        forever,
		PluginLogBufferSize: 16,
		GRPCDialOptions:     protocol.DialOptions(),
		RunnerFunc: func(_ hclog.Logger, spec *exec.Cmd, socketFolder string) (runner.Runner, error) {
			p.child = &child{cmd: cmd, socketFolder: socketFolder, abandon: ctx}
			cmd.Env = append(cmd.Env, spec.Env...)
			return p.child, nil
		},
	})
	connection, err := p.client.Client()
	if p.child == nil {
		return nil, ErrNoSockets
	}
	os.RemoveAll(p.child.socketFolder)
	if p.child.cmd.Process == nil {
		return nil, fmt.Errorf("cannot be started: %w", rootCause(err))
	}
	if p.child.keep(); err == nil && ctx.Err() == nil {
		var dispensed any
		if dispensed, err = connection.Dispense(protocol.PluginName); err == nil {
			p.Client = dispensed.(protocol.Client)
			return p, nil
		}
	}
	defer p.Close()
	return nil, p.explainHandshake(ctx, err)
}

func rootCause(err error) error {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err
}

// WithLimit returns a context whose end Explain describes as a hang.
func WithLimit(ctx context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx) // not a deadline, which gRPC would tell the plugin of
	if limit == 0 {
		return ctx, func() { cancel(nil) }
	}
	timer := time.AfterFunc(limit, func() { cancel(fmt.Errorf("did not answer within %v (-plugin-timeout sets the limit)", limit)) })
	return ctx, func() {
		timer.Stop()
		cancel(nil)
	}
}

func (p *Process) explainHandshake(ctx context.Context, err error) error {
	line := p.child.stdout.firstLine()
	parts := strings.Split(line, "|")
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case line == "":
		return fmt.Errorf("%w before it had greeted its host; is it a wavepipe plugin?", p.ending())
	case len(parts) < 4:
		return fmt.Errorf("printed %.80q to standard output in place of its greeting; is it a wavepipe plugin?", line)
	case parts[1] != strconv.Itoa(protocol.Version):
		return fmt.Errorf("speaks version %.20s of the protocol, and this program speaks version %d; rebuild one of them", parts[1], protocol.Version)
	}
	reason, _, _ := strings.Cut(err.Error(), "\n")
	return fmt.Errorf("cannot be reached: %s", reason)
}

// Explain describes the error of a call that was made under ctx.
func (p *Process) Explain(ctx context.Context, err error) error {
	const grace = 2 * time.Second // between the socket's closing and the exit
	switch code := status.Code(err); {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.Is(err, protocol.ErrMalformed):
		return fmt.Errorf("returned a %w", err)
	case code == codes.Unavailable || code == codes.Canceled:
		select {
		case <-p.child.exited:
			return p.ending()
		case <-time.After(grace):
		}
	}
	return fmt.Errorf("failed: %s", status.Convert(err).Message())
}

// ending describes how the process has ended, with the one line of its standard error that says most.
func (p *Process) ending() error {
	<-p.child.exited
	last, rest := "", p.child.stderr.peek()
	died := func() error { return fmt.Errorf("died (%v%s)", p.child.cmd.ProcessState, last) }
	for line := range bytes.Lines(rest) {
		rest = rest[len(line):]
		if line = bytes.TrimSpace(line); len(line) > 0 {
			last = fmt.Sprintf(", saying %.200q", line)
		}
		if bytes.HasPrefix(line, []byte("panic: ")) || bytes.HasPrefix(line, []byte("fatal error: ")) || bytes.HasPrefix(line, []byte("SIG")) {
			return &pipeline.Crash{Err: died(), Stack: firstGoroutine(string(rest))}
		}
	}
	return died()
}

// firstGoroutine returns, of a Go program's last words, the stack that failed.
func firstGoroutine(trace string) string {
	_, stack, found := strings.Cut(trace, "\ngoroutine ")
	if stack, _, _ = strings.Cut(stack, "\n\n"); !found {
		return ""
	}
	return "goroutine " + stack
}

// HasEnded reports whether the process is gone.
func (p *Process) HasEnded() bool {
	select {
	case <-p.child.exited:
		return true
	default:
		return false
	}
}

// Output returns what the plugin has printed since the last call.
func (p *Process) Output() (stdout, stderr []byte) {
	return p.child.stdout.take(), p.child.stderr.take()
}

// Close kills the process and waits for it.
func (p *Process) Close() {
	_ = p.child.Kill(context.Background()) // it has no error
	go p.client.Kill()                     // all that is left is to close the connection
}
