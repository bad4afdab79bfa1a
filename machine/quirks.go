package machine

// Quirks are what single instructions do differently, or wrongly, on some chips.
type Quirks struct {
	// Addresses.
	LDSNeedsM0                  bool // LDS instructions check their address against m0
	DSOffsetNeedsPositiveBase   bool // an LDS offset cannot be added to a negative base
	NegativeScratchOffsetBug    bool // a scratch instruction with a scalar address faults on a negative offset
	NegativeUnalignedScratchBug bool // a negative scratch offset must be a multiple of four
	ScratchSwizzleBug           bool // a carry out of the two low bits of a scratch access's two addresses is lost
	SignedVectorOffset          bool // the 32-bit vector offset beside a scalar base is signed
	FlatScratchBySetreg         bool // flat_scratch is written with s_setreg
	GetPCZeroExtends            bool // s_getpc_b64 does not extend the sign of the 48-bit address
	// Without cumode, an access of several dwords that reaches LDS needs their alignment.
	MisalignedLDSBug  bool
	BranchOffset3FBug bool // a branch over exactly 63 dwords goes wrong

	// Arithmetic.
	IEEEMode              bool // the mode register has IEEE and DX10 clamp bits
	MinMaxIgnoreDenormals bool // v_min and v_max do not obey the denormal mode
	FractBug              bool // v_fract can return 1.0 and mishandles infinity
	TrigNeedsFract        bool // v_sin and v_cos need their input reduced with v_fract
	DivScaleFlagBug       bool // the flag of v_div_scale_f64 is unusable
	MadOverlapBug         bool // the destination of v_mad_u64_u32 must not overlap its sources
	Shift64HighRegBug     bool // a 64-bit shift goes wrong when its amount is in the last VGPR of a block of eight
	PackedF32OpSelBug     bool // a packed f32 operation can lose its low result if it reads a later source's high half
	ShortFP8ConversionBug bool // v_cvt_f32_fp8 and v_cvt_f32_bf8 are reliable only with SDWA
	IndexedWriteNeedsNop  bool // a wide store may still be reading what a move with s_set_gpr_idx_on writes

	// Atomics.
	RemoteAgentAtomics      bool // every atomic works at agent scope, wherever the memory lies
	EmulatedSystemAtomics   bool // the hardware makes up the atomics that the bus lacks
	AtomicAddKeepsDenormals bool // the f32 addition in memory keeps denormals

	// A wave's start, state and end.
	UserSGPRInit16Bug  bool // a wave32 kernel must have sixteen SGPRs initialised
	PreloadNeedsHeader bool // the firmware may be too old to preload arguments, and then enters 256 bytes earlier
	TrapIgnoredBug     bool // waves run privileged, so s_trap does nothing
	WideCycleCounter   bool // two hardware registers hold a 64-bit count of cycles
	SetRegClobbersMSB  bool // bits 12 to 19 of a constant written to the mode become the high bits of VGPR numbers
	ReleasesVGPRs      bool // a wave can give back its VGPRs before it ends
	ReleaseNeedsNop    bool // and s_nop must precede that
}
