// Package waits makes each instruction wait for the memory operations that it depends on.
//
// For each counter the state has a clock, and for each run of registers that an outstanding
// operation will write or may still read, the time at which that was issued. Where a counter's
// operations finish in order, an instruction that touches such a register waits until no more
// are outstanding than were issued since; otherwise it waits for all. At a join the youngest
// age of each register holds, so a count is right on every path. Memory is waited for as well, where
// a scalar load could otherwise see a later write: see scalar.go.
package waits

import (
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/machine"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/passes/internal/counts"
	"github.com/wavepipe/wavepipe/passes/internal/flow"
	"github.com/wavepipe/wavepipe/pipeline"
	"github.com/wavepipe/wavepipe/pipeline/analysis"
)

// Module offers insert-waits.
var Module = pipeline.Bundle(newPass)

func newPass(counters machine.Counters) *pipeline.Pass {
	return &pipeline.Pass{
		Name:    "insert-waits",
		Doc:     "wait for a memory operation just before its registers are next touched",
		Options: []pipeline.Option{{Name: "everywhere", Doc: "wait for everything before each instruction, to find a missing wait"}},
		Needs:   mir.RegistersAssigned | mir.FrameLowered | mir.CopiesLowered | mir.MemoryOrdered,
		Gives:   mir.WaitsInserted, Precedes: mir.HazardsFixed,
		Preserves: analysis.Graphs,
		Machine: func(c *pipeline.Context, f *mir.Func) error {
			p := pipeline.Scratch[inserter](c)
			p.f, p.t, p.model, p.everywhere = f, f.Target, &counters, c.Bool("everywhere")
			p.solver.Forward(f, p.block)
			selectReplayMode(f)
			return nil
		},
	}
}

type inserter struct {
	f          *mir.Func
	t          *isa.Target
	model      *machine.Counters
	everywhere bool
	solver     flow.Solver[state, *state]
	out        flow.Rewriter

	s *state
	// needed is what the next instruction must wait for; wanted is that too, but only if anything is outstanding.
	needed, wanted counts.Wait
}

// sleepForever is the bit of s_sleep with which a wave could not wake for a replay.
const sleepForever = 0x8000

// ldsContents stands, as a register, for what loads straight into LDS write.
var ldsContents = flow.Span{First: isa.SCC + 1, Size: 1}

func (p *inserter) block(b *mir.Block, s *state, final bool) {
	p.s = s
	p.out.Begin(p.f, b, final)
	if b == p.f.Layout[0] && p.f.Role == mir.Callable {
		p.enterFunction()
	}
	for i, in := range b.Insts {
		info := in.Info()
		if info.Format == isa.FormatSOPP || info.Format == isa.FormatSOPK {
			if p.absorb(in) {
				continue
			}
		}
		if in.Flags&mir.Glued == 0 && in.Op != mir.ScheduleBarrier {
			p.require(in, info)
			for _, glued := range b.Insts[i+1:] {
				if glued.Flags&mir.Glued == 0 {
					break
				}
				p.require(glued, glued.Info())
			}
			p.flush()
		}
		if info.Is(isa.Branch) && info.Is(isa.ReadsVCC) && s.staleVCCZ {
			p.out.Add(p.f.MaskOp(isa.SMovB32, isa.SMovB64), p.f.VCC(), p.f.VCC())
			s.staleVCCZ = false
		}
		p.out.Keep(in)
		if p.issue(in, info); p.t.Has(isa.PreciseMemory) && info.Is(isa.Load|isa.Store) {
			p.drain(isa.XCount)
		}
	}
	p.flush()
	p.out.End()
}

// absorb takes over a wait that is already there, to be merged with the next instruction's.
func (p *inserter) absorb(in *mir.Inst) bool {
	if in.Flags&mir.Removable == 0 {
		return p.needed.Absorb(p.t, in)
	}
	if !p.wanted.Absorb(p.t, in) {
		return false
	}
	if _, ordersLoads := p.wanted.Count(isa.LoadCnt); ordersLoads { // wherever they are counted
		p.wanted.AtMost(isa.SampleCnt, 0)
		p.wanted.AtMost(isa.BVHCnt, 0)
	}
	if _, ordersLDS := p.wanted.Count(isa.DSCnt); ordersLDS {
		p.touch(ldsContents, false, false)
	}
	return true
}

