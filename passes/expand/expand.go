// Package expand replaces the operations that need control flow of their own by loops and branches.
package expand

import (
	"slices"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/ir/edit"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/machine"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/passes/internal/callconv"
	"github.com/wavepipe/wavepipe/pipeline"
)

// Module offers expand.
var Module = pipeline.Bundle(newPass)

func newPass(quirks machine.Quirks, legality machine.Legality) *pipeline.Pass {
	return &pipeline.Pass{
		Name: "expand",
		Doc:  "make loops of memory intrinsics, missing atomics, long divisions, frem, and indirect and tail calls, and pass variable arguments",
		Options: []pipeline.Option{
			{
				Name: "whole-wave", Default: "true",
				Doc: "do an atomic, a reduction or an indirect call once where the lanes agree on its operands",
			},
			{Name: "short-division", Default: "true", Doc: "divide in 32 bits when 64-bit operands fit them"},
		},
		Gives:    mir.Expanded,
		Precedes: mir.Structured,
		Func: func(c *pipeline.Context, f *ir.Func) error {
			e := pipeline.Scratch[expander](c)
			*e = expander{Builder: ir.Builder{Func: f}, c: c, f: f, t: c.Target, os: c.Env.OS, quirks: &quirks, legality: legality}
			changed := e.planTailCalls()
			e.findForeign()
			e.findUnread()
			if e.shortDivision = c.Bool("short-division"); c.Bool("whole-wave") {
				e.findAgreement()
			}
			for _, b := range f.Layout {
				if slices.ContainsFunc(f.Insts(b), func(v value) bool { return e.expansion(v) != nil }) {
					e.rebuild(b)
				}
			}
			if e.replaced != nil {
				f.ReplaceAll(e.replaced)
				if len(e.lists) > 0 {
					e.promoteLists()
				}
			} else if !changed {
				c.Unchanged()
			}
			return e.err
		},
	}
}

type value = ir.Value

// expander builds at the end of what has been rebuilt of a block so far.
type expander struct {
	ir.Builder
	c             *pipeline.Context
	f             *ir.Func
	t             *isa.Target
	quirks        *machine.Quirks
	legality      machine.Legality
	os            pipeline.OS
	shortDivision bool // 64-bit divisions may try 32 bits first
	replaced      []value
	notPrivate    value      // the atomic whose pointer has just been tested
	buffer        value      // for the variable arguments of calls
	lists         []value    // the variables that hold a va_list
	searched      value      // how many values are known to be no whole-wave ones
	divisions     []division // made so far for the block being rebuilt
	recursive     bool       // the function calls itself
	foreign       []string
	agreement     []int32  // by value, if any was worth finding: how many of its first operands are uniform
	uses          []uint32 // where it matters whether an atomic's result is read
	unreadClone   value
	err           error
}

