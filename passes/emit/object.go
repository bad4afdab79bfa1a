package emit

import (
	"debug/elf"
	"encoding/binary"
	"errors"

	"github.com/wavepipe/wavepipe/internal/leaf/codeobject"
	"github.com/wavepipe/wavepipe/internal/leaf/table"
	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/passes/internal/callconv"
	"github.com/wavepipe/wavepipe/pipeline"
)

type objectWriter struct {
	e        *emitter
	object   codeobject.Object
	sections map[string]codeobject.SectionID
	symbols  map[string]codeobject.SymbolID
	fields   []field
}

func newObjectWriter(e *emitter) *objectWriter {
	w := &objectWriter{
		e: e, object: codeobject.Object{Target: e.target},
		sections: map[string]codeobject.SectionID{}, symbols: make(map[string]codeobject.SymbolID, len(e.funcs)),
	}
	size := e.padding().align + 4*e.padding().words
	for _, f := range e.funcs {
		if f != nil {
			size += len(f.code) + int(min(f.align(), 256))
		}
	}
	w.object.Section(w.place(".text", codeobject.Code, 4)).Data = make([]byte, 0, size)
	return w
}

// place returns a section, padded to an alignment.
func (w *objectWriter) place(name string, kind codeobject.SectionKind, align uint64) codeobject.SectionID {
	id, known := w.sections[name]
	if !known {
		id = w.object.AddSection(codeobject.Section{Name: name, Kind: kind})
		w.sections[name] = id
	}
	s := w.object.Section(id)
	s.Align = max(s.Align, align)
	switch s.Kind {
	case codeobject.Zeroed:
		s.Size = callconv.AlignUp(s.Size, align)
	case codeobject.Code:
		fill(s, align, nopWord)
	default:
		s.Data = append(s.Data, make([]byte, callconv.AlignUp(uint64(len(s.Data)), align)-uint64(len(s.Data)))...)
	}
	return id
}

func fill(s *codeobject.Section, align uint64, word uint32) {
	s.Data = append(s.Data, make([]byte, -len(s.Data)&3)...)
	for uint64(len(s.Data))%align != 0 {
		s.Data = binary.LittleEndian.AppendUint32(s.Data, word)
	}
}

// symbol returns the symbol of a global, or of a name that the module does not know. It is undefined at first.
func (w *objectWriter) symbol(g *ir.Global, name string) codeobject.SymbolID {
	s := codeobject.Symbol{Name: name, Binding: elf.STB_GLOBAL}
	if g != nil {
		s = codeobject.Symbol{Name: symbolOf(g), Binding: bindingOf(g), Visibility: visibilityOf(g)}
	}
	id, known := w.symbols[s.Name]
	if !known {
		id = w.object.AddSymbol(s)
		w.symbols[s.Name] = id
	}
	return id
}

func (w *objectWriter) define(g *ir.Global, section codeobject.SectionID, typ elf.SymType, value, size uint64) codeobject.SymbolID {
	id := w.symbol(g, "")
	s := &w.object.Symbols[id]
	s.Section, s.Type, s.Value, s.Size = section, typ, value, size
	return id
}

func (w *objectWriter) function(f *function) {
	e := w.e
	if e.hasConfig() {
		s := w.object.Section(w.place(codeobject.ConfigSection, codeobject.Unloaded, 1))
		s.Data = f.program.Config(e.target).Append(s.Data)
	}
	id := w.place(f.section(), codeobject.Code, f.align())
	s, typ := w.object.Section(id), elf.STT_FUNC
	start := uint64(len(s.Data))
	if e.hasKernelCode(f) {
		s.Data, typ = f.program.AppendKernelCode(s.Data, e.target, uint32(f.kernel.align)), codeobject.SymbolKernel
	}
	s.Relocs = table.Spare(s.Relocs, len(f.relocs))
	for _, r := range f.relocs {
		s.Relocs = append(s.Relocs, codeobject.Reloc{
			Offset: uint64(len(s.Data)) + r.offset, Kind: r.kind, Symbol: w.symbol(e.m.Lookup(r.symbol), r.symbol), Addend: r.addend,
		})
	}
	if len(f.rows) > 0 {
		w.defineLabel(f.beginLabel(), id, uint64(len(s.Data)))
	}
	s.Data = append(s.Data, f.code...)
	symbol := w.define(&f.source.Global, id, typ, start, uint64(len(s.Data))-start)
	if f.abi.Role == mir.Kernel && e.env.OS == pipeline.HSA {
		w.object.AddDescriptor(w.place(".rodata", codeobject.ReadOnly, codeobject.DescriptorSize), symbol, &f.program.Descriptor)
	}
}

