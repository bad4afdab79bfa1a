// Package emit writes a module's machine functions and variables as assembly, as a relocatable
// object, or as a loadable code object.
//
// Each function is encoded on its own, side by side with the others, and printed too if the
// output is assembly. What depends on other functions waits for the end: a kernel's descriptor
// covers all that it can call. One walk over the module then feeds either writer, so that the
// assembly stands for the very bytes of the object.
package emit

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/wavepipe/wavepipe/internal/leaf/codeobject"
	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/machine"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/passes/internal/callconv"
	"github.com/wavepipe/wavepipe/pipeline"
)

// Module offers emit.
var Module = pipeline.Bundle(newPass)

func newPass(hazards machine.Hazards, quirks machine.Quirks) *pipeline.Pass {
	return &pipeline.Pass{
		Name: "emit",
		Doc:  "write assembly, an object or a code object",
		Options: []pipeline.Option{{
			Name: "plain-wave64",
			Doc:  "on wave32 chips, print wave64 lane masks as llc does, for llvm-mc -mattr=+wavefrontsize64, and not as .long with a comment",
		}, {
			Name: "whole-registers", Doc: "print a 16-bit operand as v0 and not as v0.l, as LLVM did before it allocated halves",
		}},
		Needs: mir.RegistersAssigned | mir.FrameLowered | mir.CopiesLowered | mir.WaitsInserted | mir.HazardsFixed,
		Gives: mir.Encoded,
		Emit: func(c *pipeline.Context, m *ir.Module) (pipeline.Emitter, error) {
			e := newEmitter(c, m)
			e.hazards, e.quirks = &hazards, &quirks
			return e, nil
		},
	}
}

type emitter struct {
	hazards *machine.Hazards
	quirks  *machine.Quirks

	m      *ir.Module
	env    *pipeline.Env
	chip   *isa.Target
	target codeobject.Target
	funcs  []*function // by index in the module; nil for a declaration

	// paramNames has each kernel's, by index in the module. They go with its body.
	paramNames                  [][]string
	hasDynamicLDS               bool
	plainWave64, wholeRegisters bool
	sectionKinds                map[string]codeobject.SectionKind
	args                        []codeobject.Arg       // left over by a kernel that has those of the one before
	hiddenKinds                 [10]codeobject.ArgKind // storage for one kernel after another
	// located are the functions with debug information, and files are their sources.
	located []*function
	files   []sourceFile
}

func newEmitter(c *pipeline.Context, m *ir.Module) *emitter {
	e := &emitter{
		m: m, env: c.Env, chip: c.Target, target: targetOf(c.Target, c.Env), plainWave64: c.Bool("plain-wave64"),
		wholeRegisters: c.Bool("whole-registers"),
		funcs:          make([]*function, len(m.Funcs)), paramNames: make([][]string, len(m.Funcs)),
	}
	for i, f := range m.Funcs {
		if callconv.RoleOf(f) == mir.Kernel && f.Materialize() == nil { // a fault is reported when the function is compiled
			for _, p := range f.Params {
				e.paramNames[i] = append(e.paramNames[i], strings.Clone(f.ValueName(p)))
			}
		}
	}
	e.hasDynamicLDS = slices.ContainsFunc(m.Vars, func(g *ir.Global) bool {
		return g.AddrSpace == ir.LocalSpace && m.Types.SizeOf(g.ValueType) == 0
	})
	return e
}

// A function is what is kept of a machine function.
type function struct {
	lost    isa.Reg // a VGPR that it has entrusted to a callee that writes it, or 0
	source  *ir.Func
	index   int
	target  *isa.Target
	abi     mir.ABI
	code    []byte
	text    []byte // only for assembly
	relocs  []reloc
	symbols []string // that its code mentions
	own     usage
	lines

	// The rest is filled in at the end.
	total   usage
	program codeobject.Program
	kernel  kernelArgs
}

// A reloc is a place in a function or variable that depends on a symbol.
type reloc struct {
	offset uint64
	kind   codeobject.RelocKind
	symbol string // as the IR names it
	addend int64
}

