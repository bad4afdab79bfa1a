package r600

// Op is an ALU operation. Ops are renumbered between releases: store their names.
type Op uint8

// The ALU operations.
const (
	Invalid Op = iota
	Add
	Mul
	MulIEEE
	Max
	Min
	MaxDX10
	MinDX10
	SetE
	SetGT
	SetGE
	SetNE
	SetEDX10
	SetGTDX10
	SetGEDX10
	SetNEDX10
	Fract
	Trunc
	Ceil
	RndNE
	Floor
	AShr
	LShr
	LShl
	Mov
	PredSetGTUint
	PredSetGEUint
	PredSetE
	PredSetGT
	PredSetGE
	PredSetNE
	And
	Or
	Xor
	Not
	AddInt
	SubInt
	MaxInt
	MinInt
	MaxUint
	MinUint
	SetEInt
	SetGTInt
	SetGEInt
	SetNEInt
	SetGTUint
	SetGEUint
	PredSetEInt
	PredSetGTInt
	PredSetGEInt
	PredSetNEInt
	FltToInt
	BitReverse
	AddCarry
	SubBorrow
	GroupBarrier
	Exp
	Log
	Recip
	RecipSqrtClamped
	RecipSqrt
	Sqrt
	Sin
	Cos
	MulLo
	MulHiInt
	MulHi
	RecipUint
	FltToUint
	IntToFlt
	UintToFlt
	Flt32To16
	Flt16To32
	BitCount
	FirstBitHigh
	FirstBitLow
	MulHiUint24
	MulUint24
	MovA
	BFEUint
	BFEInt
	BFI
	FMA
	BitAlign
	MulAddUint24
	MulAdd
	MulAddIEEE
	CndE
	CndGT
	CndGE
	CndEInt
	CndGTInt
	CndGEInt
	LDSAdd
	LDSSub
	LDSMinInt
	LDSMaxInt
	LDSMinUint
	LDSMaxUint
	LDSAnd
	LDSOr
	LDSXor
	LDSInc
	LDSDec
	LDSWrite
	LDSCmpStore
	LDSAddRet
	LDSSubRet
	LDSMinIntRet
	LDSMaxIntRet
	LDSMinUintRet
	LDSMaxUintRet
	LDSAndRet
	LDSOrRet
	LDSXorRet
	LDSIncRet
	LDSDecRet
	LDSXchgRet
	LDSCmpStoreRet
	LDSByteWrite
	LDSShortWrite
	LDSRead
	LDSByteRead
	LDSUByteRead
	LDSShortRead
	LDSUShortRead
	numOps
)

// Traits says where an operation can run and what it does besides its result.
type Traits uint8

// The traits.
const (
	Float         Traits = 1 << iota // its sources take the neg and abs modifiers
	TransOnly                        // runs only in the trans slot
	VectorOnly                       // runs only in X, Y, Z or W
	SetsPredicate                    // can update the predicate and the execute mask
	LDS                              // accesses local memory at its first source
	Returns                          // an LDS operation that leaves a result in the queue
)

type row struct {
	name    string
	code    uint8 // among the LDS operations, those with three sources, or the rest
	sources uint8
	traits  Traits
}

