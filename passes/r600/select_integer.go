package r600

import (
	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/isa/r600"
)

// direct holds the operations on dwords that are one instruction with the same operands.
var direct = [ir.NumOps]r600.Op{
	ir.Add: r600.AddInt, ir.Sub: r600.SubInt, ir.Mul: r600.MulLo, ir.MulHiU: r600.MulHi, ir.MulHiS: r600.MulHiInt,
	ir.AMDMulU24: r600.MulLo, // legalize makes it only where no more than 24 bits of the product are read
	ir.And:       r600.And, ir.Or: r600.Or, ir.Xor: r600.Xor, ir.Shl: r600.LShl, ir.LShr: r600.LShr, ir.AShr: r600.AShr,
	ir.SMin: r600.MinInt, ir.SMax: r600.MaxInt, ir.UMin: r600.MinUint, ir.UMax: r600.MaxUint,
	ir.Fshr: r600.BitAlign, ir.AMDUBFE: r600.BFEUint, ir.AMDSBFE: r600.BFEInt, ir.BitReverse: r600.BitReverse,
	ir.Ctpop: r600.BitCount, ir.LeadingZeros: r600.FirstBitHigh, ir.TrailingZeros: r600.FirstBitLow,

	ir.FAdd: r600.Add, ir.FMul: r600.MulIEEE, ir.AMDFMulLegacy: r600.Mul, ir.AMDFMadFTZ: r600.MulAddIEEE,
	ir.MinNum: r600.MinDX10, ir.MaxNum: r600.MaxDX10, ir.MinimumNum: r600.MinDX10, ir.MaximumNum: r600.MaxDX10,
	ir.Floor: r600.Floor, ir.Ceil: r600.Ceil, ir.FTrunc: r600.Trunc, ir.RoundEven: r600.RndNE, ir.AMDFract: r600.Fract,
	ir.AMDRcp: r600.Recip, ir.AMDRsq: r600.RecipSqrt, ir.AMDRsqClamp: r600.RecipSqrtClamped, ir.AMDSqrt: r600.Sqrt,
	ir.AMDExp2: r600.Exp, ir.AMDLog: r600.Log, ir.SIToFP: r600.IntToFlt, ir.UIToFP: r600.UintToFlt,
}

func (s *selector) single(v ir.Value) []operand {
	op := direct[s.f.Op(v)]
	if op == r600.Invalid || s.f.Type(v).Bits() > 32 || op.Sources() != len(s.f.Args(v)) {
		return s.unsupported()
	}
	src := make([]operand, op.Sources())
	for i := range src {
		src[i] = s.arg(i)
	}
	return list(s.op(op, src...))
}

func (s *selector) integer(v ir.Value) []operand {
	f, x := s.f, s.get(s.f.Arg(v, 0))
	from := f.Type(f.Arg(v, 0)).Bits()
	switch op := f.Op(v); {
	case op == ir.ICmp:
		return list(s.compareIntegers(f.Inst(v).Pred(), x, s.get(f.Arg(v, 1))))
	case op == ir.ZExt && from <= 32:
		return list(s.with(r600.And, x[0], uint32(1<<from-1)), constant(0))[:dwords(f.Type(v))]
	case op == ir.SExt && from <= 32:
		low := x[0]
		if from > 1 && from < 32 {
			low = s.op(r600.BFEInt, low, constant(0), constant(uint32(from)))
		}
		return list(low, s.with(r600.AShr, low, 31))[:dwords(f.Type(v))]
	case op == ir.MulWideU:
		return list(s.op(r600.MulLo, x[0], s.arg(1)), s.op(r600.MulHi, x[0], s.arg(1)))
	case op == ir.MulWideS:
		return list(s.op(r600.MulLo, x[0], s.arg(1)), s.op(r600.MulHiInt, x[0], s.arg(1)))
	case op == ir.Pack16:
		return list(s.op(r600.BFI, constant(0xffff), x[0], s.with(r600.LShl, s.arg(1), 16)))
	case f.Type(v) == ir.I64 && op.IsBinary():
		return s.wide(op, x, s.get(f.Arg(v, 1)))
	}
	return s.single(v)
}

