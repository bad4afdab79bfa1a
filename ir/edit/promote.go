package edit

import (
	"slices"

	"github.com/wavepipe/wavepipe/internal/leaf/table"
	"github.com/wavepipe/wavepipe/ir"
)

// Demote sends through new variables every value that is used outside the region that defines it.
// Regions are numbered from 1 by block. The caller may then copy a region whole, and Promote the variables.
func (e *Editor) Demote(region []int32) (variables []ir.Value) {
	slots := map[ir.Value]ir.Value{}
	type edge struct {
		value ir.Value
		from  ir.Block
	}
	onEdge := map[edge]ir.Value{} // a phi takes one value on all edges from a block
	for _, b := range e.Layout {
		for _, v := range e.Insts(b) {
			for i := range e.Args(v) {
				arg, user := e.Arg(v, i), v
				home, t := e.Inst(arg).Block, e.Type(arg)
				if region[home] == 0 {
					continue
				}
				if e.Op(v) == ir.Phi {
					user = e.Terminator(e.Targets(v)[i])
				}
				use := edge{arg, e.Inst(user).Block}
				if region[use.from] == region[home] {
					continue
				}
				if slots[arg] == 0 {
					slots[arg] = e.NewAlloca(t)
					variables = append(variables, slots[arg])
					e.Before(e.Terminator(home)).Store(arg, slots[arg], 1)
				}
				load := onEdge[use]
				if user == v || load == 0 {
					load = e.Before(user).Load(t, slots[arg], 1)
				}
				if e.SetArg(v, i, load); user != v {
					onEdge[use] = load
				}
			}
		}
	}
	e.Commit()
	return variables
}

// Promote turns variables into values. Each must be an alloca that is only the address
// of plain loads and stores of its own type, and of lifetime markers. Graph must be current.
//
// Phis go on the iterated dominance frontier of the stores, and one walk down the
// dominator tree then gives each load the last value stored.
func (e *Editor) Promote(variables []ir.Value) {
	if len(variables) == 0 {
		return
	}
	p := &e.promoter
	p.Editor, p.variables, p.number = e, variables, table.Sized(p.number, e.NumValues())
	for i, v := range variables {
		p.number[v] = int32(i + 1)
		e.Remove(v)
	}
	if len(e.Layout) > 1 {
		p.placePhis()
	}
	p.rename()
	e.DeadCode()
	e.TrivialPhis()
}

type promoter struct {
	*Editor
	variables []ir.Value
	number    []int32 // from 1, of a variable and of its phis

	frontier, written table.Groups[ir.Block]
	undo              []change
}

// change is a value that a variable has in the blocks that one dominates.
type change struct {
	block    ir.Block
	variable int32
	before   ir.Value
}

// variableOf returns the index of the variable that v reads or writes, or -1.
func (p *promoter) variableOf(v ir.Value) int32 {
	switch p.Op(v) {
	case ir.Load, ir.Store, ir.LifetimeStart, ir.LifetimeEnd:
		if ptr, _ := p.Access(v); p.Op(ptr) == ir.Alloca {
			return p.number[ptr] - 1
		}
	}
	return -1
}

func (p *promoter) frontiers() *table.Groups[ir.Block] {
	g, frontier, last := &p.Graph, &p.frontier, make([]ir.Block, p.NumBlocks())
	frontier.Reset(g.Len())
	for _, b := range g.RPO {
		for _, runner := range g.Preds(b) {
			for ; runner != g.Idom(b) && last[runner] != b; runner = g.Idom(runner) {
				frontier.Add(int(runner), b)
				last[runner] = b
			}
		}
	}
	frontier.Finish()
	return frontier
}

