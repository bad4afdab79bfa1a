package progen

import "fmt"

// An array is a private variable that is small enough for registers, and is indexed at run time.
type array struct {
	name    string
	element kind
	length  int
}

func (a array) String() string { return fmt.Sprintf("[%d x %s]", a.length, a.element) }

func (g *generator) declareArray() {
	element := pick(g, dword(), dword(), dword(), g.floatOrDword(), kind{bits: 8}, kind{bits: 16}, kind{bits: 64}, dword().times(2), kind{bits: 16}.times(2))
	a := array{g.name(), element, pick(g, 2, 3, 4, 4, 5, 8, 8, 16, 16, 24, 32, 64)}
	size := a.length * element.bytes()
	g.arrays = append(g.arrays, a)
	g.alloca(a.name, a)
	if g.chance(50) {
		g.allocas += fmt.Sprintf("  call void @llvm.memset(ptr addrspace(5) align 16 %s, i8 %d, i32 %d, i1 false)\n", a.name, pick(g, 0, 0, 60), size)
	} else {
		g.allocas += fmt.Sprintf("  call void @llvm.memcpy(ptr addrspace(5) align 16 %s, ptr addrspace(4) align 16 %%in, i32 %d, i1 false)\n", a.name, size)
	}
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

func (g *generator) loadElement(as kind) string {
	address, k := g.element(pick(g, g.arrays...))
	return g.convert(g.read(k, region{space: 5}, address, k.bytes()), k, as)
}

func (g *generator) storeElement() {
	address, k := g.element(pick(g, g.arrays...))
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
