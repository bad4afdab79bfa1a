// Package isa describes the GCN family of AMD GPUs, gfx600 to gfx1250: its instructions, chips and features,
// with an encoder, a decoder and a printer that all work from one table.
//
// An [Op] is an operation, whatever a chip calls it or numbers it. An [Inst] is an Op with its operands.
// A [Target] is a [Chip] with its switches set, and knows which instructions are legal and how they are written.
package isa

//go:generate go run ./internal/gen

// Op is an operation. Zero is invalid.
type Op uint16

// FirstPseudo is the first value left to the machine IR's pseudo instructions.
const FirstPseudo Op = 0x4000

// Info returns the operation's row, which must not be changed. A value outside the table has an empty row.
func (op Op) Info() *Info {
	if op >= NumOps {
		op = 0
	}
	return &infos[op]
}

// Is reports whether the operation has any of the traits.
func (op Op) Is(traits Traits) bool { return op.Info().Traits&traits != 0 }

// String returns the operation's chip-independent name.
func (op Op) String() string {
	if name := op.Info().Name; name != "" {
		return name
	}
	return "invalid"
}

// Info is what holds for an operation on every chip.
//
// Operands lists definitions and then sources, in one order for all chips and encodings:
//
//	SOP*, VOP*    as printed: [dst,] [mask out,] sources..., [mask in]
//	SMEM          dst, base, soffset
//	FLAT          [dst,] vaddr, [data,] saddr
//	MUBUF         [dst,] [data,] vaddr, rsrc, soffset
//	MTBUF         as MUBUF
//	MIMG          [dst,] [data,] the parts of the address..., rsrc, sampler
//	DS            [dst,] addr, [data0, [data1]]
//	Tensor        the two or four groups of a descriptor
//
// An optional operand that is absent keeps its place, with Kind None. A vector memory atomic returns
// the old value when its destination is present; a buffer atomic's must start at the same register as its data.
type Info struct {
	Name     string
	Operands []OperandInfo
	Traits   Traits
	Swapped  Op // the same result with the first two sources exchanged, or zero; a chip may lack it
	Format   Format
	Defs     uint8
	Bytes    uint8 // the size of one memory access
	Tile     Tile  // of a matrix operation
}

// Tile says that an operation multiplies matrices of M rows, summing K products for each result.
type Tile struct{ M, K uint16 }

// Is reports whether the operation has any of the traits.
func (info *Info) Is(traits Traits) bool { return info.Traits&traits != 0 }

// Index returns the position of the operand held in a field, or -1.
func (info *Info) Index(f Field) int {
	for i := range info.Operands {
		if info.Operands[i].Field == f {
			return i
		}
	}
	return -1
}

// Format is an instruction format. An operation that is VOP2 on any chip is FormatVOP2: see [Target.HasE32].
type Format uint8

// The formats.
const (
	FormatSOP2 Format = iota + 1
	FormatSOPK
	FormatSOP1
	FormatSOPC
	FormatSOPP
	FormatSMEM
	FormatVOP1
	FormatVOP2
	FormatVOPC
	FormatVOP3
	FormatVOP3P
	FormatDS
	FormatTensor
	FormatFLAT // flat, global and scratch
	FormatMUBUF
	FormatMTBUF
	FormatMIMG // and, from gfx12, VIMAGE and VSAMPLE
)

// Traits is a set of facts about an operation.
type Traits uint64

