// Package legalize rebuilds a function from the types and operations that the selector has rules for.
//
// Each value becomes a list of parts, one for each scalar in it. A part is an i1, an i32, an i64 or
// a float. Pointers become integers. An integer narrower than its part has arbitrary bits above its
// width, which operations clear when they need to; one wider than 64 bits is several i32 parts.
// Vectors are packed into dwords only where memory, a call or a packed instruction asks for it.
//
// All new instructions go through one builder that folds, tracks known bits and reuses equal
// instructions that dominate, so the expansions here can be written naively. Blocks and edges stay.
//
// The work is done in layers, each of which embeds the one before and knows nothing of those after it:
//
//	builder     appends instructions, and finds those it has made before
//	integers    folds operations on i1, i32 and i64 by their known bits
//	numbers     does arithmetic on integers of any width
//	reals       does that on floats, converts, and divides
//	shapes      takes types apart, and packs vectors into dwords
//	storage     reaches memory, the frame and the function's inputs
//	source      reads the old function
//	lanes       rewrites its operations lane by lane
//	vectors     rewrites those that move elements, or load and store them
//	convention  passes arguments and results
//	legalizer   walks the function, and has the phis and the other intrinsics
package legalize

import (
	"slices"
	"strings"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/machine"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/passes/internal/callconv"
	"github.com/wavepipe/wavepipe/pipeline"
	"github.com/wavepipe/wavepipe/pipeline/analysis"
)

// Module offers legalize.
var Module = pipeline.Bundle(newPass)

func newPass(extra machine.Rules, quirks machine.Quirks, legality machine.Legality) (*pipeline.Pass, error) {
	added, err := ir.ParseIntrinsics(strings.Join(extra.Intrinsics, "\n"))
	return &pipeline.Pass{
		Name: "legalize",
		Doc:  "rewrite every type and operation into those the subtarget has, simplifying on the way",
		Options: []pipeline.Option{{
			Name: "fsub-as-fneg", Default: "true",
			Doc: "take -0.0 - x as a plain change of sign; otherwise it stays an instruction that canonicalizes",
		}, {
			Name: "ascending-stores", Doc: "make the pieces of a wide store from the lowest address up, not from the highest down",
		}},
		Needs: mir.MemoryLaidOut | mir.ABILowered | mir.Expanded | mir.Structured,
		Gives: mir.Legal, Precedes: mir.Legal,
		Preserves: analysis.Graphs,
		Func: func(c *pipeline.Context, f *ir.Func) error {
			l := pipeline.Scratch[legalizer](c)
			clear(l.loadedBits)
			l.usesQueue = c.Env.CodeObjectVersion == 4
			l.f, l.t, l.types, l.os, l.graph = f, c.Target, f.Module.Types, c.Env.OS, analysis.CFG.Of(c)
			l.role, l.mode, l.fsubAsFneg = callconv.RoleOf(f), callconv.ModeOf(f), c.Bool("fsub-as-fneg")
			l.strict, l.dynamicMode = f.Attrs.Fn.Has("strictfp"), callconv.DynamicDenormals(f)
			l.promised = promisedFlags(f)
			l.ascendingStores = c.Bool("ascending-stores")
			l.preloaded = callconv.Preloaded(f, c.Target, c.Env.OS)
			if spare := pipeline.Scratch[ir.Body](c); spare.NumValues() > 0 {
				l.old, *spare = *spare, ir.Body{}
			}
			l.added, l.expression, l.quirks, l.legality = added, l.lower, &quirks, legality
			return l.run()
		},
	}, err
}

// promisedFlags returns the fast-math flags that a function's attributes give to all its operations.
func promisedFlags(f *ir.Func) (flags ir.Flags) {
	for _, a := range f.Attrs.Fn {
		switch {
		case a.Text != "true":
		case a.Key == "no-nans-fp-math":
			flags |= ir.NoNaNs
		case a.Key == "no-signed-zeros-fp-math":
			flags |= ir.NoSignedZeros
		}
	}
	return flags
}

type value = ir.Value

// legalizer walks the old function, and hands each instruction to the layer that knows it.
type legalizer struct {
	convention
	added []*ir.Intrinsic // by the subtarget
	phis  []pendingPhi
}

// pendingPhi is an old phi and the new ones that stand for it, which still lack their operands.
type pendingPhi struct {
	old  value
	phis []value
}

// A shorter list than longList, of parts or of fields, costs too little to keep account of.
const longList = 32

// maxParts bounds the scalars in one value.
const maxParts = 1 << 16

