package memmodel

import (
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
)

// scopeBits names a scope, on the chips whose cache bits do that.
func (o *orderer) scopeBits(scope mir.Scope) isa.CachePolicy {
	switch scoped := o.t.Has(isa.ScopedCache); {
	case scoped && scope == mir.System:
		return isa.ScopeSystem
	case scoped && scope > mir.Workgroup:
		return isa.ScopeDevice
	case scoped && o.spansCaches(scope):
		return isa.ScopeSE
	case scoped || scope < mir.Workgroup:
		return 0
	case scope == mir.System:
		return isa.SC0 | isa.SC1
	case scope > mir.Workgroup:
		return isa.SC1
	}
	return isa.SC0
}

// coherentBits makes an atomic access pass the caches that its scope does not share.
func (o *orderer) coherentBits(in *mir.Inst, scope mir.Scope) isa.CachePolicy {
	switch {
	case o.t.Has(isa.CacheSCBits) && in.Has(isa.Atomic) && scope != mir.System:
		return 0
	case o.t.Has(isa.ScopedCache) || o.t.Has(isa.CacheSCBits):
		return o.scopeBits(scope)
	case in.Has(isa.Store) || !o.spansCaches(scope): // the caches write through
		return 0
	case scope > mir.Workgroup && o.t.Has(isa.CoherentLoadNeedsDLC):
		return isa.GLC | isa.DLC
	}
	return isa.GLC
}

// dlcMeansNoAlloc reports whether dlc keeps data out of the last-level cache, for stores as well as loads.
func (o *orderer) dlcMeansNoAlloc() bool {
	return o.t.Has(isa.CacheDLC) && !o.t.Has(isa.CoherentLoadNeedsDLC)
}

func (o *orderer) volatileBits(store bool) isa.CachePolicy {
	switch {
	case o.t.Has(isa.ScopedCache) || o.t.Has(isa.CacheSCBits):
		return o.scopeBits(mir.System)
	case store && o.dlcMeansNoAlloc():
		return isa.DLC
	case store:
		return 0
	case o.t.Has(isa.CacheDLC):
		return isa.GLC | isa.DLC
	}
	return isa.GLC
}

func (o *orderer) nonTemporalBits(store bool) isa.CachePolicy {
	bits := isa.SLC
	switch {
	case o.t.Has(isa.ScopedCache):
		return isa.THNT
	case o.t.Has(isa.CacheSCBits):
		return isa.NT
	case store || !o.t.Has(isa.CacheDLC):
		bits |= isa.GLC
	}
	if o.dlcMeansNoAlloc() {
		bits |= isa.DLC
	}
	return bits
}

func (o *orderer) cacheOp(op isa.Op, bits isa.CachePolicy) {
	in := o.out.Add(op)
	in.Cache, in.Flags = bits, in.Flags|mir.Pinned
}

func (o *orderer) writeBack(a access) {
	switch t := o.t; {
	case a.ordered&mir.Global == 0 || a.scope <= mir.Workgroup:
	case t.Has(isa.ScopedCache) && (a.scope == mir.System || t.Has(isa.ReleaseNeedsWriteback)):
		if t.Has(isa.UnorderedCacheOps) {
			o.drain(isa.LoadCnt, isa.StoreCnt) // an atomic that returns counts as a load
		}
		o.cacheOp(isa.GlobalWb, o.scopeBits(a.scope))
	case t.Has(isa.CacheSCBits):
		o.cacheOp(isa.BufferWbl2, o.scopeBits(a.scope))
	case t.Has(isa.CacheL2Writeback) && a.scope == mir.System:
		o.cacheOp(isa.BufferWbl2, 0)
	}
}

func (o *orderer) invalidate(a access) {
	switch t := o.t; {
	case a.ordered&mir.Global == 0 || !o.spansCaches(a.scope):
	case t.Has(isa.ScopedCache):
		o.cacheOp(isa.GlobalInv, o.scopeBits(a.scope))
		if t.Has(isa.UnorderedCacheOps) {
			o.drain(isa.LoadCnt)
		}
	case t.Has(isa.CacheSCBits):
		o.cacheOp(isa.BufferInv, o.scopeBits(a.scope))
	case t.Has(isa.CacheGL0GL1):
		if a.scope > mir.Workgroup {
			o.cacheOp(isa.BufferGl1Inv, 0)
		}
		o.cacheOp(isa.BufferGl0Inv, 0)
	case t.Has(isa.CacheInvVol) && o.onlyVolatileLines:
		if t.Has(isa.CacheL2Writeback) && a.scope == mir.System {
			o.cacheOp(isa.BufferInvl2, 0)
		}
		o.cacheOp(isa.BufferWbinvl1Vol, 0)
	default:
		o.cacheOp(isa.BufferWbinvl1, 0)
	}
}
