package abi

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/passes/internal/callconv"
	"github.com/wavepipe/wavepipe/pipeline"
)

// A kernel is charged only for the variables that it reaches. A variable of a callable function has one
// address in all kernels where that leaves none of them a hole; otherwise the function looks its address
// up in a table, by the kernel's number. All of a kernel's dynamic variables start where its static ones end.
var lowerLDS = &pipeline.Pass{
	Name:  "lower-lds",
	Doc:   "give each LDS variable its address, and every other global its symbol",
	Gives: mir.MemoryLaidOut,
	Module: func(c *pipeline.Context, m *ir.Module) error {
		settleSymbols(m)
		if !slices.ContainsFunc(m.Vars, func(g *ir.Global) bool { return isLDS(g) || g.AddrSpace == ir.RegionSpace }) {
			c.Unchanged()
			return nil
		}
		graph, err := newCallGraph(m)
		if err != nil {
			return err
		}
		l := ldsLayout{m: m, graph: graph, users: map[*ir.Global][]*ldsKernel{}, common: map[*ir.Global]uint64{}}
		if err := l.placeElsewhere(); err != nil {
			return err
		}
		return l.run(uint64(c.Target.LDSBytes))
	},
}

// variablesAttr lists the addresses at which a function's LDS variables start, so that accesses can still be told apart.
const variablesAttr = "wavepipe-lds-variables"

type ldsLayout struct {
	m       *ir.Module
	graph   *callGraph
	kernels []*ldsKernel
	users   map[*ir.Global][]*ldsKernel
	common  map[*ir.Global]uint64 // the addresses that callable functions can take for granted
}

type ldsKernel struct {
	f       *ir.Func
	vars    []*ir.Global
	address map[*ir.Global]uint64
	size    uint64
}

func isLDS(g *ir.Global) bool { return g.Func == nil && g.AddrSpace == ir.LocalSpace }

func (l *ldsLayout) sizeOf(g *ir.Global) uint64  { return l.m.Types.SizeOf(g.ValueType) }
func (l *ldsLayout) alignOf(g *ir.Global) uint64 { return max(g.Align, l.m.Types.AlignOf(g.ValueType)) }

// fixedAddress returns where !absolute_symbol puts a variable.
func (l *ldsLayout) fixedAddress(g *ir.Global) (uint64, bool) {
	bounds := l.m.Node(g.FindMetadata("absolute_symbol")).Ops
	if len(bounds) != 2 {
		return 0, false
	}
	low, _ := bounds[0].Int()
	high, _ := bounds[1].Int()
	return low, high == low+1
}

// variables returns the LDS variables among globals, in the order that wastes least.
func (l *ldsLayout) variables(globals []*ir.Global) []*ir.Global {
	vars := slices.DeleteFunc(slices.Clone(globals), func(g *ir.Global) bool { return !isLDS(g) || l.barriersIn(g) > 0 })
	slices.SortFunc(vars, func(a, b *ir.Global) int {
		return cmp.Or(cmp.Compare(l.alignOf(b), l.alignOf(a)), cmp.Compare(l.sizeOf(b), l.sizeOf(a)), cmp.Compare(a.ID(), b.ID()))
	})
	return slices.Compact(vars)
}

func (l *ldsLayout) run(limit uint64) error {
	var inFunctions []*ir.Global
	for _, f := range l.m.Funcs {
		if isCallable(f) {
			inFunctions = append(inFunctions, l.graph.mentions[f.ID()]...)
		} else if !f.IsDeclaration() {
			l.addKernel(f)
		}
	}
	var stored []*ir.Global
	for _, v := range l.m.Vars {
		stored = append(stored, l.graph.mentions[v.ID()]...)
	}
	for _, g := range l.variables(stored) {
		l.placeForAll(g)
	}
	inFunctions = l.variables(inFunctions)
	slices.SortStableFunc(inFunctions, func(a, b *ir.Global) int { return len(l.users[b]) - len(l.users[a]) })
	for _, g := range inFunctions {
		l.placeForAll(g)
	}
	for _, k := range l.kernels {
		l.placeRest(k)
		if k.size > limit {
			return l.m.Errorf(&k.f.Global, "%s needs %d bytes of LDS, and the chip has %d", k.f.Name, k.size, limit)
		}
		if len(k.vars) > 0 {
			size := ir.Attr{Key: callconv.LDSSizeAttr, Form: ir.StringAttr, Text: strconv.FormatUint(k.size, 10)}
			k.f.Attrs.Fn = k.f.Attrs.Fn.With(size)
		}
		if err := l.substitute(k.f, k.address); err != nil {
			return err
		}
	}
	for _, v := range l.m.Vars {
		if slices.ContainsFunc(l.graph.mentions[v.ID()], isLDS) {
			v.Init = l.withAddresses(v.Init)
		}
	}
	l.tabulate(slices.DeleteFunc(inFunctions, l.settleCommonAddress))
	for _, f := range l.m.Funcs {
		if !isCallable(f) {
			continue
		}
		l.trapUnreserved(f)
		if err := l.substitute(f, l.common); err != nil {
			return err
		}
	}
	return nil
}

// addKernel starts a kernel's layout with what an earlier lowering has already fixed.
func (l *ldsLayout) addKernel(f *ir.Func) {
	k := &ldsKernel{f: f, vars: l.variables(l.graph.reach(f)), address: map[*ir.Global]uint64{}}
	k.size = uint64(max(callconv.Number(f.Attrs.Fn, callconv.LDSSizeAttr), 0))
	l.m.Budget.Spend(len(k.vars))
	for _, g := range k.vars {
		l.users[g] = append(l.users[g], k)
		if address, ok := l.fixedAddress(g); ok {
			k.address[g], k.size = address, max(k.size, address+l.sizeOf(g))
		}
	}
	l.kernels = append(l.kernels, k)
}

