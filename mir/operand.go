package mir

import (
	"strings"

	"github.com/wavepipe/wavepipe/isa"
)

// Reg names one 32-bit register. Those below FirstVirtual are isa.Reg numbers.
// A virtual tuple is a run of consecutive numbers, just as a physical one is,
// so a part of a tuple needs no notation of its own and liveness is per dword.
type Reg uint32

// FirstVirtual is the lowest virtual register.
const FirstVirtual = Reg(isa.NumRegs)

// Virtual reports whether r still awaits allocation.
func (r Reg) Virtual() bool { return r >= FirstVirtual }

// Kind says what an operand is. The three register kinds are also the register banks.
type Kind uint8

// SGPR includes the special scalar registers, such as VCC and EXEC.
const (
	None Kind = iota
	SGPR
	VGPR
	AGPR
	Immediate
	Label
	Symbol
)

// Relocation says which part of a symbol's address an operand stands for.
type Relocation uint8

// The relative kinds are measured from the literal that holds them.
const (
	RelLo Relocation = iota
	RelHi
	GOTLo // of the table entry that holds the address
	GOTHi
	AbsLo
	AbsHi
)

var relocationSuffixes = [...]string{"@rel32@lo", "@rel32@hi", "@gotpcrel32@lo", "@gotpcrel32@hi", "@abs32@lo", "@abs32@hi"}

// Suffix returns what follows a symbol in assembly.
func (r Relocation) Suffix() string { return relocationSuffixes[r] }

// CutRelocation parts a word of assembly into a symbol and its suffix.
func CutRelocation(word string) (symbol string, r Relocation, ok bool) {
	for r, suffix := range relocationSuffixes {
		if symbol, ok = strings.CutSuffix(word, suffix); ok {
			return symbol, Relocation(r), true
		}
	}
	return word, 0, false
}

// Operand is a run of registers, a constant, a block or a symbol.
type Operand struct {
	Kind Kind
	Shape
	Reg Reg    // the first register; of a Label the block, of a Symbol its index in Func.Symbols
	Imm uint64 // the bits at the operand's width; of a Symbol the addend
}

// Shape is a struct of its own because Go keeps a struct in the processor's registers only if it has at most four fields.
type Shape struct {
	Mods  isa.SrcMods
	Size  uint8 // in dwords
	Reloc Relocation
}

// Regs returns an operand for size registers of a bank, from r.
func Regs(bank Kind, r Reg, size int) Operand {
	return Operand{Kind: bank, Shape: Shape{Size: uint8(size)}, Reg: r}
}

// Constant returns a constant of size dwords.
func Constant(bits uint64, size int) Operand {
	return Operand{Kind: Immediate, Shape: Shape{Size: uint8(size)}, Imm: bits}
}

// Gap returns the source that leaves size dwords of a Tuple unset.
func Gap(size int) Operand { return Regs(None, 0, size) }

// Phys returns an operand for size physical registers from r.
func Phys(r isa.Reg, size int) Operand {
	kind := SGPR
	if r >= isa.A0 {
		kind = AGPR
	} else if r >= isa.V0 {
		kind = VGPR
	}
	return Regs(kind, Reg(r), size)
}

// Imm returns a constant of at most 32 bits.
func Imm(bits uint32) Operand { return Constant(uint64(bits), 1) }

// Imm64 returns a 64-bit constant. A constant of more dwords can only be zero.
func Imm64(bits uint64) Operand { return Constant(bits, 2) }

// Target returns an operand that names a block.
func Target(b BlockID) Operand { return Operand{Kind: Label, Reg: Reg(b)} }

// IsReg reports whether o names registers.
func (o Operand) IsReg() bool { return o.Kind-SGPR <= AGPR-SGPR }

// IsVirtual reports whether o names virtual registers.
func (o Operand) IsVirtual() bool { return o.IsReg() && o.Reg.Virtual() }

// IsImm reports whether o is a constant.
func (o Operand) IsImm() bool { return o.Kind == Immediate }

// Is reports whether o starts at the physical register r.
func (o Operand) Is(r isa.Reg) bool { return o.IsReg() && o.Reg == Reg(r) }

// End returns the register after the last one of o.
func (o Operand) End() Reg { return o.Reg + Reg(o.Size) }

// Block returns the block that a Label names.
func (o Operand) Block() BlockID { return BlockID(o.Reg) }

// Part returns size dwords of a tuple or constant, from dword at.
func (o Operand) Part(at, size int) Operand {
	switch {
	case o.IsReg():
		o.Reg += Reg(at)
	case o.IsImm() && size == 1:
		o.Imm = uint64(uint32(o.Imm >> (32 * at)))
	}
	o.Size = uint8(size)
	return o
}

// Plain returns o without its source modifiers.
func (o Operand) Plain() Operand {
	o.Mods = 0
	return o
}

// With returns o with more source modifiers.
func (o Operand) With(mods isa.SrcMods) Operand {
	o.Mods |= mods
	return o
}

// Overlaps reports whether two operands share a register.
func (o Operand) Overlaps(other Operand) bool {
	return o.IsReg() && other.IsReg() && o.Reg < other.End() && other.Reg < o.End()
}
