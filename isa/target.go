package isa

import (
	"fmt"
	"strings"
	"sync"
)

// Setting is the state of a switch that a code object may leave open.
type Setting uint8

// The settings, numbered as in the ELF header's flags.
const (
	Unsupported Setting = iota
	Any
	Off
	On
)

// Target is a chip with its switches set. It may be used from many goroutines, and must not be copied.
// Its Features and VGPR figures are those of its wave size and switches.
type Target struct {
	Chip
	WaveSize       int
	XnackSetting   Setting
	SramEccSetting Setting

	forms       [NumOps]*form
	layouts     [numFormats]*layout
	regCodes    [V0]uint8 // srcLiteral for a register that the chip lacks
	codeRegs    [srcVGPR]Reg
	decodeOnce  sync.Once
	decodeTable *decodeTable
}

// NewTarget applies a list of switches in the syntax of LLVM's -mattr, such as "+wavefrontsize64,-xnack".
// Later entries win. Names of instruction-set extensions, which the chip alone decides, are accepted and ignored.
func NewTarget(chip *Chip, attrs string) (*Target, error) {
	t := &Target{Chip: *chip}
	if t.Has(XnackSupport) {
		t.XnackSetting = Any
	}
	if t.Has(SramEccSupport) {
		t.SramEccSetting = Any
	}
	for attr := range strings.SplitSeq(attrs, ",") {
		if attr = strings.TrimSpace(attr); attr == "" {
			continue
		}
		if err := t.apply(strings.TrimLeft(attr, "+-"), attr[0] != '-'); err != nil {
			return nil, err
		}
	}
	switch size := AskedWaveSize(attrs); {
	case size == 0 || size == 32 && t.Has(Wave32) || size == 64 && t.Has(Wave64):
	case size == 16 || !t.Has(WGPs): // the chips with both sizes
		return nil, fmt.Errorf("%s does not support wavefrontsize%d", t.Name, size)
	default:
		t.Features.set(Wave64, size == 64)
		t.Features.set(Wave32, size == 32)
	}
	t.WaveSize = 32
	if t.Has(Wave64) {
		t.WaveSize = 64
		if chip.Features.Has(Wave32) {
			t.VGPRFile, t.VGPRGranule, t.VGPRUnit = t.VGPRFile/2, t.VGPRGranule/2, t.VGPRUnit/2
		}
	}
	if t.Family >= GFX10 && t.WaveSize == 32 {
		t.ScratchRsrc3 &^= 1 << 21 // the index stride follows the wave size
	}
	t.selectTables()
	return t, nil
}

func (t *Target) selectTables() {
	t.selectForms()
	t.selectLayouts()
	t.selectRegisters()
}

func (t *Target) apply(name string, on bool) error {
	switch name {
	case "wavefrontsize16", "wavefrontsize32", "wavefrontsize64":
	case "enable-flat-scratch":
		t.Features.set(ScratchInsts, on && t.Has(GlobalInsts) || t.Has(ArchitectedFlatScratch))
	case "architected-flat-scratch":
		if on && t.Has(GlobalInsts) {
			t.Features.add(ArchitectedFlatScratch, ScratchInsts)
		}
	case "precise-memory":
		t.Features.set(PreciseMemory, on)
	case "xnack":
		t.setOpenSwitch(&t.XnackSetting, Xnack, on)
	case "sramecc":
		t.setOpenSwitch(&t.SramEccSetting, SramEcc, on)
	case "flat-for-global":
		t.Features.set(FlatForGlobal, on && t.Has(FlatAddressing))
	case "real-true16":
		t.Features.set(RealTrue16, on && t.Has(True16))
	case "cumode":
		t.Features.set(CUMode, on || !t.Has(WGPs))
	case "tgsplit":
		t.Features.set(TgSplit, on && t.Has(UnifiedVGPRFile))
	case "unaligned-access-mode":
		t.Features.set(UnalignedAccessMode, on)
	case "trap-handler":
		t.Features.set(TrapHandler, on)
	case "unaligned-buffer-access":
		t.Features.set(UnalignedBufferAccess, on && t.Has(UnalignedBufferAccess))
	case "unaligned-ds-access":
		t.Features.set(UnalignedDSAccess, on && t.Has(UnalignedDSAccess))
	case "unaligned-scratch-access":
		t.Features.set(UnalignedScratchAccess, on && t.Has(UnalignedScratchAccess))
	case "fast-fmaf":
		t.Features.set(FastFMA32, on)
	default:
		if !isPassiveAttr(name) {
			return fmt.Errorf("unknown or unsupported feature %q", name)
		}
	}
	return nil
}

