package gcn

import (
	"github.com/wavepipe/wavepipe/internal/leaf/codeobject"
	"github.com/wavepipe/wavepipe/isa"
)

// registerUse is what the instructions decoded so far have named.
type registerUse struct {
	sgprs, vgprs     int
	vcc, flatScratch bool
}

func (r *run) firstAGPR() int {
	if r.Has(isa.UnifiedVGPRFile) && r.AccumOffset != 0 {
		return int(r.AccumOffset)
	}
	return int(r.entry.VGPRs)
}

func (r *run) xnack() bool {
	return r.image.Target.XNACK == codeobject.Any || r.image.Target.XNACK == codeobject.On
}

// indexBit returns the bit of an indexing mode that is for operand i.
func (in *inst) indexBit(i int) uint32 {
	if i < int(in.info.Defs) {
		return indexDst
	}
	return indexSrc0 << (i - int(in.info.Defs))
}

// placeRegisters rewrites the operands to the registers that they stand for now, and checks that the wave has them.
func (w *wave) placeRegisters(in *inst) {
	if msbs := uint8(in.variant); msbs != 0 {
		in.ApplyMSBs(msbs)
	}
	index, indexed := in.variant>>variantM0Shift, in.relative()
	if indexed == 0 {
		index, indexed = index&0xff, index>>12
	}
	for i := range in.info.Operands {
		o := &in.Args[i]
		if o.Kind != isa.Register {
			continue
		}
		n := o.Reg.Index()
		if indexed&in.indexBit(i) != 0 && o.Reg.IsVector() == in.is(isa.VALU) {
			n += int(index)
		}
		if o.Reg.IsVector() {
			o.Reg = w.placeVector(n, int(o.Size), o.Reg.IsAGPR())
		} else {
			w.useScalar(o.Reg, n, int(o.Size))
			o.Reg = isa.Reg(n)
		}
	}
	if in.is(isa.ReadsVCC) {
		w.useScalar(isa.VCC, int(isa.VCC), 2)
	}
}

func (w *wave) placeVector(n, size int, accumulator bool) isa.Reg {
	first, count, kind := 0, int(w.entry.VGPRs), isa.V0
	if accumulator {
		first, count, kind = w.firstAGPR(), len(w.v)-w.firstAGPR(), isa.A0
	} else if w.Has(isa.AGPRs) {
		count = min(count, w.firstAGPR())
	}
	if last := n + size - 1; last >= count {
		if kind == isa.V0 && w.Has(isa.AGPRs) {
			w.fail("vgpr-count", "v%d is beyond the %d VGPRs of the descriptor", last, count)
		}
		w.failOn(isa.V0+isa.Reg(min(first+last, int(firstHwreg-isa.V0)-1)), "vgpr-count", "is beyond the %d of the descriptor", max(count, 0))
	}
	if !accumulator {
		w.registers.vgprs = max(w.registers.vgprs, n+size)
	}
	return isa.V(first + n)
}

// useScalar checks the SGPR count. Before gfx10 VCC, the xnack mask and flat scratch take the top of it.
func (w *wave) useScalar(named isa.Reg, n, size int) {
	use := &w.registers
	switch {
	case named.IsSGPR() || n != int(named):
		use.sgprs = max(use.sgprs, n+size)
	case named == isa.VCC, named == isa.VCCHi:
		use.vcc = true
	case named == isa.FlatScratch, named == isa.FlatScratchHi:
		use.flatScratch = true
	}
	last := isa.Reg(min(max(use.sgprs-1, 0), int(isa.VCC)-1))
	if use.sgprs > w.Target.SGPRs {
		w.fail("sgpr-count", "s%d is beyond the %d SGPRs of the chip", use.sgprs-1, w.Target.SGPRs)
	}
	reserved := 2 * int(b2u(use.vcc))
	switch {
	case w.Family >= isa.GFX8 && (use.flatScratch || w.Has(isa.ArchitectedFlatScratch)):
		reserved = 6
	case use.flatScratch || w.xnack():
		reserved = 4
	}
	if count := int(w.entry.SGPRs); count > 0 && use.sgprs+reserved > count {
		w.failOn(last, "sgpr-count", "is used, and with %d reserved SGPRs that is beyond the %d of the descriptor", reserved, count)
	}
}

// checkOverlap checks the rules about which registers one instruction may combine.
func (w *wave) checkOverlap(in *inst) {
	sources, wideMad := in.args, w.generation == gfx1100 && (in.Op == isa.VMadU64U32 || in.Op == isa.VMadI64I32)
	if addend := &sources[4]; wideMad && addend.reg+1 == in.dst.Reg {
		// Only the upper half of the sum depends on the upper half of the addend, and LLVM lets that overlap
		// where it wants the lower half alone. So this overlap spoils the result instead of stopping the run.
		addend.n, in.spoilsHigh = 1, true
	}
	if in.is(isa.EarlyClobber) || wideMad {
		if reg, ok := overlap(in.args[:1], sources[in.info.Defs:], vectorRegs); ok {
			w.failOn(reg, "early-clobber", "is both a source and part of the destination")
		}
	}
	wideShift := in.Op == isa.VLshlrevB64 || in.Op == isa.VLshrrevB64 || in.Op == isa.VAshrrevI64
	if amount := &in.src[0]; wideShift && w.generation&gfx90a != 0 && amount.vector() && int(amount.Reg-isa.V0) == len(w.v)-1 {
		w.failOn(amount.Reg, "shift64-last-vgpr", "is the wave's last VGPR, and cannot be the amount of a 64-bit shift")
	}
}

// spoilHigh leaves garbage in the upper half of an instruction's result and in its carry.
func spoilHigh(run action) action {
	return func(w *wave, in *inst) {
		run(w, in)
		w.garbage.Words(w.out[1][:])
		w.write(w.vgpr(in.dst.Reg+1), &w.out[1])
		w.storeMask(in, join(w.out[1][0], w.out[1][1]))
	}
}
