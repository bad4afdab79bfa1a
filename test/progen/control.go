package progen

import (
	"fmt"
	"slices"
	"strings"
)

func (g *generator) statements(count, depth int) {
	for range count {
		if g.names > g.maxValues {
			return
		}
		g.uniform = g.chance(g.uniformity)
		switch {
		case depth > 0 && g.chance(g.nest):
			pick(g, g.conditional, g.conditional, g.counted, g.counted, g.multiway, g.sweep, g.guardedRisk)(depth - 1)
		case depth > 0 && (g.chance(g.nest/4) || g.ForOpt && g.chance(12)):
			pick(g, g.rangeFor, g.reduction, g.reduction, g.masked, g.maskedLoads)(depth - 1)
		case g.chance(4) || g.ForOpt && g.chance(20):
			g.optimizable()
		case depth > 0 && g.chance(g.arrayUse/2):
			g.scope(depth - 1)
		case g.chance(g.poison):
			g.frozen()
		case len(g.cells) > 0 && g.chance(12):
			g.useCell()
		case len(g.tables) > 0 && g.chance(3):
			g.useAbsent()
		case g.chance(g.memory / 8):
			g.uniformAccess()
		case g.chance(g.gotos):
			g.goTo()
		case len(g.loops) > 0 && g.chance(20):
			l := pick(g, g.loops...)
			g.escape(func() { g.jump(pick(g, l.exit, l.exit, l.latch)) })
		case g.nest > 0 && g.chance(1):
			if g.phaseEnd != nil {
				g.escape(func() { g.jump(g.phaseEnd) })
			} else {
				g.escape(g.leave)
			}
		case len(g.arrays) > 0 && g.chance(g.arrayUse):
			g.storeElement(pick(g, g.arrays...))
			g.endStatement()
		case g.chance(g.memory):
			pick(g, g.storeMemory, g.storeMemory, g.storeMemory, g.atomic, g.sharedAtomic, g.transfer, g.dynamicAlloca)()
			g.endStatement()
		case len(g.loops) < 2 && g.chance(8):
			g.call()
		default:
			v := g.target()
			g.uniform = v.uniform
			g.store(v, g.expression(v.kind, g.IntN(4)))
			g.endStatement()
		}
	}
}

func (g *generator) target() variable {
	for {
		if v := pick(g, g.variables...); !v.counter {
			return v
		}
	}
}

func (g *generator) assign(x string, k kind) {
	v := g.target()
	g.store(v, g.convert(x, k, v.kind))
}

// fold mixes a dword into a variable, whose old value still shows.
func (g *generator) fold(x string) {
	v := g.target()
	g.store(v, g.mix(v.kind, g.load(v), g.convert(x, dword(), v.kind)))
}

func (g *generator) jump(to *block) {
	g.line("br label %%%s", to.label)
	g.block.end = g.take()
	g.block.simpleEnd = g.block.end
}

// branch ends the block. Always taking otherwise must let the program finish.
func (g *generator) branch(cond string, then, otherwise *block) {
	if g.chance(70) {
		g.line("br i1 %s, label %%%s, label %%%s", cond, then.label, otherwise.label)
	} else {
		g.line("br i1 %s, label %%%s, label %%%s", g.value("xor i1 %s, true", cond), otherwise.label, then.label)
	}
	g.block.end, g.block.simpleEnd = g.take(), fmt.Sprintf("  br label %%%s\n", otherwise.label)
}

// condition is often one bit of a number, which splits the lanes more evenly than a comparison does.
func (g *generator) condition() string {
	if g.chance(50) {
		return g.expression(boolean(), g.IntN(3))
	}
	return g.value("icmp eq i32 %s, 0", g.value("and i32 %s, %d", g.expression(dword(), 1), pick(g, 1, 2, 3, 6, 32)))
}

func (g *generator) arm(b, next *block, depth int) {
	g.block = b
	g.statements(g.IntN(5), depth)
	g.jump(next)
}

func (g *generator) conditional(depth int) {
	then, join := g.newBlock(), g.newBlock()
	otherwise := join
	if g.chance(50) {
		otherwise = g.newBlock()
	}
	g.branch(g.condition(), then, otherwise)
	if g.arm(then, join, depth); otherwise != join {
		g.arm(otherwise, join, depth)
	}
	g.block = join
}

// multiway is a switch whose arms may share cases and fall into each other.
func (g *generator) multiway(depth int) {
	arms := []*block{g.newBlock()}
	for range 1 + g.IntN(3) {
		arms = append(arms, g.newBlock())
	}
	k, base, cases := pick(g, dword(), dword(), kind{bits: 8}, kind{bits: 64}), pick(g, 0, 0, -4, 100), ""
	x := g.value("add %s %s, %d", k, g.value("and %s %s, 7", k, g.expression(k, 1)), base)
	for _, n := range g.Perm(9)[:1+g.IntN(8)] {
		cases += fmt.Sprintf(" %s %d, label %%%s", k, base+n, pick(g, arms...).label)
	}
	g.line("switch %s %s, label %%%s [%s ]", k, x, pick(g, arms...).label, cases)
	g.block.end, g.block.simpleEnd = g.take(), fmt.Sprintf("  br label %%%s\n", arms[0].label)
	for i, b := range arms[1:] {
		g.arm(b, pick(g, arms[0], arms[0], arms[i]), depth)
	}
	g.block = arms[0]
}

