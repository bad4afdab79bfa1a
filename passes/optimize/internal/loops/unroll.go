package loops

import (
	"slices"
	"strings"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/ir/alias"
	"github.com/wavepipe/wavepipe/ir/edit"
	"github.com/wavepipe/wavepipe/passes/optimize/internal/ssa"
	"github.com/wavepipe/wavepipe/pipeline"
)

const (
	mostTrips         = 1024
	pragmaLimit       = 16 << 10 // instructions
	largestResult     = 200_000
	largestOverlapped = 24
	longestCounter    = 32 // instructions that the exit test depends on
)

// plan is how a loop is unrolled.
type plan struct {
	*loop
	copies int
	whole  bool     // the copies are all its trips
	test   ir.Block // an exit that only the last copy can take, or 0
	// rest says that the number of trips is only known when the loop runs, so that a second loop takes the last few.
	rest bool
}

// Unroller is the loop-unroll pass. It works from the innermost loops outwards.
type Unroller struct {
	// Threshold is the size in instructions that a loop may have once it is unrolled whole.
	Threshold int
	// Partial allows a loop that is too long for that to take several trips at a time.
	Partial bool
	// Runtime does so too where their number is not known, if the loads of several can then be in flight together.
	Runtime bool
	// Cleanup simplifies the copies, so that the loop round them is judged by its true size.
	Cleanup func(*ssa.Editor)
}

// Run unrolls the loops of a function.
func (u Unroller) Run(e *ssa.Editor) {
	const mostRounds = 6
	for range mostRounds {
		loops, room := find(e), largestResult-e.Size()
		taken, aliases := make([]bool, e.NumBlocks()), e.Aliases()
		var plans []plan
		var chosen []*loop
		for _, l := range loops {
			if slices.ContainsFunc(l.blocks, func(b ir.Block) bool { return taken[b] }) {
				continue // until the loop inside it has been unrolled
			}
			if p := u.plan(e, aliases, l, &room); p.copies > 1 || p.whole {
				p.remark(e)
				plans, chosen = append(plans, p), append(chosen, l)
				for _, b := range l.blocks {
					taken[b] = true
				}
			}
		}
		if len(plans) == 0 {
			return
		}
		rewrite(e, chosen, func(i int, copier *edit.Copier) { plans[i].apply(e, copier) })
		if u.Cleanup(e); e.Graph.NumLoops() == 0 {
			return
		}
	}
}

func (p plan) remark(e *ssa.Editor) {
	if e.Context.Remarking() {
		how := map[bool]string{true: "whole", false: "in part"}[p.whole]
		e.Context.RemarkOn(pipeline.Passed, "unroll", e.Func, e.Terminator(p.latch),
			"the loop is unrolled %s, into %d copies", how, p.copies)
	}
}

func (u Unroller) plan(e *ssa.Editor, aliases *alias.Analysis, l *loop, room *int) plan {
	p := plan{loop: l}
	if l.hint(e, "llvm.loop.unroll.disable") != nil || l.has(e, func(v ir.Value) bool { return unique(e, v) }) {
		return p
	}
	trips, test, folded := simulate(e, l)
	size, limit := u.measure(e, aliases, l, trips)
	size = max(size-folded, 1)
	_, counted := l.counterAt(e, e.Terminator(l.latch))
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
	case asked > 0 && asked*size <= pragmaLimit && l.copyable(e):
		if p.copies = asked; counted && asked > 1 {
			p.rest, p.test = true, l.latch
		}
	case asked == 0 && trips == 0 && u.Runtime && counted && size <= largestOverlapped && l.copyable(e) &&
		loadsOverlap(e, aliases, l):
		p.copies, p.rest, p.test = min(2*largestOverlapped/size, 4)&^1, true, l.latch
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
func (u Unroller) measure(e *ssa.Editor, aliases *alias.Analysis, l *loop, trips int) (size, limit int) {
	const largestArray, privateGain, localGain = 1024, 48, 8 // the gains are in instructions for each access
	private, local := 0, 0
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
				if object := aliases.Object(ptr); e.Op(object) == ir.Alloca &&
					e.Types.SizeOf(e.Inst(object).ElemType()) <= largestArray {
					private += privateGain * trips
				} else if e.Type(ptr).AddrSpace() == ir.LocalSpace {
					local += localGain * trips
				}
			}
			size++
		}
	}
	return size, u.Threshold + max(min(private, 8*u.Threshold), min(local, 2*u.Threshold))
}

