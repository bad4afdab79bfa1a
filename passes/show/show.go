// Package show has the passes that only tell the user something: print<ANALYSIS>, dot-cfg and dot-machine-cfg.
package show

import (
	"fmt"
	"strings"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/pipeline"
)

// Module offers the passes.
var Module = pipeline.Bundle(passes)

// A printer appends what it has to say of the current function.
type printer func(out []byte, c *pipeline.Context) []byte

func passes() []*pipeline.Pass {
	list := make([]*pipeline.Pass, 0, 12)
	for _, p := range [...]struct {
		name, doc string
		machine   bool
		print     printer
	}{
		{"print<domtree>", "print each block's immediate dominator", false, onIR(dominators)},
		{"print<loops>", "print the loops, with their blocks", false, onIR(loops)},
		{"print<uniformity>", "print which values and branches differ between lanes", false, uniformity},
		{"print<known-bits>", "print the bits of integers that are certain", false, knownBits},
		{"print<alias>", "print the pairs of accesses that may overlap", false, aliases},
		{"dot-cfg", "write the blocks to .FUNCTION.dot, for Graphviz", false, onIR(dot)},
		{"print<machine-domtree>", "print each block's immediate dominator in the wave graph", true,
			onMachine(dominators)},
		{"print<machine-loops>", "print the loops of the wave graph", true, onMachine(loops)},
		{"print<liveness>", "print the virtual registers that are live into and out of each block", true, liveness},
		{"print<pressure>", "print how many registers are live after each instruction", true, pressure},
		{"print<dependences>", "print what each instruction must stay behind", true, dependences},
		{"dot-machine-cfg", "write the machine blocks to .FUNCTION.machine.dot", true, onMachine(dot)},
	} {
		list = append(list, newPass(p.name, p.doc, p.machine, p.print))
	}
	return list
}

func newPass(name, doc string, machine bool, print printer) *pipeline.Pass {
	run := func(c *pipeline.Context) error {
		c.Unchanged()
		switch {
		case machine && c.Machine.Own != nil:
			return c.Func.Errorf(0, "%s cannot show this subtarget's machine code; -print-after does", name)
		case strings.HasPrefix(name, "dot-"):
			c.Show(fileName(c.Func.Name, machine), print(nil, c))
		default:
			c.Show("", print(fmt.Appendf(nil, "; %s on @%s\n", name, c.Func.Name), c))
		}
		return nil
	}
	p := &pipeline.Pass{Name: name, Doc: doc}
	if machine {
		p.Machine = func(c *pipeline.Context, _ *mir.Func) error { return run(c) }
	} else {
		p.Func = func(c *pipeline.Context, _ *ir.Func) error { return run(c) }
	}
	return p
}
