package codeobject

import (
	"debug/elf"
	"fmt"
	"slices"
)

const (
	pageSize         = 0x1000
	dynamicEntrySize = 16
)

// The loaded segments, in the order of their addresses.
const (
	readSegment = iota
	codeSegment
	relroSegment // written by the loader alone
	dataSegment
	segmentCount
)

// linker makes a shared object of one Object. It sizes every table first, then assigns addresses,
// and fills the tables in last.
type linker struct {
	*Object
	elfWriter
	placed   []*fileSection // for each of the Object's sections
	index    []uint32       // likewise, its index in the file
	groups   [segmentCount][]*fileSection
	exported []SymbolID // .dynsym after its null entry
	dynIndex []uint32   // by symbol
	gotSlot  map[SymbolID]uint64
	relative int // the number of dynamic relocations that name no symbol
	symbolic int

	note, dynsym, gnuHash, hash, dynstr, rela, dynamic, got *fileSection
}

// Loadable writes the object as a finished code object: a shared ELF file that a runtime loads.
// A symbol that is used, not defined and not weak gives an *UndefinedSymbolError.
func (o *Object) Loadable() ([]byte, error) {
	if err := o.check(); err != nil {
		return nil, err
	}
	l := &linker{Object: o, gotSlot: map[SymbolID]uint64{}}
	if err := l.scanRelocations(); err != nil {
		return nil, err
	}
	l.chooseExports()
	l.arrange()
	end := l.assignAddresses()
	l.fillSymbols()
	l.dynamic.data = l.dynamicEntries()
	if err := l.relocate(); err != nil {
		return nil, err
	}
	return l.bytes(o.Target, elf.ET_DYN, end)
}

func (s *Symbol) visible() bool {
	return !s.local() && (s.Visibility == elf.STV_DEFAULT || s.Visibility == elf.STV_PROTECTED)
}

// preemptible reports whether the loader decides what the symbol stands for.
func (s *Symbol) preemptible() bool { return !s.local() && s.Visibility == elf.STV_DEFAULT }

func (l *linker) scanRelocations() error {
	for i := range l.Sections {
		section := &l.Sections[i]
		for _, r := range section.Relocs {
			s := &l.Symbols[r.Symbol]
			switch {
			case s.Section == Undefined && s.Binding != elf.STB_WEAK, s.Section == InLDS:
				return &UndefinedSymbolError{s.Name}
			case section.Kind == Unloaded:
			case r.Kind.usesGOT():
				if _, ok := l.gotSlot[r.Symbol]; !ok {
					l.gotSlot[r.Symbol] = uint64(len(l.gotSlot)) * 8
					l.countDynamic(s)
				}
			case r.Kind == Abs64:
				l.countDynamic(s)
			case r.Kind.absolute() && s.inSection():
				return fmt.Errorf("a loadable code object cannot hold the address of %q in 32-bit fields", s.Name)
			}
		}
	}
	return nil
}

func (l *linker) countDynamic(s *Symbol) {
	if s.preemptible() {
		l.symbolic++
	} else if s.inSection() {
		l.relative++
	}
}

// chooseExports orders .dynsym as the GNU hash table needs it: undefined symbols, then the rest by bucket.
func (l *linker) chooseExports() {
	var defined []SymbolID
	hashes := make([]uint32, len(l.Symbols))
	for i := range l.Symbols {
		switch s := &l.Symbols[i]; {
		case !s.visible() || s.Section == InLDS:
		case s.Section != Undefined:
			defined, hashes[i] = append(defined, SymbolID(i)), gnuHashOf(s.Name)
		case s.Binding == elf.STB_WEAK:
			l.exported = append(l.exported, SymbolID(i))
		}
	}
	buckets := uint32(max(len(defined)/4, 1))
	slices.SortStableFunc(defined, func(a, b SymbolID) int { return int(hashes[a]%buckets) - int(hashes[b]%buckets) })
	sorted := make([]uint32, len(defined))
	for i, id := range defined {
		sorted[i] = hashes[id]
	}
	gnuHash := gnuHashTable(sorted, buckets, uint32(len(l.exported)+1))
	l.exported = append(l.exported, defined...)
	l.dynIndex = make([]uint32, len(l.Symbols))
	names, nameBytes := make([]string, len(l.exported)), 1
	for i, id := range l.exported {
		l.dynIndex[id], names[i] = uint32(i+1), l.Symbols[id].Name
		nameBytes += len(names[i]) + 1
	}
	l.dynsym = &fileSection{name: ".dynsym", kind: elf.SHT_DYNSYM, size: uint64(len(names)+1) * symbolSize,
		align: 8, entrySize: symbolSize, info: 1}
	l.gnuHash = &fileSection{name: ".gnu.hash", kind: elf.SHT_GNU_HASH, data: gnuHash, align: 8}
	l.hash = &fileSection{name: ".hash", kind: elf.SHT_HASH, data: sysvHashTable(names), align: 4, entrySize: 4}
	l.dynstr = &fileSection{name: ".dynstr", kind: elf.SHT_STRTAB, size: uint64(nameBytes)}
}

