// Package link gives a module the definitions that it lacks, from libraries and from the built-in OpenCL library.
package link

import (
	"slices"
	"strings"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/ir/link/internal/mangle"
	"github.com/wavepipe/wavepipe/ir/link/internal/opencl"
)

// Builtins defines the OpenCL functions that m declares and that the built-in library has.
// The definitions are internal to m, and ask to be inlined.
func Builtins(m *ir.Module) {
	library := opencl.For(m)
	for _, f := range m.Funcs {
		if f.IsDeclaration() && library.Define(f) {
			hide(&f.Global)
		}
	}
}

// Libraries defines what m declares, and all that those definitions need, and nothing else.
// A name that several libraries define is taken from the first. The new definitions are
// internal to m. Only the bodies that are taken are materialized.
func Libraries(m *ir.Module, libraries ...*ir.Module) error {
	l := &linker{m: m, taken: map[*ir.Global]bool{}}
	for _, from := range libraries {
		library, err := l.open(from)
		if err != nil {
			return err
		}
		l.libraries = append(l.libraries, library)
	}
	l.wanted = slices.Clone(m.Vars)
	for _, f := range m.Funcs {
		l.wanted = append(l.wanted, &f.Global)
	}
	for len(l.wanted) > 0 || len(l.copies) > 0 {
		var err error
		if len(l.copies) > 0 {
			next := l.copies[0]
			l.copies = l.copies[1:]
			err = next.library.define(next.to, next.from)
		} else {
			g := l.wanted[0]
			l.wanted = l.wanted[1:]
			err = l.resolve(g)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (l *linker) open(from *ir.Module) (*library, error) {
	arch, _, _ := strings.Cut(from.Triple, "-")
	if own, _, _ := strings.Cut(l.m.Triple, "-"); arch != "" && own != "" && arch != own {
		return nil, from.Errorf(nil, "this library was built for %s, and the module for %s", from.Triple, l.m.Triple)
	}
	return &library{l, from, map[*ir.Global]*ir.Global{}, map[ir.Type]ir.Type{}, map[ir.MD]ir.MD{}}, ir.VerifyGlobals(from)
}

type linker struct {
	m         *ir.Module
	whole     bool // the other is a part of the program, and no library
	libraries []*library
	wanted    []*ir.Global // what may be only declared
	copies    []pendingCopy
	taken     map[*ir.Global]bool // internal now, but still what its name means to the libraries
}

type pendingCopy struct {
	library  *library
	to, from *ir.Global
}

// library is a source of definitions, with what stands for its parts in the module.
type library struct {
	*linker
	from    *ir.Module
	globals map[*ir.Global]*ir.Global
	types   map[ir.Type]ir.Type
	nodes   map[ir.MD]ir.MD
}

func hide(g *ir.Global) {
	g.Linkage, g.Visibility, g.DSOLocal, g.Comdat = ir.Internal, ir.DefaultVisibility, false, nil
}

func exports(g *ir.Global) bool { return g != nil && !g.IsDeclaration() && !g.Linkage.IsLocal() }

// aliased returns the function or variable that an alias of a whole one names, and any other global itself.
func aliased(g *ir.Global) *ir.Global {
	for i := 0; i < ir.MaxNesting && g.IsAlias && g.Init.Global != nil; i++ {
		g = g.Init.Global
	}
	return g
}

// overload finds a function whose name is another spelling of a symbol: compilers differ
// in whether they mangle the generic address space, and that renumbers the substitutions.
func (l *library) overload(symbol string) *ir.Global {
	_, params, ok := mangle.Parse(symbol)
	if !ok || !slices.ContainsFunc(params, func(p mangle.Param) bool { return p.Pointer && p.Space == ir.FlatSpace }) {
		return nil
	}
	stem := mangle.Stem(symbol)
	matches := func(g *ir.Global) bool {
		if !strings.HasPrefix(g.Name, stem) || !exports(g) || strings.Contains(g.Name, "U3AS0") == strings.Contains(symbol, "U3AS0") {
			return false
		}
		_, theirs, ok := mangle.Parse(g.Name)
		return ok && slices.Equal(theirs, params)
	}
	if i := slices.IndexFunc(l.from.Funcs, func(f *ir.Func) bool { return matches(&f.Global) }); i >= 0 {
		return &l.from.Funcs[i].Global
	}
	if i := slices.IndexFunc(l.from.Aliases, matches); i >= 0 {
		return l.from.Aliases[i]
	}
	return nil
}

func (l *linker) resolve(g *ir.Global) error {
	if !g.IsDeclaration() {
		return nil
	}
	for _, library := range l.libraries {
		source := library.from.Lookup(g.Name)
		if !exports(source) {
			source = library.overload(g.Name)
		}
		if source != nil {
			return library.define(g, aliased(source))
		}
	}
	return nil
}

// global returns what stands for a library's global, and arranges for it to be defined.
func (l *library) global(g *ir.Global) *ir.Global {
	if g.IsAlias && !l.whole && !exports(l.m.Lookup(g.Name)) {
		g = aliased(g)
	}
	if mine := l.globals[g]; mine != nil {
		return mine
	}
	mine := l.m.Lookup(g.Name)
	if mine != nil && (g.Linkage.IsLocal() || mine.Linkage.IsLocal() && !l.taken[mine]) {
		if !g.Linkage.IsLocal() {
			l.m.Rename(mine, mine.Name+".own")
		}
		mine = nil
	}
	if mine == nil {
		switch t := l.typ(g.ValueType); {
		case g.Func != nil:
			f := l.m.NewFunc(g.Name, t)
			mine, f.CallConv, f.Attrs, f.AddrSpace = &f.Global, g.Func.CallConv, l.attrs(g.Func.Attrs), g.AddrSpace
		case g.IsAlias:
			mine = l.m.NewAlias(g.Name, t, g.AddrSpace)
		default:
			mine = l.m.NewVar(g.Name, t, g.AddrSpace)
		}
		mine.Linkage, mine.Visibility, mine.Constant, mine.Align = g.Linkage, g.Visibility, g.Constant, g.Align
		if g.IsDeclaration() {
			l.wanted = append(l.wanted, mine)
		}
	}
	if l.globals[g] = mine; mine.IsDeclaration() && !g.IsDeclaration() {
		l.copies = append(l.copies, pendingCopy{l, mine, g})
	}
	return mine
}

// define makes g a copy of a library's definition.
func (l *library) define(g, source *ir.Global) error {
	switch {
	case !g.IsDeclaration():
		return nil
	case (g.Func == nil) != (source.Func == nil) || g.AddrSpace != source.AddrSpace || g.IsAlias != source.IsAlias:
		return l.m.Errorf(g, "@%s is another kind of thing, or in another address space, in %s", g.Name, l.from.File)
	case g.Func != nil && g.ValueType != l.typ(source.ValueType):
		return l.m.Errorf(g, "@%s is declared as %s, and %s defines it as %s",
			g.Name, l.m.Types.String(g.ValueType), l.from.File, l.from.Types.String(source.ValueType))
	}
	if l.globals[source] == nil {
		l.globals[source] = g
	}
	if !source.Linkage.IsLocal() {
		l.taken[g] = true
	}
	if hide(g); l.whole {
		g.Linkage, g.Visibility, g.DSOLocal, g.Comdat = source.Linkage, source.Visibility, source.DSOLocal, source.Comdat
		g.VarAttrs, g.Properties, g.Metadata = source.VarAttrs, source.Properties, l.attachments(source.Metadata)
	}
	g.UnnamedAddr, g.Align, g.Section = source.UnnamedAddr, source.Align, source.Section
	if g.Func != nil {
		return l.function(g.Func, source.Func)
	}
	g.ValueType, g.Constant, g.ExternallyInitialized = l.typ(source.ValueType), source.Constant, source.ExternallyInitialized
	g.Init = l.constant(source.Init)
	return nil
}
