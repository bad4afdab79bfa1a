package atomics

import "github.com/wavepipe/wavepipe/ir"

// Policy is the cache policy operand of a legal buffer or image access. Beside the bits that the
// intrinsics define, it says how an access through a buffer pointer is ordered.
type Policy uint32

// The parts of a policy.
const (
	CacheBits   Policy = 0xff
	NonTemporal Policy = 1 << 8
	// Wraps says that the offset is a pointer's, and so is summed in 32 bits on every chip.
	Wraps    Policy = 1 << 9
	Volatile Policy = 1 << 31

	orderingShift, scopeShift = 12, 16
)

// Ordered returns the policy of an atomic access.
func (p Policy) Ordered(order ir.Ordering, scope ir.Scope) Policy {
	return p | Policy(order)<<orderingShift | Policy(scope)<<scopeShift
}

// Ordering returns what [Policy.Ordered] was given.
func (p Policy) Ordering() (ir.Ordering, ir.Scope) {
	return ir.Ordering(p >> orderingShift & 15), ir.Scope(p >> scopeShift & 0xff)
}
