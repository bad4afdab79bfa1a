// Package textfile reads and writes files, and makes text as people save it look alike.
package textfile

import (
	"bytes"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Normalize returns data as UTF-8 with no byte-order mark and with line feeds
// for CRLF and CR. It returns data itself if that is already so, and never changes it.
func Normalize(data []byte) []byte {
	if len(data) > 0 && data[0] >= utf8.RuneSelf { // spares other text a copy
		data, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), data) // it replaces what it cannot decode
	}
	if bytes.IndexByte(data, '\r') >= 0 {
		data = bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
		data = bytes.ReplaceAll(data, []byte("\r"), []byte("\n")) // or the first comment would swallow the file
	}
	return data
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
		return "a binary file (or UTF-16 with no byte-order mark)"
	}
	return ""
}
