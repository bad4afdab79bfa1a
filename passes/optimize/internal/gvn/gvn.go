// Package gvn removes computations and loads whose result is already at hand.
//
// Blocks are visited down the dominator tree, with one table from an expression to its latest instance,
// and one from an address to the latest access. That access serves a load if no write between the two may
// change what it reads. Every search back through writes has a fixed budget.
package gvn

import (
	"slices"

	"github.com/wavepipe/wavepipe/internal/leaf/table"
	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/ir/alias"
	"github.com/wavepipe/wavepipe/ir/edit"
	"github.com/wavepipe/wavepipe/passes/optimize/internal/ssa"
	"github.com/wavepipe/wavepipe/pipeline"
)

type numberer struct {
	*ssa.Editor
	*alias.Analysis
	global bool

	values, accesses edit.Twins
	notes            []note // by value

	versions []version
	writes   table.Groups[ir.Value] // by block
	joined   []ir.Value
	out      []int32 // the version at the end of each block
	between  []ir.Block
}

// note is what is remembered of a value.
type note struct {
	// Of an access, earlier is the one before it at the same address. Of a constant it is the first of its equals.
	earlier ir.Value
	version int32    // of memory after an access
	decided ir.Block // of a condition, the latest block that branches on it
	filled  bool     // of an object, that a write of several elements went to it
}

func mix(h, x uint64) uint64 { return (h ^ h>>29 ^ x) * 0x9e3779b97f4a7c15 }

func (n *numberer) note(v ir.Value) *note {
	if int(v) >= len(n.notes) {
		n.notes = table.Grown(n.notes, n.NumValues())
	}
	return &n.notes[v]
}

// Run is the gvn pass.
func Run(e *ssa.Editor) { run(e, true) }

// EarlyCSE is the early-cse pass, which forgets memory wherever paths meet.
func EarlyCSE(e *ssa.Editor) { run(e, false) }

func run(e *ssa.Editor, global bool) {
	n := pipeline.Scratch[numberer](e.Context)
	n.Editor, n.Analysis, n.global = e, e.Aliases(), global
	n.notes, n.out = table.Sized(n.notes, e.NumValues()), table.Sized(n.out, e.NumBlocks())
	n.versions, n.joined = append(table.Room(n.versions, e.NumValues()), version{}), n.joined[:0]
	n.writes.Reset(e.NumBlocks())
	for _, b := range e.Layout {
		for _, v := range e.Insts(b) {
			if op := e.Op(v); (op.Effects()&(ir.Reads|ir.Writes) != 0 || op.Is(ir.OpBuffer)) && e.Effects(v)&ir.Writes != 0 {
				n.writes.Add(int(b), v)
			}
		}
	}
	n.writes.Finish()
	n.values.Reset(e.NumValues())
	n.accesses.Reset(e.NumValues())
	for _, b := range e.DominatorOrder() {
		n.block(b)
	}
	if e.Commit() {
		e.DeadCode()
	}
}

func (n *numberer) block(b ir.Block) {
	memory, writes := n.entering(b), n.writes.Of(int(b))
	for _, v := range n.Insts(b) {
		op := n.Op(v)
		for i, arg := range n.Refresh(v) {
			if in := n.Inst(arg); in.Op == ir.ConstAggregate || in.Op == ir.ConstExpr {
				n.SetArg(v, i, n.constant(arg))
			} else if in.Type == ir.I1 && op != ir.Phi {
				outcome := n.outcome(arg, b)
				n.SetArg(v, i, outcome)
			}
		}
		n.Forget(v)
		switch {
		case len(writes) > 0 && writes[0] == v:
			memory, writes = n.write(v, memory), writes[1:]
		case op == ir.Load && n.IsPlain(v):
			n.load(v, memory)
		case op == ir.CondBr:
			if cond := n.Arg(v, 0); !n.IsConst(cond) {
				n.note(cond).decided = b
			}
		case op == ir.Phi || n.IsPure(v):
			if twin := n.twin(v); n.reaches(*twin, b) {
				n.merge(*twin, v)
			} else if op != ir.SRem && op != ir.URem {
				*twin = v
			} else if !n.fromQuotient(v) {
				*n.twin(v) = v
			}
		}
	}
	n.out[b] = memory
}

