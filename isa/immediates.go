package isa

// Counter is one of the counters of outstanding memory operations.
type Counter uint8

// The counters. Without SplitCounters, LoadCnt is vmcnt, StoreCnt is vscnt and DSCnt is lgkmcnt.
const (
	LoadCnt Counter = iota
	ExpCnt
	DSCnt
	StoreCnt
	KMCnt
	XCount
	AsyncCnt
	TensorCnt
	SampleCnt
	BVHCnt
	NumCounters
)

// CounterMax returns a counter's largest value, a wait for which is no wait. It is zero if the chip lacks the counter.
func (t *Target) CounterMax(c Counter) int { return 1<<t.CounterBits[c] - 1 }

// Waitcnt is the unpacked immediate of s_waitcnt.
type Waitcnt struct{ VM, Exp, LGKM int }

// PackWaitcnt packs the immediate of s_waitcnt. A count that is negative or beyond its field does not wait.
func (t *Target) PackWaitcnt(w Waitcnt) uint16 {
	fit := func(n int, c Counter) uint16 { return uint16(min(uint(n), uint(t.CounterMax(c)))) }
	vm, exp, lgkm := fit(w.VM, LoadCnt), fit(w.Exp, ExpCnt), fit(w.LGKM, DSCnt)
	if t.Family >= GFX11 {
		return exp | lgkm<<4 | vm<<10
	}
	return vm&15 | exp<<4 | lgkm<<8 | vm>>4<<14
}

// UnpackWaitcnt unpacks the immediate of s_waitcnt.
func (t *Target) UnpackWaitcnt(imm uint16) Waitcnt {
	n := int(imm)
	if t.Family >= GFX11 {
		return Waitcnt{VM: n >> 10, Exp: n & 7, LGKM: n >> 4 & 63}
	}
	return Waitcnt{VM: (n&15 | n>>14<<4) & t.CounterMax(LoadCnt), Exp: n >> 4 & 7, LGKM: n >> 8 & t.CounterMax(DSCnt)}
}

// Depctr is the immediate of s_waitcnt_depctr, which gfx12 calls s_wait_alu.
type Depctr uint16

// DepctrField is the mask of one field of a Depctr.
type DepctrField uint16

// The fields of a Depctr.
const (
	SaSdst  DepctrField = 0x0001
	VaVcc   DepctrField = 0x0002
	VMVsrc  DepctrField = 0x001c
	HoldCnt DepctrField = 0x0080
	VaSsrc  DepctrField = 0x0100
	VaSdst  DepctrField = 0x0e00
	VaVdst  DepctrField = 0xf000
)

// DepctrNoWait waits for nothing.
const DepctrNoWait Depctr = 0xff9f

// With returns d with a field set to n.
func (d Depctr) With(f DepctrField, n int) Depctr {
	return d&^Depctr(f) | Depctr(DepctrField(n)*(f&-f)&f)
}

// Get returns a field.
func (d Depctr) Get(f DepctrField) int { return int(DepctrField(d) & f / (f & -f)) }

// DelayID names what an instruction depends on in s_delay_alu.
type DelayID uint8

// The first of each run of ids: VALUDep1+n-1 is the nth latest vector instruction.
const (
	NoDep          DelayID = 0
	VALUDep1       DelayID = 1 // to 4
	TransDep1      DelayID = 5 // to 3
	FMAAccumCycle1 DelayID = 8
	SALUCycle1     DelayID = 9 // to 3
)

// Delay is the unpacked immediate of s_delay_alu. ID1 is for the instruction Skip places after that of ID0.
type Delay struct {
	ID0, ID1 DelayID
	Skip     uint8
}

// Pack returns the immediate.
func (d Delay) Pack() uint16 { return uint16(d.ID0&15) | uint16(d.Skip&7)<<4 | uint16(d.ID1&15)<<7 }

// UnpackDelay unpacks the immediate of s_delay_alu.
func UnpackDelay(imm uint16) Delay {
	return Delay{ID0: DelayID(imm & 15), Skip: uint8(imm >> 4 & 7), ID1: DelayID(imm >> 7 & 15)}
}

// Hwreg is the unpacked immediate of s_getreg and s_setreg: Width bits at Offset of register ID.
type Hwreg struct{ ID, Offset, Width uint8 }

// Hardware registers that compiled code uses.
const (
	HwregMode           = 1
	HwregStatus         = 2
	HwregShMemBases     = 15
	HwregFlatScratchLo  = 20
	HwregFlatScratchHi  = 21
	HwregIBStatus2      = 28
	HwregShaderCycles   = 29
	HwregShaderCyclesHi = 30
)

// Pack returns the immediate.
func (h Hwreg) Pack() uint16 {
	return uint16(h.ID&63) | uint16(h.Offset&31)<<6 | uint16((h.Width-1)&31)<<11
}

// UnpackHwreg unpacks the immediate of s_getreg and s_setreg.
func UnpackHwreg(imm uint16) Hwreg {
	return Hwreg{uint8(imm & 63), uint8(imm >> 6 & 31), uint8(imm>>11) + 1}
}

// Immediates of s_sendmsg and s_sendmsg_rtn that compiled code uses.
const (
	MsgInterrupt      = 1
	MsgDeallocVGPRs   = 3
	MsgRtnGetDoorbell = 128
	MsgRtnGetRealtime = 131
)
