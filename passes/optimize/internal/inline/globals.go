package inline

import (
	"slices"
	"strings"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/passes/internal/callconv"
	"github.com/wavepipe/wavepipe/passes/optimize/internal/ssa"
)

func globals(m *ir.Module) []*ir.Global {
	all := slices.Concat(m.Vars, m.Aliases)
	for _, f := range m.Funcs {
		all = append(all, &f.Global)
	}
	return all
}

// Internalize hides every definition but the entry points, the names to keep, and what the host may look up.
func Internalize(m *ir.Module, keep []string) {
	pinned := map[*ir.Global]bool{}
	for _, g := range m.Vars {
		if g.Linkage == ir.Appending {
			pinned[g] = true
			g.References(func(used *ir.Global) { pinned[used] = true })
		}
	}
	for _, g := range globals(m) {
		isEntry := g.Func != nil && (g.Func.CallConv.IsKernel() || g.Func.CallConv.IsShader())
		if !g.IsDeclaration() && !g.Linkage.IsLocal() && !isEntry && !pinned[g] && !g.ExternallyInitialized &&
			!strings.HasPrefix(g.Name, "llvm.") && !slices.Contains(keep, g.Name) {
			g.Linkage, g.Visibility, g.Comdat = ir.Internal, ir.DefaultVisibility, nil
		}
	}
}

// GlobalDCE removes the globals that nothing needs and that no other module can ask for.
func GlobalDCE(m *ir.Module, open func(*ir.Func) *ssa.Editor) error {
	live, groups := make([]bool, m.NumGlobals()), map[*ir.Comdat][]*ir.Global{}
	var work []*ir.Global
	mark := func(g *ir.Global) {
		if !live[g.ID()] {
			live[g.ID()], work = true, append(work, g)
		}
	}
	for _, g := range globals(m) {
		if g.Comdat != nil {
			groups[g.Comdat] = append(groups[g.Comdat], g)
		}
		if l := g.Linkage; !g.IsDeclaration() && !l.IsLocal() && l != ir.LinkOnce && l != ir.LinkOnceODR &&
			l != ir.AvailableExternally {
			mark(g)
		}
	}
	scanned := 0
	scanMetadata := func() { // reading a body may add nodes
		for ; scanned < m.NumNodes(); scanned++ {
			for _, op := range m.Node(ir.MD(scanned)).Ops {
				if op.Const != nil {
					op.Const.References(mark)
				}
			}
		}
	}
	for scanMetadata(); len(work) > 0; work = work[1:] {
		g := work[0]
		if g.Func != nil {
			if err := g.Func.Materialize(); err != nil {
				return err
			}
		}
		scanMetadata()
		g.References(mark)
		if g.AddrSpace == ir.LocalSpace { // lower-lds may have left it a table, which no code names yet
			if table := m.Lookup(callconv.LDSTableName(g)); table != nil {
				mark(table)
			}
		}
		for _, member := range groups[g.Comdat] {
			mark(member)
		}
		delete(groups, g.Comdat)
	}
	m.RemoveGlobals(func(g *ir.Global) bool { return !live[g.ID()] })
	for _, f := range m.Funcs { // a body must not keep even an unused address of what has gone
		for v := range ir.Value(f.NumValues()) {
			if g := f.GlobalOf(v); g != nil && !live[g.ID()] {
				e := open(f)
				e.Compact()
				break
			}
		}
	}
	return nil
}
