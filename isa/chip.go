package isa

import "slices"

// Family is a way of laying out instruction words. Passes ask for features instead.
type Family uint8

// The encoding families.
const (
	GFX6 Family = iota + 6
	GFX7
	GFX8
	GFX9
	GFX10
	GFX11
	GFX12
)

// Range is a closed interval of byte offsets.
type Range struct{ Min, Max int64 }

// Contains reports whether n lies in the range.
func (r Range) Contains(n int64) bool { return r.Min <= n && n <= r.Max }

func unsignedBits(n uint) Range { return Range{0, 1<<n - 1} }
func signedBits(n uint) Range   { return Range{-1 << (n - 1), 1<<(n-1) - 1} }

// Offsets holds the immediate offsets that each kind of memory instruction can encode.
type Offsets struct{ SMEM, SMEMBuffer, Flat, Global, Scratch, Buffer Range }

// Chip describes one processor.
type Chip struct {
	Name     string
	Aliases  []string
	Mach     uint8 // EF_AMDGPU_MACH; zero for the generic chip
	Family   Family
	Features Features // with every switch at its default

	SGPRs int // that a wave can name, without vcc and the other special registers
	VGPRs int // that a wave can name
	AGPRs int
	// These three are for the chip's default wave size: a [Target] has them for its own.
	VGPRFile    int // registers for each lane of a SIMD
	VGPRGranule int // step in which a wave is given VGPRs
	VGPRUnit    int // step of the kernel descriptor's count

	MaxWaves     int // on one SIMD
	LDSBytes     int // for one work-group
	LDSGranule   int // step of the LDS size field, in bytes
	MaxUserSGPRs int
	MaxNop       int // wait states that one s_nop can give
	MaxClause    int // instructions in one s_clause
	ConstantBus  int // scalar values that a vector instruction can read: see [Target.ConstantBusLimit]
	Offsets      Offsets
	CounterBits  [NumCounters]uint8 // zero for a counter that the chip lacks
	ScratchRsrc3 uint32             // last word of a wave64 scratch descriptor outside HSA

	MaxWaveScratch  int // bytes of private memory for one wave
	InstCacheLine   int // bytes
	PrefetchLines   int // that the chip may fetch beyond the last instruction
	MaxInstPrefetch int // largest value of the descriptor's prefetch field

	profile profile
}

// GenericChip is the name of the chip used when none is asked for: gfx6 without any extras.
const GenericChip = "generic"

type chipRow struct {
	name    string
	mach    uint8
	base    func() Chip
	extras  []Feature
	aliases []string
}

