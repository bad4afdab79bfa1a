package schedule

import (
	"cmp"
	"slices"

	"github.com/wavepipe/wavepipe/internal/leaf/table"
	"github.com/wavepipe/wavepipe/ir/cfg"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
)

// A shortener keeps values from living through blocks that would spill. It moves an instruction down to the block
// that needs it, or repeats a cheap one there. It also moves the users of a load below the next load, which would
// otherwise be issued only when the first had returned.
// It goes from the last instruction to the first, so a chain follows its end.
//
// The new place is dominated by the old, and inside all its loops, so the lanes there are among those that ran it.
// Every path between the two stays within a range of the layout, in which nothing may write what the instruction reads.
type shortener struct {
	f     *mir.Func
	graph *cfg.Graph[mir.BlockID]
	// intoLoops lets cheap instructions run more often, until the loop fits.
	intoLoops bool

	starts  []int32 // by place in the layout: the position of its first instruction, and then the end
	exits   []int32 // by place: the position of its first terminator
	placeOf []int32 // by block
	crowded []int32 // by place: how many blocks before it would spill
	loops   []loopNote
	writes  table.Groups[int32] // by virtual dword
	// changesMode and changesLDS are the positions that arithmetic on floats, and loads from LDS, may not pass.
	changesMode, changesLDS []int32
	loads                   []int32 // from memory

	dwords []dwordNote
	uses   []use
	found  []use // of one instruction's results
	sites  []site
	moves  []move
	out    []*mir.Inst
}

type loopNote struct{ end, excess int32 }

type dwordNote struct {
	readers          int32
	earliest, latest int32 // the first position that reads it, and the last that is known to need it
	uses             int32 // the head of a list
	loaded           bool  // it comes from memory, or by movable instructions from what does
}

type use struct {
	in               *mir.Inst
	pos, place, next int32
}

// A site is where a value is made again, for the uses from first on.
type site struct {
	pos, place int32
	first      int
}

type move struct {
	in  *mir.Inst
	pos int32
}

// near is the distance within which a second use shares the first one's register.
const near = 64

// shorten is given the excess of each block by its id, and sets moved for those that it changes.
func (s *shortener) shorten(excess func(mir.BlockID) int32, moved []bool) (count int) {
	f := s.f
	s.survey(excess)
	for place, b := range slices.Backward(f.Layout) {
		for i, in := range slices.Backward(b.Insts) {
			here := use{in: in, pos: s.starts[place] + int32(i), place: int32(place)}
			if s.escapes(here) && s.findSites(here) && s.relocate(here) && s.sites[0].first == 0 {
				b.Insts[i], moved[b.ID] = nil, true
			} else {
				s.record(here)
			}
		}
	}
	slices.Reverse(s.moves) // what was moved last is needed by what was moved before it
	slices.SortStableFunc(s.moves, func(a, b move) int { return cmp.Compare(a.pos, b.pos) })
	moves := s.moves
	for place, b := range f.Layout {
		s.out = s.out[:0]
		for i, in := range b.Insts {
			for ; len(moves) > 0 && moves[0].pos == s.starts[place]+int32(i); moves = moves[1:] {
				s.out, moved[b.ID] = append(s.out, moves[0].in), true
			}
			if in != nil {
				s.out = append(s.out, in)
			}
		}
		f.SetInsts(b, s.out)
	}
	return len(s.moves)
}

func (s *shortener) survey(excess func(mir.BlockID) int32) {
	f, g := s.f, s.graph
	n := f.NumRegs() - int(mir.FirstVirtual)
	s.dwords, s.uses, s.moves = table.Sized(s.dwords, n), append(s.uses[:0], use{}), s.moves[:0]
	s.starts, s.crowded, s.placeOf = s.starts[:0], append(s.crowded[:0], 0), table.Sized(s.placeOf, len(f.Blocks))
	s.changesMode, s.changesLDS, s.loops = s.changesMode[:0], s.changesLDS[:0], table.Sized(s.loops, g.NumLoops()+1)
	s.exits, s.loads = s.exits[:0], s.loads[:0]
	s.writes.Reset(n)
	pos := int32(0)
	for place, b := range f.Layout {
		s.starts, s.placeOf[b.ID] = append(s.starts, pos), int32(place)
		s.exits = append(s.exits, pos+int32(min(b.FirstTerminator(), len(b.Insts)-1)))
		s.crowded = append(s.crowded, s.crowded[place]+min(max(excess(b.ID), 0), 1))
		for _, in := range b.Insts {
			s.noteOperands(in, pos)
			s.noteEffects(in, pos)
			pos++
		}
		for l := g.LoopOf(b.ID); l != 0; l = g.Outer(l) {
			s.loops[l].end, s.loops[l].excess = pos, max(s.loops[l].excess, excess(b.ID))
		}
	}
	s.starts = append(s.starts, pos)
	s.writes.Finish()
}

