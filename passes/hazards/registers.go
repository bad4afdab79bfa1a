package hazards

import (
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
)

// The hardware registers that the chips with GetRegNeedsIdle access without waiting, beside those that isa names.
const (
	statePriv          = 4
	exceptionFlagsPriv = 17
	exceptionFlagsUser = 18
	xnackStatePriv     = 33
	xnackMask          = 34
)

// fieldOf returns what an s_getreg or s_setreg names.
func fieldOf(in *mir.Inst) isa.Hwreg { return isa.UnpackHwreg(uint16(in.Sources()[0].Imm)) }

// checkHardwareRegister finds what must precede an s_getreg or s_setreg, whatever came before.
func (h *fixer) checkHardwareRegister(in *mir.Inst, kinds Kinds, c *cure) {
	switch fieldOf(in).ID {
	case isa.HwregMode:
		if kinds&SetReg != 0 && h.t.Has(isa.CoexecutionHazards) {
			c.vectorNops = max(c.vectorNops, 2)
			h.count("set-mode")
		}
	case isa.HwregStatus, statePriv, exceptionFlagsPriv, exceptionFlagsUser, isa.HwregFlatScratchLo, isa.HwregFlatScratchHi:
		if kinds&GetReg != 0 && h.t.Has(isa.GetRegNeedsIdle) {
			c.wait = 0 // for every kind of arithmetic
			h.count("get-status")
		}
	case xnackStatePriv, xnackMask:
		if h.t.Has(isa.GetRegNeedsIdle) {
			c.idle = true
			h.count("xnack-register")
		}
	}
}
