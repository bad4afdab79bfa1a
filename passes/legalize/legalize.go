// Package legalize rebuilds a function from the types and operations that the selector has rules for.
//
// Each value becomes a list of parts, one for each scalar in it. A part is an i1, an i32, an i64 or
// a float. Pointers become integers. An integer narrower than its part has arbitrary bits above its
// width, which operations clear when they need to; one wider than 64 bits is several i32 parts.
// Vectors are packed into dwords only where memory, a call or a packed instruction asks for it.
//
// All new instructions go through one builder that folds, tracks known bits and reuses equal
// instructions that dominate, so the expansions here can be written naively. Blocks and edges stay.
package legalize

import (
	"fmt"
	"slices"

	"github.com/wavepipe/wavepipe/internal/leaf/table"
	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/ir/cfg"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/passes/internal/callconv"
	"github.com/wavepipe/wavepipe/pipeline"
	"github.com/wavepipe/wavepipe/pipeline/analysis"
)

// Module offers legalize.
var Module = pipeline.Offer(&pipeline.Pass{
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
		l.f, l.t, l.types, l.os, l.graph = f, c.Target, f.Module.Types, c.Env.OS, analysis.CFG.Of(c)
		l.role, l.mode, l.fsubAsFneg = callconv.RoleOf(f), callconv.ModeOf(f), c.Bool("fsub-as-fneg")
		l.strict, l.dynamicMode = f.Attrs.Fn.Has("strictfp"), callconv.DynamicDenormals(f)
		l.ascendingStores = c.Bool("ascending-stores")
		l.preloaded = callconv.Preloaded(f, c.Target, c.Env.OS)
		if spare := pipeline.Scratch[ir.Body](c); spare.NumValues() > 0 {
			l.old, *spare = *spare, ir.Body{}
		}
		return l.run()
	},
})

type value = ir.Value

type legalizer struct {
	f         *ir.Func
	old       ir.Body
	t         *isa.Target
	types     *ir.Types
	os        pipeline.OS
	graph     *cfg.Graph[ir.Block]
	role      mir.Role
	mode      mir.Mode
	preloaded int // dwords of a kernel's arguments

	strict                      bool // the floating-point mode may change, so float operations stay where and as they are
	dynamicMode                 bool
	fsubAsFneg, ascendingStores bool

	builder
	survey
	frame

	current     value     // the old instruction being rewritten
	parts       [][]value // by old value
	lists       table.Arena[value]
	fieldStarts map[ir.Type][]int // of the long structs
	phis        []pendingPhi
	err         error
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

// refusal unwinds the expansion that has met something it cannot compile.
type refusal struct{ err error }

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
	for f.NumBlocks() < l.old.NumBlocks() {
		f.NewBlock()
	}
	f.Layout = append(f.Layout, l.old.Layout...)
	f.Grow(2*l.old.NumValues(), 4*l.old.NumValues())
	l.parts, l.phis, l.err, l.current = table.Sized(l.parts, l.old.NumValues()), l.phis[:0], nil, 0
	l.lists.Reset()
	clear(l.fieldStarts)
	l.resetBuilder()
	l.block = f.Entry()
	l.startFrame()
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
			if in.Type.Elem().Bits() > 64 && !l.fitsWide(in) {
				return l.err
			}
			if l.parts[v] = l.lower(v, in.Op); l.err != nil {
				return l.err
			}
		}
		terminators = append(terminators, l.terminator)
	}
	l.finishPhis(terminators)
	l.finishFrame()
	l.removeDead()
	return l.err
}

// fitsWide refuses an operation on wide integers that would become an absurd amount of code.
func (l *legalizer) fitsWide(in *ir.Inst) bool {
	const maxWork = 1 << 14
	work := l.countParts(in.Type)
	if in.Op == ir.Mul {
		work *= limbs(in.Type.Elem())
	}
	if work > maxWork {
		l.refuse("%s takes %d operations on 32-bit parts, and the limit is %d", l.old.Describe(l.current), work, maxWork)
	}
	return l.err == nil
}

// refuse reports that the current instruction cannot be compiled. It does not return.
func (l *legalizer) refuse(format string, args ...any) []value {
	in := l.old.Inst(l.current)
	panic(refusal{&ir.Error{File: l.f.Module.File, Line: max(int(in.Line), l.f.Line), Col: int(in.Col), Func: l.f.Name, Msg: fmt.Sprintf(format, args...)}})
}

func (l *legalizer) unsupported() []value {
	return l.refuse("cannot compile %s for %s", l.old.Describe(l.current), l.t.Name)
}

func (l *legalizer) list(values ...value) []value {
	return append(l.room(len(values)), values...)
}

// room returns an empty list that can take n values.
func (l *legalizer) room(n int) []value { return l.blank(n)[:0] }

// blank returns a list of n values that are yet to be set.
func (l *legalizer) blank(n int) []value {
	if n >= longList {
		l.f.Module.Budget.Spend(n / ir.OperandsPerStep)
	}
	return l.lists.Take(n)
}

