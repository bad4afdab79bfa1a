package fold

import (
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
)

// The functions here let an instruction read a part of a register or of a tuple where it lies.

// subword is a byte or a half of a VGPR, as SDWA names it.
type subword struct {
	source mir.Operand // with Sext if its sign is extended
	part   isa.Select
}

// subwordOf returns what an instruction extracts; there is no source if it does something else.
func subwordOf(in *mir.Inst) subword {
	var source mir.Operand
	var offset, width uint64
	switch args := in.Args; in.Op {
	case isa.VLshrrevB32, isa.VAshrrevI32:
		source, offset, width = args[2], args[1].Imm, 32-args[1].Imm
	case isa.VAndB32:
		if source = args[1]; args[2].Imm == 0xff || args[2].Imm == 0xffff {
			width = 8 + args[2].Imm>>8&8
		}
	case isa.VBfeU32, isa.VBfeI32:
		if source, offset = args[1], args[2].Imm; args[2].IsImm() {
			width = args[3].Imm
		}
	}
	if width != 8 && width != 16 || offset%width != 0 || offset >= 32 || source.Kind != mir.VGPR || !source.IsVirtual() || source.Mods != 0 || in.Enc != isa.Native {
		return subword{}
	}
	if in.Op == isa.VAshrrevI32 || in.Op == isa.VBfeI32 {
		source.Mods = isa.Sext
	}
	if width == 8 {
		return subword{source, isa.Byte0 + isa.Select(offset/8)}
	}
	return subword{source, isa.Word0 + isa.Select(offset/16)}
}

// takesSubwords reports whether an instruction can be given the SDWA encoding as it is.
func (m *modifierFolder) takesSubwords(in *mir.Inst) bool {
	t, info := m.f.Target, in.Info()
	if !info.Is(isa.VALU) || in.Enc != isa.Native || in.NumDefs != 1 || len(in.Args) > 3 || in.Attrs != (isa.Attrs{}) || in.Flags != 0 ||
		info.Is(isa.TiedDst|isa.SelectsSrcByte) || !t.HasEncoding(in.Op, isa.SDWA) || info.Is(isa.Compare) && !t.Has(isa.SDWAScalar) ||
		!info.Is(isa.Compare) && in.Args[0].Size != 1 || subwordOf(in).source.IsReg() {
		return false
	}
	for i, o := range in.Args[1:] {
		if o.Size != 1 || o.Mods&^(isa.Neg|isa.Abs) != 0 || o.Kind != mir.VGPR && (!t.Has(isa.SDWAScalar) || o.Kind != mir.SGPR && !o.IsImm()) ||
			o.IsImm() && !t.IsInline(o.Imm, info.Operands[i+1].Type) {
			return false
		}
	}
	return true
}

// takesHighHalf reports whether an extraction is of a high half, which source i can read by op_sel.
func (m *modifierFolder) takesHighHalf(in *mir.Inst, i int, extract *mir.Inst) bool {
	t, info := m.f.Target, in.Info()
	if in.Enc != isa.Native || in.Flags != 0 || i >= len(info.Operands) || in.Args[i].Mods&isa.Hi != 0 || subwordOf(extract).part != isa.Word1 {
		return false
	}
	if info.Is(isa.Mix) {
		return in.Args[i].Mods&isa.OpSelHi != 0
	}
	return t.Has(isa.True16) && info.Operands[i].Type == isa.F16 && !info.Is(isa.Packed|isa.Dot|isa.TiedDst) && t.Takes(in.Op, isa.OpSel)
}

var highHalfStores = map[isa.Op]isa.Op{
	isa.GlobalStoreB16: isa.GlobalStoreD16HiB16, isa.GlobalStoreB8: isa.GlobalStoreD16HiB8, isa.DsStoreB16: isa.DsStoreB16D16Hi, isa.DsStoreB8: isa.DsStoreB8D16Hi,
	isa.FlatStoreB16: isa.FlatStoreD16HiB16, isa.FlatStoreB8: isa.FlatStoreD16HiB8, isa.ScratchStoreB16: isa.ScratchStoreD16HiB16,
	isa.ScratchStoreB8: isa.ScratchStoreD16HiB8, isa.BufferStoreB16: isa.BufferStoreD16HiB16, isa.BufferStoreB8: isa.BufferStoreD16HiB8,
}

