package waits

import (
	"slices"

	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/passes/internal/flow"
)

// selectReplayMode starts a kernel in multi-group replay, the mode that waits on xcnt are written for.
// A kernel that has no such wait, and calls nothing that might, is right in either mode.
func selectReplayMode(f *mir.Func) {
	depends := func(b *mir.Block) bool {
		return slices.ContainsFunc(b.Insts, func(in *mir.Inst) bool { return in.Op == isa.SWaitXcnt || flow.IsCall(in) })
	}
	if !f.Target.HasOp(isa.SWaitXcnt) || f.Role != mir.Kernel || !slices.ContainsFunc(f.Layout, depends) {
		return
	}
	field, entry := isa.Hwreg{ID: isa.HwregMode, Offset: 25, Width: 1}, f.Layout[0]
	set := f.New(isa.SSetregImm32B32, mir.Imm(uint32(field.Pack())), mir.Imm(1))
	f.SetInsts(entry, append([]*mir.Inst{set}, entry.Insts...))
}