// setOpenSwitch ignores a switch that the chip lacks, as LLVM does.
func (t *Target) setOpenSwitch(s *Setting, f Feature, on bool) {
	if *s == Unsupported {
		return
	}
	*s = Off
	if on {
		*s = On
	}
	t.Features.set(f, on)
}

// WithWholeRegisters returns the same target, but spelling a 16-bit operand as its whole register.
func (t *Target) WithWholeRegisters() *Target {
	whole := &Target{Chip: t.Chip, WaveSize: t.WaveSize, XnackSetting: t.XnackSetting, SramEccSetting: t.SramEccSetting}
	whole.Features.set(RealTrue16, false)
	whole.selectTables()
	return whole
}

// Has reports whether the target has a feature.
func (t *Target) Has(f Feature) bool { return t.Features.Has(f) }

// ID returns the target's name with its xnack and sramecc settings, as in "gfx90a:sramecc+:xnack-".
func (t *Target) ID() string {
	id := t.Name
	if t.Mach == 0 {
		id = "gfx600"
	}
	suffix := [...]string{Off: "-", On: "+"}
	if t.SramEccSetting >= Off {
		id += ":sramecc" + suffix[t.SramEccSetting]
	}
	if t.XnackSetting >= Off {
		id += ":xnack" + suffix[t.XnackSetting]
	}
	return id
}

// MaskSize returns the size of a lane mask in dwords.
func (t *Target) MaskSize() int { return t.WaveSize / 32 }

// OffsetFits reports whether a memory operation can encode an immediate offset, in bytes.
// For a TwoAddr operation it speaks of each of the two offsets.
func (t *Target) OffsetFits(op Op, bytes int64) bool {
	info := op.Info()
	switch {
	case info.Is(SMEM):
		if t.Has(SMEMDwordOffsets) && bytes%4 != 0 {
			return false
		}
		if info.Is(Buffer) {
			return t.Offsets.SMEMBuffer.Contains(bytes)
		}
		return t.Offsets.SMEM.Contains(bytes)
	case info.Is(TwoAddr):
		unit := int64(op.offsetUnit())
		return bytes%unit == 0 && unsignedBits(8).Contains(bytes/unit)
	case info.Is(LDS):
		return unsignedBits(16).Contains(bytes)
	case info.Is(Flat):
		return t.Offsets.Flat.Contains(bytes)
	case info.Is(Global):
		return t.Offsets.Global.Contains(bytes)
	case info.Is(Scratch):
		return t.Offsets.Scratch.Contains(bytes)
	case info.Is(Buffer) && !info.Is(Image):
		return t.Offsets.Buffer.Contains(bytes)
	}
	return bytes == 0
}

// offsetUnit returns the bytes that one step of a TwoAddr operation's offset fields stands for.
func (op Op) offsetUnit() int32 {
	unit := int32(op.Info().Bytes)
	switch op {
	case DsLoad2addrStride64B32, DsLoad2addrStride64B64, DsStore2addrStride64B32, DsStore2addrStride64B64:
		return unit * 64
	}
	return unit
}

// ConstantBusLimit returns how many distinct scalar registers and literals a vector operation can read.
func (t *Target) ConstantBusLimit(op Op) int {
	if op == VLshlrevB64 || op == VLshrrevB64 || op == VAshrrevI64 {
		return 1
	}
	return t.ConstantBus
}

