// Package atomics lists the read-modify-write instructions, for the pass that
// selects them and the one that makes loops of the rest.
package atomics

import (
	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/isa"
)

// Forms is one operation in each kind of memory instruction; 0 where no chip has it.
type Forms struct{ Global, Flat, Buffer, LDS, LDSReturning isa.Op }

// The kinds of ir.BufferEffect that are no read-modify-write operation, which stands for itself.
const (
	BufferStore = 100 + iota
	BufferCompareSwap
	BufferLoadToLDS
	BufferVolatileLoad
)

// IsFat reports whether the pointers of an address space are a buffer descriptor and a place in the buffer.
func IsFat(space int) bool { return space == ir.BufferFatSpace || space == ir.BufferStridedSpace }

// Lookup returns the instructions for an operation on a type of one or two dwords.
func Lookup(op ir.RMWOp, t ir.Type) Forms {
	switch {
	case t.Bits() != 32 && t.Bits() != 64, t.IsVector() && op != ir.RMWXchg && t != ir.Vec(2, ir.Half) && t != ir.Vec(2, ir.BFloat):
		return Forms{}
	case op == ir.RMWXchg:
		t = ir.Int(t.Bits())
	}
	for _, r := range rows {
		if r.op == op && r.t == t.Elem() {
			return r.forms
		}
	}
	return Forms{}
}

// In returns the form in which a target would reach an address space. It may lack that instruction.
func (f Forms) In(t *isa.Target, space int) isa.Op {
	switch {
	case IsFat(space):
	case space == ir.LocalSpace || space == ir.RegionSpace:
		return f.LDSReturning
	case space != ir.FlatSpace && t.Has(isa.GlobalInsts):
		return f.Global
	case space == ir.FlatSpace || t.Has(isa.FlatForGlobal) || !t.Has(isa.Addr64):
		return f.Flat
	}
	return f.Buffer
}

