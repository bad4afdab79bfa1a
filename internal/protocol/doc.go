// Package protocol is the Go form of plugins/protocol/wavepipe.proto.
package protocol

//go:generate protoc -I ../../plugins/protocol --go_out=paths=source_relative:. wavepipe.proto
//go:generate protoc -I ../../plugins/protocol --python_out=../../examples/plugins/python wavepipe.proto
