// Package dealloc lets a wave give back its VGPRs while its last stores are still on their way,
// so that another wave can start sooner.
package dealloc

import (
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/machine"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/passes/internal/counts"
	"github.com/wavepipe/wavepipe/passes/internal/flow"
	"github.com/wavepipe/wavepipe/pipeline"
	"github.com/wavepipe/wavepipe/pipeline/analysis"
)

// Module offers dealloc-vgprs.
var Module = pipeline.Bundle(newPass)

func newPass(quirks machine.Quirks) *pipeline.Pass {
	return &pipeline.Pass{
		Name:      "dealloc-vgprs",
		Doc:       "release a wave's VGPRs before it ends, if it must still wait for stores",
		Options:   []pipeline.Option{{Name: "always", Doc: "do so even where VGPRs do not limit the number of waves"}},
		Needs:     mir.WaitsInserted,
		Optional:  true,
		Preserves: analysis.Graphs,
		Machine: func(c *pipeline.Context, f *mir.Func) error {
			if f.Role == mir.Callable || !quirks.ReleasesVGPRs || !c.Bool("always") && !limitedByVGPRs(f) {
				c.Unchanged()
				return nil
			}
			pipeline.Scratch[flow.Solver[stores, *stores]](c).Forward(f, func(b *mir.Block, s *stores, final bool) {
				for _, in := range b.Insts {
					s.note(f.Target, in)
				}
				// The message frees the wave's scratch too.
				if last := b.Last(); final && last != nil && last.Op == isa.SEndpgm && *s == toMemory {
					release(f, b, quirks.ReleaseNeedsNop)
				}
			})
			return nil
		},
	}
}

func limitedByVGPRs(f *mir.Func) bool {
	limit := mir.Reg(isa.V(f.Target.MaxVGPRs(f.Target.MaxWaves)))
	for _, b := range f.Layout {
		for _, in := range b.Insts {
			if in.NumDefs > 0 && in.Args[0].Kind == mir.VGPR && in.Args[0].End() > limit {
				return true
			}
		}
	}
	return f.Calls()
}

// stores says where the stores that may be outstanding go.
type stores uint8

const (
	toMemory stores = 1 << iota
	toScratch
)

func (s *stores) Reset() { *s = 0 }

func (s *stores) Merge(from *stores) bool {
	before := *s
	*s |= *from
	return *s != before
}

func (s *stores) note(t *isa.Target, in *mir.Inst) {
	var w counts.Wait
	switch {
	case flow.IsCall(in):
		*s = toMemory | toScratch
	case in.Has(isa.SALU) && w.Absorb(t, in):
		if n, waits := w.Count(isa.StoreCnt); waits && n == 0 {
			*s = 0
		}
	case !in.Has(isa.VMEM) || !in.Has(isa.Store) || in.Has(isa.Atomic) && in.Args[0].Kind != mir.None:
	case in.Has(isa.Scratch) || in.Mem.Spaces&mir.Private != 0 && !in.Has(isa.Global) || in.Has(isa.Flat) && in.Mem.Spaces == 0:
		*s |= toScratch
	default:
		*s |= toMemory
	}
}

func release(f *mir.Func, b *mir.Block, afterNop bool) {
	at := len(b.Insts) - 1
	if at > 0 && b.Insts[at-1].Op == isa.SSendmsg && b.Insts[at-1].Args[0] == mir.Imm(isa.MsgDeallocVGPRs) {
		return
	}
	added := []*mir.Inst{f.New(isa.SNop, mir.Imm(0)), f.New(isa.SSendmsg, mir.Imm(isa.MsgDeallocVGPRs))}
	if !afterNop {
		added = added[1:]
	}
	for _, in := range added {
		in.Flags |= b.Insts[at].Flags & mir.Terminator
	}
	b.Insert(at, added...)
}
