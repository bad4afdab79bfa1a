package regalloc

import (
	"github.com/wavepipe/wavepipe/passes/internal/callconv"
	"github.com/wavepipe/wavepipe/pipeline/analysis"
)

// Each step here costs more code than the one before, and is taken only when that has failed.

// spillAndPlan spills VGPRs before anything has a place, while instructions can still be moved.
func (a *allocator) spillAndPlan() {
	f := a.f
	a.bank, a.spareVGPRs = a.vectorBank(callconv.NameableVGPRs(f)), 0
	limit, agprs := a.bank.size()-1, callconv.SpareAGPRs(f) // one is for spilled SGPRs
	a.lives.compute(f, analysis.Liveness.Of(a.c), plain)
	if agprs -= agprs / 16; agprs > 0 && a.lodge(int32(limit-limit/8), int32(agprs)) { // tuples leave holes
		a.refresh()
		limit-- // the spare one
	}
	if a.stays = a.stays[:0]; a.overfull() {
		a.survey()
		a.evict(limit - min(reloadRoom, limit/8))
		a.insertSpillCode()
		analysis.Liveness.Forget(a.c)
	}
	a.planner.Plan(a.c, min(limit, f.UnplannedVGPRs), agprs)
	f.UnplannedVGPRs = 0
	a.splitIntoPieces()
}

func (a *allocator) useBank(b bank) {
	if a.bank = b; a.stale {
		a.refresh()
	}
}

// assignAsItIs adds no code, and leaves room round loads if it can.
func (a *allocator) assignAsItIs() bool {
	if a.assign(byPriority) {
		return true
	}
	if a.lives.how == plain {
		return false
	}
	a.lives.compute(a.f, analysis.Liveness.Of(a.c), plain)
	return a.assign(byPriority)
}

func (a *allocator) allocateBank(b bank) error {
	if a.useBank(b); a.assignAsItIs() {
		return nil
	}
	for round := 1; round < maxRounds; round++ {
		if a.assignTightly() {
			return nil
		}
		a.survey()
		a.blameFailures(round)
		// Tuples leave holes, so aim a little lower each round.
		limit := a.bank.size() - a.wholeFunction()
		if a.evict(limit - min(2*round, limit/4)) {
			a.insertSpillCode()
			a.splitIntoPieces()
		}
	}
	return a.shortage()
}

// assignTightly tries a few orders, each of which favours the tuples that found no place in those before.
func (a *allocator) assignTightly() bool {
	const tries, few, small = 4, 8, 2048
	for try, before := 0, few+1; try < tries; try, before = try+1, len(a.failed) {
		if a.assign(tightly) {
			return true
		}
		for _, r := range a.failed {
			a.urgent[r] = max(a.urgent[r], min(a.urgent[r]+1, mostUrgent-1))
		}
		// Another order is unlikely to mend as many again, but in a small function it costs little to try.
		if len(a.failed) == 0 || len(a.failed) >= before && a.lives.length() > small {
			break
		}
	}
	return false
}

// blameFailures cuts up the lives that found no place, more finely as the rounds go by: however low the pressure,
// lives with gaps, or that meet different calls, can defeat any order.
func (a *allocator) blameFailures(round int) {
	for _, r := range a.failed {
		tuple, how := a.f.Whole(r), whenFull
		switch start, end := a.extent(tuple); {
		case round >= patientRounds && a.origin[r] != 0 && end-start <= 2*int32(tuple.Size)+4:
			a.urgent[r] = mostUrgent
		case round >= patientRounds:
			how = always
		case round > 1 && !a.local(start, end):
			how = betweenBlocks
		case a.meetsCall(start, end):
			how = atCalls
		}
		for ; r < tuple.End(); r++ {
			a.dword(r).leaves = how
		}
	}
}