func (l *linker) addLoaded(segment int, s *fileSection) uint32 {
	s.flags |= elf.SHF_ALLOC
	if segment >= relroSegment {
		s.flags |= elf.SHF_WRITE
	}
	l.groups[segment] = append(l.groups[segment], s)
	return l.add(s)
}

// addOwn adds those of the Object's sections that belong in a segment, or in none if that is segmentCount.
func (l *linker) addOwn(segment int, kind SectionKind) {
	for i := range l.Sections {
		s := &l.Sections[i]
		if s.loadedKind() != kind {
			continue
		}
		l.placed[i] = s.fileSection()
		if len(s.Relocs) > 0 {
			l.placed[i].data = slices.Clone(s.Data)
		}
		if segment == segmentCount {
			l.index[i] = l.add(l.placed[i])
		} else {
			l.index[i] = l.addLoaded(segment, l.placed[i])
		}
	}
}

// relocatedReadOnly is the kind of constant data that holds addresses, which the loader must write.
const relocatedReadOnly = Unloaded + 1

func (s *Section) loadedKind() SectionKind {
	if s.Name == ".data.rel.ro" && s.Kind == Writable ||
		s.Kind == ReadOnly && slices.ContainsFunc(s.Relocs, func(r Reloc) bool { return r.Kind == Abs64 }) {
		return relocatedReadOnly
	}
	return s.Kind
}

func (l *linker) arrange() {
	l.placed, l.index = make([]*fileSection, len(l.Sections)), make([]uint32, len(l.Sections))
	if len(l.Notes) > 0 {
		l.note = l.noteSection()
		l.addLoaded(readSegment, l.note)
	}
	dynsym := l.addLoaded(readSegment, l.dynsym)
	l.addLoaded(readSegment, l.gnuHash)
	l.addLoaded(readSegment, l.hash)
	dynstr := l.addLoaded(readSegment, l.dynstr)
	l.dynsym.link, l.gnuHash.link, l.hash.link = dynstr, dynsym, dynsym
	l.rela = &fileSection{name: ".rela.dyn", kind: elf.SHT_RELA, size: uint64(l.relative+l.symbolic) * relaSize,
		align: 8, entrySize: relaSize, link: dynsym}
	if l.rela.size > 0 {
		l.addLoaded(readSegment, l.rela)
	}
	l.addOwn(readSegment, ReadOnly)
	l.addOwn(codeSegment, Code)
	l.addOwn(relroSegment, relocatedReadOnly)
	l.dynamic = &fileSection{name: ".dynamic", kind: elf.SHT_DYNAMIC, data: l.dynamicEntries(), align: 8,
		entrySize: dynamicEntrySize, link: dynstr}
	l.addLoaded(relroSegment, l.dynamic)
	l.got = &fileSection{name: ".got", kind: elf.SHT_PROGBITS, data: make([]byte, 8*len(l.gotSlot)), align: 8}
	if len(l.gotSlot) > 0 {
		l.addLoaded(relroSegment, l.got)
	}
	l.addOwn(dataSegment, Writable)
	l.addOwn(dataSegment, Zeroed)
	l.addOwn(segmentCount, Unloaded)
}

// assignAddresses lays the segments out, each on pages of its own but with no gap in the file.
// It returns where they end in the file.
func (l *linker) assignAddresses() uint64 {
	headers := uint64(4 + bit(l.note != nil)) // PHDR, DYNAMIC, GNU_RELRO, GNU_STACK and NOTE
	for _, group := range l.groups {
		headers += uint64(bit(len(group) > 0))
	}
	l.segments = make([]elf.Prog64, 0, headers)
	headers *= programHeaderSize
	segment := func(kind elf.ProgType, flags elf.ProgFlag, offset, address, inFile, size, align uint64) elf.Prog64 {
		p := elf.Prog64{Type: uint32(kind), Flags: uint32(flags), Off: offset, Vaddr: address, Filesz: inFile, Memsz: size, Align: align}
		l.segments = append(l.segments, p)
		return p
	}
	segment(elf.PT_PHDR, elf.PF_R, headerSize, headerSize, headers, headers, 8)
	const writable = elf.PF_R | elf.PF_W
	var relro elf.Prog64
	offset, address := headerSize+headers, headerSize+headers
	for i, flags := range [...]elf.ProgFlag{elf.PF_R, elf.PF_R | elf.PF_X, writable, writable} {
		group := l.groups[i]
		if len(group) == 0 {
			continue
		}
		align := uint64(pageSize)
		for _, s := range group {
			align = max(align, s.align)
		}
		var firstOffset, first uint64
		if i != readSegment {
			offset = alignUp(offset, group[0].align)
			address = alignUp(address, align) + offset%align
			firstOffset, first = offset, address
		}
		for _, s := range group {
			s.address, s.offset = alignUp(address, s.align), offset
			address = s.address + s.size
			if s.kind != elf.SHT_NOBITS {
				s.offset = firstOffset + s.address - first
				offset = s.offset + s.size
			}
		}
		if p := segment(elf.PT_LOAD, flags, firstOffset, first, offset-firstOffset, address-first, align); i == relroSegment {
			relro = p
		}
	}
	segment(elf.PT_DYNAMIC, writable, l.dynamic.offset, l.dynamic.address, l.dynamic.size, l.dynamic.size, 8)
	segment(elf.PT_GNU_RELRO, elf.PF_R, relro.Off, relro.Vaddr, relro.Filesz, relro.Memsz, 1)
	segment(elf.PT_GNU_STACK, writable, 0, 0, 0, 0, 0)
	if l.note != nil {
		segment(elf.PT_NOTE, elf.PF_R, l.note.offset, l.note.address, l.note.size, l.note.size, 4)
	}
	return offset
}

