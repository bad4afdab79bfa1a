// Package packed guards the MessagePack decoder, which allocates whatever a document announces.
package packed

import (
	"bytes"
	"errors"

	"github.com/vmihailenco/msgpack/v5"
	"github.com/vmihailenco/msgpack/v5/msgpcode"
)

// IsMap reports whether a first byte is that of a map.
func IsMap(c byte) bool {
	return msgpcode.IsFixedMap(c) || c == msgpcode.Map16 || c == msgpcode.Map32
}

// IsArray reports whether a first byte is that of an array.
func IsArray(c byte) bool {
	return msgpcode.IsFixedArray(c) || c == msgpcode.Array16 || c == msgpcode.Array32
}

// Check makes sure that a document holds all the items it announces and is not nested absurdly,
// so that decoding it takes memory in proportion to its size.
func Check(data []byte) error {
	const maxDepth = 32
	d := msgpack.NewDecoder(bytes.NewReader(data))
	for left := []int{1}; len(left) > 0; {
		top := len(left) - 1
		if left[top] <= 0 {
			left = left[:top]
			continue
		}
		left[top]--
		code, err := d.PeekCode()
		n := 0
		switch {
		case err != nil:
		case top > maxDepth:
			err = errors.New("nested too deeply")
		case IsMap(code):
			n, err = d.DecodeMapLen()
			n *= 2
		case IsArray(code):
			n, err = d.DecodeArrayLen()
		default:
			err = d.Skip()
		}
		if err != nil {
			return err
		}
		left = append(left, n)
	}
	return nil
}
