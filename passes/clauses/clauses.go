// Package clauses groups adjacent memory instructions with s_clause, so that no other wave
// comes between accesses that are likely to share cache lines.
package clauses

import (
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/machine"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/passes/internal/flow"
	"github.com/wavepipe/wavepipe/pipeline"
	"github.com/wavepipe/wavepipe/pipeline/analysis"
)

// Module offers form-clauses. It follows the passes that add waits, none of which may stand in a clause.
var Module = pipeline.Bundle(newPass)

func newPass(hazards machine.Hazards, timing machine.Timing) *pipeline.Pass {
	return &pipeline.Pass{
		Name:      "form-clauses",
		Doc:       "put s_clause before runs of like memory instructions on one base address",
		Needs:     mir.HazardsFixed,
		Optional:  true,
		Preserves: analysis.Graphs,
		Machine: func(c *pipeline.Context, f *mir.Func) error {
			if !f.Target.HasOp(isa.SClause) {
				c.Unchanged()
				return nil
			}
			p := pipeline.Scratch[former](c)
			p.f, p.firstAlone, p.stores = f, hazards.FirstAccessAlone, timing.ClustersStores
			if p.firstAlone {
				p.solver.Forward(f, p.block)
				return nil
			}
			for _, b := range f.Layout {
				var s start
				p.block(b, &s, true)
			}
			return nil
		},
	}
}

type former struct {
	f                  *mir.Func
	firstAlone, stores bool
	out                flow.Rewriter
	solver             flow.Solver[start, *start]
}

// start says that the wave's first vector memory instruction may be still to come, on a chip that must have it alone.
type start bool

func (s *start) Reset() { *s = false }

func (s *start) Merge(from *start) bool {
	before := *s
	*s = *s || *from
	return *s != before
}

func (p *former) block(b *mir.Block, s *start, final bool) {
	if b == p.f.Layout[0] { // of a callee too, whose kernel another compiler may have made
		*s = start(p.firstAlone)
	}
	p.out.Begin(p.f, b, final)
	for rest := b.Insts; len(rest) > 0; {
		n := p.length(rest)
		if bool(*s) && rest[0].Has(isa.VMEM) {
			n, *s = 1, false
		}
		if n > 1 && rest[0].Op != isa.SClause {
			p.out.Add(isa.SClause, mir.Imm(uint32(n-1)))
		}
		for _, in := range rest[:n] {
			p.out.Keep(in)
		}
		rest = rest[n:]
	}
	p.out.End()
}

// length returns how many of the instructions go together.
func (p *former) length(insts []*mir.Inst) int {
	if insts[0].Op == isa.SClause {
		return min(int(insts[0].Args[0].Imm&63)+2, len(insts))
	}
	kind, n := p.kindOf(insts[0]), 1
	for kind != 0 && n < min(len(insts), p.f.Target.MaxClause) && p.kindOf(insts[n]) == kind && shareBase(insts[n-1], insts[n]) {
		n++
	}
	return n
}

// kindOf returns the traits that the members of a clause have in common, or zero if in cannot be one.
func (p *former) kindOf(in *mir.Inst) isa.Traits {
	kind := in.Info().Traits & (isa.SMEM | isa.VMEM | isa.Flat | isa.Load | isa.Store |
		isa.Image | isa.Sampler | isa.RayTracing)
	if kind&isa.Image != 0 && p.f.Target.Family == isa.GFX10 && in.Args[in.Info().Index(isa.FieldAddr1)].IsReg() {
		return 0 // gfx101x cannot have an address in parts there
	}
	if kind&(isa.SMEM|isa.VMEM) == 0 || kind&(isa.Load|isa.Store) == 0 || kind&isa.Store != 0 && !p.stores ||
		in.Has(isa.Async|isa.Prefetch) {
		return 0
	}
	return kind
}

func shareBase(a, b *mir.Inst) bool {
	same := func(field isa.Field) bool {
		i, j := a.Info().Index(field), b.Info().Index(field)
		return i >= 0 && j >= 0 && a.Args[i].IsReg() && a.Args[i] == b.Args[j]
	}
	return same(isa.FieldSAddr) || same(isa.FieldAddr) && !a.Has(isa.Buffer) || a.Has(isa.Scratch) && b.Has(isa.Scratch) ||
		a.Mem.Object > mir.OutsideObject && a.Mem.Object == b.Mem.Object
}
