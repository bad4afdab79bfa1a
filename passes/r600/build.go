package r600

import (
	"math"
	"math/bits"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/ir/fold"
	"github.com/wavepipe/wavepipe/ir/known"
	"github.com/wavepipe/wavepipe/isa/r600"
)

const (
	allOnes = math.MaxUint32
	signBit = 1 << 31
)

// builder appends instructions in SSA form, folding what the expansion of wide and narrow values leaves.
type builder struct {
	*code
	block *block
	made  map[expression]operand // in this block
	defs  map[operand]*inst
	zeros map[operand]uint32 // the bits that are certainly clear
}

type expression struct {
	op  r600.Op
	src [3]operand
}

func constant(n uint32) operand {
	for _, sel := range [...]r600.Sel{r600.Zero, r600.One, r600.OneInt, r600.Half} {
		if value, _ := (operand{Sel: sel}).Constant(); value == n {
			return operand{Sel: sel}
		}
	}
	return operand{Sel: r600.Literal, Value: n}
}

func floatConstant(x float32) operand { return constant(math.Float32bits(x)) }

func is(o operand, n uint32) bool {
	value, ok := o.Constant()
	return ok && value == n
}

func negated(o operand) operand {
	if n, ok := o.Constant(); ok {
		return constant(n ^ signBit)
	}
	o.Neg = !o.Neg
	return o
}

func absolute(o operand) operand {
	if n, ok := o.Constant(); ok {
		return constant(n &^ signBit)
	}
	o.Neg, o.Abs = false, true
	return o
}

func (b *builder) bits(o operand) known.Bits {
	if n, ok := o.Constant(); ok {
		return known.Constant(uint64(n), 32)
	}
	return known.Within(uint64(^b.zeros[o]), 32)
}

func (b *builder) maybe(o operand) uint32 { return uint32(b.bits(o).Max()) }

// match returns the sources of the instruction that made o, if that is an op.
func (b *builder) match(o operand, op r600.Op) (x, y operand, ok bool) {
	if in := b.defs[o]; in != nil && in.Op == op {
		return in.Src[0], in.Src[1], true
	}
	return x, y, false
}

func (b *builder) add(in *inst) *inst {
	b.block.insts = append(b.block.insts, in)
	return in
}

// plain returns an operand without modifiers.
func (b *builder) plain(o operand) operand {
	if modified(o) {
		return b.op(r600.Mov, o)
	}
	return o
}

// fitted returns an instruction whose sources the operation can take.
func (b *builder) fitted(op r600.Op, src ...operand) *inst {
	in := &inst{ALU: r600.ALU{Op: op}}
	for i, o := range src {
		if !op.Is(r600.Float) || o.Abs && len(src) == 3 {
			o = b.plain(o)
		}
		in.Src[i] = o
	}
	if len(src) == 3 && !constantsFit([]*inst{in}) {
		in.Src[0] = b.op(r600.Mov, in.Src[0])
	}
	return in
}

// op returns the result of a pure operation.
func (b *builder) op(op r600.Op, src ...operand) operand {
	e := expression{op: op}
	copy(e.src[:], src)
	if result, ok := b.fold(op, e.src[0], e.src[1], e.src[2]); ok {
		return result
	}
	if result, ok := b.made[e]; ok {
		return result
	}
	in := b.add(b.fitted(op, src...))
	in.Dst, in.Write = b.newScalar(), true
	b.made[e], b.defs[in.Dst] = in.Dst, in
	if bound := b.bound(op, in.Src[0], in.Src[1]); bound != allOnes {
		b.zeros[in.Dst] = ^bound
	}
	return in.Dst
}

// with applies an operation to x and a constant.
func (b *builder) with(op r600.Op, x operand, n uint32) operand { return b.op(op, x, constant(n)) }

// choose returns x where cond is not zero, and y elsewhere.
func (b *builder) choose(cond, x, y operand) operand { return b.op(r600.CndEInt, cond, y, x) }

// integerOps are the operations that the IR has too. Shifts read five bits of their amount.
var integerOps = map[r600.Op]ir.Op{
	r600.AddInt: ir.Add, r600.SubInt: ir.Sub, r600.And: ir.And, r600.Or: ir.Or, r600.Xor: ir.Xor,
	r600.LShl: ir.Shl, r600.LShr: ir.LShr, r600.AShr: ir.AShr,
}

func (b *builder) bound(op r600.Op, x, y operand) uint32 {
	switch op {
	case r600.AddCarry, r600.SubBorrow:
		return 1
	case r600.Flt32To16:
		return math.MaxUint16
	}
	return uint32(known.Apply(integerOps[op], b.bits(x), b.bits(y)).Max())
}

func (b *builder) fold(op r600.Op, x, y, z operand) (operand, bool) {
	m, xFixed := x.Constant()
	n, yFixed := y.Constant()
	if integerOps[op].Is(ir.OpShifts) {
		n &= 31
	}
	if result, ok := fold.Int(integerOps[op], 32, uint64(m), uint64(n), 0); ok && xFixed && yFixed {
		return constant(uint32(result)), true
	}
	switch op {
	case r600.AddInt, r600.Or, r600.Xor, r600.And, r600.MulLo, r600.MulHi, r600.AddCarry:
		if xFixed && !yFixed {
			return b.op(op, y, x), true
		}
	case r600.CndEInt:
		return b.foldChoice(x, y, z)
	}
	if yFixed {
		return b.foldConstant(op, x, n)
	}
	return b.foldMerge(op, x, y)
}

