package fold

import (
	"slices"

	"github.com/wavepipe/wavepipe/ir/cfg"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/pipeline"
	"github.com/wavepipe/wavepipe/pipeline/analysis"
)

// Each operand that an instruction cannot take is first copied to a register that it can. A constant's
// copy is shared by all the code it dominates, and is made before the loop that wants it. A copy of
// a scalar register is shared only within its block, since that register may differ in another iteration.
var legalizeOperands = &pipeline.Pass{
	Name: "legalize-operands",
	Doc:  "meet the limits on constants and scalar operands, and choose an encoding that takes the rest",
	Options: []pipeline.Option{
		{Name: "scalar-constants", Default: "true", Doc: "put a vector instruction's constant in an SGPR where the constant bus has room"},
		{Name: "early-offsets", Default: "true", Doc: "make the constant offset of an access where its base is made, not where it is used"},
		{Name: "whole-tuples", Doc: "copy a tuple to vector registers as a whole, not from the parts it was made of"},
	},
	Needs:     mir.SSA,
	Gives:     mir.OperandsLegal,
	Preserves: analysis.Graphs,
	Machine: func(c *pipeline.Context, f *mir.Func) error {
		l := pipeline.Scratch[operandLegalizer](c)
		l.f, l.t, l.graph, l.defs = f, f.Target, analysis.LaneCFG.Of(c), pipeline.Scratch[definitions](c)
		l.scalarConstants, l.earlyOffsets, l.wholeTuples = c.Bool("scalar-constants"), c.Bool("early-offsets"), c.Bool("whole-tuples")
		l.run()
		return nil
	},
}

type operandLegalizer struct {
	f      *mir.Func
	t      *isa.Target
	graph  *cfg.Graph[mir.BlockID]
	defs   *definitions
	block  *mir.Block
	out    []*mir.Inst
	copies map[copyKey]madeCopy
	zero   madeCopy
	zeroAt int
	calls  int // seen so far; no copy is kept across one

	scalarConstants, earlyOffsets, wholeTuples bool
}

type copyKey struct {
	bits       uint64
	bank, from mir.Kind
	size       uint16
	_          uint32 // no padding, so that the key is hashed as plain memory
}

type madeCopy struct {
	reg   mir.Operand
	block mir.BlockID
	calls int
}

func (l *operandLegalizer) run() {
	if l.copies == nil || len(l.copies) > 256 {
		l.copies = map[copyKey]madeCopy{}
	}
	clear(l.copies)
	l.zero = madeCopy{}
	l.defs.compute(l.f)
	for _, l.block = range l.f.Layout {
		l.out = l.f.Draft(len(l.block.Insts))
		for _, in := range l.block.Insts {
			l.legalize(in)
		}
		l.f.SetInsts(l.block, l.out)
	}
}

func (l *operandLegalizer) legalize(in *mir.Inst) {
	switch {
	case in.Op == mir.Sign:
		l.expandSign(in)
		return
	case in.Op == mir.Call:
		l.calls++
	case in.Op == mir.Tuple && len(in.Args) == 3 && in.Args[0].Kind == mir.VGPR && in.Args[1].Kind == mir.VGPR && in.Args[2] == mir.Imm(0) && !l.lasting(in):
		in.Args[2] = l.zeroExtension()
	case in.IsPseudo():
	case in.Has(isa.VALU):
		if old := in.Tied(); old != nil && old.Kind == mir.SGPR && *old == in.Args[1] {
			l.move(old, mir.VGPR) // so that the source has the same copy
		}
		l.fitClasses(in)
		l.fitVector(in)
	default:
		l.fitClasses(in)
		l.fitLiterals(in)
	}
	l.out = append(l.out, in)
}

