// Package uniformity finds the values that are the same in all active lanes, so that the
// scalar unit can compute them.
//
// Every value starts uniform. It becomes divergent if its operation is, if an operand is, if it is
// a phi where lanes rejoin, or if it uses a value from a loop that lanes leave at different times.
// In that last case the value itself may be uniform, and its scalar register goes on changing after
// a lane has left; so it is copied to a vector register inside the loop, and read from there outside.
package uniformity

import (
	"github.com/wavepipe/wavepipe/internal/leaf/table"
	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/ir/cfg"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/passes/internal/wave"
	"github.com/wavepipe/wavepipe/pipeline"
	"github.com/wavepipe/wavepipe/pipeline/analysis"
)

// Module offers uniformity.
var Module = pipeline.Offer(&pipeline.Pass{
	Name:      "uniformity",
	Doc:       "mark the values that all lanes share, and keep a copy for each lane of those read after a divergent loop",
	Needs:     mir.Structured | mir.Legal,
	Gives:     mir.UniformityMarked,
	Preserves: analysis.Graphs,
	Func: func(c *pipeline.Context, f *ir.Func) error {
		a := pipeline.Scratch[analyser](c)
		a.f, a.graph = f, analysis.CFG.Of(c)
		a.wave.Reset(a.graph, f.Layout)
		if err := a.wave.Check(); err != nil {
			return err
		}
		a.run()
		return nil
	},
})

type analyser struct {
	f     *ir.Func
	graph *cfg.Graph[ir.Block]
	wave  wave.Path[ir.Block]
	users table.Groups[ir.Value]
	work  []ir.Value
	// stale says that a branch already swept has turned out to be divergent.
	stale bool

	copies []ir.Value
	list   []ir.Value
}

func (a *analyser) run() {
	f, loops := a.f, a.graph.NumLoops() > 0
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
		again = a.wave.Sweep(a.visit)
	}
	if loops {
		a.copyOutOfLoops()
	}
}

func (a *analyser) uniform(v ir.Value) bool { return a.f.Inst(v).IsUniform() }

// visit brings a block's values up to date, and reports whether its branch is divergent.
func (a *analyser) visit(b ir.Block) bool {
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

func (a *analyser) diverges(v ir.Value, b ir.Block) bool {
	f, op := a.f, a.f.Op(v)
	switch effects := op.Effects(); {
	case effects&ir.Uniform != 0:
		return false
	case effects&ir.Divergent != 0, op == ir.Phi && a.wave.Rejoins(b):
		return true
	case op == ir.Load:
		// Each lane has its own private memory at the same address.
		if space := f.Type(f.Arg(v, 0)).AddrSpace(); space == ir.PrivateSpace || space == ir.FlatSpace {
			return true
		}
	}
	for _, arg := range f.Args(v) {
		if in := f.Inst(arg); !in.IsUniform() || in.Block != b && in.Block != 0 && a.wave.LeftApart(in.Block, b) {
			return true
		}
	}
	return false
}

// spreadBack passes divergence along back edges, to what the sweep has already seen.
func (a *analyser) spreadBack(v ir.Value, sweepAt ir.Block) {
	for a.work = append(a.work[:0], v); len(a.work) > 0; {
		from := a.work[len(a.work)-1]
		a.work = a.work[:len(a.work)-1]
		for _, user := range a.users.Of(int(from)) {
			in := a.f.Inst(user)
			if in.Flags&ir.FactUniform == 0 || in.Op.Effects()&ir.Uniform != 0 || a.wave.Before(sweepAt, in.Block) {
				continue
			}
			in.Flags &^= ir.FactUniform
			a.work = append(a.work, user)
			a.stale = a.stale || in.Op == ir.CondBr && in.Block != sweepAt
		}
	}
}

// copyOutOfLoops reroutes the uses that a scalar register cannot serve. A lane mask is such
// a register even when divergent, since each iteration rewrites the bits of all lanes.
func (a *analyser) copyOutOfLoops() {
	f := a.f
	a.copies = table.Sized(a.copies, f.NumValues())
	for _, b := range f.Layout {
		a.reroute(b)
	}
	for _, b := range f.Layout {
		if a.graph.LoopOf(b) != cfg.NoLoop {
			a.placeCopies(b)
		}
	}
}

func (a *analyser) reroute(b ir.Block) {
	f := a.f
	for at := 0; at < len(f.Insts(b)); at++ {
		v := f.Insts(b)[at]
		for i, arg := range f.Args(v) {
			where, def := b, *f.Inst(arg)
			if f.Op(v) == ir.Phi {
				where = f.Targets(v)[i]
			}
			if def.Block == 0 || def.Block == where || !a.wave.LeftApart(def.Block, where) || !a.uniform(arg) && def.Type != ir.I1 {
				continue
			}
			kept := a.copyOf(arg)
			if def.Type == ir.I1 {
				kept = (&ir.Builder{Func: f}).Cmp(ir.IntNE, kept, f.ConstInt(ir.I32, 0))
				if f.Op(v) == ir.Phi {
					f.Insert(where, len(f.Insts(where))-1, kept)
				} else {
					f.Insert(b, at, kept)
					at++
				}
			}
			f.SetArg(v, i, kept)
		}
	}
}

func (a *analyser) copyOf(v ir.Value) ir.Value {
	if f := a.f; a.copies[v] == 0 && f.Type(v) == ir.I1 {
		a.copies[v] = f.New(ir.ZExt, ir.I32, v)
	} else if a.copies[v] == 0 {
		a.copies[v] = f.New(ir.LaneCopy, f.Type(v), v)
	}
	return a.copies[v]
}

// placeCopies puts the copies of a block's values at its end, where they hold a register for the least time.
func (a *analyser) placeCopies(b ir.Block) {
	a.list = a.list[:0]
	for _, v := range a.f.Insts(b) {
		if int(v) < len(a.copies) && a.copies[v] != 0 {
			a.list = append(a.list, a.copies[v])
		}
	}
	a.f.Insert(b, len(a.f.Insts(b))-1, a.list...)
}
