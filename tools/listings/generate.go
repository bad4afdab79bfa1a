package main

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// operation is one computation that a small kernel can be built round.
type operation struct {
	result string
	args   []string
	// text is an instruction with a %s for each argument, or else the name of an intrinsic.
	text  string
	chips []string // where it exists; empty for everywhere
}

func operations() []operation {
	f, f2, f3, i2 := []string{"float"}, []string{"float", "float"}, []string{"float", "float", "float"}, []string{"i32", "i32"}
	halves := []string{"fiji", "gfx900", "gfx950", "gfx1100", "gfx1250"}
	list := []operation{
		{"<2 x i16>", f2, "llvm.amdgcn.cvt.pknorm.u16", nil}, {"<2 x i16>", f2, "llvm.amdgcn.cvt.pknorm.i16", nil},
		{"<2 x half>", f2, "llvm.amdgcn.cvt.pkrtz", nil},
		{"<2 x i16>", i2, "llvm.amdgcn.cvt.pk.u16", nil}, {"<2 x i16>", i2, "llvm.amdgcn.cvt.pk.i16", nil},
		{"half", f, "fptrunc float %s to half", nil}, {"float", []string{"half"}, "fpext half %s to float", nil},
		{"float", f2, "fadd float %s, %s", nil}, {"float", f2, "fmul float %s, %s", nil}, {"float", f2, "fsub float %s, %s", nil},
		{"i32", i2, "add i32 %s, %s", nil}, {"i32", i2, "xor i32 %s, %s", nil}, {"i32", f, "fptosi float %s to i32", nil},
		{"double", []string{"double", "double"}, "fadd double %s, %s", nil}, {"double", f, "fpext float %s to double", nil},
		{"float", f3, "llvm.fma.f32", nil}, {"float", f3, "llvm.amdgcn.fmed3.f32", nil},
		{"float", f2, "llvm.amdgcn.fmul.legacy", nil}, {"float", []string{"float", "i32"}, "llvm.ldexp.f32.i32", nil},
		{"half", []string{"half"}, "llvm.amdgcn.rcp.f16", halves},
	}
	for _, name := range []string{"cos", "sin", "floor", "amdgcn.fract", "amdgcn.rcp", "amdgcn.rsq", "amdgcn.frexp.mant"} {
		list = append(list, operation{"float", f, "llvm." + name + ".f32", nil})
	}
	for _, name := range []string{"cos", "amdgcn.sin", "amdgcn.rcp", "amdgcn.sqrt", "amdgcn.exp2"} {
		list = append(list, operation{"bfloat", []string{"bfloat"}, "llvm." + name + ".bf16", []string{"gfx1250"}})
	}
	for _, format := range []string{"fp6", "bf6"} {
		const prefix = "llvm.amdgcn.cvt.scalef32."
		only := []string{"gfx950"}
		list = append(list,
			operation{"<6 x i32>", []string{"<32 x half>", "float"}, prefix + "pk32." + format + ".f16", only},
			operation{"<6 x i32>", []string{"<32 x bfloat>", "float"}, prefix + "pk32." + format + ".bf16", only},
			operation{"<6 x i32>", []string{"<16 x float>", "<16 x float>", "float"}, prefix + "2xpk16." + format + ".f32", only},
			operation{"<32 x half>", []string{"<6 x i32>", "float"}, prefix + "pk32.f16." + format, only})
	}
	return list
}

// shape is how a function gets its inputs.
type shape int

const (
	fromArguments shape = iota
	fromUniformLoads
	fromLaneLoads
	asShader
	numShapes
)

// writer builds one function.
type writer struct {
	*rand.Rand
	shape  shape
	params []string
	body   strings.Builder
	next   int
}

func (w *writer) value(format string, args ...string) string {
	w.next++
	name, list := fmt.Sprintf("%%v%d", w.next), make([]any, len(args))
	for i, arg := range args {
		list[i] = arg
	}
	fmt.Fprintf(&w.body, "  %s = %s\n", name, fmt.Sprintf(format, list...))
	return name
}

