package known

import (
	"strconv"
	"strings"

	"github.com/wavepipe/wavepipe/internal/leaf/table"
	"github.com/wavepipe/wavepipe/ir"
)

// Table holds the bits of a function's values. Of an instruction that it has not learnt, nothing is known.
type Table struct {
	f    *ir.Func
	bits []Bits
}

// Reset starts on a function.
func (t *Table) Reset(f *ir.Func) { t.f, t.bits = f, table.Room(t.bits, f.NumValues()) }

// Expect makes room for the values that a function will come to have.
func (t *Table) Expect(values int) { t.bits = table.Spare(t.bits, max(values-len(t.bits), 0)) }

// Width returns the bits in each lane of an integer type of at most 64, and 0 for other types.
func Width(t ir.Type) int {
	if width := t.IntBits(); width <= 64 {
		return width
	}
	return 0
}

// Of returns what is known of a value.
func (t *Table) Of(v ir.Value) Bits {
	if int(v) < len(t.bits) && t.bits[v].Width != 0 {
		return t.bits[v]
	}
	return t.first(v)
}

func (t *Table) first(v ir.Value) Bits {
	k := Bits{Width: uint8(Width(t.f.Type(v)))}
	if x, constant := t.f.SplatBits(v); constant {
		k = Constant(x, int(k.Width))
	}
	t.set(v, k)
	return k
}

func (t *Table) set(v ir.Value, k Bits) {
	if int(v) >= len(t.bits) {
		t.bits = table.Grown(t.bits, t.f.NumValues()+64)
	}
	t.bits[v] = k
}

// Assume records that a value has no bits outside a mask.
func (t *Table) Assume(v ir.Value, mask uint64) {
	k := t.Of(v)
	k.Zero |= k.Max() &^ mask
	t.set(v, k)
}

// Learn works out an instruction's bits from those of its operands alone. They hold wherever
// it is reused, since no flag or metadata has a part in them.
func (t *Table) Learn(v ir.Value) {
	if width := Width(t.f.Type(v)); width > 0 {
		t.set(v, t.derive(v, width))
	}
}

func (t *Table) derive(v ir.Value, width int) Bits {
	f, args, none := t.f, t.f.Args(v), Bits{Width: uint8(width)}
	switch op := f.Op(v); op {
	case ir.Select:
		return t.Of(args[1]).Meet(t.Of(args[2]))
	case ir.Trunc, ir.ZExt, ir.SExt:
		return Resize(op, t.Of(args[0]), width)
	case ir.Ctlz, ir.Cttz, ir.Ctpop:
		return AtMost(uint64(f.Type(args[0]).Elem().Bits()), width)
	case ir.AMDSBFE:
		if n, constant := f.IntValue(args[2]); constant && width == 32 {
			return none.fitting(int(n & 31))
		}
	case ir.AMDFrexpExp:
		if f.Type(args[0]) != ir.Half {
			return none.fitting(12)
		}
	case ir.Pack16:
		return Within(^t.Of(args[0]).Zero&0xffff|^t.Of(args[1]).Zero<<16, width)
	case ir.Part:
		if whole := args[0]; f.Op(whole) == ir.MulWideU && width == 32 {
			return AtMost(t.Of(f.Arg(whole, 0)).Max()*t.Of(f.Arg(whole, 1)).Max()>>(32*f.Inst(args[1]).Aux), width)
		}
	default:
		if op.Is(ir.OpInteger|ir.OpMinMax) || op == ir.MulHiU {
			return Apply(op, t.Of(args[0]), t.Of(args[1]))
		}
	}
	return none
}

