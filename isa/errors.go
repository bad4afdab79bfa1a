package isa

// A fault is a constant, so that a pass may try many instructions without allocating.
type fault string

func (f fault) Error() string { return string(f) }

const (
	errOp          fault = "the chip lacks this instruction"
	errEncoding    fault = "the chip lacks this encoding of the instruction"
	errMissing     fault = "an operand is missing"
	errExtra       fault = "there is an operand too many"
	errKind        fault = "an operand is of a kind that the encoding does not take"
	errRegister    fault = "the chip lacks a register that is named"
	errSize        fault = "a register operand has the wrong size"
	errAlignment   fault = "a register tuple is not aligned"
	errNeedsVCC    fault = "the lane mask must be vcc in this encoding"
	errHalfRange   fault = "a 16-bit operand of a 32-bit encoding must be in v0 to v127"
	errLiteral     fault = "the encoding does not take a literal here"
	errLiteralWide fault = "a 64-bit constant does not fit a 32-bit literal"
	errTwoLiterals fault = "there are two different literals"
	errConstantBus fault = "too many scalar values are read"
	errModifier    fault = "an operand has a modifier that the encoding does not take"
	errAttribute   fault = "the instruction has an attribute that it does not take"
	errControl     fault = "an SDWA, DPP or matrix control is out of range"
	errOffset      fault = "the offset is out of range"
	errCache       fault = "the chip lacks these cache bits"
	errAddress     fault = "the chip lacks this addressing mode"
	errMixedFiles  fault = "data and result must both be VGPRs or both be AGPRs"
	errAtomicDst   fault = "a buffer atomic returns its result in its data registers"
	errOverlap     fault = "the destination overlaps a source"
	errPairHalf    fault = "half of a dual-issue pair cannot be encoded alone"
	errPairBanks   fault = "the halves of a pair use the same register bank"

	errTruncated fault = "the instruction is cut short"
	errUnknown   fault = "unknown instruction"
	errReserved  fault = "reserved or unsupported bits are set"
	errOperand   fault = "an operand field has a reserved value"
)
