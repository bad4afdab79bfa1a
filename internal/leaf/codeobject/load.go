package codeobject

import (
	"bytes"
	"debug/elf"
	"errors"
	"fmt"
	"strings"
)

// MaxImageSize limits the memory that a loaded code object may take.
const MaxImageSize = 1 << 30

// Image is a code object as it lies in memory, with its relocations applied.
type Image struct {
	Target   Target
	Sections []LoadedSection // in the order of the file; Unloaded ones have no address
	Symbols  []Symbol        // the defined ones, with addresses as their values
	Notes    []Note
	LDSSize  uint64 // what the InLDS symbols take, from local address 0
}

// LoadedSection is a section of an Image. A Zeroed one has its Data, too.
type LoadedSection struct {
	Name    string
	Kind    SectionKind
	Address uint64
	Data    []byte
}

// Symbol returns the symbol of that name, or nil.
func (m *Image) Symbol(name string) *Symbol {
	for i := range m.Symbols {
		if m.Symbols[i].Name == name {
			return &m.Symbols[i]
		}
	}
	return nil
}

// At returns the bytes from an address to the end of its section, or nil.
func (m *Image) At(address uint64) []byte {
	for _, s := range m.Sections {
		if s.Kind != Unloaded && address-s.Address < uint64(len(s.Data)) {
			return s.Data[address-s.Address:]
		}
	}
	return nil
}

// Metadata returns the HSA metadata, or nil if there is none.
// A file linked from several objects has several notes, whose kernels are joined.
func (m *Image) Metadata() (*Metadata, error) {
	var all *Metadata
	for _, n := range m.Notes {
		if m.Target.OS != HSA || n.Name != "AMDGPU" || n.Type != NoteMetadata {
			continue
		}
		one, err := DecodeMetadata(n.Data)
		if err != nil {
			return nil, err
		}
		if all == nil {
			all = one
		} else {
			all.Kernels = append(all.Kernels, one.Kernels...)
		}
	}
	return all, nil
}

type loader struct {
	Image
	file     *elf.File
	raw      []byte
	base     uint64
	end      uint64
	external map[string]uint64
	loaded   []int // for each section of the file, its index in Sections or -1
	got      LoadedSection
	gotSlots map[uint64]uint64
}

// Load loads a finished or a relocatable GCN code object at a page-aligned base address.
// Undefined symbols take their values from external; one that is missing gives an *UndefinedSymbolError.
func Load(file []byte, base uint64, external map[string]uint64) (*Image, error) {
	f, err := open(file)
	if err != nil {
		return nil, err
	}
	l := &loader{file: f, raw: file, base: base, external: external, gotSlots: map[uint64]uint64{}}
	const flagsField = 48
	if l.Target, err = targetOf(&f.FileHeader, le.Uint32(file[flagsField:])); err != nil {
		return nil, err
	}
	for _, step := range [...]func() error{l.loadSections, l.loadSymbols, l.relocate} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	return &l.Image, nil
}

func open(file []byte) (*elf.File, error) {
	switch {
	case len(file) == 0:
		return nil, errors.New("the file is empty; a code object is needed")
	case !bytes.HasPrefix(file, []byte(elf.ELFMAG)):
		return nil, errors.New("not a code object (an ELF file); make one with llc -filetype=hsaco")
	}
	f, err := elf.NewFile(bytes.NewReader(file))
	switch {
	case err != nil:
		return nil, fmt.Errorf("damaged ELF file: %w", err)
	case f.Machine != elf.EM_AMDGPU:
		return nil, fmt.Errorf("an ELF file for %s, not an AMDGPU code object", strings.TrimPrefix(f.Machine.String(), "EM_"))
	case f.Class != elf.ELFCLASS64 || f.Data != elf.ELFDATA2LSB:
		return nil, errors.New("not a 64-bit GCN code object")
	case f.Type != elf.ET_REL && f.Type != elf.ET_DYN:
		return nil, fmt.Errorf("an ELF file of type %s cannot be loaded", f.Type)
	}
	for _, s := range f.Sections {
		inFile := s.Type == elf.SHT_NOBITS || s.Offset <= uint64(len(file)) && s.FileSize <= uint64(len(file))-s.Offset
		packedTable := s.Type != elf.SHT_PROGBITS && (s.Flags&elf.SHF_COMPRESSED != 0 || strings.HasPrefix(s.Name, ".zdebug"))
		if !inFile || packedTable {
			return nil, fmt.Errorf("damaged ELF file: section %q cannot be read", s.Name)
		}
	}
	return f, nil
}