func (w *objectWriter) padCode(p padding) {
	s := w.object.Section(w.sections[".text"])
	s.Align = max(s.Align, uint64(p.align))
	fill(s, uint64(p.align), p.word)
	for range p.words {
		s.Data = binary.LittleEndian.AppendUint32(s.Data, p.word)
	}
}

func (w *objectWriter) variable(v *variable) {
	id := w.place(v.section, v.kind, v.align)
	s := w.object.Section(id)
	start := uint64(len(s.Data))
	switch {
	case s.Kind == codeobject.Zeroed:
		start, s.Size = s.Size, s.Size+v.size
	case v.data == nil:
		s.Data = append(s.Data, make([]byte, v.size)...)
	default:
		s.Data = append(s.Data, v.data...)
	}
	for _, r := range v.relocs {
		f := field{section: id, offset: start + r.Offset, size: r.Size, plus: w.symbol(r.Target, ""), addend: r.Addend, isDistance: r.Minus != nil}
		if f.isDistance {
			f.minus = w.symbol(r.Minus, "")
		}
		w.fields = append(w.fields, f)
	}
	w.define(v.global, id, elf.STT_OBJECT, start, v.size)
}

func (w *objectWriter) defineLabel(name string, section codeobject.SectionID, value uint64) {
	id := w.symbol(nil, name)
	w.object.Symbols[id] = codeobject.Symbol{Name: name, Section: section, Value: value}
}

func (w *objectWriter) debugSection(s *debugSection) {
	section := codeobject.Section{Name: s.name, Kind: codeobject.Unloaded, Data: s.data}
	for _, r := range s.relocs {
		section.Relocs = append(section.Relocs, codeobject.Reloc{Offset: r.offset, Kind: r.kind, Symbol: w.symbol(nil, r.symbol), Addend: r.addend})
	}
	w.defineLabel(sectionLabel(s.name), w.object.AddSection(section), 0)
}

func (w *objectWriter) alias(g, target *ir.Global, offset int64) {
	s := w.object.Symbols[w.symbol(target, "")]
	if target.Func == nil {
		s.Size = w.e.m.Types.SizeOf(g.ValueType)
	}
	w.define(g, s.Section, s.Type, s.Value+uint64(offset), s.Size)
}

func (w *objectWriter) finish() ([]byte, error) {
	e := w.e
	for _, f := range w.fields {
		if err := w.settle(f); err != nil {
			return nil, err
		}
	}
	switch e.env.OS {
	case pipeline.HSA:
		w.object.Notes = []codeobject.Note{e.metadata().Note()}
	case pipeline.PAL:
		w.object.Notes = []codeobject.Note{codeobject.ISANote(e.targetID()), codeobject.PALNote(e.target, e.programs())}
	default:
		w.object.Notes = []codeobject.Note{codeobject.ISANote(e.targetID())}
	}
	if e.env.FileType != pipeline.CodeObject {
		return w.object.Relocatable()
	}
	file, err := w.object.Loadable()
	if missing, ok := errors.AsType[*codeobject.UndefinedSymbolError](err); ok {
		return nil, e.undefined(missing.Name)
	}
	return file, err
}
