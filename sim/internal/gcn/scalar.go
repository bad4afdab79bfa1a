package gcn

import (
	"math/bits"
	"strings"

	"github.com/wavepipe/wavepipe/isa"
)

// scalarFunc computes a scalar result from the sources and the destination's old value.
type scalarFunc func(w *wave, a, b, old uint64) uint64

func (r *run) scalarAction(in *inst) action {
	if run := r.waitAction(in); run != nil {
		return run
	}
	if run := r.controlAction(in); run != nil {
		return run
	}
	stem, typ := in.stem()
	if in.info.Format == isa.FormatSOPK && in.sources > 0 {
		k := &in.src[in.sources-1]
		if k.typ, k.Imm = isa.B32, k.Imm&0xffff; typ == "i32" {
			k.Imm = uint64(uint32(int16(k.Imm)))
		}
	}
	if in.is(isa.WritesExec) {
		return saveExec(stem, intTypeOf(typ).bits)
	}
	if in.is(isa.Compare) {
		return scalarCompare(r.compareLanes(in, stem, typ))
	}
	if in.dst.typ.IsFloat() || in.src[0].typ.IsFloat() {
		return scalarFloat(r.floatLanes(in, stem, typ))
	}
	f, setsSCC := scalarArithmetic(stem, intTypeOf(typ)), false
	if f == nil {
		f, setsSCC = scalarBits(stem, intTypeOf(typ)), in.is(isa.WritesSCC)
	}
	if f == nil {
		return nil
	}
	mask := lowBits(32 * uint(in.dst.Size))
	return func(w *wave, in *inst) {
		result := f(w, w.scalar(&in.src[0].Operand), w.scalar(&in.src[1].Operand), w.scalar(&in.dst.Operand)) & mask
		if w.setScalar(&in.dst.Operand, result); setsSCC {
			w.scc = result != 0
		}
	}
}

func (w *wave) scalarSource(o *operand) uint64 {
	if o.typ.Is16() || o.Mods&(isa.Neg|isa.Abs) != 0 {
		return uint64(o.modify(uint32(w.scalar(&o.Operand))))
	}
	return w.scalar(&o.Operand)
}

//go:noinline
func scalarCompare(f laneFunc) action {
	return func(w *wave, in *inst) {
		f(w, w.scalarSource(&in.src[0]), w.scalarSource(&in.src[1]), 0)
		w.scc = w.flag
	}
}

func scalarFloat(f laneFunc) action {
	if f == nil {
		return nil
	}
	return func(w *wave, in *inst) {
		w.setScalar(&in.dst.Operand, f(w, w.scalarSource(&in.src[0]), w.scalarSource(&in.src[1]), w.scalarSource(&in.src[2])))
	}
}

// logic returns a two-input bit operation. In "andn1" the first input is inverted, in "andn2" the second.
func logic(stem string) func(a, b uint64) uint64 {
	switch stem {
	case "and":
		return func(a, b uint64) uint64 { return a & b }
	case "or":
		return func(a, b uint64) uint64 { return a | b }
	case "xor":
		return func(a, b uint64) uint64 { return a ^ b }
	case "nand":
		return func(a, b uint64) uint64 { return ^(a & b) }
	case "nor":
		return func(a, b uint64) uint64 { return ^(a | b) }
	case "xnor":
		return func(a, b uint64) uint64 { return ^(a ^ b) }
	case "andn1":
		return func(a, b uint64) uint64 { return ^a & b }
	case "andn2":
		return func(a, b uint64) uint64 { return a &^ b }
	case "orn1":
		return func(a, b uint64) uint64 { return ^a | b }
	case "orn2":
		return func(a, b uint64) uint64 { return a | ^b }
	}
	return nil
}

func saveExec(stem string, width uint) action {
	name, kind, _ := strings.Cut(stem, "_")
	f, exec := logic(name), isa.R(isa.Exec, int(width/32))
	return func(w *wave, in *inst) {
		saved := w.scalar(&exec)
		result := f(w.scalar(&in.src[0].Operand), saved) & lowBits(width)
		if kind == "wrexec" {
			saved = result
		}
		w.setScalar(&in.dst.Operand, saved)
		w.setScalar(&exec, result)
		w.scc = result != 0
	}
}

// scalarArithmetic returns the operations whose SCC is a carry, an overflow or a choice.
func scalarArithmetic(stem string, t intType) scalarFunc {
	checked := func(w *wave, exact int64) uint64 {
		w.scc = exact != t.extend(uint64(exact))
		return uint64(exact)
	}
	switch stem {
	case "add":
		return func(w *wave, a, b, _ uint64) uint64 { return checked(w, t.extend(a)+t.extend(b)) }
	case "addk":
		return func(w *wave, k, _, old uint64) uint64 { return checked(w, t.extend(old)+t.extend(k)) }
	case "sub":
		return func(w *wave, a, b, _ uint64) uint64 { return checked(w, t.extend(a)-t.extend(b)) }
	case "addc":
		return func(w *wave, a, b, _ uint64) uint64 { return checked(w, int64(a+b+b2u(w.scc))) }
	case "subb":
		return func(w *wave, a, b, _ uint64) uint64 { return checked(w, int64(a-b-b2u(w.scc))) }
	case "lshl1_add", "lshl2_add", "lshl3_add", "lshl4_add":
		return func(w *wave, a, b, _ uint64) uint64 { return checked(w, int64(a<<(stem[4]-'0')+b)) }
	case "min":
		return func(w *wave, a, b, _ uint64) uint64 {
			w.scc = t.extend(a) < t.extend(b)
			return pick(w.scc, a, b)
		}
	case "max":
		return func(w *wave, a, b, _ uint64) uint64 {
			w.scc = t.extend(a) > t.extend(b) || a == b && w.Family >= isa.GFX11
			return pick(w.scc, a, b)
		}
	}
	return nil
}