func (l *loader) contents(s *elf.Section) []byte { return l.raw[s.Offset:][:s.FileSize] }

func kindOf(s *elf.Section) SectionKind {
	switch {
	case s.Flags&elf.SHF_ALLOC == 0:
		return Unloaded
	case s.Type == elf.SHT_NOBITS:
		return Zeroed
	case s.Flags&elf.SHF_EXECINSTR != 0:
		return Code
	case s.Flags&elf.SHF_WRITE != 0:
		return Writable
	}
	return ReadOnly
}

func (l *loader) loadSections() error {
	l.loaded = make([]int, len(l.file.Sections))
	var total uint64
	for i, s := range l.file.Sections {
		l.loaded[i] = -1
		section := LoadedSection{Name: s.Name, Kind: kindOf(s)}
		switch {
		case s.Type == elf.SHT_NOTE:
			if err := l.readNotes(l.contents(s)); err != nil {
				return err
			}
			continue
		case s.Type != elf.SHT_PROGBITS && section.Kind != Zeroed:
			continue
		case section.Kind == Unloaded:
			section.Data = l.contents(s)
		default:
			at := s.Addr
			if l.file.Type == elf.ET_REL {
				at = alignUp(l.end, min(max(s.Addralign, pageSize), MaxImageSize))
			}
			if total += s.Size; at > MaxImageSize || s.Size > MaxImageSize-at || total > MaxImageSize {
				return fmt.Errorf("the code object needs more than the limit of %d bytes", MaxImageSize)
			}
			section.Address, section.Data, l.end = l.base+at, make([]byte, s.Size), max(l.end, at+s.Size)
			if section.Kind != Zeroed {
				copy(section.Data, l.contents(s))
			}
		}
		l.loaded[i], l.Sections = len(l.Sections), append(l.Sections, section)
	}
	l.got = LoadedSection{Name: ".got", Kind: ReadOnly, Address: l.base + alignUp(l.end, pageSize)}
	return nil
}

func (l *loader) readNotes(data []byte) error {
	for len(data) >= 12 {
		nameSize, size := uint64(le.Uint32(data)), uint64(le.Uint32(data[4:]))
		start := 12 + alignUp(nameSize, 4)
		if start+size > uint64(len(data)) {
			return errors.New("damaged ELF file: a note runs past its section")
		}
		name := strings.TrimRight(string(data[12:12+nameSize]), "\x00")
		l.Notes = append(l.Notes, Note{name, le.Uint32(data[8:]), data[start : start+size]})
		data = data[min(alignUp(start+size, 4), uint64(len(data))):]
	}
	return nil
}

// place returns a symbol with its address as its value, and with its section as the Image numbers it.
func (l *loader) place(s elf.Symbol) Symbol {
	symbol := Symbol{s.Name, SectionID(s.Section), elf.ST_BIND(s.Info), elf.ST_VISIBILITY(s.Other), elf.ST_TYPE(s.Info), s.Value, s.Size}
	if !symbol.inSection() {
		return symbol
	}
	if int(s.Section) >= len(l.loaded) || l.loaded[s.Section] < 0 {
		symbol.Section = Absolute
		return symbol
	}
	symbol.Section = SectionID(l.loaded[s.Section] + 1)
	if l.file.Type == elf.ET_REL {
		symbol.Value += l.Sections[l.loaded[s.Section]].Address
	} else {
		symbol.Value += l.base
	}
	return symbol
}

