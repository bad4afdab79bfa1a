package gcn

import (
	"slices"

	"github.com/wavepipe/wavepipe/isa"
)

// chips is a set of generations, each named after one member. The rules name them directly, and share
// nothing with the compiler's, so that a mistake in one table shows against the other.
type chips uint16

const (
	gfx600 chips = 1 << iota
	gfx700
	gfx803
	gfx900
	gfx908
	gfx90a
	gfx942
	gfx950
	gfx1010
	gfx1030
	gfx1100
	gfx1150
	gfx1200
	gfx1250

	gfx94x   = gfx942 | gfx950
	gfx9     = gfx900 | gfx908 | gfx90a | gfx94x
	gfx10    = gfx1010 | gfx1030
	gfx6To9  = gfx600 | gfx700 | gfx803 | gfx9
	gfx11And = gfx1100 | gfx1150 | gfx1200 | gfx1250
)

func generationOf(t *isa.Target) chips {
	switch t.Name {
	case "gfx908":
		return gfx908
	case "gfx90a":
		return gfx90a
	case "gfx942":
		return gfx942
	case "gfx950", "gfx9-4-generic": // whose code must suit both, and has none of the instructions that fail on gfx942
		return gfx950
	case "gfx1010", "gfx1011", "gfx1012", "gfx1013", "gfx10-1-generic":
		return gfx1010
	case "gfx1150", "gfx1151", "gfx1152", "gfx1153":
		return gfx1150
	case "gfx1250", "gfx1251":
		return gfx1250
	}
	return [...]chips{gfx600, gfx700, gfx803, gfx900, gfx1030, gfx1100, gfx1200}[t.Family-isa.GFX6]
}

// pairRule demands a gap between two instructions that have a register in common.
type pairRule struct {
	name          string
	chips         chips
	gap           int
	clock         clock
	regs          regRange
	first, second func(*inst) []span
	gapFor        func(g chips, first, second *inst) int // if set, gap is only the largest that this gives
	except        func(first, second *inst) bool
	curedBy       func(*inst) bool
	transGap      int // if not zero, this many trans instructions are a gap as well
	fix           string
	recent        bool // it was found after LLVM 22
}

// clock is what a gap is measured in.
type clock uint8

const (
	waitStates clock = iota
	vectorInsts
	realVectorInsts // v_nop does not count
	scalarWrites
	stopped // only a cure ends the hazard
)

type regRange struct{ from, to isa.Reg }

// firstHwreg starts the numbers that stand for hardware registers.
const firstHwreg isa.Reg = 0xff00

var (
	scalarRegs = regRange{0, isa.XnackMaskHi + 1}
	vectorRegs = regRange{isa.V0, firstHwreg}
	allRegs    = regRange{0, firstHwreg}
	vccRegs    = regRange{isa.VCC, isa.VCCHi + 1}
	execRegs   = regRange{isa.Exec, isa.ExecHi + 1}
	m0Reg      = regRange{isa.M0, isa.M0 + 1}
	anyReg     = regRange{noRegister - 1, noRegister}
	hwregs     = regRange{firstHwreg, firstHwreg + 64}

	execSpan        = [...]span{{isa.Exec, 2}}
	flatScratchSpan = [...]span{{isa.FlatScratch, 2}}
	anySpan         = [...]span{{noRegister - 1, 1}} // for a rule that holds whatever the registers
	vccSpan         = [...]span{{isa.VCC, 2}}
	scratchBaseSpan = [...]span{{102, 2}, {102, 1}, {103, 1}}
)

