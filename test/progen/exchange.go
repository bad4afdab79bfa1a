package progen

import (
	"fmt"
	"strings"
)

// Items see each other's values only between the phases of a kernel, where all of them are sure to meet.
// Lanes trade within groups of 32, so that the result is the same in both sizes of wave.

// phase is some statements that no jump leaves, and an exchange. It may be the body of a uniform loop.
func (g *generator) phase(statements int) {
	g.aimJumps()
	counter, start, trips := g.declare(variable{kind: dword(), uniform: true, counter: true}), g.newBlock(), pick(g, 1, 1, 2, 3)
	g.jump(start)
	g.block, g.phaseEnd = g.newBlock(), g.newBlock()
	start.guarded, g.phaseEnd.guarded = true, true
	start.end = fmt.Sprintf("  br label %%%s\n", g.block.label)
	start.simpleEnd = start.end
	g.statements(statements, 3)
	g.jump(g.phaseEnd)
	g.aimJumps()
	g.block, g.phaseEnd, g.uniform = g.phaseEnd, nil, false
	g.p.exchanges += trips
	pick(g, g.mail, g.mail, g.permute, g.permute, g.vote)()
	g.endStatement()
	rest := g.newBlock()
	g.aimJumps() // nor may a later jump lead back to the exchange
	if rest.guarded = false; trips == 1 {
		g.jump(rest)
	} else {
		next := g.value("add i32 %s, 1", g.load(counter))
		g.store(counter, next)
		g.branch(g.value("icmp ult i32 %s, %d", next, trips), start, rest)
	}
	g.block = rest
}

// show gives the host's row of what all items have in x.
func (g *generator) show(x string, k kind) string {
	return g.value("call ptr @show(i64 %s)", g.convertAs(x, k, kind{bits: 64}, false))
}

func (g *generator) shownBy(row, item string, k kind) string {
	return g.value("load %s, ptr %s", k, g.value("getelementptr i64, ptr %s, i32 %s", row, item))
}

func (g *generator) barrier(scope string) {
	g.line("fence syncscope(%q) release", scope)
	g.line("call void @llvm.amdgcn.s.barrier()")
	g.line("fence syncscope(%q) acquire", scope)
}

// mail has each item leave a value in LDS or in global memory, and take another's after a barrier.
func (g *generator) mail() {
	k, r, size, scope := kind{bits: pick(g, 16, 32, 32, 64)}, region{3, "@mailboxes"}, 8, "workgroup"
	if g.chance(35) {
		r, size, scope = region{1, g.offset(region{1, "%items"}, mailbox)}, itemBytes, pick(g, "workgroup", "agent")
	}
	box := func(item string) string {
		return g.value("getelementptr inbounds [%d x i8], %s %s, i32 %s", size, r, r.base, item)
	}
	x, other := g.expression(k, 1), g.value("urem i32 %s, %d", g.expression(dword(), 1), g.p.items)
	g.line("store %s %s, %s %s, align 8", k, x, r, box("%item"))
	g.assign(g.either(k, func() string {
		g.barrier(scope)
		defer g.barrier(scope)
		return g.value("load %s, %s %s, align 8", k, r, box(other))
	}, func() string { return g.shownBy(g.show(x, k), other, k) }), k)
}

// laneOf returns the number in its wave of an item's lane.
func (g *generator) laneOf(item string) string {
	return g.value("and i32 %s, %s", item, g.value("sub i32 %s, 1", g.value("call i32 @llvm.amdgcn.wavefrontsize()")))
}

// In a table of the lanes that each lane reads, these stand for none and for a lane that is not written.
const (
	noLane     = 64
	maskedLane = 65
)

func (g *generator) lookUp(lanes func(lane int) int) string {
	table := make([]string, 32)
	for lane := range table {
		table[lane] = fmt.Sprint("i32 ", lanes(lane))
	}
	return g.value("extractelement <32 x i32> <%s>, i32 %s", strings.Join(table, ", "), g.value("and i32 %%item, 31"))
}

// dppControl returns a control, and the lane that each lane reads under it.
func (g *generator) dppControl() (int, func(lane int) int) {
	n := 1 + g.IntN(15)
	inRow := func(lane, from int) int {
		if from&^15 != lane&^15 {
			return noLane
		}
		return from
	}
	switch g.IntN(6) {
	case 0:
		return 0x100 + n, func(lane int) int { return inRow(lane, lane+n) }
	case 1:
		return 0x110 + n, func(lane int) int { return inRow(lane, lane-n) }
	case 2:
		return 0x120 + n, func(lane int) int { return lane&^15 | (lane-n)&15 }
	case 3:
		return 0x140 + n&1, func(lane int) int { return lane ^ 15>>(n&1) }
	}
	quad := g.IntN(256)
	return quad, func(lane int) int { return lane&^3 | quad>>(lane&3*2)&3 }
}

