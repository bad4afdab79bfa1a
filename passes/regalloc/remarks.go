package regalloc

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/pipeline"
	"github.com/wavepipe/wavepipe/pipeline/analysis"
)

// explaining adds remarks on spills. They come from the function before and after, so the allocator pays nothing.
func explaining(pass pipeline.Pass) *pipeline.Pass {
	run := pass.Machine
	pass.Machine = func(c *pipeline.Context, f *mir.Func) error {
		if !c.Remarking() {
			return run(c, f)
		}
		peaks := findPeaks(c)
		err := run(c, f)
		if err == nil {
			explainSpills(c, f, peaks)
		}
		return err
	}
	return &pass
}

// peak is where most dwords of a bank are live: anywhere, and across a call.
type peak struct {
	live, acrossCall int32
	at, call         mir.Loc
}

func findPeaks(c *pipeline.Context) (peaks [3]peak) {
	for in, live := range analysis.LiveAfter(c) {
		for bank, n := range live {
			p := &peaks[bank]
			if n >= p.live {
				p.live, p.at = n, in.Loc
			}
			if in.Op == mir.Call && n >= p.acrossCall {
				p.acrossCall, p.call = n, in.Loc
			}
		}
	}
	return peaks
}

// spillSite is the spills of one bank that belong to one place in the source.
type spillSite struct {
	at   mir.Loc
	bank int
}

type spillCost struct{ dwords, reloads, depth int }

func explainSpills(c *pipeline.Context, f *mir.Func, peaks [3]peak) {
	type slot struct {
		scalar bool
		offset int32
	}
	var sites []spillSite
	costs, owners := map[spillSite]*spillCost{}, map[slot]*spillCost{}
	for _, b := range f.Layout {
		var at mir.Loc
		for _, in := range b.Insts {
			if in.Op != mir.Spill && in.Op != mir.Reload {
				at = cmp.Or(in.Loc, at)
				continue
			}
			o := in.Args[0]
			site, first := spillSite{cmp.Or(in.Loc, at), o.Kind.Bank()}, slot{o.Kind == mir.SGPR, in.Offset}
			if cost := owners[first]; in.Op == mir.Reload {
				if cost != nil {
					cost.reloads, cost.depth = cost.reloads+1, max(cost.depth, b.Depth)
				}
				continue
			}
			if costs[site] == nil {
				costs[site], sites = new(spillCost), append(sites, site)
			}
			cost := costs[site]
			cost.dwords, cost.depth = cost.dwords+int(o.Size), max(cost.depth, b.Depth)
			for dword := range int32(o.Size) {
				owners[slot{first.scalar, first.offset + 4*dword}] = cost
			}
		}
	}
	for _, site := range sites {
		cost, home, loop := costs[site], "scratch", ""
		if site.bank == mir.ScalarBank {
			home = "lanes of VGPRs"
		}
		if cost.depth > 0 {
			loop = fmt.Sprint(", at loop depth ", cost.depth)
		}
		c.Remark(pipeline.Missed, "spill", site.at, "spilled to %s (%s: %d, reloads: %d%s), because %s",
			home, bankName(site.bank), cost.dwords, cost.reloads, loop, whySpilled(c, f, site.bank, peaks))
	}
}

func bankName(bank int) string { return [...]string{"SGPRs", "VGPRs", "AGPRs"}[bank] }

func whySpilled(c *pipeline.Context, f *mir.Func, bank int, peaks [3]peak) string {
	const setAside = 8 // about what the frame, the inputs and the alignment of tuples take
	p, name, budget := peaks[bank], bankName(bank), f.MaxVGPRs
	if bank == mir.ScalarBank {
		budget = f.MaxSGPRs
	}
	if int(p.live)+setAside <= budget && p.acrossCall > 0 {
		return fmt.Sprintf("%d %s are live across the call at %s, which overwrites registers", p.acrossCall, name,
			c.Where(p.call))
	}
	why := fmt.Sprintf("%d %s are live at %s", p.live, name, c.Where(p.at))
	if other := mir.VectorBank + mir.AccumulatorBank - bank; bank != mir.ScalarBank && peaks[other].live > 0 {
		why += fmt.Sprintf(" (and up to %d %s)", peaks[other].live, bankName(other))
	}
	if int(p.live) <= budget {
		why += ", some registers are set aside or left between tuples"
	}
	return fmt.Sprintf("%s, and the function may use %d (%s)", why, budget, whyBudget(c, f, bank == mir.ScalarBank))
}

func whyBudget(c *pipeline.Context, f *mir.Func, scalar bool) string {
	attrs, option, attr, budget, most := c.Func.Attrs.Fn, "vgprs", "amdgpu-num-vgpr", f.MaxVGPRs, f.Target.MaxVGPRs(1)
	if scalar {
		option, attr, budget, most = "sgprs", "amdgpu-num-sgpr", f.MaxSGPRs, f.Target.SGPRs-8
	}
	switch waves, _ := attrs.Text("amdgpu-waves-per-eu"); {
	case c.Int(option) == budget:
		return "the option " + option
	case budget >= most:
		return "all that the chip has"
	case attrs.Has(attr):
		return "the attribute " + attr
	case waves != "" && waves != "1" && !strings.HasPrefix(waves, "1,"):
		return "the attribute amdgpu-waves-per-eu=" + waves
	}
	return fmt.Sprintf("so that a work-group of %d fits; amdgpu-flat-work-group-size can promise a smaller one",
		f.MaxWorkgroupSize)
}
