// Package delayalu tells the hardware, with s_delay_alu, which recent result an instruction needs.
//
// The chip would find that out itself, but by stalling the whole unit; told in time, it runs another
// wave. So the pass only affects speed. The state is the list of results that may not be ready.
package delayalu

import (
	"math"
	"slices"

	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/machine"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/passes/internal/flow"
	"github.com/wavepipe/wavepipe/pipeline"
	"github.com/wavepipe/wavepipe/pipeline/analysis"
)

// Module offers insert-delay-alu.
var Module = pipeline.Bundle(newPass)

func newPass(timing machine.Timing) *pipeline.Pass {
	return &pipeline.Pass{
		Name:      "insert-delay-alu",
		Doc:       "name each instruction's recent producers in s_delay_alu, so that other waves can run meanwhile",
		Needs:     mir.HazardsFixed,
		Optional:  true,
		Preserves: analysis.Graphs,
		Machine: func(c *pipeline.Context, f *mir.Func) error {
			if !f.Target.HasOp(isa.SDelayAlu) {
				c.Unchanged()
				return nil
			}
			p := pipeline.Scratch[inserter](c)
			p.f, p.timing = f, &timing
			p.solver.Forward(f, p.block)
			return nil
		},
	}
}

type unit uint8

const (
	noUnit unit = iota
	scalarUnit
	vectorUnit
	transUnit
)

// The furthest producers, and the most cycles, that s_delay_alu can name.
const (
	maxVector = 4
	maxTrans  = 3
	maxCycles = 3
	maxSkip   = 5
)

// A result is one register that may not be ready.
type result struct {
	reg    isa.Reg
	unit   unit
	cycles uint8 // left until it is
	since
}

// since counts the instructions from a result's own on.
type since struct{ vectors, trans uint8 }

type state struct{ results []result }

func (s *state) Reset() { s.results = s.results[:0] }

func (s *state) Merge(from *state) (changed bool) {
	for _, r := range from.results {
		i := slices.IndexFunc(s.results, func(known result) bool { return known.reg == r.reg && known.unit == r.unit })
		if i < 0 {
			s.results, changed = append(s.results, r), true
			continue
		}
		known := s.results[i]
		s.results[i] = result{r.reg, r.unit, max(r.cycles, known.cycles), since{min(r.vectors, known.vectors), min(r.trans, known.trans)}}
		changed = changed || s.results[i] != known
	}
	return changed
}

func (s *state) advance(u unit, cycles uint8) {
	kept := s.results[:0]
	for _, r := range s.results {
		switch u {
		case vectorUnit:
			r.vectors++
		case transUnit:
			r.trans++
		}
		if r.cycles > cycles && (r.unit != vectorUnit || r.vectors <= maxVector) && (r.unit != transUnit || r.trans <= maxTrans) {
			r.cycles -= cycles
			kept = append(kept, r)
		}
	}
	s.results = kept
}

// A need is the latest producer of each unit that an instruction depends on. Zero is none.
type need struct{ vector, trans, vectorsSinceTrans, cycles uint8 }

// take forgets the results in an operand, and adds them to the need.
func (s *state) take(o *mir.Operand, n *need) {
	latest := func(known, other uint8) uint8 { return min(known-1, other-1) + 1 }
	first, size := o.Reg, mir.Reg(o.Size)
	for i := len(s.results) - 1; i >= 0; i-- {
		if mir.Reg(s.results[i].reg)-first >= size {
			continue
		}
		r := s.results[i]
		switch r.unit {
		case vectorUnit:
			n.vector = latest(n.vector, r.vectors)
		case transUnit:
			n.trans, n.vectorsSinceTrans = latest(n.trans, r.trans), min(n.vectorsSinceTrans, r.vectors)
		default:
			n.cycles = max(n.cycles, r.cycles)
		}
		last := len(s.results) - 1
		s.results[i], s.results = s.results[last], s.results[:last]
	}
}

type inserter struct {
	f      *mir.Func
	timing *machine.Timing
	solver flow.Solver[state, *state]
	out    flow.Rewriter
	// open is the last s_delay_alu if its second half is free, and since the instructions that follow it.
	open  *mir.Inst
	since int
	// lastSGPR is the scalar register that a vector instruction wrote last.
	lastSGPR mir.Operand
}

func unitOf(info *isa.Info) unit {
	switch {
	case info.Is(isa.Trans):
		return transUnit
	case info.Is(isa.VALU):
		return vectorUnit
	case info.Is(isa.SALU):
		return scalarUnit
	}
	return noUnit
}

