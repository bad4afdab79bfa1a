package abi

import (
	"strconv"
	"strings"

	"github.com/wavepipe/wavepipe/internal/leaf/table"
	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/passes/internal/callconv"
	"github.com/wavepipe/wavepipe/pipeline"
	"github.com/wavepipe/wavepipe/pipeline/analysis"
)

// Each pointer is traced to the object it points into: a noalias argument, an alloca, an LDS
// variable, or the one object that stands for all other arguments and globals, which TBAA may split. The scalar cache does
// not see vector stores, so a load may use it only if no write to its object can have come before.
var annotateMemory = &pipeline.Pass{
	Name:      "annotate-memory",
	Doc:       "note which object each access touches, and which loads of an entry point no store precedes",
	Precedes:  mir.ABILowered,
	Optional:  true,
	Preserves: analysis.Graphs,
	Func: func(c *pipeline.Context, f *ir.Func) error {
		a := pipeline.Scratch[annotator](c)
		a.c, a.f = c, f
		if a.traceObjects() && callconv.RoleOf(f) != mir.Callable {
			a.markLoads()
		}
		return nil
	},
}

// Objects are numbered from firstObject. The lattice runs from untraced through an object to unknown.
const (
	untraced    uint8 = 0
	outside     uint8 = mir.OutsideObject
	firstObject uint8 = 2
	unknown     uint8 = 255
)

type annotator struct {
	c         *pipeline.Context
	f         *ir.Func
	objects   []uint8
	next      uint8
	variables map[string]uint8 // by their address in LDS
	written   []objectSet      // by block, at its end

	outsiders       []ir.Value // the accesses to the outside object
	typed, families []ir.MD
	noAlias, split  bool
}

// objectSet has a bit for each object; high numbers share bits.
type objectSet uint64

func setOf(object uint8) objectSet {
	if object == 0 {
		return ^objectSet(0)
	}
	return 1 << (object % 64)
}

func (a *annotator) fresh() uint8 {
	if a.next < unknown {
		a.next++
		return a.next - 1
	}
	return unknown
}

// traceObjects labels the function's accesses, and reports whether it has any.
func (a *annotator) traceObjects() (found bool) {
	f := a.f
	a.objects, a.next = table.Sized(a.objects, f.NumValues()), firstObject
	a.outsiders, a.noAlias, a.variables = a.outsiders[:0], false, nil
	for i, p := range f.Params {
		if a.objects[p] = outside; f.Attrs.Param(i).Has(ir.AttrNoAlias) {
			a.objects[p], a.noAlias = a.fresh(), true
		}
	}
	g := analysis.CFG.Of(a.c)
	order, cyclic := g.RPO, g.NumLoops() > 0 || g.Irreducible
	for again := true; again; {
		again = false
		for _, b := range order {
			for _, v := range f.Insts(b) {
				if f.Type(v).IsPtr() {
					object := a.trace(v)
					again = again || cyclic && object != a.objects[v]
					a.objects[v] = object
				}
			}
		}
	}
	for _, b := range order {
		for _, v := range f.Insts(b) {
			if address := f.Address(v); address != 0 {
				found = true
				f.Inst(v).SetObject(a.objectOf(address) % unknown)
				if a.objectOf(address) == outside {
					a.outsiders = append(a.outsiders, v)
				}
			}
		}
	}
	a.splitByType()
	return found
}

func (a *annotator) objectOf(v ir.Value) uint8 {
	if a.objects[v] == untraced && a.f.Op(v).IsConst() {
		a.objects[v] = a.trace(v)
	}
	return a.objects[v]
}

func (a *annotator) trace(v ir.Value) uint8 {
	f, op := a.f, a.f.Op(v)
	if op == ir.ConstExpr {
		if op = f.Inst(v).ExprOp(); op == ir.IntToPtr && f.Type(v) == ir.Ptr(ir.LocalSpace) {
			return a.variableAt(f.Arg(v, 0))
		}
	}
	switch op {
	case ir.Alloca:
		if a.objects[v] != untraced {
			return a.objects[v]
		}
		return a.fresh()
	case ir.GlobalAddr:
		return outside
	case ir.GEP, ir.AddrSpaceCast, ir.BitCast:
		return a.objectOf(f.Arg(v, 0))
	case ir.Phi, ir.Select:
		object := untraced
		for _, arg := range f.Args(v) {
			if next := a.objectOf(arg); !f.Type(arg).IsPtr() || next == untraced || next == object {
				continue
			} else if object == untraced {
				object = next
			} else {
				return unknown
			}
		}
		return object
	}
	return unknown
}

