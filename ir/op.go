package ir

import "cmp"

//go:generate go run ./internal/gen ops_gen.go ops.txt ops_amdgcn.txt ops_memory.txt

// Op is what a value is; ops.txt describes each. Their numbers and their order mean nothing:
// store their names, and ask for their traits.
type Op uint16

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

// Traits are the classes that an op belongs to.
type Traits uint32

// The traits. A row spells OpMinMax as min-max.
const (
	OpConstant       Traits = 1 << iota
	OpInterned              // a constant of which a body has only one for each value
	OpTerminates            // ends a block
	OpTargets               // has blocks as operands
	OpInteger               // a binary instruction on integers
	OpFloating              // a binary instruction on floats
	OpDivides               // an integer quotient or remainder
	OpShifts                // shl, lshr or ashr
	OpBitwise               // and, or or xor
	OpMinMax                // of two integers
	OpSigned                // takes its integers as signed
	OpCasts                 // a cast instruction
	OpConverts              // makes each lane a number or pointer of another type
	OpRearranges            // an instruction that moves a vector's elements
	OpAccesses              // a load, store, atomic or fence instruction, which has an ordering
	OpCalls                 // is written as a call
	OpIntrinsic             // of a known function
	OpTarget                // of AMDGPU or of the back end itself
	OpLanewise              // does the same to each element of its vectors
	OpDwordwise             // moves a value of any type between lanes, each dword alike
	OpTranscendental        // a root, power, logarithm or trigonometric function
	OpEstimate              // the hardware's own function of one float
	OpReduces               // combines a vector's elements by its base
	OpWaveReduces           // combines the active lanes' values by its base
	OpConstrained           // does its base under strict floating-point rules
	OpMatrix                // multiplies matrices that are spread over a wave
	OpBuffer                // reaches memory through a descriptor
	OpHint                  // only tells optimisers something
	OpIdentity              // returns its first argument
)

// opKind is the part of a row that passes ask for all the time.
type opKind struct {
	traits  Traits
	flags   Flags
	base    Op
	effects Effects
}

const callFlags = FastMath | Tail | MustTail | NoTail

// Describe returns the rest of an op's row.
func (op Op) Describe() *Description { return &descriptions[op] }

// String returns an instruction's keyword, or an intrinsic's name without types.
func (op Op) String() string {
	if int(op) >= NumOps {
		op = Invalid
	}
	return descriptions[op].Name
}

// Is reports whether op has any of the traits.
func (op Op) Is(traits Traits) bool { return opKinds[op].traits&traits != 0 }

// Effects returns what any value with this op may do; [Body.Effects] is more exact.
func (op Op) Effects() Effects { return opKinds[op].effects }

// Base returns the operation that op repeats or refines, or op itself.
func (op Op) Base() Op { return cmp.Or(opKinds[op].base, op) }

// AllowedFlags returns the flags that an instruction with this op may have.
func (op Op) AllowedFlags() Flags { return opKinds[op].flags }

// TakesFastMath reports whether op, on floating-point values, may have fast-math flags.
func (op Op) TakesFastMath() bool { return op.AllowedFlags()&FastMath != 0 }

// IsConst reports whether op is a constant of any kind.
func (op Op) IsConst() bool { return op.Is(OpConstant) }

// IsInst reports whether values with this op belong in blocks.
func (op Op) IsInst() bool { return !op.IsConst() && op != Param && op != Invalid }

// IsTerminator reports whether op ends a block.
func (op Op) IsTerminator() bool { return op.Is(OpTerminates) }

// IsBinary reports whether op is an arithmetic instruction of two operands.
func (op Op) IsBinary() bool { return op.Is(OpInteger | OpFloating) }

// IsCast reports whether op is a cast instruction.
func (op Op) IsCast() bool { return op.Is(OpCasts) }

// IsIntrinsic reports whether op is written as a call of a known function.
func (op Op) IsIntrinsic() bool { return op.Is(OpIntrinsic) }

// IsTargetIntrinsic reports whether op is an intrinsic that belongs to the target.
func (op Op) IsTargetIntrinsic() bool { return op.Is(OpTarget) }

// IsMatrix reports whether op multiplies matrices that are spread over a wave.
func (op Op) IsMatrix() bool { return op.Is(OpMatrix) }

func (op Op) hasTargets() bool { return op.Is(OpTargets) }

// WorkitemID returns the intrinsic that reads a work-item's id in dimension 0, 1 or 2.
func WorkitemID(dim int) Op { return [...]Op{AMDWorkitemIDX, AMDWorkitemIDY, AMDWorkitemIDZ}[dim] }

// WorkgroupID is WorkitemID for the work-group.
func WorkgroupID(dim int) Op { return [...]Op{AMDWorkgroupIDX, AMDWorkgroupIDY, AMDWorkgroupIDZ}[dim] }
