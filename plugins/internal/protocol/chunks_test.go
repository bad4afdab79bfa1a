package protocol

import (
	"bytes"
	"testing"

	"google.golang.org/protobuf/proto"
)

// Either side may be a plugin that uses protobuf's own functions.
func TestLongFieldsAreEncodedAsUsual(t *testing.T) {
	for _, size := range []int{0, 1, chunkSize, chunkSize + 1, 5 * chunkSize} {
		want := &CompileResponse{
			Output: bytes.Repeat([]byte("o"), size), Report: bytes.Repeat([]byte("r"), 2*size), Error: "message",
		}
		parts, err := marshal(want)
		if err != nil {
			t.Fatal(err)
		}
		usual, _ := proto.Marshal(want)
		for _, data := range [][]byte{bytes.Join(parts, nil), usual} {
			for _, decode := range []func([]byte, proto.Message) error{unmarshal, proto.Unmarshal} {
				got := &CompileResponse{}
				if err := decode(data, got); err != nil || !proto.Equal(got, want) {
					t.Errorf("a field of %d bytes has changed: %v", size, err)
				}
			}
			if unmarshal(data[:max(len(data)/4, 1)], &CompileResponse{}) == nil {
				t.Errorf("a quarter of %d bytes was taken for a message", len(data))
			}
		}
	}
}
