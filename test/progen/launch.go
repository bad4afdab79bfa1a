package progen

import "fmt"

// Shape is a size in three dimensions.
type Shape [3]int

// Count returns the product of the sizes.
func (s Shape) Count() int { return s[0] * s[1] * s[2] }

const axes = "xyz"

// planLaunch leaves at least six items in the last 32 of a group, and most groups with a partial wave.
func (g *generator) planLaunch() {
	p := g.p
	p.items = pick(g, 7, 32, 40, 64, 70, pick(g, 6, 12, 30, 42, 45, 60, 63))
	p.Block, p.Groups = Shape{p.items, 1, 1}, Shape{1, 1, 1}
	if g.R600 {
		return
	}
	for range pick(g, 0, 0, 3, 8) {
		if factor := pick(g, 2, 2, 3, 5, 7); p.Block[0]%factor == 0 {
			p.Block[0] /= factor
			p.Block[1+g.IntN(2)] *= factor
		}
	}
	if g.chance(35) {
		sizes := pick(g, Shape{2, 1, 1}, Shape{2, 1, 1}, Shape{3, 1, 1}, Shape{2, 2, 1}, Shape{3, 2, 1}, Shape{2, 2, 2})
		for axis, from := range g.Perm(len(sizes)) {
			p.Groups[axis] = sizes[from]
		}
	}
}

// flatID gives a name to the number of an item in its group, or of a group in the grid.
// An axis of size one is seldom read, so that functions differ in the inputs that they need.
func (g *generator) flatID(name, of string, shape Shape) {
	sum, stride := "0", 1
	for axis, size := range shape {
		if size > 1 || !g.R600 && g.chance(10) {
			id := g.value("call i32 @llvm.amdgcn.%s.id.%c()", of, axes[axis])
			if stride > 1 || sum != "0" {
				id = g.value("add i32 %s, %s", sum, g.value("mul i32 %s, %d", id, stride))
			}
			sum, stride = id, stride*size
		}
	}
	g.line("%s = bitcast i32 %s to i32", name, sum)
}

// hostIDs returns the variables that stand for the ids on the host, and the code that sets them from a flat one.
func hostIDs(of, flat string, shape Shape) (variables, code string) {
	stride := 1
	for axis, size := range shape {
		id := fmt.Sprintf("%s.id.%c", of, axes[axis])
		variables += fmt.Sprintf("@%s = global i32 0\n", id)
		code += fmt.Sprintf("  %%%s.on = udiv i32 %s, %d\n  %%%[1]s = urem i32 %%%[1]s.on, %[4]d\n  store i32 %%%[1]s, ptr @%[1]s\n", id, flat, stride, size)
		stride *= size
	}
	return variables, code
}

// ownersRegion returns the global region of one item, by an address that is the same in the whole group.
func (g *generator) ownersRegion(owner int) region {
	return region{1, g.offset(region{1, "%items"}, owner*itemBytes)}
}

// asOwner has one item of the group write some statements.
func (g *generator) asOwner(owner int, write func()) {
	then, rest := g.newBlock(), g.newBlock()
	g.branch(g.value("icmp eq i32 %%item, %d", owner), then, rest)
	g.block, then.guarded = then, true
	write()
	g.endStatement()
	g.jump(rest)
	g.block = rest
}

// uniformAccess reads a place by a uniform address, overwrites it, and may read it again. A scalar load
// is right only for the first read, and only if the store waits for it.
func (g *generator) uniformAccess() {
	owner, at := g.IntN(g.p.items), 4*g.IntN(regionBytes/4)
	g.asOwner(owner, func() {
		r := g.ownersRegion(owner)
		x := g.read(dword(), r, g.offset(r, at), 4)
		g.line("store i32 %s, %s %s, align 4%s", g.value("add i32 %%a, %d", at), r, g.offset(r, at), g.typeTag())
		if g.chance(60) {
			r.base = g.value("getelementptr inbounds i8, %s %s, i32 %s", r, r.base, g.value("and i32 %%depth, 8")) // which is zero
			x = g.binary("sub", dword(), g.read(dword(), r, g.offset(r, at), 4), x)
		}
		g.assign(x, dword())
	})
}

// readBeforeBarrier opens a kernel: all items read a place that is still zero, and after a barrier its owner overwrites it.
func (g *generator) readBeforeBarrier() {
	owner, at := g.IntN(g.p.items), 4*g.IntN(regionBytes/4)
	r := g.ownersRegion(owner)
	x := g.either(dword(), func() string {
		defer g.barrier("workgroup")
		return g.read(dword(), r, g.offset(r, at), 4)
	}, func() string { return "0" })
	g.f.prologue += g.take()
	g.asOwner(owner, func() { g.line("store i32 -1, %s %s, align 4", r, g.offset(r, at)) })
	g.fold(x)
	g.endStatement()
}