var pairRules = [...]pairRule{
	{name: "valu-sgpr-smem", chips: gfx600, gap: 4, regs: scalarRegs, first: valuWrites, second: smemReads},
	{name: "salu-sgpr-buffer-smem", chips: gfx600, gap: 4, regs: scalarRegs, first: saluWrites, second: bufferSMEMReads},
	{name: "valu-sgpr-vmem", chips: gfx803 | gfx9, gap: 5, regs: scalarRegs, first: valuWrites, second: vmemReads},
	{name: "valu-sgpr-lane-select", chips: gfx6To9, gap: 4, regs: scalarRegs, first: valuWrites, second: laneSelect},
	{name: "valu-vcc-div-fmas", chips: gfx6To9, gap: 4, regs: vccRegs, first: valuWrites, second: divFmasReads},
	{name: "valu-mask-zero-flag", chips: gfx9, gap: 5, regs: scalarRegs, first: valuWrites, second: zeroFlagReads},
	{name: "valu-vgpr-dpp", chips: gfx803 | gfx9, gap: 2, regs: vectorRegs, first: valuWrites, second: dppReads},
	{name: "valu-exec-dpp", chips: gfx803 | gfx9, gap: 5, regs: execRegs, first: valuWrites, second: dppExec},
	{name: "wide-store-data", chips: gfx700 | gfx803 | gfx900 | gfx908 | gfx90a, gap: 1, regs: vectorRegs, first: wideStoreData, second: valuWrites},
	{name: "wide-store-data", chips: gfx94x, gap: 2, regs: vectorRegs, first: wideStoreData, second: valuWrites},
	{name: "wide-store-offset", chips: gfx94x, gap: 1, regs: vectorRegs, first: offsetStoreData, second: valuWrites, recent: true},
	{name: "setreg-getreg", chips: gfx6To9, gap: 2, regs: hwregs, first: setregWrites, second: getregReads},
	{name: "setreg-setreg", chips: gfx600 | gfx700, gap: 1, regs: hwregs, first: setregWrites, second: setregWrites},
	{name: "setreg-setreg", chips: gfx803 | gfx9, gap: 2, regs: hwregs, first: setregWrites, second: setregWrites},
	{name: "m0-sendmsg", chips: gfx803 | gfx9, gap: 1, regs: m0Reg, first: saluWrites, second: messageReads},
	{name: "m0-movrel-lds", chips: gfx9, gap: 1, regs: m0Reg, first: saluWrites, second: m0AddressReads},
	{name: "dot-result", chips: gfx90a | gfx94x, gap: 3, regs: vectorRegs, first: dotWrites, second: valuReads, except: accumulates},
	{name: "trans-result", chips: gfx94x, gap: 1, regs: vectorRegs, first: transWrites, second: plainVALUReads},
	{name: "partial-write", chips: gfx94x, gap: 1, regs: vectorRegs, first: partialWrites, second: valuOperands},
	{name: "valu-sgpr-valu", chips: gfx94x, gap: 2, regs: scalarRegs, first: valuWrites, second: valuReads},
	{name: "valu-vgpr-readlane", chips: gfx94x, gap: 1, regs: vectorRegs, first: valuWrites, second: readlaneReads},
	{name: "valu-exec-lane-access", chips: gfx94x, gap: 4, regs: execRegs, first: valuWrites, second: laneAccessExec},
	{name: "valu-vgpr-permlane", chips: gfx950, gap: 2, regs: vectorRegs, first: valuWrites, second: permlaneReads},
	{name: "cmpx-permlane", chips: gfx950, gap: 4, regs: execRegs, first: cmpxWrites, second: permlaneExec},

	{name: "valu-vgpr-mfma", chips: gfx90a | gfx94x, gap: 2, regs: vectorRegs, first: ordinaryWrites, second: mfmaReads},
	{name: "valu-exec-mfma", chips: gfx90a | gfx94x, gap: 4, regs: execRegs, first: ordinaryWrites, second: mfmaExec},
	{name: "mfma-result", chips: gfx90a | gfx94x, gap: longestMatrixGap, gapFor: mfmaResultGap, regs: vectorRegs,
		first: mfmaWrites, second: resultUses},
	{name: "mfma-result-addend", chips: gfx90a | gfx94x, gap: longestMatrixGap, gapFor: mfmaAddendGap, regs: vectorRegs,
		first: mfmaWrites, second: mfmaAddend},
	{name: "mfma-addend-overwritten", chips: gfx90a | gfx94x, gap: longestMatrixGap, gapFor: mfmaOverwriteGap, regs: vectorRegs,
		first: mfmaAddend, second: ordinaryWrites},
	{name: "f64-mfma-fma", chips: gfx90a | gfx94x, gap: 2, regs: anyReg, first: doubleMFMA, second: doubleFMA},
	{name: "valu-vgpr-mfma", chips: gfx908, gap: 3, gapFor: accumulatorWriteGap, regs: vectorRegs, first: ordinaryWrites, second: matrixUnitReads},
	{name: "valu-exec-mfma", chips: gfx908, gap: 4, regs: execRegs, first: ordinaryWrites, second: matrixUnitExec},
	{name: "mfma-result", chips: gfx908, gap: longestMatrixGap, gapFor: firstMFMAResultGap, regs: vectorRegs,
		first: mfmaWrites, second: accumulatorUses},
	{name: "mfma-addend-overwritten", chips: gfx908, gap: longestMatrixGap, gapFor: firstMFMAOverwriteGap, regs: vectorRegs,
		first: mfmaAddend, second: ordinaryWrites},
	{name: "agpr-read-memory", chips: gfx908, gap: 2, regs: vectorRegs, first: accumulatorReadResult, second: memoryReads},
	{name: "float-atomic-denorm-mode", chips: gfx10, gap: 3, regs: anyReg, first: floatAtomic, second: setsDenormals, curedBy: valuOrWait},
	{name: "wmma-result-wmma", chips: gfx1100 | gfx1150 | gfx1200, gap: 1, clock: vectorInsts, regs: vectorRegs,
		first: wmmaWrites, second: wmmaFactors, fix: "a v_nop"},
	{name: "wmma-result-wmma", chips: gfx1250, gap: longestMatrixGap, gapFor: wmmaGap, clock: vectorInsts, regs: vectorRegs,
		first: wmmaWrites, second: wmmaFactors, fix: "more vector instructions"},
	{name: "wmma-result-valu", chips: gfx1250, gap: longestMatrixGap, gapFor: wmmaGap, clock: vectorInsts, regs: vectorRegs,
		first: wmmaWrites, second: ordinaryOperands, fix: "more vector instructions"},
	{name: "wmma-factor-overwritten", chips: gfx1250, gap: longestMatrixGap, gapFor: wmmaGap, clock: vectorInsts, regs: vectorRegs,
		first: wmmaFactors, second: ordinaryWrites, fix: "more vector instructions"},
	{name: "wmma-addend-overwritten", chips: gfx1250, gap: longestMatrixGap, gapFor: wmmaGap, clock: vectorInsts, regs: vectorRegs,
		first: wmmaAddend, second: ordinaryWrites, fix: "more vector instructions", recent: true},

	{name: "vmem-sgpr-overwritten", chips: gfx1010, gap: 1, clock: stopped, regs: scalarRegs,
		first: memoryScalarReads, second: scalarDestinations, curedBy: endsMemoryRead, fix: "vm_vsrc(0)"},
	{name: "smem-sgpr-overwritten", chips: gfx1010, gap: 1, clock: stopped, regs: scalarRegs,
		first: smemReads, second: valuWrites, curedBy: endsScalarLoadRead, fix: "a scalar instruction"},
	{name: "exec-read-cmpx", chips: gfx1010, gap: 1, clock: stopped, regs: execRegs,
		first: scalarExecReads, second: valuWrites, curedBy: endsExecRead, fix: "sa_sdst(0)"},
	{name: "trans-use", chips: gfx1100, gap: 6, transGap: 2, clock: vectorInsts, regs: vectorRegs,
		first: transWrites, second: valuReads, curedBy: drainsVALU, fix: "va_vdst(0)"},
	{name: "cmpx-permlane", chips: gfx1010 | gfx11And, gap: 1, clock: realVectorInsts, regs: execRegs,
		first: cmpxWrites, second: permlaneExec, fix: "a vector instruction other than v_nop"},
	{name: "trans-result", chips: gfx1250, gap: 1, clock: vectorInsts, regs: allRegs,
		first: transWrites, second: plainVALUReads, fix: "a v_nop"},
	{name: "trans-source", chips: gfx1250, gap: 1, clock: vectorInsts, regs: allRegs,
		first: transReads, second: plainVALUWrites, fix: "a v_nop"},
	{name: "flat-scratch-base", chips: gfx1250, gap: 10, clock: scalarWrites, regs: regRange{102, 104},
		first: aluWrites, second: scratchBaseReads, curedBy: drainsScalarWrites, fix: "sa_sdst(0) and va_sdst(0)"},
}

