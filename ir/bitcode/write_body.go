package bitcode

import (
	"github.com/wavepipe/wavepipe/ir"
)

// encoder writes one function's body.
type encoder struct {
	*writer
	f       *ir.Func
	b       *bitWriter
	numbers []uint64 // of the values, counted from 1
	blocks  []uint64
	next    uint64 // the number of the next result
	ops     []uint64

	locals        *bitWriter // the metadata that names values of the function
	localMetadata numbering[string]
}

func (w *writer) function(f *ir.Func) *bitWriter {
	e := &encoder{writer: w, f: f, b: newBlock(), locals: newBlock()}
	e.b.record(declareBlocks, uint64(len(f.Layout)))
	first := e.numberValues()
	for v := range instructions(f) {
		for _, record := range f.DebugRecords(v) {
			e.debugRecord(record)
		}
	}
	e.b.nest(metadataBlock, e.locals)
	e.next = first
	attachments, index := newBlock(), uint64(0)
	if len(f.Metadata) > 0 {
		attachments.record(attachmentRecord, w.attached(nil, f.Metadata)...)
	}
	var located ir.MD
	for v := range instructions(f) {
		e.ops = e.ops[:0]
		code := e.instruction(v)
		e.b.record(code, e.ops...)
		if md := f.Inst(v).Debug; md != 0 && md == located {
			e.b.record(sameLocation)
		} else if md != 0 {
			l := w.m.Location(md)
			e.b.record(debugLocation, uint64(l.Line), uint64(l.Col), w.nodeRef(l.Scope), w.nodeRef(l.InlinedAt), 0)
			located = md
		}
		for _, record := range f.DebugRecords(v) {
			code, ops := e.debugRecord(record)
			e.b.record(code, ops...)
		}
		if list := f.Attachments(v); len(list) > 0 {
			attachments.record(attachmentRecord, w.attached([]uint64{index}, list)...)
		}
		e.next, index = e.next+bit(f.Type(v) != ir.Void), index+1
	}
	e.b.nest(namesBlock, e.localNames())
	e.b.nest(attachmentBlock, attachments)
	return e.b
}

// numberValues numbers the parameters, then the constants, which it writes, then the results. It returns the first result's.
func (e *encoder) numberValues() uint64 {
	f := e.f
	e.numbers, e.blocks = make([]uint64, f.NumValues()), make([]uint64, f.NumBlocks())
	constants := newConstantTable(e.writer, &e.constants, e.constants.next+uint64(len(f.Params)))
	for i, param := range f.Params {
		e.numbers[param] = 1 + e.constants.next + uint64(i)
	}
	for v := range instructions(f) {
		for _, arg := range f.Args(v) {
			switch {
			case f.Op(arg) == ir.InlineAsm:
				e.numbers[arg] = 1 + constants.asm(f.AsmOf(arg), f.Type(arg), f.Inst(v).FuncType())
			case e.numbers[arg] == 0 && f.IsConst(arg) && f.Op(arg) != ir.MetadataArg:
				e.numbers[arg] = 1 + constants.number(f.Export(arg))
			}
		}
	}
	e.b.nest(constantsBlock, constants.block)
	next := constants.next
	for i, b := range f.Layout {
		e.blocks[b] = uint64(i)
		for _, v := range f.Insts(b) {
			if f.Type(v) != ir.Void {
				next++
				e.numbers[v] = next
			}
		}
	}
	return constants.next
}

func (e *encoder) localNames() *bitWriter {
	f, b := e.f, newBlock()
	name := func(v ir.Value) {
		if name := f.ValueName(v); name != "" && f.Type(v) != ir.Void {
			b.text(valueName, name, e.number(v))
		}
	}
	for _, param := range f.Params {
		name(param)
	}
	for i, block := range f.Layout {
		if name := f.BlockName(block); name != "" {
			b.text(blockName, name, uint64(i))
		}
		for _, v := range f.Insts(block) {
			name(v)
		}
	}
	return b
}

// local returns the number of a function's own piece of metadata, which it writes if that is new.
func (e *encoder) local(code uint64, ops ...uint64) uint64 {
	known := len(e.localMetadata.list)
	n := e.localMetadata.number(keyOf(append(ops, code)))
	if len(e.localMetadata.list) > known {
		e.locals.record(code, ops...)
	}
	return e.metadata.size() + n
}

