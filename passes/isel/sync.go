package isel

import (
	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/passes/internal/callconv"
)

// waveState has the rules for special registers, for whole-wave mode, and for a barrier that answers.
func (r *ruleSet) waveState() {
	special := func(s *selector, size uint8) operand { return mir.Phys(isa.Reg(x.constant(s)), int(size)) }
	r.scalar(anyType, op(ir.ReadSpecial, x), by(0, func(s *selector, v value, _ operand) {
		dst := s.use(v)
		s.emit([...]isa.Op{isa.SMovB32, isa.SMovB64}[dst.Size-1], dst, special(s, dst.Size)).Flags |= mir.Pinned
	}))
	r.scalar(ir.Void, op(ir.WriteSpecial, x, y), by(0, func(s *selector, _ value, _ operand) {
		source := y.operand(s)
		s.emit([...]isa.Op{isa.SMovB32, isa.SMovB64}[source.Size-1], special(s, source.Size),
			source).Flags |= mir.Pinned
	}))
	r.scalar(i32, op(ir.AMDRelocConstant), by(0, func(s *selector, v value, dst operand) {
		s.emit(isa.SMovB32, dst, s.m.Symbol(s.f.NameIn(s.f.Arg(v, 0)), mir.AbsLo, 0))
	}))
	r.vector(i32, op(ir.AMDSetInactive, x, y), inst(mir.SetInactive, x, y))
	r.direct(ir.AMDStrictWWM, i32, mir.WholeWave, mir.WholeWave)
	r.scalar(ir.I1, op(ir.AMDSBarrierFirst, x), by(isa.SBarrierSignalIsfirst, func(s *selector, v value, _ operand) {
		s.emit(isa.SCmpEqU32, mir.Imm(0), mir.Imm(0)).Flags |= mir.Pinned // a wave that is alone leaves SCC as it was
		s.emit(isa.SBarrierSignalIsfirst, x.operand(s)).Flags |= mir.Pinned
		s.emit(s.m.MaskOp(isa.SCselectB32, isa.SCselectB64), s.use(v), s.m.MaskConst(true), s.m.MaskConst(false))
	}))
}

// accessGDS emits an access to the global data share, whose size m0 gives.
func (s *selector) accessGDS(instruction isa.Op, at place, dst operand, data []operand) {
	if !s.t.Has(isa.GDS) {
		s.err = s.f.Errorf(s.current, "%s has no global data share, which is address space 2", s.t.Name)
	}
	m0 := s.setM0(mir.Imm(uint32(max(callconv.Number(s.f.Attrs.Fn, callconv.GDSSizeAttr), 0))))
	at.flags |= isa.AttrGDS
	in := s.access(instruction, at, dst, data)
	in.Args = append(in.Args[:len(in.Info().Operands)], m0)
	in.Mem, in.Flags = s.describeAccess(s.current, ir.RegionSpace), mir.Pinned
	s.restoreM0()
}

// beforeWaveSync lets other accesses to the global data share finish, so that a refusal cannot overtake them.
func (s *selector) beforeWaveSync(to *filling) {
	if len(to.sources) > 0 && s.t.Has(isa.AlignedVGPRs) { // the data must be in an even register
		even := mir.Phys(isa.V0, 1)
		s.emit(mir.Copy, even, to.sources[0]).Flags |= mir.Pinned
		to.sources[0] = even
	}
	to.attrs.Flags &^= isa.AttrGDS // which is implied
	s.emit(isa.SWaitcnt, mir.Imm(uint32(s.t.PackWaitcnt(isa.Waitcnt{VM: -1,
		Exp: -1})))).Flags |= mir.Pinned | mir.Removable
}

// afterWaveSync keeps the wave as it is until the unit has answered, since it may ask for the instruction again.
func (s *selector) afterWaveSync(in *mir.Inst) {
	if in.NumDefs > 0 {
		in.Flags |= mir.EarlyClobber
	}
	s.emit(isa.SWaitcnt, mir.Imm(0)).Flags |= mir.Pinned
	s.emit(isa.SNop, mir.Imm(0)).Flags |= mir.Pinned // s_endpgm must not be next
}
