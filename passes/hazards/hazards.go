// Package hazards keeps instructions as far apart as the chip needs and does not itself ensure.
//
// Most hazards are a distance between a producer and a consumer, and are rows of the model. The state
// is the list of recent producers with their distances; at a join the shortest of each holds.
// Rows that no distance ends are followed by lasting.go. The hazards that depend on more than two instructions have code of their own: replayed runs of memory
// instructions, forwarding across a change of EXEC, and the SGPR hazards of sgprs.go.
// Single instructions that a chip gets wrong are replaced first: see faults.go. Then high VGPRs are selected: see banks.go.
//
// The caller answers for hazards across a call: it lets its own producers finish first, and afterwards
// assumes that the callee ended with any vector instruction. Only matrix results are the callee's to wait for.
// A tail call is both a call and a return.
package hazards

import (
	"math/bits"

	"github.com/wavepipe/wavepipe/internal/leaf/table"
	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/machine"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/passes/internal/flow"
	"github.com/wavepipe/wavepipe/pipeline"
	"github.com/wavepipe/wavepipe/pipeline/analysis"
)

// Module offers hazards.
var Module = pipeline.Bundle(newPass)

func newPass(hazards machine.Hazards, timing machine.Timing, quirks machine.Quirks) *pipeline.Pass {
	return &pipeline.Pass{
		Name:  "hazards",
		Doc:   "add the wait states and dependency waits that the chip leaves to the compiler",
		Needs: mir.WaitsInserted, Gives: mir.HazardsFixed,
		Preserves: analysis.Graphs,
		Machine: func(c *pipeline.Context, f *mir.Func) error {
			h := pipeline.Scratch[fixer](c)
			if h.t != f.Target {
				h.choose(f.Target, hazards, &timing)
			}
			h.c, h.f = c, f
			if err := replaceFaulty(f, &quirks, &h.out); err != nil {
				return &ir.Error{File: c.Module.File, Func: f.Name, Msg: err.Error()}
			}
			if f.Target.Has(isa.VGPRMSB) {
				selectBanks(f, &h.out)
			}
			h.solver.Forward(f, h.block)
			return nil
		},
	}
}

type fixer struct {
	t               *isa.Target
	machine.Hazards // those that apply to t
	lasting         []*machine.Hazard
	timing          *machine.Timing
	reach           [32]reach     // by bit of Kinds
	guarded         machine.Kinds // the consumers of the rows that have no producer
	rowsByKinds     [32]struct {
		kinds machine.Kinds
		rows  []*machine.Hazard
	}

	c      *pipeline.Context
	f      *mir.Func
	solver flow.Solver[state, *state]
	out    flow.Rewriter
	s      *state
	rest   []*mir.Inst // from the instruction at hand on
}

// A cure is all that must be added before one instruction.
type cure struct {
	states, vectorNops int
	move, loneAccess   bool
	wait               isa.Depctr
	insert             *machine.Hazard
}

// calleeKinds are the producers that a function may leave unfinished.
const calleeKinds = machine.Scalar | machine.SetReg | machine.Vector | machine.VectorToSGPR | machine.VectorToExec | machine.Transcendental | machine.DotProduct

func entersFunction(in *mir.Inst) bool { return flow.IsCall(in) || flow.IsTailCall(in) }

// forwardingReach is how many vector instructions after the first write the read of a partial forward can be.
const forwardingReach = 8

func (h *fixer) choose(t *isa.Target, hazards machine.Hazards, timing *machine.Timing) {
	h.t, h.Hazards, h.timing, h.reach, h.guarded = t, hazards, timing, [32]reach{}, 0
	if t.WaveSize != 64 {
		h.PartialForwarding, h.MaskWrite = false, false
	}
	if !t.Has(isa.Xnack) {
		h.Replayed = 0
	}
	extend := func(kinds machine.Kinds, far reach) {
		for rest := uint32(kinds); rest != 0; rest &= rest - 1 {
			known := &h.reach[bits.TrailingZeros32(rest)]
			*known = known.max(far)
		}
	}
	h.lasting = nil
	clear(h.rowsByKinds[:])
	for _, r := range h.Rows {
		switch far := uint8(min(r.Reach, farthest)); {
		case r.Until != nil:
			h.lasting = append(h.lasting, &r)
		case r.Producer == 0:
			h.guarded |= r.Consumer
		case r.Cure == machine.ScalarNops:
			extend(r.Producer, reach{states: far})
		default:
			extend(r.Producer, reach{moves: far})
		}
	}
	if h.PartialForwarding {
		extend(machine.Vector, reach{moves: forwardingReach})
	}
}

