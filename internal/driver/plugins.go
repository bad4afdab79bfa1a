package driver

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/pipeline"
	"github.com/wavepipe/wavepipe/plugins/host"
)

// pluginSet is the request's plugins, which start while the input is being read.
type pluginSet struct {
	pool     *host.Pool
	starting sync.WaitGroup
	loaded   []*host.Plugin
	errors   []error
}

func (c *compile) startPlugins(ctx context.Context, pool *host.Pool) *pluginSet {
	set := &pluginSet{pool: pool, loaded: make([]*host.Plugin, len(c.Plugins)), errors: make([]error, len(c.Plugins))}
	for i, path := range c.Plugins {
		set.starting.Go(func() {
			set.loaded[i], set.errors[i] = pool.Load(ctx, path, time.Duration(c.PluginTimeoutMs)*time.Millisecond, c.log)
		})
	}
	return set
}

func (set *pluginSet) close() {
	set.starting.Wait()
	for _, plugin := range set.loaded {
		if plugin != nil {
			set.pool.Release(plugin)
		}
	}
}

// addPlugins extends the catalogue for this compile.
func (c *compile) addPlugins(set *pluginSet) error {
	if err := set.wait(); err != nil {
		return err
	}
	subtarget := host.Subtarget{Features: joinFeatures(c.instance.Features, c.sharedFeatures)}
	subtarget.FeaturesOf = func(f *ir.Func) string { return joinFeatures(subtarget.Features, featuresOf(f)) }
	if c.job.Target != nil {
		subtarget.Chip = c.instance.chip
	}
	for i, plugin := range set.loaded {
		passes, err := plugin.PassesFor(subtarget)
		if err != nil {
			return err
		}
		if c.catalogue, err = pipeline.NewCatalogue(append(c.catalogue.Passes(), passes...), c.instance.presets); err != nil {
			return fmt.Errorf("plugin %s: %w", c.Plugins[i], err)
		}
	}
	return nil
}
