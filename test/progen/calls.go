package progen

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

type parameter struct {
	kind
	attributes string
	byValue    int // if it is passed as a pointer to a copy, the copy's alignment
}

func (p parameter) String() string {
	if p.byValue > 0 {
		return fmt.Sprintf("ptr addrspace(5) byval(%s) align %d", p.kind, p.byValue)
	}
	return p.kind.String() + p.attributes
}

// helper adds a function. A small one has few parameters and no statements.
func (g *generator) helper(name string, small bool) {
	g.p.Stack = true
	f := &function{name: name, symbol: "@" + name, result: pick(g, pick(g, g.kinds...), g.anyKind(), dword())}
	if n := len(g.p.functions); n > 0 && g.chance(50) { // a twin, for indirect calls
		f.result, f.parameters = g.p.functions[n-1].result, g.p.functions[n-1].parameters
	} else {
		count := pick(g, 0, 1, 3, 6, 20)
		if small {
			count = g.IntN(3)
		}
		for range count {
			p := parameter{kind: pick(g, pick(g, g.kinds...), g.anyKind())}
			if g.chance(10) {
				if p.byValue = pick(g, 16, 16, 32, 64, 128); g.Linkable {
					p.byValue = 16 // LLVM honours no more
				}
			}
			if !p.float && p.lanes == 0 && p.bits < 32 {
				p.attributes = pick(g, "", " zeroext", " signext")
			}
			f.parameters = append(f.parameters, p)
		}
	}
	list := common
	for n, p := range f.parameters {
		list += fmt.Sprintf(", %s %%p%d", p, n)
	}
	linkage := "hidden"
	if !g.Linkable && g.chance(40) {
		linkage, f.symbol = "internal", g.symbol(name)
	} else if len(g.tables) > 0 && g.chance(60) {
		linkage = pick(g, "weak", "weak hidden", "weak_odr protected", "linkonce_odr")
	}
	f.header, f.attributes = fmt.Sprintf("%s %s %s(%s)", linkage, f.result, f.symbol, list), pick(g, " noinline", " noinline", "")
	g.begin(f, pick(g, 1, 3, 8))
	for n, p := range f.parameters {
		x := fmt.Sprintf("%%p%d", n)
		if p.byValue > 0 {
			copied := variable{name: x, kind: p.kind}
			g.fold(g.misalignment(x, p.byValue))
			x = g.load(copied)
			g.store(copied, "zeroinitializer")
		}
		g.store(g.declare(variable{kind: p.kind}), x)
		g.endStatement()
	}
	if g.callOften(); !small {
		g.statements(pick(g, 0, 3, 8), 2)
	}
	if len(g.cells) > 0 && g.chance(70) {
		g.useCell()
	}
	g.leave()
	g.finish()
}

// misalignment returns the low bits of a private address, which must be zero.
func (g *generator) misalignment(pointer string, align int) string {
	address := g.hidden(dword(), g.value("ptrtoint ptr addrspace(5) %s to i32", pointer))
	return g.either(dword(), func() string { return g.value("and i32 %s, %d", address, align-1) }, func() string { return "0" })
}

// leave ends the block with a return. A function's result depends on many of its variables.
func (g *generator) leave() {
	k := g.f.result
	if g.f.name == Kernel {
		g.block.end, g.block.simpleEnd = "  ret void\n", "  ret void\n"
		return
	}
	g.uniform = false
	x := g.expression(k, 1)
	for _, v := range g.variables {
		if g.chance(60) {
			x = g.mix(k, x, g.convert(g.load(v), v.kind, k))
		}
	}
	if g.chance(g.tailCalls) {
		stored, as := g.storable(x, k)
		g.line("store %s %s, ptr addrspace(1) %%global, align 16", as, stored)
		x = cmp.Or(g.tailCall(), x)
	}
	g.line("ret %s %s", k, x)
	g.block.end, g.block.simpleEnd = g.take(), fmt.Sprintf("  ret %s zeroinitializer\n", k)
}

// call calls an earlier function, one of two by a pointer, or the function itself.
func (g *generator) call() {
	n := g.IntN(len(g.p.functions))
	callee, target, depth := g.p.functions[n], g.p.functions[n].symbol, "%depth"
	var after *block
	switch {
	case callee.name == Kernel:
		return
	case callee == g.f:
		then := g.newBlock()
		after = g.newBlock()
		g.branch(g.value("icmp ne i32 %s, 0", g.value("and i32 %%depth, 1")), then, after)
		g.block, depth, then.guarded = then, "0", true
	case isUnnamed(target): // opt-22 tells the targets of a pointer apart by their names, and would drop one of two without
	case n > 0 && g.p.functions[n-1].result == callee.result && slices.Equal(g.p.functions[n-1].parameters, callee.parameters):
		target = g.value("select i1 %s, ptr %s, ptr %s", g.expression(boolean(), 1), target, g.p.functions[n-1].symbol)
	}
	list := g.arguments(callee, depth, func(k kind) string { return g.expression(k, 1) })
	g.assign(g.value("call %s %s(%s)", callee.result, target, list), callee.result)
	if g.endStatement(); after != nil {
		g.jump(after)
		g.block = after
	}
}

func (g *generator) arguments(callee *function, depth string, of func(kind) string) string {
	list := strings.Replace(common, "%depth", depth, 1)
	for _, p := range callee.parameters {
		x := of(p.kind)
		if p.byValue > 0 {
			copied := variable{name: g.name(), kind: p.kind}
			g.alignedAlloca(copied.name, p.kind, p.byValue)
			g.store(copied, x)
			x = copied.name
		}
		list += fmt.Sprintf(", %s %s", p, x)
	}
	return list
}

// callOften makes hundreds of calls of the first function, if they are due. Few, most or all have a guard.
func (g *generator) callOften() {
	callee, guards, before := g.p.functions[0], pick(g, 10, 70, 100), g.names
	for range g.manyCalls {
		var rest *block
		if g.uniform = g.chance(g.uniformity); g.chance(guards) {
			then := g.newBlock()
			rest = g.newBlock()
			g.branch(g.value("icmp eq i32 %s, 0", g.value("and i32 %s, %d", g.leaf(dword()), 1<<g.IntN(8))), then, rest)
			g.block = then
		}
		result := g.value("call %s %s(%s)", callee.result, callee.symbol, g.arguments(callee, "%depth", g.leaf))
		g.fold(g.convert(result, callee.result, dword()))
		if g.endStatement(); rest != nil {
			g.jump(rest)
			g.block = rest
		}
	}
	g.maxValues += g.names - before
}