// loadsOverlap reports whether a loop of one block waits for memory that none of its writes can touch.
func loadsOverlap(e *ssa.Editor, aliases *alias.Analysis, l *loop) bool {
	slowSpaces := []int{ir.GlobalSpace, ir.ConstantSpace, ir.LocalSpace}
	// Where lanes start apart and store, they share out a tile, and each takes few trips.
	c, _ := l.counterAt(e, e.Terminator(l.latch))
	if !e.IsConst(e.Incoming(c.phi, l.preheader)) && c.step > 1 && !e.Type(c.phi).IsPtr() &&
		l.has(e, func(v ir.Value) bool { return e.Op(v) == ir.Store }) {
		return false
	}
	return len(l.blocks) == 1 && l.has(e, func(v ir.Value) bool {
		if e.Op(v) != ir.Load || !e.IsPlain(v) || !l.varies(e, e.Arg(v, 0)) ||
			!slices.Contains(slowSpaces, e.Type(e.Arg(v, 0)).AddrSpace()) {
			return false
		}
		p := aliases.Of(v)
		p.Size = alias.Unbounded
		return !l.varies(e, p.Object) &&
			!l.has(e, func(other ir.Value) bool { return aliases.Touches(other, p)&ir.Writes != 0 })
	})
}

// addRest makes the loop that takes the last trips, and returns its header.
func (p plan) addRest(e *ssa.Editor, copier *edit.Copier) ir.Block {
	p.duplicate(e, copier)
	for _, phi := range e.Phis(p.header) {
		twin := copier.Value(phi)
		k := slices.Index(e.Targets(twin), p.preheader)
		e.Args(twin)[k], e.Targets(twin)[k] = phi, p.header
	}
	markUnrolled(e, copier.Blocks[p.latch], e.Attached(e.Terminator(p.latch), ir.MDLoop))
	return copier.Blocks[p.header]
}

func markUnrolled(e *ssa.Editor, latch ir.Block, hints ir.MD) {
	others := func(hint *ir.MDNode) bool {
		return len(hint.Ops) == 0 || !strings.HasPrefix(hint.Ops[0].Text, "llvm.loop.unroll.")
	}
	e.Attach(e.Terminator(latch), ir.MDLoop, e.LoopHints(hints, others, "llvm.loop.unroll.disable"))
}

// apply unrolls the loop. With a rest, each round of the copies begins by asking whether all of them will run.
func (p plan) apply(e *ssa.Editor, copier *edit.Copier) {
	if !p.rest {
		p.chain(e, copier)
		return
	}
	c, counted := p.counterAt(e, e.Terminator(p.latch))
	if !counted { // the bound comes from another of the loops, through a variable; the next round will see it
		return
	}
	rest := p.addRest(e, copier)
	p.chain(e, copier)
	body := edit.Split(e.Func, p.header, len(e.Phis(p.header)))
	branch := e.Terminator(p.header)
	e.Rewrite(branch, ir.CondBr, c.lasts(e.Before(branch), p.copies-1))
	e.SetTargets(branch, body, rest)
}

// chain joins copies of the loop. The original is the first, and is changed only when all are made.
func (p plan) chain(e *ssa.Editor, copier *edit.Copier) {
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
		headers, latches = append(headers, copier.Blocks[p.header]), append(latches, copier.Blocks[p.latch])
		tests = append(tests, copier.Blocks[p.test])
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
		markUnrolled(e, last, hints)
	}
}
