package isel

import (
	"cmp"
	"slices"

	"github.com/wavepipe/wavepipe/internal/leaf/table"
	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/ir/cfg"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/passes/internal/callconv"
)

func (r *ruleSet) waveOperations() {
	for _, compare := range [...]ir.Op{ir.ICmp, ir.FCmp} { // the vector unit clears the bits of the lanes that are off
		r.scalar(anyType, op(ir.AMDBallot, op(compare)), by(0, func(s *selector, v value, dst operand) {
			cond := s.f.Arg(v, 0)
			s.findRule(cond, vectorUnit).emit(s, cond, dst)
		}))
	}
	r.scalar(anyType, where(op(ir.AMDBallot, x), justCompared), inst(mir.Copy, x))
	r.scalar(anyType, op(ir.AMDBallot, x), by(0, func(s *selector, _ value, dst operand) {
		s.emit(s.m.MaskOp(isa.SAndB32, isa.SAndB64), dst, x.operand(s), s.m.Exec())
	}))
	r.scalar(ir.I1, op(ir.AMDInverseBallot, x), inst(mir.Copy, x))
	r.scalar(i32, op(ir.AMDReadFirstLane, x), inst(mir.Copy, x))
	// v_writelane would also write a lane that waits, in whose registers other values lie.
	r.vector(i32, where(op(ir.AMDWriteLane, x, y, z), (*selector).lanesMayWait), by(0, func(s *selector, _ value, dst operand) {
		chosen := s.m.NewMask()
		s.emit(s.m.MaskOp(isa.SLshlB32, isa.SLshlB64), chosen, mir.Imm64(1).Part(0, s.m.MaskSize()), y.operand(s))
		s.emit(isa.VCndmaskB32, dst, z.operand(s), x.operand(s), chosen)
	}))
	r.vector(i32, op(ir.AMDWriteLane, x, y, z), by(0, func(s *selector, _ value, dst operand) {
		lane := y.operand(s)
		if lane.IsImm() {
			lane.Imm %= uint64(s.t.WaveSize)
		} else if s.t.ConstantBus == 1 { // m0 does not count against the limit
			lane = s.setM0(lane)
			defer s.restoreM0()
		}
		s.emit(isa.VWritelaneB32, dst, x.operand(s), lane, z.operand(s))
	}))
}

// justCompared reports whether a ballot follows a vector comparison directly, and so with the same lanes on.
func justCompared(s *selector, v value) bool {
	cond := s.f.Arg(v, 0)
	return s.f.Op(cond) == ir.ICmp && s.position > 0 && s.f.Insts(s.block)[s.position-1] == cond && s.current == v &&
		s.unitOf(cond) == vectorUnit && !s.wholeWaves && s.m.Role != mir.Shader
}

// lanesMayWait reports whether some of the wave's lanes may be elsewhere while v runs.
func (s *selector) lanesMayWait(v value) bool {
	f := s.f
	if len(s.whole) == 0 {
		s.whole = table.Sized(s.whole, f.NumBlocks())
		splits := func(b ir.Block) bool { return len(f.Succs(b)) > 1 && !s.uniform(f.Terminator(b)) }
		divergent := slices.ContainsFunc(f.Layout, splits)
		furthest := mir.BlockID(0) // that some lanes may have been sent to
		for _, b := range f.Layout {
			s.whole[b] = s.blockID[b] >= furthest && (!divergent || s.graph.LoopOf(b) == cfg.NoLoop)
			for _, succ := range f.Succs(b) {
				if !s.whole[b] || splits(b) {
					furthest = max(furthest, s.blockID[succ])
				}
			}
		}
	}
	return s.m.Role != mir.Kernel || !s.whole[f.Inst(v).Block]
}

// laneMoves has the rules for reading other lanes' registers.
func (r *ruleSet) laneMoves() {
	if r.t.Has(isa.HasDPP) {
		r.vector(i32, op(ir.AMDUpdateDPP), by(0, func(s *selector, v value, dst operand) { s.moveDPP(dst, s.useOrNone(s.f.Arg(v, 0)), s.f.Args(v)[1:]) }))
		r.vector(i32, op(ir.AMDMovDPP), by(0, func(s *selector, v value, dst operand) { s.moveDPP(dst, s.arg(v, 0), s.f.Args(v)) }))
	}
	if r.t.Has(isa.HasDPP8) {
		r.vector(i32, op(ir.AMDMovDPP8, x, y), by(0, func(s *selector, _ value, dst operand) {
			in := s.emit(isa.VMovB32, dst, x.operand(s))
			in.Enc, in.Ctrl = isa.DPP8, isa.DPP8Control(y.constant(s), false)
		}))
	}
}

// moveDPP takes a source, a control, row and bank masks, and whether a lane without a source reads zero.
func (s *selector) moveDPP(dst, old operand, args []value) {
	control := isa.DPPControl{
		Ctrl: uint16(s.constant(args[1])), RowMask: uint8(s.constant(args[2]) & 15), BankMask: uint8(s.constant(args[3]) & 15), BoundCtrl: s.constant(args[4]) != 0,
	}
	operands := []operand{dst, s.use(args[0]), old}
	control.BoundCtrl = control.BoundCtrl || old == mir.Imm(0) // to keep a zero is to read one
	if control.RowMask&control.BankMask == 15 && (control.BoundCtrl || old.Kind == mir.None) {
		operands = operands[:2]
	}
	in := s.emit(isa.VMovB32, operands...)
	in.Enc, in.Ctrl = isa.DPP16, control.Pack()
}