func (h *fixer) block(b *mir.Block, s *state, final bool) {
	h.s = s
	h.out.Begin(h.f, b, final)
	if b == h.f.Layout[0] && h.f.Role == mir.Callable {
		s.sgprs.otherCodeRan()
	} else if b == h.f.Layout[0] {
		s.noAccessYet = h.FirstAccessAlone
	}
	for i := 0; i < len(b.Insts); {
		in, n := b.Insts[i], 1
		if in.Flags&mir.DualIssue != 0 {
			n = 2
		}
		// All successors get the state at the block's end, and the first branch's target never sees the second.
		if in.IsPseudo() && in.Op != mir.Return || in.Op == isa.SBranch && i > 0 && b.Insts[i-1].Has(isa.Branch) && !flow.IsCall(b.Insts[i-1]) {
			h.out.Keep(in)
		} else {
			h.rest = b.Insts[i:]
			h.instruction(b.Insts[i : i+n])
		}
		i += n
	}
	h.out.End()
}

// instruction handles one instruction, or the two halves of a pair.
func (h *fixer) instruction(halves []*mir.Inst) {
	var kinds [2]machine.Kinds
	c := cure{wait: isa.DepctrNoWait}
	for i, in := range halves {
		kinds[i] = machine.KindsOf(in)
		h.check(in, kinds[i], &c)
	}
	first := halves[0]
	if c.move { // of the destination, which no load still writes. The move has hazards of its own.
		register, rest := first.Args[0].Part(0, 1).Plain(), h.rest
		h.rest = []*mir.Inst{h.f.New(isa.VMovB32, register, register)}
		if entersFunction(first) { // which has no vector destination
			h.rest[0] = h.f.New(isa.VCmpEqU32, mir.Phys(isa.Null, h.f.MaskSize()), mir.Imm(0), mir.Imm(0))
			h.rest[0].Enc = isa.E64
		}
		h.instruction(h.rest)
		h.rest = rest
		h.instruction(halves)
		return
	}
	if c != (cure{wait: isa.DepctrNoWait}) {
		h.apply(c)
	}
	h.pass(first, kinds[0])
	for i, in := range halves {
		h.out.Keep(in)
		h.remember(in, kinds[i])
		if h.lasting != nil {
			h.noteOpenings(in, kinds[i])
		}
	}
	if flow.IsCall(first) {
		h.s.recent, h.s.kinds = h.s.recent[:0], 0
		h.remember(nil, calleeKinds)
		h.s.advance(step{states: 1}) // its return
	}
	if h.WatchesSGPRs() {
		h.rest = h.rest[len(halves):]
		h.noteSGPRs(halves, kinds[0])
	}
}

func (h *fixer) check(in *mir.Inst, kinds machine.Kinds, c *cure) {
	calls := entersFunction(in)
	if h.s.kinds != 0 || kinds&h.guarded != 0 {
		for _, r := range h.rowsFor(kinds, calls) {
			switch {
			case r.Producer&h.s.kinds != 0:
				h.checkRow(r, in, c)
			case r.Producer == 0 && r.Consumer&kinds != 0 && linked(r, nil, in):
				h.need(r, r.Reach, c)
			}
		}
	}
	h.checkOpenings(in, kinds, c)
	if kinds&h.Replayed&h.s.run.kinds != 0 && h.s.run.conflicts(in) {
		c.states = max(c.states, 1)
		h.count("replayed-run")
	}
	if h.PartialForwarding && (kinds&machine.Vector != 0 && h.s.forwardsPartly(in) || calls && h.s.hasUnwrittenResult()) {
		c.wait = c.wait.With(isa.VaVdst, 0)
		h.count("partial-forwarding")
	}
	// form-clauses keeps the first access out of its own clauses; these are the ones that it does not make.
	if h.s.noAccessYet && (calls || in.Op == isa.SClause) {
		c.loneAccess = true
		h.count("first-access")
	}
	c.wait &= h.checkSGPRs(in, kinds)
}

