package progen

import (
	"fmt"
	"slices"
	"strings"
)

// marked writes a call with a marker such as musttail, which the host does without.
func (g *generator) marked(marker, call string) string {
	name := g.name()
	g.only(device, func() { g.line("%s = %s %s", name, marker, call) })
	g.only(host, func() { g.line("%s = %s", name, call) })
	return name
}

// tailCall returns the result of an earlier function, ready to be returned, or "" if none has the right type.
func (g *generator) tailCall() string {
	fitting := slices.DeleteFunc(slices.Clone(g.p.functions), func(f *function) bool { return f == g.f || f.result != g.f.result })
	if len(fitting) == 0 {
		return ""
	}
	callee, marker := pick(g, fitting...), "tail"
	if slices.Equal(callee.parameters, g.f.parameters) && !g.Linkable && g.chance(50) {
		marker = "musttail"
	}
	arguments := g.arguments(callee, "%depth", func(k kind) string { return g.expression(k, 1) })
	return g.marked(marker, fmt.Sprintf("call %s %s(%s)", callee.result, callee.symbol, arguments))
}

// countdown is one of two functions that call each other. They would overrun any stack if each call had a frame.
const countdown = `define internal i32 @SELF(i32 %n, i32 %total) noinline {
  %frame = alloca [256 x i32], addrspace(5)
  %which = and i32 %n, 255
  %place = getelementptr i32, ptr addrspace(5) %frame, i32 %which
  store volatile i32 %total, ptr addrspace(5) %place
  %last = icmp eq i32 %n, 0
  br i1 %last, label %done, label %more
done:
  ret i32 %total
more:
  %fewer = sub i32 %n, 1
  %larger = STEP i32 %total, %n
D %result = musttail call i32 @OTHER(i32 %fewer, i32 %larger)
H %result = call i32 @OTHER(i32 %fewer, i32 %larger)
  ret i32 %result
}
`

// longChain makes hundreds of musttail calls, more in some lanes than in others.
func (g *generator) longChain() {
	g.p.Stack, g.uniform = true, g.chance(50)
	g.p.others += strings.NewReplacer("SELF", "even", "OTHER", "odd", "STEP", "add").Replace(countdown) +
		strings.NewReplacer("SELF", "odd", "OTHER", pick(g, "even", "odd"), "STEP", "xor").Replace(countdown)
	n := g.value("add i32 %s, 300", g.value("and i32 %s, 15", g.expression(dword(), 1)))
	g.fold(g.value("call i32 @even(i32 %s, i32 %s)", n, g.expression(dword(), 1)))
	g.endStatement()
}

// gathering returns an operation on its own result, so it can become a loop.
const gathering = `define internal i32 @gather(i32 %n, i32 %x) noinline {
  %last = icmp eq i32 %n, 0
  br i1 %last, label %done, label %more
done:
  ret i32 %x
more:
  %fewer = sub i32 %n, 1
  %other = mul i32 %x, 77
  %rest = call i32 @gather(i32 %fewer, i32 %other)
  %result = STEP i32 ORDER
  ret i32 %result
}
`

func (g *generator) gather() {
	g.p.Stack, g.uniform = true, g.chance(50)
	step, order := pick(g, "add", "mul", "and", "or", "xor", "sub"),
		pick(g, "%rest, %x", "%other, %rest", "%rest, %rest")
	g.p.others += strings.NewReplacer("STEP", step, "ORDER", order).Replace(gathering)
	n := g.value("and i32 %s, 7", g.expression(dword(), 1))
	g.fold(g.value("call i32 @gather(i32 %s, i32 %s)", n, g.expression(dword(), 1)))
	g.endStatement()
}
