package codeobject

import (
	"debug/elf"
	"fmt"
	"slices"
	"strings"
)

const (
	headerSize        = 64
	programHeaderSize = 56
	symbolSize        = 24
	relSize           = 16
	relaSize          = 24
)

// class is the bytes in an address. R600's files have 4, and are only ever relocatable.
type class uint64

const class32, class64 class = 4, 8

func (t Target) class() class {
	if t.Processor == "" || t.Processor == "generic" || strings.HasPrefix(t.Processor, "gfx") {
		return class64
	}
	return class32
}

func (c class) append(b []byte, words ...uint64) []byte {
	for _, word := range words {
		if c == class32 {
			b = le.AppendUint32(b, uint32(word))
		} else {
			b = le.AppendUint64(b, word)
		}
	}
	return b
}

func (c class) symbolSize() uint64        { return 8 + 2*uint64(c) }
func (c class) sectionHeaderSize() uint64 { return 16 + 6*uint64(c) }

// fileSection is a section of a file that is being written.
type fileSection struct {
	name                   string
	kind                   elf.SectionType
	flags                  elf.SectionFlag
	data                   []byte
	size, align, entrySize uint64
	link, info             uint32
	address, offset        uint64
}

// elfWriter holds what the two kinds of file have in common.
type elfWriter struct {
	sections []*fileSection // without the null section
	segments []elf.Prog64
}

// add appends a section and returns its index in the file.
func (w *elfWriter) add(s *fileSection) uint32 {
	s.size = max(s.size, uint64(len(s.data)))
	s.align = max(s.align, 1)
	w.sections = append(w.sections, s)
	return uint32(len(w.sections))
}

// TypeOfData returns the type of a writable section: the lists of constructors and destructors have their own.
func TypeOfData(name string) elf.SectionType {
	switch stem, _, _ := strings.Cut(strings.TrimPrefix(name, "."), "."); stem {
	case "init_array":
		return elf.SHT_INIT_ARRAY
	case "fini_array":
		return elf.SHT_FINI_ARRAY
	}
	return elf.SHT_PROGBITS
}

func (s *Section) fileSection() *fileSection {
	f := &fileSection{name: s.Name, kind: elf.SHT_PROGBITS, data: s.Data, size: s.size(), align: s.Align}
	switch s.Kind {
	case Code:
		f.flags, f.align = elf.SHF_ALLOC|elf.SHF_EXECINSTR, max(s.Align, 4)
	case ReadOnly:
		f.flags = elf.SHF_ALLOC
	case Writable:
		f.flags, f.kind = elf.SHF_ALLOC|elf.SHF_WRITE, TypeOfData(s.Name)
	case Zeroed:
		f.flags, f.kind, f.data = elf.SHF_ALLOC|elf.SHF_WRITE, elf.SHT_NOBITS, nil
	}
	return f
}

func (o *Object) noteSection() *fileSection {
	s := &fileSection{name: ".note", kind: elf.SHT_NOTE, align: 4}
	if o.Target.OS == HSA {
		s.flags = elf.SHF_ALLOC
	}
	for _, n := range o.Notes {
		b := le.AppendUint32(le.AppendUint32(le.AppendUint32(s.data, uint32(len(n.Name)+1)), uint32(len(n.Data))), n.Type)
		b = append(append(b, n.Name...), 0)
		b = append(padTo(b, alignUp(uint64(len(b)), 4)), n.Data...)
		s.data = padTo(b, alignUp(uint64(len(b)), 4))
	}
	return s
}

// symbolTable builds a symbol table and its strings.
type symbolTable struct {
	class
	entries, names []byte
}

func newSymbolTable(c class, symbols int) *symbolTable {
	return &symbolTable{c, make([]byte, c.symbolSize(), (symbols+1)*symbolSize), make([]byte, 1, 16*symbols+1)}
}

