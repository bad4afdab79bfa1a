// Package worker lets one process serve many runs of a program, by the protocol of Bazel's persistent workers.
// Requests and responses may also carry files, so that a run need touch no disk. docs/worker.md has the messages.
package worker

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/wavepipe/wavepipe/internal/leaf/textfile"
)

// Standard names a run's standard input or output.
const Standard = "-"

// Call is one run of a program: its arguments, and the files that it sees.
type Call struct {
	Args []string
	// Log stands for standard error.
	Log io.Writer

	served   bool
	folder   string
	given    map[string][]byte
	returned []string

	mutex   sync.Mutex
	log     bytes.Buffer
	written []file
}

type file struct {
	name string
	data []byte
}

// Direct returns the call of a program that serves only its own command line.
func Direct(args []string) *Call { return &Call{Args: args, Log: os.Stderr} }

// Path returns where a name leads on the disk, or "" if it does not.
func (c *Call) Path(name string) string {
	if _, given := c.given[name]; given || name == Standard {
		return ""
	}
	if c.folder == "" || filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(c.folder, name)
}

// Read returns a file's contents. Its error does not name the file.
func (c *Call) Read(name string) ([]byte, error) {
	switch data, given := c.given[name]; {
	case given:
		return data, nil
	case name != Standard:
		return textfile.Read(c.Path(name))
	case c.served:
		return nil, errors.New("the request has no file named -")
	}
	return textfile.ReadOpen(os.Stdin)
}

// Write replaces a file, or adds to standard output. It keeps data.
func (c *Call) Write(name string, data []byte) error {
	switch {
	case slices.Contains(c.returned, name):
		c.mutex.Lock()
		defer c.mutex.Unlock()
		i := slices.IndexFunc(c.written, func(f file) bool { return f.name == name })
		if i < 0 {
			c.written = append(c.written, file{name, slices.Clip(data)})
		} else if name == Standard {
			c.written[i].data = append(c.written[i].data, data...)
		} else {
			c.written[i].data = data
		}
		return nil
	case name != Standard && c.Path(name) == "":
		return fmt.Errorf("cannot write %s: it came with the request, which does not ask for it back", name)
	case name != Standard:
		return textfile.Write(c.Path(name), data)
	case c.served:
		_, err := c.Log.Write(data)
		return err
	}
	if _, err := os.Stdout.Write(data); err != nil {
		return fmt.Errorf("cannot write standard output: %w", errors.Unwrap(err))
	}
	return nil
}

// Out returns the run's standard output.
func (c *Call) Out() io.Writer {
	return writerFunc(func(data []byte) error { return c.Write(Standard, bytes.Clone(data)) })
}

type writerFunc func([]byte) error

func (write writerFunc) Write(data []byte) (int, error) {
	if err := write(data); err != nil {
		return 0, err
	}
	return len(data), nil
}

func (c *Call) addToLog(data []byte) error {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	_, err := c.log.Write(data)
	return err
}
