package abi

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/passes/internal/callconv"
	"github.com/wavepipe/wavepipe/passes/internal/mark"
	"github.com/wavepipe/wavepipe/pipeline"
)

// A variable that a callable function uses has one address in all kernels, so the function needs no
// table to find it; two such variables overlap only if no kernel reaches both. Each kernel's own
// variables follow, and then the dynamic ones, which all start where the static part ends.
var lowerLDS = &pipeline.Pass{
	Name:  "lower-lds",
	Doc:   "give each LDS variable its address",
	Gives: mir.MemoryLaidOut,
	Module: func(c *pipeline.Context, m *ir.Module) error {
		if !slices.ContainsFunc(m.Vars, isLDS) {
			c.Unchanged()
			return nil
		}
		graph, err := newCallGraph(m)
		if err != nil {
			return err
		}
		l := ldsLayout{m: m, graph: graph, shared: map[*ir.Global]uint64{}}
		return l.run(uint64(c.Target.LDSBytes))
	},
}

type ldsLayout struct {
	m       *ir.Module
	graph   *callGraph
	kernels []*ldsKernel
	shared  map[*ir.Global]uint64
}

type ldsKernel struct {
	f       *ir.Func
	vars    []*ir.Global
	address map[*ir.Global]uint64
	size    uint64
}

func isLDS(g *ir.Global) bool { return g.Func == nil && g.AddrSpace == ir.LocalSpace }

func (l *ldsLayout) sizeOf(g *ir.Global) uint64 { return l.m.Types.SizeOf(g.ValueType) }

func (l *ldsLayout) alignOf(g *ir.Global) uint64 { return max(g.Align, l.m.Types.AlignOf(g.ValueType)) }

// variables returns the LDS variables among globals, in the order that wastes least.
func (l *ldsLayout) variables(globals []*ir.Global) []*ir.Global {
	vars := slices.DeleteFunc(slices.Clone(globals), func(g *ir.Global) bool { return !isLDS(g) })
	slices.SortFunc(vars, func(a, b *ir.Global) int {
		return cmp.Or(cmp.Compare(l.alignOf(b), l.alignOf(a)), cmp.Compare(l.sizeOf(b), l.sizeOf(a)), cmp.Compare(a.ID(), b.ID()))
	})
	return slices.Compact(vars)
}

func (l *ldsLayout) run(limit uint64) error {
	var inFunctions []*ir.Global
	for _, f := range l.m.Funcs {
		if callconv.RoleOf(f) == mir.Callable {
			inFunctions = append(inFunctions, l.graph.mentions[f.ID()]...)
		} else if !f.IsDeclaration() {
			l.kernels = append(l.kernels, &ldsKernel{f: f, vars: l.variables(l.graph.reach(f)), address: map[*ir.Global]uint64{}})
		}
	}
	inFunctions = l.variables(inFunctions)
	for _, dynamic := range []bool{false, true} {
		for _, g := range inFunctions {
			if l.sizeOf(g) == 0 == dynamic {
				l.shared[g] = l.place(g, l.kernels)
			}
		}
		for i, k := range l.kernels {
			for _, g := range k.vars {
				if _, placed := k.address[g]; !placed && l.sizeOf(g) == 0 == dynamic {
					l.place(g, l.kernels[i:i+1])
				}
			}
		}
	}
	for _, k := range l.kernels {
		if k.size > limit {
			return l.m.Errorf(&k.f.Global, "%s needs %d bytes of LDS, and the chip has %d", k.f.Name, k.size, limit)
		}
		if len(k.vars) > 0 {
			k.f.Attrs.Fn = k.f.Attrs.Fn.With(ir.Attr{Key: callconv.LDSSizeAttr, Form: ir.StringAttr, Text: strconv.FormatUint(k.size, 10)})
		}
		if err := l.substitute(k.f, k.address); err != nil {
			return err
		}
	}
	for _, g := range l.graph.escaped {
		if err := l.substitute(g.Func, l.shared); err != nil {
			return err
		}
	}
	return nil
}

// place puts a variable after all that is placed so far in those of the kernels that reach it.
func (l *ldsLayout) place(g *ir.Global, kernels []*ldsKernel) (address uint64) {
	users := slices.DeleteFunc(slices.Clone(kernels), func(k *ldsKernel) bool { return !slices.Contains(k.vars, g) })
	for _, k := range users {
		address = max(address, callconv.AlignUp(k.size, l.alignOf(g)))
	}
	for _, k := range users {
		k.address[g], k.size = address, address+l.sizeOf(g)
	}
	return address
}

func (l *ldsLayout) substitute(f *ir.Func, address map[*ir.Global]uint64) error {
	var values []ir.Value
	for _, g := range l.graph.mentions[f.ID()] {
		if !isLDS(g) {
			continue
		}
		if g.Init != nil && g.Init.Op != ir.Undef && g.Init.Op != ir.Poison {
			return l.m.Errorf(g, "the LDS variable %s has an initializer, which the hardware cannot give it", g.Name)
		}
		if values == nil {
			values = make([]ir.Value, f.NumValues())
		}
		pointer := f.ConstExpr(ir.IntToPtr, g.PtrType(), f.ConstInt(ir.I32, address[g]))
		if l.sizeOf(g) > 0 {
			f.Inst(pointer).Flags |= mark.Variable
		}
		values[f.GlobalAddr(g)] = pointer
	}
	if values != nil {
		f.ReplaceAll(values)
	}
	return nil
}
