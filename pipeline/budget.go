package pipeline

import "github.com/wavepipe/wavepipe/ir"

// A job's budget, in steps: see docs/limits.md.
const (
	baseSteps    = 4 << 20
	stepsPerByte = 4
	// bytesPerValue stands for the size of a module that was not read from a file.
	bytesPerValue = 32
)

// Size returns InputBytes or, if that is zero, about how large a file the module would be.
func (j *Job) Size() (bytes int) {
	if j.InputBytes > 0 {
		return j.InputBytes
	}
	for _, f := range j.Module.Funcs {
		bytes += bytesPerValue * f.NumValues()
	}
	return bytes
}

// steps returns the job's budget.
func (j *Job) steps() int64 { return baseSteps + stepsPerByte*int64(j.Size()) }

// overBudget names no function, since which one spends the last step depends on the workers.
func (r *run) overBudget(steps int64) error {
	return r.Module.Errorf(nil, "the module grows too far beyond its input: compiling it takes more than the budget of %d steps", steps)
}

// lendBudget lets the module and its machine functions spend a budget.
func (r *run) lendBudget(budget *ir.Budget) {
	r.Module.Budget = budget
	for _, f := range r.Machine {
		if f != nil {
			f.Budget = budget
		}
	}
}