// enterFunction waits for whatever the caller left outstanding, but for its stores.
func (p *inserter) enterFunction() {
	for _, c := range [...]isa.Counter{isa.LoadCnt, isa.ExpCnt, isa.DSCnt} {
		if p.t.CounterMax(c) > 0 {
			p.needed.AtMost(c, 0)
		}
	}
	if p.t.HasOp(isa.SWaitSamplecnt) {
		p.flush()
		p.out.Add(isa.SWaitSamplecnt, mir.Imm(0))
		p.out.Add(isa.SWaitBvhcnt, mir.Imm(0))
	}
	p.needed.AtMost(p.model.Of(machine.ScalarLoad), 0)
	p.otherCodeRan()
}

func (p *inserter) otherCodeRan() {
	p.s.staleVCCZ = p.model.ScalarLoadStalesVCCZ
	if p.model.Counts[isa.StoreCnt] != 0 {
		stores := &p.s.counters[isa.StoreCnt]
		stores.outstanding, stores.events = maxAge, machine.VectorStore
	}
}

func (p *inserter) drain(except ...isa.Counter) {
	for c := range isa.NumCounters {
		p.wanted.AtMost(c, 0)
	}
	for _, c := range except {
		p.wanted[c] = 0
	}
}

// require finds what must have finished before an instruction starts.
func (p *inserter) require(in *mir.Inst, info *isa.Info) {
	s := p.s
	switch {
	case p.everywhere || in.Op == isa.SBarrier && p.model.BarrierNeedsDrain:
		p.drain()
	case info.Format == isa.FormatMUBUF && invalidatesAtOnce(in.Op):
		p.wanted.AtMost(isa.LoadCnt, 0)
	case in.Op == isa.SSleep && in.Args[0].Imm&sleepForever != 0:
		p.wanted.AtMost(isa.XCount, 0)
	case flow.IsReturn(in):
		stores := p.wanted[isa.StoreCnt]
		p.drain(isa.XCount)
		p.wanted[isa.StoreCnt] = stores
	case info.Is(isa.Branch) && info.Is(isa.ReadsVCC) && p.model.ScalarLoadStalesVCCZ && s.counters[isa.DSCnt].events&machine.ScalarLoad != 0:
		p.needed.AtMost(isa.DSCnt, 0)
	}
	if s.scalarReads != 0 && s.scalarReads&mayChange(in, info) != 0 {
		p.needed.AtMost(p.model.Of(machine.ScalarLoad), 0)
	}
	if len(s.holds) == 0 {
		return
	}
	sources := flow.Sources(in)
	for i := range sources {
		if o := &sources[i]; o.IsReg() {
			p.touch(flow.SpanOf(o), false, false)
		}
	}
	followsLoads := info.Is(isa.VMEM) && writesInTurn(in, info) && p.model.LoadsWriteInOrder
	for i := range in.NumDefs {
		if o := &in.Args[i]; o.IsReg() {
			p.touch(flow.SpanOf(o), true, followsLoads && !info.Is(isa.TiedDst))
		}
	}
	if info.Is(isa.ReadsVCC | isa.WritesExec | isa.ReadsSCC | isa.WritesSCC | isa.LDS | isa.Flat) {
		p.touchImplicit(in, info)
	}
	if info.Is(isa.VMEM) && info.Is(isa.Load|isa.Store) {
		p.needed[isa.XCount] = 0 // addresses are translated in order, and a change from scalar to vector drains the count
	}
}

func (p *inserter) touchImplicit(in *mir.Inst, info *isa.Info) {
	if info.Is(isa.ReadsVCC) {
		p.touch(flow.Span{First: isa.VCC, Size: 2}, false, false)
	}
	if info.Is(isa.WritesExec) {
		p.touch(flow.Span{First: isa.Exec, Size: 2}, true, false)
	}
	if info.Is(isa.ReadsSCC | isa.WritesSCC) {
		p.touch(flow.Span{First: isa.SCC, Size: 1}, false, false)
	}
	if info.Is(isa.LDS|isa.Flat) && in.Mem.Flags&mir.BesideCopies == 0 {
		p.touch(ldsContents, false, false)
	}
}

func (p *inserter) inOrder(c isa.Counter) bool { return p.s.counters[c].events&p.model.Unordered == 0 }

func (p *inserter) touch(regs flow.Span, write, followsLoads bool) {
	s := p.s
	if !s.held.Touches(regs) {
		return
	}
	for i := range s.holds {
		h := &s.holds[i]
		switch {
		case !h.regs.Overlaps(regs) || !write && !h.written:
		case followsLoads && h.counter == isa.LoadCnt && h.inTurn:
		case p.inOrder(h.counter):
			p.needed.AtMost(h.counter, min(int(s.age(h)), p.t.CounterMax(h.counter)-1))
		default:
			p.needed.AtMost(h.counter, 0)
		}
	}
}

