package legalize

import (
	"slices"

	"github.com/wavepipe/wavepipe/ir"
)

// split returns the dwords of a legal value.
func (l *legalizer) split(x value) []value { return l.appendDwords(l.room(dwords(l.f.Type(x))), x) }

func (l *legalizer) appendDwords(list []value, x value) []value {
	if l.f.Type(x) == ir.I1 {
		return append(list, l.fromBool(x, false))
	}
	for i := range dwords(l.f.Type(x)) {
		list = append(list, l.part(ir.I32, x, i))
	}
	return list
}

// toDwords lays a scalar or vector out as in memory. The bits past its end are arbitrary.
func (l *legalizer) toDwords(t ir.Type, parts []value) []value {
	width := t.Elem().Bits()
	loose := l.room(t.Lanes() * dwords(t.Elem()))
	for _, p := range parts {
		loose = l.appendDwords(loose, p)
	}
	if width%32 == 0 || t.Lanes() == 1 {
		return loose
	}
	out := l.blank(dwords(t))
	for i := range out {
		out[i] = l.undef()
	}
	if width == 16 {
		for i := range out {
			if out[i] = loose[2*i]; 2*i+1 < len(loose) {
				out[i] = l.pack16(out[i], loose[2*i+1])
			}
		}
		return out
	}
	if whole := l.unsliced(loose, width); whole != nil {
		return whole
	}
	if width == 8 && len(loose)%4 == 0 && l.maybe(loose[1])&l.maybe(loose[2]) > 0xff {
		placed := func(i int) value { return l.shlBy(l.mask(loose[i], 0xff), i%4*8) }
		for i := range out { // in pairs, each of which can be one permutation
			out[i] = l.or(l.or(placed(4*i), placed(4*i+1)), l.or(placed(4*i+2), placed(4*i+3)))
		}
		return out
	}
	for i, piece := range loose {
		lane, within := i/dwords(t.Elem()), i%dwords(t.Elem())*32
		at, size := lane*width+within, min(width-within, 32)
		piece = l.mask(piece, lowMask(size))
		out[at/32] = l.or(out[at/32], l.shlBy(piece, at%32))
		if at%32+size > 32 {
			out[at/32+1] = l.lshrBy(piece, 32-at%32)
		}
	}
	return out
}

// unsliced returns the dwords that a list of narrow lanes was cut from, if all were.
func (l *legalizer) unsliced(lanes []value, width int) []value {
	if 32%width != 0 {
		return nil
	}
	per := 32 / width
	out := l.room((len(lanes) + per - 1) / per)
	for i, lane := range lanes {
		if i%per == 0 {
			out = append(out, lane)
		} else if source, n, ok := l.withConstant(lane, ir.LShr); !ok || source != out[i/per] || int(n) != i%per*width {
			return nil
		}
	}
	return out
}

// fromDwords undoes toDwords.
func (l *legalizer) fromDwords(t ir.Type, words []value) []value {
	elem := t.Elem()
	width, kind := elem.Bits(), partType(elem)
	word := func(at, size int) value {
		if at%32+size <= 32 {
			return l.lshrBy(words[at/32], at%32)
		}
		return l.funnelRight(words[at/32+1], words[at/32], l.int(at%32))
	}
	out := l.room(t.Lanes() * limbs(elem))
	for at := 0; at < t.Bits(); at += width {
		switch {
		case kind == ir.I1:
			out = append(out, l.toBool(word(at, 1)))
		case kind.Bits() == 64:
			out = append(out, l.cast(kind, l.pair(word(at, 32), word(at+32, width-32))))
		default:
			for within := 0; within < width; within += 32 {
				out = append(out, l.cast(kind, word(at+within, min(width-within, 32))))
			}
		}
	}
	return out
}

