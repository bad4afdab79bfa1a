package gcn

import (
	"fmt"
	"math/bits"

	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/sim/internal/machine"
)

// vreg is one vector register.
type vreg [64]uint32

func (v *vreg) fill(value uint32, lanes int) {
	for lane := range v[:lanes] {
		v[lane] = value
	}
}

// wave is a wave's storage, which the work-groups of a run use in turn, and its state.
type wave struct {
	*run
	index   int
	v       []vreg // the VGPRs, then the AGPRs
	scratch []byte // lane after lane
	pending []pendingReg
	ready   []uint64 // for the latency model, by register
	waveState
}

type waveState struct {
	pc      uint64
	in      *inst
	active  uint64 // the lanes that the current instruction writes
	s       [isa.V0]uint32
	scc     bool
	hwreg   [64]uint32
	mode    uint32
	vgprMSB uint8
	m0Set   bool

	ended, blocked     bool
	signalled, awaited uint32
	clock              uint64
	delayed            uint8 // a bit for each coming instruction that s_delay_alu has announced

	frames []frame
	counters
	hazardState
}

// The fields of the MODE register.
const (
	modeDenormShift  = 4
	modeDX10Clamp    = 1 << 8
	modeIEEE         = 1 << 9
	modeFP16Overflow = 1 << 23
	modeGPRIndex     = 1 << 27
)

func b2u(on bool) uint64 {
	if on {
		return 1
	}
	return 0
}

func lowBits(n uint) uint64 { return ^uint64(0) >> (64 - n) }

func (r *run) makeWaves(count int) {
	vectors := int(r.entry.VGPRs)
	if r.Has(isa.AGPRs) && (!r.Has(isa.UnifiedVGPRFile) || r.AccumOffset == 0) { // outside HSA nothing says where they begin
		vectors *= 2
	}
	for index := range count {
		w := &wave{run: r, index: index, v: make([]vreg, vectors), scratch: make([]byte, int(r.laneBytes)*r.WaveSize)}
		w.pending = make([]pendingReg, int(isa.V0)+vectors)
		if r.options.Timing {
			w.ready = make([]uint64, len(w.pending))
		}
		r.waves = append(r.waves, w)
	}
}

func (w *wave) reset() {
	w.waveState = waveState{pc: w.address, hazardState: hazardState{live: w.live[:0], clause: w.clause[:0]}}
	clear(w.pending)
	clear(w.ready)
	w.garbage.Words(w.s[:isa.XnackMaskHi+1])
	for i := range w.v {
		w.garbage.Words(w.v[i][:w.WaveSize])
	}
	w.garbage.Bytes(w.scratch)
	w.scc, w.s[isa.Null], w.s[isa.ExecHi] = w.s[0]&2 != 0, 0, 0
	w.mode = w.Round32 | w.Round16And64<<2 | w.Denorm32<<modeDenormShift | w.Denorm16And64<<(modeDenormShift+2) |
		uint32(b2u(w.DX10Clamp)*modeDX10Clamp|b2u(w.IEEEMode)*modeIEEE|b2u(w.FP16Overflow)*modeFP16Overflow)
	w.hwreg[isa.HwregShMemBases] = sharedAperture>>48<<16 | privateAperture>>48
}

// takeTurn executes instructions until the wave must wait or its turn is over, and reports whether there were any.
func (w *wave) takeTurn() bool {
	if w.ended || w.blocked && w.awaited > w.barrier.completed {
		return false
	}
	if w.blocked {
		w.blocked = false
		w.stallUntil(w.barrier.released, &w.timing.BarrierStalls)
	}
	for n := 0; n < turnLength && !w.ended && !w.blocked; n++ {
		w.step()
	}
	return true
}

func (w *wave) step() {
	if w.pc == w.stopAt && w.pc != 0 || w.pc == returnTarget {
		w.checkReturn()
		w.ended = true
		return
	}
	in := w.fetch()
	w.in, w.active = in, w.exec()
	if w.budget == 0 {
		w.fail("endless-loop", "the work-group is still running after its limit of instructions")
	}
	w.budget--
	in.executed++
	w.checkWaits(in)
	w.checkHazards(in)
	if len(w.frames) > 0 {
		w.watchIdleLanes(in)
	}
	if w.ready != nil {
		w.issue(in)
	}
	w.pc += uint64(in.size)
	in.run(w, in)
	if w.trace != nil {
		w.traceLine(in)
	}
}

const noRegister = isa.Reg(0xffff)

func (w *wave) fail(rule, format string, args ...any) { w.failOn(noRegister, rule, format, args...) }

func (w *wave) failOn(reg isa.Reg, rule, format string, args ...any) {
	panic(w.fault(reg, rule, format, args...))
}