func (w *writer) param(t string) string {
	name := fmt.Sprintf("%%p%d", len(w.params))
	w.params = append(w.params, t+" "+name)
	return name
}

func (w *writer) pick(choices ...string) string { return choices[w.IntN(len(choices))] }

// pointer adds a pointer parameter, and returns where this lane reads or writes a t through it.
func (w *writer) pointer(t, lane string) string {
	p := w.param("ptr addrspace(1)")
	if w.shape != fromLaneLoads {
		return p
	}
	return w.value("getelementptr inbounds %s, ptr addrspace(1) %s, i64 %s", t, p, lane)
}

func (w *writer) constant(t string) string {
	switch t {
	case "i32":
		return w.pick("1", "17", "1000", "-5")
	case "float", "double":
		return w.pick("1.0", "0.5", "4.0", "100.0", "-2.0", "3.25")
	}
	return ""
}

// modified perhaps negates a float, or takes its absolute value, or both.
func (w *writer) modified(t, x string) string {
	suffix := map[string]string{"float": "f32", "double": "f64"}[t]
	if suffix != "" && w.IntN(6) == 0 {
		x = w.value("call %s @llvm.fabs.%s(%s %s)", t, suffix, t, x)
	}
	if suffix != "" && w.IntN(5) == 0 {
		x = w.value(w.pick("fneg %s %s", "fsub %s -0.0, %s"), t, x)
	}
	return x
}

// variation returns a function for a chip, in the manner of the reference listings.
func variation(random *rand.Rand, name, chip string) string {
	usable := slices.DeleteFunc(operations(), func(o operation) bool { return o.chips != nil && !slices.Contains(o.chips, chip) })
	op := usable[random.IntN(len(usable))]
	w := writer{Rand: random, shape: shape(random.IntN(int(numShapes)))}
	if strings.HasPrefix(op.args[0], "<") {
		w.shape = asShader
	}
	var lane, out string
	if w.shape == fromLaneLoads {
		lane = w.value("sext i32 %s to i64", w.value("call i32 @llvm.amdgcn.workitem.id.x()"))
	}
	if w.shape != asShader && w.IntN(4) > 0 {
		out = w.pointer(op.result, lane)
	}
	args, constantAt := make([]string, len(op.args)), w.IntN(3*len(op.args))
	for i, t := range op.args {
		switch {
		case i == constantAt && len(args) > 1 && w.constant(t) != "":
			args[i] = w.constant(t)
		case w.shape == asShader:
			args[i] = w.param(t + w.pick("", "", " inreg"))
		case w.shape == fromArguments:
			args[i] = w.param(t)
		default:
			args[i] = w.pointer(t, lane)
		}
	}
	if out == "" {
		out = w.pointer(op.result, lane)
	}
	load := w.pick("load", "load volatile")
	for i, t := range op.args {
		if strings.HasPrefix(args[i], "%") && (w.shape == fromUniformLoads || w.shape == fromLaneLoads) {
			args[i] = w.value("%s %s, ptr addrspace(1) %s", load, t, args[i])
		}
	}
	for i, t := range op.args {
		if strings.HasPrefix(args[i], "%") {
			args[i] = w.modified(t, args[i])
		}
	}
	if strings.HasPrefix(op.text, "llvm.") {
		op.text = fmt.Sprintf("call %s @%s(%s %%s)", op.result, op.text, strings.Join(op.args, " %s, "))
	}
	result, convention := w.value(op.text, args...), "amdgpu_kernel"
	if w.shape == asShader {
		convention = "amdgpu_ps"
	}
	return fmt.Sprintf("define %s void @%s(%s) {\n%s  store %s %s, ptr addrspace(1) %s\n  ret void\n}\n",
		convention, name, strings.Join(w.params, ", "), &w.body, op.result, result, out)
}
