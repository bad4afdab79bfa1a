package execmask

import (
	"slices"

	"github.com/wavepipe/wavepipe/internal/leaf/table"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/pipeline"
)

// Until this pass every block names all its successors in branches. After it, a block
// that does not end in s_branch or a return falls into the next one.
var layoutBranches = &pipeline.Pass{
	Name: "layout-branches",
	Doc:  "drop empty blocks, jumps to the next block, and skips over a few cheap instructions",
	Options: []pipeline.Option{{
		Name: "skip-threshold", Kind: pipeline.IntOption, Default: "10",
		Doc: "the most ALU instructions that are run with no lane active rather than branched round",
	}},
	Needs:    mir.ExecMasked | mir.CopiesLowered,
	Precedes: mir.WaitsInserted,
	Optional: true,
	Machine: func(c *pipeline.Context, f *mir.Func) error {
		if len(f.Layout) == 1 {
			c.Unchanged()
			return nil
		}
		l := pipeline.Scratch[layouter](c)
		l.f = f
		l.spellOutFallThroughs()
		l.bypassEmptyBlocks()
		l.dropSkips(c.Int("skip-threshold"))
		l.joinBlocks()
		l.fallThrough()
		return nil
	},
}

type layouter struct {
	f       *mir.Func
	forward []mir.BlockID
	entries []int
	entered []*mir.Block
}

func isJump(in *mir.Inst) bool {
	return in.Has(isa.Branch) && len(in.Args) > 0 && in.Args[0].Kind == mir.Label
}

// jumps returns the branches that end a block.
func jumps(b *mir.Block) []*mir.Inst {
	i := len(b.Insts)
	for i > 0 && isJump(b.Insts[i-1]) {
		i--
	}
	return b.Insts[i:]
}

// spellOutFallThroughs makes the pass safe to run twice.
func (l *layouter) spellOutFallThroughs() {
	for i, b := range l.f.Layout[:len(l.f.Layout)-1] {
		if last := b.Last(); len(b.WaveSuccs) > 0 && (last == nil || last.Op != isa.SBranch) {
			b.Insts = append(b.Insts, l.f.New(isa.SBranch, mir.Target(l.f.Layout[i+1].ID)))
		}
	}
}

func (l *layouter) bypassEmptyBlocks() {
	f := l.f
	l.forward = table.Sized(l.forward, len(f.Blocks))
	for _, b := range f.Layout {
		l.forward[b.ID] = b.ID
	}
	for _, b := range slices.Backward(f.Layout[1:]) {
		if len(b.Insts) == 1 && b.Insts[0].Op == isa.SBranch {
			l.forward[b.ID] = l.forward[b.Insts[0].Args[0].Block()]
		}
	}
	for _, b := range f.Layout { // a back edge may have led to a block that is bypassed too
		l.forward[b.ID] = l.forward[l.forward[b.ID]]
	}
	for _, b := range f.Layout {
		list := jumps(b)
		for _, in := range list {
			in.Args[0] = mir.Target(l.forward[in.Args[0].Block()])
		}
		if len(list) == 2 && list[0].Args[0] == list[1].Args[0] {
			l.dropConditional(b)
		}
	}
	l.dropUnentered()
}

func (l *layouter) dropConditional(b *mir.Block) {
	b.Insts = slices.Delete(b.Insts, len(b.Insts)-2, len(b.Insts)-1)
}

// dropUnentered counts the branches into each block and removes the blocks with none.
func (l *layouter) dropUnentered() {
	f := l.f
	l.entries = table.Sized(l.entries, len(f.Blocks))
	l.entries[f.Layout[0].ID]++
	for l.entered = append(l.entered[:0], f.Layout[0]); len(l.entered) > 0; {
		b := l.entered[len(l.entered)-1]
		l.entered = l.entered[:len(l.entered)-1]
		for _, in := range jumps(b) {
			to := in.Args[0].Block()
			if l.entries[to]++; l.entries[to] == 1 {
				l.entered = append(l.entered, f.Blocks[to])
			}
		}
	}
	f.Layout = slices.DeleteFunc(f.Layout, func(b *mir.Block) bool { return l.entries[b.ID] == 0 })
}

// dropSkips lets a short block run with EXEC zero when it leads only to where the skip would go.
func (l *layouter) dropSkips(threshold int) {
	for _, b := range l.f.Layout {
		list := jumps(b)
		if len(list) != 2 || list[0].Op != isa.SCbranchExecz {
			continue
		}
		skipped := l.f.Blocks[list[1].Args[0].Block()]
		onward := jumps(skipped)
		if len(onward) != 1 || onward[0].Args[0] != list[0].Args[0] || len(skipped.Insts) > threshold+1 {
			continue
		}
		if !slices.ContainsFunc(skipped.Insts[:len(skipped.Insts)-1], needsActiveLane) {
			l.entries[list[0].Args[0].Block()]--
			l.dropConditional(b)
		}
	}
}

// needsActiveLane reports whether an instruction is costly or unsafe when no lane is active.
func needsActiveLane(in *mir.Inst) bool {
	switch in.Op {
	case isa.VReadfirstlaneB32, isa.VReadlaneB32, isa.VWritelaneB32:
		return true
	}
	return !in.Has(isa.SALU|isa.VALU) || in.Has(isa.SideEffects|isa.Branch|isa.MFMA|isa.WMMA) ||
		in.Flags&mir.Pinned != 0 || in.WritesExec()
}

// joinBlocks appends to each block the next one, if only it leads there.
func (l *layouter) joinBlocks() {
	f := l.f
	kept := f.Layout[:1]
	for _, b := range f.Layout[1:] {
		prev := kept[len(kept)-1]
		if list := jumps(prev); len(list) != 1 || list[0].Args[0].Block() != b.ID || l.entries[b.ID] != 1 {
			kept = append(kept, b)
			continue
		}
		for _, in := range prev.Insts[prev.FirstTerminator():] {
			in.Flags &^= mir.Terminator
		}
		prev.Insts = prev.Insts[:len(prev.Insts)-1]
		f.Append(prev, b.Insts...)
	}
	f.Layout = kept
}

func opposite(op isa.Op) isa.Op {
	for _, pair := range [...][2]isa.Op{
		{isa.SCbranchScc0, isa.SCbranchScc1},
		{isa.SCbranchExecz, isa.SCbranchExecnz},
		{isa.SCbranchVccz, isa.SCbranchVccnz},
	} {
		if i := slices.Index(pair[:], op); i >= 0 {
			return pair[1-i]
		}
	}
	return 0
}

func (l *layouter) fallThrough() {
	f := l.f
	for i, b := range f.Layout {
		list := jumps(b)
		b.Succs, b.WaveSuccs = nil, b.WaveSuccs[:0]
		for _, in := range list {
			b.WaveSuccs = append(b.WaveSuccs, in.Args[0].Block())
		}
		if len(list) == 0 || i+1 == len(f.Layout) {
			continue
		}
		next, last := mir.Target(f.Layout[i+1].ID), list[len(list)-1]
		if len(list) == 2 && list[0].Args[0] == next && opposite(list[0].Op) != 0 {
			list[0].Op, list[0].Args[0], last.Args[0] = opposite(list[0].Op), last.Args[0], next
		}
		if last.Args[0] == next {
			b.Insts = b.Insts[:len(b.Insts)-1]
		}
	}
}
