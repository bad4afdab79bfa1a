// Package protocol is the Go form of plugins/protocol/wavepipe.proto.
package protocol

//go:generate protoc -I ../../protocol --go_out=paths=source_relative:. wavepipe.proto
//go:generate protoc -I ../../protocol --python_out=../../../examples/plugins/python wavepipe.proto
