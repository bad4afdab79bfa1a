package r600

import (
	"encoding/binary"
	"slices"

	"github.com/wavepipe/wavepipe/isa/r600"
)

// step is a control-flow instruction with its clause, which has passed every rule that does not depend on data.
type step struct {
	r600.CF
	groups  [][]slotted
	fetches []r600.Fetch
}

// slotted is an ALU instruction and the unit that runs it.
type slotted struct {
	r600.ALU
	slot int
	at   uint32
}

const trans = 4

func (w *wave) word(at uint32) uint64 {
	if w.at = at; uint64(at) >= w.size/8 {
		w.fail("bad-address", "slot %d is outside the kernel", at)
		return 0
	}
	return binary.LittleEndian.Uint64(w.text[w.start+8*uint64(at):])
}

func (w *wave) decoded(err error) bool {
	if err != nil {
		w.fail("bad-instruction", "%v", err)
	}
	return w.err == nil
}

// stepAt returns the instruction at a slot, or nil after a fault.
func (w *wave) stepAt(at uint32) *step {
	if int(at) < len(w.steps) && w.steps[at] != nil {
		return w.steps[at]
	}
	w.current = nil
	cf, err := r600.DecodeCF(w.word(at))
	if !w.decoded(err) {
		return nil
	}
	s := &step{CF: cf}
	switch w.current = cf; {
	case cf.Op.IsALU():
		w.readALUClause(s)
	case cf.Op == r600.Tex:
		w.readFetchClause(s)
	case cf.Op == r600.RAT || cf.Op == r600.RATCacheless:
		w.checkRegister(max(cf.Data, cf.Index))
	}
	if w.err != nil {
		return nil
	}
	w.steps[at] = s
	return s
}

func (w *wave) checkRegister(r r600.Sel) {
	if uint32(r) >= w.gprs {
		w.fail("register-count", "T%d is beyond the %d registers of the config section", r, w.gprs)
	}
}

func (w *wave) readFetchClause(s *step) {
	if s.Count > r600.MaxClauseFetches || s.Address%2 != 0 {
		w.fail("fetch-clause", "a fetch clause has at most %d fetches and starts at an even slot", r600.MaxClauseFetches)
	}
	for i := range uint32(s.Count) {
		second := w.word(s.Address + 2*i + 1)
		f, err := r600.DecodeFetch([2]uint64{w.word(s.Address + 2*i), second})
		if !w.decoded(err) {
			return
		}
		w.current = f
		w.checkRegister(max(f.Dst, f.Address.Sel))
		if slices.ContainsFunc(s.fetches, func(e r600.Fetch) bool { return e.Dst == f.Address.Sel && int(f.Address.Chan) < e.Channels() }) {
			w.fail("fetch-clause", "the address comes from a fetch of the same clause")
		}
		s.fetches = append(s.fetches, f)
	}
}

// clauseState is what one group leaves to the next. None of it outlives the clause.
type clauseState struct {
	results            [5]bool
	queued             int
	address, predicate bool
}

func (w *wave) readALUClause(s *step) {
	var state clauseState
	for at, end := s.Address, s.Address+uint32(s.Count); at < end && w.err == nil; {
		var group []slotted
		group, at = w.readGroup(at, end)
		if w.err == nil {
			w.checkOperands(s, group, &state)
			w.checkPorts(group)
			s.groups = append(s.groups, group)
		}
	}
	if state.queued > 0 {
		w.fail("lds-queue", "the clause ends with an LDS result in the queue")
	}
}

// readGroup decodes a group with its literals, and gives each instruction its slot.
func (w *wave) readGroup(at, end uint32) (group []slotted, next uint32) {
	var taken [5]bool
	literals := uint32(0)
	for last := false; !last; at++ {
		a, err := r600.DecodeALU(w.word(at))
		if !w.decoded(err) {
			return nil, end
		}
		slot := int(a.Dst.Chan)
		if taken[slot] || a.Op.Is(r600.TransOnly) {
			slot = trans
		}
		switch w.current = &a; {
		case len(group) > 0 && slot <= group[len(group)-1].slot:
			w.fail("alu-slot", "the instructions of a group must take the slots X, Y, Z, W and trans in that order")
		case slot == trans && a.Op.Is(r600.VectorOnly):
			w.fail("alu-slot", "%s cannot run in the trans slot", a.Op)
		case a.Op == r600.FMA && !w.chip.FMA:
			w.fail("bad-instruction", "%s has no FMA", w.chip.Name)
		case a.Write && slices.ContainsFunc(group, func(e slotted) bool { return e.Write && e.Dst == a.Dst && e.Predicate^a.Predicate != 1 }):
			w.fail("alu-slot", "two instructions of a group write %s", a.Dst)
		}
		for _, o := range a.Sources() {
			if o.Sel == r600.Literal {
				literals = max(literals, uint32(o.Chan)/2+1)
			}
		}
		group, taken[slot], last = append(group, slotted{a, slot, at}), true, a.Last
	}
	if at+literals > end {
		w.fail("alu-clause", "the clause ends inside a group")
	}
	for i := range group {
		for n, o := range group[i].Sources() {
			if o.Sel == r600.Literal {
				group[i].Src[n].Value = uint32(w.word(at+uint32(o.Chan)/2) >> (o.Chan % 2 * 32))
			}
		}
	}
	return group, at + literals
}

