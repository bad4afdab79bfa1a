package progen

import (
	"fmt"
	"math"
	"strings"
)

// Here flags make promises that may be false. The result is then poison, and once frozen it is any
// value, but one value. So it is used only where the promise held, or in ways that agree for all values.

// nearEdge returns a dword that is often close to where a sum wraps.
func (g *generator) nearEdge() string {
	x := g.expression(dword(), 1)
	if g.chance(25) {
		return x
	}
	return g.value("or i32 %s, %d", g.value("and i32 %s, 15", x), pick(g, 0, -16, -16, math.MaxInt32-15, math.MinInt32))
}

// promise returns a dword that may be poison, and whether it is.
func (g *generator) promise() (x, broken string) {
	k, a, b := dword(), g.nearEdge(), fmt.Sprint(1+g.IntN(16))
	flag, sign := "nuw", "u"
	if g.chance(40) {
		flag, sign = "nsw", "s"
	}
	differs := func(x, y string) string { return g.compare("ne", k, x, y) }
	switch name := pick(g, "add", "add", "add", "sub", "mul", "shl", "lshr", "ashr", "udiv", "sdiv", "or", "zext", "trunc"); name {
	case "add", "sub", "mul":
		if g.chance(25) {
			b = g.nearEdge()
		}
		both := g.value("call {i32, i1} @llvm.%s%s.with.overflow(i32 %s, i32 %s)", sign, name, a, b)
		return g.binary(name+" "+flag, k, a, b), g.value("extractvalue {i32, i1} %s, 1", both)
	case "shl":
		back := map[string]string{"u": "lshr", "s": "ashr"}[sign]
		return g.binary("shl "+flag, k, a, b), differs(a, g.binary(back, k, g.binary("shl", k, a, b), b))
	case "lshr", "ashr":
		return g.binary(name+" exact", k, a, b), differs(a, g.binary("shl", k, g.binary(name, k, a, b), b))
	case "udiv", "sdiv":
		return g.binary(name+" exact", k, a, b), differs("0", g.binary(strings.Replace(name, "div", "rem", 1), k, a, b))
	case "or":
		return g.binary("or disjoint", k, a, b), differs("0", g.binary("and", k, a, b))
	case "zext":
		short := g.value("trunc i32 %s to i16", a)
		return g.value("zext nneg i16 %s to i32", short), g.value("icmp slt i16 %s, 0", short)
	}
	wide := g.convert(a, k, kind{bits: 64})
	back := g.convertAs(a, k, kind{bits: 64}, sign == "s")
	return g.value("trunc %s i64 %s to i32", flag, wide), g.value("icmp ne i64 %s, %s", wide, back)
}

// hidden returns a value by a way that tells the compiler nothing of it.
func (g *generator) hidden(k kind, x string) string {
	place := g.name()
	g.alloca(place, k)
	g.line("store volatile %s %s, ptr addrspace(5) %s", k, x, place)
	return g.value("load volatile %s, ptr addrspace(5) %s", k, place)
}

// disagreement applies one function to a frozen dword and to its hidden twin, and so is zero.
func (g *generator) disagreement(x string) string {
	k, c := dword(), fmt.Sprint(1+g.IntN(16))
	upper := func(extend string) func(string) string {
		return func(x string) string {
			return g.value("trunc i64 %s to i32", g.value("lshr i64 %s, 16", g.value("%s i32 %s to i64", extend, x)))
		}
	}
	test := func(predicate string) func(string) string {
		return func(x string) string { return g.value("zext i1 %s to i32", g.compare(predicate, k, x, c)) }
	}
	with := func(name string) func(string) string { return func(x string) string { return g.binary(name, k, x, c) } }
	use := pick(g, upper("zext"), upper("sext"), test("ult"), test("slt"), with("sub"), with("lshr"), with("ashr"), with("shl"), with("mul"), with("udiv"), with("and"))
	return g.binary("xor", k, use(x), use(g.hidden(k, x)))
}

func (g *generator) frozen() {
	if g.chance(15) {
		g.frozenPointer()
		return
	}
	x, broken := g.promise()
	x = g.value("freeze i32 %s", x)
	g.fold(g.binary("add", dword(), g.choose(broken, dword(), "7", x), g.disagreement(x)))
	if g.chance(40) {
		g.endStatement()
		return
	}
	// An index that has passed a test of its bounds must be the index that is read.
	r, index, start := pick(g, append(g.writable(), region{4, "%in"})...), kind{bits: pick(g, 32, 64, 64)}, pick(g, 0, 0, 0, math.MinInt32)
	signed := start != 0 || g.chance(30)
	then, rest := g.newBlock(), g.newBlock()
	g.branch(g.compare("ult", dword(), g.value("sub i32 %s, %d", x, start), "32"), then, rest)
	g.block, then.guarded = then, true
	read := func(x string) string {
		at := g.value("getelementptr i32, %s %s, %s %s", r, r.base, index, g.convertAs(x, dword(), index, signed))
		return g.read(dword(), r, g.value("getelementptr i32, %s %s, i64 %d", r, at, -start), 4)
	}
	g.fold(g.binary("xor", dword(), read(x), read(g.hidden(dword(), x))))
	g.endStatement()
	g.jump(rest)
	g.block = rest
}

// frozenPointer may leave its object in spite of inbounds.
func (g *generator) frozenPointer() {
	r, index := pick(g, g.writable()...), g.nearEdge()
	x := g.value("freeze %s %s", r, g.value("getelementptr inbounds i8, %s %s, i32 %s", r, r.base, index))
	inside := g.value("select i1 %s, %s %s, %[2]s %[4]s", g.compare("ult", dword(), index, "16"), r, x, r.base)
	loaded := g.convert(g.read(kind{bits: 8}, r, inside, 1), kind{bits: 8}, dword())
	g.fold(g.binary("add", dword(), loaded, g.disagreement(g.value("ptrtoint %s %s to i32", r, x))))
	g.endStatement()
}
