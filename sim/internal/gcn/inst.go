package gcn

import (
	"fmt"
	"slices"
	"strings"

	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/sim/internal/race"
)

// span is a run of registers. Vector registers are numbered as they lie in the wave's file.
type span struct {
	reg isa.Reg
	n   uint8
}

func (s span) end() isa.Reg { return s.reg + isa.Reg(s.n) }

// operand is a source or a destination of an ALU instruction.
type operand struct {
	isa.Operand
	typ isa.Type
	sel isa.Select

	direct bool  // it is a VGPR, as it is
	fixed  *vreg // it is this in every run
}

func (o *operand) vector() bool { return o.Kind == isa.Register && o.Reg >= isa.V0 }

// action executes an instruction for a whole wave.
type action func(w *wave, in *inst)

// inst is a decoded instruction, ready to execute.
type inst struct {
	isa.Inst
	info    *isa.Info
	run     action
	pc      uint64
	size    int
	variant uint32
	second  *inst // of a dual-issue pair

	dst             operand
	src             [3]operand // a destination that is also read comes last
	sources         int
	maskIn, maskOut *isa.Operand
	matrix          *matrix
	spoilsHigh      bool

	args          [isa.MaxOperands]span
	reads, writes []span // EXEC is among the reads only where an operand names it
	hwreg         [1]span
	spans         [8]span // storage for reads and writes

	opens, closes uint32 // the pair rules in which it can be the first, or the second
	hazardFacts
	unusual     bool // it must go through fetch every time
	alwaysWaits bool // checkWaits has work even when nothing is outstanding

	slot           uint32
	reach          race.Reach
	region         *mapping // that it accessed last
	held           bool     // it is a store that waits for the other waves
	polls          bool     // see race.Intent
	scanned, seeds bool

	executed uint64
	shown    string
}

func (in *inst) is(traits isa.Traits) bool { return in.info.Traits&traits != 0 }

// field returns the operand in a field, or nil if there is none.
func (in *inst) field(f isa.Field) *isa.Operand {
	if i := in.info.Index(f); i >= 0 && in.Args[i].Kind != isa.None {
		return &in.Args[i]
	}
	return nil
}

// fieldSpan returns the registers in a field.
func (in *inst) fieldSpan(f isa.Field) []span {
	if i := in.info.Index(f); i >= 0 {
		return in.args[i : i+1]
	}
	return nil
}

// stem splits a name such as "v_add_f32" into "add" and "f32".
func (in *inst) stem() (stem, typ string) {
	_, name, _ := strings.Cut(in.info.Name, "_")
	if i := strings.LastIndexByte(name, '_'); i >= 0 {
		return name[:i], name[i+1:]
	}
	return name, ""
}

type variantKey struct {
	pc      uint64
	variant uint32
}

// The state that changes which registers an instruction names. Together they make its variant.
const (
	variantIndexed = 1 << 8 // below it, the bits of s_set_vgpr_msb
	variantM0Shift = 16
)

// fetch returns the instruction to execute, or nil if the wave has ended or must wait.
func (w *wave) fetch() *inst {
	if w.pc == w.stopAt && w.pc != 0 || w.pc == returnTarget {
		w.checkReturn()
		w.state = ended
		return nil
	}
	slot := (w.pc - w.codeBase) / 4
	if slot >= uint64(len(w.insts)) || w.pc%4 != 0 {
		w.fail("bad-jump", "execution goes on at %#x, where there is no code", w.pc)
	}
	in, variant := w.insts[slot], uint32(w.vgprMSB)
	if in == nil {
		in = w.decode(variant)
		if w.insts[slot] = in; w.code != nil {
			w.code.Add(in.slot, w.describe(in))
		}
	}
	if in.held {
		if w.mayStore = !w.mayStore; w.mayStore {
			w.state = holding
			return nil
		}
	}
	if w.mode&modeGPRIndex != 0 && in.is(isa.VALU) {
		variant |= variantIndexed | w.s[isa.M0]<<variantM0Shift
	} else if in.is(isa.ReadsM0) && in.relative() != 0 {
		variant |= variantIndexed | min(w.s[isa.M0], 0x7fff)<<variantM0Shift
	}
	if in.variant == variant && in.run != nil {
		return in
	}
	key := variantKey{w.pc, variant}
	if in = w.variants[key]; in == nil {
		if w.variants == nil {
			w.variants = map[variantKey]*inst{}
		}
		in = w.decode(variant)
		w.variants[key] = in
	}
	return in
}

