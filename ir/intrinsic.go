package ir

// The generic intrinsics. Their operands are the arguments of the call.
const (
	Fabs Op = firstIntrinsic + iota
	Sqrt
	Sin
	Cos
	Tan
	Asin
	Acos
	Atan
	Sinh
	Cosh
	Tanh
	Exp
	Exp2
	Exp10
	Log
	Log2
	Log10
	Floor
	Ceil
	FTrunc
	Rint
	NearbyInt
	Round
	RoundEven
	Canonicalize
	ArithmeticFence
	Pow
	Atan2
	CopySign
	MinNum
	MaxNum
	Minimum
	Maximum
	MinimumNum
	MaximumNum
	FMA
	FMulAdd
	Powi
	Ldexp
	Frexp
	Modf
	SinCos
	LRound
	LLRound
	LRint
	LLRint
	FPToSISat
	FPToUISat
	IsFPClass
	FPTruncRound
	ConvertToFP16
	ConvertFromFP16

	Abs
	Ctlz
	Cttz
	Ctpop
	Bswap
	BitReverse
	SMin
	SMax
	UMin
	UMax
	SAddSat
	UAddSat
	SSubSat
	USubSat
	SShlSat
	UShlSat
	Fshl
	Fshr
	SCmp
	UCmp
	SAddWithOverflow
	UAddWithOverflow
	SMulWithOverflow
	UMulWithOverflow
	SSubWithOverflow
	USubWithOverflow
	SMulFix
	UMulFix
	SMulFixSat
	UMulFixSat
	SDivFix
	UDivFix
	SDivFixSat
	UDivFixSat

	ReduceAdd
	ReduceMul
	ReduceAnd
	ReduceOr
	ReduceXor
	ReduceSMin
	ReduceSMax
	ReduceUMin
	ReduceUMax
	ReduceFMin
	ReduceFMax
	ReduceFMinimum
	ReduceFMaximum
	ReduceFAdd
	ReduceFMul
	VectorReverse
	VectorExtract
	VectorInsert
	CttzElements

	Memcpy
	MemcpyInline
	Memmove
	Memset
	MemsetInline
	MaskedLoad
	MaskedGather
	MaskedStore
	MaskedScatter
	PtrMask
	Prefetch
	StackSave
	StackRestore
	ReturnAddress
	FrameAddress
	VAStart
	VAEnd
	VACopy

	LifetimeStart
	LifetimeEnd
	InvariantStart
	InvariantEnd
	LaunderInvariantGroup
	StripInvariantGroup
	Assume
	NoAliasScopeDecl
	Expect
	ExpectWithProbability
	IsConstant
	ObjectSize
	DoNothing
	SideEffectHint

	Trap
	DebugTrap
	UBSanTrap
	ReadCycleCounter
	ReadSteadyCounter
	ReadRegister
	WriteRegister
	GetRounding
	SetRounding
	GetFPEnv
	GetFPMode
	SetFPEnv
	SetFPMode

	firstTargetOp
)

