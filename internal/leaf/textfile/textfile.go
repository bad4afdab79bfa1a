// Package textfile reads input files, and makes text as people save it look alike.
package textfile

import (
	"bytes"
	"encoding/binary"
	"unicode/utf16"
	"unicode/utf8"
)

// Normalize returns data as UTF-8 with no byte-order mark and with line feeds
// for CRLF and CR. It returns data itself if that is already so, and never changes it.
func Normalize(data []byte) []byte {
	switch {
	case bytes.HasPrefix(data, []byte{0xff, 0xfe}) || isBareUTF16(data, 1):
		data = fromUTF16(data, binary.LittleEndian)
	case bytes.HasPrefix(data, []byte{0xfe, 0xff}) || isBareUTF16(data, 0):
		data = fromUTF16(data, binary.BigEndian)
	}
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	if bytes.IndexByte(data, '\r') >= 0 {
		data = bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
		data = bytes.ReplaceAll(data, []byte("\r"), []byte("\n")) // or the first comment would swallow the file
	}
	return data
}

// isBareUTF16 reports whether data opens with four ASCII characters whose zero byte is at offset high.
func isBareUTF16(data []byte, high int) bool {
	if len(data) < 8 {
		return false
	}
	for i := 0; i < 8; i += 2 {
		if low := data[i+1-high]; data[i+high] != 0 || low == 0 || low >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

func fromUTF16(data []byte, order binary.ByteOrder) []byte {
	units := make([]uint16, len(data)/2)
	for i := range units {
		units[i] = order.Uint16(data[2*i:])
	}
	return []byte(string(utf16.Decode(units)))
}

// Binary names the kind of binary file that data is, such as "an ELF file",
// or returns "" if it may be text. Give it normalized data.
func Binary(data []byte) string {
	for _, kind := range [...]struct{ magic, name string }{
		{"\x7fELF", "an ELF file"},
		{"BC\xc0\xde", "LLVM bitcode"},
		{"\xde\xc0\x17\x0b", "LLVM bitcode"},
		{"\x03\x02\x23\x07", "a SPIR-V module"},
		{"!<arch>\n", "an archive"},
		{"__CLANG_OFFLOAD_BUNDLE__", "a clang offload bundle"},
		{"\x1f\x8b", "a gzip file"},
	} {
		if bytes.HasPrefix(data, []byte(kind.magic)) {
			return kind.name
		}
	}
	if bytes.IndexByte(data[:min(len(data), 256)], 0) >= 0 {
		return "a binary file"
	}
	return ""
}