// reinterpret is a bitcast.
func (l *legalizer) reinterpret(from, to ir.Type, parts []value) []value {
	if from.Lanes() != to.Lanes() {
		return l.fromDwords(to, l.toDwords(from, parts))
	}
	out := l.room(len(parts))
	for _, p := range parts {
		out = append(out, l.castScalar(partType(to.Elem()), p))
	}
	return out
}

// castScalar is cast, but sees a change of sign that was written on a float's bits.
func (l *legalizer) castScalar(t ir.Type, x value) value {
	if t == ir.Float {
		if inner, c, ok := l.withConstant(x, ir.And); ok && c == 1<<31-1 {
			return l.fabs(l.cast(t, inner))
		}
		if inner, c, ok := l.withConstant(x, ir.Xor); ok && c == 1<<31 {
			return l.fneg(l.cast(t, inner))
		}
	}
	return l.cast(t, x)
}

// narrowLanes reports whether a vector is best carried through phis and selects in packed dwords.
func narrowLanes(t ir.Type) bool {
	return t.IsVector() && (t.Elem().Bits() == 8 || t.Elem().Bits() == 16)
}

func (l *legalizer) selectValue(v value) []value {
	t, cond := l.old.Type(v), l.get(l.old.Arg(v, 0))
	x, y := l.get(l.old.Arg(v, 1)), l.get(l.old.Arg(v, 2))
	if l.uses[l.old.Arg(v, 0)] == 1 && len(cond) == 1 && t.IsScalar() && l.f.Op(x[0]).IsConst() && !l.f.Op(y[0]).IsConst() {
		cond, x, y = l.list(l.not(cond[0])), y, x // only the false operand of the short encoding can be a constant
	}
	pack := len(cond) == 1 && narrowLanes(t)
	if pack {
		x, y = l.toDwords(t, x), l.toDwords(t, y)
	}
	out := l.room(len(x))
	for i := range x {
		out = append(out, l.choose(cond[i*len(cond)/len(x)], x[i], y[i]))
	}
	if pack {
		return l.fromDwords(t, out)
	}
	return out
}

// freeze pins undefined parts to zero. Registers hold one value, so the rest are frozen already.
func (l *legalizer) freeze(v value) []value {
	out := l.list(l.get(l.old.Arg(v, 0))...)
	for i, p := range out {
		if lo, hi, split := l.halves(p); split && l.f.Type(p) == ir.I64 {
			p = l.pair(l.defined(lo), l.defined(hi))
		}
		out[i] = l.defined(p)
	}
	return out
}

func (l *legalizer) rearrange(v value, op ir.Op) []value {
	old := &l.old
	t, source := old.Type(old.Arg(v, 0)), l.get(old.Arg(v, 0))
	n := limbs(t.Elem())
	switch op {
	case ir.ExtractValue:
		first, count := l.locate(t, old.Args(v)[1:])
		return l.extracted(v, source[first:first+count])
	case ir.InsertValue:
		first, _ := l.locate(t, old.Args(v)[2:])
		return l.overwritten(source, first, l.get(old.Arg(v, 1)))
	case ir.VectorExtract:
		first := int(l.immediate(v, 1)) * n
		if end := first + l.countParts(old.Type(v)); first >= 0 && end <= len(source) {
			return l.extracted(v, source[first:end])
		}
		return l.filled(old.Type(v), l.f.Undef)
	case ir.VectorInsert:
		return l.overwritten(source, int(min(l.immediate(v, 2), uint64(t.Lanes())))*n, l.get(old.Arg(v, 1)))
	case ir.ExtractElement:
		return l.extracted(v, l.accessLane(v, t, source))
	case ir.InsertElement:
		return l.accessLane(v, t, source)
	}
	out := l.room(l.countParts(old.Type(v)))
	for i := range old.Type(v).Lanes() {
		lane := t.Lanes() - 1 - i
		if op == ir.ShuffleVector {
			lane = old.ShuffleLane(v, i)
		}
		if lane < 0 {
			out = append(out, l.filled(t.Elem(), l.f.Undef)...)
		} else {
			out = append(out, l.get(old.Arg(v, lane/t.Lanes()))[lane%t.Lanes()*n:][:n]...)
		}
	}
	return out
}

