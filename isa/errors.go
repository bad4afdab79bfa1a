package isa

import "errors"

// A fault is a small number, so that a pass may try many instructions without allocating or making them escape.
type fault uint8

func (f fault) Error() string { return faultTexts[f] }

func (f fault) orNil() error {
	if f == 0 {
		return nil
	}
	return f
}

const (
	errOp fault = iota + 1
	errEncoding
	errMissing
	errExtra
	errKind
	errRegister
	errSize
	errAlignment
	errNeedsVCC
	errHalfRange
	errLiteral
	errLiteralWide
	errTwoLiterals
	errConstantBus
	errModifier
	errAttribute
	errControl
	errOffset
	errCache
	errAddress
	errMixedFiles
	errAtomicDst
	errChannels
	errOverlap
	errPairHalf
	errPairBanks
	errTruncated
	errUnknown
	errReserved
	errOperand
)

var faultTexts = [...]string{
	errOp:          "the chip lacks this instruction",
	errEncoding:    "the chip lacks this encoding of the instruction",
	errMissing:     "an operand is missing",
	errExtra:       "there is an operand too many",
	errKind:        "an operand is of a kind that the encoding does not take",
	errRegister:    "the chip lacks a register that is named",
	errSize:        "a register operand has the wrong size",
	errAlignment:   "a register tuple is not aligned",
	errNeedsVCC:    "the lane mask must be vcc in this encoding",
	errHalfRange:   "a 16-bit operand of a 32-bit encoding must be in v0 to v127",
	errLiteral:     "the encoding does not take a literal here",
	errLiteralWide: "a 64-bit constant does not fit a 32-bit literal",
	errTwoLiterals: "there are two different literals",
	errConstantBus: "too many scalar values are read",
	errModifier:    "an operand has a modifier that the encoding does not take",
	errAttribute:   "the instruction has an attribute that it does not take",
	errControl:     "an SDWA, DPP or matrix control is out of range",
	errOffset:      "the offset is out of range",
	errCache:       "the chip lacks these cache bits",
	errAddress:     "the chip lacks this addressing mode",
	errMixedFiles:  "data and result must both be VGPRs or both be AGPRs",
	errAtomicDst:   "a buffer atomic returns its result in its data registers",
	errChannels:    "the operation does not take this channel mask or dimension",
	errOverlap:     "the destination overlaps a source",
	errPairHalf:    "half of a dual-issue pair cannot be encoded alone",
	errPairBanks:   "the halves of a pair use the same register bank",
	errTruncated:   "the instruction is cut short",
	errUnknown:     "unknown instruction",
	errReserved:    "reserved or unsupported bits are set",
	errOperand:     "an operand field has a reserved value",
}

// OutOfRange reports whether an encoder's error is about an instruction's offset, cache bits or controls,
// and so cannot be cured by choosing other operands.
func OutOfRange(err error) bool {
	return errors.Is(err, errControl) || errors.Is(err, errOffset) || errors.Is(err, errCache) || errors.Is(err, errAttribute) ||
		errors.Is(err, errChannels)
}
