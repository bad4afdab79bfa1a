package regalloc

import (
	"slices"

	"github.com/wavepipe/wavepipe/internal/leaf/table"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/passes/internal/callconv"
)

// A value outlives a call in a VGPR that the callee's convention has it save, or in one that it is known to leave
// alone.
type calls struct {
	// promised is what all the callees' conventions keep, and preserved has the rest too.
	promised, preserved regSet
	// keptBy has what a call keeps, where its callee is plain to see and keeps more than that.
	keptBy  map[*mir.Inst]regSet
	kept    map[string]regSet // by callee
	writers []writer          // by SGPR
}

type writer struct {
	in    *mir.Inst
	again bool // it is not the only one
}

// savedVGPRs returns those that a function of either convention gives back.
func savedVGPRs(private bool) regSet {
	const stripes = 0xff00ff00ff00ff00
	if private {
		return regSet{w0: 0xff << mir.FirstSavedVGPR}
	}
	return regSet{stripes &^ (1<<mir.FirstSavedVGPR - 1), stripes, stripes, stripes}
}

// meetCallees finds which convention the function has, and what its calls leave alone.
func (a *allocator) meetCallees() {
	f, known := a.f, a.c.Bool("interprocedural")
	f.Private = known && callconv.IsPrivate(a.c.Func)
	a.promised, a.preserved = savedVGPRs(false), below(bankSize)
	if a.kept, a.keptBy = nil, nil; len(f.Callees) > 0 {
		a.kept, a.keptBy = map[string]regSet{}, map[*mir.Inst]regSet{}
	}
	if f.CallsUnknown {
		a.preserved = a.promised
	}
	for _, name := range f.Callees {
		callee := a.c.Module.LookupFunc(name)
		saved := savedVGPRs(known && callee != nil && callconv.IsPrivate(callee))
		if a.promised = a.promised.and(saved); known {
			abi, _ := a.c.Callee(name)
			saved.add(setOf(abi.Untouched, abi.MoreUntouched))
		}
		a.preserved, a.kept[name] = a.preserved.and(saved), saved
	}
	for _, kept := range a.kept {
		if kept != a.preserved {
			a.tellCallsApart()
			break
		}
	}
}

// tellCallsApart finds the calls whose target is written once, with a callee's address.
func (a *allocator) tellCallsApart() {
	f := a.f
	var calls []*mir.Inst
	a.writers = table.Sized(a.writers, f.NumRegs())
	for _, b := range f.Layout {
		for _, in := range b.Insts {
			if in.Op == mir.Call {
				calls = append(calls, in)
			}
			for _, o := range in.Defs() {
				for r := o.Reg; o.Kind == mir.SGPR && r < o.End(); r++ {
					a.writers[r] = writer{in, a.writers[r].in != nil}
				}
			}
		}
	}
	for _, in := range calls {
		target := in.Sources()[0]
		if !target.IsVirtual() || target.Size != 2 {
			continue
		}
		w := a.writers[target.Reg]
		if w.in == nil || w.again || w != a.writers[target.Reg+1] || w.in.Op != mir.Address {
			continue
		}
		symbol := w.in.Args[1]
		if kept, known := a.kept[f.Symbols[symbol.Reg]]; known && symbol.Reloc == mir.RelLo && symbol.Imm == 0 {
			a.keptBy[in] = kept
		}
	}
}

// keptAcross returns the registers of a bank that outlive a call.
func (a *allocator) keptAcross(call *mir.Inst, kind mir.Kind) regSet {
	if kind != mir.VGPR {
		return a.bank.calleeSaved
	} else if kept, known := a.keptBy[call]; known {
		return kept
	}
	return a.preserved
}

func (a *allocator) noteEntrusted() {
	var taken regSet
	for i, gap := range a.lives.calls {
		taken.add(a.page.collect(gap, gap+1).and(a.keptAcross(a.lives.callers[i], mir.VGPR)))
	}
	a.f.Entrusted, a.f.MoreEntrusted = taken.without(a.promised).export()
}

// noteUntouched tells the callers what nothing writes, and lower-frame what it must save on the callees' behalf.
func (a *allocator) noteUntouched(written regSet) {
	f := a.f
	if f.Role != mir.Callable {
		return
	}
	for _, r := range f.Frame.LaneVGPRs {
		written.include(isa.Reg(r).Index(), 1)
	}
	if a.spareVGPRs > 0 {
		written.include(f.Frame.SpareVGPR.Index(), 1)
	}
	saved := savedVGPRs(f.Private)
	f.Untouched, f.MoreUntouched = a.preserved.without(written).without(saved).export()
	for n := range saved.without(a.preserved).and(below(min(f.Target.VGPRs, bankSize))).all() {
		f.Frame.Exposed = append(f.Frame.Exposed, isa.V(n))
	}
}

// meetsCall reports whether a call runs in a stretch of gaps.
func (a *allocator) meetsCall(start, end int32) bool {
	i, _ := slices.BinarySearch(a.lives.calls, start)
	return i < len(a.lives.calls) && a.lives.calls[i] < end
}
