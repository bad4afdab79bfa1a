package isel

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/mir/mirnames"
)

// The rules here come from the instructions that ir/ops.txt lists for an operation. They are tried after
// the patterns, and each row is read when its operation is first met.

// form is one instruction of a row.
type form struct {
	row         *ir.Description
	instruction isa.Op
	first       string   // the type that the first argument must have, as a row spells it; "" for any
	fixed       []string // the roles that are filled with 1
	skipped     int      // operands before the intrinsic's own
}

// parseForms returns the instructions of a row that a target has.
func parseForms(row *ir.Description, t *isa.Target) (forms []form, err error) {
	for word := range strings.FieldsSeq(row.Instructions) {
		f := form{row: row}
		if first, rest, typed := strings.Cut(word, ":"); typed {
			f.first, word = first, rest
		}
		name, fixed, _ := strings.Cut(strings.TrimSuffix(word, ")"), "(")
		f.fixed = strings.FieldsFunc(fixed, func(r rune) bool { return r == ',' })
		var known bool
		if f.instruction, known = mirnames.Search(name); !known {
			return nil, fmt.Errorf("the row of %s names the unknown instruction %s", row.Name, name)
		}
		if available(t, f.instruction) && (row.Needs == "" || t.HasNamed(row.Needs)) {
			forms = append(forms, f)
		}
	}
	return forms, nil
}

// unitFor returns the unit under which an instruction's rules are listed.
func unitFor(instruction isa.Op) unit {
	info := mir.Info(instruction)
	if info.Defs > 0 && len(info.Operands) > 0 && info.Operands[0].May&(isa.MayVGPR|isa.MayAGPR) != 0 {
		return vectorUnit
	}
	return scalarUnit
}

func (f *form) rule() *rule {
	return &rule{typ: anyType, match: &pattern{test: f.fits}, result: by(f.instruction, f.emit)}
}

func (f *form) fits(s *selector, v value) bool {
	args := s.f.Args(v)[f.skipped:]
	if f.first != "" && !ir.Spells(f.first, s.f.Type(args[0])) {
		return false
	}
	for i := 0; f.row.Signature != "" && i < len(args); i++ {
		role, t := f.row.Role(i), s.f.Type(args[i])
		if role == "zero" && s.constant(args[i]) != 0 || t.IsPtr() && role != "barrier" && !s.reaches(f.instruction, t.AddrSpace()) {
			return false
		}
	}
	info := mir.Info(f.instruction)
	if info.Defs != 1 || len(info.Operands) == 0 || s.f.Type(v) == ir.Void {
		return true
	}
	want := s.t.OperandSize(f.instruction, 0)
	return want == 0 || want == s.size(s.f.Type(v))
}

// reaches reports whether an instruction can take a pointer into an address space.
func (s *selector) reaches(instruction isa.Op, space int) bool {
	switch space {
	case ir.RegionSpace:
		return instruction.Is(isa.LDS) && s.t.Has(isa.GDS)
	case ir.LocalSpace:
		return instruction.Is(isa.LDS | isa.Async)
	case ir.FlatSpace:
		return !instruction.Is(isa.LDS | isa.Global)
	}
	return !instruction.Is(isa.LDS) && ir.Ptr(space).Bits() >= 64
}

// filling is an instruction whose operands and fields are being taken from an intrinsic's arguments.
type filling struct {
	sources, tied, implicit []operand
	results                 [2]operand
	mods                    [isa.MaxOperands]isa.SrcMods
	attrs                   isa.Attrs
	matrix                  isa.MatrixControl
	address, policy         value
}