// storeHighHalf lets a narrow store take its data from the upper half of a register.
func (m *modifierFolder) storeHighHalf(in *mir.Inst) {
	if in.Info().Bytes > 2 || !m.f.Target.HasOp(highHalfStores[in.Op]) {
		return
	}
	data := &in.Args[in.Info().Index(isa.FieldData)]
	if def := m.defs.whole(*data); def != nil && def.uses == 1 && data.Mods == 0 {
		if from := subwordOf(def.in); from.source.IsReg() && (from.part == isa.Word1 || from.part == isa.Byte2 && in.Info().Bytes == 1) {
			in.Op, *data, def.uses = highHalfStores[in.Op], from.source.Plain(), 0
		}
	}
}

// foldSubwords takes away the extractions all of whose readers can pick the subword out themselves.
func (m *modifierFolder) foldSubwords() (folded int) {
	type reader struct {
		in  *mir.Inst
		i   int
		def *definition
	}
	var readers []reader
	for _, b := range m.f.Layout {
		for _, in := range b.Insts {
			for i := 1; i < len(in.Args) && len(in.Args) <= 4 && in.Has(isa.VALU); i++ {
				def := m.defs.whole(in.Args[i])
				if def == nil || def.in == in {
					continue
				}
				if source := subwordOf(def.in).source; source.IsReg() &&
					(m.takesHighHalf(in, i, def.in) || m.takesSubwords(in) && (source.Mods == 0 || !in.Info().Operands[i].Type.IsFloat())) {
					def.foldable++
					readers = append(readers, reader{in, i, def})
				}
			}
		}
	}
	for _, r := range readers {
		if r.def.foldable != r.def.uses {
			continue
		}
		from, control := subwordOf(r.def.in), isa.SDWAControl{Dst: isa.Dword, Src0: isa.Dword, Src1: isa.Dword}
		if folded++; m.takesHighHalf(r.in, r.i, r.def.in) {
			r.in.Args[r.i] = from.source.Plain().With(r.in.Args[r.i].Mods | isa.Hi)
			continue
		}
		if r.in.Enc == isa.SDWA {
			control = r.in.Ctrl.SDWA()
		}
		*[...]*isa.Select{&control.Src0, &control.Src1}[r.i-1] = from.part
		r.in.Args[r.i], r.in.Enc, r.in.Ctrl = from.source.With(r.in.Args[r.i].Mods), isa.SDWA, control.Pack()
	}
	return folded
}

// foldFloatPairs has a packed instruction take its two floats, negated or not, from the one pair of registers that holds both.
func (m *modifierFolder) foldFloatPairs(in *mir.Inst) {
	for i := int(in.NumDefs); in.Has(isa.Packed) && i < len(in.Info().Operands); i++ {
		o := &in.Args[i]
		def := m.defs.whole(*o)
		if def == nil || def.in.Op != mir.Tuple || in.Info().Operands[i].Type != isa.V2F32 || o.Kind != mir.VGPR || o.Mods != isa.OpSelHi || len(def.in.Args) != 3 {
			continue
		}
		if pair, ok := m.commonPair(def.in.Sources()); ok && (pair.Mods&isa.Hi == 0 || m.mayReadHighFirst(in, i)) {
			m.defs.count(*o, -1)
			m.defs.count(pair, 1)
			*o = pair
		} else if def.in.Args[1] == def.in.Args[2] {
			m.readLowTwice(o, def.in)
		}
	}
}

// mayReadHighFirst reports whether a source can have op_sel. With PackedF32OpSelBug one factor of an fma can, which hazards puts first.
func (m *modifierFolder) mayReadHighFirst(in *mir.Inst, i int) bool {
	return in.Op != isa.VPkFmaF32 || !m.quirks.PackedF32OpSelBug || i < 3 && (in.Args[1].Mods|in.Args[2].Mods)&isa.Hi == 0
}

// commonPair returns the aligned pair of VGPRs that two floats come from, with the modifiers that pick and negate them.
func (m *modifierFolder) commonPair(floats []mir.Operand) (pair mir.Operand, ok bool) {
	for i, o := range floats {
		if def := m.defs.whole(o); def != nil && def.in.Op == mir.Sign && def.in.Args[1].Mods == isa.Neg && def.in.Args[2].Imm == 32 {
			o, pair.Mods = def.in.Args[1], pair.Mods|[...]isa.SrcMods{isa.Neg, isa.NegHi}[i]
		}
		if o.Kind != mir.VGPR || !o.IsVirtual() {
			return pair, false
		}
		whole := m.f.Whole(o.Reg)
		at := int(o.Reg - whole.Reg)
		if at|1 >= int(whole.Size) || i == 1 && pair.Reg != o.Reg-mir.Reg(at&1) {
			return pair, false
		}
		if pair = whole.Part(at&^1, 2).With(pair.Mods); at&1 == 1 {
			pair.Mods |= [...]isa.SrcMods{isa.Hi, isa.OpSelHi}[i]
		}
	}
	return pair, true
}

