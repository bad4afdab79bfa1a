package bitcode

import (
	"strings"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/ir/internal/upgrade"
)

// initializer names a global's value, which comes later in the file.
type initializer struct {
	global *ir.Global
	value  uint64
}

func (r *reader) name(rec *record) string {
	offset, size := rec.next(), rec.next()
	if n := uint64(len(r.strings)); offset > n || size > n-offset {
		damaged("a name lies outside the string table")
	}
	return r.strings[offset:][:size]
}

func (r *reader) freshName(rec *record) string {
	name := r.name(rec)
	if r.m.Lookup(name) != nil {
		damaged("two globals have one name")
	}
	return name
}

var linkages = []ir.Linkage{
	1: ir.WeakAny, 2: ir.Appending, 3: ir.Internal, 4: ir.LinkOnce, 7: ir.ExternWeak, 8: ir.Common, 9: ir.Private,
	10: ir.WeakODR, 11: ir.LinkOnceODR, 12: ir.AvailableExternally, 13: ir.Private, 14: ir.Private,
	16: ir.WeakAny, 17: ir.WeakODR, 18: ir.LinkOnce, 19: ir.LinkOnceODR,
}

var (
	visibilities = []ir.Visibility{ir.DefaultVisibility, ir.Hidden, ir.Protected}
	unnamedAddrs = []ir.UnnamedAddr{ir.AddrSignificant, ir.GlobalUnnamedAddr, ir.LocalUnnamedAddr}
)

func linkage(code uint64) ir.Linkage { return at(linkages, code, "linkage") }

func visibility(code uint64) ir.Visibility { return at(visibilities, code, "visibility") }

func unnamedAddr(code uint64) ir.UnnamedAddr { return at(unnamedAddrs, code, "kind of unnamed_addr") }

func alignment(code uint64) uint64 {
	if code > 33 {
		damaged("an alignment is too large")
	}
	return 1 << code >> 1
}

func addrSpace(code uint64) int {
	if code > ir.MaxAddrSpace {
		fail("address space %d is beyond the limit of %d", code, ir.MaxAddrSpace)
	}
	return int(code)
}

// numbered returns item n of a list that counts from 1, and nothing for 0.
func numbered[T any](list []T, n uint64, what string) (item T) {
	if n == 0 {
		return item
	}
	return at(list, n-1, what)
}

func threadLocal(g *ir.Global, mode uint64) {
	if mode != 0 {
		g.Qualifiers = append(g.Qualifiers, "thread_local")
	}
}

func (r *reader) add(g *ir.Global, dsoLocal uint64) {
	g.DSOLocal = dsoLocal != 0 && !g.Linkage.IsLocal() && g.Visibility == ir.DefaultVisibility // else it is implied
	r.values = append(r.values, value{global: g})
}

func (r *reader) variable(rec *record) {
	name, t, flags := r.freshName(rec), r.valueType(rec.next()), rec.next()
	g := r.m.NewVar(name, t, addrSpace(flags>>2))
	if init := rec.next(); init != 0 {
		r.inits = append(r.inits, initializer{g, init - 1})
	}
	g.Constant, g.Linkage, g.Align = flags&1 != 0, linkage(rec.next()), alignment(rec.next())
	g.Section, g.Visibility = numbered(r.sections, rec.next(), "section"), visibility(rec.optional())
	threadLocal(g, rec.optional())
	g.UnnamedAddr, g.ExternallyInitialized = unnamedAddr(rec.optional()), rec.optional() != 0
	rec.optional() // DLL storage
	g.Comdat = numbered(r.comdats, rec.optional(), "comdat")
	if attrs := numbered(r.attrLists, rec.optional(), "attribute list"); attrs != nil {
		g.VarAttrs = attrs.Fn
	}
	r.add(g, rec.optional())
}

func (r *reader) function(rec *record) {
	name, sig := r.freshName(rec), r.funcType(rec.next())
	cc, isDeclaration := ir.CallConv(rec.next()&1023), rec.next() != 0
	if strings.HasPrefix(name, "llvm.") && !isDeclaration {
		fail("an intrinsic cannot be defined")
	}
	if op := upgrade.Lookup(name); isDeclaration && (op != ir.Invalid || strings.HasPrefix(name, upgrade.DebugPrefix)) {
		r.values = append(r.values, value{callee: &callee{op: op, name: name}})
		return
	}
	f := r.m.NewFunc(name, sig)
	f.CallConv, f.Linkage = cc, linkage(rec.next())
	if attrs := numbered(r.attrLists, rec.next(), "attribute list"); attrs != nil {
		f.Attrs = *attrs
		f.Attrs.Params = append([]ir.AttrSet(nil), attrs.Params...)
	}
	f.Align, f.Section, f.Visibility = alignment(rec.next()), numbered(r.sections, rec.next(), "section"), visibility(rec.next())
	collector := rec.optional()
	f.UnnamedAddr = unnamedAddr(rec.optional())
	prologue, _ := rec.optional(), rec.optional()
	f.Comdat = numbered(r.comdats, rec.optional(), "comdat")
	if collector|prologue|rec.optional()|rec.optional() != 0 {
		fail("@%s: 'gc', 'prefix', 'prologue' and 'personality' are not supported on AMDGPU", name)
	}
	r.add(&f.Global, rec.optional())
	if f.AddrSpace = addrSpace(rec.optional()); !isDeclaration {
		r.bodies = append(r.bodies, f)
	}
}

func (r *reader) alias(rec *record) {
	g := r.m.NewAlias(r.freshName(rec), r.typ(rec.next()), addrSpace(rec.next()))
	r.inits = append(r.inits, initializer{g, rec.next()})
	g.Linkage, g.Visibility = linkage(rec.next()), visibility(rec.optional())
	rec.optional() // DLL storage
	threadLocal(g, rec.optional())
	g.UnnamedAddr = unnamedAddr(rec.optional())
	r.add(g, rec.optional())
}
