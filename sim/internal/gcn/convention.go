package gcn

import (
	"math/bits"
	"slices"

	"github.com/wavepipe/wavepipe/isa"
)

// frame is a call that has not returned. A tail call is a plain jump, so its callee inherits the frame.
type frame struct {
	returnTo     uint64
	exec         uint64
	stackPointer uint32
	saved        []savedVGPR // those of which the callee may have written an inactive lane
}

type savedVGPR struct {
	reg   isa.Reg
	value vreg
	by    *inst
}

// maxFrames bounds the calls that are followed, since code may use a call as a jump.
const maxFrames = 1 << 12

func (w *wave) enter(returnTo uint64) {
	if len(w.frames) < maxFrames {
		w.frames = append(w.frames, frame{returnTo: returnTo, exec: w.exec(), stackPointer: w.s[stackPointerReg]})
	}
}

// watchIdleLanes remembers the VGPRs that an instruction may write in lanes that were inactive at the call.
func (w *wave) watchIdleLanes(in *inst) {
	f := &w.frames[len(w.frames)-1]
	if w.active&^f.exec == 0 && in.Op != isa.VWritelaneB32 {
		return
	}
	for _, s := range in.writes {
		for reg := max(s.reg, isa.V0); reg < s.end(); reg++ {
			if !slices.ContainsFunc(f.saved, func(v savedVGPR) bool { return v.reg == reg }) {
				f.saved = append(f.saved, savedVGPR{reg, *w.vgpr(reg), in})
			}
		}
	}
}

// leave checks the innermost call, if a jump returns from it.
func (w *wave) leave(target uint64) {
	if len(w.frames) == 0 || w.frames[len(w.frames)-1].returnTo != target {
		return
	}
	f := &w.frames[len(w.frames)-1]
	w.frames = w.frames[:len(w.frames)-1]
	if now := w.s[stackPointerReg]; now != f.stackPointer {
		w.failOn(stackPointerReg, "callee-stack", "was %d at the call, and is %d at the return", f.stackPointer, now)
	}
	for i := range f.saved {
		v := &f.saved[i]
		for idle := ^f.exec & lowBits(uint(w.WaveSize)); idle != 0; idle &= idle - 1 {
			if lane := bits.TrailingZeros64(idle); w.vgpr(v.reg)[lane] != v.value[lane] {
				w.failOn(v.reg, "callee-idle-lane", "is changed by %s in lane %d, which was inactive at the call", w.cite(v.by), lane)
			}
		}
	}
}
