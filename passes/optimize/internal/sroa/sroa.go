// Package sroa turns private variables into values.
//
// A variable qualifies if every use of its address is an access at a constant offset.
// Copies, fills and aggregate accesses are first cut into scalar ones. Accesses that overlap
// then share one new variable, a vector or an integer, and all new variables are promoted.
// Promotion may uncover more addresses, so the steps repeat.
package sroa

import (
	"cmp"
	"slices"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/passes/optimize/internal/ssa"
)

const (
	mostRounds  = 12
	longestCopy = 1024 // bytes
)

// access is an instruction that touches bytes from to end of a variable.
type access struct {
	inst      ir.Value
	from, end int64
	typ       ir.Type // Void for a copy or a fill
	operand   int
	varies    bool // its address is not constant, so only its length is known
}

type variable struct {
	alloca   ir.Value
	accesses []access
	support  []ir.Value // address computations and lifetime markers
	refused  bool
	indexed  bool // some address in it is not constant
}

// address is an offset in a variable.
type address struct {
	of     *variable
	offset int64
	varies bool
}

// Run is the sroa pass.
func Run(e *ssa.Editor) {
	for range mostRounds {
		variables := survey(e, false)
		for _, v := range variables {
			cutTransfers(e, v)
		}
		if e.Commit() {
			variables = survey(e, false)
		}
		var fresh []ir.Value
		for _, v := range variables {
			fresh = append(fresh, split(e, v)...)
		}
		if !e.Commit() {
			return
		}
		e.Promote(fresh)
	}
}

// Mem2Reg promotes only the variables that are always accessed whole.
func Mem2Reg(e *ssa.Editor) {
	var whole []ir.Value
	for _, v := range survey(e, false) {
		t := e.Inst(v.alloca).ElemType()
		if !slices.ContainsFunc(v.accesses, func(a access) bool { return a.typ != t || a.from != 0 }) &&
			!slices.ContainsFunc(v.support, func(s ir.Value) bool { return !e.IsLifetime(s) }) {
			whole = append(whole, v.alloca)
		}
	}
	e.Promote(whole)
}

// survey returns the variables that qualify, with or without those that have variable indices.
func survey(e *ssa.Editor, indexed bool) (variables []*variable) {
	var addresses []address
	for _, v := range e.Insts(e.Entry()) {
		if e.Op(v) != ir.Alloca {
			continue
		}
		if count, _ := e.IntValue(e.Arg(v, 0)); count == 1 {
			if addresses == nil {
				addresses = make([]address, e.NumValues())
			}
			addresses[v].of = &variable{alloca: v}
			variables = append(variables, addresses[v].of)
		}
	}
	if variables == nil {
		return nil
	}
	var phis []ir.Value // whose operands may come later
	for _, b := range e.Graph.RPO {
		phis = append(phis, e.Phis(b)...)
		for _, v := range e.Insts(b) {
			for i, arg := range e.Args(v) {
				if at := addresses[arg]; at.of != nil && !note(e, v, i, at, addresses) {
					at.of.refused = true
				}
			}
		}
	}
	for _, phi := range phis {
		for _, arg := range e.Args(phi) {
			if of := addresses[arg].of; of != nil {
				of.refused = true
			}
		}
	}
	return slices.DeleteFunc(variables, func(v *variable) bool { return v.refused || v.indexed && !indexed })
}

// note records a use of an address, and reports whether the variable still qualifies.
func note(e *ssa.Editor, v ir.Value, operand int, at address, addresses []address) bool {
	a := access{inst: v, from: at.offset, operand: operand, varies: at.varies}
	if at.varies {
		a.from = 0
	}
	switch op := e.Op(v); op {
	case ir.GEP, ir.AddrSpaceCast, ir.BitCast, ir.LifetimeStart, ir.LifetimeEnd:
		offset, constant := e.ConstOffset(v)
		varies := at.varies || op == ir.GEP && !constant
		addresses[v], at.of.support = address{at.of, at.offset + offset, varies}, append(at.of.support, v)
		at.of.indexed = at.of.indexed || varies
		return !e.Type(v).IsVector()
	case ir.Load, ir.Store:
		_, a.typ = e.Access(v)
		a.end = a.from + int64(e.Types.StoreSize(a.typ))
		if !e.IsPlain(v) || op == ir.Store && operand == 0 || a.end-a.from > longestCopy || a.typ.Kind() == ir.TargetKind {
			return false
		}
	case ir.Memcpy, ir.Memmove, ir.Memset:
		length, constant := e.IntValue(e.Arg(v, 2))
		if a.end = a.from + int64(length); !constant || length > longestCopy || e.Arg(v, 3) != e.Bool(false) {
			return false
		}
	default:
		return false
	}
	at.of.accesses = append(at.of.accesses, a)
	return a.from >= 0 && a.from <= a.end && a.end <= int64(e.Types.SizeOf(e.Inst(at.of.alloca).ElemType()))
}

// split gives each group of overlapping accesses its own variable, and returns those.
func split(e *ssa.Editor, v *variable) (fresh []ir.Value) {
	slices.SortStableFunc(v.accesses, func(a, b access) int { return cmp.Or(cmp.Compare(a.from, b.from), cmp.Compare(b.end, a.end)) })
	var groups []group
	for _, a := range v.accesses {
		if a.typ == ir.Void || a.typ.IsAggregate() {
			return nil
		}
		if n := len(groups); n == 0 || a.from >= groups[n-1].end {
			groups = append(groups, group{from: a.from})
		}
		g := &groups[len(groups)-1]
		g.accesses, g.end = append(g.accesses, a), max(g.end, a.end)
	}
	for i := range groups {
		if !groups[i].chooseType(e.Types) {
			return nil
		}
	}
	markers := slices.DeleteFunc(slices.Clone(v.support), func(s ir.Value) bool { return e.Op(s) != ir.LifetimeStart })
	for _, g := range groups {
		slot := e.NewAlloca(g.typ)
		e.SetValueName(slot, e.ValueName(v.alloca))
		fresh = append(fresh, slot)
		for _, a := range g.accesses {
			g.rewrite(e.Before(a.inst), a, slot)
		}
		for _, marker := range markers { // so that no phi carries a dead value round a loop
			e.Before(marker).Emit(ir.LifetimeStart, ir.Void, slot)
		}
	}
	for _, s := range append(v.support, v.alloca) {
		e.Remove(s)
	}
	return fresh
}
