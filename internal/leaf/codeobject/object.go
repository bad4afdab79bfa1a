package codeobject

import (
	"debug/elf"
	"fmt"
	"strings"

	"github.com/wavepipe/wavepipe/internal/leaf/table"
)

// Object is a code object before it is written.
type Object struct {
	Target   Target
	Sections []Section
	Symbols  []Symbol
	Notes    []Note
}

// SectionID names a section: n is Sections[n-1].
type SectionID uint16

// The places, other than sections, where a symbol can be.
const (
	Undefined SectionID = 0
	InLDS     SectionID = 0xff00 // local memory that a loader allocates; the symbol's Value is its alignment
	Absolute  SectionID = 0xfff1
)

// SectionKind says how a section is loaded.
type SectionKind uint8

// The kinds of section.
const (
	Code     SectionKind = iota // like .text
	ReadOnly                    // like .rodata
	Writable                    // like .data
	Zeroed                      // like .bss
	Unloaded                    // like .AMDGPU.config
)

// Section is a run of code or data.
type Section struct {
	Name   string
	Kind   SectionKind
	Align  uint64
	Data   []byte
	Size   uint64 // of a Zeroed section, which has no Data
	Relocs []Reloc
}

// SymbolID is an index into Symbols.
type SymbolID uint32

// SymbolKernel is the type of a kernel that starts with an amd_kernel_code_t header.
const SymbolKernel elf.SymType = 10

// Symbol names a place. Local symbols whose names start with ".L" are left out of files.
type Symbol struct {
	Name        string
	Section     SectionID
	Binding     elf.SymBind
	Visibility  elf.SymVis
	Type        elf.SymType
	Value, Size uint64
}

// RelocKind is an R_AMDGPU relocation type.
type RelocKind uint32

// The relocation types. S is the symbol, A the addend, P the field's own address and G the symbol's GOT entry.
const (
	Abs32Lo      RelocKind = 1  // low half of S + A
	Abs32Hi      RelocKind = 2  // high half of S + A
	Abs64        RelocKind = 3  // S + A
	Rel32        RelocKind = 4  // S + A - P
	Rel64        RelocKind = 5  // S + A - P
	Abs32        RelocKind = 6  // S + A
	GOTPCRel     RelocKind = 7  // G + A - P
	GOTPCRel32Lo RelocKind = 8  // low half of G + A - P
	GOTPCRel32Hi RelocKind = 9  // high half of G + A - P
	Rel32Lo      RelocKind = 10 // low half of S + A - P
	Rel32Hi      RelocKind = 11 // high half of S + A - P
	relative64   RelocKind = 13 // load address + A
	Rel16        RelocKind = 14 // (S + A - P - 4) / 4, for a branch
)

// Reloc is a field of a section that depends on a symbol's address.
type Reloc struct {
	Offset uint64
	Kind   RelocKind
	Symbol SymbolID
	Addend int64
}

// The types of note.
const (
	NoteISAName  = 11
	NoteMetadata = 32
)

// Note is an ELF note.
type Note struct {
	Name string
	Type uint32
	Data []byte
}

// UndefinedSymbolError reports a symbol that the code uses and nothing defines.
type UndefinedSymbolError struct{ Name string }

func (e *UndefinedSymbolError) Error() string { return fmt.Sprintf("undefined symbol %q", e.Name) }

// AddSection adds a section.
func (o *Object) AddSection(s Section) SectionID {
	o.Sections = append(o.Sections, s)
	return SectionID(min(len(o.Sections), int(InLDS)-1)) // the writers refuse that many
}

// Section returns a section. The pointer holds until the next AddSection.
func (o *Object) Section(id SectionID) *Section { return &o.Sections[id-1] }

// AddSymbol adds a symbol.
func (o *Object) AddSymbol(s Symbol) SymbolID {
	o.Symbols = table.Append(o.Symbols, s)
	return SymbolID(len(o.Symbols) - 1)
}