func when(condition bool, regs []span) []span {
	if condition {
		return regs
	}
	return nil
}

func (in *inst) plainVALU() bool { return in.is(isa.VALU) && !in.is(isa.Trans) }
func (in *inst) dpp() bool       { return in.Enc >= isa.DPP16 && in.Enc <= isa.E64DPP8 }
func (in *inst) readsLane() bool { return in.Op == isa.VReadlaneB32 || in.Op == isa.VReadfirstlaneB32 }
func (in *inst) setreg() bool    { return in.Op == isa.SSetregB32 || in.Op == isa.SSetregImm32B32 }

func (in *inst) permlane() bool {
	switch in.Op {
	case isa.VPermlane16B32, isa.VPermlanex16B32, isa.VPermlane16VarB32, isa.VPermlanex16VarB32, isa.VPermlane64B32,
		isa.VPermlane16SwapB32, isa.VPermlane32SwapB32, isa.VPermlaneBcastB32, isa.VPermlaneUpB32,
		isa.VPermlaneDownB32, isa.VPermlaneXorB32, isa.VPermlaneIdxGenB32:
		return true
	}
	return false
}

func valuWrites(in *inst) []span      { return when(in.is(isa.VALU), in.writes) }
func valuReads(in *inst) []span       { return when(in.is(isa.VALU), in.reads) }
func valuOperands(in *inst) []span    { return when(in.is(isa.VALU), in.args[:]) }
func saluWrites(in *inst) []span      { return when(in.is(isa.SALU), in.writes) }
func aluWrites(in *inst) []span       { return when(in.is(isa.SALU|isa.VALU), in.writes) }
func smemReads(in *inst) []span       { return when(in.is(isa.SMEM), in.reads) }
func bufferSMEMReads(in *inst) []span { return when(in.is(isa.Buffer), smemReads(in)) }
func divFmasReads(in *inst) []span    { return when(in.is(isa.ReadsVCC), valuReads(in)) }
func dppReads(in *inst) []span        { return when(in.dpp(), in.reads) }
func dppExec(in *inst) []span         { return when(in.dpp(), execSpan[:]) }
func setregWrites(in *inst) []span    { return when(in.setreg(), in.hwreg[:]) }
func getregReads(in *inst) []span     { return when(in.Op == isa.SGetregB32, in.hwreg[:]) }
func dotWrites(in *inst) []span       { return when(in.is(isa.Dot), in.writes) }
func transWrites(in *inst) []span     { return when(in.is(isa.Trans), in.writes) }
func transReads(in *inst) []span      { return when(in.is(isa.Trans), in.reads) }
func plainVALUReads(in *inst) []span  { return when(in.plainVALU(), in.reads) }
func plainVALUWrites(in *inst) []span { return when(in.plainVALU(), in.writes) }
func readlaneReads(in *inst) []span   { return when(in.readsLane(), in.reads) }
func permlaneReads(in *inst) []span   { return when(in.permlane(), in.reads) }
func permlaneExec(in *inst) []span    { return when(in.permlane(), execSpan[:]) }
func cmpxWrites(in *inst) []span      { return when(in.is(isa.Compare), valuWrites(in)) }

