package legalize

import (
	"math/bits"
	"slices"

	"github.com/wavepipe/wavepipe/internal/leaf/table"
	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/passes/internal/callconv"
)

// survey is what one backward walk learns of the old function before anything is rebuilt.
type survey struct {
	// demand is how many low bits of each integer are read: 0 for a dead value, allBits for the rest.
	demand []uint8
	uses   []uint8 // saturating
	// matrices says that the function multiplies some, so its vector phis may be accumulators.
	matrices      bool
	indexed       []ir.Type // of the vectors whose registers are indexed
	readLanes     []uint8   // empty until an image is loaded
	freezes       []value
	divisors      map[value]int // how many divisions could multiply by the inverse of each
	argumentAlign uint64        // the most that a byval argument of a call asks for
	narrowed      []value       // the phis whose operands were taken to need 32 bits
}

const allBits = 255

// surveyUses guesses that only the low dword of some 64-bit phis is read, and starts again without the guess if that is wrong.
func (l *source) surveyUses(f *ir.Body) {
	l.sweep(f, true)
	if slices.ContainsFunc(l.narrowed, func(phi value) bool { return l.demand[phi] > 32 }) {
		l.sweep(f, false)
	}
	if len(l.freezes) > 0 {
		forgetPromises(f, l.freezes)
	}
}

// forgetPromises drops the flags and ranges of all that a freeze is computed from. A freeze makes
// no instruction, so its users would otherwise trust a promise that may be broken in just that case.
func forgetPromises(f *ir.Body, work []value) {
	const promises = ir.NUW | ir.NSW | ir.Exact | ir.Disjoint | ir.NNeg | ir.SameSign | ir.InBounds | ir.NUSW
	seen := make([]bool, f.NumValues())
	for len(work) > 0 {
		v := work[len(work)-1]
		work = work[:len(work)-1]
		f.Inst(v).Flags &^= promises
		if f.Attached(v, ir.MDRange) != 0 {
			f.Attach(v, ir.MDRange, 0)
		}
		if f.Op(v).Effects()&(ir.Reads|ir.Writes) != 0 {
			continue
		}
		for _, arg := range f.Args(v) {
			if !seen[arg] {
				seen[arg], work = true, append(work, arg)
			}
		}
	}
}

// recomputed reports whether a phi is an i64 that is fed the sum of an extended number and another.
// That is how a size_t which the program keeps in an int comes round a loop.
func recomputed(f *ir.Body, phi value) bool {
	extended := func(v value) bool { return f.Op(v) == ir.AShr || f.Op(v) == ir.And }
	return f.Type(phi) == ir.I64 && slices.ContainsFunc(f.Args(phi), func(arg value) bool {
		return f.Op(arg) == ir.Add && slices.ContainsFunc(f.Args(arg), extended) && !slices.Contains(f.Args(arg), phi)
	})
}

func (l *source) sweep(f *ir.Body, guess bool) {
	s := &l.survey
	s.demand, s.uses, l.inputs = table.Sized(s.demand, f.NumValues()), table.Sized(s.uses, f.NumValues()), 0
	s.matrices, s.narrowed, s.indexed = false, s.narrowed[:0], s.indexed[:0]
	s.freezes, s.readLanes, s.argumentAlign = s.freezes[:0], s.readLanes[:0], 0
	clear(s.divisors)
	for _, b := range f.Layout {
		for _, phi := range f.Phis(b) {
			read := uint8(allBits)
			if guess && recomputed(f, phi) {
				read, s.narrowed = 32, append(s.narrowed, phi)
			}
			for _, arg := range f.Args(phi) {
				s.need(arg, read)
			}
		}
	}
	for i := len(f.Layout) - 1; i >= 0; i-- {
		insts := f.Insts(f.Layout[i])
		for j := len(insts) - 1; j >= 0; j-- {
			v := insts[j]
			op := f.Op(v)
			if s.demand[v] == 0 && (op.Is(ir.OpHint) || f.Effects(v).Removable()) {
				continue
			}
			if s.demand[v] == 0 || int(s.demand[v]) >= f.Type(v).Elem().Bits() || f.Type(v).Elem().Bits() > 64 {
				s.demand[v] = allBits
			}
			l.inputs, s.matrices = l.inputs|callconv.InputOf(op), s.matrices || op.IsMatrix()
			if op == ir.Freeze {
				s.freezes = append(s.freezes, v)
			} else if op == ir.FDiv && f.Inst(v).Flags&ir.AllowReciprocal != 0 {
				s.countDivisor(f.Arg(v, 1))
			}
			for n := 0; op == ir.Call && n < len(f.Args(v))-1; n++ {
				_, align, _ := l.byValue(argumentAttrs(f, v, n))
				s.argumentAlign = max(s.argumentAlign, align)
			}
			if (op == ir.ExtractElement || op == ir.InsertElement) && l.indexesRegisters(f, v) && !slices.Contains(s.indexed, f.Type(f.Arg(v, 0))) {
				s.indexed = append(s.indexed, f.Type(f.Arg(v, 0)))
			}
			for n := 0; n < len(f.Args(v)) && op != ir.Phi; n++ {
				s.need(f.Arg(v, n), s.bitsRead(f, v, n))
			}
		}
	}
}

func (s *survey) countDivisor(v value) {
	if s.divisors == nil {
		s.divisors = map[value]int{}
	}
	s.divisors[v]++
}

func (s *survey) need(v value, bits uint8) {
	s.demand[v], s.uses[v] = max(s.demand[v], bits), min(s.uses[v], 254)+1
}

// bitsRead returns how many low bits of operand n matter to the bits of v that are read.
func (s *survey) bitsRead(f *ir.Body, v value, n int) uint8 {
	in, demand := f.Inst(v), int(s.demand[v])
	switch in.Op {
	case ir.Add, ir.Sub, ir.Mul, ir.Or, ir.Xor, ir.ZExt, ir.SExt, ir.Select:
	case ir.Trunc:
		demand = min(demand, in.Type.Elem().Bits())
	case ir.And:
		if mask, ok := f.IntValue(f.Arg(v, 1)); ok {
			demand = min(demand, max(bits.Len64(mask), 1))
		}
	case ir.Shl, ir.LShr, ir.AShr:
		amount, constant := f.IntValue(f.Arg(v, 1))
		switch width := in.Type.Elem().Bits(); {
		case n == 1 && width <= 64:
			return 32
		case n == 1 || !constant && in.Op != ir.Shl || amount >= 64 || width > 64:
			return allBits
		case in.Op != ir.Shl:
			demand += int(amount)
		case constant && (demand != allBits || in.Flags&(ir.NUW|ir.NSW) == 0):
			demand = max(min(demand, width)-int(amount), 1)
		}
	default:
		return allBits
	}
	return uint8(min(demand, allBits))
}
