package combine

import (
	"slices"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/ir/fold"
	"github.com/wavepipe/wavepipe/passes/optimize/internal/branches"
	"github.com/wavepipe/wavepipe/passes/optimize/internal/ssa"
)

// propagator assumes that a block is dead and a value constant until it has seen otherwise.
type propagator struct {
	*ssa.Editor
	state   []ir.Value // 0 if not yet seen, a scalar constant, or the value itself if it varies
	alive   []bool
	changed bool
}

// SCCP is the sccp pass: it finds the constants that only show once dead branches are ignored.
func SCCP(e *ssa.Editor) {
	const mostSweeps = 16 // each carries news round one more back edge
	p := &propagator{Editor: e, state: make([]ir.Value, e.NumValues()), alive: make([]bool, e.NumBlocks()), changed: true}
	p.alive[e.Entry()] = true
	for sweep := 0; p.changed; sweep++ {
		if sweep == mostSweeps {
			return
		}
		p.sweep()
	}
	for _, b := range e.Graph.RPO {
		if !p.alive[b] {
			continue
		}
		if to := p.taken(b); to != 0 {
			e.Jump(b, to)
		}
		for _, v := range e.Insts(b) {
			if e.IsConst(p.state[v]) {
				e.Replace(v, p.state[v])
			}
		}
	}
	e.Analyze()
}

func (p *propagator) of(v ir.Value) ir.Value {
	if !p.Op(v).IsInst() {
		return v
	}
	return p.state[v]
}

// taken returns the only successor that b goes to, or 0.
func (p *propagator) taken(b ir.Block) ir.Block {
	if last := p.Terminator(b); p.Op(last) == ir.CondBr || p.Op(last) == ir.Switch {
		return branches.Taken(p.Editor, last, p.of(p.Arg(last, 0)))
	}
	return 0
}

func (p *propagator) goes(from, to ir.Block) bool {
	if !p.alive[from] {
		return false
	}
	only := p.taken(from)
	return only == 0 || only == to
}

func (p *propagator) sweep() {
	p.changed = false
	var args []ir.Value
	for _, b := range p.Graph.RPO {
		if !p.alive[b] {
			continue
		}
		for _, v := range p.Insts(b) {
			if p.state[v] == v {
				continue
			}
			args = args[:0]
			for i, arg := range p.Args(v) {
				if p.Op(v) != ir.Phi || p.goes(p.Targets(v)[i], b) && p.of(arg) != 0 {
					args = append(args, p.of(arg))
				}
			}
			result := p.evaluate(v, args)
			if op := p.Op(result); op != ir.ConstInt && op != ir.ConstFloat || p.state[v] != 0 && p.state[v] != result {
				result = v
			}
			p.changed, p.state[v] = p.changed || p.state[v] != result, result
		}
		for _, to := range p.Succs(b) {
			if !p.alive[to] && p.goes(b, to) {
				p.alive[to], p.changed = true, true
			}
		}
	}
}

func (p *propagator) evaluate(v ir.Value, args []ir.Value) ir.Value {
	switch op := p.Op(v); {
	case op == ir.Phi:
		if args = slices.Compact(args); len(args) == 1 {
			return args[0]
		}
		return v
	case op == ir.Load:
		return loadConstant(p.Editor, v)
	case op == ir.Select && p.Op(args[0]) == ir.ConstInt:
		return args[2-p.Inst(args[0]).Aux]
	}
	return fold.Constant(p.Func, v, args)
}
