package emit

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"fmt"
	"math/bits"
	"strconv"
	"strings"

	"github.com/wavepipe/wavepipe/internal/leaf/codeobject"
	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/pipeline"
)

type textWriter struct {
	e       *emitter
	b       []byte
	section string
	used    map[*ir.Global]bool
}

func newTextWriter(e *emitter) *textWriter {
	size := 4096
	for _, f := range e.funcs {
		if f != nil {
			size += len(f.text) + 16*len(f.rows) + 512
			if f.abi.Role == mir.Kernel {
				size += 6144
			}
		}
	}
	w := &textWriter{e: e, b: e.target.AppendDirectives(make([]byte, 0, size), e.targetID()), used: map[*ir.Global]bool{}}
	w.enter(".text", codeobject.Code)
	w.b = e.appendFiles(w.b)
	for _, line := range e.m.Asm {
		w.printf("%s\n", line)
		w.section = ""
	}
	return w
}

func (w *textWriter) printf(format string, args ...any) { w.b = fmt.Appendf(w.b, format, args...) }

func quoted(name string) []byte { return codeobject.AppendSymbol(nil, name) }

// inComment replaces the characters that would end a comment.
func inComment(r rune) rune {
	if r == '\n' || r == '\r' {
		return ' '
	}
	return r
}

var sectionFlags = [...]string{
	codeobject.Code: `"ax",@progbits`, codeobject.ReadOnly: `"a",@progbits`,
	codeobject.Writable: `"aw",@progbits`, codeobject.Zeroed: `"aw",@nobits`, codeobject.Unloaded: `"",@progbits`,
}

func (w *textWriter) enter(name string, kind codeobject.SectionKind) {
	switch name {
	case w.section:
	case ".text", ".data":
		w.printf("\t%s\n", name)
	default:
		flags := sectionFlags[kind]
		if typ := codeobject.TypeOfData(name); kind == codeobject.Writable && typ != elf.SHT_PROGBITS {
			flags = `"aw",@` + strings.ToLower(strings.TrimPrefix(typ.String(), "SHT_"))
		}
		w.printf("\t.section\t%s,%s\n", quoted(name), flags)
	}
	w.section = name
}

// declare writes a symbol's visibility and binding, and returns its name.
func (w *textWriter) declare(g *ir.Global) []byte { return w.declareAs(g, symbolOf(g)) }

func (w *textWriter) declareAs(g *ir.Global, symbol string) []byte {
	name := quoted(symbol)
	if g.Visibility != ir.DefaultVisibility {
		w.printf("\t.%s\t%s\n", g.Visibility, name)
	}
	switch binding := bindingOf(g); {
	case binding == elf.STB_WEAK:
		w.printf("\t.weak\t%s\n", name)
	case binding == elf.STB_GLOBAL && isDefined(g):
		w.printf("\t.globl\t%s\n", name)
	}
	return name
}

func log2(n uint64) int { return bits.TrailingZeros64(n) }

func (w *textWriter) function(f *function) {
	e := w.e
	if e.hasConfig() {
		w.b, w.section = f.program.Config(e.target).AppendDirectives(w.b), codeobject.ConfigSection
	}
	w.enter(f.section(), codeobject.Code)
	name := w.declare(&f.source.Global)
	w.printf("\t.p2align\t%d\n\t.type\t%s,@function\n", log2(f.align()), name)
	if e.hasKernelCode(f) {
		w.printf("\t.amdgpu_hsa_kernel %s\n", name)
	}
	w.printf("%-39s ; @%s\n", string(name)+":", bytes.Map(inComment, name))
	if e.hasKernelCode(f) {
		w.b = f.program.AppendKernelCodeDirectives(w.b, e.target, uint32(f.kernel.align))
	}
	w.b = f.appendCode(w.b)
	if f.abi.Role == mir.Kernel && e.env.OS == pipeline.HSA {
		w.enter(".rodata", codeobject.ReadOnly)
		w.printf("\t.p2align\t%d, 0x0\n", log2(codeobject.DescriptorSize))
		if needsEscapes(f.program.Name) {
			w.descriptorAsData(f)
		} else {
			w.b = f.program.AppendDirectives(w.b, e.target, f.program.Name)
		}
		w.enter(f.section(), codeobject.Code)
	}
	w.printf(".Lfunc_end%d:\n\t.size\t%s, .Lfunc_end%[1]d-%s\n%40s; -- End function\n", f.index, name, "")
	w.summary(f)
	for _, r := range f.relocs {
		w.used[e.m.Lookup(r.symbol)] = true
	}
}

