package gcn

import (
	"bytes"
	"cmp"
	"debug/dwarf"
	"debug/elf"
	"encoding/binary"
	"fmt"
	"path"
	"slices"
	"sort"
	"strings"

	"github.com/wavepipe/wavepipe/sim/internal/machine"
)

// debugInfo is what DWARF says of the code. The zero value says nothing.
type debugInfo struct {
	data *dwarf.Data
	base uint64    // what its addresses count from
	rows []lineRow // where each run of a source line's code starts, in order
}

type lineRow struct {
	address uint64
	machine.Source
}

func (d *debugInfo) at(address uint64) machine.Source {
	if i := sort.Search(len(d.rows), func(i int) bool { return d.rows[i].address > address }); i > 0 {
		return d.rows[i-1].Source
	}
	return machine.Source{}
}

// inlinedAt returns the calls through which the code at an address was inlined, the innermost first.
func (d *debugInfo) inlinedAt(address uint64) (calls []machine.Source) {
	if d.data == nil {
		return nil
	}
	var unit *dwarf.Entry
	var lines *dwarf.LineReader
	for entries := d.data.Reader(); ; {
		entry, err := entries.Next()
		if entry == nil || err != nil {
			slices.Reverse(calls)
			return calls
		}
		if entry.Tag == dwarf.TagCompileUnit {
			unit = entry
			lines, _ = d.data.LineReader(unit)
		}
		if entry.Tag != dwarf.TagInlinedSubroutine || lines == nil {
			continue
		}
		ranges, _ := d.data.Ranges(entry)
		file, _ := entry.Val(dwarf.AttrCallFile).(int64)
		line, _ := entry.Val(dwarf.AttrCallLine).(int64)
		holds := slices.ContainsFunc(ranges, func(r [2]uint64) bool { return r[0] <= address-d.base && address-d.base < r[1] })
		if files := lines.Files(); holds && uint64(file) < uint64(len(files)) && files[file] != nil {
			calls = append(calls, machine.Source{File: fileName(unit, files[file]), Line: int(line)})
		}
	}
}

// fileName returns a file's path. In version 5, debug/dwarf puts the unit's folder even before a path that is absolute.
func fileName(unit *dwarf.Entry, file *dwarf.LineFile) string {
	if name, _ := unit.Val(dwarf.AttrName).(string); path.IsAbs(name) && strings.HasSuffix(file.Name, name) {
		return name
	}
	return file.Name
}

// sourcePlace names an address by its function, and by its source line if that is known.
func (p *Program) sourcePlace(address uint64) string {
	if s := p.debug().at(address); s.Line > 0 {
		return fmt.Sprintf("%s, %s:%d", p.place(address), s.File, s.Line)
	}
	return p.place(address)
}

// readDebugInfo reads the DWARF line tables. Debug information that cannot be read is as none.
func (p *Program) readDebugInfo(file []byte) *debugInfo {
	d := new(debugInfo)
	f, err := elf.NewFile(bytes.NewReader(file))
	if err != nil {
		return d
	}
	sections := p.debugSections(f)
	data, err := dwarf.New(sections["abbrev"], nil, nil, sections["info"], sections["line"], nil, sections["ranges"], sections["str"])
	if err != nil {
		return d
	}
	d.data, d.base = data, pick[uint64](f.Type == elf.ET_REL, 0, imageBase)
	for name, contents := range sections {
		_ = data.AddSection(".debug_"+name, contents) // it takes those of version 5, and ignores the rest
	}
	for units := data.Reader(); ; units.SkipChildren() {
		unit, err := units.Next()
		if unit == nil || err != nil {
			break
		}
		lines, _ := data.LineReader(unit)
		for row := (dwarf.LineEntry{}); lines != nil && lines.Next(&row) == nil; {
			next := lineRow{address: d.base + row.Address}
			if !row.EndSequence && row.File != nil {
				next.Source = machine.Source{File: fileName(unit, row.File), Line: row.Line}
			}
			d.rows = append(d.rows, next)
		}
	}
	// The end of one sequence may be where another starts.
	slices.SortStableFunc(d.rows, func(a, b lineRow) int {
		return cmp.Or(cmp.Compare(a.address, b.address), cmp.Compare(b2u(a.File != ""), b2u(b.File != "")))
	})
	return d
}

// debugSections returns the contents of the DWARF sections. debug/elf cannot relocate those of this machine.
func (p *Program) debugSections(f *elf.File) map[string][]byte {
	const abs64, abs32 = 3, 6
	sections := map[string][]byte{}
	for _, s := range f.Sections {
		if name, ok := strings.CutPrefix(s.Name, ".debug_"); ok && s.Size <= 1<<30 {
			sections[name], _ = s.Data()
		}
	}
	symbols, _ := f.Symbols()
	for _, s := range f.Sections {
		name, ok := strings.CutPrefix(s.Name, ".rela.debug_")
		for entries := s.Open(); ok; {
			var r elf.Rela64
			if binary.Read(entries, le, &r) != nil || elf.R_SYM64(r.Info)-1 >= uint32(len(symbols)) {
				break
			}
			symbol, size := symbols[elf.R_SYM64(r.Info)-1], map[uint32]uint64{abs64: 8, abs32: 4}[elf.R_TYPE64(r.Info)]
			if to := sections[name]; r.Off < uint64(len(to)) && size <= uint64(len(to))-r.Off {
				putLittleEndian(to[r.Off:][:size], p.addressOf(f, symbol.Section)+symbol.Value+uint64(r.Addend))
			}
		}
	}
	return sections
}

func (p *Program) addressOf(f *elf.File, index elf.SectionIndex) uint64 {
	for _, s := range p.image.Sections {
		if int(index) < len(f.Sections) && s.Name == f.Sections[index].Name {
			return s.Address
		}
	}
	return 0
}
