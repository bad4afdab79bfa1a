package isel

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/passes/internal/callconv"
	"github.com/wavepipe/wavepipe/pipeline"
)

// entryState collects what must happen before the function's first instruction.
type entryState struct {
	copies  []*mir.Inst // out of the registers that arrive filled
	usesLDS bool
	// restores has the blocks in which m0 is set for LDS, which is in vain if the function turns out to use none.
	restores []restore
}

type restore struct {
	block ir.Block
	in    *mir.Inst
}

// describeFunction fills in the machine function's ABI.
func (s *selector) describeFunction() {
	f, m := s.f, s.m
	s.entry = entryState{copies: s.entry.copies[:0], restores: s.entry.restores[:0]}
	m.Role, m.Compute, m.Mode = callconv.RoleOf(f), f.CallConv == ir.CallCS, callconv.ModeOf(f)
	m.LDS, m.MaxWorkgroupSize = callconv.Number(f.Attrs.Fn, callconv.LDSSizeAttr), callconv.MaxGroupSize(f, s.t)
	m.MaxSGPRs, m.MaxVGPRs = callconv.Budget(f, s.t)
	m.OnlyJumps = true
	for _, b := range f.Layout {
		for _, v := range f.Insts(b) {
			if f.Op(v).IsTargetIntrinsic() {
				s.noteABI(v)
			}
		}
	}
	m.OnlyJumps = m.OnlyJumps && (len(m.Callees) > 0 || m.CallsUnknown)
	if m.Frame.Base = mir.StackPointer; m.Calls() || m.Frame.Dynamic {
		m.Frame.Base = mir.FramePointer
	}
	if m.Role == mir.Kernel {
		s.enableKernelInputs()
	}
	s.keepWorkingRoom()
}

func (s *selector) noteABI(v value) {
	m := s.m
	operand := func(i int) int { return int(s.constant(s.f.Arg(v, i))) }
	switch s.f.Op(v) {
	case ir.ScalarInput, ir.VectorInput, ir.RequireInput:
		m.Inputs |= mir.Inputs(operand(0))
	case ir.ShaderInputs:
		m.UserSGPRs, m.InputSGPRs, m.InputVGPRs, m.PixelInputs = operand(0), operand(0), operand(1), uint32(operand(2))
	case ir.FrameBase:
		if m.Frame.Size = operand(0); len(s.f.Args(v)) > 1 {
			m.Frame.Align = operand(1)
		}
	case ir.SetStackPointer:
		m.Frame.Dynamic = true
	case ir.AMDStrictWWM:
		s.wholeWaves = true
	case ir.RawCall:
		m.OnlyJumps = m.OnlyJumps && s.f.Inst(v).Flags&ir.MustTail != 0
		if target := s.f.Arg(v, 0); s.f.Op(target) != ir.SymbolAddress {
			m.CallsUnknown = true
		} else {
			m.Callees = append(m.Callees, s.f.GlobalOf(s.f.Arg(target, 0)).Name)
		}
	}
}

// enableKernelInputs asks for every input that the attributes do not
// disclaim, read or not, so that each lies where LLVM would put it.
func (s *selector) enableKernelInputs() {
	m, t := s.m, s.t
	m.Inputs |= callconv.DeclaredInputs(s.f.Attrs.Fn)&^mir.LDSKernelID | mir.GroupIDX | mir.ItemIDX
	if len(s.f.Params) > 0 || m.Inputs&mir.ImplicitArgPtr != 0 {
		m.Inputs |= mir.KernargPtr
	}
	if m.Inputs&mir.ItemIDZ != 0 {
		m.Inputs |= mir.ItemIDY
	}
	given := !t.Has(isa.ScratchInsts) && (s.os == pipeline.HSA || s.os == pipeline.Mesa3D)
	if given {
		m.Inputs |= mir.ScratchDescriptor
	}
	if callconv.NeedsFlatScratchInit(t, s.os) {
		m.Inputs |= mir.FlatScratchInit
	} else if !given || !t.Has(isa.FlatAddressing) {
		m.Inputs &^= mir.FlatScratchInit
	}
	for input := mir.ScratchDescriptor; input < mir.GroupIDX; input <<= 1 {
		if m.Inputs&input != 0 {
			m.UserSGPRs += input.Size()
		}
	}
	if m.Preloaded = callconv.Preloaded(s.f, t, s.os); m.UserSGPRs+m.Preloaded > t.MaxUserSGPRs {
		s.err = s.f.Module.Errorf(&s.f.Global, "the kernel reads an input that its attributes disclaim, where its arguments are preloaded")
	}
	m.UserSGPRs += m.Preloaded
	groupIDs := bits.OnesCount32(uint32(m.Inputs & (mir.GroupIDX | mir.GroupIDY | mir.GroupIDZ)))
	if t.Has(isa.GroupIDsInTTMP) {
		groupIDs = 0
	}
	if s.quirks.UserSGPRInit16Bug && t.WaveSize == 32 {
		m.UserSGPRs = max(m.UserSGPRs, 16-groupIDs)
	}
	m.InputSGPRs, m.InputVGPRs = m.UserSGPRs+groupIDs, bits.OnesCount32(uint32(m.Inputs&callconv.ItemIDs))
	if t.Has(isa.PackedWorkItemIDs) {
		m.InputVGPRs = 1
	}
}