// fromQuotient makes a remainder from the quotient of the same operands, if that is at hand.
func (n *numberer) fromQuotient(v ir.Value) bool {
	in, x, y := n.Inst(v), n.Arg(v, 0), n.Arg(v, 1)
	remainder, t := in.Op, in.Type
	if in.Op = ir.UDiv; remainder == ir.SRem {
		in.Op = ir.SDiv
	}
	quotient := *n.twin(v)
	found := n.reaches(quotient, in.Block) && !n.Inst(quotient).Flags.Has(ir.Exact)
	if in.Op = remainder; !found || n.IsConst(y) || n.IsUndefined(x) {
		return false
	}
	at := n.Before(v)
	n.Replace(v, at.Emit(ir.Sub, t, x, at.Emit(ir.Mul, t, quotient, y)))
	return true
}

// outcome returns a condition's value if a branch on the way to b has settled it, and else the condition.
func (n *numberer) outcome(cond ir.Value, b ir.Block) ir.Value {
	if from := n.note(cond).decided; from != 0 {
		for i, to := range n.Succs(from) {
			if len(n.Graph.Preds(to)) == 1 && n.Graph.Dominates(to, b) {
				return n.Bool(i == 0)
			}
		}
	}
	return cond
}

func (n *numberer) reaches(v ir.Value, b ir.Block) bool {
	return v != 0 && n.Graph.Dominates(n.Inst(v).Block, b)
}

// constant returns the first of the equal vectors, which the IR does not intern.
func (n *numberer) constant(v ir.Value) ir.Value {
	if n.note(v).earlier == 0 {
		twin := n.twin(v)
		if *twin == 0 || n.Inst(*twin).Flags != n.Inst(v).Flags {
			*twin = v
		}
		n.note(v).earlier = *twin
	}
	return n.note(v).earlier
}

func (n *numberer) commutes(v ir.Value) bool { return n.Op(v).Effects()&ir.Commutes != 0 }

// twin returns the place of the latest value that is equal to v.
func (n *numberer) twin(v ir.Value) *ir.Value {
	in, args, newest := n.Inst(v), n.Args(v), ir.Value(0)
	h := mix(uint64(in.Op)<<32, uint64(in.Type))
	if in.Op == ir.Phi {
		h = mix(h, uint64(in.Block))
	} else {
		h = mix(h, in.Aux)
	}
	if n.commutes(v) {
		newest = max(args[0], args[1])
		h, args = mix(h, uint64(min(args[0], args[1]))<<32|uint64(newest)), args[2:]
	}
	for _, arg := range args {
		h, newest = mix(h, uint64(arg)), max(newest, arg)
	}
	return n.values.Find(newest, uint32(h>>32), func(other ir.Value) bool { return n.equal(other, v) })
}

func (n *numberer) equal(v, w ir.Value) bool {
	a, b, x, y := n.Inst(v), n.Inst(w), n.Args(v), n.Args(w)
	switch {
	case a.Op != b.Op || a.Type != b.Type:
		return false
	case a.Op == ir.Phi:
		return a.Block == b.Block && slices.Equal(x, y) && slices.Equal(n.Targets(v), n.Targets(w))
	case n.commutes(v) && x[0] == y[1] && x[1] == y[0]:
		x, y = x[2:], y[2:]
	}
	return a.Aux == b.Aux && slices.Equal(x, y)
}

// merge lets an earlier instruction stand for v, with only the promises that both make.
func (n *numberer) merge(earlier, v ir.Value) {
	n.Inst(earlier).Flags &= n.Inst(v).Flags
	for _, a := range n.Attachments(earlier) {
		if n.Attached(v, a.Kind) != a.Node {
			n.DropMetadata(earlier, a.Kind)
		}
	}
	if attrs := n.CallAttrs(earlier); n.Op(v).IsIntrinsic() && !slices.Equal(attrs.Ret, n.CallAttrs(v).Ret) {
		n.Speculated(earlier)
	}
	n.Replace(v, earlier)
}
