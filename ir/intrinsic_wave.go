package ir

// The intrinsics of matrix, wave and buffer code.
const (
	AMDMFMAF3216x16x16bf161k Op = firstWaveOp + iota
	AMDMFMAF3216x16x16f16
	AMDMFMAF3216x16x1f32
	AMDMFMAF3216x16x2bf16
	AMDMFMAF3216x16x32BF16
	AMDMFMAF3216x16x32BF8BF8
	AMDMFMAF3216x16x32BF8FP8
	AMDMFMAF3216x16x32F16
	AMDMFMAF3216x16x32FP8BF8
	AMDMFMAF3216x16x32FP8FP8
	AMDMFMAF3216x16x4bf161k
	AMDMFMAF3216x16x4f16
	AMDMFMAF3216x16x4f32
	AMDMFMAF3216x16x8XF32
	AMDMFMAF3216x16x8bf16
	AMDMFMAF3232x32x16BF16
	AMDMFMAF3232x32x16BF8BF8
	AMDMFMAF3232x32x16BF8FP8
	AMDMFMAF3232x32x16F16
	AMDMFMAF3232x32x16FP8BF8
	AMDMFMAF3232x32x16FP8FP8
	AMDMFMAF3232x32x1f32
	AMDMFMAF3232x32x2bf16
	AMDMFMAF3232x32x2f32
	AMDMFMAF3232x32x4XF32
	AMDMFMAF3232x32x4bf16
	AMDMFMAF3232x32x4bf161k
	AMDMFMAF3232x32x4f16
	AMDMFMAF3232x32x8bf161k
	AMDMFMAF3232x32x8f16
	AMDMFMAF324x4x1f32
	AMDMFMAF324x4x2bf16
	AMDMFMAF324x4x4bf161k
	AMDMFMAF324x4x4f16
	AMDMFMAF6416x16x4f64
	AMDMFMAF644x4x4f64
	AMDMFMAI3216x16x16i8
	AMDMFMAI3216x16x32I8
	AMDMFMAI3216x16x4i8
	AMDMFMAI3216x16x64I8
	AMDMFMAI3232x32x16I8
	AMDMFMAI3232x32x32I8
	AMDMFMAI3232x32x4i8
	AMDMFMAI3232x32x8i8
	AMDMFMAI324x4x4i8
	AMDMFMAScaleF3216x16x128F8f6f4
	AMDMFMAScaleF3232x32x64F8f6f4
	AMDWMMABF1616x16x16BF16
	AMDWMMABF1616x16x16BF16Tied
	AMDWMMABF1616x16x32BF16
	AMDWMMABf16f3216x16x32BF16
	AMDWMMAF1616x16x128BF8BF8
	AMDWMMAF1616x16x128BF8FP8
	AMDWMMAF1616x16x128FP8BF8
	AMDWMMAF1616x16x128FP8FP8
	AMDWMMAF1616x16x16F16
	AMDWMMAF1616x16x16F16Tied
	AMDWMMAF1616x16x32F16
	AMDWMMAF1616x16x64BF8BF8
	AMDWMMAF1616x16x64BF8FP8
	AMDWMMAF1616x16x64FP8BF8
	AMDWMMAF1616x16x64FP8FP8
	AMDWMMAF3216x16x128BF8BF8
	AMDWMMAF3216x16x128BF8FP8
	AMDWMMAF3216x16x128FP8BF8
	AMDWMMAF3216x16x128FP8FP8
	AMDWMMAF3216x16x16BF16
	AMDWMMAF3216x16x16BF8BF8
	AMDWMMAF3216x16x16BF8FP8
	AMDWMMAF3216x16x16F16
	AMDWMMAF3216x16x16FP8BF8
	AMDWMMAF3216x16x16FP8FP8
	AMDWMMAF3216x16x32BF16
	AMDWMMAF3216x16x32F16
	AMDWMMAF3216x16x4F32
	AMDWMMAF3216x16x64BF8BF8
	AMDWMMAF3216x16x64BF8FP8
	AMDWMMAF3216x16x64FP8BF8
	AMDWMMAF3216x16x64FP8FP8
	AMDWMMAI3216x16x16IU4
	AMDWMMAI3216x16x16IU8
	AMDWMMAI3216x16x32IU4
	AMDWMMAI3216x16x64IU8
	AMDFDot2F16F16
	AMDFDot2BF16BF16
	AMDFDot2F32BF16
	AMDDot4F32FP8FP8
	AMDDot4F32FP8BF8
	AMDDot4F32BF8FP8
	AMDDot4F32BF8BF8
	AMDPermlane16Var
	AMDPermlanex16Var
	AMDPermlane16Swap
	AMDPermlane32Swap
	AMDWaveReduceAdd
	AMDWaveReduceSub
	AMDWaveReduceAnd
	AMDWaveReduceOr
	AMDWaveReduceXor
	AMDWaveReduceMin
	AMDWaveReduceMax
	AMDWaveReduceUMin
	AMDWaveReduceUMax
	AMDWaveReduceFAdd
	AMDWaveReduceFSub
	AMDWaveReduceFMin
	AMDWaveReduceFMax
	AMDDSReadTr4B64
	AMDDSReadTr6B96
	AMDDSReadTr8B64
	AMDDSReadTr16B64
	AMDDSLoadTr4B64
	AMDDSLoadTr6B96
	AMDDSLoadTr8B64
	AMDDSLoadTr16B128
	AMDGlobalLoadLDS
	AMDLoadToLDS
	AMDMakeBufferRsrc
	AMDIglpOpt
	ConvergenceEntry
	ConvergenceAnchor
	ConvergenceLoop

	// More of the back end's own operations.
	BufferLoad        // descriptor, index or undef, offset, scalar offset, cache policy
	BufferEffect      // the same, then which access it is, and its data
	RawAsm            // the assembly, then the dwords of each output, then the inputs
	ScalarAsmResult   // an output of the RawAsm before it
	VectorAsmResult   // the same, in vector registers
	PreloadedArgument // a dword of the kernel arguments that arrives in an SGPR

	QueueTrap // a trap whose handler is given the address of the queue
	endTargetOps
)

