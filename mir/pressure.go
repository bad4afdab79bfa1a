package mir

import (
	"github.com/wavepipe/wavepipe/internal/leaf/table"
	"github.com/wavepipe/wavepipe/isa"
)

// Pressure counts the live dwords of virtual registers in each bank.
type Pressure [3]int32

// The indices of a Pressure.
const (
	ScalarBank = iota
	VectorBank
	AccumulatorBank
)

var banks = [256]uint8{SGPR: ScalarBank, VGPR: VectorBank, AGPR: AccumulatorBank}

// Bank returns where a kind of register is counted in a Pressure.
func (k Kind) Bank() int { return int(banks[k]) }

// Raise keeps the higher count of each bank. It works in place, since an array is never kept in the processor's registers.
func (p *Pressure) Raise(to *Pressure) {
	p[0], p[1], p[2] = max(p[0], to[0]), max(p[1], to[1]), max(p[2], to[2])
}

// Tracker follows the live virtual registers upwards through whole blocks.
type Tracker struct {
	Now Pressure

	f              *Func
	live           []bool
	scalar, vector LiveSet // what will be live at the top of this block
	changed        []Reg   // since the mark
	marked         Pressure
}

// Reset starts on a function.
func (t *Tracker) Reset(f *Func) {
	*t = Tracker{f: f, live: table.Sized(t.live, f.NumRegs()), changed: table.Room(t.changed, 2*len(f.virtuals))}
}

// Enter goes to the end of a block, from the top of the one before. It costs only what the two differ by.
// In a block that only changes masks, the vector registers stay as they were.
func (t *Tracker) Enter(l *Liveness, b BlockID) {
	scalarOut, vectorOut := l.Split(l.Out(b))
	scalarIn, vectorIn := l.Split(l.In(b))
	t.exchange(t.scalar, scalarOut)
	if t.scalar = scalarIn; !t.f.Blocks[b].OnlyChangesMasks() {
		t.exchange(t.vector, vectorOut)
		t.vector = vectorIn
	}
	t.Mark()
}

func (t *Tracker) exchange(from, to LiveSet) {
	for r := range from.Without(to) {
		t.toggle(r, t.f.Whole(r).Kind)
	}
	for r := range to.Without(from) {
		t.toggle(r, t.f.Whole(r).Kind)
	}
}

// Has reports whether a virtual register is live.
func (t *Tracker) Has(r Reg) bool { return t.live[r] }

func (t *Tracker) toggle(r Reg, kind Kind) {
	if t.live[r] = !t.live[r]; t.live[r] {
		t.Now[kind.Bank()]++
	} else {
		t.Now[kind.Bank()]--
	}
	t.changed = append(t.changed, r)
}

// Retreat moves from below an instruction to above it.
func (t *Tracker) Retreat(in *Inst) {
	operands, live, defs := in.Args, t.live, int(in.NumDefs)
	if in.Op == Phi || in.Op == MaskPhi { // whose sources are read in other blocks
		operands = in.Defs()
	}
	for i := range operands {
		o, read := &operands[i], i >= defs
		if !o.IsVirtual() {
			continue
		}
		for r := o.Reg; r < o.End(); r++ {
			if live[r] != read {
				t.toggle(r, o.Kind)
			}
		}
	}
}

// Mark remembers this place in the block.
func (t *Tracker) Mark() { t.changed, t.marked = t.changed[:0], t.Now }

// Undo goes back down to the mark.
func (t *Tracker) Undo() {
	for _, r := range t.changed {
		t.live[r] = !t.live[r]
	}
	t.changed, t.Now = t.changed[:0], t.marked
}

// SCCLiveBefore reports whether SCC holds something wanted before an instruction, given whether it does after.
func (in *Inst) SCCLiveBefore(after bool) bool {
	traits := in.Info().Traits
	return traits&isa.ReadsSCC != 0 || after && traits&isa.WritesSCC == 0
}

// SCCLive reports whether the rest of a block may read SCC before writing it. It is never live between blocks.
func SCCLive(rest []*Inst) bool {
	const furthest = 256 // beyond that it is taken to be live
	for _, in := range rest[:min(len(rest), furthest)] {
		if in.Has(isa.ReadsSCC | isa.WritesSCC) {
			return in.SCCLiveBefore(false)
		}
	}
	return len(rest) > furthest
}
