// Streamstores is an IR pass as a plugin: it asks that stores to global memory not stay in the caches.
package main

import (
	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/pipeline"
	"github.com/wavepipe/wavepipe/plugins"
)

func main() { plugins.Serve(streamStores) }

var streamStores = &pipeline.Pass{
	Name:     "stream-stores",
	Doc:      "mark stores to global memory as nontemporal",
	Options:  []pipeline.Option{{Name: "min-bits", Kind: pipeline.IntOption, Default: "32", Doc: "leave narrower stores alone"}},
	At:       "start",
	Optional: true,
	Func: func(c *pipeline.Context, f *ir.Func) error {
		one := ir.MDOperand{Form: ir.MDConst, Const: f.Export(f.ConstInt(ir.I32, 1))}
		node := f.Module.AddNode(ir.MDNode{Ops: []ir.MDOperand{one}})
		for _, b := range f.Layout {
			for _, v := range f.Insts(b) {
				if f.Op(v) != ir.Store || f.Type(f.Arg(v, 1)) != ir.Ptr(ir.GlobalSpace) {
					continue
				}
				if int(f.Module.Types.Bits(f.Type(f.Arg(v, 0)))) >= c.Int("min-bits") {
					f.Attach(v, ir.MDNonTemporal, node)
					c.Count("stores marked", 1)
				}
			}
		}
		return nil
	},
}
