package progen

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"strings"
)

// Options says what a program must do without.
type Options struct {
	// ForOpt asks for more of the shapes that opt looks for.
	ForOpt bool
	// Linkable has functions that can be compiled apart, some by LLVM. It leaves
	// out LDS, and dynamic allocas, with which LLVM's code overruns its stack.
	Linkable bool
	// R600 keeps to what those chips have and the host can judge: integers, in one function, with no flat pointers.
	R600 bool
}

type variable struct {
	name    string
	kind    kind
	uniform bool // it is computed only from others that are
	counter bool // only its loop writes it
}

type loop struct{ latch, exit *block }

type generator struct {
	*rand.Rand
	Options
	p *Program
	// Each program leans its own way, which finds more than one even mix does.
	kinds                           []kind
	uniformity, gotos, memory, nest int
	idioms, arrayUse                int
	maxValues                       int // in a function, roughly
	lds                             bool
	poison, unnamed, tailCalls      int
	manyCalls                       int // that the next function is to make

	symbols int
	cells   []cell
	tables  []region

	f         *function
	block     *block
	text      strings.Builder
	allocas   string
	names     int
	variables []variable
	arrays    []array
	loops     []loop
	row       func() string // gives how far the enclosing sweep has moved, if there is one
	phaseEnd  *block        // where all items meet for the next exchange, if there is one
	side      side          // that the lines being written are for
	jumps     []*block      // those that end in a goto whose target is still to be chosen
	uniform   bool          // the expression being made reads only uniform values
}

// hugeValues is the size of the rare kernel that would show a pass whose time explodes.
const hugeValues = 15000

// Generate returns the program for a seed.
func Generate(seed uint64, options Options) *Program {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0)), Options: options, p: &Program{}, side: both}
	p := g.p
	g.planLaunch()
	p.Flat, p.Scalars = g.chance(50), [2]uint32{g.Uint32(), uint32(g.IntN(6))}
	p.r600, p.Flat = options.R600, p.Flat && !options.R600
	for len(p.Input) < inputBytes {
		p.Input = binary.LittleEndian.AppendUint32(p.Input, pick(g, g.Uint32(), g.Uint32(), uint32(g.edge(32))))
	}
	g.kinds = []kind{dword(), dword(), boolean()}
	for range g.IntN(7) {
		g.kinds = append(g.kinds, g.anyKind())
	}
	g.uniformity, g.gotos, g.memory, g.nest = pick(g, 10, 50, 50, 80, 95), pick(g, 0, 0, 3, 10), pick(g, 0, 5, 25), pick(g, 0, 10, 25, 40)
	g.idioms, g.arrayUse = pick(g, 0, 20, 40, 70), pick(g, 0, 0, 15)
	if g.maxValues = pick(g, 150, 300, 300, 500, 800, 1500); g.IntN(500) == 0 {
		g.maxValues = hugeValues
	}
	g.lds = !options.Linkable && g.chance(60)
	p.ldsPadding = pick(g, 0, 0, 0, 20000)
	helpers := pick(g, 0, 0, 0, 1, 2, 4)
	if options.Linkable {
		helpers = 1 + g.IntN(4)
	} else if options.R600 {
		helpers, g.maxValues = 0, min(g.maxValues, 800)
	}
	if !options.R600 {
		g.poison, g.tailCalls = pick(g, 0, 0, 10), pick(g, 0, 50)
	}
	if g.wholeModule() {
		g.planGlobals()
	}
	g.functions(helpers)
	return p
}

// wholeModule reports whether the program may have all that a module for GCN can, since it is compiled as one.
func (g *generator) wholeModule() bool { return !g.Linkable && !g.R600 }

func (g *generator) planGlobals() {
	g.unnamed = pick(g, 0, 0, 70)
	if g.chance(30) {
		g.planTables()
	}
	if g.chance(35) {
		g.planCells()
	}
}

