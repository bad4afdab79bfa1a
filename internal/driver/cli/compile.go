package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"
	"time"

	"github.com/wavepipe/wavepipe/internal/driver"
	"github.com/wavepipe/wavepipe/internal/leaf/flags"
	"github.com/wavepipe/wavepipe/internal/leaf/gctune"
	"github.com/wavepipe/wavepipe/pipeline"
	"github.com/wavepipe/wavepipe/plugins"
	"github.com/wavepipe/wavepipe/plugins/host"
	"github.com/wavepipe/wavepipe/targets"
)

// serveFlag and a chip, as the only argument, make the program the plugin of that chip's built-in subtarget.
// With no chip, which then is not known until the module has been read, it serves them all.
const serveFlag = "-serve-subtarget="

// ServeIfAsked does not return if the program has been started as the process of a subtarget.
func ServeIfAsked(args []string) {
	if len(args) == 1 && strings.HasPrefix(args[0], serveFlag) {
		plugins.ServeSubtargets(targets.For(args[0][len(serveFlag):])...)
	}
}

func (c *command) builtIn() []pipeline.Subtarget {
	if c.warm != nil {
		return c.warm.Subtargets
	}
	return targets.For(c.request.Cpu)
}

// compile hands the request to the subtarget that has its chip.
func (c *command) compile(ctx context.Context) (*host.Response, error) {
	if c.request.Cpu != "" && len(c.request.Plugins) > 0 {
		_, err := driver.Find(c.builtIn(), c.request.Cpu)
		c.inProcess = c.inProcess || err != nil // the driver hands the request to a plugin
	}
	if c.warm != nil { // a worker is its subtargets' process
		return c.warm.Serve(ctx, c.request, c.call.Log), nil
	}
	if self, err := os.Executable(); err == nil && !c.inProcess && c.profile == "" {
		processors := runtime.GOMAXPROCS(1) // this process only waits, and a second would spin at each message
		response, err := host.Ask(ctx, c.request, 0, self, serveFlag+c.request.Cpu)
		if err == nil {
			return response, nil
		}
		if !errors.Is(err, host.ErrNoSockets) {
			subtarget, _ := driver.Find(c.builtIn(), c.request.Cpu)
			return nil, fmt.Errorf("the process of subtarget %s %w", cmp.Or(subtarget.Name, "any"), err)
		}
		runtime.GOMAXPROCS(processors)
	}
	return c.compileInProcess(ctx)
}

func (c *command) compileInProcess(ctx context.Context) (*host.Response, error) {
	gctune.ForOneCompile(c.request.Input.Size())
	endProfile, err := flags.ProfileCPU(c.profile)
	if err != nil {
		return nil, err
	}
	defer endProfile()
	d := driver.Driver{Subtargets: c.builtIn()}
	done := make(chan *host.Response, 1)
	go func() {
		gctune.GrowStack()
		done <- d.Serve(ctx, c.request, os.Stderr)
	}()
	select {
	case response := <-done:
		return response, nil
	case <-ctx.Done():
	}
	select { // plugins end at once, but a pass cannot be interrupted
	case <-done:
	case <-time.After(host.TidyingTime):
	}
	return nil, ctx.Err()
}

func (c *command) pluginPool() *host.Pool {
	if c.warm == nil {
		return nil
	}
	return c.warm.Plugins
}

// outsideSubtargets returns the plugins' subtargets.
func (c *command) outsideSubtargets(ctx context.Context) (subtargets []pipeline.Subtarget, err error) {
	var loaded []*host.Plugin
	for _, path := range c.request.Plugins {
		plugin, err := c.pluginPool().Load(ctx, path, time.Duration(c.request.PluginTimeoutMs)*time.Millisecond, c.call.Log)
		if err != nil {
			return nil, err
		}
		c.pluginPool().Release(plugin)
		loaded = append(loaded, plugin)
		for _, s := range plugin.Subtargets {
			subtargets = append(subtargets, pipeline.Subtarget{Name: s.Name, Chips: s.Chips})
		}
	}
	return subtargets, host.CheckNames(loaded)
}
