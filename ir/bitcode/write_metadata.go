package bitcode

import (
	"cmp"
	"slices"
	"strings"

	"github.com/wavepipe/wavepipe/ir"
)

// metadataTable numbers the strings first, as the file does, and then the nodes and constants.
type metadataTable struct {
	texts   numbering[string]
	entries numbering[metadataEntry]
}

// metadataEntry is a node, or else the constant with a type and a number.
type metadataEntry struct {
	node     ir.MD
	typ, num uint64
}

func (t *metadataTable) size() uint64 { return uint64(len(t.texts.list) + len(t.entries.list)) }

// ref returns the number of an operand, counted from 1, or 0 for null. It holds once all strings have been met.
func (w *writer) ref(o ir.MDOperand) uint64 {
	t, entry := &w.metadata, metadataEntry{node: o.Node}
	switch o.Form {
	case ir.MDNull:
		return 0
	case ir.MDString:
		return 1 + t.texts.number(o.Text)
	case ir.MDLiteral:
		o.Const = ir.IntConst(ir.I64, plainNumber(o.Text))
		fallthrough
	case ir.MDConst:
		entry = metadataEntry{typ: w.typ(o.Const.Type), num: w.constants.number(o.Const)}
	}
	return 1 + uint64(len(t.texts.list)) + t.entries.number(entry)
}

func (w *writer) nodeRef(md ir.MD) uint64 {
	if md == 0 {
		return 0
	}
	return w.ref(ir.MDOperand{Form: ir.MDRef, Node: md})
}

// attached appends pairs of a kind and a node.
func (w *writer) attached(ops []uint64, list []ir.Attachment) []uint64 {
	for _, a := range list {
		ops = append(ops, w.kinds.number(a.Kind), w.nodeRef(a.Node)-1)
	}
	return ops
}

// moduleMetadata writes all nodes, those of the functions too. A first round only meets them.
func (w *writer) moduleMetadata() *bitWriter {
	for _, f := range w.m.Funcs {
		w.meetMetadata(f)
	}
	w.metadataRecords(newBlock())
	b, lengths := newBlock(), newBlock()
	if texts := w.metadata.texts.list; len(texts) > 0 {
		for _, text := range texts {
			lengths.vbr(uint64(len(text)), 6)
		}
		lengths.align()
		b.blob(append(lengths.data, strings.Join(texts, "")...), textsMetadata, uint64(len(texts)), uint64(len(lengths.data)))
	}
	w.metadataRecords(b)
	return b
}

func (w *writer) meetMetadata(f *ir.Func) {
	w.attached(nil, f.Metadata)
	for v := range instructions(f) {
		w.attached(nil, f.Attachments(v))
		if md := f.Inst(v).Debug; md != 0 {
			w.nodeRef(w.m.Node(md).Field("scope").Node)
			w.nodeRef(w.m.Node(md).Field("inlinedAt").Node)
		}
		for _, record := range f.DebugRecords(v) {
			for _, arg := range record.Args {
				w.ref(arg.MD)
				for _, value := range arg.Values {
					if c := debugConstant(f, value); c != nil {
						w.ref(ir.MDOperand{Form: ir.MDConst, Const: c})
					}
				}
			}
		}
		for _, arg := range f.Args(v) {
			if f.Op(arg) == ir.MetadataArg {
				w.ref(f.MetadataOf(arg))
			}
		}
	}
}

func debugConstant(f *ir.Func, v ir.Value) *ir.Const {
	if f.IsConst(v) {
		return f.Export(v)
	}
	return &ir.Const{Op: ir.Poison, Type: f.Type(v)} // in case it has been deleted
}

func (w *writer) metadataRecords(b *bitWriter) {
	var named, attachments [][]uint64
	for _, list := range w.m.NamedMetadata {
		var ops []uint64
		for _, md := range list.Nodes {
			ops = append(ops, w.nodeRef(md)-1)
		}
		named = append(named, ops)
	}
	for i, g := range w.globals.list {
		if len(g.Metadata) > 0 && (g.Func == nil || g.IsDeclaration()) {
			attachments = append(attachments, w.attached([]uint64{uint64(i)}, g.Metadata))
		}
	}
	for i := 0; i < len(w.metadata.entries.list); i++ { // a node may add more
		if entry := w.metadata.entries.list[i]; entry.node == 0 {
			b.record(constantMetadata, entry.typ, entry.num)
		} else {
			w.node(b, w.m.Node(entry.node))
		}
	}
	for i, ops := range named {
		b.text(nameMetadata, w.m.NamedMetadata[i].Name)
		b.record(namedMetadata, ops...)
	}
	for _, ops := range attachments {
		b.record(globalAttachment, ops...)
	}
}

func (w *writer) node(b *bitWriter, node *ir.MDNode) {
	var ops []uint64
	if node.Kind == "" {
		for _, o := range node.Ops {
			ops = append(ops, w.ref(o))
		}
		b.record([]uint64{tupleMetadata, distinctMetadata}[bit(node.Distinct)], ops...)
		return
	}
	_, forms := debugForms()
	form := forms[node.Kind]
	if form == nil {
		fail("!%s cannot be written as bitcode; write text with -S, or add -strip-debug", node.Kind)
	}
	ops = append(ops, form.head|bit(node.Distinct))
	if label := headFlags[node.Kind]; label != "" && node.Field(label).Text == "true" {
		ops[0] |= 2
	}
	switch node.Kind {
	case "DIExpression":
		for _, o := range node.Ops {
			ops = append(ops, enumerations()[[]string{"op", "encoding"}[bit(strings.HasPrefix(o.Text, "DW_ATE_"))]].number(o.Text))
		}
	case "DIEnumerator":
		value := node.Field("value").Text
		width := uint64(64)
		if len(value) > len("-9223372036854775808") {
			width = 64 * uint64(len(value)/19+1)
		}
		ops = slices.Concat(ops, []uint64{width, w.ref(node.Field("name"))}, wideWords(value, width))
	}
	for _, field := range form.fields {
		if o := node.Field(field.label); o.Form != ir.MDNull || field.label != "source" { // whose presence counts
			ops = append(ops, w.field(node, field, o))
		}
	}
	b.record(form.code, ops...)
}

func (w *writer) field(node *ir.MDNode, field debugField, o ir.MDOperand) uint64 {
	switch {
	case field.form == "spflags" && o.Form == ir.MDNull: // as LLVM 7 spelt them
		is := func(label, usual string) uint64 { return bit(cmp.Or(node.Field(label).Text, usual) == "true") }
		return is("isLocal", "")<<2 | is("isDefinition", "true")<<3 | is("isOptimized", "")<<4
	case o.Form == ir.MDNull, o.Form == ir.MDString && o.Text == "" && field.label != "extraData" && field.label != "source":
		return field.usual
	case field.form == "scope":
		return w.ref(o) - 1
	case field.form == "ref", field.form == "text", field.form == "bound":
		return w.ref(o)
	case o.Form != ir.MDLiteral:
		fail("the %s of a !%s must be a number in bitcode; write text with -S", field.label, node.Kind)
	case field.form == "space":
		return 1 + plainNumber(o.Text)
	}
	return field.words.number(o.Text)
}
