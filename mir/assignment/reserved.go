package assignment

import (
	"errors"
	"fmt"
	"slices"

	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
)

// CheckReserved returns the first register that has been given out although the budget, the frame or the caller has
// a claim on it.
func (s *Snapshot) CheckReserved(f *mir.Func) error {
	claims := claimsOf(f)
	check := func(o mir.Operand) error {
		for r := o.Reg; tracked(o) && r < o.End(); r++ {
			if claim := claimOn(f, claims, isa.Reg(r)); claim != "" {
				return fmt.Errorf("%s %s", spell(name(r)), claim)
			}
		}
		if o.Kind == mir.AGPR && f.Frame.SpareVGPR < isa.V0 {
			return errors.New("a function with AGPRs must leave a VGPR free, and name it in Frame.SpareVGPR")
		}
		return nil
	}
	for _, b := range f.Layout {
		for _, in := range b.Insts {
			if isMove(in) && in.NumDefs > 0 && !s.physical[in.Args[0].Reg] {
				if err := check(in.Args[0]); err != nil {
					return fault(f, b, in, err)
				}
			}
		}
	}
	return s.pairOff(f, func(was, is *mir.Inst) (err error) {
		for i := 0; i < int(was.NumDefs) && err == nil; i++ {
			if was.Args[i].IsVirtual() && !s.physical[is.Args[i].Reg] {
				err = check(is.Args[i])
			}
		}
		return err
	})
}

func claimsOf(f *mir.Func) map[isa.Reg]string {
	claims := map[isa.Reg]string{}
	claim := func(first isa.Reg, size int, why string) {
		for n := range isa.Reg(size) {
			claims[first+n] = why
		}
	}
	claim(f.Frame.Spare, 2, "is in Frame.Spare, which must name a pair of SGPRs that is left free")
	if f.Role == mir.Callable || f.Calls() || f.Frame.Dynamic {
		claim(mir.ReturnAddress, 4, "belongs to the calling convention")
	}
	if probe := (&mir.Func{ABI: f.ABI}); !f.Target.Has(isa.ScratchInsts) && f.UsesScratch() {
		claim(isa.Reg(probe.ScratchDescriptor().Reg), 4, "is part of the scratch descriptor")
	}
	for _, r := range f.Frame.LaneVGPRs {
		claim(isa.Reg(r), 1, "is in Frame.LaneVGPRs")
	}
	if f.Frame.SpareVGPR >= isa.V0 {
		claim(f.Frame.SpareVGPR, 1, "is Frame.SpareVGPR")
	}
	return claims
}

func claimOn(f *mir.Func, claims map[isa.Reg]string, r isa.Reg) string {
	switch {
	case claims[r] != "":
		return claims[r]
	case r < isa.VCC && int(r) >= f.MaxSGPRs, r >= isa.V0 && r < isa.A0 && int(r-isa.V0) >= f.MaxVGPRs:
		return "is beyond the function's budget"
	case r < isa.VCC && f.Role == mir.Callable && mir.CalleeSaved(r) && !slices.Contains(f.Frame.Saved, r):
		return "is the caller's, and is not in Frame.Saved"
	}
	return ""
}
