package r600

import "fmt"

// CFOp is a control-flow operation, numbered by the top byte but two of its slot.
type CFOp uint8

// The control-flow operations.
const (
	Nop           CFOp = 0x00
	Tex           CFOp = 0x01 // runs a fetch clause
	LoopEnd       CFOp = 0x05
	LoopStart     CFOp = 0x06
	LoopBreak     CFOp = 0x09
	Jump          CFOp = 0x0a // if no lane is active
	Push          CFOp = 0x0b
	Else          CFOp = 0x0d
	Pop           CFOp = 0x0e
	RAT           CFOp = 0x56 // updates global memory
	RATCacheless  CFOp = 0x57
	RunALU        CFOp = 0x80
	ALUPushBefore CFOp = 0x90
	ALUPopAfter   CFOp = 0xa0
)

// IsALU reports whether op runs an ALU clause.
func (op CFOp) IsALU() bool { return op >= RunALU }

// RATOp is what a RAT instruction does to the dword that it addresses.
type RATOp uint8

// The RAT operations. Each takes its value from X.
const (
	RATStore   RATOp = 2
	RATCmpXchg RATOp = 4 // if the dword equals W
	RATAdd     RATOp = 7
	RATSub     RATOp = 8
	RATMinInt  RATOp = 10
	RATMinUint RATOp = 11
	RATMaxInt  RATOp = 12
	RATMaxUint RATOp = 13
	RATAnd     RATOp = 14
	RATOr      RATOp = 15
	RATXor     RATOp = 16
	RATMaskOr  RATOp = 17 // clears the bits of W first
	RATInc     RATOp = 18 // wraps to zero after the value
	RATDec     RATOp = 19 // wraps to the value
	// RATReturn is added to an operation that also sends the old value to the return buffer.
	RATReturn RATOp = 32
)

var ratNames = [RATReturn]string{RATStore: "XCHG_INT", RATCmpXchg: "CMPXCHG_INT", RATAdd: "ADD", RATSub: "SUB",
	RATMinInt: "MIN_INT", RATMinUint: "MIN_UINT", RATMaxInt: "MAX_INT", RATMaxUint: "MAX_UINT",
	RATAnd: "AND", RATOr: "OR", RATXor: "XOR", RATMaskOr: "MSKOR", RATInc: "INC_UINT", RATDec: "DEC_UINT"}

// CF is a control-flow instruction.
type CF struct {
	Op      CFOp
	Address uint32 // of the clause or the target
	Count   int    // slots of an ALU clause, or fetches
	Pops    uint8
	Cached  bool // an ALU clause has the first 32 entries of constant buffer 0 as KC0
	End     bool // of the program

	RAT         RATOp
	Data, Index Sel   // Index.X is the address in dwords
	Mask        uint8 // the channels of Data
}

// Encode returns the instruction's slot.
func (c CF) Encode() uint64 {
	const barrier, indexed, lockTwoLines = 1 << 63, 1 << 13, 31
	w := barrier | uint64(c.Op)<<54 | flag(c.End, 53)
	switch {
	case c.Op.IsALU():
		return w | uint64(c.Address) | flag(c.Cached, lockTwoLines) | uint64(c.Count-1)<<50
	case c.Op == RAT || c.Op == RATCacheless:
		return w | uint64(c.RAT)<<4 | indexed | uint64(c.Data)<<15 | uint64(c.Index)<<23 | uint64(c.Mask)<<44
	case c.Op == Tex:
		w |= uint64(c.Count-1) << 42
	}
	return w | uint64(c.Address) | uint64(c.Pops)<<32
}

// DecodeCF decodes one slot. It refuses one that sets a field which CF does not have.
func DecodeCF(w uint64) (CF, error) {
	c := CF{Op: CFOp(field(w, 54, 8)), End: bit(w, 53)}
	switch {
	case c.Op.IsALU():
		c = CF{Op: c.Op & 0xf0, Address: field(w, 0, 22), Cached: bit(w, 31), Count: int(field(w, 50, 7)) + 1}
	case c.Op == RAT || c.Op == RATCacheless:
		c.RAT, c.Data, c.Index, c.Mask = RATOp(field(w, 4, 6)), Sel(field(w, 15, 7)), Sel(field(w, 23, 7)), uint8(field(w, 44, 4))
	case c.Op == Tex:
		c.Address, c.Count = field(w, 0, 24), int(field(w, 42, 6))+1
	default:
		c.Address, c.Pops = field(w, 0, 24), uint8(field(w, 32, 3))
	}
	if c.String() == "" || c.Encode() != w {
		return c, fmt.Errorf("%#016x is no known control-flow instruction", w)
	}
	return c, nil
}

// String spells the instruction as LLVM does. It is empty for an unknown one.
func (c CF) String() string {
	switch c.Op {
	case Nop:
		return choose(c.End, "CF_END", "NOP")
	case Tex:
		return fmt.Sprintf("TEX %d @%d", c.Count-1, c.Address)
	case LoopEnd:
		return fmt.Sprintf("END_LOOP @%d", c.Address)
	case LoopStart:
		return fmt.Sprintf("LOOP_START_DX10 @%d", c.Address)
	case LoopBreak:
		return fmt.Sprintf("LOOP_BREAK @%d", c.Address)
	case Jump, Push, Else, Pop:
		return fmt.Sprintf("%s @%d POP:%d", [...]string{"JUMP", "PUSH", "", "ELSE", "POP"}[c.Op-Jump], c.Address, c.Pops)
	case RunALU, ALUPushBefore, ALUPopAfter:
		name := [...]string{"ALU", "ALU_PUSH_BEFORE", "ALU_POP_AFTER"}[(c.Op-RunALU)>>4]
		return fmt.Sprintf("%s %d, @%d, KC0[%s], KC1[]", name, c.Count-1, c.Address, choose(c.Cached, "CB0:0-32", ""))
	case RAT, RATCacheless:
		return c.ratText()
	}
	return ""
}

func (c CF) ratText() string {
	unit, data, index := choose(c.Op == RAT, "MEM_RAT", "MEM_RAT_CACHELESS"), register(c.Data), register(c.Index)
	switch name := ratNames[c.RAT%RATReturn]; {
	case name == "":
		return ""
	case c.RAT == RATMaskOr:
		return fmt.Sprintf("%s MSKOR %s.XW, %s.X", unit, data, index)
	case c.RAT != RATStore:
		return fmt.Sprintf("%s ATOMIC_%s %s, %s.X", unit, name, data, index)
	}
	data += "."
	for i := range channels {
		data += choose(c.Mask>>i&1 != 0, channels[i:i+1], "")
	}
	return fmt.Sprintf("%s STORE_RAW %s, %s.X, %s", unit, data, index, choose(c.End, "1", "0"))
}
