package progen

// hoard opens a kernel by making more values than a wave has ordinary VGPRs: some loaded, and some that are cheap to
// make again. It returns what writes the statement that uses them all, so that they live through the rest.
func (g *generator) hoard() (spend func()) {
	const dwords = inputBytes / 4
	var held []string
	names, base := g.names, g.value("mul i32 %%item, %d", 1+g.IntN(99))
	for count := pick(g, 40, 140, 300, 300, 600); len(held) < count; {
		if g.chance(25) {
			held = append(held, g.value("%s i32 %s, %d", pick(g, "add", "xor", "mul"), base, g.IntN(5000)))
			continue
		}
		width := pick(g, 1, 2, 4, 4, 8)
		index := g.value("urem i32 %s, %d", g.value("add i32 %%item, %d", g.IntN(dwords)), dwords-width)
		address := g.value("getelementptr inbounds i32, ptr addrspace(4) %%in, i32 %s", index)
		loaded := g.value("load <%d x i32>, ptr addrspace(4) %s, align 4", width, address)
		for lane := range width {
			if held = append(held, g.value("extractelement <%d x i32> %s, i32 %d", width, loaded, lane)); g.chance(10) {
				held = append(held, g.value("lshr i32 %s, 16", held[len(held)-1]))
			}
		}
	}
	if g.f.prologue += g.take(); g.maxValues != hugeValues {
		g.maxValues += g.names - names
	}
	return func() {
		sum := g.expression(dword(), 1)
		for _, n := range g.Perm(len(held)) {
			sum = g.value("add i32 %s, %s", g.value("mul i32 %s, 31", sum), held[n])
		}
		g.fold(sum)
		g.endStatement()
	}
}
