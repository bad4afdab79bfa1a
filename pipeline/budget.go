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

// WithinBudget does more work after Run, such as printing the module, on what is left of the budget.
func (j *Job) WithinBudget(work func() error) (err error) {
	defer func() {
		j.lendBudget(nil)
		if value := recover(); value == ir.ErrOverBudget {
			err = j.overBudget()
		} else if value != nil {
			panic(value)
		}
	}()
	j.lendBudget(j.budget)
	if err = work(); j.budget.Left() < 0 {
		return j.overBudget()
	}
	return err
}

// overBudget names no function, since which one spends the last step depends on the workers.
func (j *Job) overBudget() error {
	return j.Module.Errorf(nil, "the module grows too far beyond its input: compiling it takes more than the budget of %d steps", j.allowed)
}

// lendBudget lets the module and its machine functions spend a budget.
func (j *Job) lendBudget(budget *ir.Budget) {
	j.Module.Budget = budget
	for _, f := range j.Machine {
		if f != nil {
			f.Budget = budget
		}
	}
}