func (w *wave) checkOperands(s *step, group []slotted, state *clauseState) {
	next := *state
	next.results = [5]bool{}
	var halfLines []r600.Sel
	pops := false
	for i := range group {
		a := &group[i]
		w.at, w.current = a.at, a
		if a.Write {
			w.checkRegister(a.Dst.Sel)
		}
		if a.Predicate != r600.Always && !state.predicate {
			w.fail("predicate", "no earlier group of the clause has set the predicate")
		}
		for _, o := range append([]r600.Operand{a.Dst}, a.Sources()...) {
			if o.Relative && (!state.address || o.Sel >= r600.GPRs) {
				w.fail("address-register", "%s needs a register and a MOVA_INT in an earlier group of the clause", o)
			}
		}
		for _, o := range a.Sources() {
			w.checkSource(s, a, o, state)
			if half := 2*o.Sel + r600.Sel(o.Chan/2); o.Sel.IsCached() && !slices.Contains(halfLines, half) {
				halfLines = append(halfLines, half)
			}
			pops = pops || o.Sel == r600.Queue
		}
		if len(halfLines) > 2 {
			w.fail("constant-ports", "a group reads at most two half-lines of constants")
		}
		next.results[a.slot] = !a.Op.Is(r600.LDS) && a.Op != r600.GroupBarrier
		next.address, next.predicate = next.address || a.Op == r600.MovA, next.predicate || a.UpdatePred
		if a.Op.Is(r600.Returns) {
			next.queued++
		}
	}
	if pops {
		next.queued--
	}
	*state = next
}

func (w *wave) checkSource(s *step, a *slotted, o r600.Operand, state *clauseState) {
	switch {
	case (o.Neg || o.Abs) && !a.Op.Is(r600.Float) && a.Op != r600.BFI && a.Op != r600.CndEInt: // those two may be moving floats
		w.fail("modifier", "%s takes no float modifiers", a.Op)
	case o.Sel < r600.GPRs:
		w.checkRegister(o.Sel)
	case o.Sel.IsCached() && (!s.Cached || o.Sel >= r600.KC1):
		w.fail("constant-cache", "the clause has not locked %s", o)
	case o.Sel.IsCached() && int(o.Sel-r600.KC0)*16+int(o.Chan)*4 >= len(w.parameters):
		w.fail("out-of-bounds", "%s is beyond the %d bytes of the kernel's parameters", o, len(w.parameters))
	case o.Sel == r600.PV && !state.results[o.Chan], o.Sel == r600.PS && !state.results[trans]:
		w.fail("previous-result", "the group before, in this clause, left nothing in %s", o)
	case o.Sel == r600.Queue && (state.queued == 0 || a.slot == trans):
		w.fail("lds-queue", "only a vector slot can read the queue, after an LDS read in an earlier group of the clause")
	case o.Sel != r600.Queue && o.Sel != r600.PV && o.Sel != r600.PS && !o.Sel.IsConstant():
		w.fail("bad-instruction", "%s is not simulated", o)
	}
}

// checkPorts holds a group to one register for each channel in each of the three read cycles.
func (w *wave) checkPorts(group []slotted) {
	ports := map[[2]byte]r600.Operand{}
	for i := range group {
		a := &group[i]
		w.at, w.current = a.at, a
		cycles, constants := [...]string{"012", "021", "120", "102", "201", "210"}[a.Swizzle], byte(0)
		if a.slot == trans {
			for _, o := range a.Sources() {
				if o.Sel.IsConstant() {
					constants++
				}
			}
			if constants > 2 || a.Swizzle > 3 {
				w.fail("read-ports", "the trans slot takes at most two constants, and only the first four swizzles")
				return
			}
			cycles = [...]string{"210", "122", "212", "221"}[a.Swizzle]
		}
		for n, o := range a.Sources() {
			o.Neg, o.Abs = false, false
			first := a.Src[0]
			if o.Sel >= r600.GPRs || n == 1 && a.slot != trans && o.Sel == first.Sel && o.Chan == first.Chan && o.Relative == first.Relative {
				continue
			}
			cycle := cycles[n] - '0'
			if other, busy := ports[[2]byte{cycle, o.Chan}]; busy && other != o {
				w.fail("read-ports", "%s and %s are both read in cycle %d", other, o, cycle)
			} else if cycle < constants {
				w.fail("read-ports", "the trans slot reads both a constant and %s in cycle %d", o, cycle)
			}
			ports[[2]byte{cycle, o.Chan}] = o
		}
	}
}
