package abi

import (
	"cmp"
	"slices"

	"github.com/wavepipe/wavepipe/ir"
)

// A TBAA tree has char below its root, and below that the families of types, which never overlap one another.

// splitByType makes an object of each family of types that outside memory is accessed as. An access without
// one then has no object, which is a loss beside noalias arguments; so those functions are left as they are.
func (a *annotator) splitByType() {
	f := a.f
	a.families, a.typed, a.split = a.families[:0], a.typed[:0], false
	var tree ir.MD
	untyped, written := false, false
	for _, v := range a.outsiders {
		var top ir.MD
		if types := a.aliases.Lineage(v); len(types) > 2 {
			char := types[len(types)-2]
			if top, tree = types[len(types)-3], cmp.Or(tree, char); char != tree {
				return
			}
		}
		if top != 0 && !slices.Contains(a.families, top) {
			a.families = append(a.families, top)
		}
		a.typed, untyped, written = append(a.typed, top), untyped || top == 0, written || f.Op(v) != ir.Load
		if len(a.families) > lastObject+1-int(a.next) {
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