// partType returns the type of the parts of a scalar.
func partType(t ir.Type) ir.Type {
	switch bits := t.Bits(); {
	case t == ir.I1 || t.IsFloat() && bits <= 64:
		return t
	case bits > 32 && bits <= 64:
		return ir.I64
	}
	return ir.I32
}

// limbs returns how many parts a scalar has.
func limbs(t ir.Type) int {
	if bits := t.Bits(); bits > 64 {
		return (bits + 31) / 32
	}
	return 1
}

// countParts returns how many parts a value has, or more than maxParts.
func (l *legalizer) countParts(t ir.Type) int {
	switch t.Kind() {
	case ir.ArrayKind:
		return int(min(l.types.Len(t), maxParts+1)) * min(l.countParts(l.types.Member(t, 0)), maxParts+1)
	case ir.StructKind:
		return l.partsBefore(t, len(l.types.Fields(t)))
	}
	if !t.Elem().IsScalar() {
		return 0
	}
	return t.Lanes() * limbs(t.Elem())
}

// leaves calls visit for each scalar or vector in a type, with its offset in memory and the index of its first part.
func (l *legalizer) leaves(t ir.Type, visit func(leaf ir.Type, offset uint64, first, end int)) {
	if n := l.countParts(t); n > maxParts {
		l.refuse("a value of type %s has more than %d scalars", l.types.String(t), maxParts)
	} else if n > 0 {
		l.walk(t, 0, 0, visit)
	}
}

func (l *legalizer) walk(t ir.Type, offset uint64, first int, visit func(ir.Type, uint64, int, int)) int {
	if n := l.countParts(t); n == 0 {
		return first
	} else if !t.IsAggregate() {
		visit(t, offset, first, first+n)
		return first + n
	}
	for i := range int(l.types.Len(t)) {
		first = l.walk(l.types.Member(t, i), offset+l.memberOffset(t, i), first, visit)
	}
	return first
}

func (l *legalizer) memberOffset(t ir.Type, i int) uint64 {
	if t.Kind() == ir.StructKind {
		return l.types.FieldOffset(t, i)
	}
	return uint64(i) * l.types.SizeOf(l.types.Member(t, 0))
}

// get returns the parts of an old value.
func (l *legalizer) get(v value) []value {
	if parts := l.parts[v]; parts != nil {
		return parts
	}
	parts := l.constant(v)
	if !slices.ContainsFunc(parts, func(p value) bool { return l.f.Op(p).IsInst() }) {
		l.parts[v] = parts // otherwise they are made again in each block that needs them
	}
	return parts
}

// arg returns the only part of an operand of v.
func (l *legalizer) arg(v value, i int) value { return l.get(l.old.Arg(v, i))[0] }

// immediate returns an operand that must be a constant.
func (l *legalizer) immediate(v value, i int) uint64 {
	n, _ := l.old.IntValue(l.old.Arg(v, i))
	return n
}

func (l *legalizer) constant(v value) []value {
	f, in := l.f, l.old.Inst(v)
	switch in.Op {
	case ir.ConstInt:
		if t := partType(in.Type); t != ir.I1 {
			return l.list(f.ConstSigned(t, ir.SignExtend(in.Aux, in.Type.Bits())))
		}
		return l.list(f.Bool(in.Aux != 0))
	case ir.ConstFloat:
		return l.list(f.ConstFloat(in.Type, in.Aux))
	case ir.ConstWide:
		parts := l.room(limbs(in.Type))
		for i := range cap(parts) {
			parts = append(parts, l.i32(uint32(l.old.Words(v)[i/2]>>(i%2*32))))
		}
		return parts
	case ir.ConstAggregate:
		parts := l.room(l.countParts(in.Type))
		for _, member := range l.old.Args(v) {
			parts = append(parts, l.get(member)...)
		}
		return parts
	case ir.Zero:
		return l.filled(in.Type, f.Zero)
	case ir.GlobalAddr:
		return l.list(l.globalAddress(l.old.GlobalOf(v)))
	case ir.ConstExpr:
		return l.lower(v, in.ExprOp())
	case ir.InlineAsm, ir.MetadataArg:
		return l.unsupported()
	}
	return l.filled(in.Type, f.Undef)
}

func (l *legalizer) filled(t ir.Type, with func(ir.Type) value) []value {
	parts := l.room(min(l.countParts(t), maxParts))
	l.leaves(t, func(leaf ir.Type, _ uint64, first, end int) {
		for range end - first {
			parts = append(parts, with(partType(leaf.Elem())))
		}
	})
	return parts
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
		return l.call(v)
	}
	if op >= ir.ReduceAdd && op <= ir.ReduceFMul {
		return l.reduce(v, op)
	}
	if op >= ir.Memcpy && op != ir.PtrMask && !lanewiseTarget(op) {
		return l.intrinsic(v, op)
	}
	return l.lanewise(v, op, l.old.Args(v))
}
