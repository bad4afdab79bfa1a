package gcn

import (
	"cmp"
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
	s, err := newSetup(p, p.callEntry(symbol, options.WaveSize), options)
	if err == nil {
		err = s.checkRegisters(in)
	}
	if err != nil {
		return Registers{}, machine.Stats{}, err
	}
	if symbol.Size > 0 {
		s.stopAt = symbol.Value + symbol.Size
	}
	s.groupCount, s.groupWaves, s.ldsSize = 1, 1, uint64(s.LDSBytes)
	a, err := s.execute(ctx, callJob{in}, memory)
	if err != nil {
		return Registers{}, machine.Stats{}, err
	}
	r := a.runs[0]
	w := r.running.waves[0]
	out := Registers{map[int]uint32{}, map[int][]uint32{}, w.exec()}
	for n, value := range w.s[:isa.VCCHi+1] {
		out.SGPRs[n] = value
	}
	for n := range w.v[:r.Target.VGPRs] {
		if _, given := in.VGPRs[n]; given || n < r.registers.vgprs {
			out.VGPRs[n] = slices.Clone(w.v[n][:r.WaveSize])
		}
	}
	return out, a.sum(), nil
}

func (s *setup) checkRegisters(in Registers) error {
	for n := range in.SGPRs {
		if n < 0 || n > int(isa.VCCHi) {
			return fmt.Errorf("there is no register s%d", n)
		}
	}
	for n, values := range in.VGPRs {
		if n < 0 || n >= s.Target.VGPRs {
			return fmt.Errorf("there is no register v%d", n)
		}
		if len(values) == 0 || len(values) > s.WaveSize {
			return fmt.Errorf("v%d is given %d values for %d lanes", n, len(values), s.WaveSize)
		}
	}
	return nil
}

type callJob struct{ Registers }

func (callJob) mapRuntime(*machine.Memory) *host { return new(host) }
func (callJob) groupID(uint64) [3]uint32         { return [3]uint32{} }

func (c callJob) startGroup(g *group) {
	w := g.waves[0]
	if !w.setsUpScratch() {
		copy(w.s[:], w.scratchDescriptor(scratchBase))
		w.setPair(isa.FlatScratch, w.wantedFlatScratch())
	}
	w.setPair(returnAddressReg, returnTarget)
	w.s[stackPointerReg], w.path.Entry = 0, uint32(w.pc-w.codeBase)/4
	w.setExec(cmp.Or(c.Exec, ^uint64(0)))
	for n, value := range c.SGPRs {
		w.s[n] = value
	}
	for n, values := range c.VGPRs {
		if copy(w.v[n][:], values) == 1 {
			w.v[n].fill(values[0], w.WaveSize)
		}
	}
	w.enter(returnTarget)
}
