package abi

import (
	"slices"

	"github.com/wavepipe/wavepipe/ir"
)

// A TBAA tree has char below its root, and below that the families of types, which never overlap one another.

// family returns the node just below char that a tag's access type descends from, and the char node; or zeros.
func family(m *ir.Module, tag ir.MD) (top, char ir.MD) {
	const deepest = 8
	parent := func(md ir.MD) ir.MD {
		if ops := m.Node(md).Ops; len(ops) > 1 {
			return ops[1].Node
		}
		return 0
	}
	t := parent(tag)
	for range deepest {
		if ops := m.Node(t).Ops; len(ops) == 0 || len(ops) > 3 || ops[0].Form != ir.MDString {
			break
		} else if parent(t) == 0 {
			return top, char
		}
		top, char, t = char, t, parent(t)
	}
	return 0, 0
}

// splitByType makes an object of each family of types that outside memory is accessed as. An access without
// one then has no object, which is a loss beside noalias arguments; so those functions are left as they are.
func (a *annotator) splitByType() {
	f := a.f
	a.families, a.typed, a.split = a.families[:0], a.typed[:0], false
	var tree, lastTag, top ir.MD
	untyped, written := false, false
	for _, v := range a.outsiders {
		if tag := f.Attached(v, ir.MDTBAA); tag != lastTag {
			var char ir.MD
			if top, char = family(f.Module, tag); top != 0 && tree != 0 && char != tree {
				return
			} else if lastTag = tag; top != 0 {
				tree = char
			}
		}
		if top != 0 && !slices.Contains(a.families, top) {
			a.families = append(a.families, top)
		}
		a.typed, untyped, written = append(a.typed, top), untyped || top == 0, written || f.Op(v) != ir.Load
		if len(a.families) > int(unknown-a.next) {
			return
		}
	}
	if a.split = len(a.families) > 1 && written && (!untyped || !a.noAlias); !a.split {
		return
	}
	for i, v := range a.outsiders {
		if f.Inst(v).SetObject(0); a.typed[i] != 0 {
			f.Inst(v).SetObject(a.next + uint8(slices.Index(a.families, a.typed[i])))
		}
	}
}
