package legalize

import (
	"slices"

	"github.com/wavepipe/wavepipe/internal/leaf/table"
	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
)

// source gives the parts of the old function's values.
type source struct {
	storage
	survey
	parts      partTable
	expression func(v value, op ir.Op) []value // rewrites a constant expression as it would an instruction
}

// partTable holds the parts of each old value. Most have one, which takes no list.
type partTable struct {
	only  []value // by old value: its part, or several plus the index of its list, or 0
	lists [][]value
}

const several = 1 << 31

func (t *partTable) reset(values int) { t.only, t.lists = table.Sized(t.only, values), t.lists[:0] }

// of returns nil for a value that has none yet.
func (t *partTable) of(v value) []value {
	switch part := t.only[v]; {
	case part == 0:
		return nil
	case part >= several:
		return t.lists[part-several]
	}
	return t.only[v : v+1 : v+1]
}

func (t *partTable) set(v value, parts []value) {
	if len(parts) == 1 && parts[0] != 0 {
		t.only[v] = parts[0]
	} else if parts != nil {
		t.only[v], t.lists = several+value(len(t.lists)), table.Append(t.lists, parts)
	}
}

// indexesRegisters reports whether an old instruction is worth doing on a tuple.
func (l *source) indexesRegisters(f *ir.Body, v value) bool {
	t := f.Type(f.Arg(v, 0))
	if width := t.Elem().Bits(); width != 32 && width != 64 || t.Lanes() < 8 || t.Bits() > 1024 || f.IsConst(laneIndex(f, v)) ||
		f.Op(v) == ir.ExtractElement && f.IsConst(f.Arg(v, 0)) || !l.t.Has(isa.GlobalInsts) || l.can(isa.SSetVgprMsb) {
		return false
	}
	const mostSteps = 24
	seen := append(make([]value, 0, mostSteps), laneIndex(f, v))
	for i := 0; i < len(seen); i++ {
		switch op := f.Op(seen[i]); {
		case op.Effects()&ir.Uniform != 0:
			continue
		case op.Effects()&ir.Divergent != 0, op == ir.Call, !op.IsInst() && l.role != mir.Kernel, len(seen) > mostSteps,
			op == ir.Load && f.Type(f.Arg(seen[i], 0)).AddrSpace() == ir.PrivateSpace:
			return false
		}
		for _, arg := range f.Args(seen[i]) {
			if !f.IsConst(arg) && !slices.Contains(seen, arg) {
				seen = append(seen, arg)
			}
		}
	}
	return true
}

// get returns the parts of an old value.
func (l *source) get(v value) []value {
	if parts := l.parts.of(v); parts != nil {
		return parts
	}
	parts := l.constant(v)
	if !slices.ContainsFunc(parts, func(p value) bool { return l.f.Op(p).IsInst() }) {
		l.parts.set(v, parts) // otherwise they are made again in each block that needs them
	}
	return parts
}

// arg returns the only part of an operand of v.
func (l *source) arg(v value, i int) value { return l.get(l.old.Arg(v, i))[0] }

// immediate returns an operand that must be a constant.
func (l *source) immediate(v value, i int) uint64 {
	n, _ := l.old.IntValue(l.old.Arg(v, i))
	return n
}

func (l *source) constant(v value) []value {
	f, in := l.f, l.old.Inst(v)
	switch in.Op {
	case ir.ConstInt:
		if t := partType(in.Type); t != ir.I1 {
			return l.list(f.ConstSigned(t, ir.SignExtend(in.Aux, in.Type.Bits())))
		}
		return l.list(f.Bool(in.Aux != 0))
	case ir.ConstFloat:
		return l.list(f.ConstFloat(in.Type, in.Aux))
	case ir.ConstWide:
		parts := l.room(limbs(in.Type))
		for i := range cap(parts) {
			parts = append(parts, l.i32(uint32(l.old.Words(v)[i/2]>>(i%2*32))))
		}
		return parts
	case ir.ConstAggregate:
		parts := l.room(l.countParts(in.Type))
		for _, member := range l.old.Args(v) {
			parts = append(parts, l.get(member)...)
		}
		return parts
	case ir.Zero:
		return l.filled(in.Type, f.Zero)
	case ir.GlobalAddr:
		return l.list(l.globalAddress(l.old.GlobalOf(v)))
	case ir.ConstExpr:
		return l.expression(v, in.ExprOp())
	case ir.InlineAsm, ir.MetadataArg:
		return l.unsupported()
	}
	return l.filled(in.Type, f.Undef)
}

// index returns an old integer as an unsigned i32.
func (l *source) index(v value) value {
	return l.resize(l.get(v), l.old.Type(v).Bits(), 32, false)[0]
}

// byValue returns the size and alignment of an argument that is copied onto the stack.
func (l *source) byValue(attrs ir.AttrSet) (size, align uint64, ok bool) {
	t := attrs.Type(ir.AttrByVal)
	if t == ir.Void {
		return 0, 0, false
	}
	if align = attrs.Int(ir.AttrAlign); align == 0 {
		align = l.types.AlignOf(t)
	}
	return l.types.SizeOf(t), align, true
}

func (l *source) overwritten(parts []value, first int, with []value) []value {
	if !l.isLastUse(parts) {
		parts = l.list(parts...)
	}
	copy(parts[first:], with)
	return parts
}

// isLastUse reports whether the current instruction is an insertion into parts that nothing else will read.
func (l *source) isLastUse(parts []value) bool {
	if !inserts(l.old.Op(l.current)) || len(parts) == 0 {
		return false
	}
	source := l.old.Arg(l.current, 0)
	return inserts(l.old.Op(source)) && l.uses[source] == 1 && &l.parts.of(source)[0] == &parts[0]
}
