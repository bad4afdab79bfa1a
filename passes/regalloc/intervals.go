package regalloc

import (
	"sort"

	"github.com/wavepipe/wavepipe/internal/leaf/table"
	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
)

// segment is a stretch of a register's life. Each block's start and each instruction has a
// position, and gap p lies between positions p and p+1; the segment covers gaps start to end-1.
// So a value read at p and a value written at p can share a register.
type segment struct {
	start, end int32
	// value is equal for two segments only if they hold the same bits wherever they overlap.
	value int32
}

// intervals holds the segments of every register, dword by dword, in ascending order.
type intervals struct {
	how      detail
	only     []bool         // by register: those that are followed, or nil for all
	segments []segment      // virtual registers
	first    []int32        // where each one's begin, from FirstVirtual
	fixed    []ownedSegment // physical registers
	calls    []int32        // the gaps in which a call runs
	callers  []*mir.Inst    // and their instructions
	starts   []int32        // the position of each block in the layout, then the end

	budget   *ir.Budget
	open     []int32 // for each register, 1 + the index in built of its latest segment
	built    []ownedSegment
	loads    []wideLoad
	defs     []uint8
	valueOf  []int32
	borrowed [2][]mir.Reg // scalar and vector: written more than once, and in this block by a copy of a known value
}

type ownedSegment struct {
	segment
	reg mir.Reg
}

// of returns the segments of one dword of a virtual register.
func (iv *intervals) of(r mir.Reg) []segment {
	from, to := iv.first[r-mir.FirstVirtual], iv.first[r-mir.FirstVirtual+1]
	return iv.segments[from:to:to]
}

// length returns the number of gaps in the function.
func (iv *intervals) length() int { return int(iv.starts[len(iv.starts)-1]) + 1 }

// width returns how many positions an instruction takes. A call has a gap inside it.
func width(in *mir.Inst) int32 {
	if in.Op == mir.Call {
		return 2
	}
	return 1
}

// allocatable reports whether o names registers that virtual ones compete for.
func allocatable(o mir.Operand) bool {
	return o.IsReg() && (o.Kind != mir.SGPR || o.Reg.Virtual() || o.Reg <= mir.Reg(isa.VCCHi))
}

// earlyClobber reports whether an instruction writes its result before it has read all its sources.
func earlyClobber(f *mir.Func, in *mir.Inst, traits isa.Traits) bool {
	return in.Flags&mir.EarlyClobber != 0 || traits&isa.EarlyClobber != 0 ||
		traits&isa.SMEM != 0 && in.NumDefs > 0 && in.Args[0].Size > 1 && f.Target.Has(isa.Xnack) // it may be replayed when partly done
}

// clauseLength returns how many loads of one kind begin the list. When they can be
// replayed together, none of them may overwrite what another reads.
func clauseLength(insts []*mir.Inst) int {
	const kinds, longest = isa.SMEM | isa.VMEM | isa.Load | isa.Store, 15
	kind := insts[0].Info().Traits & kinds
	if kind != isa.SMEM|isa.Load && kind != isa.VMEM|isa.Load {
		return 1
	}
	n := 1
	for n < min(len(insts), longest) && insts[n].Info().Traits&kinds == kind && !insts[n].ReadsResultOf(insts[:n]) {
		n++
	}
	return n
}

// detail says what intervals record beyond where registers are live.
type detail uint8

const (
	plain      detail = iota
	withValues        // which segments copies make equal
	// roomy is for a first try: the unused dwords of a load live on while it is in flight, since a write would wait
	// for it.
	// Where loads can be replayed, the sources of a run of them live to its end.
	roomy
)

func (iv *intervals) follows(o mir.Operand) bool {
	return allocatable(o) && (iv.only == nil || iv.only[o.Reg])
}

func (iv *intervals) compute(f *mir.Func, live *mir.Liveness, how detail) {
	iv.computeOf(f, live, how, nil)
}