// vmemReads includes the scalar inputs that no operand names.
func vmemReads(in *inst) []span {
	if !in.is(isa.VMEM) {
		return nil
	}
	if in.allReads == nil {
		in.allReads = slices.Concat(in.reads, execSpan[:], when(in.is(isa.Flat|isa.Scratch), flatScratchSpan[:]))
	}
	return in.allReads
}

func floatAtomic(in *inst) []span {
	return when(in.is(isa.VMEM) && in.is(isa.Atomic) && (in.named("_f32") || in.named("_f64")), anySpan[:])
}

func setsDenormals(in *inst) []span { return when(in.Op == isa.SDenormMode, anySpan[:]) }
func valuOrWait(in *inst) bool {
	return in.is(isa.VALU) || in.named("s_waitcnt") && in.Op != isa.SWaitcntDepctr
}

func laneSelect(in *inst) []span {
	return when(in.Op == isa.VReadlaneB32 || in.Op == isa.VWritelaneB32, in.args[2:3])
}

func laneAccessExec(in *inst) []span {
	return when(in.readsLane() || in.Op == isa.VWritelaneB32, execSpan[:])
}

func messageReads(in *inst) []span {
	return when(in.Op == isa.SSendmsg || in.Op == isa.SSendmsghalt || in.Op == isa.STtracedata, in.reads)
}

