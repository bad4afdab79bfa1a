package llir

import (
	"fmt"
	"math"
	"math/big"
	"slices"

	"github.com/llir/llvm/ir/constant"
	"github.com/llir/llvm/ir/types"

	"github.com/wavepipe/wavepipe/ir"
)

func pointer(to types.Type, space int) *types.PointerType {
	return &types.PointerType{ElemType: to, AddrSpace: types.AddrSpace(space)}
}

func (x *exporter) typeList(list []ir.Type) (out []types.Type) {
	for _, t := range list {
		out = append(out, x.typ(t))
	}
	return out
}

func (x *exporter) typ(t ir.Type) types.Type {
	if x.types[t] == nil {
		x.types[t] = x.newType(t)
	}
	return x.types[t]
}

func (x *exporter) newType(t ir.Type) types.Type {
	table := x.m.Types
	switch t.Kind() {
	case ir.VoidKind:
		return types.Void
	case ir.IntKind:
		return types.NewInt(uint64(t.Bits()))
	case ir.HalfKind:
		return types.Half
	case ir.FloatKind:
		return types.Float
	case ir.DoubleKind:
		return types.Double
	case ir.MetadataKind:
		return types.Metadata
	case ir.PtrKind:
		return pointer(types.I8, t.AddrSpace())
	case ir.VectorKind:
		return types.NewVector(uint64(t.Lanes()), x.typ(t.Elem()))
	case ir.ArrayKind:
		return types.NewArray(table.Len(t), x.typ(table.Member(t, 0)))
	case ir.FuncKind:
		return &types.FuncType{RetType: x.typ(table.Result(t)), Params: x.typeList(table.Params(t)), Variadic: table.IsVariadic(t)}
	case ir.StructKind:
		s := &types.StructType{Fields: x.typeList(table.Fields(t)), Packed: table.IsPacked(t), Opaque: !table.IsSized(t) && table.Len(t) == 0}
		if table.Name(t) != "" {
			x.out.NewTypeDef(table.Name(t), s)
		}
		return s
	}
	refuse("the type " + table.String(t))
	return nil
}

// exactFloat is a number that llir would not print bit for bit, such as a NaN with a payload.
type exactFloat struct {
	*constant.Float
	text string
}

func (c exactFloat) Ident() string  { return c.text }
func (c exactFloat) String() string { return c.Typ.String() + " " + c.text }

func floatConstant(t *types.FloatType, c *ir.Const) constant.Constant {
	value := ir.FloatFromBits(c.Type, c.Bits)
	plain, text := constant.NewFloat(t, value), fmt.Sprintf("0x%016X", math.Float64bits(value))
	if c.Type == ir.Half {
		text = fmt.Sprintf("0xH%04X", c.Bits)
	}
	if exponent := ir.FloatBits(c.Type, math.Inf(1)); math.IsNaN(value) || c.Bits&exponent == 0 && c.Bits != 0 {
		return exactFloat{plain, text}
	}
	return plain
}

func intConstant(t *types.IntType, words ...uint64) *constant.Int {
	n := new(big.Int)
	for _, word := range slices.Backward(words) {
		n.Lsh(n, 64).Or(n, new(big.Int).SetUint64(word))
	}
	if t.BitSize > 1 && n.Bit(int(t.BitSize)-1) != 0 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(t.BitSize)))
	}
	return &constant.Int{Typ: t, X: n}
}

func castConstant(c constant.Constant, t types.Type) constant.Constant {
	if c.Type().Equal(t) {
		return c
	}
	return constant.NewBitCast(c, t)
}

func (x *exporter) constant(c *ir.Const) constant.Constant {
	return castConstant(x.typedConstant(c), x.typ(c.Type))
}

// typedConstant may give a pointer any pointee.
func (x *exporter) typedConstant(c *ir.Const) constant.Constant {
	t, args := x.typ(c.Type), make([]constant.Constant, len(c.Args))
	for i, arg := range c.Args {
		args[i] = x.constant(arg)
	}
	switch c.Op {
	case ir.ConstInt:
		return intConstant(t.(*types.IntType), c.Bits)
	case ir.ConstWide:
		return intConstant(t.(*types.IntType), c.Words...)
	case ir.ConstFloat:
		return floatConstant(t.(*types.FloatType), c)
	case ir.Zero:
		if c.Type.IsPtr() {
			return constant.NewNull(t.(*types.PointerType))
		}
		return constant.NewZeroInitializer(t)
	case ir.Undef:
		return constant.NewUndef(t)
	case ir.Poison:
		return constant.NewPoison(t)
	case ir.GlobalAddr:
		return x.globals[c.Global]
	case ir.ConstData:
		elem := x.m.Types.Member(c.Type, 0)
		if elem == ir.I8 {
			return constant.NewCharArray([]byte(c.Data))
		}
		op := map[bool]ir.Op{true: ir.ConstFloat, false: ir.ConstInt}[elem.IsFloat()]
		for i := range int(x.m.Types.Len(c.Type)) {
			args = append(args, x.constant(&ir.Const{Op: op, Type: elem, Bits: c.DataElem(i, elem.Bits()/8)}))
		}
		fallthrough
	case ir.ConstAggregate:
		switch t := t.(type) {
		case *types.VectorType:
			return constant.NewVector(t, args...)
		case *types.StructType:
			return constant.NewStruct(t, args...)
		}
		return constant.NewArray(t.(*types.ArrayType), args...)
	case ir.GEP:
		if c.Type.IsPtr() {
			return x.constantGEP(c, args)
		}
	case ir.Trunc:
		return constant.NewTrunc(args[0], t)
	case ir.PtrToInt:
		return constant.NewPtrToInt(args[0], t)
	case ir.IntToPtr:
		return constant.NewIntToPtr(args[0], t)
	case ir.BitCast:
		return constant.NewBitCast(args[0], t)
	case ir.AddrSpaceCast:
		return constant.NewAddrSpaceCast(args[0], t)
	case ir.Add:
		return &constant.ExprAdd{X: args[0], Y: args[1], OverflowFlags: overflowFlags(c.Flags)}
	case ir.Sub:
		return &constant.ExprSub{X: args[0], Y: args[1], OverflowFlags: overflowFlags(c.Flags)}
	case ir.Xor:
		return constant.NewXor(args[0], args[1])
	}
	refuse("the constant expression " + c.Op.String())
	return nil
}

// flaggedGEP is a constant address with flags that llir does not have.
type flaggedGEP struct {
	*constant.ExprGetElementPtr
	flags string
}

func (c flaggedGEP) Ident() string {
	plain := *c.ExprGetElementPtr
	plain.InBounds = false
	return "getelementptr" + c.flags + plain.Ident()[len("getelementptr"):]
}

func (c flaggedGEP) String() string { return c.Type().String() + " " + c.Ident() }

func (x *exporter) constantGEP(c *ir.Const, args []constant.Constant) constant.Constant {
	elem := x.typ(c.ElemType)
	gep := constant.NewGetElementPtr(elem, castConstant(x.typedConstant(c.Args[0]), pointer(elem, c.Type.AddrSpace())), args[1:]...)
	flags := ""
	if gep.InBounds = c.Flags.Has(ir.InBounds); gep.InBounds {
		flags = " inbounds"
	} else if c.Flags.Has(ir.NUSW) {
		flags = " nusw"
	}
	if c.Flags.Has(ir.NUW) {
		flags += " nuw"
	}
	if flags == "" || flags == " inbounds" {
		return gep
	}
	return flaggedGEP{gep, flags}
}