func (e *encoder) debugRecord(record ir.DebugRecord) (code uint64, ops []uint64) {
	for code, form := range recordForms {
		if form.kind == record.Kind && len(form.places) == len(record.Args) {
			for _, place := range form.places {
				ops = append(ops, e.debugArg(record.Args[place]))
			}
			return code, ops
		}
	}
	fail("a #dbg_%s with %d operands cannot be written as bitcode", record.Kind, len(record.Args))
	return 0, nil
}

func (e *encoder) debugArg(arg ir.DebugArg) uint64 {
	var values []uint64
	for _, v := range arg.Values {
		if e.f.IsConst(v) || e.numbers[v] == 0 {
			values = append(values, e.ref(ir.MDOperand{Form: ir.MDConst, Const: debugConstant(e.f, v)})-1)
		} else {
			values = append(values, e.local(constantMetadata, e.typ(e.f.Type(v)), e.number(v)))
		}
	}
	switch {
	case arg.IsList:
		return e.local(argListMetadata, values...)
	case len(values) > 0:
		return values[0]
	}
	return e.ref(arg.MD) - 1
}

func (e *encoder) number(v ir.Value) uint64 { return e.numbers[v] - 1 }

func (e *encoder) put(ops ...uint64) *encoder {
	e.ops = append(e.ops, ops...)
	return e
}

func (e *encoder) relative(number uint64) *encoder { return e.put(uint64(uint32(e.next - number))) }

// operand puts a value whose type the reader knows.
func (e *encoder) operand(v ir.Value) *encoder {
	if e.f.Op(v) == ir.MetadataArg {
		return e.relative(e.ref(e.f.MetadataOf(v)) - 1)
	}
	return e.relative(e.number(v))
}

// typed puts values, each with its type if it is not yet defined.
func (e *encoder) typed(values ...ir.Value) *encoder {
	for _, v := range values {
		if e.operand(v); e.number(v) >= e.next {
			e.put(e.typ(e.f.Type(v)))
		}
	}
	return e
}

// mathFlags leaves out the fast-math flags of what is no float, since LLVM refuses them.
func mathFlags(in *ir.Inst) ir.Flags {
	if in.Op != ir.FCmp && !in.Type.Elem().IsFloat() {
		return in.Flags &^ ir.FastMath
	}
	return in.Flags
}

func (e *encoder) flags(in *ir.Inst) {
	if bits := flagBits(in.Op, mathFlags(in)); bits != 0 {
		e.put(bits)
	}
}

// instruction puts the operands of a record, and returns its code.
func (e *encoder) instruction(v ir.Value) (code uint64) {
	f := e.f
	in, args := f.Inst(v), f.Args(v)
	switch op := in.Op; {
	case op == ir.Call || op.IsIntrinsic():
		e.call(v)
		return instCall
	case op.IsTerminator() || op == ir.Phi:
		return e.control(in, args, f.Targets(v))
	case op == ir.FNeg:
		e.typed(args[0]).put(0).flags(in)
		return instUnary
	case op == ir.ICmp || op == ir.FCmp:
		e.typed(args[0]).operand(args[1]).put(uint64(in.Pred())).flags(in)
		return instCompare
	case op.IsBinary():
		e.typed(args[0]).operand(args[1]).put(binaryCode(op, in.Type)).flags(in)
		return instBinary
	case op.IsCast():
		e.typed(args[0]).put(e.typ(in.Type), codeOf(castOps, op)).flags(in)
		return instCast
	}
	switch in.Op {
	case ir.Select:
		e.typed(args[1]).operand(args[2]).typed(args[0]).flags(in)
		return instSelect
	case ir.Freeze:
		e.typed(args...)
		return instFreeze
	case ir.ExtractElement:
		e.typed(args...)
		return instExtractElement
	case ir.InsertElement:
		e.typed(args[0]).operand(args[1]).typed(args[2])
		return instInsertElement
	case ir.ShuffleVector:
		e.typed(args[0]).operand(args[1]).typed(args[2])
		return instShuffle
	case ir.ExtractValue:
		e.typed(args[0]).indices(args[1:])
		return instExtractValue
	case ir.InsertValue:
		e.typed(args[:2]...).indices(args[2:])
		return instInsertValue
	case ir.GEP:
		e.put(flagBits(ir.GEP, in.Flags), e.typ(in.ElemType())).typed(args...)
		return instGEP
	case ir.Alloca:
		const explicitType = 1 << 6
		align := alignCode(in.Align())
		e.put(e.typ(in.ElemType()), e.typ(f.Type(args[0])), e.number(args[0]))
		e.put(align&31|explicitType|align>>5<<8, uint64(in.Type.AddrSpace()))
		return instAlloca
	case ir.VAArg:
		e.put(e.typ(f.Type(args[0]))).operand(args[0]).put(e.typ(in.Type))
		return instVAArg
	}
	return e.access(in, args)
}

