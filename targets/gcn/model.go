package gcn

import (
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/machine"
	"github.com/wavepipe/wavepipe/mir"
)

// Model returns what the chips from gfx600 to gfx950 have in common.
func Model() machine.Model {
	const streamed = isa.GLC | isa.SLC
	turns := machine.Cycles{ // an ALU is busy until its result is there
		machine.ScalarALU: 1, machine.VectorALU: 1, machine.Vector64: 2, machine.Convert: 4, machine.Trans: 4,
		machine.Multiply: 4, machine.DivideStep: 16, machine.Double: 16, machine.DoubleAdd: 8, machine.Matrix: 3,
		machine.ScalarAccess: 5, machine.LDSAccess: 16, machine.VectorAccess: 200,
	}
	busy := turns
	busy[machine.Convert], busy[machine.DivideStep], busy[machine.ScalarAccess] = 1, 1, 1
	return machine.Model{
		Counters: machine.Counters{
			Counts: [isa.NumCounters]machine.Events{
				isa.LoadCnt: machine.VectorLoad | machine.Sample | machine.RayTrace |
					machine.VectorStore | machine.WriteBack | machine.EitherSpace,
				isa.DSCnt: machine.LocalAccess | machine.ScalarLoad | machine.Message | machine.EitherSpace,
			},
			Unordered:         machine.ScalarLoad | machine.Message | machine.EitherSpace,
			LoadsWriteInOrder: true, BarrierNeedsDrain: true, HalfWriteStalesVCCZ: true,
		},
		Caches: machine.Caches{ // they write through, so a store needs no bits
			Load:        machine.Bits{machine.SpreadGroup: isa.GLC, machine.Device: isa.GLC, machine.System: isa.GLC},
			Acquire:     machine.Bits{}.Each(isa.BufferWbinvl1Vol, machine.SpreadGroup, machine.Device, machine.System),
			Volatile:    machine.Policy{Load: isa.GLC},
			NonTemporal: machine.Policy{Load: streamed, Store: streamed},
		},
		Hazards:  machine.Hazards{Rows: waitStates(), Replayed: machine.ScalarMemory | machine.VectorMemory},
		Timing:   machine.Timing{Latency: turns, Busy: busy, ClocksPerTurn: 4, LDSBytes: 128, CacheBytes: 64},
		Legality: (*isa.Target).HasOp,
		Quirks:   machine.Quirks{IEEEMode: true, LDSNeedsM0: true, TrigNeedsFract: true, MinMaxIgnoreDenormals: true},
	}
}

// FastDoubles returns the model of an early chip's sibling whose f64 runs at half rate.
func FastDoubles(model func() machine.Model) func() machine.Model {
	return func() machine.Model {
		m := model()
		latency := &m.Timing.Latency
		latency[machine.DivideStep], latency[machine.Double], latency[machine.DoubleAdd] = 1, 4, 2
		m.Timing.Busy[machine.Double], m.Timing.Busy[machine.DoubleAdd] = 4, 2
		return m
	}
}

func waitStates() []machine.Hazard {
	vcc, exec := mir.Phys(isa.VCC, 2), mir.Phys(isa.Exec, 2)
	return []machine.Hazard{{
		Name:     "valu-sgpr-to-lane-select",
		Producer: machine.VectorToSGPR, Consumer: machine.LaneAccess, Reach: 4,
		Linked: func(p, c *mir.Inst) bool { return c.Op != isa.VReadfirstlaneB32 && machine.Writes(p, c.Args[2]) },
	}, {
		Name:     "valu-vcc-to-div-fmas",
		Producer: machine.VectorToSGPR, Consumer: machine.ReadsFlag, Reach: 4,
		Linked: func(p, c *mir.Inst) bool { return c.Has(isa.ReadsVCC) && machine.Writes(p, vcc) },
	}, {
		Name:     "valu-mask-to-zero-flag",
		Producer: machine.VectorToSGPR, Consumer: machine.ReadsFlag, Reach: 5,
		Linked: func(p, c *mir.Inst) bool {
			return machine.Touches(c.Sources(), mir.Phys(isa.VCCZ, 1)) && machine.Writes(p, vcc) ||
				machine.Touches(c.Sources(), mir.Phys(isa.ExecZ, 1)) && machine.Writes(p, exec)
		},
	}, {
		Name:     "setreg-to-getreg",
		Producer: machine.SetReg, Consumer: machine.GetReg, Reach: 2, Linked: sameHardwareRegister,
	}, SetRegTwice(1), WideStore(1)}
}

func sameHardwareRegister(p, c *mir.Inst) bool { return machine.HwregOf(p).ID == machine.HwregOf(c).ID }

// SetRegTwice is the hazard between two writes to one hardware register.
func SetRegTwice(states int) machine.Hazard {
	return machine.Hazard{
		Name:     "setreg-to-setreg",
		Producer: machine.SetReg, Consumer: machine.SetReg, Reach: states, Linked: sameHardwareRegister,
	}
}

// WideStore is the hazard of overwriting what a store of more than 64 bits has yet to read.
func WideStore(states int) machine.Hazard {
	return machine.Hazard{
		Name:     "wide-store-data-overwritten",
		Producer: machine.WideStore, Consumer: machine.Vector, Reach: states,
		Distance: func(_ *machine.Timing, p, c *mir.Inst) int {
			switch soffset := p.Info().Index(isa.FieldSOffset); {
			case !machine.Writes(c, machine.DataOf(p)):
				return 0
			case soffset >= 0 && p.Args[soffset].IsReg():
				return states - 1 // reading it takes one
			}
			return states
		},
	}
}
