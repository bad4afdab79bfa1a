// Package prefetch issues a loop's global loads one trip ahead, so that the rest of the trip hides their latency.
//
// A load moves to just after the last use of its own previous result, whose registers it can then take.
// Nothing is speculated: on the last trip the induction variables stand still, and the load repeats its address.
// It may cross barriers since annotate-memory has shown that nothing writes its memory until the loop is over.
package prefetch

import (
	"slices"

	"github.com/wavepipe/wavepipe/internal/leaf/table"
	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/ir/wave"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/passes/internal/callconv"
	"github.com/wavepipe/wavepipe/pipeline"
	"github.com/wavepipe/wavepipe/pipeline/analysis"
)

// Module offers prefetch-loads.
var Module = pipeline.Bundle(&pipeline.Pass{
	Name: "prefetch-loads",
	Doc:  "issue the global loads of a loop of one block a trip ahead, where registers allow",
	Options: []pipeline.Option{
		{Name: "dwords", Kind: pipeline.IntOption, Default: "32", Doc: "the most VGPRs that one loop keeps in flight"},
	},
	Needs: mir.Structured, Precedes: mir.Legal,
	Optional:  true,
	Preserves: analysis.Graphs,
	Func: func(c *pipeline.Context, f *ir.Func) error {
		p, g := pipeline.Scratch[prefetcher](c), analysis.CFG.Of(c)
		p.c, p.f, p.uses, p.uniform = c, f, p.uses[:0], nil
		for _, b := range f.Layout {
			if g.IsHeader(b) && slices.Contains(f.Succs(b), b) && len(g.Preds(b)) == 2 && p.isCandidate(b) {
				outside, _ := g.Sides(g.LoopOf(b))
				p.rewrite(outside[0], b)
			}
		}
		return nil
	},
})

// leastWork is how many instructions a load must come to overlap, to be worth its registers.
const leastWork = 24

type prefetcher struct {
	c       *pipeline.Context
	f       *ir.Func
	uses    []uint32
	uniform []bool

	loop  ir.Block
	notes []note // by value; only those of the loop are current
	loads []ir.Value
	out   []ir.Value
}

type note struct {
	// known says that the value follows from the loop's phis by arithmetic alone.
	known bool
	// addressable says that all those phis have a known next value.
	addressable bool
	lastUse     int // as a position in the block, through any shuffles
	uses        uint32
	placed      bool
	first, next ir.Value // its copies for the first trip and for the next
}

func (p *prefetcher) inLoop(v ir.Value) bool {
	return p.f.Inst(v).Block == p.loop && int(v) < len(p.notes)
}

func (p *prefetcher) movable(v ir.Value) bool {
	f := p.f
	constant := f.Op(v) == ir.Load && f.Effects(v) == ir.Reads && f.Type(f.Arg(v, 0)).AddrSpace() == ir.ConstantSpace
	return constant || f.Inst(v).Flags&ir.FactUnclobbered != 0 && f.Effects(v) == ir.Reads
}

// releases reports whether other waves may write once an instruction has run.
func (p *prefetcher) releases(v ir.Value) bool {
	in := p.f.Inst(v)
	return in.Flags&ir.FactUnclobbered == 0 &&
		(in.Op == ir.AMDSBarrier || in.Op == ir.Fence && in.Ordering().Releases())
}

func onlyRenames(op ir.Op) bool { return op.Is(ir.OpRearranges) || op == ir.BitCast }

func (p *prefetcher) dwords(v ir.Value) int {
	if p.f.Type(v) == ir.Void {
		return 0
	}
	return int(p.f.Module.Types.StoreSize(p.f.Type(v))+3) / 4
}

// work is roughly the instructions' worth of time that v takes.
func (p *prefetcher) work(v ir.Value) int {
	switch op := p.f.Op(v); {
	case op == ir.AMDSBarrier:
		return 16
	case op.Is(ir.OpMatrix):
		return 8
	case onlyRenames(op):
		return 0
	}
	return max(p.dwords(v), 1)
}

