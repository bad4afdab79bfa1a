package progen

import (
	"fmt"
	"strings"
)

// A cell is a variable in LDS with an element for each item. The kernel fills those that are kept,
// and shows them at its end. Any other is read only directly after it is written, so that it may be a callee's alone.
type cell struct {
	names []string // all dynamic arrays begin at one address
	kind  kind
	kept  bool
}

// planCells declares the static cells, and perhaps a dynamic one.
func (g *generator) planCells() {
	for range g.IntN(5) {
		c := cell{[]string{g.symbol("cell")}, kind{bits: pick(g, 8, 16, 32, 32, 64)}, g.chance(50)}
		g.global(both, "%s = internal addrspace(3) global [%d x %s] poison, align %d", c.names[0], g.p.items, c.kind, pick(g, c.kind.bytes(), 16))
		g.cells = append(g.cells, c)
	}
	if g.chance(40) {
		return
	}
	c := cell{kind: kind{bits: pick(g, 8, 32, 64)}, kept: g.chance(70)}
	g.global(host, "@dynamic0 = global [%d x %s] poison, align 64", g.p.items, c.kind)
	for n := range 1 + g.IntN(3) {
		c.names = append(c.names, fmt.Sprint("@dynamic", n))
		g.global(device, "%s = external addrspace(3) global [0 x %s], align %d", c.names[n], c.kind, pick(g, c.kind.bytes(), 16, 64))
		if n > 0 {
			g.global(host, "%s = alias i8, ptr @dynamic0", c.names[n])
		}
	}
	g.cells, g.p.DynamicLDS = append(g.cells, c), g.p.items*c.kind.bytes()
}

// The accesses to a cell with several names are volatile, since optimisers take two names for two objects.
func (g *generator) cellAccess(c cell) (qualifier, address string) {
	if len(c.names) > 1 || !c.kept || g.chance(20) {
		qualifier = "volatile "
	}
	return qualifier, g.value("getelementptr %s, ptr addrspace(3) %s, i32 %%item", c.kind, pick(g, c.names...))
}

func (g *generator) writeCell(c cell, x string) {
	qualifier, address := g.cellAccess(c)
	g.line("store %s%s %s, ptr addrspace(3) %s", qualifier, c.kind, x, address)
}

func (g *generator) readCell(c cell) string {
	qualifier, address := g.cellAccess(c)
	return g.convert(g.value("load %s%s, ptr addrspace(3) %s", qualifier, c.kind, address), c.kind, dword())
}

func (g *generator) useCell() {
	c := pick(g, g.cells...)
	if c.kept {
		g.fold(g.readCell(c))
	}
	if g.writeCell(c, g.expression(c.kind, 1)); !c.kept {
		g.fold(g.readCell(c))
	}
	g.endStatement()
}

func (g *generator) fillCells() {
	for _, c := range g.cells {
		if c.kept {
			g.writeCell(c, g.binary("xor", c.kind, g.convert("%item", dword(), c.kind), g.constant(c.kind)))
		}
	}
}

func (g *generator) showCells() {
	for n, c := range g.cells {
		if c.kept {
			g.line("store i32 %s, ptr addrspace(1) %s", g.readCell(c), g.offset(global(), cellCopies+4*n))
			g.endStatement()
		}
	}
}

// rival returns a kernel that is never launched. It shares callees and cells with
// the one that is, and has LDS of its own, so that the two need different layouts.
func (g *generator) rival(name string) string {
	own := g.symbol("own")
	g.global(device, "%s = internal addrspace(3) global [%d x i8] poison, align %d", own, 1+g.IntN(300), pick(g, 1, 4, 16))
	g.allocas = ""
	g.line("%%item = call i32 @llvm.amdgcn.workitem.id.x()")
	g.line("store volatile i8 1, ptr addrspace(3) %s", own)
	for _, c := range g.cells {
		if g.chance(40) {
			g.writeCell(c, "1")
		}
	}
	for _, f := range g.p.functions {
		if f.name != Kernel && g.chance(60) {
			g.value("call %s %s(%s)", f.result, f.symbol, g.arguments(f, "%depth", g.constant))
		}
	}
	var w strings.Builder
	for line := range strings.Lines(fmt.Sprintf("define amdgpu_kernel void @%s(%s) {\n%s%s  ret void\n}\n", name, common, g.allocas, g.take())) {
		w.WriteString(string(device) + line)
	}
	return w.String()
}
