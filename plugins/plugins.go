// Package plugins turns passes and subtargets into programs that llc and opt load:
//
//	func main() { plugins.Serve(myPass) }
//
// The same pass value links into a Go program with [pipeline.Offer]. See docs/plugins.md.
package plugins

import (
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"sync"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/wavepipe/wavepipe/internal/driver"
	"github.com/wavepipe/wavepipe/internal/leaf/gctune"
	"github.com/wavepipe/wavepipe/pipeline"
	"github.com/wavepipe/wavepipe/plugins/internal/passhost"
	"github.com/wavepipe/wavepipe/plugins/internal/process"
	"github.com/wavepipe/wavepipe/plugins/internal/protocol"
)

// Serve is the whole main of a plugin of Module, Func and Machine passes. It does not return.
//
// An IR pass sees the whole module. A machine pass sees its function and the target;
// the context's Func and Module have the functions' names and nothing else.
func Serve(passes ...*pipeline.Pass) {
	if _, err := pipeline.NewCatalogue(passes, nil); err != nil {
		exit(err.Error())
	}
	for _, p := range passes {
		if p.Select != nil || p.Emit != nil {
			exit(fmt.Sprintf("pass '%s' selects or emits, which only a subtarget's passes can; see ServeSubtargets", p.Name))
		}
	}
	serve(&server{passes: passes})
}

// ServeSubtargets is the whole main of a plugin that compiles for chips of its own. It does not return.
func ServeSubtargets(subtargets ...pipeline.Subtarget) {
	serve(&server{driver: driver.Driver{Subtargets: subtargets}})
}

func exit(message string) {
	fmt.Fprintln(os.Stderr, message)
	os.Exit(1)
}

func serve(s *server) {
	if os.Getenv(protocol.CookieKey) != protocol.CookieValue {
		exit(fmt.Sprintf("This is a plugin for wavepipe's llc and opt. Load it with -load-pass-plugin=%s", os.Args[0]))
	}
	gctune.ForOneCompile(0)
	go func() {
		process.AwaitHost()
		os.Exit(1)
	}()
	stdout, stderr := os.Stdout, os.Stderr
	connected := sync.OnceFunc(func() {
		// go-plugin has diverted both to a stream of its own, from which the host could not tell which pass printed.
		os.Stdout, os.Stderr = stdout, stderr
	})
	newServer := func(options []grpc.ServerOption) *grpc.Server {
		return protocol.NewGRPCServer(append(options, grpc.Creds(onConnect{insecure.NewCredentials(), connected})))
	}
	plugin.Serve(&plugin.ServeConfig{
		HandshakeConfig: protocol.Handshake(),
		Plugins:         protocol.Plugins(s),
		GRPCServer:      newServer,
		Logger:          hclog.New(&hclog.LoggerOptions{Level: hclog.Error, Output: stderr, DisableTime: true}),
	})
	os.Exit(0)
}

// onConnect calls a function when the host has connected, before any of its messages is read.
type onConnect struct {
	credentials.TransportCredentials
	connected func()
}

func (c onConnect) ServerHandshake(conn net.Conn) (net.Conn, credentials.AuthInfo, error) {
	c.connected()
	return c.TransportCredentials.ServerHandshake(conn)
}

type server struct {
	passes []*pipeline.Pass
	driver driver.Driver
	tuned  sync.Once

	mutex  sync.Mutex
	runner runner
}

func (s *server) Describe() *protocol.Description {
	description := &protocol.Description{}
	for _, p := range s.passes {
		description.Passes = append(description.Passes, passhost.DescribePass(p))
	}
	for _, subtarget := range s.driver.Subtargets {
		description.Subtargets = append(description.Subtargets, &protocol.Subtarget{Name: subtarget.Name, Chips: subtarget.Chips})
	}
	return description
}

func (s *server) Compile(ctx context.Context, request *protocol.CompileRequest, log io.Writer) *protocol.CompileResponse {
	s.tuned.Do(func() { gctune.ForOneCompile(request.Input.Size()) })
	gctune.GrowStack()
	return s.driver.Serve(ctx, request, log)
}

func (s *server) RunPass(ctx context.Context, request *protocol.PassRequest) *protocol.PassResponse {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, p := range s.passes {
		if p.Name == request.Pass {
			return s.runner.serve(ctx, p, request)
		}
	}
	return &protocol.PassResponse{Error: fmt.Sprintf("the plugin has no pass %q", request.Pass)}
}
