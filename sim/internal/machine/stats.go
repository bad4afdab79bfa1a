package machine

// Stats describes a run.
type Stats struct {
	Workgroups   uint64       `json:"workgroups"`
	Waves        uint64       `json:"waves"`
	WaveSize     int          `json:"wave_size"`
	Instructions Instructions `json:"instructions"`
	Traffic      Traffic      `json:"traffic"`
	Occupancy    Occupancy    `json:"occupancy"`
	Timing       *Timing      `json:"timing,omitempty"`
	// Warnings has the first breach, in LLVM's code, of each rule that was found after LLVM 22.
	Warnings []*Fault `json:"-"`
}

// Instructions counts what the waves executed, by unit. A dual-issue pair counts once.
type Instructions struct {
	Total   uint64 `json:"total"`
	SALU    uint64 `json:"salu"`
	VALU    uint64 `json:"valu"`
	Trans   uint64 `json:"trans"`
	SMEM    uint64 `json:"smem"`
	VMEM    uint64 `json:"vmem"`
	LDS     uint64 `json:"lds"`
	Branch  uint64 `json:"branch"`
	Control uint64 `json:"control"` // waits, barriers, no-ops and messages
}

// Traffic counts the bytes that were accessed. An atomic counts as a read and a write.
type Traffic struct {
	ScalarRead   uint64 `json:"scalar_read"`
	GlobalRead   uint64 `json:"global_read"`
	GlobalWrite  uint64 `json:"global_write"`
	LDSRead      uint64 `json:"lds_read"`
	LDSWrite     uint64 `json:"lds_write"`
	ScratchRead  uint64 `json:"scratch_read"`
	ScratchWrite uint64 `json:"scratch_write"`
}

// Occupancy says how many waves fit on a SIMD, and why no more.
type Occupancy struct {
	WavesPerSIMD int    `json:"waves_per_simd"`
	LimitedBy    string `json:"limited_by"` // "hardware", "vgprs", "sgprs" or "lds"
	VGPRs        uint32 `json:"vgprs"`
	SGPRs        uint32 `json:"sgprs"`
	LDSBytes     uint32 `json:"lds_bytes"`
	ScratchBytes uint32 `json:"scratch_bytes"` // of one lane
}

// Add adds another count to this one.
func (t *Traffic) Add(o *Traffic) {
	*t = Traffic{t.ScalarRead + o.ScalarRead, t.GlobalRead + o.GlobalRead, t.GlobalWrite + o.GlobalWrite, t.LDSRead + o.LDSRead,
		t.LDSWrite + o.LDSWrite, t.ScratchRead + o.ScratchRead, t.ScratchWrite + o.ScratchWrite}
}

// Timing is the timing model's estimate. The cycles of issue and of stalls are summed over the waves.
type Timing struct {
	EstimatedCycles  uint64     `json:"estimated_cycles"` // for the whole grid on the whole chip
	Microseconds     float64    `json:"estimated_microseconds"`
	Card             string     `json:"card"` // whose clock and sizes were taken
	ComputeUnits     int        `json:"compute_units"`
	UnitsUsed        int        `json:"compute_units_used"`
	Bound            string     `json:"bound"`     // the busiest resource, or "latency: " and what waves mostly wait for
	Resources        []Resource `json:"resources"` // the busiest first
	IssueCycles      uint64     `json:"issue_cycles"`
	MemoryStalls     uint64     `json:"memory_stalls"`
	DependencyStalls uint64     `json:"dependency_stalls"`
	BarrierStalls    uint64     `json:"barrier_stalls"`
	UnitStalls       uint64     `json:"unit_stalls"` // for a unit that is busy
	Stalls           []Stall    `json:"stalls"`      // the worst places, worst first
	Profile          *Profile   `json:"profile,omitempty"`
}

// Resource is a part of the chip, with the share of the time for which it was busy.
type Resource struct {
	Name string  `json:"name"`
	Busy float64 `json:"busy"`
}

// Causes names what a wave can spend time on. The first is no stall.
func Causes() [9]string {
	return [...]string{"issue", "busy unit", "dependency", "vector memory", "scalar memory", "LDS", "barrier", "taken branch", "instruction fetch"}
}

// Profile says where the time went.
type Profile struct {
	Instructions []InstructionCost `json:"instructions"` // those that were executed, by address
	Timeline     []WaveLife        `json:"timeline"`     // the first waves of one compute unit
}

// Source is a line of a source file. The zero value is for code with none.
type Source struct {
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
}

// InstructionCost is what one instruction cost, summed over the waves.
type InstructionCost struct {
	Address uint64 `json:"address"`
	Place   string `json:"place"`
	Text    string `json:"text"`
	Source
	Executed      uint64    `json:"executed"`
	Cycles        [9]uint64 `json:"cycles"`                   // by the Causes
	BankConflicts uint64    `json:"bank_conflicts,omitempty"` // cycles of LDS beyond the least
	BytesUsed     uint64    `json:"bytes_used,omitempty"`     // different bytes that the lanes asked for
	BytesMoved    uint64    `json:"bytes_moved,omitempty"`    // of the cache lines that hold them
	BytesMissed   uint64    `json:"bytes_missed,omitempty"`   // of those lines that a load missed in the first cache
}

// Stalled returns the cycles beyond those of issue.
func (c *InstructionCost) Stalled() (cycles uint64) {
	for _, n := range c.Cycles[1:] {
		cycles += n
	}
	return cycles
}

// WaveLife is a wave on the timeline.
type WaveLife struct {
	Group  uint64 `json:"group"` // counted along x, then y, then z
	Wave   int    `json:"wave"`
	SIMD   int    `json:"simd"`
	Start  uint64 `json:"start"`
	End    uint64 `json:"end"`
	Step   uint64 `json:"step"`
	Causes string `json:"causes"` // for each Step of cycles, a digit for the one of the Causes that took most of it
}

// Stall is an instruction at which waves stood still.
type Stall struct {
	Address     uint64 `json:"address"`
	Place       string `json:"place"`
	Instruction string `json:"instruction"`
	Executed    uint64 `json:"executed"`
	Cycles      uint64 `json:"cycles"`
}
