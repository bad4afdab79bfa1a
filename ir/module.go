package ir

import (
	"slices"
	"strconv"
	"sync"
)

// Module is a unit of compilation.
type Module struct {
	File       string // where it was read from, for messages
	SourceName string // source_filename
	Triple     string
	DataLayout string
	Asm        []string // lines of module-level assembly
	Types      *Types
	// Budget is set while a pipeline runs.
	Budget *Budget

	// The globals, in order. Add and remove them through the methods.
	Vars    []*Global
	Aliases []*Global
	Funcs   []*Func

	NamedMetadata []NamedMD

	byName map[string]*Global
	byID   []*Global
	suffix int

	nodesMu sync.Mutex
	nodes   sharedList[MDNode]
}

// Global is a variable, an alias, or the symbol of a function.
type Global struct {
	Name      string // change it with Module.Rename
	ValueType Type   // what a variable holds, or a function's type
	AddrSpace int
	Init      *Const // a variable's initializer or an alias's target
	Func      *Func  // nil unless this is a function
	IsAlias   bool

	Linkage               Linkage
	Visibility            Visibility
	UnnamedAddr           UnnamedAddr
	DSOLocal              bool
	Constant              bool
	ExternallyInitialized bool
	Align                 uint64 // 0 if not given
	Section               string
	Comdat                *Comdat
	Qualifiers            []string // carried keywords before the kind, such as thread_local
	Properties            []string // carried clauses after it, such as partition "p"
	VarAttrs              AttrSet
	Metadata              []Attachment
	Line                  int // in the source file, 0 if unknown

	id uint32
}

// Comdat is a group of globals that a linker keeps or drops together.
type Comdat struct{ Name, Selection string }

// Func is a function: its symbol, its attributes and, if defined, its body.
type Func struct {
	Global
	Body
	Module   *Module
	CallConv CallConv
	Attrs    Attrs

	defined bool
	load    func(*Func) error
}

// NewModule returns an empty module.
func NewModule() *Module {
	m := &Module{Types: &Types{}, byName: map[string]*Global{}}
	m.nodes.add(&MDNode{})
	return m
}

// Lookup returns the global with a name, or nil.
func (m *Module) Lookup(name string) *Global { return m.byName[name] }

// LookupFunc returns the function with a name, or nil.
func (m *Module) LookupFunc(name string) *Func {
	if g := m.byName[name]; g != nil {
		return g.Func
	}
	return nil
}

// Rename renames g. A name that is taken gets a numeric suffix; an empty one leaves g unnamed.
func (m *Module) Rename(g *Global, name string) {
	if m.byName[g.Name] == g {
		delete(m.byName, g.Name)
	}
	for g.Name = name; m.byName[g.Name] != nil; g.Name = name + "." + strconv.Itoa(m.suffix) {
		m.suffix++
	}
	if name != "" {
		m.byName[g.Name] = g
	}
}

func (m *Module) register(g *Global, name string) *Global {
	g.id = uint32(len(m.byID))
	m.byID = append(m.byID, g)
	m.Rename(g, name)
	return g
}

// NewVar adds a variable with no initializer, named as by Rename.
func (m *Module) NewVar(name string, t Type, addrSpace int) *Global {
	g := m.register(&Global{ValueType: t, AddrSpace: addrSpace}, name)
	m.Vars = append(m.Vars, g)
	return g
}

// NewAlias adds an alias, whose target goes in Init.
func (m *Module) NewAlias(name string, t Type, addrSpace int) *Global {
	g := m.register(&Global{ValueType: t, AddrSpace: addrSpace, IsAlias: true}, name)
	m.Aliases = append(m.Aliases, g)
	return g
}

// NewFunc adds the declaration of a function of type sig; [Func.Define] gives it a body.
func (m *Module) NewFunc(name string, sig Type) *Func {
	f := &Func{Module: m}
	f.ValueType, f.Func = sig, f
	m.register(&f.Global, name)
	m.Funcs = append(m.Funcs, f)
	return f
}

// RemoveGlobals removes the globals for which dead is true. Nothing that stays may use them.
func (m *Module) RemoveGlobals(dead func(*Global) bool) {
	remove := func(g *Global) bool {
		if !dead(g) {
			return false
		}
		if m.byName[g.Name] == g {
			delete(m.byName, g.Name)
		}
		return true
	}
	m.Vars, m.Aliases = slices.DeleteFunc(m.Vars, remove), slices.DeleteFunc(m.Aliases, remove)
	m.Funcs = slices.DeleteFunc(m.Funcs, func(f *Func) bool { return remove(&f.Global) })
}

// NumGlobals returns the length of a table indexed by [Global.ID].
func (m *Module) NumGlobals() int { return len(m.byID) }

// ID returns a small number that no other global of the module ever has.
func (g *Global) ID() int { return int(g.id) }

// PtrType returns the type of g's address.
func (g *Global) PtrType() Type { return Ptr(g.AddrSpace) }

// IsDeclaration reports whether g is defined in another module.
func (g *Global) IsDeclaration() bool {
	if g.Func != nil {
		return !g.Func.defined
	}
	return g.Init == nil
}

// FindMetadata returns the node of a kind that is attached to g, or 0.
func (g *Global) FindMetadata(kind MDKind) MD { return findAttachment(g.Metadata, kind) }

// ResultType returns the type that f returns.
func (f *Func) ResultType() Type { return f.Module.Types.Result(f.ValueType) }

// ParamTypes returns the types of f's parameters. The caller must not change them.
func (f *Func) ParamTypes() []Type { return f.Module.Types.Params(f.ValueType) }

// Define gives f a body that has parameters and no blocks, in the storage that f.Body holds.
func (f *Func) Define() {
	if !f.defined {
		f.defined = true
	}
	f.load = nil
	f.reset(f.Module, f.ParamTypes())
}

// Rebuild moves f's body into old, where it can still be read, and starts a
// new one with the same parameters in the storage that old held.
func (f *Func) Rebuild(old *Body) {
	f.Body, *old = *old, f.Body
	f.reset(f.Module, f.ParamTypes())
	for i := range min(len(f.Params), len(old.Params)) {
		f.copyInfo(f.Params[i], old, old.Params[i])
	}
}

// DropBody frees the body of a function that has been compiled; f still counts
// as defined. The result is the storage, which Rebuild can use.
func (f *Func) DropBody() Body {
	old := f.Body
	f.Body, f.load = Body{}, nil
	return old
}

// Undefine turns f into a declaration.
func (f *Func) Undefine() { f.Body, f.load, f.defined = Body{}, nil, false }

// DefineLazily makes f a definition whose body load builds, starting with
// Define, when Materialize is first called.
func (f *Func) DefineLazily(load func(*Func) error) { f.defined, f.load = true, load }

// Materialize builds a lazily defined body. It does nothing for other functions.
func (f *Func) Materialize() error {
	load := f.load
	if load == nil {
		return nil
	}
	err := load(f)
	if f.load = nil; err != nil {
		f.load = func(*Func) error { return err }
	}
	return err
}
