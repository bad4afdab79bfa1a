package isa

// A profile numbers an instruction set. On chips with True16 the next number is the same set with RealTrue16.
type profile uint8

// A form is what a set of chips makes of an operation. All of it is learned from llvm-mc by internal/gen.
type form struct {
	profiles uint32 // a bit for each profile in which this holds
	code     uint16 // opcode of the native encoding
	code64   uint16 // opcode of the VOP3 encoding
	flags    formFlags
	name     string // empty when it is the neutral name
}

type formFlags uint32

const (
	hasNative formFlags = 1 << iota
	hasE64
	hasSDWA
	hasDPP16
	hasDPP8
	hasE64DPP16
	hasE64DPP8
	suffixE32 // the mnemonic is printed with _e32
	suffixE64
	takesClamp
	takesOmod
	takesSel0 // op_sel, and the next two bits for the other sources
	takesSel1
	takesSel2
	takesDstSel
	takesNeg0 // and the next two bits for the other sources
	takesNeg1
	takesNeg2
	takesNegHi0 // or abs of a Mix operation
	takesNegHi1
	takesNegHi2
	takesAbs
	takesLDS
	mustReturn
	mayReturn
	halves // 16-bit operands are halves of registers

	takesOpSel = takesSel0 | takesSel1 | takesSel2 | takesDstSel
)

func (t *Target) selectForms() {
	profile := t.profile + profile(bit(t.Has(RealTrue16)))
	for op := range forms {
		for i := range forms[op] {
			if f := &forms[op][i]; f.profiles>>profile&1 != 0 {
				t.forms[op] = f
			}
		}
	}
}

func (t *Target) flags(op Op) formFlags {
	if !t.HasOp(op) {
		return 0
	}
	return t.forms[op].flags
}

// HasOp reports whether the target has an operation.
func (t *Target) HasOp(op Op) bool { return op < NumOps && t.forms[op] != nil }

// Mnemonic returns the target's own name for an operation, without a suffix for the encoding.
func (t *Target) Mnemonic(op Op) string {
	if !t.HasOp(op) || t.forms[op].name == "" {
		return op.String()
	}
	return t.forms[op].name
}

// HasE32 reports whether a vector operation has a 32-bit encoding on the target.
func (t *Target) HasE32(op Op) bool { return op.Is(VALU) && t.flags(op)&hasNative != 0 }

// HasEncoding reports whether the target has an operation in an encoding.
// For Native, an operation of format VOP1, VOP2 or VOPC must have its 32-bit encoding.
// For a pair encoding it asks whether the operation can be the Y half; see also [Target.CanLeadPair].
func (t *Target) HasEncoding(op Op, enc Encoding) bool {
	if enc.IsPair() {
		return t.canEndPair(op, enc)
	}
	if format := op.Info().Format; enc == Native && (format == FormatVOP3 || format == FormatVOP3P) {
		enc = E64
	}
	return enc <= E64DPP8 && t.flags(op)&(hasNative<<enc) != 0
}

// Takes reports whether the 64-bit encoding of an operation takes all of Clamp, Omod and OpSel that are given.
func (t *Target) Takes(op Op, traits Traits) bool {
	f := t.flags(op)
	return (traits&Clamp == 0 || f&takesClamp != 0) && (traits&Omod == 0 || f&takesOmod != 0) &&
		(traits&OpSel == 0 || f&(takesOpSel|halves) != 0)
}

// TakesNeg reports whether operand i of the 64-bit encoding of an operation takes Neg.
func (t *Target) TakesNeg(op Op, i int) bool {
	field := op.Info().Operands[i].Field
	return field >= FieldSrc0 && field <= FieldSrc2 && t.flags(op)&(takesNeg0<<(field-FieldSrc0)) != 0
}

// TakesAbs reports whether operand i of the 64-bit encoding of an operation takes Abs.
func (t *Target) TakesAbs(op Op, i int) bool { return t.TakesNeg(op, i) && t.flags(op)&takesAbs != 0 }

// AtomicForms reports whether the target has a vector memory atomic with its destination, and without it.
func (t *Target) AtomicForms(op Op) (returning, plain bool) {
	f := t.flags(op)
	return f&mayReturn != 0, f != 0 && f&mustReturn == 0
}
