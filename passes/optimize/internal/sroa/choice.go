package sroa

import (
	"cmp"
	"slices"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/ir/edit"
	"github.com/wavepipe/wavepipe/passes/optimize/internal/ssa"
)

// C++ makes a choice between two objects a choice between their addresses, which would keep both in memory.
// A variable can always be read, so an access through such a choice becomes an access of each.

const (
	mostChoices       = 4  // of a phi or a store, each of which costs instructions
	mostLoadChoices   = 32 // std::max_element makes a chain, whose loads share their selects
	mostSwapped       = 8  // nodes of a web
	longestChosenCopy = 64
)

// root strips casts and constant offsets from a pointer.
func root(e *ssa.Editor, ptr ir.Value) (base ir.Value, offset int64) {
	for range 8 {
		step, constant := e.ConstOffset(ptr)
		if !constant && e.Op(ptr) != ir.AddrSpaceCast {
			break
		}
		ptr, offset = e.Arg(ptr, 0), offset+step
	}
	return ptr, offset
}

func isVariable(e *ssa.Editor, v ir.Value) bool {
	if e.Op(v) != ir.Alloca || e.Inst(v).Block != e.Entry() {
		return false
	}
	count, _ := e.IntValue(e.Arg(v, 0))
	return count == 1
}

// unfoldChoices reports whether it changed anything.
func unfoldChoices(e *ssa.Editor) bool {
	for _, b := range e.Layout {
		for _, phi := range e.Phis(b) {
			if e.Type(phi).IsPtr() && !e.Removed(phi) {
				phiToSelects(e, phi)
			}
		}
	}
	changed := e.Commit()
	for _, b := range e.Layout {
		for _, v := range e.Insts(b) {
			if op := e.Op(v); e.IsPlain(v) {
				unfoldAccess(e, v)
			} else if op == ir.Memcpy || op == ir.Memset {
				cutChosenCopy(e, v)
			}
		}
	}
	if changed = e.Commit() || changed; changed {
		e.DeadCode()
	}
	return changed
}

// A web is phis and selects that pass a few addresses round among themselves, as when two buffers are swapped.
type web struct{ nodes, leaves []ir.Value }

// arms returns the operands of a phi or select that it may give, and the index of the first.
func arms(e *ssa.Editor, node ir.Value) (first int, args []ir.Value) {
	if e.Op(node) == ir.Select {
		first = 1
	}
	return first, e.Args(node)[first:]
}

// grow finds the web of a phi, and reports whether its addresses are few, can be had at each phi, and include a
// variable's.
func (w *web) grow(e *ssa.Editor, phi ir.Value) bool {
	b, variables, local := e.Inst(phi).Block, false, false
	w.nodes = []ir.Value{phi}
	for i := 0; i < len(w.nodes); i++ {
		_, args := arms(e, w.nodes[i])
		for _, arg := range args {
			base, _ := root(e, arg)
			home, op := e.Inst(arg).Block, e.Op(arg)
			switch variables = variables || isVariable(e, base); {
			case slices.Contains(w.leaves, arg), slices.Contains(w.nodes, arg):
			case isVariable(e, base) || home == 0:
				w.leaves = append(w.leaves, arg)
			case len(w.nodes) == 1 && home != b && e.Graph.Dominates(home, b):
				w.leaves, local = append(w.leaves, arg), true
			case (op == ir.Phi || op == ir.Select) && !local && !e.Removed(arg):
				w.nodes = append(w.nodes, arg)
			default:
				return false
			}
			if len(w.leaves) > mostChoices || len(w.nodes) > mostSwapped {
				return false
			}
		}
	}
	return variables && b != e.Entry()
}

// flags returns, for each node, an i1 that says whether it gives a leaf.
func (w *web) flags(e *ssa.Editor, leaf ir.Value) (taken []ir.Value) {
	for _, node := range w.nodes {
		flag := e.Before(node).Emit(e.Op(node), ir.I1, e.Args(node)...)
		if taken = append(taken, flag); e.Op(node) == ir.Phi {
			e.SetTargets(flag, e.Targets(node)...)
		}
	}
	for i, node := range w.nodes {
		first, _ := arms(e, node)
		for n := first; n < len(e.Args(node)); n++ {
			isLeaf := e.Bool(e.Arg(node, n) == leaf)
			if from := slices.Index(w.nodes, e.Arg(node, n)); from >= 0 {
				isLeaf = taken[from]
			}
			e.SetArg(taken[i], n, isLeaf)
		}
	}
	return taken
}

// phiToSelects turns the phis of a web into selects, by phis that say which address it was.
func phiToSelects(e *ssa.Editor, first ir.Value) {
	var w web
	if !w.grow(e, first) {
		return
	}
	chosen := make([]ir.Value, len(w.nodes))
	for n, leaf := range w.leaves {
		var taken []ir.Value
		if n > 0 {
			taken = w.flags(e, leaf)
		}
		for i, phi := range w.nodes {
			if e.Op(phi) != ir.Phi {
				continue
			}
			b := e.Inst(phi).Block
			at, address := e.Before(e.Insts(b)[len(e.Phis(b))]), leaf
			if base, offset := root(e, leaf); isVariable(e, base) {
				if address = at.Offset(base, offset); e.Type(address) != e.Type(phi) {
					address = at.Emit(ir.AddrSpaceCast, e.Type(phi), address)
				}
			}
			if n > 0 {
				address = at.Emit(ir.Select, e.Type(phi), taken[i], address, chosen[i])
			}
			chosen[i] = address
		}
	}
	for i, phi := range w.nodes {
		if e.Op(phi) == ir.Phi {
			e.Replace(phi, chosen[i])
		}
	}
}