// The bits of an indexing mode, as s_set_gpr_idx_on takes them.
const (
	indexSrc0 = 1
	indexDst  = 8
)

// relative returns the operands to which the instruction itself adds m0.
func (in *inst) relative() uint32 {
	switch in.Op {
	case isa.SMovrelsB32, isa.SMovrelsB64, isa.VMovrelsB32:
		return indexSrc0
	case isa.SMovreldB32, isa.SMovreldB64, isa.VMovreldB32:
		return indexDst
	case isa.VMovrelsdB32:
		return indexSrc0 | indexDst
	}
	return 0
}

func (r *run) decodeRaw(pc uint64, x, y *isa.Inst) (int, error) {
	code := r.image.At(pc)
	size, err := r.Decode(code, x)
	if err == nil && x.Enc.IsPair() {
		return r.DecodePair(code, x, y)
	}
	return size, err
}

func (r *run) text(in *inst) string {
	var x, y isa.Inst
	if in.shown != "" {
		return in.shown
	}
	switch _, err := r.decodeRaw(in.pc, &x, &y); {
	case err != nil:
	case x.Enc.IsPair():
		in.shown = string(r.AppendPairText(nil, &x, &y, ""))
	default:
		in.shown = string(r.AppendText(nil, &x, ""))
	}
	return in.shown
}

func (w *wave) decode(variant uint32) *inst {
	in := &inst{pc: w.pc, variant: variant, slot: uint32(w.pc-w.codeBase) / 4}
	w.in = in
	var y isa.Inst
	var err error
	if in.size, err = w.decodeRaw(w.pc, &in.Inst, &y); err != nil {
		w.fail("illegal-instruction", "%v", err)
	}
	illegal := w.checkLegal(in.Inst, y, uint8(variant))
	if w.prepare(in); illegal != nil { // a rule of the simulator's own names more, so it goes first
		w.fail("illegal-instruction", "%v", illegal)
	}
	if in.Enc.IsPair() {
		in.second = &inst{Inst: y, pc: in.pc, variant: variant}
		w.prepare(in.second)
		in.reads, in.writes = append(in.reads, in.second.reads...), append(in.writes, in.second.writes...)
		in.run = dualIssue(in)
	}
	w.checkEncoding(in)
	w.classifyHazards(in)
	in.polls = w.polls[in.slot]
	in.held = slices.ContainsFunc(w.suspects, func(x *suspect) bool { return x.store == in.slot })
	in.unusual = in.held || in.relative() != 0
	in.alwaysWaits = w.generation == gfx1250 && in.is(isa.SMEM|isa.VMEM) || w.Family < isa.GFX10 && touches(in.writes, vccRegs)
	w.all = append(w.all, in)
	return in
}

// checkLegal checks what an encoding can express and the hardware cannot do, such as too many scalar sources.
func (r *run) checkLegal(x, y isa.Inst, msbs uint8) error {
	if x.ApplyMSBs(msbs); x.Enc.IsPair() {
		y.ApplyMSBs(msbs)
		return r.CheckPair(&x, &y)
	}
	if x.Op.Info().Bytes == 12 && !r.Has(isa.ThreeDwordAccess) {
		return fmt.Errorf("%s cannot access three dwords at once", r.Name)
	}
	return r.Check(&x)
}

func (w *wave) prepare(in *inst) {
	in.info = in.Op.Info()
	in.reach = w.reachOf(in)
	w.placeRegisters(in)
	in.listRegisters(w.MaskSize())
	in.sortOperands()
	w.checkOverlap(in)
	if in.run = w.semantics(in); in.run == nil {
		w.fail("unsupported", "the simulator cannot execute %s in this form", w.Mnemonic(in.Op))
	}
	if w.generation == gfx1250 && in.is(isa.VALU) {
		w.upperConstants(in)
	}
	w.settleSources(in)
	if in.spoilsHigh {
		in.run = spoilHigh(in.run)
	}
}

