package progen

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// Options says what a program must do without.
type Options struct {
	// Linkable has functions that can be compiled apart, some by LLVM. It leaves
	// out LDS, and dynamic allocas, with which LLVM's code overruns its stack.
	Linkable bool
}

type variable struct {
	name    string
	kind    kind
	uniform bool // it is computed only from others that are
	counter bool // only its loop writes it
}

type parameter struct {
	kind
	attributes string
	byValue    bool // it is passed as a pointer to a copy
}

func (p parameter) String() string {
	if p.byValue {
		return fmt.Sprintf("ptr addrspace(5) byval(%s) align 16", p.kind)
	}
	return p.kind.String() + p.attributes
}

type loop struct{ latch, exit *block }

type generator struct {
	*rand.Rand
	Options
	p *Program
	// Each program leans its own way, which finds more than one even mix does.
	kinds                           []kind
	uniformity, gotos, memory, nest int
	maxValues                       int // in a function, roughly
	lds                             bool

	f         *function
	block     *block
	text      strings.Builder
	allocas   string
	names     int
	variables []variable
	loops     []loop
	jumps     []*block // those that end in a goto whose target is still to be chosen
	uniform   bool     // the expression being made reads only uniform values
}

// Generate returns the program for a seed.
func Generate(seed uint64, options Options) *Program {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0)), Options: options, p: &Program{}}
	p := g.p
	p.Items, p.Flat, p.Scalars = pick(g, 7, 32, 40, 64, 70), g.chance(50), [2]uint32{g.Uint32(), uint32(g.IntN(6))}
	for len(p.Input) < inputBytes {
		p.Input = binary.LittleEndian.AppendUint32(p.Input, pick(g, g.Uint32(), g.Uint32(), uint32(g.edge(32))))
	}
	g.kinds = []kind{dword(), dword(), boolean()}
	for range g.IntN(7) {
		g.kinds = append(g.kinds, g.anyKind())
	}
	g.uniformity, g.gotos, g.memory, g.nest = pick(g, 10, 50, 50, 80, 95), pick(g, 0, 0, 3, 10), pick(g, 0, 5, 25), pick(g, 0, 10, 25, 40)
	g.maxValues = pick(g, 300, 500, 800, 2000)
	g.lds = !options.Linkable && g.chance(60)
	helpers := pick(g, 0, 0, 0, 1, 2, 4)
	if options.Linkable {
		helpers = 1 + g.IntN(4)
	}
	for n := range helpers {
		g.helper(fmt.Sprint("f", n))
	}
	g.kernel()
	return p
}

func pick[T any](g *generator, choices ...T) T { return choices[g.IntN(len(choices))] }

func (g *generator) chance(percent int) bool { return g.IntN(100) < percent }

func (g *generator) line(format string, args ...any) { fmt.Fprintf(&g.text, "  "+format+"\n", args...) }

func (g *generator) name() string {
	g.names++
	return fmt.Sprintf("%%t%d", g.names)
}

// value appends an instruction and returns its name.
func (g *generator) value(format string, args ...any) string {
	name := g.name()
	g.line("%s = %s", name, fmt.Sprintf(format, args...))
	return name
}

func (g *generator) take() string {
	defer g.text.Reset()
	return g.text.String()
}

func (g *generator) endStatement() { g.block.statements = append(g.block.statements, g.take()) }

func (g *generator) newBlock() *block {
	b := &block{label: fmt.Sprint("b", len(g.f.blocks))}
	g.f.blocks = append(g.f.blocks, b)
	return b
}

func (g *generator) alloca(name string, of fmt.Stringer) {
	g.allocas += fmt.Sprintf("  %s = alloca %s, align %d, addrspace(5)\n", name, of, pick(g, 16, 16, 16, 64))
}

func (g *generator) declare(v variable) variable {
	v.name = fmt.Sprintf("%%v%d", len(g.variables))
	g.variables = append(g.variables, v)
	g.alloca(v.name, v.kind)
	g.allocas += fmt.Sprintf("  store %s zeroinitializer, ptr addrspace(5) %s, align 16\n", v.kind, v.name)
	return v
}

func (g *generator) load(v variable) string {
	return g.value("load %s, ptr addrspace(5) %s, align 16", v.kind, v.name)
}

func (g *generator) store(v variable, x string) {
	g.line("store %s %s, ptr addrspace(5) %s, align 16", v.kind, x, v.name)
}

// All functions start with these parameters. A function calls itself only while depth is odd.
const common = "ptr addrspace(1) %out, ptr addrspace(4) %in, i32 %a, i32 %depth"

func (g *generator) begin(f *function, variables int) {
	g.f, g.allocas, g.variables, g.jumps, g.names = f, "", nil, nil, 0
	g.p.functions = append(g.p.functions, f)
	g.block = g.newBlock()
	g.regions()
	f.prologue = g.take()
	for range variables {
		k := pick(g, g.kinds...)
		g.uniform = g.chance(g.uniformity)
		x := g.input(k)
		g.store(g.declare(variable{kind: k, uniform: g.uniform}), x)
		g.endStatement()
	}
}