// rowsFor returns the rules that may hold an instruction back for a while. A function has few kinds, so they are kept.
func (h *fixer) rowsFor(kinds machine.Kinds, calls bool) []*machine.Hazard {
	if calls {
		kinds = ^machine.Kinds(0)
	}
	known := &h.rowsByKinds[uint32(kinds)*0x9e3779b1>>27]
	if known.kinds != kinds {
		known.kinds, known.rows = kinds, known.rows[:0]
		for i := range h.Rows {
			if r := &h.Rows[i]; (r.Consumer&kinds != 0 || calls) && r.Until == nil {
				known.rows = append(known.rows, r)
			}
		}
	}
	return known.rows
}

func (h *fixer) count(rule string) {
	if h.out.Final() {
		h.c.Count(rule, 1)
	}
}

func linked(r *machine.Hazard, p, c *mir.Inst) bool { return r.Linked == nil || r.Linked(p, c) }

func (h *fixer) checkRow(r *machine.Hazard, in *mir.Inst, c *cure) {
	for i := range h.s.recent {
		p := &h.s.recent[i]
		apart := int([...]uint8{machine.ScalarNops: p.states, machine.VectorNops: p.vectors, machine.VectorMove: p.moves, machine.WaitForVector: p.vectors}[r.Cure])
		if p.kinds&r.Producer == 0 || apart >= r.Reach || r.Cure == machine.WaitForVector && (p.written || p.trans > 1) {
			continue
		}
		if r.Across != 0 && p.since&r.Across == 0 {
			continue
		}
		missing, calls := 0, entersFunction(in)
		switch unknown := p.in == nil || calls && r.Consumer&machine.Transfer == 0; {
		case unknown && calls && r.Cure == machine.ScalarNops:
			missing = r.Reach - apart - 2 // the call, and the wait with which every function starts
		case unknown || r.Distance == nil && linked(r, p.in, in):
			missing = r.Reach - apart
		case r.Distance != nil:
			missing = r.Distance(h.timing, p.in, in) - apart
		}
		if missing > 0 {
			h.need(r, missing, c)
		}
	}
}

func (h *fixer) need(r *machine.Hazard, missing int, c *cure) {
	h.count(r.Name)
	switch {
	case r.Cure == machine.ScalarNops:
		c.states = max(c.states, missing)
	case r.Cure == machine.VectorNops:
		c.vectorNops = max(c.vectorNops, missing)
	case r.Cure == machine.VectorMove:
		c.move = true
	case r.Cure == machine.WaitForVector:
		c.wait = c.wait.With(isa.VaVdst, 0)
	case r.Op == isa.SWaitcntDepctr:
		c.wait &= isa.Depctr(r.Args[0].Imm)
	default:
		c.insert = r
	}
}

// conflicts reports whether replaying the run with one more instruction could give other results.
func (r *memoryRun) conflicts(in *mir.Inst) bool {
	if r.written == (flow.Regs{}) {
		return false
	}
	read, written := r.read, r.written
	read.AddAll(in.Sources())
	written.AddAll(in.Defs())
	for i := range read {
		if read[i]&written[i] != 0 {
			return true
		}
	}
	return in.Has(isa.Store)
}

