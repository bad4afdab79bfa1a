package timing

import (
	"slices"
	"sync"
)

// Class is the kind of an instruction, as far as its time depends on it.
type Class uint8

// The classes. Those up to ScalarFloat have a row in Chip.ALU.
const (
	Simple Class = iota
	Float        // f32 add, multiply, FMA and move
	PackedFloat
	Trans
	Multiply // of 32-bit integers
	Wide     // 64-bit integers
	DoubleAdd
	Double
	DoubleTrans
	ScalarALU
	ScalarMultiply
	ScalarFloat
	Matrix
	Branch
	ScalarLoad
	VectorMemory
	Invalidate
	LocalMemory
	Barrier
	End
	Wait    // for counters
	WaitALU // for results
	Delay   // s_delay_alu
	Idle    // s_nop and its like
	Free    // takes no time

	aluClasses = Matrix
)

// Counter is one on which a wave waits for memory.
type Counter uint8

// The counters.
const (
	LoadCounter Counter = iota
	StoreCounter
	LocalCounter
	ScalarCounter
	counters
	NoCounter = counters
)

// FirstVGPR is the number of v0. The scalar registers are below half of it.
const FirstVGPR = 256

// Op describes an instruction. Instructions are known by their slot: their address in dwords from the start of the code.
type Op struct {
	Class         Class
	Dwords        uint32
	Reads, Writes []uint16
	WritesExec    bool
	Pair, Literal bool
	Sources       []uint16 // the VGPRs that a vector instruction's operands start at
	Shape         Shape

	Counter           Counter
	Store, Atomic     bool
	Coherent          bool // it goes past the caches that see no other unit's stores
	Flat, FillsLDS    bool
	Limits            [counters]int8 // of a Wait; negative where it does not
	Signals, Awaits   bool           // of a Barrier
	Vector, Scalar    bool           // what a WaitALU waits for
	Delays            [2]uint8       // the ids of a Delay
	Skip              uint8
	Slots             int  // of an Idle
	ReleasesRegisters bool // the wave's end does not wait for its stores
}

// Code is the instructions that have been executed. Threads may share it.
type Code struct {
	mutex sync.Mutex
	ops   map[uint32]*Op
}

// Add describes the instruction in a slot.
func (c *Code) Add(slot uint32, op *Op) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.ops == nil {
		c.ops = map[uint32]*Op{}
	}
	c.ops[slot] = op
}

func (c *Code) at(slot uint32) *Op {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.ops[slot]
}

// ticks is time, in fractions of a cycle.
type ticks int64

const (
	cycle ticks = 1 << 10
	never ticks = 1 << 62
)

func cycles(n float64) ticks { return ticks(n*float64(cycle) + 0.5) }

func (t ticks) whole() uint64 { return uint64((t + cycle/2) / cycle) }

// port is a way out of a SIMD's issue logic.
type port uint8

const (
	noPort port = iota
	vectorPort
	transPort
	matrixPort
	scalarPort
	memoryPort
	localPort
	branchPort
	ports
)

// step is an instruction with its price on the chip, and what it has cost so far.
type step struct {
	class                             Class
	port, also                        port
	shared                            bool // it touches what other SIMDs do
	busy, alsoBusy, latency, interval ticks
	reads                             []uint16
	writes                            []result
	triple                            uint64 // names three sources in one bank
	next                              *step  // the following instruction
	slot                              uint32
	executed                          uint64
	spent                             [Causes]ticks
	*Op
	conflicts, useful, moved, missed uint64
}

// leaves reports whether an instruction may reach beyond its compute unit.
func (s *step) leaves() bool {
	return s.class == ScalarLoad || s.class == VectorMemory || s.class == End
}

type result struct {
	reg   uint16
	after ticks
}

// slowView is added to a scalar register's number for the time at which other units than the vector ALU can read it.
const slowView = FirstVGPR / 2