func (t *symbolTable) count() uint32 { return uint32(uint64(len(t.entries)) / t.symbolSize()) }

// add appends a symbol whose Section and Value are those of the file, and returns its index.
func (t *symbolTable) add(s Symbol) uint32 {
	name := 0
	if s.Name != "" {
		name, t.names = len(t.names), append(append(t.names, s.Name...), 0)
	}
	if s.Section == Undefined && s.Binding == elf.STB_LOCAL {
		s.Binding = elf.STB_GLOBAL
	}
	b := le.AppendUint32(t.entries, uint32(name))
	kind := uint32(elf.ST_INFO(s.Binding, s.Type)) | uint32(s.Visibility)<<8 | uint32(s.Section)<<16
	if t.class == class32 {
		t.entries = le.AppendUint32(t.append(b, s.Value, s.Size), kind)
	} else {
		t.entries = t.append(le.AppendUint32(b, kind), s.Value, s.Size)
	}
	return t.count() - 1
}

func (w *elfWriter) addSymbols(t *symbolTable, firstGlobal uint32) uint32 {
	index := w.add(&fileSection{name: ".symtab", kind: elf.SHT_SYMTAB, data: t.entries, align: uint64(t.class),
		entrySize: t.symbolSize(), link: uint32(len(w.sections) + 2), info: firstGlobal})
	w.add(&fileSection{name: ".strtab", kind: elf.SHT_STRTAB, data: t.names})
	return index
}

func appendRela(b []byte, offset uint64, kind RelocKind, symbol uint32, addend int64) []byte {
	return le.AppendUint64(le.AppendUint64(le.AppendUint64(b, offset), elf.R_INFO(symbol, uint32(kind))), uint64(addend))
}

// bytes writes the file. Sections that have no offset yet are placed from end on.
func (w *elfWriter) bytes(t Target, kind elf.Type, end uint64) ([]byte, error) {
	flags, err := t.Flags()
	if err != nil {
		return nil, err
	}
	names := &fileSection{name: ".shstrtab", kind: elf.SHT_STRTAB, data: []byte{0}}
	w.add(names)
	for _, s := range w.sections {
		names.data = append(append(names.data, s.name...), 0)
	}
	names.size = uint64(len(names.data))
	for _, s := range w.sections {
		if s.offset == 0 {
			s.offset = alignUp(end, min(s.align, pageSize))
			end = s.offset + uint64(len(s.data))
		}
	}
	headers, c := alignUp(end, 8), t.class()
	file := make([]byte, headers+uint64(len(w.sections)+1)*c.sectionHeaderSize())
	w.appendHeaders(file[:0], t, kind, flags, headers)
	b, name := file[:headers+c.sectionHeaderSize()], 1
	for _, s := range w.sections {
		copy(file[s.offset:], s.data)
		b = le.AppendUint32(le.AppendUint32(b, uint32(name)), uint32(s.kind))
		b = c.append(b, uint64(s.flags), s.address, s.offset, s.size)
		b = c.append(le.AppendUint32(le.AppendUint32(b, s.link), s.info), s.align, s.entrySize)
		name += len(s.name) + 1
	}
	return file, nil
}

func (w *elfWriter) appendHeaders(b []byte, t Target, kind elf.Type, flags uint32, sectionHeaders uint64) []byte {
	abiVersion, segmentsAt, segmentSize, c := 0, 0, 0, t.class()
	if t.OS == HSA {
		abiVersion = t.version() - 2
	}
	if len(w.segments) > 0 {
		segmentsAt, segmentSize = headerSize, programHeaderSize
	}
	b = append(append(b, elf.ELFMAG...), byte(c/4), byte(elf.ELFDATA2LSB), 1, byte(t.OS), byte(abiVersion))
	b = le.AppendUint16(le.AppendUint16(padTo(b, elf.EI_NIDENT), uint16(kind)), uint16(elf.EM_AMDGPU))
	b = le.AppendUint32(c.append(le.AppendUint32(b, 1), 0, uint64(segmentsAt), sectionHeaders), flags)
	for _, half := range [...]int{40 + 3*int(c), segmentSize, len(w.segments), int(c.sectionHeaderSize()), len(w.sections) + 1, len(w.sections)} {
		b = le.AppendUint16(b, uint16(half))
	}
	for _, p := range w.segments {
		b = c.append(b, uint64(p.Flags)<<32|uint64(p.Type), p.Off, p.Vaddr, p.Vaddr, p.Filesz, p.Memsz, p.Align)
	}
	return b
}

