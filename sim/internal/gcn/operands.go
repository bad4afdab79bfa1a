package gcn

import (
	"math/bits"

	"github.com/wavepipe/wavepipe/isa"
)

// scratchpad is the working storage of the instruction that is executing.
type scratchpad struct {
	temp  [3][2]vreg // for each source, low and high
	out   [2]vreg
	zero  vreg
	lane  int       // the lane that a laneFunc is computing
	carry uint64    // the lane mask that the instruction reads
	flag  bool      // the bit that a laneFunc gives for the lane mask that it writes
	items []float64 // of a matrix instruction
	floatEnv
	accessState
}

func (w *wave) vgpr(reg isa.Reg) *vreg { return &w.v[reg-isa.V0] }

// raw returns a dword of source i for every lane, before selections and modifiers. It must not be changed.
func (w *wave) raw(in *inst, i, dword int) *vreg {
	o, temp := &in.src[i], &w.temp[i][dword]
	if !o.vector() {
		temp.fill(uint32(w.scalar(&o.Operand)>>(32*dword)), w.WaveSize)
		return temp
	}
	v := w.vgpr(o.Reg + isa.Reg(dword))
	if i == 0 && in.dpp() {
		w.permuteDPP(in, temp, v)
		return temp
	}
	return v
}

func selection(sel isa.Select) (offset, width uint) {
	switch {
	case sel <= isa.Byte3:
		return 8 * uint(sel), 8
	case sel <= isa.Word1:
		return 16 * uint(sel-isa.Word0), 16
	}
	return 0, 32
}

func signExtend(x uint64, width uint) int64 { return int64(x<<(64-width)) >> (64 - width) }

// signs returns the bits that abs and neg act on, in the operand's highest dword.
func (o *operand) signs() uint32 {
	switch {
	case o.typ.Is16():
		return 0x8000
	case o.typ == isa.V2F16 || o.typ == isa.V2BF16:
		return 0x80008000
	}
	return 0x80000000
}

func (o *operand) modify(x uint32) uint32 {
	if o.sel != isa.Dword {
		offset, width := selection(o.sel)
		if x = x >> offset & uint32(lowBits(width)); o.Mods&isa.Sext != 0 {
			x = uint32(signExtend(uint64(x), width))
		}
	}
	if o.typ.Is16() {
		x = pick(o.Mods&isa.Hi != 0, x>>16, x&0xffff)
	}
	if o.Mods&isa.Abs != 0 {
		x &^= o.signs()
	}
	if o.Mods&isa.Neg != 0 {
		x ^= o.signs()
	}
	return x
}

func (w *wave) modified(o *operand, from, to *vreg) *vreg {
	if o.sel == isa.Dword && !o.typ.Is16() && o.Mods&(isa.Neg|isa.Abs) == 0 {
		return from
	}
	for lane, x := range from[:w.WaveSize] {
		to[lane] = o.modify(x)
	}
	return to
}

// source returns source i for every lane, in two dwords. It must not be changed.
func (w *wave) source(in *inst, i int) (low, high *vreg) {
	switch o := &in.src[i]; {
	case i >= in.sources:
		return &w.zero, &w.zero
	case o.typ.Is64() || o.typ == isa.V2F32:
		return w.raw(in, i, 0), w.modified(o, w.raw(in, i, 1), &w.temp[i][1])
	default:
		return w.modified(o, w.raw(in, i, 0), &w.temp[i][0]), &w.zero
	}
}

// settleSources marks the sources of 32 bits that need no work in a run.
func (w *wave) settleSources(in *inst) {
	for i := range in.src {
		switch o := &in.src[i]; {
		case i >= in.sources || !in.is(isa.VALU):
			o.fixed = &w.zero
		case o.typ.Is64() || o.typ == isa.V2F32 || i == 0 && in.dpp():
		case o.vector():
			o.direct = o.sel == isa.Dword && !o.typ.Is16() && o.Mods&(isa.Neg|isa.Abs) == 0
		case o.Kind == isa.Immediate:
			value := o.modify(uint32(o.Imm))
			if o.fixed = w.constants[value]; o.fixed == nil {
				o.fixed = new(vreg)
				o.fixed.fill(value, len(o.fixed))
				w.constants[value] = o.fixed
			}
		}
	}
	o := &in.dst
	o.direct = o.vector() && o.Size == 1 && o.sel == isa.Dword && !o.typ.Is16()
}