// Trust is Learn with all that the program promises too: flags, ranges and the size of the work-group.
// The result holds where the value is not poison.
func (t *Table) Trust(v ir.Value) Bits {
	f, in, width := t.f, t.f.Inst(v), Width(t.f.Type(v))
	if width == 0 {
		return Bits{}
	}
	k := t.derive(v, width)
	switch in.Op {
	case ir.Phi:
		k = t.ofPhi(v, width)
	case ir.Add, ir.Mul:
		if in.Flags.Has(ir.NSW) && t.Of(f.Arg(v, 0)).NonNegative() && t.Of(f.Arg(v, 1)).NonNegative() {
			k.Zero |= k.sign()
		}
	case ir.AMDMbcntLo, ir.AMDMbcntHi:
		if k = AtMost(t.Of(f.Arg(v, 1)).Max()+32, width); f.Op(f.Arg(v, 1)) == ir.AMDMbcntLo && in.Op == ir.AMDMbcntHi {
			k = AtMost(t.Of(f.Arg(f.Arg(v, 1), 1)).Max()+63, width) // no lane counts itself
		}
	case ir.AMDWorkitemIDX, ir.AMDWorkitemIDY, ir.AMDWorkitemIDZ:
		k = AtMost(largestGroup(f)-1, width)
		size, required := f.RequiredGroupSize()
		for dim := range size {
			if required && f.CallConv.IsKernel() && in.Op == ir.WorkitemID(dim) {
				k = AtMost(uint64(size[dim]-1), width)
			}
		}
	}
	if in.Op == ir.Load || in.Op.Is(ir.OpCalls) {
		if lo, hi, ok := f.Range(v); ok && lo < hi {
			k.Zero |= AtMost(hi-1, width).Zero
		}
	}
	t.set(v, k)
	return k
}

func largestGroup(f *ir.Func) uint64 {
	sizes, _ := f.Attrs.Fn.Text("amdgpu-flat-work-group-size")
	_, most, _ := strings.Cut(sizes, ",")
	if n, err := strconv.ParseUint(most, 10, 16); err == nil && n > 0 && f.CallConv.IsKernel() {
		return n
	}
	return ir.MaxGroupSize
}

// ofPhi knows too what a counter's step keeps, and what the test that lets it go round allows.
func (t *Table) ofPhi(phi ir.Value, width int) Bits {
	f, k, steps := t.f, Bits{}, 0
	for _, arg := range f.Args(phi) {
		if t.stepOf(phi, arg) != 0 {
			steps++
		} else if k.Width == 0 {
			k = t.Of(arg)
		} else {
			k = k.Meet(t.Of(arg))
		}
	}
	start := k
	for i := 0; steps > 0 && i < len(f.Args(phi)); i++ {
		next := f.Arg(phi, i)
		if t.stepOf(phi, next) == 0 {
			continue
		}
		step := t.Of(t.stepOf(phi, next))
		of := Bits{Width: uint8(width)}
		if steps == 1 && start.NonNegative() && step.NonNegative() {
			of = t.belowBound(phi, i, start, step)
		}
		if f.Inst(next).Flags.Has(ir.NSW) && step.NonNegative() {
			of.Zero |= of.sign()
		}
		k = k.Meet(of.aligned(step.LowZeros()))
	}
	k.Width = uint8(width)
	return k
}

// stepOf returns what next adds to a phi, or 0.
func (t *Table) stepOf(phi, next ir.Value) ir.Value {
	if t.f.Op(next) == ir.Add && t.f.Arg(next, 0) == phi {
		return t.f.Arg(next, 1)
	}
	return 0
}

// belowBound returns the bits of a rising counter's next value, if its edge is taken only while that is below a bound.
func (t *Table) belowBound(phi ir.Value, edge int, start, step Bits) Bits {
	f, next, none := t.f, t.f.Arg(phi, edge), Bits{Width: start.Width}
	branch := f.Terminator(f.Targets(phi)[edge])
	if f.Op(branch) != ir.CondBr || f.Op(f.Arg(branch, 0)) != ir.ICmp || f.Targets(branch)[0] == f.Targets(branch)[1] {
		return none
	}
	test := f.Arg(branch, 0)
	p, bound := f.Inst(test).Pred(), t.Of(f.Arg(test, 1))
	if f.Targets(branch)[0] != f.Inst(phi).Block {
		p = p.Inverse()
	}
	if f.Arg(test, 0) != next || !bound.NonNegative() || max(start.Max(), bound.Max())+step.Max() >= start.sign() {
		return none
	}
	meets := p == ir.IntNE && bound.IsConstant() && step.IsConstant() && step.One == 1 && start.Max() < bound.One
	if p.Unsigned() == ir.IntULT || meets {
		return AtMost(max(bound.Max(), 1)-1, int(start.Width))
	}
	return none
}
