package protocol

import (
	"fmt"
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