// expansion returns the function that builds v's replacement and returns its result, or nil if v can stay.
func (e *expander) expansion(v value) func(*expander, value) value {
	if e.foreign != nil && e.isForeign(e.f.Op(v)) {
		return (*expander).trapInstead
	}
	switch in := e.f.Inst(v); in.Op {
	case ir.Memcpy, ir.MemcpyInline, ir.Memmove, ir.Memset, ir.MemsetInline:
		return (*expander).transfer
	case ir.MaskedLoad, ir.MaskedGather, ir.MaskedStore, ir.MaskedScatter:
		return (*expander).masked
	case ir.AtomicRMW, ir.CmpXchg:
		if e.agreed(v) && e.combinable(v) != ir.Invalid && (in.Type != ir.Float || e.unread(v)) {
			return (*expander).onceForTheWave
		} else if e.gathers(v) {
			return (*expander).gatherFirst
		} else if !e.nativeAtomic(v) {
			return (*expander).atomic
		}
	case ir.UDiv, ir.SDiv, ir.URem, ir.SRem:
		if in.Type.Elem().Bits() > 64 {
			return func(e *expander, v value) value { return e.byLane(v, e.longDivision) }
		} else if e.shortDivision && e.mayBeShort(v) {
			return (*expander).shortcutDivision
		}
	case ir.SDivFix, ir.UDivFix, ir.SDivFixSat, ir.UDivFixSat:
		return func(e *expander, v value) value {
			scale, _ := e.f.IntValue(e.f.Arg(v, 2))
			return e.byLane(v, func(op ir.Op, x, y value) value {
				return e.fixedQuotient(op, x, y, min(scale, uint64(e.f.Type(x).Bits())))
			})
		}
	case ir.FRem:
		if in.Flags.Has(ir.ApproxFunc) && in.Type.Elem() != ir.FP128 {
			return (*expander).roughRemainder
		} else if in.Type.Elem() != ir.FP128 {
			return func(e *expander, v value) value { return e.byLane(v, e.floatRemainder) }
		}
	case ir.CttzElements:
		if e.f.Type(e.f.Arg(v, 0)).Elem().IsInt() && in.Type.IsInt() {
			return (*expander).firstNonZero
		}
	case ir.Alloca:
		if !e.f.Op(e.f.Arg(v, 0)).IsConst() {
			return (*expander).dynamicAlloca
		}
	case ir.MemsetPattern:
		return (*expander).repeatPattern
	case ir.VAStart, ir.VAEnd, ir.VACopy, ir.VAArg:
		return (*expander).walkList
	case ir.Call:
		if e.comparesMemory(v) {
			return (*expander).compareMemory
		}
		if e.f.Module.Types.IsVariadic(in.FuncType()) && e.f.Op(e.f.Arg(v, 0)) != ir.InlineAsm {
			return (*expander).variadicCall
		}
		if e.isIndirect(v) && in.Flags&ir.MustTail == 0 && !e.agreedOn(v, 1) {
			return (*expander).indirectCall
		}
	case ir.Trap, ir.UBSanTrap:
		if callconv.HandlesTraps(e.t, e.os) && e.quirks.TrapIgnoredBug {
			return (*expander).haltingTrap
		}
	default:
		if expand := e.waveExpansion(in); expand != nil {
			return expand
		}
		t, onFloats := in.Type, in.Op.Base().TakesFastMath() && !in.Op.Base().Is(ir.OpMinMax)
		if in.Op.Is(ir.OpWaveReduces) && (onFloats && t.IsFloat() || !onFloats && t.IsInt() && t.Bits() <= 64) {
			return (*expander).waveReduction
		}
	}
	return nil
}

func (e *expander) rebuild(b ir.Block) {
	f := e.f
	if e.replaced == nil {
		e.replaced = make([]value, f.NumValues())
	}
	insts := slices.Clone(f.Insts(b))
	f.SetInsts(b, nil)
	e.Block, e.divisions = b, e.divisions[:0]
	if b == f.Entry() { // they would cease to be static in a later block
		static := func(v value) bool { return f.Op(v) == ir.Alloca && e.expansion(v) == nil }
		for _, v := range insts {
			if static(v) {
				f.Append(b, v)
			}
		}
		insts = slices.DeleteFunc(insts, static)
	}
	for _, v := range insts {
		if expand := e.expansion(v); expand == nil {
			f.Append(e.Block, v)
		} else {
			e.Position = f.Inst(v).Position
			e.replaced[v] = expand(e, v)
		}
	}
	for _, succ := range f.Succs(e.Block) {
		edit.RenameIncoming(f, succ, b, e.Block)
	}
}

// keep puts v itself at the end of the block.
func (e *expander) keep(v value) { e.f.Append(e.Block, v) }

func (e *expander) constant(like value, n int64) value { return e.f.ConstSigned(e.f.Type(like), n) }

// loop repeats a body, which is given the carried values and returns their next ones and whether to go round again.
func (e *expander) loop(initial []value, body func(carried []value) (next []value, again value)) []value {
	f, before, header := e.f, e.Block, e.f.AddBlock()
	e.Br(header)
	e.Block = header
	carried := make([]value, len(initial))
	for i, v := range initial {
		carried[i] = edit.NewPhi(f, header, f.Type(v), []value{v}, []ir.Block{before})
	}
	next, again := body(carried)
	for i, phi := range carried {
		f.AddIncoming(phi, next[i], e.Block)
	}
	exit := f.AddBlock()
	e.CondBr(again, header, exit)
	e.Block = exit
	return next
}

