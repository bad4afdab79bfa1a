package llir

import (
	"reflect"
	"strings"

	llvm "github.com/llir/llvm/ir"
	"github.com/llir/llvm/ir/constant"
	"github.com/llir/llvm/ir/enum"
	"github.com/llir/llvm/ir/metadata"
	"github.com/llir/llvm/ir/types"
	"github.com/llir/llvm/ir/value"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/ir/cfg"
)

// bodyExporter builds blocks in reverse postorder, so that only phis meet values that are not built yet.
type bodyExporter struct {
	*exporter
	f      *ir.Func
	values []value.Value
	blocks []*llvm.Block
	block  *llvm.Block // being filled
	names  map[string]bool
}

func (x *exporter) body(f *ir.Func, out *llvm.Func) {
	b := &bodyExporter{x, f, make([]value.Value, f.NumValues()), make([]*llvm.Block, f.NumBlocks()), nil, map[string]bool{}}
	for i, param := range f.Params {
		b.values[param] = out.Params[i]
		b.name(out.Params[i], f.ValueName(param))
	}
	for _, block := range f.Layout {
		b.blocks[block] = out.NewBlock("")
		b.name(b.blocks[block], f.BlockName(block))
	}
	var g cfg.Graph[ir.Block]
	g.Build(f.NumBlocks(), f.Entry(), f.Succs)
	order := g.RPO
	for _, block := range f.Layout {
		if !g.Reachable(block) {
			order = append(order, block)
		}
	}
	for _, block := range order {
		b.block = b.blocks[block]
		for _, v := range f.Insts(block) {
			b.finish(v, b.instruction(v))
		}
	}
	for _, block := range order {
		for _, v := range f.Phis(block) {
			b.incoming(v)
		}
	}
}

func (b *bodyExporter) name(of value.Named, name string) {
	if !b.names[name] && strings.Trim(name, "-0123456789") != "" {
		b.names[name] = true
		of.SetName(name)
	}
}

func (b *bodyExporter) incoming(v ir.Value) {
	phi, byBlock := b.values[v].(*llvm.InstPhi), map[ir.Block]value.Value{}
	for i, from := range b.f.Targets(v) {
		if b.block = b.blocks[from]; byBlock[from] == nil {
			byBlock[from] = b.arg(v, i)
		}
		phi.Incs = append(phi.Incs, llvm.NewIncoming(byBlock[from], b.block))
	}
}

// as returns v with a type, which differs from its own at most in a pointee.
func (b *bodyExporter) as(v ir.Value, t types.Type) value.Value {
	switch f := b.f; {
	case f.Op(v) == ir.MetadataArg:
		return &metadata.Value{Value: b.field(f.MetadataOf(v))}
	case f.Op(v) == ir.InlineAsm:
		asm := f.AsmOf(v)
		if asm.Unwind {
			refuse("inline assembly that unwinds")
		}
		return &llvm.InlineAsm{Asm: asm.Text, Constraint: asm.Constraints, Typ: t, SideEffect: asm.SideEffect, AlignStack: asm.AlignStack, IntelDialect: asm.Intel}
	case f.IsConst(v):
		return castConstant(b.typedConstant(f.Export(v)), t)
	case b.values[v] == nil: // in code that never runs
		return constant.NewPoison(t)
	case b.values[v].Type().Equal(t):
		return b.values[v]
	}
	return b.block.NewBitCast(b.values[v], t)
}

func (b *bodyExporter) arg(v ir.Value, i int) value.Value {
	arg := b.f.Arg(v, i)
	return b.as(arg, b.typ(b.f.Type(arg)))
}

// address returns operand i of v as a pointer to a type.
func (b *bodyExporter) address(v ir.Value, i int, to ir.Type) value.Value {
	arg := b.f.Arg(v, i)
	var t types.Type = pointer(b.typ(to), b.f.Type(arg).AddrSpace())
	if shape := b.f.Type(arg); shape.IsVector() {
		t = types.NewVector(uint64(shape.Lanes()), t)
	}
	return b.as(arg, t)
}

func overflowFlags(flags ir.Flags) (list []enum.OverflowFlag) {
	if flags.Has(ir.NUW) {
		list = append(list, enum.OverflowFlagNUW)
	}
	if flags.Has(ir.NSW) {
		list = append(list, enum.OverflowFlagNSW)
	}
	return list
}

func mathFlags(flags ir.Flags) (list []enum.FastMathFlag) {
	for i, flag := range [...]enum.FastMathFlag{
		enum.FastMathFlagReassoc, enum.FastMathFlagNNaN, enum.FastMathFlagNInf, enum.FastMathFlagNSZ,
		enum.FastMathFlagARcp, enum.FastMathFlagContract, enum.FastMathFlagAFn,
	} {
		if flags.Has(ir.Reassoc << i) {
			list = append(list, flag)
		}
	}
	return list
}

// finish gives an instruction its name, flags and metadata. Llir's fifty instruction types
// have fields of the same names and no methods to set them.
func (b *bodyExporter) finish(v ir.Value, built llvm.LLStringer) {
	if named, ok := built.(value.Named); ok {
		b.values[v] = named
		b.name(named, b.f.ValueName(v))
	}
	if len(b.f.DebugRecords(v)) > 0 {
		refuse("debug records; build without -g")
	}
	in, fields := b.f.Inst(v), reflect.ValueOf(built).Elem()
	left := in.Flags &^ (ir.Facts | ir.Tail | ir.MustTail | ir.NoTail)
	set := func(name string, flags ir.Flags, to any) {
		if left&flags == 0 {
			return
		}
		if field := fields.FieldByName(name); field.IsValid() {
			field.Set(reflect.ValueOf(to))
			left &^= flags
		}
	}
	set("OverflowFlags", ir.NUW|ir.NSW, overflowFlags(left))
	set("FastMathFlags", ir.FastMath, mathFlags(left))
	set("Exact", ir.Exact, true)
	set("Volatile", ir.Volatile, true)
	set("Weak", ir.Weak, true)
	if left.Has(ir.InBounds) {
		set("InBounds", ir.InBounds|ir.NUSW, true)
	}
	attached, align := b.attachments(b.f.Attachments(v)), uint64(0)
	if (in.Op == ir.AtomicRMW || in.Op == ir.CmpXchg) && in.Align() != b.m.Types.StoreSize(b.f.Type(b.f.Arg(v, 1))) {
		align = in.Align()
	}
	if left != 0 || align != 0 {
		kept := &metadata.Tuple{MetadataID: -1, Fields: []metadata.Field{intConstant(types.I32, uint64(left)), intConstant(types.I64, align)}}
		attached = append(attached, &metadata.Attachment{Name: keptKind, Node: kept})
	}
	if len(attached) > 0 {
		fields.FieldByName("Metadata").Set(reflect.ValueOf(attached))
	}
}
