package mir

import (
	"github.com/wavepipe/wavepipe/internal/leaf/table"
)

// Liveness says which virtual registers are live at the edges of each block, dword by dword.
// Vector registers follow the lane graph and scalar ones the wave graph. Physical registers are
// left out: before allocation, those that the allocator may use are never live across blocks.
//
// Only the registers that cross blocks get a bit. The bits are cut into pages, and each page is followed back from
// its reads, only through the blocks where some of it is live. A page is never changed, and a block that
// leaves it alone passes it on by name. So what stays live through many blocks is stored once, and costs each a step.
type Liveness struct {
	in, out     table.Groups[livePage] // by block
	stored      []liveWord
	regs        []Reg // by bit; scalar and vector registers never share a page
	scalarWords int32
	bitOf       []int32 // by virtual dword; staysLocal if it has none

	lanePreds, wavePreds table.Groups[int32] // places in the layout, by place
	placeOf              []int32
	found                []event
	events               table.Groups[event] // by page
	writtenIn            []int32
	follower
}

const staysLocal = -1

// event is a block's part in the life of a register.
type event struct {
	bit, place int32 // until the bits are given out, the virtual dword
	next       int32 // the block's event before this one in the page, counted from 1
	kind       eventKind
}

type eventKind uint8

const (
	written eventKind = iota
	readOnEntry
	readOnExit // by a phi
)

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
		l.followPages(f)
	}
	l.in.Finish()
	l.out.Finish()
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
				o := &in.Args[i]
				if !o.IsVirtual() || only != nil && !only[o.Reg] {
					continue
				}
				for r := int32(o.Reg - FirstVirtual); r < int32(o.End()-FirstVirtual); r++ {
					switch {
					case phi && i > 0:
						l.bitOf[r], found = 0, append(found, event{r, l.placeOf[in.Args[i+1].Block()], 0, readOnExit})
					case writtenIn[r] == place:
					case i < int(in.NumDefs):
						writtenIn[r], found = place, append(found, event{r, place, 0, written})
					default:
						l.bitOf[r], found = 0, append(found, event{r, place, 0, readOnEntry})
					}
				}
			}
		}
	}
	l.found = found
}

// numberBits gives out the bits, scalar registers first, and sorts the events by page.
func (l *Liveness) numberBits(f *Func) {
	l.regs = table.Room(l.regs, len(l.bitOf)+2*pageBits)
	for _, scalar := range [...]bool{true, false} {
		l.scalarWords = int32(len(l.regs) / 64)
		for r, bit := range l.bitOf {
			if bit != staysLocal && (f.virtuals[r].bank == SGPR) == scalar {
				l.bitOf[r], l.regs = int32(len(l.regs)), append(l.regs, FirstVirtual+Reg(r))
			}
		}
		l.regs = l.regs[:(len(l.regs)+pageBits-1)&^(pageBits-1)]
	}
	l.events.Reset(len(l.regs) / pageBits)
	for _, e := range l.found {
		if e.bit = l.bitOf[e.bit]; e.bit != staysLocal {
			l.events.Add(int(e.bit/pageBits), e)
		}
	}
	l.events.Finish()
}
