package emit

// This file writes DWARF 5's tree of functions and their inlined frames, as one compile unit.
// Variables and types are left out, as with -gline-tables-only.

import (
	"debug/dwarf"
	"encoding/binary"
	"slices"

	"github.com/wavepipe/wavepipe/internal/leaf/codeobject"
	"github.com/wavepipe/wavepipe/mir"
)

const (
	abbrevSection, infoSection  = ".debug_abbrev", ".debug_info"
	rangesSection, lineSection  = ".debug_rnglists", ".debug_line"
	dwarfVersion, addressSize   = 5, 8
	compileUnit, declaredInline = 1, 1

	formAddr, formData4, formString, formData1, formUdata, formRef4, formSecOffset = 1, 6, 8, 11, 15, 19, 23
	rangeEnd, rangeOffsets, rangeBase, rangeStartLength                            = 0, 4, 5, 7
)

// A debugSection is bytes, with fields that hold a label's address. Each section has a label at its start.
type debugSection struct {
	name   string
	data   []byte
	relocs []reloc
}

func sectionLabel(name string) string { return ".L" + name[1:] }

// newUnit starts a section with a length, which closeUnit fills in, and the version.
func newUnit(name string) *debugSection {
	return (&debugSection{name: name}).bytes(0, 0, 0, 0, dwarfVersion, 0)
}

func (s *debugSection) closeUnit() *debugSection {
	binary.LittleEndian.PutUint32(s.data, uint32(len(s.data)-4))
	return s
}

func (s *debugSection) bytes(b ...byte) *debugSection {
	s.data = append(s.data, b...)
	return s
}

func (s *debugSection) word(n int) *debugSection {
	s.data = binary.LittleEndian.AppendUint32(s.data, uint32(n))
	return s
}

func (s *debugSection) uleb(n int) *debugSection {
	s.data = binary.AppendUvarint(s.data, uint64(n))
	return s
}

func (s *debugSection) sleb(n int) *debugSection {
	for ; n < -64 || n >= 64; n >>= 7 {
		s.bytes(byte(n) | 0x80)
	}
	return s.bytes(byte(n) & 0x7f)
}

func (s *debugSection) text(text string) *debugSection {
	s.data = append(append(s.data, cString(text)...), 0)
	return s
}

func (s *debugSection) refer(kind codeobject.RelocKind, label string, addend int) *debugSection {
	s.relocs = append(s.relocs, reloc{uint64(len(s.data)), kind, label, int64(addend)})
	if kind == codeobject.Abs64 {
		s.word(0)
	}
	return s.word(0)
}

// The abbreviations.
const (
	unitEntry = iota + 1
	functionEntry
	mangledFunctionEntry
	originEntry
	mangledOriginEntry
	inlinedEntry
	inlinedLeafEntry
	leafFunctionEntry
	mangledLeafFunctionEntry
)

func abbreviations() *debugSection {
	type field struct {
		attr dwarf.Attr
		form byte
	}
	s := &debugSection{name: abbrevSection}
	define := func(code int, tag dwarf.Tag, children byte, groups ...[]field) {
		s.uleb(code).uleb(int(tag)).bytes(children)
		for _, f := range slices.Concat(groups...) {
			s.uleb(int(f.attr)).bytes(f.form)
		}
		s.bytes(0, 0)
	}
	linkage := []field{{dwarf.AttrLinkageName, formString}}
	declared := []field{{dwarf.AttrName, formString}, {dwarf.AttrDeclFile, formUdata}, {dwarf.AttrDeclLine, formUdata}}
	code, inline := []field{{dwarf.AttrLowpc, formAddr}, {dwarf.AttrHighpc, formData4}}, []field{{dwarf.AttrInline, formData1}}
	call := []field{
		{dwarf.AttrAbstractOrigin, formRef4}, {dwarf.AttrRanges, formSecOffset},
		{dwarf.AttrCallFile, formUdata}, {dwarf.AttrCallLine, formUdata}, {dwarf.AttrCallColumn, formUdata},
	}
	define(unitEntry, dwarf.TagCompileUnit, 1, []field{
		{dwarf.AttrProducer, formString}, {dwarf.AttrName, formString}, {dwarf.AttrCompDir, formString},
		{dwarf.AttrStmtList, formSecOffset}, {dwarf.AttrLowpc, formAddr}, {dwarf.AttrRanges, formSecOffset},
	})
	define(functionEntry, dwarf.TagSubprogram, 1, declared, code)
	define(mangledFunctionEntry, dwarf.TagSubprogram, 1, linkage, declared, code)
	define(originEntry, dwarf.TagSubprogram, 0, declared, inline)
	define(mangledOriginEntry, dwarf.TagSubprogram, 0, linkage, declared, inline)
	define(inlinedEntry, dwarf.TagInlinedSubroutine, 1, call)
	define(inlinedLeafEntry, dwarf.TagInlinedSubroutine, 0, call)
	define(leafFunctionEntry, dwarf.TagSubprogram, 0, declared, code)
	define(mangledLeafFunctionEntry, dwarf.TagSubprogram, 0, linkage, declared, code)
	return s.bytes(0)
}