// semantics returns the function that executes an instruction, or nil.
func (r *run) semantics(in *inst) action {
	switch {
	case in.is(isa.Async | isa.Prefetch):
		return r.transferAction(in)
	case in.is(isa.MFMA | isa.WMMA):
		return r.matrixAction(in)
	case in.is(isa.VALU):
		return r.vectorAction(in)
	case in.is(isa.SALU):
		return r.scalarAction(in)
	case in.is(isa.Image) || in.named("bvh_stack"):
		return nil
	case in.is(isa.SMEM):
		return r.scalarMemoryAction(in)
	case in.is(isa.LDS):
		return r.ldsAction(in)
	}
	return r.vectorMemoryAction(in)
}

func (in *inst) listRegisters(maskSize int) {
	in.reads, in.writes = in.spans[:0:5], in.spans[5:5]
	for i := range in.info.Operands {
		o := &in.Args[i]
		if o.Kind != isa.Register || o.Reg == isa.Null {
			continue
		}
		in.args[i] = span{o.Reg, max(o.Size, 1)}
		if o.Reg > isa.XnackMaskHi && o.Reg < isa.V0 && o.Reg != isa.SrcFlatScratchBaseLo {
			in.args[i].n = 1
		}
		def := i < int(in.info.Defs)
		if def {
			in.writes = append(in.writes, in.args[i])
		}
		if !def || in.is(isa.TiedDst) && !in.is(isa.Load) || in.preservesUnselected() && o.Reg >= isa.V0 {
			in.reads = append(in.reads, in.args[i])
		}
	}
	if in.is(isa.ReadsVCC) {
		in.reads = append(in.reads, span{isa.VCC, uint8(maskSize)})
	}
	if in.is(isa.ReadsM0) || in.Flags&isa.AttrLDS != 0 {
		in.reads = append(in.reads, span{isa.M0, 1})
	}
	if in.is(isa.WritesExec) {
		in.writes = append(in.writes, span{isa.Exec, uint8(maskSize)})
	}
	if in.Op == isa.SGetregB32 || in.Op == isa.SSetregB32 || in.Op == isa.SSetregImm32B32 {
		in.hwreg[0] = span{firstHwreg + isa.Reg(isa.UnpackHwreg(in.imm()).ID), 1}
	}
}

func (in *inst) preservesUnselected() bool {
	return in.Enc == isa.SDWA && in.Ctrl.SDWA().Unused == isa.UnusedPreserve
}

func (in *inst) imm() uint16 {
	if o := in.field(isa.FieldImm); o != nil {
		return uint16(o.Imm)
	}
	return 0
}

// sortOperands tells an ALU instruction's values from its lane masks.
func (in *inst) sortOperands() {
	in.dst.sel = isa.Dword
	if !in.is(isa.VALU | isa.SALU) {
		return
	}
	for i, info := range in.info.Operands {
		o, def := operand{Operand: in.Args[i], typ: info.Type, sel: isa.Dword}, i < int(in.info.Defs)
		switch {
		case info.Type == isa.LaneMask && def:
			in.maskOut = &in.Args[i]
		case info.Type == isa.LaneMask:
			in.maskIn = &in.Args[i]
		case i == 0 && def:
			in.dst = o
		case in.sources < len(in.src):
			in.src[in.sources] = o
			in.sources++
		}
	}
	if in.Enc == isa.SDWA {
		sdwa := in.Ctrl.SDWA()
		in.src[0].sel, in.src[1].sel, in.dst.sel = sdwa.Src0, sdwa.Src1, sdwa.Dst
	}
}

// readDestination makes the destination the last source.
func (in *inst) readDestination() {
	in.src[in.sources] = in.dst
	in.src[in.sources].sel = isa.Dword
	in.sources++
}