func (f *form) emit(s *selector, v value, dst operand) {
	info := mir.Info(f.instruction)
	to := &s.filling
	*to = filling{sources: to.sources[:0]}
	for i, arg := range s.f.Args(v)[f.skipped:] {
		if role := f.row.Role(i); role == "" && info.Is(isa.WMMA) && len(to.sources) < 3 {
			to.sources = append(to.sources, s.matrixSource(arg, len(to.sources) == 2))
		} else if role == "" {
			to.sources = append(to.sources, s.source(info, arg))
		} else {
			s.fill(to, role, arg, s.constant(arg))
		}
	}
	for _, role := range f.fixed {
		s.fill(to, role, 0, 1)
	}
	if info.Defs > 0 && !dst.IsReg() && s.f.Type(v) != ir.Void {
		dst = s.use(v)
	}
	if info.Is(isa.WaveSync) {
		s.beforeWaveSync(to)
	}
	var in *mir.Inst
	if to.address != 0 {
		in = s.accessThrough(f.instruction, to, dst)
	} else {
		in = s.filled(f.instruction, to, s.destinations(f.instruction, v, dst))
	}
	if to.policy != 0 {
		s.applyPolicy(in, to.policy, cmp.Or(in.Mem.Spaces, mir.Global))
	}
	if info.Is(isa.Async) {
		in.Mem.Spaces = mir.Global | mir.Local
	} else if info.Is(isa.WaveSync) {
		s.afterWaveSync(in)
	}
	if len(to.implicit) > 0 {
		s.restoreM0()
	}
	if s.f.Op(v).IsMatrix() {
		s.fitMatrix(in)
	}
	if !s.f.Op(v).Effects().Removable() {
		in.Flags |= mir.Pinned
	}
}

// fill puts an argument, whose value is n if it is a constant, where its role says.
func (s *selector) fill(to *filling, role string, arg value, n uint64) {
	role, number, _ := strings.Cut(role, ".")
	at, _ := strconv.Atoi(number)
	bit := func(i int, mods isa.SrcMods) { to.mods[at] |= mods * isa.SrcMods(n>>i&1) }
	switch role {
	case "tied":
		to.tied = append(to.tied, s.useOrNone(arg))
	case "vgpr":
		to.sources = append(to.sources, s.inBank(arg, mir.VGPR))
	case "group":
		last, next := &to.sources[len(to.sources)-1], s.use(arg)
		joined := s.vgpr(int(last.Size + next.Size))
		s.emit(mir.Tuple, joined, *last, next)
		*last = joined
	case "m0":
		o := s.use(arg)
		if at != 0 && o.IsImm() {
			o = mir.Imm(uint32(o.Imm << at))
		} else if at != 0 {
			o = s.sgpr(1)
			s.emit(isa.SLshlB32, o, s.use(arg), mir.Imm(uint32(at)))
		}
		if to.implicit = append(to.implicit, s.setM0(o)); s.f.Type(arg) == ir.Ptr(ir.RegionSpace) {
			to.attrs.Flags |= isa.AttrGDS
		}
	case "barrier": // m0 can hold only the named ones
		o := s.use(arg)
		if !o.IsImm() || int32(o.Imm) >= 0 || int32(o.Imm) < -4 {
			o = s.setM0(o)
		}
		to.sources = append(to.sources, o)
	case "address":
		to.address = arg
	case "policy":
		to.policy = arg
	case "offset":
		to.attrs.Offset = int32(n)
	case "clamp":
		to.attrs.Flags |= isa.AttrClamp * isa.AttrFlags(n&1)
	case "sel":
		to.attrs.Sel |= uint8(n) << at
	case "hi":
		bit(0, isa.Hi)
	case "byte":
		bit(0, isa.Hi)
		bit(1, isa.OpSelHi)
	case "neg":
		bit(0, isa.Neg)
	case "negboth":
		bit(0, isa.Neg|isa.NegHi)
	case "negabs":
		bit(0, isa.Neg)
		bit(1, isa.NegHi)
	case "cbsz":
		to.matrix.CBSZ = uint8(n)
	case "abid":
		to.matrix.ABID = uint8(n)
	case "blgp":
		to.matrix.BLGP = uint8(n)
	case "reusea":
		to.matrix.ReuseA = n != 0
	case "reuseb":
		to.matrix.ReuseB = n != 0
	case "scalea":
		to.matrix.ScaleA = uint8(n)
	case "scaleb":
		to.matrix.ScaleB = uint8(n)
	case "shift", "members", "zero", "unused": // the legalizer has dealt with the first two
	default:
		s.err = s.f.Errorf(s.current, "the intrinsic's row has the unknown role %q", role)
	}
}