// computeOf leaves a segment open from one block into the next, so that only the changes at a block's edge cost time.
func (iv *intervals) computeOf(f *mir.Func, live *mir.Liveness, how detail, only []bool) {
	iv.budget, iv.how, iv.only, iv.open = f.Budget, how, only, table.Sized(iv.open, f.NumRegs())
	iv.built, iv.calls, iv.starts = table.Room(iv.built, f.NumRegs()), iv.calls[:0], table.Room(iv.starts, len(f.Layout)+1)
	iv.valueOf, iv.loads, iv.callers = iv.valueOf[:0], iv.loads[:0], iv.callers[:0]
	clauses := how == roomy && f.Target.Has(isa.Xnack)
	if how == withValues {
		iv.numberValues(f)
	}
	var pos int32
	var leftScalar, leftVector mir.LiveSet
	for _, b := range f.Layout {
		start, passive := pos, b.LeavesVectorsAlone() // a gap in every life would cost time and make room for nothing
		iv.starts = append(iv.starts, start)
		scalar, vector := live.Split(live.In(b.ID))
		if iv.cross(live, leftScalar, scalar, start, &iv.borrowed[0]); !passive {
			iv.cross(live, leftVector, vector, start, &iv.borrowed[1])
		}
		pos++
		clauseEnd := int32(0)
		for i, in := range b.Insts {
			traits := in.Info().Traits
			if clauses && traits&isa.Load != 0 && pos >= clauseEnd {
				if n := clauseLength(b.Insts[i:]); n > 1 {
					clauseEnd = pos + int32(n)
				}
			}
			iv.read(in, start, max(pos, clauseEnd))
			switch {
			case in.Op == mir.Call:
				iv.calls, iv.callers = append(iv.calls, pos), append(iv.callers, in)
				pos++
				iv.write(in, pos, pos)
			case earlyClobber(f, in, traits):
				iv.write(in, pos-1, pos)
			default:
				iv.write(in, pos, pos)
			}
			if how == roomy && traits&isa.Load != 0 && !in.IsPseudo() && in.NumDefs == 1 &&
				in.Args[0].Size > 1 && in.Args[0].IsVirtual() {
				iv.noteLoad(int32(in.Args[0].Size), pos)
			}
			pos++
		}
		if leftScalar, vector = live.Split(live.Out(b.ID)); !passive {
			leftVector = vector
		}
	}
	iv.starts = append(iv.starts, pos)
	iv.cross(live, leftScalar, mir.LiveSet{}, pos, &iv.borrowed[0])
	iv.cross(live, leftVector, mir.LiveSet{}, pos, &iv.borrowed[1])
	if !iv.lengthenUnused() && how == roomy && !clauses {
		iv.how = plain
	}
	iv.sortByRegister(f)
}

// A wideLoad has some segments of built, which end at its own position until something reads them.
type wideLoad struct{ first, size, pos int32 }

func (iv *intervals) noteLoad(size, pos int32) {
	first := int32(len(iv.built)) - size
	iv.loads = append(iv.loads, wideLoad{first, size, pos})
	for i := range size {
		iv.built[first+i].end = pos
	}
}

// lengthenUnused reports whether any load has a dword that nothing reads.
func (iv *intervals) lengthenUnused() (some bool) {
	const longest = 24
	for _, l := range iv.loads {
		dwords, until := iv.built[l.first:][:l.size], min(l.pos+longest, iv.starts[len(iv.starts)-1])
		for i := range dwords {
			if dwords[i].end > l.pos {
				until = min(until, dwords[i].end)
			}
		}
		for i := range dwords {
			if dwords[i].end == l.pos {
				dwords[i].end, some = until, true
			}
		}
	}
	return some
}

// cross goes from the registers live out of one block to those live into the next, which starts at pos.
func (iv *intervals) cross(live *mir.Liveness, left, entered mir.LiveSet, pos int32, borrowed *[]mir.Reg) {
	for r := range left.Without(entered) {
		iv.built[iv.open[r]-1].end = pos
	}
	for r := range entered.Without(left) {
		iv.begin(r, segment{pos, pos + 1, iv.value(r)})
	}
	for _, r := range *borrowed { // another path may bring another value
		if s := &iv.built[iv.open[r]-1]; s.value > 0 && live.Contains(left, r) && live.Contains(entered, r) {
			s.end = pos
			iv.begin(r, segment{pos, pos + 1, iv.value(r)})
		}
	}
	*borrowed = (*borrowed)[:0]
}

