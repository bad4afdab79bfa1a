package expand

import (
	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/ir/wave"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/pipeline"
)

// agreed reports whether all the lanes that do an instruction together give it the same operands.
func (e *expander) agreed(v value) bool { return e.agreedOn(v, len(e.f.Args(v))) }

// agreedOn is that for its first operands.
func (e *expander) agreedOn(v value, operands int) bool {
	return int(v) < len(e.agreement) && int(e.agreement[v]) >= operands
}

// findAgreement must see the function before any block is rebuilt.
func (e *expander) findAgreement() {
	for v := range value(e.f.NumValues()) {
		in := e.f.Inst(v)
		if in.Block != 0 && (in.Op.Is(ir.OpWaveReduces) || e.combinable(v) != ir.Invalid || e.isIndirect(v)) {
			e.agreement = e.uniformOperands()
			e.uses = e.f.UseCounts(e.uses)
			e.leaveLoneLanes()
			return
		}
	}
}

func (e *expander) uniformOperands() []int32 {
	return pipeline.Scratch[wave.Marker](e.c).UniformOperands(e.f, pipeline.Scratch[ir.Body](e.c))
}

func (e *expander) isIndirect(v value) bool {
	return e.f.Op(v) == ir.Call && !e.f.IsConst(e.f.Arg(v, 0))
}

// leaveLoneLanes spares the atomics behind a test such as "id == 0", where the author has most likely chosen one lane already.
func (e *expander) leaveLoneLanes() {
	f := e.f
	for _, b := range f.Layout {
		branch := f.Terminator(b)
		if f.Op(branch) != ir.CondBr || e.agreed(branch) || f.Op(f.Arg(branch, 0)) != ir.ICmp || !f.Inst(f.Arg(branch, 0)).Pred().IsEquality() {
			continue
		}
		equal := f.Targets(branch)[0]
		if f.Inst(f.Arg(branch, 0)).Pred() == ir.IntNE {
			equal = f.Targets(branch)[1]
		}
		for _, v := range f.Insts(equal) {
			if f.Op(v) == ir.AtomicRMW {
				e.agreement[v] = 0
			}
		}
	}
}

// combinable returns the operation of an atomic that one lane could do for all, or Invalid.
func (e *expander) combinable(v value) ir.Op {
	f, in := e.f, e.f.Inst(v)
	if in.Op != ir.AtomicRMW || in.Flags&ir.Volatile != 0 || f.CallConv == ir.CallPS || !e.t.HasOp(isa.VMbcntLoU32B32) {
		return ir.Invalid
	}
	if space := f.Type(f.Arg(v, 0)).AddrSpace(); space != ir.GlobalSpace && space != ir.LocalSpace {
		return ir.Invalid
	}
	op := operations[in.RMWOp()]
	onIntegers := op == ir.Add || op == ir.Sub || op.Is(ir.OpBitwise) || op.Is(ir.OpMinMax)
	if in.Type == ir.Float && op == ir.FAdd || (in.Type == ir.I32 || in.Type == ir.I64) && onIntegers {
		return op
	}
	return ir.Invalid
}

// repeated returns what an operation makes of x when it is applied a number of times, of at least one.
func (e *expander) repeated(op ir.Op, x, times value) value {
	if op == ir.FAdd {
		return e.Op(ir.FMul, x, e.Cast(ir.UIToFP, e.resize(times, ir.I32), ir.Float))
	}
	switch times = e.resize(times, e.f.Type(x)); op {
	case ir.Add, ir.Sub:
		return e.Op(ir.Mul, x, times)
	case ir.Xor:
		return e.Op(ir.Mul, x, e.Op(ir.And, times, e.constant(x, 1)))
	}
	return x
}

func (e *expander) activeLanes() value {
	return e.Emit(ir.AMDBallot, ir.Int(e.t.WaveSize), e.f.Bool(true))
}

// lanesBelow counts the active lanes before each.
func (e *expander) lanesBelow(active value) value {
	below := e.Op(ir.AMDMbcntLo, e.resize(active, ir.I32), e.f.Zero(ir.I32))
	if e.t.WaveSize == 64 {
		below = e.Op(ir.AMDMbcntHi, e.resize(e.Op(ir.LShr, active, e.constant(active, 32)), ir.I32), below)
	}
	return below
}

// withOperand does an atomic with another value.
func (e *expander) withOperand(v, x value) value {
	one := e.f.Clone(&e.f.Body, v, e.f.Arg(v, 0), x)
	if e.unread(v) {
		e.unreadClone = one
	}
	if !e.nativeAtomic(one) {
		return e.atomic(one)
	}
	e.keep(one)
	return one
}

// onceForTheWave lets the first lane do an atomic for all. Each lane's result is what it would have found, had they
// gone in order.
func (e *expander) onceForTheWave(v value) value {
	f, op, x, active := e.f, e.combinable(v), e.f.Arg(v, 1), e.activeLanes()
	below := e.lanesBelow(active)
	first, all := e.Cmp(ir.IntEQ, below, f.Zero(ir.I32)), e.repeated(op, x, e.Op(ir.Ctpop, active))
	once := func() value { return e.withOperand(v, all) }
	found := e.Op(ir.AMDReadFirstLane, e.branch(first, once, just(f.Poison(f.Type(v)))))
	later := e.Op(op, found, e.repeated(op, x, below))
	if op == ir.Add || op == ir.Sub || op == ir.Xor {
		return later
	}
	return e.Select(first, found, later)
}

// gathers reports whether an atomic on one place in global memory, whose result is not read, is worth reducing over
// the wave first.
func (e *expander) gathers(v value) bool {
	f := e.f
	return e.agreedOn(v, 1) && e.unread(v) && e.combinable(v) != ir.Invalid && f.Type(v).Bits() == 32 &&
		f.Type(f.Arg(v, 0)).AddrSpace() == ir.GlobalSpace && e.t.Has(isa.HasDPP)
}

// gatherFirst lets the first lane of a full wave do an atomic for all. In any other wave each lane does its own.
func (e *expander) gatherFirst(v value) value {
	f, op, x, active := e.f, e.combinable(v), e.f.Arg(v, 1), e.activeLanes()
	if op == ir.Sub {
		op = ir.Add
	}
	full := e.Cmp(ir.IntEQ, active, e.constant(active, -1))
	operand := e.branch(full, func() value { return e.reduceFullWave(op, x) }, just(x))
	waiting := e.Select(full, e.lanesBelow(active), f.Zero(ir.I32))
	e.branch(e.Cmp(ir.IntEQ, waiting, f.Zero(ir.I32)), func() value { e.withOperand(v, operand); return 0 }, just(0))
	return 0
}

// reduceFullWave rotates each row of 16 lanes until all of them have its result, and then joins the rows.
func (e *expander) reduceFullWave(op ir.Op, x value) value {
	const row, rotateRight, all = 16, 0x120, 15
	f := e.f
	number := func(n int) value { return f.ConstInt(ir.I32, uint64(n)) }
	for by := 1; by < row; by *= 2 {
		control, old := number(rotateRight+by), f.Poison(f.Type(x))
		x = e.Op(op, e.Op(ir.AMDUpdateDPP, old, x, control, number(all), number(all), f.Bool(true)), x)
	}
	result := e.Op(ir.AMDReadLane, x, number(0))
	for lane := row; lane < e.t.WaveSize; lane += row {
		result = e.Op(op, result, e.Op(ir.AMDReadLane, x, number(lane)))
	}
	return result
}
