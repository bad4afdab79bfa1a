package bitcode

import (
	"strconv"

	"github.com/wavepipe/wavepipe/ir"
)

// foreignType stands for a type of another processor. Zig lists them all in every file, so only a use is an error.
const foreignType = ^ir.Type(0)

func (r *reader) typ(id uint64) ir.Type {
	t := at(r.types, id, "type")
	if t == foreignType {
		fail("the floating-point and matrix types of other processors are not supported on AMDGPU")
	}
	return t
}

// valueType returns a type that a value can have.
func (r *reader) valueType(id uint64) ir.Type {
	t := r.typ(id)
	if k := t.Kind(); k == ir.VoidKind || k == ir.LabelKind || k == ir.FuncKind || k == ir.MetadataKind {
		damaged("a value has type " + k.String())
	}
	return t
}

func (r *reader) funcType(id uint64) ir.Type {
	t := r.typ(id)
	if t.Kind() != ir.FuncKind {
		damaged("a function has type " + t.Kind().String())
	}
	return t
}

// The records of the type table.
const (
	typeCount, typeVoid, typeFloat, typeDouble, typeLabel, typeOpaque, typeInt, typeTypedPointer = 1, 2, 3, 4, 5, 6, 7, 8
	typeHalf, typeArray, typeVector, typeFP128, typeMetadata                                     = 10, 11, 12, 14, 16
	typeStruct, typeName, typeNamedStruct, typeFunc, typeToken, typeBFloat                       = 18, 19, 20, 21, 22, 23
	typeX86FP80, typePPCFP128, typeX86MMX, typeX86AMX                                            = 13, 15, 17, 24
	typePointer, typeTarget                                                                      = 25, 26
)

func (r *reader) typeTable(s *stream) {
	const longestSpelling = 1 << 20 // types share their parts, so a few records can spell a huge one
	name, unnamed, spelling := "", 0, map[ir.Type]int{}
	for s.scan() {
		switch s.code {
		case typeCount:
			continue
		case typeX86FP80, typePPCFP128, typeX86MMX, typeX86AMX:
			r.types = append(r.types, foreignType)
			continue
		case typeName:
			name = chars(s.ops)
			continue
		case typeNamedStruct, typeOpaque:
			if name == "" {
				name = strconv.Itoa(unnamed)
				unnamed++
			}
		}
		t := r.typeRecord(&s.record, name)
		length := 1
		switch t.Kind() {
		case ir.ArrayKind:
			length += spelling[r.m.Types.Member(t, 0)]
		case ir.StructKind, ir.FuncKind, ir.TargetKind:
			for _, field := range r.m.Types.Fields(t) {
				length += spelling[field]
			}
		}
		if r.m.Types.Depth(t) > ir.MaxNesting || length > longestSpelling || t.IsAggregate() && r.m.Types.SizeOf(t) > ir.MaxTypeSize {
			fail("a type is too large, or nests deeper than the limit of %d", ir.MaxNesting)
		}
		r.types, name, spelling[t] = append(r.types, t), "", length
	}
}

func (r *reader) typeList(ids []uint64, each func(uint64) ir.Type) []ir.Type {
	list := make([]ir.Type, len(ids))
	for i, id := range ids {
		list[i] = each(id)
	}
	return list
}

func (r *reader) typeRecord(rec *record, name string) ir.Type {
	types := r.m.Types
	switch rec.code {
	case typeVoid:
		return ir.Void
	case typeHalf:
		return ir.Half
	case typeBFloat:
		return ir.BFloat
	case typeFloat:
		return ir.Float
	case typeDouble:
		return ir.Double
	case typeFP128:
		return ir.FP128
	case typeLabel:
		return ir.Label
	case typeMetadata:
		return ir.Metadata
	case typeToken:
		return ir.Token
	case typeInt:
		bits := rec.next()
		if bits == 0 || bits > ir.MaxIntBits {
			fail("an integer type has 1 to %d bits, not %d", ir.MaxIntBits, bits)
		}
		return ir.Int(int(bits))
	case typeTypedPointer:
		rec.next()
		return ir.Ptr(addrSpace(rec.optional()))
	case typePointer:
		return ir.Ptr(addrSpace(rec.next()))
	case typeArray:
		return types.Array(rec.next(), r.valueType(rec.next()))
	case typeVector:
		lanes, elem := rec.next(), r.typ(rec.next())
		if lanes == 0 || lanes > ir.MaxLanes || !elem.IsScalar() || rec.optional() != 0 {
			fail("a vector has a fixed number of scalars, from 1 to %d", ir.MaxLanes)
		}
		return ir.Vec(int(lanes), elem)
	case typeOpaque:
		return types.Opaque(name)
	case typeStruct, typeNamedStruct:
		return types.NamedStruct(name, rec.next() != 0, r.typeList(rec.rest(), r.valueType)...)
	case typeFunc:
		variadic, result := rec.next() != 0, rec.next()
		orMetadata := func(id uint64) ir.Type {
			if r.typ(id) == ir.Metadata {
				return ir.Metadata
			}
			return r.valueType(id)
		}
		if r.typ(result) != ir.Void {
			r.valueType(result)
		}
		return types.Func(r.typ(result), r.typeList(rec.rest(), orMetadata), variadic)
	case typeTarget:
		params := r.typeList(rec.take(rec.next()), r.typ)
		var ints []uint32
		for _, n := range rec.rest() {
			ints = append(ints, uint32(n))
		}
		return types.Target(name, params, ints)
	}
	fail("type code %d is not supported on AMDGPU", rec.code)
	return ir.Void
}
