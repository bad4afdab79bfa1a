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
		phis := e.Phis(b)
		for _, phi := range phis {
			if e.Type(phi).IsPtr() {
				phiToSelects(e, phi, e.Insts(b)[len(phis)])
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

// phiToSelects turns a phi of a few fixed addresses into selects, by phis that say which it was.
func phiToSelects(e *ssa.Editor, phi, afterPhis ir.Value) {
	b := e.Inst(phi).Block
	var leaves []ir.Value
	variables := false
	for _, arg := range e.Args(phi) {
		base, _ := root(e, arg)
		home := e.Inst(arg).Block
		if variables = variables || isVariable(e, base); slices.Contains(leaves, arg) {
			continue
		}
		if !isVariable(e, base) && home != 0 && (home == b || !e.Graph.Dominates(home, b)) ||
			len(leaves) == mostChoices {
			return
		}
		leaves = append(leaves, arg)
	}
	if !variables || b == e.Entry() {
		return
	}
	at, chosen := e.Before(afterPhis), ir.Value(0)
	for _, leaf := range leaves {
		address := leaf
		if base, offset := root(e, leaf); isVariable(e, base) {
			if address = at.Offset(base, offset); e.Type(address) != e.Type(phi) {
				address = at.Emit(ir.AddrSpaceCast, e.Type(phi), address)
			}
		}
		if chosen == 0 {
			chosen = address
			continue
		}
		taken := e.Before(phi).Emit(ir.Phi, ir.I1, e.Args(phi)...)
		e.SetTargets(taken, e.Targets(phi)...)
		for i, arg := range e.Args(phi) {
			isLeaf := e.Bool(arg == leaf)
			e.SetArg(taken, i, isLeaf)
		}
		chosen = at.Emit(ir.Select, e.Type(phi), taken, address, chosen)
	}
	e.Replace(phi, chosen)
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
