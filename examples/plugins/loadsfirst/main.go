// Loadsfirst is a scheduler as a plugin, to be used with -passes='replace<schedule>(loads-first)'.
//
// It is a list scheduler with one priority: a load, and whatever its address needs, goes as early
// as it can. That hides latency at any cost in registers, which the window option bounds. With
// the interleave option, the loads for matrix instructions run just one such instruction ahead.
package main

import (
	"slices"

	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/mir/depend"
	"github.com/wavepipe/wavepipe/pipeline"
	"github.com/wavepipe/wavepipe/pipeline/analysis"
	"github.com/wavepipe/wavepipe/plugins"
)

func main() { plugins.Serve(loadsFirst) }

var loadsFirst = &pipeline.Pass{
	Name: "loads-first",
	Doc:  "issue loads as early as their operands allow",
	Options: []pipeline.Option{
		{Name: "window", Kind: pipeline.IntOption, Default: "64", Doc: "the most instructions that are ordered together"},
		{Name: "interleave", Kind: pipeline.BoolOption, Doc: "alternate matrix instructions with the loads for the next"},
	},
	Needs:     mir.NoPhis | mir.ExecMasked,
	Precedes:  mir.RegistersAssigned,
	Optional:  true,
	Preserves: analysis.Graphs,
	Machine: func(c *pipeline.Context, f *mir.Func) error {
		for _, b := range f.Layout {
			for region, graph := range analysis.Dependences(c, b, func(*mir.Inst) int32 { return 1 }) {
				copy(region, schedule(graph, int32(max(c.Int("window"), 1)), c.Bool("interleave")))
			}
		}
		return nil
	},
}

// schedule takes each load of a window, and then everything else, straight after what it depends on.
func schedule(g *depend.Graph, window int32, interleave bool) (order []*mir.Inst) {
	placed := make([]bool, len(g.Nodes))
	var place func(id int32)
	place = func(id int32) {
		var needs []int32
		for earlier := range g.Edges(id, depend.Up) {
			needs = append(needs, earlier)
		}
		slices.Sort(needs)
		for _, earlier := range needs {
			if !placed[earlier] {
				place(earlier)
			}
		}
		if !placed[id] {
			order, placed[id] = append(order, g.InstsOf(id)...), true
		}
	}
	for start := int32(1); int(start) < len(g.Nodes); start += window {
		end := min(start+window, int32(len(g.Nodes)))
		var waiting int32 // a matrix instruction whose loads have gone out
		for id := start; id < end; id++ {
			if in := g.Inst(id); in.Has(isa.Load) {
				place(id)
			} else if interleave && in.Has(isa.MFMA|isa.WMMA) {
				place(waiting)
				waiting = id
			}
		}
		for id := start; id < end; id++ {
			place(id)
		}
	}
	return order
}
