package frame

import (
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
)

// A spilled SGPR whose slot has no lane of its own goes to scratch by way of a window, the last of
// the LaneVGPRs. A dword of the frame holds one slot for each lane, and EXEC picks those to move.

func (l *lowering) planScalarArea() {
	f, slots := l.f, 0
	if len(f.Frame.LaneVGPRs) == 0 {
		return
	}
	for _, b := range f.Layout {
		for _, in := range b.Insts {
			if (in.Op == mir.Spill || in.Op == mir.Reload) && in.Args[0].Kind == mir.SGPR {
				slots = max(slots, int(in.Offset)/4+int(in.Args[0].Size)-f.Frame.SavedLane)
			}
		}
	}
	if size := f.Target.WaveSize; slots > 0 {
		l.scalarArea = int32(f.Frame.Size+3) &^ 3
		f.Frame.Size = int(l.scalarArea) + 4*((slots+size-1)/size)
	}
}

// scalarAccess spills or reloads SGPRs; rest is what follows in the block.
func (l *lowering) scalarAccess(store bool, regs mir.Operand, slot int, rest []*mir.Inst) {
	const halfOfExec, mostAtOnce = 32, 16
	for at, n := 0, 0; at < int(regs.Size); at += n {
		if beyond := slot + at - l.f.Frame.SavedLane; beyond < 0 {
			n = min(int(regs.Size)-at, -beyond)
			l.laneAccess(store, regs.Part(at, n), slot+at)
		} else {
			n = min(int(regs.Size)-at, halfOfExec-beyond%halfOfExec, mostAtOnce)
			l.windowAccess(store, regs.Part(at, n), beyond, rest)
		}
	}
}

// windowAccess keeps EXEC in the window's next lanes, since a far offset needs the spare SGPRs.
func (l *lowering) windowAccess(store bool, regs mir.Operand, slot int, rest []*mir.Inst) {
	f, size := l.f, l.f.Target.WaveSize
	window, first := f.Whole(f.Frame.LaneVGPRs[len(f.Frame.LaneVGPRs)-1]), slot%size
	transfer := func(write bool, scalars mir.Operand, from int) {
		for i := range int(scalars.Size) {
			if lane := mir.Imm(uint32((from + i) % size)); write {
				l.emit(isa.VWritelaneB32, window, scalars.Part(i, 1), lane, window)
			} else {
				l.emit(isa.VReadlaneB32, scalars.Part(i, 1), window, lane)
			}
		}
	}
	exec, spare, move := f.Exec(), mir.Phys(f.Frame.Spare, f.MaskSize()), f.MaskOp(isa.SMovB32, isa.SMovB64)
	if store {
		transfer(true, regs, first)
	}
	l.emit(move, spare, exec)
	transfer(true, spare, first+int(regs.Size))
	l.emit(f.MaskOp(isa.SBfmB32, isa.SBfmB64), exec, mir.Imm(uint32(regs.Size)), mir.Imm(uint32(first)))
	l.frameAccess(store, window, l.scalarArea+4*int32(slot/size), rest)
	transfer(false, spare, first+int(regs.Size))
	if l.emit(move, exec, spare); !store {
		transfer(false, regs, first)
	}
}
