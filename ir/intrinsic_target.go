package ir

// The target intrinsics. Their operands are the arguments of the call.
const (
	AMDWorkitemIDX Op = firstTargetOp + iota
	AMDWorkitemIDY
	AMDWorkitemIDZ
	AMDWorkgroupIDX
	AMDWorkgroupIDY
	AMDWorkgroupIDZ
	AMDWavefrontSize
	AMDGroupStaticSize
	AMDLDSKernelID
	AMDDispatchPtr
	AMDQueuePtr
	AMDImplicitArgPtr
	AMDKernargSegmentPtr
	AMDImplicitBufferPtr
	AMDDispatchID
	AMDIsShared
	AMDIsPrivate

	AMDSBarrier
	AMDWaveBarrier
	AMDSBarrierSignal
	AMDSBarrierWait
	AMDSchedBarrier
	AMDSchedGroupBarrier
	AMDSSleep
	AMDSWaitcnt
	AMDSNop
	AMDSSetprio
	AMDSSethalt
	AMDSSendmsg
	AMDSSendmsghalt
	AMDSSendmsgRtn
	AMDSGetreg
	AMDSSetreg
	AMDSGetpc
	AMDSMemtime
	AMDSMemrealtime
	AMDSDcacheInv
	AMDSDcacheWb
	AMDBufferWbinvl1
	AMDBufferWbinvl1Vol
	AMDEndpgm
	AMDKill

	AMDReadFirstLane
	AMDReadLane
	AMDWriteLane
	AMDBallot
	AMDInverseBallot
	AMDICmp
	AMDFCmp
	AMDMbcntLo
	AMDMbcntHi
	AMDDSPermute
	AMDDSBpermute
	AMDDSSwizzle
	AMDMovDPP
	AMDMovDPP8
	AMDUpdateDPP
	AMDPermlane16
	AMDPermlanex16
	AMDPermlane64
	AMDSetInactive
	AMDStrictWWM

	AMDRcp
	AMDRsq
	AMDRsqClamp
	AMDSqrt
	AMDSin
	AMDCos
	AMDExp2
	AMDLog
	AMDLogClamp
	AMDTanh
	AMDFract
	AMDFrexpMant
	AMDRcpLegacy
	AMDRsqLegacy
	AMDFrexpExp
	AMDClass
	AMDFMed3
	AMDDivFixup
	AMDFMadFTZ
	AMDFMulLegacy
	AMDFMALegacy
	AMDFDivFast
	AMDDivScale
	AMDDivFmas
	AMDTrigPreop
	AMDCubeid
	AMDCubema
	AMDCubesc
	AMDCubetc

	AMDUBFE
	AMDSBFE
	AMDSffbh
	AMDMulI24
	AMDMulU24
	AMDMulHiI24
	AMDMulHiU24
	AMDAlignByte
	AMDPerm
	AMDLerp
	AMDSadU8
	AMDSadHiU8
	AMDSadU16
	AMDMsadU8
	AMDQsadPkU16U8
	AMDMqsadPkU16U8
	AMDMqsadU32U8
	AMDFDot2
	AMDSDot2
	AMDUDot2
	AMDSDot4
	AMDUDot4
	AMDSDot8
	AMDUDot8
	AMDSUDot4
	AMDSUDot8

	AMDCvtPkRTZ
	AMDCvtPkNormI16
	AMDCvtPkNormU16
	AMDCvtPkI16
	AMDCvtPkU16
	AMDCvtPkU8F32
	AMDCvtF32FP8
	AMDCvtF32BF8
	AMDCvtPkF32FP8
	AMDCvtPkF32BF8
	AMDCvtPkFP8F32
	AMDCvtPkBF8F32
	AMDCvtSRFP8F32
	AMDCvtSRBF8F32

	AMDCvtScaleF32F32FP8
	AMDCvtScaleF32F16FP8
	AMDCvtScaleF32PkF32FP8
	AMDCvtScaleF32PkFP8F32
	AMDCvtScaleF32SRFP8F32
	AMDCvtScaleF32PkF16FP8
	AMDCvtScaleF32PkFP8F16
	AMDCvtScaleF32SRFP8F16
	AMDCvtScaleF32PkBF16FP8
	AMDCvtScaleF32PkFP8BF16
	AMDCvtScaleF32SRFP8BF16
	AMDCvtScaleF32F32BF8
	AMDCvtScaleF32F16BF8
	AMDCvtScaleF32PkF32BF8
	AMDCvtScaleF32PkBF8F32
	AMDCvtScaleF32SRBF8F32
	AMDCvtScaleF32PkF16BF8
	AMDCvtScaleF32PkBF8F16
	AMDCvtScaleF32SRBF8F16
	AMDCvtScaleF32PkBF16BF8
	AMDCvtScaleF32PkBF8BF16
	AMDCvtScaleF32SRBF8BF16
	AMDCvtScaleF32PkF32FP4
	AMDCvtScaleF32PkFP4F32
	AMDCvtScaleF32SRPkFP4F32
	AMDCvtScaleF32PkF16FP4
	AMDCvtScaleF32PkFP4F16
	AMDCvtScaleF32SRPkFP4F16
	AMDCvtScaleF32PkBF16FP4
	AMDCvtScaleF32PkFP4BF16
	AMDCvtScaleF32SRPkFP4BF16
	AMDCvtScaleF322xpk16FP6F32
	AMDCvtScaleF32Pk32F32FP6
	AMDCvtScaleF32SRPk32FP6F32
	AMDCvtScaleF32Pk32F16FP6
	AMDCvtScaleF32SRPk32FP6F16
	AMDCvtScaleF32Pk32FP6F16
	AMDCvtScaleF32Pk32BF16FP6
	AMDCvtScaleF32SRPk32FP6BF16
	AMDCvtScaleF32Pk32FP6BF16
	AMDCvtScaleF322xpk16BF6F32
	AMDCvtScaleF32Pk32F32BF6
	AMDCvtScaleF32SRPk32BF6F32
	AMDCvtScaleF32Pk32F16BF6
	AMDCvtScaleF32SRPk32BF6F16
	AMDCvtScaleF32Pk32BF6F16
	AMDCvtScaleF32Pk32BF16BF6
	AMDCvtScaleF32SRPk32BF6BF16
	AMDCvtScaleF32Pk32BF6BF16
	AMDCvtScaleF32Pk8FP8F32
	AMDCvtScaleF32SRPk8FP8F32
	AMDCvtScaleF32Pk8FP8F16
	AMDCvtScaleF32SRPk8FP8F16
	AMDCvtScaleF32Pk8FP8BF16
	AMDCvtScaleF32SRPk8FP8BF16
	AMDCvtScaleF32Pk8BF8F32
	AMDCvtScaleF32SRPk8BF8F32
	AMDCvtScaleF32Pk8BF8F16
	AMDCvtScaleF32SRPk8BF8F16
	AMDCvtScaleF32Pk8BF8BF16
	AMDCvtScaleF32SRPk8BF8BF16
	AMDCvtScaleF32Pk8FP4F32
	AMDCvtScaleF32SRPk8FP4F32
	AMDCvtScaleF32Pk8FP4F16
	AMDCvtScaleF32SRPk8FP4F16
	AMDCvtScaleF32Pk8FP4BF16
	AMDCvtScaleF32SRPk8FP4BF16
	AMDCvtScaleF32Pk16FP6F32
	AMDCvtScaleF32SRPk16FP6F32
	AMDCvtScaleF32Pk16FP6F16
	AMDCvtScaleF32SRPk16FP6F16
	AMDCvtScaleF32Pk16FP6BF16
	AMDCvtScaleF32SRPk16FP6BF16
	AMDCvtScaleF32Pk16BF6F32
	AMDCvtScaleF32SRPk16BF6F32
	AMDCvtScaleF32Pk16BF6F16
	AMDCvtScaleF32SRPk16BF6F16
	AMDCvtScaleF32Pk16BF6BF16
	AMDCvtScaleF32SRPk16BF6BF16

	// The back end's own operations, which appear only in legalized IR.
	Part            // dwords of a value, from an index; also changes the type of one register
	Join            // the value made of its operands' dwords
	Pack16          // the low halves of two dwords, as one
	SwapRows        // permlane16.swap, with both results in one i64
	SwapHalves      // permlane32.swap, likewise
	MulHiU          // high half of an unsigned product
	MulHiS          // high half of a signed product
	MulWideU        // whole unsigned product of two dwords
	MulWideS        // whole signed product of two dwords
	LeadingZeros    // or -1 for zero
	TrailingZeros   // or -1 for zero
	FDivExact       // correctly rounded division
	DivScaleValue   // the first result of llvm.amdgcn.div.scale
	DivScaleFlag    // its second
	MixedMul        // a 16-bit float times a float, rounded to 16 bits
	LaneCopy        // a uniform value, kept for each lane
	ScalarInput     // one of the inputs that mir.Inputs names
	VectorInput     // the register that holds a work-item id
	ScalarRegister  // an SGPR at the function's entry, or a special register
	VectorRegister  // a VGPR at the function's entry
	RequireInput    // asks the hardware for an input that is read some other way
	ShaderInputs    // how many SGPRs and VGPRs a shader is given, and which interpolants
	SymbolAddress   // of a global
	FrameBase       // the private address of the frame, which has this size, and perhaps an alignment for calls
	StackPointer    // the private address of the stack's free space
	SetStackPointer // moves it
	RawCall         // target, then pairs of a register and its value; the result is v0 and up
	Results         // pairs of a register and its value, directly before ret

	firstWaveOp
)