// AddDescriptor appends a kernel's descriptor to a section, with its symbol and its relocation. As an
// assembler does, it makes a visible kernel protected, so that the entry offset is known when linking.
func (o *Object) AddDescriptor(id SectionID, kernel SymbolID, d *Descriptor) SymbolID {
	s, code := o.Section(id), &o.Symbols[kernel]
	at := alignUp(uint64(len(s.Data)), DescriptorSize)
	s.Align, s.Data = max(s.Align, DescriptorSize), d.Append(padTo(table.Spare(s.Data, 2*DescriptorSize), at), o.Target)
	s.Relocs = table.Append(s.Relocs, Reloc{at + DescriptorEntryField, Rel64, kernel, DescriptorEntryField})
	symbol := Symbol{code.Name + DescriptorSuffix, id, code.Binding, code.Visibility, elf.STT_OBJECT, at, DescriptorSize}
	if code.Visibility == elf.STV_DEFAULT {
		code.Visibility = elf.STV_PROTECTED
	}
	return o.AddSymbol(symbol)
}

func (s *Section) size() uint64 {
	if s.Kind == Zeroed {
		return s.Size
	}
	return uint64(len(s.Data))
}

func (s *Symbol) inSection() bool { return s.Section != Undefined && s.Section < InLDS }
func (s *Symbol) local() bool     { return s.Binding == elf.STB_LOCAL && s.Section != Undefined }
func (s *Symbol) temporary() bool {
	return s.local() && s.inSection() && strings.HasPrefix(s.Name, ".L")
}

func (k RelocKind) size() uint64 {
	switch k {
	case Abs64, Rel64, relative64:
		return 8
	case Rel16:
		return 2
	}
	return 4
}

func (k RelocKind) usesGOT() bool  { return k == GOTPCRel || k == GOTPCRel32Lo || k == GOTPCRel32Hi }
func (k RelocKind) absolute() bool { return k == Abs32Lo || k == Abs32Hi || k == Abs32 || k == Abs64 }

// apply fills in a field that lies at place. The value is S + A, or G + A.
func (k RelocKind) apply(field []byte, value, place uint64) error {
	if !k.absolute() {
		value -= place
	}
	switch k {
	case Abs64, Rel64:
		le.PutUint64(field, value)
	case Abs32Hi, Rel32Hi, GOTPCRel32Hi:
		le.PutUint32(field, uint32(value>>32))
	case Abs32Lo, Abs32, Rel32, Rel32Lo, GOTPCRel, GOTPCRel32Lo:
		le.PutUint32(field, uint32(value))
	case Rel16:
		words := (int64(value) - 4) / 4
		if words != int64(int16(words)) {
			return fmt.Errorf("the branch at %#x cannot reach its target", place)
		}
		le.PutUint16(field, uint16(words))
	default:
		return fmt.Errorf("unknown relocation type %d", k)
	}
	return nil
}

// check makes sure that every index and offset is in range.
func (o *Object) check() error {
	const maxSections = 30000 // each may get a relocation section, and all must be below InLDS
	if len(o.Sections) > maxSections {
		return fmt.Errorf("%d sections are more than the limit of %d", len(o.Sections), maxSections)
	}
	for i := range o.Symbols {
		s := &o.Symbols[i]
		if s.inSection() && int(s.Section) > len(o.Sections) {
			return fmt.Errorf("symbol %q is in section %d, which does not exist", s.Name, s.Section)
		}
		if strings.IndexByte(s.Name, 0) >= 0 {
			return fmt.Errorf("symbol %q has a zero byte, which ELF cannot hold", s.Name)
		}
	}
	for i := range o.Sections {
		s := &o.Sections[i]
		if s.Align&(s.Align-1) != 0 || s.Align > 1<<30 {
			return fmt.Errorf("section %s has the bad alignment %d", s.Name, s.Align)
		}
		for _, r := range s.Relocs {
			size := uint64(len(s.Data))
			if int(r.Symbol) >= len(o.Symbols) || r.Offset > size || r.Kind.size() > size-r.Offset {
				return fmt.Errorf("section %s has a bad relocation at %#x", s.Name, r.Offset)
			}
		}
	}
	return nil
}

func padTo(b []byte, size uint64) []byte { return append(b, make([]byte, size-uint64(len(b)))...) }
