package gcn

import (
	"math/bits"

	"github.com/wavepipe/wavepipe/isa"
)

// Hazards are checked along the path that a wave really takes, so branches and calls need no special care.

// A rule of wait states is checked by looking back from its second instruction, as its first is mostly any vector one.
// The other rules have rare first instructions and no bound on the instructions between, and are kept live instead.

const historySize = 32 // more than the longest gap

// hazardFacts is what the rules ask of an instruction at every step.
type hazardFacts struct {
	states                  int16
	opensLive               uint32
	allReads                []span // of a vector memory instruction
	sgprsRead, sgprsWritten sgprSet
}

// liveHazard is a pair rule whose first instruction has executed and whose gap has not passed.
type liveHazard struct {
	first         *inst
	rule          uint8
	passed, trans int16
}

type hazardState struct {
	history    [historySize]*inst
	steps      uint32
	opened     [2]uint32 // the rules of wait states that were opened in this round of the history, and in the last
	live       []liveHazard
	clause     []*inst // the current run of scalar, or of vector, memory instructions
	clauseLeft int     // of an s_clause
	released   bool
	sgprHazards
	forwarding
	errata
}

func rulesFor(generation chips) []*pairRule {
	rules := make([]*pairRule, 0, len(pairRules))
	for i := range pairRules {
		if pairRules[i].chips&generation != 0 {
			rules = append(rules, &pairRules[i])
		}
	}
	return rules
}

// overlap returns a register of a range that is in both lists.
func overlap(a, b []span, within regRange) (isa.Reg, bool) {
	for _, x := range a {
		for _, y := range b {
			if from := max(x.reg, y.reg, within.from); from < min(x.end(), y.end(), within.to) {
				return from, true
			}
		}
	}
	return 0, false
}

func touches(regs []span, within regRange) bool {
	for _, s := range regs {
		if max(s.reg, within.from) < min(s.end(), within.to) {
			return true
		}
	}
	return false
}

func (r *run) classifyHazards(in *inst) {
	in.states, in.sgprsRead, in.sgprsWritten = r.ticks(in, waitStates), setOf(in.reads), setOf(in.writes)
	for i, rule := range r.rules {
		opens := uint32(b2u(touches(rule.first(in), rule.regs))) << i
		if rule.clock == waitStates {
			in.opens |= opens
		} else {
			in.opensLive |= opens
		}
		in.closes |= uint32(b2u(touches(rule.second(in), rule.regs))) << i
	}
}

// before returns the nth instruction before the current one, or nil.
func (w *wave) before(n uint32) *inst { return w.history[(w.steps-n)%historySize] }

// ticks returns how far an instruction advances a clock.
func (r *run) ticks(in *inst, c clock) int16 {
	switch {
	case c == stopped:
		return 0
	case c == scalarWrites:
		return int16(b2u(touches(aluWrites(in), scalarRegs)))
	case c != waitStates:
		return int16(b2u(in.is(isa.VALU) && (c == vectorInsts || in.Op != isa.VNop)))
	case in.Op == isa.SNop && r.Family <= isa.GFX8:
		return int16(in.Args[0].Imm&7) + 1
	case in.Op == isa.SNop:
		return int16(in.Args[0].Imm&15) + 1
	}
	return 1
}

func (w *wave) lookBack(in *inst, rules uint32) {
	longest := 0
	for rest := rules; rest != 0; rest &= rest - 1 {
		longest = max(longest, w.rules[bits.TrailingZeros32(rest)].gap)
	}
	for n, passed := uint32(1), 0; passed < longest && w.before(n) != nil; n++ {
		first := w.before(n)
		for rest := first.opens & rules; rest != 0; rest &= rest - 1 {
			if rule := w.rules[bits.TrailingZeros32(rest)]; passed < rule.gap && !w.curedSince(rule, n) {
				w.checkPair(rule, liveHazard{first: first, passed: int16(passed)}, in)
			}
		}
		passed += int(first.states)
	}
}

func (w *wave) curedSince(rule *pairRule, n uint32) bool {
	for n--; n > 0 && rule.curedBy != nil; n-- {
		if rule.curedBy(w.before(n)) {
			return true
		}
	}
	return false
}

func (w *wave) checkLive(in *inst) {
	kept := w.live[:0]
	for _, h := range w.live {
		rule := w.rules[h.rule]
		if in.closes>>h.rule&1 != 0 {
			w.checkPair(rule, h, in)
		}
		h.passed += w.ticks(in, rule.clock)
		h.trans += int16(b2u(in.is(isa.Trans)))
		if int(h.passed) < rule.gap && h.first != in && (rule.transGap == 0 || int(h.trans) < rule.transGap) && (rule.curedBy == nil || !rule.curedBy(in)) {
			kept = append(kept, h)
		}
	}
	for rest := in.opensLive; rest != 0; rest &= rest - 1 {
		kept = append(kept, liveHazard{first: in, rule: uint8(bits.TrailingZeros32(rest))})
	}
	w.live = kept
}

