package protocol

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
)

// Contents returns the file's bytes, wherever they are.
func (f *File) Contents() ([]byte, error) {
	if f.Path == "" {
		return f.Data, nil
	}
	data, err := os.ReadFile(f.Path)
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		err = fmt.Errorf("cannot read %s: %w", f.Name, pathError.Err)
	}
	return data, err
}

// ValidText makes a string fit for a message, whose strings must be UTF-8.
func ValidText(s string) string { return strings.ToValidUTF8(s, "\ufffd") }