// lasting reports whether a pair has so many readers that it cannot lend its high dword to the pairs after it.
func (l *operandLegalizer) lasting(pair *mir.Inst) bool {
	const many = 3
	return pair.Args[1].IsVirtual() && int(pair.Args[1].Reg-mir.FirstVirtual) < len(l.defs.of) && l.defs.readers(pair.Args[1]) > many
}

// zeroExtension returns one register for the high dword of all of a block's zero extensions,
// so that the coalescer can give those that follow one another the same pair.
func (l *operandLegalizer) zeroExtension() mir.Operand {
	const furthest = 48 // a pair that lives for long is hard to spill
	if l.zero.block != l.block.ID || l.zero.calls != l.calls || !l.zero.reg.IsReg() || len(l.out)-l.zeroAt > furthest {
		l.zeroAt = len(l.out)
		l.zero = madeCopy{l.f.NewReg(mir.VGPR, 1), l.block.ID, l.calls}
		l.out = append(l.out, l.f.New(mir.Copy, l.zero.reg, mir.Imm(0)))
	}
	return l.zero.reg
}

func (l *operandLegalizer) expandSign(in *mir.Inst) {
	f, dst, src := l.f, in.Args[0], in.Args[1]
	if l.unread(dst) {
		return
	}
	bits := uint32(1 << 31)
	if width := in.Args[2].Imm; width == 16 {
		bits = 1 << 15
	} else if width == mir.PairOfHalves {
		bits |= 1 << 15
	}
	ops := [2]isa.Op{isa.SXorB32, isa.VXorB32}
	if src.Mods&isa.Neg == 0 {
		ops, bits = [2]isa.Op{isa.SAndB32, isa.VAndB32}, ^bits
	} else if src.Mods&isa.Abs != 0 {
		ops = [2]isa.Op{isa.SOrB32, isa.VOrB32}
	}
	top, changed := int(dst.Size)-1, dst
	if top > 0 {
		changed = f.NewReg(dst.Kind, 1)
	}
	l.legalize(f.New(ops[dst.Kind-mir.SGPR], changed, src.Plain().Part(top, 1), mir.Imm(bits)))
	if top > 0 {
		l.legalize(f.New(mir.Tuple, dst, src.Plain().Part(0, 1), changed))
	}
}

// move replaces an operand by a copy in a bank.
func (l *operandLegalizer) move(o *mir.Operand, bank mir.Kind) {
	*o = l.copyIn(o.Plain(), bank).With(o.Mods)
}

func (l *operandLegalizer) copyIn(o mir.Operand, bank mir.Kind) mir.Operand {
	key := copyKey{bits: o.Imm | uint64(o.Reg), bank: bank, from: o.Kind, size: uint16(o.Size)}
	made, ok := l.copies[key]
	if ok && made.calls == l.calls && (made.block == l.block.ID || o.IsImm() && l.graph.Dominates(made.block, l.block.ID)) {
		return made.reg
	}
	made = madeCopy{l.f.NewReg(bank, int(o.Size)), l.block.ID, l.calls}
	loop := l.graph.LoopOf(l.block.ID)
	switch def := l.defs.whole(o); {
	case o.IsImm() && loop != cfg.NoLoop && !l.f.Calls():
		before := l.f.Blocks[l.graph.Idom(l.graph.Header(loop))]
		before.Insert(before.FirstTerminator(), l.f.New(mir.Copy, made.reg, o))
		made.block = before.ID
	case def != nil && def.in.Op == mir.Tuple && bank != mir.SGPR && def.block == l.block.ID && !l.wholeTuples:
		l.out = append(l.out, l.f.New(mir.Tuple, append([]mir.Operand{made.reg}, def.in.Sources()...)...))
	default:
		l.out = append(l.out, l.f.New(mir.Copy, made.reg, o))
	}
	if o.IsImm() || o.IsVirtual() {
		l.copies[key] = made
	}
	return made.reg
}