func (l *linker) dynamicEntries() []byte {
	const mostEntries = 11
	b := make([]byte, 0, mostEntries*dynamicEntrySize)
	put := func(tag elf.DynTag, value uint64) { b = class64.append(b, uint64(tag), value) }
	if l.rela.size > 0 {
		put(elf.DT_RELA, l.rela.address)
		put(elf.DT_RELASZ, l.rela.size)
		put(elf.DT_RELAENT, relaSize)
	}
	if l.relative > 0 {
		put(elf.DT_RELACOUNT, uint64(l.relative))
	}
	put(elf.DT_SYMTAB, l.dynsym.address)
	put(elf.DT_SYMENT, symbolSize)
	put(elf.DT_STRTAB, l.dynstr.address)
	put(elf.DT_STRSZ, l.dynstr.size)
	put(elf.DT_GNU_HASH, l.gnuHash.address)
	put(elf.DT_HASH, l.hash.address)
	put(elf.DT_NULL, 0)
	return b
}

// linked returns a symbol with its address and section index in the file.
func (l *linker) linked(id SymbolID) Symbol {
	s := l.Symbols[id]
	if s.inSection() {
		s.Value += l.placed[s.Section-1].address
		s.Section = SectionID(l.index[s.Section-1])
	}
	return s
}

func (l *linker) fillSymbols() {
	dynamic, all := newSymbolTable(class64, len(l.exported)), newSymbolTable(class64, len(l.Symbols))
	for i := range l.Symbols {
		if s := l.linked(SymbolID(i)); !s.visible() && !s.temporary() && s.Section != Undefined && s.Type != elf.STT_SECTION {
			s.Binding = elf.STB_LOCAL
			all.add(s)
		}
	}
	firstGlobal := all.count()
	for _, id := range l.exported {
		dynamic.add(l.linked(id))
		all.add(l.linked(id))
	}
	l.dynsym.data, l.dynstr.data = dynamic.entries, dynamic.names
	l.addSymbols(all, firstGlobal)
}

func (l *linker) relocate() error {
	var relative, symbolic []byte
	// pointer makes the eight bytes at place hold an address once the file is loaded.
	pointer := func(field []byte, place uint64, id SymbolID, addend int64) {
		switch s := l.linked(id); {
		case s.preemptible():
			symbolic = appendRela(symbolic, place, Abs64, l.dynIndex[id], addend)
		case s.inSection():
			relative = appendRela(relative, place, relative64, 0, int64(s.Value)+addend)
		default:
			le.PutUint64(field, s.Value+uint64(addend))
		}
	}
	slots := make([]SymbolID, len(l.gotSlot))
	for id, at := range l.gotSlot {
		slots[at/8] = id
	}
	for i, id := range slots {
		pointer(l.got.data[8*i:], l.got.address+8*uint64(i), id, 0)
	}
	for i, placed := range l.placed {
		for _, r := range l.Sections[i].Relocs {
			field, place, target := placed.data[r.Offset:], placed.address+r.Offset, l.linked(r.Symbol).Value
			if r.Kind == Abs64 && l.Sections[i].Kind != Unloaded {
				pointer(field, place, r.Symbol, r.Addend)
				continue
			}
			if r.Kind.usesGOT() {
				target = l.got.address + l.gotSlot[r.Symbol]
			}
			if err := r.Kind.apply(field, target+uint64(r.Addend), place); err != nil {
				return err
			}
		}
	}
	l.rela.data = append(relative, symbolic...)
	return nil
}
