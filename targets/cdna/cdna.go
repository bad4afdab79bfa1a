// Package cdna is what the chips with MFMA instructions share.
package cdna

import (
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/machine"
	"github.com/wavepipe/wavepipe/mir"
)

// Unify makes a model of gfx9 that of a chip whose accumulators are in the VGPRs' file, and whose f64 is fast.
func Unify(m *machine.Model) {
	for _, class := range []machine.Class{
		machine.DivideStep, machine.Double, machine.DoubleAdd, machine.Vector64, machine.Multiply,
	} {
		m.Timing.Latency[class], m.Timing.Busy[class] = 1, 1
	}
	m.Counters.BarrierNeedsDrain, m.Quirks.PreloadNeedsHeader = false, true
	m.Hazards.Set([]machine.Hazard{{
		Name:     "dot-result",
		Producer: machine.DotProduct, Consumer: machine.UsesVGPRs, Reach: 3,
		Linked: func(p, c *mir.Inst) bool {
			if p.Op == c.Op { // the sum is forwarded
				return machine.Feeds(p, c.Sources()[:2], false)
			}
			return machine.TouchesVectorResult(p, c)
		},
	}, {
		Name:     "f64-mfma-to-f64-fma",
		Producer: machine.DoubleMFMA, Consumer: machine.Vector, Reach: 2,
		Linked: func(_, c *mir.Inst) bool { return c.Op == isa.VFmaF64 || c.Op == isa.VFmacF64 },
	}}...)
}