// readLowTwice spares the writing of the second of two equal floats, once no operand reads it.
func (m *modifierFolder) readLowTwice(o *mir.Operand, tuple *mir.Inst) {
	if m.lowReaders == nil {
		m.lowReaders = map[mir.Reg]int{}
	}
	o.Mods &^= isa.OpSelHi
	if m.lowReaders[o.Reg]++; m.lowReaders[o.Reg] == int(m.defs.readers(*o)) {
		tuple.Args[2] = mir.Gap(1)
	}
}

// foldConversions makes one instruction of two conversions to half and their packing.
func (m *modifierFolder) foldConversions(in *mir.Inst) {
	if in.Op != isa.VPermB32 || in.Args[3] != mir.Imm(0x05040100) || !m.f.Target.HasOp(isa.VCvtPkF16F32) {
		return
	}
	var floats [2]mir.Operand
	for i := range floats {
		def := m.defs.whole(in.Args[2-i])
		if def == nil || def.in.Op != isa.VCvtF16F32 || def.in.Attrs != (isa.Attrs{}) || def.in.Enc != isa.Native || def.in.Args[1].Kind != mir.VGPR || !def.in.Args[1].IsVirtual() {
			return
		}
		floats[i] = def.in.Args[1]
	}
	for i, o := range floats {
		m.defs.count(in.Args[2-i], -1)
		m.defs.count(o, 1)
	}
	m.f.Rewrite(in, isa.VCvtPkF16F32, in.Args[0], floats[0], floats[1])
}

// foldPacking lets the packing of two halves take them from the dwords that they were cut from, which may leave
// nothing to do.
func (m *modifierFolder) foldPacking(in *mir.Inst) {
	const lowHalves, same = 0x05040100, 0x07060100
	shifted := in.Op == isa.VLshlOrB32 && in.Args[2] == mir.Imm(16)
	if !shifted && (in.Op != isa.VPermB32 || in.Args[3] != mir.Imm(lowHalves)) {
		return
	}
	halves, choice, cut := [...]mir.Operand{in.Args[2], in.Args[1]}, uint32(lowHalves), 0
	if shifted {
		halves[0] = in.Args[3]
	}
	wholes := halves
	for i, o := range halves {
		if def := m.defs.whole(o); def != nil {
			if from := subwordOf(def.in); from.source.IsReg() && from.part >= isa.Word0 &&
				(!shifted || from.source.Mods == 0) {
				wholes[i], choice, cut = from.source.Plain(), choice+0x0202*uint32(from.part-isa.Word0)<<(16*i), cut+1
			}
		}
	}
	if cut == 0 || shifted && cut < 2 {
		return
	}
	for i := range halves {
		m.defs.count(halves[i], -1)
		m.defs.count(wholes[i], 1)
	}
	if wholes[0] == wholes[1] && choice == same {
		m.defs.count(wholes[0], -1)
		m.f.Rewrite(in, mir.Copy, in.Args[0], wholes[0])
	} else {
		m.f.Rewrite(in, isa.VPermB32, in.Args[0], wholes[1], wholes[0], mir.Imm(choice))
	}
}

// bypassPairs reads the sources of a pair in its place, if it is never read whole. They are then free to join other tuples.
func (m *modifierFolder) bypassPairs(in *mir.Inst) {
	for i := int(in.NumDefs); i < len(in.Args); i++ {
		o := &in.Args[i]
		if o.Kind != mir.VGPR || o.Size != 1 || !o.IsVirtual() {
			continue
		}
		if def := &m.defs.of[o.Reg-mir.FirstVirtual]; !def.wide && def.in != nil && def.in.Op == mir.Tuple && len(def.in.Args) == 3 && def.in.Args[0].Size == 2 {
			if source := def.in.Args[1+o.Reg-def.in.Args[0].Reg]; source.Kind == mir.VGPR && source.IsVirtual() {
				def.uses--
				m.defs.count(source, 1)
				o.Reg = source.Reg
			}
		}
	}
}
