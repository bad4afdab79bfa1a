package legalize

import (
	"slices"

	"github.com/wavepipe/wavepipe/internal/leaf/table"
	"github.com/wavepipe/wavepipe/ir"
)

// accumulates reports whether a phi is kept as one tuple, because its registers are indexed, or a matrix operation or another such phi feeds it.
func (l *legalizer) accumulates(phi value) bool {
	t := l.old.Type(phi)
	return slices.Contains(l.indexed, t) || l.matrices && t.IsVector() && t.Bits() >= 128 && t.Bits() <= 1024 && t.Bits()%32 == 0 &&
		slices.ContainsFunc(l.old.Args(phi), func(arg value) bool { return l.old.Op(arg).IsMatrix() || l.old.Op(arg) == ir.Phi })
}

// lowOnly reports whether a phi is an i64 whose high dword nothing reads.
func (l *legalizer) lowOnly(phi value) bool { return l.old.Type(phi) == ir.I64 && l.demand[phi] <= 32 }

// carried returns the values in which a phi's operand crosses an edge.
func (l *legalizer) carried(phi, v value) []value {
	if t := l.old.Type(v); l.accumulates(phi) {
		return l.list(l.join(l.toDwords(t, l.get(v))...))
	} else if narrowLanes(t) {
		return l.toDwords(t, l.get(v))
	} else if l.lowOnly(phi) {
		return l.list(l.lo(l.get(v)[0]))
	}
	return l.get(v)
}

// phi makes a phi for each part. They are put at the block's start when the function is finished.
func (l *legalizer) phi(v value) []value {
	old, t := &l.old, l.old.Type(v)
	if only := l.onlyIncoming(v); only != 0 {
		return l.get(only)
	}
	shapes := l.filled(t, l.f.Undef)
	if l.accumulates(v) {
		shapes = l.list(l.f.Undef(tupleType(dwords(t))))
	} else if narrowLanes(t) {
		shapes = l.filled(ir.Vec(dwords(t), ir.I32), l.f.Undef)
	} else if l.lowOnly(v) {
		shapes = l.list(l.undef())
	}
	phis := l.room(len(shapes))
	for _, shape := range shapes {
		phi := l.unplaced(ir.Phi, l.f.Type(shape))
		l.f.Inst(phi).Block = l.block
		l.f.SetTargets(phi, old.Targets(v)...)
		phis = append(phis, phi)
	}
	l.phis = table.Append(l.phis, pendingPhi{v, phis})
	if l.accumulates(v) {
		return l.fromDwords(t, l.split(phis[0]))
	} else if narrowLanes(t) {
		return l.fromDwords(t, phis)
	} else if l.lowOnly(v) {
		return l.list(l.pair(phis[0], l.undef()))
	}
	if len(phis) == 1 && l.f.Type(phis[0]) == ir.I32 && !l.graph.IsHeader(l.block) {
		l.assume(phis[0], l.incomingBits(v))
	}
	return phis
}

// onlyIncoming returns the one value that a phi takes on all edges, or 0.
func (l *legalizer) onlyIncoming(phi value) (only value) {
	for _, arg := range l.old.Args(phi) {
		if arg != phi && arg != only {
			if only != 0 {
				return 0
			}
			only = arg
		}
	}
	return only
}

// incomingBits returns the bits that can be set in a phi whose operands are all made.
func (l *legalizer) incomingBits(phi value) (maybe uint32) {
	for _, arg := range l.old.Args(phi) {
		if op := l.old.Op(arg); op != ir.ConstInt && !op.IsInst() {
			return ^uint32(0)
		}
		maybe |= l.maybe(l.get(arg)[0])
	}
	return maybe
}

// finishPhis makes each phi's operands at the end of its predecessors, and then ends the blocks.
func (l *legalizer) finishPhis(terminators []value) {
	f := l.f
	for _, p := range l.phis {
		l.current = p.old
		args, from := l.old.Args(p.old), l.old.Targets(p.old)
		operands := l.blank(len(args) * len(p.phis))
		for i, arg := range args {
			l.block = from[i]
			for n, part := range l.carried(p.old, arg)[:len(p.phis)] {
				operands[n*len(args)+i] = part
			}
		}
		for n, phi := range p.phis {
			f.SetArgs(phi, operands[n*len(args):][:len(args)]...)
		}
	}
	pending := l.phis
	for i, b := range f.Layout {
		l.work = l.work[:0]
		for ; len(pending) > 0 && l.old.Inst(pending[0].old).Block == b; pending = pending[1:] {
			l.work = append(l.work, pending[0].phis...)
		}
		if len(l.work) > 0 {
			f.Insert(b, 0, l.work...)
		}
		f.Append(b, terminators[i])
	}
}
