package bitcode

import (
	"github.com/wavepipe/wavepipe/ir"
)

// constantTable is the constants of the module or of one function, each written once, after its parts.
type constantTable struct {
	w       *writer
	outer   *constantTable
	block   *bitWriter
	next    uint64
	current ir.Type
	numbers map[constantKey]uint64
	shared  map[*ir.Const]uint64
}

type constantKey struct {
	t    ir.Type
	code uint64
	ops  string
}

func newConstantTable(w *writer, outer *constantTable, first uint64) constantTable {
	return constantTable{
		w: w, outer: outer, block: newBlock(), next: first, current: ir.Void,
		numbers: map[constantKey]uint64{}, shared: map[*ir.Const]uint64{},
	}
}

func (t *constantTable) add(typ ir.Type, code uint64, ops ...uint64) uint64 {
	key := constantKey{typ, code, keyOf(ops)}
	for table := t; table != nil; table = table.outer {
		if n, known := table.numbers[key]; known {
			return n
		}
	}
	if typ != t.current {
		t.block.record(constType, t.w.typ(typ))
	}
	t.block.record(code, ops...)
	t.numbers[key], t.next, t.current = t.next, t.next+1, typ
	return t.next - 1
}

func (t *constantTable) number(c *ir.Const) uint64 {
	if c.Op == ir.GlobalAddr {
		n, known := t.w.globals.numbers[c.Global]
		if !known {
			fail("@%s is used but is no longer in the module", c.Global.Name)
		}
		return n
	}
	n, known := t.shared[c]
	if !known {
		code, ops := t.encode(c)
		if n = t.add(c.Type, code, ops...); len(ops) > 1 {
			t.shared[c] = n
		}
	}
	return n
}

func (t *constantTable) encode(c *ir.Const) (code uint64, ops []uint64) {
	w := t.w
	switch c.Op {
	case ir.Zero:
		return constNull, nil
	case ir.Undef:
		return constUndef, nil
	case ir.Poison:
		return constPoison, nil
	case ir.ConstInt:
		return constInt, []uint64{rotated(uint64(ir.SignExtend(c.Bits, c.Type.Bits())))}
	case ir.ConstFloat:
		return constFloat, []uint64{c.Bits}
	case ir.ConstWide:
		if c.Type.IsFloat() {
			return constFloat, c.Words
		}
		for _, word := range c.Words {
			ops = append(ops, rotated(word))
		}
		return constWideInt, ops
	case ir.ConstData:
		size := w.m.Types.Member(c.Type, 0).Bits() / 8
		for i := range len(c.Data) / size {
			ops = append(ops, c.DataElem(i, size))
		}
		code = constData
	case ir.ConstAggregate:
		for _, arg := range c.Args {
			ops = append(ops, t.number(arg))
		}
		code = constAggregate
	case ir.GEP:
		ops = []uint64{w.typ(c.ElemType), flagBits(ir.GEP, c.Flags)}
		for _, arg := range c.Args {
			ops = append(ops, w.typ(arg.Type), t.number(arg))
		}
		return constGEP, ops
	default:
		if c.Op.IsCast() {
			return constCast, []uint64{codeOf(castOps, c.Op), w.typ(c.Args[0].Type), t.number(c.Args[0])}
		}
		return constBinary, []uint64{binaryCode(c.Op, c.Type), t.number(c.Args[0]), t.number(c.Args[1]), flagBits(c.Op, c.Flags)}
	}
	if len(ops) == 0 {
		code = constNull
	}
	return code, ops
}

func (t *constantTable) asm(asm ir.Asm, typ, sig ir.Type) uint64 {
	flags := bit(asm.SideEffect) | bit(asm.AlignStack)<<1 | bit(asm.Intel)<<2 | bit(asm.Unwind)<<3
	ops := appendChars([]uint64{t.w.typ(sig), flags, uint64(len(asm.Text))}, asm.Text)
	return t.add(typ, constAsm, appendChars(append(ops, uint64(len(asm.Constraints))), asm.Constraints)...)
}

func binaryCode(op ir.Op, t ir.Type) uint64 { return codeOf(binaryOps(t), op) }

// flagBits is the inverse of opFlags.
func flagBits(op ir.Op, flags ir.Flags) (bits uint64) {
	if flags&ir.InBounds != 0 {
		flags |= ir.NUSW
	}
	for i, meaning := range flagMeanings(op) {
		if meaning != 0 && meaning != ir.FastMath && flags.Has(meaning) {
			bits |= 1 << i
		}
	}
	return bits
}