var rows = [...]struct {
	op    ir.RMWOp
	t     ir.Type
	forms Forms
}{
	{ir.RMWXchg, ir.I32, Forms{isa.GlobalAtomicSwapB32, isa.FlatAtomicSwapB32, isa.BufferAtomicSwapB32, 0, isa.DsStorexchgRtnB32}},
	{ir.RMWXchg, ir.I64, Forms{isa.GlobalAtomicSwapB64, isa.FlatAtomicSwapB64, isa.BufferAtomicSwapB64, 0, isa.DsStorexchgRtnB64}},
	{ir.RMWAdd, ir.I32, Forms{isa.GlobalAtomicAddU32, isa.FlatAtomicAddU32, isa.BufferAtomicAddU32, isa.DsAddU32, isa.DsAddRtnU32}},
	{ir.RMWAdd, ir.I64, Forms{isa.GlobalAtomicAddU64, isa.FlatAtomicAddU64, isa.BufferAtomicAddU64, isa.DsAddU64, isa.DsAddRtnU64}},
	{ir.RMWSub, ir.I32, Forms{isa.GlobalAtomicSubU32, isa.FlatAtomicSubU32, isa.BufferAtomicSubU32, isa.DsSubU32, isa.DsSubRtnU32}},
	{ir.RMWSub, ir.I64, Forms{isa.GlobalAtomicSubU64, isa.FlatAtomicSubU64, isa.BufferAtomicSubU64, isa.DsSubU64, isa.DsSubRtnU64}},
	{ir.RMWAnd, ir.I32, Forms{isa.GlobalAtomicAndB32, isa.FlatAtomicAndB32, isa.BufferAtomicAndB32, isa.DsAndB32, isa.DsAndRtnB32}},
	{ir.RMWAnd, ir.I64, Forms{isa.GlobalAtomicAndB64, isa.FlatAtomicAndB64, isa.BufferAtomicAndB64, isa.DsAndB64, isa.DsAndRtnB64}},
	{ir.RMWOr, ir.I32, Forms{isa.GlobalAtomicOrB32, isa.FlatAtomicOrB32, isa.BufferAtomicOrB32, isa.DsOrB32, isa.DsOrRtnB32}},
	{ir.RMWOr, ir.I64, Forms{isa.GlobalAtomicOrB64, isa.FlatAtomicOrB64, isa.BufferAtomicOrB64, isa.DsOrB64, isa.DsOrRtnB64}},
	{ir.RMWXor, ir.I32, Forms{isa.GlobalAtomicXorB32, isa.FlatAtomicXorB32, isa.BufferAtomicXorB32, isa.DsXorB32, isa.DsXorRtnB32}},
	{ir.RMWXor, ir.I64, Forms{isa.GlobalAtomicXorB64, isa.FlatAtomicXorB64, isa.BufferAtomicXorB64, isa.DsXorB64, isa.DsXorRtnB64}},
	{ir.RMWMax, ir.I32, Forms{isa.GlobalAtomicMaxI32, isa.FlatAtomicMaxI32, isa.BufferAtomicMaxI32, isa.DsMaxI32, isa.DsMaxRtnI32}},
	{ir.RMWMax, ir.I64, Forms{isa.GlobalAtomicMaxI64, isa.FlatAtomicMaxI64, isa.BufferAtomicMaxI64, isa.DsMaxI64, isa.DsMaxRtnI64}},
	{ir.RMWMin, ir.I32, Forms{isa.GlobalAtomicMinI32, isa.FlatAtomicMinI32, isa.BufferAtomicMinI32, isa.DsMinI32, isa.DsMinRtnI32}},
	{ir.RMWMin, ir.I64, Forms{isa.GlobalAtomicMinI64, isa.FlatAtomicMinI64, isa.BufferAtomicMinI64, isa.DsMinI64, isa.DsMinRtnI64}},
	{ir.RMWUMax, ir.I32, Forms{isa.GlobalAtomicMaxU32, isa.FlatAtomicMaxU32, isa.BufferAtomicMaxU32, isa.DsMaxU32, isa.DsMaxRtnU32}},
	{ir.RMWUMax, ir.I64, Forms{isa.GlobalAtomicMaxU64, isa.FlatAtomicMaxU64, isa.BufferAtomicMaxU64, isa.DsMaxU64, isa.DsMaxRtnU64}},
	{ir.RMWUMin, ir.I32, Forms{isa.GlobalAtomicMinU32, isa.FlatAtomicMinU32, isa.BufferAtomicMinU32, isa.DsMinU32, isa.DsMinRtnU32}},
	{ir.RMWUMin, ir.I64, Forms{isa.GlobalAtomicMinU64, isa.FlatAtomicMinU64, isa.BufferAtomicMinU64, isa.DsMinU64, isa.DsMinRtnU64}},
	{ir.RMWUIncWrap, ir.I32, Forms{isa.GlobalAtomicIncU32, isa.FlatAtomicIncU32, isa.BufferAtomicIncU32, isa.DsIncU32, isa.DsIncRtnU32}},
	{ir.RMWUIncWrap, ir.I64, Forms{isa.GlobalAtomicIncU64, isa.FlatAtomicIncU64, isa.BufferAtomicIncU64, isa.DsIncU64, isa.DsIncRtnU64}},
	{ir.RMWUDecWrap, ir.I32, Forms{isa.GlobalAtomicDecU32, isa.FlatAtomicDecU32, isa.BufferAtomicDecU32, isa.DsDecU32, isa.DsDecRtnU32}},
	{ir.RMWUDecWrap, ir.I64, Forms{isa.GlobalAtomicDecU64, isa.FlatAtomicDecU64, isa.BufferAtomicDecU64, isa.DsDecU64, isa.DsDecRtnU64}},
	{ir.RMWUSubCond, ir.I32, Forms{isa.GlobalAtomicCondSubU32, isa.FlatAtomicCondSubU32, isa.BufferAtomicCondSubU32, isa.DsCondSubU32, isa.DsCondSubRtnU32}},
	{ir.RMWUSubSat, ir.I32, Forms{isa.GlobalAtomicCsubU32, isa.FlatAtomicCsubU32, isa.BufferAtomicCsubU32, isa.DsSubClampU32, isa.DsSubClampRtnU32}},
	{ir.RMWFAdd, ir.Float, Forms{isa.GlobalAtomicAddF32, isa.FlatAtomicAddF32, isa.BufferAtomicAddF32, isa.DsAddF32, isa.DsAddRtnF32}},
	{ir.RMWFAdd, ir.Double, Forms{isa.GlobalAtomicAddF64, isa.FlatAtomicAddF64, isa.BufferAtomicAddF64, isa.DsAddF64, isa.DsAddRtnF64}},
	{ir.RMWFMax, ir.Float, Forms{isa.GlobalAtomicMaxF32, isa.FlatAtomicMaxF32, isa.BufferAtomicMaxF32, isa.DsMaxF32, isa.DsMaxRtnF32}},
	{ir.RMWFMax, ir.Double, Forms{isa.GlobalAtomicMaxF64, isa.FlatAtomicMaxF64, isa.BufferAtomicMaxF64, isa.DsMaxF64, isa.DsMaxRtnF64}},
	{ir.RMWFMin, ir.Float, Forms{isa.GlobalAtomicMinF32, isa.FlatAtomicMinF32, isa.BufferAtomicMinF32, isa.DsMinF32, isa.DsMinRtnF32}},
	{ir.RMWFMin, ir.Double, Forms{isa.GlobalAtomicMinF64, isa.FlatAtomicMinF64, isa.BufferAtomicMinF64, isa.DsMinF64, isa.DsMinRtnF64}},
	{ir.RMWFAdd, ir.Half, Forms{isa.GlobalAtomicPkAddF16, isa.FlatAtomicPkAddF16, isa.BufferAtomicPkAddF16, isa.DsPkAddF16, isa.DsPkAddRtnF16}},        // in pairs
	{ir.RMWFAdd, ir.BFloat, Forms{isa.GlobalAtomicPkAddBf16, isa.FlatAtomicPkAddBf16, isa.BufferAtomicPkAddBf16, isa.DsPkAddBf16, isa.DsPkAddRtnBf16}}, // in pairs
}
