package regalloc

import (
	"slices"

	"github.com/wavepipe/wavepipe/internal/leaf/table"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/passes/internal/callconv"
	"github.com/wavepipe/wavepipe/passes/schedule"
	"github.com/wavepipe/wavepipe/pipeline"
	"github.com/wavepipe/wavepipe/pipeline/analysis"
)

// One bank is done at a time, scalars first, because they spill into vector registers. Each
// virtual register gets one place for its whole life (assign.go). Only when that fails is the
// pressure looked at: values leave for memory until it fits (evict.go, spill.go), the pieces of their lives become
// registers of their own (pieces.go), and the bank is assigned afresh, with copies where holes are in the way
// (hops.go). If they still defeat it, the registers that found no place are spilled too (rounds.go).
//
// Where the scheduler has seen that VGPRs must spill, that comes first, and it then orders the code with its reloads.
func newAllocate(planner *schedule.Planner) *pipeline.Pass {
	return &pipeline.Pass{
		Name: "allocate-registers",
		Doc:  "give every virtual register a physical one, spilling what does not fit",
		Options: []pipeline.Option{
			{Name: "vgprs", Kind: pipeline.IntOption,
				Doc: "use at most this many VGPRs; 0 leaves the function's own budget"},
			{Name: "sgprs", Kind: pipeline.IntOption,
				Doc: "use at most this many SGPRs; 0 leaves the function's own budget"},
			{Name: "interprocedural", Default: "true",
				Doc: "keep values across a call in the VGPRs that the callees turn out to leave alone"},
		},
		CalleesFirst: true,
		Needs:        mir.NoPhis | mir.ExecMasked,
		Gives:        mir.RegistersAssigned, Precedes: mir.RegistersAssigned,
		Preserves: analysis.Graphs,
		Machine: func(c *pipeline.Context, f *mir.Func) error {
			if n := c.Int("vgprs"); n > 0 {
				f.MaxVGPRs = min(f.MaxVGPRs, n)
			}
			if n := c.Int("sgprs"); n > 0 {
				f.MaxSGPRs = min(f.MaxSGPRs, n)
			}
			a := pipeline.Scratch[allocator](c)
			a.c, a.f, a.planner = c, f, planner
			return a.run()
		},
	}
}

type allocator struct {
	c       *pipeline.Context
	f       *mir.Func
	lives   intervals
	bank    bank
	planner *schedule.Planner

	phys       []isa.Reg // by virtual dword; unassigned if it has no place yet
	origin     []mir.Reg // by virtual dword: the one that the spiller made it from, or 0
	urgent     []uint8   // by virtual tuple: how far ahead it goes, having found no place
	stale      bool      // the intervals lack the hops
	spareVGPRs int
	wholeWave  regSet // the VGPRs that are written in all lanes
	lanes      int    // slots for SGPRs

	assigner
	evictor
	spiller
	slots
	hopper
	calls
	pager
	lodger
}

const (
	unassigned = isa.NumRegs
	maxRounds  = 40
	// patientRounds only lower the pressure; later ones also spill what found no place.
	patientRounds = 3
	mostUrgent    = 3
	// reloadRoom is the VGPRs that spills leave free at first, for loads to come early in.
	reloadRoom = 12
)

// bank is one register file, numbered from zero.
type bank struct {
	kind                mir.Kind
	first               isa.Reg
	budget              int
	usable, calleeSaved regSet
}

func (a *allocator) run() error {
	f := a.f
	a.phys = table.Filled(a.phys, f.NumRegs(), unassigned)
	a.origin, a.urgent, a.lanes = table.Sized(a.origin, f.NumRegs()), table.Sized(a.urgent, f.NumRegs()), 0
	a.meetCallees()
	a.lives.compute(f, analysis.Liveness.Of(a.c), roomy)
	a.findHints()
	if a.slotOf, a.stale = a.slotOf[:0], false; f.UnplannedVGPRs > 0 {
		a.spillAndPlan()
	}
	err := a.allocateBank(a.scalarBank())
	if err != nil && a.dropGoal() {
		err = a.allocateBank(a.scalarBank())
	}
	if err != nil {
		return err
	}
	a.placeSlots(true)
	a.planSaves()
	if err := a.allocateVectors(); err != nil {
		return err
	}
	a.noteEntrusted()
	a.placeSlots(false)
	if a.c.Env.VerifyMachine {
		kept := func(call *mir.Inst) regSet { return a.keptAcross(call, mir.VGPR) }
		if err := check(f, a.phys, a.origin, a.lanes, kept); err != nil {
			return err
		}
	}
	a.noteUntouched(a.rewrite())
	return nil
}

