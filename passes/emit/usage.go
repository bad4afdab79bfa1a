package emit

import (
	"math/bits"

	"slices"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/passes/internal/callconv"
)

// usage is what a function needs of the hardware.
type usage struct {
	sgprs, vgprs, agprs int
	vcc, flatScratch    bool
	stack               int
	// written has the first 256 VGPRs, less those that the function's convention has it give back.
	// swapped are those that are swapped and not swapped back, as the cure of a hazard does with registers that it
	// borrows.
	written, swapped [4]uint64
	// dynamicStack says that stack is only a lower bound.
	dynamicStack bool
}

func (u *usage) note(t *isa.Target, in *mir.Inst) {
	for i := range in.Args {
		switch o := &in.Args[i]; {
		case o.Kind == mir.VGPR:
			u.vgprs = max(u.vgprs, int(o.End())-int(isa.V0))
			first := uint(o.Reg - mir.Reg(isa.V0))
			for n := first; i < int(in.NumDefs) && n < min(first+uint(o.Size), 256); n++ {
				if in.Op == isa.VSwapB32 {
					u.swapped[n/64] ^= 1 << (n % 64)
				} else {
					u.written[n/64] |= 1 << (n % 64)
				}
			}
		case o.Kind == mir.AGPR:
			u.agprs = max(u.agprs, int(o.End())-int(isa.A0))
		case o.Kind != mir.SGPR:
		case isa.Reg(o.Reg).IsSGPR():
			u.sgprs = max(u.sgprs, int(o.End()))
		case isa.Reg(o.Reg)&^1 == isa.VCC:
			u.vcc = true
		case isa.Reg(o.Reg)&^1 == isa.FlatScratch:
			u.flatScratch = true
		}
	}
	u.vcc = u.vcc || in.Has(isa.ReadsVCC)
	// Chips before gfx10 check the registers of some image instructions as if their 16-bit channels were not packed.
	if in.Ctrl&isa.D16 != 0 && in.Has(isa.Image) && t.Family < isa.GFX10 && in.Args[0].Kind == mir.VGPR &&
		(t.Gathers(in.Op) || in.Has(isa.Store) && t.Family == isa.GFX8) {
		u.vgprs = max(u.vgprs, isa.Reg(in.Args[0].Reg).Index()+t.DataSize(in.Op, in.Ctrl&^isa.D16))
	}
}

// cover raises u to include another function's registers.
func (u *usage) cover(other usage) {
	u.sgprs, u.vgprs, u.agprs = max(u.sgprs, other.sgprs), max(u.vgprs, other.vgprs), max(u.agprs, other.agprs)
	u.vcc, u.flatScratch = u.vcc || other.vcc, u.flatScratch || other.flatScratch
	u.dynamicStack = u.dynamicStack || other.dynamicStack
	for i := range u.written {
		u.written[i] |= other.written[i] | other.swapped[i]
	}
}

// restore takes from what is written the registers that a function gives back.
func (u *usage) restore(abi *mir.ABI) {
	for n := mir.FirstSavedVGPR; n < min(u.vgprs, 256); n += 16 {
		if abi.Saves(isa.V(n)) { // and the next seven
			u.written[n/64] &^= 0xff << (n % 64)
			u.swapped[n/64] &^= 0xff << (n % 64)
		}
	}
}

// A totaller sums usage over the call graph. The functions of a cycle share their registers,
// and have a stack without a bound. A callee that is not known may be any callable function.
type totaller struct {
	e         *emitter
	byGlobal  []*function
	anyCallee usage
	undefined usage // the most that any function may use which the module mentions and does not define
	// Tarjan's algorithm: the order of discovery, and the functions whose cycle is still open.
	order []int
	open  []*function
	next  int
}

const finished = int(^uint(0) >> 1)

func (e *emitter) sumUsage() {
	t := totaller{e: e, byGlobal: make([]*function, e.m.NumGlobals()), order: make([]int, len(e.funcs))}
	t.anyCallee = usage{vcc: true, dynamicStack: true}
	for _, f := range e.funcs {
		if f == nil {
			continue
		}
		f.own.stack, f.own.dynamicStack = f.abi.Frame.Size, f.abi.Frame.Dynamic
		f.own.cover(usage{sgprs: f.abi.InputSGPRs, vgprs: f.abi.InputVGPRs})
		t.byGlobal[f.source.ID()] = f
	}
	if slices.ContainsFunc(e.funcs, func(f *function) bool { return f != nil && f.abi.CallsUnknown }) {
		t.findUndefined()
	}
	t.coverPublic()
	t.anyCallee.restore(&mir.ABI{}) // what is reached in that way has the standard convention
	for _, f := range e.funcs {
		if f != nil && t.order[f.index] == 0 {
			t.visit(f)
		}
	}
}

