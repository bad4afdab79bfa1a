package regalloc

import (
	"cmp"

	"github.com/wavepipe/wavepipe/internal/leaf/table"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/pipeline/analysis"
)

// Reloads have cut the evicted tuples' lives apart. A piece is a set of their segments that edges
// or instructions connect, and becomes a tuple of its own, which can be anywhere.
type webs struct {
	pieces []piece // by segment
	cut    []bool  // by virtual tuple
	named  []mention
	next   []int32 // by virtual dword: its next segment
}

type piece struct {
	parent   int32
	from, to uint8   // the dwords of the old tuple that it has
	reg      mir.Reg // which stands for the first of those
}

type mention struct {
	operand *mir.Operand
	segment int32
}

func (a *allocator) root(segment int32) int32 {
	for a.pieces[segment].parent != segment {
		p := &a.pieces[segment]
		p.parent, segment = a.pieces[p.parent].parent, p.parent
	}
	return segment
}

func (a *allocator) connect(x, y int32) {
	x, y = a.root(x), a.root(y)
	p, q := &a.pieces[x], &a.pieces[y]
	q.parent, p.from, p.to = x, min(p.from, q.from), max(p.to, q.to)
}

func (a *allocator) segmentAt(r mir.Reg, gap int32) int32 {
	i, _ := a.liveAt(r, gap)
	return a.lives.first[r-mir.FirstVirtual] + int32(i)
}

// splitIntoPieces renames the tuples that have stays, and brings the intervals and hints up to date.
func (a *allocator) splitIntoPieces() {
	f := a.f
	a.lives.compute(f, analysis.Liveness.Of(a.c), plain)
	a.surveyPlaces()
	a.pieces, a.cut = table.Sized(a.pieces, len(a.lives.segments)), table.Sized(a.cut, f.NumRegs())
	for _, s := range a.stays {
		if tuple := f.Whole(s.reg); !a.cut[tuple.Reg] {
			a.cut[tuple.Reg] = true
			a.connectAlongEdges(tuple)
		}
	}
	a.named = a.named[:0]
	for i, b := range f.Layout {
		pos := a.places[i].start + 1
		for _, in := range b.Insts {
			a.connectOperands(in, pos)
			pos += width(in)
		}
	}
	for _, m := range a.named {
		a.rename(m.operand, &a.pieces[a.root(m.segment)])
	}
	a.renameSegments()
	analysis.Liveness.Forget(a.c)
	a.findHints()
}

// renameSegments gives the intervals to the pieces, which costs less than finding them again.
func (a *allocator) renameSegments() {
	iv, kept := &a.lives, 0
	a.next = append(a.next[:0], iv.first...)
	for _, s := range iv.built {
		if tuple := a.f.Whole(s.reg); s.reg.Virtual() && a.cut[tuple.Reg] {
			p := &a.pieces[a.root(a.next[s.reg-mir.FirstVirtual])]
			if a.next[s.reg-mir.FirstVirtual]++; p.reg == 0 { // only code that has been swept named it
				continue
			}
			s.reg = p.reg + (s.reg - tuple.Reg - mir.Reg(p.from))
		}
		iv.built[kept] = s
		kept++
	}
	iv.built = iv.built[:kept]
	iv.sortByRegister(a.f)
}

// refresh finds the intervals and hints again, after the code has changed.
func (a *allocator) refresh() {
	analysis.Liveness.Forget(a.c)
	a.lives.compute(a.f, analysis.Liveness.Of(a.c), plain)
	a.findHints()
	a.stale = false
}

func (a *allocator) connectAlongEdges(tuple mir.Operand) {
	for at := range tuple.Size {
		r := tuple.Reg + mir.Reg(at)
		for i, first := int32(0), a.lives.first[r-mir.FirstVirtual]; int(i) < len(a.lives.of(r)); i++ {
			a.pieces[first+i] = piece{parent: first + i, from: at, to: at + 1}
		}
		a.eachEdge(r, 0, never, func(from, to *place) {
			a.connect(a.segmentAt(r, from.end-1), a.segmentAt(r, to.start))
		})
	}
}

// connectOperands joins the dwords of each operand, and the operands that overlap, as tied ones do.
func (a *allocator) connectOperands(in *mir.Inst, pos int32) {
	first := len(a.named)
	for i := range in.Args {
		o, gap := &in.Args[i], pos-1
		if !a.mine(*o) || !a.cut[a.f.Whole(o.Reg).Reg] {
			continue
		}
		if i < int(in.NumDefs) {
			gap += width(in)
		}
		segment := a.segmentAt(o.Reg, gap)
		for r := o.Reg + 1; r < o.End(); r++ {
			a.connect(segment, a.segmentAt(r, gap))
		}
		for _, other := range a.named[first:] {
			if other.operand.Overlaps(*o) {
				a.connect(segment, other.segment)
			}
		}
		a.named = table.Append(a.named, mention{o, segment})
	}
}

func (a *allocator) rename(o *mir.Operand, p *piece) {
	tuple := a.f.Whole(o.Reg)
	if p.reg == 0 {
		for int(p.from)%alignment(a.f, tuple.Kind, int(p.to-p.from)) != 0 {
			p.from--
		}
		p.reg = a.newReg(tuple.Kind, int(p.to-p.from))
		for i := range mir.Reg(p.to - p.from) {
			old := tuple.Reg + mir.Reg(p.from) + i
			a.origin[p.reg+i] = cmp.Or(a.origin[old], old)
		}
	}
	o.Reg = p.reg + (o.Reg - tuple.Reg - mir.Reg(p.from))
}
