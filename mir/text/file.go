package text

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/wavepipe/wavepipe/internal/leaf/textfile"
	"github.com/wavepipe/wavepipe/ir"
	irtext "github.com/wavepipe/wavepipe/ir/text"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
)

// formatVersion is the number that a file's first line gives.
const formatVersion = 1

const magic = "wavepipe-mir"

// File is a module in the middle of the back end.
type File struct {
	CPU, Features string
	// Module has the variables, and the functions' signatures and attributes.
	Module *ir.Module

	lines  lines // from the first function on
	lineOf map[*mir.Func]map[mir.BlockID][]int
}

// IsFile reports whether data is machine IR, by its first line that is not a comment.
func IsFile(data []byte) bool {
	const enough = 64 << 10
	for line := range bytes.Lines(textfile.Normalize(data[:min(len(data), enough)])) {
		if line = bytes.TrimSpace(line); len(line) > 0 && line[0] != ';' {
			return bytes.HasPrefix(line, []byte(magic))
		}
	}
	return false
}

// PrintFile returns a file for the machine functions, which are indexed like m.Funcs and may be nil.
// It replaces the bodies of m's functions, which no longer matter, by "unreachable".
func PrintFile(m *ir.Module, cpu, features string, funcs []*mir.Func) []byte {
	out := fmt.Appendf(nil, "%s %d\ncpu %s\n", magic, formatVersion, cpu)
	if features != "" {
		out = fmt.Appendf(out, "features %s\n", features)
	}
	var old ir.Body
	for _, f := range m.Funcs {
		if !f.IsDeclaration() {
			f.Rebuild(&old)
			b := ir.Builder{Func: f, Block: f.AddBlock()}
			b.Emit(ir.Unreachable, ir.Void)
		}
	}
	for line := range bytes.Lines(irtext.Print(m)) {
		if out = append(out, '|'); len(line) > 1 {
			out = append(out, ' ')
		}
		out = append(out, line...)
	}
	for _, f := range funcs {
		if f != nil {
			out = append(append(out, '\n'), PrintFunc(f)...)
		}
	}
	return out
}

// ParseFile reads all but the functions. An error is an [*ir.Error].
func ParseFile(name string, data []byte) (file *File, err error) {
	file = &File{}
	p := &parser{lines: lines{file: name, text: string(textfile.Normalize(data))}}
	defer catch(&err)
	if !p.nextLine() || !p.accept(magic) {
		p.fail("expected %q", magic+" "+strconv.Itoa(formatVersion))
	}
	if version := p.number(0, 1<<30); version != formatVersion {
		p.fail("this is version %d of machine IR, and the newest known is %d", version, formatVersion)
	}
	var module strings.Builder // with the file's line numbers and columns
	for moduleLine := 1; ; {
		switch file.lines = p.lines; {
		case !p.nextLine() || p.accept("func"):
			file.Module, err = irtext.Parse(name, []byte(module.String()))
			return file, err
		case p.accept("cpu"):
			file.CPU = strings.TrimSpace(p.rest)
		case p.accept("features"):
			file.Features = strings.TrimSpace(p.rest)
		case p.accept("|"):
			module.WriteString(strings.Repeat("\n", p.line-moduleLine) + " " + p.rest)
			moduleLine = p.line
		default:
			p.fail("expected 'cpu', 'features', 'func', or a line of IR after '|'")
		}
	}
}

// Funcs reads the machine functions, indexed like the module's, and the properties that they all have.
// A function that the module lacks is added to it, with no parameters. It checks syntax, not meaning.
func (file *File) Funcs(targetOf func(*ir.Func) (*isa.Target, error)) (funcs []*mir.Func, props mir.Properties, err error) {
	m, p := file.Module, newParser(file.lines)
	defer catch(&err)
	file.lineOf = map[*mir.Func]map[mir.BlockID][]int{}
	found := map[*ir.Func]*mir.Func{}
	for props = mir.Encoded - 1; p.nextLine(); {
		f, line := new(mir.Func), p.line
		p.function(f)
		source := file.sourceOf(f)
		fault := func(format string, args ...any) error {
			return &ir.Error{File: m.File, Line: line, Func: f.Name, Msg: fmt.Sprintf(format, args...)}
		}
		switch {
		case source == nil || source.IsDeclaration():
			return nil, 0, fault("the IR has this name, but not as a defined function")
		case found[source] != nil:
			return nil, 0, fault("the function is there twice")
		case len(found) > 0 && f.Props != props:
			return nil, 0, fault("its properties differ from the earlier functions'")
		}
		if f.Target, err = targetOf(source); err != nil {
			return nil, 0, err
		}
		p.settleSpellings()
		file.lineOf[f] = p.lineOf
		source.Line, found[source], props = line, f, f.Props
	}
	funcs = make([]*mir.Func, len(m.Funcs))
	for i, source := range m.Funcs {
		if funcs[i] = found[source]; funcs[i] == nil && !source.IsDeclaration() && source.Linkage != ir.AvailableExternally {
			return nil, 0, source.Errorf(0, "it has no machine function")
		}
	}
	if len(found) == 0 {
		return nil, 0, m.Errorf(nil, "the file has no machine function")
	}
	return funcs, props, nil
}

// Verify checks what Funcs has returned, and gives a fault its line.
func (file *File) Verify(funcs []*mir.Func) error {
	for i, f := range funcs {
		if f == nil {
			continue
		}
		if err := mir.Verify(f); err != nil {
			line := file.Module.Funcs[i].Line
			if fault, ok := errors.AsType[*mir.Fault](err); ok {
				line = file.lineOf[f][fault.Block][fault.Index+1]
			}
			return &ir.Error{File: file.Module.File, Line: line, Func: f.Name, Msg: fmt.Sprint("invalid machine IR: ", err)}
		}
	}
	return nil
}

func (file *File) sourceOf(f *mir.Func) *ir.Func {
	m := file.Module
	if g := m.Lookup(f.Name); g != nil {
		return g.Func
	}
	source := m.NewFunc(cmp.Or(f.Name, "unnamed"), m.Types.Func(ir.Void, nil, false))
	if f.Name = source.Name; f.Role == mir.Kernel {
		source.CallConv = ir.CallKernel
	}
	source.Define()
	b := ir.Builder{Func: source, Block: source.AddBlock()}
	b.Emit(ir.Unreachable, ir.Void)
	return source
}
