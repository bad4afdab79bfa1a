package frame

import (
	"slices"

	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/pipeline"
)

// entryPrologue sets up private memory from the registers that the hardware filled.
// It runs first, while all of those are intact.
func (l *lowering) entryPrologue() {
	f := l.f
	if !f.UsesScratch() {
		return
	}
	if !f.Target.Has(isa.ArchitectedFlatScratch) {
		offset := sgpr(isa.S(f.InputSGPRs)) // always the last input, so it can be asked for this late
		f.Inputs |= mir.ScratchOffset
		f.InputSGPRs++
		if f.Inputs&mir.FlatScratchInit != 0 {
			if f.Target.Has(isa.ScratchInsts) || mayGoFlat(f) {
				l.initFlatScratch(f.InputRegister(mir.FlatScratchInit), offset)
			}
		} else if base := mir.Phys(f.Frame.Spare, 2); f.Target.Has(isa.ScratchInsts) {
			const addressBits = 0xffff // of a descriptor's second word
			l.scratchBase(base)
			l.emit(isa.SAndB32, base.Part(1, 1), base.Part(1, 1), mir.Imm(addressBits))
			l.initFlatScratch(base, offset)
		}
		if !f.Target.Has(isa.ScratchInsts) {
			l.initDescriptor(mir.Phys(f.Frame.Descriptor, 4), offset)
		}
	}
	if f.Calls() || f.Frame.Dynamic {
		l.emit(isa.SMovB32, sgpr(mir.StackPointer), l.scaled(l.frameSize()))
	}
}

// mayGoFlat reports whether a function could reach private memory through a generic pointer.
func mayGoFlat(f *mir.Func) bool {
	return slices.ContainsFunc(f.Layout, func(b *mir.Block) bool {
		return slices.ContainsFunc(b.Insts, func(in *mir.Inst) bool {
			return in.Op == mir.Call || in.Op == mir.InlineAsm || in.Has(isa.Flat) && in.Mem.Spaces != mir.Global
		})
	})
}

func (l *lowering) initFlatScratch(init, offset mir.Operand) {
	t := l.f.Target
	lo, hi := init.Part(0, 1), init.Part(1, 1)
	first := len(l.out)
	switch {
	case l.quirks.FlatScratchBySetreg:
		whole := func(id uint8) mir.Operand { return mir.Imm(uint32(isa.Hwreg{ID: id, Width: 32}.Pack())) }
		l.emit(isa.SAddU32, lo, lo, offset)
		l.emit(isa.SAddcU32, hi, hi, mir.Imm(0))
		l.emit(isa.SSetregB32, whole(isa.HwregFlatScratchLo), lo)
		l.emit(isa.SSetregB32, whole(isa.HwregFlatScratchHi), hi)
	case t.Has(isa.FlatScratchIsPointer):
		l.emit(isa.SAddU32, sgpr(isa.FlatScratch), lo, offset)
		l.emit(isa.SAddcU32, sgpr(isa.FlatScratchHi), hi, mir.Imm(0))
	default: // the size, and the offset in units of 256 bytes
		l.emit(isa.SMovB32, sgpr(isa.FlatScratch), hi)
		l.emit(isa.SAddI32, lo, lo, offset)
		l.emit(isa.SLshrB32, sgpr(isa.FlatScratchHi), lo, mir.Imm(8))
	}
	// Flat instructions read this without naming it.
	for _, in := range l.out[first:] {
		in.Flags |= mir.Pinned
	}
}

func (l *lowering) initDescriptor(descriptor, offset mir.Operand) {
	f := l.f
	lo, hi := descriptor.Part(0, 1), descriptor.Part(1, 1)
	switch {
	case f.Inputs&mir.ScratchDescriptor != 0:
		if given := f.InputRegister(mir.ScratchDescriptor); given != descriptor {
			l.emit(mir.Copy, descriptor, given)
		}
	case l.os == pipeline.PAL:
		l.loadFromDriver(isa.SLoadB128, descriptor)
		if f.Target.WaveSize == 32 {
			const wideIndexStride = 1 << 21
			l.emit(isa.SAndB32, descriptor.Part(3, 1), descriptor.Part(3, 1), mir.Imm(^uint32(wideIndexStride)))
		}
	default:
		l.scratchBase(descriptor.Part(0, 2))
		l.emit(isa.SMovB32, descriptor.Part(2, 1), mir.Imm(^uint32(0)))
		l.emit(isa.SMovB32, descriptor.Part(3, 1), mir.Imm(f.Target.ScratchRsrc3))
	}
	l.emit(isa.SAddU32, lo, lo, offset)
	l.emit(isa.SAddcU32, hi, hi, mir.Imm(0))
}

// loadFromDriver reads PAL's descriptor from the driver's table, whose low address is in s0 and whose high one is the PC's.
func (l *lowering) loadFromDriver(op isa.Op, dst mir.Operand) {
	l.emit(isa.SGetpcB64, dst.Part(0, 2))
	l.emit(isa.SMovB32, dst.Part(0, 1), sgpr(isa.S0))
	load := l.emit(op, dst, dst.Part(0, 2))
	load.Mem = mir.Memory{Spaces: mir.Global, Flags: mir.Invariant}
	if l.f.Role == mir.Kernel || l.f.Compute {
		load.Offset = 16
	}
}

// scratchBase finds where private memory starts: Mesa tells a shader through s[0:1], and otherwise the loader does.
func (l *lowering) scratchBase(dst mir.Operand) {
	f, given := l.f, mir.Phys(isa.S0, 2)
	switch {
	case l.os == pipeline.PAL:
		l.loadFromDriver(isa.SLoadB64, dst)
	case l.os != pipeline.Mesa3D:
		l.emit(isa.SMovB32, dst.Part(0, 1), f.Symbol("SCRATCH_RSRC_DWORD0", mir.AbsLo, 0))
		l.emit(isa.SMovB32, dst.Part(1, 1), f.Symbol("SCRATCH_RSRC_DWORD1", mir.AbsLo, 0))
	case f.Compute:
		l.emit(isa.SMovB64, dst, given)
	default:
		l.emit(isa.SLoadB64, dst, given).Mem = mir.Memory{Spaces: mir.Global, Flags: mir.Invariant}
	}
}