var rows = [numOps]row{
	Add:              {"ADD", 0x00, 2, Float},
	Mul:              {"MUL", 0x01, 2, Float},
	MulIEEE:          {"MUL_IEEE", 0x02, 2, Float},
	Max:              {"MAX", 0x03, 2, Float},
	Min:              {"MIN", 0x04, 2, Float},
	MaxDX10:          {"MAX_DX10", 0x05, 2, Float},
	MinDX10:          {"MIN_DX10", 0x06, 2, Float},
	SetE:             {"SETE", 0x08, 2, Float},
	SetGT:            {"SETGT", 0x09, 2, Float},
	SetGE:            {"SETGE", 0x0a, 2, Float},
	SetNE:            {"SETNE", 0x0b, 2, Float},
	SetEDX10:         {"SETE_DX10", 0x0c, 2, Float},
	SetGTDX10:        {"SETGT_DX10", 0x0d, 2, Float},
	SetGEDX10:        {"SETGE_DX10", 0x0e, 2, Float},
	SetNEDX10:        {"SETNE_DX10", 0x0f, 2, Float},
	Fract:            {"FRACT", 0x10, 1, Float},
	Trunc:            {"TRUNC", 0x11, 1, Float},
	Ceil:             {"CEIL", 0x12, 1, Float},
	RndNE:            {"RNDNE", 0x13, 1, Float},
	Floor:            {"FLOOR", 0x14, 1, Float},
	AShr:             {"ASHR", 0x15, 2, 0},
	LShr:             {"LSHR", 0x16, 2, 0},
	LShl:             {"LSHL", 0x17, 2, 0},
	Mov:              {"MOV", 0x19, 1, Float},
	PredSetGTUint:    {"PRED_SETGT_UINT", 0x1e, 2, SetsPredicate},
	PredSetGEUint:    {"PRED_SETGE_UINT", 0x1f, 2, SetsPredicate},
	PredSetE:         {"PRED_SETE", 0x20, 2, Float | SetsPredicate},
	PredSetGT:        {"PRED_SETGT", 0x21, 2, Float | SetsPredicate},
	PredSetGE:        {"PRED_SETGE", 0x22, 2, Float | SetsPredicate},
	PredSetNE:        {"PRED_SETNE", 0x23, 2, Float | SetsPredicate},
	And:              {"AND_INT", 0x30, 2, 0},
	Or:               {"OR_INT", 0x31, 2, 0},
	Xor:              {"XOR_INT", 0x32, 2, 0},
	Not:              {"NOT_INT", 0x33, 1, 0},
	AddInt:           {"ADD_INT", 0x34, 2, 0},
	SubInt:           {"SUB_INT", 0x35, 2, 0},
	MaxInt:           {"MAX_INT", 0x36, 2, 0},
	MinInt:           {"MIN_INT", 0x37, 2, 0},
	MaxUint:          {"MAX_UINT", 0x38, 2, 0},
	MinUint:          {"MIN_UINT", 0x39, 2, 0},
	SetEInt:          {"SETE_INT", 0x3a, 2, 0},
	SetGTInt:         {"SETGT_INT", 0x3b, 2, 0},
	SetGEInt:         {"SETGE_INT", 0x3c, 2, 0},
	SetNEInt:         {"SETNE_INT", 0x3d, 2, 0},
	SetGTUint:        {"SETGT_UINT", 0x3e, 2, 0},
	SetGEUint:        {"SETGE_UINT", 0x3f, 2, 0},
	PredSetEInt:      {"PRED_SETE_INT", 0x42, 2, SetsPredicate},
	PredSetGTInt:     {"PRED_SETGT_INT", 0x43, 2, SetsPredicate},
	PredSetGEInt:     {"PRED_SETGE_INT", 0x44, 2, SetsPredicate},
	PredSetNEInt:     {"PRED_SETNE_INT", 0x45, 2, SetsPredicate},
	FltToInt:         {"FLT_TO_INT", 0x50, 1, Float},
	BitReverse:       {"BFREV_INT", 0x51, 1, VectorOnly},
	AddCarry:         {"ADDC_UINT", 0x52, 2, 0},
	SubBorrow:        {"SUBB_UINT", 0x53, 2, 0},
	GroupBarrier:     {"GROUP_BARRIER", 0x54, 0, VectorOnly},
	Exp:              {"EXP_IEEE", 0x81, 1, Float | TransOnly},
	Log:              {"LOG_IEEE", 0x83, 1, Float | TransOnly},
	Recip:            {"RECIP_IEEE", 0x86, 1, Float | TransOnly},
	RecipSqrtClamped: {"RECIPSQRT_CLAMPED", 0x87, 1, Float | TransOnly},
	RecipSqrt:        {"RECIPSQRT_IEEE", 0x89, 1, Float | TransOnly},
	Sqrt:             {"SQRT_IEEE", 0x8a, 1, Float | TransOnly},
	Sin:              {"SIN", 0x8d, 1, Float | TransOnly},
	Cos:              {"COS", 0x8e, 1, Float | TransOnly},
	MulLo:            {"MULLO_INT", 0x8f, 2, TransOnly},
	MulHiInt:         {"MULHI_INT", 0x90, 2, TransOnly},
	MulHi:            {"MULHI", 0x92, 2, TransOnly},
	RecipUint:        {"RECIP_UINT", 0x94, 1, TransOnly},
	FltToUint:        {"FLT_TO_UINT", 0x9a, 1, Float | TransOnly},
	IntToFlt:         {"INT_TO_FLT", 0x9b, 1, TransOnly},
	UintToFlt:        {"UINT_TO_FLT", 0x9c, 1, TransOnly},
	Flt32To16:        {"FLT32_TO_FLT16", 0xa2, 1, Float | VectorOnly},
	Flt16To32:        {"FLT16_TO_FLT32", 0xa3, 1, VectorOnly},
	BitCount:         {"BCNT_INT", 0xaa, 1, VectorOnly},
	FirstBitHigh:     {"FFBH_UINT", 0xab, 1, VectorOnly},
	FirstBitLow:      {"FFBL_INT", 0xac, 1, VectorOnly},
	MulHiUint24:      {"MULHI_UINT24", 0xb2, 2, VectorOnly},
	MulUint24:        {"MUL_UINT24", 0xb5, 2, VectorOnly},
	MovA:             {"MOVA_INT", 0xcc, 1, VectorOnly},
	BFEUint:          {"BFE_UINT", 0x04, 3, VectorOnly},
	BFEInt:           {"BFE_INT", 0x05, 3, VectorOnly},
	BFI:              {"BFI_INT", 0x06, 3, VectorOnly},
	FMA:              {"FMA", 0x07, 3, Float | VectorOnly},
	BitAlign:         {"BIT_ALIGN_INT", 0x0c, 3, VectorOnly},
	MulAddUint24:     {"MULADD_UINT24", 0x10, 3, VectorOnly},
	MulAdd:           {"MULADD", 0x14, 3, Float},
	MulAddIEEE:       {"MULADD_IEEE", 0x18, 3, Float},
	CndE:             {"CNDE", 0x19, 3, Float},
	CndGT:            {"CNDGT", 0x1a, 3, Float | VectorOnly},
	CndGE:            {"CNDGE", 0x1b, 3, Float | VectorOnly},
	CndEInt:          {"CNDE_INT", 0x1c, 3, 0},
	CndGTInt:         {"CNDGT_INT", 0x1d, 3, 0},
	CndGEInt:         {"CNDGE_INT", 0x1e, 3, 0},
	LDSAdd:           {"LDS_ADD", 0x00, 2, VectorOnly | LDS},
	LDSSub:           {"LDS_SUB", 0x01, 2, VectorOnly | LDS},
	LDSMinInt:        {"LDS_MIN_INT", 0x05, 2, VectorOnly | LDS},
	LDSMaxInt:        {"LDS_MAX_INT", 0x06, 2, VectorOnly | LDS},
	LDSMinUint:       {"LDS_MIN_UINT", 0x07, 2, VectorOnly | LDS},
	LDSMaxUint:       {"LDS_MAX_UINT", 0x08, 2, VectorOnly | LDS},
	LDSAnd:           {"LDS_AND", 0x09, 2, VectorOnly | LDS},
	LDSOr:            {"LDS_OR", 0x0a, 2, VectorOnly | LDS},
	LDSXor:           {"LDS_XOR", 0x0b, 2, VectorOnly | LDS},
	LDSInc:           {"LDS_INC", 0x03, 2, VectorOnly | LDS},
	LDSDec:           {"LDS_DEC", 0x04, 2, VectorOnly | LDS},
	LDSWrite:         {"LDS_WRITE", 0x0d, 2, VectorOnly | LDS},
	LDSCmpStore:      {"LDS_CMPST", 0x10, 3, VectorOnly | LDS},
	LDSAddRet:        {"LDS_ADD_RET", 0x20, 2, VectorOnly | LDS | Returns},
	LDSSubRet:        {"LDS_SUB_RET", 0x21, 2, VectorOnly | LDS | Returns},
	LDSMinIntRet:     {"LDS_MIN_INT_RET", 0x25, 2, VectorOnly | LDS | Returns},
	LDSMaxIntRet:     {"LDS_MAX_INT_RET", 0x26, 2, VectorOnly | LDS | Returns},
	LDSMinUintRet:    {"LDS_MIN_UINT_RET", 0x27, 2, VectorOnly | LDS | Returns},
	LDSMaxUintRet:    {"LDS_MAX_UINT_RET", 0x28, 2, VectorOnly | LDS | Returns},
	LDSAndRet:        {"LDS_AND_RET", 0x29, 2, VectorOnly | LDS | Returns},
	LDSOrRet:         {"LDS_OR_RET", 0x2a, 2, VectorOnly | LDS | Returns},
	LDSXorRet:        {"LDS_XOR_RET", 0x2b, 2, VectorOnly | LDS | Returns},
	LDSIncRet:        {"LDS_INC_RET", 0x23, 2, VectorOnly | LDS | Returns},
	LDSDecRet:        {"LDS_DEC_RET", 0x24, 2, VectorOnly | LDS | Returns},
	LDSXchgRet:       {"LDS_WRXCHG_RET", 0x2d, 2, VectorOnly | LDS | Returns},
	LDSCmpStoreRet:   {"LDS_CMPST", 0x30, 3, VectorOnly | LDS | Returns},
	LDSByteWrite:     {"LDS_BYTE_WRITE", 0x12, 2, VectorOnly | LDS},
	LDSShortWrite:    {"LDS_SHORT_WRITE", 0x13, 2, VectorOnly | LDS},
	LDSRead:          {"LDS_READ_RET", 0x32, 1, VectorOnly | LDS | Returns},
	LDSByteRead:      {"LDS_BYTE_READ_RET", 0x36, 1, VectorOnly | LDS | Returns},
	LDSUByteRead:     {"LDS_UBYTE_READ_RET", 0x37, 1, VectorOnly | LDS | Returns},
	LDSShortRead:     {"LDS_SHORT_READ_RET", 0x38, 1, VectorOnly | LDS | Returns},
	LDSUShortRead:    {"LDS_USHORT_READ_RET", 0x39, 1, VectorOnly | LDS | Returns},
}

func (op Op) String() string { return rows[op].name }

// Sources returns how many operands op reads.
func (op Op) Sources() int { return int(rows[op].sources) }

// Is reports whether op has any of the traits.
func (op Op) Is(t Traits) bool { return rows[op].traits&t != 0 }

// Returning returns the form of an LDS update that also yields the old value.
func (op Op) Returning() Op { return op + LDSAddRet - LDSAdd }

func lookup(code uint32, lds, three bool) Op {
	for op := Invalid + 1; op < numOps; op++ {
		if uint32(rows[op].code) == code && op.Is(LDS) == lds && (lds || op.Sources() == 3 == three) {
			return op
		}
	}
	return Invalid
}
