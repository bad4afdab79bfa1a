package driver

import (
	"slices"
	"strconv"
	"strings"
	"sync"

	"go.uber.org/dig"
	"go.uber.org/fx"

	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/machine"
	"github.com/wavepipe/wavepipe/pipeline"
)

// maxCached bounds each cache, since a long-lived program may meet any number of inputs.
const maxCached = 256

// instance is a subtarget composed for one selection.
type instance struct {
	pipeline.Selection
	catalogue *pipeline.Catalogue
	presets   pipeline.Presets
	chip      *isa.Chip // nil where package isa does not describe the chip
	target    *isa.Target
	timing    machine.Timing
	pool      pipeline.Pool

	mutex     sync.Mutex
	targets   map[string]*isa.Target // by a function's own features
	pipelines map[recipe]pipeline.Pipeline
}

// A recipe is all that a pipeline is built from.
type recipe struct {
	pipeline.Defaults
	sources string
}

type parts struct {
	fx.In
	Passes  []*pipeline.Pass `group:"passes"`
	Presets pipeline.Presets
	Chip    *isa.Chip      `optional:"true"`
	Target  *isa.Target    `optional:"true"`
	Timing  machine.Timing `optional:"true"`
}

func (d *Driver) instanceOf(subtarget pipeline.Subtarget, selection pipeline.Selection) (*instance, error) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	return cached(&d.instances, selection, func() (*instance, error) {
		var got parts
		app := fx.New(fx.NopLogger, fx.RecoverFromPanics(),
			fx.Supply(selection), subtarget.Module, fx.Options(d.Extras...), fx.Invoke(func(p parts) { got = p }))
		if err := app.Err(); err != nil {
			return nil, dig.RootCause(err)
		}
		catalogue, err := pipeline.NewCatalogue(got.Passes, got.Presets)
		return &instance{
			Selection: selection, catalogue: catalogue, presets: got.Presets,
			chip: got.Chip, target: got.Target, timing: got.Timing,
		}, err
	})
}

func cached[K comparable, V any](cache *map[K]V, key K, compute func() (V, error)) (V, error) {
	if value, ok := (*cache)[key]; ok {
		return value, nil
	}
	value, err := compute()
	if err == nil {
		if *cache == nil || len(*cache) >= maxCached {
			*cache = map[K]V{}
		}
		(*cache)[key] = value
	}
	return value, err
}

// targetWith applies a function's own features after the selection's.
func (in *instance) targetWith(features string) (*isa.Target, error) {
	if features == "" || in.chip == nil {
		return in.target, nil
	}
	in.mutex.Lock()
	defer in.mutex.Unlock()
	return cached(&in.targets, features, func() (*isa.Target, error) {
		return isa.NewTarget(in.chip, joinFeatures(in.Features, features))
	})
}

func joinFeatures(lists ...string) string {
	return strings.Join(slices.DeleteFunc(lists, func(s string) bool { return s == "" }), ",")
}

func (c *compile) build(defaults pipeline.Defaults, sources []pipeline.Source) (pipeline.Pipeline, error) {
	build := func() (pipeline.Pipeline, error) { return c.catalogue.Build(defaults, sources...) }
	if c.catalogue != c.instance.catalogue { // its plugins live for this compile only
		return build()
	}
	var key []byte
	for _, s := range sources {
		key = append(append(strconv.AppendInt(key, int64(len(s.Text)), 10), ':'), s.Text...)
	}
	c.instance.mutex.Lock()
	defer c.instance.mutex.Unlock()
	return cached(&c.instance.pipelines, recipe{defaults, string(key)}, build)
}
