package bitcode

import (
	"encoding/binary"
	"slices"

	"github.com/wavepipe/wavepipe/ir"
)

// value is an entry of the table that operands index. One of its pointers is set, or else local.
type value struct {
	global *ir.Global
	konst  *ir.Const
	callee *callee
	local  ir.Value
	parts  uint32 // of a constant, were nothing shared
	depth  uint16
}

// callee is what can only be called: an intrinsic, inline assembly, or (with neither) a debug intrinsic.
type callee struct {
	op   ir.Op
	name string
	asm  *ir.Asm
}

func (v value) constant() *ir.Const {
	if v.global != nil {
		return ir.AddrConst(v.global)
	}
	if v.konst == nil {
		damaged("a constant was expected")
	}
	return v.konst
}

// The records of a constants block.
const (
	constType, constNull, constUndef, constInt, constWideInt, constFloat, constAggregate = 1, 2, 3, 4, 5, 6, 7
	constString, constCString, constBinary, constCast, constOldGEP                       = 8, 9, 10, 11, 12
	constInBoundsGEP, constData, constOldRangedGEP, constPoison                          = 20, 22, 24, 26
	constOldAsm, constAsm, constRangedGEP, constGEP                                      = 28, 30, 31, 32
)

// constants appends a block's constants to own, whose numbers follow those of outer.
func (r *reader) constants(s *stream, outer, own []value) []value {
	operands := map[int][]uint64{} // which may come later in the block
	var slab []ir.Const
	first := len(own)
	for t := ir.I32; s.scan(); {
		switch s.code {
		case constType:
			t = r.valueType(s.next())
		case constAsm, constOldAsm:
			own = append(own, value{callee: &callee{asm: inlineAsm(&s.record)}})
		default:
			if len(slab) == 0 {
				slab = make([]ir.Const, min(4+len(own)-first, 64))
			}
			c := &slab[0]
			slab, c.Type = slab[1:], t
			if ids := r.constant(&s.record, c); len(ids) > 0 {
				operands[len(own)] = ids
			}
			own = append(own, value{konst: c, parts: uint32(min(len(c.Data), mostParts))})
		}
	}
	var complete func(i, depth int)
	complete = func(i, depth int) {
		v := &own[i]
		if v.konst == nil || v.depth > 0 || operands[i] == nil {
			return
		}
		if depth > ir.MaxNesting {
			fail("a constant holds itself, or nests deeper than the limit of %d", ir.MaxNesting)
		}
		args, parts, deepest := make([]*ir.Const, len(operands[i])), uint64(0), uint16(0)
		for k, id := range operands[i] {
			var arg value
			if id < uint64(len(outer)) {
				arg = outer[id]
			} else {
				id -= uint64(len(outer))
				at(own, id, "value")
				complete(int(id), depth+1)
				arg = own[id]
			}
			args[k], parts, deepest = arg.constant(), parts+1+uint64(arg.parts), max(deepest, arg.depth)
		}
		if parts > mostParts || deepest >= ir.MaxNesting {
			fail("a constant is too large, or nests deeper than the limit of %d", ir.MaxNesting)
		}
		v.konst.Args, v.parts, v.depth = args, uint32(parts), deepest+1
		if c := v.konst; c.Op == ir.BitCast && c.Type == args[0].Type { // between typed pointers
			*c = *args[0]
		}
	}
	for i := first; i < len(own) && len(operands) > 0; i++ {
		complete(i, 0)
	}
	return own
}

// mostParts bounds a constant, whose parts may be shared in the file and are not in a function.
const mostParts = 1 << 26

func inlineAsm(rec *record) *ir.Asm {
	if rec.code == constAsm {
		rec.next() // the function type, which the call has too
	}
	flags := rec.next()
	return &ir.Asm{
		SideEffect: flags&1 != 0, AlignStack: flags&2 != 0, Intel: flags&4 != 0, Unwind: flags&8 != 0,
		Text: chars(rec.take(rec.next())), Constraints: chars(rec.take(rec.next())),
	}
}

// number makes c, whose type is set, the integer or float with these bits.
func number(c *ir.Const, words ...uint64) {
	width := c.Type.Bits()
	switch {
	case len(words) == 0 || !c.Type.IsInt() && !c.Type.IsFloat():
		damaged("a number has the wrong type")
	case width > 64:
		c.Op, c.Words = ir.ConstWide, make([]uint64, (width+63)/64)
		copy(c.Words, words)
		c.Words[len(c.Words)-1] &= 1<<((width-1)%64+1) - 1
	case c.Type.IsFloat():
		c.Op, c.Bits = ir.ConstFloat, words[0]&(1<<width-1)
	default:
		c.Op, c.Bits = ir.ConstInt, words[0]&(1<<width-1)
	}
}

func splat(c *ir.Const, words ...uint64) {
	if !c.Type.IsVector() {
		number(c, words...)
		return
	}
	lane := &ir.Const{Type: c.Type.Elem()}
	number(lane, words...)
	c.Op, c.Args = ir.ConstAggregate, slices.Repeat([]*ir.Const{lane}, c.Type.Lanes())
}