var chipRows = [...]chipRow{
	{GenericChip, 0, gfx6, nil, nil},
	{"gfx600", 0x20, gfx6, []Feature{FastFMA32, HalfRate64}, []string{"tahiti"}},
	{"gfx601", 0x21, gfx6, nil, []string{"pitcairn", "verde"}},
	{"gfx602", 0x3a, gfx6, nil, []string{"hainan", "oland"}},
	{"gfx700", 0x22, gfx7, nil, []string{"kaveri", "generic-hsa"}},
	{"gfx701", 0x23, gfx7, []Feature{FastFMA32, HalfRate64}, []string{"hawaii"}},
	{"gfx702", 0x24, gfx7, []Feature{FastFMA32}, nil},
	{"gfx703", 0x25, gfx7, nil, []string{"kabini", "mullins"}},
	{"gfx704", 0x26, gfx7, nil, []string{"bonaire"}},
	{"gfx705", 0x3b, gfx7, nil, nil},
	{"gfx801", 0x28, gfx8, []Feature{FastFMA32, HalfRate64, XnackSupport, Xnack}, []string{"carrizo"}},
	{"gfx802", 0x29, gfx8, []Feature{SGPRInitBug}, []string{"iceland", "tonga"}},
	{"gfx803", 0x2a, gfx8, nil, []string{"fiji", "polaris10", "polaris11"}},
	{"gfx805", 0x3c, gfx8, []Feature{SGPRInitBug}, []string{"tongapro"}},
	{"gfx810", 0x2b, gfx8, []Feature{PackedD16, XnackSupport, Xnack}, []string{"stoney"}},
	{"gfx900", 0x2c, gfx9, nil, nil},
	{"gfx902", 0x2d, gfx9, nil, nil},
	{"gfx904", 0x2e, with(profile904, gfx9), nil, nil},
	{"gfx906", 0x2f, gfx906, nil, nil},
	{"gfx908", 0x30, gfx908, nil, nil},
	{"gfx909", 0x31, gfx9, nil, nil},
	{"gfx90a", 0x3f, gfx90a, nil, nil},
	{"gfx90c", 0x32, gfx9, nil, nil},
	{"gfx942", 0x4c, gfx942, nil, nil},
	{"gfx950", 0x4f, gfx950, nil, nil},
	{"gfx1010", 0x33, gfx101, nil, nil},
	{"gfx1011", 0x34, with(profile1011, gfx101), nil, nil},
	{"gfx1012", 0x35, with(profile1011, gfx101), nil, nil},
	{"gfx1013", 0x42, with(profile1013, gfx101), nil, nil},
	{"gfx1030", 0x36, gfx103, nil, nil},
	{"gfx1031", 0x37, gfx103, nil, nil},
	{"gfx1032", 0x38, gfx103, nil, nil},
	{"gfx1033", 0x39, gfx103, nil, nil},
	{"gfx1034", 0x3e, gfx103, nil, nil},
	{"gfx1035", 0x3d, gfx103, nil, nil},
	{"gfx1036", 0x45, gfx103, nil, nil},
	{"gfx1100", 0x41, gfx11Large, nil, nil},
	{"gfx1101", 0x46, gfx11Large, nil, nil},
	{"gfx1102", 0x47, gfx11, nil, nil},
	{"gfx1103", 0x44, gfx11, nil, nil},
	{"gfx1150", 0x43, gfx115, nil, nil},
	{"gfx1151", 0x4a, gfx1151, nil, nil},
	{"gfx1152", 0x55, gfx115, nil, nil},
	{"gfx1153", 0x58, gfx115, nil, nil},
	{"gfx1200", 0x48, gfx12, nil, nil},
	{"gfx1201", 0x4e, gfx12, nil, nil},
	{"gfx1250", 0x49, gfx1250, nil, nil},
	{"gfx1251", 0x5a, gfx1250, nil, nil},
	{"gfx9-generic", 0x51, with(profile9Generic, gfx9), []Feature{SramEcc}, nil},
	{"gfx9-4-generic", 0x5f, with(profile94Generic, gfx942), nil, nil},
	{"gfx10-1-generic", 0x52, gfx101, nil, nil},
	{"gfx10-3-generic", 0x53, gfx103, nil, nil},
	{"gfx11-generic", 0x54, gfx11, nil, nil},
	{"gfx12-generic", 0x59, gfx12, nil, nil},
}

// LookupChip finds a chip by its name or an old one. The empty name means the generic chip.
func LookupChip(name string) (*Chip, bool) {
	for i := range chipRows {
		if row := &chipRows[i]; name == "" || name == row.name || slices.Contains(row.aliases, name) {
			return row.chip(), true
		}
	}
	return nil, false
}

// Aliases returns a chip's old names.
func Aliases(name string) []string {
	if i := slices.IndexFunc(chipRows[:], func(row chipRow) bool { return row.name == name }); i >= 0 {
		return chipRows[i].aliases
	}
	return nil
}

// RunsCodeOf reports whether the named chip has the same instruction set, so that IR built for it suits this one.
func (c *Chip) RunsCodeOf(name string) bool {
	other, known := LookupChip(name)
	return known && other.profile == c.profile
}

// ChipByMach finds a chip by the EF_AMDGPU_MACH field of an ELF header.
func ChipByMach(mach uint8) (*Chip, bool) {
	for i := range chipRows {
		if row := &chipRows[i]; row.mach == mach {
			return row.chip(), true
		}
	}
	return nil, false
}

// ChipNames lists the chips, oldest first and then the generic ones, without their aliases.
func ChipNames() []string {
	names := make([]string, len(chipRows))
	for i := range chipRows {
		names[i] = chipRows[i].name
	}
	return names
}

func (row *chipRow) chip() *Chip {
	c := row.base()
	c.Name, c.Mach, c.Aliases = row.name, row.mach, slices.Clone(row.aliases)
	c.Features.add(row.extras...)
	if c.Features.Has(SGPRInitBug) {
		c.SGPRs = 96
	}
	return &c
}

// with gives a chip another instruction set.
func with(p profile, base func() Chip) func() Chip {
	return func() Chip {
		c := base()
		c.profile = p
		return c
	}
}

