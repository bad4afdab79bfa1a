// Package gfx1250 is the subtarget for gfx1250 and gfx1251.
package gfx1250

import (
	"slices"

	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/machine"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/pipeline"
	"github.com/wavepipe/wavepipe/targets/gcn"
	"github.com/wavepipe/wavepipe/targets/gfx1200"
)

// Subtarget returns the chips with the fx module that compiles for them.
func Subtarget() pipeline.Subtarget {
	return gcn.Subtarget("gfx1250", gcn.Chips(Model, "gfx1250", "gfx1251"))
}

// Model describes gfx1250.
func Model() machine.Model {
	m := gfx1200.Model()
	// After a store, the wait for a load says nothing of addresses.
	m.Counters.Counts[isa.XCount] = machine.VectorAddress | machine.ScalarAddress | machine.VectorStore |
		machine.Unanswered
	m.Counters.Unordered |= machine.ScalarAddress
	// global_wb can overtake earlier accesses, and later loads can overtake global_inv.
	for _, reach := range []machine.Reach{machine.Device, machine.System} {
		bits := m.Caches.Load[reach]
		m.Caches.Release[reach] = []machine.Step{
			{Drain: []isa.Counter{isa.LoadCnt, isa.StoreCnt}}, {Op: isa.GlobalWb, Bits: bits},
		}
		m.Caches.Acquire[reach] = append(m.Caches.Acquire[reach], machine.Step{Drain: []isa.Counter{isa.LoadCnt}})
	}
	m.Caches.BeforeSystemStore, m.Caches.GroupAcquireWaits = nil, true
	h, q := &m.Hazards, &m.Quirks
	h.SGPRRead, h.ScratchBase, h.FirstAccessAlone = false, true, true
	h.Replayed, h.PairMisreads = machine.ScalarMemory, readsLastVGPR
	h.Set(append(coexecution(), hardwareRegisters()...)...)
	q.ReleaseNeedsNop, q.GetPCZeroExtends = false, false
	q.SignedVectorOffset, q.SetRegClobbersMSB, q.EmulatedSystemAtomics = true, true, true
	return m
}

// Beside a 64-bit operation, the second half of a pair misreads the wave's last VGPR, which ends a granule.
func readsLastVGPR(t *isa.Target, x, y *isa.Inst) bool {
	ports := isa.PairPorts(y)
	last := func(r isa.Reg) bool { return r != 0 && (r.Index()+1)%t.VGPRGranule == 0 }
	return x.Args[0].Size == 2 && slices.ContainsFunc(ports[:], last)
}

// Transcendental and WMMA instructions run beside later vector ones, unguarded.
func coexecution() []machine.Hazard {
	const beside = machine.Vector | machine.LoadToLDS // LLVM takes a transfer for a vector instruction
	return []machine.Hazard{{
		Name:     "trans-coexecution",
		Producer: machine.Transcendental, Consumer: beside, Cure: machine.VectorNops, Reach: 1,
		Linked: func(p, c *mir.Inst) bool {
			return !c.Has(isa.Trans) && (machine.ReadsVectorResult(p, c) || machine.Feeds(p, c.Sources(), true) ||
				machine.Feeds(c, p.Sources(), false) || machine.Feeds(c, p.Sources(), true))
		},
	}, {
		Name:     "wmma-coexecution",
		Producer: machine.WMMA, Consumer: beside | machine.Transfer, Cure: machine.VectorNops, Reach: 9,
		Distance: func(_ *machine.Timing, p, c *mir.Inst) int {
			distance := 4
			onlyF4 := p.Info().Operands[1].Size == 0 && max(p.Args[1].Size, p.Args[2].Size) == 8
			if p.Op == isa.VWmmaI3216x16x64Iu8 || p.Info().Tile.K == 128 && !onlyF4 {
				distance = 8
			}
			if p.Has(isa.Sparse) {
				distance /= 2
			}
			switch {
			case machine.KindsOf(c)&machine.Transfer != 0 || c.Has(isa.WMMA) &&
				machine.Feeds(p, machine.FactorsOf(c), false):
				return distance + 1
			case !c.Has(isa.WMMA) && (machine.TouchesVectorResult(p, c) || machine.Feeds(c, p.Sources(), false)):
				return distance
			}
			return 0
		},
	}}
}

func hardwareRegisters() []machine.Hazard {
	const statePriv, exceptionsPriv, exceptionsUser, xnackStatePriv, xnackMask = 4, 17, 18, 33, 34
	names := func(ids ...uint8) func(_, c *mir.Inst) bool {
		return func(_, c *mir.Inst) bool { return slices.Contains(ids, machine.HwregOf(c).ID) }
	}
	return []machine.Hazard{{
		Name:     "set-mode",
		Consumer: machine.SetReg, Linked: names(isa.HwregMode), Cure: machine.VectorNops, Reach: 2,
	}, {
		Name:     "get-status",
		Consumer: machine.GetReg, Cure: machine.Insert, Op: isa.SWaitcntDepctr, Args: []mir.Operand{mir.Imm(0)},
		Linked: names(isa.HwregStatus, statePriv, exceptionsPriv, exceptionsUser,
			isa.HwregFlatScratchLo, isa.HwregFlatScratchHi),
	}, {
		Name:     "xnack-register",
		Consumer: machine.GetReg | machine.SetReg, Linked: names(xnackStatePriv, xnackMask),
		Cure: machine.Insert, Op: isa.SWaitIdle,
	}, {
		Name:     "set-mode-to-vgpr-msb",
		Producer: machine.SetReg, Consumer: machine.Scalar, Reach: 1,
		Linked: func(p, c *mir.Inst) bool { return c.Op == isa.SSetVgprMsb && machine.HwregOf(p).ID == isa.HwregMode },
	}}
}
