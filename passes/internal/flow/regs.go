package flow

import (
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
)

// Span is a run of at most 64 physical registers.
type Span struct {
	First isa.Reg
	Size  uint8
}

// SpanOf returns the registers of an operand, which must name some.
func SpanOf(o *mir.Operand) Span { return Span{isa.Reg(o.Reg), o.Size} }

// Overlaps reports whether two spans share a register.
func (s Span) Overlaps(o Span) bool {
	return s.First < o.First+isa.Reg(o.Size) && o.First < s.First+isa.Reg(s.Size)
}

// Regs is a set of physical registers.
type Regs [isa.NumRegs/64 + 1]uint64

// Add puts a span in the set.
func (r *Regs) Add(s Span) {
	bits, word, shift := uint64(1)<<s.Size-1, s.First/64, s.First%64
	r[word] |= bits << shift
	r[word+1] |= bits >> (64 - shift)
}

// Touches reports whether any register of a span is in the set.
func (r *Regs) Touches(s Span) bool {
	word, shift := s.First/64, s.First%64
	return (r[word]>>shift|r[word+1]<<(64-shift))&(1<<s.Size-1) != 0
}

// AddAll puts the registers of some operands in the set.
func (r *Regs) AddAll(operands []mir.Operand) {
	for i := range operands {
		if o := &operands[i]; o.IsReg() {
			r.Add(SpanOf(o))
		}
	}
}

// TouchesAny reports whether any register of some operands is in the set.
func (r *Regs) TouchesAny(operands []mir.Operand) bool {
	for i := range operands {
		if o := &operands[i]; o.IsReg() && r.Touches(SpanOf(o)) {
			return true
		}
	}
	return false
}

// IsCall reports whether an instruction calls a function.
func IsCall(in *mir.Inst) bool { return in.Op == isa.SSwappcB64 }

// IsReturn reports whether an instruction hands the wave to code that expects nothing to be pending.
func IsReturn(in *mir.Inst) bool { return in.Op == isa.SSetpcB64 || in.Op == mir.Return }

// IsTailCall reports whether an instruction jumps to another function. It is a return as well.
func IsTailCall(in *mir.Inst) bool {
	return in.Op == isa.SSetpcB64 && !in.Args[0].Is(mir.ReturnAddress)
}

// Sources returns what the instruction itself reads: not the arguments of a call or the results of a return.
func Sources(in *mir.Inst) []mir.Operand {
	if IsCall(in) || in.Op == isa.SSetpcB64 {
		return in.Sources()[:1]
	}
	return in.Sources()
}
