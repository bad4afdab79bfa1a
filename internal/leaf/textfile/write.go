package textfile

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// Write replaces a regular file in one step, so that a failure leaves the earlier one.
// So it is behind a symbolic link, but a device, a pipe or a file of /proc is written to as it is.
func Write(path string, data []byte) error {
	write, target := replace, path
	descriptor := strings.HasPrefix(path, "/dev/") || strings.HasPrefix(path, "/proc/")
	if behind, err := filepath.EvalSymlinks(path); err == nil && !descriptor {
		target = behind
	}
	if old, err := os.Lstat(target); err == nil && !old.Mode().IsRegular() {
		write = os.WriteFile
	}
	if err := write(target, data, 0o666); err != nil {
		return fmt.Errorf("cannot write %s: %w", path, reason(err))
	}
	return nil
}
