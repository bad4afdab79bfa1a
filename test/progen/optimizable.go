package progen

import "fmt"

// The statements here have the shapes that C++ and tensor compilers leave for opt.

func (g *generator) optimizable() {
	pick(g, g.throughReference, g.throughReference, g.pairwise, g.pairwise, g.copyArray, g.assembleBytes, g.countBits,
		g.swapReferences)()
	g.endStatement()
}

// like returns a variable of the same kind as v, which may be v.
func (g *generator) like(v variable) variable {
	for range 16 {
		if other := g.target(); other.kind == v.kind && other.name != v.name {
			return other
		}
	}
	return v
}

// pointerVariable declares a private pointer.
func (g *generator) pointerVariable(first string) string {
	name := g.name()
	g.alloca(name, region{space: 5})
	g.allocas += fmt.Sprintf("  store ptr addrspace(5) %s, ptr addrspace(5) %s, align 16\n", first, name)
	return name
}

// throughReference reads or writes one of two variables, by an address that is chosen now or was on an earlier trip.
func (g *generator) throughReference() {
	v := g.target()
	slot := g.pointerVariable(v.name)
	earlier := g.value("load ptr addrspace(5), ptr addrspace(5) %s, align 16", slot)
	chosen := g.value("select i1 %s, ptr addrspace(5) %s, ptr addrspace(5) %s", g.condition(), g.like(v).name,
		pick(g, v.name, earlier))
	g.line("store ptr addrspace(5) %s, ptr addrspace(5) %s, align 16", pick(g, chosen, g.like(v).name), slot)
	reference := variable{name: pick(g, chosen, chosen, earlier), kind: v.kind}
	if g.chance(60) {
		g.assign(g.load(reference), v.kind)
	} else {
		g.store(reference, g.expression(v.kind, 1))
	}
}

// swapReferences writes through one of two addresses what it reads through the other, and exchanges them.
func (g *generator) swapReferences() {
	v := g.target()
	slots := [...]string{g.pointerVariable(v.name), g.pointerVariable(g.like(v).name)}
	var places [2]variable
	for i, slot := range slots {
		places[i] = variable{name: g.value("load ptr addrspace(5), ptr addrspace(5) %s, align 16", slot), kind: v.kind}
	}
	g.assign(g.load(places[0]), v.kind)
	g.store(places[1], g.expression(v.kind, 1))
	for i, slot := range slots {
		g.line("store ptr addrspace(5) %s, ptr addrspace(5) %s, align 16", places[1-i].name, slot)
	}
}

// pairwise does the same to the two lanes of a vector, one by one.
func (g *generator) pairwise() {
	k := pick(g, kind{bits: 16}, g.floatOrDword(), kind{float: !g.R600, bits: 16})
	operands, result := [...]string{g.expression(k.times(2), 1), g.expression(k.times(2), 1)}, "poison"
	ops := []string{"add", "sub", "mul", "xor"}
	if k.float {
		ops = []string{"fadd", "fsub", "fmul"}
	}
	first, second, shared, crossed := pick(g, ops...), pick(g, ops...), g.leaf(k), g.IntN(2)
	for lane := range 2 {
		x := g.value("extractelement %s %s, i32 %d", k.times(2), operands[0], lane)
		y := g.binary(first, k, x, g.value("extractelement %s %s, i32 %d", k.times(2), operands[1], lane^crossed))
		if g.chance(15) {
			g.assign(y, k)
		}
		result = g.value("insertelement %s %s, %s %s, i32 %d", k.times(2), result, k,
			g.binary(second, k, y, pick(g, x, shared, shared)), lane)
	}
	g.assign(result, k.times(2))
}

// copyArray copies the start of one array to another, and reads that.
func (g *generator) copyArray() {
	if len(g.arrays) == 0 {
		return
	}
	from, to := pick(g, g.arrays...), pick(g, g.arrays...)
	if size := min(from.length*from.element.bytes(), to.length*to.element.bytes()); from != to {
		g.line("call void @llvm.memcpy(ptr addrspace(5) align 16 %s, ptr addrspace(5) align 16 %s, i32 %d, i1 false)",
			to.name, from.name, size)
	} else {
		g.line("%s", g.filling(to))
	}
	if g.chance(30) {
		g.storeElement(from)
	}
	g.fold(g.loadElement(to, dword()))
}

// assembleBytes makes a dword of neighbouring bytes, now and then with a gap.
func (g *generator) assembleBytes() {
	at, word := g.IntN(60), "0"
	for n := range 2 + g.IntN(3) {
		address := g.value("getelementptr i8, ptr addrspace(4) %%in, i32 %d", at+n+g.IntN(12)/11)
		wide := g.value("zext i8 %s to i32", g.value("load i8, ptr addrspace(4) %s, align 1", address))
		word = g.value("or i32 %s, %s", word, g.value("shl i32 %s, %d", wide, 8*n))
	}
	g.fold(word)
}

// countBits is the well-known population count, now and then with a wrong mask.
func (g *generator) countBits() {
	on := func(op, x string, y int) string { return g.value("%s i32 %s, %d", op, x, y) }
	x := g.expression(dword(), 1)
	x = g.value("sub i32 %s, %s", x, on("and", on("lshr", x, 1), 0x55555555))
	x = g.value("add i32 %s, %s", on("and", x, 0x33333333),
		on("and", on("lshr", x, 2), pick(g, 0x33333333, 0x33333333, 0x33333331)))
	x = on("and", g.value("add i32 %s, %s", x, on("lshr", x, 4)), 0x0f0f0f0f)
	g.fold(on("lshr", on("mul", x, 0x01010101), 24))
}

