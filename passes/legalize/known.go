package legalize

import (
	"math/bits"

	"github.com/wavepipe/wavepipe/internal/leaf/table"
	"github.com/wavepipe/wavepipe/ir"
)

// facts is what is known of an i32's bits. The zero value knows nothing.
// They follow from the operands alone, never from flags, so they hold wherever the value is reused.
type facts struct {
	zeros  uint32
	copies uint8 // how many bits below the sign bit equal it
}

// maybe returns the bits of an i32 that can be set.
func (l *integers) maybe(v value) uint32 {
	if n, ok := l.number(v); ok {
		return uint32(n)
	}
	if int(v) < len(l.facts) {
		return ^l.facts[v].zeros
	}
	return ^uint32(0)
}

// unsignedBits returns how many bits an i32 needs as an unsigned number.
func (l *integers) unsignedBits(v value) int { return bits.Len32(l.maybe(v)) }

// signedBits returns how many bits an i32 needs as a signed number.
func (l *integers) signedBits(v value) int {
	if n, ok := l.number(v); ok {
		return bits.Len32(uint32(n)^uint32(int32(n)>>31)) + 1
	}
	if int(v) < len(l.facts) {
		return min(32-int(l.facts[v].copies), l.unsignedBits(v)+1)
	}
	return 32
}

// assume records facts that come from outside the operands.
func (l *integers) assume(v value, maybe uint32) value {
	if l.f.Op(v).IsInst() {
		l.facts = table.Grown(l.facts, int(v)+1)
		l.facts[v].zeros |= ^maybe
	}
	return v
}

func lowMask(n int) uint32 { return uint32(uint64(1)<<min(n, 32) - 1) }

// learn works out the facts of a new instruction.
func (l *integers) learn(v value) {
	in := l.f.Inst(v)
	if in.Type != ir.I32 || in.NumArgs() == 0 {
		return
	}
	args := l.f.Args(v)
	x, y := args[0], args[len(args)-1]
	amount, constant := l.number(y)
	maybe, signed := ^uint32(0), 32
	switch in.Op {
	case ir.And:
		maybe, signed = l.maybe(x)&l.maybe(y), max(l.signedBits(x), l.signedBits(y))
	case ir.Select:
		x = args[1]
		fallthrough
	case ir.Or, ir.Xor, ir.UMax, ir.SMax, ir.SMin:
		maybe, signed = l.maybe(x)|l.maybe(y), max(l.signedBits(x), l.signedBits(y))
	case ir.UMin:
		maybe = lowMask(min(l.unsignedBits(x), l.unsignedBits(y)))
	case ir.Add, ir.Sub:
		maybe, signed = maybe<<bits.TrailingZeros32(l.maybe(x)|l.maybe(y)), max(l.signedBits(x), l.signedBits(y))+1
		if in.Op == ir.Add {
			maybe &= lowMask(bits.Len64(uint64(l.maybe(x)) + uint64(l.maybe(y))))
		}
	case ir.Mul:
		maybe = maybe << (bits.TrailingZeros32(l.maybe(x)) + bits.TrailingZeros32(l.maybe(y))) & lowMask(bits.Len64(uint64(l.maybe(x))*uint64(l.maybe(y))))
		signed = l.signedBits(x) + l.signedBits(y)
	case ir.MulHiU:
		maybe = lowMask(bits.Len64(uint64(l.maybe(x)) * uint64(l.maybe(y)) >> 32))
	case ir.Shl:
		if maybe <<= bits.TrailingZeros32(l.maybe(x)); constant {
			maybe, signed = l.maybe(x)<<amount, l.signedBits(x)+int(amount)
		} else if most := l.maybe(y); most < 32 {
			maybe &= lowMask(l.unsignedBits(x) + int(most))
		}
	case ir.LShr:
		if maybe = lowMask(l.unsignedBits(x)); constant {
			maybe = l.maybe(x) >> amount
		}
	case ir.AShr:
		if signed = l.signedBits(x); constant {
			signed = max(signed-int(amount), 1)
		}
	case ir.AMDSBFE:
		if constant {
			signed = max(int(amount&31), 1)
		}
	case ir.ZExt:
		maybe = lowMask(l.f.Type(x).Bits())
	case ir.SExt:
		signed = l.f.Type(x).Bits()
	case ir.Ctpop:
		maybe = 63
	case ir.Pack16:
		maybe = l.maybe(x)&0xffff | l.maybe(y)<<16
	case ir.AMDFrexpExp:
		if l.f.Type(x) != ir.Half {
			signed = 12
		}
	case ir.Part:
		if l.f.Op(x) == ir.MulWideU {
			product := uint64(l.maybe(l.f.Arg(x, 0))) * uint64(l.maybe(l.f.Arg(x, 1)))
			maybe = lowMask(bits.Len64(product >> (32 * amount)))
		}
	}
	if maybe != ^uint32(0) || signed < 32 {
		l.facts = table.Grown(l.facts, int(v)+1)
		l.facts[v] = facts{^maybe, uint8(32 - min(signed, 32))}
	}
}
