package legalize

import (
	"math/bits"
	"slices"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
)

// A lane at a variable index is found by selects, unless the vector is long and the index looks uniform.
// Then the vector stays one tuple, whose registers the hardware can index.

// laneIndex returns the index of an extractelement or insertelement.
func laneIndex(f *ir.Body, v value) value { return f.Arg(v, len(f.Args(v))-1) }

// indexesRegisters reports whether an old instruction is worth doing on a tuple.
func (l *legalizer) indexesRegisters(f *ir.Body, v value) bool {
	t := f.Type(f.Arg(v, 0))
	if width := t.Elem().Bits(); width != 32 && width != 64 || t.Lanes() < 8 || t.Bits() > 1024 || f.IsConst(laneIndex(f, v)) ||
		f.Op(v) == ir.ExtractElement && f.IsConst(f.Arg(v, 0)) || !l.t.Has(isa.GlobalInsts) || l.t.HasOp(isa.SSetVgprMsb) {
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

func (l *legalizer) accessLane(v value, t ir.Type, parts []value) []value {
	index, inserts := l.index(laneIndex(&l.old, v)), l.old.Op(v) == ir.InsertElement
	if l.f.IsConst(index) || !slices.Contains(l.indexed, t) || !l.indexesRegisters(&l.old, v) {
		if inserts {
			return l.insertLane(t, parts, l.get(l.old.Arg(v, 1)), index)
		}
		return l.extractLane(t, parts, index)
	}
	// Beyond the tuple lie other values, which poison must not touch.
	per, tuple := dwords(t.Elem()), l.join(l.toDwords(t, parts)...)
	first, words := l.mul(l.minMax(ir.UMin, index, l.int(t.Lanes()-1)), l.int(per)), l.room(per)
	if inserts {
		for i, word := range l.split(l.arg(v, 1)) {
			tuple = l.pure(ir.InsertElement, l.f.Type(tuple), tuple, word, l.add(first, l.int(i)))
		}
		return l.fromDwords(t, l.split(tuple))
	}
	for i := range per {
		words = append(words, l.pure(ir.ExtractElement, ir.I32, tuple, l.add(first, l.int(i))))
	}
	return l.fromDwords(t.Elem(), words)
}

func (l *legalizer) extractLane(t ir.Type, parts []value, index value) []value {
	n, width := limbs(t.Elem()), t.Elem().Bits()
	if i, ok := l.number(index); ok {
		return parts[int(min(i, uint64(t.Lanes()-1)))*n:][:n]
	}
	if narrowLanes(t) && dwords(t) == 2 && l.t.HasOp(isa.VLshrrevB64) {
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
func (l *legalizer) pick(parts []value, n int, index value) []value {
	if len(parts) == n {
		return parts
	}
	half := 1 << (bits.Len(uint(len(parts)/n-1)) - 1)
	low, high := l.pick(parts[:half*n], n, index), l.pick(parts[half*n:], n, index)
	return l.chooseNumber(l.nonZero(l.mask(index, uint32(half))), high, low)
}

func (l *legalizer) insertLane(t ir.Type, parts, lane []value, index value) []value {
	if i, ok := l.number(index); ok {
		return l.overwritten(parts, int(min(i, uint64(t.Lanes())))*len(lane), lane)
	}
	if width := t.Elem().Bits(); narrowLanes(t) && t.Lanes() > 4 {
		asWords, words := ir.Vec(dwords(t), ir.I32), l.toDwords(t, parts)
		at, shift := l.lshrBy(index, 16/width), l.mul(index, l.int(width))
		place := func(x value) value { return l.shift(ir.Shl, x, shift) }
		word := l.merge(place(l.i32(lowMask(width))), place(l.bitsOf(lane[0])), l.extractLane(asWords, words, at)[0])
		return l.fromDwords(t, l.insertLane(asWords, words, l.list(word), at))
	}
	out := l.list(parts...)
	for i := range out {
		out[i] = l.choose(l.compare(ir.IntEQ, index, l.int(i/len(lane))), lane[i%len(lane)], out[i])
	}
	return out
}
