// Linearscan is a register allocator as a plugin, to be used with -passes='replace<allocate-registers>(linear-scan)'.
//
// Each tuple gets one place from its first mention to its last, in layout order. It takes only kernels that need no
// stack, no spills and no accumulators, and hands all else back to the built-in allocator. The host proves its result.
package main

import (
	"cmp"
	"maps"
	"slices"

	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/pipeline"
	"github.com/wavepipe/wavepipe/pipeline/analysis"
	"github.com/wavepipe/wavepipe/plugins"
)

func main() { plugins.Serve(linearScan) }

var linearScan = &pipeline.Pass{
	Name:     "linear-scan",
	Doc:      "give each virtual register the lowest place that is free for its whole life",
	Needs:    mir.NoPhis | mir.ExecMasked,
	Gives:    mir.RegistersAssigned,
	Precedes: mir.RegistersAssigned,
	Machine: func(c *pipeline.Context, f *mir.Func) error {
		if why := allocate(c, f); why != "" {
			c.Remark(pipeline.Missed, "handed-back", 0, "%s", why)
			c.HandBack(f)
		}
		return nil
	},
}

// A life includes both its ends, so no result shares a register with a source.
type life struct{ from, to int }

// allocate changes nothing if it gives a reason.
func allocate(c *pipeline.Context, f *mir.Func) (reason string) {
	if f.Role != mir.Kernel || f.UsesScratch() || len(f.Callees) > 0 || f.CallsUnknown {
		return "it is no kernel, or has a stack"
	}
	lives, busyUntil, plain := findLives(c, f)
	if !plain {
		return "it has accumulators, or values in inactive lanes"
	}
	spare := (f.MaxSGPRs - 2) &^ 1
	home := map[mir.Reg]mir.Reg{}
	for _, r := range slices.SortedFunc(maps.Keys(lives), func(a, b mir.Reg) int {
		return cmp.Or(lives[a].from-lives[b].from, cmp.Compare(a, b))
	}) {
		tuple := f.Whole(r)
		size := int(tuple.Size)
		first, end, step := int(isa.V0), int(isa.V0)+min(f.MaxVGPRs, 256), min(size, 2)
		if tuple.Kind == mir.SGPR {
			first, end, step = 0, spare, []int{1, 2, 4}[min(size, 3)-1]
		}
		taken := func(until int) bool { return until >= lives[r].from }
		for first+size <= end && slices.ContainsFunc(busyUntil[first:first+size], taken) {
			first += step
		}
		if first+size > end {
			return "it would have to spill"
		}
		for i := range size {
			busyUntil[first+i], home[r+mir.Reg(i)] = lives[r].to, mir.Reg(first+i)
		}
	}
	f.Frame.Spare = isa.S(spare)
	rewrite(f, home)
	return ""
}

// findLives returns the life of each virtual tuple, and the last mention of each physical register.
func findLives(c *pipeline.Context, f *mir.Func) (lives map[mir.Reg]life, lastMention []int, plain bool) {
	lives, lastMention = map[mir.Reg]life{}, make([]int, mir.FirstVirtual)
	liveness, now := analysis.Liveness.Of(c), 1
	mention := func(r mir.Reg) {
		if !r.Virtual() {
			lastMention[r] = now
			return
		}
		r = f.Whole(r).Reg
		lives[r] = life{cmp.Or(lives[r].from, now), now}
	}
	for _, b := range f.Layout {
		for r := range liveness.In(b.ID).All() {
			mention(r)
		}
		for _, in := range b.Insts {
			now++
			for _, o := range in.Args {
				if o.Kind == mir.AGPR || in.Flags&mir.AllLanes != 0 {
					return nil, nil, false
				}
				for r := o.Reg; o.IsReg() && r < o.End(); r++ {
					mention(r)
				}
			}
		}
		for r := range liveness.Out(b.ID).All() {
			mention(r)
		}
	}
	return lives, lastMention, true
}

func rewrite(f *mir.Func, home map[mir.Reg]mir.Reg) {
	for _, b := range f.Layout {
		for _, in := range b.Insts {
			for i, o := range in.Args {
				if o.IsVirtual() {
					in.Args[i].Reg = home[o.Reg]
				}
			}
			if in.Op == mir.Undef {
				in.Op = 0
			}
		}
		b.Sweep()
	}
}
