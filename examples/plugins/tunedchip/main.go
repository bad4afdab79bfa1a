// Tunedchip changes two parts of a chip's machine model. With -mcpu=gfx1100-tuned it compiles for a gfx1100
// whose transcendentals are taken to be slow, and doubles a number by adding it to itself.
package main

import (
	"go.uber.org/fx"

	"github.com/wavepipe/wavepipe/machine"
	"github.com/wavepipe/wavepipe/pipeline"
	"github.com/wavepipe/wavepipe/plugins"
	"github.com/wavepipe/wavepipe/targets/gfx1100"
)

func main() { plugins.ServeSubtargets(tuned()) }

func tuned() pipeline.Subtarget {
	s := gfx1100.Subtarget()
	s.Name, s.Chips = "tuned", []string{"gfx1100-tuned"}
	s.Module = fx.Options(s.Module, fx.Decorate(selectBase, slowTranscendentals, doubleByAdding))
	return s
}

func selectBase(s pipeline.Selection) pipeline.Selection {
	s.CPU = "gfx1100"
	return s
}

func slowTranscendentals(t machine.Timing) machine.Timing {
	t.Latency[machine.Trans] = 100
	return t
}

func doubleByAdding(r machine.Rules) machine.Rules {
	r.Patterns = append(r.Patterns, "i32 shl(x, 1) => v_add_u32 x, x")
	return r
}
