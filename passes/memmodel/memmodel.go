// Package memmodel gives atomics, fences and volatile accesses the cache bits, waits and cache
// operations that the AMDGPU memory model asks for.
//
// A release writes back whatever cache the scope does not share and waits for all earlier accesses.
// An acquire waits for its own access and then invalidates those caches. The waits are marked
// removable, so insert-waits drops those that find nothing outstanding.
package memmodel

import (
	"slices"

	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/machine"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/passes/internal/counts"
	"github.com/wavepipe/wavepipe/passes/internal/flow"
	"github.com/wavepipe/wavepipe/pipeline"
	"github.com/wavepipe/wavepipe/pipeline/analysis"
)

// Module offers memory-model.
var Module = pipeline.Bundle(newPass)

func newPass(caches machine.Caches, counters machine.Counters) *pipeline.Pass {
	return &pipeline.Pass{
		Name:  "memory-model",
		Doc:   "give atomics, fences and volatile accesses their cache bits, waits and cache operations",
		Needs: mir.Selected,
		Gives: mir.MemoryOrdered, Precedes: mir.MemoryOrdered | mir.WaitsInserted,
		Preserves: analysis.Graphs,
		Machine: func(c *pipeline.Context, f *mir.Func) error {
			o := pipeline.Scratch[orderer](c)
			o.caches, o.counters = &caches, &counters
			o.t, o.onlyVolatileLines = f.Target, c.Env.OS == pipeline.HSA || c.Env.OS == pipeline.NoOS
			for _, b := range f.Layout {
				if slices.ContainsFunc(b.Insts, o.concerns) {
					o.block(f, b)
				}
			}
			return nil
		},
	}
}

func (o *orderer) concerns(in *mir.Inst) bool {
	special := in.Mem.Ordering != mir.NotAtomic || in.Mem.Flags&(mir.Volatile|mir.NonTemporal) != 0
	return in.Op == mir.Fence || special && in.Has(isa.VMEM|isa.LDS) || o.mustFollowAll(in)
}

// mustFollowAll reports whether an access that is not atomic must wait for all earlier ones, wherever its scope came from.
func (o *orderer) mustFollowAll(in *mir.Inst) bool {
	return in.Cache&isa.ScopeMask == isa.ScopeSystem && o.caches.BeforeSystemStore != nil &&
		in.Has(isa.Store) && !in.Has(isa.Atomic)
}

type orderer struct {
	t        *isa.Target
	caches   *machine.Caches
	counters *machine.Counters
	out      flow.Rewriter
	// onlyVolatileLines says that the runtime marks all shared memory volatile, so that other lines may stay cached.
	onlyVolatileLines bool
}

// An access is an atomic operation or a fence, as the model sees it.
type access struct {
	order mir.Ordering
	scope mir.Scope
	// own is what the instruction touches, and ordered what it puts in order.
	own, ordered mir.Spaces
	// crossSpace says that accesses to different spaces must be ordered among themselves.
	crossSpace bool
}

func (a access) both() bool {
	return a.order == mir.AcquireRelease || a.order == mir.SequentiallyConsistent
}
func (a access) acquires() bool { return a.order == mir.Acquire || a.both() }
func (a access) releases() bool { return a.order == mir.Release || a.both() }

func accessOf(in *mir.Inst) access {
	a := access{order: in.Mem.Ordering, scope: in.Mem.Scope, own: in.Mem.Spaces, ordered: mir.AnySpace, crossSpace: true}
	switch {
	case in.Has(isa.LDS):
		a.own, a.scope = mir.Local, min(a.scope, mir.Workgroup)
	case a.own == mir.Private || in.Has(isa.Scratch):
		a.own, a.scope = mir.Private, mir.SingleThread
	case in.Has(isa.Global | isa.Buffer):
		a.own = mir.Global
	case a.own == 0:
		a.own = mir.AnySpace
	}
	if in.Mem.Flags&mir.OneSpace != 0 {
		a.ordered, a.crossSpace = a.own, false
	} else if in.Op == mir.Fence {
		a.ordered = a.own
	}
	return a
}

