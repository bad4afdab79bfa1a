package progen

import "fmt"

// tileLoop opens a kernel as a product of tiles does: on each trip every item loads some input and hands it to another through LDS.
func (g *generator) tileLoop() {
	const dwords = inputBytes / 4
	trips, step, scale := 1+g.IntN(5), 1+g.IntN(70), g.Uint32()|1
	other := g.value("urem i32 %s, %d", g.value("add i32 %%item, %d", g.IntN(g.p.items)), g.p.items)
	read := func(r region, item, trip string) string {
		index := g.value("and i32 %s, %d", g.value("add i32 %s, %s", item, g.value("mul i32 %s, %d", trip, step)), dwords-1)
		return g.value("load i32, %s %s, align 4", r, g.value("getelementptr inbounds i32, %s %s, i32 %s", r, r.base, index))
	}
	box := func(item string) string {
		return g.value("getelementptr inbounds i64, ptr addrspace(3) @mailboxes, i32 %s", item)
	}
	mix := func(sum, x string) string {
		return g.value("add i32 %s, %s", g.value("mul i32 %s, %d", sum, int32(scale)), x)
	}
	g.p.exchanges++
	x := g.either(dword(), func() string {
		input := region{1, g.value("inttoptr i64 %s to ptr addrspace(1)", g.value("ptrtoint ptr addrspace(4) %%in to i64"))}
		for _, label := range []string{"before.tiles", "tiles"} {
			g.line("br label %%%s", label)
			g.line("%s:", label)
		}
		g.line("%%trip = phi i32 [0, %%before.tiles], [%%trips, %%tiles]")
		g.line("%%tiled = phi i32 [0, %%before.tiles], [%%tiled.next, %%tiles]")
		g.line("store i32 %s, ptr addrspace(3) %s, align 8", read(input, "%item", "%trip"), box("%item"))
		g.barrier("workgroup")
		sum := mix("%tiled", g.value("load i32, ptr addrspace(3) %s, align 8", box(other)))
		g.barrier("workgroup")
		g.line("%%tiled.next = add i32 %s, 0", sum)
		g.line("%%trips = add i32 %%trip, 1")
		g.line("br i1 %s, label %%tiles, label %%after.tiles", g.value("icmp ult i32 %%trips, %d", trips))
		g.line("after.tiles:")
		return g.value("add i32 %s, 0", sum)
	}, func() string {
		sum := "0"
		for trip := range trips {
			sum = mix(sum, read(region{4, "%in"}, other, fmt.Sprint(trip)))
		}
		return sum
	})
	g.f.prologue += g.take()
	g.fold(x)
	g.endStatement()
}