// low returns the low dword of source i for every lane. It must not be changed.
func (w *wave) low(in *inst, i int) *vreg {
	o := &in.src[i]
	if o.direct {
		return &w.v[o.Reg-isa.V0]
	}
	if o.fixed != nil {
		return o.fixed
	}
	low, _ := w.source(in, i)
	return low
}

// half returns what a packed source gives to the low or the high half of the result.
func (w *wave) half(in *inst, i int, high bool) *vreg {
	if i >= in.sources {
		return &w.zero
	}
	o, to := &in.src[i], &w.temp[i][1]
	upper, negate := o.Mods&isa.Hi != 0, o.Mods&isa.Neg != 0
	if high {
		upper, negate = o.Mods&isa.OpSelHi != 0, o.Mods&isa.NegHi != 0
	}
	var from *vreg
	var shift uint64
	mask := uint32(0xffffffff)
	if o.typ == isa.V2F32 {
		// From gfx12 a scalar source gives its low dword to both halves.
		if from = w.raw(in, i, int(b2u(upper && (o.vector() || w.Family < isa.GFX12)))); !negate && o.Mods&isa.Abs == 0 {
			return from
		}
	} else {
		from, shift, mask = w.raw(in, i, 0), 16*b2u(upper), 0xffff
	}
	sign := mask ^ mask>>1
	if o.Mods&isa.Abs != 0 {
		mask >>= 1
	}
	for lane, x := range from[:w.WaveSize] {
		to[lane] = x>>shift&mask ^ pick(negate, sign, 0)
	}
	return to
}

// write copies the active lanes.
func (w *wave) write(to, from *vreg) {
	if w.active == w.allLanes {
		copy(to[:w.WaveSize], from[:])
		return
	}
	for rest := w.active; rest != 0; rest &= rest - 1 {
		lane := bits.TrailingZeros64(rest) & 63
		to[lane] = from[lane]
	}
}

// store writes w.out to the destination.
func (w *wave) store(in *inst) {
	o, result := &in.dst, &w.out[0]
	if !o.vector() {
		return
	}
	to := w.vgpr(o.Reg)
	if o.sel != isa.Dword {
		offset, width := selection(o.sel)
		field, unused := uint32(lowBits(width)<<offset), isa.UnusedPreserve
		if in.Enc == isa.SDWA {
			unused = in.Ctrl.SDWA().Unused
		}
		for lane, x := range result[:w.WaveSize] {
			switch unused {
			case isa.UnusedPad:
				result[lane] = x << offset & field
			case isa.UnusedSext:
				result[lane] = uint32(signExtend(uint64(x), width)) << offset
			default:
				result[lane] = x<<offset&field | to[lane]&^field
			}
		}
	} else if o.typ.Is16() {
		for lane := range result[:w.WaveSize] {
			result[lane] &= 0xffff
		}
	}
	if w.write(to, result); o.Size > 1 {
		w.write(w.vgpr(o.Reg+1), &w.out[1])
	}
}

// keepsHighHalf reports whether an instruction with a 16-bit result leaves the rest of its register alone.
func (r *run) keepsHighHalf(in *inst) bool {
	switch in.Op {
	case isa.VMadLegacyF16, isa.VMadLegacyU16, isa.VMadLegacyI16, isa.VFmaLegacyF16, isa.VDivFixupLegacyF16:
		return false
	case isa.VMacF16, isa.VMadakF16, isa.VMadmkF16:
		return r.Family >= isa.GFX9
	}
	return r.Family >= isa.GFX10 || r.Family == isa.GFX9 && in.info.Format >= isa.FormatVOP3
}

// selectHalf turns a 16-bit destination that shares its register into a selection.
func (r *run) selectHalf(in *inst) {
	if o := &in.dst; o.typ.Is16() && in.Enc != isa.SDWA && r.keepsHighHalf(in) {
		o.sel = isa.Word0 + isa.Select(b2u(o.Mods&isa.Hi != 0))
	}
}

func (w *wave) loadCarry(in *inst) {
	if in.maskIn != nil {
		w.carry = w.scalar(in.maskIn)
	} else if in.is(isa.ReadsVCC) {
		w.carry = w.pair(isa.VCC)
	}
}

func (w *wave) carryIn() uint64 { return w.carry >> (w.lane & 63) & 1 }

func (w *wave) storeMask(in *inst, mask uint64) {
	if in.maskOut != nil {
		w.setScalar(in.maskOut, mask&w.active)
	}
	if in.is(isa.WritesExec) {
		w.setExec(mask & w.active)
	}
}
