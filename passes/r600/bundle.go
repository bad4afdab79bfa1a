package r600

import (
	"slices"

	"github.com/wavepipe/wavepipe/isa/r600"
)

// clauseBudget leaves room in a clause for one more group, and for one that must follow that.
const clauseBudget = r600.MaxClauseSlots - 2*(trans+1+r600.MaxLiterals/2)

// standsAlone reports whether an instruction has a group to itself.
func standsAlone(in *inst) bool {
	return in.Op.Is(r600.LDS|r600.SetsPredicate) || in.Op == r600.GroupBarrier || in.Op == r600.MovA || in.kind == fenceInst
}

// spellOut turns each instruction that stands for two into those. The second must be in the next group.
func spellOut(insts []*inst) (out []*inst) {
	for _, in := range insts {
		var second *inst
		if in.kind == indexedMove {
			second = move(in.Dst, in.Src[0])
			second.reads, second.writes = in.reads, in.writes
			in = &inst{ALU: r600.ALU{Op: r600.MovA, Src: [3]operand{in.Src[1]}}}
		} else if in.kind == aluInst && in.Op.Is(r600.Returns) {
			second = move(in.Dst, operand{Sel: r600.Queue})
			in.Dst, in.Write = operand{}, false
		}
		if out = append(out, in); second != nil {
			second.follows, out = true, append(out, second)
		}
	}
	return out
}

// bundle returns the number of groups. It also says where ALU clauses start, since PV and PS do not cross there.
func bundle(c *code, inOrderBelow int) (groups int) {
	size, window := 0, 1
	for _, b := range c.blocks {
		size += len(b.insts)
	}
	if size >= inOrderBelow {
		window = 24
	}
	for _, b := range c.blocks {
		rest, slots := spellOut(b.insts), 0
		b.insts = make([]*inst, 0, len(rest))
		var previous []*inst
		for len(rest) > 0 {
			if rest[0].kind != aluInst {
				b.insts, rest, previous = append(b.insts, rest[0]), rest[1:], nil
				continue
			}
			if slots > clauseBudget && !rest[0].follows || previous == nil || previous[0].Op == r600.GroupBarrier {
				previous, slots = nil, 0
			}
			var group []*inst
			group, rest = takeGroup(rest, previous, window)
			group[0].startsClause, group[len(group)-1].Last = previous == nil, true
			b.insts, previous = append(b.insts, group...), group
			slots += len(group) + (len(literalsOf(group))+1)/2
			groups++
		}
	}
	return groups
}

// takeGroup removes a group from the front of the instructions, passing over fewer than window of them.
func takeGroup(insts, previous []*inst, window int) (group, rest []*inst) {
	group, _ = withSlot(nil, insts[0], false)
	if standsAlone(insts[0]) {
		return group, insts[1:]
	}
	var passed []*inst
	seen := 1
	for ; seen < len(insts) && len(passed) < window && len(group) <= trans; seen++ {
		in := insts[seen]
		if in.kind != aluInst || in.Op == r600.GroupBarrier {
			break
		}
		free := !standsAlone(in) && !in.follows &&
			!slices.ContainsFunc(group, func(e *inst) bool { return needs(in, e) }) &&
			!slices.ContainsFunc(passed, func(e *inst) bool { return needs(in, e) || needs(e, in) })
		if free {
			if larger, ok := withSlot(group, in, window == 1); ok && constantsFit(larger) && chooseSwizzles(forwarded(larger, previous)) {
				group = larger
				continue
			}
		}
		in.inTrans, passed = false, append(passed, in)
	}
	rest = insts[seen-len(passed):]
	copy(rest, passed)
	return group, rest
}

func sameRegister(a, b operand) bool { return a.Sel == b.Sel && a.Chan == b.Chan }

// needs reports whether in reads or overwrites what earlier writes.
func needs(in, earlier *inst) bool {
	if earlier.writes&(in.reads|in.writes) != 0 {
		return true
	}
	return earlier.Write && (in.Write && sameRegister(in.Dst, earlier.Dst) ||
		slices.ContainsFunc(in.Sources(), func(o operand) bool { return sameRegister(o, earlier.Dst) }))
}

func slotOf(in *inst) int {
	if in.inTrans {
		return trans
	}
	return int(in.Dst.Chan)
}

// withSlot returns a copy of the group with the instruction in the slot that the hardware would give it.
func withSlot(group []*inst, in *inst, onlyAtEnd bool) ([]*inst, bool) {
	in.inTrans = in.Op.Is(r600.TransOnly) || slices.ContainsFunc(group, func(e *inst) bool { return slotOf(e) == int(in.Dst.Chan) })
	at, taken := slices.BinarySearchFunc(group, slotOf(in), func(e *inst, slot int) int { return slotOf(e) - slot })
	if taken || in.inTrans && in.Op.Is(r600.VectorOnly) || onlyAtEnd && at < len(group) {
		return nil, false
	}
	return slices.Insert(slices.Clone(group), at, in), true
}

// literalsOf returns the different literals of a group, without modifiers or channels.
func literalsOf(group []*inst) (literals []operand) {
	for _, in := range group {
		for _, o := range in.sources() {
			if o.Sel == r600.Literal && !slices.Contains(literals, bare(o)) {
				literals = append(literals, bare(o))
			}
		}
	}
	return literals
}

func bare(literal operand) operand {
	return operand{Sel: r600.Literal, Value: literal.Value, Symbol: literal.Symbol}
}

// constantsFit reports whether a group keeps to four literals and two half-lines of the constant cache.
func constantsFit(group []*inst) bool {
	halves := make([]r600.Sel, 0, 4)
	for _, in := range group {
		for _, o := range in.sources() {
			if half := 2*o.Sel + r600.Sel(o.Chan/2); o.Sel.IsCached() && !slices.Contains(halves, half) {
				halves = append(halves, half)
			}
		}
	}
	return len(halves) <= 2 && len(literalsOf(group)) <= r600.MaxLiterals
}
