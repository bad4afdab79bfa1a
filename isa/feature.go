package isa

// Feature is a named way in which chips differ. Whether an operation exists is asked with [Target.HasOp].
type Feature uint8

// The features. [Feature.Doc] describes each.
const (
	Addr64 Feature = iota
	FlatAddressing
	GlobalInsts
	FlatForGlobal
	FlatSAddr
	ScratchSVS
	ScratchST
	SignedScratchBase
	ScaleOffset
	ArchitectedFlatScratch
	ScratchInsts
	PreciseMemory
	FlatScratchIsPointer
	GloballyAddressableScratch
	ApertureRegs
	PrivateRangeChecked
	RestrictedSOffset
	WideBufferRecords
	SMEMDwordOffsets
	SMEMLiteralOffset
	SMEMOffsetAndSOffset
	ThreeDwordAccess
	UnalignedBufferAccess
	UnalignedDSAccess
	UnalignedScratchAccess
	UnalignedAccessMode
	GDS
	LoadToLDS
	PackedD16
	PackedWorkItemIDs
	GroupIDsInTTMP
	Clusters
	KernargPreload
	SGPRInitBug
	SGPRsLimitOccupancy
	AlignedVGPRs
	AGPRs
	UnifiedVGPRFile
	VGPRMSB
	NullReg
	Wave32
	Wave64
	WGPs
	CUMode
	TgSplit
	XnackSupport
	Xnack
	SramEccSupport
	SramEcc
	VOP3Literal
	Literal64
	Inv2Pi
	Insts16Bit
	PackedInsts
	PackedF32ScalarLow
	True16
	RealTrue16
	IntClamp
	HasSDWA
	SDWAScalar
	HasDPP
	HasDPP8
	DPPBroadcasts
	DPPRowShare
	DPP64
	DPPSrc1SGPR
	HasVOPD
	HasVOPD3
	NoSDstCmpx
	WMMAReplicatedInputs
	WMMAReuse
	OCPFP8
	E5M3
	FastFMA32
	HalfRate64
	FullRate64
	SplitCounters
	DelayALU
	TrapHandler
	CacheDLC
	CacheSCBits
	ScopedCache
	NonVolatileBit

	NumFeatures
)

// String returns the feature's name, which is LLVM's where LLVM has one.
func (f Feature) String() string { return featureRows[f].name }

// Doc describes the feature in one line.
func (f Feature) Doc() string { return featureRows[f].doc }

