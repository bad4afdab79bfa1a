// Rawbytes is a plugin for tests. It does without the SDK, and so can answer with anything.
package main

import (
	"context"
	"os"

	"github.com/hashicorp/go-plugin"

	"github.com/wavepipe/wavepipe/plugins/internal/protocol"
)

type raw struct{ protocol.Server }

func main() {
	handshake := protocol.Handshake()
	if os.Getenv("FROM_THE_FUTURE") != "" {
		handshake.ProtocolVersion++
	}
	plugin.Serve(&plugin.ServeConfig{HandshakeConfig: handshake, Plugins: protocol.Plugins(raw{}), GRPCServer: protocol.NewGRPCServer})
}

func (raw) Describe() *protocol.Description {
	options := []*protocol.Option{{Name: "as", Kind: protocol.Option_STRING}}
	return &protocol.Description{Passes: []*protocol.Pass{{Name: "raw", Options: options}, {Name: "raw-ir", Kind: protocol.Pass_IR}}}
}

func (raw) RunPass(_ context.Context, request *protocol.PassRequest) *protocol.PassResponse {
	response := &protocol.PassResponse{Functions: request.Functions, Module: []byte("define what")}
	for i, f := range request.Functions {
		switch as := request.Options["as"]; {
		case f.Name != "k3":
		case as == "text":
			f.Text = []byte("func @k3 {\nbb0:\n  v_frobnicate\n}")
		case as == "compact":
			f.Compact = []byte{1, 2, 3}
		case as == "short":
			response.Functions = request.Functions[:i]
		}
	}
	return response
}
