package hazards

import (
	"slices"

	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/passes/internal/flow"
)

// moveShiftAmounts works round Shift64HighRegBug: the amount of a 64-bit shift may not be
// in the last VGPR of a block of eight unless the next one is in use.
func moveShiftAmounts(f *mir.Func, out *flow.Rewriter) {
	var used flow.Regs
	suspect := func(in *mir.Inst) bool {
		if in.Op != isa.VLshlrevB64 && in.Op != isa.VLshrrevB64 && in.Op != isa.VAshrrevI64 {
			return false
		}
		amount := in.Args[1]
		return amount.Kind == mir.VGPR && amount.Reg%8 == 7 && !used.Touches(flow.Span{First: isa.Reg(amount.Reg) + 1, Size: 1})
	}
	hasSuspect := func(b *mir.Block) bool { return slices.ContainsFunc(b.Insts, suspect) }
	if !slices.ContainsFunc(f.Layout, hasSuspect) {
		return
	}
	for _, b := range f.Layout {
		for _, in := range b.Insts {
			used.AddAll(in.Args)
		}
	}
	for _, b := range f.Layout {
		out.Begin(f, b, true)
		for _, in := range b.Insts {
			if suspect(in) {
				moveAmount(in, out)
			} else {
				out.Keep(in)
			}
		}
		out.End()
	}
}

func moveAmount(shift *mir.Inst, out *flow.Rewriter) {
	dst, amount := shift.Args[0], shift.Args[1]
	if !dst.Overlaps(shift.Args[2]) {
		out.Add(isa.VMovB32, dst.Part(0, 1), amount)
		shift.Args[1] = dst.Part(0, 1)
		out.Keep(shift)
		return
	}
	// No register is known to be free, so borrow a pair for the amount's own, once nothing is in flight.
	own, borrowed := mir.Phys(isa.Reg(amount.Reg-1), 2), mir.Phys(isa.V(0), 2)
	if dst.Overlaps(borrowed) {
		borrowed = mir.Phys(isa.V(2), 2)
	}
	swap := func() {
		for i := range 2 {
			out.Add(isa.VSwapB32, own.Part(i, 1), borrowed.Part(i, 1), own.Part(i, 1))
		}
	}
	for i := range shift.Args {
		if o := &shift.Args[i]; o.Overlaps(own) {
			o.Reg += borrowed.Reg - own.Reg
		}
	}
	out.Add(isa.SWaitcnt, mir.Imm(0))
	swap()
	out.Keep(shift)
	swap()
}
