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

	"github.com/wavepipe/wavepipe/internal/leaf/table"
	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/ir/cfg"
	"github.com/wavepipe/wavepipe/passes/optimize/internal/ssa"
	"github.com/wavepipe/wavepipe/pipeline"
)

const (
	mostRounds  = 12
	longestCopy = 1024 // bytes
)

// access is an instruction that touches bytes from to end of a variable.
type access struct {
	from, end int64
	inst      ir.Value
	typ       ir.Type // Void for a copy or a fill
	operand   int32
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
	offset int64
	of     int32 // counted from 1
	varies bool
}

// surveyor is the storage of a survey, which the next one reuses.
type surveyor struct {
	addresses []address
	all       []*variable
	found     []*variable
	chosen    bool // an address goes into a select or a phi
	groups    []group
}

// Run is the sroa pass. It reports whether it changed anything.
func Run(e *ssa.Editor) (changed bool) {
	changed = splitPhis(e)
	for range mostRounds {
		variables := survey(e, true)
		unfolded := pipeline.Scratch[surveyor](e.Context).chosen && unfoldChoices(e)
		if unfolded {
			variables = survey(e, true)
		}
		for _, v := range variables {
			if !v.indexed || !readOriginal(e, v) {
				cutTransfers(e, v)
			}
		}
		if e.Commit() {
			changed, variables = true, survey(e, false)
		}
		var fresh []ir.Value
		for _, v := range variables {
			if !v.indexed {
				fresh = split(e, v, fresh)
			}
		}
		if !e.Commit() && len(fresh) == 0 && !unfolded {
			break
		}
		changed = true
		e.Promote(fresh)
	}
	return changed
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
func survey(e *ssa.Editor, indexed bool) []*variable {
	s := pipeline.Scratch[surveyor](e.Context)
	s.found, s.chosen = s.found[:0], false
	for _, v := range e.Insts(e.Entry()) {
		if e.Op(v) != ir.Alloca {
			continue
		}
		if count, _ := e.IntValue(e.Arg(v, 0)); count == 1 {
			if len(s.found) == 0 {
				s.addresses = table.Sized(s.addresses, e.NumValues())
			}
			if len(s.found) == len(s.all) {
				s.all = append(s.all, new(variable))
			}
			fresh := s.all[len(s.found)]
			*fresh = variable{alloca: v, accesses: fresh.accesses[:0], support: fresh.support[:0]}
			s.found = append(s.found, fresh)
			s.addresses[v].of = int32(len(s.found))
		}
	}
	if len(s.found) == 0 {
		return nil
	}
	visit := func(v ir.Value) {
		for i, arg := range e.Args(v) {
			if at := s.addresses[arg]; at.of != 0 && !s.note(e, v, i, at) {
				s.all[at.of-1].refused = true
			}
		}
	}
	for _, b := range e.Graph.RPO {
		for _, v := range e.Insts(b)[len(e.Phis(b)):] {
			visit(v)
		}
	}
	for _, b := range e.Graph.RPO { // since their operands may come later
		for _, phi := range e.Phis(b) {
			visit(phi)
		}
	}
	return slices.DeleteFunc(s.found, func(v *variable) bool { return v.refused || v.indexed && !indexed })
}

// note records a use of an address, and reports whether the variable still qualifies.
func (s *surveyor) note(e *ssa.Editor, v ir.Value, operand int, at address) bool {
	of := s.all[at.of-1]
	a := access{inst: v, from: at.offset, operand: int32(operand), varies: at.varies}
	if at.varies {
		a.from = 0
	}
	switch op := e.Op(v); op {
	case ir.GEP, ir.AddrSpaceCast, ir.BitCast, ir.LifetimeStart, ir.LifetimeEnd:
		offset, constant := e.ConstOffset(v)
		varies := at.varies || op == ir.GEP && !constant
		s.addresses[v], of.support = address{at.offset + offset, at.of, varies}, append(of.support, v)
		of.indexed = of.indexed || varies
		return !e.Type(v).IsVector()
	case ir.Load, ir.Store:
		_, a.typ = e.Access(v)
		a.end = a.from + int64(e.Types.StoreSize(a.typ))
		if !e.IsPlain(v) || op == ir.Store && operand == 0 || a.end-a.from > longestCopy ||
			a.typ.Kind() == ir.TargetKind {
			return false
		}
	case ir.Memcpy, ir.Memmove, ir.Memset:
		length, constant := e.IntValue(e.Arg(v, 2))
		if a.end = a.from + int64(length); !constant || length > longestCopy || e.Arg(v, 3) != e.Bool(false) {
			return false
		}
	default:
		s.chosen = s.chosen || (op == ir.Select || op == ir.Phi) && !at.varies
		return false
	}
	of.accesses = append(of.accesses, a)
	return a.from >= 0 && a.from <= a.end && a.end <= int64(e.Types.SizeOf(e.Inst(of.alloca).ElemType()))
}

// split gives each group of overlapping accesses its own variable, and adds those to a list.
func split(e *ssa.Editor, v *variable, fresh []ir.Value) []ir.Value {
	order := func(a, b access) int { return cmp.Or(cmp.Compare(a.from, b.from), cmp.Compare(b.end, a.end)) }
	if !slices.IsSortedFunc(v.accesses, order) {
		slices.SortFunc(v.accesses, func(a, b access) int { return cmp.Or(order(a, b), cmp.Compare(a.inst, b.inst)) })
	}
	s := pipeline.Scratch[surveyor](e.Context)
	s.groups = s.groups[:0]
	for i, a := range v.accesses {
		if a.typ == ir.Void || a.typ.IsAggregate() {
			return fresh
		}
		if n := len(s.groups); n == 0 || a.from >= s.groups[n-1].end {
			s.groups = append(s.groups, group{accesses: v.accesses[i:i], from: a.from})
		}
		g := &s.groups[len(s.groups)-1]
		g.accesses, g.end = g.accesses[:len(g.accesses)+1], max(g.end, a.end)
	}
	for i := range s.groups {
		if !s.groups[i].chooseType(e.Types) {
			return fresh
		}
	}
	first := len(fresh)
	for _, g := range s.groups {
		slot := v.alloca
		if len(s.groups) > 1 {
			slot = e.NewAlloca(g.typ)
			e.SetValueName(slot, e.ValueName(v.alloca))
		}
		e.Inst(slot).SetElemType(g.typ)
		fresh = append(fresh, slot)
		for _, a := range g.accesses {
			g.rewrite(e.Before(a.inst), a, slot)
		}
	}
	for _, support := range v.support {
		// A start of life sees to it that no phi carries a dead value round a loop.
		starts := e.Op(support) == ir.LifetimeStart && e.Graph.LoopOf(e.Inst(support).Block) != cfg.NoLoop
		for i := first; starts && i < len(fresh); i++ {
			e.Before(support).Emit(ir.LifetimeStart, ir.Void, fresh[i])
		}
		e.Remove(support)
	}
	if len(s.groups) != 1 {
		e.Remove(v.alloca)
	}
	return fresh
}