func (s *selector) wide(op ir.Op, x, y []operand) []operand {
	half := direct[op]
	switch op {
	case ir.And, ir.Or, ir.Xor:
		return list(s.op(half, x[0], y[0]), s.op(half, x[1], y[1]))
	case ir.Add:
		return list(s.op(half, x[0], y[0]), s.op(half, s.op(half, x[1], y[1]), s.op(r600.AddCarry, x[0], y[0])))
	case ir.Sub:
		return list(s.op(half, x[0], y[0]), s.op(half, s.op(half, x[1], y[1]), s.op(r600.SubBorrow, x[0], y[0])))
	case ir.Mul:
		cross := s.op(r600.AddInt, s.op(half, x[0], y[1]), s.op(half, x[1], y[0]))
		return list(s.op(half, x[0], y[0]), s.op(r600.AddInt, s.op(r600.MulHi, x[0], y[0]), cross))
	case ir.Shl:
		low, far := s.op(half, x[0], y[0]), s.with(r600.And, y[0], 32)
		crossing := s.op(r600.LShr, s.with(r600.LShr, x[0], 1), s.with(r600.Xor, y[0], allOnes))
		high := s.op(r600.Or, s.op(half, x[1], y[0]), crossing)
		if n, fixed := y[0].Constant(); fixed && n&31 != 0 {
			high = s.op(r600.BitAlign, x[1], x[0], constant(-n&31))
		} else if fixed {
			high = x[1]
		}
		return list(s.choose(far, constant(0), low), s.choose(far, low, high))
	case ir.LShr, ir.AShr:
		high, far, fill := s.op(half, x[1], y[0]), s.with(r600.And, y[0], 32), constant(0)
		if op == ir.AShr {
			fill = s.with(half, x[1], 31)
		}
		return list(s.choose(far, high, s.op(r600.BitAlign, x[1], x[0], y[0])), s.choose(far, fill, high))
	}
	return s.unsupported()
}

func (s *selector) compareIntegers(p ir.Pred, x, y []operand) operand {
	switch p {
	case ir.IntULT, ir.IntULE, ir.IntSLT, ir.IntSLE:
		p, x, y = p.Swapped(), y, x
	}
	ops := [...]r600.Op{ir.IntEQ: r600.SetEInt, ir.IntNE: r600.SetNEInt, ir.IntUGT: r600.SetGTUint, ir.IntUGE: r600.SetGEUint,
		ir.IntSGT: r600.SetGTInt, ir.IntSGE: r600.SetGEInt}
	if len(x) == 1 {
		return s.op(ops[p], x[0], y[0])
	}
	high := s.op(ops[p], x[1], y[1])
	switch p {
	case ir.IntEQ:
		return s.op(r600.And, s.op(ops[p], x[0], y[0]), high)
	case ir.IntNE:
		return s.op(r600.Or, s.op(ops[p], x[0], y[0]), high)
	}
	return s.choose(s.op(r600.SetEInt, x[1], y[1]), s.op(ops[p.Unsigned()], x[0], y[0]), high)
}

// branchOn appends the instruction that leaves active the lanes in which cond is as wanted.
func (b *builder) branchOn(cond operand, wanted bool) {
	type row struct {
		set, holds, fails r600.Op // fails takes the operands the other way round
	}
	test := row{r600.SetNEInt, r600.PredSetNEInt, r600.PredSetEInt}
	x, y := cond, constant(0)
	for _, r := range [...]row{test, {r600.SetEInt, r600.PredSetEInt, r600.PredSetNEInt},
		{r600.SetGTInt, r600.PredSetGTInt, r600.PredSetGEInt}, {r600.SetGEInt, r600.PredSetGEInt, r600.PredSetGTInt},
		{r600.SetGTUint, r600.PredSetGTUint, r600.PredSetGEUint}, {r600.SetGEUint, r600.PredSetGEUint, r600.PredSetGTUint}} {
		if left, right, ok := b.match(cond, r.set); ok {
			test, x, y = r, left, right
		}
	}
	if !wanted {
		test.holds, x, y = test.fails, y, x
	}
	b.add(b.fitted(test.holds, x, y)).UpdateExec = true
}
