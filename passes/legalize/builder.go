package legalize

import (
	"fmt"
	"slices"

	"github.com/wavepipe/wavepipe/internal/leaf/table"
	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/ir/cfg"
	"github.com/wavepipe/wavepipe/ir/edit"
	"github.com/wavepipe/wavepipe/ir/known"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/machine"
)

// builder appends instructions to the new body, and finds those it has made before.
type builder struct {
	f        *ir.Func
	t        *isa.Target
	quirks   *machine.Quirks
	legality machine.Legality
	types    *ir.Types
	graph    *cfg.Graph[ir.Block]
	// old is the function as it was, and current the instruction of it that is being rewritten.
	old     ir.Body
	current value
	strict  bool // the floating-point mode may change, so float operations stay where and as they are
	lists   table.Arena[value]

	block      ir.Block
	terminator value // waits here until the block's phi operands have been made
	position   ir.Position

	seen edit.Twins // the pure instructions
	// beforeLastLoop is how many values there were when the latest loop began.
	beforeLastLoop int
	bits           known.Table
	sweeper        edit.Sweeper
	work           []value
}

func (l *builder) resetBuilder() {
	l.seen.Reset(2 * l.old.NumValues())
	l.bits.Reset(l.f)
	l.bits.Expect(2 * l.old.NumValues())
	l.sweeper.KeepCalls = true
	l.position, l.beforeLastLoop = ir.Position{Line: uint32(l.f.Line)}, 0
}

func (l *builder) unplaced(op ir.Op, t ir.Type, args ...value) value {
	v := l.f.New(op, t, args...)
	l.f.Inst(v).Position = l.position
	return v
}

// effect appends an instruction that is never merged with another.
func (l *builder) effect(op ir.Op, t ir.Type, args ...value) value {
	v := l.unplaced(op, t, args...)
	l.f.Append(l.block, v)
	l.f.Inst(v).Flags |= l.old.Inst(l.current).Flags & ir.FactBesideCopies
	if op == ir.AMDSBarrier {
		l.f.Inst(v).Flags |= l.old.Inst(l.current).Flags & ir.FactUnclobbered
	}
	return v
}

// pure returns an instruction as it is given, without folding.
func (l *integers) pure(op ir.Op, t ir.Type, args ...value) value {
	return l.emit(op, t, 0, 0, args...)
}

// twin returns the place of the pure instruction that was last made with these operands.
func (l *builder) twin(op ir.Op, t ir.Type, aux uint64, args []value) *value {
	const odd = 0x9e3779b97f4a7c15
	h, newest := (uint64(op)<<32|uint64(t)+aux)*odd, value(0)
	for _, arg := range args {
		h, newest = (h^h>>29^uint64(arg))*odd, max(newest, arg)
	}
	return l.seen.Find(newest, uint32(h>>32), func(v value) bool {
		in := l.f.Inst(v)
		return in.Op == op && in.Type == t && in.Aux == aux && slices.Equal(l.f.Args(v), args)
	})
}

// emit returns an equal instruction that dominates this place, or else appends one.
func (l *integers) emit(op ir.Op, t ir.Type, aux uint64, flags ir.Flags, args ...value) value {
	twin := l.twin(op, t, aux, args)
	if v := *twin; v != 0 {
		in := l.f.Inst(v)
		if (in.Block == l.block || l.graph.Dominates(in.Block, l.block) && worthKeeping(op, t)) && !l.stale(v) && (!l.strict || !t.Elem().IsFloat()) {
			in.Flags &= flags
			return v
		}
	}
	v := l.effect(op, t, args...)
	in := l.f.Inst(v)
	in.Aux, in.Flags, *twin = aux, flags, v
	if t == ir.I32 {
		l.bits.Learn(v)
	}
	return v
}

// made returns an instruction of the current block with just these operands, or 0.
func (l *builder) made(op ir.Op, t ir.Type, args ...value) value {
	if v := *l.twin(op, t, 0, args); v != 0 && l.f.Inst(v).Block == l.block {
		return v
	}
	return 0
}

// stale reports whether a value is a scaled index that has waited so long, or through a loop, that its registers are worth one instruction.
func (l *builder) stale(v value) bool {
	const furthest = 150
	in := l.f.Inst(v)
	switch {
	case in.Op != ir.Shl:
		return false
	case in.Block == l.block:
		return in.Type == ir.I64 && l.f.NumValues()-int(v) > furthest && l.f.Op(l.f.Arg(v, 0)) == ir.Join
	}
	return in.Type == ir.I32 && int(v) < l.beforeLastLoop && l.graph.LoopOf(l.block) == cfg.NoLoop
}

// worthKeeping reports whether a value is better held from another block than made again.
func worthKeeping(op ir.Op, t ir.Type) bool {
	return t != ir.I1 && op != ir.SymbolAddress && (op != ir.Join || t.Bits() >= 256)
}

// beforeLoop builds a function of x, which must be safe to run in vain, before the current loop if x is known there.
func (l *builder) beforeLoop(build func(value) value, x value) value {
	here, loop := l.block, l.graph.LoopOf(l.block)
	if home := l.f.Inst(x).Block; loop != cfg.NoLoop && home != 0 && !l.graph.Contains(loop, home) {
		l.block = l.graph.Idom(l.graph.Header(loop))
	}
	result := build(x)
	l.block = here
	return result
}

func (l *builder) i32(n uint32) value { return l.f.ConstInt(ir.I32, uint64(n)) }
func (l *builder) int(n int) value    { return l.i32(uint32(n)) }
func (l *builder) i64(n uint64) value { return l.f.ConstInt(ir.I64, n) }

// like returns a constant of the same type as x.
func (l *builder) like(x value, n int64) value { return l.f.ConstSigned(l.f.Type(x), n) }

func (l *builder) undef() value { return l.f.Undef(ir.I32) }

// number returns the value of a constant integer.
func (l *builder) number(v value) (uint64, bool) {
	in := l.f.Inst(v)
	return in.Aux, in.Op == ir.ConstInt
}

func (l *builder) is(v value, n uint64) bool {
	got, ok := l.number(v)
	return ok && got == n
}

func (l *builder) isUndef(v value) bool { return l.f.Op(v) == ir.Undef }

// withConstant matches op(x, constant).
func (l *builder) withConstant(v value, op ir.Op) (x value, c uint64, ok bool) {
	if l.f.Op(v) != op {
		return 0, 0, false
	}
	c, ok = l.number(l.f.Arg(v, 1))
	return l.f.Arg(v, 0), c, ok
}

// refuse reports that the current instruction cannot be compiled. It does not return.
func (l *builder) refuse(format string, args ...any) []value {
	in := l.old.Inst(l.current)
	panic(refusal{&ir.Error{File: l.f.Module.File, Line: max(int(in.Line), l.f.Line), Col: int(in.Col), Func: l.f.Name, Msg: fmt.Sprintf(format, args...)}})
}

func (l *builder) unsupported() []value {
	return l.refuse("cannot compile %s for %s", l.old.Describe(l.current), l.t.Name)
}

func (l *builder) list(values ...value) []value {
	return append(l.room(len(values)), values...)
}

// room returns an empty list that can take n values.
func (l *builder) room(n int) []value { return l.blank(n)[:0] }

// blank returns a list of n values that are yet to be set.
func (l *builder) blank(n int) []value {
	if n >= longList {
		l.f.Module.Budget.Spend(n / ir.OperandsPerStep)
	}
	return l.lists.Take(n)
}

// refusal unwinds the expansion that has met something it cannot compile.
type refusal struct{ err error }

func (l *builder) can(op isa.Op) bool { return l.legality(l.t, op) }