// Relocatable writes the object as a relocatable ELF file, for a linker.
func (o *Object) Relocatable() ([]byte, error) {
	if err := o.check(); err != nil {
		return nil, err
	}
	var w elfWriter
	for i := range o.Sections {
		w.add(o.Sections[i].fileSection())
	}
	if len(o.Notes) > 0 {
		w.add(o.noteSection())
	}
	// A relocation to a temporary symbol goes by its section's symbol instead.
	table, index := newSymbolTable(o.Target.class(), len(o.Symbols)), make([]uint32, len(o.Symbols))
	sectionSymbols := make([]uint32, len(o.Sections)+1)
	for i, s := range o.Symbols {
		switch {
		case s.temporary():
			if sectionSymbols[s.Section] == 0 {
				sectionSymbols[s.Section] = table.add(Symbol{Section: s.Section, Type: elf.STT_SECTION})
			}
			index[i] = sectionSymbols[s.Section]
		case s.local():
			index[i] = table.add(s)
		}
	}
	firstGlobal := table.count()
	for i, s := range o.Symbols {
		if !s.local() {
			index[i] = table.add(s)
		}
	}
	symtab := w.addSymbols(table, firstGlobal)
	for i := range o.Sections {
		if len(o.Sections[i].Relocs) == 0 {
			continue
		}
		relocations, err := o.relocationSection(&o.Sections[i], w.sections[i], index)
		if err != nil {
			return nil, err
		}
		relocations.link, relocations.info = symtab, uint32(i+1)
		w.add(relocations)
	}
	return w.bytes(o.Target, elf.ET_REL, headerSize)
}

// relocationSection encodes a section's relocations. Outside HSA loaders expect each addend in its field.
func (o *Object) relocationSection(s *Section, written *fileSection, index []uint32) (*fileSection, error) {
	c := o.Target.class()
	f := &fileSection{name: ".rela" + s.Name, kind: elf.SHT_RELA, flags: elf.SHF_INFO_LINK, align: uint64(c), entrySize: relaSize}
	if o.Target.OS != HSA {
		f.name, f.kind, f.entrySize, written.data = ".rel"+s.Name, elf.SHT_REL, 2*uint64(c), slices.Clone(s.Data)
	}
	f.data = make([]byte, 0, len(s.Relocs)*relaSize)
	for _, r := range s.Relocs {
		if symbol := &o.Symbols[r.Symbol]; symbol.temporary() {
			r.Addend += int64(symbol.Value)
		}
		if f.kind == elf.SHT_RELA {
			f.data = appendRela(f.data, r.Offset, r.Kind, index[r.Symbol], r.Addend)
			continue
		}
		size, unused := r.Kind.size(), 64-8*r.Kind.size()
		if r.Addend<<unused>>unused != r.Addend {
			return nil, fmt.Errorf("the addend %d at %s+%#x does not fit its field", r.Addend, s.Name, r.Offset)
		}
		info := elf.R_INFO(index[r.Symbol], uint32(r.Kind))
		if c == class32 {
			info = uint64(elf.R_INFO32(index[r.Symbol], uint32(r.Kind)))
		}
		f.data = c.append(f.data, r.Offset, info)
		copy(written.data[r.Offset:][:size], le.AppendUint64(nil, uint64(r.Addend)))
	}
	return f, nil
}
