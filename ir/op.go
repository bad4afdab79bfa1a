package ir

// Op is what a value is. Ops are renumbered between releases: store their names.
type Op uint16

// The parameters, constants and instructions. Comments list the operands.
const (
	Invalid Op = iota
	Param      // Aux is its index

	ConstInt   // at most 64 bits, zero-extended in Aux
	ConstFloat // at most 64 bits, raw in Aux
	Zero       // null, or a vector or aggregate of zeros
	Undef
	Poison
	GlobalAddr     // see Body.GlobalOf
	ConstWide      // an integer or float of more than 64 bits; see Body.Words
	ConstAggregate // the members of a vector, array or struct
	ConstData      // an array of 8, 16, 32 or 64-bit numbers; only in a Const
	ConstExpr      // the operands of Inst.ExprOp
	InlineAsm      // see Body.AsmOf
	MetadataArg    // see Body.MetadataOf

	Ret // the result, if any
	Unreachable
	Br
	CondBr // condition
	Switch // value, then the constant of each case
	Phi    // one value for each edge

	Add
	Sub
	Mul
	UDiv
	SDiv
	URem
	SRem
	Shl
	LShr
	AShr
	And
	Or
	Xor
	FAdd
	FSub
	FMul
	FDiv
	FRem
	FNeg

	Trunc
	ZExt
	SExt
	FPTrunc
	FPExt
	FPToUI
	FPToSI
	UIToFP
	SIToFP
	PtrToInt
	PtrToAddr
	IntToPtr
	BitCast
	AddrSpaceCast

	ICmp
	FCmp
	Select // condition, if true, if false
	Freeze
	ExtractElement // vector, index
	InsertElement  // vector, element, index
	ShuffleVector  // two vectors, constant mask; see Body.ShuffleLane
	ExtractValue   // aggregate, then the indices as i32 constants
	InsertValue    // aggregate, member, then the indices as i32 constants

	Alloca    // number of elements
	GEP       // pointer, indices
	Load      // pointer
	Store     // value, pointer
	AtomicRMW // pointer, value
	CmpXchg   // pointer, expected, new
	Fence
	VAArg // pointer to the list
	Call  // callee, arguments

	firstIntrinsic
)

// NumOps is the length of a table indexed by Op.
const NumOps = int(endTargetOps)

// Effects says what an op does besides computing its result.
type Effects uint8

// The effects.
const (
	Reads       Effects = 1 << iota // may read memory
	Writes                          // may write memory
	SideEffects                     // must stay even if nothing uses it
	Convergent                      // depends on which lanes are active
	Divergent                       // may differ between lanes, whatever its operands
	Uniform                         // is the same in all lanes, whatever its operands
	Commutes                        // its first two operands may be exchanged

	Pure Effects = 0
)

// Removable reports whether an instruction may go once its result is unused.
func (e Effects) Removable() bool { return e&(Writes|SideEffects) == 0 }

type opInfo struct {
	name    string
	sig     string // of an intrinsic
	effects Effects
}

