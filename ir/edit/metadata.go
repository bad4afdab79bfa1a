package edit

import (
	"slices"

	"github.com/wavepipe/wavepipe/ir"
)

// Speculated takes from v the promises that held only where it stood.
func (e *Editor) Speculated(v ir.Value) {
	if e.Op(v).IsIntrinsic() && len(e.Args(v)) > 0 {
		e.SetCallAttrs(v, nil)
	}
}

// DropMetadata removes the attachments of some kinds.
func (e *Editor) DropMetadata(v ir.Value, kinds ...ir.MDKind) {
	drop := func(a ir.Attachment) bool { return slices.Contains(kinds, a.Kind) }
	if list := e.Attachments(v); slices.ContainsFunc(list, drop) {
		e.SetAttachments(v, slices.DeleteFunc(slices.Clone(list), drop))
	}
}

// LoopHints returns a new !llvm.loop node with those of another's hints that keep allows, and some more.
func (e *Editor) LoopHints(old ir.MD, keep func(*ir.MDNode) bool, more ...string) ir.MD {
	md := e.Module.AddNode(ir.MDNode{Distinct: true})
	ops := []ir.MDOperand{{Form: ir.MDRef, Node: md}}
	for _, op := range e.Module.Node(old).Ops {
		if op.Form == ir.MDRef && op.Node != old && keep(e.Module.Node(op.Node)) {
			ops = append(ops, op)
		}
	}
	for _, name := range more {
		hint := e.Module.AddNode(ir.MDNode{Ops: []ir.MDOperand{{Form: ir.MDString, Text: name}}})
		ops = append(ops, ir.MDOperand{Form: ir.MDRef, Node: hint})
	}
	e.Module.Node(md).Ops = ops
	return md
}
