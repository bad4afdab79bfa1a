// Package isel turns legal IR into machine IR in SSA form.
//
// First each value is given a bank: scalar registers if it is uniform, its operands are scalar and
// a scalar rule matches; vector registers otherwise. An i1 is a lane mask, whose inactive lanes are
// arbitrary. Then the function is walked backwards, and an instruction is selected only if it has an
// effect or something already selected reads it; so a rule folds an operand simply by not reading it.
//
// Constants and registers of either bank may stand in any operand here. legalize-operands sorts that out.
package isel

import (
	"slices"
	"strings"
	"sync"

	"github.com/wavepipe/wavepipe/internal/leaf/table"
	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/ir/cfg"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/machine"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/pipeline"
	"github.com/wavepipe/wavepipe/pipeline/analysis"
)

// Module offers select.
var Module = pipeline.Bundle(newPass)

func newPass(extra machine.Rules, quirks machine.Quirks) (*pipeline.Pass, error) {
	added, err := ir.ParseIntrinsics(strings.Join(extra.Intrinsics, "\n"))
	var byTarget sync.Map // a function's own features may change the rules
	rulesFor := func(t *isa.Target) (*ruleSet, error) {
		build, known := byTarget.Load(t)
		if !known {
			build, _ = byTarget.LoadOrStore(t, sync.OnceValues(func() (*ruleSet, error) {
				return newRuleSet(t, &quirks, extra.Patterns, added)
			}))
		}
		return build.(func() (*ruleSet, error))()
	}
	return &pipeline.Pass{
		Name: "select",
		Doc:  "choose machine instructions, on the scalar unit for uniform values",
		Options: []pipeline.Option{
			{Name: "scalar-global-loads", Default: "true", Doc: "use the scalar cache for uniform loads of global memory that no store precedes"},
			{Name: "early-descriptors", Default: "true", Doc: "build a buffer descriptor where its address is made, not at each access"},
			{Name: "multiply-adds", Doc: "use the wide multiply-add also to scale an index, and for 32-bit products"},
			{Name: "ascending-inputs", Doc: "copy the arguments out of their registers from the lowest up, not from the highest down"},
		},
		Needs: mir.Legal | mir.Structured | mir.UniformityMarked,
		Gives: mir.Selected | mir.SSA,
		Select: func(c *pipeline.Context, f *ir.Func, m *mir.Func) error {
			rules, err := rulesFor(c.Target)
			if err != nil {
				return err
			}
			s := pipeline.Scratch[selector](c)
			s.added, s.quirks = added, &quirks
			s.f, s.m, s.t, s.os, s.rules, s.graph = f, m, c.Target, c.Env.OS, rules, analysis.CFG.Of(c)
			s.scalarGlobalLoads, s.earlyDescriptors = c.Bool("scalar-global-loads"), c.Bool("early-descriptors")
			s.ascendingInputs, s.multiplyAdds = c.Bool("ascending-inputs"), c.Bool("multiply-adds")
			return s.run()
		},
	}, err
}

type (
	value   = ir.Value
	operand = mir.Operand
)

type selector struct {
	f      *ir.Func
	m      *mir.Func
	t      *isa.Target
	os     pipeline.OS
	rules  *ruleSet
	quirks *machine.Quirks
	added  []*ir.Intrinsic
	graph  *cfg.Graph[ir.Block]

	scalarGlobalLoads, earlyDescriptors, ascendingInputs, multiplyAdds bool

	uses    []uint32
	inVGPR  []bool
	inAGPR  []bool    // of those
	signed  []bool    // the loads that extend their sign
	regs    []operand // of the values that something reads
	blockID []mir.BlockID
	// shortProducts says that the function has a 24-bit multiplication, so it may have dot products.
	shortProducts bool
	wholeWaves    bool // some of it may be computed with all lanes on

	block    ir.Block
	current  value
	position int // of the current instruction in its block
	captured [4]value
	out      []*mir.Inst // the current block, backwards up to the current instruction's own
	after    []*mir.Inst // to follow what the current instruction emits
	dropped  bool        // some of out
	test     test
	entry    entryState
	err      error

	carries     []carry // that the block's additions still have to write
	lanes       laneUse
	whole       []bool // by block: no lane waits elsewhere while it runs. It is empty until needed.
	sum         sumOfDots
	filling     filling
	asmResults  []operand
	incoming    []operand // of a phi
	descriptors []descriptor
	shared      []*mir.Inst
	locator     mir.Locator
}

