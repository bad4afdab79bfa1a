package assignment

import (
	"errors"
	"fmt"
	"slices"

	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/mir/text"
)

// ErrUnprovable marks a function that may well be right, but has changed in more than its registers and moves.
var ErrUnprovable = errors.New("it may only assign registers, and add or remove copies, spills and reloads")

// Check returns the first value that the allocated function, which must be valid, does not find where it looks.
func (s *Snapshot) Check(f *mir.Func) error {
	if err := s.pairOff(f, func(_, _ *mir.Inst) error { return nil }); err != nil {
		return err
	}
	for _, scalar := range []bool{true, false} {
		if err := (&checker{Snapshot: s, f: f, scalar: scalar}).run(); err != nil {
			return err
		}
	}
	return nil
}

func fault(f *mir.Func, b *mir.Block, in *mir.Inst, err error) error {
	return fmt.Errorf("in bb%d, at '%s': %w", b.ID, text.Inst(f, in), err)
}

// pairOff visits each instruction that is no move, with the one that it has been made of.
func (s *Snapshot) pairOff(f *mir.Func, visit func(was, is *mir.Inst) error) error {
	for _, b := range f.Layout {
		old, known := s.blocks[b.ID]
		if !known || len(f.Layout) != len(s.blocks) || !slices.Equal(old.succs, b.Succs) ||
			!slices.Equal(old.waveSuccs, b.WaveSuccs) {
			return fmt.Errorf("the blocks or their edges have changed; %w", ErrUnprovable)
		}
		rest := old.insts
		for _, in := range b.Insts {
			if isMove(in) {
				continue
			}
			if rest = rest[leadingMoves(rest):]; len(rest) == 0 || !alike(&rest[0], in) {
				return fault(f, b, in, fmt.Errorf("the instruction is new, changed or moved; %w", ErrUnprovable))
			}
			if err := visit(&rest[0], in); err != nil {
				return fault(f, b, in, err)
			}
			rest = rest[1:]
		}
		if rest = rest[leadingMoves(rest):]; len(rest) > 0 {
			return fmt.Errorf("bb%d has lost a %s; %w", b.ID, rest[0].Info().Name, ErrUnprovable)
		}
	}
	return nil
}

func leadingMoves(insts []mir.Inst) (n int) {
	for n < len(insts) && isMove(&insts[n]) {
		n++
	}
	return n
}

func alike(was, is *mir.Inst) bool {
	return was.Op == is.Op && was.Attrs == is.Attrs && was.NumDefs == is.NumDefs &&
		slices.EqualFunc(was.Args, is.Args, func(a, b mir.Operand) bool {
			if a.IsVirtual() || a.Kind == mir.Symbol { // a plugin may number the symbols anew
				a.Reg = b.Reg
			}
			return a == b
		})
}

// checker follows either the scalars or the vectors.
type checker struct {
	*Snapshot
	*state
	f      *mir.Func
	scalar bool
}

func (c *checker) mine(o mir.Operand) bool { return tracked(o) && (o.Kind == mir.SGPR) == c.scalar }

func (c *checker) run() error {
	first := c.f.Layout[0].ID
	entry, dirty := map[mir.BlockID]places{first: {}}, map[mir.BlockID]bool{first: true}
	for r := range c.physical {
		if c.mine(c.f.Whole(r)) {
			entry[first][name(r)] = []place{place(r)}
		}
	}
	for len(dirty) > 0 {
		for _, b := range c.f.Layout {
			if !dirty[b.ID] {
				continue
			}
			delete(dirty, b.ID)
			c.state = newState(entry[b.ID])
			c.f.Budget.Spend(len(c.places) / 64)
			if err := c.walk(b); err != nil {
				return err
			}
			succs := b.Succs
			if c.scalar {
				succs = b.WaveSuccs
			}
			for _, s := range succs {
				if next := c.onEntry(c.blocks[s].liveIn); entry[s] == nil {
					entry[s], dirty[s] = next, true
				} else if entry[s].meet(next) {
					dirty[s] = true
				}
			}
		}
	}
	return nil
}

// walk takes the new moves of each gap before the old ones. The one kind changes places and the other names, so
// their order matters only to a constant, which must be somewhere before it is named.
func (c *checker) walk(b *mir.Block) error {
	old := c.blocks[b.ID].insts
	oldMoves := func() {
		for ; len(old) > 0 && isMove(&old[0]); old = old[1:] {
			c.oldMove(&old[0])
		}
	}
	for _, in := range b.Insts {
		if isMove(in) {
			c.newMove(in)
			continue
		}
		oldMoves()
		if err := c.step(&old[0], in); err != nil {
			return fault(c.f, b, in, err)
		}
		old = old[1:]
	}
	oldMoves()
	return nil
}

