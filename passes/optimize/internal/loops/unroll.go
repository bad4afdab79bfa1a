package loops

import (
	"slices"
	"strings"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/ir/alias"
	"github.com/wavepipe/wavepipe/ir/edit"
	"github.com/wavepipe/wavepipe/ir/fold"
	"github.com/wavepipe/wavepipe/passes/optimize/internal/branches"
	"github.com/wavepipe/wavepipe/passes/optimize/internal/ssa"
)

const (
	mostTrips      = 1024
	pragmaLimit    = 16 << 10 // instructions
	largestResult  = 200_000
	longestCounter = 32 // instructions that the exit test depends on
)

// simulate runs the loop's counter on constants. It returns how often the header runs, or 0 if
// that is not known; the exiting block that decides it; and the instructions that are constant on each trip.
func simulate(e *ssa.Editor, l *loop) (trips int, exiting ir.Block, folded int) {
	const mostExits = 4
	for _, exiting := range slices.Backward(l.exiting[max(len(l.exiting)-mostExits, 0):]) {
		last := e.Terminator(exiting)
		if e.Op(last) != ir.CondBr || !e.Graph.Dominates(exiting, l.latch) || e.Graph.LoopOf(exiting) != l.id {
			continue
		}
		if counter := counterOf(e, l, e.Arg(last, 0)); counter != nil {
			if trips := count(e, l, last, counter); trips > 0 {
				return trips, exiting, len(counter) + 1
			}
		}
	}
	return 0, 0, 0
}

// counterOf returns, in order, the loop's instructions that a condition depends on, or nil if it depends on others.
func counterOf(e *ssa.Editor, l *loop, cond ir.Value) (ordered []ir.Value) {
	needed := []ir.Value{cond}
	for i := 0; i < len(needed); i++ {
		v := needed[i]
		home := e.Inst(v).Block
		if home == 0 || !e.Graph.Contains(l.id, home) || len(needed) > longestCounter || !e.IsPure(v) && (e.Op(v) != ir.Phi || home != l.header) {
			return nil
		}
		for _, arg := range e.Args(v) {
			if !e.IsConst(arg) && !slices.Contains(needed, arg) {
				needed = append(needed, arg)
			}
		}
	}
	for _, b := range l.blocks {
		for _, v := range e.Insts(b) {
			if slices.Contains(needed, v) {
				ordered = append(ordered, v)
			}
		}
	}
	return ordered
}

func count(e *ssa.Editor, l *loop, branch ir.Value, counter []ir.Value) int {
	now, before := make([]ir.Value, len(counter)), make([]ir.Value, len(counter))
	value := func(state []ir.Value, v ir.Value) ir.Value {
		if i := slices.Index(counter, v); i >= 0 {
			return state[i]
		}
		return v
	}
	var args []ir.Value
	for trip, from := 1, l.preheader; trip <= mostTrips; trip, from, now, before = trip+1, l.latch, before, now {
		for i, v := range counter {
			if e.Op(v) == ir.Phi {
				now[i] = value(before, e.Incoming(v, from))
			} else {
				args = args[:0]
				for _, arg := range e.Args(v) {
					args = append(args, value(now, arg))
				}
				now[i] = fold.Constant(e.Func, v, args)
			}
			if op := e.Op(now[i]); op != ir.ConstInt && op != ir.ConstFloat {
				return 0
			}
		}
		if !e.Graph.Contains(l.id, branches.Taken(e, branch, value(now, e.Arg(branch, 0)))) {
			return trip
		}
	}
	return 0
}

// plan is how a loop is unrolled.
type plan struct {
	*loop
	copies int
	whole  bool     // the copies are all its trips
	test   ir.Block // an exit that only the last copy can take, or 0
}

// Unroller is the loop-unroll pass. It works from the innermost loops outwards.
type Unroller struct {
	// Threshold is the size in instructions that a loop may have once it is unrolled whole.
	Threshold int
	// Partial allows a loop that is too long for that to take several trips at a time.
	Partial bool
	// Cleanup simplifies the copies, so that the loop round them is judged by its true size.
	Cleanup func(*ssa.Editor)
}

// Run unrolls the loops of a function.
func (u Unroller) Run(e *ssa.Editor) {
	const mostRounds = 6
	for range mostRounds {
		loops, room := find(e), largestResult-e.Size()
		region, aliases := make([]int32, e.NumBlocks()), e.Aliases()
		var plans []plan
		for _, l := range loops {
			if slices.ContainsFunc(l.blocks, func(b ir.Block) bool { return region[b] != 0 }) {
				continue // until the loop inside it has been unrolled
			}
			if p := u.plan(e, aliases, l, &room); p.copies > 1 || p.whole {
				plans = append(plans, p)
				for _, b := range l.blocks {
					region[b] = int32(len(plans))
				}
			}
		}
		if len(plans) == 0 {
			return
		}
		variables, copier := e.Demote(region), e.NewCopier(&e.Body)
		for _, p := range plans {
			p.apply(e, copier)
		}
		e.Tidy()
		e.Promote(variables)
		u.Cleanup(e)
	}
}

