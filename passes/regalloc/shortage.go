package regalloc

import (
	"fmt"
	"slices"

	"github.com/wavepipe/wavepipe/mir"
)

// shortage explains why the bank could not be allocated. If one instruction asks for too much, or is
// inline assembly, that is the input's fault; anything else is the allocator's.
func (a *allocator) shortage() error {
	name := map[mir.Kind]string{mir.SGPR: "SGPRs", mir.VGPR: "VGPRs", mir.AGPR: "AGPRs"}[a.bank.kind]
	usable := a.bank.size()
	var widest *mir.Inst
	most := 0
	for _, b := range a.f.Layout {
		for _, in := range b.Insts {
			if n := a.demandOf(in); n > most && (n > usable || in.Op == mir.InlineAsm) {
				widest, most = in, n
			}
		}
	}
	switch {
	case widest == nil:
		return fmt.Errorf("even with everything else spilled, the function needs more than the %d %s it may use", usable, name)
	case most <= usable:
		return a.c.Func.Errorf(0, "inline assembly needs %d %s at once, and they cannot be placed among the %d that the function may use", most, name, usable)
	case widest.Op == mir.InlineAsm:
		return a.c.Func.Errorf(0, "inline assembly needs %d %s at once, and the function may use %d", most, name, usable)
	}
	return a.c.Func.Errorf(0, "%s needs %d %s at once, and the function may use %d", widest.Info().Name, most, name, usable)
}

// demandOf counts the registers of the bank that an instruction holds at one time.
func (a *allocator) demandOf(in *mir.Inst) int {
	count := func(operands []mir.Operand) int {
		var regs []mir.Reg
		for _, o := range operands {
			for r := o.Reg; o.Kind == a.bank.kind && r < o.End(); r++ {
				regs = append(regs, r)
			}
		}
		slices.Sort(regs)
		return len(slices.Compact(regs))
	}
	if in.Flags&mir.EarlyClobber != 0 {
		return count(in.Args)
	}
	return max(count(in.Defs()), count(in.Sources()))
}
