package memmodel

import (
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/machine"
	"github.com/wavepipe/wavepipe/mir"
)

func (o *orderer) reach(scope mir.Scope) machine.Reach {
	switch scope {
	case mir.SingleThread, mir.Wavefront:
		return machine.OneWave
	case mir.Cluster, mir.Agent:
		return machine.Device
	case mir.System:
		return machine.System
	}
	if o.t.Has(isa.TgSplit) || !o.t.Has(isa.CUMode) {
		return machine.SpreadGroup
	}
	return machine.OneCache
}

// coherentBits makes an atomic access pass the caches that its scope does not share.
func (o *orderer) coherentBits(in *mir.Inst, scope mir.Scope) isa.CachePolicy {
	switch {
	case in.Has(isa.Atomic):
		return o.caches.Update[o.reach(scope)]
	case in.Has(isa.Store):
		return o.caches.Store[o.reach(scope)]
	}
	return o.caches.Load[o.reach(scope)]
}

func bitsFor(in *mir.Inst, policy machine.Policy) isa.CachePolicy {
	if in.Has(isa.Store) {
		return policy.Store
	}
	return policy.Load
}

func (o *orderer) control(a access, sequences *machine.Sequences) {
	if a.ordered&mir.Global == 0 {
		return
	}
	for _, step := range sequences[o.reach(a.scope)] {
		if step.Op == isa.BufferWbinvl1Vol && !o.onlyVolatileLines {
			step.Op = isa.BufferWbinvl1
		}
		if o.drain(step.Drain...); step.Op != 0 {
			in := o.out.Add(step.Op)
			in.Cache, in.Flags = step.Bits, in.Flags|mir.Pinned
		}
	}
}
