// Package rdna is what the chips from gfx1010 on share. They issue every cycle, and keep the wait states of GCN
// themselves.
package rdna

import (
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/machine"
	"github.com/wavepipe/wavepipe/mir"
)

// Model returns the model that each generation starts from.
func Model() machine.Model {
	near, far := []machine.Step{{Op: isa.BufferGl0Inv}}, []machine.Step{{Op: isa.BufferGl1Inv}, {Op: isa.BufferGl0Inv}}
	const pastL1 = isa.GLC | isa.DLC
	return machine.Model{
		Counters: machine.Counters{
			Counts: [isa.NumCounters]machine.Events{
				isa.LoadCnt:  machine.VectorLoad | machine.Sample | machine.RayTrace | machine.EitherSpace,
				isa.StoreCnt: machine.VectorStore | machine.WriteBack,
				isa.DSCnt:    machine.LocalAccess | machine.ScalarLoad | machine.Message | machine.EitherSpace,
			},
			Unordered: machine.ScalarLoad | machine.Message, LoadsWriteInOrder: true,
		},
		Caches: machine.Caches{
			Load:        machine.Bits{machine.SpreadGroup: isa.GLC, machine.Device: pastL1, machine.System: pastL1},
			Acquire:     machine.Sequences{machine.SpreadGroup: near, machine.Device: far, machine.System: far},
			Volatile:    machine.Policy{Load: pastL1},
			NonTemporal: machine.Policy{Load: isa.SLC, Store: isa.SLC | isa.GLC},

			GroupReleaseWaits: true,
		},
		Timing: machine.Timing{Latency: machine.Cycles{
			machine.ScalarALU: 2, machine.ScalarFloat: 4, machine.VectorALU: 5, machine.Vector64: 6, machine.Convert: 5,
			machine.Trans: 10, machine.Multiply: 8, machine.DivideStep: 5, machine.Double: 22, machine.DoubleAdd: 22,
			machine.Matrix: 5, machine.ScalarAccess: 20, machine.LDSAccess: 60, machine.VectorAccess: 550,
		}, Busy: machine.Cycles{
			machine.Vector64: 2, machine.Trans: 4, machine.Multiply: 4, machine.Double: 16, machine.DoubleAdd: 16,
		}, VectorToScalar: 16, ClocksPerTurn: 1, TransApart: true, LDSBytes: 64, CacheBytes: 64},
		Legality: (*isa.Target).HasOp,
		Quirks:   machine.Quirks{IEEEMode: true},
	}
}

// AddWMMA gives a model what the chips with WMMA instructions have in common.
func AddWMMA(m *machine.Model) {
	m.Timing.Latency[machine.Double], m.Timing.Latency[machine.DoubleAdd], m.Timing.ClustersStores = 38, 38, true
	m.Timing.Busy[machine.Double], m.Timing.Busy[machine.DoubleAdd] = 32, 32
	m.Quirks.AtomicAddKeepsDenormals, m.Quirks.ReleasesVGPRs, m.Quirks.ReleaseNeedsNop = true, true, true
	m.Hazards.Set(CmpxToPermlane, machine.Hazard{
		Name:     "wmma-result-to-wmma",
		Producer: machine.WMMA, Consumer: machine.WMMA | machine.Transfer, Cure: machine.VectorNops, Reach: 1,
		Linked: func(p, c *mir.Inst) bool { return !c.Has(isa.WMMA) || machine.Feeds(p, machine.FactorsOf(c), false) },
	})
}

// CmpxToPermlane is a hazard of all but gfx103x.
var CmpxToPermlane = machine.Hazard{
	Name:     "cmpx-to-permlane",
	Producer: machine.VectorToExec, Consumer: machine.Permlane, Cure: machine.VectorMove, Reach: 1,
}