// closeLoop ends a loop that began at a block, and that no goto may enter.
func (g *generator) closeLoop(start int, again string) {
	for _, b := range g.f.blocks[start:] {
		b.guarded = true
	}
	exit := g.newBlock()
	g.branch(again, g.f.blocks[start], exit)
	g.block = exit
}

// rangeFor walks an array by a pointer.
func (g *generator) rangeFor(int) {
	if len(g.arrays) == 0 {
		return
	}
	a := pick(g, g.arrays...)
	slot, start, k := g.pointerVariable(a.name), len(g.f.blocks), a.element.integer(a.element.bits)
	body := g.newBlock()
	g.line("store ptr addrspace(5) %s, ptr addrspace(5) %s, align 16", a.name, slot)
	g.jump(body)
	g.block = body
	at := g.value("load ptr addrspace(5), ptr addrspace(5) %s, align 16", slot)
	x := g.read(k, region{space: 5}, at, k.bytes())
	if g.fold(g.convert(x, k, dword())); !a.element.float && g.chance(50) {
		g.line("store %s %s, ptr addrspace(5) %s, align %d", k, g.binary("add", k, x, g.leaf(k)), at, k.bytes())
	}
	next := g.value("getelementptr inbounds %s, ptr addrspace(5) %s, i32 1", k, at)
	g.line("store ptr addrspace(5) %s, ptr addrspace(5) %s, align 16", next, slot)
	end := g.value("getelementptr inbounds %s, ptr addrspace(5) %s, i32 %d", k, a.name, 1+g.IntN(min(a.length, 8)))
	g.closeLoop(start, g.value("icmp %s ptr addrspace(5) %s, %s", pick(g, "ne", "ult"), next, end))
}

// reduction is a short loop over the input, whose length is seldom known. It may branch on an argument, and keep its
// sum in memory.
func (g *generator) reduction(int) {
	k, step, pred := kind{bits: pick(g, 32, 32, 64)}, pick(g, 1, 1, 2, 3, -1, -2), pick(g, "ne", "u", "s")
	span := g.value("mul %s %s, %d", k, g.value("add %s %s, 1", k, g.value("urem %s %s, 13", k, g.expression(k, 1))),
		max(step, -step))
	first, limit, order := "2", g.value("add %s %s, 2", k, span), "lt"
	if step < 0 {
		first, limit, order = limit, first, "gt"
	} else if pred != "ne" && g.chance(25) {
		first, limit = g.value("and %s %s, %d", k, g.expression(k, 1), pick(g, 1, 3)), pick(g, "8", "12")
	}
	if pred != "ne" {
		pred += order
	}
	counter, sum := g.declare(variable{kind: k, uniform: true, counter: true}), g.declare(variable{kind: dword(), counter: true})
	fixed, start, body := g.expression(dword(), 1), len(g.f.blocks), g.newBlock()
	g.store(counter, first)
	g.jump(body)
	g.block = body
	if g.chance(30) {
		g.guard(g.value("icmp ult i32 %s, 2", g.value("and i32 %%a, 3")),
			func() { g.store(sum, g.value("mul i32 %s, 3", g.load(sum))) })
	}
	i := g.load(counter)
	x := g.value("load i32, ptr addrspace(4) %s, align 4",
		g.value("getelementptr inbounds i32, ptr addrspace(4) %%in, %s %s", k, i))
	op := pick(g, "add", "xor", "mul", "or")
	for _, operand := range []string{fixed, "5", "%a", "9"} {
		x = g.binary(op, dword(), x, operand)
	}
	if g.store(sum, g.value("add i32 %s, %s", g.value("mul i32 %s, 5", g.load(sum)), x)); g.chance(30) {
		at := g.offset(global(), mailbox+8)
		g.line("store i32 %s, ptr addrspace(1) %s, align 8",
			g.binary("add", dword(), x, g.read(dword(), global(), at, 8)), at)
	}
	next := g.value("add %s%s %s, %d", pick(g, "", "nsw "), k, i, step)
	g.store(counter, next)
	g.closeLoop(start, g.value("icmp %s %s %s, %s", pred, k, next, limit))
	g.fold(g.load(sum))
	g.endStatement()
}

// guard runs one statement if a condition holds, and else goes straight on.
func (g *generator) guard(cond string, statement func()) {
	then, join := g.newBlock(), g.newBlock()
	g.branch(cond, then, join)
	g.block, then.guarded, join.guarded = then, true, true
	statement()
	g.endStatement()
	g.jump(join)
	g.block = join
}

// masked has statements in a row under one condition, and then chooses by it.
func (g *generator) masked(int) {
	cond := g.condition()
	for range 2 + g.IntN(2) {
		g.guard(cond, pick(g, g.storeMemory, func() { g.fold(g.loadMemory(dword())) }))
	}
	v := g.target()
	g.store(v, g.value("select i1 %s, %s %s, %[2]s %[4]s", cond, v.kind, g.load(v), g.leaf(v.kind)))
	g.endStatement()
}

// maskedLoads computes with what one guarded load gives before it makes the next.
func (g *generator) maskedLoads(int) {
	total := g.declare(variable{kind: dword()})
	for range 2 + g.IntN(3) {
		loaded := g.declare(variable{kind: dword()})
		g.store(loaded, pick(g, "0", "1"))
		g.endStatement()
		g.guard(g.condition(), func() { g.store(loaded, g.read(dword(), global(), g.address(global(), 4, 4), 4)) })
		g.store(total, g.binary(pick(g, "add", "xor", "mul"), dword(), g.binary("mul", dword(), g.load(loaded), "77"),
			g.load(total)))
		g.endStatement()
	}
	g.fold(g.load(total))
	g.endStatement()
}
