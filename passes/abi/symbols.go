package abi

import (
	"slices"
	"strconv"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/passes/internal/callconv"
)

// settleSymbols gives each global a name, and exports what the runtime looks up to enqueue a kernel from the device.
func settleSymbols(m *ir.Module) {
	name := func(g *ir.Global) {
		if g.Name == "" {
			m.Rename(g, "__unnamed_"+strconv.Itoa(g.ID()))
		}
	}
	for _, g := range slices.Concat(m.Vars, m.Aliases) {
		name(g)
	}
	for _, f := range m.Funcs {
		name(&f.Global)
		if handle := callconv.RuntimeHandle(f); handle != nil {
			handle.Linkage, handle.DSOLocal = ir.External, false
			f.Linkage, f.Visibility = ir.External, ir.Protected
		}
	}
}
