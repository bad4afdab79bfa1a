//go:build unix

package main

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/wavepipe/wavepipe/test/kernels"
)

// largeModule is the module of the corpus that stands for a large input.
const largeModule = "ocml.ll"

// A door is a way to use the compiler. It is timed on two modules, beside LLVM and beside our plain compile.
type door struct {
	name, title string
	// job is nil for the door of the Go library.
	job func(b *bench, module string) job
	// calls says that the modules are kernels which call the library.
	calls bool
}

var doors = []door{
	{name: "object", title: "text to an object", job: withFlags()},
	{name: "assembly", title: "assembly output", job: withFlags("-filetype=asm")},
	{name: "bitcode-in", title: "bitcode input", job: converted("bitcode.bc")},
	{name: "text-out", title: "`opt` with no passes, text out", job: func(b *bench, module string) job {
		return b.same("opt", module, mainChip)
	}},
	{name: "bitcode-out", title: "`opt` with no passes, bitcode out", job: func(b *bench, module string) job {
		args := []string{module, "-o", b.path("out.bc")}
		return job{ours: [][]string{append([]string{b.path("opt")}, args...)}, theirs: [][]string{append([]string{"opt-22"}, args...)}}
	}},
	{name: "debug", title: "debug information", job: converted("debug.ll", "-S", "-passes=debugify")},
	{name: "rocm", title: "`-link-rocm`", calls: true, job: func(b *bench, module string) job {
		return b.linked(module, "-link-rocm="+b.libraries())
	}},
	{name: "builtins", title: "`-link-builtins`", calls: true, job: func(b *bench, module string) job {
		return b.linked(module, "-link-builtins")
	}},
	{name: "llir", title: "llir, warm"},
	{name: "machine-plugin", title: "a machine pass in a plugin", job: withPlugin("cheapmul")},
	{name: "ir-plugin", title: "an IR pass in a plugin", job: withPlugin("streamstores")},
	{name: "verify", title: "`-verify-machineinstrs`", job: withFlags("-verify-machineinstrs")},
	{name: "report", title: "`-report`", job: func(b *bench, module string) job {
		return b.oursAlone(module, "-report="+b.path("report.html"))
	}},
}

func withFlags(flags ...string) func(*bench, string) job {
	return func(b *bench, module string) job { return b.same("llc", module, mainChip, flags...) }
}

// converted compiles what LLVM's opt makes of a module.
func converted(name string, flags ...string) func(*bench, string) job {
	return func(b *bench, module string) job {
		b.output(slices.Concat([]string{"opt-22", module, "-o", b.path(name)}, flags)...)
		return b.same("llc", b.path(name), mainChip)
	}
}

func withPlugin(name string) func(*bench, string) job {
	return func(b *bench, module string) job { return b.oursAlone(module, "-load-pass-plugin="+b.path(name)) }
}

// oursAlone sets a flag that LLVM lacks beside its plain compile.
func (b *bench) oursAlone(module, flag string) job {
	j := b.same("llc", module, mainChip)
	j.ours[0] = append(j.ours[0], flag)
	return j
}

func (b *bench) libraries() string { return strings.Join(b.corpus("-device-libs"), "") }

// linked has LLVM link, inline and compile, as our llc does by itself.
func (b *bench) linked(module, flag string) job {
	link := []string{"llvm-link-22", "--only-needed", "--internalize", "-o", b.path("linked.bc"), module}
	return job{ours: [][]string{b.ours("llc", module, mainChip, flag)}, theirs: [][]string{
		append(link, kernels.DeviceLibraries(b.libraries(), mainChip)...),
		{"opt-22", "-O2", "-mcpu=" + mainChip, b.path("linked.bc"), "-o", b.path("inlined.bc")},
		b.theirs("llc", b.path("inlined.bc"), mainChip),
	}}
}

// callers writes a module of kernels, each of which calls one of OpenCL's math functions.
func (b *bench) callers(count int) (path string) {
	names := strings.Fields("exp log sin cos sqrt exp2 log2 tanh rsqrt floor")
	var module text
	module.WriteString("target triple = \"amdgcn-amd-amdhsa\"\n")
	for i := range count {
		name := names[i%len(names)]
		callee := fmt.Sprintf("float @_Z%d%sf", len(name), name)
		if i < len(names) {
			module.WriteString("declare " + callee + "(float)\n")
		}
		module.once(opening+"\n$x = load float, ptr addrspace(1) $q\n$y = call "+callee+"(float $x)\n"+
			"$v%[1]d = bitcast float $y to i32\n"+closing, i+1)
	}
	return b.write(fmt.Sprint("callers", count, ".ll"), module.String())
}

func (d door) measure(b *bench) []line {
	modules := append([]string{saxpy}, slices.DeleteFunc(b.corpus(), func(path string) bool {
		return filepath.Base(path) != largeModule
	})...)
	if d.calls {
		modules = []string{b.callers(1), b.callers(200)}
	}
	l := line{d.title, "", "", "", "", ""}
	for i, module := range modules {
		if d.job == nil {
			ours, theirs := b.warm(module, "-llir")
			plain, _ := b.warm(module)
			l[1+i], l[3+i] = figure(theirs/ours), figure(ours/plain)
			continue
		}
		j := d.job(b, module)
		r := b.compare(j, 0.5)
		l[1+i], l[5] = figure(r.speed), figure(r.memory)
		if !d.calls && filepath.Base(j.ours[0][0]) == "llc" {
			l[3+i] = figure(1 / b.compare(job{ours: j.ours, theirs: [][]string{b.ours("llc", module, mainChip)}}, 0.5).speed)
		}
	}
	return []line{l}
}
