package progen

import "fmt"

// An array is a private variable that is small enough for registers, and is indexed at run time.
type array struct {
	name    string
	element kind
	length  int
}

func (a array) String() string { return fmt.Sprintf("[%d x %s]", a.length, a.element) }

func (g *generator) newArray() array {
	element := pick(g, dword(), dword(), dword(), g.floatOrDword(), kind{bits: 8}, kind{bits: 16}, kind{bits: 64}, dword().times(2), dword().times(4), kind{bits: 16}.times(2))
	a := array{g.name(), element, min(pick(g, 2, 3, 4, 4, 5, 8, 8, 16, 16, 24, 32, 64), 512/element.bytes())}
	g.arrays = append(g.arrays, a)
	g.alloca(a.name, a)
	return a
}

// filling returns the instruction that gives an array its first contents.
func (g *generator) filling(a array) string {
	size := a.length * a.element.bytes()
	if g.chance(50) {
		return fmt.Sprintf("call void @llvm.memset(ptr addrspace(5) align 16 %s, i8 %d, i32 %d, i1 false)", a.name, pick(g, 0, 0, 60), size)
	}
	return fmt.Sprintf("call void @llvm.memcpy(ptr addrspace(5) align 16 %s, ptr addrspace(4) align 16 %%in, i32 %d, i1 false)", a.name, size)
}

func (g *generator) declareArray() {
	filling := g.filling(g.newArray())
	g.allocas += "  " + filling + "\n"
}

// scope has an array live for some statements, which no goto enters. Arrays whose lives are apart may share their place.
func (g *generator) scope(depth int) {
	a, start, body := g.newArray(), len(g.f.blocks), g.newBlock()
	g.line("call void @llvm.lifetime.start(ptr addrspace(5) %s)", a.name)
	g.line("%s", g.filling(a))
	g.jump(body)
	g.block = body
	g.storeElement(a)
	g.endStatement()
	g.statements(g.IntN(3), depth)
	g.assign(g.loadElement(a, dword()), dword())
	g.endStatement()
	g.arrays = g.arrays[:len(g.arrays)-1]
	for _, b := range g.f.blocks[start:] {
		b.guarded = true
	}
	g.line("call void @llvm.lifetime.end(ptr addrspace(5) %s)", a.name)
	rest := g.newBlock()
	g.jump(rest)
	g.block = rest
}

// element returns the address of one, with its kind: now and then the array is seen as one of narrower or wider elements.
func (g *generator) element(a array) (string, kind) {
	if other := (kind{bits: pick(g, 8, 16, 32, 64)}); g.chance(15) && other.bytes() <= a.length*a.element.bytes() {
		a.element, a.length = other, a.length*a.element.bytes()/other.bytes()
	}
	index, k, past := fmt.Sprint(g.IntN(a.length)), dword(), 0
	if g.chance(65) {
		k, past = pick(g, dword(), kind{bits: 64}), pick(g, 0, 0, g.IntN(a.length))
		index = g.convertAs(g.value("urem i32 %s, %d", g.leaf(dword()), a.length-past), dword(), k, false)
	}
	address := g.value("getelementptr inbounds %s, ptr addrspace(5) %s, i32 0, %s %s", a, a.name, k, index)
	if past > 0 {
		address = g.value("getelementptr inbounds i8, ptr addrspace(5) %s, i32 %d", address, past*a.element.bytes())
	}
	return address, a.element
}

func (g *generator) loadElement(a array, as kind) string {
	address, k := g.element(a)
	return g.convert(g.read(k, region{space: 5}, address, k.bytes()), k, as)
}

func (g *generator) storeElement(a array) {
	address, k := g.element(a)
	x, _ := g.storable(g.expression(k, 1), k)
	g.line("store %s %s, ptr addrspace(5) %s, align %d", k, x, address, k.bytes())
}

// digest lets the output show every element of an array.
func (g *generator) digest(a array) {
	sum, raw := "0", kind{bits: 8 * a.element.bytes()}
	for n := range a.length {
		x := g.read(raw, region{space: 5}, g.offset(region{5, a.name}, n*raw.bytes()), raw.bytes())
		sum = g.binary("add", raw, g.binary("mul", raw, sum, "3"), x)
	}
	at := g.offset(global(), mailbox+8)
	g.line("store %s %s, ptr addrspace(1) %s, align 8", raw, g.binary("xor", raw, sum, g.read(raw, global(), at, 8)), at)
	g.endStatement()
}
