package strength

import (
	"slices"

	"github.com/wavepipe/wavepipe/internal/leaf/table"
	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/ir/alias"
	"github.com/wavepipe/wavepipe/ir/cfg"
)

// Each pointer holds two registers throughout its loop, which a long loop gains too little from.
const mostStreams, longestLoop, deepestProduct = 8, 600, 2

type loop struct {
	id                       cfg.Loop
	preheader, header, latch ir.Block
	size                     int
	outer                    bool
}

// stream is a pointer that moves by the same step on each trip. Its sum is that of its first access.
type stream struct {
	known
	step   value
	lowest int64 // of its accesses' offsets
}

type member struct {
	access value
	stream int
	offset int64
}

func (r *reducer) stepThroughLoops() {
	g := r.graph
	if g.NumLoops() == 0 {
		return
	}
	r.loops = table.Sized(r.loops, g.NumLoops()+1)
	for _, b := range r.f.Layout {
		r.loops[g.LoopOf(b)].size += len(r.f.Insts(b))
	}
	for id := cfg.Loop(1); int(id) <= g.NumLoops(); id++ {
		r.loops[g.Outer(id)].outer = true
	}
	for id := cfg.Loop(1); int(id) <= g.NumLoops(); id++ {
		l, header := r.loops[id], g.Header(id)
		if preds := g.Preds(header); !l.outer && l.size <= longestLoop && len(preds) == 2 {
			if l.id, l.header, l.preheader, l.latch = id, header, preds[0], preds[1]; g.Contains(id, l.preheader) {
				l.preheader, l.latch = l.latch, l.preheader
			}
			r.stepThrough(&l)
		}
	}
}

func (r *reducer) stepThrough(l *loop) {
	f := r.f
	r.streams, r.members, r.made = r.streams[:0], r.members[:0], r.made[:0]
	r.findStreams(l, l.latch)
	if len(r.streams) == 0 {
		return
	}
	for i := range r.streams {
		s := &r.streams[i]
		s.pointer = r.advance(r.onFirstTrip(l, s.pointer), r.number(s.lowest-s.Offset))
	}
	r.placeAtEnd(l.preheader)
	for i := range r.streams {
		s := &r.streams[i]
		phi := f.New(ir.Phi, f.Type(s.pointer))
		f.AddIncoming(phi, s.pointer, l.preheader)
		f.AddIncoming(phi, r.advance(phi, s.step), l.latch)
		f.Insert(l.header, 0, phi)
		s.pointer = phi
	}
	last := l.latch
	if last != l.header && len(f.Insts(last)) == 1 { // an empty latch costs nothing, and should stay so
		last = r.graph.Idom(last)
	}
	r.placeAtEnd(last)
	for _, m := range r.members {
		s, b := &r.streams[m.stream], f.Inst(m.access).Block
		r.setAddress(m.access, r.advance(s.pointer, r.number(m.offset-s.lowest)))
		f.Insert(b, slices.Index(f.Insts(b), m.access), r.made...)
		r.made = r.made[:0]
	}
}

func (r *reducer) placeAtEnd(b ir.Block) {
	r.f.Insert(b, len(r.f.Insts(b))-1, r.made...)
	r.made = r.made[:0]
}

// findStreams looks, in order, at the accesses of the blocks that every trip to b passes.
func (r *reducer) findStreams(l *loop, b ir.Block) {
	if b != l.header {
		r.findStreams(l, r.graph.Idom(b))
	}
	var now known
	for _, v := range r.f.Insts(b) {
		if !r.address(v, &now) || !r.varies(l, now.pointer) || r.varies(l, now.Base) || len(now.Terms()) == 1 && now.Terms()[0].Extend == ir.ZExt && now.Terms()[0].Scale == 1 {
			continue // the last is an offset that an access adds by itself
		}
		i := slices.IndexFunc(r.streams, func(s stream) bool { return s.SameTerms(&now.Sum) })
		if i < 0 && len(r.streams) < mostStreams {
			before := len(r.made)
			if step := r.step(l, &now.Sum, 0); step != 0 {
				i, r.streams = len(r.streams), append(r.streams, stream{now, step, now.Offset})
			} else {
				r.made = r.made[:before]
			}
		}
		if i >= 0 {
			r.streams[i].lowest = min(r.streams[i].lowest, now.Offset)
			r.members = append(r.members, member{v, i, now.Offset})
		}
	}
}

func (r *reducer) varies(l *loop, v value) bool {
	b := r.f.Inst(v).Block
	return b != 0 && r.graph.Contains(l.id, b)
}

// step returns what each trip adds to a sum, or 0 if that is not always the same.
func (r *reducer) step(l *loop, s *alias.Sum, depth int) value {
	total := r.number(0)
	for _, t := range s.Terms() {
		if !r.varies(l, t.Of) {
			continue
		}
		step := r.stepOfTerm(l, t, depth)
		if step == 0 {
			return 0
		}
		total = r.emit(ir.Add, ir.I64, total, step)
	}
	return total
}

// stepOfTerm knows counters, and the products of what steps evenly with what stays the same.
func (r *reducer) stepOfTerm(l *loop, t term, depth int) value {
	f, v, wanted := r.f, t.Of, ir.Mul
	if f.Op(v) == ir.Phi && f.Inst(v).Block == l.header {
		v, wanted = f.Incoming(v, l.latch), ir.Add
	}
	if f.Op(v) != wanted || !alias.Distributes(f.Inst(v), t.Extend) {
		return 0
	}
	moving, fixed := f.Arg(v, 0), f.Arg(v, 1)
	if r.varies(l, fixed) {
		moving, fixed = fixed, moving
	}
	switch {
	case r.varies(l, fixed), depth == deepestProduct && wanted == ir.Mul, wanted == ir.Add && moving != t.Of:
		return 0
	case wanted == ir.Add:
		return r.evaluate(term{Of: fixed, Extend: t.Extend, Scale: t.Scale})
	}
	var factor alias.Sum
	if factor.OfInteger(f, term{Of: moving, Extend: t.Extend, Scale: 1}) {
		if step := r.step(l, &factor, depth+1); step != 0 {
			return r.emit(ir.Mul, ir.I64, r.evaluate(term{Of: fixed, Extend: t.Extend, Scale: t.Scale}), step)
		}
	}
	return 0
}

// onFirstTrip copies the computation of a value that steps evenly, for the preheader.
func (r *reducer) onFirstTrip(l *loop, v value) value {
	f := r.f
	if !r.varies(l, v) {
		return v
	} else if f.Op(v) == ir.Phi {
		return f.Incoming(v, l.preheader)
	}
	args := slices.Clone(f.Args(v))
	for i, arg := range args {
		args[i] = r.onFirstTrip(l, arg)
	}
	first := r.emit(f.Op(v), f.Type(v), args...)
	f.Inst(first).Aux, f.Inst(first).Flags = f.Inst(v).Aux, f.Inst(v).Flags
	return first
}
