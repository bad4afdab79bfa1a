// Package mark names the notes that back-end passes leave on IR values for one another.
// Notes are not printed, so the absence of each must be the safe answer.
package mark

import "github.com/wavepipe/wavepipe/ir"

const (
	// Uniform is on a value that is the same in all active lanes.
	Uniform = ir.Mark0

	// Unclobbered is on a load of memory that the kernel has not written so far.
	Unclobbered = ir.Mark1
	// Invariant is on a load of memory that nothing writes while the kernel runs.
	Invariant = ir.Mark2
	// NonTemporal is on an access that should not stay in the caches.
	NonTemporal = ir.Mark3

	// Unsigned24 and Signed24 are on a multiplication whose factors fit 24 bits.
	Unsigned24 = ir.Mark1
	Signed24   = ir.Mark2

	// Estimate is on the conversion to integer that a division starts from, all of whose later steps the scalar unit can do.
	Estimate = ir.Mark1

	// Based is on an addition whose first operand is an address, and whose second is an offset.
	Based = ir.Mark1

	// Variable is on the constant that stands for the address of an LDS variable.
	Variable = ir.Mark1
)

// Object returns the number of the allocation that an access touches, or 0 if that is unknown.
func Object(in *ir.Inst) uint8 { return uint8(in.ElemType()) }

// SetObject sets what Object returns.
func SetObject(in *ir.Inst, object uint8) { in.SetElemType(ir.Type(object)) }

// IsUniform reports whether a value is known to be the same in all active lanes.
func IsUniform(in *ir.Inst) bool { return in.Flags&Uniform != 0 || in.Op.IsConst() }

// Address returns the pointer of a load, store or atomic operation, or 0 for other values.
func Address(f *ir.Body, v ir.Value) ir.Value {
	switch f.Op(v) {
	case ir.Load, ir.AtomicRMW, ir.CmpXchg:
		return f.Arg(v, 0)
	case ir.Store:
		return f.Arg(v, 1)
	}
	return 0
}
