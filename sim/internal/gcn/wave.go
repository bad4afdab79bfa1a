package gcn

import (
	"fmt"
	"math/bits"
	"slices"

	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/sim/internal/machine"
	"github.com/wavepipe/wavepipe/sim/internal/timing"
)

// vreg is one vector register.
type vreg [64]uint32

// fill sets so many lanes, which are a multiple of eight.
func (v *vreg) fill(value uint32, lanes int) {
	eight := [8]uint32{value, value, value, value, value, value, value, value}
	for lane := 0; lane < lanes; lane += 8 {
		*(*[8]uint32)(v[lane&56:]) = eight
	}
}

const firstVector = int(isa.V0)

// wave is a wave's storage, which one work-group after another uses, and its state.
type wave struct {
	*run
	*group
	index   int
	v       []vreg // the VGPRs, then the AGPRs
	scratch []byte // lane after lane
	pending []pendingReg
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

	state              activity
	signalled, awaited uint32
	meetings
	frames []frame
	path   timing.Trace

	hazardState
	ordering
	counters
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

func (w *wave) reset() {
	w.waveState = waveState{pc: w.address, state: working, hazardState: hazardState{live: w.live[:0], clause: w.clause[:0]}}
	w.knowledge = w.detector.NewWave(w.ordinal, w.index)
	clear(w.pending)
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

// takeTurn executes instructions until the wave must wait or its turn is over.
func (w *wave) takeTurn() activity {
	switch {
	case w.until != nil:
		if !w.until() {
			return w.state
		}
		w.until = nil
	case w.state == ended, w.state == holding, w.state == blocked && w.awaited > w.barrier.completed:
		return w.state
	case w.state == blocked:
		w.order.Pass(&w.knowledge)
	}
	w.state, w.lastStore.region = working, nil
	if len(w.hiding) > 0 {
		w.hiding = slices.DeleteFunc(w.hiding, func(other *wave) bool { return other == w })
	}
	for n := 0; n < turnLength && w.state == working; n++ {
		w.step()
	}
	if w.state <= blocked {
		return working // it has come that far
	}
	return w.state
}

func (w *wave) step() {
	r := w.run
	var in *inst
	if slot := (w.pc - r.codeBase) / 4; slot < uint64(len(r.insts)) {
		in = r.insts[slot]
	}
	if in == nil || in.pc != w.pc || in.unusual || in.variant != uint32(w.vgprMSB) || w.mode&modeGPRIndex != 0 {
		if in = w.fetch(); in == nil {
			return
		}
	}
	w.in, w.active = in, w.exec()
	if w.budget == 0 {
		w.fail("endless-loop", "the work-group is still running after its limit of instructions")
	}
	w.budget--
	r.clock++
	in.executed++
	w.path.Executed++
	if w.outstanding || in.alwaysWaits {
		w.checkWaits(in)
	}
	if w.checkHazards(in); len(w.frames) > 0 {
		w.watchIdleLanes(in)
	}
	w.pc += uint64(in.size)
	in.run(w, in)
	if r.trace != nil {
		w.traceLine(in)
	}
}

const noRegister = isa.Reg(0xffff)

func (w *wave) fail(rule, format string, args ...any) { w.failOn(noRegister, rule, format, args...) }

func (w *wave) failOn(reg isa.Reg, rule, format string, args ...any) {
	panic(w.fault(reg, rule, format, args...))
}

func (w *wave) fault(reg isa.Reg, rule, format string, args ...any) *machine.Fault {
	f := &machine.Fault{Rule: rule, Detail: fmt.Sprintf(format, args...), Group: w.id, Wave: w.index}
	if reg != noRegister {
		f.Register = w.regName(reg)
		f.Detail = f.Register + " " + f.Detail
	}
	pc := w.pc
	if w.in != nil {
		pc, f.Instruction = w.in.pc, w.text(w.in)
	}
	f.Address, f.Place, f.Source, f.InlinedAt = pc-imageBase, w.place(pc), w.debug().at(pc), w.debug().inlinedAt(pc)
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
	if only := w.options.TraceOnly; only != nil && !only(machine.Step{Group: w.id, Wave: w.index, Address: in.pc - imageBase, Instruction: w.text(in)}) {
		return
	}
	fmt.Fprintf(w.trace, "%d,%d,%d/%d %6x %0*x  %s", w.id[0], w.id[1], w.id[2], w.index,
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

func (w *wave) laneMask(reg isa.Reg) uint64 { return w.pair(reg) & w.allLanes }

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