func (s *selector) input(v value, dst operand) {
	n := s.constant(s.f.Arg(v, 0))
	register, input := isa.Reg(n), mir.Inputs(n)
	switch op, kernel := s.f.Op(v), s.m.Role == mir.Kernel; {
	case op == ir.PreloadedArgument:
		register = isa.Reg(s.m.PreloadRegister(int(n)).Reg)
	case op == ir.ScalarInput && kernel:
		register = isa.Reg(s.m.InputRegister(input).Reg)
	case op == ir.ScalarInput:
		register = callconv.InputRegister(input)
	case op == ir.VectorInput && !kernel:
		register = callconv.ItemIDRegister
	case op == ir.VectorInput && s.t.Has(isa.PackedWorkItemIDs):
		register = isa.V0
	case op == ir.VectorInput:
		register = isa.V(bits.TrailingZeros32(uint32(input / mir.ItemIDX)))
	case !register.IsSGPR() && register.IsScalar():
		s.emit(mir.Copy, dst, mir.Phys(register, int(dst.Size)))
		return
	}
	s.entry.copies = append(s.entry.copies, s.m.New(mir.Copy, dst, mir.Phys(register, int(dst.Size))))
}

func (s *selector) copyInputs() {
	slices.SortStableFunc(s.entry.copies, func(a, b *mir.Inst) int { return cmp.Compare(b.Args[1].Reg, a.Args[1].Reg) })
	if s.ascendingInputs {
		slices.Reverse(s.entry.copies)
	}
	s.out = append(s.out, s.entry.copies...)
	if s.entry.usesLDS {
		s.restoreM0()
	}
}

func (s *selector) setM0(to operand) operand {
	m0 := mir.Phys(isa.M0, 1)
	if to.Kind == mir.VGPR || to.Kind == mir.AGPR {
		to = s.inSGPR(to)
	}
	s.emit(mir.Copy, m0, to)
	return m0
}

// restoreM0 lifts the limit on LDS addresses, on the chips where m0 sets one.
func (s *selector) restoreM0() {
	if s.quirks.LDSNeedsM0 {
		s.setM0(mir.Imm(^uint32(0)))
		s.entry.restores = append(s.entry.restores, restore{s.block, s.out[len(s.out)-1]})
	}
}

func (s *selector) spareM0() {
	if s.entry.usesLDS {
		return
	}
	for i, r := range s.entry.restores {
		if r.in.Op = 0; i+1 == len(s.entry.restores) || s.entry.restores[i+1].block != r.block {
			s.m.Blocks[s.blockID[r.block]].Sweep()
		}
	}
}

// frameRegister converts between a lane's private address and the stack and frame
// pointers, which count the bytes of the whole wave where scratch is a buffer.
func (s *selector) frameRegister(v value, dst operand) {
	register, shift, instruction := mir.Phys(mir.StackPointer, 1), mir.Imm(uint32(bits.TrailingZeros(uint(s.t.WaveSize)))), isa.SLshrB32
	source := register
	switch s.f.Op(v) {
	case ir.FrameBase:
		source = mir.Phys(s.m.Frame.Base, 1)
	case ir.SetStackPointer:
		dst, source, instruction = register, s.inSGPR(s.arg(v, 0)), isa.SLshlB32
	}
	switch {
	case !dst.IsReg():
		return
	case s.t.Has(isa.ScratchInsts):
		s.emit(mir.Copy, dst, source)
	default:
		s.emit(instruction, dst, source, shift)
	}
	if s.f.Op(v) == ir.SetStackPointer {
		s.out[len(s.out)-1].Flags |= mir.Pinned
	}
}

// symbolAddress reaches a symbol that another module could replace through the global offset table.
func (s *selector) symbolAddress(g *ir.Global, offset int64, dst operand) {
	if nearby(g) {
		s.emit(mir.Address, dst, s.m.Symbol(g.Name, mir.RelLo, offset))
		return
	}
	entry := s.sgpr(2)
	s.emit(mir.Address, entry, s.m.Symbol(g.Name, mir.GOTLo, 0))
	s.emit(isa.SLoadB64, dst, entry).Mem = mir.Memory{Spaces: mir.Global, Flags: mir.Invariant, Align: 3}
}

// nearby reports whether a global lies at a fixed distance from the code. Only then can its address have an offset.
func nearby(g *ir.Global) bool {
	if g.Linkage == ir.ExternWeak { // it may be null
		return false
	}
	return g.DSOLocal || g.Linkage == ir.Private || g.Linkage == ir.Internal || g.Visibility != ir.DefaultVisibility
}