var coreOps = [firstIntrinsic]opInfo{
	Invalid: {name: "invalid"},
	Param:   {name: "parameter"},

	ConstInt:       {name: "integer"},
	ConstFloat:     {name: "float"},
	Zero:           {name: "zeroinitializer"},
	Undef:          {name: "undef"},
	Poison:         {name: "poison"},
	GlobalAddr:     {name: "global"},
	ConstWide:      {name: "wide constant"},
	ConstAggregate: {name: "aggregate"},
	ConstData:      {name: "data"},
	ConstExpr:      {name: "constant expression"},
	InlineAsm:      {name: "asm"},
	MetadataArg:    {name: "metadata"},

	Ret:         {name: "ret", effects: SideEffects},
	Unreachable: {name: "unreachable", effects: SideEffects},
	Br:          {name: "br", effects: SideEffects},
	CondBr:      {name: "br", effects: SideEffects},
	Switch:      {name: "switch", effects: SideEffects},
	Phi:         {name: "phi"},

	Add:  {name: "add", effects: Commutes},
	Sub:  {name: "sub"},
	Mul:  {name: "mul", effects: Commutes},
	UDiv: {name: "udiv"},
	SDiv: {name: "sdiv"},
	URem: {name: "urem"},
	SRem: {name: "srem"},
	Shl:  {name: "shl"},
	LShr: {name: "lshr"},
	AShr: {name: "ashr"},
	And:  {name: "and", effects: Commutes},
	Or:   {name: "or", effects: Commutes},
	Xor:  {name: "xor", effects: Commutes},
	FAdd: {name: "fadd", effects: Commutes},
	FSub: {name: "fsub"},
	FMul: {name: "fmul", effects: Commutes},
	FDiv: {name: "fdiv"},
	FRem: {name: "frem"},
	FNeg: {name: "fneg"},

	Trunc:         {name: "trunc"},
	ZExt:          {name: "zext"},
	SExt:          {name: "sext"},
	FPTrunc:       {name: "fptrunc"},
	FPExt:         {name: "fpext"},
	FPToUI:        {name: "fptoui"},
	FPToSI:        {name: "fptosi"},
	UIToFP:        {name: "uitofp"},
	SIToFP:        {name: "sitofp"},
	PtrToInt:      {name: "ptrtoint"},
	PtrToAddr:     {name: "ptrtoaddr"},
	IntToPtr:      {name: "inttoptr"},
	BitCast:       {name: "bitcast"},
	AddrSpaceCast: {name: "addrspacecast"},

	ICmp:           {name: "icmp"},
	FCmp:           {name: "fcmp"},
	Select:         {name: "select"},
	Freeze:         {name: "freeze"},
	ExtractElement: {name: "extractelement"},
	InsertElement:  {name: "insertelement"},
	ShuffleVector:  {name: "shufflevector"},
	ExtractValue:   {name: "extractvalue"},
	InsertValue:    {name: "insertvalue"},

	Alloca:    {name: "alloca"},
	GEP:       {name: "getelementptr"},
	Load:      {name: "load", effects: Reads},
	Store:     {name: "store", effects: Writes},
	AtomicRMW: {name: "atomicrmw", effects: Reads | Writes | SideEffects | Divergent},
	CmpXchg:   {name: "cmpxchg", effects: Reads | Writes | SideEffects | Divergent},
	Fence:     {name: "fence", effects: Reads | Writes | SideEffects},
	VAArg:     {name: "va_arg", effects: Reads | Writes | Divergent},
	Call:      {name: "call", effects: Reads | Writes | SideEffects | Convergent | Divergent},
}

func (op Op) info() *opInfo {
	switch {
	case op < firstIntrinsic:
		return &coreOps[op]
	case op < firstTargetOp:
		return &genericIntrinsics[op]
	case op < firstWaveOp:
		return &targetIntrinsics[op]
	case op < endTargetOps:
		return &waveIntrinsics[op]
	}
	return &coreOps[Invalid]
}

// String returns an instruction's keyword, or an intrinsic's name without types.
func (op Op) String() string { return op.info().name }

// Effects returns what any value with this op may do; [Body.Effects] is more exact.
func (op Op) Effects() Effects { return op.info().effects }

// IsConst reports whether op is a constant of any kind.
func (op Op) IsConst() bool { return op >= ConstInt && op <= MetadataArg }

// IsInst reports whether values with this op belong in blocks.
func (op Op) IsInst() bool { return op >= Ret }

// IsTerminator reports whether op ends a block.
func (op Op) IsTerminator() bool { return op >= Ret && op <= Switch }

// IsBinary reports whether op is one of Add to FRem.
func (op Op) IsBinary() bool { return op >= Add && op <= FRem }

// IsCast reports whether op is one of Trunc to AddrSpaceCast.
func (op Op) IsCast() bool { return op >= Trunc && op <= AddrSpaceCast }

// IsIntrinsic reports whether op is written as a call of a known function.
func (op Op) IsIntrinsic() bool { return op >= firstIntrinsic && op < endTargetOps }

// IsTargetIntrinsic reports whether op is an intrinsic that belongs to the target.
func (op Op) IsTargetIntrinsic() bool { return op >= firstTargetOp && op < endTargetOps }

// TakesFastMath reports whether op, on floating-point values, may have fast-math flags.
func (op Op) TakesFastMath() bool {
	return op >= FAdd && op <= FNeg || op == FPTrunc || op == FPExt || op == FCmp || op == Select || op == Phi || op >= Call
}

func (op Op) hasTargets() bool { return op >= Br && op <= Phi }

// AllowedFlags returns the flags that an instruction with this op may have.
func (op Op) AllowedFlags() Flags {
	switch op {
	case Add, Sub, Mul, Shl, Trunc:
		return NUW | NSW
	case UDiv, SDiv, LShr, AShr:
		return Exact
	case Or:
		return Disjoint
	case ZExt, UIToFP:
		return NNeg
	case ICmp:
		return SameSign
	case GEP:
		return InBounds | NUSW | NUW
	case Load, Store, AtomicRMW:
		return Volatile
	case CmpXchg:
		return Volatile | Weak
	}
	switch {
	case op >= Call:
		return FastMath | Tail | MustTail | NoTail
	case op.TakesFastMath():
		return FastMath
	}
	return 0
}
