package waits

import (
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
)

// Scalar loads go through a cache of their own, and nothing keeps them in order with vector stores.
// So one must finish before its own wave writes what it reads, and before another wave is told that it may.

// objects has a bit for each mir.Memory.Object in global memory; high numbers share bits.
type objects uint64

const allObjects = ^objects(0)

func objectsOf(m mir.Memory) objects {
	if m.Object == 0 {
		return allObjects
	}
	return 1 << (m.Object % 64)
}

// scalarRead returns the writable memory that an instruction reads through the scalar cache.
func scalarRead(in *mir.Inst, info *isa.Info) objects {
	if !info.Is(isa.SMEM) || !info.Is(isa.Load) || in.Mem.Flags&mir.Invariant != 0 {
		return 0
	}
	return objectsOf(in.Mem)
}

// mayChange returns the global memory that this wave or another may write once an instruction has started.
// A call needs no entry: every function begins by waiting for scalar loads.
func mayChange(in *mir.Inst, info *isa.Info) objects {
	switch in.Op {
	case isa.SBarrier, isa.SBarrierSignal, isa.SBarrierSignalIsfirst, isa.SSendmsg, isa.SSendmsghalt:
		return allObjects
	}
	switch {
	case !info.Is(isa.Store) || info.Is(isa.Scratch) || in.LoadsIntoLDS():
		return 0
	case info.Is(isa.Atomic) || in.Mem.Ordered() || in.Mem.Spaces == 0: // it may complete a release
		return allObjects
	case info.Is(isa.VMEM) && in.Mem.Spaces&mir.Global != 0:
		return objectsOf(in.Mem)
	}
	return 0
}