// constant fills in c, and returns the numbers of its operands.
func (r *reader) constant(rec *record, c *ir.Const) (operands []uint64) {
	switch rec.code {
	case constNull:
		if c.Op = ir.Zero; c.Type.IsInt() || c.Type.IsFloat() {
			number(c, 0)
		}
	case constUndef:
		c.Op = ir.Undef
	case constPoison:
		c.Op = ir.Poison
	case constInt, constWideInt:
		for i, word := range rec.ops {
			rec.ops[i] = signed(word)
		}
		splat(c, rec.ops...)
	case constFloat:
		splat(c, rec.ops...)
	case constCString:
		r.data(c, append(rec.ops, 0))
	case constString, constData:
		r.data(c, rec.ops)
	case constAggregate:
		if c.Op = ir.ConstAggregate; len(rec.ops) == 0 || uint64(len(rec.ops)) != r.m.Types.Len(c.Type) {
			damaged("an aggregate has the wrong number of members")
		}
		return slices.Clone(rec.ops)
	case constBinary:
		c.Op, operands = binaryOp(rec.next(), c.Type), []uint64{rec.next(), rec.next()}
		c.Flags = opFlags(c.Op, rec.optional())
	case constCast:
		c.Op = castOp(rec.next())
		return []uint64{rec.take(2)[1]}
	case constOldGEP, constInBoundsGEP, constOldRangedGEP, constRangedGEP, constGEP:
		c.Op, c.ElemType = ir.GEP, r.valueType(rec.next())
		switch rec.code {
		case constInBoundsGEP:
			c.Flags = opFlags(ir.GEP, 1)
		case constOldRangedGEP:
			c.Flags = opFlags(ir.GEP, rec.next()&1)
		case constRangedGEP, constGEP:
			c.Flags = opFlags(ir.GEP, rec.next())
		}
		if rec.code == constRangedGEP {
			bounds(rec, rec.next())
		}
		for operands == nil || rec.more() {
			operands = append(operands, rec.take(2)[1])
		}
	default:
		fail("constants of code %d (a block address, or an expression that LLVM 22 no longer has) are not supported", rec.code)
	}
	return operands
}

func (r *reader) data(c *ir.Const, elements []uint64) {
	types := r.m.Types
	if c.Type.Kind() != ir.ArrayKind && !c.Type.IsVector() || uint64(len(elements)) != types.Len(c.Type) {
		damaged("data has the wrong type")
	}
	elem := types.Member(c.Type, 0)
	if !elem.IsInt() && !elem.IsFloat() || !slices.Contains([]int{8, 16, 32, 64}, elem.Bits()) {
		damaged("data has the wrong type")
	}
	if c.Type.IsVector() {
		lanes := make([]ir.Const, len(elements))
		c.Op, c.Args = ir.ConstAggregate, make([]*ir.Const, len(elements))
		for i, bits := range elements {
			lanes[i].Type, c.Args[i] = elem, &lanes[i]
			number(&lanes[i], bits)
		}
		return
	}
	size := elem.Bits() / 8
	data := make([]byte, 0, size*len(elements)+8)
	for _, bits := range elements {
		data = binary.LittleEndian.AppendUint64(data, bits)[:len(data)+size]
	}
	c.Op, c.Data = ir.ConstData, string(data)
}

var (
	integerOps = []ir.Op{ir.Add, ir.Sub, ir.Mul, ir.UDiv, ir.SDiv, ir.URem, ir.SRem, ir.Shl, ir.LShr, ir.AShr, ir.And, ir.Or, ir.Xor}
	floatOps   = []ir.Op{ir.FAdd, ir.FSub, ir.FMul, ir.UDiv, ir.FDiv, ir.URem, ir.FRem}
	castOps    = []ir.Op{
		ir.Trunc, ir.ZExt, ir.SExt, ir.FPToUI, ir.FPToSI, ir.UIToFP, ir.SIToFP, ir.FPTrunc, ir.FPExt,
		ir.PtrToInt, ir.IntToPtr, ir.BitCast, ir.AddrSpaceCast, ir.PtrToAddr,
	}
)

func binaryOps(t ir.Type) []ir.Op {
	if t.Elem().IsFloat() {
		return floatOps
	}
	return integerOps
}

func binaryOp(code uint64, t ir.Type) ir.Op { return at(binaryOps(t), code, "operation") }

func castOp(code uint64) ir.Op { return at(castOps, code, "conversion") }

// flagMeanings returns the flags that each bit stands for, which differ from op to op.
func flagMeanings(op ir.Op) [8]ir.Flags {
	switch {
	case op.TakesFastMath():
		return [...]ir.Flags{ir.FastMath, ir.NoNaNs, ir.NoInfs, ir.NoSignedZeros, ir.AllowReciprocal, ir.AllowContract, ir.ApproxFunc, ir.Reassoc}
	case op == ir.GEP:
		return [8]ir.Flags{ir.InBounds | ir.NUSW, ir.NUSW, ir.NUW}
	case op.AllowedFlags().Has(ir.NSW):
		return [8]ir.Flags{ir.NUW, ir.NSW}
	}
	return [8]ir.Flags{op.AllowedFlags()}
}

func opFlags(op ir.Op, bits uint64) (flags ir.Flags) {
	if bits == 0 {
		return 0
	}
	for i, flag := range flagMeanings(op) {
		if bits>>i&1 != 0 {
			flags |= flag
		}
	}
	return flags
}