func (s *selector) run() error {
	f := s.f
	s.whole = s.whole[:0]
	s.carries, s.shortProducts, s.wholeWaves, s.lanes = s.carries[:0], false, false, unknownUse
	s.uses, s.regs, s.err = f.UseCounts(s.uses), table.Sized(s.regs, f.NumValues()), nil
	s.blockID, s.signed = table.Sized(s.blockID, f.NumBlocks()), table.Sized(s.signed, f.NumValues())
	s.m.Layout = table.Room(s.m.Layout, 2*len(f.Layout))
	for _, b := range f.Layout {
		block := s.m.NewBlock()
		block.Depth, s.blockID[b] = s.graph.Depth(b), block.ID
		s.m.Layout = append(s.m.Layout, block)
	}
	s.locator.Start(f, s.m)
	s.describeFunction()
	s.assignBanks()
	s.assignAccumulators()
	for _, b := range f.Layout {
		for _, phi := range f.Phis(b) {
			for _, arg := range f.Args(phi) {
				s.useOrNone(arg)
			}
		}
	}
	for _, s.block = range slices.Backward(f.Layout) {
		if s.selectBlock(); s.err != nil {
			break
		}
	}
	s.spareM0()
	s.relaxOccupancyGoal()
	return s.err
}

func (s *selector) selectBlock() {
	backwards := func(emit func()) {
		first := len(s.out)
		emit()
		if len(s.after) > 0 {
			s.out, s.after = append(s.out, s.after...), s.after[:0]
		}
		slices.Reverse(s.out[first:])
		for _, in := range s.out[first:] {
			in.Loc = s.locator.Loc(s.f.Inst(s.current).Position)
		}
	}
	s.out, s.descriptors, s.shared, s.test.cond = s.m.Draft(len(s.f.Insts(s.block))), s.descriptors[:0], s.shared[:0], 0
	for s.position, s.current = range slices.Backward(s.f.Insts(s.block)) {
		v := s.current
		if len(s.descriptors) > 0 {
			backwards(func() { s.buildDescriptors(v) })
		}
		if s.regs[v].Kind != mir.None || !s.f.Effects(v).Removable() {
			backwards(func() { s.selectValue(v) })
		}
	}
	if s.block == s.f.Entry() {
		backwards(s.copyInputs)
	}
	slices.Reverse(s.out)
	if s.dropped {
		s.out, s.dropped = slices.DeleteFunc(s.out, func(in *mir.Inst) bool { return in.Op == 0 }), false
	}
	s.shareConstants()
	s.m.SetInsts(s.m.Blocks[s.blockID[s.block]], s.out)
}

// drop takes back an instruction of the current block.
func (s *selector) drop(in *mir.Inst) { in.Op, s.dropped = 0, true }

func (s *selector) unsupported(v value) {
	if op := s.f.Op(v); s.err == nil && (op == ir.Added || op == ir.AddedEffect) {
		s.err = s.f.Errorf(v, "%s has no instruction for this call of %s", s.t.Name, s.added[s.constant(s.f.Arg(v, 0))].Name)
	} else if s.err == nil && op.IsIntrinsic() {
		s.err = s.f.Errorf(v, "the intrinsic %s is not supported on %s, as %s", op, s.t.Name, s.f.Describe(v))
	} else if s.err == nil {
		s.err = s.f.Errorf(v, "cannot compile %s for %s", s.f.Describe(v), s.t.Name)
	}
}

// checkImmediates refuses an intrinsic whose constants do not fit the fields of its instruction.
func (s *selector) checkImmediates(in *mir.Inst) {
	if in.IsPseudo() || s.err != nil {
		return
	}
	var probe isa.Inst
	if in.Lower(&probe); probe.Enc == isa.Native {
		probe.Enc = isa.E64 // which has all the fields
	}
	for i, want := range in.Info().Operands {
		first := isa.V(32 * i)
		if want.May&isa.MayVGPR == 0 {
			first = isa.S(16 * i)
		}
		if o := in.Args[i]; o.IsReg() || o.IsImm() && want.May&isa.MayField == 0 {
			probe.Args[i] = isa.Operand{Kind: isa.Register, Mods: o.Mods, Size: o.Size, Reg: first}
		}
	}
	if err := s.t.Check(&probe); isa.OutOfRange(err) {
		s.err = s.f.Errorf(s.current, "the intrinsic's constants do not suit %s on %s: %v", in.Info().Name, s.t.Name, err)
	}
}

// size returns the registers that a value of a type fills.
func (s *selector) size(t ir.Type) int {
	switch {
	case t == ir.I1:
		return s.m.MaskSize()
	case t.IsAggregate():
		return s.sizeOfFields(s.f.Module.Types.Fields(t))
	}
	return (t.Bits() + 31) / 32
}

