package execmask

import (
	"github.com/wavepipe/wavepipe/internal/leaf/table"
	"github.com/wavepipe/wavepipe/ir/cfg"
	"github.com/wavepipe/wavepipe/mir"
)

// postDominators finds, for each block, the first block that every lane reaches after it in the
// same iteration of the same loop. An inner loop counts as one node, which its lanes leave by its exits.
// Blocks are named by their position in the layout, and all edges that matter point forward.
type postDominators struct {
	graph  *cfg.Graph[mir.BlockID]
	layout []*mir.Block
	pos    []int
	next   []int // by position; len(layout) when there is none
	after  []int // by loop; 0 until an exit has been seen
}

func (p *postDominators) compute(g *cfg.Graph[mir.BlockID], layout []*mir.Block) {
	p.graph, p.layout = g, layout
	p.pos, p.next = table.Sized(p.pos, g.Len()), table.Sized(p.next, len(layout))
	p.after = table.Sized(p.after, g.NumLoops()+1)
	none := len(layout)
	for i := none - 1; i >= 0; i-- {
		b := layout[i]
		p.pos[b.ID] = i
		for _, s := range b.Succs {
			target := p.pos[s]
			if target <= i {
				target = none // a back edge
			}
			within := &p.next[i]
			for l := g.LoopOf(b.ID); !g.Contains(l, s); l = g.Outer(l) {
				*within, within = none, &p.after[l]
			}
			*within = p.meet(*within, target)
		}
		if p.next[i] == 0 {
			p.next[i] = none
		}
	}
}

func (p *postDominators) meet(a, b int) int {
	if a == 0 {
		return b
	}
	for a != b {
		if max(a, b) == len(p.layout) {
			return len(p.layout)
		}
		a, b = p.up(min(a, b)), max(a, b)
	}
	return a
}

// up steps from a node to its post-dominator, seen from outside any loop that the node heads.
func (p *postDominators) up(pos int) int {
	b := p.layout[pos].ID
	if !p.graph.IsHeader(b) {
		return p.next[pos]
	}
	if after := p.after[p.graph.LoopOf(b)]; after != 0 {
		return after
	}
	return len(p.layout)
}

// follows reports whether every lane that leaves anchor reaches b.
func (p *postDominators) follows(anchor, b mir.BlockID) bool {
	at := p.next[p.pos[anchor]]
	for at < p.pos[b] {
		at = p.up(at)
	}
	return at == p.pos[b]
}
