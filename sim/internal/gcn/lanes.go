package gcn

import (
	"math/bits"

	"github.com/wavepipe/wavepipe/isa"
)

// dppSource returns the lane that a DPP16 control reads, and whether there is one.
func dppSource(control, lane, lanes int) (int, bool) {
	row, inRow, n := lane&^15, lane&15, control&15
	switch {
	case control < 0x100:
		return lane&^3 | control>>(2*(lane&3))&3, true
	case control < 0x110:
		return lane + n, inRow+n < 16
	case control < 0x120:
		return lane - n, inRow >= n
	case control < 0x130:
		return row | (inRow-n)&15, true
	case control >= 0x160:
		return lane ^ n, true
	case control >= 0x150:
		return row | n, true
	}
	switch control {
	case 0x130:
		return lane + 1, lane+1 < lanes
	case 0x134:
		return (lane + 1) % lanes, true
	case 0x138:
		return lane - 1, lane > 0
	case 0x13c:
		return (lane + lanes - 1) % lanes, true
	case 0x140:
		return lane ^ 15, true
	case 0x141:
		return lane ^ 7, true
	case 0x142:
		return row - 1, row > 0
	}
	return 31, control == 0x143 && lane >= 32
}

// permuteDPP moves a source between lanes, and takes the lanes that are not written out of w.active.
func (w *wave) permuteDPP(in *inst, to, from *vreg) {
	exec := w.exec()
	if in.Enc == isa.DPP8 || in.Enc == isa.E64DPP8 {
		selects, fetchInactive := in.Ctrl.DPP8()
		for lane := range w.WaveSize {
			source := lane&^7 | int(selects>>(3*(lane&7))&7)
			to[lane] = pick(fetchInactive || exec>>source&1 != 0, from[source], 0)
		}
		return
	}
	c := in.Ctrl.DPP()
	for lane := range w.WaveSize {
		source, ok := dppSource(int(c.Ctrl), lane, w.WaveSize)
		ok = ok && (c.FetchInactive || exec>>source&1 != 0)
		to[lane] = pick(ok, from[source&63], 0)
		if !ok && !c.BoundCtrl || c.RowMask>>(lane/16)&(c.BankMask>>(lane/4%4))&1 == 0 {
			w.active &^= 1 << lane
		}
	}
}

func crossLaneAction(in *inst) action {
	switch in.Op {
	case isa.VNop:
		return doNothing
	case isa.VMqsadU32U8:
		return quadDifferences
	case isa.VReadfirstlaneB32:
		return func(w *wave, in *inst) {
			w.setScalar(&in.dst.Operand, uint64(w.raw(in, 0, 0)[bits.TrailingZeros64(w.active)&63]))
		}
	case isa.VReadlaneB32:
		return func(w *wave, in *inst) { w.setScalar(&in.dst.Operand, uint64(w.raw(in, 0, 0)[w.selectedLane(in)])) }
	case isa.VWritelaneB32:
		return func(w *wave, in *inst) { w.vgpr(in.dst.Reg)[w.selectedLane(in)] = uint32(w.scalar(&in.src[0].Operand)) }
	case isa.VSwapB32, isa.VSwapB16:
		return swapRegisters
	case isa.VPermlane16SwapB32:
		return swapLanes(16)
	case isa.VPermlane32SwapB32:
		return swapLanes(32)
	case isa.VPermlane16B32, isa.VPermlanex16B32, isa.VPermlane16VarB32, isa.VPermlanex16VarB32:
		return permuteRows
	case isa.VPermlane64B32:
		return func(w *wave, in *inst) {
			if w.WaveSize == 64 {
				w.gather(in, func(lane int) int { return lane ^ 32 })
			}
		}
	case isa.VPermlaneBcastB32, isa.VPermlaneUpB32, isa.VPermlaneDownB32, isa.VPermlaneXorB32:
		return permuteGroups
	case isa.VPermlaneIdxGenB32:
		return groupIndex
	case isa.VPermPk16B4U4, isa.VPermPk16B6U4, isa.VPermPk16B8U4:
		return lookUpNibbles
	case isa.VIllegal:
		return func(w *wave, _ *inst) { w.fail("illegal-instruction", "the wave runs into a word of zeros") }
	}
	return nil
}

func (w *wave) selectedLane(in *inst) uint64 {
	return w.scalar(&in.src[1].Operand) % uint64(w.WaveSize)
}

func (w *wave) gather(in *inst, source func(lane int) int) {
	from := w.raw(in, 0, 0)
	for lane := range w.WaveSize {
		w.out[0][lane] = from[source(lane)]
	}
	w.store(in)
}

