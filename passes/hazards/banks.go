package hazards

import (
	"slices"

	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/machine"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/passes/internal/flow"
)

// An instruction has room for eight bits of a VGPR's number. s_set_vgpr_msb sets the rest, for each of four operands,
// until further notice. They are zero between blocks, and wherever other code may run or look at the mode.

func isVGPR(o mir.Operand) bool { return o.Kind == mir.VGPR }

func namesHighVGPR(in *mir.Inst) bool {
	return slices.ContainsFunc(in.Args, func(o mir.Operand) bool {
		return o.Kind == mir.VGPR && o.Reg >= mir.Reg(isa.V(256))
	})
}

// banksOf returns the high bits that the first instruction or pair needs, and a mask of those that it cares about.
func banksOf(insts []*mir.Inst) (bits, mask uint8) {
	in := insts[0]
	switch {
	case in.IsPseudo() && in.Op != mir.Return:
		return 0, 0
	case in.Flags&mir.Terminator != 0 && !slices.ContainsFunc(in.Args, isVGPR), in.Has(isa.Branch), in.Op == isa.STrap,
		machine.KindsOf(in)&(machine.SetReg|machine.GetReg|machine.Transfer) != 0:
		return 0, 0xff
	}
	var lowered isa.Inst
	in.Lower(&lowered)
	if bits, mask = lowered.MSBs(); in.Flags&mir.DualIssue != 0 {
		more, cares := banksOf(insts[1:])
		return bits | more, mask | cares
	}
	return bits, mask
}

// selectBanks sets the high bits where they change. Each setting serves as many instructions as it can.
func selectBanks(f *mir.Func, out *flow.Rewriter) {
	for _, b := range f.Layout {
		if !slices.ContainsFunc(b.Insts, namesHighVGPR) {
			continue
		}
		out.Begin(f, b, true)
		var now uint8
		set := func(bits uint8) {
			// A trap handler finds the old setting in the upper byte.
			out.Add(isa.SSetVgprMsb, mir.Imm(uint32(now)<<8|uint32(bits)))
			now = bits
		}
		for i, in := range b.Insts {
			if bits, mask := banksOf(b.Insts[i:]); now&mask != bits {
				set(banksAhead(b.Insts[i:]))
			}
			out.Keep(in)
		}
		if now != 0 {
			set(0)
		}
		out.End()
	}
}

// banksAhead returns the setting for the longest run from the first instruction.
func banksAhead(insts []*mir.Inst) (bits uint8) {
	var mask uint8
	for i := range insts {
		next, cares := banksOf(insts[i:])
		if (next^bits)&mask&cares != 0 {
			break
		}
		bits, mask = bits|next, mask|cares
	}
	return bits
}