func (m *Model) stepAt(u *unit, slot uint32) *step {
	s := u.steps[slot]
	if s == nil {
		op := m.code.at(slot)
		s = &step{Op: op, class: op.Class, slot: slot, interval: cycles(m.chip.Issue.Interval)}
		m.price(s)
		if m.chip.Issue.Scoreboard {
			m.listDependencies(s)
		}
		u.steps[slot] = s
	}
	return s
}

func (m *Model) price(s *step) {
	issue := &m.chip.Issue
	s.busy, s.shared = s.interval, s.class >= ScalarLoad
	switch {
	case s.class < ScalarALU:
		m.priceVector(s)
	case s.class < aluClasses:
		s.port, s.busy, s.latency = scalarPort, cycles(m.chip.ALU[s.class].Busy), cycles(m.chip.ALU[s.class].Latency)
	case s.class == Matrix:
		rate := m.chip.Matrix(s.Shape)
		s.port, s.busy, s.also, s.alsoBusy = matrixPort, cycles(rate.Busy), vectorPort, cycles(rate.Closed)
		s.latency = s.busy + cycles(m.chip.ALU[Simple].Latency)
	case s.class == Branch:
		s.port, s.interval = branchPort, cycles(issue.Branch)
	case s.class == ScalarLoad:
		s.port = scalarPort
	case s.class == VectorMemory, s.class == Invalidate:
		s.port = memoryPort
	case s.class == LocalMemory:
		s.port = localPort
	case s.class == Idle:
		s.interval *= ticks(s.Slots)
	case s.class == Delay, s.class == Free:
		s.interval = 0
	}
	if s.WritesExec {
		s.interval = max(s.interval, cycles(issue.WriteExec))
	}
}

func (m *Model) priceVector(s *step) {
	issue, rate := &m.chip.Issue, m.chip.ALU[s.class]
	s.port, s.busy, s.latency = vectorPort, cycles(rate.Busy), cycles(rate.Latency)
	if s.Pair && s.Literal {
		s.busy = max(s.busy, cycles(issue.PairLiteral))
	}
	if triple := crowdedBank(s.Sources); triple != 0 && s.Pair {
		s.busy = max(s.busy, cycles(issue.BankPair))
	} else if issue.BankChange > 0 {
		s.triple = triple
	}
	passes := ticks(m.needs.WaveSize / m.chip.Lanes)
	if passes > 1 && (s.class != Float || !issue.OnePass64) {
		s.busy, s.latency = passes*s.busy, s.latency+s.busy
	}
	switch {
	case s.class == Trans && issue.TransUnit:
		s.port, s.also, s.alsoBusy = transPort, vectorPort, passes*cycle
	case s.class == PackedFloat && !issue.Scoreboard:
		s.also = matrixPort // it cannot run under a matrix instruction
	}
}

// crowdedBank returns a name for three different sources in one of the four banks, or zero.
func crowdedBank(sources []uint16) uint64 {
	var names, counts [4]uint64
	for _, reg := range slices.Compact(slices.Sorted(slices.Values(sources))) {
		bank := reg % 4
		names[bank] = names[bank]<<16 | uint64(reg)
		if counts[bank]++; counts[bank] == 3 {
			return names[bank]
		}
	}
	return 0
}

func (m *Model) listDependencies(s *step) {
	vector := s.class < ScalarALU || s.class == Matrix
	for _, reg := range s.Reads {
		// A matrix instruction takes its addend from the one before with no wait.
		if s.class != Matrix || !slices.Contains(s.Writes, reg) {
			s.reads = append(s.reads, reg)
		}
		if reg < slowView && !vector {
			s.reads = append(s.reads, reg+slowView)
		}
	}
	for _, reg := range s.Writes {
		if s.class > Matrix {
			break // memory results are waited for by counters
		}
		if s.writes = append(s.writes, result{reg, s.latency}); reg < slowView && vector {
			s.writes = append(s.writes, result{reg + slowView, s.latency + cycles(m.chip.Issue.VectorToScalar)})
		}
	}
}
