package r600

import (
	"debug/elf"
	"encoding/binary"

	"github.com/wavepipe/wavepipe/internal/leaf/codeobject"
	"github.com/wavepipe/wavepipe/ir"
)

// reference is a literal that holds the address of a table.
type reference struct {
	at    int
	table *ir.Global
}

func pad(data []byte, align int) []byte { return append(data, make([]byte, -len(data)&(align-1))...) }

// appendFixed appends a value whose size is fixed, which cannot fail.
func appendFixed[T any](data []byte, value T) []byte {
	data, _ = binary.Append(data, binary.LittleEndian, value)
	return data
}

func (c *code) encode(text []byte, references []reference) ([]byte, []reference) {
	word := binary.LittleEndian.AppendUint64
	for _, cl := range c.program {
		text = word(text, cl.Encode())
	}
	text = pad(text, 16)
	for _, cl := range c.program {
		for _, f := range cl.fetches {
			text = appendFixed(text, f.Encode())
		}
	}
	for _, cl := range c.program {
		for _, g := range cl.groups {
			for _, in := range g.insts {
				text = word(text, in.Encode())
			}
			for _, o := range g.literals {
				if o.Symbol != 0 {
					references = append(references, reference{len(text), c.symbols[o.Symbol-1]})
				}
				text = binary.LittleEndian.AppendUint32(text, o.Value)
			}
		}
	}
	return text, references
}

func (e *emitter) object() ([]byte, error) {
	o := codeobject.Object{Target: codeobject.Target{Processor: e.chip.Name}}
	text := codeobject.Section{Name: ".text", Align: kernelAlign}
	config := codeobject.Section{Name: ".AMDGPU.config", Kind: codeobject.Unloaded}
	var references []reference
	symbols := map[*ir.Global]codeobject.SymbolID{}
	define := func(g *ir.Global, kind elf.SymType, align, size int) {
		text.Data = pad(text.Data, align)
		s := codeobject.Symbol{Name: nameOf(g), Section: 1, Binding: elf.STB_WEAK, Type: kind, Value: uint64(len(text.Data)), Size: uint64(size)}
		if g.Linkage.IsLocal() {
			s.Binding = elf.STB_LOCAL
		} else if g.Linkage == ir.External {
			s.Binding = elf.STB_GLOBAL
		}
		symbols[g] = o.AddSymbol(s)
	}
	for i, c := range e.codes {
		if c != nil {
			define(&e.module.Funcs[i].Global, elf.STT_FUNC, kernelAlign, 8*int(c.slots))
			text.Data, references = c.encode(text.Data, references)
			config.Data = appendFixed(config.Data, c.config())
		}
	}
	for _, t := range e.tables {
		define(t.Global, elf.STT_OBJECT, t.align, len(t.data))
		text.Data = append(text.Data, t.data...)
	}
	for _, r := range references {
		text.Relocs = append(text.Relocs, codeobject.Reloc{Offset: uint64(r.at), Kind: codeobject.Abs32, Symbol: symbols[r.table]})
	}
	o.Sections = []codeobject.Section{text, config}
	return o.Relocatable()
}
