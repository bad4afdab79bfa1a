package ir

import (
	"math"
	"math/bits"
	"slices"

	"github.com/wavepipe/wavepipe/internal/leaf/minifloat"
	"github.com/wavepipe/wavepipe/internal/leaf/table"
)

// Asm is the callee of an inline assembly call.
type Asm struct {
	Text, Constraints                     string
	SideEffect, AlignStack, Intel, Unwind bool
}

func narrowFormat(t Type) minifloat.Format {
	switch t {
	case Half:
		return minifloat.F16()
	case BFloat:
		return minifloat.BF16()
	}
	return minifloat.F32()
}

// FloatBits rounds x to Half, BFloat, Float or Double and returns the raw bits.
func FloatBits(t Type, x float64) uint64 {
	if t == Double {
		return math.Float64bits(x)
	}
	return narrowFormat(t).Encode(x)
}

// FloatFromBits returns the value of the raw bits of a Half, BFloat, Float or Double.
func FloatFromBits(t Type, raw uint64) float64 {
	if t == Double {
		return math.Float64frombits(raw)
	}
	return narrowFormat(t).Decode(raw)
}

// SignExtend returns the low width bits of x as a signed number.
func SignExtend(x uint64, width int) int64 {
	shift := uint(64 - min(width, 64))
	return int64(x<<shift) >> shift
}

func truncate(x uint64, width int) uint64 { return x & (1<<uint(width) - 1) }

func isWide(t Type) bool { return t.width() > 64 }

func (f *Body) internSlot(op Op, t Type, aux uint64) *Value {
	const run = 16 // near numbers get near slots, which spares the cache in a large function
	high, low := bits.Mul64(aux/run^uint64(t)<<32^uint64(op)<<24^0x5bd1e995, 0x9e3779b97f4a7c15)
	for i := (high ^ low>>32) + aux%run; ; i += run + 1 {
		slot := &f.interned[i&uint64(len(f.interned)-1)]
		if in := &f.insts[*slot]; *slot == 0 || in.Aux == aux && in.Type == t && in.Op == op {
			return slot
		}
	}
}

// rehash rebuilds the set from the value table, so a copied body needs none.
func (f *Body) rehash() {
	f.numInterned = 0
	for i := range f.insts {
		if f.insts[i].Op.Is(OpInterned) {
			f.numInterned++
		}
	}
	f.interned = table.Sized(f.interned, max(64, 4<<bits.Len(uint(f.numInterned))))
	for i := range f.insts {
		if in := &f.insts[i]; in.Op.Is(OpInterned) {
			*f.internSlot(in.Op, in.Type, in.Aux) = Value(i)
		}
	}
}

func (f *Body) intern(op Op, t Type, aux uint64) Value {
	if 2*f.numInterned >= len(f.interned) {
		f.rehash()
	}
	slot := f.internSlot(op, t, aux)
	if *slot == 0 {
		*slot = f.add(op, t, aux)
		f.numInterned++
	}
	return *slot
}

// ConstInt returns the integer x, truncated or zero-extended to t. A vector has it in every lane.
func (f *Body) ConstInt(t Type, x uint64) Value {
	switch {
	case t.IsVector():
		return f.Splat(t, f.ConstInt(t.Elem(), x))
	case isWide(t):
		return f.ConstWords(t, []uint64{x})
	}
	return f.intern(ConstInt, t, truncate(x, t.width()))
}

// ConstSigned is ConstInt with sign extension.
func (f *Body) ConstSigned(t Type, x int64) Value {
	if x >= 0 || !isWide(t) {
		return f.ConstInt(t, uint64(x))
	}
	words := slices.Repeat([]uint64{math.MaxUint64}, (t.width()+63)/64)
	words[0] = uint64(x)
	return f.Splat(t, f.ConstWords(t.Elem(), words))
}

// Bool returns true or false.
func (f *Body) Bool(b bool) Value {
	if b {
		return f.intern(ConstInt, I1, 1)
	}
	return f.intern(ConstInt, I1, 0)
}

// ConstWords returns the scalar integer or float whose bits are words, lowest
// first, truncated or zero-extended. Those wider than 64 bits are not interned.
func (f *Body) ConstWords(t Type, words []uint64) Value {
	op := ConstInt
	if t.IsFloat() {
		op = ConstFloat
	}
	if !isWide(t) {
		return f.intern(op, t, truncate(words[0], t.width()))
	}
	first, n := len(f.words), (t.width()+63)/64
	f.words = append(f.words, make([]uint64, n)...)
	copy(f.words[first:], words)
	f.words[first+n-1] = truncate(f.words[first+n-1], t.width()-64*(n-1))
	return f.add(ConstWide, t, uint64(first))
}

// Words returns the bits of a ConstInt, ConstFloat or ConstWide, lowest first.
func (f *Body) Words(v Value) []uint64 {
	in := &f.insts[v]
	if in.Op != ConstWide {
		return []uint64{in.Aux}
	}
	return slices.Clip(f.words[in.Aux:][:(in.Type.width()+63)/64])
}

// ConstFloat returns the float with raw bits in t's own format. A vector has it in every lane.
func (f *Body) ConstFloat(t Type, raw uint64) Value {
	return f.Splat(t, f.ConstWords(t.Elem(), []uint64{raw}))
}

// FloatOf returns the constant of type t nearest to x.
func (f *Body) FloatOf(t Type, x float64) Value { return f.ConstFloat(t, FloatBits(t.Elem(), x)) }