func (l *ldsLayout) place(g *ir.Global, k *ldsKernel) {
	if _, placed := k.address[g]; !placed {
		k.address[g] = callconv.AlignUp(k.size, l.alignOf(g))
		k.size = k.address[g] + l.sizeOf(g)
	}
}

// placeForAll places a static variable if it would come next at the same address in all its kernels.
func (l *ldsLayout) placeForAll(g *ir.Global) {
	users := l.users[g]
	next := func(k *ldsKernel) uint64 { return callconv.AlignUp(k.size, l.alignOf(g)) }
	if l.sizeOf(g) == 0 || slices.ContainsFunc(users, func(k *ldsKernel) bool { return next(k) != next(users[0]) }) {
		return
	}
	for _, k := range users {
		l.place(g, k)
	}
}

// placeRest ends with the dynamic variables, of which the most aligned comes first and so fixes the start of all.
func (l *ldsLayout) placeRest(k *ldsKernel) {
	for _, dynamic := range []bool{false, true} {
		for _, g := range k.vars {
			if l.sizeOf(g) == 0 == dynamic {
				l.place(g, k)
			}
		}
	}
}

// settleCommonAddress reports whether a variable has the same address wherever it is used, and notes that.
func (l *ldsLayout) settleCommonAddress(g *ir.Global) bool {
	address, _ := l.fixedAddress(g)
	for i, k := range l.users[g] {
		if i > 0 && k.address[g] != address {
			return false
		}
		address = k.address[g]
	}
	l.common[g] = address
	return true
}

// withAddresses returns an initializer with numbers for the LDS variables that have one address in all kernels.
func (l *ldsLayout) withAddresses(c *ir.Const) *ir.Const {
	if g := c.Global; g != nil && isLDS(g) && l.settleCommonAddress(g) {
		return &ir.Const{Op: ir.IntToPtr, Type: c.Type, Args: []*ir.Const{ir.IntConst(ir.I32, l.common[g])}}
	}
	changed := *c
	changed.Args = slices.Clone(c.Args)
	for i, arg := range c.Args {
		changed.Args[i] = l.withAddresses(arg)
	}
	return &changed
}

// tabulate numbers the kernels, and lists the address of each of some variables by those numbers.
func (l *ldsLayout) tabulate(vars []*ir.Global) {
	if len(vars) == 0 {
		return
	}
	count := 0
	for _, k := range l.kernels {
		if id, ok := callconv.KernelID(k.f); ok {
			count = max(count, id+1)
		}
	}
	for _, k := range l.kernels {
		if _, ok := callconv.KernelID(k.f); !ok && len(k.vars) > 0 {
			callconv.SetKernelID(k.f, count)
			count++
		}
	}
	for _, g := range vars {
		addresses := slices.Repeat([]*ir.Const{ir.IntConst(ir.I32, 0)}, count)
		for _, k := range l.users[g] {
			id, _ := callconv.KernelID(k.f)
			addresses[id] = ir.IntConst(ir.I32, k.address[g])
		}
		table := l.m.NewVar(callconv.LDSTableName(g), l.m.Types.Array(uint64(count), ir.I32), ir.ConstantSpace)
		table.Linkage, table.Constant = ir.Private, true
		table.Init = &ir.Const{Op: ir.ConstAggregate, Type: table.ValueType, Args: addresses}
	}
	for _, f := range l.m.Funcs {
		if !f.IsDeclaration() {
			f.Attrs.Fn = f.Attrs.Fn.Without(callconv.NoKernelIDAttr)
		}
	}
}

// trapUnreserved stops a function before it uses a variable that no kernel here reaches.
// Its caller is then in another object, and has reserved nothing for it.
func (l *ldsLayout) trapUnreserved(f *ir.Func) {
	unreserved := func(g *ir.Global) bool {
		_, fixed := l.fixedAddress(g)
		return isLDS(g) && !fixed && len(l.users[g]) == 0 && l.barriersIn(g) == 0
	}
	if !slices.ContainsFunc(l.graph.mentions[f.ID()], unreserved) {
		return
	}
	var mentions func(v ir.Value) bool
	mentions = func(v ir.Value) bool {
		if g := f.GlobalOf(v); g != nil {
			return unreserved(g)
		}
		return f.IsConst(v) && slices.ContainsFunc(f.Args(v), mentions)
	}
	for _, b := range f.Layout {
		first := slices.IndexFunc(f.Insts(b), func(v ir.Value) bool { return slices.ContainsFunc(f.Args(v), mentions) })
		if first >= 0 {
			f.Insert(b, max(first, len(f.Phis(b))), f.New(ir.Trap, ir.Void))
		}
	}
}

func (l *ldsLayout) substitute(f *ir.Func, addresses map[*ir.Global]uint64) error {
	var starts []string
	for _, g := range l.graph.mentions[f.ID()] {
		if isLDS(g) && g.Init != nil && g.Init.Op != ir.Undef && g.Init.Op != ir.Poison {
			return l.m.Errorf(g, "the LDS variable %s has an initializer, which the hardware cannot give it", g.Name)
		}
		address, known := addresses[g]
		if _, fixed := l.fixedAddress(g); known && l.sizeOf(g) > 0 && !fixed { // only then does it overlap no other
			starts = append(starts, strconv.FormatUint(address, 10))
		}
	}
	l.replaceAddresses(f, addresses)
	if starts != nil {
		f.Attrs.Fn = f.Attrs.Fn.With(ir.Attr{Key: variablesAttr, Form: ir.StringAttr, Text: strings.Join(starts, ",")})
	}
	return nil
}
