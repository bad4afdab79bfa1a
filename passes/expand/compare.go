package expand

import (
	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/passes/internal/callconv"
)

// No library for the device has memcmp or bcmp, which clang calls for __builtin_memcmp and for the == of plain structs.

// comparesMemory reports whether a call is of one of those, left undefined.
func (e *expander) comparesMemory(v value) bool {
	f, callee := e.f, e.f.Callee(v)
	return callee != nil && (callee.Name == "memcmp" || callee.Name == "bcmp") && callee.IsDeclaration() &&
		f.Type(v) == ir.I32 && len(f.Args(v)) == 4 && f.Type(f.Arg(v, 1)).IsPtr() && f.Type(f.Arg(v, 2)).IsPtr() &&
		f.Type(f.Arg(v, 3)).IsInt() && !f.CallAttrs(v).Fn.Has("nobuiltin") && !f.Attrs.Fn.Has("no-builtins")
}

// compareMemory orders a few bytes as big-endian dwords, and any others one at a time up to the first that differs.
func (e *expander) compareMemory(v value) value {
	const mostUnrolled = 32
	f, length := e.f, e.resize(e.f.Arg(v, 3), ir.I64)
	both := func(t ir.Type, offset value, known uint64) (pieces [2]value) {
		for i := range pieces {
			align := callconv.CommonAlign(max(f.CallAttrs(v).Param(i).Int(ir.AttrAlign), 1), known)
			pieces[i] = e.resize(e.Load(t, e.PtrAdd(f.Arg(v, 1+i), offset), align), ir.I32)
		}
		return pieces
	}
	zero := f.Zero(ir.I32)
	if n, constant := f.IntValue(f.Arg(v, 3)); constant && n <= mostUnrolled {
		first := [2]value{zero, zero} // of the dwords that differ
		for end := n; end > 0; {
			start := (end - 1) &^ 3
			pieces := both(ir.Int(int(8*(end-start))), f.ConstInt(ir.I64, start), start)
			differ := e.Cmp(ir.IntNE, pieces[0], pieces[1])
			for i := range first {
				if first[i] = e.Select(differ, pieces[i], first[i]); end == n {
					first[i] = pieces[i]
				}
			}
			end = start
		}
		return e.Emit(ir.UCmp, ir.I32, e.Op(ir.Bswap, first[0]), e.Op(ir.Bswap, first[1]))
	}
	return e.branch(e.Cmp(ir.IntNE, length, f.Zero(ir.I64)), func() (difference value) {
		e.loop([]value{f.Zero(ir.I64)}, func(carried []value) ([]value, value) {
			bytes, next := both(ir.I8, carried[0], 1), e.Op(ir.Add, carried[0], f.ConstInt(ir.I64, 1))
			difference = e.Op(ir.Sub, bytes[0], bytes[1])
			return []value{next}, e.Op(ir.And, e.Cmp(ir.IntEQ, difference, zero), e.Cmp(ir.IntNE, next, length))
		})
		return difference
	}, just(zero))
}
