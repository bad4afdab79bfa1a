package protocol

import (
	"context"
	"errors"
	"io"

	"github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"
)

// Version is the protocol's number in go-plugin's handshake.
const Version = 1

// The environment of a plugin has CookieKey=CookieValue.
const (
	CookieKey   = "WAVEPIPE_PLUGIN"
	CookieValue = "wavepipe"
)

const (
	serviceName    = "wavepipe.v1.Plugin"
	chunkSize      = 31 << 10 // gRPC clears a buffer of 1 MiB for anything over 32 KiB
	maxMessageSize = 1<<31 - 1
	// window is large and fixed, which spares gRPC's probing for one.
	window = 4 << 20
)

// Handshake is what host and plugin must agree on.
func Handshake() plugin.HandshakeConfig {
	return plugin.HandshakeConfig{ProtocolVersion: Version, MagicCookieKey: CookieKey, MagicCookieValue: CookieValue}
}

// Server is the plugin's side of the service.
type Server interface {
	Describe() *Description
	RunPass(context.Context, *PassRequest) *PassResponse
	Compile(context.Context, *CompileRequest, io.Writer) *CompileResponse
}

// PluginName is the one entry of Plugins.
const PluginName = "wavepipe"

// Plugins returns the set that go-plugin serves; a host, which is dispensed a Client, passes nil.
func Plugins(s Server) plugin.PluginSet { return plugin.PluginSet{PluginName: adapter{server: s}} }

// NewGRPCServer makes the server that Plugins are served by.
func NewGRPCServer(options []grpc.ServerOption) *grpc.Server {
	return grpc.NewServer(append(options, grpc.StaticStreamWindowSize(window), grpc.StaticConnWindowSize(window))...)
}

// DialOptions are the host's counterpart.
func DialOptions() []grpc.DialOption {
	return []grpc.DialOption{grpc.WithStaticStreamWindowSize(window), grpc.WithStaticConnWindowSize(window), grpc.WithIdleTimeout(0), grpc.WithNoProxy()}
}

type adapter struct {
	plugin.NetRPCUnsupportedPlugin
	server Server
}

func (adapter) GRPCClient(_ context.Context, _ *plugin.GRPCBroker, conn *grpc.ClientConn) (any, error) {
	return Client{conn}, nil
}

func (a adapter) GRPCServer(_ *plugin.GRPCBroker, s *grpc.Server) error {
	describe := func(_ any, _ context.Context, decode func(any) error, _ grpc.UnaryServerInterceptor) (any, error) {
		return a.server.Describe(), decode(&DescribeRequest{})
	}
	runPass := func(_ any, stream grpc.ServerStream) error {
		request := &PassRequest{}
		if err := receive(stream, request, io.Discard); err != nil {
			return err
		}
		return send(stream, a.server.RunPass(stream.Context(), request))
	}
	compile := func(_ any, stream grpc.ServerStream) error {
		request := &CompileRequest{}
		if err := receive(stream, request, io.Discard); err != nil {
			return err
		}
		return send(stream, a.server.Compile(stream.Context(), request, &logWriter{stream: stream}))
	}
	s.RegisterService(&grpc.ServiceDesc{
		ServiceName: serviceName,
		Methods:     []grpc.MethodDesc{{MethodName: "Describe", Handler: describe}},
		Streams: []grpc.StreamDesc{
			{StreamName: "RunPass", Handler: runPass, ClientStreams: true, ServerStreams: true},
			{StreamName: "Compile", Handler: compile, ClientStreams: true, ServerStreams: true},
		},
	}, nil)
	return nil
}

// Client is the host's side of the service.
type Client struct{ conn *grpc.ClientConn }

// Describe asks what the plugin offers.
func (c Client) Describe(ctx context.Context) (*Description, error) {
	description := &Description{}
	return description, c.conn.Invoke(ctx, "/"+serviceName+"/Describe", &DescribeRequest{}, description)
}

// RunPass runs a pass on a module or a batch of functions.
func (c Client) RunPass(ctx context.Context, request *PassRequest) (*PassResponse, error) {
	response := &PassResponse{}
	return response, c.exchange(ctx, "RunPass", request, response, io.Discard)
}

// Compile asks a subtarget for a whole compile.
func (c Client) Compile(ctx context.Context, request *CompileRequest, log io.Writer) (*CompileResponse, error) {
	response := &CompileResponse{}
	return response, c.exchange(ctx, "Compile", request, response, log)
}

func (c Client) exchange(ctx context.Context, method string, request, response proto.Message, log io.Writer) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := c.conn.NewStream(ctx, &grpc.StreamDesc{ClientStreams: true, ServerStreams: true}, "/"+serviceName+"/"+method)
	if err != nil {
		return err
	}
	if err := send(stream, request); err != nil && !errors.Is(err, io.EOF) { // after EOF, receiving gives the reason
		return err
	}
	if err := stream.CloseSend(); err != nil {
		return err
	}
	return receive(stream, response, log)
}

// Prepare makes protobuf build the tables for a compile's messages, for a process that is waiting anyway.
func Prepare() {
	for _, m := range []proto.Message{&Chunk{}, &CompileRequest{Input: &File{}, Instruments: &Instruments{}}, &CompileResponse{}} {
		proto.Size(m)
	}
}
