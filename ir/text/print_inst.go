package text

import (
	"strconv"
	"strings"

	"github.com/wavepipe/wavepipe/internal/leaf/table"
	"github.com/wavepipe/wavepipe/ir"
)

// localName is how a value or block prints: n as the number n-1, and -n as the nth of names. 0 is not in the function.
type localName int32

// nameLocals numbers what has no name and makes the other names unique.
func (p *printer) nameLocals(f *ir.Func) {
	p.f, p.values, p.blocks = f, table.Sized(p.values, f.NumValues()), table.Sized(p.blocks, f.NumBlocks())
	p.names = p.names[:0]
	p.taken.Reset()
	const many = 128 // from which most values are taken to have names
	unnamed, suffix := localName(0), 0
	choose := func(wanted string) localName {
		if wanted == "" {
			unnamed++
			return unnamed
		}
		if len(p.names) == many {
			p.names = table.Spare(p.names, f.Size()+len(f.Layout))
			p.taken.Reserve(f.Size() + len(f.Layout))
		}
		for name := wanted; ; name = wanted + "." + strconv.Itoa(suffix) {
			if number, isNew := p.taken.Number(name, func(number int32) string { return p.names[number-1] }); isNew {
				p.names = append(p.names, name)
				return -localName(number)
			}
			p.budget.Spend(len(name) / ir.BytesPerStep)
			suffix++
		}
	}
	for _, v := range f.Params {
		p.values[v] = choose(f.ValueName(v))
	}
	for _, b := range f.Layout {
		p.blocks[b] = choose(f.BlockName(b))
		for _, v := range f.Insts(b) {
			if f.Type(v) != ir.Void {
				p.values[v] = choose(f.ValueName(v))
			}
		}
	}
}

// local prints a name from a table. Broken IR prints too, with <badref> for what is missing.
func (p *printer) local(names []localName, i int) *printer {
	switch {
	case i >= len(names) || names[i] == 0:
		return p.put("<badref ").int(i).put(">")
	case names[i] < 0:
		return p.name(p.names[-names[i]-1])
	}
	return p.int(int(names[i] - 1))
}

func (p *printer) label(b ir.Block) *printer { return p.put("label %").local(p.blocks, int(b)) }

func (p *printer) value(v ir.Value) *printer {
	f := p.f
	switch in := f.Inst(v); {
	case !in.Op.IsConst():
		p.put("%").local(p.values, int(v))
	case in.Op == ir.ConstInt || in.Op == ir.ConstFloat:
		p.scalar(in.Type, in.Aux)
	case in.Op == ir.MetadataArg:
		p.metadataOperand(f.MetadataOf(v))
	case in.Op == ir.InlineAsm:
		asm := f.AsmOf(v)
		p.put("asm ").putIf(asm.SideEffect, "sideeffect ").putIf(asm.AlignStack, "alignstack ")
		p.putIf(asm.Intel, "inteldialect ").putIf(asm.Unwind, "unwind ").quoted(asm.Text).put(", ").quoted(asm.Constraints)
	case in.Op == ir.GlobalAddr:
		p.globalName(f.GlobalOf(v))
	case in.Op == ir.Zero || in.Op == ir.Undef || in.Op == ir.Poison:
		p.blank(in.Op, in.Type)
	default:
		p.constant(f.Export(v))
	}
	return p
}

func (p *printer) typedValue(v ir.Value) *printer { return p.typ(p.f.Type(v)).put(" ").value(v) }

// operands prints typed values after a space.
func (p *printer) operands(args []ir.Value) *printer {
	for i, v := range args {
		p.putIf(i > 0, ",").put(" ").typedValue(v)
	}
	return p
}

func (p *printer) body() {
	for i, b := range p.f.Layout {
		if i > 0 || p.blocks[b] < 0 {
			p.putIf(i > 0, "\n").local(p.blocks, int(b)).put(":\n")
		}
		for _, v := range p.f.Insts(b) {
			for _, record := range p.f.DebugRecords(v) {
				p.debugRecord(record)
			}
			p.put("  ").instruction(v)
			p.put("\n")
		}
	}
}

