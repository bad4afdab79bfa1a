package fold

import (
	"slices"

	"github.com/wavepipe/wavepipe/internal/leaf/table"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/pipeline"
	"github.com/wavepipe/wavepipe/pipeline/analysis"
)

var compareExec = &pipeline.Pass{
	Name:      "compare-exec",
	Doc:       "let a comparison turn lanes off itself, where that is all its result is for",
	Needs:     mir.CopiesLowered,
	Precedes:  mir.WaitsInserted,
	Optional:  true,
	Preserves: analysis.Graphs,
	Machine: func(c *pipeline.Context, f *mir.Func) error {
		if !f.Target.Has(isa.NoSDstCmpx) {
			c.Unchanged()
			return nil
		}
		v := pipeline.Scratch[vccLiveness](c)
		v.compute(f)
		for _, b := range f.Layout {
			for at, in := range b.Insts {
				if narrowsExec(f, in) && len(in.Args) == 3 && in.Args[2] == f.VCC() && in.Flags&mir.Pinned == 0 && !v.liveFrom(f, b, at+1) && fuseCompare(f, b, at) {
					c.Count("comparisons fused", 1)
					b.Sweep()
					break
				}
			}
		}
		return nil
	},
}

// opposites pairs each comparison, and its form that writes EXEC, with those that hold when it fails.
var opposites = [...][2]struct{ plain, onExec isa.Op }{
	{{isa.VCmpEqU32, isa.VCmpxEqU32}, {isa.VCmpNeU32, isa.VCmpxNeU32}},
	{{isa.VCmpLtU32, isa.VCmpxLtU32}, {isa.VCmpGeU32, isa.VCmpxGeU32}},
	{{isa.VCmpGtU32, isa.VCmpxGtU32}, {isa.VCmpLeU32, isa.VCmpxLeU32}},
	{{isa.VCmpLtI32, isa.VCmpxLtI32}, {isa.VCmpGeI32, isa.VCmpxGeI32}},
	{{isa.VCmpGtI32, isa.VCmpxGtI32}, {isa.VCmpLeI32, isa.VCmpxLeI32}},
	{{isa.VCmpEqU64, isa.VCmpxEqU64}, {isa.VCmpNeU64, isa.VCmpxNeU64}},
	{{isa.VCmpLtU64, isa.VCmpxLtU64}, {isa.VCmpGeU64, isa.VCmpxGeU64}},
	{{isa.VCmpGtU64, isa.VCmpxGtU64}, {isa.VCmpLeU64, isa.VCmpxLeU64}},
	{{isa.VCmpLtI64, isa.VCmpxLtI64}, {isa.VCmpGeI64, isa.VCmpxGeI64}},
	{{isa.VCmpGtI64, isa.VCmpxGtI64}, {isa.VCmpLeI64, isa.VCmpxLeI64}},
	{{isa.VCmpEqF32, isa.VCmpxEqF32}, {isa.VCmpNeqF32, isa.VCmpxNeqF32}},
	{{isa.VCmpLtF32, isa.VCmpxLtF32}, {isa.VCmpNltF32, isa.VCmpxNltF32}},
	{{isa.VCmpGtF32, isa.VCmpxGtF32}, {isa.VCmpNgtF32, isa.VCmpxNgtF32}},
	{{isa.VCmpLeF32, isa.VCmpxLeF32}, {isa.VCmpNleF32, isa.VCmpxNleF32}},
	{{isa.VCmpGeF32, isa.VCmpxGeF32}, {isa.VCmpNgeF32, isa.VCmpxNgeF32}},
}

// fuseCompare moves the comparison that makes VCC to the place where EXEC is masked with it.
func fuseCompare(f *mir.Func, b *mir.Block, at int) bool {
	const furthest = 24
	mask, from := b.Insts[at], at-1
	for from >= max(at-furthest, 0) && !mentionsVCC(f, b.Insts[from]) {
		from--
	}
	if from < max(at-furthest, 0) || mir.SCCLive(b.Insts[at+1:]) {
		return false
	}
	compare := b.Insts[from]
	if !compare.Has(isa.Compare) || compare.Args[0] != f.VCC() || compare.Enc > isa.E64 || compare.Flags != 0 ||
		slices.ContainsFunc(b.Insts[from+1:at], func(in *mir.Inst) bool { return disturbs(in, compare) }) ||
		slices.ContainsFunc(compare.Sources(), f.VCC().Overlaps) {
		return false
	}
	for _, pair := range opposites {
		for i := range pair {
			if pair[i].plain != compare.Op {
				continue
			}
			if mask.Op == isa.SAndn2B32 || mask.Op == isa.SAndn2B64 {
				i = 1 - i
			}
			f.Rewrite(mask, pair[i].onExec, mir.Operand{}, compare.Args[1], compare.Args[2])
			mask.Enc, compare.Op = compare.Enc, 0
			return true
		}
	}
	return false
}

// disturbs reports whether a comparison could have another result after an instruction.
func disturbs(in, compare *mir.Inst) bool {
	return in.Flags&mir.Pinned != 0 || in.Has(isa.Branch|isa.SideEffects) || in.WritesExec() ||
		slices.ContainsFunc(in.Defs(), func(o mir.Operand) bool { return slices.ContainsFunc(compare.Sources(), o.Overlaps) })
}

func mentionsVCC(f *mir.Func, in *mir.Inst) bool {
	return in.Has(isa.ReadsVCC) || slices.ContainsFunc(in.Args, f.VCC().Overlaps)
}

// vccLiveness says for each block whether VCC may be read before it is written.
type vccLiveness struct{ liveIn []bool }

func (v *vccLiveness) compute(f *mir.Func) {
	v.liveIn = table.Sized(v.liveIn, len(f.Blocks))
	for again := true; again; {
		again = false
		for _, b := range slices.Backward(f.Layout) {
			if !v.liveIn[b.ID] && v.liveFrom(f, b, 0) {
				v.liveIn[b.ID], again = true, true
			}
		}
	}
}

func (v *vccLiveness) liveFrom(f *mir.Func, b *mir.Block, at int) bool {
	for _, in := range b.Insts[at:] {
		if in.Has(isa.ReadsVCC) || slices.ContainsFunc(in.Sources(), f.VCC().Overlaps) {
			return true
		}
		if in.Flags&mir.Terminator == 0 && slices.Contains(in.Defs(), f.VCC()) {
			return false
		}
	}
	return slices.ContainsFunc(b.WaveSuccs, func(to mir.BlockID) bool { return v.liveIn[to] })
}