func (e *encoder) indices(args []ir.Value) {
	for _, v := range args {
		n, _ := e.f.IntValue(v)
		e.put(n)
	}
}

func (e *encoder) control(in *ir.Inst, args []ir.Value, targets []ir.Block) (code uint64) {
	switch in.Op {
	case ir.Ret:
		e.typed(args...)
		return instRet
	case ir.Br:
		e.put(e.blocks[targets[0]])
		return instBr
	case ir.CondBr:
		e.put(e.blocks[targets[0]], e.blocks[targets[1]]).operand(args[0])
		return instBr
	case ir.Switch:
		e.put(e.typ(e.f.Type(args[0]))).operand(args[0]).put(e.blocks[targets[0]])
		for i := 1; i < len(args); i++ {
			e.put(e.number(args[i]), e.blocks[targets[i]])
		}
		return instSwitch
	case ir.Phi:
		e.put(e.typ(in.Type))
		for i, arg := range args {
			e.put(rotated(e.next-e.number(arg)), e.blocks[targets[i]])
		}
		e.flags(in)
		return instPhi
	}
	return instUnreachable
}

func (e *encoder) access(in *ir.Inst, args []ir.Value) (code uint64) {
	align, volatile := alignCode(in.Align()), bit(in.Flags.Has(ir.Volatile))
	atomic := func() *encoder { return e.put(uint64(in.Ordering()), e.scopes.number(in.Scope().String())) }
	switch in.Op {
	case ir.Load:
		if e.typed(args[0]).put(e.typ(in.Type), align, volatile); in.Ordering() == ir.NotAtomic {
			return instLoad
		}
		code = instAtomicLoad
	case ir.Store:
		if e.typed(args[1], args[0]).put(align, volatile); in.Ordering() == ir.NotAtomic {
			return instStore
		}
		code = instAtomicStore
	case ir.Fence:
		code = instFence
	case ir.AtomicRMW:
		e.typed(args...).put(uint64(in.RMWOp()), volatile)
		atomic().put(align)
		return instRMW
	case ir.CmpXchg:
		e.typed(args[:2]...).operand(args[2]).put(volatile)
		atomic().put(uint64(in.FailureOrdering()), bit(in.Flags.Has(ir.Weak)), align)
		return instCmpXchg
	default:
		fail("bitcode has no instruction %s", in.Op)
	}
	atomic()
	return code
}

func (e *encoder) call(v ir.Value) {
	const explicitType = 1 << 15
	in, args := e.f.Inst(v), e.f.Args(v)
	math := flagBits(ir.Call, mathFlags(in))
	bits := explicitType | tailCall*bit(in.Flags&(ir.Tail|ir.MustTail) != 0) | mustTailCall*bit(in.Flags.Has(ir.MustTail)) |
		noTailCall*bit(in.Flags.Has(ir.NoTail)) | hasMathFlags*bit(math != 0)
	if in.Op == ir.Call {
		bits |= uint64(in.CallConv()) << 1
	}
	if e.put(e.attrList(e.f.CallAttrs(v)), bits); math != 0 {
		e.put(math)
	}
	sig := in.FuncType()
	if callee := e.callees[e.f][v]; callee != nil {
		sig = callee.ValueType
		e.put(e.typ(sig)).relative(e.globals.number(callee))
	} else {
		e.put(e.typ(sig)).typed(args[0])
		args = args[1:]
	}
	fixed := min(len(e.m.Types.Params(sig)), len(args))
	for _, arg := range args[:fixed] {
		e.operand(arg)
	}
	e.typed(args[fixed:]...)
}
