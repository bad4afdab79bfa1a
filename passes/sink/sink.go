// Package sink lowers the register pressure of blocks that interleave independent computations.
//
// Splitting a wide vector leaves each step done for every element before the next step begins, so
// that all elements' temporaries are live together. Here the pure instructions of a block are
// grouped into strands, which share no values, and a whole strand runs when something first needs
// part of it. Instructions only move down, never past a side effect, and keep their order within a
// strand. The new order is used only where it needs clearly fewer registers.
package sink

import (
	"github.com/wavepipe/wavepipe/internal/leaf/table"
	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/passes/internal/callconv"
	"github.com/wavepipe/wavepipe/pipeline"
	"github.com/wavepipe/wavepipe/pipeline/analysis"
)

// Module offers sink-strands.
var Module = pipeline.Bundle(&pipeline.Pass{
	Name:  "sink-strands",
	Doc:   "finish one independent computation before the next begins, where that saves many registers",
	Needs: mir.Legal, Precedes: mir.UniformityMarked,
	Optional:  true,
	Preserves: analysis.Graphs,
	Func: func(c *pipeline.Context, f *ir.Func) error {
		s := pipeline.Scratch[sinker](c)
		s.f, s.target, s.values = f, c.Target, s.values[:0]
		for _, b := range f.Layout {
			if len(f.Insts(b)) >= shortest && s.improve(b) {
				c.Count("blocks reordered", 1)
			}
		}
		return nil
	},
})

const (
	shortest = 64 // instructions in a block worth looking at
	harmless = 24 // live dwords that cost no occupancy on any chip
	// shared is the number of uses from which a value is taken to serve several strands.
	shared = 8
)

type sinker struct {
	f      *ir.Func
	target *isa.Target
	values []value
	stamp  int32

	block       ir.Block
	old         []ir.Value
	slots       []slot // by position in the old order
	order, best []ir.Value
	effort      effort
}

// effort says how far to go. The later steps hide less latency, and are only for a block that would spill.
type effort uint8

const (
	strands   effort = iota
	withLoads        // plain loads move too, as far as the next write
	trees            // every instruction is a strand, for computations that meet in the end, as in a sum
)

type value struct {
	uses, at int32
	dwords   int32 // 0 unless it is an instruction
	liveAt   int32 // equal to the stamp while it is live
	escapes  bool  // another block or a phi reads it
}

type slot struct {
	strand int32 // towards its first member
	next   int32 // the strand's next member, or none
	// pending is, of a strand's first member, the first one that has not been placed.
	pending         int32
	movable, placed bool
}

func (s *sinker) findUses() {
	f := s.f
	s.values, s.stamp = table.Sized(s.values, f.NumValues()), 0
	for _, b := range f.Layout {
		for at, v := range f.Insts(b) {
			in := f.Inst(v)
			s.values[v].at, s.values[v].dwords = int32(at), int32(in.Type.Bits()+31)/32
			for _, arg := range f.Args(v) {
				read := &s.values[arg]
				read.uses++
				read.escapes = read.escapes || f.Inst(arg).Block != b || in.Op == ir.Phi
			}
		}
	}
}

func (s *sinker) improve(b ir.Block) bool {
	if len(s.values) == 0 {
		s.findUses()
	}
	s.block, s.old = b, s.f.Insts(b)
	before := s.peak(s.old)
	if before <= harmless {
		return false
	}
	_, budget := callconv.Budget(s.f, s.target)
	least := before
	for s.effort = strands; s.effort == strands || s.effort <= trees && least > budget; s.effort++ {
		s.reorder()
		if after := s.peak(s.order); 5*after <= 4*least {
			least, s.best, s.order = after, s.order, s.best
		}
	}
	if least == before {
		return false
	}
	copy(s.old, s.best)
	return true
}

// peak returns the most dwords that are live at once, of the values that the block defines or reads.
func (s *sinker) peak(order []ir.Value) (most int) {
	s.stamp++
	f, values, stamp, live := s.f, s.values, s.stamp, int32(0)
	for _, v := range order {
		if x := &values[v]; x.escapes {
			x.liveAt, live = stamp, live+x.dwords
		}
	}
	for i := len(order) - 1; i >= 0 && f.Op(order[i]) != ir.Phi; i-- {
		if x := &values[order[i]]; x.liveAt == stamp {
			live -= x.dwords
		}
		for _, arg := range f.Args(order[i]) {
			if x := &values[arg]; x.liveAt != stamp {
				x.liveAt, live = stamp, live+x.dwords
			}
		}
		most = max(most, int(live))
	}
	return most
}
