package bitcode

import (
	"slices"

	"github.com/wavepipe/wavepipe/ir"
)

// lookup finds an entry of a table that continues another.
func lookup[T any](outer, own []T, id uint64, what string) T {
	if id < uint64(len(outer)) {
		return outer[id]
	}
	return at(own, id-uint64(len(outer)), what)
}

// The records of metadata, but for those in debugSpec.
const (
	constantMetadata, tupleMetadata, nameMetadata, distinctMetadata, kindMetadata, namedMetadata = 2, 3, 4, 5, 6, 10
	attachmentRecord, textsMetadata, globalAttachment, indexOffset, index, argListMetadata       = 11, 35, 36, 38, 39, 46
)

// metadataTable appends a block's metadata to own, whose numbers follow those of outer. Kinds that are not known
// keep their numbers, as null entries. So do the records that name a function's values, which go to byNumber.
func (r *reader) metadataTable(s *stream, outer, own []ir.MDOperand, locals []value, byNumber map[uint64]record) []ir.MDOperand {
	var later []func()                      // what may name entries that follow
	entry := func(id uint64) ir.MDOperand { // AMD's LLVM has more fields in some nodes, so a stray number is no damage
		if id-1 >= uint64(len(outer)+len(own)) {
			return ir.MDOperand{}
		}
		return lookup(outer, own, id-1, "metadata")
	}
	listName, inFunction := "", locals != nil
	for s.scan() {
		if inFunction && (s.code == constantMetadata && len(s.ops) == 2 || s.code == argListMetadata) {
			byNumber[uint64(len(outer)+len(own))] = record{code: s.code, ops: slices.Clone(s.ops)}
		}
		switch s.code {
		case kindMetadata, indexOffset, index:
		case textsMetadata:
			own = appendStrings(own, &s.record)
		case constantMetadata:
			var operand ir.MDOperand
			if id := s.take(2)[1]; id < uint64(len(r.values)+len(locals)) {
				if v := lookup(r.values, locals, id, "value"); v.global != nil || v.konst != nil {
					operand = ir.MDOperand{Form: ir.MDConst, Const: v.constant()}
				}
			}
			own = append(own, operand)
		case tupleMetadata, distinctMetadata:
			md, ids := r.m.AddNode(ir.MDNode{Distinct: s.code == distinctMetadata}), slices.Clone(s.ops)
			own = append(own, ir.MDOperand{Form: ir.MDRef, Node: md})
			later = append(later, func() {
				node := r.m.Node(md)
				for _, id := range ids {
					if id == 0 {
						node.Ops = append(node.Ops, ir.MDOperand{})
					} else if operand := lookup(outer, own, id-1, "metadata"); operand.Form != ir.MDNull {
						node.Ops = append(node.Ops, operand)
					}
				}
			})
		case nameMetadata:
			listName = chars(s.ops)
		case namedMetadata, globalAttachment:
			if inFunction {
				damaged("a function holds the module's metadata")
			}
			list, ops := ir.NamedMD{Name: listName}, slices.Clone(s.ops)
			if s.code == globalAttachment {
				if g := at(r.values, s.next(), "value").global; g != nil {
					later = append(later, func() { g.Metadata = r.attachments(ops[1:], own, nil) })
				}
			} else {
				later = append(later, func() {
					for _, id := range ops {
						if operand := at(own, id, "metadata"); operand.Form == ir.MDRef {
							list.Nodes = append(list.Nodes, operand.Node)
						}
					}
					r.m.NamedMetadata = append(r.m.NamedMetadata, list)
				})
			}
		default:
			forms, _ := debugForms()
			form := forms[s.code]
			if form == nil || len(s.ops) == 0 {
				own = append(own, ir.MDOperand{})
				continue
			}
			md, rec := r.m.AddNode(ir.MDNode{Kind: form.kind, Distinct: s.ops[0]&1 != 0}), record{ops: slices.Clone(s.ops)}
			own = append(own, ir.MDOperand{Form: ir.MDRef, Node: md})
			later = append(later, func() { r.m.Node(md).Ops = form.read(&rec, entry) })
		}
	}
	for _, do := range later {
		do()
	}
	return own
}

// appendStrings reads a blob that holds the strings' lengths, then their characters.
func appendStrings(table []ir.MDOperand, rec *record) []ir.MDOperand {
	count, offset := rec.next(), rec.next()
	if offset > uint64(len(rec.blob)) {
		damaged("metadata strings lie outside their record")
	}
	lengths, text := stream{data: rec.blob[:offset]}, string(rec.blob[offset:])
	for range count {
		n := lengths.vbr(6)
		if n > uint64(len(text)) {
			damaged("metadata strings lie outside their record")
		}
		table, text = append(table, ir.MDOperand{Form: ir.MDString, Text: text[:n]}), text[n:]
	}
	return table
}

// attachments reads pairs of a kind and a node.
func (r *reader) attachments(pairs []uint64, outer, own []ir.MDOperand) (list []ir.Attachment) {
	for ; len(pairs) >= 2; pairs = pairs[2:] {
		kind := r.kinds[pairs[0]]
		if kind == "" {
			damaged("there is no such kind of metadata")
		}
		if operand := lookup(outer, own, pairs[1], "metadata"); operand.Form == ir.MDRef {
			list = append(list, ir.Attachment{Kind: kind, Node: operand.Node})
		}
	}
	return list
}
