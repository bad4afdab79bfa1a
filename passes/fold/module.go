// Package fold improves and legalizes single instructions: their modifiers, operands and encodings.
package fold

import (
	"github.com/wavepipe/wavepipe/internal/leaf/table"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/machine"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/pipeline"
)

// Module offers fold-modifiers, legalize-operands, dead-code, shrink, pair-moves, drop-repeats and compare-exec.
var Module = pipeline.Bundle(func(quirks machine.Quirks) []*pipeline.Pass {
	return []*pipeline.Pass{foldModifiers(&quirks), legalizeOperands, deadCode, shrink, pairMoves, dropRepeats, compareExec}
})

// definitions holds, for each virtual dword of a function in SSA form, what writes it and how often it is read.
type definitions struct {
	of []definition
	// Whether there is any Sign, or any instruction with DPP, to fold.
	signs, laneMoves bool
}

type definition struct {
	in    *mir.Inst
	block mir.BlockID
	uses  int32
	// foldable counts the uses that could do the instruction's work themselves.
	foldable int32
	wide     bool // it is read as part of a tuple
}

func (d *definitions) compute(f *mir.Func) {
	d.of = table.Sized(d.of, f.NumRegs()-int(mir.FirstVirtual))
	d.signs, d.laneMoves = false, false
	for _, b := range f.Layout {
		for _, in := range b.Insts {
			d.signs, d.laneMoves = d.signs || in.Op == mir.Sign, d.laneMoves || in.Enc == isa.DPP16
			for _, o := range in.Defs() {
				for r := o.Reg; o.IsVirtual() && r < o.End(); r++ {
					at := &d.of[r-mir.FirstVirtual]
					at.in, at.block = in, b.ID
				}
			}
			for _, o := range in.Sources() {
				switch {
				case !o.IsVirtual():
				case o.Size == 1:
					d.of[o.Reg-mir.FirstVirtual].uses++
				default:
					for r := o.Reg; r < o.End(); r++ {
						at := &d.of[r-mir.FirstVirtual]
						at.uses, at.wide = at.uses+1, true
					}
				}
			}
		}
	}
}

// whole returns the definition whose first result is exactly o, or nil.
func (d *definitions) whole(o mir.Operand) *definition {
	if !o.IsVirtual() || int(o.Reg-mir.FirstVirtual) >= len(d.of) {
		return nil
	}
	if at := &d.of[o.Reg-mir.FirstVirtual]; at.in != nil && at.in.Args[0].Reg == o.Reg && at.in.Args[0].Size == o.Size {
		return at
	}
	return nil
}

// count adds to the uses of an operand's registers.
func (d *definitions) count(o mir.Operand, by int32) {
	for r := o.Reg; o.IsVirtual() && r < o.End(); r++ {
		d.of[r-mir.FirstVirtual].uses += by
	}
}

// readers returns how many operands read the most read of o's dwords.
func (d *definitions) readers(o mir.Operand) (most int32) {
	for r := o.Reg; o.IsVirtual() && r < o.End(); r++ {
		most = max(most, d.of[r-mir.FirstVirtual].uses)
	}
	return most
}
