package gcn

import (
	"math/bits"
	"strconv"
	"strings"

	"github.com/wavepipe/wavepipe/isa"
)

// intType is an integer type, as an instruction's name gives it.
type intType struct {
	bits   uint
	signed bool
}

func intTypeOf(name string) intType {
	width, err := strconv.Atoi(strings.TrimLeft(name, "biu"))
	if err != nil {
		return intType{bits: 32}
	}
	return intType{uint(width), name[0] == 'i'}
}

func (t intType) extend(x uint64) int64 {
	if t.signed {
		return signExtend(x, t.bits)
	}
	return int64(x & lowBits(t.bits))
}

// limits returns the range of a type of up to 32 bits.
func (t intType) limits() (least, most int64) {
	if t.signed {
		return -1 << (t.bits - 1), 1<<(t.bits-1) - 1
	}
	return 0, 1<<t.bits - 1
}

func (t intType) saturate(x int64) uint64 {
	least, most := t.limits()
	return uint64(min(max(x, least), most)) & lowBits(t.bits)
}

// ordered maps a value to one that compares the same way as a signed number.
func (t intType) ordered(x uint64) int64 {
	if t.bits == 64 && !t.signed {
		return int64(x ^ 1<<63)
	}
	return t.extend(x)
}

func (t intType) shiftRight(x, amount uint64) uint64 {
	if amount &= uint64(t.bits - 1); t.signed {
		return uint64(t.extend(x) >> amount)
	}
	return x & lowBits(t.bits) >> amount
}

func (t intType) field(x, offset uint64, width uint) uint64 {
	if width == 0 {
		return 0
	}
	return uint64(intType{min(width, t.bits), t.signed}.extend(t.shiftRight(x, offset)))
}

func integerLanes(in *inst, stem, typ string) laneFunc {
	t, clamp := intTypeOf(typ), in.Flags&isa.AttrClamp != 0
	if t.bits == 64 || in.dst.Size == 2 {
		if f := wideLanes(stem, t, clamp); f != nil {
			return f
		}
	}
	if f := exactInteger(stem, t); f != nil {
		// The addend and the result are as wide as the destination, which the factors need not be.
		result := intType{32, t.signed}
		if in.dst.typ.Is16() || in.dst.typ == isa.V2I16 {
			result.bits = 16
		}
		if clamp {
			return func(_ *wave, a, b, c uint64) uint64 {
				return result.saturate(f(t.extend(a), t.extend(b), result.extend(c)))
			}
		}
		return func(_ *wave, a, b, c uint64) uint64 { return uint64(f(t.extend(a), t.extend(b), result.extend(c))) }
	}
	if f := differenceLanes(stem, t, clamp); f != nil || clamp {
		return f
	}
	if f := bitScan(stem, t); f != nil {
		return func(_ *wave, a, _, _ uint64) uint64 { return f(a) }
	}
	return bitLanes(in, stem, t)
}

// exactInteger returns the operations whose true result fits 64 bits, so that clamping can follow.
func exactInteger(stem string, t intType) func(a, b, c int64) int64 {
	switch stem {
	case "add":
		return func(a, b, _ int64) int64 { return a + b }
	case "sub":
		return func(a, b, _ int64) int64 { return a - b }
	case "subrev":
		return func(a, b, _ int64) int64 { return b - a }
	case "mul_lo", "mul_i32", "mul_u32", "mad", "mad_legacy", "mad_i32", "mad_u32":
		return func(a, b, c int64) int64 { return a*b + c }
	case "mul_hi", "mul_hi_i32", "mul_hi_u32":
		return func(a, b, _ int64) int64 { return a * b >> 32 }
	case "min":
		return func(a, b, _ int64) int64 { return min(a, b) }
	case "max":
		return func(a, b, _ int64) int64 { return max(a, b) }
	case "min3":
		return func(a, b, c int64) int64 { return min(a, b, c) }
	case "max3":
		return func(a, b, c int64) int64 { return max(a, b, c) }
	case "med3":
		return func(a, b, c int64) int64 { return max(min(a, b), min(max(a, b), c)) }
	case "minmax":
		return func(a, b, c int64) int64 { return max(min(a, b), c) }
	case "maxmin":
		return func(a, b, c int64) int64 { return min(max(a, b), c) }
	case "add_max":
		return func(a, b, c int64) int64 { return max(t.extend(t.saturate(a+b)), c) }
	case "add_min":
		return func(a, b, c int64) int64 { return min(t.extend(t.saturate(a+b)), c) }
	case "cvt_i32", "cvt_u32":
		return func(a, _, _ int64) int64 { return a }
	}
	return nil
}