// counted is a loop that ends however it is entered, since its counter only rises until the loop is started again.
func (g *generator) counted(depth int) {
	counter := g.declare(variable{kind: dword(), uniform: true, counter: true})
	body, l, uniform := g.newBlock(), loop{g.newBlock(), g.newBlock()}, g.uniform
	g.store(counter, "0")
	g.jump(body)
	g.block, g.loops = body, append(g.loops, l)
	g.statements(1+g.IntN(5), depth)
	g.loops = g.loops[:len(g.loops)-1]
	g.jump(l.latch)
	g.block, g.uniform = l.latch, uniform
	next := g.value("add i32 %s, 1", g.load(counter))
	g.store(counter, next)
	bound := pick(g, "2", "3")
	if g.chance(70) {
		bound = g.value("urem i32 %s, 5", g.expression(dword(), 1))
	}
	g.branch(g.value("icmp ult i32 %s, %s", next, bound), body, l.exit)
	g.block = l.exit
}

func (g *generator) escape(leave func()) {
	then, rest := g.newBlock(), g.newBlock()
	g.branch(g.condition(), then, rest)
	g.block = then
	if g.chance(40) {
		g.statements(1, 0)
	}
	leave()
	g.block = rest
}

// sweep is a loop whose addresses follow from its counter, as in a walk over arrays.
func (g *generator) sweep(depth int) {
	const trips = 7
	k, step := kind{bits: pick(g, 32, 32, 32, 64, 64, 16, 8)}, pick(g, 1, 1, 1, 2, -1)
	first, flags := int64(g.IntN(3)), pick(g, "", "nsw ")
	if step > 0 && flags != "" && g.chance(50) {
		flags = "nuw nsw "
	}
	if flags == "" && g.chance(40) { // the counter wraps on the way
		first = pick(g, -3, int64(1)<<(k.bits-1)-3)
	}
	count := fmt.Sprint(1 + g.IntN(trips))
	if g.chance(60) {
		count = g.value("add nuw nsw %s %s, 1", k, g.value("urem %s %s, %d", k, g.expression(k, 1), trips))
	}
	limit := g.value("add %s %s, %d", k, g.value("mul %s %s, %d", k, count, step), first)
	counter, start := g.declare(variable{kind: k, uniform: true, counter: true}), len(g.f.blocks)
	body := g.newBlock()
	g.store(counter, fmt.Sprint(first))
	g.jump(body)
	g.block = body
	moved := func() string { return g.value("sub %s%s %s, %d", flags, k, g.load(counter), first) }
	for range 1 + g.IntN(3) {
		g.stride(moved(), k, step, trips)
		g.endStatement()
	}
	outer := g.row
	g.row = func() string { return g.convertAs(moved(), k, dword(), true) }
	if outer == nil && g.chance(30) {
		g.sweep(0)
	} else {
		g.statements(g.IntN(3), min(depth, 1))
	}
	g.row = outer
	next := g.value("add %s%s %s, %d", flags, k, g.load(counter), step)
	g.store(counter, next)
	g.closeLoop(start, g.value("icmp ne %s %s, %s", k, next, limit))
}

// guardedRisk branches round what must not run for the other items: a wild load, a division by zero or an endless loop.
func (g *generator) guardedRisk(int) {
	then, rest := g.newBlock(), g.newBlock()
	then.guarded = true
	x := g.value("and i32 %s, %d", g.expression(dword(), 1), pick(g, -1, 1<<28|63, 1))
	switch g.IntN(4) {
	case 0:
		g.branch(g.value("icmp ult i32 %s, 64", x), then, rest)
		g.block = then
		g.assign(g.read(dword(), region{space: 4}, g.value("getelementptr inbounds i32, ptr addrspace(4) %%in, i32 %s", x), 4), dword())
	case 1:
		g.branch(g.value("icmp sgt i32 %s, 0", x), then, rest)
		g.block = then
		g.assign(g.value("%s i32 %s, %s", pick(g, "udiv", "srem"), g.expression(dword(), 0), x), dword())
	case 2:
		g.branch(g.value("icmp ult i32 %s, 64", x), then, rest)
		g.block = then
		if !g.R600 {
			g.assign(g.loadByFirstLane(), dword())
		}
	default:
		counter := g.declare(variable{kind: dword(), uniform: true, counter: true})
		g.branch(g.value("icmp eq i32 %s, -1", g.value("or i32 %%depth, %s", g.value("shl i32 %s, 3", g.value("or i32 %s, %%item", x)))), then, rest)
		g.block = then // no item comes here, since depth is less than 7
		next := g.value("add i32 %s, 2", g.load(counter))
		g.store(counter, next)
		g.branch(g.value("icmp ne i32 %s, %s", next, g.value("or i32 %%a, 1")), then, rest)
		g.block = rest
		return
	}
	g.endStatement()
	g.jump(rest)
	g.block = rest
}

// aimJumps gives each goto a target among the blocks made since the last call.
func (g *generator) aimJumps() {
	targets := slices.DeleteFunc(slices.Clone(g.f.blocks), func(b *block) bool { return b.guarded })
	for _, from := range g.jumps {
		from.end = strings.Replace(from.end, "GOTO", pick(g, targets...).label, 1)
	}
	for _, b := range targets {
		b.guarded = true
	}
	g.jumps = nil
}

// goTo jumps to any block of the function or its phase, a few times at most.
func (g *generator) goTo() {
	counter, rest := g.declare(variable{kind: dword(), uniform: true, counter: true}), g.newBlock()
	count := g.value("add i32 %s, 1", g.load(counter))
	g.store(counter, count)
	g.jumps = append(g.jumps, g.block)
	g.branch(g.value("and i1 %s, %s", g.value("icmp ult i32 %s, 3", count), g.condition()), &block{label: "GOTO"}, rest)
	g.block = rest
}