// inRegisters copies values to the physical registers that are listed before each, and appends those.
func (s *selector) inRegisters(list []operand, pairs []value) []operand {
	for pair := range slices.Chunk(pairs, 2) {
		source := s.useOrNone(pair[1])
		register := mir.Phys(isa.Reg(s.constant(pair[0])), int(source.Size))
		if source.Kind == mir.None {
			s.emit(mir.Undef, register)
		} else {
			s.emit(mir.Copy, register, source)
		}
		list = append(list, register)
	}
	return list
}

func (s *selector) ret() {
	var results []operand
	for _, v := range slices.Backward(s.f.Insts(s.block)) {
		if s.f.Op(v) == ir.Results {
			results = s.inRegisters(nil, s.f.Args(v))
			break
		}
	}
	s.emit(mir.Return, results...)
}

// call takes the target to be uniform; the expand pass has put an indirect call in a loop that makes it so.
func (s *selector) call(v value, dst operand) {
	s.descriptors = slices.DeleteFunc(s.descriptors, isBuilt) // they are cheaper built again than kept
	var args []operand
	if dst.IsReg() {
		args = append(args, mir.Phys(isa.V0, int(dst.Size)))
	}
	defs, target := len(args), s.arg(v, 0)
	if target.Kind != mir.SGPR {
		target = s.inSGPR(target)
	}
	args = s.inRegisters(append(args, target), s.f.Args(v)[1:])
	if !s.t.Has(isa.ScratchInsts) {
		if passed := mir.Phys(isa.S0, 4); s.m.ScratchDescriptor() != passed {
			s.emit(mir.Copy, passed, s.m.ScratchDescriptor())
			args = append(args, passed)
		}
	}
	if s.f.Inst(v).Flags&ir.MustTail != 0 {
		s.jump(args[0], args[1:])
		return
	}
	in := s.emit(mir.Call, args...)
	in.NumDefs, in.Flags = uint8(defs), mir.Pinned
	if dst.IsReg() {
		s.emit(mir.Copy, dst, args[0])
	}
	s.restoreM0()
}

// jump goes to a function that returns to this one's caller. Its address lies where the epilogue restores nothing.
func (s *selector) jump(target operand, args []operand) {
	held := mir.Phys(mir.ReturnAddress-2, 2)
	if slices.ContainsFunc(args, held.Overlaps) {
		held = mir.Phys(isa.VCC, 2)
	}
	s.emit(mir.Copy, held, target)
	s.leave(isa.SSetpcB64, append([]operand{held}, args...)...)
}

// leave emits an instruction from which the wave does not come back. The block goes on until lower-frame ends it there.
func (s *selector) leave(instruction isa.Op, args ...operand) {
	s.emit(instruction, args...).Flags = mir.Pinned
}

// keepWorkingRoom lifts a limit on SGPRs that would not hold the function's inputs and fixed registers, and a few operands.
func (s *selector) keepWorkingRoom() {
	const room = 16
	fixed := s.m.InputSGPRs
	if s.m.Role == mir.Callable || s.m.Calls() || s.m.Frame.Dynamic {
		fixed = max(fixed, int(mir.FramePointer)+1)
	}
	s.m.MaxSGPRs = max(s.m.MaxSGPRs, min(fixed+room, s.t.SGPRs-s.t.ExtraSGPRs(true, true)))
}

// keepArguments lifts a limit on VGPRs that would not hold a function's arguments, and a few operands.
func (s *selector) keepArguments() {
	const room = 4
	for _, in := range s.m.Layout[0].Insts {
		if in.Op == mir.Copy && in.Args[1].Kind == mir.VGPR && !in.Args[1].IsVirtual() && s.m.Role == mir.Callable {
			s.m.MaxVGPRs = max(s.m.MaxVGPRs, min(int(in.Args[1].End())-int(isa.V0)+room, 256))
		}
	}
}

// relaxOccupancyGoal gives up as much of waves-per-eu as the calling convention or the widest instruction needs.
func (s *selector) relaxOccupancyGoal() {
	const forCalls, spare = 48, 8
	defer s.keepArguments()
	if callconv.Number(s.f.Attrs.Fn, "amdgpu-waves-per-eu") <= 1 {
		return
	}
	least := 0
	for _, b := range s.m.Layout {
		for _, in := range b.Insts {
			var held [2]int // for its results and its sources
			for i, o := range in.Args {
				if o.Kind == mir.VGPR && in.Op != mir.Phi {
					held[min(i/max(int(in.NumDefs), 1), 1)] += int(o.Size)
				}
			}
			if least = max(least, held[0]+spare, held[1]+spare); in.Flags&mir.EarlyClobber != 0 || in.Op == mir.Indexed {
				least = max(least, held[0]+held[1]+spare)
			}
			if in.Op == mir.Call || s.m.Role == mir.Callable {
				least = max(least, forCalls)
			}
		}
	}
	s.m.MaxSGPRs, s.m.MaxVGPRs = callconv.BudgetOfAtLeast(s.f, s.t, least)
	s.keepWorkingRoom()
}