func (iv *intervals) sortByRegister(f *mir.Func) {
	first := table.Sized(iv.first, f.NumRegs()-int(mir.FirstVirtual)+2)
	iv.fixed = iv.fixed[:0]
	for i := range iv.built {
		if s := &iv.built[i]; s.reg.Virtual() {
			first[s.reg-mir.FirstVirtual+2]++
		} else {
			iv.fixed = append(iv.fixed, *s)
		}
	}
	for i := 2; i < len(first); i++ {
		first[i] += first[i-1]
	}
	iv.first, iv.segments = first, table.Room(iv.segments, len(iv.built))[:len(iv.built)]
	for i := range iv.built {
		if s := &iv.built[i]; s.reg.Virtual() {
			at := &first[s.reg-mir.FirstVirtual+1]
			iv.segments[*at] = s.segment
			*at++
		}
	}
}

// numberValues gives each register that is written once a value, shared with what it is copied from.
// Its definition dominates its uses, so it is never live while that source is written again.
func (iv *intervals) numberValues(f *mir.Func) {
	iv.defs, iv.valueOf = table.Sized(iv.defs, f.NumRegs()), table.Sized(iv.valueOf, f.NumRegs())
	for _, b := range f.Layout {
		for _, in := range b.Insts {
			for _, d := range in.Defs() {
				for r := d.Reg; d.IsVirtual() && r < d.End() && iv.follows(d); r++ {
					iv.defs[r] = min(iv.defs[r]+1, 2)
					iv.valueOf[r] = int32(r)
					if iv.defs[r] > 1 {
						iv.valueOf[r] = 0
					}
				}
			}
		}
	}
}

// value returns what a register holds everywhere, or a number that only the next segment has.
func (iv *intervals) value(r mir.Reg) int32 {
	if len(iv.valueOf) == 0 {
		return 0
	}
	if iv.valueOf[r] != 0 {
		return iv.valueOf[r]
	}
	return -int32(len(iv.built)) - 1
}

func (iv *intervals) begin(r mir.Reg, s segment) {
	const batch, segmentsPerStep = 1024, 4
	if iv.built = table.Append(iv.built, ownedSegment{s, r}); len(iv.built)%batch == 0 {
		iv.budget.Spend(batch / segmentsPerStep)
	}
	iv.open[r] = int32(len(iv.built))
}

// read lengthens the segments of the sources. A physical register that the block has not written comes from its start.
func (iv *intervals) read(in *mir.Inst, blockStart, until int32) {
	for _, o := range in.Sources() {
		if !iv.follows(o) {
			continue
		}
		for r := o.Reg; r < o.End(); r++ {
			if at := iv.open[r]; at == 0 || !r.Virtual() && iv.built[at-1].end <= blockStart {
				iv.begin(r, segment{blockStart, until, iv.value(r)})
			} else {
				iv.built[at-1].end = until
			}
		}
	}
}

func (iv *intervals) write(in *mir.Inst, start, pos int32) {
	for _, o := range in.Defs() {
		if !iv.follows(o) {
			continue
		}
		for r := o.Reg; r < o.End(); r++ {
			value := iv.value(r)
			if in.Op == mir.Copy && len(iv.valueOf) > 0 && in.Args[1].Kind == o.Kind {
				if from := iv.valueOf[in.Args[1].Reg+r-o.Reg]; from != 0 {
					if value = from; iv.valueOf[r] != 0 {
						iv.valueOf[r] = from
					} else if r.Virtual() {
						list := &iv.borrowed[min(o.Kind-mir.SGPR, 1)]
						*list = append(*list, r)
					}
				}
			}
			iv.begin(r, segment{start, pos + 1, value})
		}
	}
}

// after returns the index of the first segment that ends after gap pos.
func after(list []segment, pos int32) int {
	return sort.Search(len(list), func(i int) bool { return list[i].end > pos })
}

// alignment returns the multiple at which a tuple must start.
func alignment(f *mir.Func, bank mir.Kind, size int) int {
	switch {
	case size == 1:
		return 1
	case bank == mir.SGPR && size > 2:
		return 4
	case bank == mir.SGPR || f.Target.Has(isa.AlignedVGPRs):
		return 2
	}
	return 1
}

// frequency estimates how often a block runs, relative to the entry.
func frequency(b *mir.Block) float32 { return float32(uint(1) << (3 * min(b.Depth, 6))) }
