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
	shaped := m.markCopy(f)
	uniform := make([]bool, f.NumValues())
	for v := range uniform {
		uniform[v] = shaped.Inst(ir.Value(v)).IsUniform()
	}
	return uniform
}

// UniformOperands is [Uniform] for all the operands of each instruction, as they are where it stands.
func UniformOperands(f *ir.Func) []bool {
	var m Marker
	shaped := m.markCopy(f)
	uniform := make([]bool, f.NumValues())
	for _, b := range shaped.Layout {
		for _, v := range shaped.Insts(b) {
			if int(v) < len(uniform) {
				uniform[v] = !slices.ContainsFunc(shaped.Args(v),
					func(arg ir.Value) bool { return m.differsIn(arg, b) })
			}
		}
	}
	return uniform
}

// InStep reports whether all the waves of a kernel's work-group must meet at each barrier, and not at different ones.
// It treats them as [Uniform] treats lanes.
func InStep(f *ir.Func) bool {
	m := Marker{acrossWaves: true}
	shaped := m.markCopy(f)
	mayBeBarrier := func(v ir.Value) bool {
		return shaped.Effects(v)&(ir.Convergent|ir.Writes) == ir.Convergent|ir.Writes
	}
	isHalf := func(v ir.Value) bool { return shaped.Op(v) == ir.AMDSBarrierSignal }
	return !slices.ContainsFunc(shaped.Layout, func(b ir.Block) bool {
		_, apart := m.NextOnExit(b)
		apart = apart || m.LeftApart(b, shaped.Entry())
		return apart && slices.ContainsFunc(shaped.Insts(b), mayBeBarrier) ||
			slices.ContainsFunc(shaped.Insts(b), isHalf)
	})
}

func (a *Marker) markCopy(f *ir.Func) *ir.Func {
	var g cfg.Graph[ir.Block]
	shaped := &ir.Func{Global: f.Global, Body: f.Copy(), Module: f.Module}
	g.Build(f.NumBlocks(), f.Entry(), f.Succs)
	Structurize(shaped, &g)
	for i, param := range f.Params {
		if f.CallConv.IsKernel() || f.Attrs.Param(i).Has(ir.AttrInReg) {
			shaped.Inst(param).Flags |= ir.FactUniform
		}
	}
	a.Reset(&g, shaped.Layout)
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
	f     *ir.Func
	users table.Groups[ir.Value]
	work  []ir.Value
	// stale says that a branch already swept has turned out to be divergent.
	stale       bool
	acrossWaves bool
}

// Mark gives [ir.FactUniform] to the instructions that have it, and takes it from the others.
func (a *Marker) Mark(f *ir.Func, g *cfg.Graph[ir.Block]) error {
	a.Reset(g, f.Layout)
	err := a.Check()
	if err == nil {
		a.mark(f)
	}
	return err
}

func (a *Marker) mark(f *ir.Func) {
	loops := a.graph.NumLoops() > 0
	a.f = f
	if loops {
		a.users.Reset(f.NumValues())
	}
	for _, b := range f.Layout {
		for _, v := range f.Insts(b) {
			f.Inst(v).Flags |= ir.FactUniform
			for i := 0; loops && i < len(f.Args(v)); i++ {
				a.users.Add(int(f.Arg(v, i)), v)
			}
		}
	}
	if loops {
		a.users.Finish()
	}
	for again := true; again; again = again || a.stale {
		a.stale = false
		again = a.Sweep(a.visit)
	}
}

func (a *Marker) uniform(v ir.Value) bool { return a.f.Inst(v).IsUniform() }

// visit brings a block's values up to date, and reports whether its branch is divergent.
func (a *Marker) visit(b ir.Block) bool {
	f := a.f
	for _, v := range f.Insts(b) {
		if a.uniform(v) && a.diverges(v, b) {
			f.Inst(v).Flags &^= ir.FactUniform
			if a.graph.LoopOf(b) != cfg.NoLoop {
				a.spreadBack(v, b)
			}
		}
	}
	last := f.Terminator(b)
	return f.Op(last) == ir.CondBr && !a.uniform(last)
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
	in := a.f.Inst(v)
	return !in.IsUniform() || in.Block != b && in.Block != 0 && a.LeftApart(in.Block, b)
}

// spreadBack passes divergence along back edges, to what the sweep has already seen.
func (a *Marker) spreadBack(v ir.Value, sweepAt ir.Block) {
	for a.work = append(a.work[:0], v); len(a.work) > 0; {
		from := a.work[len(a.work)-1]
		a.work = a.work[:len(a.work)-1]
		for _, user := range a.users.Of(int(from)) {
			in := a.f.Inst(user)
			if in.Flags&ir.FactUniform == 0 || in.Op.Effects()&ir.Uniform != 0 || a.Before(sweepAt, in.Block) {
				continue
			}
			in.Flags &^= ir.FactUniform
			a.work = append(a.work, user)
			a.stale = a.stale || in.Op == ir.CondBr && in.Block != sweepAt
		}
	}
}
