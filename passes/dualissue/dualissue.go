// Package dualissue pairs independent vector instructions, which a wave32 then issues in one cycle.
//
// Registers are already assigned, so a pair must happen to use different banks. To find more that do,
// the pass looks a few instructions ahead for a partner that can move up, and tries commuted sources.
package dualissue

import (
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/machine"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/pipeline"
	"github.com/wavepipe/wavepipe/pipeline/analysis"
)

// Module offers dual-issue.
var Module = pipeline.Bundle(newPass)

func newPass(hazards machine.Hazards) *pipeline.Pass {
	return &pipeline.Pass{
		Name: "dual-issue",
		Doc:  "pair independent vector instructions into VOPD",
		Options: []pipeline.Option{{
			Name: "window", Kind: pipeline.IntOption, Default: "6", Doc: "how many instructions ahead to look for a partner",
		}},
		Needs:     mir.RegistersAssigned | mir.FrameLowered | mir.CopiesLowered,
		Precedes:  mir.WaitsInserted,
		Optional:  true,
		Preserves: analysis.Graphs,
		Machine: func(c *pipeline.Context, f *mir.Func) error {
			if !f.Target.Has(isa.HasVOPD) || f.Target.WaveSize != 32 {
				c.Unchanged()
				return nil
			}
			c.ShareBlocks(func(c *pipeline.Context, blocks []*mir.Block) {
				p := pipeline.Scratch[pairer](c)
				if p.t != f.Target {
					*p = pairer{t: f.Target, misreads: hazards.PairMisreads}
				}
				window, pairs := c.Int("window"), 0
				for _, b := range blocks {
					for i := 0; i < len(b.Insts); i++ {
						for p.pairFirst(b.Insts[i:min(i+1+max(window, 0), len(b.Insts))]) {
							pairs++
						}
					}
				}
				c.Count("pairs", pairs)
			})
			return nil
		},
	}
}

// roles says which halves of which encodings an operation can be.
type roles uint8

const (
	leads roles = 1 << iota
	ends
	leads3
	ends3
	known
)

type pairer struct {
	t        *isa.Target
	misreads func(t *isa.Target, x, y *isa.Inst) bool
	roles    [isa.NumOps]roles
	halves   [2]isa.Inst
}

func (p *pairer) rolesOf(op isa.Op) roles {
	if p.roles[op] == 0 {
		p.roles[op] = known
		for i, can := range [...]bool{
			p.t.CanLeadPair(op, isa.VOPD), p.t.HasEncoding(op, isa.VOPD), p.t.CanLeadPair(op, isa.VOPD3), p.t.HasEncoding(op, isa.VOPD3),
		} {
			if can {
				p.roles[op] |= 1 << i
			}
		}
	}
	return p.roles[op] &^ known
}

const fixed = mir.Terminator | mir.Pinned | mir.Glued | mir.DualIssue

func (p *pairer) isCandidate(in *mir.Inst) bool {
	return !in.IsPseudo() && p.rolesOf(in.Op) != 0 && in.Flags&fixed == 0 && in.Enc.IsPlain() &&
		in.Args[1].Kind != mir.Symbol
}

// follows reports whether later reads or writes what earlier writes.
func follows(later, earlier *mir.Inst) bool {
	for _, d := range earlier.Defs() {
		if machine.Touches(later.Args, d) {
			return true
		}
	}
	return false
}

// pairFirst looks for a partner of the first instruction, and moves whichever can to the other.
func (p *pairer) pairFirst(insts []*mir.Inst) bool {
	first := insts[0]
	if !p.isCandidate(first) {
		return false
	}
	for at := 1; at < len(insts); at++ {
		second := insts[at]
		if p.isCandidate(second) && p.mayPair(first, second) && !follows(second, first) &&
			(canPass(second, insts[1:at]) || canPass(first, insts[1:at])) {
			x, y := first, second
			paired := p.join(x, y)
			if !paired && !follows(first, second) { // other passes read a pair in order
				x, y = y, x
				paired = p.join(x, y)
			}
			if paired && canPass(second, insts[1:at]) {
				copy(insts[2:], insts[1:at])
				insts[0], insts[1] = x, y
				return true
			} else if paired {
				copy(insts, insts[1:at])
				insts[at-1], insts[at] = x, y
				return true
			}
		}
		if !second.Has(isa.VALU|isa.SALU|isa.Load) || second.Has(isa.SideEffects|isa.Branch) || second.Flags&fixed != 0 || second.WritesExec() {
			break
		}
	}
	return false
}

// mayPair is the cheapest test: without VOPD3, one destination must be even and the other odd.
func (p *pairer) mayPair(x, y *mir.Inst) bool {
	return (x.Args[0].Reg^y.Args[0].Reg)&1 != 0 || (p.rolesOf(x.Op)|p.rolesOf(y.Op))&(leads3|ends3) != 0
}

func canPass(in *mir.Inst, earlier []*mir.Inst) bool {
	for _, other := range earlier {
		if follows(in, other) || follows(other, in) {
			return false
		}
	}
	return true
}

// join makes two instructions the halves of a pair, if they can be.
func (p *pairer) join(x, y *mir.Inst) bool {
	a, b := &p.halves[0], &p.halves[1]
	for n, enc := range [...]isa.Encoding{isa.VOPD, isa.VOPD3} {
		if p.rolesOf(x.Op)&(leads<<(2*n)) == 0 || p.rolesOf(y.Op)&(ends<<(2*n)) == 0 ||
			enc == isa.VOPD && (x.Args[0].Reg^y.Args[0].Reg)&1 == 0 {
			continue
		}
		x.Lower(a)
		y.Lower(b)
		a.Enc, b.Enc = enc, enc
		if !p.works(a, b) && !p.commute(y, b, a, b) && !p.commute(x, a, a, b) {
			continue
		}
		x.Enc, y.Enc = enc, enc
		x.Flags, y.Flags = x.Flags|mir.DualIssue, y.Flags|mir.Glued
		return true
	}
	return false
}

func (p *pairer) works(x, y *isa.Inst) bool {
	if p.t.Has(isa.VGPRMSB) { // one setting serves both
		xBits, xMask := x.MSBs()
		if yBits, yMask := y.MSBs(); (xBits^yBits)&xMask&yMask != 0 {
			return false
		}
	}
	return (p.misreads == nil || !p.misreads(p.t, x, y)) && p.t.CheckPair(x, y) == nil
}

// commute exchanges the sources of one half, which is a or b, if that makes the pair legal.
func (p *pairer) commute(in *mir.Inst, half, a, b *isa.Inst) bool {
	swapped := in.Info().Swapped
	if swapped == 0 || in.Args[1].Kind != mir.VGPR {
		return false
	}
	before := *half
	half.Op, half.Args[1], half.Args[2] = swapped, half.Args[2], half.Args[1]
	if !p.works(a, b) {
		*half = before
		return false
	}
	in.Op, in.Args[1], in.Args[2] = swapped, in.Args[2], in.Args[1]
	return true
}