func gfx6() Chip {
	c := Chip{
		Family: GFX6, SGPRs: 104, VGPRs: 256, VGPRFile: 256, VGPRGranule: 4, VGPRUnit: 4,
		MaxWaves: 10, LDSBytes: 32 << 10, LDSGranule: 256, MaxUserSGPRs: 16, MaxNop: 8, ConstantBus: 1,
		Offsets:      Offsets{SMEM: unsignedBits(10), SMEMBuffer: unsignedBits(10), Buffer: unsignedBits(12)},
		CounterBits:  [NumCounters]uint8{LoadCnt: 4, ExpCnt: 3, DSCnt: 4},
		ScratchRsrc3: 0xe8f000, MaxWaveScratch: 1024 * (1<<13 - 1), InstCacheLine: 64,
		profile: profile600,
	}
	c.Features.add(TrapHandler, Addr64, PrivateRangeChecked, SMEMDwordOffsets, GDS,
		SGPRsLimitOccupancy, Wave64, CUMode)
	return c
}

func gfx7() Chip {
	c := gfx6()
	c.profile = profile700
	c.Family, c.LDSBytes, c.LDSGranule = GFX7, 64<<10, 512
	c.Offsets.SMEM, c.Offsets.SMEMBuffer = unsignedBits(31), unsignedBits(31)
	c.Features.add(FlatAddressing, SMEMLiteralOffset, ThreeDwordAccess, UnalignedBufferAccess)
	return c
}

func gfx8() Chip {
	c := gfx7()
	c.profile = profile803
	c.Family, c.SGPRs, c.ScratchRsrc3 = GFX8, 102, 0xe80000
	c.Offsets.SMEM, c.Offsets.SMEMBuffer = unsignedBits(20), unsignedBits(20)
	c.Features.remove(Addr64, SMEMDwordOffsets, SMEMLiteralOffset)
	c.Features.add(FlatForGlobal, Inv2Pi, Insts16Bit, IntClamp, HasSDWA, HasDPP, DPPBroadcasts)
	return c
}

func gfx9() Chip {
	c := gfx8()
	c.profile = profile900
	c.Features.add(PackedD16)
	c.Family, c.ScratchRsrc3 = GFX9, 0xe00000
	c.CounterBits[LoadCnt] = 6
	c.Offsets.SMEM, c.Offsets.Flat = signedBits(21), unsignedBits(12)
	c.Offsets.Global, c.Offsets.Scratch = signedBits(13), signedBits(13)
	c.Features.remove(PrivateRangeChecked)
	c.Features.add(GlobalInsts, FlatScratchIsPointer, ApertureRegs, SMEMOffsetAndSOffset,
		UnalignedDSAccess, UnalignedScratchAccess, LoadToLDS, XnackSupport, Xnack, PackedInsts, SDWAScalar,
		FastFMA32)
	return c
}

func gfx906() Chip {
	c := gfx9()
	c.profile = profile906
	c.Features.add(SramEccSupport, SramEcc, HalfRate64)
	return c
}

func gfx908() Chip {
	c := gfx906()
	c.profile = profile908
	c.AGPRs = 256
	c.Features.add(AGPRs)
	return c
}

func gfx90a() Chip {
	c := gfx908()
	c.profile, c.PrefetchLines = profile90a, 16
	c.VGPRFile, c.VGPRGranule, c.VGPRUnit, c.MaxWaves, c.MaxNop = 512, 8, 8, 8, 16
	c.Features.remove(HalfRate64, GDS)
	c.Features.add(UnifiedVGPRFile, AlignedVGPRs, PackedWorkItemIDs, KernargPreload, DPP64, FullRate64)
	return c
}

func gfx942() Chip {
	c := gfx90a()
	c.profile = profile942
	c.Features.add(ArchitectedFlatScratch, ScratchInsts, ScratchSVS, ScratchST, CacheSCBits)
	return c
}

func gfx950() Chip {
	c := gfx942()
	c.profile = profile950
	c.LDSBytes, c.LDSGranule = 160<<10, 1280
	c.Features.add(OCPFP8)
	return c
}

