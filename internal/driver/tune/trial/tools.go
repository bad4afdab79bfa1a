package trial

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/google/shlex"

	"github.com/wavepipe/wavepipe/plugins/host"
)

// Tools is what a bench's operator lets it use. The zero value allows nothing but the built-in compiler and simulator.
type Tools struct {
	// ROCm is the folder of the device libraries.
	ROCm string

	plugins  map[Digest]plugin
	commands map[string][]string
}

type plugin struct{ path, stamp string }

// stampOf changes when a file is replaced.
func stampOf(path string) string {
	info, err := os.Stat(path)
	if err != nil {
		return ""
	}
	return fmt.Sprint(info.Size(), info.ModTime().UnixNano())
}

// Forbidden is the error for a task that needs what is not among the tools.
type Forbidden struct{ What, Flag string }

func (f Forbidden) Error() string {
	return fmt.Sprintf("the worker was not given %s; its operator can do that with %s", f.What, f.Flag)
}

// AllowPlugins adds the named plugins and those of the plugin path, and returns what a build calls them.
func (t *Tools) AllowPlugins(names []string) (files []File, err error) {
	paths, err := host.Discover(names)
	if err != nil {
		return nil, err
	}
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			return nil, fmt.Errorf("cannot load plugin: %w", err)
		}
		if t.plugins == nil {
			t.plugins = map[Digest]plugin{}
		}
		file := File{filepath.Base(path), DigestOf(data)}
		files, t.plugins[file.Digest] = append(files, file), plugin{path, stampOf(path)}
	}
	return files, nil
}

// AllowCommand adds a compiler or a measuring command, with exactly these arguments.
func (t *Tools) AllowCommand(command string) error {
	words, err := shlex.Split(command)
	if err != nil || len(words) == 0 {
		return fmt.Errorf("%q is not a command", command)
	}
	if words[0], err = exec.LookPath(words[0]); err != nil {
		return fmt.Errorf("cannot run %q: %w", command, err)
	}
	if t.commands == nil {
		t.commands = map[string][]string{}
	}
	t.commands[command] = words
	return nil
}

// Stamp changes when the program of a command is replaced.
func (t *Tools) Stamp(command string) string {
	if words := t.commands[command]; words != nil {
		return stampOf(words[0])
	}
	return ""
}

// Plugins returns the paths of a build's plugins.
func (t *Tools) Plugins(files []File) (paths []string, err error) {
	for _, file := range files {
		plugin, ok := t.plugins[file.Digest]
		if !ok {
			what := fmt.Sprintf("the plugin %s with the SHA-256 %s", file.Name, file.Digest)
			return nil, Forbidden{what, "-load-pass-plugin"}
		}
		if stampOf(plugin.path) != plugin.stamp {
			return nil, fmt.Errorf("the plugin %s has changed since this program started", plugin.path)
		}
		paths = append(paths, plugin.path)
	}
	return paths, nil
}

func (t *Tools) check(task Task) error {
	for _, command := range []string{task.Build.Command, task.Measure} {
		if command != "" && t.commands[command] == nil {
			return Forbidden{fmt.Sprintf("the command %q", command), "-allow-command"}
		}
	}
	if task.Build.LinkROCm && t.ROCm == "" {
		return Forbidden{"ROCm's device libraries", "-link-rocm"}
	}
	_, err := t.Plugins(task.Build.Plugins)
	return err
}

// Identity is the same for two programs only if they have the same compiler and simulator: it is the versions
// of our modules if the program was installed by version, and otherwise the digest of its file.
func Identity() (string, error) {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Sum != "" {
		ours := slices.DeleteFunc(append(slices.Clone(info.Deps), &info.Main), func(m *debug.Module) bool {
			return !strings.HasPrefix(info.Main.Path, m.Path)
		})
		var versions []string
		for _, m := range ours {
			versions = append(versions, m.Version)
		}
		return strings.Join(versions, "+"), nil
	}
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	data, err := os.ReadFile(self)
	return string(DigestOf(data)[:16]), err
}
