package gcn

import (
	"bufio"
	"cmp"
	"fmt"
	"runtime"

	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/sim/internal/machine"
	"github.com/wavepipe/wavepipe/sim/internal/race"
	"github.com/wavepipe/wavepipe/sim/internal/timing"
)

const (
	defaultMaxInstructions = 50_000_000
	defaultStackSize       = 16 << 10
	maxScratchPerLane      = 1 << 20
	maxComputeUnits        = 4096
)

// setup is what holds throughout one dispatch or call.
type setup struct {
	*Program
	*entry
	*isa.Target
	WaveSize   int // this and the next are the Target's, and needed at every step
	Family     isa.Family
	allLanes   uint64
	generation chips
	rules      []*pairRule
	options    machine.Options
	model      timing.Chip

	groupCount uint64
	groupWaves int
	ldsSize    uint64
	laneBytes  uint32 // of scratch
	stopAt     uint64 // where a shader falls off its end
}

// run is one thread's share of an attempt.
type run struct {
	setup
	*attempt
	trace    *bufio.Writer
	stats    machine.Stats
	warnings []warning
	detector race.Detector
	clock    uint64 // counts the instructions

	insts     []*inst // by dword of code
	variants  map[variantKey]*inst
	all       []*inst
	constants map[uint32]*vreg
	layouts   map[matrixLayout][3][]place
	registers registerUse

	resident, spare    []*group
	running            *group
	listened, overtook bool    // in this round a wave has looked for what other groups write, or has overtaken its own store
	hiding             []*wave // those with a store that others do not see yet
	scratchpad
}

func newSetup(p *Program, e *entry, options machine.Options) (*setup, error) {
	if n := options.WaveSize; n != 0 && n != 64 && (n != 32 || !p.chip.Features.Has(isa.Wave32)) {
		return nil, fmt.Errorf("%s has no waves of %d lanes", p.chip.Name, n)
	}
	t, err := p.target(e.Wave32)
	if err != nil {
		return nil, err
	}
	options.MaxInstructions = cmp.Or(options.MaxInstructions, defaultMaxInstructions)
	options.Threads = cmp.Or(options.Threads, runtime.GOMAXPROCS(0))
	options.Timing = options.Timing || options.Profile
	s := &setup{Program: p, entry: e, Target: t, WaveSize: t.WaveSize, Family: t.Family, allLanes: lowBits(uint(t.WaveSize)),
		generation: generationOf(t), options: options, model: timing.ChipNamed(t.Name)}
	s.rules = rulesFor(s.generation)
	if n := options.ComputeUnits; n < 0 || n > maxComputeUnits {
		return nil, fmt.Errorf("the number of compute units must be from 1 to %d, not %d", maxComputeUnits, n)
	} else if n > 0 {
		s.model = s.model.Resized(n)
		s.model.Card = "resized " + s.model.Card
	}
	if e.PrivateSegment {
		bytes := uint64(e.PrivateSegmentSize)
		if e.DynamicStack {
			bytes += uint64(cmp.Or(options.StackSize, defaultStackSize))
		}
		if bytes > maxScratchPerLane {
			return nil, fmt.Errorf("%d bytes of scratch for each lane are more than the limit of %d", bytes, maxScratchPerLane)
		}
		s.laneBytes = uint32(alignUp(bytes, 4))
	}
	return s, nil
}

func alignUp(n, to uint64) uint64 { return (n + to - 1) / to * to }

// vectorCount returns the VGPRs and AGPRs of a wave.
func (s *setup) vectorCount() int {
	if s.Has(isa.AGPRs) && (!s.Has(isa.UnifiedVGPRFile) || s.AccumOffset == 0) { // outside HSA nothing says where they begin
		return 2 * int(s.entry.VGPRs)
	}
	return int(s.entry.VGPRs)
}

func (s *setup) needs() timing.Needs {
	n := timing.Needs{WaveSize: s.WaveSize, Waves: s.groupWaves, VGPRs: int(s.entry.VGPRs), SGPRs: int(s.entry.SGPRs),
		LDS: int(s.ldsSize), Paired: s.WGPMode}
	if s.called {
		n.LDS = 0
	}
	return n
}

func (a *attempt) newRun(s *setup) *run {
	r := &run{setup: *s, attempt: a, insts: make([]*inst, (s.codeEnd-s.codeBase)/4), constants: map[uint32]*vreg{}}
	r.detector = race.Detector{Caches: s.caches(), Quiet: s.options.IgnoreRaces, Share: a.share, IntentOf: r.intentOf}
	if a.traced {
		r.trace = bufio.NewWriter(s.options.Trace)
	}
	return r
}