// A frame is a scope that is a function or an inlined copy of one, with the code that it and its callees have.
type frame struct {
	ranges  [][2]int
	callees []uint32
}

// frames returns f's frames by the numbers of their scopes. Those that have no code are no one's callee.
func (e *emitter) frames(f *function) []frame {
	frames := make([]frame, len(f.scopes)+1)
	owner := make([]uint32, len(frames)) // the frame of each scope
	for i, s := range f.scopes {
		if owner[i+1] = uint32(i + 1); s.Function == "" && i > 0 {
			owner[i+1] = owner[s.Parent.Scope]
		}
	}
	for i := 0; i < len(f.rows); {
		start, end, scope := f.rows[i].code, len(f.code), owner[f.rows[i].Scope]
		for i++; i < len(f.rows) && owner[f.rows[i].Scope] == scope; {
			i++
		}
		if i < len(f.rows) {
			end = f.rows[i].code
		}
		for caller := uint32(0); scope > 1 && start < end; scope = caller {
			e.m.Budget.Spend(1)
			caller = owner[f.scopes[scope-1].Parent.Scope]
			ranges := frames[scope].ranges
			if len(ranges) == 0 {
				frames[caller].callees = append(frames[caller].callees, scope)
			}
			if last := len(ranges) - 1; last >= 0 && ranges[last][1] == start {
				ranges[last][1] = end
			} else {
				frames[scope].ranges = append(ranges, [2]int{start, end})
			}
		}
	}
	return frames
}

type infoWriter struct {
	info, ranges *debugSection
	// origins has the entry of each function that is inlined somewhere, by its scope without the parent.
	origins map[mir.SourceScope]int
}

// debugSections returns all but the line table, or nothing if no function has debug information.
func (e *emitter) debugSections() []*debugSection {
	if len(e.located) == 0 {
		return nil
	}
	w := infoWriter{newUnit(infoSection), newUnit(rangesSection).bytes(addressSize, 0).word(0), map[mir.SourceScope]int{}}
	w.info.bytes(compileUnit, addressSize).refer(codeobject.Abs32, sectionLabel(abbrevSection), 0)
	w.info.bytes(unitEntry).text("wavepipe").text(e.files[0].name).text(e.files[0].directory)
	w.info.refer(codeobject.Abs32, sectionLabel(lineSection), 0).word(0).word(0)
	w.info.refer(codeobject.Abs32, sectionLabel(rangesSection), len(w.ranges.data))
	for _, f := range e.located {
		w.ranges.bytes(rangeStartLength).refer(codeobject.Abs64, f.beginLabel(), 0).uleb(len(f.code))
	}
	w.ranges.bytes(rangeEnd)
	for _, f := range e.located {
		w.function(f, e.frames(f))
	}
	return []*debugSection{abbreviations(), w.info.bytes(0).closeUnit(), w.ranges.closeUnit()}
}

// declare starts the entry of a function by one of two abbreviations.
func (w *infoWriter) declare(f *function, scope int, plain, mangled byte) *debugSection {
	s := f.scopes[scope-1]
	if s.LinkageName != "" {
		w.info.bytes(mangled).text(s.LinkageName)
	} else {
		w.info.bytes(plain)
	}
	return w.info.text(s.Function).uleb(int(f.files[scope-1])).uleb(int(s.Line))
}

func originOf(s mir.SourceScope) mir.SourceScope {
	s.Parent = mir.Place{}
	return s
}

func (w *infoWriter) function(f *function, frames []frame) {
	for i, s := range f.scopes {
		if len(frames[i+1].ranges) > 0 && w.origins[originOf(s)] == 0 {
			w.origins[originOf(s)] = len(w.info.data)
			w.declare(f, i+1, originEntry, mangledOriginEntry).bytes(declaredInline)
		}
	}
	if len(frames[1].callees) > 0 {
		w.declare(f, 1, functionEntry, mangledFunctionEntry)
	} else {
		w.declare(f, 1, leafFunctionEntry, mangledLeafFunctionEntry)
	}
	w.info.refer(codeobject.Abs64, f.beginLabel(), 0).word(len(f.code))
	w.callees(f, frames, 1)
}

func (w *infoWriter) callees(f *function, frames []frame, caller uint32) {
	for _, scope := range frames[caller].callees {
		s, entry := f.scopes[scope-1], byte(inlinedEntry)
		if len(frames[scope].callees) == 0 {
			entry = inlinedLeafEntry
		}
		w.info.bytes(entry).word(w.origins[originOf(s)])
		w.info.refer(codeobject.Abs32, sectionLabel(rangesSection), len(w.ranges.data))
		w.info.uleb(int(f.files[s.Parent.Scope-1])).uleb(int(s.Parent.Line)).uleb(int(s.Parent.Col))
		w.ranges.bytes(rangeBase).refer(codeobject.Abs64, f.beginLabel(), 0)
		for _, r := range frames[scope].ranges {
			w.ranges.bytes(rangeOffsets).uleb(r[0]).uleb(r[1])
		}
		w.ranges.bytes(rangeEnd)
		w.callees(f, frames, scope)
	}
	if len(frames[caller].callees) > 0 {
		w.info.bytes(0)
	}
}
