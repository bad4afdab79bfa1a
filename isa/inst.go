package isa

// Reg is a register, in one numbering for all chips. A tuple is named by its first register.
type Reg uint16

// The registers. s0 to s105 are 0 to 105.
const (
	S0     Reg = 0
	VCC    Reg = 106
	VCCHi  Reg = 107
	TTMP0  Reg = 108
	M0     Reg = 124
	Null   Reg = 125
	Exec   Reg = 126
	ExecHi Reg = 127

	FlatScratch   Reg = 128
	FlatScratchHi Reg = 129
	XnackMask     Reg = 130
	XnackMaskHi   Reg = 131

	// These can only be read, at either width.
	SrcFlatScratchBaseLo Reg = 230
	SrcFlatScratchBaseHi Reg = 231
	SrcSharedBase        Reg = 235
	SrcSharedLimit       Reg = 236
	SrcPrivateBase       Reg = 237
	SrcPrivateLimit      Reg = 238
	VCCZ                 Reg = 251
	ExecZ                Reg = 252
	SCC                  Reg = 253

	V0      Reg = 256
	A0      Reg = 1280
	NumRegs Reg = 1536
)

// S returns scalar register n.
func S(n int) Reg { return Reg(n) }

// V returns vector register n.
func V(n int) Reg { return V0 + Reg(n) }

// A returns accumulator register n.
func A(n int) Reg { return A0 + Reg(n) }

// TTMP returns trap temporary n.
func TTMP(n int) Reg { return TTMP0 + Reg(n) }

// IsSGPR reports whether r is one of s0 to s105.
func (r Reg) IsSGPR() bool { return r < VCC }

// IsScalar reports whether r is an SGPR or a special register.
func (r Reg) IsScalar() bool { return r < V0 }

// IsVGPR reports whether r is a vector register other than an accumulator.
func (r Reg) IsVGPR() bool { return r >= V0 && r < A0 }

// IsAGPR reports whether r is an accumulator register.
func (r Reg) IsAGPR() bool { return r >= A0 && r < NumRegs }

// IsVector reports whether r is a VGPR or an AGPR.
func (r Reg) IsVector() bool { return r >= V0 && r < NumRegs }

// Index returns the register's number within its file.
func (r Reg) Index() int {
	switch {
	case r >= A0:
		return int(r - A0)
	case r >= V0:
		return int(r - V0)
	}
	return int(r)
}

// Kind says what an operand is.
type Kind uint8

// The kinds of operand.
const (
	None Kind = iota
	Register
	Immediate
	// Symbol is a label, or a literal that a relocation fills. It is encoded from Imm, never as an inline constant,
	// and is printed as the text the caller gives. A literal ends its instruction: see [Target.LiteralOffset].
	// On a chip with Literal64, Size 2 asks for 64 bits.
	Symbol
)

// SrcMods is a set of operand modifiers.
type SrcMods uint8

// The operand modifiers.
const (
	Neg     SrcMods = 1 << iota // neg, or neg_lo of a packed source
	Abs                         // applied before Neg
	Sext                        // SDWA sign extension
	Hi                          // op_sel, or the .h half; on a destination too
	OpSelHi                     // op_sel_hi
	NegHi                       // neg_hi
	Lit                         // a literal even if it could be inline; with Size 2, one of 64 bits
)

// Operand is a register or a constant.
type Operand struct {
	Kind Kind
	Mods SrcMods
	Size uint8 // of a register operand, in dwords
	Reg  Reg
	Imm  uint64 // the value's bits at the operand's width, zero-extended; the encoder ignores bits above that width
}

// R returns a register operand of size dwords.
func R(r Reg, size int) Operand { return Operand{Kind: Register, Reg: r, Size: uint8(size)} }

// Imm returns a constant operand.
func Imm(bits uint64) Operand { return Operand{Kind: Immediate, Imm: bits} }

// With returns the operand with more modifiers.
func (o Operand) With(m SrcMods) Operand {
	o.Mods |= m
	return o
}

// Encoding picks among the forms of a vector ALU instruction. Other instructions are always Native.
//
// Native and E64 stand in for each other where the chip has only one of them for the operation.
// The decoder reports E64 for every VOP3 and VOP3P word.
type Encoding uint8

// The encodings.
const (
	Native Encoding = iota // the format's own: 32 bits for VOP1, VOP2 and VOPC
	E64
	SDWA
	DPP16
	DPP8
	E64DPP16
	E64DPP8
	// VOPD marks both halves of a dual-issue pair, which are two Insts, X and then Y.
	// See [Target.EncodePair] and [Target.DecodePair].
	VOPD
	VOPD3 // the 96-bit pair, with more operations and Neg
)

// IsPlain reports whether the encoding is Native or E64.
func (e Encoding) IsPlain() bool { return e == Native || e == E64 }

// IsDPP reports whether the encoding reads its first source from another lane.
func (e Encoding) IsDPP() bool { return e == DPP16 || e == DPP8 || e == E64DPP16 || e == E64DPP8 }

// IsPair reports whether an instruction in this encoding is half of a dual-issue pair.
func (e Encoding) IsPair() bool { return e == VOPD || e == VOPD3 }

// MaxOperands is the length of the longest operand list.
const MaxOperands = 8

// Inst is a machine instruction. Args follows the order of the operation's [Info].
type Inst struct {
	Op   Op
	Enc  Encoding
	Args [MaxOperands]Operand
	Attrs
}

