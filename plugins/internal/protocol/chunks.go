package protocol

import (
	"errors"
	"fmt"
	"io"
	"slices"
	sync "sync"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/wavepipe/wavepipe/internal/leaf/table"
)

type stream interface {
	SendMsg(any) error
	RecvMsg(any) error
}

func send(s stream, m proto.Message) error {
	parts, err := marshal(m)
	for _, part := range parts {
		for data := range slices.Chunk(part, chunkSize) {
			if err == nil {
				err = s.SendMsg(&Chunk{Data: data})
			}
		}
	}
	return err
}

// marshal returns a message's encoding in parts. A long field of bytes, such as a module or an object, is not copied.
func marshal(m proto.Message) (parts [][]byte, err error) {
	message := m.ProtoReflect()
	rest := message.New()
	for field, value := range message.Range {
		if isBytes(field) && len(value.Bytes()) > chunkSize {
			head := protowire.AppendTag(nil, field.Number(), protowire.BytesType)
			parts = append(parts, protowire.AppendVarint(head, uint64(len(value.Bytes()))), value.Bytes())
		} else {
			rest.Set(field, value)
		}
	}
	data, err := proto.Marshal(rest.Interface())
	return append(parts, data), err
}

// unmarshal leaves the long fields of bytes that open a message, as marshal has them, in data.
func unmarshal(data []byte, m proto.Message) error {
	for message := m.ProtoReflect(); len(data) > chunkSize; {
		number, kind, tagSize := protowire.ConsumeTag(data)
		field := message.Descriptor().Fields().ByNumber(number)
		if tagSize < 0 || kind != protowire.BytesType || field == nil || !isBytes(field) {
			break
		}
		value, size := protowire.ConsumeBytes(data[tagSize:])
		if size < 0 {
			break
		}
		message.Set(field, protoreflect.ValueOfBytes(slices.Clip(value)))
		data = data[tagSize+size:]
	}
	return proto.UnmarshalOptions{Merge: true}.Unmarshal(data, m)
}

func isBytes(field protoreflect.FieldDescriptor) bool {
	return field.Kind() == protoreflect.BytesKind && !field.IsList()
}

// ErrMalformed marks bytes that are not the message they should be.
var ErrMalformed = errors.New("malformed message")

// announced guesses how much follows a message's first chunk, if that is the head of a long field.
func announced(first []byte) int {
	const otherFields, mostTrusted = 4 << 10, 256 << 20
	_, kind, tagSize := protowire.ConsumeTag(first)
	if tagSize < 0 || kind != protowire.BytesType {
		return 0
	}
	if length, size := protowire.ConsumeVarint(first[tagSize:]); tagSize+size == len(first) {
		return int(min(length, mostTrusted)) + otherFields
	}
	return 0
}

func receive(s stream, m proto.Message, log io.Writer) error {
	var data []byte
	for {
		chunk := &Chunk{}
		if err := s.RecvMsg(chunk); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		if len(chunk.Log) > 0 {
			_, _ = log.Write(chunk.Log) // a dump that cannot be shown does not fail a compile
		}
		if len(data)+len(chunk.Data) > maxMessageSize {
			return fmt.Errorf("%w: longer than the limit of %d bytes", ErrMalformed, maxMessageSize)
		}
		room := len(chunk.Data)
		if len(data) == 0 {
			room += announced(chunk.Data)
		}
		data = append(table.Spare(data, room), chunk.Data...)
	}
	if err := unmarshal(data, m); err != nil {
		return fmt.Errorf("%w: %v", ErrMalformed, err)
	}
	return nil
}

type logWriter struct {
	mutex  sync.Mutex
	stream stream
}

func (w *logWriter) Write(text []byte) (int, error) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	for part := range slices.Chunk(text, chunkSize) {
		if err := w.stream.SendMsg(&Chunk{Log: part}); err != nil {
			return 0, err
		}
	}
	return len(text), nil
}