// isNamed reports whether operand i is more than the VCC that a short encoding implies.
func isNamed(in *mir.Inst, info *isa.Info, i int) bool {
	if i >= len(info.Operands) {
		return i == len(info.Operands) && info.Is(isa.TiedDst) && in.Op != isa.VWritelaneB32
	}
	return info.Operands[i].Type != isa.LaneMask || in.Enc == isa.E64 || in.Enc == isa.VOPD3 || info.Format == isa.FormatVOP3
}

func (p *inserter) block(b *mir.Block, s *state, final bool) {
	p.out.Begin(p.f, b, final)
	p.open, p.lastSGPR = nil, mir.Operand{}
	for i := 0; i < len(b.Insts); {
		n := 1
		if b.Insts[i].Flags&mir.DualIssue != 0 {
			n = 2
		}
		if halves := b.Insts[i : i+n]; halves[0].IsPseudo() {
			p.out.Keep(halves[0])
		} else {
			p.instruction(halves, s)
		}
		i += n
	}
	p.out.End()
}

func (p *inserter) instruction(halves []*mir.Inst, s *state) {
	first := halves[0]
	info := first.Info()
	u, cycles := unitOf(info), uint8(1)
	if p.lastSGPR.Kind != mir.None && info.Is(isa.SALU|isa.SMEM) && slices.ContainsFunc(first.Args, mir.Operand.IsReg) {
		p.waitForSGPRs(s)
	}
	switch {
	case info.Is(isa.VMEM|isa.LDS) || first.Op == isa.SWaitcntDepctr && isa.Depctr(first.Args[0].Imm).Get(isa.VaVdst) == 0:
		s.Reset()
	case first.Op == isa.SNop:
		cycles += uint8(first.Args[0].Imm & 15)
	case u != noUnit && len(s.results) > 0:
		n := need{vectorsSinceTrans: maxVector}
		for _, in := range halves {
			for i := int(in.NumDefs); i < len(in.Args); i++ {
				if o := &in.Args[i]; o.IsReg() && isNamed(in, in.Info(), i) {
					s.take(o, &n)
				}
			}
		}
		if first.Flags&mir.Glued == 0 && p.out.Final() {
			p.delay(n)
		}
	}
	for _, in := range halves {
		if p.out.Keep(in); u != noUnit {
			p.define(in, u, s)
		}
	}
	p.since++
	s.advance(u, cycles)
}

// waitForSGPRs notes that the scalar unit waits for the vector instructions that write SGPRs, and so for all before.
func (p *inserter) waitForSGPRs(s *state) {
	i := slices.IndexFunc(s.results, func(r result) bool { return r.unit == vectorUnit && p.lastSGPR.Is(r.reg) })
	if p.lastSGPR = (mir.Operand{}); i >= 0 {
		oldest := s.results[i].vectors
		s.results = slices.DeleteFunc(s.results, func(r result) bool { return r.unit == vectorUnit && r.vectors >= oldest })
	}
}

func (p *inserter) define(in *mir.Inst, u unit, s *state) {
	info := in.Info()
	for i := range int(in.NumDefs) {
		o := &in.Args[i]
		if !o.IsReg() || o.Is(isa.Null) || !isNamed(in, info, i) {
			continue
		}
		s.take(o, &need{})
		cycles := p.timing.LatencyOf(in)
		if i > 0 && o.Kind == mir.SGPR {
			cycles = p.timing.Latency[machine.ScalarALU] // a carry comes early
		}
		for r := o.Reg; r < o.End(); r++ {
			s.results = append(s.results, result{reg: isa.Reg(r), unit: u, cycles: uint8(min(cycles, math.MaxUint8))})
		}
		if o.Kind == mir.SGPR && u != scalarUnit {
			p.lastSGPR = *o
		}
	}
}

func (p *inserter) delay(n need) {
	ids := make([]isa.DelayID, 0, 3)
	if n.trans > 0 {
		ids = append(ids, isa.TransDep1+isa.DelayID(n.trans-1))
	}
	if n.vector > 0 && n.vector <= n.vectorsSinceTrans { // an older one is done before the transcendental
		ids = append(ids, isa.VALUDep1+isa.DelayID(n.vector-1))
	}
	if n.cycles > 0 {
		ids = append(ids, isa.SALUCycle1+isa.DelayID(min(n.cycles, maxCycles)-1))
	}
	switch {
	case len(ids) == 0:
	case len(ids) > 1:
		p.out.Add(isa.SDelayAlu, mir.Imm(uint32(isa.Delay{ID0: ids[0], ID1: ids[1]}.Pack())))
		p.open = nil
	case p.open != nil && p.since <= maxSkip:
		p.open.Args[0].Imm |= uint64(isa.Delay{ID1: ids[0], Skip: uint8(p.since)}.Pack())
		p.open = nil
	default:
		p.open, p.since = p.out.Add(isa.SDelayAlu, mir.Imm(uint32(ids[0]))), 0
	}
}