// table returns the symbols of a symbol table, without its null entry.
func (l *loader) table(read func() ([]elf.Symbol, error)) ([]Symbol, error) {
	raw, err := read()
	if err != nil && !errors.Is(err, elf.ErrNoSymbols) {
		return nil, fmt.Errorf("damaged ELF file: %w", err)
	}
	symbols := make([]Symbol, len(raw))
	l.LDSSize = 0
	for i, s := range raw {
		if symbols[i] = l.place(s); symbols[i].Section == InLDS {
			symbols[i].Value = alignUp(l.LDSSize, s.Value)
			l.LDSSize = symbols[i].Value + s.Size
		}
	}
	return symbols, nil
}

func (l *loader) loadSymbols() error {
	symbols, err := l.table(l.file.Symbols)
	if err == nil && len(symbols) == 0 {
		symbols, err = l.table(l.file.DynamicSymbols)
	}
	for _, s := range symbols {
		if s.Section != Undefined && s.Name != "" {
			l.Symbols = append(l.Symbols, s)
		}
	}
	return err
}

func (l *loader) relocate() error {
	var symbols []Symbol
	for _, s := range l.file.Sections {
		if s.Type != elf.SHT_RELA && s.Type != elf.SHT_REL {
			continue
		}
		origin, read := l.base, l.file.DynamicSymbols
		if l.file.Type == elf.ET_REL {
			if int(s.Info) >= len(l.loaded) || l.loaded[s.Info] < 0 || l.Sections[l.loaded[s.Info]].Kind == Unloaded {
				continue
			}
			origin, read = l.Sections[l.loaded[s.Info]].Address, l.file.Symbols
		} else if s.Flags&elf.SHF_ALLOC == 0 {
			continue
		}
		var err error
		if symbols == nil {
			if symbols, err = l.table(read); err != nil {
				return err
			}
		}
		size := relaSize
		if s.Type == elf.SHT_REL {
			size = relSize
		}
		for data := l.contents(s); len(data) >= size; data = data[size:] {
			if err = l.relocateOne(data[:size], origin, symbols); err != nil {
				return err
			}
		}
	}
	if len(l.got.Data) > 0 {
		l.Sections = append(l.Sections, l.got)
	}
	return nil
}

func (l *loader) relocateOne(entry []byte, origin uint64, symbols []Symbol) error {
	place, kind, index := origin+le.Uint64(entry), RelocKind(le.Uint32(entry[8:])), int(le.Uint32(entry[12:]))
	if kind == 0 {
		return nil
	}
	field := l.At(place)
	if uint64(len(field)) < kind.size() || index > len(symbols) {
		return fmt.Errorf("damaged ELF file: bad relocation at %#x", place-l.base)
	}
	var value, addend uint64
	switch {
	case len(entry) == relaSize:
		addend = le.Uint64(entry[16:])
	case kind.size() == 8:
		addend = le.Uint64(field)
	case kind.size() == 4:
		addend = uint64(int32(le.Uint32(field)))
	}
	if index > 0 {
		s := &symbols[index-1]
		if value = s.Value; s.Section == Undefined {
			var known bool
			if value, known = l.external[s.Name]; !known && s.Binding != elf.STB_WEAK {
				return &UndefinedSymbolError{s.Name}
			}
		}
	}
	if kind == relative64 {
		kind, value = Abs64, l.base
	}
	if kind.usesGOT() {
		value = l.gotEntry(value)
	}
	return kind.apply(field, value+addend, place)
}

// gotEntry returns the address of a GOT entry that holds value.
func (l *loader) gotEntry(value uint64) uint64 {
	at, ok := l.gotSlots[value]
	if !ok {
		at = uint64(len(l.got.Data))
		l.gotSlots[value], l.got.Data = at, le.AppendUint64(l.got.Data, value)
	}
	return l.got.Address + at
}