// genericIntrinsics has a row for each of them; see signature for the notation.
var genericIntrinsics = [firstTargetOp]opInfo{
	Fabs:            {"llvm.fabs", "F: 0", Pure},
	Sqrt:            {"llvm.sqrt", "F: 0", Pure},
	Sin:             {"llvm.sin", "F: 0", Pure},
	Cos:             {"llvm.cos", "F: 0", Pure},
	Tan:             {"llvm.tan", "F: 0", Pure},
	Asin:            {"llvm.asin", "F: 0", Pure},
	Acos:            {"llvm.acos", "F: 0", Pure},
	Atan:            {"llvm.atan", "F: 0", Pure},
	Sinh:            {"llvm.sinh", "F: 0", Pure},
	Cosh:            {"llvm.cosh", "F: 0", Pure},
	Tanh:            {"llvm.tanh", "F: 0", Pure},
	Exp:             {"llvm.exp", "F: 0", Pure},
	Exp2:            {"llvm.exp2", "F: 0", Pure},
	Exp10:           {"llvm.exp10", "F: 0", Pure},
	Log:             {"llvm.log", "F: 0", Pure},
	Log2:            {"llvm.log2", "F: 0", Pure},
	Log10:           {"llvm.log10", "F: 0", Pure},
	Floor:           {"llvm.floor", "F: 0", Pure},
	Ceil:            {"llvm.ceil", "F: 0", Pure},
	FTrunc:          {"llvm.trunc", "F: 0", Pure},
	Rint:            {"llvm.rint", "F: 0", Pure},
	NearbyInt:       {"llvm.nearbyint", "F: 0", Pure},
	Round:           {"llvm.round", "F: 0", Pure},
	RoundEven:       {"llvm.roundeven", "F: 0", Pure},
	Canonicalize:    {"llvm.canonicalize", "F: 0", Pure},
	ArithmeticFence: {"llvm.arithmetic.fence", "F: 0", Pure},
	Pow:             {"llvm.pow", "F: 0 0", Pure},
	Atan2:           {"llvm.atan2", "F: 0 0", Pure},
	CopySign:        {"llvm.copysign", "F: 0 0", Pure},
	MinNum:          {"llvm.minnum", "F: 0 0", Commutes},
	MaxNum:          {"llvm.maxnum", "F: 0 0", Commutes},
	Minimum:         {"llvm.minimum", "F: 0 0", Commutes},
	Maximum:         {"llvm.maximum", "F: 0 0", Commutes},
	MinimumNum:      {"llvm.minimumnum", "F: 0 0", Commutes},
	MaximumNum:      {"llvm.maximumnum", "F: 0 0", Commutes},
	FMA:             {"llvm.fma", "F: 0 0 0", Commutes},
	FMulAdd:         {"llvm.fmuladd", "F: 0 0 0", Commutes},
	Powi:            {"llvm.powi", "F: 0 I", Pure},
	Ldexp:           {"llvm.ldexp", "F: 0 I", Pure},
	Frexp:           {"llvm.frexp", "F I: 0", Pure},
	Modf:            {"llvm.modf", "F 0: 0", Pure},
	SinCos:          {"llvm.sincos", "F 0: 0", Pure},
	LRound:          {"llvm.lround", "I: F", Pure},
	LLRound:         {"llvm.llround", "I: F", Pure},
	LRint:           {"llvm.lrint", "I: F", Pure},
	LLRint:          {"llvm.llrint", "I: F", Pure},
	FPToSISat:       {"llvm.fptosi.sat", "I: F", Pure},
	FPToUISat:       {"llvm.fptoui.sat", "I: F", Pure},
	IsFPClass:       {"llvm.is.fpclass", "b0: F #i32", Pure},
	FPTruncRound:    {"llvm.fptrunc.round", "F: F md", Pure},
	ConvertToFP16:   {"llvm.convert.to.fp16", "i16: F", Pure},
	ConvertFromFP16: {"llvm.convert.from.fp16", "F: i16", Pure},

	Abs:              {"llvm.abs", "I: 0 #i1", Pure},
	Ctlz:             {"llvm.ctlz", "I: 0 #i1", Pure},
	Cttz:             {"llvm.cttz", "I: 0 #i1", Pure},
	Ctpop:            {"llvm.ctpop", "I: 0", Pure},
	Bswap:            {"llvm.bswap", "I: 0", Pure},
	BitReverse:       {"llvm.bitreverse", "I: 0", Pure},
	SMin:             {"llvm.smin", "I: 0 0", Commutes},
	SMax:             {"llvm.smax", "I: 0 0", Commutes},
	UMin:             {"llvm.umin", "I: 0 0", Commutes},
	UMax:             {"llvm.umax", "I: 0 0", Commutes},
	SAddSat:          {"llvm.sadd.sat", "I: 0 0", Commutes},
	UAddSat:          {"llvm.uadd.sat", "I: 0 0", Commutes},
	SSubSat:          {"llvm.ssub.sat", "I: 0 0", Pure},
	USubSat:          {"llvm.usub.sat", "I: 0 0", Pure},
	SShlSat:          {"llvm.sshl.sat", "I: 0 0", Pure},
	UShlSat:          {"llvm.ushl.sat", "I: 0 0", Pure},
	Fshl:             {"llvm.fshl", "I: 0 0 0", Pure},
	Fshr:             {"llvm.fshr", "I: 0 0 0", Pure},
	SCmp:             {"llvm.scmp", "I: I 1", Pure},
	UCmp:             {"llvm.ucmp", "I: I 1", Pure},
	SAddWithOverflow: {"llvm.sadd.with.overflow", "I b0: 0 0", Commutes},
	UAddWithOverflow: {"llvm.uadd.with.overflow", "I b0: 0 0", Commutes},
	SMulWithOverflow: {"llvm.smul.with.overflow", "I b0: 0 0", Commutes},
	UMulWithOverflow: {"llvm.umul.with.overflow", "I b0: 0 0", Commutes},
	SSubWithOverflow: {"llvm.ssub.with.overflow", "I b0: 0 0", Pure},
	USubWithOverflow: {"llvm.usub.with.overflow", "I b0: 0 0", Pure},
	SMulFix:          {"llvm.smul.fix", "I: 0 0 #i32", Pure},
	UMulFix:          {"llvm.umul.fix", "I: 0 0 #i32", Pure},
	SMulFixSat:       {"llvm.smul.fix.sat", "I: 0 0 #i32", Pure},
	UMulFixSat:       {"llvm.umul.fix.sat", "I: 0 0 #i32", Pure},
	SDivFix:          {"llvm.sdiv.fix", "I: 0 0 #i32", Pure},
	UDivFix:          {"llvm.udiv.fix", "I: 0 0 #i32", Pure},
	SDivFixSat:       {"llvm.sdiv.fix.sat", "I: 0 0 #i32", Pure},
	UDivFixSat:       {"llvm.udiv.fix.sat", "I: 0 0 #i32", Pure},

	ReduceAdd:      {"llvm.vector.reduce.add", "e0: V", Pure},
	ReduceMul:      {"llvm.vector.reduce.mul", "e0: V", Pure},
	ReduceAnd:      {"llvm.vector.reduce.and", "e0: V", Pure},
	ReduceOr:       {"llvm.vector.reduce.or", "e0: V", Pure},
	ReduceXor:      {"llvm.vector.reduce.xor", "e0: V", Pure},
	ReduceSMin:     {"llvm.vector.reduce.smin", "e0: V", Pure},
	ReduceSMax:     {"llvm.vector.reduce.smax", "e0: V", Pure},
	ReduceUMin:     {"llvm.vector.reduce.umin", "e0: V", Pure},
	ReduceUMax:     {"llvm.vector.reduce.umax", "e0: V", Pure},
	ReduceFMin:     {"llvm.vector.reduce.fmin", "e0: V", Pure},
	ReduceFMax:     {"llvm.vector.reduce.fmax", "e0: V", Pure},
	ReduceFMinimum: {"llvm.vector.reduce.fminimum", "e0: V", Pure},
	ReduceFMaximum: {"llvm.vector.reduce.fmaximum", "e0: V", Pure},
	ReduceFAdd:     {"llvm.vector.reduce.fadd", "e0: e0 V", Pure},
	ReduceFMul:     {"llvm.vector.reduce.fmul", "e0: e0 V", Pure},
	VectorReverse:  {"llvm.vector.reverse", "V: 0", Pure},
	VectorExtract:  {"llvm.vector.extract", "V: V #i64", Pure},
	VectorInsert:   {"llvm.vector.insert", "V: 0 V #i64", Pure},
	CttzElements:   {"llvm.experimental.cttz.elts", "I: V #i1", Pure},

	Memcpy:        {"llvm.memcpy", "void: P P I #i1", Reads | Writes},
	MemcpyInline:  {"llvm.memcpy.inline", "void: P P I #i1", Reads | Writes},
	Memmove:       {"llvm.memmove", "void: P P I #i1", Reads | Writes},
	Memset:        {"llvm.memset", "void: P i8 I #i1", Writes},
	MemsetInline:  {"llvm.memset.inline", "void: P i8 I #i1", Writes},
	MaskedLoad:    {"llvm.masked.load", "V: P b0 0", Reads},
	MaskedGather:  {"llvm.masked.gather", "V: P b0 0", Reads},
	MaskedStore:   {"llvm.masked.store", "void: V P b0", Writes},
	MaskedScatter: {"llvm.masked.scatter", "void: V P b0", Writes},
	PtrMask:       {"llvm.ptrmask", "P: 0 I", Pure},
	Prefetch:      {"llvm.prefetch", "void: P #i32 #i32 #i32", SideEffects},
	StackSave:     {"llvm.stacksave", "P:", Reads | SideEffects},
	StackRestore:  {"llvm.stackrestore", "void: P", Reads | Writes | SideEffects},
	ReturnAddress: {"llvm.returnaddress", "p0: #i32", Pure},
	FrameAddress:  {"llvm.frameaddress", "P: #i32", Pure},
	VAStart:       {"llvm.va_start", "void: P", Reads | Writes | SideEffects},
	VAEnd:         {"llvm.va_end", "void: P", Reads | Writes | SideEffects},
	VACopy:        {"llvm.va_copy", "void: P 0", Reads | Writes | SideEffects},

	LifetimeStart:         {"llvm.lifetime.start", "void: P", Reads | Writes},
	LifetimeEnd:           {"llvm.lifetime.end", "void: P", Reads | Writes},
	InvariantStart:        {"llvm.invariant.start", "p0: #i64 P", Reads | Writes},
	InvariantEnd:          {"llvm.invariant.end", "void: p0 #i64 P", Reads | Writes},
	LaunderInvariantGroup: {"llvm.launder.invariant.group", "P: 0", SideEffects},
	StripInvariantGroup:   {"llvm.strip.invariant.group", "P: 0", Pure},
	Assume:                {"llvm.assume", "void: i1", SideEffects},
	NoAliasScopeDecl:      {"llvm.experimental.noalias.scope.decl", "void: md", SideEffects},
	Expect:                {"llvm.expect", "I: 0 0", Pure},
	ExpectWithProbability: {"llvm.expect.with.probability", "I: 0 0 #f64", Pure},
	IsConstant:            {"llvm.is.constant", "i1: A", Convergent},
	ObjectSize:            {"llvm.objectsize", "I: P #i1 #i1 #i1", Pure},
	DoNothing:             {"llvm.donothing", "void:", Pure},
	SideEffectHint:        {"llvm.sideeffect", "void:", SideEffects},

	Trap:              {"llvm.trap", "void:", Reads | Writes | SideEffects},
	DebugTrap:         {"llvm.debugtrap", "void:", Reads | Writes | SideEffects},
	UBSanTrap:         {"llvm.ubsantrap", "void: #i8", Reads | Writes | SideEffects},
	ReadCycleCounter:  {"llvm.readcyclecounter", "i64:", Reads | Writes | SideEffects | Uniform},
	ReadSteadyCounter: {"llvm.readsteadycounter", "i64:", Reads | Writes | SideEffects | Uniform},
	ReadRegister:      {"llvm.read_register", "I: md", Reads | SideEffects},
	WriteRegister:     {"llvm.write_register", "void: md I", Reads | Writes | SideEffects},
	GetRounding:       {"llvm.get.rounding", "i32:", Reads | SideEffects | Uniform},
	SetRounding:       {"llvm.set.rounding", "void: i32", Reads | Writes | SideEffects},
	GetFPEnv:          {"llvm.get.fpenv", "I:", Reads | SideEffects | Uniform},
	GetFPMode:         {"llvm.get.fpmode", "I:", Reads | SideEffects | Uniform},
	SetFPEnv:          {"llvm.set.fpenv", "void: I", Reads | Writes | SideEffects},
	SetFPMode:         {"llvm.set.fpmode", "void: I", Reads | Writes | SideEffects},
}
