package wave

import (
	"slices"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/ir/cfg"
	"github.com/wavepipe/wavepipe/ir/edit"
)

// makeReducible gives each cycle that has several entries a single one: a block that all
// edges into those entries pass through, and that sends each lane on to the one it meant.
// Cycles nested in those are found by the next call.
func (s *structurer) makeReducible() {
	g := s.graph()
	cycleOf, cycles := irreducibleCycles(g)
	for _, cycle := range cycles {
		var entries []ir.Block
		var gates []gate
		for _, b := range cycle {
			var inside, outside []ir.Block
			for _, p := range g.Preds(b) {
				if cycleOf[p] == cycleOf[b] && !g.Dominates(b, p) {
					inside = append(inside, p)
				} else if !g.Dominates(b, p) {
					outside = append(outside, p)
				}
			}
			if len(outside) > 0 {
				// One block for both kinds of edge would itself be a second entry.
				gates = append(gates, gate{edit.Funnel(s.f, b, outside), len(entries)},
					gate{edit.Funnel(s.f, b, inside), len(entries)})
				entries = append(entries, b)
			}
		}
		s.dispatch(entries, gates)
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

// gate is a block that leads only to one of a cycle's entries.
type gate struct {
	block ir.Block
	entry int
}

func (s *structurer) dispatch(entries []ir.Block, gates []gate) {
	f, hub := s.f, s.f.AddBlock()
	from, choices, cases := make([]ir.Block, len(gates)), make([]ir.Value, len(gates)), make([]ir.Value, len(entries))
	for i, g := range gates {
		cases[g.entry] = f.ConstInt(ir.I32, uint64(g.entry))
		from[i], choices[i] = g.block, cases[g.entry]
		edit.Jump(f, g.block, hub)
	}
	for n, entry := range entries {
		for _, phi := range f.Phis(entry) {
			values := slices.Repeat([]ir.Value{f.Poison(f.Type(phi))}, len(gates))
			for i, g := range gates {
				if g.entry == n {
					values[i] = f.Incoming(phi, g.block)
				}
			}
			f.AddIncoming(phi, edit.NewPhi(f, hub, f.Type(phi), values, from), hub)
		}
		edit.KeepIncoming(f, entry, func(b ir.Block) bool { return !slices.Contains(from, b) })
	}
	edit.At(f, hub).Switch(edit.NewPhi(f, hub, ir.I32, choices, from), entries[0], cases[1:], entries[1:])
	s.lowerSwitch(hub)
	s.mendPhis()
}