// OperandSize returns the size in dwords of operand i of an operation on this target.
// It is zero where the instruction decides: a vector address, or an input of an f8f6f4 operation.
func (t *Target) OperandSize(op Op, i int) int {
	info := op.Info()
	o := &info.Operands[i]
	size := int(o.Size)
	switch {
	case o.Type == LaneMask:
		return t.MaskSize()
	case info.Is(Transpose) && info.Is(Global) && i == 0:
		return size / t.MaskSize()
	case !info.Is(WMMA) || size == 0:
		return size
	case !t.Has(WMMAReplicatedInputs):
		return max(size/t.MaskSize(), 1)
	case o.Field == FieldSrc0 || o.Field == FieldSrc1:
		return 2 * size
	}
	return 8 / t.MaskSize()
}

// ExtraSGPRs returns how many SGPRs a kernel's count must include beyond the numbered ones it uses.
func (t *Target) ExtraSGPRs(usesVCC, usesFlatScratch bool) int {
	switch {
	case t.Family >= GFX10:
	case t.Family >= GFX8 && (usesFlatScratch || t.Has(ArchitectedFlatScratch)):
		return 6
	case usesFlatScratch || t.Has(Xnack):
		return 4
	}
	return 2 * int(bit(usesVCC))
}

// TotalVGPRs returns how much of the vector register file a wave with these counts takes.
func (t *Target) TotalVGPRs(vgprs, agprs int) int {
	if t.Has(UnifiedVGPRFile) && agprs > 0 {
		return roundUp(vgprs, 4) + agprs
	}
	return max(vgprs, agprs)
}

// Occupancy returns the waves per SIMD that registers allow.
// The counts are totals: see [Target.TotalVGPRs] and [Target.ExtraSGPRs].
func (t *Target) Occupancy(vgprs, sgprs int) int {
	waves := min(t.MaxWaves, t.VGPRFile/roundUp(max(vgprs, 1), t.VGPRGranule))
	for waves > 1 && sgprs > t.MaxSGPRs(waves) && t.MaxSGPRs(waves) < t.MaxSGPRs(1) {
		waves--
	}
	return max(waves, 1)
}

// LDSOccupancy returns the waves per SIMD that work-groups of this many work-items and bytes of LDS allow.
func (t *Target) LDSOccupancy(ldsBytes, groupSize int) int {
	simds, lds, barriers := 4, t.LDSBytes, 16
	switch {
	case !t.Has(CUMode):
		lds, barriers = 2*lds, 32
	case t.Has(WGPs):
		simds = 2
	}
	groupWaves := max((groupSize+t.WaveSize-1)/t.WaveSize, 1)
	groups := t.MaxWaves * simds / groupWaves
	if groupWaves > 1 {
		groups = min(groups, barriers)
	}
	if ldsBytes > 0 {
		groups = min(groups, lds/roundUp(ldsBytes, t.LDSGranule))
	}
	return min(max((groups*groupWaves+simds-1)/simds, 1), t.MaxWaves)
}

// MaxVGPRs returns the largest total of vector registers that allows this many waves per SIMD.
func (t *Target) MaxVGPRs(waves int) int {
	limit := t.VGPRs
	if t.Has(UnifiedVGPRFile) {
		limit += t.AGPRs
	}
	return min(limit, t.VGPRFile/max(waves, 1)/t.VGPRGranule*t.VGPRGranule)
}

// MaxSGPRs returns the largest total of scalar registers, extras included, that allows this many waves per SIMD.
func (t *Target) MaxSGPRs(waves int) int {
	switch {
	case !t.Has(SGPRsLimitOccupancy):
		return t.SGPRs + 2
	case t.Has(SGPRInitBug):
		return t.SGPRs
	case t.Family < GFX8 && waves >= 6:
		return 48 + 8*(10-min(waves, 10))
	case t.Family < GFX8:
		return t.SGPRs
	case waves >= 8:
		return [...]int{100, 88, 80}[min(waves, 10)-8]
	}
	return t.SGPRs + 6
}

func roundUp(n, step int) int { return (n + step - 1) / step * step }
