package show

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/wavepipe/wavepipe/ir"
	irtext "github.com/wavepipe/wavepipe/ir/text"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/mir/depend"
	mirtext "github.com/wavepipe/wavepipe/mir/text"
	"github.com/wavepipe/wavepipe/pipeline"
	"github.com/wavepipe/wavepipe/pipeline/analysis"
)

func uniformity(out []byte, c *pipeline.Context) []byte {
	f, uniform := c.Func, *analysis.Uniformity.Of(c)
	eachInst(c, func(names irtext.Names, v ir.Value) {
		if f.Type(v) != ir.Void || len(f.Targets(v)) > 1 {
			word := map[bool]string{true: "uniform", false: "DIVERGENT"}[uniform[v]]
			out = fmt.Appendf(out, "%-10s %s\n", word, strings.TrimSpace(names.Inst(v)))
		}
	})
	return out
}

func knownBits(out []byte, c *pipeline.Context) []byte {
	table := analysis.KnownBits.Of(c)
	eachInst(c, func(names irtext.Names, v ir.Value) {
		bits := table.Of(v)
		if bits.Width == 0 || bits.Zero|bits.One == 0 {
			return
		}
		for i := int(bits.Width) - 1; i >= 0; i-- {
			out = append(out, "?01?"[bits.Zero>>i&1|bits.One>>i&1<<1])
		}
		out = fmt.Appendf(out, "  %s\n", strings.TrimSpace(names.Inst(v)))
	})
	return out
}

func aliases(out []byte, c *pipeline.Context) []byte {
	const reach = 64 // so that the listing grows no faster than the function
	f, a := c.Func, analysis.Alias.Of(c)
	var accesses []ir.Value
	eachInst(c, func(names irtext.Names, v ir.Value) {
		if f.Address(v) == 0 {
			return
		}
		out = fmt.Appendf(out, "%d: %s", len(accesses), strings.TrimSpace(names.Inst(v)))
		separator, first := "  ; may overlap ", max(len(accesses)-reach, 0)
		for i := first; i < len(accesses); i++ {
			if a.Overlap(a.Of(accesses[i]), a.Of(v)) {
				out, separator = fmt.Append(out, separator, i), " "
			}
		}
		if first > 0 {
			out = fmt.Appendf(out, "  ; not compared with those before %d", first)
		}
		out, accesses = append(out, '\n'), append(accesses, v)
	})
	return out
}

const noVirtuals = "there are no virtual registers any more\n"

func liveness(out []byte, c *pipeline.Context) []byte {
	f := c.Machine
	if f.Props&mir.RegistersAssigned != 0 {
		return append(out, noVirtuals...)
	}
	spell := func(live iter.Seq[mir.Reg]) (text []byte) {
		for _, r := range slices.Sorted(live) {
			tuple := f.Whole(r)
			if text = fmt.Appendf(text, " %%%d", tuple.Reg-mir.FirstVirtual); tuple.Size > 1 {
				text = fmt.Appendf(text, "[%d]", r-tuple.Reg)
			}
		}
		return text
	}
	live := analysis.Liveness.Of(c)
	for _, b := range f.Layout {
		out = fmt.Appendf(out, "bb%d:\n  in:%s\n  out:%s\n", b.ID, spell(live.In(b.ID).All()),
			spell(live.Out(b.ID).All()))
	}
	return out
}

func pressure(out []byte, c *pipeline.Context) []byte {
	f := c.Machine
	if f.Props&mir.RegistersAssigned != 0 {
		return append(out, noVirtuals...)
	}
	after := map[*mir.Inst]mir.Pressure{}
	for in, live := range analysis.LiveAfter(c) {
		after[in] = live
	}
	out = append(out, "   s    v    a\n"...)
	for _, b := range f.Layout {
		out = fmt.Appendf(out, "bb%d:\n", b.ID)
		for _, in := range b.Insts {
			out = fmt.Appendf(out, "%4d %4d %4d  %s\n", after[in][0], after[in][1], after[in][2], mirtext.Inst(f, in))
		}
	}
	return out
}

func dependences(out []byte, c *pipeline.Context) []byte {
	f := c.Machine
	for _, b := range f.Layout {
		for _, g := range analysis.Dependences(c, b, func(*mir.Inst) int32 { return 1 }) {
			out = fmt.Appendf(out, "region of bb%d:\n", b.ID)
			for id := int32(1); int(id) < len(g.Nodes); id++ {
				var before []int32
				for other := range g.Edges(id, depend.Up) {
					before = append(before, other)
				}
				slices.Sort(before)
				for _, in := range g.InstsOf(id) {
					out = fmt.Appendf(out, "%4d: %s  ; after %v\n", id, mirtext.Inst(f, in),
						slices.Compact(slices.Clone(before)))
				}
			}
		}
	}
	return out
}
