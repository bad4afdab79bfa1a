package wave

import (
	"slices"

	"github.com/wavepipe/wavepipe/internal/leaf/table"
	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/ir/cfg"
)

// Uniform returns, for each value of any function, whether it is the same in all lanes that compute it together.
// A conditional branch is so if they all go the same way. It works on a copy, in which values keep their numbers.
func Uniform(f *ir.Func) []bool {
	var m Marker
	m.markCopy(f, new(ir.Body))
	return m.uniform[:f.NumValues()]
}

// UniformOperands returns, for each instruction, how many of its first operands are [Uniform] where it stands.
// Its copy takes the storage of spare.
func (a *Marker) UniformOperands(f *ir.Func, spare *ir.Body) []int32 {
	shaped := a.markCopy(f, spare)
	uniform := make([]int32, f.NumValues())
	for _, b := range shaped.Layout {
		for _, v := range shaped.Insts(b) {
			for _, arg := range shaped.Args(v) {
				if int(v) >= len(uniform) || a.differsIn(arg, b) {
					break
				}
				uniform[v]++
			}
		}
	}
	return uniform
}

// InStep reports whether all the waves of a kernel's work-group must meet at each barrier, and not at different ones.
// It treats them as [Uniform] treats lanes.
func (a *Marker) InStep(f *ir.Func, spare *ir.Body) bool {
	a.acrossWaves = true
	shaped := a.markCopy(f, spare)
	a.acrossWaves = false
	mayBeBarrier := func(v ir.Value) bool {
		return shaped.Effects(v)&(ir.Convergent|ir.Writes) == ir.Convergent|ir.Writes
	}
	isHalf := func(v ir.Value) bool { return shaped.Op(v) == ir.AMDSBarrierSignal }
	return !slices.ContainsFunc(shaped.Layout, func(b ir.Block) bool {
		_, apart := a.NextOnExit(b)
		apart = apart || a.LeftApart(b, shaped.Entry())
		return apart && slices.ContainsFunc(shaped.Insts(b), mayBeBarrier) ||
			slices.ContainsFunc(shaped.Insts(b), isHalf)
	})
}

func (a *Marker) markCopy(f *ir.Func, spare *ir.Body) *ir.Func {
	const growth = 3 // which legalize will want of the storage
	spare.Reserve(growth*f.NumValues(), 2*growth*f.NumValues(), 2*f.NumBlocks())
	f.CopyTo(spare)
	shaped := &ir.Func{Global: f.Global, Body: *spare, Module: f.Module, CallConv: f.CallConv, Attrs: f.Attrs}
	a.copyGraph.Build(f.NumBlocks(), f.Entry(), f.Succs)
	Structurize(shaped, &a.copyGraph)
	*spare = shaped.Body
	a.Reset(&a.copyGraph, shaped.Layout)
	a.mark(shaped)
	return shaped
}

// effectsAcrossWaves says whether an instruction gives all waves the same, given the same operands.
func (a *Marker) effectsAcrossWaves(v ir.Value) ir.Effects {
	switch f, op := a.f, a.f.Op(v); {
	case op == ir.AMDWorkgroupIDX, op == ir.AMDWorkgroupIDY, op == ir.AMDWorkgroupIDZ, op == ir.AMDImplicitArgPtr,
		op == ir.AMDDispatchPtr, op == ir.AMDKernargSegmentPtr:
		return ir.Uniform
	case op == ir.Load && f.Effects(v) == ir.Reads: // a race would make it undefined
		if space := f.Type(f.Arg(v, 0)).AddrSpace(); space == ir.GlobalSpace || space == ir.ConstantSpace {
			return ir.Pure
		}
	case op.Is(ir.OpTerminates), op.Effects()&^ir.Commutes == ir.Pure && len(f.Args(v)) > 0 && op != ir.Freeze:
		return ir.Pure
	}
	return ir.Divergent
}

// Marker finds the uniform values of a structured function, and the wave's path with them.
//
// Every value starts uniform. It becomes divergent if its operation is, if an operand is, if it is
// a phi where lanes rejoin, or if it uses a value from a loop that lanes leave at different times.
type Marker struct {
	Path[ir.Block]
	f       *ir.Func
	uniform []bool
	users   table.Groups[ir.Value] // of the values in loops, those in loops
	work    []ir.Value
	// stale says that a branch already swept has turned out to be divergent, or unless the sweep spreads back, a phi.
	stale, spreads bool
	acrossWaves    bool
	copyGraph      cfg.Graph[ir.Block]
}

// Find is [Uniform] for a function that is structured, which needs no copy. The result lasts until the next.
func (a *Marker) Find(f *ir.Func, g *cfg.Graph[ir.Block]) ([]bool, error) {
	a.Reset(g, f.Layout)
	if err := a.Check(); err != nil {
		return nil, err
	}
	a.mark(f)
	return a.uniform, nil
}

