package flow

import (
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
)

// Rewriter copies a block's instructions, with new ones among them. Until Begin is told that
// the visit is final it does nothing, so one walk serves both to analyse and to rewrite.
type Rewriter struct {
	f     *mir.Func
	block *mir.Block // nil unless the visit is final
	// The copy is the block's own list, as far as it has got, until the two differ.
	out     []*mir.Inst
	differs bool
}

// Begin starts on a block.
func (r *Rewriter) Begin(f *mir.Func, b *mir.Block, final bool) {
	r.f, r.block, r.out, r.differs = f, nil, b.Insts[:0], false
	if final {
		r.block = b
	}
}

// Final reports whether the block is being rewritten.
func (r *Rewriter) Final() bool { return r.block != nil }

// Keep copies an instruction.
func (r *Rewriter) Keep(in *mir.Inst) {
	switch n := len(r.out); {
	case r.block == nil:
	case r.differs:
		r.out = append(r.out, in)
	case n < len(r.block.Insts) && r.block.Insts[n] == in:
		r.out = r.out[:n+1]
	default:
		r.out, r.differs = append(append(r.f.Draft(len(r.block.Insts)), r.out...), in), true
	}
}

// Last returns the instruction that was last kept or added, or nil.
func (r *Rewriter) Last() *mir.Inst {
	if len(r.out) == 0 {
		return nil
	}
	return r.out[len(r.out)-1]
}

// Add appends a new instruction of one dword and returns it. It is nil unless the visit is final.
func (r *Rewriter) Add(op isa.Op, args ...mir.Operand) *mir.Inst {
	if r.block == nil {
		return nil
	}
	in := r.f.New(op, args...)
	if last := r.Last(); last != nil {
		in.Flags |= last.Flags & mir.Terminator
	}
	r.Keep(in)
	return in
}

// Glue accounts for an instruction just added before rest. If that lies within arithmetic on the PC,
// the literals that follow are now a dword further from the PC that was read.
func (r *Rewriter) Glue(rest []*mir.Inst) {
	for _, in := range rest {
		if r.block == nil || in.Flags&mir.Glued == 0 {
			return
		}
		r.Last().Flags |= mir.Glued
		for i := range in.Args {
			if a := &in.Args[i]; a.Kind == mir.Symbol && a.Reloc != mir.AbsLo && a.Reloc != mir.AbsHi {
				a.Imm += 4
			}
		}
	}
}

// End gives the block its new instructions.
func (r *Rewriter) End() {
	if r.differs {
		r.f.SetInsts(r.block, r.out)
	} else if r.block != nil {
		r.block.Insts = r.out
	}
}
