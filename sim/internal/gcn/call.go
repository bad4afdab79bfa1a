package gcn

import (
	"context"
	"fmt"
	"slices"

	"github.com/wavepipe/wavepipe/internal/leaf/codeobject"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/sim/internal/machine"
)

// Registers is the state of one wave. A VGPR has one value for each lane; going in, a single one fills all lanes.
type Registers struct {
	SGPRs map[int]uint32
	VGPRs map[int][]uint32
	Exec  uint64 // going in, zero means all lanes
}

// The registers of the calling convention.
const (
	returnAddressReg = 30
	stackPointerReg  = 32
)

// callEntry describes a function or shader. What the file does not limit is as generous as the chip allows.
func (p *Program) callEntry(symbol *codeobject.Symbol, waveSize int) *entry {
	e := &entry{Descriptor: codeobject.DefaultDescriptor(), address: symbol.Value, called: true}
	e.Wave32, e.PrivateSegment, e.DynamicStack = p.defaultWave32(waveSize), true, true
	e.VGPRs, e.AccumOffset = uint32(p.chip.VGPRs), uint32(p.chip.VGPRs)
	if p.chip.Features.Has(isa.UnifiedVGPRFile) {
		e.VGPRs += uint32(p.chip.AGPRs)
	}
	if config, ok := p.config(symbol, waveSize); ok && config.Stage != codeobject.StageGfxFunction {
		// A plain function looks like a compute program whose registers are all zero.
		if compute := config.Stage == codeobject.StageKernel; !compute {
			e.IEEEMode = false
		} else if config.Denorm16And64 != 0 || config.DX10Clamp {
			e.IEEEMode, e.DX10Clamp = config.IEEEMode, config.DX10Clamp
			e.Denorm32, e.Denorm16And64 = config.Denorm32, config.Denorm16And64
		}
	}
	return e
}

// Call runs a function or a shader as one wave, until it returns, ends or falls off its end.
func (p *Program) Call(ctx context.Context, name string, in Registers, memory *machine.Memory, options machine.Options) (Registers, machine.Stats, error) {
	symbol := p.image.Symbol(name)
	if symbol == nil {
		return Registers{}, machine.Stats{}, fmt.Errorf("the code object has no function %q", name)
	}
	r, err := newRun(p, p.callEntry(symbol, options.WaveSize), memory, options)
	if err != nil {
		return Registers{}, machine.Stats{}, err
	}
	if symbol.Size > 0 {
		r.stopAt = symbol.Value + symbol.Size
	}
	r.lds = make([]byte, r.LDSBytes)
	r.makeWaves(1)
	w := r.waves[0]
	if err = w.startCall(in); err == nil {
		err = r.guard(func() error { return r.runGroup(ctx) })
	}
	if err != nil {
		return Registers{}, machine.Stats{}, err
	}
	out := Registers{map[int]uint32{}, map[int][]uint32{}, w.exec()}
	for n, value := range w.s[:isa.VCCHi+1] {
		out.SGPRs[n] = value
	}
	for n := range w.v[:r.Target.VGPRs] {
		if _, given := in.VGPRs[n]; given || n < r.registers.vgprs {
			out.VGPRs[n] = slices.Clone(w.v[n][:r.WaveSize])
		}
	}
	return out, r.finishStats(uint32(r.WaveSize)), nil
}

func (w *wave) startCall(in Registers) error {
	w.reset()
	if !w.Has(isa.ArchitectedFlatScratch) {
		copy(w.s[:], w.scratchDescriptor(scratchBase))
		w.setPair(isa.FlatScratch, w.wantedFlatScratch())
	}
	w.setPair(returnAddressReg, returnTarget)
	w.s[stackPointerReg] = 0
	if w.setExec(in.Exec); in.Exec == 0 {
		w.setExec(^uint64(0))
	}
	for n, value := range in.SGPRs {
		if n < 0 || n > int(isa.VCCHi) {
			return fmt.Errorf("there is no register s%d", n)
		}
		w.s[n] = value
	}
	for n, values := range in.VGPRs {
		if n < 0 || n >= w.Target.VGPRs {
			return fmt.Errorf("there is no register v%d", n)
		}
		if len(values) == 0 || len(values) > w.WaveSize {
			return fmt.Errorf("v%d is given %d values for %d lanes", n, len(values), w.WaveSize)
		}
		if copy(w.v[n][:], values) == 1 {
			w.v[n].fill(values[0], w.WaveSize)
		}
	}
	w.enter(returnTarget)
	return nil
}
