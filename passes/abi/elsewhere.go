package abi

import (
	"strconv"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/passes/internal/callconv"
)

// Named barriers and the variables of the global data share have addresses, but take no LDS.
const (
	barrierBase  = 0x802000 // then each barrier's number, from 1, times its size
	barrierBytes = 16
	maxBarriers  = 16
)

// barriersIn returns how many named barriers a variable is.
func (l *ldsLayout) barriersIn(g *ir.Global) uint64 {
	t, types := g.ValueType, l.m.Types
	for t.Kind() == ir.ArrayKind || t.Kind() == ir.StructKind && len(types.Fields(t)) > 0 {
		t = types.Member(t, 0)
	}
	if !isLDS(g) || t.Kind() != ir.TargetKind {
		return 0
	}
	return l.sizeOf(g) / barrierBytes
}

// placeElsewhere numbers the barriers of callable functions once for all kernels, and then each kernel's own.
func (l *ldsLayout) placeElsewhere() error {
	addresses, next := map[*ir.Global]uint64{}, uint64(1)
	number := func(g *ir.Global, next *uint64) {
		if _, placed := addresses[g]; !placed && l.barriersIn(g) > 0 {
			addresses[g], *next = barrierBase+barrierBytes**next, *next+l.barriersIn(g)
		}
	}
	shared := uint64(0)
	for _, f := range l.m.Funcs {
		shared = max(shared, uint64(max(callconv.Number(f.Attrs.Fn, callconv.GDSSizeAttr), 0)))
		for i := 0; isCallable(f) && i < len(l.graph.mentions[f.ID()]); i++ {
			number(l.graph.mentions[f.ID()][i], &next)
		}
	}
	hasBarriers, reserved := false, shared
	for _, g := range l.m.Vars {
		if hasBarriers = hasBarriers || l.barriersIn(g) > 0; g.AddrSpace == ir.RegionSpace {
			addresses[g] = callconv.AlignUp(shared, l.alignOf(g))
			shared = addresses[g] + l.sizeOf(g)
		}
	}
	for _, f := range l.m.Funcs {
		if f.IsDeclaration() || !hasBarriers && shared == reserved {
			continue
		}
		var own []*ir.Global
		last, mine := uint64(0), next
		for _, g := range l.graph.reach(f) {
			if _, common := addresses[g]; !common && l.barriersIn(g) > 0 {
				number(g, &mine)
				own = append(own, g)
			}
			if n := l.barriersIn(g); n > 0 {
				last = max(last, (addresses[g]-barrierBase)/barrierBytes+n-1)
			}
		}
		if last > maxBarriers {
			return l.m.Errorf(&f.Global, "%s needs %d named barriers, and the chip has %d", f.Name, last, maxBarriers)
		}
		setNumber(f, callconv.NamedBarriersAttr, last)
		setNumber(f, callconv.GDSSizeAttr, shared)
		l.replaceAddresses(f, addresses)
		for _, g := range own {
			delete(addresses, g)
		}
	}
	return nil
}

func setNumber(f *ir.Func, key string, n uint64) {
	if n > 0 {
		f.Attrs.Fn = f.Attrs.Fn.With(ir.Attr{Key: key, Form: ir.StringAttr, Text: strconv.FormatUint(n, 10)})
	}
}

func (l *ldsLayout) replaceAddresses(f *ir.Func, addresses map[*ir.Global]uint64) {
	var values []ir.Value
	for _, g := range l.graph.mentions[f.ID()] {
		if address, known := addresses[g]; known {
			if values == nil {
				values = make([]ir.Value, f.NumValues())
			}
			values[f.GlobalAddr(g)] = f.ConstExpr(ir.IntToPtr, g.PtrType(), f.ConstInt(ir.I32, address))
		}
	}
	if values != nil {
		f.ReplaceAll(values)
	}
}
