package protocol

import (
	"fmt"
	"os"
	"strings"

	"github.com/wavepipe/wavepipe/internal/leaf/textfile"
)

// Contents returns the file's bytes, wherever they are.
func (f *File) Contents() ([]byte, error) {
	if f.Path == "" {
		return f.Data, nil
	}
	data, err := textfile.Read(f.Path)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", f.Name, err)
	}
	return data, nil
}

// ValidText makes a string fit for a message, whose strings must be UTF-8.
func ValidText(s string) string { return strings.ToValidUTF8(s, "\ufffd") }

// Size returns the file's length in bytes, or 0 if it cannot be told.
func (f *File) Size() int64 {
	if info, err := os.Stat(f.GetPath()); err == nil {
		return info.Size()
	}
	return int64(len(f.GetData()))
}