// coverPublic puts in anyCallee what a pointer can lead to. A private function is that only by way of another.
func (t *totaller) coverPublic() {
	var work []*function
	seen := make([]bool, len(t.e.funcs))
	for _, f := range t.e.funcs {
		if f != nil && f.abi.Role == mir.Callable && !f.abi.Private {
			work = append(work, f)
		}
	}
	for i := 0; i < len(work); i++ {
		t.anyCallee.cover(work[i].own)
		for _, name := range work[i].abi.Callees {
			if callee := t.callee(name); callee != nil && callee.abi.Private && !seen[callee.index] {
				seen[callee.index], work = true, append(work, callee)
			}
		}
	}
}

func (t *totaller) callee(name string) *function {
	g := t.e.m.Lookup(name)
	if g != nil && g.IsAlias {
		g, _, _ = t.e.aliasTarget(g)
	}
	if g == nil {
		return nil
	}
	return t.byGlobal[g.ID()]
}

func (t *totaller) findUndefined() {
	mention := func(g *ir.Global) {
		if g != nil && g.Func != nil && t.byGlobal[g.ID()] == nil {
			t.undefined.cover(t.allowed(g))
		}
	}
	for _, f := range t.e.funcs {
		for i := 0; f != nil && i < len(f.symbols); i++ {
			mention(t.e.m.Lookup(f.symbols[i]))
		}
	}
	for _, v := range t.e.m.Vars {
		if v.Init != nil && v.Section != "llvm.metadata" {
			v.Init.References(mention)
		}
	}
}

// allowed returns the registers that a function of another object may use: all that its attributes allow.
func (t *totaller) allowed(g *ir.Global) (u usage) {
	if g != nil && g.Func != nil {
		u.sgprs, u.vgprs = callconv.Budget(g.Func, t.e.chip)
	}
	return u
}

// unseen returns what a caller must provide for such a function. LLVM may take half
// of its VGPRs as AGPRs, which are provided if the caller's work-group leaves room.
func (t *totaller) unseen(caller *function, u usage) usage {
	if t.e.chip.HasOp(isa.VAccvgprReadB32) {
		half := u.vgprs / 2
		u.vgprs = min(u.vgprs, t.e.chip.VGPRs)
		u.agprs = max(min(half, caller.mostVGPRs()-max(u.vgprs, caller.own.vgprs+3)&^3), 0)
	}
	return u
}

// visit returns the earliest open function that f reaches.
func (t *totaller) visit(f *function) (earliest int) {
	t.next++
	t.order[f.index], earliest = t.next, t.next
	first := len(t.open)
	t.open = append(t.open, f)
	f.total = f.own
	if f.abi.CallsUnknown {
		f.total.cover(t.anyCallee)
		f.total.cover(t.unseen(f, t.undefined))
	}
	entrusted := [4]uint64{f.abi.Entrusted}
	copy(entrusted[1:], f.abi.MoreEntrusted)
	for _, name := range f.abi.Callees {
		callee := t.callee(name)
		if callee == nil || callee.source.Linkage == ir.WeakAny || callee.source.Linkage == ir.LinkOnce {
			f.total.cover(t.anyCallee)
		}
		if callee == nil {
			f.total.cover(t.unseen(f, t.allowed(t.e.m.Lookup(name))))
			continue
		}
		if t.order[callee.index] == 0 {
			earliest = min(earliest, t.visit(callee))
		}
		if t.order[callee.index] != finished {
			earliest, f.total.dynamicStack = min(earliest, t.order[callee.index]), true
		}
		seen := callee.total // which is not final if the callee is in this cycle
		seen.restore(&callee.abi)
		f.total.cover(seen)
		untouched := [4]uint64{callee.abi.Untouched}
		copy(untouched[1:], callee.abi.MoreUntouched)
		for i := range entrusted {
			if lost := entrusted[i] & untouched[i] & (seen.written[i] | seen.swapped[i]); lost != 0 {
				f.lost = isa.V(64*i + bits.TrailingZeros64(lost))
			}
		}
		if callee != f {
			f.total.stack = max(f.total.stack, f.own.stack+callee.total.stack)
		}
	}
	if earliest == t.order[f.index] {
		for _, member := range t.open[first:] {
			member.total.cover(f.total)
			t.order[member.index] = finished
		}
		t.open = t.open[:first]
	}
	return earliest
}