// The result of an insertion has a list of parts that no other value shares. When all its other
// uses were extractions, the next insertion takes that list over, so that a chain of them costs its length.
func inserts(op ir.Op) bool {
	return op == ir.InsertElement || op == ir.InsertValue || op == ir.VectorInsert
}

// extracted returns the parts that v takes out of its first operand, and is done with that operand.
func (l *legalizer) extracted(v value, parts []value) []value {
	const uncounted = 255
	source := l.old.Arg(v, 0)
	if !inserts(l.old.Op(source)) {
		return parts
	}
	if l.uses[source] != uncounted {
		l.uses[source]--
	}
	return l.list(parts...)
}

func (l *legalizer) overwritten(parts []value, first int, with []value) []value {
	if !l.isLastUse(parts) {
		parts = l.list(parts...)
	}
	copy(parts[first:], with)
	return parts
}

// isLastUse reports whether the current instruction is an insertion into parts that nothing else will read.
func (l *legalizer) isLastUse(parts []value) bool {
	if !inserts(l.old.Op(l.current)) || len(parts) == 0 {
		return false
	}
	source := l.old.Arg(l.current, 0)
	return inserts(l.old.Op(source)) && l.uses[source] == 1 && &l.parts[source][0] == &parts[0]
}

// partsBefore counts the parts in the first n fields of a struct.
func (l *legalizer) partsBefore(t ir.Type, n int) (parts int) {
	fields := l.types.Fields(t)
	if len(fields) < longList {
		for _, field := range fields[:n] {
			parts += l.countParts(field)
		}
		return parts
	}
	starts := l.fieldStarts[t]
	if starts == nil {
		starts = make([]int, len(fields)+1)
		for i, field := range fields {
			starts[i+1] = starts[i] + l.countParts(field)
		}
		if l.fieldStarts == nil {
			l.fieldStarts = map[ir.Type][]int{}
		}
		l.fieldStarts[t] = starts
	}
	return starts[n]
}

// locate returns which parts of an aggregate a path of indices names.
func (l *legalizer) locate(t ir.Type, path []value) (first, count int) {
	for _, index := range path {
		i, _ := l.old.IntValue(index)
		if t.Kind() == ir.ArrayKind {
			first += int(i) * l.countParts(l.types.Member(t, 0))
		} else {
			first += l.partsBefore(t, int(i))
		}
		t = l.types.Member(t, int(i))
	}
	return first, l.countParts(t)
}

// index returns an old integer as an unsigned i32.
func (l *legalizer) index(v value) value {
	return l.resize(l.get(v), l.old.Type(v).Bits(), 32, false)[0]
}

func (l *legalizer) reduce(v value, op ir.Op) []value {
	args := l.old.Args(v)
	t := l.old.Type(v)
	o := scalarOp{v: v, to: t, from: t, flags: l.old.Inst(v).Flags, demand: allBits, op: [...]ir.Op{
		ir.Add, ir.Mul, ir.And, ir.Or, ir.Xor, ir.SMin, ir.SMax, ir.UMin, ir.UMax,
		ir.MinNum, ir.MaxNum, ir.Minimum, ir.Maximum, ir.FAdd, ir.FMul,
	}[op-ir.ReduceAdd]}
	if t == ir.FP128 {
		return l.unsupported()
	}
	var lanes [][]value
	for _, arg := range args {
		lanes = slices.AppendSeq(lanes, slices.Chunk(l.get(arg), limbs(t)))
	}
	ordered := len(args) == 2 && o.flags&ir.Reassoc == 0
	for len(lanes) > 1 {
		o.args[0], o.args[1] = lanes[0], lanes[1]
		if ordered {
			lanes[1], lanes = l.scalar(&o), lanes[1:]
		} else {
			lanes = append(lanes[2:], l.scalar(&o))
		}
	}
	return lanes[0]
}
