package progen

import (
	"fmt"
	"strings"
)

// region is regionBytes of memory that only one work-item uses.
type region struct {
	space int
	base  string
}

func (r region) String() string { return fmt.Sprintf("ptr addrspace(%d)", r.space) }

type bytesType int

func (n bytesType) String() string { return fmt.Sprintf("[%d x i8]", int(n)) }

func global() region { return region{1, "%global"} }

// regions finds the work-item's memory, and fills what starts undefined.
func (g *generator) regions() {
	g.flatID("%item", "workitem", g.p.Block)
	g.flatID("%group", "workgroup", g.p.Groups)
	g.line("%%groups = getelementptr inbounds i8, ptr addrspace(1) %%out, i32 %d", sharedBytes)
	g.line("%%items = getelementptr inbounds [%d x i8], ptr addrspace(1) %%groups, i32 %%group", g.p.items*itemBytes)
	g.line("%%global = getelementptr inbounds [%d x i8], ptr addrspace(1) %%items, i32 %%item", itemBytes)
	if g.memory == 0 {
		return
	}
	padding := pick(g, 0, 0, 0, 4096) // more than an instruction's offset reaches
	if g.R600 {
		padding = 0
	}
	g.alloca("%frame", bytesType(padding+regionBytes))
	g.line("%%private = getelementptr inbounds i8, ptr addrspace(5) %%frame, i32 %d", padding)
	g.line("call void @llvm.memcpy(ptr addrspace(5) align 16 %%private, ptr addrspace(4) align 16 %%in, i32 %d, i1 false)", regionBytes)
	if !g.lds {
		return
	}
	g.line("%%unpadded = getelementptr inbounds [%d x i8], ptr addrspace(3) @lds, i32 %%item", regionBytes)
	g.line("%%local = getelementptr inbounds i8, ptr addrspace(3) %%unpadded, i32 %d", g.p.ldsPadding)
	if g.f.name == Kernel {
		g.line("call void @llvm.memset(ptr addrspace(3) align 16 %%local, i8 90, i32 %d, i1 false)", regionBytes)
	}
}

func (g *generator) writable() []region {
	switch {
	case g.memory == 0:
		return []region{global()}
	case g.lds:
		return []region{global(), {5, "%private"}, {3, "%local"}}
	}
	return []region{global(), {5, "%private"}}
}

func (g *generator) region() region {
	if !g.p.Flat || g.chance(60) {
		return pick(g, g.writable()...)
	}
	flat := func() string {
		r := pick(g, g.writable()...)
		return g.value("addrspacecast %s %s to ptr", r, r.base)
	}
	return region{0, g.value("select i1 %s, ptr %s, ptr %s", g.expression(boolean(), 0), flat(), flat())}
}

func (g *generator) offset(r region, bytes int) string {
	return g.value("getelementptr %si8, %s %s, i32 %d", pick(g, "", "inbounds "), r, r.base, bytes)
}

// address returns a place for size bytes, as a constant offset with or without a variable one.
func (g *generator) address(r region, size, align int) string {
	room := regionBytes - size
	if g.chance(50) {
		mask := 63 &^ (align - 1)
		index, k := g.value("and i32 %s, %d", g.expression(dword(), 1), mask), pick(g, dword(), kind{bits: 64})
		shift := pick(g, 0, 0, 0, 64, -64, 5000&^63) // leaves the region and comes back
		index = g.convertAs(g.value("add nsw i32 %s, %d", index, shift), dword(), k, true)
		if room -= mask; shift == 0 {
			r.base = g.value("getelementptr inbounds i8, %s %s, %s %s", r, r.base, k, index)
		} else {
			r.base = g.value("getelementptr i8, %s %s, %s %s", r, r.base, k, index)
			return g.value("getelementptr i8, %s %s, i32 %d", r, r.base, g.IntN(room+1)&^(align-1)-shift)
		}
	}
	return g.offset(r, g.IntN(room+1)&^(align-1))
}

func (g *generator) alignment() int { return pick(g, 1, 2, 4, 4, 4, 4, 8, 16) }

// storable returns a value in a form whose every stored bit is defined.
func (g *generator) storable(x string, k kind) (string, kind) {
	if k.float {
		return g.withoutNaN(x, k), k
	}
	return g.convertAs(x, k, k.wholeBytes(), false), k.wholeBytes()
}

func (g *generator) read(k kind, r region, address string, align int) string {
	if k.float {
		return g.withoutNaN(g.value("load %s, %s %s, align %d", k, r, address, align), k)
	}
	return g.convertAs(g.value("load %s, %s %s, align %d%s", k.wholeBytes(), r, address, align, g.typeTag()), k.wholeBytes(), k, false)
}

func (g *generator) input(k kind) string {
	r := region{4, "%in"}
	if !g.uniform {
		r.base = g.value("getelementptr inbounds i32, %s %%in, i32 %%item", r)
	}
	return g.read(k, r, g.offset(r, 4*g.IntN(150)), 4)
}

