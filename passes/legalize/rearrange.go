package legalize

import (
	"slices"

	"github.com/wavepipe/wavepipe/ir"
)

// vectors rewrites the operations that move, choose, load and store whole values.
type vectors struct{ lanes }

func (l *vectors) selectValue(v value) []value {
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
func (l *vectors) freeze(v value) []value {
	out := l.list(l.get(l.old.Arg(v, 0))...)
	for i, p := range out {
		if lo, hi, split := l.halves(p); split && l.f.Type(p) == ir.I64 {
			p = l.pair(l.defined(lo), l.defined(hi))
		}
		out[i] = l.defined(p)
	}
	return out
}

func (l *vectors) rearrange(v value, op ir.Op) []value {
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

// countLanes returns each lane's number, or whether that plus a base is below a limit.
func (l *vectors) countLanes(v value, op ir.Op) (out []value) {
	t := l.old.Type(v)
	for lane := range t.Lanes() {
		if op == ir.StepVector {
			out = append(out, l.small(l.filled(t.Elem(), l.f.Zero), int64(lane))...)
			continue
		}
		bits := l.old.Type(l.old.Arg(v, 0)).Bits()
		if bits > 64 || t.Elem() != ir.I1 {
			return l.unsupported()
		}
		wide := func(i int) value { return l.resize(l.get(l.old.Arg(v, i)), bits, max(bits, 32), false)[0] }
		base, limit := wide(0), wide(1)
		left := l.compare(ir.IntULT, l.like(base, int64(lane)), l.sub(limit, base))
		out = append(out, l.bitwise(ir.And, l.compare(ir.IntULT, base, limit), left))
	}
	return out
}

// extracted returns the parts that v takes out of its first operand, and is done with that operand.
func (l *vectors) extracted(v value, parts []value) []value {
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

// locate returns which parts of an aggregate a path of indices names.
func (l *vectors) locate(t ir.Type, path []value) (first, count int) {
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

func (l *vectors) reduce(v value, op ir.Op) []value {
	args := l.old.Args(v)
	t := l.old.Type(v)
	o := scalarOp{v: v, to: t, from: t, flags: l.old.Inst(v).Flags, demand: allBits, op: op}
	if t == ir.FP128 {
		return l.unsupported()
	}
	var lanes [][]value
	ordered := len(args) == 2 && o.flags&ir.Reassoc == 0
	for _, arg := range args {
		parts := l.get(arg)
		if !ordered && t.Bits() == 16 {
			parts = l.reduceInPairs(&o, parts)
		}
		lanes = slices.AppendSeq(lanes, slices.Chunk(parts, limbs(t)))
	}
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

// reduceInPairs halves a list of 16-bit lanes for as long as packed operations can.
func (l *vectors) reduceInPairs(o *scalarOp, parts []value) []value {
	for len(parts)%4 == 0 {
		half := len(parts) / 2
		out := l.blank(half)
		for lane := 0; lane < half; lane += 2 {
			if !l.packed(o, [][]value{parts[:half], parts[half:]}, lane, out) {
				return parts
			}
		}
		parts = out
	}
	return parts
}
