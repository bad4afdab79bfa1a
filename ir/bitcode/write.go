package bitcode

import (
	"cmp"
	"encoding/binary"
	"iter"
	"math/bits"
	"slices"
	"strings"

	"github.com/wavepipe/wavepipe/ir"
)

// bitWriter writes the inside of one block. Its records use no abbreviations, but for those with a blob.
type bitWriter struct {
	data    []byte
	pending uint64
	used    uint // bits of pending
	width   uint
	abbrevs uint64
}

func newBlock() *bitWriter { return &bitWriter{width: 3} }

// bits writes at most 32 bits.
func (b *bitWriter) bits(x uint64, n uint) {
	if b.pending, b.used = b.pending|x<<b.used, b.used+n; b.used >= 32 {
		b.data, b.pending, b.used = binary.LittleEndian.AppendUint32(b.data, uint32(b.pending)), b.pending>>32, b.used-32
	}
}

func (b *bitWriter) vbr(x uint64, n uint) {
	for goesOn := uint64(1) << (n - 1); x >= goesOn; x >>= n - 1 {
		b.bits(x&(goesOn-1)|goesOn, n)
	}
	b.bits(x, n)
}

func (b *bitWriter) align() { b.bits(0, -b.used&31) }

func (b *bitWriter) record(code uint64, ops ...uint64) {
	b.bits(3, b.width)
	b.vbr(code, 6)
	b.vbr(uint64(len(ops)), 6)
	for _, op := range ops {
		b.vbr(op, 6)
	}
}

// text writes a record that ends in characters.
func (b *bitWriter) text(code uint64, text string, ops ...uint64) {
	b.record(code, appendChars(ops, text)...)
}

func appendChars(ops []uint64, text string) []uint64 {
	for _, c := range []byte(text) {
		ops = append(ops, uint64(c))
	}
	return ops
}

// blob writes a record that ends in bytes, by an abbreviation of its own whose other operands are literals.
func (b *bitWriter) blob(data []byte, codeAndOps ...uint64) {
	b.bits(2, b.width)
	b.vbr(uint64(len(codeAndOps)+1), 5)
	for _, op := range codeAndOps {
		b.bits(1, 1)
		b.vbr(op, 8)
	}
	b.bits(blob<<1, 4)
	b.bits(4+b.abbrevs, b.width)
	b.abbrevs++
	b.vbr(uint64(len(data)), 6)
	b.align()
	b.data = append(append(b.data, data...), make([]byte, -len(data)&3)...)
}

// nest ends another block and writes it here, unless it is empty.
func (b *bitWriter) nest(id uint64, inner *bitWriter) {
	if len(inner.data) == 0 && inner.used == 0 {
		return
	}
	inner.bits(0, inner.width)
	inner.align()
	b.bits(1, b.width)
	b.vbr(id, 8)
	b.vbr(uint64(inner.width), 4)
	b.align()
	b.bits(uint64(len(inner.data)/4), 32)
	b.data = append(b.data, inner.data...)
}

// numbering gives things numbers in the order in which they are first met.
type numbering[T comparable] struct {
	list    []T
	numbers map[T]uint64
}

func (n *numbering[T]) number(x T) uint64 {
	number, known := n.numbers[x]
	if !known {
		if n.numbers == nil {
			n.numbers = map[T]uint64{}
		}
		number, n.list = uint64(len(n.list)), append(n.list, x)
		n.numbers[x] = number
	}
	return number
}

// writer fills the tables as their entries are first used, each in a block of its own, and joins them at the end.
// Only what numbers other things comes first: the globals, then the module's constants, which metadata adds to.
type writer struct {
	m *ir.Module

	types, groups, lists *bitWriter
	typeNumbers          map[ir.Type]uint64
	groupNumbers         numbering[string]
	groupOfSet           map[placedSet]uint64
	listNumbers          numbering[string]
	kinds                numbering[ir.MDKind]
	scopes, sections     numbering[string]
	comdats              numbering[ir.Comdat]
	names                []byte

	globals    numbering[*ir.Global]
	intrinsics map[string]*ir.Global
	callees    map[*ir.Func][]*ir.Global // of the calls of intrinsics
	constants  constantTable
	metadata   metadataTable
}

// Write returns a module as bitcode that LLVM 22 reads. Lazily defined functions must have been materialized.
// What the format cannot hold is an [*ir.Error].
func Write(m *ir.Module) (file []byte, err error) {
	w := &writer{
		m: m, types: newBlock(), groups: newBlock(), lists: newBlock(),
		typeNumbers: map[ir.Type]uint64{}, groupOfSet: map[placedSet]uint64{},
	}
	err = catch(m.File, "", func() {
		top, identification, names := &bitWriter{width: 2, data: []byte(magic)}, newBlock(), newBlock()
		identification.text(1, "wavepipe")
		identification.record(2, 0) // the epoch
		top.nest(identificationBlock, identification)
		top.nest(moduleBlock, w.module())
		names.blob(w.names, 1)
		top.nest(stringTableBlock, names)
		file = top.data
	})
	return file, err
}