// The traits.
const (
	SALU       Traits = 1 << iota
	VALU              // includes matrix operations
	Trans             // runs on the transcendental unit
	DoubleRate        // runs at the rate of f64
	SMEM
	VMEM // flat, global, scratch or buffer
	LDS  // a ds_* instruction
	Flat
	Global
	Scratch
	Buffer // addressed through a descriptor; s_buffer_load too
	Load
	Store
	Atomic    // also has Load and Store
	TwoAddr   // a DS access at Offset and at Offset1
	Transpose // a load that exchanges matrix elements between lanes
	Async     // reaches LDS in its own time, counted by AsyncCnt or, in FormatTensor, by TensorCnt
	Prefetch  // only warms a cache
	WaveSync  // a GWS or ordered-count operation, which always goes to the global data share
	Branch
	Commutes // the first two sources may be exchanged
	ReadsSCC
	WritesSCC
	ReadsExec
	WritesExec
	ReadsVCC // without an operand that says so
	ReadsM0  // on every chip; see also AttrLDS
	SideEffects
	Compare
	Clamp        // takes AttrClamp on some chip: see [Target.Takes]
	Omod         // takes an output modifier on some chip
	OpSel        // takes Hi on some chip
	Packed       // works on two halves; OpSelHi must be set on a source for its high half to feed the high result
	Mix          // a source is f32, or 16 bits wide if it has OpSelHi
	EarlyClobber // the destination may overlap no source
	TiedDst      // reads its destinations, which are not listed again as sources
	MFMA
	WMMA
	Sparse // a matrix operation whose third source is an index
	Dot
	SelectsSrcByte // Attrs.Sel is the byte of the first source to convert
	SelectsDstByte // Attrs.Sel is the byte of the destination to write
	SelectsScale   // Attrs.Sel is scale_sel
	TruthTable     // Attrs.Sel is the table of a three-input bit operation
	Formatted      // a buffer access that converts its channels
	Image          // also has Buffer
	Sampler        // an image operation that takes one
	RayTracing     // an image operation that tests a ray against a node
)

// OperandInfo describes one operand of an operation.
type OperandInfo struct {
	Type  Type
	Size  uint8 // in dwords; zero when it varies, as for lane masks and addresses: see [Target.OperandSize]
	Field Field
	May   Class
}

// Type is the kind of value that an operand holds, which decides how constants are encoded.
type Type uint8

// The operand types.
const (
	B16 Type = iota + 1
	I16
	F16
	BF16
	B32
	F32
	B64 // a 32-bit literal is zero-extended
	I64 // a 32-bit literal is sign-extended
	F64 // a 32-bit literal is the high half
	V2I16
	V2F16
	V2BF16
	V2F32    // a constant is 32 bits, in the low half
	LaneMask // a bit for each lane: one or two dwords
	Tuple    // a constant is 32 bits, repeated
)

// Is16 reports whether a value of the type fills half a register.
func (t Type) Is16() bool { return t >= B16 && t <= BF16 }

// Is64 reports whether a value of the type is one 64-bit number.
func (t Type) Is64() bool { return t >= B64 && t <= F64 }

// IsFloat reports whether the type holds floating-point numbers.
func (t Type) IsFloat() bool {
	return t == F16 || t == BF16 || t == F32 || t == F64 || t >= V2F16 && t <= V2F32
}

// Field is the part an operand plays, named after where the encoding keeps it.
type Field uint8

// The fields.
const (
	FieldDst  Field = iota // also the register that s_cmpk and s_setreg read
	FieldSDst              // a lane mask that a vector instruction writes
	FieldSrc0
	FieldSrc1
	FieldSrc2    // also a lane mask that is read
	FieldLiteral // the constant of madak, madmk and their like
	FieldImm     // the 16 bits of SOPP and SOPK
	FieldAddr    // a vector address
	FieldData
	FieldData1
	FieldAddr1 // and the next three: the further parts of an image address
	FieldAddr2
	FieldAddr3
	FieldAddr4
	FieldSampler
	FieldSAddr // a scalar base address, or a buffer descriptor
	FieldSOffset
	FieldScaleA
	FieldScaleB
	numFields
)

// Class is the set of things that an operand may be, in the most liberal encoding of the most liberal chip.
type Class uint16

// The operand classes.
const (
	MaySGPR Class = 1 << iota
	MayVGPR
	MayAGPR
	MayInline
	MayLiteral
	MayField // a number kept in the instruction word itself
	MayLabel // a branch distance, in dwords from the next instruction, as 16 bits
	MayNegAbs
	Optional

	MayConstant = MayInline | MayLiteral
)