func (g *generator) functions(helpers int) {
	calls, caller := 0, helpers // the kernel
	if !g.R600 && g.chance(2) {
		calls, caller = 100+g.IntN(300), 1+g.IntN(helpers+1)
		helpers++
	}
	for n := range helpers + 1 {
		if g.manyCalls = 0; n == caller {
			g.manyCalls = calls
		}
		if n < helpers {
			g.helper(fmt.Sprint("f", n), n == 0 && calls > 0)
		} else {
			g.kernel()
		}
	}
	if len(g.cells) > 0 && g.chance(70) {
		g.p.rivalFirst = pick(g, "", g.rival("before"))
		g.p.others += pick(g, "", g.rival("after"))
	}
}

func pick[T any](g *generator, choices ...T) T { return choices[g.IntN(len(choices))] }

func (g *generator) chance(percent int) bool { return g.IntN(100) < percent }

func (g *generator) line(format string, args ...any) {
	g.text.WriteByte(byte(g.side))
	fmt.Fprintf(&g.text, " "+format+"\n", args...)
}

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
	g.alignedAlloca(name, of, pick(g, 16, 16, 16, 64))
}

func (g *generator) alignedAlloca(name string, of fmt.Stringer, align int) {
	g.allocas += fmt.Sprintf("  %s = alloca %s, align %d, addrspace(5)\n", name, of, align)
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
	g.f, g.allocas, g.variables, g.arrays, g.names = f, "", nil, nil, 0
	g.p.functions = append(g.p.functions, f)
	g.block = g.newBlock()
	if g.regions(); f.name == Kernel {
		g.fillCells()
	}
	f.prologue = g.take()
	for range variables {
		k := pick(g, g.kinds...)
		g.uniform = g.chance(g.uniformity)
		x := g.input(k)
		g.store(g.declare(variable{kind: k, uniform: g.uniform}), x)
		g.endStatement()
	}
	if g.arrayUse > 0 {
		for range 1 + g.IntN(2) {
			g.declareArray()
		}
	}
}

func (g *generator) finish() {
	g.aimJumps()
	g.f.prologue = g.allocas + g.f.prologue
}

func (g *generator) kernel() {
	header := "amdgpu_kernel void @kernel(" + common + ")"
	if g.Linkable || g.chance(50) {
		header += ` "amdgpu-flat-work-group-size"="1,128"`
	}
	g.begin(&function{name: Kernel, header: header, attributes: pick(g, "", "", "", "", ` "amdgpu-waves-per-eu"="4"`, ` "amdgpu-waves-per-eu"="8"`, ` "amdgpu-waves-per-eu"="10"`)}, pick(g, 3, 6, 10, 30))
	if b := g.p.Block; !g.R600 && g.chance(20) {
		g.f.attributes += fmt.Sprintf(" !reqd_work_group_size !{i32 %d, i32 %d, i32 %d}", b[0], b[1], b[2])
		g.f.header = fmt.Sprintf(`amdgpu_kernel void @kernel(%s) "amdgpu-flat-work-group-size"="%d,%[2]d"`, common, b.Count())
	}
	if g.wholeModule() && g.chance(10) {
		g.readBeforeBarrier()
	} else if g.wholeModule() && g.chance(10) {
		g.tileLoop()
	} else if g.chance(10) {
		g.uniformAccess()
	}
	if g.wholeModule() && g.tailCalls > 0 && g.chance(6) {
		g.longChain()
	} else if g.wholeModule() && g.tailCalls > 0 && g.chance(6) {
		g.gather()
	}
	g.callOften()
	spend := func() {}
	if g.wholeModule() && g.chance(4) {
		spend = g.hoard()
	}
	count := pick(g, 4, 10, 20, 40)
	if g.maxValues == hugeValues {
		count = hugeValues
	}
	if g.wholeModule() && g.chance(25) {
		g.p.DPP = g.chance(70)
		for range 1 + g.IntN(4) {
			g.phase(count / 4)
		}
		count /= 4
	}
	g.statements(count, 4)
	spend()
	g.showCells()
	for _, a := range g.arrays {
		g.digest(a)
	}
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