func (p *promoter) placePhis() {
	written := &p.written
	written.Reset(len(p.variables))
	lastWritten, crosses := make([]ir.Block, len(p.variables)), make([]bool, len(p.variables))
	for _, b := range p.Layout {
		for _, v := range p.Insts(b) {
			switch i := p.variableOf(v); {
			case i < 0 || lastWritten[i] == b:
			case p.Op(v) == ir.Load:
				crosses[i] = true
			default:
				written.Add(int(i), b)
				lastWritten[i] = b
			}
		}
	}
	written.Finish()
	frontier, hasPhi := p.frontiers(), make([]int, p.NumBlocks())
	var work []ir.Block
	for i, variable := range p.variables {
		for work = append(work, written.Of(i)...); len(work) > 0 && crosses[i]; {
			from := work[len(work)-1]
			work = work[:len(work)-1]
			for _, b := range frontier.Of(int(from)) {
				if hasPhi[b] != i+1 {
					hasPhi[b], work = i+1, append(work, b)
					t, preds := p.Inst(variable).ElemType(), p.Graph.Preds(b)
					phi := p.New(ir.Phi, t, slices.Repeat([]ir.Value{p.Undef(t)}, len(preds))...)
					p.SetTargets(phi, preds...)
					p.SetValueName(phi, p.ValueName(variable))
					p.number = table.Grown(p.number, p.NumValues())
					p.number[p.Place(phi, p.Insts(b)[0])] = int32(i + 1)
				}
			}
		}
		work = work[:0]
	}
	p.Commit()
	p.number = table.Grown(p.number, p.NumValues())
}

func (p *promoter) rename() {
	g, current := &p.Graph, make([]ir.Value, len(p.variables))
	for i, v := range p.variables {
		current[i] = p.Undef(p.Inst(v).ElemType())
	}
	undo := p.undo[:0]
	defer func() { p.undo = undo }()
	for _, b := range p.DominatorOrder() {
		for ; len(undo) > 0 && !g.Dominates(undo[len(undo)-1].block, b); undo = undo[:len(undo)-1] {
			current[undo[len(undo)-1].variable] = undo[len(undo)-1].before
		}
		set := func(i int32, x ir.Value) {
			if b != p.Entry() {
				undo = append(undo, change{b, i, current[i]})
			}
			current[i] = x
		}
		for _, v := range p.Insts(b) {
			switch i := p.variableOf(v); {
			case p.Op(v) == ir.Phi && p.number[v] != 0:
				set(p.number[v]-1, v)
			case i < 0:
			case p.Op(v) == ir.Load:
				p.Replace(v, current[i])
			case p.Op(v) == ir.Store:
				set(i, p.Arg(v, 0))
				p.Remove(v)
			default:
				set(i, p.Undef(p.Type(current[i])))
				p.Remove(v)
			}
		}
		for _, to := range g.Succs(b) {
			preds := g.Preds(to)
			first, _ := slices.BinarySearchFunc(preds, g.Rank(b),
				func(pred ir.Block, rank int) int { return g.Rank(pred) - rank })
			for _, phi := range p.Phis(to) {
				for k := first; p.number[phi] != 0 && k < len(preds) && preds[k] == b; k++ {
					p.SetArg(phi, k, current[p.number[phi]-1])
				}
			}
		}
	}
}

// SoleValue returns the one value that a phi can have, or 0. Graph must be current.
func (e *Editor) SoleValue(phi ir.Value) (sole ir.Value) {
	var undefined ir.Value
	for _, arg := range e.Refresh(phi) {
		switch {
		case arg == phi || arg == sole:
		case e.IsUndefined(arg):
			if undefined == 0 || e.Op(arg) == ir.Undef {
				undefined = arg
			}
		case sole != 0:
			return 0
		default:
			sole = arg
		}
	}
	if sole == 0 {
		return undefined
	}
	if home, here := e.Inst(sole).Block, e.Inst(phi).Block; home != 0 &&
		(home == here || !e.Graph.Dominates(home, here)) {
		return 0
	}
	return sole
}

// TrivialPhis replaces the phis that have only one value. Graph must be current.
func (e *Editor) TrivialPhis() {
	const rounds = 4 // each peels one level of loops
	for range rounds {
		for _, b := range e.Graph.RPO {
			for _, phi := range e.Phis(b) {
				if sole := e.SoleValue(phi); sole != 0 {
					e.Replace(phi, sole)
				}
			}
		}
		if !e.Commit() {
			return
		}
	}
}