// allocateVectors does the accumulators first. Where both kinds share one file, the VGPRs get what those leave.
func (a *allocator) allocateVectors() error {
	f, t := a.f, a.f.Target
	budget := callconv.NameableVGPRs(f)
	a.spareVGPRs = 0
	if t.Has(isa.AGPRs) {
		total, least := budget, 0
		if t.Has(isa.UnifiedVGPRFile) {
			least = a.leastVGPRs()
			total = f.MaxVGPRs - least
		}
		if err := a.allocateBank(newBank(mir.AGPR, isa.A0, min(max(total, 0), bankSize))); err != nil && a.dropGoal() {
			return a.allocateVectors()
		} else if err != nil {
			return err
		}
		if len(a.queue) > 0 || slices.ContainsFunc(a.lives.fixed, func(s ownedSegment) bool { return a.inBank(s.reg) }) {
			if a.spareVGPRs = 1; t.Has(isa.UnifiedVGPRFile) {
				budget = min(budget, max((f.MaxVGPRs-a.accumulatorsUsed())&^3, least))
			}
		}
	}
	if budget > bankSize && a.assignFewPages(budget) {
		return nil
	}
	err := a.allocateBank(a.vectorBank(budget))
	if err != nil && a.dropGoal() {
		return a.allocateVectors()
	}
	return err
}

func (a *allocator) vectorBank(budget int) bank {
	b := newBank(mir.VGPR, isa.V0, max(budget, 0))
	b.calleeSaved = savedVGPRs(a.f.Private)
	b.usable = b.usable.without(a.wholeWave)
	return b
}

// leastVGPRs returns the share of one file that the accumulators must leave: room for the widest instruction, and for
// some values beside it.
func (a *allocator) leastVGPRs() int {
	least, bank := min(32, a.f.MaxVGPRs/2), a.bank
	a.bank.kind = mir.VGPR
	for _, b := range a.f.Layout {
		for _, in := range b.Insts {
			if in.Op == mir.InlineAsm || in.Has(isa.MFMA) {
				least = max(least, a.demandOf(in)+4)
			}
		}
	}
	a.bank = bank
	return (least + 3) &^ 3
}

// accumulatorsUsed leaves out those that only a call overwrites, which the callee accounts for.
func (a *allocator) accumulatorsUsed() (end int) {
	for _, key := range a.queue {
		tuple := a.f.Whole(mir.Reg(uint32(key)))
		end = max(end, a.bank.number(mir.Reg(a.phys[tuple.Reg]))+int(tuple.Size))
	}
	for _, d := range a.detours {
		end = max(end, d.place+int(a.f.Whole(d.tuple).Size))
	}
	for _, s := range a.lives.fixed {
		if a.inBank(s.reg) {
			end = max(end, a.bank.number(s.reg)+1)
		}
	}
	return end
}

// dropGoal gives the function all the registers of the bank that its work-group allows, and reports whether those are
// more.
// It is for when even spilling cannot meet what the attributes wish.
func (a *allocator) dropGoal() bool {
	attrs, budget, option, attr := a.c.Func.Attrs.Fn, &a.f.MaxVGPRs, "vgprs", "amdgpu-num-vgpr"
	sgprs, most := callconv.BudgetOfAtLeast(a.c.Func, a.f.Target, callconv.Unbounded)
	if a.bank.kind == mir.SGPR {
		budget, option, attr, most = &a.f.MaxSGPRs, "sgprs", "amdgpu-num-sgpr", sgprs
	}
	if a.c.Int(option) > 0 || most <= *budget || callconv.Number(attrs, "amdgpu-waves-per-eu") <= 1 && !attrs.Has(attr) {
		return false
	}
	*budget = most
	return true
}

