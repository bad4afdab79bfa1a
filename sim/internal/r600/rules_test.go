package r600

import (
	"encoding/binary"
	"errors"
	"testing"

	"github.com/wavepipe/wavepipe/isa/r600"
	"github.com/wavepipe/wavepipe/sim/internal/machine"
)

func at(sel r600.Sel, channel uint8) r600.Operand { return r600.Operand{Sel: sel, Chan: channel} }

func alu(op r600.Op, channel uint8, src ...r600.Operand) r600.ALU {
	a := r600.ALU{Op: op, Dst: at(3, channel), Write: true}
	copy(a.Src[:], src)
	return a
}

func group(insts ...r600.ALU) (words []uint64) {
	for i, a := range insts {
		a.Last = i == len(insts)-1
		words = append(words, a.Encode())
	}
	return words
}

// program runs the control-flow instructions, whose clauses start at slot 8, with four registers and no stack.
func program(clause []uint64, cfs ...r600.CF) *Program {
	words := make([]uint64, 8)
	for i, cf := range append(cfs, r600.CF{End: true}) {
		words[i] = cf.Encode()
	}
	text, _ := binary.Append(nil, binary.LittleEndian, append(words, clause...))
	return &Program{chip: r600.Chips()[0], text: text, kernels: []kernel{{name: "k", size: uint64(len(text)), gprs: 4}}}
}

func clause(words []uint64) *Program {
	return program(words, r600.CF{Op: r600.RunALU, Address: 8, Count: len(words), Cached: true})
}

func TestRules(t *testing.T) {
	x, zero, one := at(0, 0), at(r600.Zero, 0), at(r600.One, 0)
	move := alu(r600.Mov, 0, x)
	swizzled := alu(r600.Mov, 1, at(1, 0))
	swizzled.Swizzle = 2
	second := alu(r600.Mov, 0, x)
	second.Dst.Sel = 2
	forwarded := append(group(move), group(alu(r600.Mov, 0, at(r600.PV, 0)))...)
	fetch := r600.Fetch{Bytes: 4, Buffer: r600.GlobalBuffer}.Encode()
	for i, test := range []struct {
		rule    string
		program *Program
	}{
		{"", clause(group(move, swizzled, second))},
		{"", clause(forwarded)},
		{"read-ports", clause(group(move, alu(r600.Mov, 1, at(1, 0))))},
		{"read-ports", clause(group(second, alu(r600.CndE, 0, zero, one, zero)))},
		{"read-ports", clause(group(second, alu(r600.CndE, 0, zero, one, at(1, 1))))},
		{"alu-slot", clause(group(alu(r600.Mov, 1, x), move))},
		{"alu-slot", clause(group(move, move))},
		{"alu-slot", clause(group(alu(r600.Recip, 0, x), alu(r600.Recip, 1, x)))},
		{"alu-slot", clause(group(second, alu(r600.BitCount, 0, x)))},
		{"constant-ports", clause(group(alu(r600.CndE, 0, at(r600.KC0, 0), at(r600.KC0, 2), at(r600.KC0+1, 0))))},
		{"constant-cache", clause(group(alu(r600.Mov, 0, at(r600.KC1, 0))))},
		{"previous-result", program(forwarded, r600.CF{Op: r600.RunALU, Address: 8, Count: 1}, r600.CF{Op: r600.RunALU, Address: 9, Count: 1})},
		{"alu-clause", clause(group(alu(r600.Mov, 0, at(r600.Literal, 0))))},
		{"modifier", clause(group(alu(r600.AddInt, 0, x, r600.Operand{Neg: true})))},
		{"register-count", clause(group(alu(r600.Mov, 0, at(4, 0))))},
		{"address-register", clause(group(alu(r600.Mov, 0, r600.Operand{Relative: true})))},
		{"lds-queue", clause(group(alu(r600.Mov, 0, at(r600.Queue, 0))))},
		{"lds-queue", clause(group(alu(r600.LDSRead, 0, zero)))},
		{"bad-instruction", clause(group(alu(r600.FMA, 0, x, x, x)))},
		{"out-of-bounds", clause(group(alu(r600.LDSWrite, 0, zero, zero)))},
		{"out-of-bounds", program(fetch[:], r600.CF{Op: r600.Tex, Address: 8, Count: 1})},
		{"fetch-clause", program(append(fetch[:], fetch[:]...), r600.CF{Op: r600.Tex, Address: 8, Count: 2})},
		{"stack", program(nil, r600.CF{Op: r600.Push}, r600.CF{Op: r600.Pop, Pops: 1})},
		{"stack", program(nil, r600.CF{Op: r600.Pop, Pops: 1})},
	} {
		d := &machine.Dispatch{Kernel: "k", Grid: [3]uint32{1, 1, 1}, Block: [3]uint32{1, 1, 1}}
		_, err := test.program.Dispatch(t.Context(), d, machine.Options{})
		if fault, ok := errors.AsType[*machine.Fault](err); ok && fault.Rule != test.rule || !ok && (err != nil || test.rule != "") {
			t.Errorf("case %d gives %v, want the rule %q", i, err, test.rule)
		}
	}
}
