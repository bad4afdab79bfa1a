package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime/pprof"
	"slices"
	"strings"
	"time"

	"github.com/wavepipe/wavepipe/internal/driver"
	"github.com/wavepipe/wavepipe/internal/leaf/gctune"
	"github.com/wavepipe/wavepipe/pipeline"
	"github.com/wavepipe/wavepipe/plugins"
	"github.com/wavepipe/wavepipe/plugins/host"
	"github.com/wavepipe/wavepipe/targets"
)

// serveFlag, as the only argument, makes the program the plugin of a built-in subtarget.
const serveFlag = "-serve-subtarget="

// anySubtarget is served when the chip is not known until the module has been read.
const anySubtarget = "any"

func serveIfAsked(args []string) {
	if len(args) != 1 || !strings.HasPrefix(args[0], serveFlag) {
		return
	}
	name := args[0][len(serveFlag):]
	plugins.ServeSubtargets(slices.DeleteFunc(targets.All(), func(s pipeline.Subtarget) bool {
		return name != anySubtarget && s.Name != name
	})...)
}

func (c *command) builtIn() []pipeline.Subtarget {
	if c.warm != nil {
		return c.warm.Subtargets
	}
	return targets.All()
}

// compile hands the request to the subtarget that has its chip.
func (c *command) compile(ctx context.Context) (*host.Response, error) {
	name := anySubtarget
	if c.request.Cpu != "" {
		subtarget, err := driver.Find(c.builtIn(), c.request.Cpu)
		if err != nil && len(c.request.Plugins) == 0 {
			return nil, err
		}
		name, c.inProcess = subtarget.Name, c.inProcess || err != nil // the driver hands the request to a plugin
	}
	if c.warm != nil { // a worker is its subtargets' process
		return c.warm.Serve(ctx, c.request, c.call.Log), nil
	}
	if self, err := os.Executable(); err == nil && !c.inProcess && c.profile == "" {
		response, err := host.Ask(ctx, c.request, 0, self, serveFlag+name)
		if err == nil {
			return response, nil
		}
		if !errors.Is(err, host.ErrNoSockets) {
			return nil, fmt.Errorf("the process of subtarget %s %w", name, err)
		}
	}
	return c.compileInProcess(ctx)
}

func (c *command) compileInProcess(ctx context.Context) (*host.Response, error) {
	gctune.ForOneCompile()
	if c.profile != "" {
		file, err := os.Create(c.profile)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		if err := pprof.StartCPUProfile(file); err != nil {
			return nil, err
		}
		defer pprof.StopCPUProfile()
	}
	d := driver.Driver{Subtargets: c.builtIn()}
	if c.request.Cpu != "" {
		go d.Prepare(c.request)
	}
	done := make(chan *host.Response, 1)
	go func() { done <- d.Serve(ctx, c.request, os.Stderr) }()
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
