package cli

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/wavepipe/wavepipe/internal/leaf/flags"
	"github.com/wavepipe/wavepipe/plugins/host"
)

// This file has LLVM's flags that stand for passes here, or for nothing. docs/command-line.md has the same tables.

// prologue is the passes that flags put before the pipeline, in the order in which they run.
type prologue [7]string

const (
	stripStep = iota
	internalizeStep
	inlineStep
	preloadStep
	optimizeStep
	contractStep
	attributesStep
)

func (p *prologue) String() string {
	steps := append([]string{p[attributesStep]}, p[:attributesStep]...)
	return strings.Join(slices.DeleteFunc(steps, func(step string) bool { return step == "" }), ",")
}

func (c *command) prologueFlags(f *flags.Set) {
	p := &c.prologue
	when := func(name, usage string, wanted bool, step int, passes string) {
		f.Switch(name, usage, func(on bool) error {
			if on == wanted {
				p[step] = passes
			}
			return nil
		})
	}
	const inlineAll = "amdgpu-always-inline,always-inline,globaldce"
	when("strip-debug", "leave out the debug information", true, stripStep, "strip-debug")
	when("amdgpu-internalize-symbols", "", true, internalizeStep, "internalize,globaldce")
	when("amdgpu-early-inline-all", "", true, inlineStep, inlineAll)
	when("amdgpu-function-calls", "", false, inlineStep, inlineAll)
	f.Number("amdgpu-kernarg-preload-count", "pass a kernel's first `N` arguments in registers", 0,
		func(n int) { p[preloadStep] = fmt.Sprintf("amdgpu-preload-kernel-arguments<count=%d>", n) })
	f.Choice("fp-contract", "`WHEN` a multiply and an add fuse: fast (always), on (as their flags say) or off",
		[]string{"fast", "on", "off"},
		func(i int) { p[contractStep] = []string{"fp-contract<mode=fast>", "", "fp-contract<mode=off>"}[i] })
	if c.tool == LLC {
		f.Choice("opt", "first run opt's passes of a `LEVEL`, from 0 to 3, s or z", levels,
			func(i int) { p[optimizeStep] = "default<O" + levels[i] + ">" })
	}
	attribute := func(key, usage string, values ...string) {
		f.Choice(key, usage, values, func(i int) { // the first pass to give it wins, and so the last flag
			step := fmt.Sprintf("default-attribute<key=%s;value=%s>", key, values[i])
			p[attributesStep] = strings.TrimSuffix(step+","+p[attributesStep], ",")
		})
	}
	attribute("denormal-fp-math", "", "ieee", "preserve-sign", "positive-zero", "dynamic")
	attribute("denormal-fp-math-f32", "", "ieee", "preserve-sign", "positive-zero", "dynamic")
	attribute("amdgpu-sched-strategy", "LLVM's `NAME` for what the scheduler aims at, such as max-ilp",
		"max-occupancy", "max-ilp", "max-memory-clause", "iterative-ilp", "iterative-minreg", "iterative-maxocc")
}

// editingSwitches turn a pass off, or give it an option, when they have a value.
var editingSwitches = []struct {
	name         string
	value        bool
	pass, option string
}{
	{"amdgpu-scalarize-global-loads", false, "select", "no-scalar-global-loads"},
	{"amdgpu-waitcnt-forcezero", true, "insert-waits", "everywhere"},
	{"enable-ipra", false, "allocate-registers", "no-interprocedural"},
	{"enable-misched", false, "schedule", ""},
	{"enable-post-misched", false, "post-schedule", ""},
	{"amdgpu-load-store-vectorizer", false, "merge-memory", ""},
	{"amdgpu-enable-delay-alu", false, "insert-delay-alu", ""},
	{"amdgpu-enable-vopd", false, "dual-issue", ""},
	{"disable-promote-alloca-to-vector", true, "promote-alloca", ""},
	{"disable-loop-unrolling", true, "loop-unroll", ""},
	{"disable-lsr", true, "reduce-addresses", ""},
}