// Undef returns the undefined value of t.
func (f *Body) Undef(t Type) Value { return f.intern(Undef, t, 0) }

// Poison returns the poison value of t.
func (f *Body) Poison(t Type) Value { return f.intern(Poison, t, 0) }

// Zero returns the value of t whose bits are all zero. For a scalar number it
// is an ordinary constant; for other types its op is Zero.
func (f *Body) Zero(t Type) Value {
	if t.IsInt() || t.IsFloat() {
		return f.ConstWords(t, []uint64{0})
	}
	return f.intern(Zero, t, 0)
}

// GlobalAddr returns the address of a global of the same module.
func (f *Body) GlobalAddr(g *Global) Value { return f.intern(GlobalAddr, g.PtrType(), uint64(g.id)) }

// GlobalOf returns the global whose address v is, or nil.
func (f *Body) GlobalOf(v Value) *Global {
	if in := &f.insts[v]; in.Op == GlobalAddr {
		return f.module.byID[in.Aux]
	}
	return nil
}

// ConstAggregate returns the vector, array or struct of constant members. It is not interned.
func (f *Body) ConstAggregate(t Type, members ...Value) Value {
	return f.New(ConstAggregate, t, members...)
}

// Splat returns the vector of type t with constant c in every lane, or c if t is a scalar.
func (f *Body) Splat(t Type, c Value) Value {
	if !t.IsVector() {
		return c
	}
	first := uint32(len(f.args))
	for range t.Lanes() {
		f.addOperands(c)
	}
	v := f.add(ConstAggregate, t, 0)
	f.insts[v].firstArg, f.insts[v].numArgs = first, uint32(t.Lanes())
	return v
}

// ConstExpr returns the constant expression that applies op to constants.
func (f *Body) ConstExpr(op Op, t Type, args ...Value) Value {
	v := f.New(ConstExpr, t, args...)
	f.insts[v].Aux = uint64(op)
	return v
}

// InlineAsm returns a callee that stands for assembly text.
func (f *Body) InlineAsm(asm Asm) Value {
	f.asms = append(f.asms, asm)
	return f.add(InlineAsm, Ptr(FlatSpace), uint64(len(f.asms)-1))
}

// Asms returns all the inline assembly that the body has held. The caller must not change it.
func (f *Body) Asms() []Asm { return f.asms }

// AsmOf returns what an InlineAsm value stands for.
func (f *Body) AsmOf(v Value) Asm { return f.asms[f.insts[v].Aux] }

// MetadataArg returns metadata as an argument for an intrinsic.
func (f *Body) MetadataArg(md MDOperand) Value {
	f.mdArgs = append(f.mdArgs, md)
	return f.add(MetadataArg, Metadata, uint64(len(f.mdArgs)-1))
}

// MetadataOf returns what a MetadataArg value stands for.
func (f *Body) MetadataOf(v Value) MDOperand { return f.mdArgs[f.insts[v].Aux] }

// IsConst reports whether v is a constant of any kind.
func (f *Body) IsConst(v Value) bool { return f.insts[v].Op.IsConst() }

// IntValue returns the zero-extended value of a constant integer of at most 64 bits.
func (f *Body) IntValue(v Value) (uint64, bool) {
	if in := &f.insts[v]; in.Op == ConstInt {
		return in.Aux, true
	}
	return 0, false
}

// SignedValue is IntValue with sign extension.
func (f *Body) SignedValue(v Value) (int64, bool) {
	x, ok := f.IntValue(v)
	return SignExtend(x, f.Type(v).width()), ok
}

// FloatValue returns the value of a constant float of at most 64 bits.
func (f *Body) FloatValue(v Value) (float64, bool) {
	if in := &f.insts[v]; in.Op == ConstFloat {
		return FloatFromBits(in.Type, in.Aux), true
	}
	return 0, false
}

// ConstMember returns member i of a ConstAggregate, Zero, Undef or Poison, and 0 for other values.
func (f *Body) ConstMember(v Value, i int) Value {
	switch op := f.Op(v); op {
	case ConstAggregate:
		return f.Arg(v, i)
	case Zero:
		return f.Zero(f.module.Types.Member(f.Type(v), i))
	case Undef, Poison:
		return f.intern(op, f.module.Types.Member(f.Type(v), i), 0)
	}
	return 0
}

// ShuffleLane returns the input lane that lane i of a ShuffleVector takes, or -1 for poison.
func (f *Body) ShuffleLane(v Value, i int) int {
	mask := f.Arg(v, 2)
	if f.Op(mask) == ConstAggregate {
		mask = f.Arg(mask, i)
	}
	if in := &f.insts[mask]; in.Op == ConstInt || in.Op == Zero {
		return int(in.Aux)
	}
	return -1
}

// CopyConst returns f's equal of constant v of another body of the module.
func (f *Body) CopyConst(from *Body, v Value) Value {
	switch in := from.insts[v]; in.Op {
	case ConstWide:
		return f.ConstWords(in.Type, from.Words(v))
	case InlineAsm:
		return f.InlineAsm(from.AsmOf(v))
	case MetadataArg:
		return f.MetadataArg(from.MetadataOf(v))
	case ConstAggregate, ConstExpr:
		c := f.Clone(from, v, from.Args(v)...)
		for i, arg := range from.Args(v) {
			f.SetArg(c, i, f.CopyConst(from, arg))
		}
		return c
	default:
		return f.intern(in.Op, in.Type, in.Aux)
	}
}
