package abi

import (
	"slices"
	"strconv"
	"strings"

	"github.com/wavepipe/wavepipe/internal/leaf/table"
	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/ir/alias"
	"github.com/wavepipe/wavepipe/ir/cfg"
	"github.com/wavepipe/wavepipe/ir/wave"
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
		a.f, a.aliases, a.starts = f, analysis.Alias.Of(c), nil
		a.marker, a.spare = pipeline.Scratch[wave.Marker](c), pipeline.Scratch[ir.Body](c)
		g := analysis.CFG.Of(c)
		if a.labelAccesses(g.RPO) {
			a.markBesideCopies(g.RPO)
			if callconv.RoleOf(f) != mir.Callable {
				a.markLoads(g)
			}
		}
		return nil
	},
}

// The number 0 is an unknown object.
const firstObject, lastObject = mir.OutsideObject + 1, 254

type annotator struct {
	f       *ir.Func
	aliases *alias.Analysis
	marker  *wave.Marker
	spare   *ir.Body
	numbers []uint8 // by object
	next    uint8
	starts  []string    // of the LDS variables
	written []objectSet // by block, at its end

	writesSoon []soon // by block, from its start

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

// labelAccesses reports whether the function has any.
func (a *annotator) labelAccesses(order []ir.Block) (found bool) {
	f := a.f
	a.numbers, a.next, a.outsiders = table.Sized(a.numbers, f.NumValues()), firstObject, a.outsiders[:0]
	a.noAlias = slices.ContainsFunc(f.Params, func(p ir.Value) bool { return a.aliases.KindOf(p) == alias.Own })
	for _, b := range order {
		for _, v := range f.Insts(b) {
			found = found || f.Op(v).Is(ir.OpBuffer)
			if address := f.Address(v); address != 0 {
				found = true
				if f.Inst(v).SetObject(a.numberOf(address)); f.Inst(v).Object() == mir.OutsideObject {
					a.outsiders = append(a.outsiders, v)
				}
			}
		}
	}
	a.splitByType()
	return found
}

func (a *annotator) numberOf(pointer ir.Value) uint8 {
	object := a.aliases.Object(pointer)
	kind := a.aliases.KindOf(object)
	switch {
	case kind == alias.Outside:
		return mir.OutsideObject
	case a.startsVariable(object):
		object = a.f.Arg(object, 0) // of which there is only one for each address
	case kind == alias.Unknown:
		return 0
	}
	if a.numbers[object] == 0 && a.next <= lastObject {
		a.numbers[object] = a.next
		a.next++
	}
	return a.numbers[object]
}

// startsVariable reports whether an object is a constant address at which lower-lds has put a variable.
func (a *annotator) startsVariable(object ir.Value) bool {
	f := a.f
	if f.Op(object) != ir.ConstExpr || f.Operation(object) != ir.IntToPtr || f.Type(object) != ir.Ptr(ir.LocalSpace) {
		return false
	}
	if a.starts == nil {
		text, _ := f.Attrs.Fn.Text(variablesAttr)
		a.starts = slices.Sorted(strings.SplitSeq(text, ","))
	}
	address, constant := f.IntValue(f.Arg(object, 0))
	_, listed := slices.BinarySearch(a.starts, strconv.FormatUint(address, 10))
	return constant && listed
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
		switch {
		case !mayBeGlobal(f.Type(f.Arg(v, 0))):
		case a.split:
			return setOf(0)
		default:
			return setOf(a.numberOf(f.Arg(v, 0)))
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

func (a *annotator) markLoads(g *cfg.Graph[ir.Block]) {
	f := a.f
	var anywhere objectSet
	released, barriers := false, false
	for _, b := range g.RPO {
		for _, v := range f.Insts(b) {
			anywhere |= a.clobbers(v, 0)
			released = released || releasesToOthers(f.Inst(v))
			barriers = barriers || f.Op(v) == ir.AMDSBarrier
		}
	}
	inStep := barriers && callconv.RoleOf(f) == mir.Kernel && a.marker.InStep(f, a.spare)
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
				} else if in.Op.Is(ir.OpBuffer) && f.Effects(v) == ir.Reads || inStep && (isGroupFence(in) || in.Op == ir.AMDSBarrier) {
					if in.Flags &^= ir.FactUnclobbered; written == 0 {
						in.Flags |= ir.FactUnclobbered
					}
				}
				switch {
				case !inStep:
					written |= a.clobbers(v, anywhere)
				case a.signals(v):
					written |= a.clobbers(v, 0) | anywhere | 1 // which is not empty
				default:
					written |= a.clobbers(v, 0)
				}
			}
			again = again || written != a.written[b]
			a.written[b] = written
		}
	}
	if inStep {
		a.keepNeededReleases(g)
	}
}