var featureRows = [NumFeatures]struct{ name, doc string }{
	Addr64:                     {"addr64", "buffer instructions take a 64-bit vector address"},
	FlatAddressing:             {"flat-address-space", "flat instructions exist"},
	GlobalInsts:                {"flat-global-insts", "global instructions exist"},
	FlatForGlobal:              {"flat-for-global", "global memory is reached with flat instructions rather than buffer ones"},
	FlatSAddr:                  {"flat-gvs-mode", "flat instructions take a scalar base"},
	ScratchSVS:                 {"scratch-svs", "a scratch instruction may have both a vector and a scalar address"},
	ScratchST:                  {"scratch-st", "a scratch instruction may have no address register at all"},
	SignedScratchBase:          {"signed-scratch-base", "the address registers of a scratch instruction may be negative"},
	ScaleOffset:                {"scale-offset", "memory instructions can scale their offset register by the access size"},
	ArchitectedFlatScratch:     {"architected-flat-scratch", "the hardware sets up scratch"},
	ScratchInsts:               {"enable-flat-scratch", "private memory is reached with scratch instructions rather than buffer ones"},
	PreciseMemory:              {"precise-memory", "each memory operation is waited for at once, so that a debugger sees a fault where it happens"},
	FlatScratchIsPointer:       {"flat-scratch-is-pointer", "flat_scratch holds a 64-bit address rather than a size and an offset"},
	GloballyAddressableScratch: {"globally-addressable-scratch", "a private address becomes flat through src_flat_scratch_base"},
	ApertureRegs:               {"aperture-regs", "src_shared_base and src_private_base can be read"},
	PrivateRangeChecked:        {"private-range-checked", "the vector address of a private buffer access must not be negative"},
	RestrictedSOffset:          {"restricted-soffset", "a buffer instruction's scalar offset cannot be a constant"},
	WideBufferRecords:          {"45-bit-num-records-buffer-resource", "a buffer descriptor has a 57-bit base and a 45-bit size"},
	SMEMDwordOffsets:           {"smem-dword-offsets", "scalar loads encode their offset in dwords"},
	SMEMLiteralOffset:          {"smem-literal-offset", "scalar loads take a 32-bit offset as a literal"},
	SMEMOffsetAndSOffset:       {"smem-offset-and-soffset", "a scalar load may have both an immediate and a register offset"},
	ThreeDwordAccess:           {"dwordx3-load-stores", "vector loads and stores of three dwords work, and do not just assemble"},
	UnalignedBufferAccess:      {"unaligned-buffer-access", "the chip can access global memory at any alignment"},
	UnalignedDSAccess:          {"unaligned-ds-access", "the chip can access LDS at any alignment"},
	UnalignedScratchAccess:     {"unaligned-scratch-access", "the chip can access scratch at any alignment"},
	UnalignedAccessMode:        {"unaligned-access-mode", "the driver has switched unaligned access on, as HSA does"},
	GDS:                        {"gds", "DS instructions can address the global data share"},
	PackedD16:                  {"packed-d16-vmem", "a formatted access keeps two 16-bit channels in a register"},
	LoadToLDS:                  {"vmem-to-lds-load-insts", "vector loads can write straight into LDS"},
	PackedWorkItemIDs:          {"packed-tid", "v0 holds all three work-item ids, ten bits each"},
	GroupIDsInTTMP:             {"architected-sgprs", "work-group ids arrive in ttmp9 and ttmp7"},
	Clusters:                   {"clusters", "work-groups may be launched in clusters, which changes where their ids are"},
	KernargPreload:             {"kernarg-preload", "kernel arguments can be preloaded into SGPRs"},
	SGPRInitBug:                {"sgpr-init-bug", "a kernel must declare exactly 96 SGPRs"},
	SGPRsLimitOccupancy:        {"sgprs-limit-occupancy", "waves share a file of SGPRs"},
	AlignedVGPRs:               {"vgpr-align2", "vector register tuples start at an even register"},
	AGPRs:                      {"mai-insts", "accumulator registers and MFMA exist"},
	UnifiedVGPRFile:            {"gfx90a-insts", "accumulators follow the VGPRs in one file, memory instructions take them, and MFMA takes VGPRs"},
	VGPRMSB:                    {"1024-addressable-vgprs", "s_set_vgpr_msb reaches v256 and above"},
	NullReg:                    {"null-reg", "the null register exists"},
	Wave32:                     {"wavefrontsize32", "a wave has 32 lanes"},
	Wave64:                     {"wavefrontsize64", "a wave has 64 lanes"},
	WGPs:                       {"wgps", "compute units come in pairs, over which a work-group may spread"},
	CUMode:                     {"cumode", "a work-group stays on one compute unit"},
	TgSplit:                    {"tgsplit", "the waves of a work-group may run on different compute units"},
	XnackSupport:               {"xnack-support", "the chip can replay memory instructions after a page fault"},
	Xnack:                      {"xnack", "memory instructions may be replayed"},
	SramEccSupport:             {"sramecc-support", "the chip can run with ECC on its registers"},
	SramEcc:                    {"sramecc", "ECC may be on, so a d16 load may clear the other half"},
	VOP3Literal:                {"vop3-literal", "64-bit vector encodings take a literal"},
	Literal64:                  {"64-bit-literals", "32-bit encodings take a 64-bit literal"},
	Inv2Pi:                     {"inv-2pi-inline-imm", "1/(2π) is an inline constant"},
	Insts16Bit:                 {"16-bit-insts", "16-bit arithmetic exists"},
	PackedInsts:                {"vop3p", "packed 16-bit arithmetic exists"},
	PackedF32ScalarLow:         {"packed-f32-scalar-low", "packed f32 operations read only the low dword of a scalar source"},
	True16:                     {"true16", "32-bit encodings name halves of v0 to v127 for 16-bit operands"},
	RealTrue16:                 {"real-true16", "16-bit operands are printed as halves, v0.l and v0.h"},
	IntClamp:                   {"int-clamp-insts", "clamp saturates integer additions"},
	HasSDWA:                    {"sdwa", "the SDWA encoding exists"},
	SDWAScalar:                 {"sdwa-scalar", "SDWA takes SGPRs, inline constants, omod and any compare destination"},
	HasDPP:                     {"dpp", "the DPP16 encoding exists"},
	HasDPP8:                    {"dpp8", "the DPP8 encoding exists"},
	DPPBroadcasts:              {"dpp-broadcasts", "DPP has row_bcast and the whole-wave shifts"},
	DPPRowShare:                {"dpp-row-share", "DPP has row_share, row_xmask and fetch-inactive"},
	DPP64:                      {"dpp-64bit", "some 64-bit operations take DPP"},
	DPPSrc1SGPR:                {"dpp-src1-sgpr", "the second source of a 64-bit DPP encoding may be scalar"},
	HasVOPD:                    {"vopd", "two vector operations can be issued as a pair in wave32"},
	HasVOPD3:                   {"vopd3", "the 96-bit pair encoding exists"},
	NoSDstCmpx:                 {"no-sdst-cmpx", "v_cmpx writes only exec"},
	WMMAReplicatedInputs:       {"wmma-replicated-inputs", "each half of a wave holds all of WMMA's A and B, and 16-bit results take whole registers"},
	WMMAReuse:                  {"wmma-reuse", "WMMA takes hints to keep A or B for the next instruction"},
	OCPFP8:                     {"ocp-fp8", "fp8 and bf8 are the OCP formats rather than those without negative zero"},
	E5M3:                       {"fp8e5m3-insts", "the clamp bit of a conversion selects the unsigned format E5M3 in place of fp8"},
	FastFMA32:                  {"fast-fmaf", "v_fma_f32 runs at full rate"},
	HalfRate64:                 {"half-rate-64-ops", "f64 runs at half rate"},
	FullRate64:                 {"full-rate-64-ops", "f64 runs at full rate"},
	SplitCounters:              {"split-counters", "each counter has its own wait instruction"},
	DelayALU:                   {"delay-alu", "s_delay_alu tells the hardware of dependencies"},
	TrapHandler:                {"trap-handler", "the HSA runtime has installed a trap handler"},
	CacheDLC:                   {"cache-dlc", "memory instructions have the dlc bit"},
	CacheSCBits:                {"cache-sc-bits", "the cache bits are sc0, sc1 and nt"},
	ScopedCache:                {"scoped-cache", "memory instructions have a temporal hint and a scope"},
	NonVolatileBit:             {"non-volatile-bit", "memory instructions have the nv bit"},
}

// Features is a set of features.
type Features [(NumFeatures + 63) / 64]uint64

// Has reports whether f is in the set.
func (s *Features) Has(f Feature) bool { return s[f/64]>>(f%64)&1 != 0 }

func (s *Features) set(f Feature, on bool) {
	s[f/64] &^= 1 << (f % 64)
	s[f/64] |= uint64(bit(on)) << (f % 64)
}

func (s *Features) add(features ...Feature) {
	for _, f := range features {
		s.set(f, true)
	}
}

func (s *Features) remove(features ...Feature) {
	for _, f := range features {
		s.set(f, false)
	}
}

// HasNamed is Has for a feature's name.
func (t *Target) HasNamed(name string) bool {
	for f := range NumFeatures {
		if f.String() == name {
			return t.Has(f)
		}
	}
	return false
}

// With returns the set with a further feature.
func (s Features) With(f Feature) Features {
	s.add(f)
	return s
}