func (u Unroller) plan(e *ssa.Editor, aliases *alias.Analysis, l *loop, room *int) plan {
	p := plan{loop: l}
	if l.hint(e, "llvm.loop.unroll.disable") != nil || l.has(e, func(v ir.Value) bool { return unique(e, v) }) {
		return p
	}
	trips, test, folded := simulate(e, l)
	size, limit := u.measure(e, aliases, l)
	size = max(size-folded, 1)
	asked := 0
	if hint := l.hint(e, "llvm.loop.unroll.count"); len(hint) == 2 {
		n, _ := hint[1].Int()
		asked = int(min(n, mostTrips))
	} else if l.hint(e, "llvm.loop.unroll.full") != nil || l.hint(e, "llvm.loop.unroll.enable") != nil {
		limit = pragmaLimit
	}
	switch {
	case trips > 0 && (asked == 0 && trips*size <= limit || asked >= trips && trips*size <= pragmaLimit):
		p.copies, p.whole, p.test = trips, true, test
	case !l.innermost && asked == 0:
	case asked > 0 && asked*size <= pragmaLimit && trips > 0 && trips%asked == 0:
		p.copies, p.test = asked, test
	case asked > 0 && asked*size <= pragmaLimit && !l.has(e, func(v ir.Value) bool { return bound(e, v) }):
		p.copies = asked
	case asked == 0 && trips > 0 && u.Partial:
		for p.copies, p.test = max(min(u.Threshold/2/size, trips/2), 1), test; trips%p.copies != 0; {
			p.copies--
		}
	}
	if p.copies*size > *room {
		return plan{loop: l}
	}
	*room -= p.copies * size
	return p
}

// measure returns a loop's size, and how large it may become. Constant indices let
// a private array leave memory and LDS accesses share an address, which is worth more code.
func (u Unroller) measure(e *ssa.Editor, aliases *alias.Analysis, l *loop) (size, limit int) {
	const largestArray = 1024
	limit = u.Threshold
	for _, b := range l.blocks {
		for _, v := range e.Insts(b) {
			switch e.Op(v) {
			case ir.Phi, ir.Br, ir.BitCast, ir.Trunc, ir.GEP, ir.ZExt, ir.LifetimeStart, ir.LifetimeEnd:
				continue
			case ir.Load, ir.Store:
				ptr, _ := e.Access(v)
				if home := e.Inst(ptr).Block; home == 0 || e.Graph.LoopOf(home) != l.id {
					break
				}
				if object := aliases.Object(ptr); e.Op(object) == ir.Alloca && e.Types.SizeOf(e.Inst(object).ElemType()) <= largestArray {
					limit = max(limit, 9*u.Threshold)
				} else if e.Type(ptr).AddrSpace() == ir.LocalSpace {
					limit = max(limit, 3*u.Threshold)
				}
			}
			size++
		}
	}
	return size, limit
}

// apply chains copies of the loop. The original is the first, and is changed only when all are made.
func (p plan) apply(e *ssa.Editor, copier *edit.Copier) {
	phis := slices.Clone(e.Phis(p.header))
	carried := make([]ir.Value, len(phis))
	for i, phi := range phis {
		carried[i] = e.Incoming(phi, p.latch)
	}
	leaves := 0
	if p.test != 0 && e.Graph.Contains(p.id, e.Succs(p.test)[0]) {
		leaves = 1
	}
	headers, latches, tests := []ir.Block{p.header}, []ir.Block{p.latch}, []ir.Block{p.test}
	for range p.copies - 1 {
		copier.Forget(p.blocks...)
		for i, phi := range phis {
			copier.Values[phi] = carried[i]
		}
		copier.Duplicate(p.blocks...)
		for i, phi := range phis {
			carried[i] = copier.Value(e.Incoming(phi, p.latch))
		}
		for _, b := range p.exiting {
			for _, to := range e.Succs(b) {
				if !e.Graph.Contains(p.id, to) && (b != p.test || len(headers) == p.copies-1) {
					copier.Join(b, to)
				}
			}
		}
		headers, latches, tests = append(headers, copier.Blocks[p.header]), append(latches, copier.Blocks[p.latch]), append(tests, copier.Blocks[p.test])
	}
	copier.Forget(p.blocks...)
	hints := e.Attached(e.Terminator(p.latch), ir.MDLoop)
	for i, latch := range latches {
		targets := e.Succs(latch)
		targets[slices.Index(targets, headers[i])] = headers[(i+1)%p.copies]
		e.DropMetadata(e.Terminator(latch), ir.MDLoop)
	}
	last := latches[p.copies-1]
	for i, phi := range phis {
		k := slices.Index(e.Targets(phi), p.latch)
		e.Args(phi)[k], e.Targets(phi)[k] = carried[i], last
	}
	for i, test := range tests {
		if test != 0 && i < p.copies-1 {
			e.Jump(test, e.Succs(test)[1-leaves])
		} else if p.whole {
			e.Jump(test, e.Succs(test)[leaves])
		}
	}
	if !p.whole {
		others := func(hint *ir.MDNode) bool {
			return len(hint.Ops) == 0 || !strings.HasPrefix(hint.Ops[0].Text, "llvm.loop.unroll.")
		}
		e.Attach(e.Terminator(last), ir.MDLoop, e.LoopHints(hints, others, "llvm.loop.unroll.disable"))
	}
}