func (p *printer) debugRecord(record ir.DebugRecord) {
	p.put("    #dbg_").put(record.Kind).put("(")
	for i, arg := range record.Args {
		if p.comma(i); !arg.IsList && len(arg.Values) == 0 {
			p.metadataOperand(arg.MD)
			continue
		}
		p.putIf(arg.IsList, "!DIArgList(")
		for j, v := range arg.Values {
			if p.comma(j); p.f.IsConst(v) || p.values[v] != 0 {
				p.typedValue(v)
			} else {
				p.typ(p.f.Type(v)).put(" poison")
			}
		}
		p.putIf(arg.IsList, ")")
	}
	p.put(")\n")
}

// flagWords is in the order in which LLVM prints them; a word uses up its flags.
var flagWords = [...]string{
	"inbounds", "nusw", "nuw", "nsw", "exact", "disjoint", "nneg", "samesign",
	"fast", "reassoc", "nnan", "ninf", "nsz", "arcp", "contract", "afn", "weak", "volatile",
}

var flagsOfWords = func() (flags [len(flagWords)]ir.Flags) {
	for i, word := range flagWords {
		flags[i] = flagNamed(word)
	}
	return flags
}()

func (p *printer) flags(flags ir.Flags) *printer {
	flags &^= ir.Facts | ir.Tail | ir.MustTail | ir.NoTail
	if flags&ir.InBounds != 0 {
		flags |= ir.NUSW
	}
	for i := 0; flags != 0 && i < len(flagWords); i++ {
		if word := flagsOfWords[i]; flags.Has(word) {
			p.put(" ").put(flagWords[i])
			flags &^= word
		}
	}
	return p
}

// printedFlags leaves out fast-math flags where they mean nothing, since LLVM refuses them there.
func (p *printer) printedFlags(in *ir.Inst) ir.Flags {
	if in.Flags&ir.FastMath == 0 || in.Op == ir.FCmp {
		return in.Flags
	}
	t := in.Type
	for t.IsAggregate() && p.m.Types.Len(t) > 0 {
		first := p.m.Types.Member(t, 0)
		if t.Kind() == ir.StructKind && p.m.Types.Member(t, int(p.m.Types.Len(t))-1) != first {
			break
		}
		t = first
	}
	if t.Elem().IsFloat() {
		return in.Flags
	}
	return in.Flags &^ ir.FastMath
}

func (p *printer) instruction(v ir.Value) {
	in := p.f.Inst(v)
	if in.Type != ir.Void {
		p.value(v).put(" = ")
	}
	if in.Op == ir.Call || in.Op.IsIntrinsic() {
		p.call(v)
	} else {
		atomic := (in.Op == ir.Load || in.Op == ir.Store) && in.Ordering() != ir.NotAtomic
		p.put(in.Op.String()).putIf(atomic, " atomic").flags(p.printedFlags(in)).afterOpcode(v)
	}
	if in.Debug != 0 {
		p.put(", !dbg ").nodeRef(in.Debug)
	}
	p.attachments(p.f.Attachments(v), ", ")
	if facts := in.FactWords(); facts != nil {
		p.put(", !" + string(ir.MDFacts) + ` !{!"` + strings.Join(facts, `", !"`) + `"}`)
	}
}