func newBank(kind mir.Kind, first isa.Reg, budget int) bank {
	b := bank{kind: kind, first: first, budget: budget, usable: below(min(budget, bankSize))}
	for n := 32; n < min(budget, bankSize); n += 8 {
		if mir.CalleeSaved(first + isa.Reg(n+7)) {
			b.calleeSaved.include(n, 8)
		}
	}
	return b
}

// scalarBank sets aside the SGPRs that the frame needs. In an entry point they
// cost nothing unless used, since only the highest register used counts.
func (a *allocator) scalarBank() bank {
	f := a.f
	b := newBank(mir.SGPR, isa.S0, f.MaxSGPRs)
	var reserved regSet
	if f.Role == mir.Callable || f.Calls() || f.Frame.Dynamic {
		reserved.include(int(mir.ReturnAddress), 4)
	}
	if !f.Target.Has(isa.ScratchInsts) {
		reserved.include(int(f.ScratchDescriptor().Reg), 4)
	}
	spare := (f.MaxSGPRs - 2) &^ 1
	for spare > 0 && (reserved.has(spare) || f.Role == mir.Callable && b.calleeSaved.has(spare)) {
		spare -= 2
	}
	f.Frame.Spare = isa.S(spare)
	reserved.include(spare, 2)
	b.usable = b.usable.without(reserved)
	return b
}

// wholeFunction returns how many of the bank's registers are set aside from start to end.
func (a *allocator) wholeFunction() int {
	if a.bank.kind == mir.VGPR {
		return len(a.f.Frame.LaneVGPRs) + a.spareVGPRs
	}
	return 0
}

// planSaves lists the SGPRs that the caller expects back, and sets lanes aside for them.
func (a *allocator) planSaves() {
	f := a.f
	if f.Role == mir.Callable {
		if f.Calls() {
			f.Frame.Saved = append(f.Frame.Saved, mir.ReturnAddress, mir.ReturnAddress+1)
		}
		if f.Frame.Base == mir.FramePointer {
			f.Frame.Saved = append(f.Frame.Saved, mir.FramePointer)
		}
		used := a.page.anywhere().and(a.bank.calleeSaved).and(a.bank.usable)
		for n := range used.all() {
			f.Frame.Saved = append(f.Frame.Saved, isa.S(n))
		}
	}
	size := f.Target.WaveSize
	holding := func(slots int) int { return (slots + len(f.Frame.Saved) + size - 1) / size }
	direct, window := a.lanes, 0
	if fewer := max((a.mostLaneVGPRs()-1)*size-len(f.Frame.Saved), 0); holding(fewer)+1 < holding(direct) {
		direct, window = fewer, 1
	}
	f.Frame.SavedLane, f.Frame.LaneVGPRs = direct, make([]mir.Reg, holding(direct)+window)
}

// mostLaneVGPRs returns how many VGPRs may be given over to spilled SGPRs. Beyond that, the slots go on to scratch.
func (a *allocator) mostLaneVGPRs() int {
	vgprs := newBank(mir.VGPR, isa.V0, min(a.f.MaxVGPRs, bankSize))
	if a.f.Calls() {
		return vgprs.usable.and(a.preserved).and(savedVGPRs(false)).count() / 2
	}
	return vgprs.budget / 4
}

// rewrite puts in the physical registers, and returns the VGPRs that are written.
func (a *allocator) rewrite() (written regSet) {
	for _, b := range a.f.Layout {
		idle := false
		for _, in := range b.Insts {
			for i := range in.Args {
				if o := &in.Args[i]; o.IsVirtual() {
					o.Reg = mir.Reg(a.phys[o.Reg])
				}
			}
			if in.Op == mir.Undef || in.Op == mir.Copy && in.Args[0] == in.Args[1] {
				in.Op, idle = 0, true
				continue
			}
			for _, d := range in.Defs() {
				if d.Kind == mir.VGPR && a.f.Role == mir.Callable {
					written.include(isa.Reg(d.Reg).Index(), int(d.Size))
				}
			}
		}
		if idle {
			b.Sweep()
		}
	}
	return written
}
