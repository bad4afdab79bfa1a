// Package counts turns waits on the memory counters into a chip's instructions, and back.
package counts

import (
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/passes/internal/flow"
)

// Wait holds, for each counter, one more than the operations that may stay outstanding. Zero does not wait.
type Wait [isa.NumCounters]uint8

// AtMost strengthens the wait, so that at most n operations of a counter stay outstanding.
func (w *Wait) AtMost(c isa.Counter, n int) {
	if w[c] == 0 || n+1 < int(w[c]) {
		w[c] = uint8(n + 1)
	}
}

// Count returns the operations that may stay outstanding, if the counter is waited on at all.
func (w *Wait) Count(c isa.Counter) (n int, waits bool) { return int(w[c]) - 1, w[c] != 0 }

// splitWaits has the instruction for each counter, in the order in which they are written.
var splitWaits = [...]struct {
	counter isa.Counter
	op      isa.Op
}{
	{isa.LoadCnt, isa.SWaitLoadcnt}, {isa.DSCnt, isa.SWaitDscnt}, {isa.ExpCnt, isa.SWaitExpcnt},
	{isa.SampleCnt, isa.SWaitSamplecnt}, {isa.BVHCnt, isa.SWaitBvhcnt},
	{isa.StoreCnt, isa.SWaitStorecnt}, {isa.KMCnt, isa.SWaitKmcnt}, {isa.XCount, isa.SWaitXcnt},
}

// Absorb adds to the wait what an instruction waits for, and reports whether it is a wait on the counters.
func (w *Wait) Absorb(t *isa.Target, in *mir.Inst) bool {
	limit := func(c isa.Counter, n int) {
		if n < t.CounterMax(c) {
			w.AtMost(c, n)
		}
	}
	switch in.Op {
	case isa.SWaitcnt:
		fields := t.UnpackWaitcnt(uint16(in.Args[0].Imm))
		limit(isa.LoadCnt, fields.VM)
		limit(isa.ExpCnt, fields.Exp)
		limit(isa.DSCnt, fields.LGKM)
	case isa.SWaitcntVscnt:
		if !in.Args[0].Is(isa.Null) {
			return false
		}
		limit(isa.StoreCnt, int(uint16(in.Args[1].Imm)))
	case isa.SWaitLoadcntDscnt:
		limit(isa.LoadCnt, int(in.Args[0].Imm>>8&63))
		limit(isa.DSCnt, int(in.Args[0].Imm&63))
	case isa.SWaitStorecntDscnt:
		limit(isa.StoreCnt, int(in.Args[0].Imm>>8&63))
		limit(isa.DSCnt, int(in.Args[0].Imm&63))
	default:
		for _, s := range splitWaits {
			if s.op == in.Op {
				limit(s.counter, int(uint16(in.Args[0].Imm)))
				return true
			}
		}
		return false
	}
	return true
}

// Write adds the fewest instructions that perform the wait.
func (w Wait) Write(t *isa.Target, out *flow.Rewriter, flags mir.Flags) {
	if !out.Final() {
		return
	}
	count := func(c isa.Counter) int { return int(w[c]) - 1 }
	add := func(op isa.Op, n int) { out.Add(op, mir.Imm(uint32(n))).Flags |= flags }
	if !t.Has(isa.SplitCounters) {
		if w[isa.LoadCnt]|w[isa.ExpCnt]|w[isa.DSCnt] != 0 {
			add(isa.SWaitcnt, int(t.PackWaitcnt(isa.Waitcnt{VM: count(isa.LoadCnt), Exp: count(isa.ExpCnt), LGKM: count(isa.DSCnt)})))
		}
		if w[isa.StoreCnt] != 0 {
			out.Add(isa.SWaitcntVscnt, mir.Phys(isa.Null, 1), mir.Imm(uint32(count(isa.StoreCnt)))).Flags |= flags
		}
		return
	}
	withDS := func(c isa.Counter, op isa.Op) {
		if w[c] != 0 && w[isa.DSCnt] != 0 {
			add(op, count(c)<<8|count(isa.DSCnt))
			w[c], w[isa.DSCnt] = 0, 0
		}
	}
	if w[isa.LoadCnt] != 0 && w[isa.DSCnt] != 0 && w[isa.StoreCnt] != 0 { // LLVM's order
		add(isa.SWaitStorecnt, count(isa.StoreCnt))
		w[isa.StoreCnt] = 0
	}
	withDS(isa.LoadCnt, isa.SWaitLoadcntDscnt)
	withDS(isa.StoreCnt, isa.SWaitStorecntDscnt)
	for _, s := range splitWaits {
		if w[s.counter] != 0 {
			add(s.op, count(s.counter))
		}
	}
}
