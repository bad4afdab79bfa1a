// Package r600 runs the objects of the Evergreen chips.
package r600

import (
	"bytes"
	"cmp"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/wavepipe/wavepipe/isa/r600"
)

// Program is a loaded object.
type Program struct {
	chip    r600.Chip
	text    []byte
	kernels []kernel
}

type kernel struct {
	name                  string
	start, size           uint64
	gprs, stack, ldsBytes uint32
}

// Recognizes reports whether a file is an object of the R600 family, which alone has 32-bit ELF files.
func Recognizes(file []byte) bool {
	return len(file) >= 52 && bytes.HasPrefix(file, []byte(elf.ELFMAG+"\x01")) && elf.Machine(binary.LittleEndian.Uint16(file[18:])) == elf.EM_AMDGPU
}

// Load reads an object that Recognizes accepts.
func Load(file []byte) (*Program, error) {
	object, err := elf.NewFile(bytes.NewReader(file))
	if err != nil {
		return nil, fmt.Errorf("not a valid ELF file: %w", err)
	}
	chips, machine := r600.Chips(), uint32(file[36])
	chip := slices.IndexFunc(chips, func(c r600.Chip) bool { return c.Machine == machine })
	if chip < 0 {
		return nil, fmt.Errorf("the object is for R600 chip %#x, and only the Evergreen chips can be run", machine)
	}
	p := &Program{chip: chips[chip]}
	symbols, err := object.Symbols()
	if err != nil {
		return nil, err
	}
	if p.text, err = contents(object, ".text"); err != nil {
		return nil, err
	}
	if err := p.relocate(object, symbols); err != nil {
		return nil, err
	}
	return p, p.findKernels(object, symbols)
}

func contents(object *elf.File, name string) ([]byte, error) {
	if section := object.Section(name); section != nil {
		return section.Data()
	}
	return nil, nil
}

// relocate puts the text at address 0 of the code buffer.
func (p *Program) relocate(object *elf.File, symbols []elf.Symbol) error {
	const abs32 = 6
	entries, err := contents(object, ".rel.text")
	for ; len(entries) >= 8; entries = entries[8:] {
		at, info := uint64(binary.LittleEndian.Uint32(entries)), binary.LittleEndian.Uint32(entries[4:])
		index := int(elf.R_SYM32(info)) - 1
		if elf.R_TYPE32(info) != abs32 || index < 0 || index >= len(symbols) || at+4 > uint64(len(p.text)) {
			return fmt.Errorf("the relocation at %#x is not valid", at)
		}
		s := symbols[index]
		if int(s.Section) >= len(object.Sections) || object.Sections[s.Section].Name != ".text" {
			return fmt.Errorf("the symbol '%s' is not in the text section, so the code cannot reach it", s.Name)
		}
		binary.LittleEndian.PutUint32(p.text[at:], binary.LittleEndian.Uint32(p.text[at:])+uint32(s.Value))
	}
	return err
}

// findKernels pairs the functions, in the order of their addresses, with the entries of the config section.
func (p *Program) findKernels(object *elf.File, symbols []elf.Symbol) error {
	config, err := contents(object, ".AMDGPU.config")
	if err != nil {
		return err
	}
	for _, s := range symbols {
		if elf.ST_TYPE(s.Info) != elf.STT_FUNC {
			continue
		}
		if s.Value+s.Size > uint64(len(p.text)) {
			return fmt.Errorf("the function '%s' lies outside the text section", s.Name)
		}
		p.kernels = append(p.kernels, kernel{name: s.Name, start: s.Value, size: s.Size})
	}
	slices.SortFunc(p.kernels, func(a, b kernel) int { return cmp.Compare(a.start, b.start) })
	for i := range p.kernels {
		var words [6]uint32
		n, err := binary.Decode(config, binary.LittleEndian, &words)
		if err != nil || words[0] != r600.ConfigResources || words[4] != r600.ConfigLDS || words[5] > r600.LDSBytes/4 || words[1]&0xff > r600.GPRs {
			return errors.New("the .AMDGPU.config section does not describe every function as a kernel that fits the chip")
		}
		k := &p.kernels[i]
		k.gprs, k.stack, k.ldsBytes, config = words[1]&0xff, words[1]>>8&0xff, 4*words[5], config[n:]
	}
	return nil
}

// Chip returns the name of the processor.
func (p *Program) Chip() string { return p.chip.Name }

// Kernels returns the names of the kernels.
func (p *Program) Kernels() (names []string) {
	for _, k := range p.kernels {
		names = append(names, k.name)
	}
	return names
}
