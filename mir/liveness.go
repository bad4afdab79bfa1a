package mir

import (
	"math/bits"
	"slices"

	"github.com/wavepipe/wavepipe/internal/leaf/table"
	"github.com/wavepipe/wavepipe/ir"
)

// Liveness says which virtual registers are live at the edges of each block, dword by dword.
// Vector registers follow the lane graph and scalar ones the wave graph. Physical registers are
// left out: before allocation, those that the allocator may use are never live across blocks.
//
// Only the registers that cross blocks get a bit. They are followed back from their reads to their
// writes 64 at a time, and only through the blocks where one of the 64 is live. A set is cut into
// pages, and shares each with the set before it if they agree, so what stays live through many blocks is stored once.
type Liveness struct {
	in, out     table.Groups[livePage] // by block
	stored      []liveWord
	page        []uint64 // the page being made: a column for each word, with a row for the start of each place and one for its end
	filled      []uint32 // by row: which of its words hold anything. The others are stale.
	regs        []Reg    // by bit; scalar and vector registers never share a word
	scalarWords int32
	bitOf       []int32 // by virtual dword; staysLocal if it has none

	lanePreds, wavePreds table.Groups[int32] // places in the layout, by place
	placeOf              []int32
	found                []event
	events               table.Groups[event] // by word
	writtenIn            []int32
	words                []blockWords // by place
	touched              []int32
	pending              []uint64 // the places whose live-in bits their predecessors have not seen
}

const staysLocal = -1

// event is a block's part in the life of a register.
type event struct {
	dword, place int32
	kind         eventKind
}

type eventKind uint8

const (
	written eventKind = iota
	readOnEntry
	readOnExit // by a phi
)

// blockWords is what is known of a block for the word being followed.
type blockWords struct{ written, in, out uint64 }

// In returns the registers live on entry to a block.
func (l *Liveness) In(b BlockID) LiveSet { return LiveSet{l.in.Of(int(b)), l} }

// Out returns the registers live on leaving a block.
func (l *Liveness) Out(b BlockID) LiveSet { return LiveSet{l.out.Of(int(b)), l} }

// Split returns the scalar and the vector registers of one of the sets.
func (l *Liveness) Split(s LiveSet) (scalar, vector LiveSet) {
	n := 0
	for n < len(s.pages) && l.stored[s.pages[n].from].index < l.scalarWords {
		n++
	}
	return LiveSet{s.pages[:n], l}, LiveSet{s.pages[n:], l}
}

// Contains reports whether a virtual register is in one of the sets.
func (l *Liveness) Contains(s LiveSet, r Reg) bool {
	return len(s.pages) > 0 && l.bitOf[r-FirstVirtual] != staysLocal && s.hasBit(l.bitOf[r-FirstVirtual])
}

// Compute finds the sets of a function, in the storage of the last one.
func (l *Liveness) Compute(f *Func) { l.ComputeOf(f, nil) }

// ComputeOf is Compute for only some whole tuples, given by register. Nil stands for all.
func (l *Liveness) ComputeOf(f *Func, only []bool) {
	l.in.Reset(len(f.Blocks))
	l.out.Reset(len(f.Blocks))
	if len(f.Layout) > 1 {
		l.findPreds(f)
		l.findEvents(f, only)
		l.numberBits(f)
		l.words, l.pending = table.Sized(l.words, len(f.Layout)), table.Sized(l.pending, len(f.Layout)/64+1)
		l.stored = l.stored[:0]
		l.followAll(f, 0, int(l.scalarWords), &l.wavePreds)
		l.followAll(f, int(l.scalarWords), len(l.regs)/64, &l.lanePreds)
	}
	l.in.Finish()
	l.out.Finish()
}

// followAll makes the pages of the words from first to end-1.
func (l *Liveness) followAll(f *Func, first, end int, preds *table.Groups[int32]) {
	for ; first < end; first += pageWords {
		width, rows := min(pageWords, end-first), 2*len(f.Layout)
		l.page, l.filled = table.Room(l.page, rows*width)[:rows*width], table.Sized(l.filled, rows)
		for column := range width {
			f.Budget.Spend(l.follow(first+column, preds) / ir.OperandsPerStep)
			l.record(l.page[column*rows:][:rows], 1<<column)
		}
		var last livePage
		for row, filled := range l.filled {
			if filled == 0 {
				continue
			}
			from := len(l.stored)
			for l.stored = table.Spare(l.stored, width); filled != 0; filled &= filled - 1 {
				column := bits.TrailingZeros32(filled)
				l.stored = append(l.stored, liveWord{int32(first + column), l.page[column*rows+row]})
			}
			if slices.Equal(l.stored[from:], l.wordsOf(last)) {
				l.stored = l.stored[:from]
			} else {
				last = livePage{int32(from), int32(len(l.stored))}
			}
			[...]*table.Groups[livePage]{&l.in, &l.out}[row%2].Add(int(f.Layout[row/2].ID), last)
		}
	}
}