func pick[T any](first bool, a, b T) T {
	if first {
		return a
	}
	return b
}

// scalarBits returns the operations whose SCC, if they write it, says that the result is not zero.
func scalarBits(stem string, t intType) scalarFunc {
	if f := logic(stem); f != nil {
		return func(_ *wave, a, b, _ uint64) uint64 { return f(a, b) }
	}
	shift := uint64(t.bits - 1)
	switch stem {
	case "mov", "movk", "movrels", "movreld":
		return func(_ *wave, a, _, _ uint64) uint64 { return a }
	case "cmov", "cmovk":
		return func(w *wave, a, _, old uint64) uint64 { return pick(w.scc, a, old) }
	case "cselect":
		return func(w *wave, a, b, _ uint64) uint64 { return pick(w.scc, a, b) }
	case "not":
		return func(_ *wave, a, _, _ uint64) uint64 { return ^a }
	case "lshl":
		return func(_ *wave, a, b, _ uint64) uint64 { return a << (b & shift) }
	case "lshr", "ashr":
		return func(_ *wave, a, b, _ uint64) uint64 { return t.shiftRight(a, b) }
	case "bfm":
		return func(_ *wave, a, b, _ uint64) uint64 { return (1<<(a&shift) - 1) << (b & shift) }
	case "bfe":
		return func(_ *wave, a, b, _ uint64) uint64 { return t.field(a, b, uint(b>>16&127)) }
	case "mul":
		return func(_ *wave, a, b, _ uint64) uint64 { return a * b }
	case "mulk":
		return func(_ *wave, k, _, old uint64) uint64 { return old * k }
	case "mul_hi":
		return func(_ *wave, a, b, _ uint64) uint64 { return uint64(t.extend(a)*t.extend(b)) >> 32 }
	case "add_nc":
		return func(_ *wave, a, b, _ uint64) uint64 { return a + b }
	case "sub_nc":
		return func(_ *wave, a, b, _ uint64) uint64 { return a - b }
	case "abs", "absdiff":
		return func(_ *wave, a, b, _ uint64) uint64 { return uint64(max(t.extend(a-b), -t.extend(a-b))) }
	case "sext_i32":
		return func(_ *wave, a, _, _ uint64) uint64 { return uint64(t.extend(a)) }
	case "pack_ll_b32", "pack_lh_b32", "pack_hl_b32", "pack_hh_b32":
		low, high := 16*b2u(stem[5] == 'h'), 16*b2u(stem[6] == 'h')
		return func(_ *wave, a, b, _ uint64) uint64 { return a>>low&0xffff | b>>high<<16 }
	case "bitset0":
		return func(_ *wave, a, _, old uint64) uint64 { return old &^ (1 << (a & shift)) }
	case "bitset1":
		return func(_ *wave, a, _, old uint64) uint64 { return old | 1<<(a&shift) }
	}
	if f := bitScan(stem, t); f != nil {
		return func(_ *wave, a, _, _ uint64) uint64 { return f(a) }
	}
	return nil
}

// bitScan returns the operations that count, find or rearrange the bits of one value.
func bitScan(stem string, t intType) func(a uint64) uint64 {
	const none = ^uint64(0)
	all := lowBits(t.bits)
	quads := func(a uint64) uint64 { return (a | a>>1 | a>>2 | a>>3) & 0x1111111111111111 }
	switch stem {
	case "brev", "bfrev":
		return func(a uint64) uint64 { return bits.Reverse64(a) >> (64 - t.bits) }
	case "bcnt0_i32":
		return func(a uint64) uint64 { return uint64(bits.OnesCount64(^a & all)) }
	case "bcnt1_i32":
		return func(a uint64) uint64 { return uint64(bits.OnesCount64(a)) }
	case "ff0_i32":
		return func(a uint64) uint64 { return pick(a == all, none, uint64(bits.TrailingZeros64(^a))) }
	case "ff1_i32", "ffbl":
		return func(a uint64) uint64 { return pick(a == 0, none, uint64(bits.TrailingZeros64(a))) }
	case "flbit", "flbit_i32", "ffbh":
		return func(a uint64) uint64 {
			if t.signed && t.extend(a) < 0 {
				a ^= all
			}
			return pick(a == 0, none, uint64(int(t.bits)-bits.Len64(a)))
		}
	case "wqm":
		return func(a uint64) uint64 { return quads(a) * 15 }
	case "quadmask":
		return func(a uint64) (mask uint64) {
			for i := range 16 {
				mask |= quads(a) >> (4 * i) & 1 << i
			}
			return mask
		}
	case "bitreplicate_b64":
		return func(a uint64) (doubled uint64) {
			for i := range 32 {
				doubled |= a >> i & 1 * 3 << (2 * i)
			}
			return doubled
		}
	}
	return nil
}
