package execmask

import (
	"github.com/wavepipe/wavepipe/internal/leaf/table"
	"github.com/wavepipe/wavepipe/ir/cfg"
	"github.com/wavepipe/wavepipe/ir/wave"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/pipeline"
	"github.com/wavepipe/wavepipe/pipeline/analysis"
)

// The wave follows wave.Path: it runs the earliest block where a lane stands, and lanes bound
// for a later block are parked in that block's mask. A landing block in front of such a block
// turns those lanes on again, and skips ahead if there are none.
//
// Invariants: no block of the lane graph is entered with EXEC zero, so scalar code in it is
// safe; EXEC changes only in terminators and in blocks that belong to the wave graph alone, so
// code put anywhere else runs with exactly the block's lanes (but see wholewave.go); the lane graph is left as it was.
var execMasks = &pipeline.Pass{
	Name:  "exec-masks",
	Doc:   "run both sides of each divergent branch, with EXEC saying for which lanes",
	Needs: mir.NoPhis,
	Gives: mir.ExecMasked, Precedes: mir.ExecMasked,
	Machine: func(c *pipeline.Context, f *mir.Func) error {
		m := pipeline.Scratch[masker](c)
		m.f, m.graph, m.wave = f, analysis.LaneCFG.Of(c), wavePath.Of(c)
		m.run()
		m.addWaterfalls()
		return nil
	},
}

// rejoining says how the lanes parked at a block are found again.
type rejoining uint8

const (
	notParked rejoining = iota
	// collected: each edge that parks adds its lanes to the mask, which then becomes EXEC.
	collected
	// added: as collected, but lanes also arrive without parking, so the mask is added to EXEC.
	added
	// restored: all lanes that left the anchor come here, so the mask is the anchor's EXEC.
	restored
	// ignored: as restored, but nothing here cares which lanes run.
	ignored
)

type join struct {
	how     rejoining
	mask    mir.Operand
	landing *mir.Block
}

type masker struct {
	f        *mir.Func
	graph    *cfg.Graph[mir.BlockID]
	wave     *wave.Path[mir.BlockID]
	post     postDominators
	joins    []join
	anchored table.Groups[mir.BlockID]
	layout   []*mir.Block
}

func (m *masker) run() {
	f := m.f
	m.planJoins()
	m.layout = table.Room(m.layout, len(f.Blocks))
	for _, b := range f.Layout {
		b.Depth = m.graph.Depth(b.ID)
		if j := &m.joins[b.ID]; j.how != notParked {
			m.land(b, j)
		}
		m.layout = append(m.layout, b)
		m.branch(b)
	}
	f.Layout, m.layout = m.layout, f.Layout
}

func (m *masker) planJoins() {
	f := m.f
	m.post.compute(m.graph, f.Layout)
	m.joins = table.Sized(m.joins, len(f.Blocks))
	m.anchored.Reset(len(f.Blocks))
	for i := len(f.Layout) - 1; i > 0; i-- {
		b := f.Layout[i]
		if !m.wave.Rejoins(b.ID) {
			continue
		}
		anchor := m.graph.Anchor(b.ID)
		j := join{how: m.rejoining(b, anchor), landing: f.NewBlock()}
		if j.how != ignored {
			j.mask = f.NewMask()
			m.anchored.Add(int(anchor), b.ID)
		}
		m.joins[b.ID] = j
	}
	m.anchored.Finish()
}

func (m *masker) rejoining(b *mir.Block, anchor mir.BlockID) rejoining {
	if !m.post.follows(anchor, b.ID) {
		for _, p := range m.graph.Preds(b.ID) {
			if !m.wave.Parks(p, b.ID, diverges(m.f.Blocks[p])) {
				return added
			}
		}
		return collected
	}
	switch first := b.Insts[0]; {
	case first.Op == mir.Return && m.f.Role != mir.Callable && len(first.Args) == 0,
		first.Op == mir.Jump && m.joins[b.Succs[0]].how >= restored:
		return ignored
	}
	return restored
}

func (m *masker) emit(b *mir.Block, op isa.Op, args ...mir.Operand) {
	in := m.f.New(op, args...)
	in.Flags |= mir.Terminator
	m.f.Append(b, in)
}

func (m *masker) emitMask(b *mir.Block, wave32, wave64 isa.Op, args ...mir.Operand) {
	m.emit(b, m.f.MaskOp(wave32, wave64), args...)
}

// jump ends b with a branch to a block of the lane graph, or to its landing.
func (m *masker) jump(b *mir.Block, op isa.Op, to mir.BlockID) {
	if int(to) < len(m.joins) && m.joins[to].landing != nil && m.joins[to].landing != b {
		to = m.joins[to].landing.ID
	}
	m.emit(b, op, mir.Target(to))
	if b.WaveSuccs == nil {
		b.WaveSuccs = m.f.Edges(0, 0)[:0] // room for both
	}
	b.WaveSuccs = append(b.WaveSuccs, to)
}

func (m *masker) land(b *mir.Block, j *join) {
	landing, exec := j.landing, m.f.Exec()
	landing.Depth = b.Depth
	m.layout = append(m.layout, landing)
	switch j.how {
	case collected:
		m.emitMask(landing, isa.SMovB32, isa.SMovB64, exec, j.mask)
	case added, restored:
		m.emitMask(landing, isa.SOrB32, isa.SOrB64, exec, exec, j.mask)
	}
	if next, ok := m.wave.NextOnEntry(b.ID); ok && j.how < restored {
		m.jump(landing, isa.SCbranchExecz, next)
	}
	m.jump(landing, isa.SBranch, b.ID)
}