func m0AddressReads(in *inst) []span {
	addsLane := in.Op == isa.DsLoadAddtidB32 || in.Op == isa.DsStoreAddtidB32
	return when(in.relative() != 0 || in.fillsLDS() || addsLane, in.reads)
}

func zeroFlagReads(in *inst) []span {
	for _, s := range valuReads(in) {
		switch s.reg {
		case isa.VCCZ:
			return vccSpan[:]
		case isa.ExecZ:
			return execSpan[:]
		}
	}
	return nil
}

func scratchBaseReads(in *inst) []span {
	for _, s := range in.reads {
		switch s {
		case span{isa.SrcFlatScratchBaseLo, 2}:
			return scratchBaseSpan[:1]
		case span{isa.SrcFlatScratchBaseLo, 1}:
			return scratchBaseSpan[1:2]
		case span{isa.SrcFlatScratchBaseHi, 1}:
			return scratchBaseSpan[2:]
		}
	}
	return nil
}

func wideData(in *inst) []span {
	data := in.fieldSpan(isa.FieldData)
	return when(in.is(isa.VMEM) && in.is(isa.Store) && len(data) > 0 && data[0].n > 2, data)
}

func (in *inst) offsetInSGPR() bool {
	offset := in.field(isa.FieldSOffset)
	return offset != nil && offset.Kind == isa.Register
}

func wideStoreData(in *inst) []span   { return when(!in.offsetInSGPR(), wideData(in)) }
func offsetStoreData(in *inst) []span { return when(in.offsetInSGPR(), wideData(in)) }

func partialWrites(in *inst) []span {
	selected := in.Enc == isa.SDWA && in.dst.vector() && in.dst.sel != isa.Dword
	selected = selected || in.is(isa.Mix) && in.dst.typ != isa.F32
	return when(selected || in.Args[0].Mods&isa.Hi != 0 || in.is(isa.SelectsDstByte) && in.Sel != 0, valuWrites(in))
}

// accumulates reports whether a dot product takes the result of one like it as its addend alone.
func accumulates(first, second *inst) bool {
	_, factor := overlap(first.writes, second.args[1:3], vectorRegs)
	return first.Op == second.Op && !factor
}

func (in *inst) waitsFor(field isa.DepctrField) bool {
	return in.Op == isa.SWaitcntDepctr && isa.Depctr(in.Args[0].Imm).Get(field) == 0
}

func drainsVALU(in *inst) bool         { return in.is(isa.VMEM|isa.LDS) || in.waitsFor(isa.VaVdst) }
func drainsScalarWrites(in *inst) bool { return in.waitsFor(isa.SaSdst) && in.waitsFor(isa.VaSdst) }