// IsMatrix reports whether op multiplies matrices that are spread over a wave.
func (op Op) IsMatrix() bool { return op >= AMDMFMAF3216x16x16bf161k && op <= AMDWMMAI3216x16x64IU8 }

var waveIntrinsics = [endTargetOps]opInfo{
	AMDMFMAF3216x16x16bf161k:       {"llvm.amdgcn.mfma.f32.16x16x16bf16.1k", "v4f32: v4i16 v4i16 v4f32 #i32 #i32 #i32", Convergent | Divergent},
	AMDMFMAF3216x16x16f16:          {"llvm.amdgcn.mfma.f32.16x16x16f16", "v4f32: v4f16 v4f16 v4f32 #i32 #i32 #i32", Convergent | Divergent},
	AMDMFMAF3216x16x1f32:           {"llvm.amdgcn.mfma.f32.16x16x1f32", "v16f32: f32 f32 v16f32 #i32 #i32 #i32", Convergent | Divergent},
	AMDMFMAF3216x16x2bf16:          {"llvm.amdgcn.mfma.f32.16x16x2bf16", "v16f32: v2i16 v2i16 v16f32 #i32 #i32 #i32", Convergent | Divergent},
	AMDMFMAF3216x16x32BF16:         {"llvm.amdgcn.mfma.f32.16x16x32.bf16", "v4f32: v8bf16 v8bf16 v4f32 #i32 #i32 #i32", Convergent | Divergent},
	AMDMFMAF3216x16x32BF8BF8:       {"llvm.amdgcn.mfma.f32.16x16x32.bf8.bf8", "v4f32: i64 i64 v4f32 #i32 #i32 #i32", Convergent | Divergent},
	AMDMFMAF3216x16x32BF8FP8:       {"llvm.amdgcn.mfma.f32.16x16x32.bf8.fp8", "v4f32: i64 i64 v4f32 #i32 #i32 #i32", Convergent | Divergent},
	AMDMFMAF3216x16x32F16:          {"llvm.amdgcn.mfma.f32.16x16x32.f16", "v4f32: v8f16 v8f16 v4f32 #i32 #i32 #i32", Convergent | Divergent},
	AMDMFMAF3216x16x32FP8BF8:       {"llvm.amdgcn.mfma.f32.16x16x32.fp8.bf8", "v4f32: i64 i64 v4f32 #i32 #i32 #i32", Convergent | Divergent},
	AMDMFMAF3216x16x32FP8FP8:       {"llvm.amdgcn.mfma.f32.16x16x32.fp8.fp8", "v4f32: i64 i64 v4f32 #i32 #i32 #i32", Convergent | Divergent},
	AMDMFMAF3216x16x4bf161k:        {"llvm.amdgcn.mfma.f32.16x16x4bf16.1k", "v16f32: v4i16 v4i16 v16f32 #i32 #i32 #i32", Convergent | Divergent},
	AMDMFMAF3216x16x4f16:           {"llvm.amdgcn.mfma.f32.16x16x4f16", "v16f32: v4f16 v4f16 v16f32 #i32 #i32 #i32", Convergent | Divergent},
	AMDMFMAF3216x16x4f32:           {"llvm.amdgcn.mfma.f32.16x16x4f32", "v4f32: f32 f32 v4f32 #i32 #i32 #i32", Convergent | Divergent},
	AMDMFMAF3216x16x8XF32:          {"llvm.amdgcn.mfma.f32.16x16x8.xf32", "v4f32: v2f32 v2f32 v4f32 #i32 #i32 #i32", Convergent | Divergent},
	AMDMFMAF3216x16x8bf16:          {"llvm.amdgcn.mfma.f32.16x16x8bf16", "v4f32: v2i16 v2i16 v4f32 #i32 #i32 #i32", Convergent | Divergent},
	AMDMFMAF3232x32x16BF16:         {"llvm.amdgcn.mfma.f32.32x32x16.bf16", "v16f32: v8bf16 v8bf16 v16f32 #i32 #i32 #i32", Convergent | Divergent},
	AMDMFMAF3232x32x16BF8BF8:       {"llvm.amdgcn.mfma.f32.32x32x16.bf8.bf8", "v16f32: i64 i64 v16f32 #i32 #i32 #i32", Convergent | Divergent},
	AMDMFMAF3232x32x16BF8FP8:       {"llvm.amdgcn.mfma.f32.32x32x16.bf8.fp8", "v16f32: i64 i64 v16f32 #i32 #i32 #i32", Convergent | Divergent},
	AMDMFMAF3232x32x16F16:          {"llvm.amdgcn.mfma.f32.32x32x16.f16", "v16f32: v8f16 v8f16 v16f32 #i32 #i32 #i32", Convergent | Divergent},
	AMDMFMAF3232x32x16FP8BF8:       {"llvm.amdgcn.mfma.f32.32x32x16.fp8.bf8", "v16f32: i64 i64 v16f32 #i32 #i32 #i32", Convergent | Divergent},
	AMDMFMAF3232x32x16FP8FP8:       {"llvm.amdgcn.mfma.f32.32x32x16.fp8.fp8", "v16f32: i64 i64 v16f32 #i32 #i32 #i32", Convergent | Divergent},
	AMDMFMAF3232x32x1f32:           {"llvm.amdgcn.mfma.f32.32x32x1f32", "v32f32: f32 f32 v32f32 #i32 #i32 #i32", Convergent | Divergent},
	AMDMFMAF3232x32x2bf16:          {"llvm.amdgcn.mfma.f32.32x32x2bf16", "v32f32: v2i16 v2i16 v32f32 #i32 #i32 #i32", Convergent | Divergent},
	AMDMFMAF3232x32x2f32:           {"llvm.amdgcn.mfma.f32.32x32x2f32", "v16f32: f32 f32 v16f32 #i32 #i32 #i32", Convergent | Divergent},
	AMDMFMAF3232x32x4XF32:          {"llvm.amdgcn.mfma.f32.32x32x4.xf32", "v16f32: v2f32 v2f32 v16f32 #i32 #i32 #i32", Convergent | Divergent},
	AMDMFMAF3232x32x4bf16:          {"llvm.amdgcn.mfma.f32.32x32x4bf16", "v16f32: v2i16 v2i16 v16f32 #i32 #i32 #i32", Convergent | Divergent},
	AMDMFMAF3232x32x4bf161k:        {"llvm.amdgcn.mfma.f32.32x32x4bf16.1k", "v32f32: v4i16 v4i16 v32f32 #i32 #i32 #i32", Convergent | Divergent},
	AMDMFMAF3232x32x4f16:           {"llvm.amdgcn.mfma.f32.32x32x4f16", "v32f32: v4f16 v4f16 v32f32 #i32 #i32 #i32", Convergent | Divergent},
	AMDMFMAF3232x32x8bf161k:        {"llvm.amdgcn.mfma.f32.32x32x8bf16.1k", "v16f32: v4i16 v4i16 v16f32 #i32 #i32 #i32", Convergent | Divergent},
	AMDMFMAF3232x32x8f16:           {"llvm.amdgcn.mfma.f32.32x32x8f16", "v16f32: v4f16 v4f16 v16f32 #i32 #i32 #i32", Convergent | Divergent},
	AMDMFMAF324x4x1f32:             {"llvm.amdgcn.mfma.f32.4x4x1f32", "v4f32: f32 f32 v4f32 #i32 #i32 #i32", Convergent | Divergent},
	AMDMFMAF324x4x2bf16:            {"llvm.amdgcn.mfma.f32.4x4x2bf16", "v4f32: v2i16 v2i16 v4f32 #i32 #i32 #i32", Convergent | Divergent},
	AMDMFMAF324x4x4bf161k:          {"llvm.amdgcn.mfma.f32.4x4x4bf16.1k", "v4f32: v4i16 v4i16 v4f32 #i32 #i32 #i32", Convergent | Divergent},
	AMDMFMAF324x4x4f16:             {"llvm.amdgcn.mfma.f32.4x4x4f16", "v4f32: v4f16 v4f16 v4f32 #i32 #i32 #i32", Convergent | Divergent},
	AMDMFMAF6416x16x4f64:           {"llvm.amdgcn.mfma.f64.16x16x4f64", "v4f64: f64 f64 v4f64 #i32 #i32 #i32", Convergent | Divergent},
	AMDMFMAF644x4x4f64:             {"llvm.amdgcn.mfma.f64.4x4x4f64", "f64: f64 f64 f64 #i32 #i32 #i32", Convergent | Divergent},
	AMDMFMAI3216x16x16i8:           {"llvm.amdgcn.mfma.i32.16x16x16i8", "v4i32: i32 i32 v4i32 #i32 #i32 #i32", Convergent | Divergent},
	AMDMFMAI3216x16x32I8:           {"llvm.amdgcn.mfma.i32.16x16x32.i8", "v4i32: i64 i64 v4i32 #i32 #i32 #i32", Convergent | Divergent},
	AMDMFMAI3216x16x4i8:            {"llvm.amdgcn.mfma.i32.16x16x4i8", "v16i32: i32 i32 v16i32 #i32 #i32 #i32", Convergent | Divergent},
	AMDMFMAI3216x16x64I8:           {"llvm.amdgcn.mfma.i32.16x16x64.i8", "v4i32: v4i32 v4i32 v4i32 #i32 #i32 #i32", Convergent | Divergent},
	AMDMFMAI3232x32x16I8:           {"llvm.amdgcn.mfma.i32.32x32x16.i8", "v16i32: i64 i64 v16i32 #i32 #i32 #i32", Convergent | Divergent},
	AMDMFMAI3232x32x32I8:           {"llvm.amdgcn.mfma.i32.32x32x32.i8", "v16i32: v4i32 v4i32 v16i32 #i32 #i32 #i32", Convergent | Divergent},
	AMDMFMAI3232x32x4i8:            {"llvm.amdgcn.mfma.i32.32x32x4i8", "v32i32: i32 i32 v32i32 #i32 #i32 #i32", Convergent | Divergent},
	AMDMFMAI3232x32x8i8:            {"llvm.amdgcn.mfma.i32.32x32x8i8", "v16i32: i32 i32 v16i32 #i32 #i32 #i32", Convergent | Divergent},
	AMDMFMAI324x4x4i8:              {"llvm.amdgcn.mfma.i32.4x4x4i8", "v4i32: i32 i32 v4i32 #i32 #i32 #i32", Convergent | Divergent},
	AMDMFMAScaleF3216x16x128F8f6f4: {"llvm.amdgcn.mfma.scale.f32.16x16x128.f8f6f4", "v4f32: V V v4f32 #i32 #i32 #i32 i32 #i32 i32", Convergent | Divergent},
	AMDMFMAScaleF3232x32x64F8f6f4:  {"llvm.amdgcn.mfma.scale.f32.32x32x64.f8f6f4", "v16f32: V V v16f32 #i32 #i32 #i32 i32 #i32 i32", Convergent | Divergent},
	AMDWMMABF1616x16x16BF16:        {"llvm.amdgcn.wmma.bf16.16x16x16.bf16", "I: I 1 0 #i1", Convergent | Divergent},
	AMDWMMABF1616x16x16BF16Tied:    {"llvm.amdgcn.wmma.bf16.16x16x16.bf16.tied", "I: I 1 0 #i1", Convergent | Divergent},
	AMDWMMABF1616x16x32BF16:        {"llvm.amdgcn.wmma.bf16.16x16x32.bf16", "F: #i1 F #i1 1 #i16 0 #i1 #i1", Convergent | Divergent},
	AMDWMMABf16f3216x16x32BF16:     {"llvm.amdgcn.wmma.bf16f32.16x16x32.bf16", "F: #i1 F #i1 1 #i16 F #i1 #i1", Convergent | Divergent},
	AMDWMMAF1616x16x128BF8BF8:      {"llvm.amdgcn.wmma.f16.16x16x128.bf8.bf8", "F: I 1 #i16 0 #i1 #i1", Convergent | Divergent},
	AMDWMMAF1616x16x128BF8FP8:      {"llvm.amdgcn.wmma.f16.16x16x128.bf8.fp8", "F: I 1 #i16 0 #i1 #i1", Convergent | Divergent},
	AMDWMMAF1616x16x128FP8BF8:      {"llvm.amdgcn.wmma.f16.16x16x128.fp8.bf8", "F: I 1 #i16 0 #i1 #i1", Convergent | Divergent},
	AMDWMMAF1616x16x128FP8FP8:      {"llvm.amdgcn.wmma.f16.16x16x128.fp8.fp8", "F: I 1 #i16 0 #i1 #i1", Convergent | Divergent},
	AMDWMMAF1616x16x16F16:          {"llvm.amdgcn.wmma.f16.16x16x16.f16", "F: F 1 0 #i1", Convergent | Divergent},
	AMDWMMAF1616x16x16F16Tied:      {"llvm.amdgcn.wmma.f16.16x16x16.f16.tied", "F: F 1 0 #i1", Convergent | Divergent},
	AMDWMMAF1616x16x32F16:          {"llvm.amdgcn.wmma.f16.16x16x32.f16", "F: #i1 F #i1 1 #i16 0 #i1 #i1", Convergent | Divergent},
	AMDWMMAF1616x16x64BF8BF8:       {"llvm.amdgcn.wmma.f16.16x16x64.bf8.bf8", "F: I 1 #i16 0 #i1 #i1", Convergent | Divergent},
	AMDWMMAF1616x16x64BF8FP8:       {"llvm.amdgcn.wmma.f16.16x16x64.bf8.fp8", "F: I 1 #i16 0 #i1 #i1", Convergent | Divergent},
	AMDWMMAF1616x16x64FP8BF8:       {"llvm.amdgcn.wmma.f16.16x16x64.fp8.bf8", "F: I 1 #i16 0 #i1 #i1", Convergent | Divergent},
	AMDWMMAF1616x16x64FP8FP8:       {"llvm.amdgcn.wmma.f16.16x16x64.fp8.fp8", "F: I 1 #i16 0 #i1 #i1", Convergent | Divergent},
	AMDWMMAF3216x16x128BF8BF8:      {"llvm.amdgcn.wmma.f32.16x16x128.bf8.bf8", "F: I 1 #i16 0 #i1 #i1", Convergent | Divergent},
	AMDWMMAF3216x16x128BF8FP8:      {"llvm.amdgcn.wmma.f32.16x16x128.bf8.fp8", "F: I 1 #i16 0 #i1 #i1", Convergent | Divergent},
	AMDWMMAF3216x16x128FP8BF8:      {"llvm.amdgcn.wmma.f32.16x16x128.fp8.bf8", "F: I 1 #i16 0 #i1 #i1", Convergent | Divergent},
	AMDWMMAF3216x16x128FP8FP8:      {"llvm.amdgcn.wmma.f32.16x16x128.fp8.fp8", "F: I 1 #i16 0 #i1 #i1", Convergent | Divergent},
	AMDWMMAF3216x16x16BF16:         {"llvm.amdgcn.wmma.f32.16x16x16.bf16", "F: I 1 0", Convergent | Divergent},
	AMDWMMAF3216x16x16BF8BF8:       {"llvm.amdgcn.wmma.f32.16x16x16.bf8.bf8", "F: I 1 0", Convergent | Divergent},
	AMDWMMAF3216x16x16BF8FP8:       {"llvm.amdgcn.wmma.f32.16x16x16.bf8.fp8", "F: I 1 0", Convergent | Divergent},
	AMDWMMAF3216x16x16F16:          {"llvm.amdgcn.wmma.f32.16x16x16.f16", "F: F 1 0", Convergent | Divergent},
	AMDWMMAF3216x16x16FP8BF8:       {"llvm.amdgcn.wmma.f32.16x16x16.fp8.bf8", "F: I 1 0", Convergent | Divergent},
	AMDWMMAF3216x16x16FP8FP8:       {"llvm.amdgcn.wmma.f32.16x16x16.fp8.fp8", "F: I 1 0", Convergent | Divergent},
	AMDWMMAF3216x16x32BF16:         {"llvm.amdgcn.wmma.f32.16x16x32.bf16", "F: #i1 F #i1 1 #i16 0 #i1 #i1", Convergent | Divergent},
	AMDWMMAF3216x16x32F16:          {"llvm.amdgcn.wmma.f32.16x16x32.f16", "F: #i1 F #i1 1 #i16 0 #i1 #i1", Convergent | Divergent},
	AMDWMMAF3216x16x4F32:           {"llvm.amdgcn.wmma.f32.16x16x4.f32", "F: #i1 F #i1 1 #i16 0 #i1 #i1", Convergent | Divergent},
	AMDWMMAF3216x16x64BF8BF8:       {"llvm.amdgcn.wmma.f32.16x16x64.bf8.bf8", "F: I 1 #i16 0 #i1 #i1", Convergent | Divergent},
	AMDWMMAF3216x16x64BF8FP8:       {"llvm.amdgcn.wmma.f32.16x16x64.bf8.fp8", "F: I 1 #i16 0 #i1 #i1", Convergent | Divergent},
	AMDWMMAF3216x16x64FP8BF8:       {"llvm.amdgcn.wmma.f32.16x16x64.fp8.bf8", "F: I 1 #i16 0 #i1 #i1", Convergent | Divergent},
	AMDWMMAF3216x16x64FP8FP8:       {"llvm.amdgcn.wmma.f32.16x16x64.fp8.fp8", "F: I 1 #i16 0 #i1 #i1", Convergent | Divergent},
	AMDWMMAI3216x16x16IU4:          {"llvm.amdgcn.wmma.i32.16x16x16.iu4", "I: #i1 I #i1 1 0 #i1", Convergent | Divergent},
	AMDWMMAI3216x16x16IU8:          {"llvm.amdgcn.wmma.i32.16x16x16.iu8", "I: #i1 I #i1 1 0 #i1", Convergent | Divergent},
	AMDWMMAI3216x16x32IU4:          {"llvm.amdgcn.wmma.i32.16x16x32.iu4", "I: #i1 I #i1 1 0 #i1", Convergent | Divergent},
	AMDWMMAI3216x16x64IU8:          {"llvm.amdgcn.wmma.i32.16x16x64.iu8", "I: #i1 I #i1 1 0 #i1 #i1 #i1", Convergent | Divergent},
	AMDFDot2F16F16:                 {"llvm.amdgcn.fdot2.f16.f16", "f16: v2f16 v2f16 f16", Pure},
	AMDFDot2BF16BF16:               {"llvm.amdgcn.fdot2.bf16.bf16", "bf16: v2bf16 v2bf16 bf16", Pure},
	AMDFDot2F32BF16:                {"llvm.amdgcn.fdot2.f32.bf16", "f32: v2bf16 v2bf16 f32 #i1", Pure},
	AMDDot4F32FP8FP8:               {"llvm.amdgcn.dot4.f32.fp8.fp8", "f32: i32 i32 f32", Pure},
	AMDDot4F32FP8BF8:               {"llvm.amdgcn.dot4.f32.fp8.bf8", "f32: i32 i32 f32", Pure},
	AMDDot4F32BF8FP8:               {"llvm.amdgcn.dot4.f32.bf8.fp8", "f32: i32 i32 f32", Pure},
	AMDDot4F32BF8BF8:               {"llvm.amdgcn.dot4.f32.bf8.bf8", "f32: i32 i32 f32", Pure},
	AMDPermlane16Var:               {"llvm.amdgcn.permlane16.var", "i32: i32 i32 i32 #i1 #i1", Convergent | Divergent},
	AMDPermlanex16Var:              {"llvm.amdgcn.permlanex16.var", "i32: i32 i32 i32 #i1 #i1", Convergent | Divergent},
	AMDPermlane16Swap:              {"llvm.amdgcn.permlane16.swap", "i32 i32: i32 i32 #i1 #i1", Convergent | Divergent},
	AMDPermlane32Swap:              {"llvm.amdgcn.permlane32.swap", "i32 i32: i32 i32 #i1 #i1", Convergent | Divergent},
	AMDWaveReduceAdd:               {"llvm.amdgcn.wave.reduce.add", "A: 0 #i32", Convergent | Uniform},
	AMDWaveReduceSub:               {"llvm.amdgcn.wave.reduce.sub", "A: 0 #i32", Convergent | Uniform},
	AMDWaveReduceAnd:               {"llvm.amdgcn.wave.reduce.and", "A: 0 #i32", Convergent | Uniform},
	AMDWaveReduceOr:                {"llvm.amdgcn.wave.reduce.or", "A: 0 #i32", Convergent | Uniform},
	AMDWaveReduceXor:               {"llvm.amdgcn.wave.reduce.xor", "A: 0 #i32", Convergent | Uniform},
	AMDWaveReduceMin:               {"llvm.amdgcn.wave.reduce.min", "A: 0 #i32", Convergent | Uniform},
	AMDWaveReduceMax:               {"llvm.amdgcn.wave.reduce.max", "A: 0 #i32", Convergent | Uniform},
	AMDWaveReduceUMin:              {"llvm.amdgcn.wave.reduce.umin", "A: 0 #i32", Convergent | Uniform},
	AMDWaveReduceUMax:              {"llvm.amdgcn.wave.reduce.umax", "A: 0 #i32", Convergent | Uniform},
	AMDWaveReduceFAdd:              {"llvm.amdgcn.wave.reduce.fadd", "A: 0 #i32", Convergent | Uniform},
	AMDWaveReduceFSub:              {"llvm.amdgcn.wave.reduce.fsub", "A: 0 #i32", Convergent | Uniform},
	AMDWaveReduceFMin:              {"llvm.amdgcn.wave.reduce.fmin", "A: 0 #i32", Convergent | Uniform},
	AMDWaveReduceFMax:              {"llvm.amdgcn.wave.reduce.fmax", "A: 0 #i32", Convergent | Uniform},
	AMDDSReadTr4B64:                {"llvm.amdgcn.ds.read.tr4.b64", "V: p3", Reads | Convergent | Divergent},
	AMDDSReadTr6B96:                {"llvm.amdgcn.ds.read.tr6.b96", "V: p3", Reads | Convergent | Divergent},
	AMDDSReadTr8B64:                {"llvm.amdgcn.ds.read.tr8.b64", "V: p3", Reads | Convergent | Divergent},
	AMDDSReadTr16B64:               {"llvm.amdgcn.ds.read.tr16.b64", "V: p3", Reads | Convergent | Divergent},
	AMDDSLoadTr4B64:                {"llvm.amdgcn.ds.load.tr4.b64", "V: p3", Reads | Convergent | Divergent},
	AMDDSLoadTr6B96:                {"llvm.amdgcn.ds.load.tr6.b96", "V: p3", Reads | Convergent | Divergent},
	AMDDSLoadTr8B64:                {"llvm.amdgcn.ds.load.tr8.b64", "V: p3", Reads | Convergent | Divergent},
	AMDDSLoadTr16B128:              {"llvm.amdgcn.ds.load.tr16.b128", "V: p3", Reads | Convergent | Divergent},
	AMDGlobalLoadLDS:               {"llvm.amdgcn.global.load.lds", "void: p1 p3 #i32 #i32 #i32", Reads | Writes | SideEffects},
	AMDLoadToLDS:                   {"llvm.amdgcn.load.to.lds", "void: P p3 #i32 #i32 #i32", Reads | Writes | SideEffects},
	AMDMakeBufferRsrc:              {"llvm.amdgcn.make.buffer.rsrc", "P: P i16 i64 i32", Pure},
	AMDIglpOpt:                     {"llvm.amdgcn.iglp.opt", "void: #i32", SideEffects | Convergent},
	ConvergenceEntry:               {"llvm.experimental.convergence.entry", "token:", Convergent},
	ConvergenceAnchor:              {"llvm.experimental.convergence.anchor", "token:", Convergent},
	ConvergenceLoop:                {"llvm.experimental.convergence.loop", "token:", Convergent},

	BufferLoad:        {"wavepipe.buffer.load", "A: v4i32 i32 i32 i32 #i32", Reads},
	BufferEffect:      {"wavepipe.buffer.effect", "A: v4i32 i32 i32 i32 #i32 #i32 ...", Reads | Writes | SideEffects | Divergent},
	RawAsm:            {"wavepipe.asm", "void: ...", Reads | Writes | SideEffects | Convergent},
	ScalarAsmResult:   {"wavepipe.asm.scalar.result", "A: #i32", SideEffects | Uniform},
	VectorAsmResult:   {"wavepipe.asm.vector.result", "A: #i32", SideEffects | Divergent},
	QueueTrap:         {"wavepipe.trap", "void: i64", Reads | Writes | SideEffects},
	PreloadedArgument: {"wavepipe.preloaded.argument", "i32: #i32", Uniform},
}
