package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/wavepipe/wavepipe/sim/profile"
)

func profileWriter(path string) func(io.Writer, []profile.Launch) error {
	switch strings.ToLower(filepath.Ext(path)) {
	case ".html", ".htm":
		return func(out io.Writer, launches []profile.Launch) error {
			return profile.WriteHTML(out, launches, profile.ReadSource)
		}
	case ".json":
		return profile.WriteJSON
	case ".pprof", ".prof", ".gz":
		return profile.WritePprof
	}
	return nil
}

func (c *command) addProfile(path string) error {
	if c.profiles = append(c.profiles, path); profileWriter(path) == nil {
		return errors.New("the name must end in .html, .json or .pprof")
	}
	return nil
}

func (c *command) saveProfiles() error {
	for _, path := range c.profiles {
		if len(c.profiled) == 0 {
			return fmt.Errorf("%s has no timing model, and so no profile", c.Program.Chip())
		}
		var contents bytes.Buffer
		err := profileWriter(path)(&contents, c.profiled)
		if err == nil {
			err = c.Call.Write(path, contents.Bytes())
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// progressBar returns what shows a launch's progress once it has taken a second, and what clears that away.
func (c *command) progressBar(kernel string) (update func(finished, total uint64), end func()) {
	terminal, ok := c.log.(*os.File)
	if !c.progress || c.options.Trace != nil || !ok || !term.IsTerminal(int(terminal.Fd())) {
		return nil, func() {}
	}
	var bar *progressbar.ProgressBar
	start := time.Now()
	update = func(finished, total uint64) {
		if bar == nil && time.Since(start) > time.Second {
			bar = progressbar.NewOptions64(int64(total), progressbar.OptionSetWriter(terminal), progressbar.OptionSetDescription(kernel),
				progressbar.OptionShowCount(), progressbar.OptionThrottle(time.Second/10), progressbar.OptionClearOnFinish())
		}
		if bar != nil {
			_ = bar.Set64(int64(finished)) // a bar that cannot be drawn is no reason to stop
		}
	}
	return update, func() {
		if bar != nil {
			_ = bar.Finish()
		}
	}
}