// isCandidate reports whether a loop has loads to move, and lists them.
func (p *prefetcher) isCandidate(b ir.Block) bool {
	f, insts := p.f, p.f.Insts(b)
	handScheduled := func(v ir.Value) bool {
		return f.Op(v) == ir.AMDSchedBarrier || f.Op(v) == ir.AMDSchedGroupBarrier
	}
	if f.Op(f.Terminator(b)) != ir.CondBr || !slices.ContainsFunc(insts, p.movable) ||
		slices.ContainsFunc(insts, handScheduled) {
		return false
	}
	if len(p.uses) == 0 {
		p.uses, p.notes = f.UseCounts(p.uses), table.Sized(p.notes, f.NumValues())
	}
	p.loop, p.loads = b, p.loads[:0]
	p.survey(insts)
	if condition := f.Arg(f.Terminator(b), 0); p.inLoop(condition) && !p.notes[condition].known {
		return false
	}
	// The repeated load must not outlast a release that lets other waves write.
	limit, after := len(insts)-1, make([]int, len(insts)+1)
	for at, v := range slices.Backward(insts) {
		if after[at] = after[at+1] + p.work(v); p.releases(v) {
			limit = at
		}
	}
	for _, v := range insts {
		if n := &p.notes[v]; p.movable(v) && n.lastUse < limit && after[n.lastUse+1] >= leastWork &&
			p.all(f.Args(v), func(n *note) bool { return n.addressable }) {
			p.loads = append(p.loads, v)
		}
	}
	if len(p.loads) == 0 || !p.fit(insts) {
		return false
	}
	// Without a barrier, the loads that stay would overlap those that move anyway, and be waited for just as long.
	stays := func(v ir.Value) bool { return p.movable(v) && !p.uniform[v] && !slices.Contains(p.loads, v) }
	return !slices.ContainsFunc(insts, stays) ||
		slices.ContainsFunc(insts, func(v ir.Value) bool { return f.Op(v) == ir.AMDSBarrier })
}

func (p *prefetcher) all(values []ir.Value, holds func(*note) bool) bool {
	return !slices.ContainsFunc(values, func(v ir.Value) bool { return p.inLoop(v) && !holds(&p.notes[v]) })
}

func (p *prefetcher) survey(insts []ir.Value) {
	f, known := p.f, func(n *note) bool { return n.known }
	for _, v := range insts {
		p.notes[v].known = f.Op(v) == ir.Phi || f.IsPure(v) && f.Op(v) != ir.Freeze && p.all(f.Args(v), known)
	}
	for _, v := range insts {
		if n := &p.notes[v]; f.Op(v) == ir.Phi {
			n.addressable = p.all([]ir.Value{f.Incoming(v, p.loop)}, known) && !f.Type(v).IsAggregate()
		} else {
			n.addressable = n.known && p.all(f.Args(v), func(n *note) bool { return n.addressable })
		}
	}
	for at, v := range slices.Backward(insts) {
		n, reaches := &p.notes[v], at
		if n.uses < p.uses[v] { // a phi or another block reads it
			n.lastUse = len(insts)
		}
		if n.lastUse = max(n.lastUse, at); onlyRenames(f.Op(v)) {
			reaches = n.lastUse
		}
		for _, arg := range f.Args(v) {
			if p.inLoop(arg) && f.Op(v) != ir.Phi {
				p.notes[arg].uses++
				p.notes[arg].lastUse = max(p.notes[arg].lastUse, reaches)
			}
		}
	}
}