const amdgcnLayout = "e-m:e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-" +
	"p8:128:128:128:48-p9:192:256:256:32-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-" +
	"v1024:1024-v2048:2048-n32:64-S32-A5-G1-ni:7:8:9"

func (w *writer) module() *bitWriter {
	m, b := w.m, newBlock()
	w.scopes.number("singlethread") // LLVM takes the first two for granted
	w.scopes.number("")
	w.numberGlobals()
	w.constants = newConstantTable(w, nil, uint64(len(w.globals.list)))
	var globals [][]uint64
	for _, g := range w.globals.list {
		globals = append(globals, w.global(g))
	}
	metadata := w.moduleMetadata()
	var bodies []*bitWriter
	for _, f := range m.Funcs {
		if !f.IsDeclaration() {
			bodies = append(bodies, w.function(f))
		}
	}

	b.record(moduleVersion, 2)
	b.text(moduleTriple, m.Triple)
	if m.DataLayout != "" {
		b.text(moduleDataLayout, m.DataLayout)
	} else if strings.HasPrefix(m.Triple, "amdgcn") { // LLVM fills it in for text alone
		b.text(moduleDataLayout, amdgcnLayout)
	}
	b.nest(typeBlock, w.typeTable())
	b.nest(attrGroupBlock, w.groups)
	b.nest(attrListBlock, w.lists)
	if m.SourceName != "" {
		b.text(moduleSourceName, m.SourceName)
	}
	if len(m.Asm) > 0 {
		b.text(moduleAsm, strings.Join(m.Asm, "\n")+"\n")
	}
	for _, c := range w.comdats.list {
		b.record(moduleComdat, append(w.name(c.Name), 1+codeOf(comdatSelections, c.Selection))...)
	}
	for _, section := range w.sections.list {
		b.text(moduleSection, section)
	}
	for _, rec := range globals {
		b.record(rec[0], rec[1:]...)
	}
	b.nest(constantsBlock, w.constants.block)
	kinds, scopes := newBlock(), newBlock()
	for i, kind := range w.kinds.list {
		kinds.text(kindMetadata, string(kind), uint64(i))
	}
	for _, scope := range w.scopes.list {
		scopes.text(1, scope)
	}
	b.nest(metadataKindBlock, kinds)
	b.nest(metadataBlock, metadata)
	b.nest(scopeNameBlock, scopes)
	for _, body := range bodies {
		b.nest(functionBlock, body)
	}
	return b
}

// numberGlobals also declares the intrinsics, which are operations here and functions in the file.
func (w *writer) numberGlobals() {
	for _, g := range w.m.Vars {
		w.globals.number(g)
	}
	for _, f := range w.m.Funcs {
		w.globals.number(&f.Global)
	}
	w.intrinsics, w.callees = map[string]*ir.Global{}, map[*ir.Func][]*ir.Global{}
	for _, f := range w.m.Funcs {
		callees := make([]*ir.Global, f.NumValues())
		w.callees[f] = callees
		for v := range instructions(f) {
			if f.Op(v).IsIntrinsic() {
				callees[v] = w.declare(f, v)
			}
		}
	}
	for _, g := range w.m.Aliases {
		w.globals.number(g)
	}
}

func instructions(f *ir.Func) iter.Seq[ir.Value] {
	return func(yield func(ir.Value) bool) {
		for _, b := range f.Layout {
			for _, v := range f.Insts(b) {
				if !yield(v) {
					return
				}
			}
		}
	}
}

func (w *writer) declare(f *ir.Func, v ir.Value) *ir.Global {
	name := f.IntrinsicName(v)
	if g := cmp.Or(w.intrinsics[name], w.m.Lookup(name)); g != nil {
		return g
	}
	var params []ir.Type
	for _, arg := range f.Args(v) {
		params = append(params, f.Type(arg))
	}
	g := &ir.Global{Name: name, ValueType: w.m.Types.Func(f.Type(v), params, false), Func: &ir.Func{}}
	w.intrinsics[name] = g
	w.globals.number(g)
	return g
}

func (w *writer) name(name string) []uint64 {
	w.names = append(w.names, name...)
	return []uint64{uint64(len(w.names) - len(name)), uint64(len(name))}
}

// codeOf is the inverse of one of the reader's tables.
func codeOf[T comparable](table []T, x T) uint64 {
	i := slices.Index(table, x)
	if i < 0 {
		fail("bitcode has no code for %v; write text with -S", x)
	}
	return uint64(i)
}

func bit(set bool) uint64 {
	if set {
		return 1
	}
	return 0
}

func alignCode(align uint64) uint64 { return uint64(bits.Len64(align)) }

