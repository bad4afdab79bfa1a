package loops

import (
	"slices"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/ir/edit"
	"github.com/wavepipe/wavepipe/ir/fold"
	"github.com/wavepipe/wavepipe/passes/optimize/internal/ssa"
)

// simulate runs the loop's counter on constants. It returns how often the header runs, or 0 if
// that is not known; the exiting block that decides it; and the instructions that are constant on each trip.
func simulate(e *ssa.Editor, l *loop) (trips int, exiting ir.Block, folded int) {
	const mostExits = 4
	for _, exiting := range slices.Backward(l.exiting[max(len(l.exiting)-mostExits, 0):]) {
		last := e.Terminator(exiting)
		if e.Op(last) != ir.CondBr || !e.Graph.Dominates(exiting, l.latch) || e.Graph.LoopOf(exiting) != l.id {
			continue
		}
		if counter := counterOf(e, l, e.Arg(last, 0)); counter != nil {
			if trips := countTrips(e, l, last, counter); trips > 0 {
				return trips, exiting, len(counter) + 1
			}
		}
	}
	return 0, 0, 0
}

// counterOf returns, in order, the loop's instructions that a condition depends on, or nil if one is not pure.
func counterOf(e *ssa.Editor, l *loop, cond ir.Value) (ordered []ir.Value) {
	needed := []ir.Value{cond}
	for i := 0; i < len(needed); i++ {
		v := needed[i]
		home := e.Inst(v).Block
		if !l.varies(e, v) || e.Type(v).IsVector() || len(needed) > longestCounter ||
			!e.IsPure(v) && (e.Op(v) != ir.Phi || home != l.header) {
			return nil
		}
		for _, arg := range e.Args(v) {
			if l.varies(e, arg) && !slices.Contains(needed, arg) {
				needed = append(needed, arg)
			}
		}
	}
	for _, b := range l.blocks {
		for _, v := range e.Insts(b) {
			if slices.Contains(needed, v) {
				ordered = append(ordered, v)
			}
		}
	}
	return ordered
}

// symbol is a number, or a value that the loop does not change plus a number.
type symbol struct {
	base ir.Value
	bits uint64
	// flags are those that every addition to base had, which say whether two such can be ordered.
	flags ir.Flags
}

const noWrap = ir.NSW | ir.NUW | ir.InBounds

func (s symbol) plus(e *ssa.Editor, v ir.Value, n int64) symbol {
	if s.bits, s.flags = s.bits+uint64(n), s.flags&e.Inst(v).Flags; n < 0 {
		s.flags &^= ir.NUW
	}
	if far := int64(s.bits); far != int64(int32(far)) {
		s.flags = 0
	}
	return s
}

// symbolOf takes apart a value from outside the loop.
func symbolOf(e *ssa.Editor, v ir.Value, depth int) symbol {
	if bits, constant := e.SplatBits(v); constant {
		return symbol{bits: bits}
	}
	n, constant := e.ConstOffset(v)
	if e.Op(v) == ir.Add {
		n, constant = e.SignedValue(e.Arg(v, 1))
	}
	if constant && depth > 0 && (e.Type(v).IsPtr() || !e.IsConst(e.Arg(v, 0))) {
		return symbolOf(e, e.Arg(v, 0), depth-1).plus(e, v, n)
	}
	return symbol{base: v, flags: noWrap}
}

func evaluate(e *ssa.Editor, v ir.Value, x []symbol) (symbol, bool) {
	in, args := e.Inst(v), e.Args(v)
	first, last := e.Type(args[0]), e.Type(args[len(args)-1])
	width := e.Types.Bits(first)
	switch numbers := !slices.ContainsFunc(x, func(s symbol) bool { return s.base != 0 }); {
	case width > 64 || in.Type.Bits() > 64:
	case numbers:
		var bits [3]uint64
		for i := range x {
			bits[i] = x[i].bits
		}
		result, ok := fold.Lane(in, first, last, bits)
		return symbol{bits: result & fold.Ones(in.Type.Bits())}, ok
	case in.Op == ir.Add && x[1].base == 0:
		return x[0].plus(e, v, ir.SignExtend(x[1].bits, width)), true
	case in.Op == ir.GEP && len(x) == 2 && x[1].base == 0 && x[0].base != 0:
		return x[0].plus(e, v, ir.SignExtend(x[1].bits, last.Bits())*int64(e.Types.SizeOf(in.ElemType()))), true
	case in.Op == ir.ICmp && x[0].base == x[1].base:
		p, flags, sign := in.Pred(), x[0].flags&x[1].flags, uint64(1)<<(width-1)
		ordered := p.IsSigned() && flags&ir.NSW != 0 || !p.IsSigned() && flags&(ir.NUW|ir.InBounds) != 0
		if fold.Compare(p.Unsigned(), (x[0].bits^sign)&fold.Ones(width), (x[1].bits^sign)&fold.Ones(width), width) {
			return symbol{bits: 1}, p.IsEquality() || ordered && width >= 32
		}
		return symbol{}, p.IsEquality() || ordered && width >= 32
	}
	return symbol{}, false
}