// forwardsPartly reports whether an instruction reads two recent results with a change of EXEC between them.
func (s *state) forwardsPartly(in *mir.Inst) bool {
	const sinceSecond = 4
	for _, first := range s.recent {
		if first.execWrites == 0 || first.written || !first.mayFeed(in) {
			continue
		}
		for _, second := range s.recent {
			if second.execWrites < first.execWrites && second.vectors <= sinceSecond && second.mayFeed(in) {
				return true
			}
		}
	}
	return false
}

func (h *fixer) add(op isa.Op, args ...mir.Operand) {
	h.out.Add(op, args...)
	h.out.Glue(h.rest)
}

func (h *fixer) apply(c cure) {
	s := h.s
	s.run.end()
	if c.loneAccess {
		h.add(isa.GlobalWb) // within the compute unit it has nothing to do
		s.noAccessYet = false
	}
	if c.insert != nil {
		h.add(c.insert.Op, c.insert.Args...)
		s.close(&mir.Inst{Op: c.insert.Op, Args: c.insert.Args}, 0)
	}
	for left := c.states; left > 0; left -= h.t.MaxNop {
		h.add(isa.SNop, mir.Imm(uint32(min(left, h.t.MaxNop)-1)))
	}
	for range c.vectorNops {
		h.add(isa.VNop)
	}
	s.advance(step{states: uint8(c.states), vectors: uint8(c.vectorNops)})
	h.wait(c.wait)
}

// wait adds a dependency wait, or strengthens the one just before.
func (h *fixer) wait(d isa.Depctr) {
	if d == isa.DepctrNoWait {
		return
	}
	h.waited(d)
	if h.lasting != nil {
		h.s.close(&mir.Inst{Op: isa.SWaitcntDepctr, Args: []mir.Operand{mir.Imm(uint32(d))}}, 0)
	}
	if last := h.out.Last(); last != nil && last.Op == isa.SWaitcntDepctr {
		last.Args[0].Imm &= uint64(d) // all fields that d changes are zero in it
	} else {
		h.add(isa.SWaitcntDepctr, mir.Imm(uint32(d)))
	}
}

func (h *fixer) waited(d isa.Depctr) {
	if d.Get(isa.VaVdst) == 0 {
		h.s.vectorResultsWritten()
	}
	h.s.sgprs.waited(d)
}

// pass moves the earlier producers one instruction further away.
func (h *fixer) pass(in *mir.Inst, kinds machine.Kinds) {
	s := h.s
	if in.Op == isa.SWaitcntDepctr {
		h.waited(isa.Depctr(in.Args[0].Imm))
	}
	if kinds&h.Replayed&s.run.kinds == 0 {
		s.run.end()
	}
	if kinds&h.Replayed != 0 {
		s.run.kinds = kinds & h.Replayed
		s.run.read.AddAll(in.Sources())
		s.run.written.AddAll(in.Defs())
	}
	s.noAccessYet = s.noAccessYet && kinds&machine.VectorMemory == 0
	if len(s.recent) == 0 {
		return
	}
	by := step{states: 1, kinds: kinds}
	switch {
	case in.Op == isa.VNop:
		by.vectors = 1
	case kinds&machine.Transcendental != 0:
		by.vectors, by.moves, by.trans = 1, 1, 1
	case kinds&machine.Vector != 0:
		by.vectors, by.moves = 1, 1
	case in.Op == isa.SNop:
		by.states += uint8(min(int(in.Args[0].Imm), h.t.MaxNop-1))
	case kinds&(machine.VectorMemory|machine.LocalMemory) != 0 && in.Has(isa.Load|isa.Store):
		s.vectorResultsWritten()
	case h.PartialForwarding && in.WritesExec():
		by.execWrites = 1
	}
	s.advance(by)
}

func (h *fixer) remember(in *mir.Inst, kinds machine.Kinds) {
	var far reach
	for rest := uint32(kinds); rest != 0; rest &= rest - 1 {
		far = far.max(h.reach[bits.TrailingZeros32(rest)])
	}
	if far != (reach{}) {
		p := table.Extend(&h.s.recent)
		*p = producer{}
		p.in, p.kinds, p.reach, h.s.kinds = in, kinds, far, h.s.kinds|kinds
	}
}
