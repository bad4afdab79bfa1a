package expand

import (
	"slices"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/ir/edit"
)

// loopWithAccumulator turns "return y + f(...)" into a loop that gathers the ys, in a function with no other tail call.
func (e *expander) loopWithAccumulator(tailCalls []value) bool {
	f := e.f
	call, step := e.findAccumulation()
	if call == 0 || len(tailCalls) > 0 || !e.mayLoop() || slices.ContainsFunc(f.Insts(f.Entry()), e.isStaticAlloca) {
		return false
	}
	op, t, latch := f.Op(step), f.Type(step), f.Inst(call).Block
	if f.Arg(step, 0) == call {
		f.SetArgs(step, f.Arg(step, 1), call)
	}
	// The step stays as an instruction of the latch, so that a parameter in it is replaced with the others.
	f.Inst(step).Flags = 0
	header := f.Entry()
	e.loopInstead([]value{call}, step)
	identity := f.ConstSigned(t, accumulations[op])
	gathered := edit.NewPhi(f, header, t, []value{identity, step}, []ir.Block{f.Entry(), latch})
	f.SetArg(step, 1, gathered)
	for _, b := range f.Layout {
		if ret := f.Terminator(b); f.Op(ret) == ir.Ret {
			result := f.New(op, t, f.Arg(ret, 0), gathered)
			f.Inst(result).Position = f.Inst(ret).Position
			f.Insert(b, len(f.Insts(b))-1, result)
			f.SetArg(ret, 0, result)
		}
	}
	return true
}

// accumulations has the identity of each operation whose operands may be taken in any order.
var accumulations = map[ir.Op]int64{ir.Add: 0, ir.Or: 0, ir.Xor: 0, ir.Mul: 1, ir.And: -1}

// findAccumulation returns a call of the function itself, and the one step between that and the return.
func (e *expander) findAccumulation() (call, step value) {
	f := e.f
	if disabled, _ := f.Attrs.Fn.Text("disable-tail-calls"); disabled == "true" || !f.ResultType().IsInt() {
		return 0, 0
	}
	for _, b := range f.Layout {
		insts := f.Insts(b)
		if len(insts) < 3 {
			continue
		}
		call, step = insts[len(insts)-3], insts[len(insts)-2]
		_, gathers := accumulations[f.Op(step)]
		if !gathers || f.Op(call) != ir.Call || f.Callee(call) != f || f.Inst(call).FuncType() != f.ValueType {
			continue
		}
		readsOnce := (f.Arg(step, 0) == call) != (f.Arg(step, 1) == call)
		if readsOnce && e.returnsAtOnce(step, insts[len(insts)-1:]) && e.mayJump(call, false) {
			return call, step
		}
	}
	return 0, 0
}
