package known_test

import (
	"math/rand/v2"
	"testing"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/ir/fold"
	"github.com/wavepipe/wavepipe/ir/known"
)

// sample is a number, and something true of it.
type sample struct {
	value uint64
	bits  known.Bits
}

func (s sample) holds() bool {
	width := int(s.bits.Width)
	lo, hi := s.bits.Bounds(true)
	flipped := s.value ^ 1<<(width-1)
	return s.value&s.bits.Zero == 0 && s.bits.One&^s.value == 0 && lo <= flipped && flipped <= hi &&
		ir.SignExtend(s.value, s.bits.SignedBits()) == ir.SignExtend(s.value, width)
}

// Whatever the rules conclude through a random chain of operations holds of the numbers that folding gives.
func TestRulesAgreeWithFolding(t *testing.T) {
	ops := []ir.Op{ir.Add, ir.Sub, ir.Mul, ir.MulHiU, ir.UDiv, ir.URem, ir.SDiv, ir.And, ir.Or, ir.Xor,
		ir.Shl, ir.LShr, ir.AShr, ir.UMin, ir.UMax, ir.SMin, ir.SMax}
	preds := []ir.Pred{ir.IntEQ, ir.IntNE, ir.IntULT, ir.IntULE, ir.IntUGT, ir.IntSLT, ir.IntSGE, ir.IntSGT}
	r, decided := rand.New(rand.NewPCG(1, 2)), 0
	for range 20_000 {
		width := []int{1, 4, 8, 32, 64}[r.IntN(5)]
		var pool []sample
		for range 4 {
			from, op := 1+r.IntN(width), []ir.Op{ir.ZExt, ir.SExt}[r.IntN(2)]
			x, hidden := r.Uint64()&fold.Ones(from), r.Uint64()&r.Uint64()*uint64(r.IntN(2))
			k := known.Constant(x, from)
			if k.Zero, k.One = k.Zero&^hidden, k.One&^hidden; op == ir.SExt {
				x = uint64(ir.SignExtend(x, from))
			}
			pool = append(pool, sample{x & fold.Ones(width), known.Resize(op, k, width)})
		}
		for range 8 {
			op, p, x, y := ops[r.IntN(len(ops))], preds[r.IntN(len(preds))], pool[r.IntN(len(pool))], pool[r.IntN(len(pool))]
			if result, certain := known.Decide(p, x.bits, y.bits); certain {
				if decided++; result != fold.Compare(p, x.value, y.value, width) {
					t.Fatalf("%v of %+v and %+v is not %v", p, x, y, result)
				}
			}
			value, ok := fold.Int(op, width, x.value, y.value, 0)
			if !ok || op.Is(ir.OpShifts) && y.value >= uint64(width) {
				continue
			}
			s := sample{value & fold.Ones(width), known.Apply(op, x.bits, y.bits)}
			if pool = append(pool, s); !s.holds() {
				t.Fatalf("%v of %+v and %+v is not %+v", op, x, y, s)
			}
		}
	}
	if decided < 10_000 {
		t.Errorf("only %d comparisons were decided", decided)
	}
}