// sizeOfFields lays the results of an instruction side by side. The flag of a cmpxchg is worked out, and has no place.
func (s *selector) sizeOfFields(fields []ir.Type) (size int) {
	for _, t := range fields {
		if t != ir.I1 {
			size += s.size(t)
		}
	}
	return size
}

// alias returns the value whose registers v is a part of, and from which dword, or 0.
func (s *selector) alias(v value) (source value, at int) {
	switch s.f.Op(v) {
	case ir.Part:
		return s.f.Arg(v, 0), int(s.constant(s.f.Arg(v, 1)))
	case ir.ZExt: // of a narrow load, which fills its register
		if s.f.Type(s.f.Arg(v, 0)) != ir.I1 {
			return s.f.Arg(v, 0), 0
		}
	case ir.ExtractValue:
		fields := s.f.Module.Types.Fields(s.f.Type(s.f.Arg(v, 0)))
		return s.f.Arg(v, 0), s.sizeOfFields(fields[:s.constant(s.f.Arg(v, 1))])
	case ir.IntToPtr, ir.Trunc:
		return s.f.Arg(v, 0), 0
	}
	return 0, 0
}

func (s *selector) constant(v value) uint64 { return s.f.Inst(v).Aux }

// use returns the operand that holds a value, and so has the value selected.
func (s *selector) use(v value) operand {
	if s.regs[v].Kind != mir.None {
		return s.regs[v]
	}
	in := s.f.Inst(v)
	switch size := s.size(in.Type); {
	case in.Type == ir.I1 && in.Op.IsConst():
		return s.m.MaskConst(in.Op == ir.ConstInt && in.Aux != 0)
	case in.Op == ir.ConstInt || in.Op == ir.ConstFloat:
		return mir.Imm64(in.Aux).Part(0, size)
	case in.Op.IsConst():
		return mir.Imm64(0).Part(0, size)
	case in.Op == ir.ScalarRegister && s.constant(s.f.Arg(v, 0))-uint64(isa.TTMP0) < 16:
		return mir.Phys(isa.Reg(s.constant(s.f.Arg(v, 0))), 1)
	}
	if s.isZeroTuple(v) {
		return mir.Imm64(0).Part(0, s.size(in.Type))
	}
	if source, at := s.alias(v); source != 0 {
		return s.use(source).Part(at, s.size(in.Type))
	}
	if load := s.signedLoad(v); load != 0 {
		s.signed[load] = true
		return s.use(load)
	}
	bank := mir.SGPR
	if s.inAGPR[v] {
		bank = mir.AGPR
	} else if s.inVGPR[v] {
		bank = mir.VGPR
	}
	s.regs[v] = s.m.NewReg(bank, s.size(in.Type))
	return s.regs[v]
}

// isZeroTuple reports whether a value is a long run of zeros, as an accumulator starts.
func (s *selector) isZeroTuple(v value) bool {
	return s.f.Op(v) == ir.Join && s.f.Type(v).IsVector() &&
		!slices.ContainsFunc(s.f.Args(v), func(arg value) bool { return s.f.Op(arg) != ir.ConstInt || s.constant(arg) != 0 })
}

// useOrNone is use where an undefined value needs no register.
func (s *selector) useOrNone(v value) operand {
	if op := s.f.Op(v); op == ir.Undef || op == ir.Poison {
		return mir.Gap(s.size(s.f.Type(v)))
	}
	return s.use(v)
}

// undefined reports whether any bits will do for a value.
func (s *selector) undefined(v value) bool {
	if op := s.f.Op(v); op == ir.IntToPtr || op == ir.Trunc {
		v = s.f.Arg(v, 0)
	}
	return s.f.IsUndefined(v)
}

// useIn is use for an operand that must be a register: nothing is written to it for an undefined value.
func (s *selector) useIn(bank mir.Kind, v value) operand {
	if !s.undefined(v) {
		return s.use(v)
	}
	arbitrary := s.m.NewReg(bank, s.size(s.f.Type(v)))
	s.emit(mir.Undef, arbitrary)
	return arbitrary
}

func (s *selector) arg(v value, i int) operand { return s.use(s.f.Arg(v, i)) }

func (s *selector) vgpr(size int) operand { return s.m.NewReg(mir.VGPR, size) }
func (s *selector) sgpr(size int) operand { return s.m.NewReg(mir.SGPR, size) }