// needsEscapes reports whether a name is one that llvm-mc misreads after .amdhsa_kernel, where it undoes no escapes.
func needsEscapes(name string) bool { return strings.ContainsAny(name, `"\`) }

// descriptorAsData writes what .amdhsa_kernel stands for.
func (w *textWriter) descriptorAsData(f *function) {
	g, raw := &f.source.Global, f.program.Append(nil, w.e.target)
	kernel, name := quoted(f.program.Name), w.declareAs(g, f.program.Name+codeobject.DescriptorSuffix)
	if g.Visibility == ir.DefaultVisibility {
		w.printf("\t.protected\t%s\n", kernel)
	}
	w.printf("\t.type\t%s,@object\n\t.size\t%[1]s, %d\n%[1]s:\n", name, len(raw))
	w.bytes(raw[:codeobject.DescriptorEntryField])
	w.printf("\t.quad\t%s@rel64-%s\n", kernel, name)
	w.bytes(raw[codeobject.DescriptorEntryField+8:])
}

func (w *textWriter) summary(f *function) {
	t, u, kind := f.target, f.total, "Kernel"
	if f.abi.Role == mir.Callable {
		kind = "Function"
	}
	r := w.e.resources(f)
	w.printf("; %s info:\n; codeLenInByte = %d\n; TotalNumSgprs: %d\n; NumVgprs: %d\n", kind, len(f.code), r.SGPRs, u.vgprs)
	if t.Has(isa.AGPRs) {
		w.printf("; NumAgprs: %d\n; TotalNumVgprs: %d\n", u.agprs, t.TotalVGPRs(u.vgprs, u.agprs))
	}
	w.printf("; ScratchSize: %d\n", u.stack)
	if f.abi.Role != mir.Callable {
		w.printf("; LDSByteSize: %d bytes/workgroup (compile time only)\n; Occupancy: %d\n", f.abi.LDS, r.Occupancy)
	}
}

func (w *textWriter) padCode(p padding) {
	w.enter(".text", codeobject.Code)
	w.printf("\t.p2alignl %d, %d\n\t.fill %d, 4, %[2]d\n", log2(uint64(p.align)), p.word, p.words)
}

var dataDirectives = map[int]string{1: ".byte", 2: ".short", 4: ".long", 8: ".quad"}

func (w *textWriter) variable(v *variable) {
	w.enter(v.section, v.kind)
	name := w.declare(v.global)
	w.printf("\t.type\t%s,@object\n\t.p2align\t%d, 0x0\n%[1]s:\n", name, log2(v.align))
	if v.data == nil && v.size > 0 {
		w.printf("\t.zero\t%d\n", v.size)
	}
	at := uint64(0)
	for _, r := range v.relocs {
		w.bytes(v.data[at:r.Offset])
		value := quoted(symbolOf(r.Target))
		if r.Minus != nil {
			value = append(append(value, '-'), quoted(symbolOf(r.Minus))...)
		}
		w.printf("\t%s\t%s\n", dataDirectives[r.Size], appendAddend(value, r.Addend))
		w.used[r.Target], at = true, r.Offset+uint64(r.Size)
	}
	w.bytes(v.data[at:])
	w.printf("\t.size\t%s, %d\n", name, v.size)
}

// bytes writes data as lines of up to eight dwords, and runs of zeros by their length.
func (w *textWriter) bytes(data []byte) {
	const line = 32
	for len(data) >= 4 {
		zeros := 0
		for zeros < len(data) && data[zeros] == 0 {
			zeros++
		}
		if zeros >= line {
			w.printf("\t.zero\t%d\n", zeros&^3)
			data = data[zeros&^3:]
			continue
		}
		separator := "\t.long\t"
		for n := 0; n < line && len(data) >= 4; n += 4 {
			w.b = strconv.AppendUint(append(w.b, separator...), uint64(binary.LittleEndian.Uint32(data)), 10)
			separator, data = ", ", data[4:]
		}
		w.b = append(w.b, '\n')
	}
	for _, b := range data {
		w.printf("\t.byte\t%d\n", b)
	}
}

func (w *textWriter) debugSection(s *debugSection) {
	w.enter(s.name, codeobject.Unloaded)
	w.printf("%s:\n", sectionLabel(s.name))
	at := uint64(0)
	ascii := func(data []byte) {
		if len(data) > 0 {
			w.b = append(appendString(append(w.b, "\t.ascii\t"...), string(data)), '\n')
		}
	}
	for _, r := range s.relocs {
		ascii(s.data[at:r.offset])
		directive, size := "\t.long\t", uint64(4)
		if r.kind == codeobject.Abs64 {
			directive, size = "\t.quad\t", 8
		}
		w.b, at = append(appendAddend(append(append(w.b, directive...), r.symbol...), r.addend), '\n'), r.offset+size
	}
	if ascii(s.data[at:]); s.name == infoSection { // the assembler fills the line table in
		w.enter(lineSection, codeobject.Unloaded)
		w.printf("%s:\n", sectionLabel(lineSection))
	}
}

func (w *textWriter) alias(g, target *ir.Global, offset int64) {
	name := w.declare(g)
	w.printf("\t.set %s, %s\n", name, appendAddend(quoted(symbolOf(target)), offset))
	if target.Func == nil {
		w.printf("\t.size\t%s, %d\n", name, w.e.m.Types.SizeOf(g.ValueType))
	}
}

func (w *textWriter) finish() ([]byte, error) {
	e := w.e
	external := func(g *ir.Global) {
		if w.used[g] && !isDefined(g) {
			w.declare(g)
		}
	}
	for _, f := range e.m.Funcs {
		external(&f.Global)
	}
	for _, g := range e.m.Vars {
		external(g)
	}
	w.printf("\t.section\t\".note.GNU-stack\",\"\",@progbits\n")
	if e.env.OS == pipeline.HSA {
		return e.metadata().AppendDirectives(w.b), nil
	}
	if w.b = codeobject.AppendISADirective(w.b, e.targetID()); e.env.OS == pipeline.PAL {
		w.b = codeobject.AppendPALDirectives(w.b, e.target, e.programs())
	}
	return w.b, nil
}
