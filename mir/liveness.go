package mir

import "github.com/wavepipe/wavepipe/internal/table"

// Liveness says which virtual registers are live at the edges of each block, dword by dword.
// Vector registers follow the lane graph and scalar ones the wave graph. Physical registers are
// left out: before allocation, those that the allocator may use are never live across blocks.
type Liveness struct {
	in, out              table.Groups[Reg]
	lanePreds, wavePreds table.Groups[BlockID]
	events               table.Groups[event]
	writtenIn            []int32
	crosses              []bool
	marks                []blockMarks
	work                 []BlockID
}

// event is a block's part in the life of a register that crosses blocks.
type event struct {
	block BlockID
	kind  eventKind
}

type eventKind uint8

const (
	written eventKind = iota
	readOnEntry
	readOnExit // by a phi
)

// blockMarks holds the last register found written, live in and live out in a block.
type blockMarks struct{ written, in, out Reg }

// In returns the registers live on entry to a block, in ascending order.
func (l *Liveness) In(b BlockID) []Reg { return l.in.Of(int(b)) }

// Out returns the registers live on leaving a block, in ascending order.
func (l *Liveness) Out(b BlockID) []Reg { return l.out.Of(int(b)) }

// Compute follows each register back from its reads to its writes, so the cost is the size of the answer.
func (l *Liveness) Compute(f *Func) {
	l.in.Reset(len(f.Blocks))
	l.out.Reset(len(f.Blocks))
	if len(f.Layout) > 1 {
		l.findPreds(f)
		l.findEvents(f)
		l.marks = table.Sized(l.marks, len(f.Blocks))
		for i, crosses := range l.crosses {
			if crosses {
				l.follow(f, FirstVirtual+Reg(i))
			}
		}
	}
	l.in.Finish()
	l.out.Finish()
}

func (l *Liveness) findPreds(f *Func) {
	l.lanePreds.Reset(len(f.Blocks))
	l.wavePreds.Reset(len(f.Blocks))
	for _, b := range f.Layout {
		for _, s := range b.Succs {
			l.lanePreds.Add(int(s), b.ID)
		}
		for _, s := range f.WaveSuccs(b.ID) {
			l.wavePreds.Add(int(s), b.ID)
		}
	}
	l.lanePreds.Finish()
	l.wavePreds.Finish()
}

func (l *Liveness) findEvents(f *Func) {
	n := len(f.virtuals)
	l.writtenIn, l.crosses = table.Filled(l.writtenIn, n, -1), table.Sized(l.crosses, n)
	l.events.Reset(n)
	for _, b := range f.Layout {
		for _, in := range b.Insts {
			phi := in.Op == Phi || in.Op == MaskPhi
			for i := len(in.Args) - 1; i >= 0; i-- { // sources before definitions
				o := in.Args[i]
				if !o.IsVirtual() {
					continue
				}
				for r := int(o.Reg - FirstVirtual); r < int(o.End()-FirstVirtual); r++ {
					switch {
					case phi && i > 0:
						l.crosses[r] = true
						l.events.Add(r, event{in.Args[i+1].Block(), readOnExit})
					case l.writtenIn[r] == int32(b.ID):
					case i < int(in.NumDefs):
						l.writtenIn[r] = int32(b.ID)
						l.events.Add(r, event{b.ID, written})
					default:
						l.crosses[r] = true
						l.events.Add(r, event{b.ID, readOnEntry})
					}
				}
			}
		}
	}
	l.events.Finish()
}

func (l *Liveness) follow(f *Func, r Reg) {
	preds := &l.lanePreds
	if f.virtuals[r-FirstVirtual].bank == SGPR {
		preds = &l.wavePreds
	}
	events := l.events.Of(int(r - FirstVirtual))
	for _, e := range events {
		if e.kind == written {
			l.marks[e.block].written = r
		}
	}
	for _, e := range events {
		switch e.kind {
		case readOnEntry:
			l.enter(e.block, r)
		case readOnExit:
			l.leave(e.block, r)
		}
	}
	for len(l.work) > 0 {
		b := l.work[len(l.work)-1]
		l.work = l.work[:len(l.work)-1]
		for _, p := range preds.Of(int(b)) {
			l.leave(p, r)
		}
	}
}

func (l *Liveness) enter(b BlockID, r Reg) {
	if l.marks[b].in != r {
		l.marks[b].in = r
		l.in.Add(int(b), r)
		l.work = append(l.work, b)
	}
}

func (l *Liveness) leave(b BlockID, r Reg) {
	if l.marks[b].out != r {
		l.marks[b].out = r
		l.out.Add(int(b), r)
		if l.marks[b].written != r {
			l.enter(b, r)
		}
	}
}