func (p *printer) afterOpcode(v ir.Value) {
	in, args, targets := p.f.Inst(v), p.f.Args(v), p.f.Targets(v)
	switch op := in.Op; {
	case op == ir.ICmp || op == ir.FCmp:
		p.put(" ").put(in.Pred().String())
		fallthrough
	case op.IsBinary():
		p.operands(args[:1]).put(", ").value(args[1])
	case op.IsCast():
		p.operands(args).put(" to ").typ(in.Type)
	case op == ir.Ret && len(args) == 0:
		p.put(" void")
	case op == ir.Br || op == ir.CondBr:
		p.operands(args)
		for i, b := range targets {
			p.putIf(i+len(args) > 0, ",").put(" ").label(b)
		}
	case op == ir.Switch:
		p.operands(args[:1]).put(", ").label(targets[0]).put(" [\n")
		for i := 1; i < len(args); i++ {
			p.put("    ").typedValue(args[i]).put(", ").label(targets[i]).put("\n")
		}
		p.put("  ]")
	case op == ir.Phi:
		p.put(" ").typ(in.Type)
		for i := range min(len(args), len(targets)) {
			p.putIf(i > 0, ",").put(" [ ").value(args[i]).put(", %").local(p.blocks, int(targets[i])).put(" ]")
		}
	case op == ir.ExtractValue:
		p.operands(args[:1]).indices(args[1:])
	case op == ir.InsertValue:
		p.operands(args[:2]).indices(args[2:])
	case op == ir.GEP:
		p.put(" ").typ(in.ElemType()).put(",").operands(args)
	case op == ir.Alloca:
		p.alloca(in, args[0])
	case op == ir.VAArg:
		p.operands(args).put(", ").typ(in.Type)
	case op.Is(ir.OpAccesses):
		p.access(in, args)
	default:
		p.operands(args)
	}
}

func (p *printer) indices(args []ir.Value) {
	for _, v := range args {
		p.put(", ").value(v)
	}
}

func (p *printer) alloca(in *ir.Inst, count ir.Value) {
	p.put(" ").typ(in.ElemType())
	if n, _ := p.f.IntValue(count); n != 1 || p.f.Type(count) != ir.I32 {
		p.put(", ").typedValue(count)
	}
	if p.put(", align ").uint(in.Align()); in.Type.AddrSpace() != 0 {
		p.put(", addrspace(").int(in.Type.AddrSpace()).put(")")
	}
}

func (p *printer) access(in *ir.Inst, args []ir.Value) {
	switch in.Op {
	case ir.Load:
		p.put(" ").typ(in.Type).put(",")
	case ir.AtomicRMW:
		p.put(" ").put(in.RMWOp().String())
	}
	if p.operands(args); in.Ordering() != ir.NotAtomic {
		if in.Scope() != ir.SystemScope {
			p.put(" syncscope(").quoted(in.Scope().String()).put(")")
		}
		p.put(" ").put(in.Ordering().String())
	}
	if in.Op == ir.CmpXchg {
		p.put(" ").put(in.FailureOrdering().String())
	}
	if in.Op != ir.Fence {
		p.put(", align ").uint(in.Align())
	}
}

func (p *printer) call(v ir.Value) {
	f := p.f
	in, args, attrs := f.Inst(v), f.Args(v), f.CallAttrs(v)
	p.putIf(in.Flags.Has(ir.Tail), "tail ").putIf(in.Flags.Has(ir.MustTail), "musttail ").putIf(in.Flags.Has(ir.NoTail), "notail ")
	p.put("call").flags(p.printedFlags(in))
	if in.Op == ir.Call {
		p.callConv(in.CallConv()).attrs(attrs.Ret)
		if space := f.Type(args[0]).AddrSpace(); space != 0 {
			p.put(" addrspace(").int(space).put(")")
		}
		t := in.FuncType()
		if t.Kind() != ir.FuncKind || !p.m.Types.IsVariadic(t) {
			t = in.Type
		}
		p.put(" ").typ(t).put(" ").value(args[0])
		args = args[1:]
	} else {
		name := f.IntrinsicName(v)
		p.declare(name, v)
		p.attrs(attrs.Ret).put(" ").typ(in.Type).put(" @").name(name)
	}
	p.put("(")
	for i, arg := range args {
		p.comma(i).typ(f.Type(arg)).attrs(attrs.Param(i)).put(" ").value(arg)
	}
	p.put(")").group(attrs.Fn)
}

// declare writes the declaration of an intrinsic once. LLVM supplies its attributes.
func (p *printer) declare(name string, v ir.Value) {
	if p.declared[name] || p.m.Lookup(name) != nil {
		return
	}
	p.declared[name] = true
	p.out, p.declarations = p.declarations, p.out
	p.put("declare ").typ(p.f.Type(v)).put(" @").name(name).put("(")
	for i, arg := range p.f.Args(v) {
		p.comma(i).typ(p.f.Type(arg))
	}
	p.put(")\n")
	p.out, p.declarations = p.declarations, p.out
}
