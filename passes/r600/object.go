package r600

import (
	"debug/elf"
	"encoding/binary"
	"slices"

	"github.com/wavepipe/wavepipe/ir"
)

// The sections of an object, by index.
const (
	namesSection = iota + 1
	textSection
	relocationSection
	configSection
	symbolSection
	numSections
)

// reference is a literal that holds the address of a table.
type reference struct {
	at    int
	table *ir.Global
}

type definition struct {
	*ir.Global
	at, size int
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

func (e *emitter) object() []byte {
	var sections [numSections][]byte
	var text []byte
	var references []reference
	var defined []definition
	for i, c := range e.codes {
		if c != nil {
			text = pad(text, kernelAlign)
			defined = append(defined, definition{&e.module.Funcs[i].Global, len(text), 8 * int(c.slots)})
			text, references = c.encode(text, references)
			sections[configSection] = appendFixed(sections[configSection], c.config())
		}
	}
	for _, t := range e.tables {
		text = pad(text, t.align)
		defined, text = append(defined, definition{t.Global, len(text), len(t.data)}), append(text, t.data...)
	}
	sections[textSection], sections[namesSection], sections[symbolSection] = text, []byte{0}, make([]byte, elf.Sym32Size)
	name := func(s string) uint32 {
		at := len(sections[namesSection])
		sections[namesSection] = append(append(sections[namesSection], s...), 0)
		return uint32(at)
	}
	locals := slices.DeleteFunc(slices.Clone(defined), func(d definition) bool { return !d.Linkage.IsLocal() })
	indices := map[*ir.Global]uint32{}
	for i, d := range slices.Concat(locals, slices.DeleteFunc(defined, func(d definition) bool { return d.Linkage.IsLocal() })) {
		indices[d.Global] = uint32(i + 1)
		sections[symbolSection] = appendFixed(sections[symbolSection],
			elf.Sym32{Name: name(nameOf(d.Global)), Value: uint32(d.at), Size: uint32(d.size), Info: symbolInfo(d.Global), Shndx: textSection})
	}
	for _, r := range references {
		const abs32 = 6
		sections[relocationSection] = appendFixed(sections[relocationSection], elf.Rel32{Off: uint32(r.at), Info: elf.R_INFO32(indices[r.table], abs32)})
	}
	headers := [numSections]elf.Section32{
		namesSection: {Name: name(".strtab"), Type: uint32(elf.SHT_STRTAB), Addralign: 1},
		textSection:  {Name: name(".text"), Type: uint32(elf.SHT_PROGBITS), Flags: uint32(elf.SHF_ALLOC | elf.SHF_EXECINSTR), Addralign: kernelAlign},
		relocationSection: {Name: name(".rel.text"), Type: uint32(elf.SHT_REL), Flags: uint32(elf.SHF_INFO_LINK),
			Link: symbolSection, Info: textSection, Addralign: 4, Entsize: 8},
		configSection: {Name: name(".AMDGPU.config"), Type: uint32(elf.SHT_PROGBITS), Addralign: 1},
		symbolSection: {Name: name(".symtab"), Type: uint32(elf.SHT_SYMTAB), Link: namesSection, Info: uint32(len(locals) + 1),
			Addralign: 4, Entsize: elf.Sym32Size},
	}
	return e.file(headers, sections)
}

func symbolInfo(g *ir.Global) uint8 {
	bind, kind := elf.STB_WEAK, elf.STT_OBJECT
	if g.Linkage.IsLocal() {
		bind = elf.STB_LOCAL
	} else if g.Linkage == ir.External {
		bind = elf.STB_GLOBAL
	}
	if g.Func != nil {
		kind = elf.STT_FUNC
	}
	return elf.ST_INFO(bind, kind)
}

func (e *emitter) file(headers [numSections]elf.Section32, sections [numSections][]byte) []byte {
	const headerSize, sectionHeaderSize = 52, 40
	out := make([]byte, headerSize)
	for i := namesSection; i < numSections; i++ {
		out = pad(out, int(headers[i].Addralign))
		headers[i].Off, headers[i].Size = uint32(len(out)), uint32(len(sections[i]))
		out = append(out, sections[i]...)
	}
	out = pad(out, 4)
	copy(out, appendFixed(nil, elf.Header32{
		Ident: [elf.EI_NIDENT]byte{0x7f, 'E', 'L', 'F', byte(elf.ELFCLASS32), byte(elf.ELFDATA2LSB), byte(elf.EV_CURRENT)},
		Type:  uint16(elf.ET_REL), Machine: uint16(elf.EM_AMDGPU), Version: uint32(elf.EV_CURRENT), Flags: e.chip.Machine,
		Shoff: uint32(len(out)), Ehsize: headerSize, Shentsize: sectionHeaderSize, Shnum: numSections, Shstrndx: namesSection,
	}))
	return appendFixed(out, headers)
}
