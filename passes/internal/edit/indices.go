package edit

import "github.com/wavepipe/wavepipe/ir"

// Indices calls visit with each variable index of a scalar GEP and its scale, and returns the constant part in 64 bits.
func Indices(f *ir.Func, gep ir.Value, visit func(index ir.Value, scale int64)) (offset int64) {
	types, t := f.Module.Types, f.Inst(gep).ElemType()
	for i, index := range f.Args(gep)[1:] {
		n, constant := f.SignedValue(index)
		if i > 0 && t.Kind() == ir.StructKind {
			offset, t = offset+int64(types.FieldOffset(t, int(n))), types.Member(t, int(n))
			continue
		}
		if i > 0 {
			t = types.Member(t, 0)
		}
		if scale := int64(types.SizeOf(t)); constant {
			offset += n * scale
		} else {
			visit(index, scale)
		}
	}
	return offset
}