func targetOf(t *isa.Target, env *pipeline.Env) codeobject.Target {
	target := codeobject.Target{
		OS:      [...]codeobject.OS{pipeline.HSA: codeobject.HSA, pipeline.PAL: codeobject.PAL, pipeline.Mesa3D: codeobject.Mesa3D}[env.OS],
		Version: env.CodeObjectVersion, ArchitectedScratch: t.Has(isa.ArchitectedFlatScratch),
		XNACK: codeobject.Setting(t.XnackSetting), SRAMECC: codeobject.Setting(t.SramEccSetting),
	}
	if t.Name != isa.GenericChip {
		target.Processor = t.Name
	}
	return target
}

func (e *emitter) Func(c *pipeline.Context, index int, f *mir.Func) error {
	out := &function{source: e.m.Funcs[index], index: index, target: f.Target, abi: f.ABI, symbols: f.Symbols}
	out.abi.Callees = append([]string(nil), f.Callees...)
	if out.source.Linkage == ir.AvailableExternally {
		return nil
	}
	if err := pipeline.Scratch[assembler](c).run(e, f, out); err != nil {
		return e.errorIn(out, "%v", err)
	}
	e.funcs[index] = out
	return nil
}

func (e *emitter) errorIn(f *function, format string, args ...any) error {
	return &ir.Error{File: e.m.File, Line: f.source.Line, Func: f.source.Name, Msg: fmt.Sprintf(format, args...)}
}

// A writer receives the parts of a module in order.
type writer interface {
	function(f *function)
	// padCode ends the code with lines that are safe to prefetch.
	padCode(p padding)
	variable(v *variable)
	alias(g, target *ir.Global, offset int64)
	debugSection(s *debugSection)
	finish() ([]byte, error)
}

func (e *emitter) Finish(c *pipeline.Context) (file []byte, err error) {
	if err := cmp.Or(e.checkNames(), e.checkSize(), e.describeFunctions()); err != nil {
		return nil, err
	}
	if c.Remarking() {
		e.explainOccupancy(c)
	}
	e.numberFiles()
	debug := e.debugSections()
	if e.printing() {
		file, err = e.write(newTextWriter(e), debug)
	}
	if extras := e.env.Extras; extras != nil {
		extras.Assembly, extras.Resources = file, []pipeline.Resources{}
		for _, f := range e.funcs {
			if f != nil {
				extras.Resources = append(extras.Resources, e.resources(f))
			}
		}
	}
	switch {
	case err != nil || e.env.FileType == pipeline.Assembly:
		return file, err
	case debug != nil:
		debug = append(debug, e.lineTable())
	}
	w := newObjectWriter(e)
	if len(e.m.Asm) > 0 {
		if err := w.assembleModuleText(); err != nil {
			return nil, err
		}
	}
	if file, err = e.write(w, debug); e.env.FileType == pipeline.NoFile {
		file = nil
	}
	return file, err
}

func (e *emitter) printing() bool {
	return e.env.FileType == pipeline.Assembly || e.env.Extras != nil && e.env.Extras.WantAssembly
}

func (e *emitter) write(w writer, debug []*debugSection) ([]byte, error) {
	for _, f := range e.funcs {
		if f != nil {
			w.function(f)
		}
	}
	if p := e.padding(); p.words > 0 {
		w.padCode(p)
	}
	if err := e.writeData(w); err != nil {
		return nil, err
	}
	for _, s := range debug {
		w.debugSection(s)
	}
	return w.finish()
}

// padding is an alignment and then a run of one instruction.
type padding struct {
	align, words int
	word         uint32
}

const (
	nopWord     = 0xbf800000
	codeEndWord = 0xbf9f0000
)

func (e *emitter) padding() padding {
	line := e.chip.InstCacheLine
	switch {
	case e.env.OS != pipeline.HSA && e.env.OS != pipeline.PAL:
	case e.chip.HasOp(isa.SCodeEnd):
		return padding{line, e.chip.PrefetchLines * line / 4, codeEndWord}
	case e.chip.PrefetchLines > 0:
		return padding{line, e.chip.PrefetchLines * line / 4, nopWord}
	}
	return padding{}
}

func (f *function) align() uint64 {
	if f.abi.Role != mir.Callable {
		return max(f.source.Align, 256)
	}
	return max(f.source.Align, 4)
}

func (f *function) section() string {
	if f.source.Section != "" {
		return f.source.Section
	}
	return ".text"
}
