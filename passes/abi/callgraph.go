package abi

import (
	"slices"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/passes/internal/callconv"
)

// callGraph holds what each function mentions, indexed by global ID.
type callGraph struct {
	mentions [][]*ir.Global // the globals whose address it uses, callees included
	indirect []bool         // it calls through a pointer
	escaped  []*ir.Global   // the functions whose address is taken, which such a call can reach
}

func newCallGraph(m *ir.Module) (*callGraph, error) {
	g := &callGraph{mentions: make([][]*ir.Global, m.NumGlobals()), indirect: make([]bool, m.NumGlobals())}
	for _, f := range m.Funcs {
		if err := f.Materialize(); err != nil {
			return nil, err
		}
		g.scan(f)
	}
	for _, v := range slices.Concat(m.Vars, m.Aliases) {
		if v.Init != nil && v.Section != "llvm.metadata" {
			g.scanInitializer(v)
		}
	}
	return g, nil
}

func (g *callGraph) scan(f *ir.Func) {
	seen := make([]bool, f.NumValues())
	for _, b := range f.Layout {
		for _, v := range f.Insts(b) {
			args := f.Args(v)
			if callee := f.Callee(v); callee != nil {
				g.mentions[f.ID()], args = append(g.mentions[f.ID()], &callee.Global), args[1:]
			} else if f.Op(v) == ir.Call && f.Op(args[0]) != ir.InlineAsm {
				g.indirect[f.ID()] = true
			}
			eachGlobal(f, args, seen, func(global *ir.Global) {
				g.mentions[f.ID()] = append(g.mentions[f.ID()], global)
				g.noteAddressTaken(global)
			})
		}
	}
}

// eachGlobal visits the globals in those of some operands that are constants not yet seen.
func eachGlobal(f *ir.Func, operands []ir.Value, seen []bool, visit func(*ir.Global)) {
	for _, v := range operands {
		if !f.IsConst(v) || seen[v] {
			continue
		}
		seen[v] = true
		if global := f.GlobalOf(v); global != nil {
			visit(global)
		}
		eachGlobal(f, f.Args(v), seen, visit)
	}
}

// scanInitializer lets whoever mentions a variable reach the LDS whose address it may hold.
func (g *callGraph) scanInitializer(v *ir.Global) {
	v.Init.References(func(global *ir.Global) {
		if g.noteAddressTaken(global); global.Func == nil {
			g.mentions[v.ID()] = append(g.mentions[v.ID()], global)
		}
	})
}

func (g *callGraph) noteAddressTaken(global *ir.Global) {
	if global.Func != nil && isCallable(global.Func) {
		g.escaped = append(g.escaped, global)
	}
}

func isCallable(f *ir.Func) bool { return callconv.RoleOf(f) == mir.Callable }

// reach returns the globals that a function can come to mention, through any calls.
func (g *callGraph) reach(f *ir.Func) []*ir.Global {
	found, seen := []*ir.Global{&f.Global}, map[*ir.Global]bool{&f.Global: true}
	add := func(globals []*ir.Global) {
		for _, next := range globals {
			if !seen[next] && (next.Func == nil || isCallable(next.Func)) {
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
	f.Module.Budget.Spend(len(found) / ir.OperandsPerStep)
	return found
}
