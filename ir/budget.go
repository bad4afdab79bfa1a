package ir

import (
	"errors"
	"math"
	"sync/atomic"

	"github.com/wavepipe/wavepipe/internal/leaf/table"
)

// Budget bounds the work that all passes together may do on a module, in steps. A step is one
// instruction made, or about as much memory or time. Bodies spend it as they grow, so most passes
// need not know of it. It is safe for concurrent use, and a nil Budget has no end.
type Budget struct{ left atomic.Int64 }

// ErrOverBudget is what Spend panics with, since a pass may be anywhere in its work. The pipeline recovers it.
var ErrOverBudget = errors.New("the budget is spent")

// So many operands, or other small entries of a table, count as one step, and so many bytes of names or other text.
const (
	OperandsPerStep = 8
	BytesPerStep    = 32
)

// NewBudget returns a budget of so many steps.
func NewBudget(steps int64) *Budget {
	b := new(Budget)
	b.left.Store(steps)
	return b
}

// Spend takes steps from the budget.
func (b *Budget) Spend(steps int) {
	if b != nil && steps > 0 && b.left.Add(-int64(steps)) < 0 {
		panic(ErrOverBudget)
	}
}

// SpendText takes the steps for one line of text.
func (b *Budget) SpendText(bytes int) { b.Spend(1 + bytes/BytesPerStep) }

// Left returns the steps that remain, which are fewer than none once Spend has failed.
func (b *Budget) Left() int64 {
	if b == nil {
		return math.MaxInt64
	}
	return b.left.Load()
}

// A body pays for a batch of values or operands at a time, so that workers seldom meet at the counter.
const (
	valueBatch   = 256
	operandBatch = valueBatch * OperandsPerStep
)

func (f *Body) spend(steps int) {
	if f.module != nil {
		f.module.Budget.Spend(steps)
	}
}

// addOperands appends to the storage of all operands.
func (f *Body) addOperands(args ...Value) {
	if batches := (len(f.args)+len(args))/operandBatch - len(f.args)/operandBatch; batches > 0 {
		f.spend(batches * valueBatch)
	}
	all := table.Spare(f.args, len(args))
	for _, arg := range args { //nolint:staticcheck // they are too few to be worth a call of memmove
		all = append(all, arg)
	}
	f.args = all
}