// countTrips tries too a counter that starts anywhere in a range, as each lane's does in a loop over a tile.
func countTrips(e *ssa.Editor, l *loop, branch ir.Value, counter []ir.Value) int {
	if trips := count(e, l, branch, counter, 0, 0); trips > 0 {
		return trips
	}
	c, ok := l.counterAt(e, branch)
	if !ok || c.step < 0 || c.pred == ir.IntNE || e.Op(c.bound) != ir.ConstInt || e.Inst(c.bound).Aux >= largestStep {
		return 0
	}
	start := e.Incoming(c.phi, l.preheader)
	bits := e.BitsOf(start)
	if bits.Width < 32 || bits.Max() >= largestStep {
		return 0
	}
	trips := count(e, l, branch, counter, start, bits.One)
	if trips == count(e, l, branch, counter, start, bits.Max()) {
		return trips
	}
	return 0
}

// count runs the counter until it leaves the loop, with one value from outside taken to be a number.
func count(e *ssa.Editor, l *loop, branch ir.Value, counter []ir.Value, given ir.Value, number uint64) int {
	// The state has the counter's values, then those of the trip before, then what comes from outside.
	n := len(counter)
	state, operands := make([]symbol, 2*n), make([][]int, n)
	for i, v := range counter {
		args := e.Args(v)
		if e.Op(v) == ir.Phi {
			args = []ir.Value{e.Incoming(v, l.preheader), e.Incoming(v, l.latch)}
		}
		for _, arg := range args {
			at := slices.Index(counter, arg)
			if at < 0 && arg == given {
				at, state = len(state), append(state, symbol{bits: number})
			} else if at < 0 {
				at, state = len(state), append(state, symbolOf(e, arg, 4))
			} else if e.Op(v) == ir.Phi {
				at += n
			}
			operands[i] = append(operands[i], at)
		}
		if len(args) == 0 || len(args) > 3 {
			return 0
		}
	}
	cond, stays := slices.Index(counter, e.Arg(branch, 0)), e.Graph.Contains(l.id, e.Targets(branch)[0])
	for trip := 1; trip <= mostTrips; trip++ {
		copy(state[n:2*n], state)
		for i, v := range counter {
			var x [3]symbol
			for k, at := range operands[i] {
				x[k] = state[at]
			}
			var ok bool
			if e.Op(v) == ir.Phi {
				state[i] = x[min(trip-1, 1)]
			} else if state[i], ok = evaluate(e, v, x[:len(operands[i])]); !ok {
				return 0
			}
		}
		if state[cond].base != 0 {
			return 0
		} else if (state[cond].bits != 0) != stays {
			return trip
		}
	}
	return 0
}

// counter is a phi that a constant is added to on each trip.
// The loop goes on while pred holds of the sum and the bound.
type counter struct {
	phi, bound ir.Value
	step       int64
	pred       ir.Pred
}

const largestStep = 1 << 24

// counterAt returns the counter that a latch's branch tests, if it moves towards its bound.
func (l *loop) counterAt(e *ssa.Editor, branch ir.Value) (c counter, ok bool) {
	if branch != e.Terminator(l.latch) || e.Op(branch) != ir.CondBr || e.Op(e.Arg(branch, 0)) != ir.ICmp {
		return c, false
	}
	test := e.Arg(branch, 0)
	next := e.Arg(test, 0)
	if c.bound, c.pred = e.Arg(test, 1), e.Inst(test).Pred(); l.varies(e, c.bound) {
		next, c.bound, c.pred = c.bound, next, c.pred.Swapped()
	}
	if e.Targets(branch)[0] != l.header {
		c.pred = c.pred.Inverse()
	}
	if c.step, ok = e.ConstOffset(next); e.Op(next) == ir.Add {
		c.step, ok = e.SignedValue(e.Arg(next, 1))
	}
	if !ok || l.varies(e, c.bound) || c.step == 0 || max(c.step, -c.step) >= largestStep {
		return c, false
	}
	c.phi = e.Arg(next, 0)
	towards := c.pred == ir.IntNE || c.pred.Unsigned() == ir.IntULT && c.step > 0 ||
		c.pred.Unsigned() == ir.IntUGT && c.step < 0
	width := e.Types.Bits(e.Type(next))
	return c, towards && (width == 32 || width == 64) &&
		e.Op(c.phi) == ir.Phi && e.Inst(c.phi).Block == l.header && e.Incoming(c.phi, l.latch) == next
}

// lasts makes the condition that the tests of a number of trips, from this one on, will all pass.
func (c counter) lasts(at edit.Cursor, trips int) ir.Value {
	t, compare := at.Type(c.phi), func(p ir.Pred, x, y ir.Value) ir.Value {
		v := at.Emit(ir.ICmp, ir.I1, x, y)
		at.Inst(v).SetPred(p)
		return v
	}
	from, to := c.phi, c.bound
	if t.IsPtr() {
		t = at.IndexType(t)
		from, to = at.Emit(ir.PtrToInt, t, from), at.Emit(ir.PtrToInt, t, to)
	}
	before := compare(c.pred, from, to)
	if c.step < 0 {
		from, to = to, from
	}
	far := compare(ir.IntUGT, at.Emit(ir.Sub, t, to, from), at.ConstSigned(t, int64(trips)*max(c.step, -c.step)))
	return at.Emit(ir.And, ir.I1, before, far)
}