func swapRegisters(w *wave, in *inst) {
	a, b := w.vgpr(in.dst.Reg), w.vgpr(in.src[0].Reg)
	atA, atB := 16*uint8(b2u(in.dst.Mods&isa.Hi != 0)), 16*uint8(b2u(in.src[0].Mods&isa.Hi != 0))
	width := uint8(32) >> b2u(in.dst.typ.Is16())
	for rest := w.active; rest != 0; rest &= rest - 1 {
		lane := bits.TrailingZeros64(rest)
		x, y := a[lane]>>atA, b[lane]>>atB
		insertBits(&a[lane], uint64(y), atA, width)
		insertBits(&b[lane], uint64(x), atB, width)
	}
}

// swapLanes exchanges the odd groups of lanes of the first register with the even groups of the second.
func swapLanes(group int) action {
	return func(w *wave, in *inst) {
		a, b := w.vgpr(in.dst.Reg), w.vgpr(in.src[0].Reg)
		w.out[0], w.out[1] = *a, *b
		for rest := w.active; rest != 0; rest &= rest - 1 {
			if lane := bits.TrailingZeros64(rest); lane&group != 0 {
				a[lane] = w.out[1][lane^group]
			} else {
				b[lane] = w.out[0][lane^group]
			}
		}
	}
}

func permuteRows(w *wave, in *inst) {
	fetchInactive, boundCtrl := in.src[0].Mods&isa.Hi != 0, in.src[1].Mods&isa.Hi != 0
	across := 16 * int(b2u(in.Op == isa.VPermlanex16B32 || in.Op == isa.VPermlanex16VarB32))
	from, exec := w.raw(in, 0, 0), w.active
	for lane := range w.WaveSize {
		var selected uint64
		if in.src[1].vector() {
			selected = uint64(w.vgpr(in.src[1].Reg)[lane])
		} else {
			selected = (w.scalar(&in.src[1].Operand) | w.scalar(&in.src[2].Operand)<<32) >> (4 * (lane & 15))
		}
		source := lane&^15 ^ across | int(selected&15)
		ok := fetchInactive || exec>>source&1 != 0
		if w.out[0][lane] = pick(ok, from[source], 0); !ok && !boundCtrl {
			w.active &^= 1 << lane
		}
	}
	w.store(in)
}

func permuteGroups(w *wave, in *inst) {
	n, width := int(w.scalar(&in.src[1].Operand)), int(w.scalar(&in.src[2].Operand))
	if width == 0 || width&(width-1) != 0 || width > w.WaveSize {
		w.fail("lane-group", "a group of %d lanes is not a power of two within the wave", width)
	}
	w.gather(in, func(lane int) int {
		first, source := lane&^(width-1), 0
		switch in.Op {
		case isa.VPermlaneBcastB32:
			source = first + n&(width-1)
		case isa.VPermlaneUpB32:
			source = lane - n
		case isa.VPermlaneDownB32:
			source = lane + n
		default:
			source = lane ^ n
		}
		if source >= first+width || source < first && in.Op != isa.VPermlaneXorB32 {
			return lane
		}
		return source
	})
}

// swizzleSource returns the lane that ds_swizzle reads.
func swizzleSource(pattern, lane int) int {
	half, n, mask := lane&32, lane&31, pattern&31
	switch {
	case pattern >= 0xe000:
		reversed := int(bits.Reverse8(uint8(n))>>3) >> bits.OnesCount(uint(mask))
		return half | reversed | n&mask
	case pattern >= 0xc000:
		by := pattern >> 5 & 31
		if pattern&0x400 != 0 {
			by = -by
		}
		return half | n&mask | (n+by)&31&^mask
	case pattern >= 0x8000:
		return lane&^3 | pattern>>(2*(lane&3))&3
	}
	return half | ((n&mask | pattern>>5&31) ^ pattern>>10&31)
}

// permuteThroughLDS executes the ds instructions that move data between lanes and touch no memory.
func permuteThroughLDS(w *wave, in *inst) {
	address, result := w.vgpr(in.Args[1].Reg), &w.out[0]
	*result = vreg{}
	// From gfx10 to gfx11 the two halves of a wave64 are apart.
	group := w.WaveSize
	if w.Family == isa.GFX10 || w.Family == isa.GFX11 {
		group = 32
	}
	for rest := w.active; rest != 0; rest &= rest - 1 {
		lane := bits.TrailingZeros64(rest)
		other := lane&^(group-1) | int(address[lane]+uint32(in.Offset))/4&(group-1)
		switch in.Op {
		case isa.DsSwizzleB32:
			other = swizzleSource(int(uint16(in.Offset)), lane)
			result[lane] = pick(w.active>>other&1 != 0, address[other], 0)
		case isa.DsPermuteB32:
			result[other] = w.vgpr(in.Args[2].Reg)[lane]
		default:
			result[lane] = pick(w.active>>other&1 != 0 || in.Op == isa.DsBpermuteFiB32, w.vgpr(in.Args[2].Reg)[other], 0)
		}
	}
	w.write(w.vgpr(in.Args[0].Reg), result)
	w.localCost = w.model.LDS.Permute(w.WaveSize)
}