func (b *builder) foldConstant(op r600.Op, x operand, n uint32) (operand, bool) {
	switch op {
	case r600.Xor:
		if n == allOnes {
			return b.op(r600.Not, x), true
		}
		return x, n == 0
	case r600.AddInt:
		base, offset, added := b.match(x, r600.AddInt)
		if m, fixed := offset.Constant(); added && fixed {
			return b.with(op, base, m+n), true
		}
		fallthrough
	case r600.SubInt, r600.Or:
		return x, n == 0
	case r600.LShl, r600.LShr, r600.AShr:
		return x, n&31 == 0
	case r600.MulLo:
		if bits.OnesCount32(n) == 1 {
			return b.with(r600.LShl, x, uint32(bits.TrailingZeros32(n))), true
		}
		fallthrough
	case r600.MulHi, r600.AddCarry, r600.SubBorrow:
		return constant(0), n == 0
	case r600.And:
		whole, by, shifted := b.match(x, r600.LShr)
		switch {
		case b.maybe(x)&n == 0:
			return constant(0), true
		case b.maybe(x)&^n == 0:
			return x, true
		case shifted && n&(n+1) == 0 && n != 1:
			field := b.op(r600.BFEUint, whole, by, constant(uint32(bits.Len32(n))))
			b.zeros[field] = ^n
			return field, true
		}
	}
	return x, false
}

// foldChoice lets the conditional move do a comparison with zero itself.
func (b *builder) foldChoice(cond, ifZero, otherwise operand) (operand, bool) {
	if ifZero == otherwise || is(cond, 0) {
		return ifZero, true
	} else if _, fixed := cond.Constant(); fixed {
		return otherwise, true
	}
	in := b.defs[cond]
	if in == nil {
		return cond, false
	}
	switch x, y := in.Src[0], in.Src[1]; {
	case in.Op == r600.SetEInt && is(y, 0):
		return b.op(r600.CndEInt, x, otherwise, ifZero), true
	case in.Op == r600.SetNEInt && is(y, 0):
		return b.op(r600.CndEInt, x, ifZero, otherwise), true
	case in.Op == r600.SetGTInt && is(y, 0):
		return b.op(r600.CndGTInt, x, otherwise, ifZero), true
	case in.Op == r600.SetGTInt && is(y, allOnes):
		return b.op(r600.CndGEInt, x, otherwise, ifZero), true
	case in.Op == r600.SetGTInt && is(x, 0):
		return b.op(r600.CndGEInt, y, ifZero, otherwise), true
	case in.Op == r600.SetEDX10 && is(y, 0):
		return b.op(r600.CndE, x, otherwise, ifZero), true
	case in.Op == r600.SetGTDX10 && is(y, 0):
		return b.op(r600.CndGT, x, otherwise, ifZero), true
	case in.Op == r600.SetGEDX10 && is(y, 0):
		return b.op(r600.CndGE, x, otherwise, ifZero), true
	}
	return cond, false
}

// foldMerge finds the two ways to write "the bits of p where the mask is set, and of q elsewhere".
func (b *builder) foldMerge(op r600.Op, x, y operand) (operand, bool) {
	if op != r600.Or && op != r600.Xor {
		return x, false
	}
	for _, sides := range orders(x, y) {
		left, right, ok := b.match(sides[0], r600.And)
		if !ok {
			continue
		}
		for _, factors := range orders(left, right) {
			p, mask := factors[0], factors[1]
			for _, terms := range b.operandsOf(p, r600.Xor) {
				if op == r600.Xor && terms[1] == sides[1] {
					return b.op(r600.BFI, mask, terms[0], terms[1]), true
				}
			}
			for _, others := range b.operandsOf(sides[1], r600.And) {
				n, fixed := mask.Constant()
				if inner, _, inverted := b.match(others[1], r600.Not); inverted && inner == mask || fixed && is(others[1], ^n) {
					return b.op(r600.BFI, mask, p, others[0]), true
				}
			}
		}
	}
	return x, false
}

func orders(x, y operand) [][2]operand { return [][2]operand{{x, y}, {y, x}} }

// operandsOf returns the sources of a commutative operation in both orders, or nothing if o is another.
func (b *builder) operandsOf(o operand, op r600.Op) [][2]operand {
	if x, y, ok := b.match(o, op); ok {
		return orders(x, y)
	}
	return nil
}

// inX returns the value in channel X of a register, which is all that fetches and RAT instructions can name.
func (b *builder) inX(o operand) operand {
	if !isVirtual(o) || modified(o) || o.Chan != chanX || b.registers[number(o)].required && b.registers[number(o)].channel != chanX {
		o = b.op(r600.Mov, o)
	}
	r := &b.registers[number(o)]
	r.channel, r.required = chanX, true
	return o
}