func gfx103() Chip {
	c := gfx9()
	c.profile, c.PrefetchLines = profile1030, 3
	c.Family, c.SGPRs, c.ScratchRsrc3 = GFX10, 106, 0x31e16000
	c.VGPRFile, c.VGPRGranule, c.VGPRUnit, c.MaxWaves = 1024, 16, 8, 16
	c.ConstantBus, c.MaxNop, c.MaxClause = 2, 16, 63
	c.CounterBits[DSCnt], c.CounterBits[StoreCnt] = 6, 6
	c.Offsets.Flat, c.Offsets.Global, c.Offsets.Scratch = unsignedBits(11), signedBits(12), signedBits(12)
	c.Features.remove(SGPRsLimitOccupancy, Wave64, CUMode, XnackSupport, Xnack, DPPBroadcasts)
	c.Features.add(Wave32, WGPs, NullReg, ScratchST, VOP3Literal,
		HasDPP8, DPPRowShare, NoSDstCmpx, CacheDLC)
	return c
}

func gfx101() Chip {
	c := gfx103()
	c.profile, c.VGPRGranule, c.MaxWaves = profile1010, 8, 20
	c.Offsets.Flat = Range{} // the field is there, but is ignored where the address turns out to be global
	c.Features.remove(ScratchST)
	c.Features.add(XnackSupport, Xnack)
	return c
}

func gfx11() Chip {
	c := gfx103()
	c.profile = profile1100
	c.MaxWaveScratch, c.InstCacheLine, c.MaxInstPrefetch = 256*(1<<15-1), 128, 63
	c.Family, c.MaxClause, c.ScratchRsrc3 = GFX11, 32, 0x31e16000
	c.Offsets.Flat, c.Offsets.Global, c.Offsets.Scratch = unsignedBits(12), signedBits(13), signedBits(13)
	c.Features.remove(LoadToLDS, HasSDWA, SDWAScalar)
	c.Features.add(ArchitectedFlatScratch, ScratchInsts, ScratchSVS, PackedWorkItemIDs, True16, RealTrue16,
		HasVOPD, WMMAReplicatedInputs, DelayALU)
	return c
}

func gfx11Large() Chip {
	c := gfx11()
	c.VGPRFile, c.VGPRGranule = 1536, 24
	return c
}

func gfx115() Chip {
	c := gfx11()
	c.profile = profile1150
	c.Features.add(DPPSrc1SGPR)
	return c
}

func gfx1151() Chip {
	c := gfx115()
	c.VGPRFile, c.VGPRGranule = 1536, 24
	return c
}

func gfx12() Chip {
	c := gfx11Large()
	c.profile = profile1200
	c.MaxWaveScratch, c.MaxInstPrefetch = 256*(1<<18-1), 255
	c.Family = GFX12
	c.CounterBits = [NumCounters]uint8{LoadCnt: 6, StoreCnt: 6, DSCnt: 6, KMCnt: 5, ExpCnt: 3, SampleCnt: 6, BVHCnt: 3}
	wide := signedBits(24)
	c.Offsets = Offsets{wide, unsignedBits(23), wide, wide, wide, unsignedBits(23)}
	c.Features.remove(GDS, RealTrue16, WMMAReplicatedInputs, CacheDLC)
	c.Features.add(DPPSrc1SGPR, SignedScratchBase, RestrictedSOffset, GroupIDsInTTMP, OCPFP8,
		SplitCounters, ScopedCache)
	return c
}

func gfx1250() Chip {
	c := gfx12()
	c.profile = profile1250
	c.VGPRs, c.VGPRFile, c.VGPRGranule, c.VGPRUnit = 1024, 1024, 16, 16
	c.LDSBytes, c.LDSGranule, c.MaxUserSGPRs, c.MaxClause = 320<<10, 2048, 32, 63
	c.CounterBits[SampleCnt], c.CounterBits[BVHCnt] = 0, 0
	c.CounterBits[ExpCnt], c.CounterBits[XCount], c.CounterBits[AsyncCnt], c.CounterBits[TensorCnt] = 0, 6, 6, 6
	c.Features.remove(WGPs)
	c.Features.add(CUMode, FlatSAddr, ScaleOffset, GloballyAddressableScratch, WideBufferRecords, Clusters,
		KernargPreload, AlignedVGPRs, VGPRMSB, XnackSupport, Xnack, SramEccSupport, SramEcc, Literal64, DPP64,
		HasVOPD3, WMMAReuse, E5M3, PackedF32ScalarLow, NonVolatileBit)
	return c
}