func (g *generator) loadMemory(k kind) string {
	r, align := region{4, "%in"}, g.alignment()
	if !g.uniform {
		r = g.region()
	}
	return g.read(k, r, g.address(r, k.bytes(), align), align)
}

// loadRun reads neighbours, which may be merged.
func (g *generator) loadRun(as kind) string {
	k, r, align, count := kind{bits: pick(g, 8, 8, 16, 16, 32, 64)}, region{4, "%in"}, g.alignment(), 2+g.IntN(5)
	if !g.uniform && g.chance(70) {
		r = g.region()
	}
	r.base = g.address(r, count*k.bytes(), align)
	sum := "0"
	for _, n := range g.Perm(count)[g.IntN(2):] {
		at := n*k.bytes() | align
		x := g.convert(g.read(k, r, g.offset(r, n*k.bytes()), at&-at), k, dword())
		sum = g.binary("add", dword(), g.binary("mul", dword(), sum, "3"), x)
	}
	return g.convert(sum, dword(), as)
}

// typeTags has a type and the one above it, whose accesses may therefore alias.
const typeTags = `!0 = !{!"root"}
!1 = !{!"char", !0, i64 0}
!2 = !{!"int", !1, i64 0}
!3 = !{!1, !1, i64 0}
!4 = !{!2, !2, i64 0}
`

func (g *generator) typeTag() string { return pick(g, "", "", ", !tbaa !3", ", !tbaa !4") }

// stride reads or writes the element that a loop's counter selects, when the counter has moved some way from its start.
func (g *generator) stride(moved string, counter kind, step, trips int) {
	k, r := pick(g, dword(), dword(), g.floatOrDword(), kind{bits: 8}, kind{bits: 16}, kind{bits: 64}), region{4, "%in"}
	if g.chance(50) {
		r = g.region()
	} else if g.chance(50) {
		r.base = g.value("getelementptr inbounds i32, %s %%in, i32 %s", r, g.value("shl nuw nsw i32 %%item, 1"))
	}
	if r.space == 4 && g.row != nil {
		r.base = g.value("getelementptr inbounds i32, %s %s, i32 %s", r, g.offset(r, 96), g.value("mul nsw i32 %s, %d", g.row(), 2*(1+g.IntN(2))))
	}
	index := kind{bits: max(counter.bits, pick(g, 32, 64))}
	moved = g.convertAs(moved, counter, index, step < 0 || g.chance(50))
	slack := regionBytes/k.bytes() - max(step, 1)*trips
	r.base = g.offset(r, (g.IntN(slack+1)+max(-step, 0)*(trips-1))*k.bytes())
	address := g.value("getelementptr %s%s, %s %s, %s %s", pick(g, "", "inbounds "), k, r, r.base, index, moved)
	if r.space != 4 && g.chance(50) {
		x, _ := g.storable(g.expression(k, 1), k)
		g.line("store %s %s, %s %s, align %d", k, x, r, address, k.bytes())
		return
	}
	v := g.target()
	g.store(v, g.mix(v.kind, g.load(v), g.convert(g.read(k, r, address, k.bytes()), k, v.kind)))
}

// storeMemory sometimes writes a run of neighbours, which may be merged.
func (g *generator) storeMemory() {
	k, r, align := pick(g, g.kinds...), g.region(), g.alignment()
	count := min(pick(g, 1, 1, 2, 4), 64/k.bytes())
	r.base = g.address(r, count*k.bytes(), align)
	for _, n := range g.Perm(count) {
		x, stored := g.storable(g.expression(k, 1), k)
		at := n*k.bytes() | align
		g.line("store %s%s %s, %s %s, align %d%s", pick(g, "", "", "", "", "volatile "), stored, x, r, g.offset(r, n*k.bytes()), at&-at, g.typeTag())
	}
}

func (g *generator) ordering() string {
	return pick(g, "", ` syncscope("agent")`, ` syncscope("workgroup")`, ` syncscope("wavefront")`) + pick(g, " monotonic", " monotonic", " acquire", " seq_cst")
}