func (c *checker) oldMove(in *mir.Inst) {
	if !c.mine(in.Args[0]) || in.Op == mir.Spill {
		return
	}
	size := int(in.Args[0].Size)
	lists, defined := make([][]place, size), make([]bool, size)
	for dword := 0; in.Op == mir.Copy && dword < size; dword++ {
		lists[dword], defined[dword] = c.places[nameOf(in.Args[1], dword)]
		defined[dword] = defined[dword] || in.Args[1].IsImm()
	}
	for dword := range size {
		c.rename(nameOf(in.Args[0], dword), lists[dword], defined[dword])
	}
}

func (c *checker) newMove(in *mir.Inst) {
	if !c.mine(in.Args[0]) {
		return
	}
	size := int(in.Args[0].Size)
	to, held := make([]place, size), make([][]name, size)
	for dword := range size {
		switch to[dword] = place(nameOf(in.Args[0], dword)); {
		case in.Op == mir.Spill:
			to[dword], held[dword] = slot(in, dword), c.names[to[dword]]
		case in.Op == mir.Reload:
			held[dword] = c.names[slot(in, dword)]
		case in.Args[1].IsImm():
			held[dword] = c.namesOf(nameOf(in.Args[1], dword))
		default:
			held[dword] = c.names[place(nameOf(in.Args[1], dword))]
		}
	}
	for dword := range size {
		c.fill(to[dword], held[dword])
	}
}

func (c *checker) namesOf(constant name) []name {
	names := []name{constant}
	for _, n := range c.constants[constant] {
		if _, defined := c.places[n]; defined {
			names = append(names, n)
		}
	}
	return names
}

func (c *checker) step(was, is *mir.Inst) error {
	for i := int(was.NumDefs); i < len(was.Args); i++ {
		for dword := 0; c.mine(was.Args[i]) && dword < int(was.Args[i].Size); dword++ {
			list, defined := c.places[nameOf(was.Args[i], dword)]
			if defined && !slices.Contains(list, place(nameOf(is.Args[i], dword))) {
				return fmt.Errorf("%s does not hold the value of %s", spell(nameOf(is.Args[i], dword)),
					spell(nameOf(was.Args[i], dword)))
			}
		}
		if writesEarly(c.f, was) && !slices.ContainsFunc(was.Defs(), was.Args[i].Overlaps) &&
			c.mine(is.Args[i]) && slices.ContainsFunc(is.Defs(), is.Args[i].Overlaps) {
			return errors.New("it writes its result before it has read its sources, so they may share no register")
		}
	}
	if is.Op == isa.STrap && len(is.Args) > 1 { // an abort, which does not come back
		c.state = newState(places{})
	}
	for r := isa.Reg(0); is.Op == mir.Call && r < isa.NumRegs; r++ {
		if r.IsScalar() == c.scalar && !outlivesCall(c.f, r) {
			c.fill(place(r), nil)
		}
	}
	for i, o := range was.Defs() {
		for dword := 0; c.mine(o) && dword < int(o.Size); dword++ {
			c.rename(nameOf(o, dword), nil, true)
			c.fill(place(nameOf(is.Args[i], dword)), []name{nameOf(o, dword)})
		}
	}
	return nil
}

func outlivesCall(f *mir.Func, r isa.Reg) bool {
	isDescriptor := r < isa.S(4) && !f.Target.Has(isa.ScratchInsts)
	entrusted := [4]uint64{f.Entrusted}
	copy(entrusted[1:], f.MoreEntrusted)
	return mir.CalleeSaved(r) || isDescriptor || r.IsVGPR() && r.Index() < 256 &&
		entrusted[r.Index()/64]>>(r.Index()%64)&1 != 0
}

func writesEarly(f *mir.Func, in *mir.Inst) bool {
	replayed := in.Has(isa.SMEM) && in.NumDefs > 0 && in.Args[0].Size > 1 && f.Target.Has(isa.Xnack)
	return (in.Flags&mir.EarlyClobber != 0 || in.Has(isa.EarlyClobber) || replayed) && in.Tied() == nil
}

// spell names a dword as machine IR would, if each virtual one were a tuple of its own.
func spell(n name) string {
	switch r := mir.Reg(n); {
	case r.Virtual():
		return fmt.Sprint("%", r-mir.FirstVirtual)
	case r >= mir.Reg(isa.A0):
		return fmt.Sprint("a", r-mir.Reg(isa.A0))
	case r >= mir.Reg(isa.V0):
		return fmt.Sprint("v", r-mir.Reg(isa.V0))
	case r >= mir.Reg(isa.VCC):
		return "vcc"
	}
	return fmt.Sprint("s", n)
}
