package abi

import (
	"slices"
	"strconv"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/passes/internal/callconv"
	"github.com/wavepipe/wavepipe/pipeline"
	"github.com/wavepipe/wavepipe/pipeline/analysis"
)

// A function whose callers are all in sight need not save registers in case they hold something. The callers are
// allocated after it, and keep their values in those that it leaves alone.
var privateCalls = &pipeline.Pass{
	Name:      "private-calls",
	Doc:       "let local functions that are only called by name overwrite most of the callee-saved VGPRs",
	Precedes:  mir.Expanded,
	Optional:  true,
	Preserves: analysis.Graphs,
	Module: func(c *pipeline.Context, m *ir.Module) error {
		local := func(f *ir.Func) bool { return f.Linkage.IsLocal() && isCallable(f) && !f.IsDeclaration() }
		if !slices.ContainsFunc(m.Funcs, local) {
			c.Unchanged()
			return nil
		}
		p := privacy{public: make([]bool, m.NumGlobals()), callees: make([][]*ir.Func, m.NumGlobals())}
		for _, f := range m.Funcs {
			if err := f.Materialize(); err != nil {
				return err
			}
			p.scan(f, local)
		}
		for _, v := range slices.Concat(m.Vars, m.Aliases) {
			if v.Init != nil {
				v.Init.References(p.expose)
			}
		}
		p.state = make([]search, m.NumGlobals())
		for _, f := range m.Funcs {
			if local(f) && !p.public[f.ID()] && !p.recurses(f) && !callconv.IsPrivate(f) {
				f.Attrs.Fn = f.Attrs.Fn.With(ir.Attr{Key: callconv.PrivateAttr, Form: ir.StringAttr})
			}
		}
		if c.Target != nil {
			p.inheritGroups(m, c.Target)
		}
		return nil
	},
}

// privacy is indexed by global ID.
type privacy struct {
	public  []bool       // something may enter it that does not know its convention
	callees [][]*ir.Func // the functions that it mentions
	state   []search
	bounded []*ir.Func // callees first
}

type search uint8

const (
	unsearched search = iota
	mayRecurse
	bounded
)

func (p *privacy) expose(g *ir.Global) { p.public[g.ID()] = true }

func (p *privacy) scan(f *ir.Func, local func(*ir.Func) bool) {
	mentions := false
	for v := ir.Value(1); int(v) < f.NumValues(); v++ {
		if f.Op(v) == ir.GlobalAddr && f.GlobalOf(v).Func != nil {
			callee := f.GlobalOf(v).Func
			p.callees[f.ID()], mentions = append(p.callees[f.ID()], callee), mentions || local(callee)
		}
	}
	if !mentions {
		return
	}
	seen := make([]bool, f.NumValues())
	for _, b := range f.Layout {
		for _, v := range f.Insts(b) {
			args := f.Args(v)
			if f.Callee(v) != nil && f.Inst(v).Flags&ir.MustTail == 0 {
				args = args[1:]
			}
			eachGlobal(f, args, seen, p.expose)
		}
	}
}

// recurses reports whether a function reaches a cycle of calls, in which case its callers may not learn what it leaves
// alone.
func (p *privacy) recurses(f *ir.Func) bool {
	if p.state[f.ID()] == unsearched {
		if p.state[f.ID()] = mayRecurse; !slices.ContainsFunc(p.callees[f.ID()], p.recurses) {
			p.state[f.ID()], p.bounded = bounded, append(p.bounded, f)
		}
	}
	return p.state[f.ID()] == mayRecurse
}

// inheritGroups gives each private function the largest work-group of its callers, and so as many registers as they have.
func (p *privacy) inheritGroups(m *ir.Module, t *isa.Target) {
	const attr = "amdgpu-flat-work-group-size"
	largest := make([]int, m.NumGlobals())
	passOn := func(f *ir.Func) {
		size := callconv.MaxGroupSize(f, t)
		if f.Attrs.Fn.Has("amdgpu-num-vgpr") || callconv.Number(f.Attrs.Fn, "amdgpu-waves-per-eu") > 1 {
			size = ir.MaxGroupSize // it wishes for few registers
		}
		for _, callee := range p.callees[f.ID()] {
			largest[callee.ID()] = max(largest[callee.ID()], size)
		}
	}
	inherits := func(f *ir.Func) bool {
		return callconv.IsPrivate(f) && p.state[f.ID()] == bounded && !f.Attrs.Fn.Has(attr)
	}
	for _, f := range m.Funcs {
		if len(p.callees[f.ID()]) > 0 && !inherits(f) {
			passOn(f)
		}
	}
	for _, f := range slices.Backward(p.bounded) {
		if !inherits(f) {
			continue
		}
		if size := largest[f.ID()]; size > 0 && size < ir.MaxGroupSize {
			f.Attrs.Fn = f.Attrs.Fn.With(ir.Attr{Key: attr, Form: ir.StringAttr, Text: "1," + strconv.Itoa(size)})
		}
		passOn(f)
	}
}
