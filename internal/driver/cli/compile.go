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
		if err != nil {
			return c.compileOutside(ctx)
		}
		name = subtarget.Name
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

// outsideSubtargets returns the plugins' subtargets, and the plugin of each.
func (c *command) outsideSubtargets(ctx context.Context) (subtargets []pipeline.Subtarget, paths []string, err error) {
	for _, path := range c.request.Plugins {
		plugin, err := c.pluginPool().Load(ctx, path, time.Duration(c.request.PluginTimeoutMs)*time.Millisecond, c.call.Log)
		if err != nil {
			return nil, nil, err
		}
		c.pluginPool().Release(plugin)
		for _, s := range plugin.Subtargets {
			subtargets, paths = append(subtargets, pipeline.Subtarget{Name: s.Name, Chips: s.Chips}), append(paths, path)
		}
	}
	return subtargets, paths, nil
}

func (c *command) askOutside(ctx context.Context, path string) (*host.Response, error) {
	if c.warm == nil {
		return host.Ask(ctx, c.request, c.explicitLimit, path)
	}
	plugin, err := c.warm.Plugins.Load(ctx, path, c.explicitLimit, c.call.Log)
	if err != nil {
		return nil, err
	}
	defer c.warm.Plugins.Release(plugin)
	return plugin.Compile(c.request)
}

func (c *command) compileOutside(ctx context.Context) (*host.Response, error) {
	subtargets, paths, err := c.outsideSubtargets(ctx)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(subtargets, func(s pipeline.Subtarget) bool { return slices.Contains(s.Chips, c.request.Cpu) })
	if i < 0 {
		_, err := driver.Find(append(targets.All(), subtargets...), c.request.Cpu)
		return nil, err
	}
	all := c.request.Plugins
	defer func() { c.request.Plugins = all }()
	c.request.Plugins = slices.DeleteFunc(slices.Clone(all), func(path string) bool { return path == paths[i] })
	response, err := c.askOutside(ctx, paths[i])
	if err != nil {
		return nil, fmt.Errorf("subtarget %s of plugin %s %w", subtargets[i].Name, paths[i], err)
	}
	return response, nil
}