// emit appends an instruction, fitting each source to the width that the instruction reads.
func (s *selector) emit(op isa.Op, args ...operand) *mir.Inst {
	in := s.m.New(op, args...)
	info := in.Info()
	for i := int(info.Defs); i < len(info.Operands); i++ {
		o, want := &in.Args[i], &info.Operands[i]
		if want.Size != 0 && o.Size > want.Size && want.Type != isa.LaneMask && !info.Is(isa.WMMA) {
			*o = o.Part(0, int(want.Size))
		}
		if o.IsImm() && want.Type.Is16() && (!info.Is(isa.Mix) || o.Mods&isa.OpSelHi != 0) {
			o.Imm &= 0xffff
		}
	}
	s.out = append(s.out, in)
	return in
}

// unusedMask returns a destination for a carry that nobody reads.
func (s *selector) unusedMask() operand {
	if s.t.Has(isa.NullReg) {
		return mir.Phys(isa.Null, s.m.MaskSize())
	}
	return s.m.NewMask()
}

// visible reports whether the operands of v still hold, here, what they held when v was computed.
// Outside a loop that lanes leave at different times, those in scalar registers do not.
func (s *selector) visible(v value) bool {
	b := s.f.Inst(v).Block
	return b == s.block || b != 0 && s.graph.Contains(s.graph.LoopOf(b), s.block)
}

func (s *selector) selectValue(v value) {
	dst := s.regs[v]
	switch op := s.f.Op(v); op {
	case ir.Br, ir.CondBr, ir.Ret:
		s.terminator(v)
	case ir.Phi:
		s.phi(v, dst)
	case ir.Load, ir.Store, ir.AtomicRMW, ir.CmpXchg:
		s.memory(v, dst)
	case ir.LaneCopy:
		s.emit(mir.Copy, dst, s.arg(v, 0))
	case ir.BufferLoad, ir.BufferEffect:
		s.bufferAccess(v, dst)
	case ir.ScalarBufferLoad:
		s.scalarBufferLoad(v, dst)
	case ir.TextureLoad, ir.TextureEffect:
		s.textureAccess(v, dst)
	case ir.RawAsm:
		s.inlineAsm(v)
	case ir.ScalarAsmResult, ir.VectorAsmResult:
		n := int(s.constant(s.f.Arg(v, 0)))
		s.asmResults = table.Grown(s.asmResults, n+1)
		s.asmResults[n] = dst
	case ir.RawCall:
		s.call(v, dst)
	case ir.ScalarInput, ir.VectorInput, ir.ScalarRegister, ir.VectorRegister, ir.PreloadedArgument:
		s.input(v, dst)
	case ir.FrameBase, ir.StackPointer, ir.SetStackPointer:
		s.frameRegister(v, dst)
	case ir.SymbolAddress:
		s.symbolAddress(s.f.GlobalOf(s.f.Arg(v, 0)), 0, dst)
	case ir.Results, ir.RequireInput, ir.ShaderInputs:
	default:
		if len(s.carries) > 0 && s.addWithCarry(v, dst) {
			return
		}
		if r := s.findRule(v, s.unitOf(v)); r != nil {
			first := len(s.out)
			r.emit(s, v, dst)
			for i := first; op.IsTargetIntrinsic() && i < len(s.out); i++ {
				s.checkImmediates(s.out[i])
			}
		} else {
			s.unsupported(v)
		}
	}
}

func (s *selector) phi(v value, dst operand) {
	op, args := mir.Phi, append(table.Room(s.incoming, 1+2*len(s.f.Args(v))), dst)
	if s.f.Type(v) == ir.I1 {
		op = mir.MaskPhi
	}
	for i, arg := range s.f.Args(v) {
		args = append(args, s.useOrNone(arg), mir.Target(s.blockID[s.f.Targets(v)[i]]))
	}
	s.incoming = args
	s.emit(op, args...)
}

func (s *selector) terminator(v value) {
	block := s.m.Blocks[s.blockID[s.block]]
	switch succs := s.f.Targets(v); len(succs) {
	case 0:
		s.ret()
	case 1:
		block.Succs = s.m.Edges(s.blockID[succs[0]])
		s.emit(mir.Jump)
	default:
		cond, inverted := s.condition(s.f.Arg(v, 0))
		block.Succs = s.m.Edges(s.blockID[succs[0]], s.blockID[succs[1]])
		if inverted {
			slices.Reverse(block.Succs)
		}
		if s.uniform(v) {
			s.setSCC(cond)
			s.emit(mir.BranchSCC)
		} else {
			s.emit(mir.BranchDivergent, s.use(cond))
		}
	}
}