func (l *Liveness) findPreds(f *Func) {
	l.placeOf = table.Sized(l.placeOf, len(f.Blocks))
	for place, b := range f.Layout {
		l.placeOf[b.ID] = int32(place)
	}
	l.lanePreds.Reset(len(f.Layout))
	l.wavePreds.Reset(len(f.Layout))
	for place, b := range f.Layout {
		for _, s := range b.Succs {
			l.lanePreds.Add(int(l.placeOf[s]), int32(place))
		}
		for _, s := range f.WaveSuccs(b.ID) {
			l.wavePreds.Add(int(l.placeOf[s]), int32(place))
		}
	}
	l.lanePreds.Finish()
	l.wavePreds.Finish()
}

// findEvents also clears bitOf from staysLocal for each register that crosses blocks.
func (l *Liveness) findEvents(f *Func, only []bool) {
	n := len(f.virtuals)
	l.writtenIn, l.bitOf = table.Filled(l.writtenIn, n, -1), table.Filled(l.bitOf, n, staysLocal)
	found, writtenIn := table.Room(l.found, n+n/2), l.writtenIn
	for place, b := range f.Layout {
		place := int32(place)
		for _, in := range b.Insts {
			phi := in.Op == Phi || in.Op == MaskPhi
			for i := len(in.Args) - 1; i >= 0; i-- { // sources before definitions
				o := in.Args[i]
				if !o.IsVirtual() || only != nil && !only[o.Reg] {
					continue
				}
				for r := int32(o.Reg - FirstVirtual); r < int32(o.End()-FirstVirtual); r++ {
					switch {
					case phi && i > 0:
						l.bitOf[r], found = 0, append(found, event{r, l.placeOf[in.Args[i+1].Block()], readOnExit})
					case writtenIn[r] == place:
					case i < int(in.NumDefs):
						writtenIn[r], found = place, append(found, event{r, place, written})
					default:
						l.bitOf[r], found = 0, append(found, event{r, place, readOnEntry})
					}
				}
			}
		}
	}
	l.found = found
}

// numberBits gives out the bits, scalar registers first, and sorts the events by word.
func (l *Liveness) numberBits(f *Func) {
	l.regs = l.regs[:0]
	for _, scalar := range [...]bool{true, false} {
		l.scalarWords = int32(len(l.regs) / 64)
		for r, bit := range l.bitOf {
			if bit != staysLocal && (f.virtuals[r].bank == SGPR) == scalar {
				l.bitOf[r], l.regs = int32(len(l.regs)), append(l.regs, FirstVirtual+Reg(r))
			}
		}
		l.regs = table.Grown(l.regs, (len(l.regs)+63)&^63)
	}
	l.events.Reset(len(l.regs) / 64)
	for _, e := range l.found {
		if bit := l.bitOf[e.dword]; bit != staysLocal {
			l.events.Add(int(bit/64), e)
		}
	}
	l.events.Finish()
}

// follow takes the pending block that lies last, so that outside loops each is visited once.
func (l *Liveness) follow(word int, preds *table.Groups[int32]) (visits int) {
	first, last := int32(len(l.words)), int32(0)
	events := l.events.Of(word)
	for _, e := range events {
		if e.kind == written {
			l.touch(e.place).written |= 1 << (l.bitOf[e.dword] % 64)
		}
	}
	for _, e := range events {
		switch bit := uint64(1) << (l.bitOf[e.dword] % 64); e.kind {
		case readOnEntry:
			l.touch(e.place).in |= bit
			l.pending[e.place/64] |= 1 << (e.place % 64)
		case readOnExit:
			l.leave(e.place, bit)
		}
		first, last = min(first, e.place), max(last, e.place)
	}
	for at := last / 64; at >= first/64; {
		if l.pending[at] == 0 {
			at--
			continue
		}
		place := 64*at + int32(bits.Len64(l.pending[at])) - 1
		l.pending[at] &^= 1 << (place % 64)
		visits++
		for _, p := range preds.Of(int(place)) {
			if l.leave(p, l.words[place].in); l.pending[p/64] != 0 {
				first, at = min(first, p), max(at, p/64)
			}
		}
	}
	return visits
}

// touch returns a block's words, in which the caller sets a bit.
func (l *Liveness) touch(place int32) *blockWords {
	w := &l.words[place]
	if w.written|w.in|w.out == 0 {
		l.touched = append(l.touched, place)
	}
	return w
}

func (l *Liveness) leave(place int32, live uint64) {
	w := l.touch(place)
	w.out |= live
	if through := live &^ w.written; through&^w.in != 0 {
		w.in |= through
		l.pending[place/64] |= 1 << (place % 64)
	}
}

// record moves the word that has been followed into a column of the page.
func (l *Liveness) record(column []uint64, bit uint32) {
	for _, place := range l.touched {
		w, row := &l.words[place], 2*int(place)
		if w.in != 0 {
			column[row], l.filled[row] = w.in, l.filled[row]|bit
		}
		if row++; w.out != 0 {
			column[row], l.filled[row] = w.out, l.filled[row]|bit
		}
		*w = blockWords{}
	}
	l.touched = l.touched[:0]
}
