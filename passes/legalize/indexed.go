package legalize

import (
	"slices"

	"github.com/wavepipe/wavepipe/ir"
)

// A lane at a variable index is found by selects, unless the vector is long and the index looks uniform.
// Then the vector stays one tuple, whose registers the hardware can index.

// laneIndex returns the index of an extractelement or insertelement.
func laneIndex(f *ir.Body, v value) value { return f.Arg(v, len(f.Args(v))-1) }

func (l *vectors) accessLane(v value, t ir.Type, parts []value) []value {
	index, inserts := l.defined(l.index(laneIndex(&l.old, v))), l.old.Op(v) == ir.InsertElement
	if source := l.old.Arg(v, 0); !inserts && l.old.Op(source) == ir.InsertElement &&
		laneIndex(&l.old, source) == laneIndex(&l.old, v) {
		return l.get(l.old.Arg(source, 1))
	}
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

func (l *vectors) insertLane(t ir.Type, parts, lane []value, index value) []value {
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
