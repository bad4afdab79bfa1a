package ir

import "strconv"

// Type is a type handle. Equal types have equal handles. Scalars and vectors
// describe themselves; other types are entries of a module's [Types].
type Type uint32

// Kind is the class of a type.
type Kind uint8

// The kinds of type.
const (
	VoidKind Kind = iota
	IntKind
	HalfKind
	BFloatKind
	FloatKind
	DoubleKind
	FP128Kind
	PtrKind
	LabelKind
	MetadataKind
	TokenKind
	StructKind
	ArrayKind
	FuncKind
	TargetKind
	VectorKind
)

// From the low end a handle holds the scalar kind, then either a table index
// or the width (or address space) and the lanes, which are 0 for a scalar.
const (
	kindMask   = 1<<widthShift - 1
	widthShift = 4
	lanesShift = 18
	scalarMask = 1<<lanesShift - 1
)

// The common types.
const (
	Void     = Type(VoidKind)
	I1       = Type(IntKind) | 1<<widthShift
	I8       = Type(IntKind) | 8<<widthShift
	I16      = Type(IntKind) | 16<<widthShift
	I32      = Type(IntKind) | 32<<widthShift
	I64      = Type(IntKind) | 64<<widthShift
	Half     = Type(HalfKind) | 16<<widthShift
	BFloat   = Type(BFloatKind) | 16<<widthShift
	Float    = Type(FloatKind) | 32<<widthShift
	Double   = Type(DoubleKind) | 64<<widthShift
	FP128    = Type(FP128Kind) | 128<<widthShift
	Label    = Type(LabelKind)
	Metadata = Type(MetadataKind)
	Token    = Type(TokenKind)
)

// The AMDGPU address spaces.
const (
	FlatSpace = iota
	GlobalSpace
	RegionSpace
	LocalSpace
	ConstantSpace
	PrivateSpace
	Constant32Space
	BufferFatSpace
	BufferResourceSpace
	BufferStridedSpace
)

// Int returns the integer type of 1 to MaxIntBits bits.
func Int(bits int) Type { return Type(IntKind) | Type(bits)<<widthShift }

// Ptr returns the pointer type of an address space.
func Ptr(addrSpace int) Type { return Type(PtrKind) | Type(addrSpace)<<widthShift }

// Vec returns the vector of 1 to MaxLanes scalars.
func Vec(lanes int, elem Type) Type { return elem&scalarMask | Type(lanes)<<lanesShift }

func (t Type) base() Kind    { return Kind(t & kindMask) }
func (t Type) width() int    { return int(t & scalarMask >> widthShift) }
func (t Type) inTable() bool { return t.base() >= StructKind }

// Kind returns the class of t; it is VectorKind for every vector.
func (t Type) Kind() Kind {
	if t.IsVector() {
		return VectorKind
	}
	return t.base()
}

// IsInt reports whether t is a scalar integer.
func (t Type) IsInt() bool { return t.base() == IntKind && t <= scalarMask }

// IntBits returns the width of an integer or of a vector's integers, and 0 for other types.
func (t Type) IntBits() int {
	if t.base() != IntKind {
		return 0
	}
	return t.width()
}

// IsFloat reports whether t is a scalar of any floating-point format.
func (t Type) IsFloat() bool { return t.base() >= HalfKind && t.base() <= FP128Kind && t <= scalarMask }

// IsPtr reports whether t is a scalar pointer.
func (t Type) IsPtr() bool { return t.base() == PtrKind && t <= scalarMask }

// IsScalar reports whether t is an integer, a float or a pointer.
func (t Type) IsScalar() bool { return t.base() >= IntKind && t.base() <= PtrKind && t <= scalarMask }

// IsVector reports whether t is a vector.
func (t Type) IsVector() bool { return t > scalarMask && !t.inTable() }

// IsAggregate reports whether t is a struct or an array.
func (t Type) IsAggregate() bool { return t.base() == StructKind || t.base() == ArrayKind }

// Elem returns a vector's element type, and any other type itself.
func (t Type) Elem() Type {
	if t.inTable() {
		return t
	}
	return t & scalarMask
}

// Lanes returns a vector's length, and 1 for any other type.
func (t Type) Lanes() int {
	if t.IsVector() {
		return int(t >> lanesShift)
	}
	return 1
}

// WithElem returns the type of t's shape whose scalars are elem.
func (t Type) WithElem(elem Type) Type {
	if t.IsVector() {
		return t&^scalarMask | elem
	}
	return elem
}

// AddrSpace returns the address space of a pointer or a vector of pointers.
func (t Type) AddrSpace() int { return t.width() }

// Bits returns the whole size of a scalar or vector, with pointers as wide as
// on amdgcn, and 0 for other types.
func (t Type) Bits() int {
	width := t.width()
	if t.base() == PtrKind {
		width = pointerBits(width)
	} else if t.inTable() {
		return 0
	}
	return width * max(int(t>>lanesShift), 1)
}

func pointerBits(addrSpace int) int {
	switch addrSpace {
	case RegionSpace, LocalSpace, PrivateSpace, Constant32Space:
		return 32
	case BufferFatSpace:
		return 160
	case BufferResourceSpace:
		return 128
	case BufferStridedSpace:
		return 192
	}
	return 64
}

var kindNames = [...]string{
	VoidKind: "void", IntKind: "integer", HalfKind: "half", BFloatKind: "bfloat", FloatKind: "float",
	DoubleKind: "double", FP128Kind: "fp128", PtrKind: "ptr", LabelKind: "label", MetadataKind: "metadata",
	TokenKind: "token", StructKind: "struct", ArrayKind: "array", FuncKind: "function", TargetKind: "target",
	VectorKind: "vector",
}

func (k Kind) String() string { return kindNames[k&kindMask] }

// String spells a scalar or vector as LLVM does. Of other types it gives only
// the kind; [Types.String] spells them all.
func (t Type) String() string { return string(t.appendTo(nil)) }

func (t Type) appendTo(b []byte) []byte {
	if t == I32 {
		return append(b, "i32"...)
	}
	switch t.Kind() {
	case VectorKind:
		b = strconv.AppendInt(append(b, '<'), int64(t.Lanes()), 10)
		return append(t.Elem().appendTo(append(b, " x "...)), '>')
	case IntKind:
		return strconv.AppendInt(append(b, 'i'), int64(t.width()), 10)
	case PtrKind:
		if t.width() != 0 {
			return append(strconv.AppendInt(append(b, "ptr addrspace("...), int64(t.width()), 10), ')')
		}
	}
	return append(b, t.base().String()...)
}