// Attrs holds everything in an instruction that is not an operand.
type Attrs struct {
	Offset  int32   // in bytes, on every chip; the pattern of ds_swizzle
	Offset1 int32   // of the second access of a TwoAddr operation, in bytes
	Ctrl    Control // SDWA, DPP, matrix, image or buffer controls
	Flags   AttrFlags
	Cache   CachePolicy
	Omod    OutputMod
	Sel     uint8 // see the Selects traits and TruthTable; of a swap of lanes, fi and then bound_ctrl
}

// AttrFlags is a set of one-bit attributes.
type AttrFlags uint8

// The one-bit attributes.
const (
	AttrClamp AttrFlags = 1 << iota
	AttrOffen
	AttrIdxen
	AttrAddr64
	AttrLDS // a buffer load that has no destination and writes LDS at m0
	AttrGDS
	AttrScaleOffset
)

// OutputMod scales a floating-point result.
type OutputMod uint8

// The output modifiers.
const (
	Mul2 OutputMod = iota + 1
	Mul4
	Div2
)

// CachePolicy holds the cache bits, laid out as in the last argument of LLVM's buffer intrinsics.
// The bit that makes an atomic return is not kept here: it follows from the destination.
type CachePolicy uint8

// The cache bits. Chips with ScopedCache have a temporal hint and a scope in place of the first group.
const (
	GLC CachePolicy = 1
	SLC CachePolicy = 2
	DLC CachePolicy = 4
	SC0             = GLC
	NT              = SLC
	SC1 CachePolicy = 16

	THMask      CachePolicy = 7
	THNT        CachePolicy = 1 // of loads and stores
	THHT        CachePolicy = 2
	THLastUse   CachePolicy = 3
	THAtomicNT  CachePolicy = 2
	ScopeMask   CachePolicy = 24
	ScopeCU     CachePolicy = 0
	ScopeSE     CachePolicy = 8
	ScopeDevice CachePolicy = 16
	ScopeSystem CachePolicy = 24
	NonVolatile CachePolicy = 32
)

// Control holds the controls of one of SDWA, DPP16, DPP8, the matrix operations, and images and buffers.
type Control uint32

// Select names the part of a register that SDWA reads or writes.
type Select uint8

// The SDWA selections.
const (
	Byte0 Select = iota
	Byte1
	Byte2
	Byte3
	Word0
	Word1
	Dword
)

// Unused says what SDWA does with the destination bits that it does not select.
type Unused uint8

// The treatments of unselected bits.
const (
	UnusedPad Unused = iota
	UnusedSext
	UnusedPreserve
)

// SDWAControl is the unpacked Control of an SDWA instruction. Selections of operands it lacks are ignored.
type SDWAControl struct {
	Dst, Src0, Src1 Select
	Unused          Unused
}

// Pack returns the packed form.
func (s SDWAControl) Pack() Control {
	return Control(s.Dst) | Control(s.Src0)<<8 | Control(s.Src1)<<16 | Control(s.Unused)<<24
}

// SDWA unpacks the controls of an SDWA instruction.
func (c Control) SDWA() SDWAControl {
	return SDWAControl{Select(c), Select(c >> 8), Select(c >> 16), Unused(c >> 24)}
}

// DPPControl is the unpacked Control of a DPP16 instruction.
type DPPControl struct {
	Ctrl              uint16 // dpp_ctrl, as in llvm.amdgcn.update.dpp
	RowMask, BankMask uint8
	BoundCtrl         bool // a lane without a source reads zero
	FetchInactive     bool
}

// Pack returns the packed form.
func (d DPPControl) Pack() Control {
	return Control(d.Ctrl&0x1ff) | Control(bit(d.FetchInactive)<<10|bit(d.BoundCtrl)<<11) |
		Control(d.BankMask&15)<<16 | Control(d.RowMask&15)<<20
}

// DPP unpacks the controls of a DPP16 instruction.
func (c Control) DPP() DPPControl {
	return DPPControl{uint16(c & 0x1ff), uint8(c >> 20 & 15), uint8(c >> 16 & 15), c>>11&1 != 0, c>>10&1 != 0}
}

// DPP8Control packs eight 3-bit lane selections, lane 0 lowest.
func DPP8Control(lanes uint32, fetchInactive bool) Control {
	return Control(lanes&0xffffff | bit(fetchInactive)<<24)
}

// DPP8 unpacks the controls of a DPP8 instruction.
func (c Control) DPP8() (lanes uint32, fetchInactive bool) { return uint32(c & 0xffffff), c>>24&1 != 0 }

// MatrixControl is the unpacked Control of an MFMA or WMMA instruction.
// In the f8f6f4 operations CBSZ and BLGP give the formats of A and B; in f64 ones BLGP negates A, B and C.
// In a sparse operation ABID picks a set of indices.
type MatrixControl struct {
	CBSZ, ABID, BLGP uint8
	ReuseA, ReuseB   bool
	ScaleA, ScaleB   uint8 // the formats of a WMMA's scales: E8M0, E5M3 or E4M3
}

// Pack returns the packed form.
func (m MatrixControl) Pack() Control {
	return Control(m.CBSZ) | Control(m.ABID)<<8 | Control(m.BLGP)<<16 | Control(bit(m.ReuseA)<<24|bit(m.ReuseB)<<25) |
		Control(min(m.ScaleA, 3))<<26 | Control(min(m.ScaleB, 3))<<28
}

// Matrix unpacks the controls of a matrix instruction.
func (c Control) Matrix() MatrixControl {
	return MatrixControl{uint8(c), uint8(c >> 8), uint8(c >> 16), c>>24&1 != 0, c>>25&1 != 0, uint8(c >> 26 & 3), uint8(c >> 28 & 3)}
}

func bit(b bool) uint32 {
	if b {
		return 1
	}
	return 0
}
