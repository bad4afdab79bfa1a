package isel

import (
	"github.com/wavepipe/wavepipe/internal/leaf/table"
	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/ir/cfg"
	"github.com/wavepipe/wavepipe/isa"
)

func (s *selector) uniform(v value) bool { return s.f.Inst(v).IsUniform() }

// assignBanks moves values to vector registers until none is left that must move. A uniform
// value computed there takes its users with it, which is cheaper than reading it back.
func (s *selector) assignBanks() {
	f := s.f
	s.inVGPR = table.Sized(s.inVGPR, f.NumValues())
	for again := true; again; {
		for _, s.block = range f.Layout {
			for _, v := range f.Insts(s.block) {
				s.inVGPR[v] = s.inVGPR[v] || s.needsVGPR(v)
				if in := f.Inst(v); in.Op == ir.Mul && in.Flags&(ir.FactUnsigned24|ir.FactSigned24) != 0 {
					s.shortProducts = true
				}
			}
		}
		again = false
		for loop := cfg.Loop(s.graph.NumLoops()); loop > cfg.NoLoop; loop-- {
			again = s.settlePhis(f.Phis(s.graph.Header(loop))) || again
		}
	}
}

// settlePhis passes vector banks round a loop's back edge, and reports whether any phi moved.
func (s *selector) settlePhis(phis []value) (moved bool) {
	for _, phi := range phis {
		if !s.inVGPR[phi] && s.needsVGPR(phi) {
			s.inVGPR[phi], moved = true, true
		}
	}
	return moved
}

func (s *selector) needsVGPR(v value) bool {
	switch in := s.f.Inst(v); {
	case in.Type == ir.I1 || in.Type == ir.Void || in.Op.Effects()&ir.Uniform != 0 || s.readBack(v):
		return false
	case !s.scalarOperands(v):
		return true
	case in.Op == ir.Load:
		return !s.scalarLoad(v)
	case in.Op == ir.ScalarBufferLoad:
		return !s.t.HasOp(scalarBufferLoadOf(in.Type))
	case in.Op == ir.Phi:
		return false
	case (in.Op == ir.Select || in.Op == ir.ZExt || in.Op == ir.SExt) && s.decidedByLanes(s.f.Arg(v, 0), 3):
		return true
	}
	source, _ := s.alias(v)
	return source == 0 && s.findRule(v, scalarUnit) == nil
}

// readBack reports whether a value is worth fetching from the vector unit, because its users can then all be scalar.
func (s *selector) readBack(v value) bool {
	in := s.f.Inst(v)
	return in.Op == ir.FPToUI && in.Flags.Has(ir.FactEstimate|ir.FactUniform) && s.t.HasOp(isa.SMulHiU32) && s.inVGPR[s.f.Arg(v, 0)]
}

func (s *selector) scalarOperands(v value) bool {
	if !s.uniform(v) {
		return false
	}
	for _, arg := range s.f.Args(v) {
		if s.inVGPR[arg] {
			return false
		}
	}
	return true
}

func (s *selector) scalarLoad(v value) bool {
	in := s.f.Inst(v)
	space, size := s.f.Type(s.f.Arg(v, 0)).AddrSpace(), uint64(in.Type.Bits()/8)
	switch {
	case in.Flags&ir.Volatile != 0 && space != ir.ConstantSpace, in.Ordering() != ir.NotAtomic, in.Align() < min(size, 4):
		return false
	case size < 4 && in.Align() < 4 && !s.t.HasOp(isa.SLoadU8):
		return false
	}
	return space == ir.ConstantSpace || space == ir.GlobalSpace && s.scalarGlobalLoads && in.Flags&(ir.FactInvariant|ir.FactUnclobbered) != 0
}

// unitOf returns the unit that computes a value.
func (s *selector) unitOf(v value) unit {
	switch op := s.f.Op(v); {
	case s.inVGPR[v]:
		return vectorUnit
	case op == ir.ICmp || op == ir.FCmp:
		if s.scalarOperands(v) && s.scalarCompare(v) != 0 {
			return scalarUnit
		}
		return vectorUnit
	}
	return scalarUnit
}
