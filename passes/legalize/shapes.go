package legalize

import "github.com/wavepipe/wavepipe/ir"

// shapes knows which parts a type has.
type shapes struct {
	reals
	fieldStarts map[ir.Type][]int // of the long structs
}

// countParts returns how many parts a value has, or more than maxParts.
func (l *shapes) countParts(t ir.Type) int {
	switch t.Kind() {
	case ir.ArrayKind:
		return int(min(l.types.Len(t), maxParts+1)) * min(l.countParts(l.types.Member(t, 0)), maxParts+1)
	case ir.StructKind:
		return l.partsBefore(t, len(l.types.Fields(t)))
	}
	if !t.Elem().IsScalar() {
		return 0
	}
	return t.Lanes() * limbs(t.Elem())
}

// leaves calls visit for each scalar or vector in a type, with its offset in memory and the index of its first part.
func (l *shapes) leaves(t ir.Type, visit func(leaf ir.Type, offset uint64, first, end int)) {
	if n := l.countParts(t); n > maxParts {
		l.refuse("a value of type %s has more than %d scalars", l.types.String(t), maxParts)
	} else if n > 0 {
		l.walk(t, 0, 0, visit)
	}
}

func (l *shapes) walk(t ir.Type, offset uint64, first int, visit func(ir.Type, uint64, int, int)) int {
	if n := l.countParts(t); n == 0 {
		return first
	} else if !t.IsAggregate() {
		visit(t, offset, first, first+n)
		return first + n
	}
	for i := range int(l.types.Len(t)) {
		first = l.walk(l.types.Member(t, i), offset+l.memberOffset(t, i), first, visit)
	}
	return first
}

func (l *shapes) memberOffset(t ir.Type, i int) uint64 {
	if t.Kind() == ir.StructKind {
		return l.types.FieldOffset(t, i)
	}
	return uint64(i) * l.types.SizeOf(l.types.Member(t, 0))
}

func (l *shapes) filled(t ir.Type, with func(ir.Type) value) []value {
	parts := l.room(min(l.countParts(t), maxParts))
	l.leaves(t, func(leaf ir.Type, _ uint64, first, end int) {
		for range end - first {
			parts = append(parts, with(partType(leaf.Elem())))
		}
	})
	return parts
}

// shortPointer reports whether a pointer has only the low dword of its i64 part, as on r600.
func (l *shapes) shortPointer(t ir.Type) bool {
	return t.Elem().IsPtr() && t.Elem().Bits() == 64 && l.types.Bits(t.Elem()) == 32
}

// partType returns the type of the parts of a scalar.
func partType(t ir.Type) ir.Type {
	switch bits := t.Bits(); {
	case t == ir.I1 || t.IsFloat() && bits <= 64:
		return t
	case bits > 32 && bits <= 64:
		return ir.I64
	}
	return ir.I32
}

// limbs returns how many parts a scalar has.
func limbs(t ir.Type) int {
	if bits := t.Bits(); bits > 64 {
		return (bits + 31) / 32
	}
	return 1
}
