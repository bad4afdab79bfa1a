package execmask

import (
	"errors"
	"slices"

	"github.com/wavepipe/wavepipe/ir/cfg"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/machine"
	"github.com/wavepipe/wavepipe/mir"
)

// A whole-wave value is computed again where it is asked for, in one straight run with all lanes on.
// The run repeats the value's backward slice, down to leaves that are fetched before EXEC changes.
//
// Invariants: a run writes only physical VGPRs, which AllLanes keeps from the allocator and has a callable function
// save whole; it names no virtual VGPR, so no spill code falls within it; and nothing lives from one run to the next.
// Where the lanes that are off would have to come through a phi, a call or memory, the function is refused.

var (
	errCarried = errors.New("llvm.amdgcn.strict.wwm is supported only where what leads to it from llvm.amdgcn.set.inactive " +
		"lies in its own block, without a call, a phi or an access to memory")
	errUnset = errors.New("under llvm.amdgcn.strict.wwm, an argument, load or phi that other lanes read " +
		"must go through llvm.amdgcn.set.inactive")
	errWide = errors.New("what llvm.amdgcn.strict.wwm computes needs too many registers")
)

type definition struct {
	*mir.Inst
	block mir.BlockID
	order int
	flag  *definition   // what wrote the SCC that it reads
	fixed []*definition // and the physical registers, as round a call
	// tainted: it depends on a SetInactive. masks: it is, or is made of, a vector instruction's lane mask.
	tainted, masks bool
	repeated       bool
}

type wholeWaves struct {
	f     *mir.Func
	graph *cfg.Graph[mir.BlockID]
	all   []*definition
	defs  map[mir.Reg]*definition // by the first register of a tuple
	first int                     // VGPR above all that the function names
}

func isWholeWave(in *mir.Inst) bool { return in.Op == mir.WholeWave || in.Op == mir.SetInactive }

func formWholeWaves(f *mir.Func, graph *cfg.Graph[mir.BlockID]) error {
	if !slices.ContainsFunc(f.Layout, func(b *mir.Block) bool { return slices.ContainsFunc(b.Insts, isWholeWave) }) {
		return nil
	}
	w := wholeWaves{f: f, graph: graph, defs: map[mir.Reg]*definition{}}
	w.survey()
	for w.spread() {
	}
	for _, b := range f.Layout {
		var out []*mir.Inst
		for _, in := range b.Insts {
			if in.Op != mir.WholeWave {
				out = append(out, in)
				continue
			}
			r := run{wholeWaves: &w, block: b.ID, visited: map[visit]bool{}, places: map[mir.Reg]mir.Operand{}}
			if r.collect(in.Args[1], false); r.err == nil {
				r.write(in.Args[0], in.Args[1])
			}
			if out = append(out, r.out...); r.err != nil {
				return r.err
			}
		}
		f.SetInsts(b, out)
	}
	w.sweep()
	return nil
}

func (w *wholeWaves) survey() {
	for _, b := range w.f.Layout {
		var flag *definition
		writers := map[mir.Reg]*definition{}
		for _, in := range b.Insts {
			d := &definition{Inst: in, block: b.ID, order: len(w.all)}
			if w.all = append(w.all, d); in.Has(isa.ReadsSCC) {
				d.flag = flag
			}
			if in.Has(isa.WritesSCC) {
				flag = d
			}
			for i, o := range slices.Backward(in.Args) {
				for r := o.Reg; o.IsReg() && !o.IsVirtual() && r < o.End(); r++ {
					if i < int(in.NumDefs) {
						writers[r] = d
					} else if writers[r] != nil {
						d.fixed = append(d.fixed, writers[r])
					}
				}
				if o.IsVirtual() && i < int(in.NumDefs) {
					w.defs[w.f.Whole(o.Reg).Reg] = d
					d.masks = d.masks || o.Kind == mir.SGPR && in.Has(isa.VALU) &&
						in.Info().Operands[i].Type == isa.LaneMask
				} else if o.Kind == mir.VGPR && !o.IsVirtual() {
					w.first = max(w.first, isa.Reg(o.End()-1).Index()+1)
				}
			}
		}
	}
}

func (w *wholeWaves) defOf(o mir.Operand) *definition {
	if !o.IsVirtual() {
		return nil
	}
	return w.defs[w.f.Whole(o.Reg).Reg]
}

