package structurize

import (
	"slices"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/ir/cfg"
	"github.com/wavepipe/wavepipe/passes/internal/edit"
)

// makeReducible gives each cycle that has several entries a single one: a block that all
// edges into those entries pass through, and that sends each lane on to the one it meant.
// Cycles nested in those are found by the next call.
func (s *structurer) makeReducible() {
	g := s.graph()
	cycleOf, cycles := irreducibleCycles(g)
	for _, cycle := range cycles {
		var entries []ir.Block
		var edges [][]ir.Block
		for _, b := range cycle {
			preds := slices.DeleteFunc(slices.Clone(g.Preds(b)), func(p ir.Block) bool { return g.Dominates(b, p) })
			if slices.ContainsFunc(preds, func(p ir.Block) bool { return cycleOf[p] != cycleOf[b] }) {
				entries, edges = append(entries, b), append(edges, preds)
			}
		}
		s.dispatch(entries, edges)
	}
	s.changed()
}

// irreducibleCycles finds the strongly connected components that remain without the back edges of
// natural loops, by walking backwards from each block in reverse postorder.
func irreducibleCycles(g *cfg.Graph[ir.Block]) (cycleOf []ir.Block, cycles [][]ir.Block) {
	cycleOf = make([]ir.Block, g.Len())
	for _, root := range g.RPO {
		if cycleOf[root] != 0 {
			continue
		}
		cycleOf[root] = root
		cycle := []ir.Block{root}
		for i := 0; i < len(cycle); i++ {
			for _, p := range g.Preds(cycle[i]) {
				if cycleOf[p] == 0 && !g.Dominates(cycle[i], p) {
					cycleOf[p], cycle = root, append(cycle, p)
				}
			}
		}
		if len(cycle) > 1 {
			cycles = append(cycles, cycle)
		}
	}
	return cycleOf, cycles
}

func (s *structurer) dispatch(entries []ir.Block, edges [][]ir.Block) {
	f := s.f
	gates, numbers := make([]ir.Block, len(entries)), make([]ir.Value, len(entries))
	for i, entry := range entries {
		gates[i], numbers[i] = edit.Funnel(f, entry, edges[i]), f.ConstInt(ir.I32, uint64(i))
	}
	hub := f.AddBlock()
	for i, entry := range entries {
		for _, phi := range f.Phis(entry) {
			values := slices.Repeat([]ir.Value{f.Poison(f.Type(phi))}, len(gates))
			values[i] = f.Incoming(phi, gates[i])
			f.SetArg(phi, slices.Index(f.Targets(phi), gates[i]), edit.NewPhi(f, hub, f.Type(phi), values, gates))
		}
		edit.RenameIncoming(f, entry, gates[i], hub)
		edit.Jump(f, gates[i], hub)
	}
	edit.At(f, hub).Switch(edit.NewPhi(f, hub, ir.I32, numbers, gates), entries[0], numbers[1:], entries[1:])
	s.lowerSwitch(hub)
}