// destinations returns an instruction's results. Where those are not just dst, they are copied there afterwards.
func (s *selector) destinations(instruction isa.Op, v value, dst operand) []operand {
	info, list := mir.Info(instruction), s.filling.results[:0]
	switch {
	case info.Defs == 0:
		return nil
	case info.Defs == 2 && s.f.Type(v).IsAggregate():
		both := []operand{s.vgpr(s.t.OperandSize(instruction, 0)), s.vgpr(s.t.OperandSize(instruction, 1))}
		s.after = append(s.after, s.m.New(mir.Tuple, dst, both[0], both[1]))
		return both
	case info.Defs == 2:
		return append(list, dst, s.unusedMask())
	case dst.Kind == mir.VGPR && unitFor(instruction) == scalarUnit && len(info.Operands) > 0:
		scalar := s.sgpr(int(dst.Size))
		s.after = append(s.after, s.m.New(mir.Copy, dst, scalar))
		return append(list, scalar)
	}
	return append(list, dst)
}

func (s *selector) filled(instruction isa.Op, to *filling, results []operand) *mir.Inst {
	info, args := mir.Info(instruction), append(append(make([]operand, 0, 2*isa.MaxOperands), results...),
		to.sources...)
	if info.Is(isa.TiedDst) && len(results) == 2 && len(to.tied) == 1 { // only the second result has an old value
		to.tied = []operand{mir.Gap(int(results[0].Size)), to.tied[0]}
	}
	if !info.Is(isa.TiedDst) || len(args)+len(to.tied) == len(info.Operands) {
		args, to.tied = append(args, to.tied...), nil
	}
	if info.Is(isa.TiedDst) && len(to.tied) == 0 && len(args) == len(info.Operands) && info.Defs == 1 {
		to.tied = []operand{mir.Gap(int(args[0].Size))} // nothing of the old value is wanted
	} else if info.Is(isa.Prefetch) {
		args = append(args, mir.Imm(0)) // the part of the length that is a constant
	}
	for i := range min(len(args), len(info.Operands)) {
		if args[i].IsImm() && to.mods[i]&isa.Hi != 0 && info.Operands[i].Type.Is16() {
			args[i].Imm >>= 16
		} else {
			args[i].Mods |= to.mods[i]
		}
	}
	in := s.emit(instruction, append(append(args, to.tied...), to.implicit...)...)
	if in.Attrs = to.attrs; info.Is(isa.SelectsSrcByte | isa.SelectsDstByte) {
		in.Sel &= 3
	}
	if info.Is(isa.MFMA | isa.WMMA) {
		in.Ctrl = to.matrix.Pack()
	}
	if info.Is(isa.LDS) && s.f.Op(s.current).Effects()&(ir.Reads|ir.Writes) == 0 {
		in.Offset &= 0xffff
		in.Mem = mir.Memory{Spaces: mir.Local, Flags: mir.Invariant} // it only moves data between lanes
	}
	return in
}

// accessThrough emits an instruction that takes a pointer, whose other sources are its data.
func (s *selector) accessThrough(instruction isa.Op, to *filling, dst operand) *mir.Inst {
	via, space := viaFlat, s.f.Type(to.address).AddrSpace()
	if instruction.Is(isa.LDS) {
		via = viaLDS
	} else if instruction.Is(isa.Global) {
		via = viaGlobal
	}
	at := s.address(via, instruction, space, s.addressIn(to.address))
	if instruction.Is(isa.Async) && via == viaGlobal && at.offset != 0 { // the offset would move the address in LDS too
		at = place{vector: s.use(to.address)}
	}
	at.offset += to.attrs.Offset
	in := s.access(instruction, at, dst, to.sources)
	in.Args, in.Mem = append(in.Args, to.implicit...), mir.Memory{Spaces: spacesOf(space)}
	if s.f.Inst(s.current).Flags&ir.FactBesideCopies != 0 {
		in.Mem.Flags = mir.BesideCopies
	}
	return in
}
