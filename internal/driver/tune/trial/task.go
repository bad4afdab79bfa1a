// Package trial is the unit of work in tuning and comparing: compile one kernel in one way, run it, and judge it.
//
// A [Task] is plain data that names files and plugins by their contents, and no path, so any machine's [Bench] gives it
// the same [Outcome]. A bench starts only the programs that are among its own [Tools], whatever a task asks for.
package trial

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"

	"github.com/wavepipe/wavepipe/pipeline"
)

// Digest names bytes by their SHA-256.
type Digest string

// DigestOf returns the name of some bytes.
func DigestOf(data []byte) Digest {
	sum := sha256.Sum256(data)
	return Digest(hex.EncodeToString(sum[:]))
}

// File has a Name for messages.
type File struct {
	Name   string
	Digest Digest
}

// Files holds what tasks refer to.
type Files map[Digest][]byte

// Add keeps a file.
func (f Files) Add(name string, data []byte) File {
	file := File{name, DigestOf(data)}
	f[file.Digest] = data
	return file
}

// Kernel is a module, with the way to run it if there is one.
type Kernel struct {
	Source File
	// Triple is the module's own.
	Triple string `json:",omitempty"`
	// Launch is the launch file and then those that it names, each under that name.
	Launch []File `json:",omitempty"`
}

// Build is a way to compile. Its fields are llc's flags.
type Build struct {
	// Command, if set, is another compiler, which takes the place of the level, the pipelines and the plugins.
	Command                         string            `json:",omitempty"`
	Triple, Features, Level, Preset string            `json:",omitempty"`
	Pipelines                       []pipeline.Source `json:",omitempty"`
	Plugins, Link                   []File            `json:",omitempty"`
	LinkBuiltins, LinkROCm          bool              `json:",omitempty"`
}

// Task is one trial.
type Task struct {
	Kernel *Kernel
	Chip   string `json:",omitempty"`
	Build  *Build
	// Changes are edits of the build's pipeline. One that is a whole pipeline goes under all the edits.
	Changes []string `json:",omitempty"`
	// Measure, if set, is a command that runs and times the code in place of the simulator.
	Measure string `json:",omitempty"`
	// Detailed asks for the outcome's Details.
	Detailed bool `json:",omitempty"`
}

// Digest is the same for two tasks only if they ask the same.
func (t Task) Digest() Digest {
	data, _ := json.Marshal(t) // it is plain data
	return DigestOf(data)
}

// Files lists what a bench must be able to fetch for the task.
func (t Task) Files() []File {
	return append(append([]File{t.Kernel.Source}, t.Kernel.Launch...), t.Build.Link...)
}

// Verdict says how far a trial came.
type Verdict string

// The verdicts. Code that has no launch file is Unrun.
const (
	Right   Verdict = "right"
	Wrong   Verdict = "wrong"
	Unrun   Verdict = "not run"
	Refused Verdict = "does not compile"
)

// Failed reports whether a verdict has a reason.
func (v Verdict) Failed() bool { return v == Wrong || v == Refused }

// Outcome is the result of a task.
type Outcome struct {
	Verdict Verdict `json:"verdict"`
	Reason  string  `json:"reason,omitempty"`
	// Code is the same for two outcomes if their code objects are.
	Code string `json:"code,omitempty"`
	// Chip is the one that runs the code.
	Chip string `json:"chip,omitempty"`
	// Cost is the simulator's estimate in cycles, or the measured time in microseconds, of all the launches.
	Cost float64 `json:"cost,omitempty"`
	// Executed counts instructions, and Waves is the lowest occupancy of a SIMD. Only the simulator gives them.
	Executed uint64   `json:"executed,omitempty"`
	Waves    int      `json:"waves,omitempty"`
	Details  *Details `json:"details,omitempty"`
}

// Details is what a code object says of itself. The registers and the scratch are the most that any kernel takes.
type Details struct {
	Instructions int `json:"instructions"`
	VGPRs        int `json:"vgprs"`
	SGPRs        int `json:"sgprs"`
	ScratchBytes int `json:"scratch_bytes"`
	// CompileSeconds is the processor time of the compiler's process and its children.
	CompileSeconds float64 `json:"compile_seconds"`
	// Listing is the disassembly, after gzip.
	Listing []byte `json:"listing,omitempty"`
}

// Round is tasks that may be done in any order.
type Round struct {
	// Run is the same in all the rounds of a run, and of one that resumes it.
	Run   string
	Files Files
	Tasks []Task
	// Size counts the tasks that are done already too, so a resumed round can be cut up as it was before.
	Size int
}

// A Runner does a round, here or elsewhere. It calls done once for each task, from any goroutine.
type Runner func(ctx context.Context, round Round, done func(task int, outcome Outcome) error) error
