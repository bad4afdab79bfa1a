package machine

// Rules are what a subtarget adds to instruction selection, beyond the rows of ir/ops.txt and the selector's own rules.
type Rules struct {
	// Patterns are tried first, in order. Each reads "TYPE pattern => instruction sources", as in
	//
	//	i32 add(mul(x, 3), y) => v_mad_u32_u24 x, 3, y
	//
	// A pattern is an operation of legalized IR with its operands, one of the variables x, y, z and w, or
	// a constant. It covers an inner operation only if that is in the same block and nothing else reads it.
	Patterns []string
	// Intrinsics are further rows, in the notation of ir/ops.txt.
	Intrinsics []string
}