func (c *command) editFlags(f *flags.Set) {
	r := c.request
	edit := func(pass, option string, wanted bool) {
		text := "disable<" + pass + ">"
		if option != "" {
			text = "set(" + pass + "<" + option + ">)"
		}
		r.Edits = slices.DeleteFunc(r.Edits, func(e *host.File) bool { return string(e.Data) == text })
		if e := (&host.File{Name: pass, Data: []byte(text)}); wanted && option != "" {
			r.Edits = slices.Insert(r.Edits, 0, e) // while the pass is still there
		} else if wanted {
			r.Edits = append(r.Edits, e)
		}
	}
	for _, s := range editingSwitches {
		f.Switch(s.name, "", func(on bool) error {
			edit(s.pass, s.option, on == s.value)
			return nil
		})
	}
	const costOfInstruction = 5 // to LLVM's inliner
	f.Number("inline-threshold", "", 0, func(n int) { edit("inline", fmt.Sprint("threshold=", n/costOfInstruction), true) })
	f.Number("unroll-threshold", "", 0, func(n int) { edit("loop-unroll", fmt.Sprint("threshold=", n), true) })
}

// idleSwitches and idleSettings have no work to do here.
const (
	idleSwitches = `new-reg-bank-select fast-isel asm-verbose disable-verify verify-coalescing verify-regalloc
		verify-misched verify-dom-info simplify-mir enable-new-pm opaque-pointers f preserve-bc-uselistorder
		enable-unsafe-fp-math enable-no-infs-fp-math enable-no-nans-fp-math enable-no-signed-zeros-fp-math
		enable-no-trapping-fp-math amdgpu-kernarg-preload amdgpu-prelink amdgpu-simplify-libcall amdgpu-sroa
		amdgpu-coerce-illegal-types amdgpu-use-amdgpu-trackers amdgpu-mfma-vgpr-form amdgpu-dpp-combine
		amdgpu-sdwa-peephole amdgpu-spill-sgpr-to-vgpr amdgpu-spill-vgpr-to-agpr amdgpu-enable-lower-module-lds
		amdgpu-disable-unclustered-high-rp-reschedule amdgpu-disable-clustered-low-occupancy-reschedule
		amdgpu-schedule-relaxed-occupancy disable-promote-alloca-to-lds lsr-drop-solution sink-insts-to-avoid-spills
		greedy-reverse-local-assignment greedy-regclass-priority-trumps-globalness structurizecfg-skip-uniform-regions
		vectorize-loops vectorize-slp`
	idleSettings = `global-isel-abort amdgpu-atomic-optimizer-strategy amdgpu-lower-module-lds-strategy
		amdgpu-schedule-metric-bias amdgpu-membound-threshold amdgpu-promote-alloca-to-vector-limit
		amdgpu-unroll-threshold-private amdgpu-unroll-threshold-local amdgpu-unroll-threshold-if amdgpu-inline-max-bb`
)

func idleFlags(f *flags.Set) {
	for name := range strings.FieldsSeq(idleSwitches) {
		f.Action(name, "", func() {})
	}
	for name := range strings.FieldsSeq(idleSettings) {
		f.Each(name, "", func(string) {})
	}
	only := func(values ...string) func(string) error {
		return func(value string) error {
			if !slices.Contains(values, value) {
				return fmt.Errorf("it is supported only with the value %s", strings.Join(values, " or "))
			}
			return nil
		}
	}
	f.Func("x", "", only("ir", "mir"))
	f.Func("relocation-model", "", only("pic"))
	f.Func("code-model", "", only("small"))
	f.Func("frame-pointer", "", only("none"))
	for _, name := range []string{"function-sections", "data-sections"} {
		f.Switch(name, "", func(on bool) error { return only("false")(strconv.FormatBool(on)) })
	}
}