func (s *shortener) noteOperands(in *mir.Inst, pos int32) {
	loaded := false
	for _, o := range in.Sources() {
		for r := o.Reg; o.IsVirtual() && r < o.End(); r++ {
			d := &s.dwords[r-mir.FirstVirtual]
			if d.readers, loaded = d.readers+1, loaded || d.loaded; d.readers == 1 {
				d.earliest = pos
			}
		}
	}
	loaded = loadsVGPRs(in) || loaded && movable(in)
	for _, o := range in.Defs() {
		for r := o.Reg; o.IsVirtual() && r < o.End(); r++ {
			s.writes.Add(int(r-mir.FirstVirtual), pos)
			s.dwords[r-mir.FirstVirtual].loaded = loaded
		}
	}
}

func (s *shortener) noteEffects(in *mir.Inst, pos int32) {
	if loadsVGPRs(in) {
		s.loads = append(s.loads, pos)
	}
	switch in.Op {
	case isa.SSetregB32, isa.SSetregImm32B32, isa.SDenormMode, isa.SRoundMode, mir.InlineAsm, mir.Call:
		s.changesMode = append(s.changesMode, pos)
	}
	if in.Has(isa.SideEffects|isa.Async) || in.Flags&mir.Pinned != 0 || in.Mem.Ordered() || in.LoadsIntoLDS() ||
		in.Has(isa.Store) && in.Mem.MayOverlap(mir.Memory{Spaces: mir.Local}) {
		s.changesLDS = append(s.changesLDS, pos)
	}
}

func (s *shortener) record(u use) {
	for _, o := range u.in.Sources() {
		for r := o.Reg; o.IsVirtual() && r < o.End(); r++ {
			d := &s.dwords[r-mir.FirstVirtual]
			u.next, d.uses, d.latest = d.uses, int32(len(s.uses)), max(d.latest, s.reach(0, u.place, u.pos))
			s.uses = table.Append(s.uses, u)
		}
	}
}

// reach returns the furthest position that a path can visit between a loop's body and a place inside that.
func (s *shortener) reach(from cfg.Loop, place, pos int32) int32 {
	for l := s.graph.LoopOf(s.f.Layout[place].ID); l != 0 && l != from; l = s.graph.Outer(l) {
		pos = s.loops[l].end
	}
	return pos
}

// escapes reports whether a later block reads the result of an instruction that can be moved.
func (s *shortener) escapes(def use) bool {
	in := def.in
	if in.NumDefs == 0 || in.Args[0].Kind != mir.VGPR || !in.Args[0].IsVirtual() ||
		s.dwords[in.Args[0].Reg-mir.FirstVirtual].latest < s.starts[def.place+1] || !movable(in) {
		return false
	}
	s.found = s.found[:0]
	for _, o := range in.Defs() {
		for r := o.Reg; o.IsVirtual() && r < o.End(); r++ {
			d := &s.dwords[r-mir.FirstVirtual]
			if len(s.writes.Of(int(r-mir.FirstVirtual))) != 1 || d.readers > 0 && d.earliest <= def.pos {
				return false
			}
			for at := d.uses; at != 0; at = s.uses[at].next {
				if user := s.uses[at].in; o.Kind == mir.SGPR && !movable(user) || user.Flags&mir.AllLanes != 0 {
					return false
				}
				s.found = append(s.found, s.uses[at])
			}
		}
	}
	slices.SortFunc(s.found, func(a, b use) int { return cmp.Compare(a.pos, b.pos) })
	return len(s.found) > 0
}

// findSites shares the uses out among new places. Those before the first stay with the instruction as it is.
func (s *shortener) findSites(def use) bool {
	g, layout, repeats := s.graph, s.f.Layout, cheap(def.in)
	home := g.LoopOf(layout[def.place].ID)
	s.sites = s.sites[:0]
	last, held := site{def.pos, def.place, 0}, def // held is how far the last site's register is live already
	for i, u := range s.found {
		if !g.Dominates(layout[def.place].ID, layout[u.place].ID) || !g.Contains(home, layout[u.place].ID) {
			return false
		}
		at := s.siteFor(u, home, s.intoLoops && repeats)
		gains := at.place != def.place && at.pos > held.pos && s.crowded[at.place+1] > s.crowded[held.place] &&
			(i == 0 || repeats && at.pos > held.pos+near)
		overlaps := i == 0 && s.dwords[def.in.Args[0].Reg-mir.FirstVirtual].loaded && at.place != def.place &&
			within(s.loads, def.pos, at.pos)
		if gains || overlaps || !g.Dominates(layout[last.place].ID, layout[u.place].ID) {
			last, at.first = at, i
			if s.sites = append(s.sites, at); at.place == def.place || i > 0 && !repeats {
				return false
			}
			held = use{pos: at.pos, place: at.place}
		}
		held.pos, held.place = max(held.pos, s.reach(g.LoopOf(layout[last.place].ID), u.place, u.pos)), u.place
	}
	return len(s.sites) > 0
}