// fitClasses puts each source in a bank that its field can name, at the alignment that needs.
func (l *operandLegalizer) fitClasses(in *mir.Inst) {
	info := in.Info()
	for i := int(in.NumDefs); i < len(info.Operands); i++ {
		o, want := &in.Args[i], &info.Operands[i]
		if o.IsImm() && want.Type == isa.V2F32 {
			l.fitFloatPair(o)
		}
		switch may := want.May; {
		case o.Kind == mir.None, o.IsImm() && may&isa.MayField != 0:
		case o.Kind == mir.VGPR && in.Has(isa.Buffer) && in.Has(isa.VMEM): // a descriptor there means a waterfall
			l.realign(o)
		case in.Has(isa.Sparse) && want.Field == isa.FieldSrc2 && o.Kind != mir.VGPR, in.Enc >= isa.DPP16 && o.Kind != mir.VGPR && want.Type != isa.LaneMask:
			l.move(o, mir.VGPR)
		case in.Has(isa.MFMA) && !in.Has(isa.Sparse) && want.Field == isa.FieldSrc2 && o.Kind != in.Args[0].Kind && (!o.IsImm() || o.Imm != 0 || !l.t.Has(isa.UnifiedVGPRFile)):
			l.move(o, in.Args[0].Kind)
		case o.Kind == mir.AGPR && (may&isa.MayAGPR == 0 || !in.Has(isa.MFMA) && (!l.t.Has(isa.UnifiedVGPRFile) || !in.Has(isa.Store) || in.Has(isa.Atomic|isa.TwoAddr))):
			if l.move(o, mir.VGPR); may&isa.MayVGPR == 0 {
				l.move(o, mir.SGPR)
			}
		case in.Has(isa.MFMA|isa.WMMA) && want.Field == isa.FieldSrc2 && o.IsImm() && o.Imm == 0:
		case o.IsImm() && !in.Has(isa.MFMA|isa.WMMA) && l.takesConstant(in, o, want):
		case o.Kind == mir.VGPR && may&isa.MayVGPR == 0, o.IsImm() && may&isa.MayVGPR == 0:
			l.move(o, mir.SGPR)
		case o.IsImm() && want.Field == isa.FieldAddr && in.Has(isa.Global) && l.earlyOffsets:
			l.moveOffset(o, in.Args[info.Index(isa.FieldSAddr)])
		case o.IsImm(), o.Kind == mir.SGPR && (may&isa.MaySGPR == 0 || in.Has(isa.MFMA|isa.WMMA) || want.Type == isa.V2F32 && l.t.Has(isa.PackedF32ScalarLow)):
			l.move(o, mir.VGPR)
		default:
			l.realign(o)
		}
	}
}

// moveOffset puts a constant offset in a VGPR just after its base is made, where that hides behind the wait for the base.
func (l *operandLegalizer) moveOffset(o *mir.Operand, base mir.Operand) {
	const furthest = 32
	end := len(l.out)
	l.move(o, mir.VGPR)
	for i := end - 1; len(l.out) > end && i >= max(end-furthest, 0) && l.out[i].Op != mir.Call; i-- {
		if in := l.out[i]; in.Has(isa.SMEM) && in.Args[0].Overlaps(base) {
			l.out = slices.Insert(l.out[:end], i+1, l.out[end])
			return
		}
	}
}

// realign copies a part of a tuple that does not start where a tuple of its size must.
func (l *operandLegalizer) realign(o *mir.Operand) {
	if o.Size < 2 || !o.IsVirtual() {
		return
	}
	first := isa.V0
	if o.Kind == mir.SGPR {
		first = isa.S0
	}
	if int(o.Reg-l.f.Whole(o.Reg).Reg)%l.t.Alignment(first, int(o.Size)) != 0 {
		l.move(o, o.Kind)
	}
}

// fitFloatPair uses an inline constant for both floats, or else registers.
func (l *operandLegalizer) fitFloatPair(o *mir.Operand) {
	if low := uint64(uint32(o.Imm)); o.Imm>>32 == low && l.t.IsInline(low, isa.F32) {
		o.Imm, o.Mods = low, o.Mods&^isa.OpSelHi
	} else {
		l.move(o, mir.SGPR)
	}
}