// spread passes the marks on to readers, and reports whether any is new.
func (w *wholeWaves) spread() (changed bool) {
	for _, d := range w.all {
		tainted, masks := d.Op == mir.SetInactive || d.flag != nil && d.flag.tainted, d.masks
		tainted = tainted || slices.ContainsFunc(d.fixed, func(from *definition) bool { return from.tainted })
		for _, o := range d.Sources() {
			if from := w.defOf(o); from != nil && (from.Op != mir.WholeWave || d.Op != mir.Phi &&
				from.continuesIn(d.block)) {
				tainted = tainted || from.tainted
				masks = masks || from.masks && o.Kind == mir.SGPR && !d.crossesLanes()
			}
		}
		changed = changed || tainted != d.tainted
		d.tainted, d.masks = tainted, masks
	}
	return changed
}

// continuesIn reports whether a later run may look through a WholeWave.
func (d *definition) continuesIn(b mir.BlockID) bool {
	return d.block == b && d.Args[0].Kind == mir.VGPR
}

func (d *definition) crossesLanes() bool {
	return d.Enc.IsDPP() || d.Has(isa.LDS) || machine.KindsOf(d.Inst)&(machine.LaneAccess|machine.Permlane) != 0 ||
		d.Op == mir.Copy && d.Args[0].Kind == mir.SGPR && d.Args[1].Kind == mir.VGPR ||
		machine.Touches(d.Sources(), mir.Phys(isa.Exec, 2))
}

func (d *definition) repeatable() bool {
	for i, o := range d.Args {
		unnamed := o.Is(isa.Exec) || o.Is(isa.Null) || o.Is(isa.VCC) && i < int(d.NumDefs)
		if o.Kind == mir.AGPR || o.IsReg() && !o.IsVirtual() && !unnamed {
			return false
		}
	}
	if d.IsPseudo() {
		return d.Op == mir.Copy || d.Op == mir.Tuple || d.Op == mir.Undef || isWholeWave(d.Inst)
	}
	return !d.Has(isa.Load|isa.Store|isa.SideEffects|isa.MFMA|isa.WMMA) && d.Flags&mir.Pinned == 0
}

// sweep removes the instructions that only runs wanted, and makes copies of the SetInactives that are left.
func (w *wholeWaves) sweep() {
	readers := map[*definition]int{}
	count := func(in *mir.Inst, by int) {
		for _, o := range in.Sources() {
			readers[w.defOf(o)] += by
		}
	}
	for _, b := range w.f.Layout {
		for _, in := range b.Insts {
			if in.Op == mir.SetInactive {
				w.f.Rewrite(in, mir.Copy, in.Args[:2]...)
			}
			count(in, 1)
		}
	}
	for _, d := range slices.Backward(w.all) {
		if d.repeated && readers[d] == 0 && d.Op != mir.WholeWave && !d.Has(isa.WritesSCC) {
			count(d.Inst, -1)
			d.Op = 0
		}
	}
	for _, b := range w.f.Layout {
		b.Sweep()
	}
}

// run is the code for one WholeWave.
type run struct {
	*wholeWaves
	block   mir.BlockID
	visited map[visit]bool
	slice   []*definition
	leaves  []mir.Operand
	places  map[mir.Reg]mir.Operand // where the run has each tuple
	busy    []int                   // for each VGPR from first on, the order of its last reader
	out     []*mir.Inst
	err     error
}

type visit struct {
	*definition
	observed bool
}

// collect adds what an operand comes from. It is observed if other lanes read what is made of it.
func (r *run) collect(o mir.Operand, observed bool) {
	d := r.defOf(o)
	if d == nil || o.Kind == mir.SGPR && !d.tainted && !d.masks {
		return
	}
	here := d.block == r.block
	settled := !here && (d.crossesLanes() || d.Op == mir.SetInactive ||
		!r.graph.Contains(r.graph.LoopOf(d.block), r.block))
	switch {
	case d.Op == mir.WholeWave && o.Kind == mir.SGPR:
	case d.repeatable() && !settled && (d.Op != mir.WholeWave || here):
		r.include(d, observed)
		return
	case d.tainted && d.Op != mir.WholeWave:
		r.err = errCarried
	case observed:
		r.err = errUnset
	}
	if o.Kind != mir.SGPR {
		r.leaves = append(r.leaves, r.f.Whole(o.Reg))
	}
}

func (r *run) include(d *definition, observed bool) {
	if r.visited[visit{d, observed}] {
		return
	}
	if r.visited[visit{d, observed}] = true; !r.visited[visit{d, !observed}] {
		r.slice, d.repeated = append(r.slice, d), true
	}
	if d.flag != nil && !d.flag.repeatable() {
		r.err = errCarried
	} else if d.flag != nil {
		r.include(d.flag, observed)
	}
	for _, o := range wanted(d) {
		r.collect(o, observed || d.crossesLanes())
	}
}