func (m *masker) branch(b *mir.Block) {
	last := b.Last()
	if last.Op == mir.Return {
		return
	}
	b.Insts = b.Insts[:len(b.Insts)-1]
	switch last.Op {
	case mir.BranchDivergent:
		m.split(b, last.Args[0])
	case mir.BranchSCC:
		m.startMasks(b, b.ID, false)
		m.jump(b, isa.SCbranchScc1, m.uniformEdge(b, b.Succs[0]))
		m.jump(b, isa.SBranch, m.uniformEdge(b, b.Succs[1]))
	default:
		m.startMasks(b, b.ID, false)
		m.leave(b, b.ID, b.Succs[0])
	}
}

// startMasks gives a first value to the masks of the joins anchored at b, except for that of
// skip, if it is collected. With keepOne it leaves one saved EXEC to the caller and returns its mask.
func (m *masker) startMasks(b *mir.Block, skip mir.BlockID, keepOne bool) (kept mir.Operand) {
	for _, id := range m.anchored.Of(int(b.ID)) {
		switch j := &m.joins[id]; {
		case j.how == restored && keepOne && !kept.IsReg():
			kept = j.mask
		case j.how == restored:
			m.emit(b, mir.Copy, j.mask, m.f.Exec())
		case id != skip:
			m.emit(b, mir.Copy, j.mask, m.f.MaskConst(false))
		}
	}
	return kept
}

// uniformEdge returns where the wave jumps when all its lanes go from b to a block.
func (m *masker) uniformEdge(b *mir.Block, to mir.BlockID) mir.BlockID {
	if !m.wave.Parks(b.ID, to, false) {
		return to
	}
	edge := m.f.NewBlock()
	edge.Depth = b.Depth
	m.layout = append(m.layout, edge)
	m.leave(edge, b.ID, to)
	return edge.ID
}

// leave ends b by sending all active lanes along the edge between from and to.
func (m *masker) leave(b *mir.Block, from, to mir.BlockID) {
	next, ok := m.wave.NextOnExit(from)
	if !ok || !m.wave.Before(next, to) {
		m.jump(b, isa.SBranch, to)
		return
	}
	if j := &m.joins[to]; j.how < restored {
		m.emitMask(b, isa.SOrB32, isa.SOrB64, j.mask, j.mask, m.f.Exec())
	}
	if m.joins[next].how == added {
		m.emitMask(b, isa.SMovB32, isa.SMovB64, m.f.Exec(), m.f.MaskConst(false))
	}
	m.jump(b, isa.SBranch, next)
}

// split parks the lanes for the later successor and goes on with the rest.
func (m *masker) split(b *mir.Block, cond mir.Operand) {
	near, far, inverted := b.Succs[0], b.Succs[1], false
	if m.wave.Before(far, near) {
		near, far, inverted = far, near, true
	}
	saved := m.startMasks(b, far, true)
	if j := &m.joins[far]; j.how < restored {
		lanes := j.mask
		if m.graph.Anchor(far) != b.ID {
			lanes = m.f.NewMask()
		}
		m.keepLanes(b, lanes, cond, !inverted)
		if lanes != j.mask {
			m.emitMask(b, isa.SOrB32, isa.SOrB64, j.mask, j.mask, lanes)
		}
	}
	m.narrow(b, cond, inverted, saved)

	skip := far
	if next, ok := m.wave.NextOnExit(b.ID); ok && m.wave.Before(next, far) {
		skip = next
	}
	switch {
	case !m.wave.Before(b.ID, near):
		m.jump(b, isa.SCbranchExecnz, near)
		m.jump(b, isa.SBranch, skip)
	case m.wave.Before(near, skip):
		m.jump(b, isa.SCbranchExecz, skip)
		m.jump(b, isa.SBranch, near)
	default:
		m.leave(b, b.ID, near)
	}
}

// keepLanes sets dst to the active lanes in which cond holds or, inverted, fails.
func (m *masker) keepLanes(b *mir.Block, dst, cond mir.Operand, inverted bool) {
	if inverted {
		m.emitMask(b, isa.SAndn2B32, isa.SAndn2B64, dst, m.f.Exec(), cond)
	} else {
		m.emitMask(b, isa.SAndB32, isa.SAndB64, dst, m.f.Exec(), cond)
	}
}

// narrow applies a condition to EXEC, first copying it to saved if that is a register.
func (m *masker) narrow(b *mir.Block, cond mir.Operand, inverted bool, saved mir.Operand) {
	f := m.f
	if saved.IsReg() {
		op := f.MaskOp(isa.SAndSaveexecB32, isa.SAndSaveexecB64)
		if inverted {
			op = f.MaskOp(isa.SAndn1SaveexecB32, isa.SAndn1SaveexecB64)
		}
		if f.Target.HasOp(op) {
			m.emit(b, op, saved, cond)
			return
		}
		m.emit(b, mir.Copy, saved, f.Exec())
	}
	m.keepLanes(b, f.Exec(), cond, inverted)
}