func (w *wave) checkHazards(in *inst) {
	if rules := in.closes & (w.opened[0] | w.opened[1]); rules != 0 {
		w.lookBack(in, rules)
	}
	if len(w.live) > 0 || in.opensLive != 0 {
		w.checkLive(in)
	}
	if len(w.clause) > 0 || in.is(isa.SMEM|isa.VMEM) {
		w.checkReplay(in)
	}
	switch {
	case w.generation&(gfx1100|gfx1150) != 0 && w.WaveSize == 64:
		w.checkMaskWrite(in)
		if w.generation == gfx1100 {
			w.checkForwarding(in)
		}
	case w.generation == gfx1200:
		w.checkSGPRRead(in)
		w.checkSystemStore(in)
	case w.generation&(gfx908|gfx90a) != 0:
		w.checkHiddenWrite(in)
	case w.generation == gfx1010:
		w.checkFirstRDNA(in)
	case w.generation == gfx1250:
		w.checkGFX1250(in)
	}
	if w.Family >= isa.GFX11 {
		w.checkSequence(in)
	}
	w.history[w.steps%historySize] = in
	w.opened[0] |= in.opens
	if w.steps++; w.steps%historySize == 0 {
		w.opened = [2]uint32{0, w.opened[0]}
	}
}

func (w *wave) checkPair(rule *pairRule, h liveHazard, in *inst) {
	reg, ok := overlap(rule.first(h.first), rule.second(in), rule.regs)
	gap := rule.gap
	if ok && rule.gapFor != nil {
		gap = rule.gapFor(w.generation, h.first, in)
	}
	if rule.regs == anyReg {
		reg = noRegister
	}
	report := w.failOn
	if rule.recent {
		report = w.breach
	}
	switch {
	case !ok || int(h.passed) >= gap || rule.except != nil && rule.except(h.first, in):
	case rule.fix != "":
		report(reg, rule.name, "needs %s after %s", rule.fix, w.cite(h.first))
	default:
		report(reg, rule.name, "needs %d wait states after %s, and has %d", gap, w.cite(h.first), h.passed)
	}
}

// checkReplay makes sure that a run of memory instructions can be replayed after a page fault.
func (w *wave) checkReplay(in *inst) {
	kind := in.info.Traits & (isa.SMEM | isa.VMEM)
	if len(w.clause) > 0 && !w.clause[0].is(kind) {
		w.clause = w.clause[:0]
	}
	if kind == 0 || !w.xnack() || w.Family >= isa.GFX10 && (w.generation&(gfx1010|gfx1250) == 0 || kind != isa.SMEM) {
		return
	}
	w.clause = append(w.clause, in)
	loaded := false
	for _, earlier := range w.clause[:len(w.clause)-1] {
		loaded = loaded || len(earlier.writes) > 0
	}
	for i := 0; loaded && i < len(w.clause); i++ {
		// Each pair was checked when its later member came, except the first instruction against itself.
		earlier := w.clause[i]
		for _, pair := range [...][2]*inst{{earlier, in}, {in, earlier}, {earlier, earlier}} {
			if reg, ok := overlap(pair[0].writes, pair[1].reads, allRegs); ok {
				w.failOn(reg, "xnack-replay", "is both read and written in the run of memory instructions from %s", w.cite(w.clause[0]))
			}
		}
	}
}

// checkSequence checks the rules about what must stand directly before or after an instruction.
func (w *wave) checkSequence(in *inst) {
	switch {
	case w.released && in.Op != isa.SEndpgm:
		w.fail("dealloc-vgprs", "only s_endpgm may follow the release of the VGPRs")
	case w.clauseLeft > 0 && in.Op == isa.SDelayAlu:
		w.fail("delay-in-clause", "s_delay_alu may not stand in a clause")
	case in.Op == isa.SSendmsg && in.imm() == isa.MsgDeallocVGPRs:
		if w.generation != gfx1250 && !w.before(1).isOp(isa.SNop) {
			w.fail("dealloc-needs-nop", "an s_nop must precede the release of the VGPRs")
		}
		if w.scratchStore > w.counter[isa.StoreCnt].done {
			w.fail("dealloc-scratch-store", "the VGPRs, and with them scratch, are released while a scratch store is outstanding")
		}
		w.released = true
	case w.generation == gfx1250 && in.setreg() && isa.UnpackHwreg(in.imm()) == isa.Hwreg{ID: isa.HwregMode, Width: 1}:
		if !w.before(1).isOp(isa.VNop) || !w.before(2).isOp(isa.VNop) {
			w.failOn(in.hwreg[0].reg, "setreg-mode", "needs two v_nop before it is written")
		}
	}
	if w.clauseLeft--; in.Op == isa.SClause {
		w.clauseLeft = int(in.imm()&63) + 1
	}
}

func (in *inst) isOp(op isa.Op) bool { return in != nil && in.Op == op }