// flush writes the wait that has been gathered and applies it to the state.
func (p *inserter) flush() {
	if p.needed == (counts.Wait{}) && p.wanted == (counts.Wait{}) {
		return
	}
	w := p.needed
	for c := range isa.NumCounters {
		if n, waits := p.wanted.Count(c); waits && n < int(p.s.counters[c].outstanding) {
			w.AtMost(c, n)
		}
	}
	p.needed, p.wanted = counts.Wait{}, counts.Wait{}
	if n, waits := p.addressesLeft(&w); waits {
		if asked, _ := w.Count(isa.XCount); asked >= n {
			w[isa.XCount] = 0
		}
		p.s.retire(isa.XCount, int32(n))
	}
	for c := range isa.NumCounters {
		if n, waits := w.Count(c); waits && (n == 0 || p.inOrder(c)) {
			p.s.retire(c, int32(n))
		}
	}
	w.Write(p.t, &p.out, 0)
}

// addressesLeft returns how many addresses can be untranslated after a wait for results, if that says anything.
func (p *inserter) addressesLeft(w *counts.Wait) (n int, known bool) {
	switch p.s.counters[isa.XCount].events {
	case machine.ScalarAddress:
		n, known = w.Count(isa.KMCnt)
		return 0, known && n == 0
	case machine.VectorAddress:
		n, known = w.Count(isa.LoadCnt)
		return n, known && p.s.counters[isa.StoreCnt].outstanding == 0
	}
	return 0, false
}

// issue records what an instruction sets going.
func (p *inserter) issue(in *mir.Inst, info *isa.Info) {
	s := p.s
	if p.model.HalfWriteStalesVCCZ {
		p.trackVCCZ(in, info)
	}
	if !info.Is(isa.SMEM | isa.VMEM | isa.LDS | isa.SideEffects) {
		return
	}
	if flow.IsCall(in) {
		s.Reset() // the callee waits on entry and before it returns
		p.otherCodeRan()
		return
	}
	s.scalarReads |= scalarRead(in, info)
	events := eventsOf(in, info)
	if other := s.counters[isa.XCount].events; events&(machine.VectorAddress|machine.ScalarAddress) != 0 && events&other == 0 {
		s.retire(isa.XCount, 0)
	}
	for c := range isa.NumCounters {
		counted := events & p.model.Counts[c]
		if counted&^machine.EitherSpace == 0 {
			continue
		}
		counter := &s.counters[c]
		counter.events, counter.outstanding = counter.events|counted, min(counter.outstanding+1, maxAge)
		if counted&(machine.Invalidate|machine.WriteBack) == 0 { // leaving these out of ages is safe whenever they finish
			if counted&machine.Unanswered == 0 { // the chip may not count these, so they make nothing older
				counter.clock++
			}
			p.holdRegisters(in, info, c, counted)
		}
	}
}

func (p *inserter) holdRegisters(in *mir.Inst, info *isa.Info, c isa.Counter, events machine.Events) {
	keep := func(regs flow.Span, written bool) {
		p.s.add(hold{regs, c, written, writesInTurn(in, info), p.s.counters[c].clock})
	}
	keepAll := func(operands []mir.Operand, written bool) {
		for i := range operands {
			if o := &operands[i]; o.IsReg() && !o.Is(isa.Null) {
				keep(flow.SpanOf(o), written)
			}
		}
	}
	switch {
	case events&machine.StoreData != 0:
		if data := info.Index(isa.FieldData); data >= 0 {
			keepAll(in.Args[data:data+1], false)
		}
	case events&(machine.VectorAddress|machine.ScalarAddress) != 0:
		if keepAll(in.Sources(), false); events&machine.VectorAddress != 0 {
			keep(flow.Span{First: isa.Exec, Size: 2}, false)
		}
	case in.LoadsIntoLDS():
		keep(ldsContents, true)
	case in.Op == isa.SBarrierSignalIsfirst || in.Op == isa.SBarrierLeave:
		keep(flow.Span{First: isa.SCC, Size: 1}, true)
	default:
		keepAll(in.Defs(), true)
	}
}

// trackVCCZ follows the two ways in which older chips let vccz go wrong: a write to half of vcc, and a scalar load.
func (p *inserter) trackVCCZ(in *mir.Inst, info *isa.Info) {
	bug := p.model.ScalarLoadStalesVCCZ
	for _, d := range in.Defs() {
		if d.Is(isa.VCC) || d.Is(isa.VCCHi) {
			p.s.staleVCCZ = d.Size < 2 || bug && p.s.counters[isa.DSCnt].events&machine.ScalarLoad != 0
		}
	}
	p.s.staleVCCZ = p.s.staleVCCZ || bug && info.Is(isa.SMEM)
}