func (l *legalizer) run() (err error) {
	defer func() {
		if r := recover(); r != nil {
			refused, ok := r.(refusal)
			if !ok {
				panic(r)
			}
			err = refused.err
		}
	}()
	f := l.f
	l.surveyUses(&f.Body)
	f.Rebuild(&l.old)
	f.GrowBlocks(l.old.NumBlocks())
	for f.NumBlocks() < l.old.NumBlocks() {
		f.NewBlock()
	}
	f.Layout = append(f.Layout, l.old.Layout...)
	f.Grow(2*l.old.NumValues(), 4*l.old.NumValues())
	l.phis, l.current = l.phis[:0], 0
	l.parts.reset(l.old.NumValues())
	l.lists.Reset()
	clear(l.fieldStarts)
	l.resetBuilder()
	l.block = f.Entry()
	l.startFrame(l.argumentAlign)
	l.receiveArguments()
	terminators := l.room(len(f.Layout))
	for _, l.block = range f.Layout {
		if l.graph.IsHeader(l.block) {
			l.beforeLastLoop = f.NumValues()
		}
		for _, v := range l.old.Insts(l.block) {
			if l.demand[v] == 0 {
				continue
			}
			in := l.old.Inst(v)
			l.current, l.position = v, in.Position
			if in.Type.Elem().Bits() > 64 {
				l.checkWide(in)
			}
			l.parts.set(v, l.lower(v, in.Op))
		}
		terminators = append(terminators, l.terminator)
	}
	l.finishPhis(terminators)
	l.finishFrame()
	l.sweeper.Sweep(l.f) // the naive expansions leave plenty
	return nil
}

// checkWide refuses an operation on wide integers that would become an absurd amount of code.
func (l *legalizer) checkWide(in *ir.Inst) {
	const maxWork = 1 << 14
	work := l.countParts(in.Type)
	if in.Op == ir.Mul {
		work *= limbs(in.Type.Elem())
	}
	if work > maxWork {
		l.refuse("%s takes %d operations on 32-bit parts, and the limit is %d", l.old.Describe(l.current), work, maxWork)
	}
}

// lower rewrites an instruction or constant expression and returns its parts.
func (l *legalizer) lower(v value, op ir.Op) []value {
	switch op {
	case ir.Br, ir.CondBr:
		var cond []value
		if op == ir.CondBr {
			cond = l.get(l.old.Arg(v, 0))
		}
		l.terminator = l.unplaced(op, ir.Void, cond...)
		l.f.SetTargets(l.terminator, l.old.Targets(v)...)
		return nil
	case ir.Ret:
		l.returnResults(v)
		return nil
	case ir.Phi:
		return l.phi(v)
	case ir.Select:
		if extreme := l.chosenExtreme(v); extreme != ir.Invalid {
			return l.lanewise(v, extreme, l.old.Args(v)[1:])
		}
		if x := l.chosenMagnitude(v); x != 0 {
			return l.lanewise(v, ir.Abs, l.list(x, x))
		}
		return l.selectValue(v)
	case ir.Freeze:
		return l.freeze(v)
	case ir.BitCast:
		from := l.old.Arg(v, 0)
		return l.reinterpret(l.old.Type(from), l.old.Type(v), l.get(from))
	case ir.ExtractElement, ir.InsertElement, ir.ShuffleVector, ir.ExtractValue, ir.InsertValue,
		ir.VectorReverse, ir.VectorExtract, ir.VectorInsert:
		return l.rearrange(v, op)
	case ir.GetRounding, ir.SetRounding:
		return l.roundingMode(v, op)
	case ir.GetFPEnv, ir.SetFPEnv, ir.GetFPMode, ir.SetFPMode:
		return l.floatEnvironment(v, op)
	case ir.AMDCastNonNull:
		return l.lanewise(v, ir.AddrSpaceCast, l.old.Args(v))
	case ir.Alloca:
		return l.list(l.alloca(v))
	case ir.Load:
		return l.load(v)
	case ir.Store:
		l.store(v)
		return nil
	case ir.AtomicRMW, ir.CmpXchg, ir.Fence:
		return l.atomic(v, op)
	case ir.Call:
		if callee := l.old.Callee(v); callee != nil && strings.HasPrefix(callee.Name, "llvm.") {
			if size := l.launchSize(v, callee.Name); size != 0 {
				return l.list(size)
			}
			return l.addedIntrinsic(v, callee.Name)
		}
		if l.old.IsUndefined(l.old.Arg(v, 0)) { // which cannot happen
			return l.filled(l.old.Type(v), l.f.Undef)
		}
		return l.call(v)
	}
	switch {
	case op == ir.GEP:
		return l.elementPointers(v)
	case op.Is(ir.OpLanewise):
		return l.lanewise(v, op, l.old.Args(v))
	case op.Is(ir.OpConstrained) && op.Base() == ir.FCmp:
		return l.constrainedCompare(v)
	case op.Is(ir.OpConstrained):
		isMode := func(arg value) bool { return l.old.Op(arg) == ir.MetadataArg }
		return l.lanewise(v, op.Base(), l.old.Args(v)[:slices.IndexFunc(l.old.Args(v), isMode)])
	case op.Is(ir.OpReduces):
		return l.reduce(v, op.Base())
	case op.Is(ir.OpBuffer):
		return l.bufferAccess(v, op)
	case op.Is(ir.OpDwordwise):
		return l.dwordwise(v, op)
	case op.Is(ir.OpIdentity):
		return l.get(l.old.Arg(v, 0))
	case op.IsIntrinsic():
		return l.intrinsic(v, op)
	}
	return l.unsupported()
}