func wideLanes(stem string, t intType, clamp bool) laneFunc {
	switch stem {
	case "mov":
		return func(_ *wave, a, _, _ uint64) uint64 { return a }
	case "add_nc":
		return func(_ *wave, a, b, _ uint64) uint64 { return pick(clamp && a+b < a, ^uint64(0), a+b) }
	case "sub_nc":
		return func(_ *wave, a, b, _ uint64) uint64 { return pick(clamp && a < b, 0, a-b) }
	case "mul":
		return func(_ *wave, a, b, _ uint64) uint64 { return a * b }
	case "min":
		return func(_ *wave, a, b, _ uint64) uint64 { return pick(t.ordered(a) < t.ordered(b), a, b) }
	case "max":
		return func(_ *wave, a, b, _ uint64) uint64 { return pick(t.ordered(a) > t.ordered(b), a, b) }
	case "lshl_add":
		return func(w *wave, a, b, c uint64) uint64 {
			if b&7 > 4 {
				w.fail("shift-range", "the shift of this instruction is at most 4, not %d", b&7)
			}
			return a<<(b&7) + c
		}
	case "mad_u64", "mad_nc_u64":
		return func(w *wave, a, b, c uint64) uint64 {
			w.flag = a*b+c < c
			return pick(clamp && w.flag, ^uint64(0), a*b+c)
		}
	case "mad_i64", "mad_nc_i64":
		return func(w *wave, a, b, c uint64) uint64 {
			product := t.extend(a) * t.extend(b)
			sum, carry := bits.Add64(uint64(product), c, 0)
			w.flag = (uint64(product)>>63^c>>63^carry)&1 != 0 // bit 64 of the true sum
			return pick(clamp && w.flag != (int64(sum) < 0), 1<<63-b2u(!w.flag), sum)
		}
	}
	return nil
}

// differences sums the absolute differences of the parts of a and b. If masked, parts that are zero in b are left out.
func differences(a, b uint64, width uint, masked bool) (sum uint64) {
	for at := uint(0); at < 32; at += width {
		if x, y := a>>at&lowBits(width), b>>at&lowBits(width); y != 0 || !masked {
			sum += max(x, y) - min(x, y)
		}
	}
	return sum
}

func differenceLanes(stem string, t intType, clamp bool) laneFunc {
	limit := func(x uint64, width uint) uint64 { return pick(clamp, min(x, lowBits(width)), x&lowBits(width)) }
	switch stem {
	case "sad", "msad":
		return func(_ *wave, a, b, c uint64) uint64 { return limit(differences(a, b, t.bits, stem == "msad")+c, 32) }
	case "sad_hi":
		return func(_ *wave, a, b, c uint64) uint64 { return limit(differences(a, b, 8, false)<<16+c, 32) }
	case "qsad_pk_u16", "mqsad_pk_u16":
		return func(_ *wave, a, b, c uint64) (d uint64) {
			for i := range 4 {
				d |= limit(differences(a>>(8*i), b, 8, stem[0] == 'm')+c>>(16*i)&0xffff, 16) << (16 * i)
			}
			return d
		}
	}
	return nil
}

