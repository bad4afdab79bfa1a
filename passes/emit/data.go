package emit

import (
	"debug/elf"
	"math"
	"slices"

	"github.com/wavepipe/wavepipe/internal/leaf/codeobject"
	"github.com/wavepipe/wavepipe/ir"
)

// A variable is a global's place and contents.
type variable struct {
	global      *ir.Global
	section     string
	kind        codeobject.SectionKind
	size, align uint64
	data        []byte // nil when it is all zeros
	relocs      []ir.Reloc
}

func bindingOf(g *ir.Global) elf.SymBind {
	switch g.Linkage {
	case ir.Private, ir.Internal:
		return elf.STB_LOCAL
	case ir.External, ir.Appending, ir.AvailableExternally:
		return elf.STB_GLOBAL
	}
	return elf.STB_WEAK
}

func visibilityOf(g *ir.Global) elf.SymVis {
	return [...]elf.SymVis{ir.Hidden: elf.STV_HIDDEN, ir.Protected: elf.STV_PROTECTED}[g.Visibility]
}

func isDefined(g *ir.Global) bool { return !g.IsDeclaration() && g.Linkage != ir.AvailableExternally }

// checkSize refuses a module whose file would hold too much data and padding, before any of it is made.
func (e *emitter) checkSize() error {
	total := uint64(0)
	for _, f := range e.funcs {
		if f != nil {
			total += f.align()
		}
	}
	for _, g := range e.m.Vars {
		if !isDefined(g) || g.AddrSpace == ir.LocalSpace {
			continue
		}
		if blank := g.Init.Op == ir.Zero || g.Init.Op == ir.Undef || g.Init.Op == ir.Poison; !blank || g.Constant || g.Section != "" {
			total = min(total+e.m.Types.SizeOf(g.ValueType)+g.Align, math.MaxInt64)
		}
	}
	if total > ir.MaxDataSize {
		return e.m.Errorf(nil, "the initialized variables and the padding take %d bytes, and the limit is %d", total, ir.MaxDataSize)
	}
	return nil
}

func (e *emitter) writeData(w writer) error {
	for _, g := range e.m.Vars {
		switch {
		case !isDefined(g) || g.AddrSpace == ir.LocalSpace || g.Section == "llvm.metadata":
			continue
		case g.Name == "llvm.used" || g.Name == "llvm.compiler.used":
			continue
		case g.Name == "llvm.global_ctors" || g.Name == "llvm.global_dtors":
			if e.m.Types.SizeOf(g.ValueType) == 0 {
				continue
			}
			return e.m.Errorf(g, "%s needs the pass bind-runtime", g.Name)
		}
		v, err := e.layOut(g)
		if err != nil {
			return e.m.Errorf(g, "in the initializer of %s: %v", g.Name, err)
		}
		w.variable(v)
	}
	for _, g := range e.m.Aliases {
		target, offset, ok := e.aliasTarget(g)
		if !ok || !isDefined(target) {
			return e.m.Errorf(g, "the alias %s does not lead to a definition", g.Name)
		}
		if target.AddrSpace != ir.LocalSpace {
			w.alias(g, target, offset)
		}
	}
	return nil
}

func (e *emitter) layOut(g *ir.Global) (*variable, error) {
	types := e.m.Types
	v := &variable{global: g, size: types.SizeOf(g.ValueType), align: g.Align}
	if v.align == 0 {
		v.align = types.AlignOf(g.ValueType)
	}
	if op := g.Init.Op; op != ir.Zero && op != ir.Undef && op != ir.Poison {
		var err error
		if v.data, v.relocs, err = e.m.Flatten(g.Init); err != nil {
			return nil, err
		}
	}
	for _, r := range v.relocs {
		if r.Target.AddrSpace == ir.LocalSpace || dataDirectives[r.Size] == "" || r.Minus == nil && r.Size < 4 {
			return nil, unsupportedAddress(r.Target.Name)
		}
	}
	zero := len(v.relocs) == 0 && !slices.ContainsFunc(v.data, func(b byte) bool { return b != 0 })
	switch readOnly := g.Constant && !g.ExternallyInitialized; {
	case readOnly && len(v.relocs) == 0:
		v.section, v.kind = ".rodata", codeobject.ReadOnly
	case readOnly:
		v.section, v.kind = ".data.rel.ro", codeobject.Writable
	case zero && g.Section == "":
		v.section, v.kind, v.data = ".bss", codeobject.Zeroed, nil
	default:
		v.section, v.kind = ".data", codeobject.Writable
	}
	if g.Section != "" {
		v.section, v.kind = g.Section, e.namedSectionKind(g.Section)
	}
	return v, nil
}

// namedSectionKind gives all variables of a section one kind: read-only if none is written or relocated.
func (e *emitter) namedSectionKind(name string) codeobject.SectionKind {
	if e.sectionKinds == nil {
		e.sectionKinds = map[string]codeobject.SectionKind{}
		for _, g := range e.m.Vars {
			if g.Section != "" && isDefined(g) {
				kind := codeobject.Writable
				if g.Constant && !g.ExternallyInitialized && !mentionsAddress(g.Init) {
					kind = codeobject.ReadOnly
				}
				e.sectionKinds[g.Section] = max(e.sectionKinds[g.Section], kind)
			}
		}
	}
	return e.sectionKinds[name]
}

func mentionsAddress(c *ir.Const) bool {
	return c.Global != nil || slices.ContainsFunc(c.Args, mentionsAddress)
}

// aliasTarget follows an alias to a variable or function.
func (e *emitter) aliasTarget(g *ir.Global) (target *ir.Global, offset int64, ok bool) {
	for range len(e.m.Aliases) {
		_, relocs, err := e.m.Flatten(g.Init)
		if err != nil || len(relocs) != 1 || relocs[0].Minus != nil {
			break
		}
		if g, offset = relocs[0].Target, offset+relocs[0].Addend; !g.IsAlias {
			return g, offset, true
		}
	}
	return nil, 0, false
}
