package emit

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"strconv"
	"strings"

	"github.com/wavepipe/wavepipe/internal/leaf/codeobject"
	"github.com/wavepipe/wavepipe/mir"
)

// A row says from where in a function's code, and in its text, the instructions have a place in the source.
type row struct {
	code, text int
	mir.Place
}

// lines is what a function adds to the debug sections. Without debug information it has no scopes.
type lines struct {
	scopes []mir.SourceScope
	rows   []row
	files  []uint32 // of each scope, in the module's table
}

// locate starts a row if the instruction that is about to be put comes from another place than the last.
func (a *assembler) locate(in *mir.Inst) {
	at, rows := a.f.Source.Place(in.Loc), a.rows
	at.Scope = max(at.Scope, 1)
	if last := len(rows) - 1; rows[last].code == len(a.code) {
		rows = rows[:last]
	}
	if len(rows) == 0 || rows[len(rows)-1].Place != at {
		rows = append(rows, row{len(a.code), len(a.text), at})
	}
	a.rows = rows
}

func (a *assembler) startLines() {
	if a.rows = a.rows[:0]; len(a.f.Source.Scopes) > 0 {
		a.rows = append(a.rows, row{Place: mir.Place{Scope: 1, Line: a.f.Source.Scopes[0].Line}})
	}
}

type sourceFile struct{ directory, name string }

// numberFiles makes the module's table of source files. The first is the compile unit's.
func (e *emitter) numberFiles() {
	numbers := map[sourceFile]uint32{}
	for _, f := range e.funcs {
		if f == nil || len(f.scopes) == 0 {
			continue
		}
		e.located = append(e.located, f)
		for _, s := range f.scopes {
			file := sourceFile{s.Directory, s.File}
			if _, known := numbers[file]; !known {
				numbers[file], e.files = uint32(len(e.files)), append(e.files, file)
			}
			f.files = append(f.files, numbers[file])
		}
	}
	for i := range e.files {
		e.files[i] = sourceFile{cString(e.files[i].directory), cmp.Or(cString(e.files[i].name), "<unknown>")}
	}
}

// cString cuts text where DWARF's readers would.
func cString(text string) string {
	text, _, _ = strings.Cut(text, "\x00")
	return text
}

func (f *function) beginLabel() string { return ".Lfunc_begin" + strconv.Itoa(f.index) }

// appendFiles writes the directives from which, with those of appendCode, an assembler makes the line table.
func (e *emitter) appendFiles(b []byte) []byte {
	for i, file := range e.files {
		b = appendString(fmt.Appendf(b, "\t.file\t%d ", i), file.directory)
		b = append(appendString(append(b, ' '), file.name), '\n')
	}
	return b
}

func appendString(b []byte, text string) []byte {
	b = append(b, '"')
	for _, c := range []byte(text) {
		if c < ' ' || c > '~' || c == '"' || c == '\\' {
			b = append(b, '\\', '0'+c>>6, '0'+c>>3&7, '0'+c&7)
		} else {
			b = append(b, c)
		}
	}
	return append(b, '"')
}

func (f *function) appendCode(b []byte) []byte {
	if len(f.rows) > 0 {
		b = append(append(b, f.beginLabel()...), ":\n"...)
	}
	done := 0
	for _, r := range f.rows {
		b, done = append(append(b, f.text[done:r.text]...), "\t.loc\t"...), r.text
		b = append(strconv.AppendUint(b, uint64(f.files[r.Scope-1]), 10), ' ')
		b = append(strconv.AppendUint(b, uint64(r.Line), 10), ' ')
		b = append(strconv.AppendUint(b, uint64(r.Col), 10), '\n')
	}
	return append(b, f.text[done:]...)
}

// The parameters and opcodes of the line program.
const (
	addressUnit, lineBase, lineRange, opcodeBase = 4, -5, 14, 13

	lineExtended, lineAdvancePC, lineAdvanceLine, lineSetFile, lineSetColumn = 0, 2, 3, 4, 5
	lineEndSequence, lineSetAddress                                          = 1, 2
	linePath, lineDirectoryIndex                                             = 1, 2
)

func (e *emitter) lineTable() *debugSection {
	s := newUnit(lineSection)
	s.bytes(addressSize, 0, 0, 0, 0, 0)
	header := len(s.data)
	s.bytes(addressUnit, 1, 1, 256+lineBase, lineRange, opcodeBase)
	s.bytes(0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1) // the operands of each standard opcode
	var directories []string
	numbers := map[string]int{"": 0}
	for i, file := range e.files {
		if _, known := numbers[file.directory]; !known || i == 0 {
			numbers[file.directory], directories = len(directories), append(directories, file.directory)
		}
	}
	s.bytes(1, linePath, formString).uleb(len(directories))
	for _, directory := range directories {
		s.text(directory)
	}
	s.bytes(2, linePath, formString, lineDirectoryIndex, formUdata).uleb(len(e.files))
	for _, file := range e.files {
		s.text(file.name).uleb(numbers[file.directory])
	}
	binary.LittleEndian.PutUint32(s.data[header-4:], uint32(len(s.data)-header))
	for _, f := range e.located {
		s.sequence(f)
	}
	return s.closeUnit()
}

func (s *debugSection) sequence(f *function) {
	s.bytes(lineExtended, 1+addressSize, lineSetAddress).refer(codeobject.Abs64, f.beginLabel(), 0)
	file, last := uint32(1), row{Place: mir.Place{Line: 1}}
	for _, r := range f.rows {
		if r.code == len(f.code) {
			break
		}
		if next := f.files[r.Scope-1]; next != file {
			s.bytes(lineSetFile).uleb(int(next))
			file = next
		}
		if r.Col != last.Col {
			s.bytes(lineSetColumn).uleb(int(r.Col))
		}
		lines, units := int(r.Line)-int(last.Line), (r.code-last.code)/addressUnit
		if lines < lineBase || lines >= lineBase+lineRange {
			s.bytes(lineAdvanceLine).sleb(lines)
			lines = 0
		}
		if opcodeBase+lines-lineBase+lineRange*units > 255 {
			s.bytes(lineAdvancePC).uleb(units)
			units = 0
		}
		s.bytes(byte(opcodeBase + lines - lineBase + lineRange*units))
		last = r
	}
	s.bytes(lineAdvancePC).uleb((len(f.code)-last.code)/addressUnit).bytes(lineExtended, 1, lineEndSequence)
}