func quadDifferences(w *wave, in *inst) {
	low, high := w.source(in, 0)
	reference, _ := w.source(in, 1)
	for i := range isa.Reg(4) {
		for l := range w.WaveSize {
			sum := differences(join(low[l], high[l])>>(8*i), uint64(reference[l]), 8, true) + uint64(w.vgpr(in.src[2].Reg + i)[l])
			w.out[0][l] = uint32(pick(in.Flags&isa.AttrClamp != 0, min(sum, lowBits(32)), sum))
		}
		w.write(w.vgpr(in.dst.Reg+i), &w.out[0])
	}
}

func nextRandom(x uint32) uint32 { return x<<1 ^ x>>31*197 }

func bitLanes(in *inst, stem string, t intType) laneFunc {
	shift := uint64(t.bits - 1)
	switch stem {
	case "lshl":
		return func(_ *wave, a, b, _ uint64) uint64 { return a << (b & shift) }
	case "lshlrev":
		return func(_ *wave, a, b, _ uint64) uint64 { return b << (a & shift) }
	case "lshr", "ashr":
		return func(_ *wave, a, b, _ uint64) uint64 { return t.shiftRight(a, b) }
	case "lshrrev", "ashrrev":
		return func(_ *wave, a, b, _ uint64) uint64 { return t.shiftRight(b, a) }
	case "bfe":
		return func(_ *wave, a, b, c uint64) uint64 { return t.field(a, b, uint(c&31)) }
	case "bfm":
		return func(_ *wave, a, b, _ uint64) uint64 { return (1<<(a&31) - 1) << (b & 31) }
	case "bcnt_u32":
		return func(_ *wave, a, b, _ uint64) uint64 { return uint64(bits.OnesCount64(a)) + b }
	case "mbcnt_lo_u32":
		return func(w *wave, a, b, _ uint64) uint64 { return uint64(bits.OnesCount64(a&(1<<w.lane-1))) + b }
	case "mbcnt_hi_u32":
		return func(w *wave, a, b, _ uint64) uint64 { return uint64(bits.OnesCount64(a<<32&(1<<w.lane-1))) + b }
	case "prng":
		return func(_ *wave, a, _, _ uint64) uint64 { return uint64(nextRandom(uint32(a))) }
	case "perm":
		return permuteBytes
	case "bitop3":
		return func(_ *wave, a, b, c uint64) (d uint64) {
			for row := range 8 {
				if in.Sel>>row&1 != 0 {
					d |= pick(row&4 != 0, a, ^a) & pick(row&2 != 0, b, ^b) & pick(row&1 != 0, c, ^c)
				}
			}
			return d
		}
	case "lerp":
		return func(_ *wave, a, b, c uint64) (d uint64) {
			for at := 0; at < 32; at += 8 {
				d |= (a>>at&255 + b>>at&255 + c>>at&1) >> 1 << at
			}
			return d
		}
	case "cvt_pk_u16", "cvt_pk_i16":
		to := intType{16, t.signed}
		return func(_ *wave, a, b, _ uint64) uint64 { return to.saturate(t.extend(a)) | to.saturate(t.extend(b))<<16 }
	case "sat_pk_u8":
		to := intType{bits: 8}
		return func(_ *wave, a, _, _ uint64) uint64 {
			return to.saturate(t.extend(a)) | to.saturate(t.extend(a>>16))<<8
		}
	case "ashr_pk_i8", "ashr_pk_u8":
		to := intType{8, stem == "ashr_pk_i8"}
		return func(_ *wave, a, b, c uint64) uint64 {
			return to.saturate(t.extend(a)>>(c&31)) | to.saturate(t.extend(b)>>(c&31))<<8
		}
	}
	return nil
}

func permuteBytes(_ *wave, a, b, selectors uint64) (d uint64) {
	bytes := a<<32 | b
	for at := 0; at < 32; at += 8 {
		switch sel := selectors >> at & 255; {
		case sel < 8:
			d |= bytes >> (8 * sel) & 255 << at
		case sel < 12:
			d |= bytes >> (16*(sel-8) + 15) & 1 * 255 << at
		case sel > 12:
			d |= 255 << at
		}
	}
	return d
}
