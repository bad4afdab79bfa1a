package legalize

import (
	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/isa"
)

// lanes rewrites the operations that do the same to each lane.
type lanes struct {
	source
	fsubAsFneg bool
	promised   ir.Flags // by the function, of all its float operations
}

// scalarOp is one lane of an operation. Operands and results are lists of parts.
type scalarOp struct {
	op       ir.Op
	v        value   // the old instruction
	to, from ir.Type // the scalar types of the first result and the first operand
	flags    ir.Flags
	demand   int
	lane     int
	args     [4][]value
}

// arg returns the only part of an operand.
func (o *scalarOp) arg(i int) value { return o.args[i][0] }

// lanewise applies an operation to each lane of its operands; a scalar operand serves all lanes.
func (l *lanes) lanewise(v value, op ir.Op, args []value) []value {
	old := &l.old
	result, second := old.Type(v), ir.Void
	if result.Kind() == ir.StructKind {
		result, second = l.types.Member(result, 0), l.types.Member(result, 1)
	}
	if len(args) == 0 || len(args) > 4 || !result.Elem().IsScalar() || result.Elem() == ir.FP128 || old.Type(args[0]).Elem() == ir.FP128 {
		return l.unsupported()
	}
	var o scalarOp
	o.op, o.v, o.to, o.from, o.flags, o.demand = op, v, result.Elem(), old.Type(args[0]).Elem(), old.Inst(v).Flags,
		allBits
	if old.Op(v).IsInst() {
		o.demand = int(l.demand[v])
	}
	if l.promised != 0 && op.TakesFastMath() && o.from.IsFloat() {
		o.flags |= l.promised
	}
	for i, arg := range args {
		if old.Op(arg) != ir.MetadataArg {
			o.args[i] = l.get(arg)
		}
	}
	if !result.IsVector() {
		if chosen := l.throughChoice(&o, args); chosen != nil {
			return chosen
		}
		return l.scalar(&o)
	}
	operands, lanes, first := o.args, result.Lanes(), limbs(o.to)
	out := l.blank(lanes*first + l.countParts(second))
	for lane := 0; lane < lanes; lane++ {
		if lane+1 < lanes && l.packed(&o, operands[:len(args)], lane, out) {
			lane++
			continue
		}
		for i, arg := range args {
			if o.args[i] = operands[i]; old.Type(arg).IsVector() {
				n := len(operands[i]) / lanes
				o.args[i] = operands[i][lane*n : (lane+1)*n]
			}
		}
		o.lane = lane
		parts := l.scalar(&o)
		copy(out[lane*first:(lane+1)*first], parts)
		if rest := len(parts) - first; rest > 0 {
			copy(out[lanes*first+lane*rest:], parts[first:])
		}
	}
	return out
}

func (l *lanes) scalar(o *scalarOp) []value {
	if l.shortPointer(o.from) && (o.op == ir.ICmp || o.op == ir.PtrToInt || o.op == ir.PtrToAddr) {
		low := *o
		low.from, low.args[0] = ir.I32, l.list(l.lo(o.arg(0)))
		if o.op == ir.ICmp {
			low.args[1] = l.list(l.lo(o.arg(1)))
		}
		return l.scalar(&low)
	}
	switch {
	case o.op.Is(ir.OpConverts):
		return l.convert(o)
	case o.from.IsFloat():
		return l.floatOp(o)
	case o.from == ir.I1 && o.op.Is(ir.OpBitwise):
		return l.list(l.bitwise(o.op, o.arg(0), o.arg(1)))
	}
	return l.integerOp(o)
}

