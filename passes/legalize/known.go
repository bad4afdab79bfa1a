package legalize

import (
	"math/bits"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/ir/fold"
)

// maybe returns the bits of an i32 that can be set.
func (l *integers) maybe(v value) uint32 { return ^uint32(l.bits.Of(v).Zero) }

// unsignedBits returns how many bits an i32 needs as an unsigned number.
func (l *integers) unsignedBits(v value) int { return bits.Len32(l.maybe(v)) }

// signedBits returns how many bits an i32 needs as a signed number.
func (l *integers) signedBits(v value) int { return l.bits.Of(v).SignedBits() }

// assume records facts that come from outside the operands.
func (l *integers) assume(v value, maybe uint32) value {
	if l.f.Op(v).IsInst() {
		l.bits.Assume(v, uint64(maybe))
	}
	return v
}

func lowMask(n int) uint32 { return uint32(fold.Ones(n)) }

// folded returns what an operation gives for constants, which must be of a kind that can be folded.
func (l *integers) folded(op ir.Op, t ir.Type, x, y uint64) value {
	result, _ := fold.Int(op, t.Bits(), x, y, 0)
	return l.f.ConstInt(t, result)
}