// branch runs one of two bodies and returns its result, if they have one.
func (e *expander) branch(cond value, ifTrue, ifFalse func() value) value {
	f := e.f
	ends, join := []ir.Block{f.AddBlock(), f.AddBlock()}, f.AddBlock()
	e.CondBr(cond, ends[0], ends[1])
	results := make([]value, 2)
	for i, body := range [...]func() value{ifTrue, ifFalse} {
		e.Block = ends[i]
		results[i] = body()
		ends[i] = e.Block
		e.Br(join)
	}
	if e.Block = join; results[0] == 0 || f.Type(results[0]) == ir.Void {
		return 0
	}
	return edit.NewPhi(f, join, f.Type(results[0]), results, ends)
}

func just(v value) func() value { return func() value { return v } }

// byLane applies a scalar expansion to each lane of a binary operation.
func (e *expander) byLane(v value, scalar func(op ir.Op, x, y value) value) value {
	f, t := e.f, e.f.Type(v)
	if !t.IsVector() {
		return scalar(f.Op(v), f.Arg(v, 0), f.Arg(v, 1))
	}
	result := f.Poison(t)
	for lane := range t.Lanes() {
		i := f.ConstInt(ir.I32, uint64(lane))
		result = e.InsertElement(result, scalar(f.Op(v), e.ExtractElement(f.Arg(v, 0), i), e.ExtractElement(f.Arg(v, 1), i)), i)
	}
	return result
}

// firstNonZero returns the index of a vector's first element that is not zero, or its length.
func (e *expander) firstNonZero(v value) value {
	f, vector := e.f, e.f.Arg(v, 0)
	lanes := f.Type(vector).Lanes()
	index := e.constant(v, int64(lanes))
	for lane := lanes - 1; lane >= 0; lane-- {
		x := e.ExtractElement(vector, f.ConstInt(ir.I32, uint64(lane)))
		index = e.Select(e.Cmp(ir.IntNE, x, e.constant(x, 0)), e.constant(v, int64(lane)), index)
	}
	return index
}

// indirectCall calls each distinct target in turn, with the lanes that want it.
func (e *expander) indirectCall(v value) value {
	f, target := e.f, e.f.Arg(v, 0)
	var result value
	e.loop(nil, func([]value) ([]value, value) {
		first := e.Op(ir.AMDReadFirstLane, target)
		mine := e.Cmp(ir.IntEQ, target, first)
		var otherwise value
		if f.Type(v) != ir.Void {
			otherwise = f.Poison(f.Type(v))
		}
		result = e.branch(mine, func() value {
			call := f.Clone(&f.Body, v, append([]value{first}, f.Args(v)[1:]...)...)
			e.keep(call)
			return call
		}, just(otherwise))
		return nil, e.Op(ir.Xor, mine, f.Bool(true))
	})
	return result
}

// dynamicAlloca gives every lane as much as the most demanding one, since the wave has one stack pointer.
func (e *expander) dynamicAlloca(v value) value {
	f, count, mask := e.f, e.resize(e.f.Arg(v, 0), ir.I32), ir.Int(e.t.WaveSize)
	most := e.loop([]value{e.Op(ir.AMDReadFirstLane, count)}, func(carried []value) ([]value, value) {
		larger := e.Emit(ir.AMDBallot, mask, e.Cmp(ir.IntUGT, count, carried[0]))
		found := e.Cmp(ir.IntNE, larger, f.Zero(mask))
		lane := e.resize(e.Op(ir.Cttz, larger, f.Bool(false)), ir.I32)
		return []value{e.Select(found, e.Op(ir.AMDReadLane, count, lane), carried[0])}, found
	})
	f.SetArg(v, 0, most[0])
	e.keep(v)
	return 0
}

// resize truncates or zero-extends an integer.
func (e *expander) resize(x value, to ir.Type) value {
	switch from := e.f.Type(x); {
	case from.Bits() < to.Bits():
		return e.Cast(ir.ZExt, x, to)
	case from.Bits() > to.Bits():
		return e.Cast(ir.Trunc, x, to)
	}
	return x
}