// targetIntrinsics has a row for each of them; see signature for the notation.
var targetIntrinsics = [firstWaveOp]opInfo{
	AMDWorkitemIDX:       {"llvm.amdgcn.workitem.id.x", "i32:", Divergent},
	AMDWorkitemIDY:       {"llvm.amdgcn.workitem.id.y", "i32:", Divergent},
	AMDWorkitemIDZ:       {"llvm.amdgcn.workitem.id.z", "i32:", Divergent},
	AMDWorkgroupIDX:      {"llvm.amdgcn.workgroup.id.x", "i32:", Uniform},
	AMDWorkgroupIDY:      {"llvm.amdgcn.workgroup.id.y", "i32:", Uniform},
	AMDWorkgroupIDZ:      {"llvm.amdgcn.workgroup.id.z", "i32:", Uniform},
	AMDWavefrontSize:     {"llvm.amdgcn.wavefrontsize", "i32:", Uniform},
	AMDGroupStaticSize:   {"llvm.amdgcn.groupstaticsize", "i32:", Uniform},
	AMDLDSKernelID:       {"llvm.amdgcn.lds.kernel.id", "i32:", Uniform},
	AMDDispatchPtr:       {"llvm.amdgcn.dispatch.ptr", "p4:", Uniform},
	AMDQueuePtr:          {"llvm.amdgcn.queue.ptr", "p4:", Uniform},
	AMDImplicitArgPtr:    {"llvm.amdgcn.implicitarg.ptr", "p4:", Uniform},
	AMDKernargSegmentPtr: {"llvm.amdgcn.kernarg.segment.ptr", "p4:", Uniform},
	AMDImplicitBufferPtr: {"llvm.amdgcn.implicit.buffer.ptr", "p4:", Uniform},
	AMDDispatchID:        {"llvm.amdgcn.dispatch.id", "i64:", Uniform},
	AMDIsShared:          {"llvm.amdgcn.is.shared", "i1: p0", Pure},
	AMDIsPrivate:         {"llvm.amdgcn.is.private", "i1: p0", Pure},

	AMDSBarrier:          {"llvm.amdgcn.s.barrier", "void:", Reads | Writes | SideEffects | Convergent},
	AMDWaveBarrier:       {"llvm.amdgcn.wave.barrier", "void:", Reads | Writes | SideEffects | Convergent},
	AMDSBarrierSignal:    {"llvm.amdgcn.s.barrier.signal", "void: #i32", Reads | Writes | SideEffects | Convergent},
	AMDSBarrierWait:      {"llvm.amdgcn.s.barrier.wait", "void: #i16", Reads | Writes | SideEffects | Convergent},
	AMDSchedBarrier:      {"llvm.amdgcn.sched.barrier", "void: #i32", SideEffects | Convergent},
	AMDSchedGroupBarrier: {"llvm.amdgcn.sched.group.barrier", "void: #i32 #i32 #i32", SideEffects | Convergent},
	AMDSSleep:            {"llvm.amdgcn.s.sleep", "void: #i32", Reads | Writes | SideEffects},
	AMDSWaitcnt:          {"llvm.amdgcn.s.waitcnt", "void: #i32", Reads | Writes | SideEffects},
	AMDSNop:              {"llvm.amdgcn.s.nop", "void: #i16", SideEffects},
	AMDSSetprio:          {"llvm.amdgcn.s.setprio", "void: #i16", SideEffects},
	AMDSSethalt:          {"llvm.amdgcn.s.sethalt", "void: #i32", Reads | Writes | SideEffects},
	AMDSSendmsg:          {"llvm.amdgcn.s.sendmsg", "void: #i32 i32", Reads | Writes | SideEffects},
	AMDSSendmsghalt:      {"llvm.amdgcn.s.sendmsghalt", "void: #i32 i32", Reads | Writes | SideEffects},
	AMDSSendmsgRtn:       {"llvm.amdgcn.s.sendmsg.rtn", "I: #i32", Reads | Writes | SideEffects | Uniform},
	AMDSGetreg:           {"llvm.amdgcn.s.getreg", "i32: #i32", Reads | SideEffects | Uniform},
	AMDSSetreg:           {"llvm.amdgcn.s.setreg", "void: #i32 i32", Reads | Writes | SideEffects},
	AMDSGetpc:            {"llvm.amdgcn.s.getpc", "i64:", Uniform},
	AMDSMemtime:          {"llvm.amdgcn.s.memtime", "i64:", Reads | Writes | SideEffects | Uniform},
	AMDSMemrealtime:      {"llvm.amdgcn.s.memrealtime", "i64:", Reads | Writes | SideEffects | Uniform},
	AMDSDcacheInv:        {"llvm.amdgcn.s.dcache.inv", "void:", Reads | Writes | SideEffects},
	AMDSDcacheWb:         {"llvm.amdgcn.s.dcache.wb", "void:", Reads | Writes | SideEffects},
	AMDBufferWbinvl1:     {"llvm.amdgcn.buffer.wbinvl1", "void:", Reads | Writes | SideEffects},
	AMDBufferWbinvl1Vol:  {"llvm.amdgcn.buffer.wbinvl1.vol", "void:", Reads | Writes | SideEffects},
	AMDEndpgm:            {"llvm.amdgcn.endpgm", "void:", Reads | Writes | SideEffects | Convergent},
	AMDKill:              {"llvm.amdgcn.kill", "void: i1", Reads | Writes | SideEffects},

	AMDReadFirstLane: {"llvm.amdgcn.readfirstlane", "A: 0", Convergent | Uniform},
	AMDReadLane:      {"llvm.amdgcn.readlane", "A: 0 i32", Convergent | Uniform},
	AMDWriteLane:     {"llvm.amdgcn.writelane", "A: 0 i32 0", Convergent | Divergent},
	AMDBallot:        {"llvm.amdgcn.ballot", "I: i1", Convergent | Uniform},
	AMDInverseBallot: {"llvm.amdgcn.inverse.ballot", "i1: I", Convergent | Divergent},
	AMDICmp:          {"llvm.amdgcn.icmp", "I: I 1 #i32", Convergent | Uniform},
	AMDFCmp:          {"llvm.amdgcn.fcmp", "I: F 1 #i32", Convergent | Uniform},
	AMDMbcntLo:       {"llvm.amdgcn.mbcnt.lo", "i32: i32 i32", Divergent},
	AMDMbcntHi:       {"llvm.amdgcn.mbcnt.hi", "i32: i32 i32", Divergent},
	AMDDSPermute:     {"llvm.amdgcn.ds.permute", "i32: i32 i32", Convergent | Divergent},
	AMDDSBpermute:    {"llvm.amdgcn.ds.bpermute", "i32: i32 i32", Convergent | Divergent},
	AMDDSSwizzle:     {"llvm.amdgcn.ds.swizzle", "i32: i32 #i32", Convergent | Divergent},
	AMDMovDPP:        {"llvm.amdgcn.mov.dpp", "I: 0 #i32 #i32 #i32 #i1", Convergent | Divergent},
	AMDMovDPP8:       {"llvm.amdgcn.mov.dpp8", "A: 0 #i32", Convergent | Divergent},
	AMDUpdateDPP:     {"llvm.amdgcn.update.dpp", "A: 0 0 #i32 #i32 #i32 #i1", Convergent | Divergent},
	AMDPermlane16:    {"llvm.amdgcn.permlane16", "A: 0 0 i32 i32 #i1 #i1", Convergent | Divergent},
	AMDPermlanex16:   {"llvm.amdgcn.permlanex16", "A: 0 0 i32 i32 #i1 #i1", Convergent | Divergent},
	AMDPermlane64:    {"llvm.amdgcn.permlane64", "A: 0", Convergent | Divergent},
	AMDSetInactive:   {"llvm.amdgcn.set.inactive", "A: 0 0", Convergent | Divergent},
	AMDStrictWWM:     {"llvm.amdgcn.strict.wwm", "A: 0", Convergent},

	AMDRcp:        {"llvm.amdgcn.rcp", "F: 0", Pure},
	AMDRsq:        {"llvm.amdgcn.rsq", "F: 0", Pure},
	AMDRsqClamp:   {"llvm.amdgcn.rsq.clamp", "F: 0", Pure},
	AMDSqrt:       {"llvm.amdgcn.sqrt", "F: 0", Pure},
	AMDSin:        {"llvm.amdgcn.sin", "F: 0", Pure},
	AMDCos:        {"llvm.amdgcn.cos", "F: 0", Pure},
	AMDExp2:       {"llvm.amdgcn.exp2", "F: 0", Pure},
	AMDLog:        {"llvm.amdgcn.log", "F: 0", Pure},
	AMDLogClamp:   {"llvm.amdgcn.log.clamp", "F: 0", Pure},
	AMDTanh:       {"llvm.amdgcn.tanh", "F: 0", Pure},
	AMDFract:      {"llvm.amdgcn.fract", "F: 0", Pure},
	AMDFrexpMant:  {"llvm.amdgcn.frexp.mant", "F: 0", Pure},
	AMDRcpLegacy:  {"llvm.amdgcn.rcp.legacy", "f32: f32", Pure},
	AMDRsqLegacy:  {"llvm.amdgcn.rsq.legacy", "f32: f32", Pure},
	AMDFrexpExp:   {"llvm.amdgcn.frexp.exp", "I: F", Pure},
	AMDClass:      {"llvm.amdgcn.class", "i1: F i32", Pure},
	AMDFMed3:      {"llvm.amdgcn.fmed3", "F: 0 0 0", Pure},
	AMDDivFixup:   {"llvm.amdgcn.div.fixup", "F: 0 0 0", Pure},
	AMDFMadFTZ:    {"llvm.amdgcn.fmad.ftz", "F: 0 0 0", Pure},
	AMDFMulLegacy: {"llvm.amdgcn.fmul.legacy", "f32: f32 f32", Commutes},
	AMDFMALegacy:  {"llvm.amdgcn.fma.legacy", "f32: f32 f32 f32", Commutes},
	AMDFDivFast:   {"llvm.amdgcn.fdiv.fast", "f32: f32 f32", Pure},
	AMDDivScale:   {"llvm.amdgcn.div.scale", "F i1: 0 0 #i1", Pure},
	AMDDivFmas:    {"llvm.amdgcn.div.fmas", "F: 0 0 0 i1", Pure},
	AMDTrigPreop:  {"llvm.amdgcn.trig.preop", "F: 0 i32", Pure},
	AMDCubeid:     {"llvm.amdgcn.cubeid", "f32: f32 f32 f32", Pure},
	AMDCubema:     {"llvm.amdgcn.cubema", "f32: f32 f32 f32", Pure},
	AMDCubesc:     {"llvm.amdgcn.cubesc", "f32: f32 f32 f32", Pure},
	AMDCubetc:     {"llvm.amdgcn.cubetc", "f32: f32 f32 f32", Pure},

	AMDUBFE:         {"llvm.amdgcn.ubfe", "I: 0 i32 i32", Pure},
	AMDSBFE:         {"llvm.amdgcn.sbfe", "I: 0 i32 i32", Pure},
	AMDSffbh:        {"llvm.amdgcn.sffbh", "I: 0", Pure},
	AMDMulI24:       {"llvm.amdgcn.mul.i24", "I: i32 i32", Commutes},
	AMDMulU24:       {"llvm.amdgcn.mul.u24", "I: i32 i32", Commutes},
	AMDMulHiI24:     {"llvm.amdgcn.mulhi.i24", "i32: i32 i32", Commutes},
	AMDMulHiU24:     {"llvm.amdgcn.mulhi.u24", "i32: i32 i32", Commutes},
	AMDAlignByte:    {"llvm.amdgcn.alignbyte", "i32: i32 i32 i32", Pure},
	AMDPerm:         {"llvm.amdgcn.perm", "i32: i32 i32 i32", Pure},
	AMDLerp:         {"llvm.amdgcn.lerp", "i32: i32 i32 i32", Pure},
	AMDSadU8:        {"llvm.amdgcn.sad.u8", "i32: i32 i32 i32", Pure},
	AMDSadHiU8:      {"llvm.amdgcn.sad.hi.u8", "i32: i32 i32 i32", Pure},
	AMDSadU16:       {"llvm.amdgcn.sad.u16", "i32: i32 i32 i32", Pure},
	AMDMsadU8:       {"llvm.amdgcn.msad.u8", "i32: i32 i32 i32", Pure},
	AMDQsadPkU16U8:  {"llvm.amdgcn.qsad.pk.u16.u8", "i64: i64 i32 i64", Pure},
	AMDMqsadPkU16U8: {"llvm.amdgcn.mqsad.pk.u16.u8", "i64: i64 i32 i64", Pure},
	AMDMqsadU32U8:   {"llvm.amdgcn.mqsad.u32.u8", "v4i32: i64 i32 v4i32", Pure},
	AMDFDot2:        {"llvm.amdgcn.fdot2", "f32: v2f16 v2f16 f32 #i1", Pure},
	AMDSDot2:        {"llvm.amdgcn.sdot2", "i32: v2i16 v2i16 i32 #i1", Pure},
	AMDUDot2:        {"llvm.amdgcn.udot2", "i32: v2i16 v2i16 i32 #i1", Pure},
	AMDSDot4:        {"llvm.amdgcn.sdot4", "i32: i32 i32 i32 #i1", Pure},
	AMDUDot4:        {"llvm.amdgcn.udot4", "i32: i32 i32 i32 #i1", Pure},
	AMDSDot8:        {"llvm.amdgcn.sdot8", "i32: i32 i32 i32 #i1", Pure},
	AMDUDot8:        {"llvm.amdgcn.udot8", "i32: i32 i32 i32 #i1", Pure},
	AMDSUDot4:       {"llvm.amdgcn.sudot4", "i32: #i1 i32 #i1 i32 i32 #i1", Pure},
	AMDSUDot8:       {"llvm.amdgcn.sudot8", "i32: #i1 i32 #i1 i32 i32 #i1", Pure},

	AMDCvtPkRTZ:     {"llvm.amdgcn.cvt.pkrtz", "v2f16: f32 f32", Pure},
	AMDCvtPkNormI16: {"llvm.amdgcn.cvt.pknorm.i16", "v2i16: f32 f32", Pure},
	AMDCvtPkNormU16: {"llvm.amdgcn.cvt.pknorm.u16", "v2i16: f32 f32", Pure},
	AMDCvtPkI16:     {"llvm.amdgcn.cvt.pk.i16", "v2i16: i32 i32", Pure},
	AMDCvtPkU16:     {"llvm.amdgcn.cvt.pk.u16", "v2i16: i32 i32", Pure},
	AMDCvtPkU8F32:   {"llvm.amdgcn.cvt.pk.u8.f32", "i32: f32 i32 i32", Pure},
	AMDCvtF32FP8:    {"llvm.amdgcn.cvt.f32.fp8", "f32: i32 #i32", Pure},
	AMDCvtF32BF8:    {"llvm.amdgcn.cvt.f32.bf8", "f32: i32 #i32", Pure},
	AMDCvtPkF32FP8:  {"llvm.amdgcn.cvt.pk.f32.fp8", "v2f32: i32 #i1", Pure},
	AMDCvtPkF32BF8:  {"llvm.amdgcn.cvt.pk.f32.bf8", "v2f32: i32 #i1", Pure},
	AMDCvtPkFP8F32:  {"llvm.amdgcn.cvt.pk.fp8.f32", "i32: f32 f32 i32 #i1", Pure},
	AMDCvtPkBF8F32:  {"llvm.amdgcn.cvt.pk.bf8.f32", "i32: f32 f32 i32 #i1", Pure},
	AMDCvtSRFP8F32:  {"llvm.amdgcn.cvt.sr.fp8.f32", "i32: f32 i32 i32 #i32", Pure},
	AMDCvtSRBF8F32:  {"llvm.amdgcn.cvt.sr.bf8.f32", "i32: f32 i32 i32 #i32", Pure},

	AMDCvtScaleF32F32FP8:        {"llvm.amdgcn.cvt.scalef32.f32.fp8", "f32: i32 f32 #i32", Pure},
	AMDCvtScaleF32F16FP8:        {"llvm.amdgcn.cvt.scalef32.f16.fp8", "v2f16: v2f16 i32 f32 #i32 #i1", Pure},
	AMDCvtScaleF32PkF32FP8:      {"llvm.amdgcn.cvt.scalef32.pk.f32.fp8", "v2f32: i32 f32 #i1", Pure},
	AMDCvtScaleF32PkFP8F32:      {"llvm.amdgcn.cvt.scalef32.pk.fp8.f32", "v2i16: v2i16 f32 f32 f32 #i1", Pure},
	AMDCvtScaleF32SRFP8F32:      {"llvm.amdgcn.cvt.scalef32.sr.fp8.f32", "i32: i32 f32 i32 f32 #i32", Pure},
	AMDCvtScaleF32PkF16FP8:      {"llvm.amdgcn.cvt.scalef32.pk.f16.fp8", "v2f16: i32 f32 #i1", Pure},
	AMDCvtScaleF32PkFP8F16:      {"llvm.amdgcn.cvt.scalef32.pk.fp8.f16", "v2i16: v2i16 v2f16 f32 #i1", Pure},
	AMDCvtScaleF32SRFP8F16:      {"llvm.amdgcn.cvt.scalef32.sr.fp8.f16", "i32: i32 f16 i32 f32 #i32", Pure},
	AMDCvtScaleF32PkBF16FP8:     {"llvm.amdgcn.cvt.scalef32.pk.bf16.fp8", "v2bf16: i32 f32 #i1", Pure},
	AMDCvtScaleF32PkFP8BF16:     {"llvm.amdgcn.cvt.scalef32.pk.fp8.bf16", "v2i16: v2i16 v2bf16 f32 #i1", Pure},
	AMDCvtScaleF32SRFP8BF16:     {"llvm.amdgcn.cvt.scalef32.sr.fp8.bf16", "i32: i32 bf16 i32 f32 #i32", Pure},
	AMDCvtScaleF32F32BF8:        {"llvm.amdgcn.cvt.scalef32.f32.bf8", "f32: i32 f32 #i32", Pure},
	AMDCvtScaleF32F16BF8:        {"llvm.amdgcn.cvt.scalef32.f16.bf8", "v2f16: v2f16 i32 f32 #i32 #i1", Pure},
	AMDCvtScaleF32PkF32BF8:      {"llvm.amdgcn.cvt.scalef32.pk.f32.bf8", "v2f32: i32 f32 #i1", Pure},
	AMDCvtScaleF32PkBF8F32:      {"llvm.amdgcn.cvt.scalef32.pk.bf8.f32", "v2i16: v2i16 f32 f32 f32 #i1", Pure},
	AMDCvtScaleF32SRBF8F32:      {"llvm.amdgcn.cvt.scalef32.sr.bf8.f32", "i32: i32 f32 i32 f32 #i32", Pure},
	AMDCvtScaleF32PkF16BF8:      {"llvm.amdgcn.cvt.scalef32.pk.f16.bf8", "v2f16: i32 f32 #i1", Pure},
	AMDCvtScaleF32PkBF8F16:      {"llvm.amdgcn.cvt.scalef32.pk.bf8.f16", "v2i16: v2i16 v2f16 f32 #i1", Pure},
	AMDCvtScaleF32SRBF8F16:      {"llvm.amdgcn.cvt.scalef32.sr.bf8.f16", "i32: i32 f16 i32 f32 #i32", Pure},
	AMDCvtScaleF32PkBF16BF8:     {"llvm.amdgcn.cvt.scalef32.pk.bf16.bf8", "v2bf16: i32 f32 #i1", Pure},
	AMDCvtScaleF32PkBF8BF16:     {"llvm.amdgcn.cvt.scalef32.pk.bf8.bf16", "v2i16: v2i16 v2bf16 f32 #i1", Pure},
	AMDCvtScaleF32SRBF8BF16:     {"llvm.amdgcn.cvt.scalef32.sr.bf8.bf16", "i32: i32 bf16 i32 f32 #i32", Pure},
	AMDCvtScaleF32PkF32FP4:      {"llvm.amdgcn.cvt.scalef32.pk.f32.fp4", "v2f32: i32 f32 #i32", Pure},
	AMDCvtScaleF32PkFP4F32:      {"llvm.amdgcn.cvt.scalef32.pk.fp4.f32", "i32: i32 f32 f32 f32 #i32", Pure},
	AMDCvtScaleF32SRPkFP4F32:    {"llvm.amdgcn.cvt.scalef32.sr.pk.fp4.f32", "i32: i32 v2f32 i32 f32 #i32", Pure},
	AMDCvtScaleF32PkF16FP4:      {"llvm.amdgcn.cvt.scalef32.pk.f16.fp4", "v2f16: i32 f32 #i32", Pure},
	AMDCvtScaleF32PkFP4F16:      {"llvm.amdgcn.cvt.scalef32.pk.fp4.f16", "i32: i32 v2f16 f32 #i32", Pure},
	AMDCvtScaleF32SRPkFP4F16:    {"llvm.amdgcn.cvt.scalef32.sr.pk.fp4.f16", "i32: i32 v2f16 i32 f32 #i32", Pure},
	AMDCvtScaleF32PkBF16FP4:     {"llvm.amdgcn.cvt.scalef32.pk.bf16.fp4", "v2bf16: i32 f32 #i32", Pure},
	AMDCvtScaleF32PkFP4BF16:     {"llvm.amdgcn.cvt.scalef32.pk.fp4.bf16", "i32: i32 v2bf16 f32 #i32", Pure},
	AMDCvtScaleF32SRPkFP4BF16:   {"llvm.amdgcn.cvt.scalef32.sr.pk.fp4.bf16", "i32: i32 v2bf16 i32 f32 #i32", Pure},
	AMDCvtScaleF322xpk16FP6F32:  {"llvm.amdgcn.cvt.scalef32.2xpk16.fp6.f32", "v6i32: v16f32 v16f32 f32", Pure},
	AMDCvtScaleF32Pk32F32FP6:    {"llvm.amdgcn.cvt.scalef32.pk32.f32.fp6", "v32f32: v6i32 f32", Pure},
	AMDCvtScaleF32SRPk32FP6F32:  {"llvm.amdgcn.cvt.scalef32.sr.pk32.fp6.f32", "v6i32: v32f32 i32 f32", Pure},
	AMDCvtScaleF32Pk32F16FP6:    {"llvm.amdgcn.cvt.scalef32.pk32.f16.fp6", "v32f16: v6i32 f32", Pure},
	AMDCvtScaleF32SRPk32FP6F16:  {"llvm.amdgcn.cvt.scalef32.sr.pk32.fp6.f16", "v6i32: v32f16 i32 f32", Pure},
	AMDCvtScaleF32Pk32FP6F16:    {"llvm.amdgcn.cvt.scalef32.pk32.fp6.f16", "v6i32: v32f16 f32", Pure},
	AMDCvtScaleF32Pk32BF16FP6:   {"llvm.amdgcn.cvt.scalef32.pk32.bf16.fp6", "v32bf16: v6i32 f32", Pure},
	AMDCvtScaleF32SRPk32FP6BF16: {"llvm.amdgcn.cvt.scalef32.sr.pk32.fp6.bf16", "v6i32: v32bf16 i32 f32", Pure},
	AMDCvtScaleF32Pk32FP6BF16:   {"llvm.amdgcn.cvt.scalef32.pk32.fp6.bf16", "v6i32: v32bf16 f32", Pure},
	AMDCvtScaleF322xpk16BF6F32:  {"llvm.amdgcn.cvt.scalef32.2xpk16.bf6.f32", "v6i32: v16f32 v16f32 f32", Pure},
	AMDCvtScaleF32Pk32F32BF6:    {"llvm.amdgcn.cvt.scalef32.pk32.f32.bf6", "v32f32: v6i32 f32", Pure},
	AMDCvtScaleF32SRPk32BF6F32:  {"llvm.amdgcn.cvt.scalef32.sr.pk32.bf6.f32", "v6i32: v32f32 i32 f32", Pure},
	AMDCvtScaleF32Pk32F16BF6:    {"llvm.amdgcn.cvt.scalef32.pk32.f16.bf6", "v32f16: v6i32 f32", Pure},
	AMDCvtScaleF32SRPk32BF6F16:  {"llvm.amdgcn.cvt.scalef32.sr.pk32.bf6.f16", "v6i32: v32f16 i32 f32", Pure},
	AMDCvtScaleF32Pk32BF6F16:    {"llvm.amdgcn.cvt.scalef32.pk32.bf6.f16", "v6i32: v32f16 f32", Pure},
	AMDCvtScaleF32Pk32BF16BF6:   {"llvm.amdgcn.cvt.scalef32.pk32.bf16.bf6", "v32bf16: v6i32 f32", Pure},
	AMDCvtScaleF32SRPk32BF6BF16: {"llvm.amdgcn.cvt.scalef32.sr.pk32.bf6.bf16", "v6i32: v32bf16 i32 f32", Pure},
	AMDCvtScaleF32Pk32BF6BF16:   {"llvm.amdgcn.cvt.scalef32.pk32.bf6.bf16", "v6i32: v32bf16 f32", Pure},
	AMDCvtScaleF32Pk8FP8F32:     {"llvm.amdgcn.cvt.scalef32.pk8.fp8.f32", "v2i32: v8f32 f32", Pure},
	AMDCvtScaleF32SRPk8FP8F32:   {"llvm.amdgcn.cvt.scalef32.sr.pk8.fp8.f32", "v2i32: v8f32 i32 f32", Pure},
	AMDCvtScaleF32Pk8FP8F16:     {"llvm.amdgcn.cvt.scalef32.pk8.fp8.f16", "v2i32: v8f16 f32", Pure},
	AMDCvtScaleF32SRPk8FP8F16:   {"llvm.amdgcn.cvt.scalef32.sr.pk8.fp8.f16", "v2i32: v8f16 i32 f32", Pure},
	AMDCvtScaleF32Pk8FP8BF16:    {"llvm.amdgcn.cvt.scalef32.pk8.fp8.bf16", "v2i32: v8bf16 f32", Pure},
	AMDCvtScaleF32SRPk8FP8BF16:  {"llvm.amdgcn.cvt.scalef32.sr.pk8.fp8.bf16", "v2i32: v8bf16 i32 f32", Pure},
	AMDCvtScaleF32Pk8BF8F32:     {"llvm.amdgcn.cvt.scalef32.pk8.bf8.f32", "v2i32: v8f32 f32", Pure},
	AMDCvtScaleF32SRPk8BF8F32:   {"llvm.amdgcn.cvt.scalef32.sr.pk8.bf8.f32", "v2i32: v8f32 i32 f32", Pure},
	AMDCvtScaleF32Pk8BF8F16:     {"llvm.amdgcn.cvt.scalef32.pk8.bf8.f16", "v2i32: v8f16 f32", Pure},
	AMDCvtScaleF32SRPk8BF8F16:   {"llvm.amdgcn.cvt.scalef32.sr.pk8.bf8.f16", "v2i32: v8f16 i32 f32", Pure},
	AMDCvtScaleF32Pk8BF8BF16:    {"llvm.amdgcn.cvt.scalef32.pk8.bf8.bf16", "v2i32: v8bf16 f32", Pure},
	AMDCvtScaleF32SRPk8BF8BF16:  {"llvm.amdgcn.cvt.scalef32.sr.pk8.bf8.bf16", "v2i32: v8bf16 i32 f32", Pure},
	AMDCvtScaleF32Pk8FP4F32:     {"llvm.amdgcn.cvt.scalef32.pk8.fp4.f32", "i32: v8f32 f32", Pure},
	AMDCvtScaleF32SRPk8FP4F32:   {"llvm.amdgcn.cvt.scalef32.sr.pk8.fp4.f32", "i32: v8f32 i32 f32", Pure},
	AMDCvtScaleF32Pk8FP4F16:     {"llvm.amdgcn.cvt.scalef32.pk8.fp4.f16", "i32: v8f16 f32", Pure},
	AMDCvtScaleF32SRPk8FP4F16:   {"llvm.amdgcn.cvt.scalef32.sr.pk8.fp4.f16", "i32: v8f16 i32 f32", Pure},
	AMDCvtScaleF32Pk8FP4BF16:    {"llvm.amdgcn.cvt.scalef32.pk8.fp4.bf16", "i32: v8bf16 f32", Pure},
	AMDCvtScaleF32SRPk8FP4BF16:  {"llvm.amdgcn.cvt.scalef32.sr.pk8.fp4.bf16", "i32: v8bf16 i32 f32", Pure},
	AMDCvtScaleF32Pk16FP6F32:    {"llvm.amdgcn.cvt.scalef32.pk16.fp6.f32", "v3i32: v16f32 f32", Pure},
	AMDCvtScaleF32SRPk16FP6F32:  {"llvm.amdgcn.cvt.scalef32.sr.pk16.fp6.f32", "v3i32: v16f32 i32 f32", Pure},
	AMDCvtScaleF32Pk16FP6F16:    {"llvm.amdgcn.cvt.scalef32.pk16.fp6.f16", "v3i32: v16f16 f32", Pure},
	AMDCvtScaleF32SRPk16FP6F16:  {"llvm.amdgcn.cvt.scalef32.sr.pk16.fp6.f16", "v3i32: v16f16 i32 f32", Pure},
	AMDCvtScaleF32Pk16FP6BF16:   {"llvm.amdgcn.cvt.scalef32.pk16.fp6.bf16", "v3i32: v16bf16 f32", Pure},
	AMDCvtScaleF32SRPk16FP6BF16: {"llvm.amdgcn.cvt.scalef32.sr.pk16.fp6.bf16", "v3i32: v16bf16 i32 f32", Pure},
	AMDCvtScaleF32Pk16BF6F32:    {"llvm.amdgcn.cvt.scalef32.pk16.bf6.f32", "v3i32: v16f32 f32", Pure},
	AMDCvtScaleF32SRPk16BF6F32:  {"llvm.amdgcn.cvt.scalef32.sr.pk16.bf6.f32", "v3i32: v16f32 i32 f32", Pure},
	AMDCvtScaleF32Pk16BF6F16:    {"llvm.amdgcn.cvt.scalef32.pk16.bf6.f16", "v3i32: v16f16 f32", Pure},
	AMDCvtScaleF32SRPk16BF6F16:  {"llvm.amdgcn.cvt.scalef32.sr.pk16.bf6.f16", "v3i32: v16f16 i32 f32", Pure},
	AMDCvtScaleF32Pk16BF6BF16:   {"llvm.amdgcn.cvt.scalef32.pk16.bf6.bf16", "v3i32: v16bf16 f32", Pure},
	AMDCvtScaleF32SRPk16BF6BF16: {"llvm.amdgcn.cvt.scalef32.sr.pk16.bf6.bf16", "v3i32: v16bf16 i32 f32", Pure},

	Part:            {"wavepipe.part", "A: A #i32", Pure},
	Join:            {"wavepipe.join", "A: ...", Pure},
	SwapRows:        {"wavepipe.permlane16.swap", "i64: i32 i32 #i1 #i1", Convergent | Divergent},
	SwapHalves:      {"wavepipe.permlane32.swap", "i64: i32 i32 #i1 #i1", Convergent | Divergent},
	Pack16:          {"wavepipe.pack16", "i32: i32 i32", Pure},
	MulHiU:          {"wavepipe.mulhi.u", "i32: i32 i32", Commutes},
	MulHiS:          {"wavepipe.mulhi.s", "i32: i32 i32", Commutes},
	MulWideU:        {"wavepipe.mulwide.u", "i64: i32 i32", Commutes},
	MulWideS:        {"wavepipe.mulwide.s", "i64: i32 i32", Commutes},
	LeadingZeros:    {"wavepipe.leading.zeros", "i32: i32", Pure},
	TrailingZeros:   {"wavepipe.trailing.zeros", "i32: i32", Pure},
	FDivExact:       {"wavepipe.fdiv.exact", "F: 0 0", Pure},
	DivScaleValue:   {"wavepipe.div.scale.value", "F: 0 0 0", Pure},
	DivScaleFlag:    {"wavepipe.div.scale.flag", "i1: F 0 0", Pure},
	MixedMul:        {"wavepipe.mixed.mul", "F: 0 f32", Pure},
	LaneCopy:        {"wavepipe.lane.copy", "A: 0", Divergent},
	ScalarInput:     {"wavepipe.scalar.input", "A: #i32", Uniform},
	VectorInput:     {"wavepipe.vector.input", "i32: #i32", Divergent},
	ScalarRegister:  {"wavepipe.scalar.register", "A: #i32", Uniform},
	VectorRegister:  {"wavepipe.vector.register", "i32: #i32", Divergent},
	RequireInput:    {"wavepipe.require.input", "void: #i32", SideEffects},
	ShaderInputs:    {"wavepipe.shader.inputs", "void: #i32 #i32 #i32", SideEffects},
	SymbolAddress:   {"wavepipe.symbol.address", "i64: P", Uniform},
	FrameBase:       {"wavepipe.frame.base", "i32: #i32 ...", SideEffects | Uniform},
	StackPointer:    {"wavepipe.stack.pointer", "i32:", Reads | Uniform},
	SetStackPointer: {"wavepipe.set.stack.pointer", "void: i32", Writes | SideEffects},
	RawCall:         {"wavepipe.call", "A: ...", Reads | Writes | SideEffects | Convergent | Divergent},
	Results:         {"wavepipe.results", "void: ...", SideEffects},
}