// packedOp returns the instruction that does an operation on two lanes at once, or 0.
func (l *lanes) packedOp(o *scalarOp) isa.Op {
	type row struct {
		op                  ir.Op
		half, bfloat, float isa.Op
	}
	if o.to.IsFloat() {
		for _, r := range [...]row{
			{ir.FAdd, isa.VPkAddF16, isa.VPkAddBf16, isa.VPkAddF32}, {ir.FSub, isa.VPkAddF16, isa.VPkAddBf16, isa.VPkAddF32},
			{ir.FMul, isa.VPkMulF16, isa.VPkMulBf16, isa.VPkMulF32},
			{ir.FMA, isa.VPkFmaF16, isa.VPkFmaBf16, isa.VPkFmaF32}, {ir.FMulAdd, isa.VPkFmaF16, isa.VPkFmaBf16, isa.VPkFmaF32},
			{ir.MinNum, isa.VPkMinF16, 0, 0}, {ir.MaxNum, isa.VPkMaxF16, 0, 0}, {ir.Canonicalize, isa.VPkMaxF16, 0, 0},
			{ir.MinimumNum, isa.VPkMinF16, 0, 0}, {ir.MaximumNum, isa.VPkMaxF16, 0, 0},
			{ir.Minimum, isa.VPkMinimumF16, 0, 0}, {ir.Maximum, isa.VPkMaximumF16, 0, 0},
			{ir.CopySign, isa.VPkAddF16, isa.VPkAddF16, 0},
			{ir.FNeg, isa.VPkAddF16, isa.VPkAddF16, 0}, {ir.Fabs, isa.VPkAddF16, isa.VPkAddF16, 0},
		} {
			if r.op == o.op && o.to != ir.Double {
				return [...]isa.Op{ir.HalfKind: r.half, ir.BFloatKind: r.bfloat, ir.FloatKind: r.float}[o.to.Kind()]
			}
		}
		return 0
	}
	switch o.op {
	case ir.Add, ir.Sub, ir.Mul, ir.Shl, ir.LShr, ir.AShr, ir.SMin, ir.SMax, ir.UMin, ir.UMax,
		ir.SAddSat, ir.UAddSat, ir.SSubSat, ir.USubSat, ir.Abs:
		if o.to == ir.I16 {
			return isa.VPkAddU16
		}
	}
	return 0
}

// packed does two lanes in one operation, if the chip can.
func (l *lanes) packed(o *scalarOp, operands [][]value, lane int, out []value) bool {
	bitwise := o.to == ir.I16 && o.op.Is(ir.OpBitwise) && l.t.Has(isa.PackedInsts)
	if op := l.packedOp(o); !bitwise && (op == 0 || !l.can(op)) {
		return false
	}
	if o.op == ir.CopySign && l.old.Op(l.old.Arg(o.v, 1)) == ir.FPTrunc {
		return false // each lane can take its sign from before the conversion
	} else if o.op == ir.Abs {
		operands = operands[:1]
	}
	t := ir.Vec(2, o.to)
	var args [3]value
	for i, parts := range operands {
		args[i] = l.cast(t, l.join(l.toDwords(t, parts[lane:lane+2])...))
	}
	var result value
	switch {
	case bitwise:
		result = l.bitwise(o.op, l.bitsOf(args[0]), l.bitsOf(args[1]))
	case o.op == ir.Abs:
		result = l.pure(ir.SMax, t, args[0], l.pure(ir.Sub, t, l.cast(t, l.i32(0)), args[0]))
	case o.op == ir.CopySign:
		result = l.merge(l.i32(0x7fff7fff), l.bitsOf(l.unsigned(args[0])), l.bitsOf(args[1]))
	case o.op == ir.Minimum || o.op == ir.Maximum:
		result = l.arithmetic(o.op, o.flags, args[:2]...)
	case o.to == ir.I16:
		result = l.pure(o.op, t, args[:2]...)
	case o.op == ir.FSub:
		result = l.arithmetic(ir.FAdd, o.flags, args[0], l.fneg(args[1]))
	case o.op == ir.FMulAdd:
		result = l.arithmetic(ir.FMA, o.flags, args[:3]...)
	case o.op.Base() == ir.MinNum || o.op.Base() == ir.MaxNum:
		result = l.minMaxNum(o.op, o.flags, args[0], args[1])
	default:
		result = l.arithmetic(o.op, o.flags, args[:len(operands)]...)
	}
	copy(out[lane:], l.fromDwords(t, l.split(result)))
	return true
}
