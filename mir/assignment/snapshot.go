// Package assignment proves a register allocation right from the function before and after it, whoever has made it.
//
// Both functions are run side by side on symbols. The state says in which places, registers or spill slots, the value
// of each name is, where a name is a dword that the function named before. A copy that was there before gives a value
// another name; a copy, spill or reload that is there afterwards gives it another place. All other instructions must
// pair off in order, and each source must find its name's value in its place. Where paths meet, a name keeps the
// places that it has on all of them. Scalars follow the wave graph and vectors the lane graph.
package assignment

import (
	"slices"

	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
)

// Snapshot is a function as it was before its allocation.
type Snapshot struct {
	blocks map[mir.BlockID]block
	// constants lists the names that are only ever given one constant, which may therefore be made anew.
	constants map[name][]name
	// physical has the registers that the function named itself.
	physical map[mir.Reg]bool
}

type block struct {
	insts            []mir.Inst
	succs, waveSuccs []mir.BlockID
	liveIn           []mir.Reg
}

// A name is a mir.Reg, or else constantBit and the bits of a constant.
type name uint64

const constantBit name = 1 << 32

func (n name) isVirtual() bool { return n < constantBit && mir.Reg(n).Virtual() }

func nameOf(o mir.Operand, dword int) name {
	if o.IsImm() {
		return constantBit | name(o.Part(dword, 1).Imm)
	}
	return name(o.Reg) + name(dword)
}

// Take records a function that is about to be allocated.
func Take(f *mir.Func) *Snapshot {
	s := &Snapshot{
		blocks: map[mir.BlockID]block{}, constants: map[name][]name{}, physical: map[mir.Reg]bool{},
	}
	var liveness mir.Liveness
	liveness.Compute(f)
	given := map[name]name{} // the one constant, or 0
	for _, b := range f.Layout {
		kept := block{succs: slices.Clone(b.Succs), waveSuccs: slices.Clone(b.WaveSuccs)}
		kept.liveIn = slices.Collect(liveness.In(b.ID).All())
		for _, in := range b.Insts {
			own := *in
			own.Args = slices.Clone(in.Args)
			kept.insts = append(kept.insts, own)
			for i, o := range in.Args {
				s.note(given, in, o, i < int(in.NumDefs))
			}
		}
		s.blocks[b.ID] = kept
	}
	for n, constant := range given {
		if constant != 0 {
			s.constants[constant] = append(s.constants[constant], n)
		}
	}
	return s
}

func (s *Snapshot) note(given map[name]name, in *mir.Inst, o mir.Operand, written bool) {
	for dword := 0; tracked(o) && dword < int(o.Size); dword++ {
		n, constant := nameOf(o, dword), name(0)
		if !o.IsVirtual() {
			s.physical[mir.Reg(n)] = true
		} else if written {
			if _, again := given[n]; in.Op == mir.Copy && in.Args[1].IsImm() && !again {
				constant = nameOf(in.Args[1], dword)
			}
			given[n] = constant
		}
	}
}

// tracked leaves out EXEC, M0 and the other registers that cannot be allocated.
func tracked(o mir.Operand) bool {
	return o.IsReg() && (o.Kind != mir.SGPR || o.Reg.Virtual() || o.Reg <= mir.Reg(isa.VCCHi))
}

// isMove reports whether an instruction only passes values on, within the scalars or within the vectors.
func isMove(in *mir.Inst) bool {
	switch in.Op {
	case mir.Spill, mir.Reload, mir.Undef:
		return true
	case mir.Copy:
		to, from := in.Args[0], in.Args[1]
		return tracked(to) && (from.IsImm() || tracked(from) && (from.Kind == mir.SGPR) == (to.Kind == mir.SGPR))
	}
	return false
}
