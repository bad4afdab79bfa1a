// Package atomicfile writes output files so that a failure leaves the earlier file as it was.
package atomicfile

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// Write replaces the file at path, through symbolic links and keeping its permissions.
// A device or a pipe is written to as it is.
func Write(path string, data []byte) error {
	err := write(path, data)
	if err == nil {
		return nil
	}
	if cause := errors.Unwrap(err); cause != nil {
		err = cause
	}
	return fmt.Errorf("cannot write %s: %w", path, err)
}

func write(path string, data []byte) error {
	old, err := os.Stat(path)
	if exists := err == nil; exists && (!old.Mode().IsRegular() || isDescriptor(path)) {
		return os.WriteFile(path, data, 0o666)
	}
	path = followLinks(path)
	file, err := os.OpenFile(filepath.Join(filepath.Dir(path), ".wavepipe-"+rand.Text()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	if old != nil {
		_ = file.Chmod(old.Mode().Perm()) // some file systems have no permissions
	}
	_, err = file.Write(data)
	if closeError := file.Close(); err == nil {
		err = closeError
	}
	if err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		os.Remove(file.Name())
	}
	return err
}

func isDescriptor(path string) bool {
	return strings.HasPrefix(path, "/dev/std") || strings.HasPrefix(path, "/dev/fd/") || strings.HasPrefix(path, "/proc/")
}

// followLinks also follows a link whose target does not exist yet.
func followLinks(path string) string {
	const most = 40
	for range most {
		folder, err := filepath.EvalSymlinks(filepath.Dir(path))
		target, notLink := os.Readlink(path)
		if err != nil || notLink != nil {
			break
		}
		if path = target; !filepath.IsAbs(target) {
			path = filepath.Join(folder, target)
		}
	}
	return path
}
