package timing

// Chip is all that the model knows of a chip. Times are in cycles.
type Chip struct {
	Card  string // whose sizes and clock these are
	Units int    // compute units
	GHz   float64

	// What fits a compute unit.
	SIMDs, Waves      int // SIMDs, and waves on each
	VGPRs, VGPRStep   int // for each lane of a SIMD at its own width, and the step in which they are given out
	SGPRs, SGPRStep   int // of a SIMD; zero where they set no limit
	LDSBytes, LDSStep int
	Paired            bool // two units can work as one, with the LDS of both
	Lanes             int  // a wave of more is issued twice

	Issue  Issue
	ALU    [aluClasses]Rate
	Matrix func(Shape) MatrixRate
	LDS    LDSRules
	Vector VectorRules
	Scalar Level   // the scalar cache
	Code   Level   // the instruction cache; its latency is what a miss costs after prefetching
	Levels []Level // behind the first caches; the last is memory
}

// Rate is how long an instruction holds its unit, and how long after its start its result can be used.
type Rate struct{ Busy, Latency float64 }

// Issue holds the rules by which waves start instructions.
type Issue struct {
	Interval   float64 // between two instructions of a wave, and of one kind on a SIMD
	Scoreboard bool    // an instruction waits for the results that it needs; otherwise the interval hides their latency
	DelayALU   bool    // and a vector instruction that does so holds the SIMD, unless s_delay_alu came first
	TransUnit  bool    // transcendentals run beside other vector instructions
	OnePass64  bool    // simple f32 arithmetic of a wave64 is issued once

	PairLiteral                      float64 // a dual-issue pair with a literal
	BankRepeat, BankChange, BankPair float64 // three sources in one VGPR bank: the same as last time, others, or across a pair
	VectorToScalar, ScalarWait       float64 // added before a scalar unit sees a vector result, and at s_wait_alu on a scalar one
	WriteExec, Branch, Taken         float64
	Barrier, PairedBarrier           float64
	Launch                           float64 // from a free place to a group's first instruction
	UnitsPerWave                     float64 // the dispatcher starts a wave a cycle for every so many units
}

// Shape describes a matrix instruction.
type Shape struct {
	Size, Depth, Blocks int
	Bits                int // of the wider factor's items; 19 for xf32
}

// MatrixRate is how long a matrix instruction holds the matrix unit, and for how much of that no other vector work runs.
type MatrixRate struct{ Busy, Closed float64 }

// LDSRules describes LDS. Lists by size are for accesses of one to four dwords.
type LDSRules struct {
	Reads, Writes          [4]Banking
	LeastRead, LeastWrite  [4]uint32 // cycles for each 32 lanes
	PortBytes              float64   // a cycle between a pair of SIMDs and LDS; zero where that sets no limit
	Latency, PermuteCycles float64
	SameWord, FloatAdd     float64 // for each lane of an atomic: on one word, and of ds_add_f32 anywhere
	OnePath                bool    // two units that work as one have the bandwidth of one; otherwise each group uses that of one of them
	Outstanding            uint32
}

// Banking says which lanes are served together, from how many banks of a dword.
type Banking struct {
	Banks  uint32
	Groups []uint64
}

// VectorRules describes a compute unit's path to memory.
type VectorRules struct {
	Level
	Quads         bool    // addresses are taken four lanes at a time, or sixteen where each four are neighbours
	Least         float64 // for an instruction
	Queue         float64 // the backlog at which waves can issue no more
	InFlight      int     // bytes of misses
	Atomic        float64 // for each operation on one word
	PartialWrite  float64 // what writing part of a line costs memory, in lines
	AtomicsAtLast bool    // atomics are done beyond L2
}

// Level is a cache, or memory.
type Level struct {
	Name      string
	Bytes     int // zero for memory
	Line      int
	SharedBy  int     // compute units; zero for all
	Latency   float64 // of a dependent load that ends here
	Bandwidth float64 // bytes a cycle
	Unhashed  bool    // the low bits of an address pick its set, so that lines a power of two apart push each other out
	ReadOnly  bool    // stores and coherent loads go past it
}

// Needs is what a kernel takes of a compute unit.
type Needs struct {
	WaveSize, Waves   int // Waves of one group
	VGPRs, SGPRs, LDS int
	Paired            bool // the kernel asks for two units as one
}

// Fit is how much of a kernel fits.
type Fit struct {
	WavesPerSIMD int
	LimitedBy    string
	Width        int // compute units that work as one
	Groups       int // on those
}

func roundUp(n, step int) int { return (n + step - 1) / step * step }

// Fit returns the occupancy of a kernel.
func (c *Chip) Fit(n Needs) Fit {
	const barriers = 16 // of a unit
	f := Fit{WavesPerSIMD: c.Waves, LimitedBy: "hardware", Width: 1}
	if c.Paired && n.Paired {
		f.Width = 2
	}
	limit := func(what string, waves int) {
		if waves < f.WavesPerSIMD {
			f.WavesPerSIMD, f.LimitedBy = max(waves, 1), what
		}
	}
	passes, simds := max(n.WaveSize/c.Lanes, 1), c.SIMDs*f.Width
	limit("vgprs", c.VGPRs/passes/roundUp(max(n.VGPRs, 1), c.VGPRStep/passes))
	if c.SGPRs > 0 {
		limit("sgprs", c.SGPRs/roundUp(max(n.SGPRs, 1), c.SGPRStep))
	}
	if f.Groups = max(f.WavesPerSIMD*simds/n.Waves, 1); n.Waves > 1 {
		f.Groups = min(f.Groups, barriers*f.Width)
	}
	if n.LDS > 0 {
		groups := max(c.LDSBytes*f.Width/roundUp(n.LDS, c.LDSStep), 1)
		// Compilers claim as many VGPRs as LDS leaves unused, so a tie is put down to LDS.
		if waves := (groups*n.Waves + simds - 1) / simds; waves <= f.WavesPerSIMD && waves < c.Waves {
			f.WavesPerSIMD, f.LimitedBy = waves, "lds"
		}
		f.Groups = min(f.Groups, groups)
	}
	return f
}

// Resized returns the chip with another number of compute units, and what they share in proportion.
func (c Chip) Resized(units int) Chip {
	c.Levels = append([]Level{}, c.Levels...)
	for i := range c.Levels {
		l := &c.Levels[i]
		before, after := c.Units, units
		if l.SharedBy != 0 {
			instances := (units + l.SharedBy - 1) / l.SharedBy
			before, after = l.SharedBy, (units+instances-1)/instances
			l.SharedBy = after
		}
		l.Bytes, l.Bandwidth = int(int64(l.Bytes)*int64(after)/int64(before)), l.Bandwidth/float64(before)*float64(after)
	}
	c.Units = units
	return c
}
