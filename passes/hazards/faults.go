package hazards

import (
	"errors"
	"slices"

	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/machine"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/passes/internal/flow"
)

// replaceFaulty replaces the instructions that a chip gets wrong wherever they stand. Inline assembly can hold any of them.
func replaceFaulty(f *mir.Func, quirks *machine.Quirks, out *flow.Rewriter) error {
	if quirks.Shift64HighRegBug {
		moveShiftAmounts(f, out)
	}
	if !quirks.PackedF32OpSelBug && !quirks.SetRegClobbersMSB && !f.Target.HasOp(isa.VSRcpF16) {
		return nil
	}
	for _, b := range f.Layout {
		out.Begin(f, b, true)
		for _, in := range b.Insts {
			switch in.Op {
			case isa.VPkAddF32, isa.VPkMulF32, isa.VPkFmaF32:
				if quirks.PackedF32OpSelBug && !commuteHighHalf(in) {
					if err := unpack(f, in, out); err != nil {
						return err
					}
					continue
				}
			case isa.SSetregImm32B32:
				if quirks.SetRegClobbersMSB && machine.HwregOf(in).ID == isa.HwregMode {
					keepVGPRBank(in, out)
					continue
				}
			case isa.VSExpF16, isa.VSLogF16, isa.VSRcpF16, isa.VSRsqF16, isa.VSSqrtF16: // these misread inline constants
				if source := &in.Args[1]; source.IsImm() {
					source.Mods |= isa.Lit
				}
			}
			out.Keep(in)
		}
		out.End()
	}
	return nil
}

// commuteHighHalf works round PackedF32OpSelBug where the order of the first two sources is enough, and reports whether it is.
func commuteHighHalf(in *mir.Inst) bool {
	high := func(i int) bool { return in.Args[i].Mods&isa.Hi != 0 }
	if high(2) && !high(1) {
		in.Args[1], in.Args[2] = in.Args[2], in.Args[1]
	}
	return in.Op != isa.VPkFmaF32 || !high(2) && !high(3)
}

// unpack replaces a v_pk_fma_f32 by one operation for each half.
func unpack(f *mir.Func, in *mir.Inst, out *flow.Rewriter) error {
	halves := []*mir.Inst{halfOf(f, in, 0, isa.Hi, isa.Neg), halfOf(f, in, 1, isa.OpSelHi, isa.NegHi)}
	if halves[1].ReadsResultOf(halves[:1]) {
		slices.Reverse(halves)
	}
	for _, half := range halves {
		var lowered isa.Inst
		half.Lower(&lowered)
		if f.Target.Check(&lowered) != nil || halves[1].ReadsResultOf(halves[:1]) {
			return errors.New("this chip can miscompute a v_pk_fma_f32 that has op_sel on its second or third source, " +
				"and one here cannot be split: give it a destination of its own and at most one SGPR")
		}
		out.Keep(half)
	}
	return nil
}

func halfOf(f *mir.Func, in *mir.Inst, n int, high, negated isa.SrcMods) *mir.Inst {
	half := f.New(isa.VFmaF32, in.Args[0].Part(n, 1))
	half.Attrs, half.Flags = in.Attrs, in.Flags
	for i, o := range in.Sources() {
		part := o.Plain().Part(0, 1)
		if o.Mods&high != 0 {
			part = o.Plain().Part(1, 1)
		}
		if o.Mods&negated != 0 {
			part.Mods = isa.Neg
		}
		half.Args[1+i] = part
	}
	return half
}

// keepVGPRBank works round SetRegClobbersMSB. The high bits are zero before it, and must stay so.
func keepVGPRBank(set *mir.Inst, out *flow.Rewriter) {
	const highBits = 0xff << 12
	value := &set.Args[1].Imm
	*value &= 1<<machine.HwregOf(set).Width - 1
	out.Keep(set)
	if *value&highBits != 0 {
		out.Add(isa.SSetVgprMsb, mir.Imm(0))
	}
}
