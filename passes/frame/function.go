package frame

import (
	"slices"

	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
)

// planSaves lists the vector registers that the function gives back as it found them:
// first those that hold SGPRs or whole-wave values, of which all lanes are kept, then the callee-saved ones.
func (l *lowering) planSaves() {
	f := l.f
	for _, r := range f.Frame.LaneVGPRs {
		l.saves = append(l.saves, f.Whole(r))
	}
	var written [isa.NumRegs]bool
	highest := mir.Reg(0)
	for _, b := range f.Layout {
		for _, in := range b.Insts {
			for _, d := range in.Defs() {
				for r := d.Reg; d.IsReg() && r < d.End(); r++ {
					written[r], highest = true, max(highest, r)
					if in.Flags&mir.AllLanes != 0 && d.Kind == mir.VGPR && !slices.Contains(l.saves, f.Whole(r)) {
						l.saves = append(l.saves, f.Whole(r))
					}
				}
			}
		}
	}
	l.wholeSaves = len(l.saves)
	for _, r := range f.Frame.Exposed {
		if r.IsVGPR() {
			written[r], highest = true, max(highest, mir.Reg(r))
		}
	}
	for r := mir.Reg(isa.V0); r <= highest; r++ {
		if written[r] && f.Saves(isa.Reg(r)) && !slices.Contains(l.saves[:l.wholeSaves], f.Whole(r)) {
			l.saves = append(l.saves, f.Whole(r))
		}
	}
	if len(l.saves) > 0 {
		l.saveArea = int32(f.Frame.Size+3) &^ 3
		f.Frame.Size = int(l.saveArea) + 4*len(l.saves)
	}
}

func (l *lowering) functionPrologue() {
	l.transferVGPRs(true)
	l.transferSGPRs(true)
	if l.f.Frame.Base == mir.FramePointer {
		sp := sgpr(mir.StackPointer)
		l.emit(isa.SMovB32, sgpr(mir.FramePointer), sp)
		l.emit(isa.SAddI32, sp, sp, l.scaled(l.frameSize()))
		if align := l.f.Frame.Align; align > stackAlign {
			l.emit(isa.SAndB32, sp, sp, l.scaled(int32(-align)))
		}
	}
}

func (l *lowering) epilogue() {
	if l.f.Frame.Base == mir.FramePointer {
		l.emit(isa.SMovB32, sgpr(mir.StackPointer), sgpr(mir.FramePointer))
	}
	l.transferSGPRs(false)
	l.transferVGPRs(false)
}

func (l *lowering) transferSGPRs(store bool) {
	for i, r := range l.f.Frame.Saved {
		l.laneAccess(store, sgpr(r), l.f.Frame.SavedLane+i)
	}
}

// transferVGPRs saves or restores the caller's vector registers while the stack pointer is at the frame's start.
func (l *lowering) transferVGPRs(store bool) {
	f, sp, offset := l.f, sgpr(mir.StackPointer), l.saveArea
	if far := !l.reaches(offset + 4*int32(len(l.saves))); far && len(l.saves) > 0 {
		l.emit(isa.SAddI32, sp, sp, l.scaled(offset))
		defer l.emit(isa.SAddI32, sp, sp, l.scaled(-offset))
		offset = 0
	}
	exec, kept, lanes := f.Exec(), mir.Phys(f.Frame.Spare, f.MaskSize()), l.wholeSaves
	if lanes > 0 {
		l.emit(f.MaskOp(isa.SOrSaveexecB32, isa.SOrSaveexecB64), kept, f.MaskConst(true))
	}
	for i, s := range l.saves {
		l.scratchAccess(store, s, sp, offset+4*int32(i))
		if i == lanes-1 {
			l.emit(f.MaskOp(isa.SMovB32, isa.SMovB64), exec, kept)
		}
	}
}
