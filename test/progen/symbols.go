package progen

import (
	"fmt"
	"regexp"
	"strings"
)

// global adds a line at the top of the module.
func (g *generator) global(s side, format string, args ...any) {
	if s != both {
		g.p.globals += string(s)
	}
	g.p.globals += fmt.Sprintf(format+"\n", args...)
}

// symbol returns a new name for a global with local linkage. In some programs numberUnnamed later takes it away.
func (g *generator) symbol(stem string) string {
	if g.symbols++; g.chance(g.unnamed) {
		stem = "unnamed"
	}
	return fmt.Sprintf("@%s.%d", stem, g.symbols)
}

func isUnnamed(symbol string) bool { return strings.HasPrefix(symbol, "@unnamed.") }

var unnamedDefinition = regexp.MustCompile(`(?m)^ ?(?:define [^@]*)?(@unnamed\.\d+[ (])`)

// numberUnnamed numbers the unnamed globals in the order of their definitions.
func numberUnnamed(text string) string {
	numbers := map[string]string{}
	for n, match := range unnamedDefinition.FindAllStringSubmatch(text, -1) {
		numbers[strings.TrimRight(match[1], " (")] = fmt.Sprint("@", n)
	}
	if len(numbers) == 0 {
		return text
	}
	return regexp.MustCompile(`@unnamed\.\d+`).ReplaceAllStringFunc(text, func(name string) string { return numbers[name] })
}

const tableLength = 8

// planTables defines variables that are only read, each in a region of its own.
func (g *generator) planTables() {
	for n := range 1 + g.IntN(3) {
		r, linkage := region{pick(g, 1, 4), g.symbol("table")}, pick(g, "private", "internal")
		if g.chance(40) {
			r.base, linkage = fmt.Sprint("@weak", n), pick(g, "weak", "weak hidden", "weak_odr protected", "linkonce_odr")
		}
		words := make([]string, tableLength)
		for i := range words {
			words[i] = fmt.Sprint("i32 ", g.Int32())
		}
		g.global(both, "%s = %s addrspace(%d) %s [%d x i32] [%s], align 4", r.base, linkage, r.space, pick(g, "constant", "global"), tableLength, strings.Join(words, ", "))
		g.tables = append(g.tables, r)
	}
	g.global(device, "@absent = extern_weak %saddrspace(1) global i32", pick(g, "", "hidden ", "protected "))
	g.global(device, "declare extern_weak %si32 @hook(i32)", pick(g, "", "hidden ", "protected "))
}

func (g *generator) loadTable() string {
	r := pick(g, g.tables...)
	index := pick(g, fmt.Sprint(g.IntN(tableLength)), g.value("urem i32 %s, %d", g.leaf(dword()), tableLength))
	return g.value("load i32, %s %s", r, g.value("getelementptr inbounds i32, %s %s, i32 %s", r, r.base, index))
}

// useAbsent would use a weak symbol, but nothing defines it.
func (g *generator) useAbsent() {
	pointer, use := "ptr addrspace(1) @absent", "load i32, ptr addrspace(1) @absent"
	if g.chance(50) {
		pointer, use, g.p.Stack = "ptr @hook", "call i32 @hook(i32 %item)", true
	}
	then, rest := g.newBlock(), g.newBlock()
	g.branch(g.either(boolean(), func() string { return g.value("icmp ne %s, null", pointer) }, func() string { return "false" }), then, rest)
	g.block, then.guarded = then, true
	g.fold(g.either(dword(), func() string { return g.value("%s", use) }, func() string { return "0" }))
	g.endStatement()
	g.jump(rest)
	g.block = rest
}