// takesConstant reports whether some encoding of the field holds a constant, which it may rewrite to that end.
func (l *operandLegalizer) takesConstant(in *mir.Inst, o *mir.Operand, want *isa.OperandInfo) bool {
	if low := o.Imm & 0xffff; in.Has(isa.Packed) && !in.Has(isa.Dot) && want.Size == 1 && o.Imm>>16 == low && l.t.IsInline(low, want.Type) {
		o.Imm, o.Mods = low, o.Mods&^isa.OpSelHi
		if isInlineBFloat(l.t, *o, want) {
			o.Mods |= isa.Hi | isa.OpSelHi
			return true
		}
	}
	switch {
	case isInlineBFloat(l.t, *o, want), want.Type == isa.LaneMask, o.Size > 2, want.Field == isa.FieldSOffset && l.t.Has(isa.RestrictedSOffset):
		return false
	case want.May&isa.MayInline != 0 && l.inline(in, *o, want):
		return true
	}
	return want.May&isa.MayLiteral != 0
}

// isInlineBFloat reports whether a constant would be encoded as an inline float, which the chip gives as an f32: in the upper half.
func isInlineBFloat(t *isa.Target, o mir.Operand, want *isa.OperandInfo) bool {
	return (want.Type == isa.BF16 || want.Type == isa.V2BF16) && t.IsInline(o.Imm, want.Type) && !t.IsInline(o.Imm, isa.B16)
}

func (l *operandLegalizer) inline(in *mir.Inst, o mir.Operand, want *isa.OperandInfo) bool {
	if in.Has(isa.Mix) || want.Type == isa.BF16 || want.Type == isa.V2BF16 {
		// The manual and LLVM disagree on what the other constants mean here. One that takesConstant has
		// made a splat of the upper half must stay inline: a register would have it in the lower.
		return o.Imm == 0 || o.Mods&isa.Hi != 0 && isInlineBFloat(l.t, o, want)
	}
	return l.t.IsInline(o.Imm, want.Type)
}

// literal reports whether source i is a constant that needs a dword of its own.
func (l *operandLegalizer) literal(in *mir.Inst, i int) bool {
	want := &in.Info().Operands[i]
	return in.Args[i].IsImm() && want.May&isa.MayField == 0 && !l.inline(in, in.Args[i], want)
}

// fitsLiteral reports whether 32 bits give a constant, however a chip extends them.
func (l *operandLegalizer) fitsLiteral(in *mir.Inst, i int) bool {
	o, t := in.Args[i], in.Info().Operands[i].Type
	if t == isa.F64 {
		return uint32(o.Imm) == 0 && o.Mods == 0
	}
	return !in.Has(isa.Mix) && (!t.Is64() || o.Imm < 1<<31)
}

// fitLiterals leaves a scalar instruction at most one literal.
func (l *operandLegalizer) fitLiterals(in *mir.Inst) {
	first := -1
	for i := int(in.NumDefs); i < len(in.Info().Operands); i++ {
		switch {
		case !l.literal(in, i):
		case l.fitsLiteral(in, i) && (first < 0 || in.Args[first] == in.Args[i]):
			first = i
		default:
			l.move(&in.Args[i], mir.SGPR)
		}
	}
}

