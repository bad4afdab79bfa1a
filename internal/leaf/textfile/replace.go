//go:build !windows

package textfile

import (
	"cmp"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
)

// replace is renameio.WriteFile without its wait for the disk, which takes longer than a small compile.
func replace(path string, data []byte, mode os.FileMode) error {
	file, err := renameio.NewPendingFile(path,
		renameio.WithTempDir(filepath.Dir(path)), renameio.WithPermissions(mode), renameio.WithExistingPermissions())
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.Write(data)
	if err = cmp.Or(err, file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}
