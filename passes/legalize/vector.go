package legalize

import (
	"math/bits"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/isa"
)

// toDwords lays a scalar or vector out as in memory. The bits past its end are arbitrary.
func (l *shapes) toDwords(t ir.Type, parts []value) []value {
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
func (l *shapes) unsliced(lanes []value, width int) []value {
	if 32%width != 0 {
		return nil
	}
	per := 32 / width
	out := l.room((len(lanes) + per - 1) / per)
	for i, lane := range lanes {
		if lane = l.onlyBits(lane, lowMask(width)); i%per == 0 {
			out = append(out, lane)
		} else if source, n, ok := l.withConstant(lane, ir.LShr); !ok || source != out[i/per] || int(n) != i%per*width {
			return nil
		}
	}
	return out
}

// fromDwords undoes toDwords.
func (l *shapes) fromDwords(t ir.Type, words []value) []value {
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
func (l *shapes) reinterpret(from, to ir.Type, parts []value) []value {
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
func (l *shapes) castScalar(t ir.Type, x value) value {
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

// The result of an insertion has a list of parts that no other value shares. When all its other
// uses were extractions, the next insertion takes that list over, so that a chain of them costs its length.
func inserts(op ir.Op) bool {
	return op == ir.InsertElement || op == ir.InsertValue || op == ir.VectorInsert
}

// partsBefore counts the parts in the first n fields of a struct.
func (l *shapes) partsBefore(t ir.Type, n int) (parts int) {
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

func (l *shapes) extractLane(t ir.Type, parts []value, index value) []value {
	n, width := limbs(t.Elem()), t.Elem().Bits()
	if i, ok := l.number(index); ok {
		return parts[int(min(i, uint64(t.Lanes()-1)))*n:][:n]
	}
	if t.Elem() == ir.I1 && t.Lanes() > 2 && t.Lanes() <= 32 {
		return l.list(l.toBool(l.shift(ir.LShr, l.toDwords(t, parts)[0], index)))
	}
	if narrowLanes(t) && dwords(t) == 2 && l.can(isa.VLshrrevB64) {
		both := l.join(l.toDwords(t, parts)...)
		return l.list(l.cast(partType(t.Elem()), l.lo(l.shift(ir.LShr, both, l.mul(index, l.int(width))))))
	} else if narrowLanes(t) {
		per := 32 / width
		word := l.extractLane(ir.Vec(dwords(t), ir.I32), l.toDwords(t, parts), l.lshrBy(index, per/2))[0]
		return l.list(l.cast(partType(t.Elem()), l.shift(ir.LShr, word, l.mul(index, l.int(width)))))
	}
	return l.pick(parts, n, index)
}

// pick halves the lanes by each bit of the index. Each lane has n parts.
func (l *shapes) pick(parts []value, n int, index value) []value {
	if len(parts) == n {
		return parts
	}
	half := 1 << (bits.Len(uint(len(parts)/n-1)) - 1)
	low, high := l.pick(parts[:half*n], n, index), l.pick(parts[half*n:], n, index)
	return l.chooseNumber(l.nonZero(l.mask(index, uint32(half))), high, low)
}