func (w *wave) fault(reg isa.Reg, rule, format string, args ...any) *machine.Fault {
	f := &machine.Fault{Rule: rule, Detail: fmt.Sprintf(format, args...), Group: w.group, Wave: w.index}
	if reg != noRegister {
		f.Register = w.regName(reg)
		f.Detail = f.Register + " " + f.Detail
	}
	pc := w.pc
	if w.in != nil {
		pc, f.Instruction = w.in.pc, w.text(w.in)
	}
	f.Address, f.Place = pc-imageBase, w.place(pc)
	return f
}

// cite names an earlier instruction in a message.
func (r *run) cite(in *inst) string { return fmt.Sprintf("`%s` at %#x", r.text(in), in.pc-imageBase) }

func (r *run) regName(reg isa.Reg) string {
	switch {
	case reg >= firstHwreg:
		return fmt.Sprintf("hwreg(%d)", reg-firstHwreg)
	case reg < isa.V0:
		return reg.String()
	case r.Has(isa.AGPRs) && int(reg-isa.V0) >= r.firstAGPR():
		return fmt.Sprintf("a%d", int(reg-isa.V0)-r.firstAGPR())
	}
	return fmt.Sprintf("v%d", reg-isa.V0)
}

func (w *wave) traceLine(in *inst) {
	fmt.Fprintf(w.trace, "%d,%d,%d/%d %6x %0*x  %s", w.group[0], w.group[1], w.group[2], w.index,
		in.pc-imageBase, w.WaveSize/4, w.active, w.text(in))
	lane := bits.TrailingZeros64(w.active)
	separator := "  ;"
	for _, s := range in.writes {
		for reg := s.reg; reg < s.end(); reg++ {
			if reg < isa.V0 {
				fmt.Fprintf(w.trace, "%s %s=%#x", separator, w.regName(reg), w.s[reg])
			} else if lane < w.WaveSize {
				fmt.Fprintf(w.trace, "%s %s[%d]=%#x", separator, w.regName(reg), lane, w.v[reg-isa.V0][lane])
			}
			separator = ""
		}
	}
	_ = w.trace.WriteByte('\n') // the writer keeps its first error for Flush
}

func (w *wave) pair(reg isa.Reg) uint64 { return uint64(w.s[reg]) | uint64(w.s[reg+1])<<32 }

func (w *wave) setPair(reg isa.Reg, value uint64) {
	w.s[reg], w.s[reg+1] = uint32(value), uint32(value>>32)
}

func (w *wave) laneMask(reg isa.Reg) uint64 { return w.pair(reg) & lowBits(uint(w.WaveSize)) }

func (w *wave) exec() uint64 { return w.laneMask(isa.Exec) }

func (w *wave) setExec(mask uint64) {
	if w.s[isa.Exec] = uint32(mask); w.WaveSize == 64 {
		w.s[isa.ExecHi] = uint32(mask >> 32)
	}
}

// scalar returns a constant or a scalar register, without its modifiers.
func (w *wave) scalar(o *isa.Operand) uint64 {
	switch {
	case o.Kind != isa.Register:
		return o.Imm
	case o.Reg == isa.Null:
		return 0
	case o.Reg > isa.XnackMaskHi && o.Size < 2:
		return w.special(o.Reg) & lowBits(32)
	case o.Reg > isa.XnackMaskHi:
		return w.special(o.Reg)
	case o.Size < 2:
		return uint64(w.s[o.Reg])
	}
	return w.pair(o.Reg)
}

func (w *wave) special(reg isa.Reg) uint64 {
	switch reg {
	case isa.SrcSharedBase:
		return sharedAperture
	case isa.SrcSharedLimit:
		return sharedAperture | 0xffffffff
	case isa.SrcPrivateBase:
		return privateAperture
	case isa.SrcPrivateLimit:
		return privateAperture | 0xffffffff
	case isa.SrcFlatScratchBaseLo:
		return w.flatScratchBase()
	case isa.SrcFlatScratchBaseHi:
		return w.flatScratchBase() >> 32
	case isa.VCCZ:
		return b2u(w.laneMask(isa.VCC) == 0)
	case isa.ExecZ:
		return b2u(w.exec() == 0)
	case isa.SCC:
		return b2u(w.scc)
	}
	w.fail("unsupported", "register %d cannot be read", reg)
	return 0
}

func (w *wave) setScalar(o *isa.Operand, value uint64) {
	if o.Kind != isa.Register || o.Reg == isa.Null {
		return
	}
	if w.s[o.Reg] = uint32(value); o.Size > 1 {
		w.s[o.Reg+1] = uint32(value >> 32)
	}
	w.m0Set = w.m0Set || o.Reg == isa.M0
}