func (o *orderer) block(f *mir.Func, b *mir.Block) {
	o.out.Begin(f, b, true)
	for _, in := range b.Insts {
		switch {
		case !o.concerns(in):
			o.out.Keep(in)
		case in.Op == mir.Fence:
			o.fence(accessOf(in))
		case in.Mem.Ordering != mir.NotAtomic && (in.Mem.Spaces != mir.Private || in.Mem.Flags&mir.Volatile == 0):
			o.atomic(in, accessOf(in))
		default:
			o.plain(in)
		}
	}
	o.out.End()
}

func (o *orderer) fence(a access) {
	if a.releases() {
		o.control(a, &o.caches.Release)
	}
	o.wait(a, a.ordered, true, true)
	if a.acquires() {
		o.control(a, &o.caches.Acquire)
	}
}

func (o *orderer) atomic(in *mir.Inst, a access) {
	writes := in.Has(isa.Store)
	if writes && a.releases() {
		o.control(a, &o.caches.Release)
	}
	if a.releases() {
		o.wait(a, a.ordered, true, true)
	}
	if in.Has(isa.VMEM) {
		in.Cache |= o.coherentBits(in, a.scope) & o.t.CacheBits(in.Op)
		if writes {
			o.preventReplay()
		}
	}
	o.out.Keep(in)
	if in.Has(isa.Load) && a.acquires() {
		returns := in.NumDefs > 0 && in.Args[0].Kind != mir.None
		o.wait(a, a.own, returns, !returns)
		o.control(a, &o.caches.Acquire)
	}
}

// plain handles an access that is not atomic, or is volatile and seen by no other thread.
func (o *orderer) plain(in *mir.Inst) {
	volatile, stores := in.Mem.Flags&mir.Volatile != 0, in.Has(isa.Store)
	if in.Has(isa.LDS | isa.Atomic) {
		o.out.Keep(in)
		return
	}
	if in.Mem.Flags&mir.NonTemporal != 0 && (!volatile || o.caches.HintsApart) {
		in.Cache |= bitsFor(in, o.caches.NonTemporal)
	}
	if volatile {
		in.Cache |= bitsFor(in, o.caches.Volatile)
	}
	if o.mustFollowAll(in) {
		o.drain(o.caches.BeforeSystemStore...)
	}
	if !volatile {
		o.out.Keep(in)
		return
	}
	o.preventReplay()
	o.out.Keep(in)
	o.wait(access{scope: mir.System}, mir.Global, !stores, stores)
}

// preventReplay keeps the next access from being repeated along with an earlier one.
func (o *orderer) preventReplay() {
	if o.counters.Counts[isa.XCount] != 0 {
		o.drain(isa.XCount)
	}
}

func (o *orderer) drain(counters ...isa.Counter) {
	var w counts.Wait
	for _, c := range counters {
		w.AtMost(c, 0)
	}
	w.Write(o.t, &o.out, mir.Removable)
}

func (o *orderer) wait(a access, spaces mir.Spaces, loads, stores bool) {
	var w counts.Wait
	reach := o.reach(a.scope)
	groupWaits := a.releases() && o.caches.GroupReleaseWaits || a.acquires() && o.caches.GroupAcquireWaits
	if spaces&mir.Global != 0 && reach != machine.OneWave && (reach != machine.OneCache || groupWaits) {
		if loads {
			w.AtMost(isa.LoadCnt, 0)
		}
		if stores {
			w.AtMost(o.counters.Of(machine.VectorStore), 0)
		}
	}
	if spaces&mir.Local != 0 && a.scope >= mir.Workgroup && a.crossSpace {
		w.AtMost(isa.DSCnt, 0)
	}
	w.Write(o.t, &o.out, mir.Removable)
}