// orderedSpaces is Local for a fence or barrier that need order only LDS, and otherwise zero.
func (s *selector) orderedSpaces(v value) mir.Spaces {
	if s.f.Inst(v).Flags&ir.FactUnclobbered != 0 {
		return mir.Local
	}
	return 0
}

func (s *selector) barrier(v value, instruction isa.Op, args ...operand) {
	in := s.emit(instruction, args...)
	in.Flags, in.Mem.Spaces = in.Flags|mir.Pinned, s.orderedSpaces(v)
}

// controls has the rules for what steers the wave rather than computes.
func (r *ruleSet) controls() {
	const wholeGroup, realTime = 0xffff, 131
	r.scalar(ir.Void, op(ir.Fence), by(0, func(s *selector, v value, _ operand) {
		in := s.emit(mir.Fence)
		in.Mem, in.Flags = s.ordering(v, cmp.Or(s.orderedSpaces(v), mir.AnySpace)), mir.Pinned
	}))
	r.scalar(ir.Void, where(op(ir.AMDSBarrier), func(s *selector, _ value) bool {
		return s.m.Role == mir.Kernel && s.m.MaxWorkgroupSize <= s.t.WaveSize
	}), inst(mir.ScheduleBarrier, imm(0)))
	r.scalar(ir.Void, op(ir.AMDSBarrier), by(isa.SBarrierSignal, func(s *selector, v value, _ operand) {
		s.barrier(v, isa.SBarrierSignal, mir.Imm(^uint32(0)))
		s.barrier(v, isa.SBarrierWait, mir.Imm(wholeGroup))
	}))
	r.scalar(ir.Void, op(ir.AMDSBarrier), by(isa.SBarrier, func(s *selector, v value, _ operand) { s.barrier(v, isa.SBarrier) }))
	r.scalar(ir.Void, op(ir.AMDWaveBarrier), inst(mir.ScheduleBarrier, imm(0)))
	r.scalar(ir.Void, op(ir.AMDSchedGroupBarrier, x, y, z), by(0, func(s *selector, _ value, _ operand) {
		s.emit(mir.ScheduleBarrier, x.operand(s), y.operand(s), z.operand(s))
	}))
	r.traps()
	r.scalar(ir.Void, op(ir.AMDSSetreg, x, number(y, nil)), inst(isa.SSetregImm32B32, x, y))
	if !r.t.HasOp(isa.SMemrealtime) {
		r.scalar(i64, op(ir.ReadSteadyCounter), inst(isa.SSendmsgRtnB64, imm(realTime)))
	}
	if r.t.HasOp(isa.SMemtime) || r.t.HasOp(isa.SGetShaderCyclesU64) {
		return
	}
	if r.quirks.WideCycleCounter {
		r.scalar(i64, op(ir.ReadCycleCounter), by(0, readCycleHalves))
	}
	r.scalar(i64, op(ir.ReadCycleCounter), by(0, func(s *selector, _ value, dst operand) {
		low := s.sgpr(1)
		s.emit(isa.SGetregB32, low, mir.Imm(uint32(isa.Hwreg{ID: isa.HwregShaderCycles, Width: 20}.Pack()))).Flags |= mir.Pinned
		s.emit(mir.Tuple, dst, low, mir.Imm(0))
	}))
}

// readCycleHalves reads the high half twice. If it has changed between, the low half has just passed zero.
func readCycleHalves(s *selector, _ value, dst operand) {
	read := func(id uint8) operand {
		half := s.sgpr(1)
		s.emit(isa.SGetregB32, half, mir.Imm(uint32(isa.Hwreg{ID: id, Width: 32}.Pack()))).Flags |= mir.Pinned
		return half
	}
	before, low, after, settled := read(isa.HwregShaderCyclesHi), read(isa.HwregShaderCycles), read(isa.HwregShaderCyclesHi), s.sgpr(1)
	s.emit(isa.SCmpEqU32, before, after)
	s.emit(isa.SCselectB32, settled, low, mir.Imm(0))
	s.emit(mir.Tuple, dst, settled, after)
}

// traps enters the handler, which only HSA installs. Without one, a trap ends the wave and a breakpoint does nothing.
func (r *ruleSet) traps() {
	const abort, breakpoint = 2, 3
	handled := func(o ir.Op) *pattern {
		return where(op(o), func(s *selector, _ value) bool { return callconv.HandlesTraps(s.t, s.os) })
	}
	end := by(0, func(s *selector, _ value, _ operand) { s.leave(isa.SEndpgm) })
	for _, o := range [...]ir.Op{ir.Trap, ir.UBSanTrap} {
		r.scalar(ir.Void, handled(o), inst(isa.STrap, imm(abort)))
		r.scalar(ir.Void, op(o), end)
	}
	r.scalar(ir.Void, op(ir.AMDEndpgm), end)
	r.scalar(ir.Void, handled(ir.DebugTrap), inst(isa.STrap, imm(breakpoint)))
	r.scalar(ir.Void, op(ir.DebugTrap), by(0, func(*selector, value, operand) {}))
	r.scalar(ir.Void, op(ir.QueueTrap, x), by(0, func(s *selector, _ value, _ operand) {
		queue := mir.Phys(isa.S0, 2)
		s.emit(mir.Copy, queue, x.operand(s)).Flags |= mir.Pinned // over the scratch descriptor, which is not needed again
		s.emit(isa.STrap, mir.Imm(abort), queue).Flags |= mir.Pinned
	}))
}