func (g *generator) finish() {
	targets := slices.DeleteFunc(slices.Clone(g.f.blocks), func(b *block) bool { return b.guarded })
	for _, from := range g.jumps {
		from.end = strings.Replace(from.end, "GOTO", pick(g, targets...).label, 1)
	}
	g.f.prologue = g.allocas + g.f.prologue
}

func (g *generator) kernel() {
	header := "amdgpu_kernel void @kernel(" + common + ")"
	if g.Linkable || g.chance(50) {
		header += ` "amdgpu-flat-work-group-size"="1,128"`
	}
	g.begin(&function{name: Kernel, header: header}, pick(g, 3, 6, 10, 30))
	g.statements(pick(g, 4, 10, 20, 40), 4)
	for n, v := range g.variables[:min(len(g.variables), maxVariables)] {
		if g.chance(85) {
			x, k := g.storable(g.load(v), v.kind)
			g.line("store %s %s, ptr addrspace(1) %s, align 16", k, x, g.offset(global(), 3*regionBytes+n*variableBytes))
			g.endStatement()
		}
	}
	for n, r := range g.writable()[1:] {
		to := g.offset(global(), (n+1)*regionBytes)
		g.line("call void @llvm.memcpy(ptr addrspace(1) align 16 %s, %s align 16 %s, i32 %d, i1 false)", to, r, r.base, regionBytes)
		g.endStatement()
	}
	g.leave()
	g.finish()
}

func (g *generator) helper(name string) {
	f := &function{name: name, result: pick(g, pick(g, g.kinds...), g.anyKind(), dword())}
	if n := len(g.p.functions); n > 0 && g.chance(50) { // a twin, for indirect calls
		f.result, f.parameters = g.p.functions[n-1].result, g.p.functions[n-1].parameters
	} else {
		for range pick(g, 0, 1, 3, 6, 20) {
			p := parameter{kind: pick(g, pick(g, g.kinds...), g.anyKind()), byValue: g.chance(10)}
			if !p.float && p.lanes == 0 && p.bits < 32 {
				p.attributes = pick(g, "", " zeroext", " signext")
			}
			f.parameters = append(f.parameters, p)
		}
	}
	list := common
	for n, p := range f.parameters {
		list += fmt.Sprintf(", %s %%p%d", p, n)
	}
	f.header = fmt.Sprintf("hidden %s @%s(%s)", f.result, name, list)
	g.begin(f, pick(g, 1, 3, 8))
	for n, p := range f.parameters {
		x := fmt.Sprintf("%%p%d", n)
		if p.byValue {
			copied := variable{name: x, kind: p.kind}
			x = g.load(copied)
			g.store(copied, "zeroinitializer")
		}
		g.store(g.declare(variable{kind: p.kind}), x)
		g.endStatement()
	}
	g.statements(pick(g, 0, 3, 8), 2)
	g.leave()
	g.finish()
}

// leave ends the block with a return. A function's result depends on many of its variables.
func (g *generator) leave() {
	k := g.f.result
	if g.f.name == Kernel {
		g.block.end, g.block.simpleEnd = "  ret void\n", "  ret void\n"
		return
	}
	g.uniform = false
	x, operation := g.expression(k, 1), "xor"
	if k.float {
		operation = "fadd"
	}
	for _, v := range g.variables {
		if g.chance(60) {
			x = g.value("%s %s %s, %s", operation, k, x, g.convert(g.load(v), v.kind, k))
		}
	}
	g.line("ret %s %s", k, x)
	g.block.end, g.block.simpleEnd = g.take(), fmt.Sprintf("  ret %s zeroinitializer\n", k)
}

// call calls an earlier function, one of two by a pointer, or the function itself.
func (g *generator) call() {
	n := g.IntN(len(g.p.functions))
	callee, target, depth := g.p.functions[n], "@"+g.p.functions[n].name, "%depth"
	var after *block
	switch {
	case callee.name == Kernel:
		return
	case callee == g.f:
		then := g.newBlock()
		after = g.newBlock()
		g.branch(g.value("icmp ne i32 %s, 0", g.value("and i32 %%depth, 1")), then, after)
		g.block, depth, then.guarded = then, "0", true
	case n > 0 && g.p.functions[n-1].result == callee.result && slices.Equal(g.p.functions[n-1].parameters, callee.parameters):
		target = g.value("select i1 %s, ptr %s, ptr @%s", g.expression(boolean(), 1), target, g.p.functions[n-1].name)
	}
	list := strings.Replace(common, "%depth", depth, 1)
	for _, p := range callee.parameters {
		x := g.expression(p.kind, 1)
		if p.byValue {
			copied := variable{name: g.name(), kind: p.kind}
			g.alloca(copied.name, p.kind)
			g.store(copied, x)
			x = copied.name
		}
		list += fmt.Sprintf(", %s %s", p, x)
	}
	g.assign(g.value("call %s %s(%s)", callee.result, target, list), callee.result)
	if g.endStatement(); after != nil {
		g.jump(after)
		g.block = after
	}
}
