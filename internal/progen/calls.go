package progen

import (
	"fmt"
	"slices"
	"strings"
)

type parameter struct {
	kind
	attributes string
	byValue    bool // it is passed as a pointer to a copy
}

func (p parameter) String() string {
	if p.byValue {
		return fmt.Sprintf("ptr addrspace(5) byval(%s) align 16", p.kind)
	}
	return p.kind.String() + p.attributes
}

func (g *generator) helper(name string) {
	f := &function{name: name, result: pick(g, pick(g, g.kinds...), g.anyKind(), dword())}
	if n := len(g.p.functions); n > 0 && g.chance(50) { // a twin, for indirect calls
		f.result, f.parameters = g.p.functions[n-1].result, g.p.functions[n-1].parameters
	} else {
		for range pick(g, 0, 1, 3, 6, 20) {
			p := parameter{kind: pick(g, pick(g, g.kinds...), g.anyKind()), byValue: g.chance(10)}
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
		linkage = "internal"
	}
	f.header, f.attributes = fmt.Sprintf("%s %s @%s(%s)", linkage, f.result, name, list), pick(g, " noinline", " noinline", "")
	g.begin(f, pick(g, 1, 3, 8))
	for n, p := range f.parameters {
		x := fmt.Sprintf("%%p%d", n)
		if p.byValue {
			copied := variable{name: x, kind: p.kind}
			x = g.load(copied)
			g.store(copied, "zeroinitializer")
		}
		g.store(g.declare(variable{kind: p.kind}), x)
		g.endStatement()
	}
	g.statements(pick(g, 0, 3, 8), 2)
	g.leave()
	g.finish()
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
	g.line("ret %s %s", k, x)
	g.block.end, g.block.simpleEnd = g.take(), fmt.Sprintf("  ret %s zeroinitializer\n", k)
}

// call calls an earlier function, one of two by a pointer, or the function itself.
func (g *generator) call() {
	n := g.IntN(len(g.p.functions))
	callee, target, depth := g.p.functions[n], "@"+g.p.functions[n].name, "%depth"
	var after *block
	switch {
	case callee.name == Kernel:
		return
	case callee == g.f:
		then := g.newBlock()
		after = g.newBlock()
		g.branch(g.value("icmp ne i32 %s, 0", g.value("and i32 %%depth, 1")), then, after)
		g.block, depth, then.guarded = then, "0", true
	case n > 0 && g.p.functions[n-1].result == callee.result && slices.Equal(g.p.functions[n-1].parameters, callee.parameters):
		target = g.value("select i1 %s, ptr %s, ptr @%s", g.expression(boolean(), 1), target, g.p.functions[n-1].name)
	}
	list := strings.Replace(common, "%depth", depth, 1)
	for _, p := range callee.parameters {
		x := g.expression(p.kind, 1)
		if p.byValue {
			copied := variable{name: g.name(), kind: p.kind}
			g.alloca(copied.name, p.kind)
			g.store(copied, x)
			x = copied.name
		}
		list += fmt.Sprintf(", %s %s", p, x)
	}
	g.assign(g.value("call %s %s(%s)", callee.result, target, list), callee.result)
	if g.endStatement(); after != nil {
		g.jump(after)
		g.block = after
	}
}
