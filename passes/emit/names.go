package emit

import (
	"slices"
	"strconv"
	"strings"

	"github.com/wavepipe/wavepipe/internal/leaf/codeobject"
	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/pipeline"
)

// symbolName returns the name in the output of what the IR calls name.
func (e *emitter) symbolName(name string) string {
	if g := e.m.Lookup(name); g != nil {
		return symbolOf(g)
	}
	return name
}

func symbolOf(g *ir.Global) string {
	name, verbatim := strings.CutPrefix(g.Name, "\x01")
	if name == "" { // a lone \01; lower-lds has named the others
		name = "__unnamed_" + strconv.Itoa(g.ID())
	}
	switch {
	case g.Linkage != ir.Private || verbatim:
		return name
	case hasPrefix(name, "BB", "func_", "not_taken", "post_getpc", "debug_", "private."): // all but the last are our own labels
		return ".Lprivate." + name
	}
	return ".L" + name
}

func hasPrefix(s string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(s, prefix) })
}

// checkNames refuses two definitions of one symbol, and in assembly the names that an assembler keeps for itself.
func (e *emitter) checkNames() error {
	for _, list := range [...][]*ir.Global{e.m.Vars, e.m.Aliases} {
		for _, g := range list {
			if err := e.checkName(g); err != nil {
				return err
			}
		}
	}
	for _, f := range e.m.Funcs {
		if err := e.checkName(&f.Global); err != nil {
			return err
		}
	}
	return nil
}

func (e *emitter) checkName(g *ir.Global) error {
	symbol := symbolOf(g)
	if e.env.FileType == pipeline.Assembly && symbol[0] == '.' && g.Linkage != ir.Private && isReserved(symbol) {
		return e.m.Errorf(g, "the name %q means something else to an assembler; rename it, or use -filetype=obj", symbol)
	}
	if !isDefined(g) {
		return nil
	}
	if symbol != g.Name {
		if other := e.m.Lookup(symbol); other != nil && isDefined(other) && symbolOf(other) == symbol {
			return e.m.Errorf(g, "two definitions have the symbol %q", symbol)
		}
	}
	if name, ok := strings.CutSuffix(symbol, codeobject.DescriptorSuffix); ok && e.env.OS == pipeline.HSA {
		if kernel := e.m.LookupFunc(name); kernel != nil && kernel.CallConv.IsKernel() && isDefined(&kernel.Global) {
			return e.m.Errorf(g, "the symbol %q is also that of a kernel's descriptor", symbol)
		}
	}
	return nil
}

func isReserved(symbol string) bool {
	sections := []string{".", ".text", ".data", ".bss", ".rodata", ".data.rel.ro", ".note", ".note.GNU-stack", codeobject.ConfigSection}
	return slices.Contains(sections, symbol) || hasPrefix(symbol, ".L", ".amdgcn.", ".debug_")
}