func (g *generator) atomic() {
	k, r := kind{bits: pick(g, 8, 16, 32, 32, 32, 64, 64)}, g.region()
	form := g.IntN(8)
	if g.R600 { // only atomics in LDS return a value
		if k.bits = min(k.bits, 32); r.space != 3 || form == 2 {
			return
		}
	}
	address, x := g.address(r, k.bytes(), k.bytes()), g.expression(k, 1)
	var old string
	switch form {
	case 0:
		expected := g.value("select i1 %s, %s %s, %[2]s %[4]s", g.condition(), k, g.read(k, r, address, k.bytes()), g.expression(k, 0))
		both := g.value("cmpxchg %s %s, %s %s, %[3]s %[5]s%[6]s monotonic, align %[7]d", r, address, k, expected, x, g.ordering(), k.bytes())
		g.assign(g.value("extractvalue {%s, i1} %s, 1", k, both), boolean())
		old = g.value("extractvalue {%s, i1} %s, 0", k, both)
	case 1:
		g.line("store atomic %s %s, %s %s %s, align %d", k, x, r, address, pick(g, "monotonic", "release"), k.bytes())
		old = g.value("load atomic %s, %s %s%s, align %d", k, r, address, g.ordering(), k.bytes())
	case 2:
		k = kind{float: true, bits: max(k.bits, 16)}
		address = g.address(r, k.bytes(), k.bytes())
		number := func() string { return g.value("sitofp i8 %s to %s", g.expression(kind{bits: 8}, 0), k) }
		g.line("store %s %s, %s %s, align %d", k, number(), r, address, k.bytes())
		old = g.value("atomicrmw %s %s %s, %s %s%s, align %d%s", pick(g, "fadd", "fadd", "fsub", "fmin", "fmax"), r, address, k, number(), g.ordering(),
			k.bytes(), pick(g, "", ", !amdgpu.no.fine.grained.memory !{}, !amdgpu.ignore.denormal.mode !{}"))
	default:
		operation := pick(g, "xchg", "add", "sub", "and", "nand", "or", "xor", "max", "min", "umax", "umin", "uinc_wrap", "udec_wrap", "usub_cond", "usub_sat")
		old = g.value("atomicrmw %s %s %s, %s %s%s, align %d", operation, r, address, k, x, g.ordering(), k.bytes())
	}
	if g.chance(70) {
		g.assign(old, k)
	}
}

// sharedAtomic has all items contend for one place. Each operation has its own, so their order does not show.
func (g *generator) sharedAtomic() {
	n := g.IntN(8)
	if g.R600 {
		n = pick(g, 0, 2, 6)
	}
	k, r := kind{bits: []int{32, 64, 32, 64, 8, 16, 32, 16}[n]}, region{1, "%out"}
	operation := []string{"add", "add", "umax", "xor", "add", "max", "sub", "xor"}[n]
	g.value("atomicrmw %s %s %s, %s %s%s, align %d", operation, r, g.offset(r, 8*n), k, g.expression(k, 1), pick(g, " monotonic", " seq_cst"), k.bytes())
}

// compareMemory orders some bytes by memcmp, which the host has in its library.
func (g *generator) compareMemory() {
	const declaration = "declare i32 @memcmp(ptr, ptr, i64)\n"
	if !strings.Contains(g.p.others, declaration) {
		g.p.others += declaration
	}
	side := func() string {
		return g.value("addrspacecast ptr addrspace(4) %s to ptr", g.address(region{4, "%in"}, 40, 1))
	}
	a, b, length := side(), side(), fmt.Sprint(g.IntN(40))
	if g.chance(30) {
		length = g.value("and i64 %s, 31", g.expression(kind{bits: 64}, 1))
	}
	order := g.value("call i32 @memcmp(ptr %s, ptr %s, i64 %s)", a, pick(g, a, b, b), length)
	g.fold(g.value("call i32 @llvm.scmp.i32.i32(i32 %s, i32 0)", order))
}

func (g *generator) transfer() {
	if g.p.Flat && g.wholeModule() && g.chance(20) {
		g.compareMemory()
		return
	}
	to, from, toAlign, fromAlign, length := g.region(), g.region(), g.alignment(), g.alignment(), fmt.Sprint(g.IntN(64))
	if g.chance(50) {
		length = g.value("and i32 %s, 63", g.expression(dword(), 1))
	}
	name, source := "memmove", fmt.Sprintf("%s align %d %s", from, fromAlign, g.address(from, 63, fromAlign))
	switch g.IntN(4) {
	case 0:
		name, source = "memset", "i8 "+g.expression(kind{bits: 8}, 0)
	case 1:
		name, source = "memcpy", fmt.Sprintf("ptr addrspace(4) align %d %s", fromAlign, g.address(region{4, "%in"}, 63, fromAlign))
	}
	g.line("call void @llvm.%s(%s align %d %s, %s, i32 %s, i1 false)", name, to, toAlign, g.address(to, 63, toAlign), source, length)
}

// dynamicAlloca writes the last element of two arrays whose length is computed, and reads the first array's back.
func (g *generator) dynamicAlloca() {
	if !g.wholeModule() {
		return
	}
	g.p.Stack = true
	saved := g.value("call ptr addrspace(5) @llvm.stacksave()")
	var places [2]string
	for i := range places {
		last := g.value("and i32 %s, 15", g.expression(dword(), 1))
		array := g.value("alloca i32, i32 %s, align %d, addrspace(5)", g.value("add i32 %s, 1", last), pick(g, 4, 32))
		places[i] = g.value("getelementptr inbounds i32, ptr addrspace(5) %s, i32 %s", array, last)
		g.line("store volatile i32 %s, ptr addrspace(5) %s", g.expression(dword(), 0), places[i])
	}
	g.assign(g.value("load volatile i32, ptr addrspace(5) %s", places[0]), dword())
	g.line("call void @llvm.stackrestore(ptr addrspace(5) %s)", saved)
}