// variableAt returns the object of the LDS variable that starts at a constant address.
func (a *annotator) variableAt(address ir.Value) uint8 {
	if a.variables == nil {
		a.variables = map[string]uint8{}
		starts, _ := a.f.Attrs.Fn.Text(variablesAttr)
		for start := range strings.SplitSeq(starts, ",") {
			a.variables[start] = untraced
		}
	}
	n, constant := a.f.IntValue(address)
	key := strconv.FormatUint(n, 10)
	if object, listed := a.variables[key]; !listed || !constant {
		return unknown
	} else if object == untraced {
		a.variables[key] = a.fresh()
	}
	return a.variables[key]
}

func mayBeGlobal(pointer ir.Type) bool {
	return pointer.AddrSpace() != ir.LocalSpace && pointer.AddrSpace() != ir.PrivateSpace
}

// clobbers returns the objects in global memory that may have changed once v has run.
// An acquire within the work-group can show what other waves wrote anywhere in the kernel.
func (a *annotator) clobbers(v ir.Value, anywhere objectSet) objectSet {
	f, in := a.f, a.f.Inst(v)
	var set objectSet
	switch in.Op {
	case ir.Load, ir.Store, ir.AtomicRMW, ir.CmpXchg, ir.Fence:
		if in.Ordering().Acquires() || in.Op == ir.CmpXchg && in.FailureOrdering().Acquires() {
			if set = anywhere; in.Scope().SpansGroups() {
				return setOf(0)
			}
		}
		if in.Op != ir.Load && in.Op != ir.Fence && mayBeGlobal(f.Type(f.Address(v))) {
			set |= setOf(in.Object())
		}
	case ir.Memcpy, ir.MemcpyInline, ir.Memmove, ir.Memset, ir.MemsetInline:
		switch object := a.objectOf(f.Arg(v, 0)); {
		case !mayBeGlobal(f.Type(f.Arg(v, 0))):
		case a.split:
			return setOf(0)
		default:
			return setOf(object % unknown)
		}
	case ir.AMDSBarrier, ir.AMDSBarrierSignal, ir.AMDSBarrierWait, ir.AMDWaveBarrier:
		return anywhere
	case ir.LifetimeStart, ir.LifetimeEnd, ir.NoAliasScopeDecl, ir.Assume, ir.AMDGlobalLoadLDS, ir.AMDLoadToLDS,
		ir.AMDSWaitcnt, ir.AMDSSleep:
	default:
		if (in.Op == ir.VAArg || in.Op.Is(ir.OpCalls)) && f.Effects(v)&ir.Writes != 0 {
			return setOf(0)
		}
	}
	return set
}

// releasesToOthers reports whether an instruction can tell the host or another kernel that it may now write what was read.
func releasesToOthers(in *ir.Inst) bool {
	switch in.Op {
	case ir.Store, ir.AtomicRMW, ir.CmpXchg, ir.Fence:
		return in.Ordering().Releases() && in.Scope().SpansGroups()
	}
	return false
}

func (a *annotator) markLoads() {
	f, g := a.f, analysis.CFG.Of(a.c)
	var anywhere objectSet
	released := false
	for _, b := range g.RPO {
		for _, v := range f.Insts(b) {
			anywhere |= a.clobbers(v, 0)
			released = released || releasesToOthers(f.Inst(v))
		}
	}
	a.written = table.Sized(a.written, f.NumBlocks())
	for again := true; again; {
		again = false
		for _, b := range g.RPO {
			var written objectSet
			for _, p := range g.Preds(b) {
				written |= a.written[p]
			}
			for _, v := range f.Insts(b) {
				if in := f.Inst(v); in.Op == ir.Load && f.Type(f.Arg(v, 0)).AddrSpace() == ir.GlobalSpace {
					in.Flags &^= ir.FactUnclobbered
					if object := setOf(in.Object()); anywhere&object == 0 && !released {
						in.Flags |= ir.FactUnclobbered | ir.FactInvariant
					} else if written&object == 0 {
						in.Flags |= ir.FactUnclobbered
					}
				}
				written |= a.clobbers(v, anywhere)
			}
			again = again || written != a.written[b]
			a.written[b] = written
		}
	}
}