// global returns the code and operands of a global's record.
func (w *writer) global(g *ir.Global) []uint64 {
	var section, comdat, init, threadLocal uint64
	for _, word := range slices.Concat(g.Qualifiers, g.Properties) {
		if threadLocal = 1; word != "thread_local" {
			fail("@%s: '%s' cannot be written as bitcode; write text with -S", g.Name, word)
		}
	}
	if g.Section != "" {
		section = 1 + w.sections.number(g.Section)
	}
	if g.Comdat != nil {
		comdat = 1 + w.comdats.number(*g.Comdat)
	}
	if g.Init != nil {
		init = 1 + w.constants.number(g.Init)
	}
	const firstWithoutComdat = 16 // the earlier codes of weak linkages imply one
	linkage := codeOf(linkages, g.Linkage)
	if i := slices.Index(linkages[firstWithoutComdat:], g.Linkage); i >= 0 {
		linkage = firstWithoutComdat + uint64(i)
	}
	name, space, local := w.name(g.Name), uint64(g.AddrSpace), bit(g.DSOLocal)
	visibility, unnamed := codeOf(visibilities, g.Visibility), codeOf(unnamedAddrs, g.UnnamedAddr)
	switch f := g.Func; {
	case g.IsAlias:
		return []uint64{
			moduleAlias, name[0], name[1], w.typ(g.ValueType), space, init - 1, linkage, visibility, 0, threadLocal, unnamed, local,
		}
	case f != nil:
		return []uint64{
			moduleFunction, name[0], name[1], w.typ(g.ValueType), uint64(f.CallConv), bit(g.IsDeclaration()), linkage,
			w.attrList(f.Attrs), alignCode(g.Align), section, visibility, 0, unnamed, 0, 0, comdat, 0, 0, local, space,
		}
	}
	const explicitType = 2
	return []uint64{
		moduleVariable, name[0], name[1], w.typ(g.ValueType), space<<2 | explicitType | bit(g.Constant), init, linkage,
		alignCode(g.Align), section, visibility, threadLocal, unnamed, bit(g.ExternallyInitialized), 0, comdat,
		w.attrList(ir.Attrs{Fn: g.VarAttrs}), local,
	}
}

var simpleTypes = map[ir.Type]uint64{
	ir.Void: typeVoid, ir.Half: typeHalf, ir.BFloat: typeBFloat, ir.Float: typeFloat, ir.Double: typeDouble,
	ir.FP128: typeFP128, ir.Label: typeLabel, ir.Metadata: typeMetadata, ir.Token: typeToken,
}

// typ returns the number of a type, which follows those of its parts.
func (w *writer) typ(t ir.Type) uint64 {
	if n, known := w.typeNumbers[t]; known {
		return n
	}
	types, code, ops := w.m.Types, simpleTypes[t], []uint64(nil)
	with := func(ops []uint64, parts []ir.Type) []uint64 {
		for _, part := range parts {
			ops = append(ops, w.typ(part))
		}
		return ops
	}
	switch t.Kind() {
	case ir.IntKind:
		code, ops = typeInt, []uint64{uint64(t.Bits())}
	case ir.PtrKind:
		code, ops = typePointer, []uint64{uint64(t.AddrSpace())}
	case ir.VectorKind:
		code, ops = typeVector, []uint64{uint64(t.Lanes()), w.typ(t.Elem())}
	case ir.ArrayKind:
		code, ops = typeArray, []uint64{types.Len(t), w.typ(types.Member(t, 0))}
	case ir.FuncKind:
		code, ops = typeFunc, with([]uint64{bit(types.IsVariadic(t)), w.typ(types.Result(t))}, types.Params(t))
	case ir.TargetKind:
		code, ops = typeTarget, with([]uint64{uint64(len(types.Fields(t)))}, types.Fields(t))
		for _, n := range types.TargetInts(t) {
			ops = append(ops, uint64(n))
		}
		w.types.text(typeName, types.Name(t))
	case ir.StructKind:
		code, ops = typeStruct, with([]uint64{bit(types.IsPacked(t))}, types.Fields(t))
		if name := types.Name(t); name != "" {
			if code = typeNamedStruct; len(types.Fields(t)) == 0 && !types.IsSized(t) {
				code = typeOpaque
			}
			if strings.Trim(name, "0123456789") != "" {
				w.types.text(typeName, name)
			}
		}
	}
	w.types.record(code, ops...)
	w.typeNumbers[t] = uint64(len(w.typeNumbers))
	return w.typeNumbers[t]
}

// typeTable puts the number of types before them.
func (w *writer) typeTable() *bitWriter {
	b := newBlock()
	b.record(typeCount, uint64(len(w.typeNumbers)))
	for word := range slices.Chunk(w.types.data, 4) {
		b.bits(uint64(binary.LittleEndian.Uint32(word)), 32)
	}
	b.bits(w.types.pending, w.types.used)
	return b
}