// siteFor returns the latest place before a use that runs no more often than a loop's body, or than is allowed.
func (s *shortener) siteFor(u use, home cfg.Loop, intoLoops bool) site {
	g, at := s.graph, site{pos: u.pos, place: u.place}
	for b := s.f.Layout[u.place]; ; {
		l := g.LoopOf(b.ID)
		// A waterfall is a loop of the wave alone.
		if waterfall := b.Depth != g.Depth(b.ID); !waterfall && (l == home || intoLoops && s.loops[l].excess > 0) {
			return at
		} else if waterfall {
			b = s.f.Blocks[g.Idom(b.ID)]
		} else {
			b = s.f.Blocks[g.Idom(g.Header(l))]
		}
		if at.place = s.placeOf[b.ID]; !g.Contains(home, b.ID) {
			return site{}
		}
		at.pos = s.exits[at.place]
	}
}

// relocate puts the instruction at its sites, if that is right and frees registers.
func (s *shortener) relocate(def use) bool {
	in, layout := def.in, s.f.Layout
	home, last := s.graph.LoopOf(layout[def.place].ID), s.sites[len(s.sites)-1]
	end, deeper := int32(0), cfg.Loop(0)
	for _, at := range s.sites {
		if at.place <= def.place {
			return false
		}
		end = max(end, s.reach(home, at.place, at.pos))
		if l := s.graph.LoopOf(layout[at.place].ID); l != home {
			deeper = l
		}
	}
	renames := len(s.sites) > 1 || last.first > 0
	cost, gain := s.lengthening(in, last.pos), float32(in.Args[0].Size)
	if cost > gain || (renames || deeper != 0) && 2*cost > gain || renames && !s.canRename(in) ||
		s.disturbed(in, def.pos, end) {
		return false
	}
	for i, at := range s.sites {
		users := s.found[at.first:]
		if i+1 < len(s.sites) {
			users = s.found[at.first:s.sites[i+1].first]
		}
		made := in
		if renames {
			made = s.repeat(in, users)
		}
		s.moves = append(s.moves, move{made, at.pos})
		s.record(use{in: made, pos: at.pos, place: at.place})
	}
	if deeper != 0 {
		s.loops[deeper].excess -= int32(in.Args[0].Size)
	}
	return true
}

// lengthening returns the VGPRs that an instruction's sources would hold until a position.
// Its readers share the cost of a source, since they are likely to follow one another.
func (s *shortener) lengthening(in *mir.Inst, until int32) (cost float32) {
	for _, o := range in.Sources() {
		for r := o.Reg; o.Kind == mir.VGPR && r < o.End(); r++ {
			if d := &s.dwords[r-mir.FirstVirtual]; d.latest < until {
				cost += 1 / float32(d.readers)
			}
		}
	}
	return cost
}

func within(positions []int32, from, to int32) bool {
	i, _ := slices.BinarySearch(positions, from)
	return i < len(positions) && positions[i] < to
}

// disturbed reports whether anything that an instruction reads may change between two positions.
func (s *shortener) disturbed(in *mir.Inst, from, to int32) bool {
	for _, o := range in.Sources() {
		for r := o.Reg; o.IsVirtual() && r < o.End(); r++ {
			if within(s.writes.Of(int(r-mir.FirstVirtual)), from, to) {
				return true
			}
		}
	}
	for i := range in.Info().Operands {
		if in.Info().Operands[i].Type.IsFloat() && within(s.changesMode, from, to) {
			return true
		}
	}
	return in.Has(isa.LDS) && within(s.changesLDS, from, to)
}

// canRename reports whether the users name the result alone, and not as a part of a wider operand.
func (s *shortener) canRename(in *mir.Inst) bool {
	result := in.Args[0]
	wider := func(o mir.Operand) bool { return o.Overlaps(result) && (o.Reg < result.Reg || o.End() > result.End()) }
	return in.NumDefs == 1 && !slices.ContainsFunc(s.found, func(u use) bool {
		return slices.ContainsFunc(u.in.Sources(), wider)
	})
}

// repeat returns a copy of an instruction with a new result, which it gives to some users.
func (s *shortener) repeat(in *mir.Inst, users []use) *mir.Inst {
	again, old := s.f.Clone(in), in.Args[0]
	again.Args[0].Reg = s.f.NewReg(mir.VGPR, int(old.Size)).Reg
	for _, u := range users {
		for i, sources := 0, u.in.Sources(); i < len(sources); i++ {
			if o := &sources[i]; o.Overlaps(old) {
				o.Reg += again.Args[0].Reg - old.Reg
			}
		}
	}
	return again
}
