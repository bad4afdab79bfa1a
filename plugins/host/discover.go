package host

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

// pathVariable lists plugins, and folders in which every executable is one.
const pathVariable = "WAVEPIPE_PLUGIN_PATH"

// Discover returns the absolute paths of the named plugins and of those in pathVariable, each once.
// Unlike in PATH, an empty entry does not mean the current folder.
func Discover(named []string) (paths []string, err error) {
	var seen []os.FileInfo
	add := func(path string) error {
		info, err := os.Stat(path)
		switch {
		case err != nil:
			return errors.Unwrap(err)
		case !info.Mode().IsRegular() || info.Mode()&0o111 == 0:
			return errors.New("it is not an executable file")
		case slices.ContainsFunc(seen, func(other os.FileInfo) bool { return os.SameFile(info, other) }):
			return nil
		}
		path, err = filepath.Abs(path)
		seen, paths = append(seen, info), append(paths, path)
		return err
	}
	for _, path := range named {
		if err := add(path); err != nil {
			return nil, fmt.Errorf("cannot load plugin %s: %w", path, err)
		}
	}
	for _, entry := range filepath.SplitList(os.Getenv(pathVariable)) {
		if entry == "" || add(entry) == nil {
			continue
		}
		files, _ := os.ReadDir(entry) // as in PATH, what is not there is passed over
		for _, file := range files {
			_ = add(filepath.Join(entry, file.Name()))
		}
	}
	return paths, nil
}