// wanted returns the sources that an instruction needs in all lanes.
func wanted(d *definition) []mir.Operand {
	if d.Op == mir.SetInactive {
		return d.Args[2:]
	}
	return d.Sources()
}

func (r *run) emit(op isa.Op, args ...mir.Operand) *mir.Inst { return r.add(r.f.New(op, args...)) }

func (r *run) add(in *mir.Inst) *mir.Inst {
	in.Flags |= mir.Pinned | mir.AllLanes
	r.out = append(r.out, in)
	return in
}

// take returns VGPRs that are free from one order until another.
func (r *run) take(size, from, until int) mir.Operand {
	at := 0
	for ; ; at++ {
		for len(r.busy) < at+size {
			r.busy = append(r.busy, -2)
		}
		if slices.Max(r.busy[at:at+size]) < from && (r.first+at)%min(size, 2) == 0 {
			break
		}
	}
	for i := range size {
		r.busy[at+i] = until
	}
	if r.first+at+size > min(r.f.MaxVGPRs, 256) {
		r.err = errWide
	}
	return mir.Phys(isa.V(r.first+at), size)
}

func (r *run) placed(o mir.Operand) mir.Operand {
	if o.IsVirtual() {
		whole := r.f.Whole(o.Reg)
		if place, moved := r.places[whole.Reg]; moved {
			return place.Part(int(o.Reg-whole.Reg), int(o.Size)).With(o.Mods)
		}
	}
	return o
}

func (r *run) write(dst, result mir.Operand) {
	f := r.f
	if len(r.slice) == 0 {
		r.out = append(r.out, f.New(mir.Copy, dst, result))
		return
	}
	slices.SortFunc(r.slice, func(a, b *definition) int { return a.order - b.order })
	last, actives := map[mir.Reg]int{}, map[*definition]mir.Operand{}
	for _, d := range r.slice {
		for _, o := range wanted(d) {
			if o.IsVirtual() {
				last[f.Whole(o.Reg).Reg] = d.order
			}
		}
		if d.Op == mir.SetInactive {
			actives[d] = r.take(1, -1, d.order)
			r.emit(mir.Copy, actives[d], d.Args[1])
		}
	}
	last[f.Whole(result.Reg).Reg] = len(r.all)
	for _, leaf := range r.leaves {
		if _, fetched := r.places[leaf.Reg]; !fetched {
			r.places[leaf.Reg] = r.take(int(leaf.Size), -1, last[leaf.Reg])
			r.emit(mir.Copy, r.places[leaf.Reg], leaf)
		}
	}
	lanes := f.NewMask()
	r.emit(f.MaskOp(isa.SOrSaveexecB32, isa.SOrSaveexecB64), lanes, f.MaskConst(true))
	for _, d := range r.slice {
		for _, o := range d.Defs() {
			if !o.IsVirtual() {
				continue
			} else if whole := f.Whole(o.Reg); o.Kind == mir.SGPR {
				r.places[whole.Reg] = f.NewReg(mir.SGPR, int(whole.Size))
			} else {
				r.places[whole.Reg] = r.take(int(whole.Size), d.order, max(last[whole.Reg], d.order))
			}
		}
		r.repeat(d, actives[d], lanes)
	}
	r.emit(f.MaskOp(isa.SMovB32, isa.SMovB64), f.Exec(), lanes)
	r.emit(mir.Copy, dst, r.placed(result)).Flags &^= mir.AllLanes
}

func (r *run) repeat(d *definition, active, lanes mir.Operand) {
	in := r.f.Clone(d.Inst)
	for i, o := range in.Args {
		in.Args[i] = r.placed(o)
	}
	switch dst := in.Defs(); {
	case in.Op == mir.WholeWave:
		r.emit(mir.Copy, in.Args...)
	case in.Op == mir.SetInactive:
		r.emit(mir.Copy, dst[0], in.Args[2])
		r.emit(isa.VCndmaskB32, dst[0], dst[0], active, lanes).Enc = isa.E64
	case in.Op == mir.Tuple && dst[0].Kind == mir.VGPR:
		at := 0
		for _, part := range in.Sources() {
			if part.Kind == mir.None {
				r.emit(mir.Undef, dst[0].Part(at, int(part.Size)))
			} else {
				r.emit(mir.Copy, dst[0].Part(at, int(part.Size)), part)
			}
			at += int(part.Size)
		}
	default:
		r.add(in)
	}
}
