package expand

import (
	"cmp"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/isa"
)

// waveExpansion is expansion for the intrinsics with which lanes and waves cooperate.
func (e *expander) waveExpansion(in *ir.Inst) func(*expander, value) value {
	switch op := in.Op.Base(); {
	case !in.Op.IsTargetIntrinsic():
	case op == ir.AMDGWS && e.t.Family < isa.GFX9:
		return (*expander).repeatedSync
	case op == ir.AMDClusterBarrier && e.t.Has(isa.Clusters):
		return (*expander).clusterBarrier
	case (op == ir.AMDCooperativeLoad || op == ir.AMDCooperativeStore) && e.t.Has(isa.Clusters):
		return (*expander).cooperativeAccess
	case op == ir.AMDOldBFloatAdd:
		return (*expander).oldBFloatAdd
	case op == ir.AMDWaveShuffle && !e.permutesWholeWave():
		return (*expander).shuffleByLane
	}
	return nil
}

// permutesWholeWave reports whether ds_bpermute_b32 reaches every lane.
func (e *expander) permutesWholeWave() bool {
	return e.t.HasOp(isa.DsBpermuteB32) && (e.t.WaveSize == 32 || e.t.Family < isa.GFX10 || e.t.Family >= isa.GFX12)
}

// shuffleByLane reads one source lane at a time, for all the lanes that want it.
func (e *expander) shuffleByLane(v value) value {
	f, mask := e.f, ir.Int(e.t.WaveSize)
	from := e.Op(ir.And, f.Arg(v, 1), f.ConstInt(ir.I32, uint64(e.t.WaveSize-1)))
	return e.loop([]value{f.Poison(f.Type(v)), e.Emit(ir.AMDBallot, mask, f.Bool(true))},
		func(carried []value) ([]value, value) {
			lane := e.Op(ir.AMDReadLane, from, e.resize(e.Op(ir.Cttz, carried[1], f.Bool(true)), ir.I32))
			served := e.Cmp(ir.IntEQ, from, lane)
			left := e.Op(ir.Xor, carried[1], e.Emit(ir.AMDBallot, mask, served))
			result := e.Select(served, e.Op(ir.AMDReadLane, f.Arg(v, 0), lane), carried[0])
			return []value{result, left}, e.Cmp(ir.IntNE, left, f.Zero(mask))
		})[0]
}

// repeatedSync tries a GWS operation until the unit accepts it, on the chips that do not do so themselves.
func (e *expander) repeatedSync(v value) value {
	const trapStatus, memoryViolation = 3, 8
	zero := e.f.Zero(ir.I32)
	refused := e.f.ConstInt(ir.I32, uint64(isa.Hwreg{ID: trapStatus, Offset: memoryViolation, Width: 1}.Pack()))
	e.loop(nil, func([]value) ([]value, value) {
		e.Emit(ir.AMDSSetreg, ir.Void, refused, zero)
		e.keep(v)
		return nil, e.Cmp(ir.IntNE, e.Op(ir.AMDSGetreg, refused), zero)
	})
	return 0
}

// clusterBarrier gathers the work-group, whose first wave then signals for it.
func (e *expander) clusterBarrier(value) value {
	const group, cluster = -1, -3
	f := e.f
	first := e.Emit(ir.AMDSBarrierFirst, ir.I1, f.ConstSigned(ir.I32, group))
	e.Emit(ir.AMDSBarrierWait, ir.Void, f.ConstSigned(ir.I16, group))
	e.branch(first, func() value { return e.Emit(ir.AMDSBarrierSignal, ir.Void, f.ConstSigned(ir.I32, cluster)) },
		just(0))
	e.Emit(ir.AMDSBarrierWait, ir.Void, f.ConstSigned(ir.I16, cluster))
	return 0
}

// cooperativeAccess is an atomic load or store, whose ordering has the number that C gives it.
func (e *expander) cooperativeAccess(v value) value {
	f, args := e.f, e.f.Args(v)
	order, _ := f.IntValue(args[len(args)-2])
	scope, known := ir.LookupScope(f.NameIn(args[len(args)-1]))
	orderings := map[uint64]ir.Ordering{0: ir.Monotonic, 1: ir.Acquire, 2: ir.Acquire, 5: ir.SeqCst}
	if f.Type(v) == ir.Void {
		orderings = map[uint64]ir.Ordering{0: ir.Monotonic, 3: ir.Release, 5: ir.SeqCst}
	}
	if !known || orderings[order] == ir.NotAtomic {
		e.err = f.Errorf(v, "%s cannot have this ordering and scope", f.Op(v))
		e.keep(v)
		return 0
	}
	var access value
	if t := f.Type(v); t == ir.Void {
		access = e.Store(args[1], args[0], uint64(f.Type(args[1]).Bits()/8))
	} else {
		access = e.Load(t, args[0], uint64(t.Bits()/8))
	}
	f.Inst(access).SetOrdering(orderings[order])
	f.Inst(access).SetScope(scope)
	return access
}

func (e *expander) oldBFloatAdd(v value) value {
	f := e.f
	sum := e.AtomicRMW(ir.RMWFAdd, f.Arg(v, 0), e.Cast(ir.BitCast, f.Arg(v, 1), ir.Vec(2, ir.BFloat)), ir.SeqCst,
		ir.AgentScope)
	if !e.nativeAtomic(sum) {
		insts := f.Insts(e.Block)
		f.SetInsts(e.Block, insts[:len(insts)-1])
		sum = cmp.Or(e.atomic(sum), sum)
	}
	return e.Cast(ir.BitCast, sum, f.Type(v))
}
