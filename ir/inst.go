package ir

import "math/bits"

// Value names a parameter, constant or instruction of one function; 0 is none.
type Value uint32

// Block names a basic block of one function; 0 is none.
type Block uint32

// Inst is the record behind a Value. It holds no pointers. A *Inst is valid
// only until the next value is made.
type Inst struct {
	Op    Op
	Flags Flags
	Type  Type
	Block Block // 0 for parameters, constants and instructions never placed

	firstArg, numArgs uint32

	// Aux holds the bits of a scalar constant and the index of a parameter.
	// What it holds for other ops is reached through accessors.
	Aux uint64
	Position

	extra uint32
}

// Flags are the yes-or-no properties of an instruction.
type Flags uint32

// The flags. An inbounds GEP has both InBounds and NUSW.
const (
	NUW Flags = 1 << iota
	NSW
	Exact
	Disjoint
	NNeg
	SameSign
	InBounds
	NUSW
	Reassoc
	NoNaNs
	NoInfs
	NoSignedZeros
	AllowReciprocal
	AllowContract
	ApproxFunc
	Volatile
	Weak
	Tail
	MustTail
	NoTail

	// FastMath is all the fast-math flags.
	FastMath = Reassoc | NoNaNs | NoInfs | NoSignedZeros | AllowReciprocal | AllowContract | ApproxFunc
)

// Has reports whether all of want are set.
func (f Flags) Has(want Flags) bool { return f&want == want }

// The bytes of Aux. A type takes the upper four.
const (
	auxPred     = 0
	auxAlign    = 0
	auxOrdering = 8
	auxScope    = 16
	auxFailure  = 24
	auxRMW      = 24
	auxType     = 32
)

func (in *Inst) auxByte(at uint) uint8       { return uint8(in.Aux >> at) }
func (in *Inst) setAuxByte(at uint, b uint8) { in.Aux = in.Aux&^(0xff<<at) | uint64(b)<<at }

// Pred returns the predicate of an ICmp or FCmp.
func (in *Inst) Pred() Pred { return Pred(in.auxByte(auxPred)) }

// SetPred sets the predicate of an ICmp or FCmp.
func (in *Inst) SetPred(p Pred) { in.setAuxByte(auxPred, uint8(p)) }

// Align returns the alignment in bytes of a Load, Store, AtomicRMW, CmpXchg or Alloca.
func (in *Inst) Align() uint64 { return 1 << in.auxByte(auxAlign) }

// SetAlign sets the alignment to the largest power of two that divides bytes, or to 1 for 0.
func (in *Inst) SetAlign(bytes uint64) {
	in.setAuxByte(auxAlign, uint8(bits.TrailingZeros64(bytes)&63))
}

// Ordering returns the ordering of a Load, Store, AtomicRMW, Fence or successful CmpXchg.
func (in *Inst) Ordering() Ordering { return Ordering(in.auxByte(auxOrdering)) }

// SetOrdering sets what Ordering returns.
func (in *Inst) SetOrdering(o Ordering) { in.setAuxByte(auxOrdering, uint8(o)) }

// FailureOrdering returns the ordering of a CmpXchg that fails.
func (in *Inst) FailureOrdering() Ordering { return Ordering(in.auxByte(auxFailure)) }

// SetFailureOrdering sets what FailureOrdering returns.
func (in *Inst) SetFailureOrdering(o Ordering) { in.setAuxByte(auxFailure, uint8(o)) }

// Scope returns the synchronization scope of an atomic instruction.
func (in *Inst) Scope() Scope { return Scope(in.auxByte(auxScope)) }

// SetScope sets what Scope returns.
func (in *Inst) SetScope(s Scope) { in.setAuxByte(auxScope, uint8(s)) }

// RMWOp returns the operation of an AtomicRMW.
func (in *Inst) RMWOp() RMWOp { return RMWOp(in.auxByte(auxRMW)) }

// SetRMWOp sets what RMWOp returns.
func (in *Inst) SetRMWOp(op RMWOp) { in.setAuxByte(auxRMW, uint8(op)) }

// ElemType returns the source type of a GEP, constant or not, or what an Alloca holds.
func (in *Inst) ElemType() Type { return Type(in.Aux >> auxType) }

// SetElemType sets what ElemType returns.
func (in *Inst) SetElemType(t Type) { in.Aux = uint64(uint32(in.Aux)) | uint64(t)<<auxType }

// FuncType returns the function type of a Call.
func (in *Inst) FuncType() Type { return in.ElemType() }

// SetFuncType sets what FuncType returns.
func (in *Inst) SetFuncType(t Type) { in.SetElemType(t) }

// CallConv returns the calling convention of a Call.
func (in *Inst) CallConv() CallConv { return CallConv(in.Aux) }

// SetCallConv sets what CallConv returns.
func (in *Inst) SetCallConv(cc CallConv) { in.Aux = in.Aux&^0xffff | uint64(cc) }

// ExprOp returns the operation of a ConstExpr.
func (in *Inst) ExprOp() Op { return Op(in.Aux) }

// NumArgs returns the number of value operands.
func (in *Inst) NumArgs() int { return int(in.numArgs) }
