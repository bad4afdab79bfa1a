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
			start := 0
			for i := range b.Insts {
				if stays(b, i) {
					schedule(b.Insts[start:i], c.Bool("interleave"))
					start = i + 1
				} else if i+1-start >= c.Int("window") || i+1 == len(b.Insts) {
					schedule(b.Insts[start:i+1], c.Bool("interleave"))
					start = i + 1
				}
			}
		}
		return nil
	},
}

// stays reports whether an instruction keeps its place, with nothing moving across it.
func stays(b *mir.Block, i int) bool {
	in := b.Insts[i]
	return in.Flags&(mir.Terminator|mir.Pinned|mir.Glued) != 0 || i+1 < len(b.Insts) && b.Insts[i+1].Flags&mir.Glued != 0 ||
		in.Has(isa.SideEffects) || in.WritesExec() || in.Mem.Ordered() ||
		// Some instructions read M0 or VCC without naming them.
		slices.ContainsFunc(in.Defs(), func(o mir.Operand) bool { return o.IsReg() && !o.IsVirtual() && !o.Is(isa.Null) })
}

// schedule takes each load, and then everything else, straight after what it depends on.
func schedule(region []*mir.Inst, interleave bool) {
	order, placed := make([]*mir.Inst, 0, len(region)), make([]bool, len(region))
	var place func(i int)
	place = func(i int) {
		if placed[i] {
			return
		}
		for earlier := range i {
			if !placed[earlier] && conflict(region[earlier], region[i]) {
				place(earlier)
			}
		}
		order, placed[i] = append(order, region[i]), true
	}
	waiting := -1 // a matrix instruction whose loads have gone out
	for i, in := range region {
		if in.Has(isa.Load) {
			place(i)
		} else if interleave && in.Has(isa.MFMA|isa.WMMA) {
			if waiting >= 0 {
				place(waiting)
			}
			waiting = i
		}
	}
	for i := range region {
		place(i)
	}
	copy(region, order)
}

func conflict(a, b *mir.Inst) bool { return disturbs(a, b) || disturbs(b, a) }

// disturbs reports whether one instruction writes something that another reads or writes.
func disturbs(writer, other *mir.Inst) bool {
	return writer.Has(isa.WritesSCC) && other.Has(isa.ReadsSCC|isa.WritesSCC) ||
		writer.Has(isa.Store) && other.Has(isa.Load|isa.Store) && writer.Mem.MayOverlap(other.Mem) ||
		slices.ContainsFunc(writer.Defs(), func(def mir.Operand) bool {
			return !def.Is(isa.Null) && slices.ContainsFunc(other.Args, def.Overlaps)
		})
}
