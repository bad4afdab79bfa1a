package mir

import (
	"math/bits"

	"github.com/wavepipe/wavepipe/internal/leaf/table"
	"github.com/wavepipe/wavepipe/ir"
)

// follower is the state while one page is followed. A block's pages only grow, so two
// of which one holds the other are equal if their counts are.
type follower struct {
	f       *Func
	scalar  bool
	own     []event     // the page's
	blocks  []blockPage // by place
	touched []int32
	pending []uint64 // the places whose successors have grown since their last visit
	stack   []int32

	lastUnion struct{ a, b, result livePage } // the latches of nested loops ask for the same
}

type blockPage struct {
	in, out livePage
	given   int32 // the count of what its successors gave at the last visit
	events  int32 // its last, counted from 1
	visited bool
	exits   bool // some of its events are readOnExit
}

func (l *Liveness) followPages(f *Func) {
	l.f, l.stored, l.lastUnion.a = f, l.stored[:0], livePage{}
	l.blocks, l.pending = table.Sized(l.blocks, len(f.Layout)), table.Sized(l.pending, len(f.Layout)/64+1)
	for page := range len(l.regs) / pageBits {
		l.scalar, l.own, l.touched = page*pageWords < int(l.scalarWords), l.events.Of(page), l.touched[:0]
		for i := range l.own {
			e := &l.own[i]
			b := l.touch(e.place)
			e.next, b.events, b.exits = b.events, int32(i+1), b.exits || e.kind == readOnExit
			if e.kind != written {
				l.pending[e.place/64] |= 1 << (e.place % 64)
			}
		}
		l.settle()
		for _, place := range l.touched {
			b, id := &l.blocks[place], int(f.Layout[place].ID)
			if b.in.count > 0 {
				l.in.Add(id, b.in)
			}
			if b.out.count > 0 {
				l.out.Add(id, b.out)
			}
			*b = blockPage{}
		}
		f.Budget.Spend(len(l.touched) / ir.OperandsPerStep)
	}
}

func (l *Liveness) touch(place int32) *blockPage {
	b := &l.blocks[place]
	if b.events == 0 && !b.visited {
		l.touched = table.Append(l.touched, place)
	}
	return b
}

// settle sweeps backwards, which is enough for all but nested loops that are left at their heads.
// Those would take a sweep for each level, so the rest goes depth first.
func (l *Liveness) settle() {
	const sweeps = 3
	for range sweeps {
		for at := len(l.pending) - 1; at >= 0; at-- {
			for ahead := ^uint64(0); l.pending[at]&ahead != 0; {
				bit := bits.Len64(l.pending[at]&ahead) - 1
				ahead = 1<<bit - 1
				l.visit(int32(64*at + bit))
			}
		}
	}
	for at, word := range l.pending {
		for ; word != 0; word &= word - 1 {
			l.stack = append(l.stack, int32(64*at+bits.TrailingZeros64(word)))
		}
	}
	for len(l.stack) > 0 {
		place, stored := l.stack[len(l.stack)-1], len(l.stored)
		if l.stack = l.stack[:len(l.stack)-1]; l.pending[place/64]>>(place%64)&1 != 0 {
			l.stack = append(l.stack, l.visit(place)...)
			l.f.Budget.Spend(1 + (len(l.stored)-stored)/ir.OperandsPerStep)
		}
	}
}

// visit brings a block up to date, and returns those that this makes pending.
func (l *Liveness) visit(place int32) (preds []int32) {
	l.pending[place/64] &^= 1 << (place % 64)
	b, block := l.touch(place), l.f.Layout[place]
	succs, graph := block.Succs, &l.lanePreds
	if l.scalar {
		succs, graph = l.f.WaveSuccs(block.ID), &l.wavePreds
	}
	var live livePage
	for _, s := range succs {
		live = l.union(live, l.blocks[l.placeOf[s]].in)
	}
	if b.visited && live.count == b.given {
		return nil
	}
	if b.visited, b.given = true, live.count; b.exits {
		live = l.apply(live, b.events, true)
	}
	if b.out = live; b.events != 0 {
		live = l.apply(live, b.events, false)
	}
	if live.count == b.in.count {
		return nil
	}
	b.in, preds = live, graph.Of(int(place))
	for _, p := range preds {
		l.pending[p/64] |= 1 << (p % 64)
	}
	return preds
}

func (l *Liveness) union(a, b livePage) livePage {
	switch last := &l.lastUnion; {
	case b.count == 0 || a == b:
		return a
	case a.count == 0:
		return b
	case last.a == a && last.b == b:
		return last.result
	}
	var sum densePage
	sum.add(l.wordsOf(a))
	sum.add(l.wordsOf(b))
	result := l.store(&sum)
	switch result.count {
	case a.count:
		l.stored, result = l.stored[:result.from], a
	case b.count:
		l.stored, result = l.stored[:result.from], b
	}
	l.lastUnion.a, l.lastUnion.b, l.lastUnion.result = a, b, result
	return result
}

// apply returns a page after a block's events: those at its exit, or the others.
func (l *Liveness) apply(page livePage, last int32, atExit bool) livePage {
	var live densePage
	live.add(l.wordsOf(page))
	changed := uint64(0)
	for at := last; at != 0; at = l.own[at-1].next { // so a write comes before the reads above it
		e := &l.own[at-1]
		word, bit := &live.words[e.bit/64&(pageWords-1)], uint64(1)<<(e.bit&63)
		switch {
		case (e.kind == readOnExit) != atExit:
		case e.kind == written:
			changed, *word = changed|*word&bit, *word&^bit
		default:
			changed, *word, live.used = changed|bit&^*word, *word|bit, live.used|1<<(e.bit/64&(pageWords-1))
		}
	}
	if changed == 0 {
		return page
	}
	return l.store(&live)
}

// densePage is a page while it is being made.
type densePage struct {
	words [pageWords]uint64
	used  uint32 // those that may have a bit
}

func (d *densePage) add(words []liveWord) {
	for _, w := range words {
		d.words[w.index&(pageWords-1)] |= w.bits
		d.used |= 1 << (w.index & (pageWords - 1))
	}
}

func (l *Liveness) store(d *densePage) livePage {
	from, count, first := len(l.stored), 0, l.own[0].bit/pageBits*pageWords
	l.stored = table.Spare(l.stored, pageWords)
	for used := d.used; used != 0; used &= used - 1 {
		i := bits.TrailingZeros32(used) & (pageWords - 1)
		if word := d.words[i]; word != 0 {
			l.stored, count = append(l.stored, liveWord{first + int32(i), word}), count+bits.OnesCount64(word)
		}
	}
	return livePage{int32(from), int32(len(l.stored)), int32(count)}
}
