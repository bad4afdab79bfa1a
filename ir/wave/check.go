package wave

import (
	"errors"

	"github.com/wavepipe/wavepipe/ir/cfg"
)

// Check refuses a graph that has lost the shape that Path needs, which would give wrong masks.
func (w *Path[B]) Check() error {
	if len(w.order) == 1 {
		return nil
	}
	if fault := findFault(w.graph, w.order); fault != "" {
		return errors.New("a pass after structurize has changed the control flow, so that " + fault +
			"; run it earlier, or run structurize again after it")
	}
	return nil
}

func findFault[B cfg.ID](g *cfg.Graph[B], order []B) string {
	switch {
	case g.Irreducible:
		return "a cycle has several entries"
	case len(order) != len(g.RPO):
		return "a block cannot be reached"
	}
	seen := make([]bool, g.Len())
	var anchors []B // of the block before, and theirs
	for i, b := range order {
		backEdges := 0
		for _, p := range g.Preds(b) {
			if !seen[p] {
				backEdges++
			}
		}
		if g.IsHeader(b) && len(g.Preds(b)) != 2 {
			return "a loop has several entries or latches"
		}
		for len(anchors) > 0 && anchors[len(anchors)-1] != g.Anchor(b) {
			anchors = anchors[:len(anchors)-1]
		}
		if g.IsHeader(b) {
			backEdges--
		}
		if backEdges != 0 || i > 0 && len(anchors) == 0 {
			return "the blocks are out of order"
		}
		seen[b], anchors = true, append(anchors, b)
	}
	return ""
}