// fit drops the loads that registers cannot hold all round the loop, and reports whether any are left.
func (p *prefetcher) fit(insts []ir.Value) bool {
	f := p.f
	if p.uniform == nil {
		if p.uniform, _ = pipeline.Scratch[wave.Marker](p.c).Find(f, analysis.CFG.Of(p.c)); p.uniform == nil {
			return false // the uniformity pass says what is wrong
		}
	}
	held, seen := 0, map[ir.Value]bool{}
	for _, v := range insts {
		for _, arg := range f.Args(v) {
			if carried := !p.inLoop(arg) && f.Op(v) != ir.Phi || f.Op(arg) == ir.Phi; carried && !seen[arg] &&
				!f.IsConst(arg) && int(arg) < len(p.uniform) && !p.uniform[arg] && f.Type(arg) != ir.I1 {
				held, seen[arg] = held+p.dwords(arg), true
			}
		}
	}
	// What a trip needs for itself is not known yet, so a quarter is left for it.
	_, budget := callconv.Budget(f, p.c.Target)
	room := min(p.c.Int("dwords"), budget*3/4-held)
	p.loads = slices.DeleteFunc(p.loads, func(v ir.Value) bool {
		if !p.uniform[v] {
			room -= p.dwords(v)
		}
		return p.uniform[v] || room < 0
	})
	return len(p.loads) > 0 && p.uniform[f.Terminator(p.loop)]
}

func (p *prefetcher) rewrite(preheader, loop ir.Block) {
	f := p.f
	insts, phis := slices.Clone(f.Insts(loop)), len(f.Phis(loop))
	p.c.Count("loads", len(p.loads))
	p.out = append(p.out[:0], insts[:phis]...)
	for at := phis; at < len(insts); at++ {
		if !slices.Contains(p.loads, insts[at]) {
			p.place(insts[at])
		}
		for _, load := range p.loads {
			if p.notes[load].lastUse == at {
				first, next := p.firstTrip(load, preheader), p.nextTrip(load)
				f.Rewrite(load, ir.Phi, first, next)
				f.SetTargets(load, preheader, loop)
			}
		}
	}
	f.SetInsts(loop, slices.Concat(p.loads, p.out))
}

// place puts an instruction of the loop next, after any arithmetic that it needs and that has not come yet.
func (p *prefetcher) place(v ir.Value) {
	if !p.inLoop(v) || p.notes[v].placed || p.f.Op(v) == ir.Phi || slices.Contains(p.loads, v) {
		return
	}
	p.notes[v].placed = true
	for _, arg := range p.f.Args(v) {
		p.place(arg)
	}
	p.out = append(p.out, v)
}

func (p *prefetcher) clone(v ir.Value, operand func(ir.Value) ir.Value) ir.Value {
	args := slices.Clone(p.f.Args(v))
	for i := range args {
		args[i] = operand(args[i])
	}
	return p.f.Clone(&p.f.Body, v, args...)
}

func (p *prefetcher) firstTrip(v ir.Value, preheader ir.Block) ir.Value {
	switch f := p.f; {
	case !p.inLoop(v):
		return v
	case f.Op(v) == ir.Phi:
		return f.Incoming(v, preheader)
	case p.notes[v].first == 0:
		p.notes[v].first = p.clone(v, func(arg ir.Value) ir.Value { return p.firstTrip(arg, preheader) })
		f.Insert(preheader, len(f.Insts(preheader))-1, p.notes[v].first)
	}
	return p.notes[v].first
}

func (p *prefetcher) nextTrip(v ir.Value) ir.Value {
	f := p.f
	switch {
	case !p.inLoop(v):
		return v
	case p.notes[v].next != 0:
		return p.notes[v].next
	case f.Op(v) != ir.Phi:
		p.notes[v].next = p.clone(v, p.nextTrip)
	default:
		branch, stepped := f.Terminator(p.loop), f.Incoming(v, p.loop)
		choices := []ir.Value{stepped, v}
		if f.Targets(branch)[0] != p.loop {
			slices.Reverse(choices)
		}
		p.place(stepped)
		p.place(f.Arg(branch, 0))
		p.notes[v].next = f.New(ir.Select, f.Type(v), f.Arg(branch, 0), choices[0], choices[1])
		f.SetArg(v, slices.Index(f.Targets(v), p.loop), p.notes[v].next)
	}
	p.out = append(p.out, p.notes[v].next)
	return p.notes[v].next
}