// Mark gives [ir.FactUniform] to the instructions that have it, and takes it from the others.
func (a *Marker) Mark(f *ir.Func, g *cfg.Graph[ir.Block]) error {
	uniform, err := a.Find(f, g)
	for v, is := range uniform {
		if in := f.Inst(ir.Value(v)); in.Block != 0 {
			if in.Flags &^= ir.FactUniform; is {
				in.Flags |= ir.FactUniform
			}
		}
	}
	return err
}

func (a *Marker) mark(f *ir.Func) {
	a.f, a.uniform = f, table.Sized(a.uniform, f.NumValues())
	for v := range a.uniform {
		in := f.Inst(ir.Value(v))
		a.uniform[v] = in.Block != 0 || in.IsUniform()
	}
	for i, param := range f.Params {
		a.uniform[param] = a.uniform[param] || f.CallConv.IsKernel() || f.Attrs.Param(i).Has(ir.AttrInReg)
	}
	const plainSweeps = 3 // which settle nearly all functions, for less than the table of users costs
	for sweep, again := 0, true; again; sweep, again = sweep+1, again || a.stale {
		if a.stale, a.spreads = false, sweep >= plainSweeps; sweep == plainSweeps {
			a.findUsers()
		}
		again = a.Sweep(a.visit)
	}
}

func (a *Marker) findUsers() {
	f := a.f
	a.users.Reset(f.NumValues())
	for _, b := range f.Layout {
		for i := 0; i < len(f.Insts(b)) && a.graph.LoopOf(b) != cfg.NoLoop; i++ {
			for _, arg := range f.Args(f.Insts(b)[i]) {
				if from := f.Inst(arg).Block; from != 0 && a.graph.LoopOf(from) != cfg.NoLoop {
					a.users.Add(int(arg), f.Insts(b)[i])
				}
			}
		}
	}
	a.users.Finish()
}

// visit brings a block's values up to date, and reports whether its branch is divergent.
func (a *Marker) visit(b ir.Block) bool {
	f := a.f
	for _, v := range f.Insts(b) {
		if a.uniform[v] && a.diverges(v, b) {
			a.uniform[v] = false
			if a.spreads && a.graph.LoopOf(b) != cfg.NoLoop {
				a.spreadBack(v, b)
			}
		}
	}
	for _, s := range a.graph.Succs(b) {
		if !a.spreads && !a.Before(b, s) {
			a.stale = a.stale || slices.ContainsFunc(f.Phis(s), func(phi ir.Value) bool { return a.uniform[phi] && a.diverges(phi, s) })
		}
	}
	last := f.Terminator(b)
	return f.Op(last) == ir.CondBr && !a.uniform[last]
}

func (a *Marker) diverges(v ir.Value, b ir.Block) bool {
	f, op := a.f, a.f.Op(v)
	effects := op.Effects()
	if a.acrossWaves {
		effects = a.effectsAcrossWaves(v)
	}
	switch {
	case effects&ir.Uniform != 0:
		return false
	case effects&ir.Divergent != 0, op == ir.Phi && a.Rejoins(b):
		return true
	}
	for _, arg := range f.Args(v) {
		// Each lane has its own private memory at the same address.
		in := f.Inst(arg)
		own := effects&ir.Reads != 0 &&
			(in.Type.Elem() == ir.Ptr(ir.PrivateSpace) || in.Type.Elem() == ir.Ptr(ir.FlatSpace))
		if own || a.differsIn(arg, b) {
			return true
		}
	}
	return false
}

// differsIn reports whether the lanes that read a value in a block may find different ones.
func (a *Marker) differsIn(v ir.Value, b ir.Block) bool {
	if !a.uniform[v] {
		return true
	}
	home := a.f.Inst(v).Block
	return home != b && home != 0 && a.LeftApart(home, b)
}

// spreadBack passes divergence along back edges, to what the sweep has already seen.
func (a *Marker) spreadBack(v ir.Value, sweepAt ir.Block) {
	for a.work = append(a.work[:0], v); len(a.work) > 0; {
		from := a.work[len(a.work)-1]
		a.work = a.work[:len(a.work)-1]
		for _, user := range a.users.Of(int(from)) {
			in := a.f.Inst(user)
			if !a.uniform[user] || in.Op.Effects()&ir.Uniform != 0 || a.Before(sweepAt, in.Block) {
				continue
			}
			a.uniform[user] = false
			a.work = append(a.work, user)
			a.stale = a.stale || in.Op == ir.CondBr && in.Block != sweepAt
		}
	}
}
