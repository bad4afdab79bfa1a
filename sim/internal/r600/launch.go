package r600

import (
	"context"
	"encoding/binary"
	"fmt"
	"math/bits"
	"slices"
	"strings"

	"github.com/wavepipe/wavepipe/isa/r600"
	"github.com/wavepipe/wavepipe/sim/internal/machine"
)

// run is one dispatch.
type run struct {
	*Program
	kernel
	ctx     context.Context
	options machine.Options
	stats   machine.Stats
	garbage machine.Garbage

	steps      []*step // by slot, decoded when first reached
	global     machine.Memory
	parameters []byte
	lds        []byte
	group      [3]uint32
	budget     uint64 // instructions that the work-group has left
}

// Dispatch runs a kernel.
func (p *Program) Dispatch(ctx context.Context, d *machine.Dispatch, options machine.Options) (machine.Stats, error) {
	index := slices.Index(p.Kernels(), d.Kernel)
	if index < 0 {
		return machine.Stats{}, fmt.Errorf("there is no kernel '%s'; the object has: %s", d.Kernel, strings.Join(p.Kernels(), ", "))
	}
	r := &run{Program: p, kernel: p.kernels[index], ctx: ctx, options: options, garbage: machine.Garbage{Seed: options.Seed}}
	r.steps = make([]*step, r.size/8)
	if r.options.MaxInstructions == 0 {
		r.options.MaxInstructions = 50_000_000
	}
	if err := r.passArguments(d); err != nil {
		return r.stats, err
	}
	items := uint64(d.Block[0]) * uint64(d.Block[1]) * uint64(d.Block[2])
	if items > 1024 {
		return r.stats, fmt.Errorf("a work-group of %d work-items is more than the limit of 1024", items)
	}
	waves := make([]wave, (int(items)+p.chip.WaveSize-1)/p.chip.WaveSize)
	r.stats.WaveSize = p.chip.WaveSize
	r.stats.Occupancy = machine.Occupancy{WavesPerSIMD: 248 / int(max(r.gprs, 8)), LimitedBy: "vgprs", VGPRs: r.gprs, LDSBytes: uint32(len(r.lds))}
	if r.gprs < 8 {
		r.stats.Occupancy.LimitedBy = "hardware"
	}
	for z := range d.Grid[2] / d.Block[2] {
		for y := range d.Grid[1] / d.Block[1] {
			for x := range d.Grid[0] / d.Block[0] {
				r.group = [3]uint32{x, y, z}
				if err := r.workGroup(waves, d.Block); err != nil {
					return r.stats, err
				}
			}
		}
	}
	return r.stats, nil
}

// passArguments fills constant buffer 0. The object does not describe its arguments, so a value whose size is a power
// of two is aligned to that, as scalars and vectors are, and any other is taken for a struct of dwords or less.
func (r *run) passArguments(d *machine.Dispatch) error {
	const gap = 1 << 16
	var args []byte
	add := func(value []byte) {
		align := len(value) & -len(value)
		if align != len(value) {
			align = min(align, 4)
		}
		args = append(append(args, make([]byte, -len(args)&(align-1))...), value...)
	}
	word := func(n uint32) { add(binary.LittleEndian.AppendUint32(nil, n)) }
	next, lds := uint64(1<<28), uint64(r.ldsBytes)+uint64(d.DynamicLDS)
	for _, a := range d.Args {
		switch a.Kind {
		case machine.ByValue:
			add(a.Value)
		case machine.Local:
			lds = (lds + 15) &^ 15
			word(uint32(lds))
			lds += uint64(a.Size)
		case machine.Pointer:
			word(uint32(next))
			if region := d.Memory.Find(a.Address); region != nil {
				r.global.Map(machine.Region{Name: region.Name, Base: next, Data: region.Data})
				next += uint64(len(region.Data))
			}
			next = (next + 2*gap) &^ (gap - 1)
		}
	}
	if lds > r600.LDSBytes {
		return fmt.Errorf("the launch needs %d bytes of LDS, and the chip has %d", lds, r600.LDSBytes)
	}
	for _, hidden := range [...]uint32{uint32(d.Dimensions), 0, 0, 0} { // then the global offset
		word(hidden)
	}
	groups := [3]uint32{d.Grid[0] / d.Block[0], d.Grid[1] / d.Block[1], d.Grid[2] / d.Block[2]}
	sizes, err := binary.Append(nil, binary.LittleEndian, [3][3]uint32{groups, d.Grid, d.Block})
	r.parameters, r.lds = append(sizes, args...), make([]byte, lds)
	return err
}

// workGroup runs each wave to its next barrier in turn, so that a missing barrier shows.
func (r *run) workGroup(waves []wave, block [3]uint32) error {
	r.garbage.Bytes(r.lds)
	r.budget = r.options.MaxInstructions
	r.stats.Workgroups++
	r.stats.Waves += uint64(len(waves))
	for i := range waves {
		r.startWave(&waves[i], i, block)
	}
	for running := true; running; {
		running = false
		for i := range waves {
			if err := waves[i].resume(); err != nil {
				return err
			}
			running = running || !waves[i].done
		}
	}
	return nil
}

func (r *run) startWave(w *wave, index int, block [3]uint32) {
	registers := w.registers
	if registers == nil {
		registers = make([][4]lanes, max(r.gprs, 2))
	}
	*w = wave{run: r, index: index, registers: registers, stack: w.stack[:0]}
	for i := range registers {
		for c := range 4 {
			r.garbage.Words(registers[i][c][:])
		}
	}
	for lane := range r.chip.WaveSize {
		item := uint32(index*r.chip.WaveSize + lane)
		for c, id := range [...]uint32{item % block[0], item / block[0] % block[1], item / block[0] / block[1]} {
			registers[0][c][lane], registers[1][c][lane] = id, r.group[c]
		}
		if item < block[0]*block[1]*block[2] {
			w.active |= 1 << lane
		}
	}
}

// mask is a set of lanes.
type mask uint64

func (m mask) each(yield func(int) bool) {
	for ; m != 0 && yield(bits.TrailingZeros64(uint64(m))); m &= m - 1 {
	}
}

// NewMemory returns an empty address space: the code is not in it.
func (p *Program) NewMemory() *machine.Memory { return new(machine.Memory) }

// Global finds nothing, as R600 has no global variables.
func (p *Program) Global(string) (address, size uint64, ok bool) { return 0, 0, false }