// fitVector keeps a vector instruction within the constant bus, through which all its scalar operands and its literal come.
func (l *operandLegalizer) fitVector(in *mir.Inst) {
	info, room := in.Info(), l.t.ConstantBusLimit(in.Op)
	if in.Enc == isa.Native {
		in.Enc = isa.E64
	}
	if !l.t.Has(isa.VOP3Literal) && l.holdLiteral(in) {
		return
	}
	if info.Is(isa.ReadsVCC) {
		room--
	}
	var onBus [isa.MaxOperands]mir.Operand
	taken, hasLiteral := onBus[:0], false
	admit := func(o mir.Operand) bool {
		if !slices.Contains(taken, o.Plain()) {
			if len(taken) >= room {
				return false
			}
			taken = append(taken, o.Plain())
		}
		return true
	}
	sources := in.Args[:len(info.Operands)]
	for i := len(sources) - 1; i >= int(in.NumDefs); i-- { // those with no other way, and one read twice, come first
		if o := sources[i]; o.Kind == mir.SGPR && !o.Is(isa.M0) && info.Operands[i].May&isa.MayVGPR == 0 {
			admit(o)
		}
	}
	if last := len(sources) - 1; last-int(in.NumDefs) == 2 && sources[last].Kind == mir.SGPR && sources[last].Plain() == sources[last-1].Plain() {
		admit(sources[last])
	}
	for i := int(in.NumDefs); i < len(sources) && !hasLiteral && l.t.Has(isa.VOP3Literal); i++ {
		hasLiteral = l.literal(in, i) && l.fitsLiteral(in, i) && admit(sources[i])
	}
	for i := int(in.NumDefs); i < len(sources); i++ {
		if o := &sources[i]; o.Kind == mir.SGPR && info.Operands[i].May&isa.MayVGPR != 0 && !admit(*o) {
			l.move(o, mir.VGPR)
		}
	}
	for i := int(in.NumDefs); i < len(sources); i++ {
		o := &sources[i]
		switch {
		case !l.literal(in, i):
		case hasLiteral && slices.Contains(taken, o.Plain()):
		case len(taken) == 0 && l.fitsLiteral(in, i) && l.shortWithLiteral(in, i):
			return
		case len(taken) < room && l.scalarConstants || info.Operands[i].May&isa.MayVGPR == 0:
			l.move(o, mir.SGPR)
			admit(*o)
		default:
			l.move(o, mir.VGPR)
		}
	}
}

// holdLiteral turns a multiply-add with a literal into the form that holds one, if its other sources allow that.
func (l *operandLegalizer) holdLiteral(in *mir.Inst) bool {
	plus, times := isa.VFmaakF32, isa.VFmamkF32
	if in.Op == isa.VMadF32 {
		plus, times = isa.VMadakF32, isa.VMadmkF32
	} else if in.Op != isa.VFmaF32 {
		return false
	}
	dst, a, b, c := in.Args[0], &in.Args[1], &in.Args[2], &in.Args[3]
	if !l.t.HasOp(plus) || !unmodified(in) || a.Kind != mir.VGPR || b.Kind == mir.SGPR {
		return false
	}
	switch {
	case l.literal(in, 3):
		if l.literal(in, 2) {
			l.move(b, mir.VGPR)
		}
		l.f.Rewrite(in, plus, dst, *b, *a, *c)
	case l.literal(in, 2) && c.Kind == mir.VGPR:
		l.f.Rewrite(in, times, dst, *a, *b, *c)
	default:
		return false
	}
	in.Enc = isa.Native
	return true
}

// shortWithLiteral gives an instruction the 32-bit encoding, which is the only one with a literal on some chips.
func (l *operandLegalizer) shortWithLiteral(in *mir.Inst, literal int) bool {
	first := int(in.NumDefs)
	sources := in.Args[first:len(in.Info().Operands)]
	if in.Has(isa.Compare) || len(sources) > 2 || first > 1 && !l.unread(in.Args[1]) {
		return false
	}
	if len(sources) == 2 && sources[first+1-literal].Kind != mir.VGPR || !toShort(l.t, in) {
		return false
	}
	if first > 1 {
		in.Args[1] = l.f.VCC()
	}
	return true
}

func (l *operandLegalizer) unread(o mir.Operand) bool {
	return o.IsVirtual() && l.defs.readers(o) == 0
}