// permute has each lane read another's value, and combines it with one of its own. Lanes beyond the last item read as zero.
func (g *generator) permute() {
	x, group := g.expression(dword(), 1), g.value("and i32 %%item, -32")
	read := func(lane string) string {
		return g.shownBy(g.show(x, dword()), g.value("add i32 %s, %s", group, lane), dword())
	}
	present := func() string { return g.intrinsic("umin", dword(), "32", g.value("sub i32 %d, %s", g.p.items, group)) }
	var onDevice, onHost func() string
	switch n := g.IntN(10); {
	case n < 6 && g.p.DPP:
		control, source := g.dppControl()
		old, rows, banks, zero := pick(g, "0", "-1", x, g.leaf(dword())), pick(g, 15, 15, 5, 10), pick(g, 15, 15, g.IntN(16)), g.chance(50)
		onDevice = func() string {
			return g.value("call i32 @llvm.amdgcn.update.dpp(i32 %s, i32 %s, i32 %d, i32 %d, i32 %d, i1 %t)", old, x, control, rows, banks, zero)
		}
		onHost = func() string {
			lane := g.lookUp(func(lane int) int {
				if rows>>(lane/16)&(banks>>(lane/4%4))&1 == 0 {
					return maskedLane
				}
				return source(lane)
			})
			exists := g.compare("ult", dword(), lane, present())
			got := g.choose(exists, dword(), read(g.value("and i32 %s, 31", lane)), map[bool]string{true: "0", false: old}[zero])
			return g.choose(g.compare("eq", dword(), lane, fmt.Sprint(maskedLane)), dword(), old, got)
		}
	case n < 8 && g.p.DPP:
		lane := g.value("urem i32 %s, %s", g.expression(dword(), 1), present())
		onDevice = func() string {
			return g.value("call i32 @llvm.amdgcn.ds.bpermute(i32 %s, i32 %s)", g.value("shl i32 %s, 2", g.laneOf(g.value("or i32 %s, %s", group, lane))), x)
		}
		onHost = func() string { return read(lane) }
	case n%2 == 0:
		and, or, xor := pick(g, 31, g.IntN(32)), pick(g, 0, g.IntN(32)), g.IntN(32)
		onDevice = func() string {
			return g.value("call i32 @llvm.amdgcn.ds.swizzle(i32 %s, i32 %d)", x, xor<<10|or<<5|and)
		}
		onHost = func() string { return read(g.lookUp(func(lane int) int { return (lane&and | or) ^ xor })) }
	default:
		lane := g.value("urem i32 %%a, 6") // every group has six items
		onDevice = func() string {
			of := func(lane string) string { return g.value("call i32 @llvm.amdgcn.readlane(i32 %s, i32 %s)", x, lane) }
			upper := g.compare("uge", dword(), g.laneOf("%item"), "32")
			second := g.laneOf(g.value("or i32 %s, 32", lane))
			return g.choose(upper, dword(), of(second), of(lane))
		}
		onHost = func() string { return read(lane) }
	}
	got := g.either(dword(), onDevice, onHost)
	if g.chance(50) {
		got = g.binary(pick(g, "add", "sub", "and", "or", "xor"), dword(), got, pick(g, x, g.leaf(dword())))
	} else if g.chance(50) {
		got = g.intrinsic(pick(g, "smax", "umin", "umax"), dword(), got, x)
	}
	g.assign(got, dword())
}

// vote is a ballot or, if one wave has all the items, a reduction.
func (g *generator) vote() {
	reduce := func(operation, x string) string {
		row := g.value("getelementptr i64, ptr %s, i32 %s", g.show(x, dword()), g.value("and i32 %%item, -32"))
		all := g.value("trunc <32 x i64> %s to <32 x i32>", g.value("load <32 x i64>, ptr %s, align 8", row))
		return g.value("call i32 @llvm.vector.reduce.%s(<32 x i32> %s)", operation, all)
	}
	if g.p.items <= 32 && g.chance(50) {
		// The operand is never a constant, which opt-22 takes for its own sum.
		x, operation := g.mix(dword(), g.expression(dword(), 1), g.input(dword())), pick(g, "add", "or", "xor", "umax")
		g.assign(g.either(dword(), func() string { return g.value("call i32 @llvm.amdgcn.wave.reduce.%s(i32 %s, i32 0)", operation, x) },
			func() string { return reduce(operation, x) }), dword())
		return
	}
	cond := g.condition()
	g.assign(g.either(dword(), func() string {
		return g.value("trunc i64 %s to i32", g.ballotFrom(cond, g.value("and i32 %%item, -32")))
	}, func() string {
		return reduce("or", g.value("shl i32 %s, %s", g.value("zext i1 %s to i32", cond), g.value("and i32 %%item, 31")))
	}), dword())
}

// ballotFrom returns the bits of a ballot from an item's lane on.
func (g *generator) ballotFrom(cond, item string) string {
	return g.value("lshr i64 %s, %s", g.value("call i64 @llvm.amdgcn.ballot(i1 %s)", cond), g.value("zext i32 %s to i64", g.laneOf(item)))
}

// laneIdentity uses a lane operation in a way whose result does not depend on which other lanes are active.
func (g *generator) laneIdentity() string {
	if g.uniform || g.chance(30) {
		return g.loadByFirstLane()
	}
	if g.chance(30) {
		return g.either(dword(), func() string {
			return g.value("and i32 %s, 31", g.value("call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 %s)", g.value("call i32 @llvm.amdgcn.mbcnt.hi(i32 -1, i32 0)")))
		}, func() string { return g.value("and i32 %%item, 31") })
	}
	cond := g.compare("ult", dword(), g.input(dword()), g.input(dword()))
	return g.either(dword(), func() string {
		return g.value("and i32 %s, 1", g.value("trunc i64 %s to i32", g.ballotFrom(cond, "%item")))
	},
		func() string { return g.value("zext i1 %s to i32", cond) })
}

// loadByFirstLane is a scalar load whose address every lane computes alike, and which is garbage if none is active.
func (g *generator) loadByFirstLane() string {
	index := g.value("lshr i32 %s, 8", g.value("add i32 %s, %%item", g.value("and i32 %%a, %d", g.IntN(128)<<8)))
	first := g.either(dword(), func() string { return g.value("call i32 @llvm.amdgcn.readfirstlane(i32 %s)", index) }, func() string { return index })
	return g.read(dword(), region{space: 4}, g.value("getelementptr inbounds i32, ptr addrspace(4) %%in, i32 %s", first), 4)
}
