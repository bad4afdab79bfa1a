package abi

import (
	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/passes/internal/callconv"
)

// callGraph holds what each function mentions, indexed by global ID.
type callGraph struct {
	module   *ir.Module
	mentions [][]*ir.Global // the globals whose address it uses, callees included
	indirect []bool         // it calls through a pointer
	escaped  []*ir.Global   // the functions that such a call can reach
}

func newCallGraph(m *ir.Module) (*callGraph, error) {
	g := &callGraph{module: m, mentions: make([][]*ir.Global, m.NumGlobals()), indirect: make([]bool, m.NumGlobals())}
	for _, f := range m.Funcs {
		if err := f.Materialize(); err != nil {
			return nil, err
		}
		if !f.IsDeclaration() && callconv.RoleOf(f) == mir.Callable {
			g.escaped = append(g.escaped, &f.Global)
		}
		for v := ir.Value(1); int(v) < f.NumValues(); v++ {
			switch f.Op(v) {
			case ir.GlobalAddr:
				g.mentions[f.ID()] = append(g.mentions[f.ID()], f.GlobalOf(v))
			case ir.Call:
				if f.Callee(v) == nil && f.Op(f.Arg(v, 0)) != ir.InlineAsm {
					g.indirect[f.ID()] = true
				}
			}
		}
	}
	return g, nil
}

// reach returns the globals that a function can come to mention, through any calls.
func (g *callGraph) reach(f *ir.Func) []*ir.Global {
	found, seen := []*ir.Global{&f.Global}, map[*ir.Global]bool{&f.Global: true}
	add := func(globals []*ir.Global) {
		for _, next := range globals {
			if !seen[next] {
				seen[next], found = true, append(found, next)
			}
		}
	}
	anyFunction := false
	for i := 0; i < len(found); i++ {
		add(g.mentions[found[i].ID()])
		if g.indirect[found[i].ID()] && !anyFunction {
			anyFunction = true
			add(g.escaped)
		}
	}
	return found
}