// unfolder splits one access.
type unfolder struct {
	edit.Cursor
	size               int64
	choices, variables int
	loaded             map[place]ir.Value // what a load gives at each place that is known to be safe, once it is made
	foreignAlign       uint64             // the least that the loads of other memory have shown
}

type place struct {
	base   ir.Value
	offset int64
}

// safe reports whether the access could go through each pointer that may be chosen.
func (u *unfolder) safe(e *ssa.Editor, ptr ir.Value, more int64) bool {
	base, offset := root(e, ptr)
	if offset += more; e.Op(base) == ir.Select {
		most := mostChoices
		if e.Op(u.At) == ir.Load {
			if _, seen := u.loaded[place{base, offset}]; seen {
				return true
			}
			most, u.loaded[place{base, offset}] = mostLoadChoices, 0
		}
		u.choices++
		return u.choices < most && u.safe(e, e.Arg(base, 1), offset) && u.safe(e, e.Arg(base, 2), offset)
	}
	if isVariable(e, base) {
		u.variables++
		return offset >= 0 && offset+u.size <= int64(e.Types.SizeOf(e.Inst(base).ElemType()))
	}
	return e.Op(u.At) == ir.Load && u.wasRead(e, base, offset)
}

// wasRead reports whether a nearby load that has certainly run shows that an address can be read.
func (u *unfolder) wasRead(e *ssa.Editor, base ir.Value, offset int64) bool {
	const furthest, longest = 64, 4096
	b := e.Inst(u.At).Block
	list := e.Insts(b)
	if len(list) > longest {
		return false
	}
	list = list[:slices.Index(list, u.At)]
	for range furthest {
		if len(list) == 0 {
			if b == e.Entry() {
				break
			}
			b = e.Graph.Idom(b)
			list = e.Insts(b)
		}
		v := list[len(list)-1]
		if list = list[:len(list)-1]; e.Op(v) == ir.Call && !e.Effects(v).Removable() { // it may have freed the memory
			break
		}
		if e.Op(v) == ir.Load && e.IsPlain(v) && int64(e.Types.StoreSize(e.Type(v))) >= u.size {
			if other, at := root(e, e.Arg(v, 0)); other == base && at == offset {
				u.foreignAlign = min(cmp.Or(u.foreignAlign, e.Inst(v).Align()), e.Inst(v).Align())
				return true
			}
		}
	}
	return false
}

func unfoldAccess(e *ssa.Editor, v ir.Value) {
	ptr, t := e.Access(v)
	if base, _ := root(e, ptr); e.Op(base) != ir.Select {
		return
	}
	u := unfolder{Cursor: e.Before(v), size: int64(e.Types.StoreSize(t)), loaded: map[place]ir.Value{}}
	if !u.safe(e, ptr, 0) || u.variables == 0 {
		return
	}
	if e.Op(v) == ir.Load {
		e.Replace(v, u.load(e, t, ptr, 0))
	} else {
		u.store(e, e.Arg(v, 0), ptr, 0, e.Bool(true))
		e.Remove(v)
	}
}

// align is what is certain of an address that may not be the one chosen.
func (u *unfolder) align(e *ssa.Editor, base ir.Value, offset int64) uint64 {
	if isVariable(e, base) {
		return ssa.AlignAt(e.Inst(base).Align(), offset)
	}
	return u.foreignAlign
}

func (u *unfolder) load(e *ssa.Editor, t ir.Type, ptr ir.Value, more int64) ir.Value {
	base, offset := root(e, ptr)
	if offset += more; e.Op(base) != ir.Select {
		return u.Load(t, u.Offset(base, offset), u.align(e, base, offset))
	}
	if u.loaded[place{base, offset}] == 0 {
		x, y := u.load(e, t, e.Arg(base, 1), offset), u.load(e, t, e.Arg(base, 2), offset)
		u.loaded[place{base, offset}] = u.Emit(ir.Select, t, e.Arg(base, 0), x, y)
	}
	return u.loaded[place{base, offset}]
}

func (u *unfolder) store(e *ssa.Editor, x, ptr ir.Value, more int64, chosen ir.Value) {
	base, offset := root(e, ptr)
	if offset += more; e.Op(base) != ir.Select {
		t, address, align := e.Type(x), u.Offset(base, offset), u.align(e, base, offset)
		u.Store(u.Emit(ir.Select, t, chosen, x, u.Load(t, address, align)), address, align)
		return
	}
	cond := e.Arg(base, 0)
	u.store(e, x, e.Arg(base, 1), offset, u.Emit(ir.Select, ir.I1, chosen, cond, e.Bool(false)))
	u.store(e, x, e.Arg(base, 2), offset,
		u.Emit(ir.Select, ir.I1, chosen, u.Emit(ir.Xor, ir.I1, cond, e.Bool(true)), e.Bool(false)))
}

// cutChosenCopy turns a short copy or fill through a choice of variables into accesses, which the next round unfolds.
func cutChosenCopy(e *ssa.Editor, v ir.Value) {
	length, constant := e.IntValue(e.Arg(v, 2))
	for operand := 0; operand < 2 && constant && length <= longestChosenCopy &&
		e.Arg(v, 3) == e.Bool(false); operand++ {
		u := unfolder{Cursor: e.Before(v), size: int64(length)}
		if base, _ := root(e, e.Arg(v, operand)); e.Type(base).IsPtr() && e.Op(base) == ir.Select &&
			u.safe(e, e.Arg(v, operand), 0) {
			cutCopy(u.Cursor, access{inst: v, end: int64(length)}, ir.I8)
			return
		}
	}
}
