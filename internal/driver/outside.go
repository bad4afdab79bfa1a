package driver

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/wavepipe/wavepipe/ir"
	irtext "github.com/wavepipe/wavepipe/ir/text"
	"github.com/wavepipe/wavepipe/pipeline"
	"github.com/wavepipe/wavepipe/plugins/host"
)

// handOver gives the whole request to the plugin that has a chip, unless the driver has that itself.
// It reports whether the compile is over.
func (c *compile) handOver(d *Driver, set *pluginSet, cpu string) (bool, error) {
	has := func(s pipeline.Subtarget) bool { return slices.Contains(s.Chips, cpu) }
	if len(c.Plugins) == 0 || cpu == "" || slices.ContainsFunc(d.Subtargets, has) {
		return false, nil
	}
	if err := set.wait(); err != nil {
		return true, err
	}
	known := slices.Clone(d.Subtargets)
	for _, plugin := range set.loaded {
		for _, offered := range plugin.Subtargets {
			s := pipeline.Subtarget{Name: offered.Name, Chips: offered.Chips}
			if known = append(known, s); has(s) {
				return true, c.ask(plugin, s.Name)
			}
		}
	}
	_, err := Find(known, cpu)
	return true, err
}

func (c *compile) ask(plugin *host.Plugin, subtarget string) (err error) {
	request := proto.CloneOf(c.Request)
	request.Plugins = slices.DeleteFunc(request.Plugins, func(path string) bool { return path == plugin.Path() })
	if m := c.job.Module; c.inMemory {
		for _, f := range m.Funcs {
			if err := f.Materialize(); err != nil {
				return err
			}
		}
		request.Input = &host.File{Name: m.File, Data: irtext.Print(m)}
	}
	c.answer, err = plugin.Compile(request, time.Duration(c.SubtargetTimeoutMs)*time.Millisecond)
	if err != nil {
		c.answer = nil
		return fmt.Errorf("subtarget %s of plugin %s %w", subtarget, plugin.Path(), err)
	}
	c.Output, c.Assembly = c.answer.Output, c.answer.Assembly
	if c.answer.Error == "" {
		return nil
	}
	c.answer.StackIsPlugins = true
	if c.answer.FailedPipeline+c.answer.Stack == "" {
		return errors.New(c.answer.Error)
	}
	place, cause, _ := strings.Cut(c.answer.Error, ": error: ")
	failure := &pipeline.Failure{Plugin: plugin.Path(), Cause: cause, Stack: c.answer.Stack}
	failure.Err = &ir.Error{File: place, Msg: cause}
	return failure
}

// wait returns once all plugins have started. No two of them may offer one name.
func (set *pluginSet) wait() error {
	set.starting.Wait()
	if err := cmp.Or(set.errors...); err != nil || len(set.loaded) < 2 {
		return err
	}
	return host.CheckNames(set.loaded)
}
